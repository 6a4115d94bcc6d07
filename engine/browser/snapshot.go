package browser

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An element is a node of a page's accessibility tree.
type element struct {
	role  string // "text" for a run of text
	name  string // its label, or the text
	value string // a field's
	ref   string // what the connector's tools call it; empty if they cannot act on it
	url   string
	level int // a heading's

	checked, disabled, pointer bool

	parent   *element
	children []*element
}

// Servers write the tree as an indented outline, an element to a line, in one of two notations:
//
//	'- button "Send" [disabled] [ref=e4]'    a YAML list
//	'uid=1_4 button "Send" disabled'         the id first
var (
	listLine  = regexp.MustCompile(`^( *)- (.*)$`)
	listKey   = regexp.MustCompile(`^([\w/-]+)(?: ("(?:[^"\\]|\\.)*"|/.*?/))?((?: \[[^\]]*\])*)(?::(?: (.*))?)?$`)
	quotedKey = regexp.MustCompile(`^'((?:[^']|'')*)'(.*)$`)
	idLine    = regexp.MustCompile(`(?s)^( *)(?:uid=(\S+) ?|ignored|InlineTextBox)(\w*) ?(.*)$`)
	// In that notation nothing is escaped, so a label ends where only attributes follow.
	idLabel   = regexp.MustCompile(`(?s)^"(.*?)"((?: [a-z]+(?:=".*?")?)*)$`)
	attribute = regexp.MustCompile(`(?s)([a-z-]+)(?:="(.*?)"(?: |$)|=([^\]\s]*))?`)
)

// parseSnapshot returns the tree in a snapshot tool's answer, under a root of its own.
func parseSnapshot(answer string) *element {
	root := &element{role: "generic"}
	type open struct {
		*element
		indent int
	}
	stack := []open{{root, -1}}
	for indent, e := range outlineIn(answer) {
		for stack[len(stack)-1].indent >= indent {
			stack = stack[:len(stack)-1]
		}
		parent := stack[len(stack)-1].element
		stack = append(stack, open{e, indent})
		switch {
		case e.role == "/url":
			parent.url = e.value
		case e.role == "/placeholder" && parent.name == "":
			parent.name = e.value
		case !strings.HasPrefix(e.role, "/") && e.role != "listmarker":
			parent.add(e)
		}
	}
	return root
}

func (e *element) add(child *element) {
	child.parent, e.children = e, append(e.children, child)
}

func outlineIn(answer string) iter.Seq2[int, *element] {
	answer = strings.ReplaceAll(answer, "\r\n", "\n")
	if _, list, ok := strings.Cut(answer, "```yaml\n"); ok {
		list, _, _ = strings.Cut(list, "\n```")
		return listOutline(list)
	}
	if strings.Contains("\n"+answer, "\nuid=") {
		return idOutline(answer)
	}
	return listOutline(answer)
}

func listOutline(text string) iter.Seq2[int, *element] {
	return func(yield func(int, *element) bool) {
		for line := range strings.SplitSeq(text, "\n") {
			if m := listLine.FindStringSubmatch(line); m != nil {
				if e := listElement(m[2]); e != nil && !yield(len(m[1]), e) {
					return
				}
			}
		}
	}
}

func listElement(item string) *element {
	if m := quotedKey.FindStringSubmatch(item); m != nil {
		item = strings.ReplaceAll(m[1], "''", "'") + m[2]
	}
	m := listKey.FindStringSubmatch(item)
	if m == nil {
		return nil
	}
	e := &element{role: m[1], name: unquote(m[2])}
	e.setAttributes(m[3])
	switch text := unquote(m[4]); {
	case e.role == "text":
		e.name = text
	case e.isField() || strings.HasPrefix(e.role, "/"):
		e.value = text
	case text != "":
		e.add(&element{role: "text", name: text})
	}
	return e
}

func unquote(text string) string {
	if plain, err := strconv.Unquote(text); err == nil && strings.HasPrefix(text, `"`) {
		return plain
	}
	return text
}

func idOutline(text string) iter.Seq2[int, *element] {
	var lines []string
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		if idLine.MatchString(line) {
			lines = append(lines, line)
		} else if len(lines) > 0 { // a text with a line break
			lines[len(lines)-1] += "\n" + line
		}
	}
	return func(yield func(int, *element) bool) {
		for _, line := range lines {
			m := idLine.FindStringSubmatch(line)
			if m[2] != "" && m[3] != "InlineTextBox" && !yield(len(m[1]), idElement(m[2], m[3], m[4])) {
				return
			}
		}
	}
}

// nativeRoles are the browser's own roles that stand for a standard one.
var nativeRoles = map[string]string{
	"": "text", "statictext": "text", "linebreak": "text", "ignored": "generic", "labeltext": "generic", "legend": "generic",
	"date": "textbox", "datetime": "textbox", "inputtime": "textbox", "disclosuretriangle": "button",
}

func idElement(ref, role, rest string) *element {
	e := &element{ref: ref, role: strings.ToLower(role)}
	if standard, ok := nativeRoles[e.role]; ok {
		e.role = standard
	}
	if m := idLabel.FindStringSubmatch(rest); m != nil {
		e.name, rest = m[1], m[2]
	}
	e.setAttributes(rest)
	return e
}

func (e *element) setAttributes(text string) {
	for _, m := range attribute.FindAllStringSubmatch(text, -1) {
		switch setting := m[2] + m[3]; m[1] {
		case "ref":
			e.ref = setting
		case "url":
			e.url = setting
		case "value":
			e.value = setting
		case "level":
			e.level, _ = strconv.Atoi(setting)
		case "checked", "selected":
			e.checked = setting == "" || setting == "true"
		case "disabled":
			e.disabled = true
		case "cursor":
			e.pointer = setting == "pointer"
		}
	}
}

var (
	textRoles   = []string{"textbox", "searchbox", "spinbutton", "slider"}
	listRoles   = []string{"combobox", "listbox"}
	toggleRoles = []string{"checkbox", "switch", "radio", "menuitemcheckbox", "menuitemradio"}
	buttonRoles = []string{"button", "link", "tab", "menuitem", "option", "treeitem"}
)

func (e *element) is(roles ...string) bool { return slices.Contains(roles, e.role) }

func (e *element) isField() bool {
	return e.is(textRoles...) || e.is(listRoles...) || e.is(toggleRoles...)
}

func (e *element) isControl() bool { return e.isField() || e.is(buttonRoles...) }

// all returns e and everything in it that keep accepts, in the page's order.
// What a browser shows inside a text field is not part of the page.
func (e *element) all(keep func(*element) bool) (found []*element) {
	var visit func(*element)
	visit = func(e *element) {
		if keep(e) {
			found = append(found, e)
		}
		if !e.is(textRoles...) {
			for _, child := range e.children {
				visit(child)
			}
		}
	}
	visit(e)
	return found
}

func (e *element) holds(other *element) bool {
	for other != nil && other != e {
		other = other.parent
	}
	return other == e
}

// sibling returns the element that many places after e, or nil.
func (e *element) sibling(offset int) *element {
	if e.parent != nil {
		if i := slices.Index(e.parent.children, e) + offset; i >= 0 && i < len(e.parent.children) {
			return e.parent.children[i]
		}
	}
	return nil
}
