package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

// An undoing is a task to be undone, and what has been recorded about its objects since.
type undoing struct {
	task    *journal.Entry
	records []apply.Record
	later   []apply.Later
}

// Undo puts back what a task changed. It is a task like any other, with an id of its own.
func (e *Engine) Undo(ctx context.Context, id string, req Request) *Task {
	return e.start(ctx, "", req, func(ctx context.Context, s *session) *Answer {
		return s.undo(ctx, id, &proposal{id: s.task.id})
	})
}

func (s *session) undo(ctx context.Context, id string, p *proposal) *Answer {
	task, err := s.journal.Task(id)
	switch {
	case errors.Is(err, journal.ErrUnknown) || !journal.IsID(id):
		return s.failed(fmt.Errorf("unknown task %s: no task in the history has that id; mcpdelta journal lists them", value.Literal(id)))
	case err != nil:
		return s.failed(err)
	case task.Type == journal.Refuse:
		return nothingToUndo("%s was refused, so there is nothing to undo.", id)
	case task.Unrestored && slices.ContainsFunc(task.Objects, holdsHiddenSecret):
		return s.failed(fmt.Errorf("%s touched an object with a secret whose value is not in this home's private store, so it can't be undone from here", id))
	}
	if answer := s.alreadyUndone(id); answer != nil {
		return answer
	}
	p.undo = &undoing{task: task, records: recordsToUndo(task)}
	if len(p.undo.records) > 0 {
		if err := s.sameServices(ctx, task.Services); err != nil {
			return s.failed(err)
		}
	}
	for _, record := range p.undo.records {
		s.secrets.Collect(record.Before)
		s.secrets.Collect(record.After)
	}
	answer := s.submit(ctx, p).Answer
	answer.Report = joinLines(answer.Report, s.shortcutInverses(task))
	return answer
}

func nothingToUndo(format string, args ...any) *Answer {
	return &Answer{Outcome: NothingToUndo, Report: fmt.Sprintf(format, args...) + " Nothing changed."}
}

// alreadyUndone answers for a task that is, and else returns nil.
func (s *session) alreadyUndone(id string) *Answer {
	undo, err := s.journal.UndoneBy(id)
	switch {
	case err != nil:
		return s.failed(err)
	case undo != "":
		return nothingToUndo("%s is already undone, by %s.", id, undo)
	}
	return nil
}

// catchUp reads what has been recorded since the task. Another undo may have come
// first, so this is done under the locks. It returns an answer if that ends this one.
func (s *session) catchUp(u *undoing) *Answer {
	if answer := s.alreadyUndone(u.task.ID); answer != nil {
		return answer
	}
	var err error
	if u.later, err = s.laterTasks(u.task, u.records); err != nil {
		return s.failed(err)
	}
	return nil
}

// holdsHiddenSecret reports whether putting an object back would write a mask.
func holdsHiddenSecret(snapshot journal.Snapshot) bool {
	return value.HoldsMask(snapshot.Before)
}

// recordsToUndo returns what a task left. For one that stopped half way, an
// object that was deleted and then put back as a copy is not among that.
func recordsToUndo(task *journal.Entry) []apply.Record {
	var records []apply.Record
	reborn := map[string]bool{}
	for _, snapshot := range task.Objects {
		record := recordOf(snapshot)
		if task.Status == journal.Failed && record.Was != nil {
			reborn[record.Former().Key()] = true
		} else {
			records = append(records, record)
		}
	}
	return slices.DeleteFunc(records, func(r apply.Record) bool { return reborn[r.Key()] })
}

// laterTasks returns what later tasks recorded about the same objects.
func (s *session) laterTasks(task *journal.Entry, records []apply.Record) ([]apply.Later, error) {
	entries, err := s.journal.Since(task.ID)
	if err != nil {
		return nil, err
	}
	ours := map[string]bool{}
	for _, record := range records {
		ours[record.Key()] = true
	}
	var later []apply.Later
	for _, entry := range entries {
		concerns := slices.ContainsFunc(entry.Objects, func(o journal.Snapshot) bool { return ours[recordOf(o).Key()] || o.Meta.Has("was") })
		if !concerns {
			continue
		}
		holds, err := s.stillHolds(entry, entries)
		if err != nil {
			return nil, err
		}
		whole, err := s.journal.Task(entry.ID)
		if err != nil {
			return nil, err
		}
		one := apply.Later{Holds: holds, Stopped: entry.Status == journal.Failed}
		for _, snapshot := range whole.Objects {
			record := recordOf(snapshot)
			if ours[record.Former().Key()] {
				ours[record.Key()] = true
			}
			one.Records = append(one.Records, record)
		}
		later = append(later, one)
	}
	return later, nil
}

// stillHolds reports whether an entry belongs to one of the later tasks, and that task's work is in place.
func (s *session) stillHolds(entry *journal.Entry, since []*journal.Entry) (bool, error) {
	for entry.Status != journal.Failed && entry.UndoOf != "" {
		i := slices.IndexFunc(since, func(e *journal.Entry) bool { return e.ID == entry.UndoOf })
		if i < 0 {
			return false, nil // it undoes the task itself, or an earlier one
		}
		entry = since[i]
	}
	if entry.Status == journal.Failed {
		return false, nil
	}
	undo, err := s.journal.UndoneBy(entry.ID)
	return undo == "", err
}
