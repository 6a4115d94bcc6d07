package apply

import (
	"context"
	"slices"

	"mcpdelta/engine/plan"
)

// This file is about calls that are made live: one at a time, each on a plan of its own.

// Once makes a plan's one call and reads it back. Whatever comes of it stays, and the caller logs it.
func Once(ctx context.Context, sources Sources, p *Prepared) *Outcome {
	ctx = context.WithoutCancel(ctx)
	r := newRun(sources, p, Options{Log: func([]byte, bool) error { return nil }})
	if r.send(ctx, 0) == nil {
		return r.finish(ctx, claimAll)
	}
	out := r.outcome()
	out.Records = r.remains(r.look(ctx, r.touched(), claimEchoed), &Outcome{})
	return out
}

// Unanswered returns the records of a plan whose call may or may not be made, for the objects that exist before it.
func Unanswered(p *plan.Plan) (records []Record) {
	for _, change := range p.Changes {
		if change.Before != nil {
			records = append(records, Record{Ref: change.Ref, Before: change.Before, After: change.Before, Made: scrub(p.Pending, change.After), Possible: true})
		}
	}
	return records
}

// Then returns the records of some calls joined with those of the next, one for each
// object. What someone else did to it between the two counts as done before both.
func Then(catalogs plan.Catalogs, records, next []Record) []Record {
	records = slices.Clone(records)
	for _, step := range next {
		c := catalogs.Of(step.Ref)
		i := slices.IndexFunc(records, func(r Record) bool {
			return r.Connector == step.Connector && r.Collection == step.Collection && c.Addresses(r.ID) && r.Of(c, r.Made).Key() == step.Key()
		})
		if i < 0 {
			records = append(records, step)
			continue
		}
		first := records[i]
		switch {
		case first.Made == nil || step.Before == nil:
			step.Before, step.Replaced = first.Before, first.Before != nil
		case first.Before == nil || first.Replaced:
			if step.Made != nil {
				step.Made = plan.Merge(c, step.Before, step.Made, first.Made)
			}
			step.Before, step.Replaced = first.Before, first.Replaced && step.Made != nil
		default:
			step.Before = plan.Merge(c, first.Made, first.Before, step.Before)
		}
		step.Ref, step.Unconfirmed, step.Findings = first.Ref, step.Unconfirmed || first.Unconfirmed, slices.Concat(first.Findings, step.Findings)
		if records[i] = step; step.Before == nil && step.Made == nil {
			records = slices.Delete(records, i, i+1)
		}
	}
	return records
}
