package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"mcpdelta/engine/value"
	"mcpdelta/gitstore"
	"mcpdelta/gitstore/disk"
)

// sweepNote is set from before a prune moves the branch until nothing of its tasks is left.
const sweepNote = "sweep"

func (w *writer) oweSweep() error {
	if err := w.SyncNote(sweepNote, "owed\n"); err != nil {
		return err
	}
	return w.SyncNote(anchorNote, "")
}

func (j *Journal) owesSweep() (owed bool) {
	_ = j.store.View(func(r *gitstore.Reader) error { // one that cannot be read cannot be swept
		owed = r.Note(sweepNote) != ""
		return nil
	})
	return owed
}

// sweepIfOwed ends a prune whose process died, unless another process is at it.
func (j *Journal) sweepIfOwed() error {
	if !j.owesSweep() {
		return nil
	}
	return j.store.CompactingIfFree(func(c *gitstore.Compactor) error {
		_, err := j.sweep(context.Background(), c)
		return err
	})
}

// sweep removes the objects and the secrets that nothing refers to, and returns the number of those secrets.
func (j *Journal) sweep(ctx context.Context, c *gitstore.Compactor) (secrets int, err error) {
	if err := j.update(func(w *writer) error { return j.dropEndedIntents(w) }); err != nil { // which also moves the tags
		return 0, err
	}
	needed := map[string]bool{}
	note := func(content []byte) {
		for _, ref := range value.SealedRefs(content) {
			needed[ref] = true
		}
	}
	walk := gitstore.NewWalk(note)
	if err := c.Sweep(ctx, walk); err != nil {
		return 0, err
	}
	err = j.update(func(w *writer) error {
		logs := j.vault.logLock()
		if err := logs.Lock(); err != nil {
			return err
		}
		defer func() { _ = logs.Unlock() }() // closing the file releases it in any case
		if err := errors.Join(walk.From(w.Reader, w.from), j.readIntents(note)); err != nil {
			return err
		}
		if secrets, err = j.vault.keepOnly(needed); err != nil {
			return err
		}
		return w.SyncNote(sweepNote, "")
	})
	return secrets, err
}

// dropEndedIntents removes what a crash left of the intents of pruned tasks, and of those that never began.
func (j *Journal) dropEndedIntents(w *writer) error {
	files, err := os.ReadDir(j.intents)
	if err != nil || len(files) == 0 {
		return ignoreGone(err)
	}
	ended := map[string]bool{}
	for l, err := range chain(w.Reader, w.from) {
		if err != nil {
			return err
		}
		ended[l.Intent] = !l.Pruned.IsZero()
	}
	for _, f := range files {
		name, isLog := strings.CutSuffix(f.Name(), intentExt)
		if isLog && ended[name] || filepath.Ext(name) == draftExt {
			err = errors.Join(err, ignoreGone(disk.Remove(filepath.Join(j.intents, f.Name()))))
		}
	}
	return err
}

// readIntents calls read on the log of each task that has no entry yet.
func (j *Journal) readIntents(read func(content []byte)) error {
	files, err := os.ReadDir(j.intents)
	for _, f := range files {
		if filepath.Ext(f.Name()) != intentExt {
			continue
		}
		content, err := os.ReadFile(filepath.Join(j.intents, f.Name()))
		if ignoreGone(err) != nil {
			return err
		}
		read(content)
	}
	return ignoreGone(err)
}

func ignoreGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// logLock is shared by whoever seals a record and has not yet logged it, so that
// a sweep sees every reference. All else is sealed under the lock of the writers.
func (v *vault) logLock() *flock.Flock { return flock.New(v.lockPath) }

// keepOnly writes the file anew, under a new generation, and returns how many secrets it left out.
func (v *vault) keepOnly(needed map[string]bool) (dropped int, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	old, err := os.ReadFile(v.path)
	if err != nil {
		return 0, ignoreGone(err)
	}
	kept := []byte(generationStart + randomHex(8) + `"}` + "\n")
	for text := range bytes.Lines(old) {
		var line vaultLine
		switch {
		case json.Unmarshal(text, &line) != nil || line.Ref == "":
		case needed[line.Ref]:
			kept = append(append(kept, bytes.TrimSpace(text)...), '\n')
		default:
			dropped++
		}
	}
	path, err := filepath.EvalSymlinks(v.path) // it may be kept on a safer disk
	if err != nil {
		return 0, err
	}
	temp, err := os.OpenFile(path+draftExt, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	if err := disk.Replace(path, temp, kept); err != nil {
		return 0, err
	}
	return dropped, disk.SyncDir(filepath.Dir(path))
}
