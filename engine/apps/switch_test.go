package apps

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestFilesAreFoundOnEachSystem(t *testing.T) {
	const cline = "/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"
	const roo = "/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"
	everywhere := map[string]string{
		".claude.json": "claude-code", cursorFile: "cursor", ".copilot/mcp-config.json": "vscode",
		".codeium/windsurf/mcp_config.json": "windsurf", ".gemini/settings.json": "gemini",
		".cline/data/settings/cline_mcp_settings.json": "cline", ".lmstudio/mcp.json": "lmstudio",
		".aws/amazonq/mcp.json": "amazonq", ".codex/config.toml": "codex",
		".config/opencode/opencode.jsonc": "opencode", ".qwen/settings.json": "qwen",
	}
	for system, folders := range map[string]struct{ config, devin, zed string }{
		"linux":   {".config", ".config/devin", ".config/zed"},
		"darwin":  {"Library/Application Support", ".config/devin", ".config/zed"},
		"windows": {"AppData/Roaming", "AppData/Roaming/devin", "AppData/Roaming/Zed"},
	} {
		t.Run(system, func(t *testing.T) {
			d := newDesk(t)
			d.OS = system
			files := map[string]string{
				folders.config + "/Claude/claude_desktop_config.json": "claude-desktop",
				folders.config + "/Code/User/mcp.json":                "vscode", folders.config + "/Code - Insiders/User/mcp.json": "vscode",
				folders.config + "/Code" + cline: "cline", folders.config + "/Cursor" + roo: "roo",
				folders.devin + "/mcp_config.json": "windsurf", folders.zed + "/settings.json": "zed",
			}
			for name, app := range everywhere {
				files[name] = app
			}
			d.wantFound(files)
		})
	}
	t.Run("moved by variables and pointers", func(t *testing.T) {
		d := newDesk(t)
		d.env = map[string]string{
			"CODEX_HOME": d.path("cx"), "CLAUDE_CONFIG_DIR": d.path("cc [old]"), "XDG_CONFIG_HOME": d.path("xdg"),
			"GEMINI_CLI_HOME": d.path("gm"), "QWEN_HOME": d.path("qw"), "OPENCODE_CONFIG": d.path("oc.json"),
		}
		d.write(".lmstudio-home-pointer", d.path("models")+"\r\n")
		for _, unused := range []string{".claude.json", ".lmstudio/mcp.json"} {
			d.write(unused, `{"mcpServers": {"a": {RED}}}`)
		}
		d.wantFound(map[string]string{
			"cx/config.toml": "codex", "cc [old]/.claude.json": "claude-code", "xdg/zed/settings.json": "zed", "models/mcp.json": "lmstudio",
			"gm/.gemini/settings.json": "gemini", "qw/settings.json": "qwen", "oc.json": "opencode",
		})
	})
	t.Run("the Windows Store's Claude", func(t *testing.T) {
		d := newDesk(t)
		d.OS = "windows"
		d.write("AppData/Roaming/Claude/claude_desktop_config.json", `{"mcpServers": {"a": {RED}}}`)
		d.wantFound(map[string]string{"AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json": "claude-desktop"})
	})
}

// wantFound writes one server in each file, and checks that a plan moves just those, for the apps given.
func (d *desk) wantFound(files map[string]string) {
	var want, got []string
	for name, app := range files {
		text := `{"mcpServers": {"a": {RED}}, "servers": {"a": {RED}}, "context_servers": {"a": {RED}}}`
		if app == "opencode" {
			text = `{"mcp": {"a": {RED}}}`
		}
		if app == "codex" {
			text = "[mcp_servers.a]\nTOML_RED"
		}
		want = append(want, app+" "+d.write(name, text))
	}
	for _, s := range d.plan(Options{}).changed() {
		got = append(got, s.App+" "+s.File)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		d.t.Errorf("found\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestOneServerIsOneConnectorAndOneNameMayBeTwo(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, `{"mcpServers": {"my-desk": {RED}, "mcpdelta": {"url": "http://127.0.0.1/", "disabled": true}}}`)
	d.write(".codeium/windsurf/mcp_config.json", `{"mcpServers": {"helpdesk": {RED, "disabledTools": ["delete_ticket"]}}}`)
	d.write(".gemini/settings.json", `{"mcpServers": {"my_desk": {BLUE}, "off": {RED}}, "mcp": {"excluded": ["off"]}}`)
	d.forth()
	d.wantConnectors("my-desk", "my_desk-gemini", "mcpdelta-cursor")
	d.wantSeen("cursor", "work", "my-desk")
	d.wantSeen("windsurf", "work", "my-desk-")
	d.wantSeen("gemini", "work", "my_desk-gemini")
	d.wantSeen("zed", "work")

	d.back("cursor")
	d.wantFile(cursorFile, `{"mcpServers": {"my-desk": {RED}, "mcpdelta": {"url": "http://127.0.0.1/", "disabled": true}}}`)
	d.wantSeen("cursor", "work")
	d.wantSeen("windsurf", "work", "my-desk-")
	d.back()
	d.wantConnectors()
}

func TestAConnectorOfTheUsersIsReusedAndKept(t *testing.T) {
	d := newDesk(t)
	const own = "{ // mine\n  \"mcpServers\": {\"desk\": {RED, \"mode\": \"readonly\"}}}"
	d.write(".mcpdelta/config.json", own)
	d.write(cursorFile, `{"mcpServers": {"tickets": {RED}}}`)
	d.write(".gemini/settings.json", `{"mcpServers": {"tickets": {RED, "excludeTools": ["delete_ticket"]}}}`)
	d.write(".lmstudio/mcp.json", `{"mcpServers": {"off": {RED, "disabled": true}}}`)
	testkit.Contains(t, d.forth(), "tickets moves as desk", "tickets stays: it is already the connector desk", "off stays: it is already the connector desk")
	d.back()
	d.wantFile(".mcpdelta/config.json", own)
}

func TestAProjectsServersStayWithIt(t *testing.T) {
	d := newDesk(t)
	d.write("other/.keep", "")
	d.write("third/.mcp.json", `{"mcpServers": {"desk": {"command": "never-started"}}}`)
	state := value.Of(
		d.path("other"), value.Of("disabledMcpServers", []string{"desk"}, "mcpServers", value.MustParse(d.expand.Replace(`{"local": {BLUE}}`))),
		d.path("third"), value.Of())
	d.write(".claude.json", `{"mcpServers": {"desk": {RED}}, "projects": `+state.String()+`}`)
	d.write("work/.mcp.json", `{"mcpServers": {"desk": {BLUE}, "refused": {RED}}}`)
	d.write("work/.claude/settings.local.json", `{"disabledMcpjsonServers": ["refused"], "permissions": {"deny": ["Bash(rm:*)"]}}`)
	d.write(".claude/settings.json", `{"permissions": {"deny": ["mcp__local__delete_ticket"]}}`)
	if text := d.forth(); strings.Contains(text, "third") {
		t.Errorf("another project's file is in the plan:\n%s", text)
	}
	d.wantSeen("claude-code", "anywhere", "desk")
	d.wantSeen("claude-code", "work/src", "desk-work")
	d.wantSeen("claude-code", "other", "local-")
	d.wantSeen("claude-code", "third")
	if args := stringsOf(d.at("work/.mcp.json", "mcpServers", "mcpdelta", "args")); !slices.Equal(args, []string{"serve", "--app", "claude-code", "--project", d.Dir}) {
		t.Errorf("the project's entry runs %v", args)
	}
	if s, _ := d.config().Server("desk-work"); s.Dir != d.Dir {
		t.Errorf("the project's server starts in %q", s.Dir)
	}
}

func TestARejectedProjectServerOverridesNothing(t *testing.T) {
	d := newDesk(t)
	d.write(".claude.json", `{"mcpServers": {"desk": {RED}, "git-a": {BLUE}}}`)
	d.write("work/.mcp.json", `{"mcpServers": {"desk": {"command": "never-started"}}}`)
	d.write(".claude/settings.json", `{"disabledMcpjsonServers": ["desk"], "permissions": {"deny": ["mcp__git*"]}}`)
	d.forth()
	d.wantSeen("claude-code", "work", "desk")
}

func TestAFileThatGitTracksChangesOnlyOnRequest(t *testing.T) {
	d := newDesk(t)
	const shared = `{"mcpServers": {"desk": {BLUE}}}`
	d.write(cursorFile, `{"mcpServers": {"desk": {RED}}}`)
	d.write("work/.cursor/mcp.json", shared)
	d.write("work/.roo/mcp.json", shared)
	d.git("init", "-q")
	d.git("add", ".cursor")
	d.Dir = filepath.Dir(d.write("work/src/main.c", ""))

	testkit.Contains(t, d.forth(), "desk stays: git tracks this file", "--shared")
	d.wantFile("work/.cursor/mcp.json", shared)
	d.wantSeen("cursor", "work")
	d.wantSeen("roo", "work", "desk-work")

	testkit.Contains(t, d.run(Options{Shared: true}), "do not commit")
	d.wantSeen("cursor", "work", "desk-work")
	d.back()
	d.wantFile("work/.cursor/mcp.json", shared)
}

func TestAColleaguesEntryInATrackedFileIsNotRepaired(t *testing.T) {
	d := newDesk(t)
	const theirs = `{"mcpServers": {"mcpdelta": {"command": "/home/bo/mcpdelta", "args": ["serve", "--app", "cursor"]}}}`
	d.write("work/.cursor/mcp.json", theirs)
	d.git("init", "-q")
	d.git("add", ".")
	d.forth()
	d.wantFile("work/.cursor/mcp.json", theirs)
}

func TestWhatCannotBeCarriedOverStaysWithTheReason(t *testing.T) {
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	t.Cleanup(locked.Close)
	const vscode = ".config/Code/User/mcp.json"
	for reason, files := range map[string][]string{
		"a stays: it did not start":     {cursorFile, `{"mcpServers": {"a": {"command": "no-such-server-here"}}}`},
		"mcpdelta login a":              {cursorFile, `{"mcpServers": {"a": {"url": "` + locked.URL + `"}}}`},
		"is not an object":              {cursorFile, `{"mcpServers": {"a": "npx some-server"}}`},
		"must be stdio, http or sse":    {".claude.json", `{"mcpServers": {"a": {"type": "ws", "url": "ws://127.0.0.1/"}}}`},
		"withholds NPM_TOKEN":           {".claude.json", `{"mcpServers": {"a": {"type": "http", "url": "` + locked.URL + `/${NPM_TOKEN}"}}}`},
		"in a sandbox":                  {vscode, `{"servers": {"a": {RED, "sandboxEnabled": true}}}`},
		"can fill in ${command:pick}":   {vscode, `{"servers": {"a": {RED, "cwd": "${command:pick}"}}}`},
		"denies it cannot be read":      {".claude.json", `{"mcpServers": {"a": {RED}}}`, ".claude/settings.json", `{"permissions": `},
		"picks servers by name":         {".aws/amazonq/mcp.json", `{"mcpServers": {"a": {RED}}}`, ".aws/amazonq/cli-agents/x.json", `{"tools": ["@a/get_ticket"]}`},
		"builds on it":                  {".codex/config.toml", "[mcp_servers.a]\nTOML_RED", "work/.codex/config.toml", "mcp_servers.a.enabled = false"},
		"overrides the entry":           {"work/.cursor/mcp.json", `{"mcpServers": {"a": {RED}}}`, cursorFile, `{"mcpServers": {"a": {"command": "no-such-server-here"}}}`},
		"mcpdelta entry is turned off":  {cursorFile, `{"mcpServers": {"a": {RED}, "mcpdelta": {"command": "go", "args": ["serve"], "disabled": true}}}`},
		"uses the home":                 {cursorFile, `{"mcpServers": {"a": {RED}, "mcpdelta": {"command": "mcpdelta", "args": ["serve"], "env": {"MCPDELTA_HOME": "WORK"}}}}`},
		"line 3: ":                      {cursorFile, "{\"mcpServers\": {\n\"a\": {RED}\n\"b\": {}}}"},
		"line 2: ":                      {".codex/config.toml", "[mcp_servers.a]\ncommand = \"C:\\Users\\ana\"\n"},
		"in one inline table":           {".codex/config.toml", `mcp_servers = { a = { command = "x" } }`},
		"the file is not a JSON object": {cursorFile, `[]`},
	} {
		t.Run(reason, func(t *testing.T) {
			d := newDesk(t)
			for i := 0; i < len(files); i += 2 {
				d.write(files[i], files[i+1])
			}
			testkit.Contains(t, d.forth(), reason)
			d.wantFile(files[0], files[1])
			d.wantConnectors()
		})
	}
}

func TestVariablesKeepTheirMeaning(t *testing.T) {
	const vscode = ".config/Code/User/mcp.json"
	for _, c := range []struct{ file, section, system, written, stored, own string }{
		{".claude.json", "mcpServers", "linux", "${A}/${B:-x}/$C", "${A}/${B:-x}/${$}C", `{"A":"${A:-}","B":"${B:-}"}`},
		{cursorFile, "mcpServers", "linux", "${env:A}${/}${B}", "${A}${/}${$}{B}", `{"A":"${env:A}"}`},
		{"work/.cursor/mcp.json", "mcpServers", "linux", "${workspaceFolder}/${workspaceFolderBasename}", "WORK/work", "null"},
		{vscode, "servers", "linux", "${env:HOME}", "${HOME}", "null"},
		{".gemini/settings.json", "mcpServers", "linux", "$A %B%", "${A} ${%}B${%}", `{"A":"${A}"}`},
		{".gemini/settings.json", "mcpServers", "windows", "%B%", "${B}", `{"B":"${B}"}`},
		{".lmstudio/mcp.json", "mcpServers", "linux", "${A} $HOME", "${$}{A} ${$}HOME", "null"},
	} {
		t.Run(c.file, func(t *testing.T) {
			d := newDesk(t)
			d.OS, d.env["A"] = c.system, "the-value-of-a"
			d.write(c.file, `{"`+c.section+`": {"a": {RED, "disabled": true, "env": {"X": "`+c.written+`"}}}}`)
			d.forth()
			if got, want := d.config().Servers[0].Env["X"], strings.ReplaceAll(c.stored, "WORK", d.Dir); got != want {
				t.Errorf("stored %q, want %q", got, want)
			}
			if got := value.Text(d.at(c.file, c.section, "mcpdelta", "env")); got != c.own {
				t.Errorf("the own entry's env is %s, want %s", got, c.own)
			}
		})
	}
}

func TestAServerIsCheckedWithoutAVariableThatOnlyItsAppHas(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, `{"mcpServers": {"a": {RED, "env": {"TOKEN": "${env:ONLY_IN_THE_APP}", "ROOT": "${workspaceFolder}"}}}}`)
	testkit.Contains(t, d.forth(), "a moves · answers with 7 tool(s)", "checked without ONLY_IN_THE_APP", "--project ${workspaceFolder}")
}

func TestTimeoutsAreConvertedAndTheLongestWins(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, `{"mcpServers": {"a": {RED, "timeout": 3000}}}`) // Cursor has no such key
	d.write(".gemini/settings.json", `{"mcpServers": {"a": {RED, "timeout": 90000}, "b": {BLUE, "timeout": "2500"}}}`)
	d.forth()
	if s := d.config().Servers; s[0].Timeout != 90*time.Second || s[1].Timeout != 2500*time.Millisecond {
		t.Errorf("the timeouts are %v and %v", s[0].Timeout, s[1].Timeout)
	}
}

func TestLinksAndPermissionsStayAndBackupsArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no permission bits")
	}
	d := newDesk(t)
	const text = `{"mcpServers": {"a": {RED}}}`
	target := d.write("dotfiles/mcp.json", text)
	testkit.Must(t, os.Chmod(target, 0o640))
	for _, link := range []string{cursorFile, ".lmstudio/mcp.json"} {
		testkit.Must(t, os.MkdirAll(filepath.Dir(d.path(link)), 0o755))
		testkit.Must(t, os.Symlink(target, d.path(link)))
	}
	testkit.Must(t, os.Chmod(d.write(".gemini/settings.json", text), 0o444))

	testkit.Contains(t, d.forth(), "read-only")
	d.wantFile(".gemini/settings.json", text)
	d.wantSeen("lmstudio", "work", "a")
	backups, _ := filepath.Glob(filepath.Join(backupsIn(d.Home), "*"))
	if len(backups) != 1 {
		t.Fatalf("the backups are %v", backups)
	}
	for path, want := range map[string]os.FileMode{target: 0o640, d.path(cursorFile): os.ModeSymlink, backups[0]: 0o600, recordPath(d.Home): 0o600} {
		if info, err := os.Lstat(path); err != nil || info.Mode() != want && info.Mode().Type() != want {
			t.Errorf("%s is %v, want %v (%v)", path, info.Mode(), want, err)
		}
	}
	d.back("lmstudio")
	d.wantFile("dotfiles/mcp.json", text)
	d.wantConnectors()
}

func TestAnAppMayWriteWhileThePersonDecides(t *testing.T) {
	d := newDesk(t)
	d.write(".claude.json", `{"numStartups": 1, "mcpServers": {"a": {RED}}}`)
	p := d.plan(Options{})
	d.change(".claude.json", "1", "2")
	testkit.Must(t, p.Apply())
	d.back()
	d.wantFile(".claude.json", `{"numStartups": 2, "mcpServers": {"a": {RED}}}`)

	p = d.plan(Options{})
	const edited = `{"mcpServers": {"a": {BLUE}}}`
	d.write(".claude.json", edited)
	if err := p.Apply(); err == nil || !strings.Contains(err.Error(), "nothing was changed") {
		t.Errorf("an entry that changed was switched: %v", err)
	}
	d.wantFile(".claude.json", edited)
	d.wantConnectors()
}

func TestSwitchRepairsItsEntryAndKeepsWhatTheUserAdded(t *testing.T) {
	d := newDesk(t)
	const original = `{"mcpServers": {"a": {RED}, "delta": {"command": "/gone/mcpdelta", "args": ["serve"], "autoApprove": ["delta_read"]}}}`
	d.write(cursorFile, original)
	d.forth()
	d.Binary = d.write("new/mcpdelta", "")
	d.forth()
	want := value.Of("delta", value.Of("command", d.Binary, "args", []string{"serve", "--app", "cursor"}, "autoApprove", []string{"delta_read"}))
	if got := d.at(cursorFile, "mcpServers"); !value.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	d.back()
	d.wantFile(cursorFile, original)
}

func TestANamedAppWithNoServerGetsTheConnectors(t *testing.T) {
	d := newDesk(t)
	const settings = "// Zed\n{\n\t\"theme\": \"dark\"\n}\n"
	d.write(".config/zed/settings.json", settings)
	for _, installed := range []string{".cursor/argv.json", ".codex/auth.json", ".config/Code/User/settings.json"} {
		d.write(installed, "{}")
	}
	named := []string{"zed", "cursor", "codex", "vscode", "lmstudio"}
	testkit.Contains(t, d.forth(named...), "Nothing to switch")
	d.write(".mcpdelta/config.json", `{"mcpServers": {"desk": {RED}}}`)
	testkit.Contains(t, d.forth(), "Nothing to switch", "name it: mcpdelta switch APP")

	testkit.Contains(t, d.forth(named...), "No folder of LM Studio was found")
	created := map[string]string{cursorFile: "mcpServers", ".codex/config.toml": "mcp_servers", ".config/Code/User/mcp.json": "servers"}
	for name, key := range created {
		if got := d.at(name, key, product, "command"); got != d.Binary {
			t.Errorf("%s starts %v", name, got)
		}
	}
	testkit.Contains(t, d.read(".config/zed/settings.json"), "\t\"context_servers\": {\n\t\t\"mcpdelta\": {")
	testkit.Contains(t, d.forth(named...), "Already switched", "Nothing to switch")

	d.back()
	d.wantFile(".config/zed/settings.json", settings)
	d.wantConnectors("desk")
	for _, name := range append(sortedKeys(created), ".lmstudio") {
		if _, err := os.Stat(d.path(name)); err == nil {
			t.Errorf("%s is there", name)
		}
	}
}

func TestABinaryOfGoRunIsNeverWritten(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, `{"mcpServers": {"a": {RED}}}`)
	for _, path := range []string{"go-build123/b001/exe/mcpdelta", "cache/ab/" + strings.Repeat("ab", 32) + "-d/mcpdelta"} {
		d.Binary = d.path(path)
		if _, err := d.Switch(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), "go install") {
			t.Errorf("%s: got %v", path, err)
		}
	}
	testkit.Contains(t, d.plan(Options{DryRun: true}).String(), "a moves")
	d.Binary = d.path("go-builder/mcpdelta")
	testkit.Contains(t, d.forth(), d.Binary)
}
