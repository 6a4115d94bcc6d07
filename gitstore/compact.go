package gitstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"mcpdelta/gitstore/disk"
)

// errGitRepacked means that git gc worked meanwhile, and may have kept a copy of what was to go.
var errGitRepacked = errors.New("git is repacking the history → let it end, then run mcpdelta prune again")

// A Compactor rewrites the packs, while no Tidy and no other Compactor does.
// Writers and readers go on beside it, and it may be killed at any point.
type Compactor struct {
	store *Store
	dir   gitDir
}

// Compacting calls work with the packs to itself. It waits for a Tidy or a Compactor that is under way.
func (s *Store) Compacting(ctx context.Context, work func(*Compactor) error) error {
	if err := s.Update(func(*Tx) error { return nil }); err != nil { // it makes the folder of the lock
		return err
	}
	c := &Compactor{s, s.gitDir()}
	lock := flock.New(c.dir.path(ownDir, tidyLock))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }() // closing the file releases it in any case
	return work(c)
}

// CompactingIfFree is Compacting, but does nothing while a Tidy, a Compactor or git gc is under way.
func (s *Store) CompactingIfFree(work func(*Compactor) error) error {
	c := &Compactor{s, s.gitDir()}
	lock := flock.New(c.dir.path(ownDir, tidyLock))
	if held, err := lock.TryLock(); !held {
		return err
	}
	defer func() { _ = lock.Unlock() }() // closing the file releases it in any case
	if c.dir.gitIsCollecting() {
		return nil
	}
	return work(c)
}

// Size returns the bytes that the repository's files hold.
func (s *Store) Size() (size int64) {
	_ = filepath.WalkDir(string(s.gitDir()), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // a file that went meanwhile takes no room
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}

// Repack packs every object anew, as tightly as it can. None is lost.
func (c *Compactor) Repack(ctx context.Context) error {
	return c.retrying(ctx, func() error {
		old, err := c.takeStock(func(*Tx) error { return nil })
		if err != nil {
			return err
		}
		return c.replace(ctx, old, everything)
	})
}

// Sweep is Repack for only the objects that a ref leads to. No copy of any other is
// left in the repository. It takes the walk through all of those that it keeps.
func (c *Compactor) Sweep(ctx context.Context, walk *Walk) error {
	return c.retrying(ctx, func() error {
		var refs map[string]Hash
		old, err := c.takeStock(func(tx *Tx) (err error) {
			if err = tx.dropTraces(); err == nil {
				refs, err = tx.AllRefs()
			}
			return err
		})
		if err != nil {
			return err
		}
		err = c.store.View(func(r *Reader) error { return walk.From(r, slices.Collect(maps.Values(refs))...) })
		if err != nil {
			return err
		}
		if err := c.replace(ctx, old, func(h Hash) bool { return walk.seen[h] }); err != nil {
			return err
		}
		return c.dropStrays(old)
	})
}

// gitWait is how long a git gc is waited for.
const gitWait = time.Minute

func (c *Compactor) retrying(ctx context.Context, attempt func() error) error {
	for deadline := time.Now().Add(gitWait); ; time.Sleep(20 * time.Millisecond) {
		err := errGitRepacked
		if !c.dir.gitIsCollecting() {
			err = attempt()
		}
		if !errors.Is(err, errGitRepacked) || time.Now().After(deadline) {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// A stock is the files that held objects at one moment.
type stock struct {
	packs  []string // by their paths without the extension, oldest first
	loose  []string
	strays []string // the files of packs that are not whole: dead processes left them, or git is writing them
}

// takeStock lists them while no writer is half way, which is also when it calls also.
func (c *Compactor) takeStock(also func(*Tx) error) (old stock, err error) {
	err = c.store.Update(func(tx *Tx) error {
		files, err := list(tx.dir.path(packDir))
		if err != nil {
			return err
		}
		for _, file := range files {
			path := tx.dir.path(packDir, file.Name())
			base := strings.TrimSuffix(path, filepath.Ext(path))
			whole := exists(base+".idx") && exists(base+".pack")
			if !whole || strings.HasPrefix(file.Name(), ".") {
				old.strays = append(old.strays, path)
			} else if path == base+".idx" {
				old.packs = append(old.packs, base)
			}
		}
		oldestFirst(old.packs)
		old.loose = tx.dir.looseFiles()
		return also(tx)
	})
	return old, err
}

// replace has the new packs on disk before it removes any old file.
func (c *Compactor) replace(ctx context.Context, old stock, wanted func(Hash) bool) error {
	source := &Reader{dir: c.dir}
	merged := newMerger(source, wanted)
	err := merged.addStock(ctx, old)
	source.close()
	if errors.Is(err, fs.ErrNotExist) || c.dir.gitIsCollecting() {
		return errGitRepacked
	} else if err != nil {
		return err
	}
	c.dir.dropGitsIndexes()
	var faults []error
	for _, base := range old.packs {
		if !slices.Contains(merged.written, base) {
			faults = append(faults, removePack(base))
		}
	}
	for _, path := range old.loose {
		faults = append(faults, disk.Remove(path))
		discard(filepath.Dir(path)) // if it is empty now
	}
	err = errors.Join(faults...)
	if errors.Is(err, fs.ErrNotExist) || c.dir.gitIsCollecting() {
		return errGitRepacked
	}
	return errors.Join(err, disk.SyncDir(c.dir.path(packDir)), disk.SyncDir(c.dir.path("objects")))
}

// dropStrays comes last: a git that was writing one of them does not know the new packs, so it leaves those.
func (c *Compactor) dropStrays(old stock) error {
	for _, path := range old.strays {
		base := strings.TrimSuffix(path, filepath.Ext(path))
		if exists(base+".idx") && exists(base+".pack") && !strings.HasPrefix(filepath.Base(path), ".") {
			return errGitRepacked
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return disk.SyncDir(c.dir.path(packDir))
}

func (m *merger) addStock(ctx context.Context, old stock) error {
	for _, base := range old.packs {
		if err := errors.Join(ctx.Err(), m.addPack(base)); err != nil {
			return err
		}
	}
	for _, path := range old.loose {
		if h := looseHash(path); !h.IsZero() {
			if err := m.addLoose(h); err != nil {
				return err
			}
		}
	}
	return m.flush()
}

// dropTraces removes what would keep old objects, other than the refs that someone
// made: git's memory of where refs were, here and in a remote, and abandoned files.
func (tx *Tx) dropTraces() error {
	refs, err := tx.AllRefs()
	if err != nil {
		return err
	}
	maps.DeleteFunc(refs, func(name string, _ Hash) bool { return !IsRemote(name) })
	for name := range refs {
		refs[name] = Hash{}
	}
	if len(refs) > 0 {
		if err := tx.packRefs(refs); err != nil {
			return err
		}
	}
	traces := []string{"refs/remotes", "logs", "ORIG_HEAD", "FETCH_HEAD", "info/refs", unindexedDir}
	temps, _ := list(tx.dir.path(tempDir)) // no writer and no Tidy has one now
	for _, temp := range temps {
		traces = append(traces, tempDir+"/"+temp.Name())
	}
	for _, trace := range traces {
		if removeErr := os.RemoveAll(tx.dir.path(trace)); removeErr != nil {
			err = fmt.Errorf("removing what git kept of old objects: %w", removeErr)
		}
	}
	return err
}

// IsRemote reports whether a ref only remembers where a remote's was. A Sweep drops those.
func IsRemote(ref string) bool { return strings.HasPrefix(ref, "refs/remotes/") }
