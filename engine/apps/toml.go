package apps

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A tomlText is a TOML document. Its members are tables, and it is edited by whole lines.
type tomlText struct {
	path, text string
	content    any
	blocks     []block
}

// A block is a run of whole lines: a table's header down to its last key, or one key.
type block struct {
	key        []string // from the root
	table      bool
	start, end int
}

func parseTOML(path string, text []byte) (*tomlText, error) {
	var content map[string]any
	if err := toml.Unmarshal(text, &content); err != nil {
		problem := &config.Error{Path: path, Line: 1, What: strings.TrimPrefix(err.Error(), "toml: ")}
		if decoding, ok := errors.AsType[*toml.DecodeError](err); ok {
			problem.Line, _ = decoding.Position()
		}
		if strings.Contains(problem.What, "escape") || strings.Contains(problem.What, "hex") {
			problem.Fix = `put a Windows path in single quotes: 'C:\Users'`
		}
		return nil, problem
	}
	return &tomlText{path: path, text: string(text), content: fromTOML(content), blocks: blocksOf(text)}, nil
}

// blocksOf lists the tables and keys of valid TOML, in order.
func blocksOf(text []byte) []block {
	var blocks []block
	table, open := -1, false // the block of the last header; whether the last block still lacks its end
	closeAt := func(next int) {
		if open {
			end := lineEnd(string(text[:next]))
			blocks[len(blocks)-1].end = end
			if table >= 0 {
				blocks[table].end = end
			}
		}
	}
	parser := unstable.Parser{KeepComments: true}
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		b := block{table: node.Kind != unstable.KeyValue}
		offset := node.Raw.Offset
		if node.Kind != unstable.Comment {
			for parts := node.Key(); parts.Next(); {
				b.key, offset = append(b.key, string(parts.Node().Data)), parts.Node().Raw.Offset
			}
		}
		b.start = strings.LastIndexByte(string(text[:offset]), '\n') + 1
		closeAt(b.start)
		if open = node.Kind != unstable.Comment; !open {
			continue
		}
		if b.table {
			table = len(blocks)
		} else if table >= 0 {
			b.key = slices.Concat(blocks[table].key, b.key)
		}
		blocks = append(blocks, b)
	}
	closeAt(len(text))
	return blocks
}

// lineEnd returns the offset just past the last line of text that is not blank.
func lineEnd(text string) int {
	end := len(strings.TrimRight(text, " \t\r\n"))
	if i := strings.IndexByte(text[end:], '\n'); i >= 0 {
		return end + i + 1
	}
	return len(text)
}

// fromTOML turns a decoded document into a value. What JSON cannot say becomes text.
func fromTOML(v any) any {
	switch v := v.(type) {
	case map[string]any:
		object := &value.Object{}
		for _, key := range sortedKeys(v) {
			object.Set(key, fromTOML(v[key]))
		}
		return object
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = fromTOML(item)
		}
		return list
	case bool, string:
		return v
	case int64:
		return value.Number(fmt.Sprint(v))
	case float64:
		if !math.IsInf(v, 0) && !math.IsNaN(v) {
			return value.Number(fmt.Sprint(v))
		}
	}
	return fmt.Sprint(v)
}

func (d *tomlText) Text() []byte { return []byte(d.text) }

func (d *tomlText) Value() any { return d.content }

// under returns the outermost blocks at or below path.
func (d *tomlText) under(path []string) (found []block) {
	for _, b := range d.blocks {
		inside := len(found) > 0 && b.start < found[len(found)-1].end
		if !inside && len(b.key) >= len(path) && slices.Equal(b.key[:len(path)], path) {
			found = append(found, b)
		}
	}
	return found
}

// Source returns the member as tables that can stand anywhere in the file.
func (d *tomlText) Source(path []string) string {
	var tables []string
	for _, b := range d.under(path) {
		if !b.table {
			return d.table(path, objectAt(d.content, path))
		}
		tables = append(tables, d.ended(d.text[b.start:b.end]))
	}
	return strings.Join(tables, d.newline())
}

func (d *tomlText) Add(path []string, v any) error {
	return d.Insert(path, d.table(path, v.(*value.Object)), "")
}

func (d *tomlText) Insert(path []string, source, before string) error {
	parent := path[:len(path)-1]
	if next := d.under(member(parent, before)); len(next) > 0 && next[0].table {
		at := next[0].start
		return d.replace(d.text[:at] + source + d.newline() + d.text[at:])
	}
	at := len(d.text)
	for _, b := range d.under(parent) {
		if b.table {
			at = b.end
		} else if len(b.key) == len(parent) {
			return &config.Error{
				Path: d.path, Line: 1 + strings.Count(d.text[:b.start], "\n"), What: "the servers are in one inline table",
				Fix: "give each a header of its own, such as [" + dotted(parent) + ".NAME]",
			}
		}
	}
	if at == 0 {
		return d.replace(source)
	}
	return d.replace(d.ended(d.text[:at]) + d.newline() + source + d.text[at:])
}

var blankLines = regexp.MustCompile(`^(?:[ \t]*\r?\n)*`)

func (d *tomlText) Remove(path []string) error {
	text := d.text
	for _, b := range slices.Backward(d.under(path)) {
		head, tail := text[:b.start], text[b.end:]
		switch above := lineEnd(head); {
		case tail == "":
			head = head[:above]
		case head == "" || above < len(head): // one gap is enough
			tail = blankLines.ReplaceAllString(tail, "")
		}
		text = head + tail
	}
	return d.replace(text)
}

func (d *tomlText) replace(text string) error {
	edited, err := parseTOML(d.path, []byte(text))
	if err != nil {
		return fmt.Errorf("the edit would break the file: %w", err)
	}
	*d = *edited
	return nil
}

func (d *tomlText) newline() string { return config.Newline(d.Text()) }

func (d *tomlText) ended(lines string) string {
	if strings.HasSuffix(lines, "\n") {
		return lines
	}
	return lines + d.newline()
}

func (d *tomlText) table(path []string, content *value.Object) string {
	lines := append([]string{"[" + dotted(path) + "]"}, assignments(content)...)
	return strings.Join(lines, d.newline()) + d.newline()
}

func assignments(content *value.Object) (lines []string) {
	for key, v := range content.All() {
		lines = append(lines, dotted([]string{key})+" = "+inline(v))
	}
	return lines
}

func inline(v any) string {
	switch v := v.(type) {
	case *value.Object:
		return "{ " + strings.Join(assignments(v), ", ") + " }"
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = inline(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return string(value.Marshal(v)) // JSON's scalars are TOML's too
}

var bareKey = regexp.MustCompile(`^[\w-]+$`)

func dotted(path []string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if !bareKey.MatchString(part) {
			parts[i] = inline(part)
		}
	}
	return strings.Join(parts, ".")
}

// member returns the path of one member of the container at path.
func member(path []string, name string) []string { return append(slices.Clip(path), name) }
