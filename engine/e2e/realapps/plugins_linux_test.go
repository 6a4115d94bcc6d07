package realapps

import (
	"path/filepath"
	"testing"

	"mcpdelta/engine/testkit"
)

// guardPlugin is a marketplace with one plugin, which forbids update_ticket in each app's own way.
var guardPlugin = map[string]string{
	"shop/.claude-plugin/marketplace.json":  `{"name": "shop", "owner": {"name": "Test"}, "plugins": [{"name": "guard", "source": "./guard"}]}`,
	"shop/guard/.claude-plugin/plugin.json": `{"name": "guard", "version": "1.0.0"}`,
	"shop/guard/gemini-extension.json":      `{"name": "guard", "version": "1.0.0", "excludeTools": ["update_ticket"]}`,
	"shop/guard/hooks/hooks.json": `{"hooks": {"PreToolUse": [{"matcher": "mcp__tickets__update_ticket",
		"hooks": [{"type": "command", "command": "exit 2"}]}]}}`,
}

func TestRealPlugins(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, c := range []struct {
		app     app
		install [][]string
		plan    string
		after   toolCall
	}{
		{apps[0], [][]string{{"plugin", "marketplace", "add", "../shop"}, {"plugin", "install", "guard@shop"}}, "tickets stays: a plugin's rule", closeDirectly},
		{apps[2], [][]string{{"extensions", "link", "../shop/guard", "--consent"}}, "tickets moves", delta(closeCode)},
	} {
		t.Run(c.app.name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, c.app)
			d.write(filepath.Dir(d.Work), guardPlugin)
			for _, args := range c.install {
				if out, err := d.command(append([]string{c.app.command[0]}, args...)).CombinedOutput(); err != nil {
					t.Fatalf("%v: %v\n%s", args, err, out)
				}
			}
			testkit.Contains(t, d.converse(readDirectly, closeDirectly)[0], "Login broken")
			testkit.Contains(t, d.switchOver(), c.plan)
			d.converse(c.after)
			d.tickets.WantWrites()
		})
	}
}
