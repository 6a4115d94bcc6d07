package plan

import (
	"slices"
	"strings"

	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file does for a tool called as it is what the merge does for an edit: a value
// that was made from an earlier read does not overwrite what the object holds by now.

func (p *planner) refuseOutdated(sights map[string]resource.Sight) {
	for _, call := range p.Calls {
		for _, e := range call.Effects {
			change := p.Changes[e.Change]
			if !call.AsIs() || e.Kind != resource.Set || len(e.Path) > 0 || change.Before == nil {
				continue
			}
			for name, v := range e.Object().All() {
				if len(change.Gaps.In(name)) == 0 && isOutdated(v, sights[change.Key()].Value.Get(name), change.Before.Get(name)) {
					p.problem(change.String(), Quoted(name)+" is made from a read that does not show what it holds now, "+Short(change.Before.Get(name)), "get it again, and build on that")
				}
			}
		}
	}
}

// Outdates reports whether the fields that a call sets were made from before, and would undo what has happened by now.
func Outdates(e resource.Effect, before, now *value.Object) bool {
	return e.Kind == resource.Set && len(e.Path) == 0 && slices.ContainsFunc(e.Object().Keys(), func(name string) bool {
		return isOutdated(e.Object().Get(name), before.Get(name), now.Get(name))
	})
}

// isOutdated reports whether v is made from what was seen, and would undo the way in which current differs from that.
func isOutdated(v, seen, current any) bool {
	if value.Equal(seen, current) || value.Equal(v, current) || value.Kind(seen) != value.Kind(current) {
		return false
	}
	switch seen := seen.(type) {
	case string:
		text, now := value.Text(v), strings.TrimSpace(value.Text(current))
		return seen != "" && strings.TrimSpace(seen) != now && BuiltOn(text, seen) && (now == "" || !strings.Contains(text, now))
	case value.Number:
		return true
	case []any:
		list, _ := v.([]any)
		now, _ := current.([]any)
		holds := func(list []any, item any) bool {
			return slices.ContainsFunc(list, func(other any) bool { return value.Equal(other, item) })
		}
		keepsSome := len(seen) == 0 || slices.ContainsFunc(seen, func(item any) bool { return holds(list, item) })
		return keepsSome && slices.ContainsFunc(now, func(item any) bool { return !holds(seen, item) && !holds(list, item) })
	case *value.Object:
		sent, now := value.AsObject(v), value.AsObject(current)
		return slices.ContainsFunc(sent.Keys(), func(name string) bool { return isOutdated(sent.Get(name), seen.Get(name), now.Get(name)) })
	}
	return false
}
