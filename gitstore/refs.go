package gitstore

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"mcpdelta/gitstore/disk"
)

var errMoved = errors.New("git moved the branch meanwhile")

const (
	// lockMark is the content of our lock files, which tells them from git's.
	lockMark = "mcpdelta\n"
	// gitRefHold is far longer than git holds a ref's lock, so an older one is a dead process's.
	gitRefHold = 10 * time.Second
	// gitPackedHold is the same for the lock of packed-refs.
	gitPackedHold = 45 * time.Second
	// looseAtOnce is the most refs that SetRefs writes as files of their own.
	looseAtOnce = 16
)

// Head returns the commit that Branch names, or zero. In a clone that checked
// nothing out, that is the branch as it was cloned.
func (r *Reader) Head() (Hash, error) {
	head, err := r.Ref(Branch)
	if err != nil || !head.IsZero() {
		return head, err
	}
	return r.Ref("refs/remotes/origin/main")
}

// Ref returns what a ref names, or zero if there is no such ref. A ref's own
// file is read first, since whoever packs it removes that file last.
func (r *Reader) Ref(name string) (Hash, error) {
	h, err := r.looseRef(name)
	if errors.Is(err, fs.ErrNotExist) {
		return r.packedRef(name)
	}
	return h, err
}

func (r *Reader) looseRef(name string) (Hash, error) {
	content, err := os.ReadFile(r.dir.path(name))
	if err != nil {
		return Hash{}, err
	}
	return parseRef(name, strings.TrimSpace(string(content)))
}

func parseRef(name, hex string) (Hash, error) {
	if !plumbing.IsHash(hex) {
		return Hash{}, damaged(name)
	}
	return plumbing.NewHash(hex), nil
}

// Refs returns the refs in a folder such as refs/tags, by their full names.
// One that is damaged names the zero Hash.
func (r *Reader) Refs(folder string) (map[string]Hash, error) {
	refs, err := r.looseRefs(folder)
	if err != nil {
		return nil, err
	}
	packed, err := r.packedRefs()
	for _, ref := range packed {
		if _, loose := refs[ref.name]; !loose && strings.HasPrefix(ref.name, folder+"/") {
			refs[ref.name] = ref.hash
		}
	}
	return refs, err
}

// AllRefs returns every ref that names an object itself, HEAD too if it does.
func (r *Reader) AllRefs() (map[string]Hash, error) {
	refs := map[string]Hash{}
	if h, err := r.looseRef("HEAD"); err == nil {
		refs["HEAD"] = h
	}
	err := fs.WalkDir(os.DirFS(r.dir.path()), "refs", func(folder string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			var loose map[string]Hash
			loose, err = r.looseRefs(folder)
			maps.Copy(refs, loose)
		}
		if errors.Is(err, fs.ErrNotExist) { // git gc removes a folder of refs once it is empty
			return nil
		}
		return err
	})
	packed, packedErr := r.packedRefs()
	for _, ref := range packed {
		if _, loose := refs[ref.name]; !loose {
			refs[ref.name] = ref.hash
		}
	}
	maps.DeleteFunc(refs, func(_ string, h Hash) bool { return h.IsZero() })
	return refs, errors.Join(err, packedErr)
}

func (r *Reader) looseRefs(folder string) (map[string]Hash, error) {
	entries, err := list(r.dir.path(folder))
	refs := map[string]Hash{}
	for _, entry := range entries {
		if entry.IsDir() || strings.HasSuffix(entry.Name(), ".lock") {
			continue
		}
		name := folder + "/" + entry.Name()
		if h, err := r.looseRef(name); err == nil || errors.Is(err, ErrDamaged) {
			refs[name] = h
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return refs, err
}

// SetRefs points refs at objects that are already written.
func (tx *Tx) SetRefs(refs map[string]Hash) error {
	if len(refs) > looseAtOnce {
		return tx.packRefs(refs)
	}
	for name, h := range refs {
		if err := tx.writeRef(name, h, func() error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) moveBranch(from, to Hash) error {
	return tx.writeRef(Branch, to, func() error {
		head, err := tx.Head()
		if err == nil && head != from {
			return errMoved
		}
		return err
	})
}

// writeRef replaces a ref's file, if check agrees once git is locked out.
func (tx *Tx) writeRef(name string, h Hash, check func() error) error {
	unlock, err := tx.lockFromGit(name, gitRefHold)
	if err != nil {
		return err
	}
	defer unlock()
	if err := check(); err != nil {
		return err
	}
	if err := tx.dir.install(name, []byte(h.String()+"\n")); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(tx.dir.path(name)))
}

// lockFromGit takes the lock file that git takes before it changes a file. One
// with our mark was left by a dead writer, since a live one would be in Update.
func (tx *Tx) lockFromGit(name string, hold time.Duration) (unlock func(), err error) {
	lock := tx.dir.path(name + ".lock")
	for {
		if err := disk.MakeDir(filepath.Dir(lock)); err != nil {
			return nil, err
		}
		err := tx.createLock(lock)
		if errors.Is(err, fs.ErrNotExist) && !exists(filepath.Dir(lock)) {
			continue // git gc removes a folder of refs once it is empty
		} else if !errors.Is(err, fs.ErrExist) {
			return func() { discard(lock) }, err
		}
		if content, _ := os.ReadFile(lock); string(content) != lockMark && age(lock) < hold {
			time.Sleep(2 * time.Millisecond)
		} else if err := os.Remove(lock); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

// createLock makes the lock as a link, so that it is never seen without its
// mark. Where there are no links, a kill can leave it empty, and it is waited out.
func (tx *Tx) createLock(lock string) error {
	mark := tx.dir.path(ownDir, "lock-mark")
	if content, _ := os.ReadFile(mark); string(content) != lockMark {
		if err := os.WriteFile(mark, []byte(lockMark), 0o600); err != nil {
			return err
		}
	}
	if err := os.Link(mark, lock); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	f, err := os.OpenFile(lock, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(lockMark)
	if err = errors.Join(err, f.Close()); err != nil {
		discard(lock)
	}
	return err
}
