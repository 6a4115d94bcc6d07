package plan

import (
	"math"
	"regexp"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file is about objects that go by their place, such as a sheet's rows. A
// delete moves up those after it, so their keys no longer lead to them.

// placeName matches, folded, a collection's name and its key. An index alone may be a lasting number, as an issue's is.
var placeName = regexp.MustCompile(` ((row|line)(number|num|no|index)?|position)$|(row|line|item|entry|slide|paragraph|step|todo) (index|idx)$`)

// placeOf returns an object's place, and the same Key for all of one list. A new object comes last.
func placeOf(c *catalog.Collection, ref resource.Ref) (list string, place float64, ok bool) {
	if c.Verbatim {
		return "", 0, false
	}
	part := c.Key[len(c.Key)-1]
	if !placeName.MatchString(value.Fold(c.Name)+" "+value.Fold(part.Name)) || !part.Schema.Allows("number") {
		return "", 0, false
	}
	place = math.Inf(1)
	if n, isNumber := ref.ID.Get(part.Name).(value.Number); isNumber {
		place = n.Float()
	}
	ref.ID = c.Place(ref.ID)
	return ref.Key(), place, true
}

// guardPlaces refuses changes to objects that one of the plan's deletes would move.
// A tool called as it is goes ahead, without the snapshot that would be another object's.
func (p *planner) guardPlaces() {
	lowest := map[string]float64{}
	var addressed []func()
	for _, call := range p.Calls {
		for _, e := range slices.Clone(call.Effects) {
			change := p.Changes[e.Change]
			list, place, ok := placeOf(p.world.Sources.Of(change.Ref), change.Ref)
			if !ok || change.Bystander {
				continue
			}
			check := func() {
				switch deleted, some := lowest[list]; {
				case !some || place < deleted || place == deleted && e.Kind != resource.Delete:
				case call.AsIs():
					call.Effects, call.Undo = nil, resource.Reversibility{Reason: resource.Shifted}
				case !p.revert:
					where := resource.Ref{Connector: change.Connector, Collection: change.Collection}.String()
					p.problem(where, "they go by their place, so a delete would move others that this task changes", "make the other changes, await world.commit(), then delete")
				}
			}
			if e.Kind != resource.Delete {
				addressed = append(addressed, check)
				continue
			}
			if check(); len(call.Effects) > 0 {
				lowest[list] = place
			}
		}
	}
	for _, check := range addressed {
		check()
	}
}
