package plan

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// At follows path from o, an object of c. The line is nil if it is not there.
func At(c *catalog.Collection, o *value.Object, path []resource.Hop) (*catalog.Collection, *value.Object) {
	for _, hop := range path {
		c = c.LinesIn(hop.Field)
		list := o.List(hop.Field)
		if o = nil; indexOf(c, list, hop.Key) >= 0 {
			o = value.AsObject(list[indexOf(c, list, hop.Key)])
		}
	}
	return c, o
}

func indexOf(c *catalog.Collection, list []any, line any) int {
	wanted := identity(c, line)
	return slices.IndexFunc(list, func(other any) bool { return identity(c, other) == wanted })
}

// Replay returns what an object that was before should be after the effects.
// A Touch is taken from result, which is the object as last read.
func Replay(c *catalog.Collection, before *value.Object, effects []resource.Effect, result *value.Object) *value.Object {
	state := before.Clone()
	for _, e := range effects {
		state = replay(c, state, e, result)
	}
	return state
}

// replay changes state in place.
func replay(c *catalog.Collection, state *value.Object, e resource.Effect, result *value.Object) *value.Object {
	switch {
	case e.Kind == resource.Create || e.Kind == resource.Become:
		return e.Object().Clone()
	case e.Kind == resource.Delete || state == nil || e.Kind == resource.Touch && result == nil:
		return nil
	case e.Kind == resource.Touch && e.Field == "":
		return result.Clone()
	case e.Kind == resource.Touch:
		if state.Set(e.Field, value.Clone(result.Get(e.Field))); !result.Has(e.Field) {
			state.Delete(e.Field)
		}
		return state
	}
	c, target := At(c, state, e.Path)
	if target == nil {
		return state
	}
	if e.Kind == resource.Set {
		for name, v := range e.Object().All() {
			target.Set(name, value.Clone(v))
		}
		return state
	}
	target.Set(e.Field, replayLines(c.LinesIn(e.Field), target.List(e.Field), e))
	return state
}

func replayLines(c *catalog.Collection, list []any, e resource.Effect) []any {
	switch e.Kind {
	case resource.Add:
		if c.Item == nil || indexOf(c, list, e.Value.V) < 0 {
			list = append(list, value.Clone(e.Value.V))
		}
	case resource.Remove:
		if i := indexOf(c, list, e.Value.V); i >= 0 {
			list = slices.Delete(list, i, i+1)
		}
	default:
		keys, _ := e.Value.V.([]any)
		place := map[string]int{}
		for i, key := range keys {
			place[identity(c, key)] = i - len(keys) // a line that is not named stays last
		}
		slices.SortStableFunc(list, func(a, b any) int { return place[identity(c, a)] - place[identity(c, b)] })
	}
	return append([]any{}, list...)
}

// Disturbs reports whether an effect that was planned on before would overwrite
// something that has changed in current.
func Disturbs(c *catalog.Collection, e resource.Effect, before, current *value.Object) bool {
	switch e.Kind {
	case resource.Touch:
		return false
	case resource.Create, resource.Delete, resource.Become:
		return Differ(c, before, current)
	}
	at, old := At(c, before, e.Path)
	_, now := At(c, current, e.Path)
	switch {
	case old == nil || e.Kind == resource.Add && now != nil:
		return false
	case now == nil:
		return true
	case e.Kind == resource.Set:
		return slices.ContainsFunc(e.Object().Keys(), func(name string) bool { return !Same(old, now, name) })
	}
	return linesDiffer(at.LinesIn(e.Field), old.List(e.Field), now.List(e.Field))
}

// Among reports whether list has a line with the identity of line.
func Among(c *catalog.Collection, list []any, line any) bool { return indexOf(c, list, line) >= 0 }
