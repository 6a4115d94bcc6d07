package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// Guide shows a writer the form of a kind: each kind of line once, with the
// names of its fields in the places of their values, then the words that lines
// may hold. Where an option has a default, that comes first.
func Guide(c *catalog.Collection) string {
	f, g := formOf(c), guide{seen: map[string]string{}}
	head := f.keyword + " <" + Pattern(c) + ">"
	if f.title != nil {
		head += ": " + f.title.label
	}
	g.lines = append(g.lines, head)
	if options := optionsOf(f); options != "" {
		g.lines = append(g.lines, indent+options)
	}
	g.under(f, 0)
	return strings.Join(append(g.lines, g.words...), "\n")
}

type guide struct {
	lines, words []string
	seen         map[string]string // a set of options or words, and where it was first shown
}

func (g *guide) under(parent *form, depth int) {
	for _, f := range parent.lines {
		var parts []string
		if f.verbs == nil && !f.anyVerb {
			parts = append(parts, f.keyword)
		}
		if f.name != nil {
			parts = append(parts, "NAME =")
		}
		parts = append(parts, g.group(f.main, "")...)
		if f.condition.word != nil {
			parts = append(parts, "["+conditionWord+" "+strings.Join(g.group(f.condition, "condition"), " ")+"]")
		}
		if options := optionsOf(f); g.seen[options] != "" {
			parts = append(parts, "(options of "+g.seen[options]+")")
		} else if options != "" {
			parts, g.seen[options] = append(parts, options), f.keyword
		}
		text := strings.Join(parts, " ")
		if f.title != nil {
			text += f.titleMark() + f.title.label
		}
		g.lines = append(g.lines, strings.Repeat(indent, depth)+text)
		g.under(f, depth+1)
	}
}

// group returns the placeholders of a group, and lists its words once.
func (g *guide) group(places group, prefix string) (parts []string) {
	if s := places.word; s != nil && s.open {
		parts = append(parts, strings.ToUpper(cmp.Or(prefix, s.label)))
	} else if s != nil {
		words := strings.Join(s.words, " ")
		if g.seen[words] == "" {
			g.seen[words] = strings.ToUpper(s.label)
			if prefix != "" {
				g.seen[words] = strings.ToUpper(prefix)
			}
			g.words = append(g.words, g.seen[words]+": "+words)
		}
		parts = append(parts, g.seen[words])
	}
	for _, s := range places.values {
		name := s.name
		if prefix != "" {
			name = strings.TrimPrefix(value.Fold(name), prefix)
		}
		parts = append(parts, quote(name))
	}
	return parts
}

func optionsOf(f *form) string {
	var options []string
	for _, s := range f.options() {
		option := s.label + "=" + s.hint()
		if s.required {
			option += "(required)"
		}
		options = append(options, option)
	}
	return strings.Join(options, " ")
}

// hint shows what a slot takes: its words with the default first, its default, or its type.
func (s *slot) hint() string {
	switch {
	case len(s.words) > 0:
		words := s.words
		if first, _ := s.initial.(string); s.isWord(first) {
			words = append([]string{first}, slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == first })...)
		}
		return strings.Join(words, "|")
	case s.schema.Is("boolean") && s.initial == false:
		return "no|yes"
	case s.schema.Is("boolean"):
		return "yes|no"
	case s.list:
		return "a,b"
	case s.schema.Is("number") && !s.schema.Is("string"):
		return "N"
	case s.schema.Is("object"):
		return "{JSON}"
	}
	return `"…"`
}

// Limits says what the connector cannot do to a kind and to its lines, a phrase each.
func Limits(c *catalog.Collection) []string { return formOf(c).limits() }

func (f *form) limits() (limits []string) {
	c := f.c
	var cannot, fixed []string
	for _, s := range f.slots {
		if !f.changeable(s.name) {
			fixed = append(fixed, s.label)
		}
	}
	for _, lack := range []struct {
		is   bool
		verb string
	}{
		{c.Create == nil, "created"},
		{len(f.slots) > 0 && len(fixed) == len(f.slots), "changed"},
		{c.Delete == nil, "deleted"},
		{f.parent != nil && !f.named() && f.appendOnly(), "moved (new ones go last)"},
	} {
		if lack.is {
			cannot = append(cannot, lack.verb)
		}
	}
	if len(cannot) > 0 {
		limits = append(limits, fmt.Sprintf("%s can't be %s", f.keyword, strings.Join(cannot, " or ")))
	}
	if len(fixed) < len(f.slots) {
		fixed = slices.DeleteFunc(fixed, func(label string) bool { return c.PartNamed(label) != nil })
		if len(fixed) > 0 {
			limits = append(limits, fmt.Sprintf("%s %s can't be changed once set", f.keyword, strings.Join(fixed, ", ")))
		}
	}
	for _, lines := range c.Lines {
		if f.slotNamed(lines.Field) != nil && c.FieldNamed(lines.Field) == nil && lines.Delete == nil {
			limits = append(limits, fmt.Sprintf("%s %s can only be added to", f.keyword, lines.Field))
		}
	}
	for _, sub := range f.lines {
		limits = append(limits, sub.limits()...)
	}
	return limits
}

func (f *form) changeable(name string) bool {
	c := f.c
	for _, update := range c.Updates {
		if update.Takes(name) != nil || update.Sets.Has(name) {
			return true
		}
	}
	return c.LinesIn(name) != nil || c.Create != nil && c.Create.Upsert
}

// Depth returns how many levels of lines a kind's text has: 0 for a flat
// record, 1 for a ticket with comments, 3 for steps, actions and controls.
func Depth(c *catalog.Collection) int { return formOf(c).depth() }

func (f *form) depth() (deepest int) {
	for _, sub := range f.lines {
		deepest = max(deepest, 1+sub.depth())
	}
	return deepest
}

// Title returns what names obj for people, on one short line, or "".
func Title(c *catalog.Collection, obj *value.Object) string {
	w := writer{form: formOf(c), obj: obj}
	title, _ := w.title()
	return clip(title, longValue)
}
