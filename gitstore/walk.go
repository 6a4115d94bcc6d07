package gitstore

import (
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// A Walk reads all that some commits lead to, each object once, however often it is continued.
type Walk struct {
	seen  map[Hash]bool
	visit func(content []byte)
}

// NewWalk returns a walk that calls visit on each object.
func NewWalk(visit func(content []byte)) *Walk { return &Walk{map[Hash]bool{}, visit} }

// From continues the walk from these commits. After an error, the walk must not be used again.
func (w *Walk) From(r *Reader, commits ...Hash) error {
	var todo []Object
	for _, h := range commits {
		todo = append(todo, Object{h, plumbing.CommitObject})
	}
	for len(todo) > 0 {
		next := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if w.seen[next.Hash] {
			continue
		}
		w.seen[next.Hash] = true
		content, err := r.object(next.Hash, next.Kind)
		if err != nil {
			return err
		}
		w.visit(content)
		named, err := namedBy(&knownObject{kind: next.Kind, hash: next.Hash, data: content})
		if err != nil {
			return err
		}
		todo = append(todo, named...)
	}
	return nil
}

// namedBy returns the objects that a commit or a tree refers to.
func namedBy(o *knownObject) (named []Object, err error) {
	switch o.kind {
	case plumbing.CommitObject:
		var commit object.Commit
		err = commit.Decode(o)
		for _, parent := range commit.ParentHashes {
			named = append(named, Object{parent, plumbing.CommitObject})
		}
		named = append(named, Object{commit.TreeHash, plumbing.TreeObject})
	case plumbing.TreeObject:
		var tree object.Tree
		err = tree.Decode(o)
		for _, entry := range tree.Entries {
			kind := plumbing.BlobObject
			if entry.Mode == filemode.Dir {
				kind = plumbing.TreeObject
			}
			named = append(named, Object{entry.Hash, kind})
		}
	}
	return named, err
}
