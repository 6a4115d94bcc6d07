package mcpserver

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func (p peer) toolNames() string {
	var names []string
	for _, tool := range p.tools()[len(mainTools()):] {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// texts returns every text of a call's answer.
func (p peer) texts(tool string, pairs ...any) (texts []string) {
	p.t.Helper()
	result, err := p.CallTool(p.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: value.Of(pairs...)})
	testkit.Must(p.t, err)
	for _, content := range result.Content {
		texts = append(texts, content.(*mcp.TextContent).Text)
	}
	return texts
}

func TestADirectToolIsItselfAndStillGatedAndRecorded(t *testing.T) {
	h, tickets := ticketsHome(t)
	h.Set("tickets", "directTools", []string{"*_ticket"}, "disabledTools", []string{"create_ticket"})
	h.Demo("other desk", "tickets")
	h.Set("other desk", "directTools", []string{"get_ticket"})
	refuse := func(card *gate.Card) error { return gate.Open(h.Dir).Answer(card.ID, card.Digest, false) }
	app := connect(t, h, guest{Options: Options{Show: refuse}})
	if got := app.toolNames(); got != "delete_ticket get_ticket update_ticket otherdesk_get_ticket" {
		t.Errorf("it lists %s", got)
	}
	own := directly(t, tickets.Command, tickets.Args...)
	if got, want := app.texts("get_ticket", "id", "T-1"), own.call("get_ticket", "id", "T-1"); len(got) != 1 || got[0] != want {
		t.Errorf("a read gave %q, want %q", got, want)
	}
	if got, want := app.call("get_ticket", "id", "T-999"), own.call("get_ticket", "id", "T-999"); got != want {
		t.Errorf("a failure gave %q, want %q", got, want)
	}

	before := tickets.State()
	said := strings.Join(app.texts("update_ticket", "id", "T-1", "status", "closed"), "\n")
	testkit.Contains(t, said, `"status":"closed"`, "Applied", "read back ✓")
	tickets.WantWrites(closeCall)
	app.call("delta_apply", "undo", testkit.TaskID(t, said))
	testkit.Contains(t, app.call("delete_ticket", "id", "T-1"), "ERROR Refused")
	h.Set("tickets", "mode", "readonly")
	testkit.Contains(t, app.call("update_ticket", "id", "T-1", "status", "closed"), "ERROR", "read only")
	if !value.Equal(tickets.State(), before) {
		t.Errorf("the tickets are now %s", tickets.State())
	}

	h.Set("tickets", "directTools", []string{})
	app.call("delta", "code", "return 1")
	testkit.Eventually(t, "the list to follow the config", func() bool { return app.toolNames() == "get_ticket" })
}

const withPages = `{"tools": [
	{"name": "get_map", "inputSchema": {"type": "object"}, "_meta": {"ui": {"resourceUri": "ui://map/page"}}},
	{"name": "get_tile", "inputSchema": {}, "_meta": {"ui": {"visibility": ["app"]}}},
	{"name": "get_place", "inputSchema": {"type": "object"}}]}`

func TestAToolWithAnInterfaceStaysItself(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	addPlayer(t, h, "maps", writeLists(t, h, "maps", withPages))
	plain := connect(t, h, guest{})
	if got := plain.toolNames(); got != "get_map" || strings.Contains(plain.guide(), "get_tile") {
		t.Errorf("an app that shows no interface lists %s", got)
	}

	showing := &mcp.ClientCapabilities{Extensions: map[string]any{connector.PagesExtension: map[string]any{}}}
	app := connect(t, h, guest{client: mcp.ClientOptions{Capabilities: showing}})
	if got := app.toolNames(); got != "get_map get_tile" || app.tools()[3].Meta["ui"] == nil {
		t.Errorf("it lists %s", got)
	}
	page, err := app.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "ui://map/page"})
	testkit.Must(t, err)
	testkit.Contains(t, page.Contents[0].Text, "maps")
	for _, tool := range []string{"get_map", "get_tile"} {
		result, err := app.CallTool(t.Context(), &mcp.CallToolParams{Name: tool})
		testkit.Must(t, err)
		if called, _ := result.StructuredContent.(map[string]any); called["called"] != tool {
			t.Errorf("%s gave %+v", tool, result)
		}
	}
	testkit.Contains(t, app.call("delta", "code", "return maps.get_tile()"), "ERROR")
}

func TestReadsMayNameAToolThatIsHidden(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	addPlayer(t, h, "maps", writeLists(t, h, "maps", strings.Replace(withPages, "get_tile", "tile", 1)))
	h.Set("maps", "reads", []string{"tile", "get_place"}, "disabledTools", []string{"get_place"}, "mode", "readonly")
	showing := &mcp.ClientCapabilities{Extensions: map[string]any{connector.PagesExtension: map[string]any{}}}
	app := connect(t, h, guest{client: mcp.ClientOptions{Capabilities: showing}})
	for _, tool := range []string{"get_map", "tile"} {
		result, err := app.CallTool(t.Context(), &mcp.CallToolParams{Name: tool})
		testkit.Must(t, err)
		if result.IsError {
			t.Errorf("%s: %s", tool, textOf(result))
		}
	}
}
