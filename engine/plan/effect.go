package plan

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// At follows path from o, an object of c. The line is nil if it is not there.
func At(c *catalog.Collection, o *value.Object, path []resource.Hop) (*catalog.Collection, *value.Object) {
	return locator(nil).at(c, o, path)
}

// A locator remembers where each key was in a list, which goes by the address of its
// first line. It checks a place before it uses it, so lists may change. A nil one searches each time.
type locator map[*any]map[string]int

func (l locator) at(c *catalog.Collection, o *value.Object, path []resource.Hop) (*catalog.Collection, *value.Object) {
	for _, hop := range path {
		c = c.LinesIn(hop.Field)
		list := o.List(hop.Field)
		o = nil
		if i := l.indexOf(c, list, hop.Key); i >= 0 {
			o = value.AsObject(list[i])
		}
	}
	return c, o
}

func (l locator) indexOf(c *catalog.Collection, list []any, line any) int {
	if l == nil || len(list) == 0 || KeyOf(c, value.AsObject(line)) == nil {
		return indexOf(c, list, line)
	}
	wanted := identity(c, line)
	if i, ok := l[&list[0]][wanted]; ok && i < len(list) && identity(c, list[i]) == wanted {
		return i
	}
	places := make(map[string]int, len(list))
	for i, other := range slices.Backward(list) {
		places[identity(c, other)] = i
	}
	l[&list[0]] = places
	if i, ok := places[wanted]; ok {
		return i
	}
	return -1
}

func indexOf(c *catalog.Collection, list []any, line any) int {
	wanted := identity(c, line)
	return slices.IndexFunc(list, func(other any) bool { return identity(c, other) == wanted })
}

// Replay returns what an object that was before should be after the effects.
// A Touch is taken from result, which is the object as last read.
func Replay(c *catalog.Collection, before *value.Object, effects []resource.Effect, result *value.Object) *value.Object {
	state, l := before.Clone(), locator{}
	for _, e := range effects {
		state = l.replay(c, state, e, result)
	}
	return state
}

// replay changes state in place.
func (l locator) replay(c *catalog.Collection, state *value.Object, e resource.Effect, result *value.Object) *value.Object {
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
	c, target := l.at(c, state, e.Path)
	if target == nil {
		return state
	}
	if e.Kind == resource.Set {
		for name, v := range e.Object().All() {
			target.Set(name, value.Clone(v))
		}
		return state
	}
	if list := target.List(e.Field); len(list) > 0 {
		delete(l, &list[0]) // it is about to be replaced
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
