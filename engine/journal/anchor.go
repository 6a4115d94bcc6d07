package journal

import (
	"encoding/json"
	"errors"

	"mcpdelta/gitstore"
)

// Two folders of refs index the branch, and can be rebuilt from it: a task's
// tag, and for a task that was undone, the link of its last undo.
const (
	tagRefs    = "refs/tags"
	undoneRefs = "refs/undone"

	anchorNote = "anchor"
)

// An anchor is the last link whose refs are surely written. It may lag after a
// crash, and a clone has none, but only a rewrite takes it off the branch.
type anchor struct {
	Number int    `json:"number"`
	Commit string `json:"commit"`
}

// readAnchor returns nil if there is none. Call it before reading the branch,
// or a writer may move both in between.
func readAnchor(r *gitstore.Reader) *anchor {
	var a anchor
	if json.Unmarshal([]byte(r.Note(anchorNote)), &a) != nil {
		return nil
	}
	return &a
}

// refs returns the refs that a link calls for.
func (l *link) refs() map[string]gitstore.Hash {
	refs := map[string]gitstore.Hash{}
	holdsTask := l.Changes != "" && len(l.commit.Parents) == 2
	if holdsTask && !l.Untagged && IsID(l.ID) {
		refs[tagRefs+"/"+l.ID] = l.commit.Parents[1]
	}
	if l.Type != Apply || l.Status == Failed {
		return refs
	}
	for _, id := range l.TakesBack() {
		if IsID(id) {
			refs[undoneRefs+"/"+id] = l.hash
		}
	}
	return refs
}

// reaches reports whether the walk back to an anchor ends at this link.
func (l *link) reaches(a *anchor) bool {
	if a == nil {
		return false
	}
	return l.Commit == a.Commit || l.Lost != nil && *l.Lost == *a
}

// unsettled returns the refs that the links after the anchor call for, which
// may not be written. If the anchor is not on the branch, it returns it as lost instead.
func unsettled(r *gitstore.Reader) (refs map[string]gitstore.Hash, lost *anchor, err error) {
	a := readAnchor(r)
	refs = map[string]gitstore.Hash{}
	for l, err := range branch(r) {
		if errors.Is(err, gitstore.ErrDamaged) {
			return refs, nil, nil // what lies before the damage is out of reach in any case
		} else if err != nil {
			return nil, nil, err
		}
		if a != nil && l.Commit == a.Commit {
			return refs, nil, nil
		}
		for name, h := range l.refs() {
			if _, newer := refs[name]; !newer {
				refs[name] = h
			}
		}
		if l.reaches(a) {
			return refs, nil, nil
		}
	}
	if a != nil {
		return map[string]gitstore.Hash{}, a, nil
	}
	return refs, nil, nil
}

// lookup returns what a task's ref in a folder names, or zero. It gives the
// same before and after a crashed writer's refs are repaired.
func lookup(r *gitstore.Reader, folder, id string) (gitstore.Hash, error) {
	if !IsID(id) {
		return gitstore.Hash{}, nil
	}
	name := folder + "/" + id
	refs, _, err := unsettled(r)
	if h, ok := refs[name]; ok || err != nil {
		return h, err
	}
	return r.Ref(name)
}
