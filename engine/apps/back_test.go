package apps

import (
	"os"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
)

const commented = `{
  "theme": "dark",
  "mcpServers": {
    // the first
    "a": {RED}, // beside it
    "stays": {"command": "no-such-server-here"},
    // the last
    "b": {
      // inside
      BLUE
    }
  }
}
`

func TestBackKeepsAChangeElsewhereAndEveryComment(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, commented)
	d.forth()
	d.change(cursorFile, "dark", "light")
	testkit.Contains(t, d.back(), "entry by entry")
	d.wantFile(cursorFile, strings.Replace(commented, "dark", "light", 1))
	d.wantConnectors()
}

func TestBackKeepsAServerAddedSince(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, commented)
	d.forth()
	d.change(cursorFile, `"mcpdelta": {`, `"new": {"url": "u"},`+"\n    "+`"mcpdelta": {`)
	d.back()
	d.wantFile(cursorFile, `{
  "theme": "dark",
  "mcpServers": {
    // the first
    // beside it
    "a": {RED},
    "stays": {"command": "no-such-server-here"},
    // the last
    "new": {"url": "u"},
    "b": {
      // inside
      BLUE
    }
  }
}
`)
}

func TestBackInTOML(t *testing.T) {
	d := newDesk(t)
	const file = ".codex/config.toml"
	d.write(file, "mcp_servers.off.command = 'x'\nmcp_servers.off.enabled = false\n\n[mcp_servers.a] # mine\nTOML_RED\n\n[tui]\nx = 1\n\n[mcp_servers.a.env]\nK = 'v'")
	d.forth()
	d.change(file, "x = 1", "x = 2")
	d.change(file, "[mcp_servers.mcpdelta]", "[mcp_servers.new]\nurl = 'u'\n\n[mcp_servers.mcpdelta]")
	d.back()
	d.wantFile(file, "[tui]\nx = 2\n\n[mcp_servers.new]\nurl = 'u'\n\n[mcp_servers.a] # mine\nTOML_RED\n\n[mcp_servers.a.env]\nK = 'v'\n\n[mcp_servers.off]\ncommand = \"x\"\nenabled = false\n")
}

func TestBackNeverOverwritesANewerEntry(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, `{"mcpServers": {"a": {RED}}}`)
	d.forth()
	d.change(cursorFile, `"mcpdelta"`, `"a": {"url": "u"}, "mcpdelta"`)
	testkit.Contains(t, d.back(), "a stays: the app has a newer entry", "backups")
	d.wantFile(cursorFile, `{"mcpServers": {"a": {"url": "u"}}}`)
}

func TestBackAfterTheAppLostItsSettings(t *testing.T) {
	const original = `{"mcpServers": {"a": {RED}}}`
	for name, c := range map[string]struct{ left, want string }{
		"the file":    {"", original},
		"the section": {`{"x": 1}`, "{\"x\": 1, \"mcpServers\": {\n  \"a\": {RED}\n}}"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.write(cursorFile, original)
			d.forth()
			if path := d.write(cursorFile, c.left); c.left == "" {
				testkit.Must(t, os.Remove(path))
			}
			d.back()
			d.wantFile(cursorFile, c.want)
		})
	}
}

func TestBackWaitsForAFolderThatIsMissing(t *testing.T) {
	d := newDesk(t)
	const project, original = "work/.cursor/mcp.json", `{"mcpServers": {"b": {BLUE}}}`
	d.write(cursorFile, commented)
	d.write(project, original)
	d.forth()
	testkit.Must(t, os.Rename(d.Dir, d.path("unplugged")))

	p := d.plan(Options{Back: true})
	testkit.Contains(t, p.String()+p.Question(), "b stays: it is kept in", "Its folder is missing", "leave config.json", "Change 1 file(s)?")
	testkit.Must(t, p.Apply())
	d.wantFile(cursorFile, commented)
	d.wantConnectors()
	testkit.Contains(t, d.back(), "Nothing to put back")

	testkit.Must(t, os.Rename(d.path("unplugged"), d.Dir))
	testkit.Contains(t, d.back(), "b returns")
	d.wantFile(project, original)
	testkit.Contains(t, d.back(), "Nothing to put back")
}

func TestBackLeavesABrokenFileAndItsConnectors(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, commented)
	d.write(".lmstudio/mcp.json", `{"mcpServers": {"c": {RED}}}`)
	d.forth()
	d.change(cursorFile, `"dark",`, `"dark"`)
	testkit.Contains(t, d.back(), "line 3", "the file as it was before the switch is")
	d.wantFile(".lmstudio/mcp.json", `{"mcpServers": {"c": {RED}}}`)
	d.wantSeen("cursor", "work", "a", "b")

	d.change(cursorFile, `"dark"`, `"dark",`)
	d.back()
	d.wantFile(cursorFile, commented)
	d.wantConnectors()
}

func TestBackKeepsAConnectorThatTheUserEdited(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, `{"mcpServers": {"a": {RED, "env": {"TOKEN": "old"}}}}`)
	d.forth()
	d.change(".mcpdelta/config.json", `"old"`, `"rotated"`)
	testkit.Contains(t, d.back(), "a was edited after the switch")
	testkit.Contains(t, d.read(".mcpdelta/config.json"), "rotated")
	d.wantSeen("cursor", "work")
}

func TestTwoSwitchesGoBackTogether(t *testing.T) {
	d := newDesk(t)
	d.write(cursorFile, `{"mcpServers": {"a": {RED}}}`)
	d.forth()
	d.change(cursorFile, `"mcpdelta"`, `"b": {BLUE}, "mcpdelta"`)
	d.forth()
	d.wantSeen("cursor", "work", "a", "b")
	d.back()
	d.wantFile(cursorFile, `{"mcpServers": {"b": {BLUE}, "a": {RED}}}`)
	d.wantConnectors()
	testkit.Contains(t, d.back(), "Nothing to put back")
}

// A crash leaves the first few of a command's writes. Each such state is built
// here from the files before and after, and both commands must cope with it.
func TestACrashBetweenTwoFilesLosesNothing(t *testing.T) {
	const other, settings, record = ".lmstudio/mcp.json", ".mcpdelta/config.json", ".mcpdelta/switch.json"
	const original = `{"mcpServers": {"c": {BLUE}}}`
	for direction, writes := range map[string][]string{"forth": {record, settings, cursorFile, other}, "back": {cursorFile, other, settings, record}} {
		for made := 1; made < len(writes); made++ {
			for _, again := range []bool{false, true} {
				t.Run(direction+" up to "+writes[made], func(t *testing.T) {
					d := newDesk(t)
					d.write(cursorFile, commented)
					d.write(other, original)
					d.write(settings, "{}")
					if direction == "back" {
						d.forth()
					}
					unwritten := map[string]string{}
					for _, name := range writes[made:] {
						unwritten[name] = d.read(name)
					}
					d.run(Options{Back: direction == "back"})
					for name, text := range unwritten {
						d.write(name, text)
					}

					if again {
						d.forth()
						d.wantSeen("cursor", "work", "a", "b")
						d.wantSeen("lmstudio", "work", "b")
					}
					d.back()
					d.wantFile(cursorFile, commented)
					d.wantFile(other, original)
					d.wantConnectors()
				})
			}
		}
	}
}

func TestANewerRecordIsRefused(t *testing.T) {
	d := newDesk(t)
	d.write(".mcpdelta/switch.json", `{"version": 2, "steps": "another form"}`)
	if _, err := d.Switch(t.Context(), Options{Back: true}); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}
