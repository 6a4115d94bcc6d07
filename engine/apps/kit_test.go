package apps

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/config"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A desk is a make-believe machine. In what is written to it, RED and BLUE
// stand for the command and args of two different servers that work.
type desk struct {
	*Machine
	t      *testing.T
	env    map[string]string
	expand *strings.Replacer
}

const cursorFile = ".cursor/mcp.json"

func newDesk(t *testing.T) *desk {
	t.Parallel()
	h := testkit.NewHome(t)
	d := &desk{t: t, env: map[string]string{}}
	d.Machine = &Machine{OS: "linux", User: h.User, Dir: h.Work, Home: h.Dir, Root: filepath.Join(h.User, "root"), Getenv: func(name string) string { return d.env[name] }}
	d.Binary = d.write("bin/mcpdelta", "#!/bin/sh\n")
	testkit.Must(t, os.Chmod(d.Binary, 0o755))
	pairs := []string{"WORK", strings.Trim(string(value.Marshal(h.Work)), `"`)}
	for _, colour := range []string{"RED", "BLUE"} {
		c := testkit.NewConnector(t, "tickets")
		// Not the test's own binary: under the race detector it takes a second to start and end.
		launch := value.Of("command", testkit.Binary(t), "args", c.Args)
		pairs = append(pairs, "TOML_"+colour, strings.Join(assignments(launch), "\n"), colour, strings.Trim(launch.String(), "{}"))
	}
	d.expand = strings.NewReplacer(pairs...)
	return d
}

func (d *desk) path(name string) string { return filepath.Join(d.User, filepath.FromSlash(name)) }

func (d *desk) write(name, text string) string {
	d.t.Helper()
	if d.expand != nil {
		text = d.expand.Replace(text)
	}
	testkit.Must(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	testkit.Must(d.t, os.WriteFile(d.path(name), []byte(text), 0o644))
	return d.path(name)
}

func (d *desk) read(name string) string {
	d.t.Helper()
	data, err := os.ReadFile(d.path(name))
	testkit.Must(d.t, err)
	return string(data)
}

// change replaces old in a file, as its app or its user would.
func (d *desk) change(name, old, new string) {
	d.t.Helper()
	testkit.Contains(d.t, d.read(name), old)
	d.write(name, strings.Replace(d.read(name), old, new, 1))
}

func (d *desk) wantFile(name, want string) {
	d.t.Helper()
	if got := d.read(name); got != d.expand.Replace(want) {
		d.t.Errorf("%s holds\n%s\nwant\n%s", name, got, d.expand.Replace(want))
	}
}

// at returns the value at a path of keys in a file.
func (d *desk) at(name string, path ...string) any {
	d.t.Helper()
	f, _, err := readFile(d.path(name))
	testkit.Must(d.t, err)
	v, _ := value.At(f.Value(), path...)
	return v
}

func (d *desk) plan(opts Options) *Plan {
	d.t.Helper()
	p, err := d.Switch(d.t.Context(), opts)
	testkit.Must(d.t, err)
	return p
}

// run plans and applies, and returns the plan as people read it.
func (d *desk) run(opts Options) string {
	d.t.Helper()
	p := d.plan(opts)
	if p.Changes() {
		testkit.Must(d.t, p.Apply())
	}
	return p.String()
}

func (d *desk) forth(apps ...string) string { return d.run(Options{Apps: apps}) }
func (d *desk) back(apps ...string) string  { return d.run(Options{Apps: apps, Back: true}) }

func (d *desk) config() *config.Config {
	d.t.Helper()
	cfg, err := config.Load(d.Home)
	testkit.Must(d.t, err)
	return cfg
}

// wantSeen checks the connectors that a viewer gets in a folder. One that hides delete_ticket has a minus after it.
func (d *desk) wantSeen(viewer, folder string, want ...string) {
	d.t.Helper()
	var got []string
	for _, s := range d.config().Servers {
		if s, seen := s.ForApp(viewer, d.path(folder)); seen && !s.Disabled {
			got = append(got, s.Name+map[bool]string{false: "-"}[s.Offers("delete_ticket")])
		}
	}
	if !slices.Equal(got, want) {
		d.t.Errorf("%s sees %v in %s, want %v\n%s", viewer, got, folder, want, d.read(".mcpdelta/config.json"))
	}
}

func (d *desk) wantConnectors(want ...string) {
	d.t.Helper()
	if got := d.config().Names(); !slices.Equal(got, want) {
		d.t.Errorf("the connectors are %v, want %v", got, want)
	}
}

func (d *desk) git(args ...string) {
	h := testkit.NewHome(d.t)
	h.Work = d.Dir
	h.Git(args...)
}
