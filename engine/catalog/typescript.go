package catalog

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcpdelta/engine/value"
)

// maxTypeNodes bounds one printed type, which references can make exponential.
const maxTypeNodes = 4000

const maxBriefEnum = 30

// A printer writes schemas as TypeScript types, each on one line.
type printer struct {
	depth int // levels of objects to spell out, or 0 for all
	width int // bytes of an object's members, past which they are only named, or 0 for all
	notes int // bytes of each property's description to keep as a comment
	// brief leaves out the notes that only repeat a name, and the end of a long enum.
	brief bool

	stack []*value.Object
	spent int
}

// Type returns the schema as a TypeScript type. Where it holds itself, that part is any.
func (s *Schema) Type() string { return (&printer{}).print(s) }

// fresh returns a printer with the same settings, which has printed nothing.
func (p *printer) fresh() *printer { return &printer{depth: p.depth, notes: p.notes, brief: p.brief} }

func (p *printer) print(s *Schema) string { return union(p.choices(s, 0)) }

func union(choices []string) string {
	switch {
	case len(choices) == 0:
		return "never"
	case slices.Contains(choices, "any"):
		return "any"
	}
	return strings.Join(choices, " | ")
}

func listOf(choices []string) string {
	item := union(choices)
	if len(choices) > 1 && item != "any" {
		item = "(" + item + ")"
	}
	return item + "[]"
}

func (p *printer) choices(s *Schema, level int) []string {
	var choices []string
	for _, v := range s.variants() {
		choices = appendNew(choices, p.variant(v, level)...)
	}
	return choices
}

func (p *printer) variant(v *variant, level int) []string {
	if p.spent++; v.kinds == nil || p.spent > maxTypeNodes {
		return []string{"any"}
	}
	var choices []string
	if v.enum != nil {
		for _, item := range v.enum {
			choices = append(choices, value.Literal(item))
		}
		if p.brief && len(choices) > maxBriefEnum {
			choices = append(choices[:maxBriefEnum/2], fmt.Sprintf("… /* %d more */", len(choices)-maxBriefEnum/2))
		}
		return choices
	}
	// The innermost part is the one that a $ref reaches again.
	innermost := v.parts[len(v.parts)-1]
	if slices.Contains(p.stack, innermost) || len(p.stack) > 32 {
		return []string{"any"}
	}
	p.stack = append(p.stack, innermost)
	defer func() { p.stack = p.stack[:len(p.stack)-1] }()
	for _, kind := range v.kinds {
		switch kind {
		case "array":
			kind = listOf(p.choices(v.items, level))
		case "object":
			kind = p.object(v, level+1)
		}
		choices = append(choices, kind)
	}
	return choices
}

func (p *printer) object(v *variant, level int) string {
	if p.depth > 0 && level > p.depth {
		return "object"
	}
	if len(v.names) == 0 && !v.strict() {
		return "Record<string, " + union(p.choices(v.others, level)) + ">"
	}
	members := make([]string, 0, len(v.names))
	for i, name := range v.names {
		if p.width > 0 && len(braces(members)) > p.width*2/3 {
			return braces(append(members, anyOthers(v.names[i:], p.width/3)))
		}
		prop := v.props[name]
		members = append(members, member(name, !slices.Contains(v.required, name), union(p.choices(prop, level)))+p.note(prop))
	}
	if v.open {
		members = append(members, "[k: string]: any")
	}
	return braces(members)
}

// anyOthers returns the member that stands for fields whose types are left out.
func anyOthers(names []string, size int) string {
	return "[k: string]: any" + comment(oneLine(someOf(names, size)))
}

// someOf lists the names that fit in size bytes, and counts the rest.
func someOf(names []string, size int) string {
	for i, name := range names {
		if size -= len(name) + len(", "); size < 0 {
			return strings.Join(append(names[:i:i], fmt.Sprintf("%d more", len(names)-i)), ", ")
		}
	}
	return strings.Join(names, ", ")
}

func (p *printer) note(s *Schema) string {
	if p.notes == 0 {
		return ""
	}
	text := oneLine(s.Description())
	if p.brief {
		text = tellingPart(text, s)
	}
	text = value.Shorten(text, p.notes)
	if fallback := s.Default(); !value.Empty(fallback) && (!p.brief || fallback != false) && !mentions(text, "default") {
		text = strings.TrimSpace(text + " default " + value.Shorten(value.Literal(fallback), 40))
	}
	return comment(text)
}

// tells reports whether a sentence says what a name and a type cannot: a format, an example, a unit, a condition.
func tells(sentence string) bool {
	return strings.ContainsAny(sentence, "0123456789") || mentions(sentence, "e.g", "such as", "example", "format", "yyyy", "separated",
		"seconds", "minutes", "required for", "required when", "required if", "defaults to", "default is", " ids", "usernames", "glob", "regex")
}

// tellingPart returns the first sentence of a description that is worth its tokens, or "".
func tellingPart(text string, s *Schema) string {
	for text != "" {
		sentence := firstSentence(text)
		if tells(sentence) && (s.Enum() == nil || mentions(sentence, "default", "required")) {
			return sentence
		}
		text = strings.TrimLeft(text[len(sentence):], ". ")
	}
	return ""
}

// comment returns text as a comment with a space before it, or "" for no text.
// A server's text cannot end the comment early.
func comment(text string) string {
	if text == "" {
		return ""
	}
	return " /* " + strings.ReplaceAll(text, "*/", "* /") + " */"
}

// oneLine also drops control characters, which a server's text could aim at a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

func member(name string, optional bool, typ string) string {
	if !value.Identifier(name) {
		name = value.Literal(name)
	}
	if optional {
		name += "?"
	}
	return name + ": " + typ
}

func braces(members []string) string {
	if len(members) == 0 {
		return "{}"
	}
	return "{ " + strings.Join(members, "; ") + " }"
}
