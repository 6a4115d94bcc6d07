package record

import (
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file is about values that are sent back to the service that they were read from.

// prune returns v without the nested members that its schema does not list and
// that the service itself put there, such as an attendee's response. One that the
// service has never shown in this object is kept, to be reported as the typo that
// it is. With gently, a member is only dropped where the schema forbids others.
func (p *drafter) prune(schema *catalog.Schema, v any, gently bool) any {
	if len(schema.Check(v, p.Pending)) == 0 {
		return v
	}
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = p.prune(schema.Items(), item, gently)
		}
		return out
	case *value.Object:
		out := &value.Object{}
		for name, member := range v.All() {
			if slices.Contains(schema.Props(), name) || gently && !schema.Closed() || !p.Revert && !hasMember(p.Reads[0].Value, name) {
				out.Set(name, p.prune(schema.Prop(name), member, gently))
			}
		}
		return out
	}
	return v
}

// faults returns what is wrong with v for a schema, apart from the members that the service put there.
func (p *drafter) faults(schema *catalog.Schema, v any) []string {
	return schema.Check(p.prune(schema, v, false), p.Pending)
}

// hasMember reports whether any object in v has a member of that name.
func hasMember(v any, name string) bool {
	if list, ok := v.([]any); ok {
		return slices.ContainsFunc(list, func(item any) bool { return hasMember(item, name) })
	}
	for key, member := range value.AsObject(v).All() {
		if key == name || hasMember(member, name) {
			return true
		}
	}
	return false
}

// standsIn reports whether v, for the field name, holds something that the service
// showed in place of the real value: a masked secret, the start of a long text, a list's first page.
func (p *drafter) standsIn(name string, v any) bool {
	switch v := v.(type) {
	case []any:
		return p.isPaged(name) || slices.ContainsFunc(v, func(item any) bool { return p.standsIn(name, item) })
	case *value.Object:
		return slices.ContainsFunc(v.Keys(), func(key string) bool { return p.standsIn(key, v.Get(key)) })
	case string:
		for _, read := range p.Reads {
			for _, gap := range read.Gaps {
				shown, isText := gap.Shown(read.Value).(string)
				if isText && standsFor(gap, shown, name, v) {
					return true
				}
			}
		}
	}
	return false
}

// standsFor reports whether text, to be sent as the field name, comes from what was shown at a gap.
func standsFor(gap resource.Gap, shown, name, text string) bool {
	if gap.Kind == resource.Masked {
		return text == shown
	}
	marked := gap.Evidence != "" && strings.Contains(shown, gap.Evidence)
	if marked && (strings.Contains(text, gap.Evidence) || cutMark(text) != "") {
		return true
	}
	return gap.Field() == name && plan.BuiltOn(text, shown)
}

func (p *drafter) isPaged(name string) bool {
	return slices.ContainsFunc(p.Reads, func(read resource.State) bool {
		return slices.ContainsFunc(read.Gaps, func(gap resource.Gap) bool { return gap.Kind == resource.Paged && gap.Field() == name })
	})
}

// standInProblem is what is wrong with sending such a value.
func standInProblem(where, name string) value.Problem {
	return value.Problem{
		Where: where, What: plan.Quoted(name) + " is read masked or cut short, and sending that back would overwrite the real value",
		Fix: "give it its whole value, or call the tool as it is",
	}
}
