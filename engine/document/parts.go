package document

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mcpdelta/engine/value"
)

// A reading is the rest of one line, on its way into an object.
type reading struct {
	*parser
	*scanner
	form  *form
	obj   *value.Object
	group *group // where the next value without a name goes; nil if nowhere
	given int    // how many values the group has had
}

// parts reads what follows a line's keyword into obj.
func (p *parser) parts(f *form, obj *value.Object, sc *scanner, main *group) {
	r := reading{parser: p, scanner: sc, form: f, obj: obj, group: main}
	if p.doc.damaged[obj] {
		r.group = &group{values: f.main.values}
	}
	for sc.more() {
		if problem := r.part(); problem != nil {
			p.fail(problem.What, problem.Fix)
			p.doc.damaged[obj] = true
			return
		}
	}
}

// part reads one part of the line. After a problem that it returns, the rest
// of the line cannot be read; other problems it reports itself.
func (r *reading) part() *value.Problem {
	if r.skip(":") || r.skip("//") {
		return r.title()
	}
	wantsName := r.group == &r.form.main && r.form.name != nil && !r.obj.Has(r.form.name.name)
	if label, ok := r.label(); ok {
		if wantsName && r.form.option(label) == nil {
			r.set(r.form.name, atom{label, true}.as(r.form.name.schema))
			return nil
		}
		return r.option(label)
	}
	if wantsName {
		problem := r.read(r.form.name)
		_ = r.more() && r.skip("=")
		return problem
	}
	ahead := *r.scanner
	if r.form.condition.word != nil && ahead.word() == conditionWord && ahead.atSpace() {
		*r.scanner, r.group, r.given = ahead, &r.form.condition, 0
		if !r.more() {
			return &value.Problem{What: "nothing follows if", Fix: r.group.word.wordFix()}
		}
		return nil
	}
	return r.positional()
}

func (r *reading) positional() *value.Problem {
	g := r.group
	lacksWord := g != nil && g.word != nil && !r.obj.Has(g.word.name)
	if lacksWord && r.given == 0 && !r.atQuote() {
		if word := r.word(); word != "" {
			r.set(g.word, word)
			return nil
		}
	}
	if g == nil || r.given >= len(g.values) {
		fix := "put a value with spaces in double quotes"
		if r.form.title != nil {
			fix += "; a title follows a colon"
		}
		if labels := r.form.labels(); len(labels) > 0 {
			fix += "; options are key=value: " + some(labels)
		}
		return &value.Problem{What: "« " + excerpt(r.rest()) + " » has no place on this line", Fix: fix}
	}
	r.given++
	return r.read(g.values[r.given-1])
}

func (r *reading) option(label string) *value.Problem {
	if s := r.form.option(label); s != nil {
		return r.read(s)
	}
	fix := "its options are " + some(r.form.labels())
	if r.group != nil && r.given < len(r.group.values) {
		fix = "if it is a value, put it in double quotes; " + fix
	}
	r.fail("no field « "+excerpt(label)+" » in this "+r.form.keyword, suggest(label, r.form.labels(), fix))
	r.doc.damaged[r.obj] = true
	_, problem := r.value(&slot{})
	return problem
}

func (r *reading) title() *value.Problem {
	if !r.more() {
		return nil
	}
	if r.form.title == nil {
		fix := "remove it"
		if len(r.form.main.values) > 0 {
			fix = "write " + r.form.keyword + ` "its ` + r.form.main.values[0].label + `"`
		}
		return &value.Problem{What: "this " + r.form.keyword + " takes no title or remark", Fix: fix}
	}
	text := r.rest()
	if strings.ContainsFunc(text, func(c rune) bool { return c != '\t' && unicode.IsControl(c) }) {
		return &value.Problem{What: "the title holds a control character", Fix: `remove it, or quote the title and write it as \u0000`}
	}
	if a, ok := r.quotedToTheEnd(); ok {
		text = a.text
	} else if option := r.form.optionEnding(text); option != nil {
		return &value.Problem{What: option.label + "= comes after the title, and would be part of it", Fix: "write options before the title, or put the title in double quotes"}
	}
	r.scanner.at = len(r.text)
	r.set(r.form.title, text)
	return nil
}

func (r *reading) quotedToTheEnd() (atom, bool) {
	if !strings.HasPrefix(r.rest(), `"`) {
		return atom{}, false
	}
	a, problem := r.quoted()
	return a, problem == nil && !r.more()
}

var finalOption = regexp.MustCompile(`\s([\w-]+)=(?:"[^"]*"|\S+)$`)

// optionEnding returns the option that a title seems to end with, or nil.
func (f *form) optionEnding(title string) *slot {
	if !strings.Contains(title, "=") {
		return nil
	}
	if m := finalOption.FindStringSubmatch(title); m != nil {
		return f.option(m[1])
	}
	return nil
}

func (r *reading) read(s *slot) *value.Problem {
	v, problem := r.value(s)
	if problem == nil {
		r.set(s, v)
	}
	return problem
}

func (r *reading) set(s *slot, v any) {
	if r.obj.Has(s.name) {
		r.fail(s.label+" is given twice", "keep one")
	}
	if r.doc.places[r.obj].number != r.parser.at.number {
		r.doc.fields[field{r.obj, s.name}] = r.parser.at
	}
	r.obj.Set(s.name, v)
}

// option returns the slot that a key stands for, in any case and with or without its "is".
func (f *form) option(key string) *slot {
	for _, fits := range []func(*slot) bool{
		func(s *slot) bool { return s.name == key },
		func(s *slot) bool { return s.label == key },
		func(s *slot) bool {
			folded := value.Fold(key)
			return folded != "" && (value.Fold(s.name) == folded || value.Fold(s.label) == folded)
		},
	} {
		if i := slices.IndexFunc(f.slots, fits); i >= 0 {
			return f.slots[i]
		}
	}
	return nil
}

// options returns the slots that have no place of their own.
func (f *form) options() []*slot {
	placed := slices.Concat([]*slot{f.name, f.title, f.main.word, f.condition.word}, f.main.values, f.condition.values)
	return slices.DeleteFunc(slices.Clone(f.slots), func(s *slot) bool {
		return slices.Contains(placed, s) || f.parent == nil && s.isKey
	})
}

func (f *form) labels() (labels []string) {
	for _, s := range f.options() {
		labels = append(labels, strings.Trim(s.label, `"`))
	}
	return labels
}
