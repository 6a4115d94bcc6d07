package gitstore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/gofrs/flock"

	"mcpdelta/gitstore/disk"
)

// A Tx writes, inside an Update. Objects are gathered in memory, and cannot be
// read until Advance has written them. An object that cannot be added makes
// Advance fail.
type Tx struct {
	*Reader
	added *packBuilder
	err   error
}

func (tx *Tx) add(kind plumbing.ObjectType, content []byte, err error) Hash {
	if tx.added == nil {
		tx.added = newPackBuilder(nil)
	}
	tx.err = errors.Join(tx.err, err)
	return tx.added.add(kind, content)
}

// AddBlob adds a file's content, which the caller must not change afterwards.
func (tx *Tx) AddBlob(content []byte) Hash { return tx.add(plumbing.BlobObject, content, nil) }

// AddTree adds the tree that holds these blobs, by their slash-separated paths.
func (tx *Tx) AddTree(files map[string]Hash) Hash {
	var tree object.Tree
	folders := map[string]map[string]Hash{}
	for path, blob := range files {
		name, rest, nested := strings.Cut(path, "/")
		if _, clash := files[name]; !validName(name) || nested && clash {
			tx.err = errors.Join(tx.err, fmt.Errorf("git cannot hold a file or folder named %q here", name))
		}
		if !nested {
			tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: blob})
			continue
		}
		if folders[name] == nil {
			folders[name] = map[string]Hash{}
		}
		folders[name][rest] = blob
	}
	for name, inside := range folders {
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: tx.AddTree(inside)})
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	content, err := encoded(tree.Encode)
	return tx.add(plumbing.TreeObject, content, err)
}

// validName refuses what git's checks would: ".", "..", ".git" and its short name on Windows.
func validName(name string) bool {
	reserved := strings.HasPrefix(name, ".") || strings.HasPrefix(strings.ToLower(name), "git~1")
	return name != "" && !reserved && !strings.ContainsAny(name, "\x00\\")
}

// AddCommit adds a commit.
func (tx *Tx) AddCommit(c Commit) Hash {
	author := object.Signature{Name: "mcpdelta", Email: "mcpdelta@localhost", When: c.Authored.UTC()}
	committer := author
	committer.When = c.Committed.UTC()
	content, err := encoded((&object.Commit{
		TreeHash: c.Tree, ParentHashes: c.Parents, Message: c.Message, Author: author, Committer: committer,
	}).Encode)
	if strings.Contains(c.Message, "\x00") {
		err = errors.New("git cannot hold a commit message with a NUL in it")
	}
	return tx.add(plumbing.CommitObject, content, err)
}

// keepForm is the content of the .keep file that guards a new pack from git's
// pruning until the branch names it: the branch's old and new commits.
const keepForm = "mcpdelta %s %s\n"

func readKeep(path string) (from, to Hash, ours bool) {
	content, _ := os.ReadFile(path) // one that is gone was not ours
	var old, next string
	_, err := fmt.Sscanf(string(content), keepForm, &old, &next)
	return plumbing.NewHash(old), plumbing.NewHash(next), err == nil
}

// Advance writes the added objects, then moves Branch to one of them. It fails
// if the branch is no longer at from.
func (tx *Tx) Advance(from, to Hash) error {
	added := tx.added
	tx.added = nil
	if tx.err != nil {
		return tx.err
	}
	p, err := added.finish()
	if err != nil {
		return err
	}
	keep := tx.dir.path(p.base + ".keep")
	defer discard(keep)
	if err := os.WriteFile(keep, fmt.Appendf(nil, keepForm, from, to), 0o600); err != nil {
		return err
	}
	if err := tx.dir.installPack(p); err != nil {
		return err
	}
	return tx.moveBranch(from, to)
}

// Rewrite is Advance to a commit that does not follow from, with the Views that are
// under way waited out and new ones held back, until after has returned too.
func (tx *Tx) Rewrite(from, to Hash, before, after func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), readerWait)
	defer cancel()
	lock := flock.New(tx.dir.path(ownDir, viewLock))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return errors.New("another process is reading the whole history: try again once it has ended")
	} else if err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }() // closing the file releases it in any case
	if err := before(); err != nil {
		return err
	}
	if err := tx.Advance(from, to); err != nil {
		return err
	}
	return after()
}

// resume ends what a dead writer left. Its pack cannot be removed, since git
// may have dropped other copies of the same objects, so its commit is taken.
func (tx *Tx) resume() error {
	entries, err := list(tx.dir.path(packDir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".keep") {
			continue
		}
		keep := tx.dir.path(packDir, entry.Name())
		from, to, ours := readKeep(keep)
		if !ours {
			continue
		}
		if _, err := tx.Commit(to); err == nil {
			if err := disk.SyncDir(tx.dir.path(packDir)); err != nil {
				return err
			}
			if err := tx.moveBranch(from, to); err != nil && !errors.Is(err, errMoved) {
				return err
			}
		}
		discard(keep)
	}
	return nil
}

// SetNote keeps a short text beside the repository. It is not synced: after a
// power cut it may read as before, or as empty.
func (tx *Tx) SetNote(name, text string) error {
	temp := tx.dir.path(tempDir, name)
	if err := os.WriteFile(temp, []byte(text), 0o600); err != nil {
		return err
	}
	return disk.Rename(temp, tx.dir.path(ownDir, name))
}

// SyncNote is SetNote for a text that must survive a power cut.
func (tx *Tx) SyncNote(name, text string) error {
	if err := tx.dir.install(ownDir+"/"+name, []byte(text)); err != nil {
		return err
	}
	return disk.SyncDir(tx.dir.path(ownDir))
}

// Probe returns an error unless an Advance of that many bytes could be written now.
func (tx *Tx) Probe(size int) error {
	temp := tx.dir.path(tempDir, "probe")
	defer discard(temp)
	if err := os.WriteFile(temp, make([]byte, size), 0o600); err != nil {
		return err
	}
	// Git passes over a file of this name in each of these folders.
	for _, folder := range []string{packDir, "refs/heads", "refs/tags", ownDir} {
		probe := tx.dir.path(folder, "probe.lock")
		if err := os.WriteFile(probe, nil, 0o600); err != nil {
			return err
		}
		discard(probe)
	}
	return nil
}
