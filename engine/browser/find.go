package browser

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mcpdelta/engine/value"
)

// A query asks for one element.
type query struct {
	label string
	noun  string                // what is wanted, for an error: a field, a button or link
	kinds []func(*element) bool // best first
	// loose lets a part of the label stand for it: Email for "Email address".
	// What is pressed is never found so, or Delete would press "Delete all".
	loose bool
	where
}

// A where tells apart elements that have the same label.
type where struct {
	in  string // text in the same row, item or section
	nth int    // counted from 1; 0 when not given
}

// A missing is the error for an element that is not there, and may yet appear.
type missing struct{ value.Problem }

// find returns the one element of the page that q means.
func (q query) find(page *element) (*element, error) {
	found := q.labelled(page)
	if len(found) == 0 {
		return nil, q.missing(page)
	}
	if q.in != "" {
		all := found
		if found = within(page, q.in, all); len(found) == 0 {
			return nil, missing{value.Problem{What: fmt.Sprintf("no « %s » is in a row or section with « %s »", q.label, q.in), Fix: "there is " + describe(all)}}
		}
	}
	if q.nth > len(found) {
		return nil, missing{value.Problem{What: fmt.Sprintf("there is no « %s » number %d", q.label, q.nth), Fix: "there is " + describe(found)}}
	}
	if q.nth > 0 {
		return found[q.nth-1], nil
	}
	// Links to one place are one choice.
	if slices.ContainsFunc(found[1:], func(e *element) bool {
		return e.url != found[0].url || !strings.Contains(strings.TrimRight(e.url, "#"), "/")
	}) {
		return nil, value.Problem{
			What: fmt.Sprintf("« %s » fits %d elements: %s", q.label, len(found), describe(found)),
			Fix:  `give the whole label, or add { in: "text of its row or section" } or { nth: 1 }`,
		}
	}
	return found[0], nil
}

// labelled returns the elements whose label fits best.
func (q query) labelled(page *element) []*element {
	wanted := normal(q.label)
	fits := []func(label string) bool{
		func(label string) bool { return normal(label) == wanted },
		func(label string) bool {
			return letters(wanted) != "" && letters(label) == letters(wanted) && hasWords(label, wanted)
		}, // "Inbox (3)", "Next →"
	}
	if q.loose {
		fits = append(fits, func(label string) bool { return hasWords(label, wanted) })
	}
	for _, fit := range fits {
		for _, kind := range q.kinds {
			if found := innermost(page.all(func(e *element) bool { return kind(e) && fit(e.label()) })); len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

func letters(text string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), " "))
}

// hasWords reports whether text holds the whole words of part, in order: Ana is not in Anabel.
func hasWords(text, part string) bool {
	spaced := func(text string) string {
		words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		return " " + strings.Join(words, " ") + " "
	}
	return strings.TrimSpace(spaced(part)) != "" && strings.Contains(spaced(text), spaced(part))
}

// innermost drops each element that holds the next. They come in the page's order.
func innermost(elements []*element) (kept []*element) {
	for i, e := range elements {
		if i+1 == len(elements) || !e.holds(elements[i+1]) {
			kept = append(kept, e)
		}
	}
	return kept
}

// anchors returns the elements that say text: exactly if any does, or else among other words.
func anchors(page *element, text string) []*element {
	if exact := page.all(func(e *element) bool { return e.name != "" && normal(e.name) == normal(text) }); len(exact) > 0 {
		return innermost(exact)
	}
	return innermost(page.all(func(e *element) bool { return hasWords(e.name, text) }))
}

// itemRoles are the elements that hold one thing and its controls.
var itemRoles = []string{"row", "listitem", "article", "group", "radiogroup", "form", "dialog", "alertdialog", "region", "tabpanel", "navigation"}

// within returns the candidates that belong with text.
func within(page *element, text string, candidates []*element) []*element {
	var near []*element
	for _, anchor := range anchors(page, text) {
		near = append(near, around(anchor, candidates)...)
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(e *element) bool { return !slices.Contains(near, e) })
}

// around looks outward from anchor, and stops at the edge of its item: if Ana's
// row has no Delete, the answer is none, and not the next row's.
func around(anchor *element, candidates []*element) []*element {
	heldBy := func(holders ...*element) []*element {
		return slices.DeleteFunc(slices.Clone(candidates), func(e *element) bool {
			return !slices.ContainsFunc(holders, func(holder *element) bool { return holder.holds(e) })
		})
	}
	for at := anchor; at != nil; at = at.parent {
		if found := heldBy(at.section()...); len(found) > 0 || at.is(itemRoles...) || at.role == "heading" && at.sibling(1) != nil {
			return found
		}
		if at.parent == nil {
			break
		}
		// A twin with words of its own is another card of the same list.
		for _, other := range at.parent.children {
			if other != at && other.role == at.role && len(heldBy(other)) > 0 && other.hasProse() && len(at.all((*element).isLeaf)) > 1 {
				return nil
			}
		}
	}
	return nil
}

func (e *element) isLeaf() bool { return len(e.children) == 0 }

// hasProse reports whether e holds text outside its controls.
func (e *element) hasProse() bool {
	return !e.isControl() && (e.name != "" || slices.ContainsFunc(e.children, (*element).hasProse))
}

// section returns e and, for a heading, what follows it up to the next of its rank.
func (e *element) section() []*element {
	if e.role != "heading" {
		return []*element{e}
	}
	rest := e.parent.children[slices.Index(e.parent.children, e):]
	if end := slices.IndexFunc(rest[1:], func(next *element) bool { return next.role == "heading" && next.level <= e.level }); end >= 0 {
		return rest[:end+1]
	}
	return rest
}

func (q query) missing(page *element) error {
	var labels []string
	for _, e := range page.all(q.kinds[0]) {
		if label := e.label(); label != "" && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	fix := "there is none; see the page with read()"
	if len(labels) > 0 {
		fix = "there is " + listed(labels, strconv.Quote)
	}
	if near, ok := value.Nearest(q.label, labels); ok {
		fix = fmt.Sprintf("did you mean %q? · %s", near, fix)
	}
	return missing{value.Problem{What: fmt.Sprintf("no %s « %s »", q.noun, q.label), Fix: fix}}
}

// describe names elements by what tells them apart.
func describe(elements []*element) string {
	return listed(elements, func(e *element) string {
		text := fmt.Sprintf("%s %q", e.role, short(e.label()))
		for at := e.parent; at != nil && at.parent != nil; at = at.parent {
			if at.is(itemRoles...) {
				return fmt.Sprintf("%s in %q", text, short(at.label()))
			}
		}
		return text
	})
}

func short(text string) string { return value.Shorten(text, 60) }

func listed[T any](items []T, name func(T) string) string {
	const most = 20
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, name(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(names, ", ")
}
