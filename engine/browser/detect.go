package browser

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// An action is a tool, and the names of the arguments that a helper fills. A name is empty if the tool has no such argument.
type action struct {
	tool    *catalog.Tool
	element string // the element's reference in the snapshot
	about   string // the element, for people
	input   string // the URL, the text, the options, the key or the answer to a dialog
	page    string // the id of the page, where the tool requires one
}

// A role is the evidence for one action: a word in the tool's name, and its arguments.
type role struct {
	words   []string // best first
	element bool
	inputs  []string // what the input may be called; none if it takes no input
}

var (
	elementNames = []string{"target", "ref", "uid", "elementref", "elementid", "nodeid"}
	pageNames    = []string{"pageid", "tabid"}
)

// Detect returns the browser that a catalog's tools amount to, or nil. It takes
// tools to go to a URL, to take a snapshot, and to click and type on an element of it.
func Detect(c *catalog.Catalog) *Browser {
	b := &Browser{
		navigate: role{words: []string{"navigate", "goto", "visit"}, inputs: []string{"url"}}.in(c),
		patience: 2 * time.Second,
	}
	if b.navigate == nil { // most connectors stop here
		return nil
	}
	b.snapshot = role{words: []string{"snapshot"}}.in(c)
	b.click = role{words: []string{"click"}, element: true}.in(c)
	b.enter = role{words: []string{"type", "fill"}, element: true, inputs: []string{"text", "value"}}.in(c)
	b.choose = role{words: []string{"select"}, element: true, inputs: []string{"values", "value", "options", "option"}}.in(c)
	b.key = role{words: []string{"press", "key"}, inputs: []string{"key"}}.in(c)
	b.dialog = role{words: []string{"dialog"}, inputs: []string{"accept", "action"}}.in(c)
	b.pages = role{words: []string{"pages", "tabs"}}.in(c)
	if b.snapshot == nil || b.click == nil || b.enter == nil || b.snapshot.page != "" && b.pages == nil {
		return nil
	}
	return b
}

// in returns the tool that plays the role and requires nothing else. Of several,
// the shortest name is the plainest: click before double_click.
func (r role) in(c *catalog.Catalog) (best *action) {
	for _, word := range r.words {
		for _, tool := range c.Tools {
			if a := r.playedBy(tool, word); a != nil && (best == nil || len(tool.Name) < len(best.tool.Name)) {
				best = a
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

var nameWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

func (r role) playedBy(tool *catalog.Tool, word string) *action {
	if !strings.Contains(strings.ToLower(tool.Name), word) ||
		!slices.ContainsFunc(nameWord.FindAllString(tool.Name, -1), func(w string) bool { return strings.EqualFold(w, word) }) {
		return nil
	}
	a := &action{tool: tool, input: argument(tool, r.inputs)}
	if page := argument(tool, pageNames); tool.Input.Requires(page) {
		a.page = page
	}
	if r.element {
		a.element, a.about = argument(tool, elementNames), argument(tool, []string{"element"})
	}
	filled := []string{a.element, a.about, a.input, a.page}
	unfilled := slices.ContainsFunc(tool.Input.Required(), func(name string) bool { return !slices.Contains(filled, name) })
	if unfilled || r.element && a.element == "" || len(r.inputs) > 0 && a.input == "" {
		return nil
	}
	return a
}

// argument returns the tool's argument that has the first of the folded names, or "".
func argument(tool *catalog.Tool, names []string) string {
	for _, name := range names {
		for _, prop := range tool.Input.Props() {
			if value.Fold(prop) == name {
				return prop
			}
		}
	}
	return ""
}
