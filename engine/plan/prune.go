package plan

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// prune returns v without the nested members that its schema does not take and
// that the service itself put there, such as an attendee's response. One that the
// service has never shown in this object is kept, to be reported as the typo that it is.
func (p *planner) prune(schema *catalog.Schema, v any) any {
	if len(schema.Check(v, p.Pending)) == 0 {
		return v
	}
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = p.prune(schema.Items(), item)
		}
		return out
	case *value.Object:
		out := &value.Object{}
		for name, member := range v.All() {
			if slices.Contains(schema.Props(), name) || !p.revert && !hasMember(p.read, name) {
				out.Set(name, p.prune(schema.Prop(name), member))
			}
		}
		return out
	}
	return v
}

// hasMember reports whether any object in v has a member of that name.
func hasMember(v any, name string) bool {
	if list, ok := v.([]any); ok {
		return slices.ContainsFunc(list, func(item any) bool { return hasMember(item, name) })
	}
	for key, member := range asObject(v).All() {
		if key == name || hasMember(member, name) {
			return true
		}
	}
	return false
}
