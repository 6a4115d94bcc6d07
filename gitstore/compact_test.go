package gitstore

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

// prose returns lines that compress to about half.
func prose(seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 1))
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "line %x%x some words\n", random.Uint64(), random.Uint64())
	}
	return text
}

func commitFiles(t *testing.T, s *Store, contents ...[]byte) (blobs []Hash) {
	t.Helper()
	must(t, s.Update(func(tx *Tx) error {
		head, err := tx.Head()
		files := map[string]Hash{}
		for i, content := range contents {
			blobs = append(blobs, tx.AddBlob(content))
			files[fmt.Sprint(i)] = blobs[i]
		}
		c := Commit{Tree: tx.AddTree(files), Message: "files\n", Authored: time.Unix(1e9, 0), Committed: time.Unix(1e9, 0)}
		if !head.IsZero() {
			c.Parents = []Hash{head}
		}
		return errors.Join(err, tx.Advance(head, tx.AddCommit(c)))
	}))
	return blobs
}

func repack(t *testing.T, s *Store) {
	t.Helper()
	must(t, s.Compacting(t.Context(), func(c *Compactor) error { return c.Repack(t.Context()) }))
}

func packedSize(t *testing.T, s *Store) (size int64) {
	t.Helper()
	for _, path := range append(packs(s, ".pack"), packs(s, ".idx")...) {
		info, err := os.Stat(path)
		must(t, err)
		size += info.Size()
	}
	return size
}

func TestVersionsOfSeveralTextsAreStoredAsDeltas(t *testing.T) {
	const rounds, size = 60, 64 << 10
	s := Open(t.TempDir())
	texts := [][]byte{prose(1, size), prose(2, size)}
	commitFiles(t, s, texts...)
	first := packedSize(t, s)
	want := map[Hash][]byte{}
	for round := range rounds {
		for i, text := range texts {
			before := fmt.Appendf(bytes.Clone(text), "someone else's line %d\n", round)
			texts[i] = fmt.Appendf(nil, "%s\nround %d\n%s", before[:round*100], round, before[round*100:])
			blobs := commitFiles(t, s, before, texts[i])
			want[blobs[0]], want[blobs[1]] = before, texts[i]
			must(t, s.Tidy())
		}
	}
	if n := packedSize(t, s); n > first*mergeFrom {
		t.Errorf("%d bytes with no more than Tidy, after %d for the first versions", n, first)
	}
	repack(t, s)
	if each := (packedSize(t, s) - first) / (2 * rounds); each > 1000 {
		t.Errorf("%d bytes for each edit", each)
	}
	must(t, s.View(func(r *Reader) error {
		for h, content := range want {
			if got, err := r.Blob(h); err != nil || !bytes.Equal(got, content) {
				t.Fatalf("%s: %v", h, err)
			}
		}
		return nil
	}))
	wantSound(t, s, 0)
	chains := git(t, s, append([]string{"verify-pack", "-s"}, packs(s, ".idx")...)...)
	if strings.Contains(chains, fmt.Sprint("length = ", deepestDelta+1)) {
		t.Errorf("a chain is too long:\n%s", chains)
	}
}

func TestRepackKeepsWhatNoRefLeadsToAndSweepLeavesNoCopy(t *testing.T) {
	for _, gitDid := range [][]string{{"count-objects"}, {"gc", "-q"}, {"gc", "-q", "--cruft"}, {"repack", "-Adq"}} {
		s := Open(t.TempDir())
		commit(t, s, 0, 3)
		start := git(t, s, "rev-parse", "main")
		text := prose(3, 8<<10)
		dropped := commitFiles(t, s, append(bytes.Clone(text), "the marker"...))[0]
		git(t, s, "commit-graph", "write", "--reachable")
		git(t, s, "update-ref", "refs/remotes/origin/main", "main")
		git(t, s, "-c", "core.logAllRefUpdates=always", "update-ref", Branch, start)
		kept := commitFiles(t, s, text)[0]
		repack(t, s) // which makes the kept text a delta from the other
		git(t, s, gitDid...)
		repack(t, s)
		git(t, s, "cat-file", "-e", dropped.String())

		must(t, s.Compacting(t.Context(), func(c *Compactor) error { return c.Sweep(t.Context(), NewWalk(func([]byte) {})) }))
		if all := git(t, s, "cat-file", "--batch-all-objects", "--batch"); strings.Contains(all, "the marker") {
			t.Errorf("after git %v, the swept text is still there", gitDid)
		}
		if got := git(t, s, "cat-file", "blob", kept.String()); got != strings.TrimSpace(string(text)) {
			t.Error("the kept text has changed")
		}
		wantSound(t, s, 3)
	}
}

func TestADamagedPackStopsARepackWithNothingRemoved(t *testing.T) {
	s := Open(t.TempDir())
	commit(t, s, 0, 3)
	path := packs(s, ".pack")[1]
	data, err := os.ReadFile(path)
	must(t, err)
	data[len(data)/2] ^= 1
	must(t, os.WriteFile(path, data, 0o600))
	err = s.Compacting(t.Context(), func(c *Compactor) error { return c.Repack(t.Context()) })
	if !errors.Is(err, ErrDamaged) || len(packs(s, ".pack")) != 3 {
		t.Errorf("%v, with %d packs left", err, len(packs(s, ".pack")))
	}
}
