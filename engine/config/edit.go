package config

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/tailscale/hujson"

	"mcpdelta/engine/value"
)

// An Editor changes entries of config.json. All other text stays as it is:
// comments, order, indentation, line ends and encoding.
type Editor struct {
	doc     *document
	newline string
	unit    string // one level of indentation
	changed bool
}

// Edit runs change on the present config.json, and saves the result if change
// returns nil. Edits by all processes go one at a time, and a reader sees the
// file wholly before or wholly after. A file that cannot be parsed is left alone.
func Edit(home string, change func(*Editor) error) error {
	if err := os.MkdirAll(filepath.Join(home, "locks"), 0o700); err != nil {
		return fmt.Errorf("cannot write the config: %w", err)
	}
	lock := flock.New(filepath.Join(home, "locks", "config"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("cannot lock the config: %w", err)
	}
	defer func() { _ = lock.Close() }()

	doc, err := readDocument(Path(home))
	if err != nil {
		return err
	}
	e := &Editor{doc: doc, newline: "\n", unit: "  "}
	if bytes.Contains(doc.text, []byte("\r\n")) {
		e.newline = "\r\n"
	}
	if indent, ok := indentOf(e.top()); ok && indent != "" {
		e.unit = indent
	}
	if err := change(e); err != nil || !e.changed {
		return err
	}
	text := doc.root.Pack()
	if _, err := parseSyntax(doc.path, text); err != nil {
		return fmt.Errorf("the config is left as it was, since the edit would break it: %w", err)
	}
	return WriteFile(doc.path, doc.encoding.Encode(text))
}

// Config returns the connectors as they stand, edits included.
func (e *Editor) Config() *Config { return e.doc.config() }

// Entry returns a connector's JSON as written, or nil.
func (e *Editor) Entry(name string) *value.Object {
	i, err := e.find(name)
	if err != nil {
		return nil
	}
	entry, _ := plain(e.doc.entries()[i].Value).(*value.Object)
	return entry
}

// Add appends a connector. It refuses a name that is taken, and an entry that could not be used.
func (e *Editor) Add(name string, entry *value.Object) error {
	if _, err := e.find(name); err == nil {
		return value.Problem{What: "there is already a connector « " + name + " »", Fix: "choose another name, or first run mcpdelta remove " + name}
	}
	if err := ParseServer(name, entry).Problem; err != nil {
		return err
	}
	if e.doc.section() == nil {
		e.append(e.top(), 0, "mcpServers", &value.Object{})
	}
	e.append(e.doc.section(), 1, name, entry)
	return nil
}

// Remove takes a connector out. Comments around its entry stay.
func (e *Editor) Remove(name string) error {
	i, err := e.find(name)
	if err == nil {
		e.remove(e.doc.section(), i)
	}
	return err
}

// Set gives one key of a connector a value, which is a JSON value or a
// []string. It replaces the key in any of its spellings, and nil removes it.
func (e *Editor) Set(name, key string, v any) error {
	i, err := e.find(name)
	if err != nil {
		return err
	}
	entry, ok := e.doc.entries()[i].Value.Value.(*hujson.Object)
	if !ok {
		return e.Config().Servers[i].Problem
	}
	v = value.Of(key, v).Get(key)
	placed := v == nil
	for j := len(entry.Members) - 1; j >= 0; j-- {
		m := &entry.Members[j]
		switch {
		case value.Fold(keyOf(m)) != value.Fold(key):
		case placed:
			e.remove(entry, j)
		default:
			placed = true
			if !value.Equal(plain(m.Value), v) {
				indent, _ := indentOf(entry)
				m.Value.Value, e.changed = e.syntax(v, indent), true
			}
		}
	}
	if !placed {
		e.append(entry, 2, key, v)
	}
	return nil
}

func (e *Editor) top() *hujson.Object { return e.doc.root.Value.(*hujson.Object) }

func (e *Editor) find(name string) (int, error) {
	var names []string
	for i, m := range e.doc.entries() {
		if keyOf(&m) == name {
			return i, nil
		}
		names = append(names, keyOf(&m))
	}
	return 0, UnknownConnector(name, names)
}

// indentOf returns the indentation of the last member that starts a line, if one does.
func indentOf(o *hujson.Object) (string, bool) {
	for _, m := range slices.Backward(o.Members) {
		before := m.Name.BeforeExtra
		if at := bytes.LastIndexByte(before, '\n'); at >= 0 {
			line := string(before[at+1:])
			return line[:len(line)-len(strings.TrimLeft(line, " \t"))], true
		}
	}
	return "", false
}

// append adds a member to an object that lies depth levels down, laid out like its neighbours.
func (e *Editor) append(o *hujson.Object, depth int, key string, v any) {
	comments, gap := splitGap(o.AfterExtra)
	indent, onLines := indentOf(o)
	if !onLines {
		indent = strings.Repeat(e.unit, depth+1)
	}
	before := comments + e.newline + indent
	switch {
	case len(o.Members) == 0:
		gap = e.newline + strings.Repeat(e.unit, depth)
	case !onLines && comments == "":
		before = " "
	}
	m := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(before), Value: hujson.Literal(value.Marshal(key))},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: e.syntax(v, indent)},
	}
	if n := len(o.Members); n > 0 && o.Members[n-1].Value.AfterExtra != nil {
		m.Value.AfterExtra = hujson.Extra{} // a trailing comma, like the last one's
	}
	o.Members, o.AfterExtra, e.changed = append(o.Members, m), hujson.Extra(gap), true
}

func (e *Editor) remove(o *hujson.Object, i int) {
	gone := o.Members[i]
	o.Members, e.changed = slices.Delete(o.Members, i, i+1), true
	next := &o.AfterExtra
	if i < len(o.Members) {
		next = &o.Members[i].Name.BeforeExtra
	} else if i > 0 && gone.Value.AfterExtra != nil && o.Members[i-1].Value.AfterExtra == nil {
		o.Members[i-1].Value.AfterExtra = hujson.Extra{}
	}
	comments, gap := splitGap(gone.Name.BeforeExtra)
	if rest := strings.TrimLeft(string(*next), " \t\r"); comments != "" && !strings.HasPrefix(rest, "\n") {
		*next = hujson.Extra(gap + rest) // a line comment must not swallow what follows
	}
	*next = hujson.Extra(comments + string(*next))
	if len(o.Members) == 0 && len(bytes.TrimSpace(o.AfterExtra)) == 0 {
		o.AfterExtra = nil
	}
}

// splitGap parts the comments between two tokens from the white space after them.
func splitGap(extra hujson.Extra) (comments, gap string) {
	comments = strings.TrimRight(string(extra), " \t\r\n")
	return comments, string(extra[len(comments):])
}

func (e *Editor) syntax(v any, indent string) hujson.ValueTrimmed {
	parsed, _ := hujson.Parse([]byte(e.format(v, indent))) // format writes valid JSON
	return parsed.Value
}

// format writes an object with a member to a line, and a list on one line.
func (e *Editor) format(v any, indent string) string {
	var parts []string
	switch v := v.(type) {
	case *value.Object:
		for key, item := range v.All() {
			parts = append(parts, e.newline+indent+e.unit+string(value.Marshal(key))+": "+e.format(item, indent+e.unit))
		}
		if parts != nil {
			return "{" + strings.Join(parts, ",") + e.newline + indent + "}"
		}
	case []any:
		for _, item := range v {
			parts = append(parts, e.format(item, indent))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return string(value.Marshal(v))
}
