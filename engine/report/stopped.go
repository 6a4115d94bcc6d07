package report

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// Stopped words a task that stopped half way: what was put back, what stays and what is unknown.
func (w Writer) Stopped(id string, out *apply.Outcome, earlier bool) string {
	t := w.text()
	var failure *apply.CallError
	switch {
	case errors.As(out.Stopped, &failure):
		t.add("✗ Stopped %s at call %d of %d: %s", id, failure.Index+1, len(out.Sent), w.sentCall(out, failure.Index))
		t.add("  %s", w.clip(out.Sent[failure.Index].Error, 600))
	case errors.Is(out.Stopped, context.Canceled):
		t.add("✗ Cancelled %s after %d of %d call(s).", id, out.Count(apply.Made), len(out.Sent))
	default:
		t.add("✗ Stopped %s after %d of %d call(s): %v.", id, out.Count(apply.Made), len(out.Sent), out.Stopped)
	}
	lines := len(t.lines)
	w.putBack(t, out)
	switch {
	case len(t.lines) == lines && out.Count(apply.Made) == 0:
		t.add("%s.", Unchanged(earlier))
	case len(t.lines) == lines:
		t.add("Read again: the calls before it changed no object.")
	case Undoable(out):
		t.add("Undo what stays: %s", w.UndoStep(id))
	}
	if failure != nil && out.Plan.Reordered && out.Sent[failure.Index].State == apply.Failed && !out.Plan.Calls[failure.Index].AsIs() {
		t.add("Fields go before lines, and deletes last. If the connector needs another order, put await world.commit() between the changes.")
	}
	return t.String()
}

// Undoable reports whether a stopped task left something that an undo could still put back.
func Undoable(out *apply.Outcome) bool {
	failed := !out.PutBack.AllMade()
	unread := slices.ContainsFunc(out.Records, func(r apply.Record) bool { return r.Unread != "" })
	late := slices.ContainsFunc(out.Sent, func(s apply.Sent) bool { return s.MayLand })
	return len(out.Records) > 0 && (failed || unread || late)
}

func (w Writer) putBack(t *text, out *apply.Outcome) {
	back := out.PutBack
	confirmed := slices.DeleteFunc(slices.Clone(back.Records), func(r apply.Record) bool { return !r.Confirmed() })
	var names []string
	for _, record := range confirmed {
		name := w.name(back.Plan, record.Ref)
		if record.Made == nil {
			name += " (deleted again)"
		}
		names = append(names, name)
	}
	if len(confirmed) > 0 {
		apart := ""
		if len(back.Plan.Left) > 0 {
			apart = ", apart from what stays"
		}
		t.add("✓ Put back: %d object(s), read back as before%s: %s", len(confirmed), apart, few(names))
	}
	t.list("! ", w.reborn(back), 5)
	t.list("! Sent back, not confirmed: ", w.findings(back), 10)
	for i, sent := range back.Sent {
		if sent.State != apply.Made {
			t.add("✗ Not put back: %s: %s", w.sentCall(back, i), w.clip(sent.Error, 200))
		}
	}
	stays := w.calls(out, func(call *plan.Call, sent apply.Sent) bool {
		return sent.State == apply.Made && sent.Stays != "" && !call.Partly
	})
	if len(stays) > 0 {
		t.add("! %d call(s) stay made, so don't repeat them:", len(stays))
		t.list("  ", stays, 50)
	}
	t.list("! ", problemLines(out.Left), 10)
	for i, call := range out.Plan.Calls {
		if call.Partly && call.Final && out.Sent[i].State == apply.Made {
			t.add("! %s: %s", w.sentCall(out, i), call.Stays)
		}
	}
	for i, sent := range out.Sent {
		switch {
		case sent.MayLand:
			t.add("? %s may have been made: it got no answer in time, and was not retried. Check before repeating it.", w.sentCall(out, i))
		case sent.State == apply.Unknown && !sent.Checked:
			t.add("? %s may have been made: no answer came, and it was not retried. Check before repeating it.", w.sentCall(out, i))
		case sent.State == apply.Failed && !sent.Checked:
			t.add("? No read can show whether the failed call left anything: it may have been made in part.")
		}
	}
}

// reborn names the objects that came back under a new key.
func (w Writer) reborn(out *apply.Outcome) []string {
	var lines []string
	for _, record := range out.Records {
		if record.Was != nil && !value.Equal(record.Was, record.ID) {
			lines = append(lines, fmt.Sprintf("%s %s came back as a new copy, %s", record.Collection, plan.Ref{ID: record.Was}.Name(), w.name(out.Plan, record.Ref)))
		}
	}
	return lines
}

// Recovered words the end of a task whose process died.
func (w Writer) Recovered(id string, out *apply.Outcome) string {
	t := w.text()
	if out.Stopped == nil {
		t.add("Recovered %s: its process ended after all %d call(s) were made · %s", id, len(out.Sent), ReadBack(out))
		t.lines = append(t.lines, w.Caveats(out)...)
		t.add("Undo: %s", w.UndoStep(id))
		return t.String()
	}
	t.add("Recovered %s: its process ended after %d of %d call(s), so the task is not done.", id, out.Count(apply.Made), len(out.Sent))
	if w.putBack(t, out); len(t.lines) == 1 {
		t.add("Read again: none of its changes is there.")
	}
	return t.String()
}
