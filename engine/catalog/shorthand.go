package catalog

import (
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// This file writes declarations in shorthand, at about a third of the tokens of
// their types. It keeps every name that a program must spell, and the shape around it.

// Past these bounds, shorthand ends with "…".
const (
	shortEnum         = 48 // bytes
	shortOptional     = 12 // arguments of one object
	shortAnswer       = 7  // fields of an answer
	shortOthers       = 4  // fields of an object that no tool takes
	shortDepth        = 3
	shortNote         = 60  // bytes
	shortInstructions = 200 // bytes of a server's own
	// An answer with no more fields than this, around a list of objects, is only an envelope.
	envelopeFields = 4
)

func shortBraces(members []string) string { return "{" + strings.Join(members, ",") + "}" }

// firstOf returns at most count texts, then "…" if there are more.
func firstOf(texts []string, count int) []string {
	if len(texts) <= count {
		return texts
	}
	return append(texts[:count:count], "…")
}

// shortType is "" for a string, a number or a boolean.
func shortType(s *Schema, depth int) string {
	switch {
	case s.Enum() != nil:
		var choices []string
		for _, choice := range s.Enum() {
			choices = append(choices, oneLine(value.Text(choice)))
		}
		fit := len(choices)
		for fit > 1 && len(strings.Join(choices[:fit], "|")) > shortEnum {
			fit = min(fit-1, shortEnum)
		}
		return strings.Join(firstOf(choices, fit), "|")
	case s.Is("array") && s.Items().Is("number"):
		return "number[]"
	case s.Is("array"):
		return "[" + shortType(s.Items(), depth) + "]"
	case s.Is("object") && (depth >= shortDepth || s.Props() == nil):
		return "{…}"
	case s.Is("object"):
		return shortObject(s, depth+1)
	}
	return ""
}

func shortMember(name string, optional bool, typ string) string {
	text := strings.TrimSuffix(member(name, optional, ""), ": ")
	if typ == "" {
		return text
	}
	return text + ":" + typ
}

// shortObject writes every required member, and the first of the others. Those are not opened.
func shortObject(s *Schema, depth int) string {
	var members []string
	optional := 0
	for _, name := range s.Props() {
		prop := s.Prop(name)
		if s.Requires(name) {
			members = append(members, shortMember(name, false, shortType(prop, depth))+shortHint(prop))
		} else if optional++; optional <= shortOptional {
			members = append(members, shortMember(name, true, shortType(prop, shortDepth)))
		}
	}
	if optional > shortOptional {
		members = append(members, "…")
	}
	return shortBraces(members)
}

// shortHint is the part of a description that gives a format or a unit.
func shortHint(s *Schema) string {
	return comment(value.Shorten(tellingPart(oneLine(s.Description()), s), shortNote))
}

func shortArguments(s *Schema) string { return strings.TrimPrefix(shortObject(s, 1), "{}") }

// holdsObjects reports whether an answer is a list of objects, or an envelope around one.
func holdsObjects(s *Schema, depth int) bool {
	return s.Items().Props() != nil || len(enveloped(s, depth)) > 0
}

// enveloped returns the fields for which an object is only an envelope.
func enveloped(s *Schema, depth int) []string {
	if depth > maxShapeDepth || len(filter(s.Props(), s.Requires)) > envelopeFields {
		return nil
	}
	return filter(s.Props(), func(name string) bool { return holdsObjects(s.Prop(name), depth+1) })
}

// shortResult shows the way to an answer's objects, and their first fields.
func shortResult(s *Schema, depth int) string {
	if s.Is("array") && depth <= maxShapeDepth {
		return "[" + shortResult(s.Items(), depth+1) + "]"
	}
	var members []string
	for _, name := range enveloped(s, depth) {
		members = append(members, shortMember(name, false, shortResult(s.Prop(name), depth+1)))
	}
	if members != nil {
		return shortBraces(members)
	}
	// What an answer always has comes first.
	for _, name := range appendNew(filter(s.Props(), s.Requires), s.Props()...) {
		members = append(members, shortMember(name, false, shortContainer(s.Prop(name))))
	}
	if members == nil {
		return ""
	}
	return shortBraces(firstOf(members, shortAnswer))
}

func shortContainer(s *Schema) string {
	switch {
	case s.Is("array"):
		return "[" + shortContainer(s.Items()) + "]"
	case s.Is("object"):
		return "{…}"
	}
	return ""
}

// shortTool returns a tool's line. It gives a description only where the name may not be enough.
func (n Named) shortTool(t *Tool) string {
	line := CodeName(n.Name) + n.Catalog.access(t) + "(" + shortArguments(t.Input) + ")"
	if note, reads := n.readNote(t); reads {
		answer, _ := n.answerTo(t)
		result := shortResult(answer, 0)
		if result == "" {
			result = "any"
		}
		line += ": " + result + comment(note)
	}
	about := firstSentence(t.Description)
	if !n.Catalog.isEveryday(t) && !repeatsName(about, t) {
		line += " // " + value.Shorten(about, shortNote)
	}
	return line + "\n"
}

// shortCollection returns a collection's line: its objects, then its methods.
func (n Named) shortCollection(c *Collection) string {
	answer, _ := n.objectAnswer(c)
	line := CodeName(n.Name) + "." + c.Name + ": " + c.shortFields(answer)
	if c.List != nil {
		line += " .all(" + shortArguments(n.Catalog.query(c)) + ")"
		if n.Catalog.useOf(c.List).narrowed {
			line += comment("only " + refOf(c.List.Tool, c.List.Action))
		}
	}
	if c.Folder != nil {
		line += " .all(" + shortArguments(c.FolderQuery()) + "): [{" + c.Key[len(c.Key)-1].Name + "}]" + comment("files at any depth")
	}
	key := c.shortKey()
	line += " .get(" + key + ")"
	if c.Create != nil {
		var required []string
		for _, arg := range c.createArgs() {
			required = append(required, shortMember(arg.Name, false, ""))
		}
		line += " .create(" + shortBraces(required) + ")"
	}
	if c.Delete != nil {
		line += " .delete(key)"
	}
	return line + "\n"
}

func (c *Collection) shortKey() string {
	var parts []string
	for _, part := range slices.Concat(c.Parts(), c.Optional) {
		parts = append(parts, shortMember(part.Name, slices.Contains(c.Optional, part), ""))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return shortBraces(parts)
}

// shortFields writes what a program can change of an object, then what it can only read.
func (c *Collection) shortFields(answer *Schema) string {
	var changed, fixed, names []string
	for _, f := range appendNew(slices.Clone(c.Key), c.Fields...) {
		text := shortMember(f.Name, false, shortType(f.Schema, 1)) + shortHint(f.Schema)
		if names = append(names, f.Name); c.changes(f) {
			changed = append(changed, text)
		} else {
			fixed = append(fixed, text)
		}
	}
	for _, lines := range c.Lines {
		item := shortType(lines.Item, 1)
		if lines.Item == nil {
			item = lines.shortFields(nil)
		}
		changed, names = append(changed, shortMember(lines.Field, false, "["+item+"]")+comment(lines.abilities())), append(names, lines.Field)
	}
	var others []string
	for _, name := range filter(answer.Props(), func(name string) bool { return !slices.Contains(names, name) && !isLink(name) }) {
		others = append(others, shortMember(name, false, shortContainer(answer.Prop(name))))
	}
	fixed = append(fixed, firstOf(others, shortOthers)...)
	if len(changed) == 0 || len(fixed) == 0 {
		return shortBraces(append(changed, fixed...))
	}
	return "{" + strings.Join(changed, ",") + "; readonly " + strings.Join(fixed, ",") + "}"
}

func isLink(name string) bool { return strings.HasSuffix(value.Fold(name), "url") }

// shortRows is rowsTerm in shorthand.
const shortRows = "// Tables are collections of rows: .all({column: value or list}?) .get(key) .create(row) .delete(key)\n"

func (n Named) shortTable(t Table) string {
	columns := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		typ := strings.TrimSuffix(c.Type, " | null")
		if typ == "string" || typ == "number" {
			typ = ""
		}
		columns[i] = shortMember(c.Name, false, typ)
		if target, refers := strings.CutPrefix(oneLine(c.Note), "→ "); refers {
			columns[i] += "→" + strings.TrimSuffix(target, ".id")
		} else {
			columns[i] += comment(oneLine(c.Note))
		}
	}
	if len(t.Key) == 0 {
		return "// " + CodeName(n.Name) + ", by SQL only: " + oneLine(t.SQL) + " " + shortBraces(columns) + "\n"
	}
	line := CodeName(n.Name) + "." + t.Name + ": " + shortBraces(columns)
	if !slices.Equal(t.Key, []string{"id"}) {
		line += " key " + oneLine(shortBraces(t.Key))
	}
	if t.SQL != t.Name {
		line += " // in SQL: " + oneLine(t.SQL)
	}
	return line + "\n"
}
