package document

import (
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// An Outcome is what a document makes of an object.
type Outcome struct {
	// Edited is the object as the document wants it, in written form. It is nil
	// if there are Problems.
	Edited   *value.Object
	Problems []value.Problem // by line
	Notes    []string        // what will be done otherwise than the text suggests
	// Kept names the attributes that the object's own text shows and this one
	// leaves out. They keep their values.
	Kept []string
	// Places finds the lines of Edited in the text.
	Places *Places
}

// Onto returns base as the document wants it; for a nil base, a new object.
// base is not changed. A line that is paired with one of base keeps its key and
// all that no text shows, and goes back to blank in the fields that it leaves out.
func (d *Document) Onto(base *value.Object) Outcome {
	m := merger{Document: d, faults: slices.Clone(d.problems), gone: map[signature]*form{}, placed: map[*value.Object]origin{}}
	x := index{}
	given := d.root
	if base == nil {
		given = d.withChosenKey()
	}
	edited := m.merge(d.form, x.tree(d.form, base), x.tree(d.form, given))
	if len(m.faults) > 0 {
		return Outcome{Problems: problemsOf(m.faults)}
	}
	return Outcome{Edited: edited, Notes: m.notes(), Kept: m.kept, Places: &Places{d.form, edited, m.placed}}
}

// withChosenKey returns the document's values after the parts of its ref that a create takes as fields.
func (d *Document) withChosenKey() *value.Object {
	given := &value.Object{}
	for name, v := range d.ID.All() {
		if d.form.slotNamed(name) != nil {
			given.Set(name, v)
		}
	}
	for name, v := range d.root.All() {
		given.Set(name, v)
	}
	return given
}

type merger struct {
	*Document
	faults []fault
	kept   []string
	gone   map[signature]*form
	added  []*node
	placed map[*value.Object]origin // by the line of the edited object
}

// source returns the object that the parser made for a node of the text.
func (m *merger) source(f *form, n *node) *value.Object {
	if f.parent == nil {
		return m.root
	}
	return n.obj
}

func (m *merger) fail(of *value.Object, name, what, fix string) {
	at, ok := m.fields[field{of, name}]
	if !ok {
		at = m.places[of]
	}
	m.faults = append(m.faults, fault{at, what, fix})
}

// merge returns old as new wants it. old.obj is nil for a new object or line.
func (m *merger) merge(f *form, old, new *node) *value.Object {
	edited, source := old.obj.Copy(), m.source(f, new)
	for _, s := range f.slots {
		was := old.obj.Get(s.name)
		v, given := new.obj.Lookup(s.name)
		switch {
		case given && value.Equal(v, was) && (v != nil || old.obj.Has(s.name)):
		case given:
			m.check(s, source, v, was)
			edited.Set(s.name, v)
		case s.required && (old.obj == nil || f.parent != nil && was != nil):
			m.missing(f, s, source)
		case f.hides(s, was):
		case f.parent == nil:
			m.kept = append(m.kept, s.label)
		default:
			s.clear(edited)
		}
	}
	for k, sub := range f.lines {
		if len(new.lines[k]) > 0 || len(old.lines[k]) > 0 {
			edited.Set(sub.c.Field, m.siblings(sub, old.lines[k], new.lines[k]))
		}
	}
	return edited
}

func (m *merger) missing(f *form, s *slot, source *value.Object) {
	fix := "add " + s.label + "=…"
	switch {
	case m.damaged[source]:
		return // it may be in the part that could not be read
	case s.isKey && f.parent == nil:
		m.fail(source, s.name, "the connector does not give a new "+f.keyword+" its key", "choose one, and write it in place of "+newKey)
		return
	case s == f.title && len(f.main.values) == 0:
		fix = "write it after a colon"
	case s == f.main.word:
		fix = s.wordFix()
	case s == f.name || slices.Contains(f.main.values, s):
		fix = "write it after " + f.keyword
	}
	m.fail(source, s.name, "this "+f.keyword+" lacks its "+s.label, fix)
}

// check reports what the schema has against v. Items that the list already held pass.
func (m *merger) check(s *slot, source *value.Object, v, was any) {
	faults := s.schema.Check(v, "")
	if items, ok := v.([]any); ok && s.schema == nil {
		held, _ := was.([]any)
		for _, item := range items {
			if !slices.ContainsFunc(held, func(h any) bool { return value.Equal(h, item) }) {
				faults = append(faults, s.item.Check(item, "")...)
			}
		}
	}
	if len(faults) == 0 {
		return
	}
	if text, ok := v.(string); ok && len(s.words) > 0 {
		m.fail(source, s.name, "« "+excerpt(text)+" » is not a value of "+s.label, suggest(text, s.words, "write one of "+some(s.words)))
		return
	}
	m.fail(source, s.name, s.label+": "+strings.Join(faults, "; "), "write "+s.label+"="+s.hint())
}

// clear gives a field the blank value that its schema accepts, or removes it.
func (s *slot) clear(obj *value.Object) {
	if s.initial != nil {
		obj.Set(s.name, s.initial)
		return
	}
	for _, blank := range []any{"", []any{}, &value.Object{}, s.neutral, nil} {
		fits := blank == nil || value.Kind(blank) == value.Kind(obj.Get(s.name))
		if fits && s.blank(blank) && len(s.schema.Check(blank, "")) == 0 {
			obj.Set(s.name, blank)
			return
		}
	}
	obj.Delete(s.name)
}

func (m *merger) siblings(f *form, old, new []*node) []any {
	var from []int
	if f.named() {
		from = byKey(f, old, new)
		m.checkNames(f, new)
	} else {
		from = lineUp(f, old, new)
	}
	m.checkKeys(f, old, new, from)
	lines, kept := make([]any, len(new)), make([]bool, len(old))
	for j, i := range from {
		if i == unpaired {
			m.added = append(m.added, new[j])
			lines[j] = m.mergeLine(f, &node{lines: make([][]*node, len(f.lines))}, new[j], i)
			continue
		}
		// A line that has no key can still be removed and added again.
		fixed := f.frozen() && (len(f.c.Key) > 0 || f.c.Delete == nil)
		if fixed && old[i].own != new[j].own && !m.damaged[new[j].obj] {
			m.fail(new[j].obj, "", "the connector has no tool to change this "+f.keyword+" once it is added", "keep "+excerpt(old[i].text)+" as it is, and add a new one")
		}
		kept[i], lines[j] = true, m.mergeLine(f, old[i], new[j], i)
	}
	for i, n := range old {
		if !kept[i] && !f.named() {
			m.gone[n.whole] = f
		}
	}
	return lines
}

func (m *merger) mergeLine(f *form, old, new *node, from int) *value.Object {
	line := m.merge(f, old, new)
	m.placed[line] = origin{m.places[new.obj], from}
	return line
}

// named reports whether a text shows the whole key of these lines.
func (f *form) named() bool {
	return len(f.c.Key) > 0 && !slices.ContainsFunc(f.c.Key, func(part *catalog.Field) bool { return f.slotNamed(part.Name) == nil })
}

func (m *merger) checkNames(f *form, lines []*node) {
	first := map[string]int{}
	for _, n := range lines {
		key := f.keyOf(n.obj)
		if at, seen := first[key]; seen && key != "" {
			m.fail(n.obj, "", fmt.Sprintf("this %s has the name of the one on line %d", f.keyword, at), "keep one, or rename one")
		}
		first[key] = m.places[n.obj].number
	}
}

// checkKeys reports lines of the object that share a key: a call for one could reach the other.
func (m *merger) checkKeys(f *form, old, new []*node, from []int) {
	seen := map[string]bool{}
	for j, i := range from {
		if i == unpaired || f.named() {
			continue
		}
		key := f.keyOf(old[i].obj)
		if key != "" && seen[key] {
			m.fail(new[j].obj, "", "the connector gives this "+f.keyword+" the key of another", "")
		}
		seen[key] = true
	}
}

// notes names the lines that left one parent for another. A key only holds under its own parent.
func (m *merger) notes() (notes []string) {
	for _, n := range m.added {
		if f := m.gone[n.whole]; f != nil && f.parent.parent != nil {
			notes = append(notes, fmt.Sprintf("%s moves to another %s: it is created there, with a new id, and deleted where it was", excerpt(n.text), f.parent.keyword))
		}
	}
	return notes
}

// Faithful renders obj, reads the text back against it, and returns the
// result. If that is not obj, or there are problems, the text form must not be
// used to write this object.
func Faithful(c *catalog.Collection, id, obj *value.Object) Outcome {
	docs, problems := Parse([]*catalog.Collection{c}, Render(c, id, obj))
	if len(problems) > 0 {
		return Outcome{Problems: problems}
	}
	if len(docs) != 1 || docs[0].String() != (Ref{c, id}).String() {
		return Outcome{Problems: []value.Problem{{What: "its header does not read back as this object"}}}
	}
	return docs[0].Onto(obj)
}

// Given returns the fields and lines as the text gives them, as far as it could be read. It must not be changed.
func (d *Document) Given() *value.Object { return d.root }

// Gains reports whether after has a line, at any depth, that before lacks.
func Gains(c *catalog.Collection, before, after *value.Object) bool {
	f, x := formOf(c), index{}
	return f.gains(x.tree(f, before), x.tree(f, after))
}

func (f *form) gains(before, after *node) bool {
	for k, sub := range f.lines {
		for j, i := range sub.identify(before.lines[k], after.lines[k]) {
			if i == unpaired || sub.gains(before.lines[k][i], after.lines[k][j]) {
				return true
			}
		}
	}
	return false
}
