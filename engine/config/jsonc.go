package config

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"mcpdelta/engine/value"
)

// A JSONC is the text of a JSON file, with or without comments, that is edited
// in place: an edit changes no byte outside the member that it concerns, and
// never turns strict JSON into anything else.
//
// A path is a list of keys. In a list, a string item's key is its own text,
// and an object's is its compact JSON.
// Of two members with one key, the last counts, as it does in JavaScript.
type JSONC struct {
	path string
	text string
	root hujson.Value
}

// ParseJSONC reads UTF-8 text. Its error is an *Error that names path.
func ParseJSONC(path string, text []byte) (*JSONC, error) {
	root, err := parseSyntax(path, text)
	if err != nil {
		return nil, err
	}
	if root.EndOffset > len(text) { // the file held no value
		text = root.Pack()
	}
	return &JSONC{path: path, text: string(text), root: root}, nil
}

// Text returns the text as it now stands.
func (d *JSONC) Text() []byte { return []byte(d.text) }

// Value returns the file's content.
func (d *JSONC) Value() any { return plain(d.root) }

// Source returns a member as it is written, key included, or "".
func (d *JSONC) Source(path []string) string {
	in, key := d.parent(path)
	if i := in.find(key); i >= 0 {
		return d.text[in.items[i].start:in.items[i].value.EndOffset]
	}
	return ""
}

// Add appends a member, laid out like its neighbours.
func (d *JSONC) Add(path []string, v any) error {
	if err := d.makeParents(path); err != nil {
		return err
	}
	in, key := d.parent(path)
	source := d.format(v, d.lead(in))
	if !in.list {
		source = string(value.Marshal(key)) + ": " + source
	}
	return d.Insert(path, source, "")
}

// Insert puts a member's source before the member named before, or else last.
func (d *JSONC) Insert(path []string, source, before string) error {
	if err := d.makeParents(path); err != nil {
		return err
	}
	in, _ := d.parent(path)
	lead := d.lead(in)
	if i := in.find(before); i >= 0 && before != "" {
		at := in.items[i].start
		return d.replace(d.text[:at] + source + "," + lead + d.text[at:])
	}
	head, tail := strings.TrimRight(d.text[:in.end], " \t\r\n"), d.text[in.end:]
	gap := d.text[len(head):in.end]
	if len(in.items) == 0 {
		if !strings.Contains(gap, "\n") && strings.Contains(lead, "\n") {
			gap = d.newline() + d.indentAt(in.start)
		}
	} else if last := in.items[len(in.items)-1]; last.comma >= 0 {
		source += ","
	} else {
		head = head[:last.value.EndOffset] + "," + head[last.value.EndOffset:]
	}
	return d.replace(head + lead + source + gap + tail)
}

// set replaces the value of a member that is there.
func (d *JSONC) set(path []string, v any) error {
	in, key := d.parent(path)
	old := in.items[in.find(key)].value
	return d.replace(d.text[:old.StartOffset] + d.format(v, d.lead(in)) + d.text[old.EndOffset:])
}

// Remove takes out every member at path. Comments around it stay.
func (d *JSONC) Remove(path []string) error {
	for {
		in, key := d.parent(path)
		i := in.find(key)
		if i < 0 {
			return nil
		}
		if err := d.replace(d.without(in, i)); err != nil {
			return err
		}
	}
}

// without returns the text less one item and one comma.
func (d *JSONC) without(in container, i int) string {
	item := in.items[i]
	start, end := item.start, item.value.EndOffset
	switch {
	case item.comma >= 0:
		return cut(cut(d.text, item.comma, item.comma+1, false), start, end, true)
	case i > 0:
		comma := in.items[i-1].comma
		return cut(cut(d.text, start, end, true), comma, comma+1, false)
	}
	return cut(d.text, start, end, true)
}

// cut removes text[start:end], and its line if nothing else is on it. With
// spaced, it also removes the space that parted it from a neighbour.
func cut(text string, start, end int, spaced bool) string {
	head, tail := text[:start], text[end:]
	left, right := strings.TrimRight(head, " \t"), strings.TrimLeft(tail, " \t")
	startsLine := strings.HasSuffix(left, "\n")
	rest, endsLine := strings.CutPrefix(strings.TrimPrefix(right, "\r"), "\n")
	switch {
	case startsLine && endsLine:
		return left + rest
	case !spaced:
		return head + tail
	case !startsLine && (endsLine || left != head):
		return left + tail
	}
	return head + right
}

func (d *JSONC) replace(text string) error {
	edited, err := ParseJSONC(d.path, []byte(text))
	if err != nil {
		return fmt.Errorf("the edit would break the file: %w", err)
	}
	*d = *edited
	return nil
}

// makeParents adds the objects that are missing on the way to path.
func (d *JSONC) makeParents(path []string) error {
	if in, _ := d.parent(path); in.end > 0 {
		return nil
	}
	parent := path[:len(path)-1]
	if len(parent) == 0 || d.Source(parent) != "" {
		return &Error{Path: d.path, Line: 1, What: "« " + cmp.Or(strings.Join(parent, "."), "the file") + " » is not a JSON object"}
	}
	return d.Add(parent, &value.Object{})
}

// A container is an object or a list in the text. The zero value stands for none.
type container struct {
	list       bool
	start, end int // where its brackets are
	items      []item
}

type item struct {
	key   string
	start int
	value hujson.Value
	comma int // where the comma after it is, or -1
}

func containerOf(v hujson.Value) container {
	in := container{start: v.StartOffset, end: v.EndOffset - 1}
	add := func(name, v hujson.Value) {
		it := item{start: name.StartOffset, value: v, comma: v.EndOffset + len(v.AfterExtra)}
		if literal, ok := name.Value.(hujson.Literal); ok && literal.Kind() == '"' {
			it.key = literal.String()
		}
		in.items = append(in.items, it)
	}
	switch v := v.Value.(type) {
	case *hujson.Object:
		for _, m := range v.Members {
			add(m.Name, m.Value)
		}
	case *hujson.Array:
		in.list = true
		for _, element := range v.Elements {
			add(element, element)
			if isObject(element) {
				in.items[len(in.items)-1].key = string(value.Marshal(plain(element)))
			}
		}
	default:
		return container{}
	}
	if n := len(in.items); n > 0 && in.items[n-1].value.AfterExtra == nil {
		in.items[n-1].comma = -1
	}
	return in
}

func (c container) find(key string) int {
	for i, it := range slices.Backward(c.items) {
		if it.key == key {
			return i
		}
	}
	return -1
}

// parent returns the container of the member at path, and the member's key.
func (d *JSONC) parent(path []string) (container, string) {
	in := containerOf(d.root)
	for _, key := range path[:len(path)-1] {
		i := in.find(key)
		if i < 0 {
			return container{}, ""
		}
		in = containerOf(in.items[i].value)
	}
	return in, path[len(path)-1]
}

// lead returns the white space that goes before a new item.
func (d *JSONC) lead(in container) string {
	for _, it := range slices.Backward(in.items) {
		if before := strings.TrimRight(d.text[:it.start], " \t"); strings.HasSuffix(before, "\n") {
			return d.newline() + d.indentAt(it.start)
		}
	}
	if len(in.items) > 0 && !strings.Contains(d.text[in.items[len(in.items)-1].value.EndOffset:in.end], "\n") {
		return " "
	}
	return d.newline() + d.indentAt(in.start) + d.unit()
}

// indentAt returns the indentation of the line that holds offset.
func (d *JSONC) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// unit returns one level of the file's indentation.
func (d *JSONC) unit() string {
	top := containerOf(d.root)
	if len(top.items) == 0 {
		return "  "
	}
	return cmp.Or(strings.TrimPrefix(d.indentAt(top.items[0].start), d.indentAt(top.start)), "  ")
}

func (d *JSONC) newline() string { return Newline([]byte(d.text)) }

// Newline returns the line end that most of a text's lines have.
func Newline(text []byte) string {
	if 2*bytes.Count(text, []byte("\r\n")) > bytes.Count(text, []byte("\n")) {
		return "\r\n"
	}
	return "\n"
}

// format writes a value that follows lead. An object gets a line for each
// member if lead starts a line, and a list is always on one line.
func (d *JSONC) format(v any, lead string) string {
	var parts []string
	switch v := v.(type) {
	case *value.Object:
		inner := lead
		if lead != " " {
			inner += d.unit()
		}
		for key, item := range v.All() {
			parts = append(parts, inner+string(value.Marshal(key))+": "+d.format(item, inner))
		}
		if parts != nil {
			return "{" + strings.Join(parts, ",") + lead + "}"
		}
	case []any:
		for _, item := range v {
			parts = append(parts, d.format(item, " "))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return string(value.Marshal(v))
}
