package report

import (
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file says how much a plan's watched calls are about to change.

// sampleWidth bounds one object of a sample.
const sampleWidth = 120

// touched adds a line for what is changed, deleted or added in each collection, over all the calls.
func (w Writer) touched(t *text, p *plan.Plan) {
	var sums []resource.Touched
	for _, call := range p.Calls {
		for _, touched := range call.Touches {
			planned := len(call.Effects) > 0 && p.Changes[call.Effects[0].Change].Collection == touched.Collection
			if planned && touched.Count <= len(call.Effects) || touched.Noun == "" {
				continue // the plan shows each object
			}
			touched.Collection = catalog.CodeName(call.Connector) + "." + touched.Collection
			sums = addTouched(sums, touched)
		}
	}
	for _, sum := range sums {
		bound := ""
		if sum.AtMost {
			bound = "at most "
		}
		count := func(n int) string {
			if sum.Unknown || n < 0 {
				return sum.Noun + "s (how many is not known yet)"
			}
			return fmt.Sprintf("%s%d %s(s)", bound, n, sum.Noun)
		}
		verb := "Changes"
		if sum.Deletes {
			verb = "Deletes"
		}
		if sum.Count > 0 || sum.Adds == 0 {
			t.add("%s %s of %s%s", verb, count(sum.Count), sum.Collection, w.sample(p, sum))
		}
		if sum.Adds != 0 {
			t.add("Adds %s to %s", count(sum.Adds), sum.Collection)
		}
	}
}

func addTouched(sums []resource.Touched, one resource.Touched) []resource.Touched {
	i := slices.IndexFunc(sums, func(sum resource.Touched) bool { return sum.Collection == one.Collection && sum.Deletes == one.Deletes })
	if i < 0 {
		return append(sums, one)
	}
	sum := &sums[i]
	// Two calls may change one object.
	sum.AtMost = sum.AtMost || one.AtMost || sum.Count > 0 && one.Count > 0
	sum.Unknown = sum.Unknown || one.Unknown || one.Adds < 0 || sum.Adds < 0
	sum.Count, sum.Adds = sum.Count+one.Count, max(sum.Adds, -sum.Adds)+max(one.Adds, -one.Adds)
	sum.Sample = slices.Concat(sum.Sample, one.Sample)
	return sums
}

func (w Writer) sample(p *plan.Plan, sum resource.Touched) string {
	const most = 3
	var shown []string
	for _, o := range sum.Sample {
		if text := w.clip(value.Literal(w.shown(p, o.Value)), sampleWidth); len(shown) < most && !slices.Contains(shown, text) {
			shown = append(shown, text)
		}
	}
	switch {
	case shown == nil:
		return ""
	case len(shown) < sum.Count:
		return ", such as " + strings.Join(shown, ", ")
	}
	return ": " + strings.Join(shown, ", ")
}
