package report

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// An Answer is what a task tells whoever asked.
type Answer struct {
	ID      string      `json:"id,omitempty"` // what to apply, wait for or undo next, if anything
	Outcome txn.Outcome `json:"outcome"`
	// Confirmed is true when a read showed every changed object as it was written.
	Confirmed bool `json:"confirmed,omitempty"`
	// Cancelled is true when it was cancelled, and all that can be put back is.
	Cancelled bool `json:"-"`
	// AtCommit is true when a dry run stopped at the program's first commit.
	AtCommit bool `json:"-"`

	// Text is Output, then Report. Only Output can be of any size.
	Text   string `json:"text"`
	Output string `json:"-"` // what the program logged and returned
	Report string `json:"-"`

	Returned *value.Box        `json:"returned,omitempty"`
	Media    []connector.Media `json:"-"`
	Card     *gate.Card        `json:"plan,omitempty"` // for Planned and Waiting
	// Result is what Report words, if the task got as far as a request.
	Result *txn.Result `json:"-"`
	Facts  Facts       `json:"-"`
}

// IsError reports whether the program, a check, a mode or a call stopped the task.
func (a *Answer) IsError() bool { return a.Outcome.IsError() }

// Compose sets Text.
func (a *Answer) Compose() *Answer {
	a.Text = Join(a.Output, a.Report)
	return a
}

// For returns the writer for a task as it stands.
func For(t *txn.Task) Writer {
	if t.Lease == nil {
		return Writer{Terminal: t.Person}
	}
	return Writer{Sources: t.Taken(), Secrets: t.Secrets, Terminal: t.Person}
}

// Failure answers an error that stopped a task outside its writes.
func Failure(t *txn.Task, err error) *Answer { return For(t).Answer(t.Failure(err)) }

// Answer words a result.
func (w Writer) Answer(r *txn.Result) *Answer {
	a := &Answer{ID: r.ID, Outcome: r.Outcome, Confirmed: r.Confirmed(), Card: r.Card, Result: r, Facts: w.facts(r), Report: w.result(r).String()}
	if r.Run != nil {
		a.Cancelled = errors.Is(r.Run.Stopped, context.Canceled) && !undoable(r.Run)
	} else {
		a.Cancelled = errors.Is(r.Err, context.Canceled)
	}
	return a
}

func (w Writer) result(r *txn.Result) *text {
	t := w.text()
	switch {
	case errors.Is(r.Err, context.Canceled):
		t.lines = []string{"✗ Cancelled.", Unchanged(r.Earlier) + "."}
	case r.Err != nil:
		t.lines = []string{"✗ " + w.Secrets.MaskText(r.Err.Error()), Unchanged(r.Earlier) + "."}
	case r.Elsewhere:
		t.add("✗ %s was approved, and another process has taken it up. See what it did with: mcpdelta show %[1]s", r.ID)
	case r.Outcome == txn.Refused:
		t.add("Refused: %s.", r.Refusal)
		t.add("%s.", Unchanged(r.Earlier))
	case r.Outcome == txn.Waiting:
		t.lines = []string{w.Waiting(r.Card, r.Earlier)}
	case r.Live != nil:
		w.live(t, r)
	case r.Recovered:
		w.recovered(t, r)
	case r.Run != nil:
		w.ran(t, r)
	case r.Card != nil:
		w.shownPlan(t, r)
	case r.Undoes != nil:
		w.notUndoing(t, r)
	case len(r.Plan.Problems) > 0:
		t.lines = []string{w.Problems(r.Plan.Problems, r.Earlier)}
	default:
		t.add("No call to make: everything is already as wanted.")
		t.list("", noticeLines(r.Plan.Notices), 20)
	}
	return t
}

func (w Writer) ran(t *text, r *txn.Result) {
	switch {
	case r.Run.Stopped != nil:
		w.stopped(t, r)
	case r.Undoes != nil:
		w.undone(t, r.ID, r.Undoes, r.Run)
	default:
		w.applied(t, r.ID, r.Run)
	}
	if r.Cut && r.Run.Stopped == nil {
		t.warn("!", "Only the part up to its world.commit() is made: the program was no longer running, so the rest of it has not run.")
	}
}

func (w Writer) shownPlan(t *text, r *txn.Result) {
	if r.Replaces != "" {
		t.add("%s: the objects have changed, so %s would no longer send the calls that were shown. The new plan:", Unchanged(r.Earlier), r.Replaces)
	}
	if r.Undoes != nil {
		t.add("Undo %s", undoneName(r.Undoes))
	}
	if r.Undoes != nil && r.Undoes.ID != "" { // the card of a rewind lists that
		w.notUndone(t, r.Undoes, &plan.Plan{Calls: r.Plan.Calls})
	}
	w.plan(t, r.Card, r.Plan)
	if r.Refusal != "" {
		t.add("! Applying it would be refused: %s.", r.Refusal)
	}
}

// Waiting says that nobody has answered a card yet, and who can.
func (w Writer) Waiting(card *gate.Card, earlier bool) string {
	state := fmt.Sprintf("Still waiting for approval of %s, because %s. %s.", card.ID, value.OneLine(card.Reason), Unchanged(earlier))
	if w.Terminal {
		return state + "\nAnswer it with: mcpdelta approve " + card.ID
	}
	return state + "\nOnly the user can answer: where they were asked, or with `mcpdelta approve " + card.ID + "` in their own terminal. Then: " + w.ApplyStep(card.ID)
}

// Status says where a task that has not ended stands, and how to go on.
func (w Writer) Status(id string, status txn.Status) *Answer {
	if card := status.Card; card != nil {
		return &Answer{ID: card.ID, Outcome: txn.Waiting, Card: card, Report: w.Waiting(card, status.Wrote)}
	}
	text := "Still running: " + id
	if status.PuttingBack {
		text += " · it has stopped, and is putting back what it made"
	} else if status.Total > 0 {
		text += fmt.Sprintf(" · %d of %d call(s) made", status.Made, status.Total)
	}
	text += "\nWait for it: " + w.ApplyStep(id) + ` · Stop it and put it back: delta_apply { "cancel": "` + id + `" }`
	return &Answer{ID: id, Outcome: txn.Running, Report: text}
}

// Committed names the commits that stay after a later part of their program has failed.
func (w Writer) Committed(ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return fmt.Sprintf("! Already committed, and still applied: %s. Undo each, newest first: %s", strings.Join(ids, ", "), w.UndoStep(ids[len(ids)-1]))
}

// Since says what has become of a task's work since its answer was written, or is empty.
func (w Writer) Since(undone []string, changed []resource.Ref) string {
	t := w.text()
	if len(undone) > 0 {
		t.add("! %s has been undone since.", few(undone))
	}
	var names []string
	for _, ref := range changed {
		names = append(names, ref.String())
	}
	if len(names) > 0 {
		t.add("! No longer as it left them: %s. Send the call once more to run it again.", few(names))
	}
	return t.String()
}
