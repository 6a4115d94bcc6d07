package catalog

import (
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// A Named is a connector's catalog under the connector's name, with what has been seen of its answers.
type Named struct {
	Name         string
	Catalog      *Catalog
	Seen         *Seen // may be nil
	Instructions string
	Helpers      string // ready-made lines that declare what the connector has beside its tools
	// LookedUp reports whether a model has had to ask for a tool or a collection, by its code name. It may be nil.
	LookedUp func(name string) bool
}

// A detail says how much a declaration spells out.
type detail struct {
	about   int  // bytes of a tool's description
	notes   int  // bytes of an argument's description
	all     bool // keep even the notes that only repeat a name, every value of an enum, and every return type
	args    int  // bytes of a tool's argument type, past which its nested objects are left out
	answers int  // the same for a return type, and for an object's read-only fields

	glossary *glossary // where long lines get a name; nil leaves them in place
}

// coveredAnswer bounds what has been seen of a tool's answers, where a collection's type tells it again.
const coveredAnswer = 120

var (
	compact  = detail{about: 110, notes: 70, args: 1500, answers: 420}
	complete = detail{about: 2500, notes: 600, all: true, args: 1 << 20, answers: 4000}
)

// within prints a type as deep as fits in size bytes.
func (d detail) within(size int, s *Schema, notes bool) string {
	p := printer{brief: !d.all}
	if notes {
		p.notes = d.notes
	}
	text := p.fresh().print(s)
	for p.depth = 3; p.depth > 0 && len(text) > size; p.depth-- {
		text = p.fresh().print(s)
	}
	return text
}

// answer prints a return type in about size bytes. Unlike an argument's, it may leave out fields.
func (d detail) answer(size int, s *Schema) string {
	if text := d.within(size, s, false); len(text) <= size {
		return text
	}
	return (&printer{brief: !d.all, depth: 1, width: size}).print(s)
}

func (d detail) printer() *printer { return &printer{notes: d.notes, brief: !d.all} }

// Declare returns a connector's whole typed API: its collections, then every tool.
func Declare(n Named) string { return defined{}.write(n.entries()...) }

// DeclarationFile returns the same API as a TypeScript .d.ts file, with nothing left out.
func DeclarationFile(all []Named) string {
	var out strings.Builder
	out.WriteString("declare const args: any;\ndeclare const world: { commit(): Promise<void>; [connector: string]: any };\n")
	for _, n := range all {
		code := CodeName(n.Name)
		fmt.Fprintf(&out, "\ndeclare const %s: %[1]s.API;\ndeclare namespace %[1]s {\n", code)
		for _, c := range n.Catalog.Collections {
			fmt.Fprintf(&out, "  type %s = %s;\n", typeName(c.Name), n.objectType(c, complete))
		}
		if n.tables() != nil {
			out.WriteString("  " + rowsTerm.line())
		}
		out.WriteString("  interface API {\n")
		for _, t := range n.tables() {
			if len(t.Key) > 0 && n.Catalog.Tool(t.Name) == nil {
				fmt.Fprintf(&out, "    %s: %s;\n", t.Name, t.collectionType())
			}
		}
		for _, c := range n.Catalog.Collections {
			fmt.Fprintf(&out, "    %s: %s;\n", c.Name, n.methods(c, typeName(c.Name), complete))
		}
		for _, t := range n.Catalog.Tools {
			if about := comment(value.Shorten(oneLine(t.Description), complete.about)); about != "" {
				fmt.Fprintf(&out, "    /**%s\n", strings.TrimPrefix(about, " /*"))
			}
			name := strings.Trim(n.Catalog.access(t), ".[]")
			if name == "new" { // bare, it would declare a constructor
				name = `"new"`
			}
			fmt.Fprintf(&out, "    %s(%s): %s;\n", name, parameter("a", t.Input, complete), n.returns(t, complete))
		}
		out.WriteString("  }\n}\n")
	}
	return out.String()
}

// declareTool returns a tool's line. Only a tool that can read has a return type.
func (n Named) declareTool(t *Tool, d detail) string {
	c := n.Catalog
	line := CodeName(n.Name) + c.access(t) + "(" + parameter("a", t.Input, d) + ")"
	if note, reads := n.readNote(t); reads {
		line += ": " + n.returns(t, d) + comment(note)
	} else if d.all && t.Output != nil {
		line += comment("writes; answers " + d.answer(d.answers, t.Output))
	}
	about := oneLine(t.Description)
	if !d.all {
		about = firstSentence(t.Description)
	}
	if about != "" && (d.all || !c.covered(t) && !repeatsName(about, t)) {
		line += " // " + value.Shorten(about, d.about)
	}
	return line + "\n"
}

// readNote reports whether a tool can read, and says when, unless that is always.
func (n Named) readNote(t *Tool) (note string, reads bool) {
	if note := n.statementNote(t); note != "" {
		return note, true
	}
	uses := n.Catalog.uses[t.Name]
	reading := filter(uses, func(u *use) bool { return u.read })
	var actions []string
	for _, u := range reading {
		if len(reading) < len(uses) && u.action != "" {
			actions = append(actions, u.action)
		}
	}
	if actions != nil {
		note = "writes, except " + strings.Join(actions, ", ")
	}
	return note, reading != nil
}

// repeatsName reports whether a description has no word beyond the names of the tool and its arguments.
func repeatsName(about string, t *Tool) bool {
	known := nounOf(split(t.Name + " " + strings.Join(t.Input.Props(), " ")))
	return !slices.ContainsFunc(nounOf(fillers.without(split(about))), func(word string) bool { return !slices.Contains(known, word) })
}

// access returns how a program reaches the tool: by its code name, unless another tool has that too.
func (c *Catalog) access(t *Tool) string {
	if value.Identifier(t.Name) {
		return "." + t.Name
	}
	code := CodeName(t.Name)
	if slices.ContainsFunc(c.Tools, func(other *Tool) bool { return other != t && CodeName(other.Name) == code }) {
		return "[" + value.Literal(t.Name) + "]"
	}
	return "." + code
}

// covered reports whether collections offer all that the tool does.
func (c *Catalog) covered(t *Tool) bool {
	return !slices.ContainsFunc(c.uses[t.Name], func(u *use) bool { return !c.explained[u.ref()] })
}

func parameter(name string, s *Schema, d detail) string {
	typ := d.within(d.args, s, true)
	if typ == "{}" {
		return ""
	}
	if len(s.Check(&value.Object{}, "")) == 0 {
		name += "?"
	}
	return name + ": " + typ
}

// answerTo returns the type of a tool's answers, or nil, and whether that is only as seen.
func (n Named) answerTo(t *Tool) (answer *Schema, seen bool) {
	if t.Output == nil && n.Seen != nil && n.Seen.Tools[t.Name] != nil {
		return n.Seen.Tools[t.Name].schema(), true
	}
	return t.Output, false
}

func (n Named) returns(t *Tool, d detail) string {
	answer, seen := n.answerTo(t)
	switch {
	case answer == nil:
		return "Promise<any>"
	case !seen:
		return "Promise<" + d.answer(d.answers, answer) + ">"
	case !d.all && n.Catalog.covered(t):
		d.answers = coveredAnswer
	}
	return "Promise<" + d.answer(d.answers, answer) + ">" + comment("as seen")
}

// methods returns what a collection offers. typ names the type of its objects.
func (n Named) methods(c *Collection, typ string, d detail) string {
	var methods []string
	if c.List != nil {
		all := "all(" + parameter("q", n.Catalog.query(c), d) + "): Promise<" + typ + "[]>"
		if p := c.List.Paging; p != nil && slices.Concat(p.Cursor, p.Page, p.Offset) != nil {
			all += comment("one call per page")
		}
		if n.Catalog.useOf(c.List).narrowed {
			all += comment("only what " + refOf(c.List.Tool, c.List.Action) + " gives")
		}
		methods = append(methods, all)
	}
	if c.Folder != nil {
		key := c.Key[len(c.Key)-1].Name
		methods = append(methods, "all("+parameter("q", c.FolderQuery(), d)+"): Promise<{"+key+": string}[]>"+comment("files under a folder"))
	}
	methods = append(methods, "get(key: "+keyType(c)+"): Promise<"+typ+">")
	if c.Create != nil {
		methods = append(methods, "create(o: "+createType(c, typ)+"): Promise<"+typ+">")
	}
	if c.Delete != nil {
		methods = append(methods, "delete(key: "+keyType(c)+" | "+typ+"): Promise<void>")
	}
	return braces(methods)
}

// query returns what .all() takes: the scope, and the list's own filters.
func (c *Catalog) query(col *Collection) *Schema {
	op := col.List
	u := c.useOf(op)
	var handled [][]string
	props, required := &value.Object{}, []any{}
	for _, arg := range op.Args {
		props.Set(arg.Name, arg.Schema.rawOrAny())
		if handled = append(handled, arg.Path); fieldNamed(col.Optional, arg.Name) == nil {
			required = append(required, arg.Name)
		}
	}
	for _, p := range u.params {
		name := p.path[0]
		if !op.Paging.drives(p) && !slices.ContainsFunc(handled, func(path []string) bool { return slices.Equal(path, p.path) }) {
			props.Set(name, u.tool.Input.Prop(name).rawOrAny())
		}
	}
	for _, name := range op.Needs {
		required = append(required, name)
	}
	return subschema(u.tool.Input.root, value.Of("type", "object", "properties", props, "required", required, "additionalProperties", false))
}

func (c *Catalog) useOf(op *Op) *use {
	return find(c.uses[op.Tool], func(u *use) bool { return u.action == op.Action })
}

func (s *Schema) rawOrAny() *value.Object {
	if s == nil {
		return &value.Object{}
	}
	return s.raw
}

func keyType(c *Collection) string {
	parts := c.Parts()
	if len(parts) == 1 && c.Optional == nil {
		if typ := parts[0].Schema.Type(); c.Title == "" || parts[0].Schema.Allows("string") {
			return typ
		}
		return parts[0].Schema.Type() + " | string"
	}
	members := make([]string, len(parts))
	for i, part := range parts {
		members[i] = member(part.Name, false, part.Schema.Type())
	}
	for _, part := range c.Optional {
		members = append(members, member(part.Name, true, part.Schema.Type()))
	}
	return braces(members)
}

// createArgs returns what a new object must be given.
func (c *Collection) createArgs() []Arg {
	return filter(c.Create.Args, func(arg Arg) bool {
		given := arg.From == FromID || arg.From == FromField
		return given && arg.Required && c.LinesIn(arg.Name) == nil
	})
}

// createType spells out what a new object needs, and leaves the rest to its type.
func createType(c *Collection, typ string) string {
	var members []string
	rest := len(c.Fields) + len(c.Lines)
	for _, arg := range c.createArgs() {
		if c.FieldNamed(arg.Name) != nil {
			rest--
		}
		members = append(members, member(arg.Name, false, compact.within(200, arg.Schema, false)))
	}
	for _, part := range c.Optional {
		members = append(members, member(part.Name, true, part.Schema.Type()))
	}
	switch partial := "Partial<" + typ + ">"; {
	case members == nil:
		return partial
	case rest > 0:
		return braces(members) + " & " + partial
	}
	return braces(members)
}

// objectType writes an object in its written form, then the fields that can only be read.
func (n Named) objectType(c *Collection, d detail) string {
	answer, seen := n.objectAnswer(c)
	members, extra := c.members(answer, d)
	if extra == nil && answer == nil && c.Body == "" && len(c.Fields) == 0 {
		members = append(members, "[k: string]: any")
	}
	typ := braces(append(members, extra...))
	if seen && extra != nil {
		typ += comment("as seen")
	}
	return typ
}

// objectAnswer returns the type of an object as it is read, or nil, and whether that is only as seen.
func (n Named) objectAnswer(c *Collection) (answer *Schema, seen bool) {
	answer = n.Catalog.answerOf(c)
	if answer == nil && n.Seen != nil && n.Seen.Collections[c.Name] != nil {
		return n.Seen.Collections[c.Name].schema(), true
	}
	return answer, false
}

// answerOf returns the schema of one object, as a read's output schema gives it, or nil.
func (c *Catalog) answerOf(col *Collection) *Schema {
	for _, op := range []*Op{col.Get, col.List} {
		if op == nil || col.Body != "" {
			continue
		}
		s := c.Tool(op.Tool).Output
		for _, step := range op.Result {
			s = s.Prop(step)
		}
		if op == col.List || op.Batch != nil {
			s = s.Items()
		}
		if len(s.Props()) > 0 {
			return s
		}
	}
	return nil
}

// changes reports whether some tool changes a field.
func (c *Collection) changes(f *Field) bool {
	return slices.ContainsFunc(c.Updates, func(op *Op) bool { return op.Takes(f.Name) != nil || op.Sets.Has(f.Name) })
}

// members returns the written form's members, and those that only answer shows.
func (c *Collection) members(answer *Schema, d detail) (written, extra []string) {
	var names []string
	for _, f := range appendNew(c.Parts(), c.Fields...) {
		made := c.Create.Takes(f.Name)
		present := made != nil && made.Required || c.Field == "" && (c.PartNamed(f.Name) != nil || answer.Requires(f.Name))
		text := member(f.Name, !present, d.within(d.args/2, f.Schema, true)) + d.printer().note(f.Schema)
		if !c.changes(f) {
			text = "readonly " + text
		}
		written, names = append(written, text), append(names, f.Name)
	}
	for _, lines := range c.Lines {
		optional := c.Field != "" // a new line is written without its own
		written = append(written, member(lines.Field, optional, lines.linesType(answer.Prop(lines.Field).Items(), d)))
		names = append(names, lines.Field)
	}
	return written, readOnly(answer, names, c.Field != "", d)
}

func (c *Collection) linesType(answer *Schema, d detail) string {
	typ := listOf((&printer{}).choices(c.Item, 0))
	if c.Item == nil {
		d.answers /= 3
		written, extra := c.members(answer, d)
		typ = braces(append(written, extra...))
		if d.glossary != nil && len(typ) >= minNamedLines {
			typ = d.glossary.define(c.Name, typ).name
		}
		typ += "[]"
	}
	return typ + comment(c.abilities())
}

// abilities says what can be done to lines.
func (c *Collection) abilities() string {
	var can []string
	for _, ability := range []struct {
		name string
		has  bool
	}{{"add", c.Create != nil}, {"edit", len(c.Updates) > 0}, {"remove", c.Delete != nil}, {"reorder", c.Reorder != nil || c.Move != nil}} {
		if ability.has {
			can = append(can, ability.name)
		}
	}
	if len(can) == 1 {
		can[0] += " only"
	}
	if c.Item != nil && keyWords[nounOf(split(c.ItemName)).head()]&(given|byCode) != 0 {
		can[0] = "each a " + c.ItemName + ": " + can[0]
	}
	return strings.Join(can, ", ")
}

// readOnly returns the members of answer that are not among names. Those past the detail's size are only named.
func readOnly(answer *Schema, names []string, optional bool, d detail) []string {
	props := filter(answer.Props(), func(name string) bool { return !slices.Contains(names, name) })
	var members []string
	size := 0
	for i, name := range props {
		typ := d.within(d.answers/5, answer.Prop(name), false)
		if len(typ) > d.answers/5 {
			typ = "any"
		}
		if size += len("readonly : ; ") + len(name) + len(typ); size > d.answers {
			return append(members, anyOthers(props[i:], d.answers/2))
		}
		members = append(members, "readonly "+member(name, optional || !answer.Requires(name), typ))
	}
	return members
}
