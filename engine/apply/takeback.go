package apply

import (
	"cmp"
	"context"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file is the one decision on what is taken back, for a rollback, a recovery and an undo.
// Each of them says what the task left of each object, and what it knows against touching it.

// A claim is one object that a task has changed.
type claim struct {
	plan.Past
	// obstacle says why it is not the task's alone to take back, or is empty.
	obstacle string
	// restored says that the task was an undo, which brought the object back.
	restored bool
}

// takeBack returns the intent that puts claims back, having read what planning it needs,
// and a problem for each object that it leaves. own holds the Keys of all the task's objects.
func (s *survey) takeBack(ctx context.Context, claims []claim, moves []resource.Move, own map[string]bool) (*plan.Intent, []value.Problem, error) {
	s.lenient = true // what must be read has been
	if err := s.readFor(ctx, plan.Revert(pastOf(claims), moves, s.sources)); err != nil {
		return nil, nil, err
	}
	referred := s.referred(ctx, claims)
	for i, c := range claims {
		claims[i].obstacle = cmp.Or(c.obstacle, s.changedWhole(c.Past), s.referredSince(c.Past, own), referred[i])
	}
	if entangle(claims, moves) {
		moves = nil
	}
	var left []value.Problem
	for _, c := range claims {
		if c.obstacle != "" {
			left = append(left, value.Problem{Where: c.String(), What: c.obstacle})
		}
	}
	in := plan.Revert(slices.Concat(s.dangling(ctx, claims), pastOf(claims)), moves, s.sources)
	return in, left, s.readFor(ctx, in)
}

// dangling returns the objects that still hold the key of a deleted one, which may come back under another.
// They have not changed, and only have to follow it.
func (s *survey) dangling(ctx context.Context, claims []claim) (past []plan.Past) {
	taken := map[string]bool{}
	for _, c := range claims {
		taken[c.Key()] = true
	}
	for _, p := range pastOf(claims) {
		c := s.sources.Of(p.Ref)
		surveyor, ok := s.sources.Type(p.Ref).(resource.Surveyor)
		if !ok || p.Before == nil || p.Made != nil || s.world.Current[p.Key()] != nil ||
			len(c.Referrers) == 0 || c.Create == nil || plan.ChoosesKey(c, c.Key[len(c.Key)-1].Name) {
			continue
		}
		found, _ := surveyor.Dependents(ctx, s.reader(p.Connector), &resource.Object{ID: p.ID, Value: p.Before}) // its delete said what can't be searched
		for _, d := range found {
			if !taken[d.Key()] && slices.Contains(c.Referrers, catalog.Reference{Collection: d.Collection, Field: d.Field}) {
				taken[d.Key()] = true
				past = append(past, plan.Past{Ref: d.Ref, Before: d.State.Value, Gaps: d.State.Gaps, Made: d.State.Value})
			}
		}
	}
	return past
}

func pastOf(claims []claim) (past []plan.Past) {
	for _, c := range claims {
		if c.obstacle == "" {
			past = append(past, c.Past)
		}
	}
	return past
}

// changedWhole says that a state which does not merge is neither as the task left it nor as it found it.
func (s *survey) changedWhole(p plan.Past) string {
	c := s.sources.Of(p.Ref)
	current, read := s.world.Current[p.Key()]
	if c == nil || !c.Whole || !read {
		return ""
	}
	if plan.Differ(c, p.Made, current) && plan.Differ(c, p.Before, current) {
		return "it changed since"
	}
	return ""
}

// referredSince names an object that taking back a create would take with it, and that is not the task's own.
func (s *survey) referredSince(p plan.Past, own map[string]bool) string {
	c := s.sources.Of(p.Ref)
	if c == nil || !c.Removable() && !c.Verbatim {
		return ""
	}
	for _, d := range s.world.Dependents[p.Of(c, p.Made).Key()] {
		known := c.Verbatim || slices.Contains(c.Referrers, catalog.Reference{Collection: d.Collection, Field: d.Field})
		if known && d.Unkept == "" && !own[d.Key()] && !s.cameWith(c, p.Made, d) {
			return d.String() + " now refers to it"
		}
	}
	return ""
}

// cameWith reports whether a dependent is one that a new object was created with, and is still as it was then.
func (s *survey) cameWith(c *catalog.Collection, made *value.Object, d resource.Dependent) bool {
	key := d.ID.Get(d.ID.Keys()[d.ID.Len()-1])
	return slices.ContainsFunc(plan.Changeable(c), func(field string) bool {
		return slices.ContainsFunc(made.List(field), func(item any) bool {
			inner := value.AsObject(item)
			hasKey := slices.ContainsFunc(inner.Keys(), func(name string) bool { return value.Equal(inner.Get(name), key) })
			return hasKey && plan.Within(inner, d.State.Value, inner.Keys(), value.Equal)
		})
	})
}

// referred is referredSince, by claim, for the types that search for many objects at once.
func (s *survey) referred(ctx context.Context, claims []claim) map[int]string {
	byType, own := map[resource.Parent][]int{}, map[string]claim{}
	for i, c := range claims {
		if parent, ok := s.sources.Type(c.Ref).(resource.Parent); ok && c.Made != nil {
			byType[parent], own[c.Of(s.sources.Of(c.Ref), c.Made).Key()] = append(byType[parent], i), c
		}
	}
	stays := func(r resource.Referrer) bool {
		c, claimed := own[r.Key()]
		letsGo := func(field string) bool { return c.Before == nil || !plan.Same(c.Before, c.Made, field) }
		return !claimed || !slices.ContainsFunc(r.Fields, letsGo)
	}
	obstacles := map[int]string{}
	for parent, some := range byType {
		changes := make([]resource.Difference, len(some))
		for k, i := range some {
			changes[k] = resource.Difference{Ref: claims[i].Ref, Before: resource.Found(claims[i].Made), After: resource.Found(claims[i].Before)}
		}
		found, err := parent.Referring(ctx, s.reader(claims[some[0]].Connector), changes)
		for k, i := range some {
			if err == nil && claims[i].restored { // what outlived its first delete outlives this one
				found[k] = slices.DeleteFunc(found[k], func(r resource.Referrer) bool { return r.Loose })
			}
			if err != nil {
				obstacles[i] = "what refers to it could not be read (" + err.Error() + ")"
			} else if at := slices.IndexFunc(found[k], stays); at >= 0 {
				obstacles[i] = found[k][at].String() + " now refers to it"
			}
		}
	}
	return obstacles
}

// entangle leaves every object that the moves concern, if one of them has to be left. It reports whether it did.
func entangle(claims []claim, moves []resource.Move) bool {
	moved := func(c claim) bool {
		return slices.ContainsFunc(moves, func(m resource.Move) bool { return c.Within(m.From) || c.Within(m.To) })
	}
	i := slices.IndexFunc(claims, func(c claim) bool { return c.obstacle != "" && moved(c) })
	if i < 0 {
		return false
	}
	for k, c := range claims {
		if c.obstacle == "" && moved(c) {
			claims[k].obstacle = "it was moved along with " + claims[i].Name()
		}
	}
	return true
}
