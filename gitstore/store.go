// Package gitstore is a git repository that many processes can write, and be
// killed while writing, with plain git working beside them.
//
// Reading happens in a View, and writing in an Update, which holds a lock
// across processes. What Advance and SetRefs have returned from is on disk.
// Nothing here needs git installed, and no cost grows with the number of commits.
//
// go-git encodes and decodes the objects. Its own storage is not used, because
// it never syncs, rewrites a ref in place, and loads each pack's whole index.
// Instead:
//
//   - An update's objects go in one pack, which is synced before a ref names them.
//   - A ref is replaced by a rename, under the lock file that git itself takes.
//   - A Reader searches indexes and packed refs where they lie, and keeps no
//     file open once its View has ended.
//   - A large blob is stored as a delta from the one most like it in its pack.
//   - Tidy merges small packs and packs loose refs. A Compactor merges them all,
//     and can leave out what no ref leads to.
//
// The package's own files are in the repository's mcpdelta folder, which git
// ignores and does not clone.
package gitstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gofrs/flock"

	"mcpdelta/gitstore/disk"
)

// A Hash names an object. The zero Hash names none.
type Hash = plumbing.Hash

// ErrDamaged is wrapped by the error for an object or a ref that is missing or not what it should be.
var ErrDamaged = errors.New("missing or damaged")

func damaged(what string) error { return fmt.Errorf("%s is %w", what, ErrDamaged) }

// Branch is the one branch.
const Branch = "refs/heads/main"

const (
	ownDir  = "mcpdelta"
	tempDir = "mcpdelta/tmp"
	packDir = "objects/pack"

	// unindexedDir holds packs that were found without an index.
	unindexedDir = "mcpdelta/unindexed"

	tidyLock = "tidy.lock"
	viewLock = "view.lock" // shared by the Views, so that none spans a Rewrite

	writerWait = time.Minute
	// readerWait is short of writerWait, since the writers wait meanwhile.
	readerWait = 20 * time.Second
)

const bareConfig = `[core]
	repositoryformatversion = 0
	bare = true
`

// displayConfig makes git's output read well: showRoot hides the diff of a
// commit that has no parent, and renames keeps a deleted file and a new one apart.
const displayConfig = `[core]
	quotePath = false
[log]
	showRoot = false
[diff]
	renames = false
`

// A Store is one repository. It is safe for concurrent use.
type Store struct {
	root    string
	writers sync.Mutex // spares this process's writers from polling the lock file
}

// Open returns the store in dir, which is a bare repository or a clone with a
// work tree. It touches no file: the first Update makes the repository.
func Open(dir string) *Store { return &Store{root: dir} }

func (s *Store) gitDir() gitDir {
	if inner := filepath.Join(s.root, ".git"); exists(filepath.Join(inner, "HEAD")) {
		return gitDir(inner)
	}
	return gitDir(s.root)
}

// View calls read with a Reader. A repository that is not there reads as empty.
func (s *Store) View(read func(*Reader) error) error {
	r := &Reader{dir: s.gitDir()}
	defer r.close()
	if err := r.dir.checkRefFormat(); err != nil {
		return err
	}
	lock := flock.New(r.dir.path(ownDir, viewLock), flock.SetFlag(os.O_RDONLY))
	_ = lock.RLock() // a repository without that file has had no Update, so no Rewrite is near
	defer func() { _ = lock.Unlock() }()
	return read(r)
}

// checkRefFormat refuses a clone whose refs git keeps in tables, as later versions of git may choose to.
func (d gitDir) checkRefFormat() error {
	if exists(d.path("reftable")) {
		return fmt.Errorf("git keeps the refs of %s in a form that mcpdelta cannot read → git -C %[1]q refs migrate --ref-format=files", d)
	}
	return nil
}

// Update calls write while no other Update runs, in any process. It first
// completes an Advance whose process died after its objects were on disk.
func (s *Store) Update(write func(*Tx) error) error {
	s.writers.Lock()
	defer s.writers.Unlock()
	dir := s.gitDir()
	if err := dir.checkRefFormat(); err != nil {
		return err
	}
	if err := os.MkdirAll(dir.path(tempDir), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), writerWait)
	defer cancel()
	lock := flock.New(dir.path(ownDir, "write.lock"))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another process has held %s for a minute: resume it or end it", lock.Path())
	} else if err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }() // closing the file releases it in any case

	tx := &Tx{Reader: &Reader{dir: dir}}
	defer tx.close()
	if err := dir.create(); err != nil {
		return err
	}
	if err := tx.configure(); err != nil {
		return err
	}
	if err := tx.resume(); err != nil {
		return err
	}
	return write(tx)
}

// create makes the repository if it is not there. HEAD comes last, since it is
// what makes git take the folder for one.
func (d gitDir) create() error {
	for _, folder := range []string{packDir, "refs/heads", "refs/tags"} {
		if err := disk.MakeDir(d.path(folder)); err != nil {
			return err
		}
	}
	if lock := d.path(ownDir, viewLock); !exists(lock) {
		if err := os.WriteFile(lock, nil, 0o600); err != nil {
			return err
		}
	}
	if _, err := os.Stat(d.path("HEAD")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := d.install("config", []byte(bareConfig+displayConfig)); err != nil {
		return err
	}
	if err := d.install("HEAD", []byte("ref: "+Branch+"\n")); err != nil {
		return err
	}
	return errors.Join(disk.SyncDir(d.path()), disk.SyncDir(filepath.Dir(d.path())))
}

// configure gives a clone the settings that cloning left behind.
func (tx *Tx) configure() error {
	config, _ := os.ReadFile(tx.dir.path("config")) // nothing here depends on it
	if len(config) == 0 || strings.Contains(strings.ToLower(string(config)), "showroot") {
		return nil
	}
	unlock, err := tx.lockFromGit("config", gitRefHold)
	if err != nil {
		return err
	}
	defer unlock()
	return tx.dir.install("config", append(config, "\n"+displayConfig...))
}
