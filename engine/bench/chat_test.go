package bench

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tiktoken-go/tokenizer"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A server is the command of an MCP server.
type server struct {
	name    string
	command string
	args    []string
	env     *value.Object
}

// direct connects to the server itself.
func (s server) direct(tb testing.TB) *testkit.Session {
	tb.Helper()
	cmd := exec.Command(s.command, s.args...)
	cmd.Dir, cmd.Env = tb.TempDir(), os.Environ()
	for name, v := range s.env.All() {
		cmd.Env = append(cmd.Env, name+"="+value.Text(v))
	}
	return testkit.Dial(tb, cmd)
}

// home returns a home whose one connector is the server, with its tools known, as after mcpdelta add.
func (s server) home(tb testing.TB, settings ...any) *testkit.Home {
	tb.Helper()
	home := testkit.NewHome(tb)
	home.Set(s.name, append([]any{"command", s.command, "args", s.args, "env", s.env.Copy(), "mode", "auto"}, settings...)...)
	home.OK("api", s.name)
	return home
}

var encoding = sync.OnceValues(func() (tokenizer.Codec, error) { return tokenizer.Get(tokenizer.O200kBase) })

func tokens(tb testing.TB, text string) int {
	tb.Helper()
	codec, err := encoding()
	testkit.Must(tb, err)
	count, err := codec.Count(text)
	testkit.Must(tb, err)
	return count
}

// A call is one use of a tool by the model.
type call struct {
	tool string
	args []any
}

func use(tool string, args ...any) call { return call{tool, args} }

// A chat is a scripted conversation between a model and one MCP server.
type chat struct {
	tb      testing.TB
	session *testkit.Session

	instructions string
	definitions  map[string]string // each tool as the model reads it
	used         []string
	exchanges    []exchange
}

// An exchange is what the model wrote in one turn, and what came back, in tokens.
type exchange struct{ written, answered int }

func newChat(tb testing.TB, session *testkit.Session) *chat {
	tb.Helper()
	c := &chat{tb: tb, session: session, instructions: session.InitializeResult().Instructions, definitions: map[string]string{}}
	for tool, err := range session.Tools(tb.Context(), nil) {
		testkit.Must(tb, err)
		c.definitions[tool.Name] = definition(tb, tool)
	}
	return c
}

// definition is what AI apps give a model of a tool: not its annotations, nor its output schema.
func definition(tb testing.TB, tool *mcp.Tool) string {
	tb.Helper()
	return value.Of("name", tool.Name, "description", tool.Description, "input_schema", testkit.AsValue(tb, tool.InputSchema)).String()
}

// turn is one turn of the model. Its calls are made in order, and none may depend on the answer of another.
func (c *chat) turn(calls ...call) []string {
	c.tb.Helper()
	var written, answers []string
	for _, call := range calls {
		written = append(written, value.Of("name", call.tool, "input", value.Of(call.args...)).String())
		answers = append(answers, c.session.OK(call.tool, call.args...))
		if !slices.Contains(c.used, call.tool) {
			c.used = append(c.used, call.tool)
		}
	}
	if testing.Verbose() {
		c.tb.Logf("> %s\n< %s", value.Clip(strings.Join(written, "\n"), 1500), value.Clip(strings.Join(answers, "\n"), 1500))
	}
	c.exchanges = append(c.exchanges, exchange{tokens(c.tb, strings.Join(written, "\n")), tokens(c.tb, strings.Join(answers, "\n"))})
	return answers
}

// lookUp spends a turn on each declaration, in one call, that the model was not given up front.
func (c *chat) lookUp(members ...string) {
	c.tb.Helper()
	upFront := c.instructions
	for _, definition := range c.definitions {
		upFront += definition
	}
	var refs []string
	for _, member := range members {
		if !strings.Contains(upFront, member+":") && !strings.Contains(upFront, member+"(") {
			refs = append(refs, "api:"+member)
		}
	}
	if refs != nil {
		c.turn(use("delta_read", "refs", refs))
	}
}

// A cost is what a whole conversation takes.
type cost struct{ tokens, turns int }

// total adds up, for each turn, all that the model reads and all that it writes.
func total(start int, exchanges []exchange) cost {
	sum, context := 0, start
	for _, e := range exchanges {
		sum += context + e.written
		context += e.written + e.answered
	}
	return cost{sum, len(exchanges)}
}

// cost is that of the conversation with every tool loaded from the start, up to the model's reply.
func (c *chat) cost(prompt, reply string) cost {
	start := tokens(c.tb, c.instructions) + tokens(c.tb, prompt)
	for _, definition := range c.definitions {
		start += tokens(c.tb, definition)
	}
	return total(start, append(slices.Clone(c.exchanges), exchange{written: tokens(c.tb, reply)}))
}

// loader is the tool that an app offers in place of definitions that it loads on demand.
const loader = `{"name":"load_tools","description":"Load the definitions of tools, by name, before calling them.","input_schema":{"type":"object","properties":{"names":{"type":"array","items":{"type":"string"}}},"required":["names"]}}`

// costOnDemand is that of the same conversation in an app that lists only the
// tools' names. The model loads exactly those it will use, in one more turn.
func (c *chat) costOnDemand(prompt, reply string) cost {
	start := tokens(c.tb, c.instructions) + tokens(c.tb, prompt) + tokens(c.tb, loader)
	for name := range c.definitions {
		start += tokens(c.tb, name+"\n")
	}
	load := exchange{written: tokens(c.tb, value.Of("name", "load_tools", "input", value.Of("names", c.used)).String())}
	for _, name := range c.used {
		load.answered += tokens(c.tb, c.definitions[name])
	}
	return total(start, slices.Concat([]exchange{load}, c.exchanges, []exchange{{written: tokens(c.tb, reply)}}))
}

func TestEveryTurnReadsAllThatCameBefore(t *testing.T) {
	if got, want := total(100, []exchange{{10, 1}, {20, 2}, {5, 0}}), (cost{110 + 131 + 138, 3}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
