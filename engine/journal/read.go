package journal

import (
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"mcpdelta/engine/value"
	"mcpdelta/gitstore"
)

// Task returns a task whole, with its secrets restored.
func (j *Journal) Task(id string) (*Entry, error) {
	sealed, err := j.sealedTask(id)
	if err != nil {
		return nil, err
	}
	return j.vault.restoreEntry(sealed)
}

// MaskedTask returns a task whole but for its Detail, with its secrets hidden.
func (j *Journal) MaskedTask(id string) (*Entry, error) {
	sealed, err := j.sealedTask(id)
	if err != nil {
		return nil, err
	}
	return hideEntry(sealed), nil
}

func (j *Journal) sealedTask(id string) (e *Entry, err error) {
	err = j.view(func(r *gitstore.Reader) error {
		changes, err := findTask(r, id)
		if err == nil {
			e, err = readWhole(r, changes)
		}
		if err == nil && e.ID != id {
			return fmt.Errorf("the tag %s is %w: it names another task", id, gitstore.ErrDamaged)
		}
		return err
	})
	return e, err
}

func findTask(r *gitstore.Reader, id string) (gitstore.Hash, error) {
	changes, err := lookup(r, tagRefs, id)
	if err == nil && changes.IsZero() {
		err = fmt.Errorf("%s: %w", value.OneLine(id), ErrUnknown)
	}
	return changes, err
}

// UndoneBy returns the id of the undo that holds for a task, or "". An undo
// that failed does not hold, nor one that was itself undone.
func (j *Journal) UndoneBy(id string) (undo string, err error) {
	err = j.view(func(r *gitstore.Reader) error {
		undo, err = undoneBy(r, id, 0)
		return err
	})
	return undo, err
}

// undoneBy counts only an undo that comes after the entry of that number, so it always ends.
func undoneBy(r *gitstore.Reader, id string, after int) (string, error) {
	h, err := lookup(r, undoneRefs, id)
	if h.IsZero() || err != nil {
		return "", err
	}
	undo, err := readLink(r, h)
	if err != nil || undo.Number <= after {
		return "", err
	}
	if again, err := undoneBy(r, undo.ID, undo.Number); again != "" || err != nil {
		return "", err
	}
	return undo.ID, nil
}

// entry returns a link's sealed entry, without its objects' states.
func (l *link) entry(r *gitstore.Reader) (*Entry, error) {
	switch {
	case l.Changes != "":
		t, err := readTask(r, plumbing.NewHash(l.Changes))
		if err != nil {
			return nil, err
		}
		return t.Entry, nil
	case l.Body != nil:
		return l.Body, nil
	}
	return l.bare(), nil
}

// bare returns the entry that holds no more than its line.
func (l *Line) bare() *Entry {
	return &Entry{
		Time: l.Time, Type: l.Type, ID: l.ID, Summary: l.Summary, App: l.App, Status: l.Status, UndoOf: l.UndoOf,
		Shortcut: l.Shortcut, Connectors: l.Connectors, Stats: l.Stats,
		Automation: l.Automation, Rewound: l.Rewound, Pruned: l.Pruned,
	}
}

// wholeEntry is entry with the objects' states.
func (l *link) wholeEntry(r *gitstore.Reader) (*Entry, error) {
	if l.Changes != "" {
		return readWhole(r, plumbing.NewHash(l.Changes))
	}
	return l.entry(r)
}

// Head returns the commit of the newest entry, or "". It reads one small file.
func (j *Journal) Head() (commit string, err error) {
	err = j.store.View(func(r *gitstore.Reader) error {
		head, err := r.Head()
		if !head.IsZero() {
			commit = head.String()
		}
		return err
	})
	return commit, j.explain("read", err)
}

// At returns the entry of a Line's Commit, as MaskedTask does, but with its Detail.
func (j *Journal) At(commit string) (e *Entry, err error) {
	err = j.links(commit, func(r *gitstore.Reader, l *link) (bool, error) {
		e, err = l.wholeEntry(r)
		return false, err
	})
	if err != nil {
		return nil, err
	} else if e == nil {
		return nil, ErrUnknown
	}
	hidden := hideEntry(e)
	if len(e.Detail) > 0 {
		hidden.Detail, err = value.Unsealer(func(string) any { return nil }).UnsealJSON(e.Detail)
	}
	return hidden, err
}

// links calls visit on the entries, newest first, until it wants no more. It
// starts at a Line's Commit, or at the newest if that is "".
func (j *Journal) links(from string, visit func(*gitstore.Reader, *link) (more bool, err error)) error {
	return j.view(func(r *gitstore.Reader) error {
		links := branch(r)
		if from != "" {
			if _, err := r.Commit(plumbing.NewHash(from)); err != nil || !plumbing.IsHash(from) {
				return fmt.Errorf("%s: %w", value.OneLine(from), ErrUnknown)
			}
			links = chain(r, plumbing.NewHash(from))
		}
		for l, err := range links {
			if err != nil {
				return err
			}
			if l.Type == start {
				continue
			}
			if more, err := visit(r, l); !more || err != nil {
				return err
			}
		}
		return nil
	})
}
