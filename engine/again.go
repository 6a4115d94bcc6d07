package engine

import (
	"context"
	"fmt"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/txn"
)

// Again does a task again. One that is undone is restored by undoing its undo,
// which brings back exactly what it made. Any other has its program run anew,
// with the same arguments, on the objects as they are now.
func (e *Engine) Again(ctx context.Context, id string, req txn.Origin) (*Task, error) {
	task, undo, err := e.toRepeat(id)
	if err != nil {
		return nil, err
	}
	if undo != "" {
		return e.Undo(ctx, undo, req), nil
	}
	req.Code, req.Args, req.Shortcut = task.Program, task.Args.V, task.Shortcut
	return e.Run(ctx, req), nil
}

// Repeatable reports whether Again takes the task.
func (e *Engine) Repeatable(id string) bool {
	_, _, err := e.toRepeat(id)
	return err == nil
}

// toRepeat returns the id of a task's undo, or else the task, if its program alone made it.
func (e *Engine) toRepeat(id string) (task *journal.Entry, undo string, err error) {
	if undo, err = e.Journal.UndoneBy(id); undo != "" || err != nil {
		return nil, undo, err
	}
	if task, err = e.Journal.Task(id); err != nil {
		return nil, "", err
	}
	var why string
	switch d := txn.DetailOf(task); {
	case task.Type != journal.Apply || task.Program == "" || task.UndoOf != "":
		why = "it is not a program that was applied"
	case d.Live || d.Run != "":
		why = "its program ran live or in several steps; keep it as a shortcut, and run that"
	case task.Unrestored:
		why = "it holds a secret that is not in this home's private store"
	default:
		return task, "", nil
	}
	return nil, "", fmt.Errorf("%s can't be done again: %s", id, why)
}
