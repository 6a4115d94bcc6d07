package browser

import (
	"cmp"
	"slices"
	"strings"
)

// normal spells a label without case, spare spaces, or the marks of a form around it.
func normal(label string) string {
	return strings.Trim(strings.ToLower(squeeze(label)), " *:")
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// label returns what a person would call e: its name, or else its own text, or
// for a field the text beside it.
func (e *element) label() string {
	if e.name != "" {
		return squeeze(e.name)
	}
	if !e.isField() {
		return e.words()
	}
	side := -1
	if e.is(toggleRoles...) {
		side = 1
	}
	for at := e; at != nil; at = at.parent {
		if beside := at.sibling(side); beside != nil {
			if len(beside.all((*element).isControl)) > 0 {
				break
			}
			return beside.words()
		}
		if at.parent == nil || len(at.parent.children) > 1 {
			break
		}
	}
	return ""
}

// words returns the text in e, on one line and with no marks.
func (e *element) words() string {
	if len(e.children) == 0 || e.isField() {
		return squeeze(e.name)
	}
	var parts []string
	for _, child := range e.children {
		parts = append(parts, child.words())
	}
	return cmp.Or(squeeze(strings.Join(parts, " ")), squeeze(e.name))
}

// lineRoles are the elements that read as one line, whatever they hold.
var lineRoles = []string{"paragraph", "heading", "listitem", "row", "cell", "gridcell", "columnheader", "rowheader"}

// render returns elements as text to read: a line for each block, a table's
// cells between bars, and controls in brackets.
func render(elements ...*element) string {
	var lines []string
	for line := range strings.SplitSeq(flow(elements, false), "\n") {
		if line = squeeze(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func flow(elements []*element, inLine bool) string {
	var out strings.Builder
	for i, e := range elements {
		// A field is shown with its label, so the label's own text is left out.
		isLabel := e.role == "text" && slices.ContainsFunc(elements[max(0, i-1):min(len(elements), i+2)], func(near *element) bool {
			return near.isField() && normal(near.label()) == normal(e.name)
		})
		if !isLabel {
			out.WriteString(e.text(inLine) + " ")
		}
	}
	return out.String()
}

func (e *element) text(inLine bool) string {
	switch {
	case e.role == "text":
		return squeeze(e.name)
	case e.isField():
		return "[" + strings.TrimRight(e.label(), " *:") + ": " + e.state() + "]"
	case e.isControl():
		return "[" + e.label() + "]"
	case e.role == "row" && len(e.children) > 0:
		cells := make([]string, len(e.children))
		for i, cell := range e.children {
			cells[i] = cell.text(true)
		}
		return "\n" + strings.Join(cells, " | ") + "\n"
	}
	text := flow(e.children, inLine || e.is(lineRoles...))
	if name := squeeze(e.name); len(e.children) == 0 || !e.is(lineRoles...) && !strings.Contains(e.words(), name) {
		text = name + "\n" + text
	}
	switch {
	case e.role == "heading":
		return "\n# " + squeeze(text) + "\n"
	case e.role == "listitem":
		return "\n- " + strings.TrimSpace(text) + "\n"
	case inLine || e.is("strong", "emphasis", "code", "time", "mark"):
		return strings.Trim(text, " \n")
	}
	return "\n" + text + "\n"
}

// state returns what a field holds. A password is not read back out of the page.
func (e *element) state() string {
	switch {
	case e.is(toggleRoles...) && e.checked:
		return "on"
	case e.is(toggleRoles...):
		return "off"
	case e.value != "" && secretLabel(e.label()):
		return "•••"
	case e.value != "":
		return squeeze(e.value)
	}
	var chosen []string
	for _, option := range e.options() {
		if option.checked {
			chosen = append(chosen, option.label())
		}
	}
	return strings.Join(chosen, ", ")
}

func (e *element) options() []*element {
	return e.all(func(e *element) bool { return e.role == "option" })
}
