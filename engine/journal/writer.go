package journal

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"mcpdelta/engine/value"
	"mcpdelta/gitstore"
)

// A writer adds links to the branch, while no other process does.
type writer struct {
	*gitstore.Tx
	vault *vault

	from gitstore.Hash            // the branch as it was found
	head gitstore.Hash            // and as it will be
	top  *gitstore.Commit         // head's commit, or nil
	last *link                    // the last link that is not Foreign, or nil
	lost *anchor                  // for the next link to record
	refs map[string]gitstore.Hash // to write once the branch has moved

	applies   []string  // the ids of the apply entries added so far
	backdated time.Time // the commit time of the link that a prune writes anew
}

// update runs write with the branch to itself, and its refs repaired.
func (j *Journal) update(write func(*writer) error) error {
	return j.explain("written", j.store.Update(func(tx *gitstore.Tx) error {
		w := &writer{Tx: tx, vault: j.vault}
		if err := w.open(); err != nil {
			return err
		}
		return write(w)
	}))
}

func (w *writer) open() error {
	for l, err := range branch(w.Reader) {
		if err != nil {
			return err
		}
		if w.top == nil {
			w.from, w.head, w.top = l.hash, l.hash, l.commit
		}
		if l.Type != Foreign {
			w.last = l
			break
		}
	}
	var err error
	if w.refs, w.lost, err = unsettled(w.Reader); err != nil {
		return err
	}
	if w.lost != nil {
		return w.checkNotCut()
	}
	if w.last == nil {
		return nil
	}
	if a := readAnchor(w.Reader); a != nil && a.Commit == w.last.Commit {
		return nil
	}
	return w.settle()
}

// settle writes the refs that wait, then moves the anchor past them.
func (w *writer) settle() error {
	if err := w.SetRefs(w.refs); err != nil {
		return err
	}
	clear(w.refs)
	note, _ := marshal(anchor{w.last.Number, w.last.hash.String()}) // a number and a string
	return w.SetNote(anchorNote, string(note))
}

// commit makes the added links durable.
func (w *writer) commit() error {
	if w.head == w.from {
		return nil
	}
	if err := w.Advance(w.from, w.head); err != nil {
		return err
	}
	_ = w.settle() // the entries exist now; readers find them without refs, and the next writer tries again
	return nil
}

// add makes a draft the next link.
func (w *writer) add(d draft) error {
	if d.secrets == nil {
		d.secrets = value.NewSecrets()
	}
	if w.top == nil {
		if err := w.link(&link{Line: Line{Type: start, Time: time.Now().UTC(), Summary: "of an mcpdelta history"}}, w.AddTree(nil)); err != nil {
			return err
		}
	}
	tree := w.top.Tree
	if d.change != nil {
		var err error
		if tree, err = w.changeFiles(d); err != nil {
			return err
		}
	}
	if err := d.check(); err != nil {
		return err
	}
	e, err := w.vault.sealEntry(d.entry, d.secrets, d.entry.isTask())
	if err != nil {
		return err
	}
	l := &link{Line: e.Line(), Intent: d.intent}
	if !e.isTask() {
		if e.Program != "" || e.Args.V != nil || len(e.Calls)+len(e.Notes)+len(e.Detail)+len(e.Services) > 0 {
			l.Body = e
		}
		return w.link(l, tree)
	}
	if l.Untagged, err = w.applied(e.ID); err != nil {
		return err
	} else if l.Untagged && e.Type == Apply {
		return fmt.Errorf("%s: %w", e.ID, ErrBegun)
	}
	changes, err := w.addTask(e, l)
	if err != nil {
		return err
	}
	l.Changes = changes.String()
	if e.Type == Apply {
		w.applies = append(w.applies, e.ID)
	}
	return w.link(l, tree, changes)
}

func (d draft) check() error {
	switch e := d.entry; {
	case e.Type == "" || e.Type == start || e.Type == Foreign:
		return fmt.Errorf("%q is not a type of entry", e.Type)
	case e.isTask() && !IsID(e.ID):
		return fmt.Errorf("%q is not a task id", e.ID)
	case e.isTask() && d.change != nil:
		return errors.New("a task's entry cannot change files, as git would not show that")
	case !e.isTask() && len(e.Objects) > 0:
		return errors.New("only a task's entry can hold objects")
	}
	return nil
}

// applied reports whether a task has an apply entry.
func (w *writer) applied(id string) (bool, error) {
	if slices.Contains(w.applies, id) {
		return true, nil
	}
	changes, err := w.Ref(tagRefs + "/" + id)
	if changes.IsZero() || err != nil {
		return false, err
	}
	t, err := readTask(w.Reader, changes)
	return err == nil && t.Type == Apply, err
}

// committed returns the next link's commit time. Git orders its log by it, so
// each is later than the one before, even within a second.
func (w *writer) committed(authored time.Time) time.Time {
	if !w.backdated.IsZero() {
		return w.backdated
	}
	next := max(time.Now().Unix(), authored.Unix())
	if w.top != nil {
		next = max(next, w.top.Committed.Unix()+1)
	}
	return time.Unix(next, 0)
}

func (w *writer) link(l *link, tree gitstore.Hash, changes ...gitstore.Hash) error {
	l.Format = format
	if w.last != nil {
		l.Number, l.Previous = w.last.Number+1, w.last.digest
	}
	if l.Type != start {
		l.Lost = w.lost
	}
	message, err := l.message(tree)
	if err != nil {
		return err
	}
	l.commit = &gitstore.Commit{Tree: tree, Message: message, Authored: l.Time, Committed: w.committed(l.Time)}
	if w.top != nil {
		l.commit.Parents = append([]gitstore.Hash{w.head}, changes...)
	}
	w.push(l)
	if l.Lost != nil {
		w.lost = nil
	}
	return nil
}

// push adds a link's commit, and makes it the last.
func (w *writer) push(l *link) {
	l.hash = w.AddCommit(*l.commit)
	w.head, w.top, w.last = l.hash, l.commit, l
	maps.Copy(w.refs, l.refs())
}
