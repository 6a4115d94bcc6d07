// Package script runs a program as a task. Its host hands the program objects
// and takes their edits, queues the tools that it calls, and submits all that as
// a txn.Request at each commit and at the end. Its Shelf holds the shortcuts.
package script

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/program"
	"mcpdelta/engine/report"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/services"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// A Runner runs programs. It is safe for concurrent use.
type Runner struct {
	Programs program.Runner
	Services *services.Registry
	Shelf    *Shelf

	outlines sync.Map // of program.Outline, by *services.Service
	// earlier holds the cut texts that earlier programs were given. A model may paste one into the next.
	earlier plan.Given
}

// Run runs a task's program, and submits its changes.
func (r *Runner) Run(ctx context.Context, t *txn.Task) *report.Answer {
	t.Count(func(stats *journal.Stats) {
		if !t.Person {
			stats.Programs = 1
		} else if t.Shortcut != "" && !t.DryRun {
			stats.Shortcuts = 1
		}
	})
	if t.Live && t.DryRun {
		return report.Failure(t, errors.New("a live program can't be planned, as each of its calls is made at once; leave out live or the dry run"))
	}
	t.AdHoc = t.Shortcut == ""
	h := newHost(r, t)
	defer r.earlier.Inherit(&h.given)
	r.Programs.Warm()
	var ended program.Result
	err := h.foresee(ctx)
	if err == nil {
		ended, err = r.Programs.Run(ctx, program.Job{Source: t.Code, Args: t.Args, Pending: h.intent.Pending, Connectors: h.outlines()}, h)
	}
	for _, tool := range ended.ChangedCopies {
		t.Notice(resource.CopyChanged, tool, "")
	}
	var returned *value.Box
	if err == nil && ended.HasValue {
		returned = &value.Box{V: ended.Value}
	}
	answer := h.answer(h.end(ctx, ended, returned, err))
	r.conclude(t, answer, h.intent.Pending, returned, ended.Logs, t.Uses())
	if answer.Output == "" && answer.Report == "" {
		answer.Report = "The program returned nothing, and changed nothing."
	}
	return answer
}

// end submits what a program has left to change. It returns nil if it ended well, with nothing.
func (h *host) end(ctx context.Context, ended program.Result, returned *value.Box, err error) *txn.Result {
	switch {
	case errors.Is(err, errHalted):
		return h.halt
	case err != nil:
		return h.Failure(err)
	}
	h.takeEdits(ended.Edits)
	req := h.request(h.ID)
	if req == nil {
		return nil
	}
	req.Returned = returned
	if tells := returned != nil || len(ended.Logs) > 0; tells && h.queued.lastRead != "" {
		h.Notice(resource.ReadAhead, h.queued.lastRead, "")
	}
	return h.Submit(ctx, req)
}

// answer words a program's last result, with its live calls and its commits.
func (h *host) answer(last *txn.Result) *report.Answer {
	w, answer := report.For(h.Task), &report.Answer{Outcome: txn.Done}
	if last != nil {
		answer = w.Answer(last)
	}
	if answer.Outcome == txn.Planned && last == h.halt {
		answer.AtCommit = true
		answer.Report += "\nThe dry run stops at world.commit(): applying this plan makes only these changes."
	}
	var live, committed string
	for _, calls := range h.EndLive(!answer.IsError()) {
		live, answer.ID = report.Join(live, w.Answer(calls).Report), cmp.Or(answer.ID, h.ID)
	}
	var ids []string
	for _, commit := range h.commits {
		committed, ids = report.Join(committed, w.Answer(commit).Report), append(ids, commit.ID)
	}
	if !answer.IsError() {
		answer.Report = report.Join(committed, live, answer.Report)
		return answer
	}
	answer.Report = report.Join(answer.Report, live, w.Committed(ids))
	return answer
}

// Apply applies a saved plan as t, and answers as its program would have.
func (r *Runner) Apply(ctx context.Context, t *txn.Task, saved *txn.SavedPlan) *report.Answer {
	result := t.Apply(ctx, saved)
	answer := report.For(t).Answer(result)
	if saved.Intent == nil {
		return r.withInverses(answer)
	}
	r.conclude(t, answer, saved.Intent.Pending, saved.Result, nil, saved.Uses)
	return answer
}

// Undo puts back, as t, what an undo or a rewind asks for.
func (r *Runner) Undo(ctx context.Context, t *txn.Task, req *txn.Request) *report.Answer {
	result := t.Submit(ctx, req)
	return r.withInverses(report.For(t).Answer(result))
}

func (r *Runner) withInverses(answer *report.Answer) *report.Answer {
	if undone := answer.Result; undone.Undoes != nil && undone.UndoneBy == "" {
		answer.Report = report.Join(answer.Report, r.Shelf.Inverses(undone.Undoes))
	}
	return answer
}

// conclude adds to an answer what the program logged and returned, and keeps the program if that was asked.
func (r *Runner) conclude(t *txn.Task, answer *report.Answer, pending value.Pending, returned *value.Box, logs, uses []string) {
	answer.SetOutput(pending, returned, logs)
	switch {
	case t.Keep == nil:
	case answer.Outcome == txn.Done:
		answer.Report = report.Join(answer.Report, r.Shelf.keepProgram(t.Keep, worked{Code: t.Code, Args: t.Args, Live: t.Live, Uses: uses}, t.Secrets))
	case answer.Outcome == txn.Planned || answer.Outcome == txn.Waiting:
		answer.Report = report.Join(answer.Report, notKeptPlan)
	default:
		answer.Report = report.Join(answer.Report, notKept)
	}
}
