package bench

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A call is one use of a tool by the model.
type call struct {
	tool string
	args []any
}

func use(tool string, args ...any) call { return call{tool, args} }

func (c call) String() string { return value.Of("name", c.tool, "input", value.Of(c.args...)).String() }

// A chat is a scripted conversation between a model and its tools.
type chat struct {
	tb    testing.TB
	send  func(tool string, args ...any) string // the call must succeed
	spell func(text string) string              // fills in the places that a task names

	instructions string
	definitions  map[string]string // each tool as the model reads it
	descriptions []string          // the same without JSON's escapes, in the server's order
	used         []string
	answers      []string
	exchanges    []exchange
}

// newChat returns a chat with one server.
func newChat(tb testing.TB, session *testkit.Session) *chat {
	tb.Helper()
	c := &chat{tb: tb, send: session.OK, spell: strings.Clone, definitions: map[string]string{}}
	c.offer("", session)
	return c
}

// offer shows the model a server's instructions and tools: not their annotations, nor their output schemas, which AI apps leave out.
func (c *chat) offer(prefix string, session *testkit.Session) {
	c.tb.Helper()
	c.instructions += session.InitializeResult().Instructions
	for tool, err := range session.Tools(c.tb.Context(), nil) {
		testkit.Must(c.tb, err)
		c.definitions[prefix+tool.Name] = definition(c.tb, prefix, tool)
		c.descriptions = append(c.descriptions, tool.Description)
	}
}

func definition(tb testing.TB, prefix string, tool *mcp.Tool) string {
	tb.Helper()
	return value.Of("name", prefix+tool.Name, "description", tool.Description, "input_schema", testkit.AsValue(tb, tool.InputSchema)).String()
}

// turn is one turn of the model. Its calls are made in order, and none may depend on the answer of another.
func (c *chat) turn(calls ...call) []string {
	c.tb.Helper()
	var written, answers []string
	for _, call := range calls {
		text := c.spell(call.String())
		written = append(written, text)
		answers = append(answers, c.send(call.tool, pairsOf(object(text).Obj("input"))...))
		if !slices.Contains(c.used, call.tool) {
			c.used = append(c.used, call.tool)
		}
	}
	c.record(strings.Join(written, "\n"), strings.Join(answers, "\n"))
	return answers
}

// one is a turn with one call.
func (c *chat) one(only call) string { return c.turn(only)[0] }

func (c *chat) record(written, answered string) {
	if testing.Verbose() {
		c.tb.Logf("> %s\n< %s", value.Clip(written, 1500), value.Clip(answered, 1500))
	}
	c.answers = append(c.answers, answered)
	c.exchanges = append(c.exchanges, exchange{tokens(c.tb, written), tokens(c.tb, answered)})
}

// end returns the conversation with every tool loaded from the start, up to the model's reply.
func (c *chat) end(prompt, reply string) conversation {
	upFront := c.instructions + strings.Join(slices.Sorted(maps.Values(c.definitions)), "\n")
	exchanges := append(slices.Clone(c.exchanges), exchange{written: tokens(c.tb, reply)})
	return conversation{tokens(c.tb, upFront), tokens(c.tb, c.spell(prompt)), exchanges}
}

// loader is the tool that an app offers in place of definitions that it loads on demand.
const loader = `{"name":"load_tools","description":"Load the definitions of tools, by name, before calling them.","input_schema":{"type":"object","properties":{"names":{"type":"array","items":{"type":"string"}}},"required":["names"]}}`

// onDemand returns the same conversation in an app that lists only the
// tools' names. The model loads exactly those it will use, in one more turn.
func (c *chat) onDemand(prompt, reply string) conversation {
	load := exchange{written: tokens(c.tb, use("load_tools", "names", c.used).String())}
	for _, name := range c.used {
		load.answered += tokens(c.tb, c.definitions[name])
	}
	whole := c.end(prompt, reply)
	whole.upFront = tokens(c.tb, c.instructions+loader+strings.Join(slices.Sorted(maps.Keys(c.definitions)), "\n"))
	whole.exchanges = slices.Insert(whole.exchanges, 0, load)
	return whole
}
