package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A Document is one object as a text describes it. Its Ref has no key if the
// text asks for a new object whose key the service gives.
type Document struct {
	Ref
	form *form
	root *value.Object // the values that the text gives, in written form

	places   map[*value.Object]place
	fields   map[field]place // values given on another line than their object's
	problems []fault
	damaged  map[*value.Object]bool // lines that could not be read to their end
}

type field struct {
	of   *value.Object
	name string
}

// A place is a line of the text.
type place struct {
	number int
	text   string
}

func (p place) String() string { return fmt.Sprintf("line %d (%s)", p.number, excerpt(p.text)) }

type fault struct {
	place
	what, fix string
}

func problemsOf(faults []fault) []value.Problem {
	slices.SortStableFunc(faults, func(a, b fault) int { return cmp.Compare(a.number, b.number) })
	var problems []value.Problem
	for _, f := range faults {
		problems = append(problems, value.Problem{Where: f.String(), What: f.what, Fix: f.fix})
	}
	return problems
}

// Parse reads the documents in text, each of one of kinds. It returns the
// problems that belong to no document. Those inside a document come from its
// Onto, together with the ones that only show against the object.
//
// Line ends, blank lines, trailing spaces, code fences and the width of an
// indent make no difference: a line belongs to the nearest line above it that
// is indented less.
func Parse(kinds []*catalog.Collection, text string) ([]*Document, []value.Problem) {
	p := parser{}
	for _, c := range kinds {
		p.kinds = append(p.kinds, formOf(c))
	}
	for i, line := range strings.Split(unixLines(text), "\n") {
		body := strings.TrimSpace(line)
		if body == "" || strings.HasPrefix(body, "```") || strings.HasPrefix(body, "~~~") {
			continue
		}
		p.apart = i > p.at.number
		p.at, p.margin = place{i + 1, body}, line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
		p.line(&scanner{text: body})
		if !utf8.ValidString(body) {
			p.fail("the line is not valid UTF-8", `send the text as UTF-8; write half of a surrogate pair as \uD800, in quotes`)
		}
	}
	if len(p.docs)+len(p.stray) == 0 {
		return nil, []value.Problem{{What: "the document is empty", Fix: p.headerFix()}}
	}
	return p.docs, problemsOf(p.stray)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func unixLines(text string) string { return lineEnds.Replace(strings.TrimPrefix(text, "\uFEFF")) }

type parser struct {
	kinds []*form
	docs  []*Document
	stray []fault

	doc    *Document // nil before a header, and after one that could not be read
	open   []opened  // the header, then each line that the next one may belong to
	at     place
	margin string
	apart  bool // a blank line or a fence comes just before
}

type opened struct {
	form   *form // nil for a line that was not understood, whose own lines are skipped
	obj    *value.Object
	margin string
}

func (p *parser) fail(what, fix string) {
	if p.doc == nil {
		p.stray = append(p.stray, fault{p.at, what, fix})
		return
	}
	p.doc.problems = append(p.doc.problems, fault{p.at, what, fix})
}

// width counts a tab as one level.
func width(margin string) int {
	return len([]rune(margin)) + strings.Count(margin, "\t")*(len(indent)-1)
}

func (p *parser) line(sc *scanner) {
	for len(p.open) > 1 && width(p.open[len(p.open)-1].margin) >= width(p.margin) {
		p.open = p.open[:len(p.open)-1]
	}
	ahead := *sc
	_, isOption := ahead.label()
	word := ""
	if !isOption {
		word = sc.word()
	}
	if kind := p.kindOpenedBy(word); kind != nil && (p.doc == nil || p.open[len(p.open)-1].form.openLine() == nil) {
		if p.doc == nil || p.doc.form.anywhere(word) == nil {
			p.header(kind, sc)
			return
		}
		if p.apart && len(p.open) == 1 {
			p.fail("this may be a line of the "+p.doc.form.keyword+" or a new document", "remove the blank line above it, or give each document as its own text")
		}
	}
	if p.doc == nil {
		if len(p.stray) == 0 {
			p.fail("a document must start with its header", p.suggestKind(word))
		}
		return
	}
	switch parent := p.open[len(p.open)-1]; {
	case parent.form == nil:
	case isOption:
		p.parts(parent.form, parent.obj, sc, nil)
	default:
		p.child(parent, word, sc)
	}
}

func (p *parser) kindOpenedBy(word string) *form {
	for _, kind := range p.kinds {
		if word != "" && value.Fold(word) == value.Fold(kind.keyword) {
			return kind
		}
	}
	return nil
}

func (p *parser) headerFix() string {
	var shapes []string
	for _, kind := range p.kinds {
		shapes = append(shapes, kind.keyword+" "+Pattern(kind.c))
	}
	return "start with " + strings.Join(shapes, " or ")
}

func (p *parser) suggestKind(word string) string {
	var names []string
	for _, kind := range p.kinds {
		names = append(names, kind.keyword)
	}
	return suggest(word, names, p.headerFix())
}

func suggest(word string, known []string, otherwise string) string {
	if near, ok := value.Nearest(word, known); ok && word != "" {
		return "did you mean " + near + "?"
	}
	return otherwise
}

func (p *parser) header(f *form, sc *scanner) {
	p.doc, p.open = nil, nil
	atoms, ok := splitRef(sc.ref(), len(f.c.Parts()))
	if n := len(f.c.Scope); ok && len(atoms) == n+1 && atoms[n] == (atom{text: newKey}) {
		atoms = atoms[:n]
	}
	if !ok || len(atoms) != len(f.c.Parts()) && len(atoms) != len(f.c.Scope) {
		p.fail("the header does not name one "+f.keyword, "write "+f.keyword+" "+Pattern(f.c))
		return
	}
	root := &value.Object{}
	p.doc = &Document{
		Ref: refOf(f.c, atoms), form: f, root: root,
		places: map[*value.Object]place{root: p.at}, fields: map[field]place{}, damaged: map[*value.Object]bool{},
	}
	p.docs, p.open = append(p.docs, p.doc), []opened{{form: f, obj: root}}
	p.parts(f, root, sc, nil)
}

// ref reads a header's ref, up to its title or its first option.
func (sc *scanner) ref() string {
	sc.more()
	start := sc.at
	for sc.more() && sc.text[sc.at] != ':' {
		ahead := *sc
		if _, isOption := ahead.label(); isOption && (sc.at == start || unicode.IsSpace(rune(sc.text[sc.at-1]))) {
			break
		}
		if sc.text[sc.at] == '"' {
			if _, problem := sc.quoted(); problem == nil {
				continue
			}
		}
		sc.at++
		sc.until(func(r rune) bool { return r == ':' || r == '"' || unicode.IsSpace(r) })
	}
	return strings.TrimSpace(sc.text[start:sc.at])
}

// lineOpenedBy returns the kind of line under f that starts with word.
func (f *form) lineOpenedBy(word string) *form {
	for _, sub := range f.lines {
		if sub.keyword == word || sub.verbs[word] {
			return sub
		}
	}
	for _, sub := range f.lines {
		if word != "" && slices.Contains([]string{value.Fold(sub.keyword), value.Fold(sub.c.Name)}, value.Fold(word)) {
			return sub
		}
	}
	return nil
}

// openLine returns the kind of line under f that any word may start, or nil. f may be nil.
func (f *form) openLine() *form {
	if f == nil || len(f.lines) != 1 || !f.lines[0].anyVerb {
		return nil
	}
	return f.lines[0]
}

func (f *form) openers() (words []string) {
	for _, sub := range f.lines {
		for _, verb := range sub.main.word.enum() {
			if sub.verbs[verb] {
				words = append(words, verb)
			}
		}
		if sub.verbs == nil {
			words = append(words, sub.keyword)
		}
	}
	return words
}

func (s *slot) enum() []string {
	if s == nil {
		return nil
	}
	return s.words
}

// anywhere returns the kind of line, at any depth under f, that starts with word.
func (f *form) anywhere(word string) *form {
	if sub := f.lineOpenedBy(word); sub != nil {
		return sub
	}
	for _, sub := range f.lines {
		if found := sub.anywhere(word); found != nil {
			return found
		}
	}
	return nil
}

func (p *parser) child(parent opened, word string, sc *scanner) {
	f, line := parent.form.lineOpenedBy(word), &value.Object{}
	if open := parent.form.openLine(); f == nil && open != nil && open.isVerb(word) && !sc.atProse() {
		f = open
	}
	if f == nil {
		f = p.unknown(parent, word)
		p.doc.damaged[line], p.doc.places[line] = true, p.at
		if f != nil {
			p.parts(f, line, sc, nil)
		}
		p.open = append(p.open, opened{f, line, p.margin})
		return
	}
	if p.mixed(parent) && p.doc.form.count(word) > 1 {
		p.fail("tabs and spaces are mixed, so its place is unclear", "indent with two spaces for each level")
	}
	if f.isVerb(word) {
		line.Set(f.main.word.name, word)
	}
	parent.obj.Set(f.c.Field, append(parent.obj.List(f.c.Field), line))
	p.doc.places[line], p.open = p.at, append(p.open, opened{f, line, p.margin})
	p.parts(f, line, sc, &f.main)
}

// atProse reports whether a bare word comes next. After a word that no enum
// vouches for, that is a remark such as "rest unchanged", and not a value.
func (sc *scanner) atProse() bool {
	ahead := *sc
	if !ahead.more() {
		return false
	}
	if _, isOption := ahead.label(); isOption {
		return false
	}
	word := ahead.word()
	return startsWithLetter(word) && !slices.Contains([]string{conditionWord, "yes", "no", "null"}, word)
}

// mixed reports whether this line and its parent are indented with both tabs and spaces.
func (p *parser) mixed(parent opened) bool {
	both := p.margin + parent.margin
	return strings.Contains(both, "\t") && strings.Contains(both, " ")
}

// count returns how many kinds of line, at any depth under f, start with word.
func (f *form) count(word string) (n int) {
	if f.lineOpenedBy(word) != nil {
		n++
	}
	for _, sub := range f.lines {
		n += sub.count(word)
	}
	return n
}

// unknown reports a line that cannot be where it is, and returns the kind that
// was likely meant, if any, so that the lines under it are still checked.
func (p *parser) unknown(parent opened, word string) *form {
	if meant := p.doc.form.anywhere(word); meant != nil {
		fix := "write it at the margin"
		if meant.parent.parent != nil {
			fix = "put it under its " + meant.parent.keyword + ", indented by two more spaces"
		}
		if strings.Contains(p.margin+parent.margin, "\t") {
			fix += "; a tab counts as two spaces"
		}
		p.fail(fmt.Sprintf("by its indent, this %s is under the %s", meant.keyword, parent.form.keyword), fix)
		return meant
	}
	if word == "" || strings.Trim(word, ".") == "" {
		p.fail("this is not a line of the "+p.doc.form.keyword, "a document is whole, with no remarks or gaps; to change a part, use edits")
		return nil
	}
	known, fix := parent.form.openers(), "no line goes under this "+parent.form.keyword+`; write \n for a line break in a value`
	if open := parent.form.openLine(); open != nil {
		fix = "write the " + open.keyword + " as one word, then its values in double quotes"
	} else if len(known) > 0 {
		fix = "a line here starts with " + some(known)
	}
	p.fail("no line starts with « "+excerpt(word)+" »", suggest(word, known, fix))
	near, _ := value.Nearest(word, known)
	return parent.form.lineOpenedBy(near)
}

// some lists names, as many as are worth reading.
func some(names []string) string {
	const most = 40
	if len(names) > most {
		return strings.Join(names[:most], ", ") + "…"
	}
	return strings.Join(names, ", ")
}
