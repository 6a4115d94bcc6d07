package report

import (
	"slices"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// Live words the calls that a task made at once, and records the objects that they
// changed. If it did not work, the calls are listed, so that nobody repeats them.
func (w Writer) Live(id string, calls []journal.Call, records []apply.Record, worked bool) string {
	t := w.text()
	var made, unknown []string
	partly := map[bool][]string{}
	for _, call := range calls {
		switch line := w.clip(w.Call(call.Connector, call.Tool, call.Args), 200); call.Outcome {
		case journal.CallMade:
			if made = append(made, line); call.Stays != "" {
				partly[call.Partly] = append(partly[call.Partly], call.Tool+": "+call.Stays)
			}
		case journal.CallUnknown:
			unknown = append(unknown, line)
		}
	}
	switch out := (&apply.Outcome{Plan: &plan.Plan{Pending: value.NewPending()}, Records: records}); {
	case worked && len(records) == 0:
		t.add("Live %s · %d call(s) made · not read back, and no undo", id, len(made))
	case worked:
		t.add("Live %s · %d call(s) made · %d object(s) · %s", id, len(made), len(records), ReadBack(out))
		t.list("! ", w.findings(out), 10)
		t.stays(partly)
	case len(made) > 0:
		t.add("! %d call(s) were made live and stay made (%s), so don't repeat them:", len(made), id)
		t.list("  ", made, len(made))
	}
	for _, line := range unknown {
		t.add("? %s may have been made: no answer came, and it was not retried. Check before repeating it.", line)
	}
	if len(records) > 0 && slices.ContainsFunc(calls, func(call journal.Call) bool { return call.Stays == "" || call.Partly }) {
		t.add("Undo the live calls: %s", w.UndoStep(id))
	}
	return t.String()
}
