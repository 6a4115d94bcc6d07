// Package config reads and edits config.json, the list of connectors.
//
// An entry is one connector's JSON as the user wrote it, in this product's
// notation or in any AI app's. A Server is an entry read into one form, and a
// Launch is a Server with its variables filled in.
//
// A file that cannot be parsed is an error. An entry that cannot be understood
// spoils only its own Server, which then carries the problem and is never
// started: no slip in the file makes a connector less guarded than was meant.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"mcpdelta/engine/value"
)

// A Config is the content of config.json.
type Config struct {
	Path    string
	Servers []Server // in the file's order, disabled and faulty ones included
}

// An Error is a fault at one place in a file.
type Error struct {
	Path string
	Line int
	What string
	Fix  string
}

// Error returns the file, line, cause and fix on one line.
func (e *Error) Error() string {
	where := ""
	if e.Path != "" {
		where = fmt.Sprintf("%s, line %d", e.Path, e.Line)
	}
	return value.Problem{Where: where, What: e.What, Fix: e.Fix}.Error()
}

// Home returns the product's folder: $MCPDELTA_HOME, else ~/.mcpdelta. It does
// not create it.
func Home() (string, error) {
	if dir := os.Getenv("MCPDELTA_HOME"); dir != "" {
		return filepath.Abs(expandTilde(dir))
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot find your home folder (%w) → set MCPDELTA_HOME", err)
	}
	return filepath.Join(user, ".mcpdelta"), nil
}

// Path returns the place of config.json in home.
func Path(home string) string { return filepath.Join(home, "config.json") }

// Load reads config.json. A missing or empty file has no connectors.
func Load(home string) (*Config, error) {
	doc, err := readDocument(Path(home))
	if err != nil {
		return nil, err
	}
	return doc.config(), nil
}

// Server returns the connector of that name. The error suggests the nearest name.
func (c *Config) Server(name string) (Server, error) {
	for _, s := range c.Servers {
		if s.Name == name {
			return s, nil
		}
	}
	return Server{}, UnknownConnector(name, c.Names())
}

// Names returns the connectors' names in the file's order.
func (c *Config) Names() []string {
	names := make([]string, len(c.Servers))
	for i, s := range c.Servers {
		names[i] = s.Name
	}
	return names
}

// UnknownConnector words the error for a name that is not among known.
func UnknownConnector(name string, known []string) error {
	fix := "the connectors are " + strings.Join(known, ", ")
	if near, ok := value.Nearest(name, known); ok {
		fix = "did you mean " + near + "?"
	} else if len(known) == 0 {
		fix = "there is none yet: add one with mcpdelta add NAME -- COMMAND"
	}
	return value.Problem{What: "no connector « " + name + " »", Fix: fix}
}

// A document is config.json as written.
type document struct {
	path     string
	text     []byte // UTF-8, as it was read
	encoding Encoding
	root     hujson.Value
}

// sectionNames are the keys under which AI apps list their servers, folded.
var sectionNames = []string{"mcpservers", "servers", "contextservers"}

func readDocument(path string) (*document, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	doc := &document{path: path}
	doc.text, doc.encoding = DecodeText(data)
	if doc.root, err = parseSyntax(path, doc.text); err != nil {
		return nil, err
	}
	return doc, doc.checkLayout()
}

// checkLayout refuses a file whose connectors or modes would be overlooked.
func (d *document) checkLayout() error {
	top, ok := d.root.Value.(*hujson.Object)
	if !ok {
		return d.errorAt(&d.root, "the config is not a JSON object", `write { "mcpServers": { … } }`)
	}
	sections := 0
	for i := range top.Members {
		m := &top.Members[i]
		key := keyOf(m)
		_, nearSection := value.Nearest(key, sectionNames)
		_, nearMode := value.Nearest(key, []string{"mode", "defaultMode", "readonly"})
		entry, _ := plain(m.Value).(*value.Object)
		switch {
		case isSection(key):
			if sections++; sections > 1 {
				return d.errorAt(&m.Name, "connectors are listed a second time, under « "+key+" »", `put them all under one "mcpServers"`)
			}
			if entry == nil {
				return d.errorAt(&m.Name, "« "+key+" » is not an object", `write "mcpServers": { "NAME": { "command": … } }`)
			}
		case nearSection:
			return d.errorAt(&m.Name, "unknown key « "+key+" »", "did you mean mcpServers?")
		case nearMode:
			return d.errorAt(&m.Name, "« "+key+" » has no effect here", `put "mode" in each connector's entry`)
		case key == "command" || key == "url" || entry.Has("command") || entry.Has("url"):
			return d.errorAt(&m.Name, "« "+key+" » is outside \"mcpServers\"", `write { "mcpServers": { "NAME": { … } } }`)
		}
	}
	return d.checkNames()
}

func (d *document) checkNames() error {
	seen := map[string]bool{}
	entries := d.entries()
	for i := range entries {
		name := keyOf(&entries[i])
		if seen[name] {
			return d.errorAt(&entries[i].Name, "there are two connectors named « "+name+" »", "rename or remove one")
		}
		seen[name] = true
	}
	return nil
}

func isSection(key string) bool {
	for _, name := range sectionNames {
		if value.Fold(key) == name {
			return true
		}
	}
	return false
}

// section returns the object that lists the connectors, or nil.
func (d *document) section() *hujson.Object {
	for _, m := range d.root.Value.(*hujson.Object).Members {
		if isSection(keyOf(&m)) {
			return m.Value.Value.(*hujson.Object)
		}
	}
	return nil
}

func (d *document) entries() []hujson.ObjectMember {
	if section := d.section(); section != nil {
		return section.Members
	}
	return nil
}

func (d *document) config() *Config {
	c := &Config{Path: d.path}
	for _, m := range d.entries() {
		c.Servers = append(c.Servers, d.server(&m))
	}
	return c
}

// server reads one entry, and places its problem on the line of the key at fault.
func (d *document) server(m *hujson.ObjectMember) Server {
	object, ok := m.Value.Value.(*hujson.Object)
	if !ok {
		s := newServer(keyOf(m))
		s.spoil(d.errorAt(&m.Name, s.Name+": the entry is not an object", `write { "command": … } or { "url": … }`))
		return s
	}
	var fields []field
	for _, f := range object.Members {
		fields = append(fields, field{keyOf(&f), plain(f.Value), lineAt(d.text, f.Name.StartOffset)})
	}
	return readServer(keyOf(m), fields, d.path, lineAt(d.text, m.Name.StartOffset))
}

func (d *document) errorAt(v *hujson.Value, what, fix string) *Error {
	return &Error{Path: d.path, Line: lineAt(d.text, v.StartOffset), What: what, Fix: fix}
}

func keyOf(m *hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// plain returns a syntax tree's value. One that nests too deeply reads as null.
func plain(v hujson.Value) any {
	v = v.Clone()
	v.Minimize()
	parsed, _ := value.Parse(v.Pack())
	return parsed
}
