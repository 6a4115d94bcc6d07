package apply

import (
	"context"
	"slices"

	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
)

// This file is about runs that are kept whatever comes of them, as live calls are. Several share one log and one entry.

// keep returns the outcome of a run that stopped, with what reads show that it made.
func (r *run) keep(ctx context.Context, stopped error) *Outcome {
	views := r.look(ctx, r.touched(), claimEchoed)
	r.markChecked(views)
	out := r.outcome()
	out.Stopped, out.Records = stopped, r.remains(views, &Outcome{})
	return out
}

// Kept is what one such run has left, as it is logged once it has been read back.
type Kept struct {
	Records []Record                 `json:"records,omitempty"`
	Moves   []resource.Move          `json:"moves,omitempty"`
	Undo    []resource.Reversibility `json:"undo"` // of each call
}

// logKept spares a recovery reading the run back again, when its objects may have moved on.
func (o Options) logKept(out *Outcome) {
	kept := &Kept{Records: out.Records, Moves: out.Moves}
	for _, sent := range out.Sent {
		kept.Undo = append(kept.Undo, sent.Undo)
	}
	_ = o.log(logRecord{Kept: kept}, false) // without it, a recovery reads what happened
}

// Then returns what some runs have left joined with what the next has, in one record for each
// object. What someone else did to it between the two counts as done before both.
func Then(sources resource.Sources, done Done, out *Outcome) Done {
	records, next := carryOver(done, out)
	for _, step := range next {
		c := sources.Of(step.Ref)
		i := slices.IndexFunc(records, func(r Record) bool {
			return r.Connector == step.Connector && r.Collection == step.Collection && c.Addresses(r.ID) && r.Of(c, r.Made).Key() == step.Key()
		})
		if i < 0 {
			records = append(records, step)
			continue
		}
		first := records[i]
		switch {
		case c.Whole:
			if !plan.Differ(c, first.Made, step.Before) {
				step.Before = first.Before
			}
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
		step.Gaps = first.Gaps
		step.Ref, step.Unconfirmed, step.Findings = first.Ref, step.Unconfirmed || first.Unconfirmed, slices.Concat(first.Findings, step.Findings)
		if records[i] = step; step.Before == nil && step.Made == nil && len(done.Moves) == 0 {
			records = slices.Delete(records, i, i+1)
		}
	}
	return Done{Records: records, Moves: slices.Concat(done.Moves, out.Moves)}
}

// carryOver returns the two lists of records to join, each with what the other's moves took along inside a folder.
func carryOver(done Done, out *Outcome) (earlier, next []Record) {
	earlier, next = slices.Clone(done.Records), slices.Clone(out.Records)
	has := func(records []Record, ref resource.Ref) bool {
		return slices.ContainsFunc(records, func(r Record) bool { return r.Key() == ref.Key() })
	}
	for _, m := range out.Moves {
		for _, r := range done.Records {
			if r.Made != nil && r.Within(m.From) && !has(out.Records, r.Ref) {
				next = append(next, Record{Ref: r.Ref, Before: r.Made}, Record{Ref: r.Moved(m.From, m.To), After: r.Made, Made: r.Made})
			}
		}
	}
	for _, r := range out.Records {
		origin := r.Ref
		for _, m := range slices.Backward(done.Moves) {
			if origin.Within(m.To) {
				origin = origin.Moved(m.To, m.From)
			}
		}
		if r.Before == nil || origin.Key() == r.Key() || has(earlier, r.Ref) {
			continue
		}
		if !has(earlier, origin) {
			earlier = append(earlier, Record{Ref: origin})
		}
		if old := &earlier[slices.IndexFunc(earlier, func(r Record) bool { return r.Key() == origin.Key() })]; old.Before == nil {
			old.Before, old.Gaps = r.Before, r.Gaps
		}
		earlier = append(earlier, Record{Ref: r.Ref, After: r.Before, Made: r.Before})
	}
	return earlier, next
}
