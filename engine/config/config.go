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
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"mcpdelta/engine/value"
)

// A Config is the content of config.json.
type Config struct {
	Path    string
	Servers []Server // in the file's order, disabled and faulty ones included

	declared []string // the variables that a connector names, or once did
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
	doc, _, err := readDocument(Path(home))
	if err != nil {
		return nil, err
	}
	declared, err := readDeclared(home)
	if err != nil {
		return nil, err
	}
	return doc.config(declared...), nil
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
type document struct{ *JSONC }

// sectionNames are the keys under which AI apps list their servers, folded.
var sectionNames = []string{"mcpservers", "servers", "contextservers"}

func isSection(key string) bool { return slices.Contains(sectionNames, value.Fold(key)) }

func readDocument(path string) (document, Encoding, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return document{}, Encoding{}, fmt.Errorf("cannot read the config: %w", err)
	}
	text, encoding := DecodeText(data)
	file, err := ParseJSONC(path, text)
	if err == nil {
		err = document{file}.checkLayout()
	}
	return document{file}, encoding, err
}

// checkLayout refuses a file whose connectors or modes would be overlooked.
func (d document) checkLayout() error {
	if !isObject(d.root) {
		return d.errorAt(d.root.StartOffset, "the config is not a JSON object", `write { "mcpServers": { … } }`)
	}
	sections := 0
	for _, m := range containerOf(d.root).items {
		_, nearSection := value.Nearest(m.key, sectionNames)
		_, nearMode := value.Nearest(m.key, []string{"mode", "defaultMode", "readonly"})
		switch {
		case isSection(m.key):
			sections++
			if sections > 1 {
				return d.errorAt(m.start, "connectors are listed a second time, under « "+m.key+" »", `put them all under one "mcpServers"`)
			}
			if !isObject(m.value) {
				return d.errorAt(m.start, "« "+m.key+" » is not an object", `write "mcpServers": { "NAME": { "command": … } }`)
			}
		case nearSection:
			return d.errorAt(m.start, "unknown key « "+m.key+" »", "did you mean mcpServers?")
		case nearMode:
			return d.errorAt(m.start, "« "+m.key+" » has no effect here", `put "mode" in each connector's entry`)
		case isStrayEntry(m):
			return d.errorAt(m.start, "« "+m.key+" » is outside \"mcpServers\"", `write { "mcpServers": { "NAME": { … } } }`)
		}
	}
	entries := d.entries()
	for i, m := range entries.items {
		if last := entries.find(m.key); last != i {
			return d.errorAt(entries.items[last].start, "there are two connectors named « "+m.key+" »", "rename or remove one")
		}
	}
	return nil
}

// isStrayEntry reports whether a member at the top of the file is a connector, a part of one, or an app's list of them.
func isStrayEntry(m item) bool {
	inside := containerOf(m.value)
	return slices.Contains([]string{"command", "url", "mcp"}, m.key) || inside.find("command") >= 0 || inside.find("url") >= 0
}

func isObject(v hujson.Value) bool { return v.Value.Kind() == '{' }

// section returns the key that the connectors are under, or should be.
func (d document) section() string {
	for _, m := range containerOf(d.root).items {
		if isSection(m.key) {
			return m.key
		}
	}
	return "mcpServers"
}

func (d document) entries() container {
	in, _ := d.parent([]string{d.section(), ""})
	return in
}

// config reads the entries. declared are the variables of connectors that have gone.
func (d document) config(declared ...string) *Config {
	c := &Config{Path: d.path}
	for _, m := range d.entries().items {
		s := d.server(m)
		c.Servers = append(c.Servers, s)
		declared = append(declared, s.Declares()...)
	}
	c.declared = sorted(declared)
	for i := range c.Servers {
		c.Servers[i].declared = c.declared
	}
	return c
}

// server reads one entry, and places its problem on the line of the key at fault.
func (d document) server(m item) Server {
	if !isObject(m.value) {
		s := newServer(m.key)
		s.spoil(d.errorAt(m.start, s.Name+": the entry is not an object", `write { "command": … } or { "url": … }`))
		return s
	}
	var fields []field
	for _, f := range containerOf(m.value).items {
		fields = append(fields, field{f.key, plain(f.value), lineAt(d.text, f.start)})
	}
	return readServer(m.key, fields, d.path, lineAt(d.text, m.start))
}

func (d document) errorAt(offset int, what, fix string) *Error {
	return &Error{Path: d.path, Line: lineAt(d.text, offset), What: what, Fix: fix}
}

// plain returns a syntax tree's value. One that nests too deeply reads as null.
func plain(v hujson.Value) any {
	v = v.Clone()
	v.Minimize()
	parsed, _ := value.Parse(v.Pack())
	return parsed
}
