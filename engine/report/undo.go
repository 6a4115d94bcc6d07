package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/catalog"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// UndoRefused words an undo that would overwrite later work.
func (w Writer) UndoRefused(id string, problems []value.Problem) string {
	t := w.text()
	t.add("Undo %s", id)
	t.list("✗ ", problemLines(problems), 20)
	t.add("Nothing changed: an undo never overwrites later work. Undo the later task first, or change the object yourself.")
	return t.String()
}

// NothingToUndo words an undo that has no call to make.
func (w Writer) NothingToUndo(task *journal.Entry, p *plan.Plan) string {
	t := w.text()
	t.add("Undo %s", task.ID)
	w.notUndone(t, task, p)
	var unsure []string
	for _, o := range task.Objects {
		if o.Meta.Has("unconfirmed") {
			unsure = append(unsure, cmp.Or(plan.Ref{ID: o.ID}.Name(), "a new "+o.Collection))
		}
	}
	if len(unsure) > 0 {
		t.add("? No read confirms what the task did to %s, so no call is made. What was there before: mcpdelta show %s", few(unsure), task.ID)
		t.add("Nothing changed.")
		return t.String()
	}
	if len(t.lines) > 1 {
		t.add("There is nothing to undo that the connector's tools can take back. Nothing changed. What was there before: mcpdelta show %s", task.ID)
	} else {
		t.add("There is nothing to undo. Nothing changed.")
	}
	return t.String()
}

// UndoPlan shows what an undo would do, and what it cannot.
func (w Writer) UndoPlan(task *journal.Entry, p *plan.Plan, planText string) string {
	t := w.text()
	t.add("Undo %s", task.ID)
	w.notUndone(t, task, &plan.Plan{Calls: p.Calls})
	return t.String() + "\n" + planText
}

// Undone words an undo that made all its calls.
func (w Writer) Undone(id string, task *journal.Entry, out *apply.Outcome) string {
	t := w.text()
	t.add("Undo %s", task.ID)
	restored, deleted, recreated := map[string][]apply.Record{}, []apply.Record{}, []apply.Record{}
	for _, record := range out.Records {
		switch {
		case record.Before == nil:
			recreated = append(recreated, record)
		case record.Made == nil || record.Unconfirmed && record.After == nil:
			deleted = append(deleted, record)
		default:
			restored[record.Connector] = append(restored[record.Connector], record)
		}
	}
	apart, others := "", w.stillDifferent(out)
	if len(out.Plan.Left)+len(others) > 0 {
		apart = ", apart from what is listed below"
	}
	for _, name := range slices.Sorted(maps.Keys(restored)) {
		records := restored[name]
		if mark, check := checked(records); mark == "✓" {
			t.add("✓ %s: %d object(s) back as they were%s (%s)", name, len(records), apart, check)
		} else {
			t.add("! %s: %d object(s) written back (%s)", name, len(records), check)
		}
	}
	if mark, check := checked(deleted); len(deleted) > 0 {
		t.add("%s %d creation(s) deleted by their inverse (%s)", mark, len(deleted), check)
	}
	if mark, check := checked(recreated); len(recreated) > 0 {
		t.add("%s %d deleted object(s) re-created (%s)", mark, len(recreated), check)
		t.list("  ", w.reborn(out), 10)
	}
	t.list("! ", w.findings(out), 10)
	t.list("! ", slices.Concat(out.Plan.Notes, out.Notes), 5)
	w.notUndone(t, task, out.Plan)
	t.list("! ", problemLines(others), 5)
	t.add("Recorded as %s. To do the task again: %s", id, w.UndoStep(id))
	return t.String()
}

// stillDifferent names what an undo read back otherwise than the task had found it,
// although the task's own changes are gone: the service, or someone else, changed that.
func (w Writer) stillDifferent(out *apply.Outcome) (problems []value.Problem) {
	for _, record := range out.Records {
		c, before := w.Catalogs.Of(record.Ref), out.Originals[record.Key()]
		listed := slices.ContainsFunc(out.Plan.Left, func(p value.Problem) bool { return strings.HasPrefix(p.Where, record.String()) })
		if before == nil || record.Before == nil || record.After == nil || listed || !record.Confirmed() {
			continue
		}
		names := slices.DeleteFunc(plan.Differences(c, plan.Rekey(c, before, before, record.After), record.After), func(name string) bool {
			return !value.Empty(before.Get(name)) && !value.Empty(record.After.Get(name)) && w.refers(record.Ref, name) // to a copy, by its new key
		})
		if len(names) > 0 {
			what := "still not as before the task, in what no call sent: " + strings.Join(names, ", ")
			problems = append(problems, value.Problem{Where: record.Name(), What: what})
		}
	}
	return problems
}

// refers reports whether a field of an object holds the key of another.
func (w Writer) refers(ref plan.Ref, field string) bool {
	return slices.ContainsFunc(w.Catalogs[ref.Connector].Collections, func(c *catalog.Collection) bool {
		return slices.Contains(c.Referrers, catalog.Reference{Collection: ref.Collection, Field: field})
	})
}

func checked(records []apply.Record) (mark, words string) {
	switch {
	case !slices.ContainsFunc(records, func(r apply.Record) bool { return !r.Confirmed() }):
		return "✓", "read back ✓"
	case !slices.ContainsFunc(records, func(r apply.Record) bool { return r.Unread == "" }):
		return "!", "not read back"
	}
	return "!", "not confirmed by reading back"
}

// Staying returns the calls of a task that no undo takes back.
func Staying(task *journal.Entry) []journal.Call {
	return slices.DeleteFunc(slices.Clone(task.Calls), func(call journal.Call) bool {
		return call.Stays == "" || call.Outcome == journal.CallFailed || task.UndoOf != ""
	})
}

// notUndone lists what an undo leaves.
func (w Writer) notUndone(t *text, task *journal.Entry, p *plan.Plan) {
	var asIs, reasons, partly []string
	for _, call := range Staying(task) {
		if call.Partly {
			partly = append(partly, call.Tool+": "+call.Stays)
		} else if call.AsIs {
			line := w.clip(w.Call(call.Connector, call.Tool, call.Args), 200)
			if call.Stays != plan.NoInverse {
				line += " (" + call.Stays + ")"
			}
			asIs = append(asIs, line)
		} else {
			reasons = append(reasons, call.Tool+": "+call.Stays)
		}
	}
	if len(asIs) > 0 {
		t.add("! %d call(s) made as is can't be undone: the service offers no inverse for them.", len(asIs))
		t.list("  ", asIs, 10)
	}
	if len(reasons) > 0 {
		t.add("! %d call(s) can't be undone: %s.", len(reasons), few(counted(reasons)))
	}
	t.list(onlyInPart, counted(partly), 5)
	t.list("! ", problemLines(p.Left), 5)
	for _, call := range task.Calls {
		if call.Outcome == journal.CallUnknown && len(p.Calls) == 0 {
			t.add("? %s got no answer, and may have been made: no read shows it now.", w.clip(w.Call(call.Connector, call.Tool, call.Args), 200))
		}
	}
}
