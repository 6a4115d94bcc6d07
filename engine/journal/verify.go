package journal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"mcpdelta/gitstore"
)

// The kinds of Fault.
const (
	Edited    = "edited"
	Removed   = "removed"
	Damaged   = "damaged"
	Rewritten = "rewritten" // the branch no longer holds what this home wrote
)

// A Fault is something wrong with the history.
type Fault struct {
	Number int    `json:"number"`          // the entry's, or 0 for a fault that touches none
	Line   *Line  `json:"entry,omitempty"` // as far as it can still be read
	Kind   string `json:"kind"`
	What   string `json:"what"`
}

// A Verdict is the result of Verify.
type Verdict struct {
	Entries int     `json:"entries"`
	Tasks   int     `json:"tasks"`
	Objects int     `json:"objects"`
	Faults  []Fault `json:"faults"` // oldest first
	// Repairs are git commands that put back a branch or a tag as this home wrote it.
	Repairs []string `json:"repairs,omitempty"`
}

// Verify reads the whole history, and checks each link, snapshot, file and tag.
// It writes nothing, and other processes may write meanwhile.
func (j *Journal) Verify() (*Verdict, error) {
	v := &verifier{Verdict: Verdict{Faults: []Fault{}}, dir: j.dir, onBranch: map[gitstore.Hash]bool{}, tagged: map[string]bool{}}
	err := j.view(func(r *gitstore.Reader) error {
		v.r = r
		return v.run()
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(v.Faults, func(a, b Fault) int { return cmp.Compare(a.Number, b.Number) })
	// One cause often shows in several ways, and the first found is the most exact.
	v.Faults = slices.CompactFunc(v.Faults, func(a, b Fault) bool { return a.Number == b.Number })
	return &v.Verdict, nil
}

type verifier struct {
	Verdict
	dir      string
	r        *gitstore.Reader
	tags     map[string]gitstore.Hash
	tagged   map[string]bool // the tags that links call for
	onBranch map[gitstore.Hash]bool
	tree     gitstore.Hash // the last one found sound
	newest   int
	lost     []*anchor
}

func (v *verifier) fault(number int, l *link, kind, what string, args ...any) {
	f := Fault{Number: number, Kind: kind, What: fmt.Sprintf(what, args...)}
	if l != nil {
		f.Line = &l.Line
	}
	v.Faults = append(v.Faults, f)
}

func (v *verifier) repair(args ...string) {
	v.Repairs = append(v.Repairs, fmt.Sprintf("git -C %q %s", v.dir, strings.Join(args, " ")))
}

// run reads the anchor, the tags and the branch in the reverse of the order in
// which they are written, so that a live writer is never taken for a fault.
func (v *verifier) run() (err error) {
	a := readAnchor(v.r)
	if a != nil {
		v.lost, v.newest = []*anchor{a}, a.Number
	}
	if v.tags, err = v.r.Refs(tagRefs); err != nil {
		return err
	}
	var newer *link
	settled, next := false, v.newest
	for l, err := range branch(v.r) {
		if lost, ok := errors.AsType[*lostBranch](err); ok {
			v.fault(0, nil, Damaged, "its branch %s", lost.what)
			v.repair("update-ref", gitstore.Branch, lost.newest.Commit)
			return nil
		} else if errors.Is(err, gitstore.ErrDamaged) {
			v.fault(next, nil, Damaged, "%v, and the entries before it are out of reach", err)
			return nil
		} else if err != nil {
			return err
		}
		v.onBranch[l.hash] = true
		if l.Type == Foreign {
			v.fault(next, l, Edited, "its commit %.12s holds no entry", l.Commit)
			continue
		}
		if newer == nil {
			v.newest = l.Number
		}
		settled = settled || a != nil && l.Commit == a.Commit
		if err := v.checkLink(l, settled); err != nil {
			return err
		}
		v.checkOrder(l, newer)
		settled = settled || l.reaches(a)
		newer, next = l, l.Number-1
	}
	if newer == nil {
		v.newest = 0
	} else if newer.Type != start {
		v.fault(1, nil, Removed, "the branch starts at entry %d", newer.Number)
	}
	// The branch can go back to the anchor if nothing was written on it since, and git has not pruned it.
	if a != nil && !settled && v.newest <= a.Number {
		if _, err := v.r.Commit(plumbing.NewHash(a.Commit)); err == nil {
			v.repair("update-ref", gitstore.Branch, a.Commit)
		}
	}
	v.checkLost()
	if len(v.Faults) > 0 {
		return nil
	}
	if err = v.r.CheckPacks(); errors.Is(err, gitstore.ErrDamaged) {
		v.fault(0, nil, Damaged, "%v, though every entry can still be read", err)
		return nil
	}
	return err
}

func (v *verifier) checkOrder(l, newer *link) {
	switch {
	case newer == nil || newer.Previous == l.digest || !newer.intact():
	case newer.Number > l.Number+1:
		v.fault(l.Number+1, nil, Removed, "entry %d comes right after entry %d", newer.Number, l.Number)
	default:
		v.fault(l.Number, l, Edited, "it is not the one that entry %d was written after", newer.Number)
	}
}

// checkLink expects the tag of a settled link to exist. A later one may have crashed before writing it.
func (v *verifier) checkLink(l *link, settled bool) error {
	if l.Type != start {
		v.Entries++
	}
	if l.Lost != nil {
		v.lost = append(v.lost, l.Lost)
	}
	if !l.intact() {
		v.fault(l.Number, l, Edited, "it no longer matches its digest")
	}
	if parents := l.commit.Parents; l.Changes != "" && (len(parents) != 2 || parents[1].String() != l.Changes) {
		v.fault(l.Number, l, Edited, "its snapshots were replaced or cut off")
	}
	if err := v.checkContent(l); errors.Is(err, gitstore.ErrDamaged) {
		v.fault(l.Number, l, Damaged, "%v", err)
	} else if err != nil {
		return err
	}
	tag := tagRefs + "/" + l.ID
	if l.Changes == "" || l.Untagged || v.tagged[tag] {
		return nil
	}
	v.tagged[tag] = true
	switch h, ok := v.tags[tag]; {
	case !settled || h.String() == l.Changes:
		return nil
	case ok:
		v.fault(l.Number, l, Edited, "its tag was moved")
	default:
		v.fault(l.Number, l, Damaged, "its tag is gone")
	}
	if l.intact() && IsID(l.ID) && plumbing.IsHash(l.Changes) {
		v.repair("tag", "-f", l.ID, l.Changes)
	}
	return nil
}

// checkContent reads all that a link holds, which checks it against its hashes.
func (v *verifier) checkContent(l *link) error {
	if l.commit.Tree != v.tree {
		blobs, err := v.r.Files(l.commit.Tree)
		if err != nil {
			return err
		}
		for path, blob := range blobs {
			if _, err := v.r.Blob(blob); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		v.tree = l.commit.Tree
	}
	if l.Changes == "" {
		return nil
	}
	v.Tasks++
	if l.Pruned.IsZero() {
		v.Objects += l.Objects
	}
	_, err := l.wholeEntry(v.r)
	return err
}

// checkLost looks for what was once on the branch: anchors, and tasks that
// still have a tag. A clone has only the tags to tell.
func (v *verifier) checkLost() {
	for _, a := range v.lost {
		commit := plumbing.NewHash(a.Commit)
		if v.onBranch[commit] {
			continue
		}
		number, first := min(a.Number, v.newest+1), (*link)(nil)
		for l, err := range chain(v.r, commit) { // as far as git has not pruned them
			if err != nil || v.onBranch[l.hash] || l.Type == start {
				break
			}
			number, first = l.Number, l
		}
		v.fault(number, first, Rewritten, "the branch was rewritten or cut short; it once ended at entry %d, commit %s", a.Number, a.Commit)
	}
	if len(v.Faults) > 0 {
		return
	}
	for _, tag := range slices.Sorted(maps.Keys(v.tags)) {
		if id := strings.TrimPrefix(tag, tagRefs+"/"); IsID(id) && !v.tagged[tag] {
			v.fault(v.newest+1, nil, Rewritten, "the branch was rewritten or cut short; the task %s has a tag and no entry", id)
		}
	}
}
