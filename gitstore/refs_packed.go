package gitstore

import (
	"bufio"
	"cmp"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpdelta/gitstore/disk"
)

// The file packed-refs holds a header, then "HASH NAME" lines in name order.
// A line "^HASH" after an annotated tag is a shortcut for git, which it can do without.
const (
	packedFile   = "packed-refs"
	packedHeader = "# pack-refs with: sorted \n"
	// packedScan is the length of text that is cheaper to scan than to bisect.
	packedScan = 4096
)

type packedRef struct {
	name string
	hash Hash
}

func parsePacked(line string) (ref packedRef, ok bool, err error) {
	if line == "" || line[0] == '#' || line[0] == '^' {
		return ref, false, nil
	}
	hash, name, _ := strings.Cut(strings.TrimSpace(line), " ")
	ref.name = name
	ref.hash, err = parseRef(packedFile, hash)
	return ref, err == nil, err
}

// packedRef finds a ref by bisecting the file.
func (r *Reader) packedRef(name string) (Hash, error) {
	f, err := os.Open(r.dir.path(packedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Hash{}, nil
	} else if err != nil {
		return Hash{}, err
	}
	defer func() { _ = f.Close() }() // only read
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return Hash{}, err
	}
	header, _ := bufio.NewReader(io.NewSectionReader(f, 0, size)).ReadString('\n') // an empty file has none
	sorted := strings.HasPrefix(header, "#") && strings.Contains(header, " sorted")

	var low int64 // no line that starts at or before low, but for the first, is the one
	for high := size; sorted && high-low > packedScan; {
		middle := (low + high) / 2
		next, err := scanPacked(f, middle, size, func(packedRef) bool { return true })
		if err != nil {
			return Hash{}, err
		}
		if next.name != "" && next.name < name {
			low = middle
		} else {
			high = middle
		}
	}
	ref, err := scanPacked(f, low, size, func(ref packedRef) bool { return ref.name == name || sorted && ref.name > name })
	if ref.name != name {
		return Hash{}, err
	}
	return ref.hash, err
}

// scanPacked returns the first wanted ref after the line that offset falls in,
// or from the top if offset is 0.
func scanPacked(f io.ReaderAt, offset, size int64, wanted func(packedRef) bool) (packedRef, error) {
	lines := bufio.NewScanner(io.NewSectionReader(f, offset, size-offset))
	if offset > 0 {
		lines.Scan()
	}
	for lines.Scan() {
		if ref, ok, err := parsePacked(lines.Text()); err != nil || ok && wanted(ref) {
			return ref, err
		}
	}
	return packedRef{}, lines.Err()
}

func (r *Reader) packedRefs() ([]packedRef, error) {
	content, err := os.ReadFile(r.dir.path(packedFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var refs []packedRef
	for line := range strings.Lines(string(content)) {
		if ref, ok, err := parsePacked(line); err != nil {
			return nil, err
		} else if ok {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// packRefs sets refs in packed-refs, then removes their own files. A zero Hash deletes a ref.
func (tx *Tx) packRefs(refs map[string]Hash) error {
	unlock, err := tx.lockFromGit(packedFile, gitPackedHold)
	if err != nil {
		return err
	}
	defer unlock()
	all, err := tx.packedRefs()
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(ref packedRef) bool { _, replaced := refs[ref.name]; return replaced })
	for name, h := range refs {
		if !h.IsZero() {
			all = append(all, packedRef{name, h})
		}
	}
	slices.SortFunc(all, func(a, b packedRef) int { return cmp.Compare(a.name, b.name) })
	content := []byte(packedHeader)
	for _, ref := range all {
		content = append(append(append(hex.AppendEncode(content, ref.hash[:]), ' '), ref.name...), '\n')
	}
	if err := tx.dir.install(packedFile, content); err != nil {
		return err
	}
	if err := disk.SyncDir(tx.dir.path()); err != nil {
		return err
	}
	folders := map[string]bool{}
	for name := range refs {
		if err := os.Remove(tx.dir.path(name)); err == nil {
			folders[filepath.Dir(tx.dir.path(name))] = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for folder := range folders { // or a power cut could bring an older value back
		if err := disk.SyncDir(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
