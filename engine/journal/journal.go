// Package journal keeps the history: one entry for each thing done, in git.
//
// Each entry is a commit on the main branch, called a link because it holds the
// digest of the one before. A task also has two commits of its own, which hold
// only the objects that it touched: a parentless one with them as they were,
// and its child, tagged with the task's id, with them as they became. So the
// cost of an entry does not depend on how many came before.
//
// From before a task's first write until its entry is committed, an Intent on
// disk says what it meant to do and how far it got. One whose process died is
// an orphan, for recovery to end.
//
// No recognised secret reaches git or an intent. It is replaced by a random
// reference into the vault, a private file outside the repository.
//
// A write goes in this order: vault, objects, branch, tags, anchor, and last
// the removal of the intent. The branch is the moment at which the entry
// exists, and whatever a crash leaves undone after it, the next writer does.
// The anchor is the last link that this copy is known to have written in full.
package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"mcpdelta/engine/value"
	"mcpdelta/gitstore"
)

var (
	// ErrUnknown is returned for an id that names no task.
	ErrUnknown = errors.New("no such task in the history")
	// ErrBegun is returned for a task that is already applied, or being applied.
	ErrBegun = errors.New("a task with this id has already begun")
	// ErrNewer is returned for a history in a later format than this version's.
	ErrNewer = errors.New("the history was written by a newer mcpdelta → update this one")
)

// Queued entries are written after laterWait, or once there are laterBatch of them.
const (
	laterWait  = 2 * time.Second
	laterBatch = 256
)

// A Journal is one home's history. It is safe for concurrent use, and for many processes.
type Journal struct {
	dir, intents string
	store        *gitstore.Store
	vault        *vault

	mu      sync.Mutex
	queue   []draft
	timer   *time.Timer   // set while queue waits for it
	tidying chan struct{} // set while the store is tidied, and closed at the end
	untidy  bool          // something was written since the tidying began

	writing sync.Mutex // keeps entries in order, and makes Flush wait for those on their way
}

// A draft is an entry on its way to git.
type draft struct {
	entry   *Entry
	secrets *value.Secrets
	intent  string                        // the name of the intent that it ends, or ""
	change  func(map[string][]byte) error // edits the files on the branch, or nil
}

// Open returns the journal of a home. It touches no file.
func Open(home string) (*Journal, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(home, "history")
	return &Journal{
		dir:     dir,
		intents: filepath.Join(home, "intents"),
		store:   gitstore.Open(dir),
		vault:   &vault{path: filepath.Join(home, "history-secrets.jsonl"), lockPath: filepath.Join(home, "history-secrets.lock")},
	}, nil
}

// Dir returns the folder of the git repository.
func (j *Journal) Dir() string { return j.dir }

// CheckWritable returns the error that Begin would give for the state of the disk
// and the repository, but for a lost branch, which Verify reports.
func (j *Journal) CheckWritable() error {
	err := j.update(func(w *writer) error { return w.Probe(roomToSpare) })
	if _, lost := errors.AsType[*lostBranch](err); lost {
		return nil
	}
	return err
}

// Append commits an entry that had no intent. secrets may be nil, here and elsewhere.
func (j *Journal) Append(e *Entry, secrets *value.Secrets) error {
	return j.write(draft{entry: e, secrets: secrets})
}

// AppendLater queues an entry that a crash may lose. It is written within
// seconds, or with the next other entry. The caller must not change it afterwards.
func (j *Journal) AppendLater(e *Entry, secrets *value.Secrets) {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queue = append(j.queue, draft{entry: e, secrets: secrets})
	if j.timer == nil {
		j.timer = time.AfterFunc(laterWait, func() { _ = j.Flush() }) // they stay queued, and Close reports it
	} else if len(j.queue) == laterBatch {
		j.timer.Reset(0)
	}
}

// Flush commits the queued entries.
func (j *Journal) Flush() error { return j.write() }

// Close flushes, and waits for the repository to be packed, if that is under way.
func (j *Journal) Close() error {
	err := j.Flush()
	j.mu.Lock()
	tidying := j.tidying
	j.mu.Unlock()
	if tidying != nil {
		<-tidying
	}
	return err
}

// write commits the queued entries and then these, all or none.
func (j *Journal) write(drafts ...draft) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	queued := j.takeQueue()
	if len(queued)+len(drafts) == 0 {
		return nil
	}
	err := j.update(func(w *writer) error {
		for _, d := range queued {
			_ = w.add(d) // an entry that may be lost must not hold up one that may not
		}
		for _, d := range drafts {
			if err := w.add(d); err != nil {
				return err
			}
		}
		return w.commit()
	})
	j.mu.Lock()
	defer j.mu.Unlock()
	if err != nil {
		j.queue = append(queued[max(0, len(queued)-laterBatch):], j.queue...)
		return err
	}
	j.untidy = true
	if j.tidying == nil {
		j.tidying = make(chan struct{})
		go j.tidy()
	}
	return nil
}

func (j *Journal) takeQueue() []draft {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.timer != nil {
		j.timer.Stop()
	}
	queued := j.queue
	j.queue, j.timer = nil, nil
	return queued
}

// tidy packs the repository until no write has come in between.
func (j *Journal) tidy() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for j.untidy {
		j.untidy = false
		j.mu.Unlock()
		_ = j.sweepIfOwed()                   // it is tried after every write
		_ = j.store.Tidy(tagRefs, undoneRefs) // it only saves room and time, and is tried after every write
		j.mu.Lock()
	}
	close(j.tidying)
	j.tidying = nil
}

// view reads the history, this process's queued entries included.
func (j *Journal) view(read func(*gitstore.Reader) error) error {
	_ = j.Flush() // a history that cannot be written can still be read
	return j.explain("read", j.store.View(read))
}

// explain adds the place and the next step to a fault of the disk or the repository.
func (j *Journal) explain(verb string, err error) error {
	var (
		fix     string
		pathErr *fs.PathError
		lost    *lostBranch
	)
	switch {
	case errors.As(err, new(explained)):
		return err
	case errors.As(err, &lost):
		return explained{fmt.Errorf("the history cannot be %s: %w", verb, err)}
	case errors.Is(err, gitstore.ErrDamaged):
		fix = "run mcpdelta journal --verify; restore that folder from a backup, or move it away to start a new one"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		fix = "free some room on that disk"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		fix = "give your user access to it, or set MCPDELTA_HOME to another folder"
	case errors.As(err, &pathErr):
		fix = "check that folder and its disk"
	default:
		return err
	}
	return explained{fmt.Errorf("the history in %s cannot be %s: %w → %s", j.dir, verb, err, fix)}
}

// An explained error has its place and its next step already.
type explained struct{ error }

func (e explained) Unwrap() error { return e.error }
