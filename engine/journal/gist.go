package journal

import (
	"encoding/json"

	"github.com/go-git/go-git/v5/plumbing"

	"mcpdelta/engine/gist"
	"mcpdelta/gitstore"
)

// gistFile holds the entry's Gist, in both of a task's trees.
const gistFile = "gist.json"

// Gist returns the gist of the task at a Line's Commit, and reads nothing else of it.
// It is nil for a task that has none that can be read.
func (j *Journal) Gist(commit string) (g *gist.Gist) {
	_ = j.links(commit, func(r *gitstore.Reader, l *link) (bool, error) { // whoever reads the task itself is told of damage
		g = readGist(r, plumbing.NewHash(l.Changes))
		return false, nil
	})
	return g
}

// TaskGist is Gist for a task's id.
func (j *Journal) TaskGist(id string) (g *gist.Gist) {
	_ = j.view(func(r *gitstore.Reader) error { // as in Gist
		changes, err := findTask(r, id)
		g = readGist(r, changes)
		return err
	})
	return g
}

func readGist(r *gitstore.Reader, changes gitstore.Hash) (g *gist.Gist) {
	if changes.IsZero() {
		return nil
	}
	commit, err := r.Commit(changes)
	if err != nil {
		return nil
	}
	data, err := r.File(commit.Tree, gistFile)
	if err != nil || json.Unmarshal(data, &g) != nil {
		return nil
	}
	return g
}
