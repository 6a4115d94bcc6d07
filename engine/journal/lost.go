package journal

import (
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"mcpdelta/gitstore"
)

// A lostBranch is the error for a branch that no longer names the newest entry,
// while that entry is still there. Going on would bury it for good.
type lostBranch struct {
	dir    string
	what   string
	newest *link
}

func (e *lostBranch) Error() string {
	return fmt.Sprintf("its branch %s, and nothing else is lost → put it back with: git -C %q update-ref %s %s",
		e.what, e.dir, gitstore.Branch, e.newest.Commit)
}

// head returns the branch, or zero for a history that has no entry yet.
func head(r *gitstore.Reader) (gitstore.Hash, error) {
	h, err := r.Head()
	if !h.IsZero() || err != nil && !errors.Is(err, gitstore.ErrDamaged) {
		return h, err
	}
	newest, searchErr := newestLink(r)
	if newest == nil || searchErr != nil {
		return h, errors.Join(err, searchErr)
	}
	h, err = r.Head() // the first writer may have just ended
	switch {
	case !h.IsZero():
		return h, nil
	case err != nil:
		return h, &lostBranch{r.Dir(), fmt.Sprintf("is damaged (delete %q first)", r.Dir()+"/"+gitstore.Branch), newest}
	}
	return h, &lostBranch{r.Dir(), "is missing", newest}
}

// newestLink looks at every commit, since no ref says where the branch was.
func newestLink(r *gitstore.Reader) (newest *link, err error) {
	objects, err := r.Objects()
	for _, o := range objects {
		if o.Kind != plumbing.CommitObject {
			continue
		}
		l, err := readLink(r, o.Hash)
		if err != nil || l.Type == Foreign {
			continue
		}
		if newest == nil || l.follows(newest) {
			newest = l
		}
	}
	return newest, err
}

func (l *link) follows(other *link) bool {
	if l.Number == other.Number {
		return l.commit.Committed.After(other.commit.Committed)
	}
	return l.Number > other.Number
}

// checkNotCut refuses to write on a branch that went back, as it does when its
// own file is lost and git has packed an older one.
func (w *writer) checkNotCut() error {
	if w.last != nil && w.last.Number > w.lost.Number {
		return nil
	}
	newest, err := readLink(w.Reader, plumbing.NewHash(w.lost.Commit))
	if errors.Is(err, gitstore.ErrDamaged) {
		return nil // there is no way back, so the next link records the loss
	} else if err != nil {
		return err
	}
	return &lostBranch{w.Dir(), fmt.Sprintf("no longer ends at entry %d", newest.Number), newest}
}
