package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// Writable returns the names of c's fields that some tool sets, apart from its lines.
func Writable(c *catalog.Collection) []string {
	names := make([]string, 0, len(c.Fields))
	for _, f := range c.Fields {
		if lines := c.LinesIn(f.Name); lines == nil || setWhole(c, lines) {
			names = append(names, f.Name)
		}
	}
	for _, op := range c.Updates {
		for name := range op.Sets.All() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// linesOf returns the lines of c that are changed one by one.
func linesOf(c *catalog.Collection) []*catalog.Collection {
	return slices.DeleteFunc(slices.Clone(c.Lines), func(lines *catalog.Collection) bool { return setWhole(c, lines) })
}

// setWhole reports whether plain-value lines can be sent as one field of an
// update, which takes fewer calls than adding and removing them.
func setWhole(c, lines *catalog.Collection) bool {
	return lines.Item != nil && slices.ContainsFunc(c.Updates, func(op *catalog.Op) bool {
		arg := op.Takes(lines.Field)
		return arg != nil && arg.Schema.Allows("array") && arg.Schema.Items().Type() == lines.Item.Type()
	})
}

// ordered reports whether the connector can put these lines in a wanted order.
func ordered(lines *catalog.Collection) bool {
	return lines.Reorder != nil || lines.Move != nil || sortable(lines)
}

func sortable(lines *catalog.Collection) bool {
	return lines.Sort != "" && slices.ContainsFunc(lines.Updates, func(op *catalog.Op) bool { return op.Takes(lines.Sort) != nil })
}

// untouched reports whether a program left the field exactly as it was.
func untouched(base, edited *value.Object, name string) bool {
	return base.Has(name) == edited.Has(name) && value.Equal(base.Get(name), edited.Get(name))
}

// same reports whether two states agree on a field. Services leave empty fields
// out of their answers, so an absent field is the same as an empty one.
func same(a, b *value.Object, name string) bool {
	if !a.Has(name) || !b.Has(name) {
		return value.Empty(a.Get(name)) && value.Empty(b.Get(name))
	}
	return value.Equal(a.Get(name), b.Get(name))
}

// needsNoCall is same for a field that is to be written. Where its schema has
// null to stand for none, an empty text or object is a value of its own.
func needsNoCall(c *catalog.Collection, current, wanted *value.Object, name string) bool {
	if f := c.FieldNamed(name); f != nil && f.Schema.Is("null") && !f.Schema.Is("array") {
		return value.Equal(current.Get(name), wanted.Get(name))
	}
	return same(current, wanted, name)
}

// alike reports whether got is what a service could make of sent by tidying it.
func alike(sent, got any) bool {
	if value.Equal(sent, got) || value.Empty(sent) && value.Empty(got) {
		return true
	}
	switch sent := sent.(type) {
	case []any:
		got, ok := got.([]any)
		return ok && len(sent) == len(got) && len(without(sent, got, alike)) == 0
	case *value.Object:
		got, ok := got.(*value.Object)
		return ok && within(sent, got, shownMembers(sent, got), alike)
	}
	a, b := value.Text(sent), value.Text(got)
	return tidy(a) == tidy(b) || sameMoment(a, b)
}

func tidy(text string) string {
	return strings.ToLower(strings.TrimPrefix(strings.Join(strings.Fields(text), " "), "#"))
}

func sameMoment(sent, got string) bool {
	moment, err := time.Parse(time.RFC3339, got)
	if err != nil {
		return false
	}
	if other, err := time.Parse(time.RFC3339, sent); err == nil {
		return other.Equal(moment)
	}
	return sent == moment.Format(time.DateOnly)
}

// within reports whether whole agrees with part on each of the names that part has.
func within(part, whole *value.Object, names []string, equal func(a, b any) bool) bool {
	for _, name := range names {
		if v, ok := part.Lookup(name); ok && !equal(v, whole.Get(name)) && !same(part, whole, name) {
			return false
		}
	}
	return true
}

// Without returns the items of list that others lacks, counting repeats.
func Without(list, others []any) []any { return without(list, others, value.Equal) }

// without is Without for any test of whether two items are the same.
func without(list, others []any, equal func(a, b any) bool) []any {
	others = slices.Clone(others)
	var rest []any
	for _, item := range list {
		if i := slices.IndexFunc(others, func(other any) bool { return equal(item, other) }); i >= 0 {
			others = slices.Delete(others, i, i+1)
		} else {
			rest = append(rest, item)
		}
	}
	return rest
}

// Resembles reports whether got could be the object that a create of sent made:
// it shows at least one field that was sent, and contradicts none.
func Resembles(c *catalog.Collection, sent, got *value.Object) bool {
	shown := slices.DeleteFunc(Writable(c), func(name string) bool { return !sent.Has(name) || !got.Has(name) })
	return len(shown) > 0 && within(sent, got, shown, alike)
}

// Bare reports whether got holds nothing besides what was sent, apart from what
// could be the service's defaults. Anything more is a sign of someone else's hand.
func Bare(c *catalog.Collection, sent, got *value.Object) bool {
	return !slices.ContainsFunc(changeable(c), func(name string) bool {
		if sent.Has(name) || value.Empty(got.Get(name)) || got.Get(name) == value.Int(0) {
			return false
		}
		f := c.FieldNamed(name)
		return f == nil || f.Schema.Enum() == nil && !f.Schema.Is("boolean") && !value.Equal(f.Schema.Default(), got.Get(name))
	})
}

// Differences names the writable fields and the lines on which two states of an
// object disagree. Whatever no tool sets, such as a clock, is not compared.
func Differences(c *catalog.Collection, a, b *value.Object) []string {
	var names []string
	for _, name := range Writable(c) {
		if name != c.Sort && !needsNoCall(c, a, b, name) {
			names = append(names, name)
		}
	}
	for _, lines := range linesOf(c) {
		if linesDiffer(lines, a.List(lines.Field), b.List(lines.Field)) {
			names = append(names, lines.Field)
		}
	}
	return names
}

// Differ reports whether two states disagree, on existing or in Differences.
func Differ(c *catalog.Collection, a, b *value.Object) bool {
	return (a == nil) != (b == nil) || a != b && len(Differences(c, a, b)) > 0
}

func linesDiffer(c *catalog.Collection, a, b []any) bool {
	if len(a) != len(b) {
		return true
	}
	for i, j := range pair(c, a, b, "", value.Equal) {
		if j < 0 || j != i && ordered(c) || len(Differences(c, value.AsObject(a[i]), value.AsObject(b[j]))) > 0 {
			return true
		}
	}
	return false
}

// short shows a value in a message. A long one is not cut but left out, because
// half a secret could no longer be masked.
func short(v any) string {
	if text := value.Literal(v); len(text) <= 120 {
		return text
	}
	return fmt.Sprintf("(a long %s of %d bytes)", value.Kind(v), len(value.Text(v)))
}
