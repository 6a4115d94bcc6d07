package report

import (
	"slices"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// live words the calls that a task made at once. If it did not work, they are listed, so that nobody repeats them.
func (w Writer) live(t *text, r *txn.Result) {
	if r.Recovered {
		t.add("Recovered %s: the process of a live program ended half way.", r.ID)
	}
	var made []journal.Call
	var lines, unknown []string
	for _, call := range r.Live.Calls {
		switch line := w.clip(w.Call(call.Connector, call.Tool, call.Args), 200); call.Outcome {
		case journal.CallMade:
			made, lines = append(made, call), append(lines, line)
		case journal.CallUnknown:
			unknown = append(unknown, line)
		}
	}
	out := &apply.Outcome{Plan: &plan.Plan{Pending: value.NewPending()}, Records: r.Live.Records}
	switch worked := r.Outcome == txn.Done; {
	case worked && len(out.Records) == 0:
		t.add("Live %s · %d call(s) made · not read back, and no undo", r.ID, len(made))
	case worked:
		t.add("Live %s · %d call(s) made · %d object(s) · %s", r.ID, len(made), len(out.Records), ReadBack(out))
		t.warnAll("!", w.findings(out), 10)
		w.listStaying(t, made)
	case len(made) > 0:
		t.add("! %d call(s) were made live and stay made (%s), so don't repeat them:", len(made), r.ID)
		t.list("  ", lines, len(lines))
	}
	for _, line := range unknown {
		t.warn("?", "%s may have been made: no answer came, and it was not retried. Check before repeating it.", line)
	}
	if len(out.Records) > 0 && slices.ContainsFunc(r.Live.Calls, func(call journal.Call) bool { return call.Undo.Grade != resource.None }) {
		t.add("Undo the live calls: %s", w.UndoStep(r.ID))
	}
}
