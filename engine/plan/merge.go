package plan

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// A merger carries the changes from base to edited over to current.
type merger struct {
	pending   value.Pending
	partial   bool // see Edit.Partial
	revert    bool // see Intent.Revert
	conflicts []value.Problem
	notices   []resource.Notice
	// own names the fields that an earlier call of the task sets.
	own []string
}

// Merge returns current with the changes from base to edited, apart from those that conflict.
func Merge(c *catalog.Collection, base, edited, current *value.Object) *value.Object {
	if c.Whole && !Differ(c, base, current) {
		return edited
	} else if c.Whole {
		return current
	}
	return (&merger{revert: true}).object("", c, base, edited, current)
}

func (m *merger) conflict(where, what string) {
	fix := "run it again, on the object as it is now"
	if m.revert {
		fix = "left as it is"
	}
	m.conflicts = append(m.conflicts, value.Problem{Where: where, What: what, Fix: fix})
}

func (m *merger) object(where string, c *catalog.Collection, base, edited, current *value.Object) *value.Object {
	target := current.Copy()
	for _, name := range Writable(c) {
		if Untouched(base, edited, name) || NeedsNoCall(c, current, edited, name) {
			continue
		}
		v, ok := edited.Get(name), true
		if m.partial && !m.revert && !base.Has(name) && mayBuildOn(c.FieldNamed(name), current.Get(name)) {
			m.conflicts = append(m.conflicts, value.Problem{
				Where: where, What: "the list leaves out " + Quoted(name) + ", so setting it would overwrite what the program has not seen",
				Fix: "take the object from .get()",
			})
			continue
		}
		unseen := m.partial && (!base.Has(name) || !current.Has(name))
		if !unseen && !Same(base, current, name) {
			v, ok = mergeValue(base.Get(name), v, current.Get(name))
		}
		switch {
		case !ok && c.Field == "" && slices.Contains(m.own, name):
			m.conflicts = append(m.conflicts, value.Problem{
				Where: where, What: Quoted(name) + " is also set by a tool that the program calls before",
				Fix: "set it one way only, or await world.commit() and get the object again",
			})
		case !ok && m.partial && !m.revert:
			m.conflicts = append(m.conflicts, value.Problem{
				Where: where, What: Quoted(name) + " is not as it was listed: someone changed it, or the list shows only part of it",
				Fix: "take the object from .get(), and run it again",
			})
		case !ok:
			m.conflict(where, Quoted(name)+" was changed by someone else, and is now "+Short(current.Get(name)))
		case edited.Has(name):
			target.Set(name, v)
		default:
			target.Delete(name)
		}
	}
	for _, lines := range LinesOf(c) {
		// Lines that the edited object leaves out are not being deleted.
		if f := lines.Field; !Untouched(base, edited, f) && (edited.Has(f) || m.revert) {
			target.Set(f, m.lines(where, lines, base.List(f), edited.List(f), current.List(f)))
		}
	}
	return target
}

// mayBuildOn reports whether a new value for a field may have been meant to add to what it holds.
func mayBuildOn(f *catalog.Field, held any) bool {
	kind := value.Kind(held)
	return f != nil && !value.Empty(held) && kind != "boolean" && kind != "number" && f.Schema.Enum() == nil
}

// mergeValue merges two changes to one value, where they touch different parts of it.
func mergeValue(base, edited, current any) (any, bool) {
	switch {
	case value.Equal(base, current) || value.Equal(edited, current):
		return edited, true
	case value.Equal(base, edited):
		return current, true
	case value.Kind(edited) != value.Kind(current) || base != nil && value.Kind(base) != value.Kind(edited):
		return nil, false
	}
	switch edited := edited.(type) {
	case []any:
		list, _ := base.([]any)
		return mergeList(list, edited, current.([]any))
	case *value.Object:
		return mergeMembers(value.AsObject(base), edited, value.AsObject(current))
	}
	return nil, false
}

func mergeMembers(base, edited, current *value.Object) (any, bool) {
	out := current.Copy()
	for _, name := range slices.Concat(base.Keys(), edited.Keys()) {
		if Untouched(base, edited, name) {
			continue
		}
		v, ok := mergeValue(base.Get(name), edited.Get(name), current.Get(name))
		if !ok {
			return nil, false
		}
		if out.Set(name, v); !edited.Has(name) {
			out.Delete(name)
		}
	}
	return out, true
}

// mergeList merges by place where that can be done, as a row's cells need, and else as a set.
func mergeList(base, edited, current []any) (any, bool) {
	if merged, ok := mergeInPlace(base, edited, current); ok {
		// A value that both have put in makes two equal cells, or one member of a set. Nothing tells which.
		return merged, !repeats(merged) || repeats(base) || repeats(edited) || repeats(current)
	}
	removed, added := Without(base, edited), Without(edited, base)
	theirsRemoved, theirsAdded := Without(base, current), Without(current, base)
	added = Without(added, theirsAdded)
	ours := Without(removed, theirsRemoved)
	reordered := !slices.EqualFunc(Without(base, removed), Without(edited, Without(edited, base)), value.Equal)
	bothChanged := slices.ContainsFunc(Without(removed, ours), func(item any) bool {
		// An object that was edited shows as one removed and one added.
		return len(added) > 0 && len(theirsAdded) > 0 || value.AsObject(item) != nil && len(added)+len(theirsAdded) > 0
	})
	if reordered || bothChanged {
		return nil, false
	}
	return append(append([]any{}, Without(current, ours)...), added...), true
}

func repeats(list []any) bool {
	seen := map[string]bool{}
	for _, item := range list {
		seen[value.Fingerprint(item)] = true
	}
	return len(seen) < len(list)
}

// mergeInPlace makes edited's replacements in current, if those places still hold what they did.
func mergeInPlace(base, edited, current []any) ([]any, bool) {
	if len(edited) != len(base) || len(current) < len(base) {
		return nil, false
	}
	merged := slices.Clone(current)
	for i, item := range edited {
		// In a list that has grown, an item that is elsewhere too is a set's, shifted or added twice.
		elsewhere := len(current) > len(base) && len(Without([]any{item}, current)) == 0
		switch {
		case value.Equal(item, base[i]) || value.Equal(item, current[i]):
		case !value.Equal(current[i], base[i]) || elsewhere:
			return nil, false
		default:
			merged[i] = item
		}
	}
	return merged, true
}

// A placed line is a line of the merged list, with its index in current, or -1.
type placed struct {
	line any
	at   int
}

func (m *merger) lines(where string, c *catalog.Collection, base, edited, current []any) []any {
	toEdited := Pair(c, base, edited, m.pending, value.Equal)
	toCurrent := Pair(c, base, current, m.pending, value.Equal)
	theirs := Invert(toCurrent, len(current)) // -1: a line that someone else added

	for i, j := range toEdited {
		at := toCurrent[i]
		if j >= 0 || at < 0 || KeyOf(c, value.AsObject(base[i])) == nil {
			continue
		}
		if was, now := value.AsObject(base[i]), value.AsObject(current[at]); Differ(c, was, now) || len(Gained(c, was, now)) > 0 {
			m.conflict(LineName(where, c, value.AsObject(base[i]), i), "it was changed by someone else, so it is not removed")
			theirs[at] = -1
		}
	}
	origin := Invert(toEdited, len(edited))
	var ours []placed
	for j, i := range origin {
		switch {
		case i < 0:
			ours = m.added(where, c, ours, edited[j], current, theirs)
		case toCurrent[i] >= 0 && (c.Item != nil || value.Equal(base[i], edited[j])):
			ours = append(ours, placed{current[toCurrent[i]], toCurrent[i]})
		case toCurrent[i] >= 0:
			b, at := value.AsObject(base[i]), toCurrent[i]
			ours = append(ours, placed{m.object(LineName(where, c, b, i), c, b, value.AsObject(edited[j]), value.AsObject(current[at])), at})
		case Differ(c, value.AsObject(base[i]), value.AsObject(edited[j])):
			m.conflict(LineName(where, c, value.AsObject(base[i]), i), "it was removed by someone else")
		}
	}
	if !AppendsOnly(origin) && !InOrder(toCurrent) && Ordered(c) {
		m.conflict(where, "its "+c.Field+" were reordered by someone else")
		origin = nil
	}
	return weave(ours, current, theirs, AppendsOnly(origin))
}

// added appends a new line to ours, unless it is there already: a plain value
// is there once, and an earlier attempt may have put a line back under a new key.
func (m *merger) added(where string, c *catalog.Collection, ours []placed, line any, current []any, theirs []int) []placed {
	if c.Item != nil && !m.revert && slices.ContainsFunc(ours, func(p placed) bool { return value.Equal(p.line, line) }) {
		m.notices = append(m.notices, resource.Notice{Code: resource.AlreadyThere, Subject: Short(line), Detail: c.Field})
		return ours
	}
	if c.Item == nil {
		line = fresh(c, value.AsObject(line))
	}
	for at, other := range current {
		switch o := value.AsObject(line); {
		case theirs[at] >= 0:
		case c.Item != nil && value.Equal(line, other):
			theirs[at] = at
			return append(ours, placed{other, at})
		case c.Item == nil && m.revert && Resembles(c, o, value.AsObject(other)):
			theirs[at] = at
			return append(ours, placed{m.object(where, c, Pick(o, Writable(c)), o, value.AsObject(other)), at})
		case KeyOf(c, o) != nil && identity(c, line) == identity(c, other):
			m.conflict(LineName(where, c, o, at), "it was added by someone else")
			return ours
		}
	}
	return append(ours, placed{line, -1})
}

// weave puts the lines that someone else added among ours, each after the line that it follows now.
func weave(ours []placed, current []any, theirs []int, keepOrder bool) []any {
	merged := []any{}
	if keepOrder {
		for at, line := range current {
			if theirs[at] < 0 {
				ours = append(ours, placed{line, at})
			}
		}
		slices.SortStableFunc(ours, func(a, b placed) int { return Last(a.at, len(current)) - Last(b.at, len(current)) })
		for _, p := range ours {
			merged = append(merged, p.line)
		}
		return merged
	}
	kept := make([]bool, len(current))
	for _, p := range ours {
		if p.at >= 0 {
			kept[p.at] = true
		}
	}
	followers := func(at int) {
		for at++; at < len(current) && !kept[at]; at++ {
			if theirs[at] < 0 {
				merged = append(merged, current[at])
			}
		}
	}
	followers(-1)
	for _, p := range ours {
		if merged = append(merged, p.line); p.at >= 0 {
			followers(p.at)
		}
	}
	return merged
}

// Last sorts an index of -1 after every other.
func Last(index, end int) int {
	if index < 0 {
		return end
	}
	return index
}

// fresh returns what can be written of an object or a line, to create it anew.
// A copy leaves its old place in the order behind, with its old key.
func fresh(c *catalog.Collection, o *value.Object) *value.Object {
	if c.Verbatim {
		return o.Copy()
	}
	out := Pick(o, Changeable(c))
	for _, part := range c.Key {
		if v, ok := o.Lookup(part.Name); ok && ChoosesKey(c, part.Name) {
			out.Set(part.Name, v)
		} else if ok {
			out.Delete(c.Sort)
		}
	}
	for _, lines := range LinesOf(c) {
		if old := o.List(lines.Field); lines.Item == nil && old != nil {
			list := make([]any, len(old))
			for i, line := range old {
				list[i] = fresh(lines, value.AsObject(line))
			}
			out.Set(lines.Field, list)
		}
	}
	return out
}
