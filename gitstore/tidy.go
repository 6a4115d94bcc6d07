package gitstore

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"mcpdelta/gitstore/disk"
)

const (
	// mergeFrom is the fewest packs worth merging.
	mergeFrom = 8
	// fullPack is the size from which a pack is left alone, which bounds a merge's time and memory.
	fullPack = 16 << 20
	// abandonedAfter is the age at which a temporary file, or git gc's pid file, is a dead process's.
	abandonedAfter = time.Hour
)

// Tidy merges small packs and packs the loose refs in the given folders, once
// there are enough of them; otherwise it is cheap. Writers wait only for the
// refs. It gives way to another Tidy and to git gc, and may be killed at any point.
func (s *Store) Tidy(refFolders ...string) error {
	return s.CompactingIfFree(func(c *Compactor) error {
		return errors.Join(s.tidyRefs(c.dir, refFolders), c.dir.tidyPacks())
	})
}

func (d gitDir) gitIsCollecting() bool {
	return exists(d.path("gc.pid")) && age(d.path("gc.pid")) < abandonedAfter
}

// tidyRefs lets more refs wait as packed-refs grows, so that rewriting it costs each ref the same.
func (s *Store) tidyRefs(dir gitDir, folders []string) error {
	waiting := 0
	for _, folder := range folders {
		entries, _ := list(dir.path(folder)) // a fault shows when they are read
		waiting += len(entries)
	}
	if info, err := os.Stat(dir.path(packedFile)); err == nil {
		waiting -= int(info.Size() >> 15)
	}
	if waiting < looseAtOnce && !exists(dir.path(packedFile+".lock")) {
		return nil
	}
	return s.Update(func(tx *Tx) error {
		if mark, err := os.ReadFile(dir.path(packedFile + ".lock")); err == nil && string(mark) != lockMark &&
			age(dir.path(packedFile+".lock")) < gitPackedHold {
			return nil // git is packing them
		}
		refs := map[string]Hash{}
		for _, folder := range folders {
			loose, err := tx.looseRefs(folder)
			if err != nil {
				return err
			}
			maps.Copy(refs, loose)
		}
		maps.DeleteFunc(refs, func(_ string, h Hash) bool { return h.IsZero() })
		return tx.packRefs(refs)
	})
}

// tidyPacks writes the merged pack before it removes the ones that it replaces.
func (d gitDir) tidyPacks() error {
	small, err := d.packsToMerge()
	if len(small) < mergeFrom || err != nil {
		return err
	}
	d.sweep()
	oldestFirst(small)
	source := &Reader{dir: d}
	merged := newMerger(source, everything)
	// One that is damaged stays as it is, for whoever repairs it.
	small = slices.DeleteFunc(small, func(base string) bool { return merged.addPack(base) != nil })
	source.close()
	if len(small) < 2 {
		return merged.failed
	}
	if err := merged.flush(); err != nil || d.gitIsCollecting() {
		return err
	}
	d.dropGitsIndexes()
	for _, base := range small {
		if !slices.Contains(merged.written, base) {
			_ = removePack(base) // the next merge takes one that stays
		}
	}
	return nil
}

// oldestFirst puts packs in the order in which one's blobs best serve the next as bases.
func oldestFirst(bases []string) {
	written := map[string]time.Time{}
	for _, base := range bases {
		if info, err := os.Stat(base + ".pack"); err == nil {
			written[base] = info.ModTime()
		}
	}
	slices.SortStableFunc(bases, func(a, b string) int { return written[a].Compare(written[b]) })
}

// dropGitsIndexes removes the files that would name packs and commits that go. Git works without them.
func (d gitDir) dropGitsIndexes() {
	for _, folder := range []string{packDir, "objects/info"} {
		entries, _ := list(d.path(folder)) // what cannot be listed cannot be removed either
		for _, entry := range entries {
			name := entry.Name()
			if name == "packs" || strings.HasPrefix(name, "multi-pack-index") || strings.HasPrefix(name, "commit-graph") {
				_ = os.RemoveAll(d.path(folder, name)) // git only warns of one that stays
			}
		}
	}
}

// removePack removes the index first, since a pack without one is not looked at.
func removePack(base string) error {
	if err := disk.Remove(base + ".idx"); err != nil {
		return err
	}
	for _, ext := range []string{".rev", ".bitmap", ".mtimes", ".keep"} {
		discard(base + ext)
	}
	return disk.Remove(base + ".pack")
}

// packsToMerge returns the smallest packs, so many that each of the others is
// at least twice the size of all below it. An object is then copied a number of
// times that grows with the logarithm of fullPack, and no more.
func (d gitDir) packsToMerge() ([]string, error) {
	entries, err := list(d.path(packDir))
	names := map[string]bool{}
	for _, entry := range entries {
		names[entry.Name()] = true
	}
	var bases []string
	sizes := map[string]int64{}
	for _, entry := range entries {
		name, isPack := strings.CutSuffix(entry.Name(), ".pack")
		if !isPack || !isPlainPack(name, names) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Size() < fullPack {
			base := d.path(packDir, name)
			bases, sizes[base] = append(bases, base), info.Size()
		}
	}
	slices.SortFunc(bases, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	count, below := 0, int64(0)
	for i, base := range bases {
		if sizes[base] < 2*below && below < 2*fullPack {
			count = i + 1
		}
		below += sizes[base]
	}
	return bases[:count], err
}

// isPlainPack reports whether a pack is whole, and git has no special use for it. files holds the names in its folder.
func isPlainPack(name string, files map[string]bool) bool {
	special := slices.ContainsFunc([]string{".keep", ".bitmap", ".mtimes", ".promisor"}, func(ext string) bool { return files[name+ext] })
	return strings.HasPrefix(name, "pack-") && files[name+".idx"] && !special
}

// sweep removes what dead processes left: temporary files, and packs that never got an index.
func (d gitDir) sweep() {
	temps, _ := list(d.path(tempDir)) // what cannot be listed cannot be removed either
	for _, entry := range temps {
		if temp := d.path(tempDir, entry.Name()); age(temp) > abandonedAfter {
			discard(temp)
		}
	}
	packs, _ := list(d.path(packDir))
	for _, entry := range packs {
		base, isPack := strings.CutSuffix(d.path(packDir, entry.Name()), ".pack")
		if !isPack || exists(base+".idx") || age(base+".pack") < abandonedAfter {
			continue
		}
		// It may as well be a pack whose index was lost, and which git can index again.
		if err := disk.MakeDir(d.path(unindexedDir)); err == nil {
			_ = os.Rename(base+".pack", d.path(unindexedDir, entry.Name())) // tried again next time
		}
	}
}
