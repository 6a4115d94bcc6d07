package web

import (
	"encoding/json"
	"slices"
	"strings"

	"mcpdelta/engine/gist"
	"mcpdelta/engine/textdiff"
	"mcpdelta/engine/value"
)

// This file spells an object's fields. Values reach the page as text, because
// JavaScript would round a large integer and reorder numeric keys.

// A field has a value on each side, or else the Lines of a diff.
type field struct {
	Name    string     `json:"name"`
	Changed bool       `json:"changed"`
	Before  list[span] `json:"before"`
	After   list[span] `json:"after"`
	Lines   list[line] `json:"lines"`
	// Numbered says that those are the lines of a text, and not the items of a list.
	Numbered bool `json:"numbered"`
}

func fieldsOf(o gist.Object, names []string) (fields []field) {
	for _, name := range names {
		fields = append(fields, fieldOf(o, name))
	}
	return fields
}

func fieldOf(o gist.Object, name string) field {
	f := field{Name: value.OneLine(name), Changed: o.Differs(name)}
	before, after := o.Before.Get(name), o.After.Get(name)
	was, is := itemsOf(before), itemsOf(after)
	hasItems := was != nil || is != nil
	switch {
	case isBinary(before) || isBinary(after):
		f.Before, f.After = binary(o.Before, name), binary(o.After, name)
		return f
	case isLongText(before) || isLongText(after):
		f.Numbered = true
		was, is = textLines(textOrNothing(before), textOrNothing(after))
	case !hasItems || isScalar(before) || isScalar(after):
		f.Before, f.After = valueOf(o.Before, name), valueOf(o.After, name)
		if f.Changed && value.Kind(before) == "string" && value.Kind(after) == "string" {
			f.Before, f.After = compareWords(bare(before), bare(after))
		}
		return f
	}
	switch {
	case !f.Changed:
		f.Lines = unchanged(is)
	case slices.Equal(was, is): // what differs does not show in lines, as between a text and a list
		f.Before, f.After = compareWords(literal(before), literal(after))
	default:
		f.Lines = diff(was, is)
	}
	return f
}

func isScalar(v any) bool {
	kind := value.Kind(v)
	return v != nil && kind != "array" && kind != "object"
}

func isLongText(v any) bool {
	text, _ := v.(string)
	return strings.Contains(text, "\n")
}

func isBinary(v any) bool {
	text, _ := v.(string)
	return !textdiff.IsText(text)
}

func binary(state *value.Object, name string) list[span] {
	if !isBinary(state.Get(name)) {
		return valueOf(state, name)
	}
	return aside("binary data")
}

func textOrNothing(v any) string {
	if v == nil {
		return ""
	}
	return value.Text(v)
}

// valueOf spells a field on one line, and tells an empty one from one that is absent.
func valueOf(state *value.Object, name string) list[span] {
	v, ok := state.Lookup(name)
	switch {
	case !ok:
		return aside("not set")
	case value.Kind(v) == "array" && value.Empty(v):
		return aside("empty")
	}
	return list[span]{{Text: bare(v)}}
}

// unchanged returns the first lines of a value that is the same on both sides.
func unchanged(texts []string) (lines []line) {
	const most = 200
	for i, text := range texts[:min(len(texts), most)] {
		lines = append(lines, line{Sign: " ", Old: i + 1, New: i + 1, Spans: list[span]{{Text: text}}})
	}
	if len(texts) > most {
		lines = append(lines, line{Spans: aside(count(len(texts)-most, "unchanged line"))})
	}
	return lines
}

func literal(v any) string { return value.OneLine(value.Literal(v)) }

// bare spells a value on one line, with no quotes around a string that could not be taken for anything else.
func bare(v any) string {
	text, _ := v.(string)
	tidy := text != "" && text == strings.TrimSpace(value.OneLine(text))
	if tidy && !json.Valid([]byte(text)) {
		return text
	}
	return literal(v)
}

// itemsOf gives a line to each item of a list, or member of an object.
func itemsOf(v any) (texts []string) {
	if items, ok := v.([]any); ok {
		return outline(items, "")
	}
	for key, member := range value.AsObject(v).All() {
		texts = append(texts, value.OneLine(key)+": "+literal(member))
	}
	return texts
}

// outline gives each item a line, and indents the lists of objects that it holds.
func outline(items []any, indent string) []string {
	var texts []string
	for _, item := range items {
		o, ok := item.(*value.Object)
		if !ok || o.Len() == 0 {
			texts = append(texts, indent+bare(item))
			continue
		}
		var own, below []string
		for key, member := range o.All() {
			if nested := o.List(key); len(nested) > 0 && value.Kind(nested[0]) == "object" {
				below = append(append(below, indent+"  "+value.OneLine(key)+":"), outline(nested, indent+"    ")...)
			} else {
				own = append(own, value.OneLine(key)+": "+literal(member))
			}
		}
		texts = append(append(texts, indent+strings.Join(own, ", ")), below...)
	}
	return texts
}
