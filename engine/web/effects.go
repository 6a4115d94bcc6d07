package web

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/textdiff"
	"mcpdelta/engine/value"
)

// effects is what a task does or did. Values reach the page as lines of text,
// because JavaScript would round a large integer and reorder numeric keys.
type effects struct {
	Changes list[change] `json:"changes"`
	Calls   list[call]   `json:"calls"`
	Stays   list[string] `json:"stays"`
	Notes   list[string] `json:"notes"`
	Program string       `json:"program"`
}

type call struct {
	Text    string `json:"text"`
	Outcome string `json:"outcome,omitempty"` // unless it was simply made
	Error   string `json:"error,omitempty"`
}

// A change is one object, before and after.
type change struct {
	Kind   string      `json:"kind"`
	Type   string      `json:"type"` // tickets.ticket
	Name   string      `json:"name"`
	Title  string      `json:"title"`
	Fields list[field] `json:"fields"`
}

const (
	created = "created"
	changed = "changed"
	deleted = "deleted"
)

type field struct {
	Name    string     `json:"name"`
	Changed bool       `json:"changed"`
	Before  list[line] `json:"before"`
	After   list[line] `json:"after"`
}

type line struct {
	Text   string `json:"text"`
	Marked bool   `json:"marked,omitempty"` // the other side lacks it
	Aside  bool   `json:"aside,omitempty"`  // the page's words, not the value's
}

// A list is never null in JSON.
type list[T any] []T

func (l list[T]) MarshalJSON() ([]byte, error) { return json.Marshal(append([]T{}, l...)) }

// A card is a gate.Card as the page shows it.
type card struct {
	effects
	ID       string    `json:"id"`
	Digest   string    `json:"digest"`
	App      string    `json:"app"`
	Sentence string    `json:"sentence"`
	Reason   string    `json:"reason"`
	Live     bool      `json:"live"`
	Expires  time.Time `json:"expires"`
}

func cardOf(c *gate.Card) *card {
	if c == nil {
		return nil
	}
	view := &card{
		effects: effects{Program: value.Printable(c.Program)},
		ID:      c.ID, Digest: c.Digest, App: value.Printable(c.App), Reason: value.Printable(c.Reason), Live: c.Live && !c.Reading, Expires: c.Expires,
		Sentence: cardSentence(c),
	}
	view.Changes = changesOf(c.Objects)
	for _, text := range c.Notes {
		view.Notes = append(view.Notes, value.OneLine(text))
	}
	for _, text := range c.Calls {
		view.Calls = append(view.Calls, call{Text: value.OneLine(text)})
	}
	for _, text := range c.Stays {
		view.Stays = append(view.Stays, value.OneLine(text))
	}
	return view
}

func kindOf(o gate.Object) string {
	switch {
	case o.Before == nil:
		return created
	case o.After == nil:
		return deleted
	}
	return changed
}

// titleOf returns what people call the object, if that is not its name.
func titleOf(o gate.Object) string {
	for _, key := range []string{"title", "name", "subject", "summary"} {
		for _, state := range []*value.Object{o.After, o.Before} {
			if title := state.Str(key); title != "" && !strings.Contains(o.Name, title) {
				return shorten(title)
			}
		}
	}
	return ""
}

// shorten fits a name or a title into a sentence.
func shorten(text string) string { return value.OneLine(value.Shorten(text, 64)) }

// fieldNames returns the fields of either state, in order.
func fieldNames(o gate.Object) []string {
	return slices.Concat(o.Before.Keys(), slices.DeleteFunc(o.After.Keys(), o.Before.Has))
}

func differs(o gate.Object, name string) bool {
	return o.Before.Has(name) != o.After.Has(name) || !value.Equal(o.Before.Get(name), o.After.Get(name))
}

// changesOf puts deletes first, since a long list is shown a part at a time.
func changesOf(objects []gate.Object) []change {
	var deletes, others []change
	for _, o := range objects {
		if c := changeOf(o); c.Kind == deleted {
			deletes = append(deletes, c)
		} else {
			others = append(others, c)
		}
	}
	return append(deletes, others...)
}

func changeOf(o gate.Object) change {
	c := change{Kind: kindOf(o), Type: value.OneLine(o.Connector + "." + o.Collection), Name: value.OneLine(o.Name), Title: titleOf(o)}
	for _, name := range fieldNames(o) {
		f := field{Name: value.OneLine(name), Changed: differs(o, name), Before: linesOf(o.Before, name), After: linesOf(o.After, name)}
		if f.Changed && len(f.Before) > 0 && slices.Equal(f.Before, f.After) { // such as "x" and ["x"]
			f.Before, f.After = []line{{Text: literal(o.Before.Get(name))}}, []line{{Text: literal(o.After.Get(name))}}
		}
		if f.Changed {
			markLines(f.Before, f.After)
			f.Before, f.After = foldUnmarked(f.Before), foldUnmarked(f.After)
		}
		f.Before, f.After = orNothing(f.Before, o.Before.Has(name)), orNothing(f.After, o.After.Has(name))
		c.Fields = append(c.Fields, f)
	}
	return c
}

// orNothing tells an empty list from a field that is absent.
func orNothing(lines []line, present bool) []line {
	switch {
	case len(lines) > 0:
		return lines
	case present:
		return []line{{Text: "empty", Aside: true}}
	}
	return []line{{Text: "not set", Aside: true}}
}

func literal(v any) string { return value.OneLine(value.Literal(v)) }

// linesOf spells a field with a line for each line of a text, item of a list,
// or member of an object.
func linesOf(o *value.Object, name string) []line {
	v, ok := o.Lookup(name)
	if !ok {
		return nil
	}
	var texts []string
	switch v := v.(type) {
	case string:
		if strings.Contains(v, "\n") {
			texts = strings.Split(value.Printable(v), "\n")
		}
	case []any:
		if texts = outline(v, ""); len(v) == 0 {
			return nil
		}
	case *value.Object:
		for key, member := range v.All() {
			texts = append(texts, value.OneLine(key)+": "+literal(member))
		}
	}
	if texts == nil {
		texts = []string{bare(v)}
	}
	lines := make([]line, len(texts))
	for i, text := range texts {
		lines[i].Text = text
	}
	return lines
}

// bare spells a value on one line, with no quotes around a string that could
// not be taken for anything else.
func bare(v any) string {
	if s, ok := v.(string); ok && s != "" && s == strings.TrimSpace(s) && s == value.OneLine(s) && !json.Valid([]byte(s)) {
		return s
	}
	return literal(v)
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

// markLines marks the lines that only one side has.
func markLines(before, after []line) {
	for _, text := range textdiff.Lines(textsOf(before), textsOf(after)) {
		if text[0] != '+' {
			before[0].Marked, before = text[0] == '-', before[1:]
		}
		if text[0] != '-' {
			after[0].Marked, after = text[0] == '+', after[1:]
		}
	}
}

func textsOf(lines []line) []string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.Text
	}
	return texts
}

// foldUnmarked replaces the middle of each long run of unchanged lines by its length.
func foldUnmarked(lines []line) []line {
	const context = 3
	var out []line
	for len(lines) > 0 {
		run := slices.IndexFunc(lines, func(l line) bool { return l.Marked })
		if run < 0 {
			run = len(lines)
		}
		if hidden := run - 2*context; hidden > 1 {
			out = append(append(out, lines[:context]...), line{Text: fmt.Sprintf("⋯ %d unchanged lines", hidden), Aside: true})
			lines, run = lines[run-context:], context
		}
		run = min(run+1, len(lines))
		out, lines = append(out, lines[:run]...), lines[run:]
	}
	return out
}
