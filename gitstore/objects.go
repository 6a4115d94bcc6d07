package gitstore

import (
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

// An Object is one that the repository holds.
type Object struct {
	Hash Hash
	Kind plumbing.ObjectType
}

// Objects lists every object, whether or not a ref leads to it, in the order in
// which each pack holds them. It leaves out those of an Advance that is under way.
func (r *Reader) Objects() ([]Object, error) {
	if _, err := r.rescan(); err != nil {
		return nil, err
	}
	var objects []Object
	for _, p := range r.packs {
		if _, _, advancing := readKeep(p.base + ".keep"); advancing {
			continue
		}
		entries, _, err := readIndex(p.base)
		if os.IsNotExist(err) { // it was merged meanwhile
			return r.Objects()
		} else if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			kind, err := p.kindAt(int64(entry.Offset))
			if err != nil {
				return nil, err
			}
			objects = append(objects, Object{entry.Hash, kind})
		}
	}
	for _, path := range r.dir.looseFiles() {
		h := looseHash(path)
		if kind, _, err := r.loose(h); err == nil { // any other file is one of git's temporary ones
			objects = append(objects, Object{h, kind})
		}
	}
	return objects, nil
}

func (d gitDir) looseFiles() []string {
	folders, _ := list(d.path("objects")) // a fault shows when an object is read
	var paths []string
	for _, folder := range folders {
		if len(folder.Name()) != 2 {
			continue
		}
		files, _ := list(d.path("objects", folder.Name()))
		for _, file := range files {
			paths = append(paths, d.path("objects", folder.Name(), file.Name()))
		}
	}
	return paths
}

// looseHash returns the object in a loose file, or zero for one of git's temporary files.
func looseHash(path string) Hash {
	h, _ := parseRef("", filepath.Base(filepath.Dir(path))+filepath.Base(path))
	return h
}

// readIndex returns a pack's entries in order, and the checksum that the pack should have.
func readIndex(base string) ([]*idxfile.Entry, Hash, error) {
	f, err := os.Open(base + ".idx")
	if err != nil {
		return nil, Hash{}, err
	}
	defer func() { _ = f.Close() }() // only read
	index := idxfile.NewMemoryIndex()
	if idxfile.NewDecoder(f).Decode(index) != nil {
		return nil, Hash{}, damaged(f.Name())
	}
	iter, err := index.EntriesByOffset()
	if err != nil {
		return nil, Hash{}, err
	}
	var entries []*idxfile.Entry
	for entry, end := iter.Next(); end == nil; entry, end = iter.Next() {
		entries = append(entries, entry)
	}
	return entries, index.PackfileChecksum, nil
}
