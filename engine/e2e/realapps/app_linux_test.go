package realapps

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// An app is how one real AI app is set up and run with no person at it.
// In its texts, @MODEL@, @WORK@, @COMMAND@, @ARGS@ and @LINE@ stand for those of the test.
type app struct {
	name    string
	command []string          // its first word is a path in node_modules
	env     []string          // beside a temporary home
	files   map[string]string // with the server tickets, and rules that deny delete_ticket and ask before create_ticket
	// allow is what a user adds to the end of a file after the switch, so that the app does not ask about mcpdelta's tools.
	allow map[string]string
	// answers marks an app that takes a server's question, and answers it by itself.
	answers bool
}

const (
	madeUpKey = "made-up-key"
	appLimit  = 2 * time.Minute // for one run of an app
)

var arch = map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]

var apps = []app{{
	name: "claude-code", answers: true,
	command: []string{"@anthropic-ai/claude-code-linux-" + arch + "/claude", "-p", "go", "--allowedTools", "mcp__mcpdelta", "mcp__tickets"},
	env:     []string{"ANTHROPIC_BASE_URL=@MODEL@", "ANTHROPIC_API_KEY=" + madeUpKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
	files: map[string]string{
		".claude.json": `{"mcpServers": {"tickets": {"command": @COMMAND@, "args": @ARGS@}}}`,
		".claude/settings.json": `{"allowedMcpServers": [{"serverName": "tickets"}],
			"permissions": {"deny": ["mcp__tickets__delete_ticket"], "ask": ["mcp__tickets__create_ticket"]}}`,
	},
}, {
	name: "codex", answers: true,
	command: []string{".bin/codex", "exec", "--skip-git-repo-check", "go"},
	env:     []string{"SCRIPTED_KEY=" + madeUpKey},
	files: map[string]string{".codex/config.toml": `model = "scripted"
model_provider = "scripted"
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "@MODEL@/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[mcp_servers.tickets]
command = @COMMAND@
args = @ARGS@
required = true
default_tools_approval_mode = "approve"
disabled_tools = ["delete_ticket"]
tools.create_ticket.approval_mode = "prompt"
`},
	allow: map[string]string{".codex/config.toml": `default_tools_approval_mode = "approve"` + "\n"},
}, {
	name:    "gemini",
	command: []string{".bin/gemini", "-m", "gemini-2.5-pro", "--yolo", "-p", "go"},
	env:     []string{"GOOGLE_GEMINI_BASE_URL=@MODEL@", "GEMINI_API_KEY=" + madeUpKey},
	files: map[string]string{
		".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
			"mcp": {"allowed": ["tickets"]}, "mcpServers": {"tickets": {"command": @COMMAND@, "args": @ARGS@}}}`,
		".gemini/trustedFolders.json": `{"@WORK@": "TRUST_FOLDER"}`,
		".gemini/policies/mine.toml": "[[rule]]\nmcpName = 'tickets'\ntoolName = 'delete_ticket'\ndecision = 'deny'\npriority = 100\n" +
			"[[rule]]\nmcpName = 'tickets'\ntoolName = 'create_ticket'\ndecision = 'ask_user'\npriority = 100\n",
	},
}, {
	name:    "opencode",
	command: []string{"opencode-linux-" + arch + "/bin/opencode", "run", "--title", "test", "go"},
	env:     []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_PURE=1"},
	files: map[string]string{".config/opencode/opencode.json": `{"$schema": "https://opencode.ai/config.json", "model": "scripted/m",
		"provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "@MODEL@/v1", "apiKey": "` + madeUpKey + `"}, "models": {"m": {}}}},
		"permission": {"tickets_delete_ticket": "deny", "tickets_create_ticket": "ask"},
		"mcp": {"tickets": {"type": "local", "command": @LINE@}}}`},
}, {
	name:    "qwen",
	command: []string{".bin/qwen", "--yolo", "-p", "go"},
	env:     []string{"OPENAI_BASE_URL=@MODEL@/v1", "OPENAI_API_KEY=" + madeUpKey, "OPENAI_MODEL=scripted"},
	files: map[string]string{".qwen/settings.json": `{"security": {"auth": {"selectedType": "openai"}}, "privacy": {"usageStatisticsEnabled": false},
		"memory": {"enableManagedAutoMemory": false},
		"permissions": {"deny": ["mcp__tickets__delete_ticket"], "ask": ["mcp__tickets__create_ticket"]},
		"mcp": {"allowed": ["tickets"]}, "mcpServers": {"tickets": {"command": @COMMAND@, "args": @ARGS@}}}`},
}}

// A desk is a make-believe user with one real app and the tickets server.
type desk struct {
	*testkit.Home
	t       *testing.T
	app     app
	model   *model
	tickets *testkit.Connector
	fill    *strings.Replacer
}

func newDesk(t *testing.T, a app, flags ...string) *desk {
	d := &desk{Home: testkit.NewHome(t), t: t, app: a, model: newModel(t), tickets: testkit.NewConnector(t, "tickets", flags...)}
	texts := value.Of("command", d.tickets.Command, "args", d.tickets.Args, "line", append([]string{d.tickets.Command}, d.tickets.Args...))
	d.fill = strings.NewReplacer("@MODEL@", d.model.url, "@WORK@", d.Work, "@COMMAND@", string(value.Marshal(texts.Get("command"))),
		"@ARGS@", value.Text(texts.Get("args")), "@LINE@", value.Text(texts.Get("line")))
	d.write(d.User, a.files)
	return d
}

func (d *desk) write(folder string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(folder, name)
		testkit.Must(d.t, os.MkdirAll(filepath.Dir(path), 0o700))
		testkit.Must(d.t, os.WriteFile(path, []byte(d.fill.Replace(text)), 0o600))
	}
}

func (d *desk) switchOver() string {
	plan := d.OK("switch", d.app.name, "--yes")
	for name, more := range d.app.allow {
		text, err := os.ReadFile(filepath.Join(d.User, name))
		testkit.Must(d.t, err)
		testkit.Must(d.t, os.WriteFile(filepath.Join(d.User, name), append(text, more...), 0o600))
	}
	return plan
}

// command returns the app, with nothing of this process's environment but its PATH.
func (d *desk) command(words []string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(d.t.Context(), appLimit)
	d.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, filepath.Join(testkit.AppsDir(d.t), "node_modules", words[0]), words[1:]...)
	cmd.Dir = d.Work
	cmd.Env = []string{"HOME=" + d.User, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + d.t.TempDir(), "BROWSER=true"}
	for _, pair := range d.app.env {
		cmd.Env = append(cmd.Env, d.fill.Replace(pair))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// converse runs the app once, and returns what it gave the model for each call.
func (d *desk) converse(calls ...toolCall) []string {
	d.t.Helper()
	d.model.lineUp(calls)
	out, err := d.command(d.app.command).CombinedOutput()
	results, _ := d.model.heard()
	if len(results) != len(calls) {
		d.t.Fatalf("%d of %d calls came back (%v): %q\n%s", len(results), len(calls), err, results, out)
	}
	return results
}

func delta(code string) toolCall {
	return toolCall{server: "mcpdelta", tool: "delta", args: value.Of("code", code)}
}
