package script

import (
	"slices"

	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file tells the planner what a program had read, so that a tool called as it is does not write an outdated value back.

// A directRead is a read called as it is, since the last commit.
type directRead struct {
	source *resource.Source
	tool   string
	args   *value.Object
	answer any
}

// sights returns the objects as the program last read them, or nil if it calls no write as it is.
func (h *host) sights() map[string]resource.Sight {
	if !slices.ContainsFunc(h.intent.Steps, func(step plan.Step) bool { return step.Direct != nil }) {
		return nil
	}
	all := map[string]resource.Sight{}
	for _, t := range h.objects {
		if t.slot == 0 && !t.outdated {
			all[t.ref.Key()] = resource.Sight{Ref: t.ref, Value: t.given, Listed: !t.whole}
		}
	}
	for _, read := range h.queued.reads {
		for _, family := range read.source.Families {
			finder, ok := family.Bound.(resource.GapFinder)
			if !ok {
				continue
			}
			for _, sight := range finder.SightsIn(read.source.Name, read.tool, read.args, read.answer) {
				if earlier, seen := all[sight.Key()]; !seen || earlier.Listed || !sight.Listed {
					all[sight.Key()] = sight
				}
			}
		}
	}
	return all
}
