package report

import (
	"fmt"
	"strings"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// This file words what the history keeps of a task, and reads it out again.

// Describe implements txn.Wording.
func (w Writer) Describe(r *txn.Result) (summary string, warnings txn.Warnings, size int) {
	switch {
	case r.Live != nil && r.Recovered:
		summary = fmt.Sprintf("a live program · interrupted after %d call(s)", len(r.Live.Calls))
	case r.Live != nil:
		summary = fmt.Sprintf("%d live call(s)", len(r.Live.Calls))
	case r.Run == nil && r.Outcome != txn.Done:
		return refusal(r), txn.Warnings{Lines: w.unsent(r.Plan)}, 0
	case r.Undoes != nil:
		summary = "undo of " + undoneName(r.Undoes)
	default:
		summary = Summary(r.Plan)
	}
	if r.Run == nil && r.Live == nil {
		return summary, warnings, 0 // it is about to begin
	}
	if out := r.Run; out != nil && out.Rollback != nil {
		summary += fmt.Sprintf(" · stopped after %d of %d call(s), %d object(s) put back", out.Count(apply.Made), len(out.Sent), len(out.Rollback.Records))
	}
	t := w.result(r)
	return summary, txn.Warnings{Lines: t.warnings, Restated: t.restated}, len(t.String())
}

func refusal(r *txn.Result) string {
	switch {
	case r.Refusal != "":
		return r.Refusal
	case r.Replaces != "":
		return "its calls were no longer the ones shown"
	}
	return fmt.Sprintf("%d problem(s)", len(r.Plan.Problems))
}

// unsent lists the problems and the calls of a plan that was not applied. p may be nil.
func (w Writer) unsent(p *plan.Plan) (notes []string) {
	const most = 50
	if p == nil {
		return nil
	}
	for _, problem := range p.Problems[:min(len(p.Problems), most)] {
		notes = append(notes, problem.Error())
	}
	for _, call := range p.Calls[:min(len(p.Calls), most)] {
		notes = append(notes, "not sent: "+w.PlannedCall(p, call))
	}
	return notes
}

// Approved says what another process made of a plan that a person has approved here, going by its entry.
func (w Writer) Approved(entry *journal.Entry) *Answer {
	id := entry.ID
	if entry.Type == journal.Refuse {
		text := fmt.Sprintf("Approved %s, but it was not applied: %s.", id, value.OneLine(entry.Summary))
		return &Answer{Outcome: txn.Failed, Report: text, Facts: Facts{Recorded: []string{id}}}
	}
	answer, head := &Answer{ID: id, Outcome: txn.Done, Confirmed: entry.Confirmed}, "Approved and applied "
	switch entry.Status {
	case journal.Failed:
		answer.Outcome, head = txn.Failed, "Approved, but stopped: "
	case journal.Partial:
		answer.Outcome, answer.Confirmed = txn.Partial, false
	}
	head += id + " · " + entry.Summary
	if answer.Confirmed {
		head += " · read back ✓"
	}
	t := w.text()
	t.add("%s", head)
	for _, note := range entry.Notes {
		if !strings.HasPrefix(note, "? ") && !strings.HasPrefix(note, "✗ ") { // see text.warn
			note = "! " + note
		}
		t.add("%s", note)
	}
	if entry.Status != journal.Failed {
		w.listStaying(t, txn.Staying(entry))
	}
	answer.Report, answer.Facts.Recorded = t.String(), []string{id}
	return answer
}
