package gitstore

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/gofrs/flock"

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
	dir := s.gitDir()
	lock := flock.New(dir.path(ownDir, "tidy.lock"))
	if held, err := lock.TryLock(); !held {
		return err
	}
	defer func() { _ = lock.Unlock() }() // closing the file releases it in any case
	if dir.gitIsCollecting() {
		return nil
	}
	return errors.Join(s.tidyRefs(dir, refFolders), dir.tidyPacks())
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
	builder := newPackBuilder()
	// One that is damaged stays as it is, for whoever repairs it.
	small = slices.DeleteFunc(small, func(base string) bool { return builder.addPack(base) != nil })
	if len(small) < 2 {
		return nil
	}
	merged, err := builder.finish()
	if err != nil {
		return err
	}
	if err := d.installPack(merged); err != nil || d.gitIsCollecting() {
		return err
	}
	// Git's index of several packs would name the ones that go. It works without it.
	stale, _ := filepath.Glob(d.path(packDir, "multi-pack-index*")) // no match is no fault
	for _, index := range stale {
		discard(index)
	}
	for _, base := range small {
		if base != d.path(merged.base) && os.Remove(base+".idx") == nil {
			discard(base + ".pack")
			discard(base + ".rev")
		}
	}
	return nil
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
		special := slices.ContainsFunc([]string{".keep", ".bitmap", ".mtimes", ".promisor"}, func(ext string) bool { return names[name+ext] })
		if !isPack || !strings.HasPrefix(name, "pack-") || !names[name+".idx"] || special {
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
		if err := disk.MakeDir(d.path(ownDir, "unindexed")); err == nil {
			_ = os.Rename(base+".pack", d.path(ownDir, "unindexed", entry.Name())) // tried again next time
		}
	}
}

// addPack copies a sound pack's objects as they are compressed. A delta that
// finds its base by distance is rewritten to find it by hash.
func (b *packBuilder) addPack(base string) error {
	data, entries, err := loadPack(base)
	if err != nil {
		return err
	}
	hashAt := make(map[int64]Hash, len(entries))
	end := int64(len(data)) - hashSize
	scanner := packfile.NewScanner(bytes.NewReader(data))
	for i, entry := range entries {
		start, next := int64(entry.Offset), end
		if i+1 < len(entries) {
			next = int64(entries[i+1].Offset)
		}
		hashAt[start] = entry.Hash
		raw := data[start:next]
		if plumbing.ObjectType(raw[0]>>4&7) == plumbing.OFSDeltaObject {
			header, err := scanner.SeekObjectHeader(start)
			if err != nil {
				return err
			}
			baseHash, sizeEnd := hashAt[header.OffsetReference], varintEnd(raw, 0)
			raw = slices.Concat(raw[:sizeEnd], baseHash[:], raw[varintEnd(raw, sizeEnd):])
			raw[0] = raw[0]&0x8F | byte(plumbing.REFDeltaObject)<<4
		}
		b.addEntry(entry.Hash, func() { b.data.Write(raw) })
	}
	return nil
}

// varintEnd returns where the number that starts at raw[at] ends.
func varintEnd(raw []byte, at int) int {
	for raw[at]&0x80 != 0 {
		at++
	}
	return at + 1
}

// loadPack returns a pack and its entries in order, if both files match their checksums.
func loadPack(base string) ([]byte, []*idxfile.Entry, error) {
	data, packErr := os.ReadFile(base + ".pack")
	entries, sum, indexErr := readIndex(base)
	if err := errors.Join(packErr, indexErr, checkSum(bytes.NewReader(data))); err != nil {
		return nil, nil, err
	}
	if !bytes.HasSuffix(data, sum[:]) {
		return nil, nil, ErrDamaged
	}
	return data, entries, nil
}
