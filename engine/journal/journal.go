// Package journal keeps the history: one entry for each thing done, in git.
package journal

import (
	"errors"
	"time"

	"mcpdelta/engine/value"
)

// ErrUnknown is returned for an id that names no task.
var ErrUnknown = errors.New("no such task in the history")

// A Journal is one home's history. It is safe for concurrent use, and for many processes.
type Journal struct{}

// An Intent is a task that has begun to write and has no entry yet.
type Intent struct {
	Entry      *Entry         // as given to Begin
	Records    [][]byte       // for an orphan: what was logged, secrets restored
	LastActive time.Time      // for an orphan: when it last logged
	Secrets    *value.Secrets // masks what is logged and finished
}

// Open returns the journal of a home. It touches no file.
func Open(home string) (*Journal, error) { return &Journal{}, nil }

// Begin makes a task's intent durable, and marks it alive.
func (j *Journal) Begin(e *Entry, secrets *value.Secrets) (*Intent, error) {
	return nil, errors.ErrUnsupported
}

// Log appends one JSON record.
func (in *Intent) Log(record []byte, durable bool) error { return errors.ErrUnsupported }

// Finish commits the entry and drops the intent.
func (in *Intent) Finish(e *Entry) error { return errors.ErrUnsupported }

// Release leaves the intent for a later recovery. After Finish it does nothing.
func (in *Intent) Release() {}

// Orphans returns the intents whose process is dead, newest first, now held by this one.
func (j *Journal) Orphans() ([]*Intent, error) { return nil, errors.ErrUnsupported }

// Append commits an entry that had no intent.
func (j *Journal) Append(e *Entry, secrets *value.Secrets) error { return errors.ErrUnsupported }

// AppendLater queues an entry that a crash may lose.
func (j *Journal) AppendLater(e *Entry, secrets *value.Secrets) {}

// Flush commits the queued entries.
func (j *Journal) Flush() error { return errors.ErrUnsupported }

// Close flushes, and waits for packing to end.
func (j *Journal) Close() error { return errors.ErrUnsupported }

// Task returns a task whole, with its secrets restored.
func (j *Journal) Task(id string) (*Entry, error) { return nil, errors.ErrUnsupported }

// MaskedTask returns a task whole but for its Detail, with its secrets hidden.
func (j *Journal) MaskedTask(id string) (*Entry, error) { return nil, errors.ErrUnsupported }

// UndoneBy returns the id of the undo that holds for a task, or "".
func (j *Journal) UndoneBy(id string) (string, error) { return "", errors.ErrUnsupported }

// Since returns the apply and recover entries after a task, oldest first.
func (j *Journal) Since(id string) ([]*Entry, error) { return nil, errors.ErrUnsupported }

// Files returns the files on the main branch, by path.
func (j *Journal) Files() (map[string][]byte, error) { return nil, errors.ErrUnsupported }

// ChangeFiles commits e with the files as change leaves them. No other process
// writes meanwhile. change may fill in e; if it fails, nothing is written.
func (j *Journal) ChangeFiles(e *Entry, secrets *value.Secrets, change func(files map[string][]byte) error) error {
	return errors.ErrUnsupported
}
