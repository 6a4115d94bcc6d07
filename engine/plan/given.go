package plan

import (
	"slices"
	"sync"

	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// Given remembers what a program or an AI was given with a gap, for the planner to keep out of its calls.
// The zero value is ready, and safe for concurrent use.
type Given struct {
	mu       sync.Mutex
	all      []*Excerpt
	byObject map[string][]*Excerpt
	// unseen holds the answers of tools called as they are. A program that only reads never pays for looking through them.
	unseen []answered
}

type answered struct {
	source *resource.Source
	tool   string
	value  any
}

// Object takes note of an object that was read.
func (g *Given) Object(ref resource.Ref, o *resource.Object) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(o.Gaps) == 0 && len(g.byObject) == 0 {
		return
	}
	key := ref.Key()
	for _, e := range g.byObject[key] {
		if len(o.Gaps.In(e.Path[0])) == 0 {
			e.Whole = e.Gap.Shown(o.Value)
		}
	}
	for _, e := range ExcerptsOf(ref.String(), o) {
		if slices.ContainsFunc(g.byObject[key], e.repeats) {
			continue
		}
		if g.byObject == nil {
			g.byObject = map[string][]*Excerpt{}
		}
		e.From = &ref
		g.all = append(g.all, e)
		g.byObject[key] = append(g.byObject[key], e)
	}
}

func (e *Excerpt) repeats(earlier *Excerpt) bool {
	return e.Kind == earlier.Kind && value.Equal(e.Shown, earlier.Shown)
}

// Answer takes note of what a read called as it is gave.
func (g *Given) Answer(source *resource.Source, tool string, answer any) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.unseen = append(g.unseen, answered{source, tool, answer})
}

// Latest returns copies of the last n excerpts, and forgets the others.
func (g *Given) Latest(n int) []*Excerpt {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lookThroughAnswers()
	if len(g.all) > n {
		g.forget(g.all[:len(g.all)-n])
		g.all = slices.Clone(g.all[len(g.all)-n:])
	}
	copies := make([]*Excerpt, len(g.all))
	for i, e := range g.all {
		copies[i] = new(*e)
	}
	return copies
}

func (g *Given) forget(old []*Excerpt) {
	gone := map[*Excerpt]bool{}
	for _, e := range old {
		gone[e] = true
	}
	for key, held := range g.byObject {
		g.byObject[key] = slices.DeleteFunc(held, func(e *Excerpt) bool { return gone[e] })
		if len(g.byObject[key]) == 0 {
			delete(g.byObject, key)
		}
	}
}

// These bound what one Given keeps of others.
const (
	mostInherited = 200
	mostUnseen    = 4
)

// Inherit takes over the last of what another, which is no longer in use, was given.
func (g *Given) Inherit(from *Given) {
	from.mu.Lock()
	defer from.mu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.all, g.unseen = lastOf(slices.Concat(g.all, from.all), mostInherited), lastOf(slices.Concat(g.unseen, from.unseen), mostUnseen)
}

func lastOf[T any](list []T, n int) []T { return slices.Clone(list[max(0, len(list)-n):]) }

// Marked returns the texts that hold a mark of their cut, each to be known only by that. Nothing else outlasts a change of its object.
func (g *Given) Marked() (marked []*Excerpt) {
	for _, e := range g.All() {
		if e.isMarked() {
			marked = append(marked, &Excerpt{Gap: e.Gap, Of: e.Of, Shown: e.Shown, byMark: true})
		}
	}
	return marked
}

// All returns every excerpt so far.
func (g *Given) All() []*Excerpt {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lookThroughAnswers()
	return g.all
}

func (g *Given) lookThroughAnswers() {
	for _, answer := range g.unseen {
		for _, family := range answer.source.Families {
			if finder, ok := family.Bound.(resource.GapFinder); ok {
				for _, o := range finder.GapsIn(answer.tool, answer.value) {
					g.all = append(g.all, ExcerptsOf("the answer of "+answer.tool, o)...)
				}
			}
		}
	}
	g.unseen = nil
}
