package realapps

import (
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/testkit"
)

// The server is one of the examples of MCP Apps. It has a tool with a page, and one that only that page calls.
func TestARealInterfaceIsTheSameThroughMcpdelta(t *testing.T) {
	server := filepath.Join(testkit.AppsDir(t), "node_modules", ".bin", "mcp-system-monitor-server")
	pages := map[string]any{connector.PagesExtension: map[string]any{"mimeTypes": []string{"text/html;profile=mcp-app"}}}
	client := testkit.NewClient(&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{Extensions: pages}})
	direct, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: exec.Command(server, "--stdio")}, nil)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = direct.Close() }) // its exit code is its own matter

	h := testkit.NewHome(t)
	h.Set("monitor", "command", server, "args", []string{"--stdio"}, "reads", []string{"poll-system-stats"})
	h.OK("connectors", "--check")
	through := h.Connect(client, nil).ClientSession

	own, err := direct.ListTools(t.Context(), nil)
	testkit.Must(t, err)
	listed, err := through.ListTools(t.Context(), nil)
	testkit.Must(t, err)
	for _, tool := range own.Tools {
		if !slices.ContainsFunc(listed.Tools, func(other *mcp.Tool) bool { return reflect.DeepEqual(tool, other) }) {
			t.Errorf("%s is not listed as it is", tool.Name)
		}
	}
	for tool, key := range map[string]string{"get-system-info": "hostname", "poll-system-stats": "uptime"} {
		result, err := through.CallTool(t.Context(), &mcp.CallToolParams{Name: tool})
		testkit.Must(t, err)
		if content, _ := result.StructuredContent.(map[string]any); content[key] == nil {
			t.Errorf("%s gave no %s: %+v", tool, key, result.Content[0])
		}
	}
	page := &mcp.ReadResourceParams{URI: "ui://system-monitor/mcp-app.html"}
	want, err := direct.ReadResource(t.Context(), page)
	testkit.Must(t, err)
	got, err := through.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: page.URI})
	testkit.Must(t, err)
	if !reflect.DeepEqual(got.Contents, want.Contents) {
		t.Error("the page differs")
	}
}
