package apps

import (
	"os"
	"runtime"
	"testing"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/testkit"
)

func TestDoctorGivesTheFixForEachProblem(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the faults are made with permission bits and a shell script")
	}
	const settings = ".mcpdelta/config.json"
	for name, c := range map[string]struct {
		spoil    func(*desk)
		problems int
		want     []string
	}{
		"all is well":    {func(*desk) {}, 0, []string{"✓ home", "✓ history", "✓ connector a: answers with 7 tool(s)", "✓ app cursor: sees 1 connector(s)", "0 warning(s)"}},
		"open home":      {func(d *desk) { testkit.Must(d.t, os.Chmod(d.Home, 0o777)) }, 1, []string{"✗ home", "→ chmod 700"}},
		"readable home":  {func(d *desk) { testkit.Must(d.t, os.Chmod(d.Home, 0o755)) }, 0, []string{"! home", "→ chmod 700"}},
		"broken config":  {func(d *desk) { d.write(settings, "{\n\"mcpServers\": {") }, 1, []string{"✗ config", "line 2", "→ close every", "apps cannot be checked"}},
		"bad mode":       {func(d *desk) { d.change(settings, `"apps"`, `"mode": "raedonly", "apps"`) }, 1, []string{"✗ connector a", "→ did you mean readonly?"}},
		"misspelt app":   {func(d *desk) { d.change(settings, `["cursor"]`, `["curser"]`) }, 0, []string{"! connector a", "→ did you mean cursor?"}},
		"dead connector": {func(d *desk) { d.write(settings, `{"mcpServers": {"x": {"command": "no-such-server-here"}}}`) }, 1, []string{"✗ connector x", "→ install it"}},
		"new variable": {func(d *desk) { d.change(settings, `"apps"`, `"env": {"K": "${NEW_KEY}"}, "apps"`) }, 1,
			[]string{"does not set NEW_KEY", "✗ app cursor", "every variable", "→ mcpdelta switch cursor"}},
		"binary moved":    {func(d *desk) { testkit.Must(d.t, os.Remove(d.Binary)) }, 1, []string{"✗ app cursor", "cannot be run", "→ mcpdelta switch cursor"}},
		"entry lost":      {func(d *desk) { d.write(cursorFile, "{}") }, 1, []string{"✗ app cursor", "entry is gone", "--back"}},
		"broken app file": {func(d *desk) { d.write(".codex/config.toml", "\n[oops") }, 1, []string{"✗ app codex", "line 2"}},
		"server twice":    {func(d *desk) { d.change(cursorFile, `"mcpdelta"`, `"again": {RED}, "mcpdelta"`) }, 0, []string{"again both directly and through"}},
		"not switched":    {func(d *desk) { d.write(".lmstudio/mcp.json", `{"mcpServers": {"b": {BLUE}}}`) }, 0, []string{"! app lmstudio", "→ mcpdelta switch lmstudio"}},
		"project moved": {func(d *desk) {
			d.write("work/.roo/mcp.json", `{"mcpServers": {"b": {BLUE}}}`)
			d.forth()
			testkit.Must(d.t, os.Rename(d.Dir, d.path("moved")))
			d.Dir = d.path("moved")
		}, 1, []string{"✗ connector b", "! app roo: its mcpdelta entry gives it no connector"}},
		"history cut short": {func(d *desk) {
			d.forth()
			d.back()
			d.git("-C", d.path(".mcpdelta/history"), "update-ref", "refs/heads/main", "main^")
		}, 1, []string{"✗ history", "journal --verify"}},
		"crashed task": {func(d *desk) {
			history, err := journal.Open(d.Home)
			testkit.Must(d.t, err)
			intent, err := history.Begin(&journal.Entry{Type: journal.Apply, ID: "d_0123456789ab"}, nil)
			testkit.Must(d.t, err)
			intent.Release()
		}, 1, []string{"d_0123456789ab was cut short", "→ mcpdelta recover"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.write(cursorFile, `{"mcpServers": {"a": {RED}}}`)
			d.forth()
			c.spoil(d)
			checkup, err := d.Doctor(t.Context())
			testkit.Must(t, err)
			testkit.Contains(t, checkup.String(), c.want...)
			if checkup.Problems() != c.problems {
				t.Errorf("want %d problem(s):\n%s", c.problems, checkup)
			}
			for _, f := range checkup.Findings {
				if f.Level != OK && f.Fix == "" {
					t.Errorf("no fix for: %s", f.What)
				}
			}
		})
	}
}
