package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// Report returns what was inferred, in the form that corrects it in the config:
// reads, writes and collections. A tool with an action that writes is under
// writes, and its actions that read are under reads, as tool#action.
func (c *Catalog) Report() *value.Object {
	reads, writes, collections := []any{}, []any{}, []any{}
	for _, t := range c.Tools {
		if c.alwaysReads(t.Name) {
			reads = append(reads, t.Name)
			continue
		}
		writes = append(writes, t.Name)
		for _, u := range c.uses[t.Name] {
			if u.read && u.action != "" && u.writesWith == nil {
				reads = append(reads, u.ref())
			}
		}
	}
	for _, col := range c.Collections {
		collections = append(collections, col.report(true))
	}
	return value.Of("reads", reads, "writes", writes, "collections", collections)
}

func (c *Collection) report(top bool) *value.Object {
	ref := func(op *Op) any {
		if op == nil {
			return nil
		}
		return refOf(op.Tool, op.Action)
	}
	update := ref(find(c.Updates, func(op *Op) bool { return op.Sets == nil && !op.Presumed }))
	lines := []any{}
	for _, line := range c.Lines {
		lines = append(lines, line.report(false))
	}
	if top {
		return value.Of("name", c.Name, "list", ref(c.List), "get", ref(c.Get), "create", ref(c.Create), "update", update,
			"delete", ref(c.Delete), "key", namesOf(c.Key), "scope", namesOf(c.Scope), "lines", lines)
	}
	report := value.Of("name", c.Field, "list", ref(c.List), "add", ref(c.Create), "update", update, "remove", ref(c.Delete),
		"key", namesOf(c.Key), "lines", lines)
	for _, name := range []string{"key", "lines"} {
		if len(report.List(name)) == 0 {
			report.Delete(name)
		}
	}
	return report
}

func namesOf(fields []*Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// Inspect returns what was inferred and why, for people. grades holds what to say under each Write, by its Name.
func (c *Catalog) Inspect(grades map[string]string) string {
	var out strings.Builder
	reads := len(filter(c.Tools, func(t *Tool) bool { return c.alwaysReads(t.Name) }))
	fmt.Fprintf(&out, "%d tool(s): %d read, %d write · %d collection(s)\n", len(c.Tools), reads, len(c.Tools)-reads, len(c.Collections))
	for _, col := range c.Collections {
		out.WriteString("\n")
		col.inspect(&out, "")
	}
	c.inspectUses(&out, "Reads, which run at once, even in a dry run:", true, nil)
	c.inspectUses(&out, "Writes, which wait for the end of a task:", false, grades)
	return out.String()
}

func (c *Collection) inspect(out *strings.Builder, indent string) {
	row := func(label, text string) {
		if text != "" {
			fmt.Fprintf(out, "%s  %-8s %s\n", indent, label, text)
		}
	}
	out.WriteString(indent + cmp.Or(c.Field, c.Name))
	if len(c.Key) > 0 {
		out.WriteString(", by " + strings.Join(namesOf(c.Key), ", "))
	}
	if len(c.Scope) > 0 {
		out.WriteString(", in " + strings.Join(namesOf(c.Scope), ", "))
	}
	out.WriteString("\n")
	create, remove := "create", "delete"
	if c.Field != "" {
		create, remove = "add", "remove"
	}
	row("list", c.List.summary())
	row("get", c.Get.summary())
	row(create, c.Create.summary())
	for _, op := range c.Updates {
		row("update", op.summary())
	}
	row(remove, c.Delete.summary())
	row("archive", c.Retire.summary())
	row("restore", c.Revive.summary())
	row("search", c.Search.summary())
	row("reorder", c.Reorder.summary())
	row("move", c.Move.summary())
	row("fields", strings.Join(namesOf(c.Fields), ", "))
	for _, why := range c.Why {
		row("note", why)
	}
	for _, lines := range c.Lines {
		lines.inspect(out, indent+"  ")
	}
}

// summary names the Op's tool, and what is special about the way it is used.
func (op *Op) summary() string {
	if op == nil {
		return ""
	}
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(op.Batch != nil, "several in one call")
	note(op.Upsert, "overwrites one that exists")
	note(op.Sets != nil, "sets "+value.Literal(op.Sets.Copy()))
	note(op.Presumed, "watched, as only its name tells what it does")
	note(op.Needs != nil, "needs "+strings.Join(op.Needs, ", "))
	if p := op.Paging; p != nil {
		by := slices.Concat(p.Cursor, p.Page, p.Offset)
		note(by != nil, "pages by "+strings.Join(by, "."))
		note(by == nil, "has a limit and no pages, so it cannot prove that it gave everything")
	}
	note(op.Widen != nil, "shows everything with "+value.Literal(op.Widen.Copy()))
	note(op.Hides, "may leave objects out")
	if notes == nil {
		return refOf(op.Tool, op.Action)
	}
	return refOf(op.Tool, op.Action) + " (" + strings.Join(notes, "; ") + ")"
}

func (c *Catalog) inspectUses(out *strings.Builder, heading string, read bool, grades map[string]string) {
	var uses []*use
	width := 0
	for _, t := range c.Tools {
		for _, u := range c.uses[t.Name] {
			if u.read == read {
				uses, width = append(uses, u), max(width, min(len(u.ref()), 44))
			}
		}
	}
	if uses != nil {
		out.WriteString("\n" + heading + "\n")
	}
	for _, u := range uses {
		why := u.why
		if read && u.writesWith != nil {
			why += "; a write when given " + strings.Join(u.writesWith, " or ")
		}
		fmt.Fprintf(out, "  %-*s  %s\n", width, u.ref(), why)
		if grade := grades[u.ref()]; grade != "" {
			fmt.Fprintf(out, "  %-*s  %s\n", width, "", grade)
		}
	}
}
