package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mcpdelta/engine/admin"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/docset"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/report"
	"mcpdelta/engine/script"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// This file starts each kind of task.

// Task returns the task of this process that has that id, or an approval with it, or nil.
func (e *Engine) Task(id string) *Task { return e.tasks.find(id) }

// Start starts a task that does some work, such as that of Documents.
func (e *Engine) Start(ctx context.Context, origin txn.Origin, work docset.Work) *Task {
	return e.startAs(ctx, journal.NewID(), origin, work)
}

// startAs runs work with what every task does before and after.
func (e *Engine) startAs(ctx context.Context, id string, origin txn.Origin, work docset.Work) *Task {
	t := e.writes.NewTask(id, e.conversation, origin)
	return e.tasks.start(ctx, t, func(ctx context.Context) *report.Answer {
		if err := e.Pool.Refresh(); err != nil {
			return report.Failure(t, err).Compose()
		}
		if origin.Progress != nil {
			ctx = connector.OnWait(ctx, func(what string) { origin.Progress(0, 0, what) })
		}
		recovered := e.recoverInterrupted(ctx)
		t.Open()
		answer := work(ctx, t)
		if !t.Person {
			recovered = append(e.takeNotices(), e.Automations.TakeAlerts()...)
		}
		answer.Facts.Recorded, answer.Facts.Notices = t.Recorded(), append(report.For(t).Notices(t.Notices()), recovered...)
		answer.Report = report.Join(answer.Report, strings.Join(answer.Facts.Notices, "\n"))
		t.Close(answer.Outcome, len(answer.Compose().Text))
		return answer
	})
}

// Run starts a program.
func (e *Engine) Run(ctx context.Context, origin txn.Origin) *Task {
	return e.Start(ctx, origin, e.programs.Run)
}

// Call starts one call of a tool that is listed to an AI app as itself.
func (e *Engine) Call(ctx context.Context, connector, tool string, args *value.Object, origin txn.Origin) *Task {
	origin.Code, origin.Args = script.CallCode(connector, tool), args
	return e.Start(ctx, origin, func(ctx context.Context, t *txn.Task) *report.Answer { return e.programs.Call(ctx, t, connector, tool) })
}

// RunShortcut starts a shortcut with no AI. It fails before any task starts if the name or the arguments are wrong.
func (e *Engine) RunShortcut(ctx context.Context, name string, args *value.Object, origin txn.Origin) (*Task, error) {
	origin, err := e.Shelf.Call(name, args, origin)
	if err != nil {
		return nil, err
	}
	return e.Run(ctx, origin), nil
}

// Undo puts back what a task changed. It is a task like any other, with an id of its own.
func (e *Engine) Undo(ctx context.Context, id string, origin txn.Origin) *Task {
	return e.Start(ctx, origin, func(ctx context.Context, t *txn.Task) *report.Answer {
		return e.programs.Undo(ctx, t, &txn.Request{UndoOf: id})
	})
}

// Rewind puts back, as one task, what a task and every later one changed.
func (e *Engine) Rewind(ctx context.Context, rewind txn.Rewind, origin txn.Origin) *Task {
	return e.Start(ctx, origin, func(ctx context.Context, t *txn.Task) *report.Answer {
		return e.programs.Undo(ctx, t, &txn.Request{Rewind: &rewind})
	})
}

// Apply applies a saved plan, once, if it would still send the calls that were
// shown. A dry run shows it again. If that task is running in this process, it returns that task.
func (e *Engine) Apply(ctx context.Context, id string, origin txn.Origin) *Task {
	if task := e.Task(id); task != nil && !task.ended() {
		return task
	}
	saved, err := e.writes.LoadPlan(id)
	if err != nil {
		return e.Start(ctx, origin, func(_ context.Context, t *txn.Task) *report.Answer { return report.Failure(t, err) })
	}
	return e.startAs(ctx, id, saved.Origin(origin), func(ctx context.Context, t *txn.Task) *report.Answer {
		return e.programs.Apply(ctx, t, saved)
	})
}

// Compile checks, as a person's task, which of a connector's objects can be served as documents.
func (e *Engine) Compile(ctx context.Context, name string, opts docset.CompileOptions) (compiled *docset.Compiled, err error) {
	answer := e.Start(ctx, txn.Origin{Person: true}, func(ctx context.Context, t *txn.Task) *report.Answer {
		compiled, err = e.Documents.Compile(ctx, t, name, opts)
		return &report.Answer{Outcome: txn.Done}
	}).Answer()
	if answer.IsError() {
		return nil, errors.New(answer.Text)
	}
	return compiled, err
}

// Describe returns a task as it was recorded, or where it stands if it has no record.
func (e *Engine) Describe(id string) (string, error) {
	shown, err := admin.Show(e.Journal, id)
	if err == nil {
		return shown.String(), nil
	}
	if task := e.Task(id); task != nil {
		return task.Status().Text, nil
	}
	return "", err
}

// Withdraw drops a plan that no task of this process is working on, with its approval.
func (e *Engine) Withdraw(id string) (string, error) {
	if attended, _ := e.Approvals.Attended(id); attended { // an id that is none is not attended
		return "", fmt.Errorf("%s is in the hands of another mcpdelta process → cancel it there", id)
	}
	if e.writes.Discard(id) {
		return "Cancelled the plan " + id + ". None of its changes was made.", nil
	}
	if _, err := e.Journal.MaskedTask(id); err == nil {
		return "", fmt.Errorf(`%s has already ended, so nothing was cancelled → to put its changes back: delta_apply { "undo": %[1]q }`, id)
	}
	return "", fmt.Errorf("there is no plan %s, and no such task is running here", value.Literal(value.Clip(id, 100)))
}
