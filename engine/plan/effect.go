package plan

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A Kind says what an Effect does, and what its Value is.
type Kind string

// The kinds of effect.
const (
	Create Kind = "create" // Value is the new object
	Delete Kind = "delete"
	Set    Kind = "set"    // Value holds the fields sent to the object or line at Path
	Add    Kind = "add"    // Value is a new line for Field
	Remove Kind = "remove" // Value is a line of Field
	Order  Kind = "order"  // Value holds the keys of the lines of Field, in order
	// Touch is an effect that only a read can tell: the object may be gone, or
	// its Field changed. With no Field, anything in it may have changed.
	Touch Kind = "touch"
)

// An Effect is what a call does to one object.
type Effect struct {
	Change int       `json:"change"` // an index into Plan.Changes
	Kind   Kind      `json:"kind"`
	Path   []Hop     `json:"path,omitempty"` // from the object down to a line
	Field  string    `json:"field,omitempty"`
	Value  value.Box `json:"value"`
	Slot   int       `json:"slot,omitempty"` // what placeholders call the new object or line
	// Revision is set if the call takes one that an earlier call will have changed.
	Revision *Revision `json:"revision,omitempty"`
}

// A Hop leads from an object or line to one of its lines.
type Hop struct {
	Field string        `json:"field"`
	Key   *value.Object `json:"key"`
}

// Object returns the effect's Value, when that is an object.
func (e Effect) Object() *value.Object { return value.AsObject(e.Value.V) }

// At follows path from o, an object of c. The line is nil if it is not there.
func At(c *catalog.Collection, o *value.Object, path []Hop) (*catalog.Collection, *value.Object) {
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
func Replay(c *catalog.Collection, before *value.Object, effects []Effect, result *value.Object) *value.Object {
	state := before.Clone()
	for _, e := range effects {
		state = replay(c, state, e, result)
	}
	return state
}

// replay changes state in place.
func replay(c *catalog.Collection, state *value.Object, e Effect, result *value.Object) *value.Object {
	switch {
	case e.Kind == Create:
		return e.Object().Clone()
	case e.Kind == Delete || state == nil || e.Kind == Touch && result == nil:
		return nil
	case e.Kind == Touch && e.Field == "":
		return result.Clone()
	case e.Kind == Touch:
		if state.Set(e.Field, value.Clone(result.Get(e.Field))); !result.Has(e.Field) {
			state.Delete(e.Field)
		}
		return state
	}
	c, target := At(c, state, e.Path)
	if target == nil {
		return state
	}
	if e.Kind == Set {
		for name, v := range e.Object().All() {
			target.Set(name, value.Clone(v))
		}
		return state
	}
	target.Set(e.Field, replayLines(c.LinesIn(e.Field), target.List(e.Field), e))
	return state
}

func replayLines(c *catalog.Collection, list []any, e Effect) []any {
	switch e.Kind {
	case Add:
		if c.Item == nil || indexOf(c, list, e.Value.V) < 0 {
			list = append(list, value.Clone(e.Value.V))
		}
	case Remove:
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
func Disturbs(c *catalog.Collection, e Effect, before, current *value.Object) bool {
	switch e.Kind {
	case Touch:
		return false
	case Create, Delete:
		return Differ(c, before, current)
	}
	at, old := At(c, before, e.Path)
	_, now := At(c, current, e.Path)
	switch {
	case old == nil || e.Kind == Add && now != nil:
		return false
	case now == nil:
		return true
	case e.Kind == Set:
		return slices.ContainsFunc(e.Object().Keys(), func(name string) bool { return !same(old, now, name) })
	}
	return linesDiffer(at.LinesIn(e.Field), old.List(e.Field), now.List(e.Field))
}

// Among reports whether list has a line with the identity of line.
func Among(c *catalog.Collection, list []any, line any) bool { return indexOf(c, list, line) >= 0 }
