package script

import (
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
)

// excerpts remembers what a program was given with a gap, for the planner to keep out of its calls.
type excerpts struct {
	all      []*plan.Excerpt
	byObject map[string][]*plan.Excerpt
	// unseen holds the answers of tools called as they are. A program that only reads never pays for looking through them.
	unseen []answered
}

type answered struct {
	source *resource.Source
	tool   string
	value  any
}

func (x *excerpts) noteObject(ref resource.Ref, o *resource.Object) {
	if len(o.Gaps) == 0 && len(x.byObject) == 0 {
		return
	}
	for _, e := range x.byObject[ref.Key()] {
		if len(o.Gaps.In(e.Path[0])) == 0 {
			e.Whole = e.Gap.Shown(o.Value)
		}
	}
	if found := plan.ExcerptsOf(ref.String(), o); found != nil {
		if x.byObject == nil {
			x.byObject = map[string][]*plan.Excerpt{}
		}
		x.all, x.byObject[ref.Key()] = append(x.all, found...), append(x.byObject[ref.Key()], found...)
	}
}

func (x *excerpts) list() []*plan.Excerpt {
	for _, answer := range x.unseen {
		for _, family := range answer.source.Families {
			if finder, ok := family.Bound.(resource.GapFinder); ok {
				for _, o := range finder.GapsIn(answer.tool, answer.value) {
					x.all = append(x.all, plan.ExcerptsOf("the answer of "+answer.tool, o)...)
				}
			}
		}
	}
	x.unseen = nil
	return x.all
}
