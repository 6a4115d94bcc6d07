package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// fullDiffs is how many objects an answer shows line by line; past it, it groups them by what changed.
const fullDiffs = 3

// briefValue is the size up to which a group shows what a field became.
const briefValue = 60

// A group is the objects of one collection to which the same thing happened.
type group struct {
	collection, verb string
	noun             string // see catalog.Collection
	fields           []string
	details          []string // for each field, what it became, where the objects agree on that
	names            []string
}

// changes shows what happened to the objects.
func (w Writer) changes(t *text, out *apply.Outcome) {
	p, records := out.Plan, w.moves(t, out)
	var groups []*group
	byKind := map[string]*group{}
	for _, record := range records {
		if record.Unconfirmed && record.Unread == "" {
			record.Made = record.After // what is shown as done is what was read
		}
		if len(records) <= fullDiffs {
			if diff := w.diff(p, record.Ref, record.Before, record.Made); len(diff) > 0 {
				t.add("%s:", w.name(p, record.Ref))
				t.list("", diff, shownLines(record))
			}
			continue
		}
		one := w.gist(p, record)
		kind := fmt.Sprint(one.collection, one.verb, one.fields)
		if byKind[kind] == nil {
			byKind[kind], groups = one, append(groups, one)
		}
		byKind[kind].add(one, w.name(p, record.Ref))
	}
	lines := make([]string, len(groups))
	for i, g := range groups {
		lines[i] = g.String()
	}
	t.list("", lines, 12)
}

// shownLines is how much of an object's diff is shown. All of a new one is the program's own work.
func shownLines(record apply.Record) int {
	if record.Before == nil {
		return 6
	}
	return 20
}

// moves shows a task's moves, and returns the records that those do not account for.
func (w Writer) moves(t *text, out *apply.Outcome) []apply.Record {
	var names, lines []string
	for _, m := range out.Moves {
		names = append(names, m.From.Name(), m.To.Name())
	}
	if len(out.Moves) > fullDiffs {
		var folder string
		folder, names = sharedFolder(names)
		t.add("%d moves%s:", len(out.Moves), folder)
	}
	for pair := range slices.Chunk(names, 2) {
		lines = append(lines, pair[0]+" moved to "+pair[1])
	}
	t.list("", lines, 5)
	carried := apply.Done{Records: out.Records, Moves: out.Moves}.Carried(w.Sources)
	return slices.DeleteFunc(slices.Clone(out.Records), func(r apply.Record) bool {
		return len(out.Moves) > 0 && (r.Before == nil || carried[r.Before]) && (r.Made == nil || carried[r.Made])
	})
}

func (g *group) add(one *group, name string) {
	g.names = append(g.names, name)
	for i, detail := range one.details {
		if g.details[i] != detail {
			g.details[i] = ""
		}
	}
}

func (g *group) String() string {
	what := g.verb
	if len(g.fields) > 0 {
		parts := slices.Clone(g.fields)
		for i := range parts {
			parts[i] += g.details[i]
		}
		what += " (" + strings.Join(parts, ", ") + ")"
	}
	if len(g.names) == 1 {
		if name := g.names[0]; name == "new "+g.collection || strings.HasPrefix(name, g.collection+" ") {
			return name + " " + what
		}
		return g.collection + " " + g.names[0] + " " + what
	}
	if g.noun != "" {
		names := slices.Clone(g.names)
		for i := range names {
			names[i] = strings.TrimPrefix(names[i], g.collection+" ")
		}
		return fmt.Sprintf("%d %s(s) of %s %s: %s", len(names), g.noun, g.collection, what, few(names))
	}
	folder, names := sharedFolder(g.names)
	return fmt.Sprintf("%d %s(s) %s%s: %s", len(names), g.collection, what, folder, few(names))
}

// sharedFolder returns " in FOLDER" and the names within it, if all are absolute paths in one.
func sharedFolder(names []string) (in string, within []string) {
	folder := names[0]
	outside := func(name string) bool { return !strings.HasPrefix(name, folder+string(filepath.Separator)) }
	for filepath.IsAbs(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
		if slices.ContainsFunc(names, outside) {
			continue
		}
		for _, name := range names {
			within = append(within, name[len(folder)+1:])
		}
		return " in " + folder, within
	}
	return "", names
}

// gist says what happened to one object. A value from a fixed set is part of the field's name, so that it parts the groups.
func (w Writer) gist(p *plan.Plan, record apply.Record) *group {
	g := &group{collection: record.Collection, verb: "changed"}
	c := w.Sources.Of(record.Ref)
	g.noun = c.Noun
	switch {
	case record.Before == nil:
		g.verb = "created"
	case record.Made == nil:
		g.verb = "deleted"
	case !plan.Differ(c, record.Before, record.Made):
		g.verb = "not changed"
	case c.Whole:
	default:
		g.fields = plan.Differences(c, record.Before, record.Made)
		g.details = make([]string, len(g.fields))
		for i, name := range g.fields {
			only := func(o *value.Object) any { return w.shown(p, value.Of(name, o.Get(name))).Get(name) }
			switch f, now := c.FieldNamed(name), only(record.Made); {
			case f != nil && (f.Schema.Enum() != nil || f.Schema.Is("boolean")):
				g.fields[i] += "=" + value.Text(now)
			case now == nil:
				g.fields[i] += " cleared"
			default:
				g.details[i] = became(c.LinesIn(name), only(record.Before), now)
			}
		}
	}
	return g
}

// became says in a few words what a field became, or is "". lines is set if the field holds lines.
func became(lines *catalog.Collection, was, now any) string {
	text := "=" + value.Literal(now)
	if list, ok := now.([]any); ok {
		old, _ := was.([]any)
		if lines != nil && lines.Item == nil {
			return strings.TrimSuffix(fmt.Sprintf(" %+d", len(list)-len(old)), " +0")
		}
		text = ""
		for _, item := range plan.Without(old, list) {
			text += " -" + value.Literal(item)
		}
		for _, item := range plan.Without(list, old) {
			text += " +" + value.Literal(item)
		}
	}
	if len(text) > briefValue {
		return ""
	}
	return text
}
