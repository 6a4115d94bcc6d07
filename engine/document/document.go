// Package document writes an object as a few lines of text, and reads such a
// text back as an edit of that object. It does no I/O.
//
//	testcase Folder/DEMO-001: Login            the header: kind, ref and title
//	  application=DemoShop countries=BE,FR     its attributes
//	prop email = text "alice@demo.test"        a line that has a name
//	step: Check the welcome                    a line that has a title
//	  click "id=login-btn" waitBefore=500      a line under it: a word, a value, an option
//
// The form of each line comes from its collection and schemas alone. A text
// shows only what tools can write, and leaves out blank values: those that are
// absent, null, or the field's default, or empty where it has none. Keys that
// the server gives to lines are not shown either, so a text is always read
// against the object that it describes: its lines are paired with the object's,
// and keep their keys and all else that is not shown.
//
// The promise: reading what Render wrote, against the same object, gives that
// object back. Faithful checks it for one object.
package document

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

const indent = "  "

// Render returns the text of obj, which is in written form, with a final
// newline. id holds its scope and key parts.
func Render(c *catalog.Collection, id, obj *value.Object) string {
	f := formOf(c)
	var out strings.Builder
	out.WriteString(f.header(id, obj) + "\n")
	if attributes := f.attributes(obj, nil); len(attributes) > 0 {
		out.WriteString(indent + strings.Join(attributes, " ") + "\n")
	}
	f.walk(obj, 0, func(f *form, line *value.Object, depth int) {
		out.WriteString(strings.Repeat(indent, depth) + f.line(line, nil) + "\n")
	})
	return out.String()
}

// walk visits the lines under obj, each before its own lines.
func (f *form) walk(obj *value.Object, depth int, visit func(f *form, line *value.Object, depth int)) {
	for _, sub := range f.lines {
		for _, line := range sub.in(obj) {
			visit(sub, line, depth)
			sub.walk(line, depth+1, visit)
		}
	}
}

// in returns the lines of this form that parent holds.
func (f *form) in(parent *value.Object) []*value.Object {
	list := parent.List(f.c.Field)
	lines := make([]*value.Object, 0, len(list))
	for _, item := range list {
		if line, ok := item.(*value.Object); ok && line != nil {
			lines = append(lines, line)
		}
	}
	return lines
}

// An emphasis overrides which fields are written: true even if blank, false not at all.
type emphasis map[string]bool

// A writer spells the fields of one object, each at most once.
type writer struct {
	form     *form
	obj      *value.Object
	emphasis emphasis
	words    []string
	done     []*slot
}

func (f *form) header(id, obj *value.Object) string {
	w := writer{form: f, obj: obj}
	head := f.keyword + " " + Ref{f.c, id}.String()
	if title, ok := w.title(); ok {
		return head + ": " + title
	}
	return head
}

func (f *form) attributes(obj *value.Object, e emphasis) []string {
	w := writer{form: f, obj: obj, emphasis: e}
	w.title()
	w.options()
	return w.words
}

// line spells one line, without its indent and its own lines.
func (f *form) line(obj *value.Object, e emphasis) string {
	w := writer{form: f, obj: obj, emphasis: e}
	w.opening()
	if word, ok := w.word(f.condition.word); ok {
		w.words = append(w.words, conditionWord, word)
		w.values(f.condition.values)
	}
	title, titled := w.title()
	w.options()
	text := strings.Join(w.words, " ")
	if titled {
		text += f.titleMark() + title
	}
	return text
}

// titleMark makes a title the subject of a line that has no values, and a remark on one that has.
func (f *form) titleMark() string {
	if f.main.word != nil || len(f.main.values) > 0 {
		return " // "
	}
	return ": "
}

// opening writes what identifies a line for its reader: keyword, name, word and values.
func (w *writer) opening() {
	f := w.form
	w.words = append(w.words, f.keyword)
	if f.name != nil {
		if !w.shows(f.name) {
			return // a value in first place would read as the name
		}
		w.words = append(w.words, f.name.spell(w.take(f.name), false), "=")
	}
	before := len(w.words)
	word, ok := w.word(f.main.word)
	if ok && f.isVerb(word) {
		w.words[0] = word
	} else if ok {
		w.words = append(w.words, word)
	}
	if ok || f.main.word == nil {
		w.values(f.main.values)
	}
	if f.name != nil && len(w.words) == before {
		w.words = w.words[:before-1]
	}
}

func (w *writer) shows(s *slot) bool {
	if s == nil || slices.Contains(w.done, s) {
		return false
	}
	v, present := w.obj.Lookup(s.name)
	if shown, said := w.emphasis[s.name]; said {
		return shown && present
	}
	return !w.form.hides(s, v)
}

func (w *writer) take(s *slot) any {
	w.done = append(w.done, s)
	return w.obj.Get(s.name)
}

// word takes the value of s if it is one of the words that s may be.
func (w *writer) word(s *slot) (string, bool) {
	if !w.shows(s) || !s.isWord(w.obj.Str(s.name)) {
		return "", false
	}
	return w.take(s).(string), true
}

// values writes slots in their places, up to the last that shows. A place
// cannot be skipped, so what follows an absent value is left to the options.
func (w *writer) values(slots []*slot) {
	count := 0
	for i, s := range slots {
		if shown, said := w.emphasis[s.name]; said && !shown || w.obj.Get(s.name) == nil {
			break
		}
		if w.shows(s) {
			count = i + 1
		}
	}
	for _, s := range slots[:count] {
		w.words = append(w.words, s.spell(w.take(s), true))
	}
}

func (w *writer) options() {
	for _, s := range w.form.slots {
		if w.shows(s) {
			w.words = append(w.words, s.label+"="+s.spell(w.obj.Get(s.name), false))
		}
	}
}

// title takes the title, quoted if it would not read back as it is.
func (w *writer) title() (string, bool) {
	s := w.form.title
	if !w.shows(s) {
		return "", false
	}
	text, ok := w.obj.Get(s.name).(string)
	if !ok {
		return "", false
	}
	w.take(s)
	breaks := func(r rune) bool {
		return unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) || r == utf8.RuneError
	}
	oddEnds := text == "" || text[0] == '"' || text != strings.TrimSpace(text)
	if oddEnds || strings.ContainsFunc(text, breaks) || w.form.optionEnding(text) != nil {
		return quote(text), true
	}
	return text, true
}
