package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// play is a connector that answers each list from a JSON file, and any other
// request with its parameters. It waits for that file to exist.
func play(path string) {
	data, err := os.ReadFile(path)
	for ; err != nil; data, err = os.ReadFile(path) {
		time.Sleep(10 * time.Millisecond)
	}
	lists, _ := value.ParseObject(data)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m, _ := value.ParseObject(lines.Bytes())
		params, result := m.Obj("params"), lists
		heard := filepath.Base(path) + " " + params.String()
		switch m.Str("method") {
		case "initialize":
			can := value.Of("tools", &value.Object{})
			if lists.Has("prompts") {
				can = value.Of("prompts", &value.Object{}, "resources", &value.Object{})
			}
			result = value.Of("protocolVersion", "2025-06-18", "capabilities", can)
		case "tools/call":
			result = value.Of("structuredContent", value.Of("called", params.Get("name")))
		case "prompts/get":
			result = value.Of("description", heard, "messages", []any{})
		case "resources/read":
			result = value.Of("contents", []any{value.Of("uri", params.Get("uri"), "text", heard)})
		}
		if m.Has("id") {
			fmt.Println(value.Of("jsonrpc", "2.0", "id", m.Get("id"), "result", result))
		}
	}
}

func addPlayer(t testing.TB, h *testkit.Home, name, path string) {
	self, err := os.Executable()
	testkit.Must(t, err)
	h.Set(name, "command", self, "args", []string{"play", path})
}

func writeLists(t *testing.T, h *testkit.Home, name, lists string) string {
	path := filepath.Join(h.Work, name)
	testkit.Must(t, os.WriteFile(path+".next", []byte(lists), 0o600))
	testkit.Must(t, os.Rename(path+".next", path))
	return path
}

// upFrontBytes counts the tools as JSON, and the instructions.
func (p peer) upFrontBytes() int {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	testkit.Must(p.t, encoder.Encode([]any{p.tools(), p.InitializeResult().Instructions}))
	return out.Len()
}

func sharedCatalogs(t testing.TB) []string {
	files, _ := filepath.Glob(testkit.Path("..", "shared", "catalogs", "*.json"))
	if len(files) == 0 {
		t.Skip("the catalogs of real servers are not beside this checkout")
	}
	return files
}

func TestAnAppThatDefersToolsReadsTheConnectorsFirst(t *testing.T) {
	h, _ := ticketsHome(t)
	h.Demo("helpdesk", "tickets")
	for _, name := range []string{"codex-mcp-client", "qwen-cli-mcp-client-mcpdelta"} {
		app := connect(t, h, guest{name: name})
		for _, text := range []string{app.InitializeResult().Instructions, app.tools()[0].Description} {
			first, _, _ := strings.Cut(text, "\n")
			testkit.Contains(t, first, "tickets, helpdesk")
		}
	}
}

func TestTheGuideFitsEveryAppWithManyConnectors(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	var names []string
	for _, file := range sharedCatalogs(t) {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		addPlayer(t, h, name, file)
		h.Set(name, "directTools", []string{}) // a tool that is listed as itself is no part of the guide
		names = append(names, catalog.CodeName(name))
	}
	for _, c := range []struct {
		guest
		description, instructions int
	}{
		{guest{name: "unheard of"}, 2048, 2048},
		{guest{name: "claude-code", release: "2.1.295"}, 2048, 2048},
		{guest{name: "claude-code", release: "2.10.0"}, 4096, 4096},
		{guest{name: "claude-ai"}, 2048, 0},
		{guest{Options: Options{App: "amazonq"}}, 10004, 0},
		{guest{name: "gemini-cli-mcp-client"}, 2048, 12000},
	} {
		app := connect(t, h, c.guest)
		tools, size := app.tools(), app.upFrontBytes()
		t.Logf("%s%s %s: %d bytes", c.App, c.name, c.release, size)
		if room := min(3*c.description+c.instructions, 12000); size > 12000 || size < room*3/4 || len(app.InitializeResult().Instructions) > c.instructions {
			t.Errorf("%s: %d bytes, with %d of instructions", c.name, size, len(app.InitializeResult().Instructions))
		}
		for _, tool := range tools {
			if len(tool.Description) > c.description {
				t.Errorf("%s: %s has %d bytes", c.name, tool.Name, len(tool.Description))
			}
		}
		testkit.Contains(t, tools[0].Description[:min(len(tools[0].Description), 2048)], append(names, rules, "delta_read")...)
	}
}

func TestTheGuideIsSmallerThanTheServersOwnLists(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	h.Memory("memory")
	h.Set("files", "command", testkit.NodeBin(t, "mcp-server-filesystem"), "args", []string{h.Work})
	theirs, declared := 0, []string{}
	for name, args := range map[string][]string{"memory": {"mcp-server-memory"}, "files": {"mcp-server-filesystem", h.Work}} {
		direct := directly(t, testkit.NodeBin(t, args[0]), args[1:]...)
		theirs += direct.upFrontBytes()
		for _, tool := range direct.tools() {
			declared = append(declared, name+"."+tool.Name+"(")
		}
	}
	for _, name := range []string{"unheard of", "claude-code", "codex"} {
		app := connect(t, h, guest{name: name})
		ours := app.upFrontBytes()
		t.Logf("%s: %d bytes against %d", name, ours, theirs)
		if testkit.Contains(t, app.guide(), declared...); ours*100 > theirs*70 {
			t.Errorf("%s: %d bytes against %d", name, ours, theirs)
		}
	}
}

func TestTheGuideIsTheSameInEveryConversation(t *testing.T) {
	h, tickets := ticketsHome(t)
	first := connect(t, h, guest{})
	want := first.guide()
	first.call("delta", "code", closeTicket)
	calls := len(tickets.Calls())
	if got := connect(t, h, guest{}).guide(); got != want || first.guide() != want {
		t.Errorf("it was\n%s\nand is\n%s", want, got)
	}
	if len(tickets.Calls()) != calls || first.InitializeResult().Capabilities.Resources != nil {
		t.Errorf("%v, %+v", tickets.Calls()[calls:], first.InitializeResult().Capabilities)
	}
}

func TestDocumentsTakeThePlaceOfAConnectorsAPI(t *testing.T) {
	h, _ := ticketsHome(t)
	h.Set("tickets", "documents", []string{"ticket"})
	app := connect(t, h, guest{})
	if testkit.Contains(t, app.guide(), "For tickets, use the tools read, find and write"); strings.Contains(app.guide(), "tickets.ticket") {
		t.Error(app.guide())
	}
	testkit.Contains(t, app.call("delta_read", "refs", "api:tickets"), "tickets.ticket: {")
}

func TestReadLooksUpAndPlansInOneCall(t *testing.T) {
	h, tickets := ticketsHome(t)
	app := connect(t, h, guest{})
	testkit.Contains(t, app.call("delta_read", "code", closeTicket, "refs", "api:tickets.add_comment"), "1 call(s) planned", "tickets.add_comment(a: {")
	testkit.Contains(t, app.call("delta_read", "code", "return 7", "refs", "api:tikets"), "Returned: 7", "did you mean tickets?")
	tickets.WantWrites()
}

func TestALookUpGivesTheTypesThatTheOutlineLeavesOut(t *testing.T) {
	h := testkit.NewHome(t)
	h.Demo("lab", "testlab")
	app := connect(t, h, guest{})
	const rule, tool = "Tools with a return type only read", "lab.testlab_testcase_get("
	testkit.Contains(t, app.guide(), "lab.testcase: {", rule)
	text := app.call("delta_read", "refs", "api:lab")
	testkit.Contains(t, text, "type ConditionOperator = ", "lab.testcase: {")
	if strings.Contains(text, rule) || strings.Contains(app.guide(), tool) {
		t.Errorf("something is said twice in:\n%s\n%s", app.guide(), text)
	}

	app.call("delta_read", "refs", "api:lab.testlab_testcase_get")
	testkit.Must(t, os.RemoveAll(filepath.Join(h.Dir, "cache", "overviews"))) // as after a day
	testkit.Contains(t, connect(t, h, guest{}).guide(), tool)
}

func TestASlowOrDeadConnectorAffectsNoOther(t *testing.T) {
	h, _ := ticketsHome(t)
	connect(t, h, guest{})
	addPlayer(t, h, "slow", filepath.Join(h.Work, "slow"))
	h.Set("dead", "command", "no-such-command-here")
	brief := patient
	brief.start = 100 * time.Millisecond
	connect(t, h, guest{Options: Options{waits: brief}})

	// It has kept one start waiting, so this one does not wait.
	changed := make(chan bool, 10)
	app := connect(t, h, guest{client: mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true }}})
	testkit.Contains(t, app.guide(), "tickets.ticket: {", "Not started (api:NAME gives its API or the cause): slow, dead")
	testkit.Contains(t, app.call("delta", "code", closeTicket), "Applied")
	testkit.Contains(t, app.call("delta_read", "refs", "api:dead"), "ERROR", "was not found")
	testkit.Contains(t, app.call("delta_read", "find", "ticket"), "tickets.ticket")

	writeLists(t, h, "slow", `{"tools":[{"name":"get/odd name.v2","annotations":{"readOnlyHint":true}}]}`)
	<-changed
	testkit.Contains(t, app.guide(), "slow.get_odd_name_v2(")
	testkit.Contains(t, app.call("delta", "code", `return [await slow.get_odd_name_v2(), await slow["get/odd name.v2"]()]`),
		`[{"called":"get/odd name.v2"},{"called":"get/odd name.v2"}]`)
}

func TestABrokenConfigIsNamedAndMendedInPlace(t *testing.T) {
	h, _ := ticketsHome(t)
	path := filepath.Join(h.Dir, "config.json")
	good, err := os.ReadFile(path)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(path, []byte("{\n\"mcpServers\" {}}"), 0o600))
	app := connect(t, h, guest{})
	testkit.Contains(t, app.guide(), "config.json, line 2")
	testkit.Contains(t, app.call("delta", "code", closeTicket), "ERROR", "config.json, line 2")
	testkit.Must(t, os.WriteFile(path, good, 0o600))
	testkit.Contains(t, app.call("delta", "code", closeTicket), "Applied")
	testkit.Eventually(t, "the API is declared", func() bool { return strings.Contains(app.guide(), "tickets.ticket: {") })
}

func TestRootsOpenAProjectsConnectorInBothEras(t *testing.T) {
	h, _ := ticketsHome(t)
	project := t.TempDir()
	h.Set("tickets", "projects", []string{project})
	testkit.Contains(t, connect(t, h, guest{}).call("delta_read", "code", closeTicket), "ERROR")
	for _, version := range []string{"2025-06-18", ""} {
		root := &mcp.Root{URI: "file:///" + strings.TrimPrefix(filepath.ToSlash(project), "/")}
		connect(t, h, guest{version: version, roots: []*mcp.Root{root}}).until("1 call(s) planned", "delta_read", "code", closeTicket)
	}
}

func TestTwoConnectorsWithTheSameNamesBothPassThrough(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	for _, name := range []string{"a", "b"} {
		addPlayer(t, h, name, writeLists(t, h, name, `{"tools":[],"prompts":[{"name":"greet"}],"resources":[{"uri":"x://doc","name":"doc"},{"uri":"%zz"}],
			"resourceTemplates":[{"uriTemplate":"x://item/{id}","name":"item"},{"uriTemplate":"{"}]}`))
	}
	for _, version := range []string{"2024-11-05", ""} {
		app := connect(t, h, guest{version: version})
		for name, want := range map[string]string{"greet": `a {"arguments":{"to":"Ana"},"name":"greet"}`, "b_greet": `b {"arguments":{"to":"Ana"},"name":"greet"}`} {
			got, err := app.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: name, Arguments: map[string]string{"to": "Ana"}})
			if err != nil || got.Description != want {
				t.Errorf("%s: %+v, %v", name, got, err)
			}
		}
		for uri, want := range map[string]string{
			"x://doc": `a {"uri":"x://doc"}`, "mcpdelta:b/x://doc": `b {"uri":"x://doc"}`,
			"x://item/7": `a {"uri":"x://item/7"}`, "mcpdelta:b/x://item/7": `b {"uri":"x://item/7"}`,
		} {
			got, err := app.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
			if err != nil || got.Contents[0].Text != want || got.Contents[0].URI != uri {
				t.Errorf("%s: %+v, %v", uri, got, err)
			}
		}
		if _, err := app.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "y://other"}); err == nil || !strings.Contains(err.Error(), "no connector offers") {
			t.Error(err)
		}
	}
}
