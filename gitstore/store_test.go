package gitstore

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gogit "github.com/go-git/go-git/v5"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func git(t *testing.T, s *Store, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-C", s.root, "-c", "user.name=test", "-c", "user.email=test@localhost"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// version is long, and much like the others, so that git stores it as a delta.
func version(n int) string { return strings.Repeat("a line that stays\n", 100) + fmt.Sprintln(n) }

func addVersion(tx *Tx, n int) (head, next Hash, err error) {
	head, err = tx.Head()
	blob := tx.AddBlob([]byte(version(n)))
	c := Commit{
		Tree:    tx.AddTree(map[string]Hash{"file": blob, "a/b": blob, "a.b": tx.AddBlob(nil), "a0": blob}),
		Message: fmt.Sprintln(n), Authored: time.Unix(1e9, 0), Committed: time.Unix(1e9, 0),
	}
	if !head.IsZero() {
		c.Parents = []Hash{head}
	}
	return head, tx.AddCommit(c), err
}

func tag(n int) string { return fmt.Sprint("refs/tags/v", n) }

func commit(t *testing.T, s *Store, from, to int) {
	t.Helper()
	for n := from; n < to; n++ {
		must(t, s.Update(func(tx *Tx) error {
			head, next, err := addVersion(tx, n)
			return errors.Join(err, tx.Advance(head, next), tx.SetRefs(map[string]Hash{tag(n): next}))
		}))
	}
}

func wantVersions(t *testing.T, r *Reader, count int) {
	t.Helper()
	for n := range count {
		h, err := r.Ref(tag(n))
		must(t, err)
		c, err := r.Commit(h)
		must(t, err)
		content, err := r.File(c.Tree, "file")
		if err != nil || string(content) != version(n) {
			t.Fatalf("version %d: %v", n, err)
		}
	}
}

func wantSound(t *testing.T, s *Store, count int) {
	t.Helper()
	must(t, s.View(func(r *Reader) error { wantVersions(t, r, count); return nil }))
	if out := git(t, s, "fsck", "--strict"); out != "" {
		t.Fatal(out)
	}
}

func packs(s *Store, ext string) []string {
	found, _ := filepath.Glob(s.gitDir().path(packDir, "*"+ext))
	return found
}

func TestAReaderFollowsEveryKindOfRepacking(t *testing.T) {
	s := Open(t.TempDir())
	count := 0
	must(t, s.View(func(r *Reader) error {
		for _, repack := range [][]string{
			{"repack", "-adfq", "--no-write-bitmap-index"}, // deltas by distance, in a pack that Tidy may merge
			{"-c", "repack.useDeltaBaseOffset=false", "repack", "-adfq", "--no-write-bitmap-index"},
			{"multi-pack-index", "write", "--no-progress"},
			{"gc", "-q", "--aggressive"},
		} {
			commit(t, s, count, count+4)
			git(t, s, repack...)
			wantVersions(t, r, count+4)
			count += 24
			commit(t, s, count-20, count)
			must(t, s.Tidy("refs/tags"))
			wantVersions(t, r, count)
			wantSound(t, s, count)
			if n := len(packs(s, ".pack")); n > 2 {
				t.Fatalf("%d packs after %v", n, repack)
			}
			git(t, s, append([]string{"verify-pack"}, packs(s, ".idx")...)...)
		}
		return nil
	}))
	repo, err := gogit.PlainOpen(s.root)
	must(t, err)
	head, err := repo.Head()
	must(t, err)
	if c, err := repo.CommitObject(head.Hash()); err != nil || c.Message != fmt.Sprintln(count-1) {
		t.Error("go-git reads", c, err)
	}
}

func TestLooseObjectsAreRead(t *testing.T) {
	s := Open(t.TempDir())
	commit(t, s, 0, 1)
	git(t, s, "update-ref", Branch, git(t, s, "commit-tree", "-p", "main", "-m", "by git", "main^{tree}"))
	must(t, s.View(func(r *Reader) error {
		head, _ := r.Head()
		c, err := r.Commit(head)
		if err == nil && c.Message != "by git\n" {
			t.Error(c.Message)
		}
		return err
	}))
}

func TestManyRefsAndObjectsAreFound(t *testing.T) {
	s := Open(t.TempDir())
	refs := map[string]Hash{}
	must(t, s.Update(func(tx *Tx) error {
		for n := range 256 * hashesPerRead * 3 / 2 {
			if blob := tx.AddBlob(fmt.Append(nil, n)); n%50 == 0 {
				refs[tag(n)] = blob
			}
		}
		head, next, err := addVersion(tx, 0)
		return errors.Join(err, tx.Advance(head, next), tx.SetRefs(refs))
	}))
	check := func(r *Reader) error {
		for name := range refs {
			h, err := r.Ref(name)
			content, blobErr := r.Blob(h)
			absent, absentErr := r.Ref(name + "-")
			if err := errors.Join(err, blobErr, absentErr); err != nil || "refs/tags/v"+string(content) != name || !absent.IsZero() {
				t.Fatalf("%s: %s, %v", name, content, err)
			}
		}
		return nil
	}
	must(t, s.View(check))
	git(t, s, "tag", "-a", "-m", "annotated", "v5000a", "main")
	git(t, s, "pack-refs", "--all")
	must(t, s.View(check))
}

func TestADeadWritersCommitIsCompleted(t *testing.T) {
	s := Open(t.TempDir())
	commit(t, s, 0, 1)
	must(t, s.Update(func(tx *Tx) error { // Advance, as far as taking the branch's lock
		head, next, _ := addVersion(tx, 1)
		p, err := tx.added.finish()
		must(t, err)
		_, err = tx.lockFromGit(Branch, gitRefHold)
		return errors.Join(err, tx.dir.installPack(p), os.WriteFile(tx.dir.path(p.base+".keep"), fmt.Appendf(nil, keepForm, head, next), 0o600))
	}))
	commit(t, s, 2, 3)
	if log := git(t, s, "log", "--format=%s"); log != "2\n1\n0" || len(packs(s, ".keep")) > 0 {
		t.Errorf("log %q, kept %v", log, packs(s, ".keep"))
	}
}

func TestGitsLockIsRespected(t *testing.T) {
	s := Open(t.TempDir())
	commit(t, s, 0, 2)
	lock := s.gitDir().path(Branch + ".lock")
	must(t, os.WriteFile(lock, []byte(git(t, s, "rev-parse", "main~1")+"\n"), 0o600))
	moved := make(chan error)
	err := s.Update(func(tx *Tx) error {
		head, next, _ := addVersion(tx, 2)
		time.AfterFunc(50*time.Millisecond, func() { moved <- os.Rename(lock, s.gitDir().path(Branch)) })
		return tx.Advance(head, next)
	})
	if must(t, <-moved); !errors.Is(err, errMoved) {
		t.Errorf("a branch that git moved was overwritten: %v", err)
	}
	long := time.Now().Add(-2 * gitRefHold)
	must(t, errors.Join(os.WriteFile(lock, nil, 0o600), os.Chtimes(lock, long, long)))
	commit(t, s, 3, 4)
}

func TestRefsInTablesAreRefusedNotReadAsNone(t *testing.T) {
	s := Open(t.TempDir())
	must(t, os.Mkdir(s.gitDir().path("reftable"), 0o700))
	for _, err := range []error{s.View(func(*Reader) error { return nil }), s.Update(func(*Tx) error { return nil })} {
		if err == nil || !strings.Contains(err.Error(), "refs migrate") {
			t.Error(err)
		}
	}
}

func TestTidyLeavesADamagedPack(t *testing.T) {
	s := Open(t.TempDir())
	commit(t, s, 0, mergeFrom+2)
	damaged := packs(s, ".pack")[0]
	must(t, os.Truncate(damaged, 100))
	must(t, s.Tidy())
	if !exists(damaged) || len(packs(s, ".pack")) != 2 {
		t.Errorf("packs: %v", packs(s, ".pack"))
	}
}
