package apply

import (
	"slices"

	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file finds a planned call's own objects among the differences that it was seen to make.

// recognise gives the objects that a watched call created their keys. It returns,
// by change, how what was seen departs from what the call was to write.
func (r *run) recognise(call int, seen *Seen) map[int][]plan.Finding {
	if seen.Covers || len(r.Calls[call].Effects) == 0 {
		return nil
	}
	after := map[string]*value.Object{}
	var fresh []resource.Difference
	for _, d := range seen.Differences {
		after[d.Key()] = d.After.Value
		if _, planned := r.index[d.Key()]; !planned && d.Before.Value == nil {
			fresh = append(fresh, d)
		}
	}
	departures := map[int][]plan.Finding{}
	for _, e := range r.Calls[call].Effects {
		if e.Path != nil || e.Kind != resource.Create && e.Kind != resource.Set {
			continue
		}
		ref, sent := r.Changes[e.Change].Ref, scrub(r.Pending, r.fillObject(e.Object()))
		ref.ID = r.fillObject(ref.ID)
		if after[ref.Key()] == nil && e.Kind == resource.Create {
			own := func(d resource.Difference) bool { return d.Collection == ref.Collection }
			at := slices.IndexFunc(fresh, func(d resource.Difference) bool {
				return own(d) && !(plan.Settled{Findings: r.departs(e.Change, sent, d.After.Value)}).Has(plan.Differs)
			})
			if at < 0 {
				at = slices.IndexFunc(fresh, own)
			}
			if at >= 0 {
				ref = fresh[at].Ref
				fresh = slices.Delete(fresh, at, at+1)
			}
		}
		got := after[ref.Key()]
		if got == nil {
			continue
		}
		if e.Kind == resource.Create {
			r.found(e.Slot, got)
			r.index[ref.Key()] = e.Change
		}
		departures[e.Change] = r.departs(e.Change, sent, got)
	}
	return departures
}

// departs returns the fields that were sent, and that an object holds otherwise.
func (r *run) departs(change int, sent, got *value.Object) (findings []plan.Finding) {
	tidies := r.tidies(change)
	for name, v := range sent.All() {
		if value.Equal(v, got.Get(name)) {
			continue
		}
		finding := plan.Finding{Verdict: plan.Differs, What: name + " " + plan.Mismatch(v, got.Get(name))}
		if tidies(name, v, got.Get(name)) {
			finding.Verdict = plan.Tidied
		}
		findings = append(findings, finding)
	}
	return findings
}

func (r *run) tidies(change int) func(field string, sent, got any) bool {
	if tidier, ok := r.sources.Type(r.Changes[change].Ref).(resource.Tidier); ok {
		return tidier.Tidies
	}
	return func(string, any, any) bool { return false }
}
