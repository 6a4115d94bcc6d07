package plan

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/textdiff"
	"mcpdelta/engine/value"
)

// Pair finds each line of from in to, and returns its index there, or -1.
//
// Identical lines pair first, so that of two lines with one key the untouched
// One is the original and the other a copy. Then lines pair by key. Last, a line
// of from that has no key yet pairs with one that holds what it holds.
func Pair(c *catalog.Collection, from, to []any, pending value.Pending, equal func(a, b any) bool) []int {
	found, taken := slices.Repeat([]int{-1}, len(from)), make([]bool, len(to))
	for i := range min(len(from), len(to)) {
		if !value.Equal(from[i], to[i]) {
			break
		}
		found[i], taken[i] = i, true
	}
	pairBy(from, to, found, taken, value.Fingerprint)
	pairBy(from, to, found, taken, func(line any) string { return identity(c, line) })

	names := Writable(c)
	for i, line := range from {
		if key := KeyOf(c, value.AsObject(line)); found[i] >= 0 || key != nil && !pending.In(key) {
			continue
		}
		for j, other := range to {
			if taken[j] {
				continue
			}
			if c.Item != nil && equal(line, other) || c.Item == nil && Within(value.AsObject(line), value.AsObject(other), names, equal) {
				found[i], taken[j] = j, true
				break
			}
		}
	}
	return found
}

// pairBy pairs, in order, the lines left over that have the same name. "" names nothing.
func pairBy(from, to []any, found []int, taken []bool, name func(any) string) {
	if !slices.Contains(found, -1) {
		return
	}
	free := map[string][]int{}
	for j, line := range to {
		if !taken[j] {
			n := name(line)
			free[n] = append(free[n], j)
		}
	}
	delete(free, "")
	for i, line := range from {
		if found[i] >= 0 || len(free) == 0 {
			continue
		}
		if n := name(line); len(free[n]) > 0 {
			found[i], taken[free[n][0]] = free[n][0], true
			free[n] = free[n][1:]
		}
	}
}

// identity is what a line is known by: its key, or where lines have none, what was written in it.
func identity(c *catalog.Collection, line any) string {
	switch {
	case c.Item != nil:
		return value.Fingerprint(line)
	case len(c.Key) == 0:
		return value.Fingerprint(Pick(value.AsObject(line), Writable(c)))
	}
	if key := KeyOf(c, value.AsObject(line)); key != nil {
		return "#" + resource.JoinParts(key, "\x00")
	}
	return ""
}

// KeyOf returns a line's key, or nil if it has none.
func KeyOf(c *catalog.Collection, line *value.Object) *value.Object {
	if len(c.Key) == 0 {
		return nil
	}
	key := &value.Object{}
	for _, part := range c.Key {
		if line.Get(part.Name) == nil {
			return nil
		}
		key.Set(part.Name, line.Get(part.Name))
	}
	return key
}

// Pick returns the members of o that have those names.
func Pick(o *value.Object, names []string) *value.Object {
	out := &value.Object{}
	for k, v := range o.All() {
		if slices.Contains(names, k) {
			out.Set(k, v)
		}
	}
	return out
}

// Invert turns a pairing round, for a list of n lines.
func Invert(pairs []int, n int) []int {
	back := slices.Repeat([]int{-1}, n)
	for i, j := range pairs {
		if j >= 0 {
			back[j] = i
		}
	}
	return back
}

// InOrder reports whether the paired lines keep their order.
func InOrder(pairs []int) bool {
	return slices.IsSorted(slices.DeleteFunc(slices.Clone(pairs), func(j int) bool { return j < 0 }))
}

// AppendsOnly reports whether old lines keep their order, with every new one
// after them. origin holds each line's old index, or -1.
func AppendsOnly(origin []int) bool {
	first := slices.Index(origin, -1)
	return InOrder(origin) && (first < 0 || slices.Max(origin[first:]) < 0)
}

// Steady marks a longest run of values that never falls, skipping negative ones.
func Steady(values []int) []bool {
	marks := make([]bool, len(values))
	for _, i := range textdiff.Rising(values) {
		marks[i] = true
	}
	return marks
}
