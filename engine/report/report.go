// Package report words plans, results, notices and diffs. No other package does. It does no I/O.
//
// Its reader is mostly a model that pays for each token, so a text is short and
// ends with the next step. A ✓ stands only beside what was read back. Every
// secret is masked, and text from a connector stays on the line that it is put on.
package report

import (
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/document"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/textdiff"
	"mcpdelta/engine/value"
)

// A Writer words what one task did.
type Writer struct {
	Sources resource.Sources
	Secrets *value.Secrets
	// Terminal gives next steps as commands, rather than as tool calls.
	Terminal bool
}

// A text is built a line at a time.
type text struct {
	secrets *value.Secrets
	lines   []string
	// warnings holds what the history keeps of the lines that warn.
	warnings []string
	restated []int
}

func (w Writer) text() *text { return &text{secrets: w.Secrets} }

func (t *text) add(format string, args ...any) {
	t.lines = append(t.lines, value.OneLine(t.secrets.MaskText(fmt.Sprintf(format, args...))))
}

// list adds the first most items, each after prefix, and says how many more there are.
func (t *text) list(prefix string, items []string, most int) {
	for _, item := range first(items, most) {
		t.add("%s%s", prefix, item)
	}
}

// warn adds a line that the history keeps too. Its mark is ! for a warning, ? for a doubt and ✗ for a failure.
func (t *text) warn(mark, format string, args ...any) {
	t.add(format, args...)
	last := &t.lines[len(t.lines)-1]
	kept := *last
	*last = mark + " " + kept
	if mark != "!" {
		kept = *last
	}
	t.warnings = append(t.warnings, kept)
}

// restates marks the last warning as one that the task's entry also holds as facts, for a face to word in its own way.
func (t *text) restates() { t.restated = append(t.restated, len(t.warnings)-1) }

// warnAll is list for such lines.
func (t *text) warnAll(mark string, items []string, most int) {
	for _, item := range first(items, most) {
		t.warn(mark, "%s", item)
	}
}

func prefixed(prefix string, items []string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = prefix + item
	}
	return lines
}

// first returns the first most items, and a last one that says how many more there are.
func first(items []string, most int) []string {
	if len(items) <= most+1 {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("… and %d more", len(items)-most))
}

// Join joins the parts that are not empty, each on its own line.
func Join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func (t *text) String() string { return strings.Join(t.lines, "\n") }

// ApplyStep says how to apply a plan, or wait for a task.
func (w Writer) ApplyStep(id string) string {
	if w.Terminal {
		return "mcpdelta apply " + id
	}
	return `delta_apply { "delta": "` + id + `" }`
}

// UndoStep says how to undo a task.
func (w Writer) UndoStep(id string) string {
	if w.Terminal {
		return "mcpdelta undo " + id
	}
	return `delta_apply { "undo": "` + id + `" }`
}

// Unchanged opens the answer of a task that stopped before any write. Once a
// program has committed or acted live, it must not say that nothing changed.
func Unchanged(earlier bool) string {
	if earlier {
		return "Nothing more changed"
	}
	return "Nothing changed"
}

// Problems lists what the checks found.
func (w Writer) Problems(problems []value.Problem, earlier bool) string {
	t := w.text()
	t.add("%s: %d problem(s), found before any call.", Unchanged(earlier), len(problems))
	t.list("✗ ", problemLines(problems), 30)
	return t.String()
}

// problemLines gives a line to each problem, or to each few that differ only in where they are.
func problemLines(problems []value.Problem) []string {
	const apart = 3
	places := map[value.Problem][]string{}
	for _, p := range problems {
		kind := value.Problem{What: p.What, Fix: p.Fix}
		places[kind] = append(places[kind], p.Where)
	}
	var lines []string
	for _, p := range problems {
		switch same := places[value.Problem{What: p.What, Fix: p.Fix}]; {
		case len(same) <= apart:
			lines = append(lines, p.Error())
		case same[0] == p.Where:
			p.Where += fmt.Sprintf(" and %d more", len(same)-1)
			lines = append(lines, p.Error())
		}
	}
	return lines
}

// Call shows a call as a program would write it.
func (w Writer) Call(connector, tool string, args *value.Object) string {
	return catalog.CodeName(connector) + "." + tool + " " + value.Literal(w.Secrets.Mask(args))
}

// Spell returns v with its placeholders in words: <id from call 1>.
func Spell(p *plan.Plan, v any) any {
	spelled, err := p.Pending.Resolve(v, func(slot int, path []string) (any, error) {
		what := "result"
		if len(path) > 0 {
			what = strings.Join(path, ".")
		}
		i := slices.IndexFunc(p.Calls, func(call *resource.Call) bool {
			return call.Slot == slot || slices.ContainsFunc(call.Effects, func(e resource.Effect) bool { return e.Slot == slot })
		})
		rereads := func(e resource.Effect) bool { return e.Revision != nil && e.Revision.Slot == slot }
		if i < 0 && slices.ContainsFunc(p.Calls, func(call *resource.Call) bool { return slices.ContainsFunc(call.Effects, rereads) }) {
			return "<" + what + " as read just before>", nil
		}
		if i < 0 {
			return "<" + what + " of a write>", nil
		}
		return fmt.Sprintf("<%s from call %d>", what, i+1), nil
	})
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return spelled
}

// shown returns an object fit to be shown.
func (w Writer) shown(p *plan.Plan, o *value.Object) *value.Object {
	masked, _ := w.Secrets.Mask(Spell(p, o)).(*value.Object)
	return masked
}

// name names an object in a plan or an answer. Numbered objects of several
// kinds may share a name, so they are named with their kind.
func (w Writer) name(p *plan.Plan, ref resource.Ref) string {
	c := w.Sources.Of(ref)
	switch {
	case c == nil:
	case p.Pending.In(ref.ID) || !c.Addresses(ref.ID):
		return "new " + ref.Collection
	case c.Noun != "":
		return ref.Collection + " " + ref.Name()
	case value.Kind(ref.ID.Get(c.Key[len(c.Key)-1].Name)) == "number" &&
		slices.ContainsFunc(p.Changes, func(other *plan.Change) bool { return other.Collection != ref.Collection }):
		return ref.Collection + " " + ref.Name()
	}
	return ref.Name()
}

// diff shows how an object changes.
func (w Writer) diff(p *plan.Plan, ref resource.Ref, before, after *value.Object) []string {
	if c := w.Sources.Of(ref); c != nil && before == nil && ref.Of(c, after).Newcomer().Key() == ref.Key() {
		ref = ref.Of(c, after)
	}
	c, id := w.Sources.Of(ref), ref.ID
	if p.Pending.In(id) {
		id = nil
	}
	if keeper, ok := w.Sources.Type(ref).(resource.Keeper); ok {
		return w.diffKept(c, keeper.Pack(before, true), keeper.Pack(after, true))
	}
	lines := document.Changes(c, id, w.shown(p, before), w.shown(p, after))
	if len(lines) == 0 && before != nil && after != nil {
		for _, name := range plan.Differences(c, before, after) {
			lines = append(lines, "~ "+name+" changes") // a secret reads the same when masked
		}
	}
	return lines
}

// diffKept shows how a state with a bulky body changes: the lines of the body, then its other members.
func (w Writer) diffKept(c *catalog.Collection, before, after *value.Object) (lines []string) {
	const most, width = 20, 240
	was, is := w.Secrets.MaskText(before.Str(c.Body)), w.Secrets.MaskText(after.Str(c.Body))
	if textdiff.IsText(was) && textdiff.IsText(is) {
		for _, h := range textdiff.Hunks(textdiff.Lines(textdiff.Split(was), textdiff.Split(is)), 0) {
			lines = append(lines, slices.DeleteFunc(h.Lines, func(line string) bool { return line[2:] == textdiff.NoLineEnd })...)
		}
	}
	lines = first(lines, most)
	for i, line := range lines {
		lines[i] = value.Clip(value.OneLine(line), width)
	}
	switch {
	case len(lines) > 0 && (before == nil || after == nil):
	case before == nil:
		lines = []string{"+ " + after.Str(c.Title)}
	case after == nil:
		lines = []string{"- " + before.Str(c.Title)}
	case len(lines) == 0 && before.Str(c.Body) != after.Str(c.Body):
		lines = []string{"~ " + c.Body + " changes"}
	}
	for name, old := range before.All() {
		if name != c.Body && after.Has(name) && !value.Equal(old, after.Get(name)) {
			lines = append(lines, "~ "+name+" changes")
		}
	}
	return lines
}
