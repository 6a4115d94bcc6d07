package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"mcpdelta/engine/testkit"
)

// An aiApp plays one AI app. It knows its own file and notation, and shares no code with the product.
type aiApp struct {
	name, file, section string
	variable            string              // matches a variable in env; its groups are the name and the default
	save                func([]byte) []byte // how its user's editor saved the file
	strict              bool                // it reads no comments and no trailing commas
	stays               []string            // servers that must still be in its file
	denies              bool                // delete_ticket is denied
}

const (
	envVariable   = `\$\{env:(\w+)()\}`
	globalStorage = ".config/Code/User/globalStorage/"
)

func withCRLF(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")) }
func withBOM(text []byte) []byte  { return append([]byte("\uFEFF"), withCRLF(text)...) }

var aiApps = []aiApp{
	{name: "claude-desktop", file: ".config/Claude/claude_desktop_config.json", section: "mcpServers", save: withBOM, strict: true, stays: []string{"uninstalled"}},
	{name: "claude-code", file: ".claude.json", section: "mcpServers", variable: `\$\{(\w+)(?::-([^}]*))?\}`, save: bytes.TrimSpace, strict: true, stays: []string{"vault"}},
	{name: "cursor", file: ".cursor/mcp.json", section: "mcpServers", variable: envVariable, strict: true},
	{name: "vscode", file: ".config/Code/User/mcp.json", section: "servers", variable: envVariable, save: withCRLF, stays: []string{"wiki"}},
	{name: "windsurf", file: ".codeium/windsurf/mcp_config.json", section: "mcpServers", variable: envVariable, strict: true, denies: true},
	{name: "gemini", file: ".gemini/settings.json", section: "mcpServers", variable: `\$\{?(\w+)()\}?`, stays: []string{"cloud"}, denies: true},
	{name: "cline", file: globalStorage + "saoudrizwan.claude-dev/settings/cline_mcp_settings.json", section: "mcpServers", variable: envVariable, strict: true},
	{name: "roo", file: globalStorage + "rooveterinaryinc.roo-cline/settings/mcp_settings.json", section: "mcpServers", variable: envVariable, strict: true, denies: true},
	{name: "lmstudio", file: ".lmstudio/mcp.json", section: "mcpServers", save: withCRLF, strict: true},
	{name: "amazonq", file: ".aws/amazonq/cli-agents/support.json", section: "mcpServers", variable: envVariable, strict: true, denies: true},
	{name: "codex", file: ".codex/config.toml", section: "mcp_servers", save: withCRLF, stays: []string{"vault"}, denies: true},
	{name: "zed", file: ".config/zed/settings.json", section: "context_servers", save: bytes.TrimSpace, stays: []string{"mcp-server-context7"}, denies: true},
	{name: "opencode", file: ".config/opencode/opencode.jsonc", section: "mcp", variable: `\{env:(\w+)()\}`, denies: true},
	{name: "qwen", file: ".qwen/settings.json", section: "mcpServers", variable: `\$\{?(\w+)()\}?`, save: withBOM, denies: true},
}

// An appEntry is a server as an app reads it.
type appEntry struct {
	Command any               `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	EnvVars []string          `json:"env_vars"`
	// Environment is opencode's Env. Its Command is the whole command line.
	Environment map[string]string `json:"environment"`
}

func TestEveryAppSwitchesRunsATaskAndGoesBack(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the files are at their Linux paths; package apps tests the other systems' paths")
	}
	for _, app := range aiApps {
		t.Run(app.name, func(t *testing.T) {
			t.Parallel()
			h, tickets := testkit.NewHome(t), testkit.NewConnector(t, "tickets")
			folder := string(tickets.Folder)
			h.Env = append(h.Env, "MCPDELTA_HOME="+filepath.Join(h.User, "elsewhere"), "MY_TICKETS="+folder, "TICKETS_DIR="+folder)
			path, original := app.install(t, h, folder)

			testkit.Contains(t, h.OK("switch", "--yes"), "tickets moves")
			switched := readBytes(t, path)
			testkit.Contains(t, h.OK("switch", "--yes"), "Nothing to switch")
			if !bytes.Equal(readBytes(t, path), switched) {
				t.Error("a second switch changed the file")
			}
			if bytes.Contains(switched, []byte(folder)) {
				t.Errorf("a variable's value, or the old entry, is in the file:\n%s", switched)
			}

			session := app.start(t, h, app.ownEntry(t, switched), map[string]string{"MY_TICKETS": folder, "TICKETS_DIR": folder})
			if text, failed := callDelta(t, session, `(await tickets.ticket.get("T-1")).status = "closed"`); failed {
				t.Fatal(text)
			}
			tickets.WantWrites(`update_ticket { id: "T-1", status: "closed" }`)
			text, _ := callDelta(t, session, `try { return typeof tickets.delete_ticket } catch { return "undefined" }`)
			if strings.Contains(text, "function") == app.denies {
				t.Errorf("delete_ticket is denied: %v, and a program finds: %s", app.denies, text)
			}

			testkit.Contains(t, h.OK("switch", "--back", "--yes"), "byte for byte")
			if now := readBytes(t, path); !bytes.Equal(now, original) {
				t.Errorf("the file came back as\n%q\nand was\n%q", now, original)
			}
			if n := strings.Count(h.OK("journal"), "  switch "); n != 2 {
				t.Errorf("the journal has %d switch entries, not 2", n)
			}
			testkit.Contains(t, h.OK("connectors", "--json"), `"connectors": []`)
		})
	}
}

// install writes the app's file, whose tickets server finds its data only through $TICKETS_DIR.
func (a aiApp) install(t *testing.T, h *testkit.Home, folder string) (path string, text []byte) {
	server := filepath.Join(h.User, "my tools", "tickets-server")
	script := fmt.Sprintf("#!/bin/sh\nexec '%s' demo-server tickets --dir \"${TICKETS_DIR:?}\"\n", testkit.Binary(t))
	testkit.Must(t, os.MkdirAll(filepath.Dir(server), 0o755))
	testkit.Must(t, os.WriteFile(server, []byte(script), 0o755))

	fixture := readBytes(t, testkit.Path("testdata", "apps", a.name+filepath.Ext(a.file)))
	text = []byte(strings.NewReplacer("@SERVER@", server, "@DIR@", folder).Replace(string(fixture)))
	if a.save != nil {
		text = a.save(text)
	}
	path = filepath.Join(h.User, a.file)
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Must(t, os.WriteFile(path, text, 0o644))
	return path, text
}

// ownEntry reads the file as the app would, checks which servers it has, and returns the one that is mcpdelta.
func (a aiApp) ownEntry(t *testing.T, text []byte) (own appEntry) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	var settings map[string]any
	var err error
	switch {
	case filepath.Ext(a.file) == ".toml":
		err = toml.Unmarshal(text, &settings)
	case a.strict:
		err = json.Unmarshal(text, &settings)
	default:
		if text, err = hujson.Standardize(slices.Concat(text, []byte("\n"))); err == nil {
			err = json.Unmarshal(text, &settings)
		}
	}
	testkit.Must(t, err)
	servers := settings[a.section].(map[string]any)
	for name, server := range servers {
		if strings.HasPrefix(name, "mcpdelta") {
			data, err := json.Marshal(server)
			testkit.Must(t, err)
			testkit.Must(t, json.Unmarshal(data, &own))
		} else if !slices.Contains(a.stays, name) {
			t.Errorf("%s is still in the file", name)
		}
	}
	if line, ok := own.Command.([]any); ok {
		own.Command, own.Env = line[0], own.Environment
		for _, arg := range line[1:] {
			own.Args = append(own.Args, arg.(string))
		}
	}
	if len(servers) != len(a.stays)+1 || len(own.Args) < 3 || !slices.Equal(own.Args[:3], []string{"serve", "--app", a.name}) {
		t.Fatalf("want %v and one entry for mcpdelta in:\n%s", a.stays, text)
	}
	return own
}

// start runs an entry as the strictest apps do: in /, with the MCP SDK's few
// variables and a short PATH. Only the app itself has the variables in private.
func (a aiApp) start(t *testing.T, h *testkit.Home, entry appEntry, private map[string]string) *mcp.ClientSession {
	cmd := exec.Command(entry.Command.(string), entry.Args...)
	cmd.Dir, cmd.Env = "/", []string{"HOME=" + h.User, "LOGNAME=ana", "PATH=/usr/bin:/bin", "SHELL=/bin/sh", "TERM=dumb", "USER=ana"}
	for _, name := range entry.EnvVars {
		cmd.Env = append(cmd.Env, name+"="+private[name])
	}
	for name, text := range entry.Env {
		if a.variable != "" {
			variable := regexp.MustCompile(a.variable)
			text = variable.ReplaceAllStringFunc(text, func(written string) string {
				parts := variable.FindStringSubmatch(written)
				if v, ok := private[parts[1]]; ok {
					return v
				}
				return parts[2]
			})
		}
		cmd.Env = append(cmd.Env, name+"="+text)
	}
	session, err := testkit.NewClient(nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func callDelta(t *testing.T, session *mcp.ClientSession, code string) (text string, failed bool) {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "delta", Arguments: map[string]any{"code": code}})
	testkit.Must(t, err)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func readBytes(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	return data
}
