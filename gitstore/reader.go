package gitstore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// A Commit is a git commit.
type Commit struct {
	Tree    Hash
	Parents []Hash
	Message string
	// Authored is the time that git shows, and Committed the one it orders by.
	Authored, Committed time.Time
}

// A Reader reads objects and refs, for one goroutine. Every object is checked
// against its hash, and one that another process has just repacked is found again.
type Reader struct {
	dir   gitDir
	packs []*pack // the last one used comes first
}

func (r *Reader) close() {
	for _, p := range r.packs {
		p.close()
	}
}

// Dir returns the folder that holds HEAD.
func (r *Reader) Dir() string { return string(r.dir) }

// Commit reads a commit.
func (r *Reader) Commit(h Hash) (*Commit, error) {
	var c object.Commit
	if err := r.decode(h, plumbing.CommitObject, c.Decode); err != nil {
		return nil, err
	}
	return &Commit{Tree: c.TreeHash, Parents: c.ParentHashes, Message: c.Message, Authored: c.Author.When, Committed: c.Committer.When}, nil
}

// Blob reads a file's content.
func (r *Reader) Blob(h Hash) ([]byte, error) { return r.object(h, plumbing.BlobObject) }

// Files returns every file under a tree, by its path.
func (r *Reader) Files(tree Hash) (map[string]Hash, error) {
	files := map[string]Hash{}
	return files, r.collect(tree, "", files)
}

func (r *Reader) collect(h Hash, folder string, files map[string]Hash) error {
	var tree object.Tree
	if err := r.decode(h, plumbing.TreeObject, tree.Decode); err != nil {
		return err
	}
	for _, entry := range tree.Entries {
		if name := path.Join(folder, entry.Name); entry.Mode != filemode.Dir {
			files[name] = entry.Hash
		} else if err := r.collect(entry.Hash, name, files); err != nil {
			return err
		}
	}
	return nil
}

// File reads a file at the top of a tree, which must be there.
func (r *Reader) File(h Hash, name string) ([]byte, error) {
	var tree object.Tree
	if err := r.decode(h, plumbing.TreeObject, tree.Decode); err != nil {
		return nil, err
	}
	for _, entry := range tree.Entries {
		if entry.Name == name {
			return r.Blob(entry.Hash)
		}
	}
	return nil, damaged(name)
}

// Note returns what SetNote last wrote under that name in this copy of the repository, or "".
func (r *Reader) Note(name string) string {
	text, _ := os.ReadFile(r.dir.path(ownDir, name)) // a note may always be lost
	return string(text)
}

func (r *Reader) decode(h Hash, kind plumbing.ObjectType, into func(plumbing.EncodedObject) error) error {
	data, err := r.object(h, kind)
	if err != nil {
		return err
	}
	if err := into(&knownObject{kind: kind, hash: h, data: data}); err != nil {
		return fmt.Errorf("%s %s is %w: %w", kind, h, ErrDamaged, err)
	}
	return nil
}

// object looks again when it finds nothing: git and Tidy both write an
// object's new home before they remove its old one.
func (r *Reader) object(h Hash, kind plumbing.ObjectType) ([]byte, error) {
	var denied error
	for quiet := 0; quiet < 3; quiet++ {
		data, err := r.search(h, kind)
		if err == nil {
			return data, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			denied = err
		}
		if changed, err := r.rescan(); err != nil {
			return nil, err
		} else if changed {
			quiet = -1
		}
	}
	if denied != nil {
		return nil, denied
	}
	return nil, fmt.Errorf("%s %s is %w", kind, h, ErrDamaged)
}

// search returns the first sound copy of an object.
func (r *Reader) search(h Hash, kind plumbing.ObjectType) ([]byte, error) {
	faults := []error{ErrDamaged}
	for i, p := range r.packs {
		data, err := p.object(h)
		if data != nil && hashOf(kind, data) == h {
			copy(r.packs[1:], r.packs[:i])
			r.packs[0] = p
			return data, nil
		}
		faults = append(faults, err)
	}
	_, data, err := r.loose(h)
	if err == nil && hashOf(kind, data) == h {
		return data, nil
	}
	return nil, errors.Join(append(faults, err)...)
}

// loose reads an object that git left in a file of its own.
func (r *Reader) loose(h Hash) (plumbing.ObjectType, []byte, error) {
	name := h.String()
	f, err := os.Open(r.dir.path("objects", name[:2], name[2:]))
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = f.Close() }() // only read
	content, err := objfile.NewReader(f)
	if err != nil {
		return 0, nil, err
	}
	kind, _, err := content.Header()
	if err != nil {
		return 0, nil, err
	}
	data, err := io.ReadAll(content)
	return kind, data, err
}

// rescan makes r.packs match the folder, and reports whether that changed it.
func (r *Reader) rescan() (changed bool, err error) {
	entries, err := list(r.dir.path(packDir))
	if err != nil {
		return false, err
	}
	var packs []*pack
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ".idx")
		if !ok || strings.HasPrefix(name, ".") { // git's own temporary packs start with a dot
			continue
		}
		base := r.dir.path(packDir, name)
		if i := slices.IndexFunc(r.packs, func(p *pack) bool { return p.base == base }); i >= 0 {
			packs, r.packs = append(packs, r.packs[i]), slices.Delete(r.packs, i, i+1)
		} else {
			packs, changed = append(packs, &pack{base: base}), true
		}
	}
	changed = changed || len(r.packs) > 0
	r.close()
	r.packs = packs
	return changed, nil
}
