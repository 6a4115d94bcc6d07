package plan

import (
	"regexp"
	"slices"

	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file is about a flag that only one object may hold, such as isDefault. A service that
// gives it to one takes it from another, its rival, which an undo must then put back too.

var soleFlag = regexp.MustCompile(`^(?:is)?(?:default|primary|current|main|preferred)$`)

// A Claim is such a flag being set on an object.
type Claim struct {
	resource.Ref
	Field string
}

// Claims returns those of an intent, whose footprints are in world.
func Claims(in *Intent, world World) (claims []Claim) {
	note := func(ref resource.Ref, base, fields *value.Object) {
		for name, v := range fields.All() {
			if v == true && base.Get(name) != true && soleFlag.MatchString(value.Fold(name)) {
				claims = append(claims, Claim{ref, name})
			}
		}
	}
	for _, step := range in.Steps {
		if e := step.Edit; e != nil {
			note(e.Ref, e.Base, e.Edited)
			continue
		}
		for _, u := range world.Explained[step.Direct.Slot].Uses {
			note(u.Ref, nil, u.Fields)
		}
	}
	return claims
}

// addRivals snapshots the objects that a call may take a flag from, unless the task changes them itself.
func (p *planner) addRivals() {
	for _, rival := range p.world.Rivals {
		claims := func(e resource.Effect) bool {
			change := p.Changes[e.Change]
			return change.Connector == rival.Connector && change.Collection == rival.Collection && e.Object().Get(rival.Field) == true
		}
		at := slices.IndexFunc(p.Calls, func(call *resource.Call) bool { return slices.ContainsFunc(call.Effects, claims) })
		if _, planned := p.index[rival.Key()]; at >= 0 && !planned {
			p.Calls[at].Effects = append(p.Calls[at].Effects, resource.Effect{Change: p.dependent(rival), Kind: resource.Touch, Field: rival.Field})
		}
	}
}
