package apps

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// FuzzEdit moves some of any file's entries out, and back one by one.
func FuzzEdit(f *testing.F) {
	fixtures, err := filepath.Glob(testkit.Path("testdata", "apps", "*"))
	testkit.Must(f, err)
	for i, path := range fixtures {
		data, err := os.ReadFile(path)
		testkit.Must(f, err)
		f.Add(data, filepath.Ext(path) == ".toml", uint8(i|1))
	}
	f.Fuzz(func(t *testing.T, data []byte, isTOML bool, chosen uint8) {
		name := map[bool]string{false: "a.json", true: "a.toml"}[isTOML]
		backup, err := parseFile(name, data)
		if err != nil {
			return
		}
		for _, key := range [][]string{mcpServers, servers, contextServers, {"mcp_servers"}} {
			c := &change{edit: edit{Key: key, Added: product}, section: &section{root: backup.Value(), key: key}}
			c.own = value.Of("command", `C:\mcpdelta`, "args", []string{"serve"}, "env", value.Of("A b", "\n"))
			for i, name := range c.section.servers().Keys() {
				if chosen>>(i%8)&1 == 1 && c.section.servers().Obj(name).Has("command") {
					c.Removed = append(c.Removed, name)
				}
			}
			if c.Removed != nil && !c.section.servers().Has(product) {
				moveOutAndBack(t, c, backup, data)
			}
		}
	})
}

func moveOutAndBack(t *testing.T, c *change, backup *file, data []byte) {
	f, err := parseFile(backup.path, data)
	testkit.Must(t, err)
	if err := c.make(f); err != nil {
		testkit.Contains(t, err.Error(), "inline table")
		return
	}
	switched := string(f.Text())
	r := &restoring{Machine: &Machine{}, report: &Section{}}
	f, err = r.undoEdit(f, backup, edit{Key: c.Key, Added: c.Added, Removed: c.Removed})
	testkit.Must(t, err)
	if !value.Equal(f.Value(), backup.Value()) {
		t.Errorf("it came back as\n%s", f.Text())
	}
	if json.Valid(backup.Text()) && (!json.Valid([]byte(switched)) || !json.Valid(f.Text())) {
		t.Errorf("strict JSON became\n%s\nand then\n%s", switched, f.Text())
	}
	if strings.Count(string(data), "\n") == strings.Count(string(data), "\r\n") && strings.Contains(string(data), "\n") &&
		strings.Count(switched, "\n") != strings.Count(switched, "\r\n") {
		t.Errorf("line ends are mixed in %q", switched)
	}
}
