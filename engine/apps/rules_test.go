package apps

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

const (
	claudeFile = ".claude/settings.json"
	geminiFile = ".gemini/settings.json"
	policyFile = ".gemini/policies/mine.toml"
	codexFile  = ".codex/config.toml"
	qwenFile   = ".qwen/settings.json"
	zedFile    = ".config/zed/settings.json"
	openFile   = ".config/opencode/opencode.json"
	codeFile   = ".config/Code/User/settings.json"
	adminFile  = "root/etc/claude-code/managed-settings.json"
)

// withServer holds, for each app, a file with the server my-desk. RULES stands for more settings.
var withServer = map[string][2]string{
	"claude-code":    {".claude.json", `{"mcpServers": {"my-desk": {RED}}}`},
	"cursor":         {cursorFile, `{"mcpServers": {"my-desk": {RED}}}`},
	"claude-desktop": {"Library/Application Support/Claude/claude_desktop_config.json", `{"mcpServers": {"my-desk": {RED}}}`},
	"vscode":         {".config/Code/User/mcp.json", `{"servers": {"my-desk": {RED}}}`},
	"windsurf":       {".codeium/windsurf/mcp_config.json", `{"mcpServers": {"my-desk": {RED}}}`},
	"cline":          {".cline/data/settings/cline_mcp_settings.json", `{"mcpServers": {"my-desk": {RED}}}`},
	"gemini":         {geminiFile, `{RULES "mcpServers": {"my-desk": {RED}}}`},
	"qwen":           {qwenFile, `{RULES "mcpServers": {"my-desk": {RED}}}`},
	"zed":            {zedFile, `{RULES "context_servers": {"my-desk": {RED}}}`},
	"opencode":       {openFile, `{RULES "mcp": {"my-desk": {RED}}}`},
	"codex":          {codexFile, "[mcp_servers.my-desk]\nTOML_RED\nRULES"},
}

// A restriction is one rule in one file, and what the app may then do with my-desk.
type restriction struct {
	app, file, text string
	// want is "off", "stays: REASON", or the tools that are hidden (-) or ask (?).
	want string
}

var restrictionsOfEachApp = []restriction{
	{"claude-code", claudeFile, `{"deniedMcpServers": [{"serverName": "my-desk"}]}`, "off"},
	{"claude-code", claudeFile, `{"deniedMcpServers": [{"serverCommand": LINE}]}`, "off"},
	{"claude-code", claudeFile, `{"deniedMcpServers": [{"serverName": "other"}, {"serverUrl": "https://*"}]}`, ""},
	{"claude-code", claudeFile, `{"permissions": {"ask": ["mcp__my-desk__update_ticket", "Bash(rm:*)"]}}`, "?update_ticket"},
	{"claude-code", claudeFile, `{"permissions": {"deny": ["mcp__*__delete_*"]}}`, "-delete_comment -delete_ticket"},
	{"claude-code", claudeFile, `{"permissions": {"deny": ["mcp__my-desk__*"]}}`, "off"},
	{"claude-code", claudeFile, `{"permissions": {"ask": ["mcp__*"]}}`, ""}, // the app goes on asking
	{"claude-code", claudeFile, `{"permissions": {"deny": ["mcp__my-desk__delete_tickt"]}}`, `stays: did you mean "delete_ticket"?`},
	{"claude-code", claudeFile, `{"permissions": {"deny": ["mcp__my-desk__update_ticket(id:T-1)"]}}`, "stays: looks at its calls"},
	{"claude-code", "work/.claude/settings.local.json", `{"permissions": {"ask": ["mcp__my-desk__get_ticket"]}}`, "?get_ticket"},
	{"claude-code", claudeFile, `{"hooks": {"PreToolUse": [{"matcher": "mcp__my-desk__.*"}]}}`, "stays: looks at its calls"},
	{"claude-code", claudeFile, `{"hooks": {"PreToolUse": [{"matcher": "Bash|mcp__my-desk__delete_ticket"}]}}`, "stays: looks at its calls"},
	{"claude-code", claudeFile, `{"hooks": {"PreToolUse": [{"matcher": "mcp__.*__delete.*"}]}}`, "stays: looks at its calls"},
	{"claude-code", claudeFile, `{"hooks": {"PreToolUse": [{"matcher": "^(?!Read)"}]}}`, "stays: looks at its calls"},
	{"claude-code", claudeFile, `{"hooks": {"PreToolUse": [{}]}}`, "stays: looks at its calls"},
	{"claude-code", claudeFile, `{"hooks": {"PreToolUse": [{"matcher": "mcp__my-desk__.*|mcp__mcpdelta__.*"}]}}`, ""},
	{"claude-code", claudeFile, `{"hooks": {"PreToolUse": [{"matcher": "Edit|ticket"}], "PostToolUse": [{"matcher": "*"}]}}`, ""},
	{"claude-code", ".claude/agents/triage.md", "---\r\ndisallowedTools: Bash, mcp__my-desk__delete_ticket\r\n---\r\n", "stays: relies on its name"},
	{"claude-code", ".claude/agents/triage.md", "---\ntools: Read\n---\nUse mcp__my-desk__get_ticket.", ""},
	{"claude-code", adminFile, `{"permissions": {"deny": ["mcp__my-desk__delete_ticket"]}}`, "stays: an administrator's rule"},
	{"claude-code", "root/etc/claude-code/managed-settings.d/9.json", `{"deniedMcpServers": [{"serverName": "my-desk"}]}`, "stays: an administrator's rule"},
	{"claude-code", adminFile, `{"permissions": {"deny": ["WebFetch"]}}`, ""},
	{"cursor", ".cursor/hooks.json", `{"hooks": {"beforeMCPExecution": [{"command": "./check"}]}}`, "stays: looks at its calls"},
	{"cursor", ".cursor/hooks.json", `{"hooks": {"preToolUse": [{"matcher": "MCP:delete_ticket"}]}}`, "stays: looks at its calls"},
	{"cursor", ".cursor/hooks.json", `{"hooks": {"preToolUse": [{"matcher": "Shell|MCP:drop_table"}]}}`, ""},
	{"cursor", ".cursor/cli-config.json", `{"permissions": {"deny": ["Shell(rm)", "Mcp(*:delete_ticket)"]}}`, "-delete_ticket"},
	{"cursor", ".cursor/projects/home-ada-app/mcp-disabled.json", `["my-desk"]`, "stays: denies it in one project alone"},
	{"vscode", codeFile, `{"chat.tools.eligibleForAutoApproval": {"my-desk/get_ticket": false, "runTask": false, "add_comment": true}}`, "?get_ticket"},
	{"vscode", codeFile, `{"chat.mcp.access": "all", "chat.mcp.deniedServers": [{"serverName": "my-desk"}]}`, "off"},
	{"vscode", "root/etc/vscode/policy.json", `{"ChatDeniedMcpServers": "[{\"serverName\": \"my-desk\"}]"}`, "stays: an administrator's rule"},
	{"vscode", "work/.github/hooks/a.json", `{"hooks": {"PreToolUse": [{"command": "./check"}]}}`, "stays: looks at its calls"},
	{"vscode", "work/.github/agents/a.agent.md", "---\ntools: ['search', 'my-desk/get_ticket']\n---\n", "stays: relies on its name"},
	{"windsurf", "work/.windsurf/hooks.json", `{"hooks": {"pre_mcp_tool_use": [{"command": "./check"}]}}`, "stays: looks at its calls"},
	{"cline", "Documents/Cline/Hooks/PreToolUse", "#!/bin/sh", "stays: looks at its calls"},
	{"opencode", ".config/opencode/plugins/a.ts", `export const A = async () => ({ "tool.execute.before": check })`, "stays: looks at its calls"},
	{"claude-code", ".claude/skills/a/SKILL.md", "---\r\nhooks:\r\n  PreToolUse:\r\n    - matcher: mcp__my-desk__.*\r\n---\r\n", "stays: relies on its name"},
	{"claude-code", ".claude/skills/a/SKILL.md", "---\nhooks: {}\nallowed-tools: mcp__my-desk__get_ticket\n---\n", ""},
	{"codex", ".codex/hooks.json", `{"hooks": {"PreToolUse": [{"matcher": "mcp__my_desk__delete_ticket"}]}}`, "stays: looks at its calls"},
	{"codex", "root/etc/codex/managed_config.toml", "mcp_servers.my-desk.enabled = false", "stays: an administrator's rule"},
	{"gemini", policyFile, "[[rule]]\nmcpName = 'my-desk'\ntoolName = 'delete_ticket'\ndecision = 'deny'", "-delete_ticket"},
	{"gemini", policyFile, "[[rule]]\ntoolName = ['mcp_my-desk_get_ticket', 'replace']\ndecision = 'ask_user'", "?get_ticket"},
	{"gemini", policyFile, "[[rule]]\nmcpName = '*'\ntoolName = 'delete_ticket'\ndecision = 'deny'", "-delete_ticket"},
	{"gemini", policyFile, "[[rule]]\nmcpName = 'my-desk'\ndecision = 'deny'", "off"},
	{"gemini", policyFile, "[[rule]]\ncommandPrefix = 'rm'\ndecision = 'deny'", ""},
	{"gemini", policyFile, "[[rule]]\nmcpName = 'my-desk'\nargsPattern = 'T-1'\ndecision = 'deny'", "stays: looks at its calls"},
	{"gemini", policyFile, "[[rule]]\nmcpName = 'my-desk'\ndecision = 'deny'\n[[rule]]\nmcpName = 'my-desk'\ntoolName = 'get_ticket'\ndecision = 'allow'", "stays: denies what another allows"},
	{"gemini", "root/etc/gemini-cli/policies/a.toml", "[[rule]]\nmcpName = 'my-desk'\ndecision = 'ask_user'", "stays: an administrator's rule"},
	{"gemini", geminiFile, `"tools": {"exclude": ["mcp_my-desk_delete_ticket", "add_comment", "run_shell_command(rm)"]},`, "-add_comment -delete_ticket"},
	{"gemini", geminiFile, `"hooks": {"BeforeTool": [{"matcher": "delete"}]},`, "stays: looks at its calls"},
	{"qwen", qwenFile, `"permissions": {"deny": ["mcp__my-desk__delete_ticket"], "ask": ["mcp__my-desk__get_ticket"]},`, "-delete_ticket ?get_ticket"},
	{"zed", zedFile, `"agent": {"profiles": {"write": {"context_servers": {"my-desk": {"tools": {"delete_ticket": false, "get_ticket": true}}}}}},`, "-delete_ticket"},
	{"zed", zedFile, `"agent": {"profiles": {"few": {"context_servers": {"my-desk": {"tools": {"get_ticket": true}}}}}},`, "stays: relies on its name"},
	{"zed", zedFile, `"agent": {"tool_permissions": {"tools": {"mcp:my-desk:get_ticket": {"default": "confirm"}}}},`, "?get_ticket"},
	{"opencode", openFile, `"tools": {"my-desk_delete*": false}, "permission": {"*": "allow", "my-desk_get_ticket": "ask"},`, "-delete_comment -delete_ticket ?get_ticket"},
	{"opencode", openFile, `"tools": {"my-desk*": false},`, "off"},
	{"opencode", openFile, `"tools": {"my-desk_*": false}, "agent": {"desk": {"tools": {"my-desk_*": true}}},`, "stays: denies what another allows"},
	{"opencode", openFile, `"agent": {"plan": {"permission": {"my-desk_*": "deny"}}},`, "stays: in the agent plan alone"},
	{"opencode", openFile, `"agent": {"mute": {"tools": {"*": false}}},`, ""},
}

// These have no meaning once the server has moved, or stop the own entry.
var restrictionsBeforeOnly = []restriction{
	{"codex", codexFile, "tools.update_ticket.approval_mode = 'prompt'", "?update_ticket"},
	{"codex", codexFile, "disabled_tools = ['Delete_Ticket']", "stays: cannot be applied as written"},
	{"codex", "root/etc/codex/requirements.toml", "[mcp_servers.my-desk]\nidentity.command = 'x'", "stays: only an administrator can add it"},
	{"claude-code", claudeFile, `{"allowedMcpServers": [{"serverName": "other"}]}`, "off"},
	{"claude-code", claudeFile, `{"allowedMcpServers": [{"serverName": "my-desk"}, {"serverCommand": ["other"]}]}`, "off"},
	{"claude-code", claudeFile, `{"deniedMcpServers": [{"serverName": "mcpdelta"}]}`, "stays: keeps the app from using mcpdelta"},
	{"claude-code", adminFile, `{"allowedMcpServers": [{"serverName": "my-desk"}]}`, "stays: only an administrator can add it"},
	{"claude-code", adminFile, `{"allowedMcpServers": [{"serverName": "mcpdelta"}]}`, "stays: does not allow it"},
	{"claude-code", adminFile, `{"allowedMcpServers": [{"serverName": "mcpdelta"}, {"serverName": "my-desk"}]}`, ""},
	{"claude-code", "root/etc/claude-code/managed-mcp.json", `{"mcpServers": {}}`, "stays: an administrator's rule"},
	{"gemini", geminiFile, `"tools": {"core": ["read_file"]},`, "stays: keeps the app from using mcpdelta"},
}

// set writes the restriction, into the app's own file as that now stands if it belongs there.
func (r restriction) set(d *desk) {
	server := d.serverLine()
	text := strings.ReplaceAll(r.text, "LINE", server)
	switch file := withServer[r.app][0]; {
	case r.file != file:
		d.write(r.file, text)
	case r.app == "codex":
		d.write(file, d.read(file)+text)
	default:
		d.write(file, "{"+text+d.read(file)[1:])
	}
}

func (d *desk) serverLine() string {
	red := value.MustParse(d.expand.Replace("{RED}")).(*value.Object)
	return value.Text(append([]any{red.Get("command")}, red.List("args")...))
}

func newDeskWith(t *testing.T, app string) *desk {
	d := newDesk(t)
	d.write(withServer[app][0], strings.Replace(withServer[app][1], "RULES", "", 1))
	return d
}

// may describes what an app may do with the first connector, as a restriction's want does.
func (d *desk) may(app string) string {
	s, seen := d.config().Servers[0].ForApp(app, d.Dir)
	if !seen || s.Disabled {
		return "off"
	}
	var limits []string
	for _, tool := range []string{"add_comment", "create_ticket", "delete_comment", "delete_ticket", "get_ticket", "list_tickets", "update_ticket"} {
		if !s.Offers(tool) {
			limits = append(limits, "-"+tool)
		} else if s.Asks(tool) {
			limits = append(limits, "?"+tool)
		}
	}
	return strings.Join(limits, " ")
}

func (d *desk) checkup() *Checkup {
	checkup, err := d.Doctor(d.t.Context())
	testkit.Must(d.t, err)
	return checkup
}

func TestARestrictionIsCarriedOverOrKeepsItsServerInTheApp(t *testing.T) {
	for _, r := range slices.Concat(restrictionsOfEachApp, restrictionsBeforeOnly) {
		t.Run(r.app, func(t *testing.T) {
			d := newDeskWith(t, r.app)
			r.set(d)
			t.Log(r.file, r.text)
			d.wantOutcome(r.app, r.want)
			if strings.HasPrefix(r.want, "stays: ") {
				return
			}
			if checkup := d.checkup(); checkup.Problems() > 0 {
				t.Errorf("%s:\n%s", r.text, checkup)
			}
		})
	}
}

func TestDoctorFindsARestrictionAddedAfterTheSwitch(t *testing.T) {
	for i, r := range restrictionsOfEachApp {
		t.Run(r.app, func(t *testing.T) {
			if i%5 != 0 {
				testkit.Heavy(t)
			}
			d := newDeskWith(t, r.app)
			d.forth()
			r.set(d)
			checkup := d.checkup()
			if (checkup.Problems() > 0) != (r.want != "") {
				t.Fatalf("%s:\n%s", r.text, checkup)
			}
			if reason, stays := strings.CutPrefix(r.want, "stays: "); stays {
				testkit.Contains(t, checkup.String(), reason, "--back, then switch again")
				testkit.Contains(t, d.forth(), reason)
				return
			}
			d.forth()
			if got := d.may(r.app); got != r.want || d.checkup().Problems() > 0 {
				t.Errorf("%s gives %q after another switch, want %q\n%s", r.text, got, r.want, d.checkup())
			}
			d.back()
			d.wantConnectors()
		})
	}
}

func TestARuleIsFoundUnderTheNameThatTheAppKnew(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, `{"mcpServers": {"desk": {RED}}}`)
	d.forth()
	d.write(".claude.json", `{"mcpServers": {"helpdesk": {RED}}}`)
	testkit.Contains(t, d.forth(), "helpdesk moves as desk")
	d.write(claudeFile, `{"permissions": {"deny": ["mcp__helpdesk__delete_ticket"]}}`)
	testkit.Contains(t, d.checkup().String(), "✗ app claude-code", "helpdesk", "deny delete_ticket → mcpdelta switch claude-code carries it over")
	testkit.Contains(t, d.forth(), "now so does the connector desk")
	d.wantSeen("claude-code", "work", "desk-")
	d.wantSeen("cursor", "work", "desk")
}

func TestSwitchingGivesNoAppAConnectorThatItsRulesRestrict(t *testing.T) {
	for _, files := range [][]string{
		{".claude.json", `{"mcpServers": {"b": {BLUE}}}`, claudeFile, `{"deniedMcpServers": [{"serverName": "desk"}]}`},
		{".claude.json", `{"mcpServers": {"a": {RED}, "b": {BLUE}}}`, claudeFile, `{"hooks": {"PreToolUse": [{"matcher": "mcp__a__.*"}]}}`},
		{".claude.json", `{"mcpServers": {"a": {RED, "disabledTools": ["delete_ticket"]}, "b": {BLUE}}}`},
		{".claude.json", `{}`, claudeFile, `{"permissions": {"ask": ["mcp__desk"]}}`},
	} {
		t.Run("", func(t *testing.T) {
			d := newDesk(t)
			d.write(".mcpdelta/config.json", `{"mcpServers": {"desk": {RED}}}`)
			for i := 0; i < len(files); i += 2 {
				d.write(files[i], files[i+1])
			}
			testkit.Contains(t, d.forth("claude-code"), "would also get the connector desk")
			d.wantFile(files[0], files[1])
		})
	}
}

func TestAnAppWithNoFileOfServersStillHasItsRules(t *testing.T) {
	d := newDesk(t)
	d.write(".mcpdelta/config.json", `{"mcpServers": {"desk": {RED}}}`)
	d.write(codeFile, `{"chat.mcp.deniedServers": [{"serverName": "desk"}]}`)
	testkit.Contains(t, d.forth("vscode"), "VS Code gets no entry", "would also get the connector desk")
	if _, err := os.Stat(d.path(withServer["vscode"][0])); err == nil {
		t.Error("the entry was written")
	}
}

func TestAllowListsGainTheOwnEntryAndLoseItAgain(t *testing.T) {
	for _, r := range []restriction{
		{"claude-code", claudeFile, `{"allowedMcpServers": [{"serverName": "my-desk"}]}`, `{ "serverName": "mcpdelta" }`},
		{"claude-code", claudeFile, `{"allowedMcpServers": [{"serverCommand": LINE}]}`, `"serve", "--app", "claude-code"]`},
		{"claude-code", "work/.claude/settings.local.json", `{"allowedMcpServers": [{"serverName": "my-desk"}]}`, `"mcpdelta"`},
		{"gemini", geminiFile, `"mcp": {"allowed": ["my-desk"]},`, `["my-desk", "mcpdelta"]`},
		{"gemini", "work/.gemini/settings.json", `{"mcp": {"allowed": ["my-desk"]}}`, `["my-desk", "mcpdelta"]`},
		{"qwen", qwenFile, `"mcp": {"allowed": ["my-*"]},`, `["my-*", "mcpdelta"]`},
	} {
		t.Run(r.app, func(t *testing.T) {
			d := newDeskWith(t, r.app)
			r.set(d)
			before := d.read(r.file)
			testkit.Contains(t, d.forth(), "my-desk moves", "+ mcpdelta in the allow list")
			testkit.Contains(t, d.read(r.file), r.want)
			testkit.Contains(t, d.forth(), "Nothing to switch")
			if got := d.may(r.app); got != "" || d.checkup().Problems() > 0 {
				t.Errorf("%q\n%s", got, d.checkup())
			}
			d.write(r.file, `{"later": 1, `+d.read(r.file)[1:])
			d.back()
			d.wantFile(r.file, `{"later": 1, `+before[1:])
		})
	}
}

func TestAnAllowListAddedLaterIsFoundAndMended(t *testing.T) {
	d := newDeskWith(t, "claude-code")
	d.forth()
	d.write(claudeFile, `{"allowedMcpServers": [{"serverName": "my-desk"}]}`)
	testkit.Contains(t, d.checkup().String(), "✗ app claude-code: the allow list in", "lacks mcpdelta")
	d.forth()
	testkit.Contains(t, d.checkup().String(), "0 problem(s)")
}

func TestThePlanSaysWhatBecomesOfAllowRules(t *testing.T) {
	d := newDeskWith(t, "claude-code")
	d.write(claudeFile, `{"permissions": {"allow": ["mcp__my-desk__get_ticket"]}}`)
	d.write(geminiFile, `{"mcpServers": {"b": {BLUE, "trust": true}}}`)
	testkit.Contains(t, d.forth(), "its allow rules (~"+string(os.PathSeparator)+".claude", "its allow rules (trust) stop applying")
}

func TestAProjectsServerMovesOnlyIfItsAppTrustsIt(t *testing.T) {
	const project = "[mcp_servers.a]\nTOML_RED"
	for want, files := range map[string][]string{
		"untrusted: a stays: Codex has not been told to trust": {"work/" + codexFile, project, codexFile, `projects."WORK".trust_level = "untrusted"`},
		"unmarked: a stays: Codex has not been told to trust":  {"work/" + codexFile, project},
		"trusted: a moves": {"work/" + codexFile, project, codexFile, `projects."WORK".trust_level = "trusted"`},
		"rejected: a stays: Qwen Code has not been told": {
			"work/" + qwenFile, `{"mcpServers": {"a": {RED}}}`, ".qwen/mcpApprovals.json", `{"WORK": {"a": {"status": "rejected"}}}`,
		},
		"approved: a moves": {"work/" + qwenFile, `{"mcpServers": {"a": {RED}}}`, ".qwen/mcpApprovals.json", `{"WORK": {"a": {"status": "approved"}}}`},
		"pending: b stays: you have not agreed to it": {
			"work/.mcp.json", `{"mcpServers": {"a": {RED}, "b": {BLUE}}}`, "work/.claude/settings.local.json", `{"enabledMcpjsonServers": ["a"]}`,
		},
		"agreed: + mcpdelta in the allow list enabledMcpjsonServers": {
			"work/.mcp.json", `{"mcpServers": {"a": {RED}}}`, ".claude.json", `{"projects": {"WORK": {"enabledMcpjsonServers": ["a"]}}}`,
		},
	} {
		name, want, _ := strings.Cut(want, ": ")
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			for i := 0; i < len(files); i += 2 {
				d.write(files[i], files[i+1])
			}
			testkit.Contains(t, d.forth(), want)
		})
	}
}

func TestCodexSettingsCarryOver(t *testing.T) {
	d := newDesk(t)
	d.write(codexFile, "[mcp_servers.a]\nTOML_RED\nrequired = true\nstartup_timeout_ms = 40000\ndefault_tools_approval_mode = 'writes'\n"+
		`env_vars = ["ONE", { name = "TWO", source = "local" }]`)
	d.forth()
	s := d.config().Servers[0]
	if s.StartTimeout != 40*time.Second || s.Mode != "ask" || !slices.Equal(s.Variables(), []string{"ONE", "TWO"}) {
		t.Errorf("%+v", s)
	}
	if got := value.Text(d.at(codexFile, "mcp_servers", product, "env_vars")); got != `["ONE","TWO"]` || d.at(codexFile, "mcp_servers", product, "required") != true {
		t.Errorf("the own entry hands on %s", got)
	}
}

func TestPatternsOverShownNames(t *testing.T) {
	for pattern, want := range map[string]string{
		"mcp_a_get": "get", "mcp_a_*": "*", "mcp_*": "*", "mcp_b_*": "", "mcp_a_": "", "*rm*": "*rm*", "mcp_*_rm": "*_rm rm",
	} {
		if got := strings.Join(remainders(pattern, "mcp_a_"), " "); got != want {
			t.Errorf("%s leaves %q, want %q", pattern, got, want)
		}
	}
	c := candidate{name: "my.desk", prefix: "mcp__%s__"}
	if got := (selector{qualified: "mcp__my_desk__repo_rm"}).hits(c, []string{"repo.rm", "repo.get"}); !slices.Equal(got, []string{"repo.rm"}) {
		t.Errorf("a respelt name hits %v", got)
	}
}
