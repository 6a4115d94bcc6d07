package journal

import (
	"fmt"
	"slices"
	"time"

	"mcpdelta/gitstore"
)

// TasksFrom returns, oldest first, the lines of the tasks that made calls, from the entry of that id on.
func (j *Journal) TasksFrom(id string) (lines []*Line, err error) {
	err = j.view(func(r *gitstore.Reader) error {
		changes, err := findTask(r, id)
		if err != nil {
			return err
		}
		for l, err := range branch(r) {
			if err != nil {
				return err
			}
			if l.madeCalls() {
				lines = append(lines, &l.Line)
			}
			if l.Changes == changes.String() {
				return nil
			}
		}
		return fmt.Errorf("the entry of %s is %w", id, gitstore.ErrDamaged)
	})
	slices.Reverse(lines)
	return lines, err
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
	return (l.Type == Apply || l.Type == Recover) && !l.Untagged && l.Calls+l.Objects > 0
}

// TakesBack returns the tasks that an undo or a rewind is of, newest first.
func (l *Line) TakesBack() []string {
	if l.UndoOf != "" {
		return []string{l.UndoOf}
	}
	return l.Rewound
}

// TakesBack is that of the entry's Line.
func (e *Entry) TakesBack() []string { return new(e.Line()).TakesBack() }
