package journal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/value"
	"mcpdelta/gitstore"
)

// To prune a task is to replace its two commits by two that hold only its line.
// Every later link names it by a hash, so those are written anew, and differ in
// nothing else. It goes in this order, and may be killed at any point:
//
//  1. A note says that a sweep is owed, and the anchor is dropped, as if in a clone.
//  2. The branch moves to the new links and the prune's own entry. That is the
//     moment at which the tasks are pruned.
//  3. The tags follow, and the anchor. The next writer would see to that.
//  4. The sweep removes the objects and secrets that nothing refers to, then the
//     note. The next process to write would see to that.

// A Selection picks tasks to prune. One must match every field that is set.
type Selection struct {
	Before    time.Time
	Connector string
	IDs       []string
}

func (s Selection) picks(l *link) bool {
	switch {
	case l.Changes == "" || !l.Pruned.IsZero():
		return false
	case !s.Before.IsZero() && !l.Time.Before(s.Before):
		return false
	case s.Connector != "" && !l.Concerns(s.Connector):
		return false
	}
	return len(s.IDs) == 0 || slices.Contains(s.IDs, l.ID)
}

// A Pruning is what a prune would drop. Its lines are oldest first.
type Pruning struct {
	Tasks []*Line `json:"tasks"`
	// Sharers are the tasks that stay, and hold one of the same objects or programs.
	Sharers []*Line `json:"sharers"`
}

// PlanPrune returns what a selection would drop, and changes nothing. It fails if Prune would.
func (j *Journal) PlanPrune(s Selection) (*Pruning, error) {
	p := &Pruning{Tasks: []*Line{}, Sharers: []*Line{}}
	var kept []*link
	held := map[string]bool{}
	err := j.view(func(r *gitstore.Reader) error {
		for _, id := range s.IDs {
			if _, err := findTask(r, id); err != nil {
				return err
			}
		}
		for l, err := range branch(r) {
			if err != nil {
				return err
			}
			if !s.picks(l) {
				kept = append(kept, l)
				continue
			}
			p.Tasks = append(p.Tasks, &l.Line)
			holds, err := l.holdings(r)
			if err != nil {
				return err
			}
			for _, holding := range holds {
				held[holding] = true
			}
		}
		return p.findSharers(r, kept, held)
	})
	slices.Reverse(p.Tasks)
	if err != nil || len(p.Tasks) == 0 {
		return p, err
	}
	return p, j.checkPrunable()
}

func (p *Pruning) findSharers(r *gitstore.Reader, kept []*link, held map[string]bool) error {
	if len(held) == 0 {
		return nil
	}
	for _, l := range slices.Backward(kept) {
		holds, err := l.holdings(r)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(holds, func(holding string) bool { return held[holding] }) {
			p.Sharers = append(p.Sharers, &l.Line)
		}
	}
	return nil
}

// holdings names a task's program and each of its objects.
func (l *link) holdings(r *gitstore.Reader) (names []string, err error) {
	if l.Changes == "" {
		return nil, nil
	}
	e, err := l.entry(r)
	if err != nil {
		return nil, err
	}
	if e.Program != "" {
		names = append(names, "program "+e.Program)
	}
	for _, s := range e.Objects {
		names = append(names, "object "+s.Name())
	}
	return names, nil
}

// checkPrunable refuses a history with a fault that new digests would hide, or that can still be mended.
func (j *Journal) checkPrunable() error {
	verdict, err := j.Verify()
	if err != nil {
		return err
	}
	hidden := slices.ContainsFunc(verdict.Faults, func(f Fault) bool { return f.Kind != Rewritten })
	if hidden || len(verdict.Repairs) > 0 {
		return errFaulty
	}
	return j.checkRefs()
}

var errFaulty = value.Problem{What: "the history has a fault, which a prune would hide", Fix: "see it with: mcpdelta journal --verify"}

// checkRefs refuses a ref that no link calls for.
func (j *Journal) checkRefs() error {
	return j.view(func(r *gitstore.Reader) error {
		refs, err := r.AllRefs()
		if err != nil {
			return err
		}
		delete(refs, gitstore.Branch)
		for l, err := range branch(r) {
			if err != nil {
				return err
			}
			for name := range l.refs() {
				delete(refs, name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(refs)) {
			if !gitstore.IsRemote(name) {
				return foreignRef(r.Dir(), name)
			}
		}
		return nil
	})
}

func foreignRef(dir, name string) error {
	fix := fmt.Sprintf("delete it with: git -C %q update-ref -d %s", dir, name)
	if name == "HEAD" {
		fix = fmt.Sprintf("put it back on the branch with: git -C %q symbolic-ref HEAD %s", dir, gitstore.Branch)
	}
	return value.Problem{What: name + " was set with git, and would keep what is pruned", Fix: fix}
}

// Prune drops for good the tasks of a Pruning, but for their lines, and records
// that as an entry, whose summary ends in why. It returns how many secrets went.
func (j *Journal) Prune(ctx context.Context, p *Pruning, why string) (secrets int, err error) {
	err = j.store.Compacting(ctx, func(c *gitstore.Compactor) error {
		if err := j.checkRefs(); err != nil {
			return err
		}
		if err := j.update(func(w *writer) error { return w.prune(p.Tasks, why) }); err != nil {
			return err
		}
		if secrets, err = j.sweep(ctx, c); err != nil {
			return fmt.Errorf("the tasks can no longer be read, but their data is on the disk until mcpdelta prune is run again: %w", err)
		}
		return nil
	})
	return secrets, j.explain("pruned", err)
}

// Compact packs the history as tightly as it can, and loses nothing. It also ends a prune that was cut short.
func (j *Journal) Compact(ctx context.Context) error {
	if isGone(j.dir) {
		return nil
	}
	return j.explain("pruned", j.store.Compacting(ctx, func(c *gitstore.Compactor) error {
		if !j.owesSweep() {
			return c.Repack(ctx)
		}
		_, err := j.sweep(ctx, c)
		return err
	}))
}

// FinishPrune ends a prune that was cut short, if there is one.
func (j *Journal) FinishPrune(ctx context.Context) error {
	if !j.owesSweep() {
		return nil
	}
	return j.Compact(ctx)
}

// Size returns the bytes that the history's files hold.
func (j *Journal) Size() int64 { return j.store.Size() }

func (w *writer) prune(tasks []*Line, why string) error {
	doomed := map[int]*Line{}
	oldest := w.last.Number
	for _, line := range tasks {
		doomed[line.Number], oldest = line, min(oldest, line.Number)
	}
	var links []*link
	for l, err := range chain(w.Reader, w.from) {
		if err != nil {
			return err
		}
		if !l.intact() || len(links) > 0 && links[len(links)-1].Previous != l.digest {
			return errFaulty // since the plan was made
		}
		if l.Number < oldest {
			w.head, w.top, w.last = l.hash, l.commit, l
			break
		}
		links = append(links, l)
	}
	entry := &Entry{Type: Prune, Time: time.Now().UTC().Truncate(time.Millisecond)}
	count := 0
	for _, l := range slices.Backward(links) {
		shown := doomed[l.Number]
		if shown == nil || shown.ID != l.ID || !l.Pruned.IsZero() {
			w.relink(l, strings.Replace(l.text(), l.Previous, w.last.digest, 1))
			continue
		}
		if err := w.forget(l, entry.Time); err != nil {
			return err
		}
		entry.Connectors = append(entry.Connectors, l.Connectors...)
		count++
	}
	if count == 0 {
		return nil // another prune came first
	}
	entry.Summary = fmt.Sprintf("%d task(s) · %s", count, why)
	if err := w.add(draft{entry: entry}); err != nil {
		return err
	}
	return w.Rewrite(w.from, w.head, w.oweSweep, w.settle)
}

// forget adds a task's link again, over commits that hold only its line.
func (w *writer) forget(l *link, now time.Time) error {
	l.Pruned, l.Format, l.Previous, l.Commit = now, format, w.last.digest, ""
	w.backdated = l.commit.Committed
	changes, err := w.addTask(l.bare(), l)
	w.backdated = time.Time{}
	if err != nil {
		return err
	}
	l.Changes, l.commit.Parents[1] = changes.String(), changes
	l.commit.Message, err = l.message(l.commit.Tree)
	w.relink(l, l.text())
	return err
}

// relink adds a link again, after the writer's last one, with this text and its digest.
func (w *writer) relink(l *link, text string) {
	l.digest = digestOf(l.commit.Tree, text)
	l.commit.Message = text + digestTrailer + l.digest + "\n"
	l.commit.Parents[0] = w.head
	w.push(l)
}
