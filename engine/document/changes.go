package document

import (
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/textdiff"
	"mcpdelta/engine/value"
)

// The bounds of what Changes shows.
const (
	longValue     = 100 // characters; a longer text or list shows only its changed parts
	longLine      = 240
	mostPerValue  = 20 // lines
	mostChanges   = 80
	mostUnchanged = 3 // attributes or items that are repeated beside those that changed
)

// Changes shows how an object changed, as lines of its text that start with
// "- " (before), "+ " (after), "~ " (a line that moved) or two spaces (the
// lines above a nested change). A nil before is a create, and a nil after a
// delete. Lines are told apart by their keys, where they have them. The result
// is bounded, safe to print, and empty if nothing that a text shows differs.
func Changes(c *catalog.Collection, id, before, after *value.Object) []string {
	f, x := formOf(c), index{}
	var d diff
	switch {
	case before == nil && after == nil:
	case before == nil:
		d.whole("+ ", f, id, after)
	case after == nil:
		d.whole("- ", f, id, before)
	default:
		d.header(f, id, before, after)
		d.lines(f, x.tree(f, before), x.tree(f, after), 0)
	}
	return bounded(d.out, mostChanges, "")
}

type diff struct{ out []string }

func (d *diff) add(sign string, depth int, text string) {
	if text != "" {
		d.out = append(d.out, sign+strings.Repeat(indent, depth)+clip(text, longLine))
	}
}

func bounded(lines []string, limit int, margin string) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(lines[:limit:limit], fmt.Sprintf("  %s… %d more line(s)", margin, len(lines)-limit))
}

func (d *diff) whole(sign string, f *form, id, obj *value.Object) {
	before, after := (*value.Object)(nil), obj
	if sign == "- " {
		before, after = obj, nil
	}
	e, long := f.contrast(before, after)
	d.add(sign, 0, f.header(id, obj))
	d.add(sign, 0, strings.Join(f.attributes(obj, e), " "))
	d.longValues(long, before, after, 0)
	d.under(sign, f, obj, 0)
}

func (d *diff) under(sign string, f *form, obj *value.Object, depth int) {
	f.walk(obj, depth, func(f *form, line *value.Object, depth int) { d.add(sign, depth, f.line(line, nil)) })
}

func (d *diff) header(f *form, id, before, after *value.Object) {
	if was, is := f.header(id, before), f.header(id, after); was != is {
		d.add("- ", 0, was)
		d.add("+ ", 0, is)
	}
	e, long := f.contrast(before, after)
	spell := func(obj *value.Object) string { return strings.Join(f.attributes(obj, e), " ") }
	unchanged := slices.DeleteFunc(slices.Clone(f.slots), func(s *slot) bool {
		_, decided := e[s.name]
		return decided || s == f.title || s.differs(before, after) || f.hides(s, after.Get(s.name))
	})
	if len(unchanged) > mostUnchanged || len(spell(before)) > longLine || len(spell(after)) > longLine {
		for _, s := range unchanged {
			e[s.name] = false
		}
	}
	if was, is := spell(before), spell(after); was != is {
		d.add("- ", 0, was)
		d.add("+ ", 0, is)
	}
	d.longValues(long, before, after, 0)
}

func (s *slot) differs(before, after *value.Object) bool {
	return !value.Equal(before.Get(s.name), after.Get(s.name))
}

// contrast says how to write two states of an object so that the difference
// shows. It leaves out long values, and returns those of them that changed.
func (f *form) contrast(before, after *value.Object) (e emphasis, long []*slot) {
	e = emphasis{}
	for _, s := range f.slots {
		was, is := before.Get(s.name), after.Get(s.name)
		changed := s.differs(before, after)
		tooLong := isLong(was) || isLong(is)
		bothBlank := f.hides(s, was) && f.hides(s, is)
		switch {
		case s.isKey && f.parent == nil:
			e[s.name] = changed && was != nil && is != nil
		case s == f.title && f.parent == nil:
		case tooLong && (changed || f.parent == nil), changed && mostlySame(was, is):
			e[s.name] = false
			if changed {
				long = append(long, s)
			}
		case before == nil, after == nil:
		case changed && bothBlank:
			e[s.name] = true
		}
	}
	return e, long
}

func isLong(v any) bool {
	if text, ok := v.(string); ok {
		return len(text) > longValue || strings.Contains(text, "\n")
	}
	return len(value.Marshal(v)) > longValue
}

// mostlySame reports whether two lists share more items than are worth repeating.
func mostlySame(was, is any) bool {
	if value.Kind(was) != "array" || value.Kind(is) != "array" {
		return false
	}
	head, tail := textdiff.CommonEnds(pieces(was), pieces(is))
	return head+tail > mostUnchanged
}

// longValues shows the changed lines of texts, and the changed items of lists and objects.
func (d *diff) longValues(slots []*slot, before, after *value.Object, depth int) {
	for _, s := range slots {
		was, is := pieces(before.Get(s.name)), pieces(after.Get(s.name))
		head, tail := textdiff.CommonEnds(was, is)
		was, is = was[head:len(was)-tail], is[head:len(is)-tail]
		var part diff
		show := func(sign, text string) { part.add(sign, depth, s.label+": "+text) }
		for _, h := range hunks(was, is) {
			if len(h.old) == 1 && len(h.new) == 1 {
				was[h.old[0]], is[h.new[0]] = focus(was[h.old[0]], is[h.new[0]])
			}
			for _, i := range h.old {
				show("- ", was[i])
			}
			for _, j := range h.new {
				show("+ ", is[j])
			}
		}
		if len(part.out) == 0 {
			show("~ ", "changed only in its type or its line ends")
		}
		d.out = append(d.out, bounded(part.out, mostPerValue, strings.Repeat(indent, depth))...)
	}
}

func pieces(v any) (texts []string) {
	switch v := v.(type) {
	case nil:
	case string:
		for line := range strings.Lines(v) {
			texts = append(texts, strings.TrimRight(line, "\r\n"))
		}
	case []any:
		for _, item := range v {
			texts = append(texts, value.Literal(item))
		}
	case *value.Object:
		for name, item := range v.All() {
			texts = append(texts, value.Literal(value.Of(name, item)))
		}
	default:
		texts = []string{value.Text(v)}
	}
	return texts
}

// hunks returns the runs of lines that differ. A line that moved is in two.
func hunks(was, is []string) []gap {
	x := index{}
	nodes := func(texts []string) []*node {
		list := make([]*node, len(texts))
		for i, text := range texts {
			list[i] = &node{own: x.sign(text + "\n")}
		}
		return list
	}
	all := newMatcher(nodes(was), nodes(is))
	all.alike(func(n *node) signature { return n.own })
	kept := newMatcher(all.old, all.new)
	for _, j := range textdiff.Rising(all.from) {
		kept.pair(all.from[j], j)
	}
	return kept.stretches()
}

// focus drops the common start of two long lines, so that their difference is in view.
func focus(was, is string) (string, string) {
	const lead = 30
	a, b := []rune(was), []rune(is)
	head, tail := textdiff.CommonEnds(a, b)
	if max(len(a), len(b)) <= longValue {
		return was, is
	}
	cut := func(line []rune) string {
		from, to := max(0, head-lead), min(len(line), len(line)-tail+lead)
		text := string(line[from:to])
		if from > 0 {
			text = "…" + text
		}
		if to < len(line) {
			text += "…"
		}
		return text
	}
	return cut(a), cut(b)
}

func (d *diff) lines(f *form, before, after *node, depth int) {
	for k, sub := range f.lines {
		if !after.obj.Has(sub.c.Field) {
			continue // lines that were not read are not lines that went
		}
		old, new := before.lines[k], after.lines[k]
		d.siblings(sub, old, new, sub.identify(old, new), depth)
	}
}

func (d *diff) siblings(f *form, old, new []*node, from []int, depth int) {
	kept, stayed := make([]bool, len(old)), make([]bool, len(new))
	for _, i := range from {
		if i != unpaired {
			kept[i] = true
		}
	}
	for _, j := range textdiff.Rising(from) {
		stayed[j] = true
	}
	next := 0
	removeUpTo := func(end int) {
		for ; next < len(old) && (next < end || !kept[next]); next++ {
			if !kept[next] {
				d.add("- ", depth, old[next].text)
				d.under("- ", f, old[next].obj, depth+1)
			}
		}
	}
	removeUpTo(0)
	for j, n := range new {
		switch i := from[j]; {
		case i == unpaired:
			d.add("+ ", depth, n.text)
			d.under("+ ", f, n.obj, depth+1)
		case stayed[j]:
			removeUpTo(i)
			d.line(f, old[i], n, "", depth)
			removeUpTo(i + 1)
		default:
			d.line(f, old[i], n, fmt.Sprintf(" (moved from %d to %d)", i+1, j+1), depth)
		}
	}
	removeUpTo(len(old))
}

// line shows the changes of a paired line, and those under it.
func (d *diff) line(f *form, before, after *node, moved string, depth int) {
	var inner diff
	e, long := f.contrast(before.obj, after.obj)
	inner.longValues(long, before.obj, after.obj, depth+1)
	inner.lines(f, before, after, depth+1)
	switch was, is := f.line(before.obj, e), f.line(after.obj, e); {
	case was != is:
		d.add("- ", depth, was)
		d.add("+ ", depth, is+moved)
	case moved != "":
		d.add("~ ", depth, is+moved)
	case len(inner.out) > 0:
		d.add("  ", depth, is)
	}
	d.out = append(d.out, inner.out...)
}
