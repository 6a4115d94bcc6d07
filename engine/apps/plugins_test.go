package apps

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"howett.net/plist"

	"mcpdelta/engine/config"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// wantOutcome switches, and checks what becomes of my-desk. want is as a restriction's.
func (d *desk) wantOutcome(app, want string) {
	d.t.Helper()
	before := d.read(withServer[app][0])
	plan := d.forth()
	if reason, stays := strings.CutPrefix(want, "stays: "); stays {
		testkit.Contains(d.t, plan, "my-desk stays", reason)
		d.wantConnectors()
		d.wantFile(withServer[app][0], before)
		return
	}
	testkit.Contains(d.t, plan, "my-desk moves")
	if got := d.may(app); got != want {
		d.t.Errorf("the app is left with %q, want %q\n%s", got, want, plan)
	}
}

func TestAPluginsRulesCount(t *testing.T) {
	const (
		guard     = `{"PreToolUse": [{"matcher": "mcp__my-desk__delete_ticket"}]}`
		hooked    = `{"hooks": ` + guard + `}`
		stays     = "stays: a plugin's rule"
		installs  = ".claude/plugins/installed_plugins.json"
		installed = `{"plugins": {"guard@shop": [{"scope": "user", "installPath": "WORK/guard"}]}}`
		markets   = ".claude/plugins/known_marketplaces.json"
		market    = `{"shop": {"source": {"source": "directory"}, "installLocation": "WORK/shop"}}`
		shop      = "work/shop/.claude-plugin/marketplace.json"
		manifest  = "work/guard/.claude-plugin/plugin.json"
		hookFile  = "work/guard/hooks/hooks.json"
		extension = ".gemini/extensions/guard/"
		excludes  = `{"excludeTools": ["delete_ticket", "mcp_my-desk_add_comment"]}`
	)
	for name, c := range map[string]struct {
		app, want string
		files     []string
	}{
		"hooks.json":    {"claude-code", stays, []string{installs, installed, hookFile, hooked}},
		"another tool":  {"claude-code", "", []string{installs, installed, hookFile, `{"hooks": {"PreToolUse": [{"matcher": "Bash"}]}}`}},
		"not installed": {"claude-code", "", []string{".claude/plugins/cache/shop/guard/1/hooks/hooks.json", hooked}},
		"turned off":    {"claude-code", "", []string{installs, installed, hookFile, hooked, claudeFile, `{"enabledPlugins": {"guard@shop": false}}`}},
		"on in a project": {"claude-code", stays, []string{
			installs, installed, hookFile, hooked, claudeFile, `{"enabledPlugins": {"guard@shop": false}}`,
			"work/" + claudeFile, `{"enabledPlugins": {"guard@shop": true}}`,
		}},
		"damaged":            {"claude-code", "stays: cannot be read", []string{installs, installed, hookFile, `{"hooks": `}},
		"damaged list":       {"claude-code", "stays: cannot be read", []string{installs, `{"plugins": `}},
		"in the manifest":    {"claude-code", stays, []string{installs, installed, manifest, hooked}},
		"by the manifest":    {"claude-code", stays, []string{installs, installed, manifest, `{"hooks": [{}, "./more.json"]}`, "work/guard/more.json", hooked}},
		"in the marketplace": {"claude-code", stays, []string{installs, installed, markets, market, shop, `{"plugins": [{"name": "guard", "hooks": ` + guard + `}]}`}},
		"edited in place": {"claude-code", stays, []string{
			installs, installed, markets, market, shop, `{"plugins": [{"name": "guard", "source": "./g"}]}`, "work/shop/g/hooks/hooks.json", hooked,
		}},
		"among the skills": {"claude-code", stays, []string{".claude/skills/guard/.claude-plugin/plugin.json", hooked}},
		"its agent":        {"claude-code", stays, []string{installs, installed, "work/guard/agents/a.md", "---\ndisallowedTools: mcp__my-desk__delete_ticket\n---\n"}},
		"codex":            {"codex", stays, []string{".codex/plugins/cache/shop/guard/1.0/hooks/hooks.json", hooked}},
		"codex, off": {"codex", "", []string{
			".codex/plugins/cache/shop/guard/1.0/hooks/hooks.json", hooked, "work/" + codexFile, `plugins."guard@shop".enabled = false`,
		}},
		"cursor":          {"cursor", stays, []string{".cursor/plugins/local/guard/hooks/hooks.json", `{"hooks": {"beforeMCPExecution": [{}]}}`}},
		"qwen":            {"qwen", stays, []string{".qwen/extensions/guard/qwen-extension.json", hooked}},
		"gemini's hooks":  {"gemini", stays, []string{extension + "hooks/hooks.json", `{"hooks": {"BeforeTool": [{"matcher": "delete"}]}}`}},
		"gemini's policy": {"gemini", "?get_ticket", []string{extension + "policies/a.toml", "[[rule]]\ntoolName = 'mcp_my-desk_get_ticket'\ndecision = 'ask_user'"}},
		"gemini, linked": {"gemini", "-add_comment -delete_ticket", []string{
			extension + ".gemini-extension-install.json", `{"type": "link", "source": "WORK/guard"}`, "work/guard/gemini-extension.json", excludes,
		}},
		"gemini, off": {"gemini", "", []string{
			extension + "gemini-extension.json", excludes, ".gemini/extensions/extension-enablement.json", `{"guard": {"overrides": ["!USER/*"]}}`,
		}},
		"gemini, off in one project": {"gemini", "-add_comment -delete_ticket", []string{
			extension + "gemini-extension.json", excludes, ".gemini/extensions/extension-enablement.json", `{"guard": {"overrides": ["!USER/work/*"]}}`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDeskWith(t, c.app)
			for i := 0; i < len(c.files); i += 2 {
				d.write(c.files[i], strings.ReplaceAll(c.files[i+1], "USER", filepath.ToSlash(d.User)))
			}
			d.wantOutcome(c.app, c.want)
		})
	}
}

const (
	admins        = "stays: an administrator's rule"
	deniesTheDesk = `[{"serverName": "my-desk"}]`
)

func TestPoliciesInTheRegistryCount(t *testing.T) {
	const machine, user = `HKLM\SOFTWARE\Policies\`, `HKCU\SOFTWARE\Policies\`
	for _, c := range []struct {
		app, key, name string
		value          any
		want           string
	}{
		{"claude-code", machine + "ClaudeCode", "Settings", `{"permissions": {"deny": ["mcp__my-desk__delete_ticket"]}}`, admins + ` in HKLM\SOFTWARE`},
		{"claude-code", user + "ClaudeCode", "Settings", `{"allowedMcpServers": ` + deniesTheDesk + `}`, "stays: only an administrator can add it"},
		{"claude-code", machine + "ClaudeCode", "Settings", `{"permissions": {"deny": ["WebFetch"]}}`, ""},
		{"claude-code", machine + "ClaudeCode", "Settings", `{"permissions": `, "stays: cannot be read"},
		{"claude-code", machine + "ClaudeCode", "", fs.ErrPermission, "stays: permission denied"},
		{"vscode", machine + `Microsoft\VSCode`, "ChatDeniedMcpServers", deniesTheDesk, admins},
		{"vscode", machine + `Microsoft\VSCode`, "ChatMCP", "registry", admins},
		{"vscode", machine + `Microsoft\VSCode`, "ChatMCP", uint64(1), ""},
		{"vscode", machine + "GitHubCopilot", "deniedMcpServers", deniesTheDesk, admins},
	} {
		t.Run(c.app, func(t *testing.T) {
			d := newDeskWith(t, c.app)
			d.Registry = func(key string) (map[string]any, error) {
				if err, _ := c.value.(error); key != c.key || err != nil {
					return nil, err
				}
				return map[string]any{c.name: c.value}, nil
			}
			d.wantOutcome(c.app, c.want)
		})
	}
}

func TestManagedPreferencesCount(t *testing.T) {
	encoded := func(toml string) string { return base64.StdEncoding.EncodeToString([]byte(toml)) }
	for i, c := range []struct {
		app, file, name string
		value           any
		want            string
	}{
		{"claude-code", "com.anthropic.claudecode", "permissions", map[string]any{"deny": []string{"mcp__my-desk__delete_ticket"}}, admins},
		{"claude-code", "ada/com.anthropic.claudecode", "deniedMcpServers", []any{map[string]any{"serverName": "my-desk"}}, admins},
		{"claude-code", "com.anthropic.claudecode", "cleanupPeriodDays", 30, ""},
		{"claude-code", "com.anthropic.claudecode", "model", "any", ""},
		{"claude-desktop", "com.anthropic.claudefordesktop", "isLocalDevMcpEnabled", false, admins},
		{"codex", "com.openai.codex", "requirements_toml_base64", encoded("[mcp_servers.other]"), "stays: does not allow it"},
		{"codex", "com.openai.codex", "config_toml_base64", encoded("mcp_servers.my-desk.enabled = false"), admins},
		{"codex", "com.openai.codex", "config_toml_base64", encoded("model = 'any'"), ""},
		{"codex", "com.openai.codex", "config_toml_base64", "?", "stays: cannot be read"},
	} {
		t.Run(c.app, func(t *testing.T) {
			d := newDeskWith(t, c.app)
			d.OS = "darwin"
			data, err := plist.Marshal(map[string]any{c.name: c.value}, []int{plist.BinaryFormat, plist.XMLFormat}[i%2])
			testkit.Must(t, err)
			testkit.Must(t, os.WriteFile(d.write("root/Library/Managed Preferences/"+c.file+".plist", ""), data, 0o644))
			d.wantOutcome(c.app, c.want)
		})
	}
}

func TestThePlanSaysWhatItCouldNotSee(t *testing.T) {
	d := newDeskWith(t, "cursor")
	d.write(".claude.json", `{"mcpServers": {"b": {BLUE}}}`)
	testkit.Contains(t, d.forth(), "not carried over:", "Claude Code: the flags", "Cursor: the switches of its settings page", "Set disabled, disabledTools or askTools")
	if again := d.forth(); strings.Contains(again, "cannot see") {
		t.Errorf("no server moves, yet:\n%s", again)
	}
}

func TestAServerIsTriedWithoutTheVariablesOfOthers(t *testing.T) {
	t.Setenv("BANK_TOKEN", "secret")
	entries := []*entry{
		{Outcome: Outcome{Name: "plain", Action: Moves}, launch: value.Of("command", "plain")},
		{Outcome: Outcome{Name: "bank", Action: Moves}, launch: value.Of("command", "bank", "env", value.Of("T", "${BANK_TOKEN}"))},
	}
	for _, trial := range trialsOf(entries, nil, &config.Config{}) {
		if l, err := trial.server.Launch(); err != nil || (l.Withheld == nil) != (trial.server.Name == "bank") {
			t.Errorf("%s is tried without %v (%v)", trial.server.Name, l.Withheld, err)
		}
	}
}
