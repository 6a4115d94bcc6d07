package journal

import (
	"fmt"
	"slices"
	"time"

	"mcpdelta/gitstore"
)

// Since returns the apply and recover entries after a task, oldest first, with
// their secrets restored. Their Objects have no Before or After.
func (j *Journal) Since(id string) (later []*Entry, err error) {
	err = j.backTo(id, func(r *gitstore.Reader, l *link, isTheTask bool) error {
		if isTheTask || !l.mayWrite() {
			return nil
		}
		e, err := l.entry(r)
		if err == nil {
			e, err = j.vault.restoreEntry(e)
		}
		if err == nil {
			later = append(later, e)
		}
		return err
	})
	slices.Reverse(later)
	return later, err
}

// TasksFrom returns, oldest first, the lines of the tasks that made calls, from the entry of that id on.
func (j *Journal) TasksFrom(id string) (lines []*Line, err error) {
	err = j.backTo(id, func(_ *gitstore.Reader, l *link, _ bool) error {
		if l.madeCalls() {
			lines = append(lines, &l.Line)
		}
		return nil
	})
	slices.Reverse(lines)
	return lines, err
}

// backTo calls visit on the links from the newest back to that of a task.
func (j *Journal) backTo(id string, visit func(r *gitstore.Reader, l *link, isTheTask bool) error) error {
	return j.view(func(r *gitstore.Reader) error {
		changes, err := findTask(r, id)
		if err != nil {
			return err
		}
		for l, err := range branch(r) {
			if err != nil {
				return err
			}
			isTheTask := l.Changes == changes.String()
			if err := visit(r, l, isTheTask); err != nil || isTheTask {
				return err
			}
		}
		return fmt.Errorf("the entry of %s is %w", id, gitstore.ErrDamaged)
	})
}

// TasksAfter is TasksFrom for those that ended at that time or later.
func (j *Journal) TasksAfter(start time.Time) (lines []*Line, err error) {
	err = j.links("", func(_ *gitstore.Reader, l *link) (bool, error) {
		if !l.madeCalls() {
			return true, nil
		}
		if l.Time.Before(start) {
			return false, nil
		}
		lines = append(lines, &l.Line)
		return true, nil
	})
	slices.Reverse(lines)
	return lines, err
}

func (l *link) madeCalls() bool {
	return l.mayWrite() && !l.Untagged && l.Calls+l.Objects > 0
}

// mayWrite reports whether the entry is of a type that can change a service.
func (l *link) mayWrite() bool { return l.Type == Apply || l.Type == Recover }

// TakesBack returns the tasks that an undo or a rewind is of, newest first.
func (l *Line) TakesBack() []string {
	if l.UndoOf != "" {
		return []string{l.UndoOf}
	}
	return l.Rewound
}

// TakesBack is that of the entry's Line.
func (e *Entry) TakesBack() []string { return new(e.Line()).TakesBack() }
