package terminal

import (
	"context"
	"errors"
	"strings"
	"time"

	"mcpdelta/engine"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/report"
	"mcpdelta/engine/txn"
)

// patience is how long a command with no terminal waits for an approval given elsewhere.
const patience = 40 * time.Second

// A Runner sees a person's tasks through: it starts one, asks what must be
// asked, and prints the answer. Its methods fail with ErrShown unless the task
// was done, or planned by a dry run.
type Runner struct {
	*Terminal
	Engine *engine.Engine
	// Page puts a card in front of a person who is not at the terminal.
	Page func(*gate.Card) error
}

// Run runs a program.
func (r *Runner) Run(ctx context.Context, req txn.Origin) error {
	return r.answer(r.wait(ctx, r.Engine.Run(ctx, r.own(req))))
}

// Apply applies a plan.
func (r *Runner) Apply(ctx context.Context, id string, req txn.Origin) error {
	return r.answer(r.wait(ctx, r.Engine.Apply(ctx, id, r.own(req))))
}

// Undo puts a task back. Its report is the result even if it has a ✗, unless id
// names no task. Without strict, an undo that is refused, waits or leaves
// something is no failure.
func (r *Runner) Undo(ctx context.Context, id string, req txn.Origin, strict bool) error {
	a := r.wait(ctx, r.Engine.Undo(ctx, id, r.own(req)))
	if a.Outcome == txn.Failed {
		if _, err := r.Engine.Journal.MaskedTask(id); errors.Is(err, journal.ErrUnknown) {
			return r.answer(a)
		}
	}
	return r.undone(a, strict)
}

// Rewind is Undo for a task and every later one.
func (r *Runner) Rewind(ctx context.Context, rewind txn.Rewind, req txn.Origin, strict bool) error {
	req.Announce = func(card *gate.Card) {
		r.Note("Nothing takes back:\n  " + strings.Join(card.Stays, "\n  "))
	}
	a := r.wait(ctx, r.Engine.Rewind(ctx, rewind, r.own(req)))
	if a.Result == nil || a.Result.Undoes == nil {
		return r.answer(a)
	}
	return r.undone(a, strict)
}

func (r *Runner) undone(a *report.Answer, strict bool) error {
	failed := a.Outcome == txn.Failed || a.Outcome == txn.NothingToUndo
	return FailIf(failed || strict && !whole(a), r.Show(a, a.Text))
}

// own makes a request the person's own, and has it ask them where they are.
func (r *Runner) own(req txn.Origin) txn.Origin {
	req.Person, req.Progress, req.Ask = true, r.Progress, r.askAtPrompt
	if !r.interactive() {
		req.Ask, req.Patience = r.askElsewhere, patience
	}
	return req
}

// wait returns the answer of a task that was started with ctx. When ctx ends,
// the task puts its changes back, and wait waits for that too.
func (t *Terminal) wait(ctx context.Context, task *engine.Task) *report.Answer {
	defer t.Busy("working")()
	select {
	case <-task.Done():
	case <-ctx.Done():
		t.Note("Stopping, and putting back what was changed. A second Ctrl-C leaves that to mcpdelta recover.")
	}
	return task.Answer()
}

// answer prints a task's answer. The report of one that was stopped is an error, and goes to standard error.
func (t *Terminal) answer(a *report.Answer) error {
	if !a.IsError() {
		return FailIf(!whole(a), t.Show(a, a.Text))
	}
	defer t.Note(a.Report)
	return FailIf(true, t.Show(a, a.Output))
}

func whole(a *report.Answer) bool { return a.Outcome == txn.Done || a.Outcome == txn.Planned }

// Recover puts back every task that a crash left half made, and fails if one is left.
func (r *Runner) Recover(ctx context.Context) error {
	defer r.Busy("recovering")()
	recoveries, err := r.Engine.Recover(ctx, true)
	var texts []string
	left := false
	for _, recovery := range recoveries {
		texts = append(texts, recovery.Text)
		left = left || !recovery.Ended
	}
	if texts == nil && err == nil {
		texts = []string{"Nothing to recover: no task was left half made."}
	}
	return FailIf(left, errors.Join(r.Show(named("recoveries", recoveries), strings.Join(texts, "\n")), err))
}

// Recovered puts back what a recent crash left half made, as every task does
// first, and says so. A command that only reads goes on whatever comes of it.
func (r *Runner) Recovered() {
	recoveries, _ := r.Engine.Recover(context.Background(), false)
	for _, recovery := range recoveries {
		r.Note(recovery.Text)
	}
}
