package apply

import (
	"context"
	"errors"
	"slices"

	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// This file turns what was read back into what the history keeps and the answer says.

// finish reads back a run that went through all its calls.
func (r *run) finish(ctx context.Context, claims claim) *Outcome {
	var records []Record
	for _, v := range r.look(ctx, r.touched(), claims) {
		record, ok := r.record(v)
		if ok {
			records = append(records, record)
		}
		for _, e := range r.effects[v.change] {
			if e.Kind == plan.Create && record.After != nil {
				r.found(e.Slot, record.After)
			}
		}
	}
	out := r.outcome()
	out.Records = records
	return out
}

// record turns a view into what the history keeps, unless nothing happened to the object.
func (r *run) record(v *view) (Record, bool) {
	change := r.Changes[v.change]
	record := Record{
		Ref: v.ref, Before: change.Before, After: v.object, Made: scrub(r.Pending, v.accepted.Made), Findings: v.accepted.Findings,
		Was: change.Was, Replaced: change.Replaced, Bystander: change.Bystander, Unconfirmed: v.stale(),
	}
	switch shown, assumed := r.assumed[v.ref.Key()]; {
	case r.existed(v):
		r.note(v.ref.String() + " existed already, so an undo does not delete it")
		before := r.overwritten(v)
		return Record{Ref: v.ref, Before: before, After: v.object, Made: v.object}, before != nil
	case v.err != nil:
		record.After, record.Unread, record.Unconfirmed = record.Made, v.err.Error(), true
		if change.Bystander {
			r.note(v.ref.String() + " could not be read back, and may have gone with the delete: " + v.err.Error())
		}
		if errors.Is(v.err, errKeyUnknown) {
			record.ID = scrub(r.Pending, record.ID)
			r.stays(v.change, plan.Create, "the connector did not tell the key of the new "+v.c.Name)
		}
	case assumed && !plan.Differ(v.c, shown, v.object):
		record.Unread = "it reads the same before and after, as from a cache"
		record.Made, record.Findings, record.Unconfirmed = scrub(r.Pending, r.replay(v.change, v.object, wasMade)), nil, true
		v.accepted = plan.Settled{Made: record.Made, Findings: []plan.Finding{{Verdict: plan.Missing}}}
	}
	if v.stale() {
		r.quoteAnswers(v.change)
	}
	if v.accepted.Has(plan.Unseen) {
		r.stays(v.change, plan.Set, "the connector's reads don't show all that it set")
	}
	if slices.ContainsFunc(v.accepted.Findings, func(f plan.Finding) bool { return f.Foreign }) {
		r.stays(v.change, plan.Set, "what it set reads as neither the old value nor the new, so it may be someone else's; the old one is in the history")
	}
	if v.err == nil {
		r.noteDoubt(v)
	}
	if !plan.Differ(v.c, record.Made, record.After) {
		record.Made = record.After
	}
	changed := plan.Differ(v.c, record.Before, record.Made) || record.Replaced
	return record, changed || !change.Bystander && !record.Confirmed()
}

// quoteAnswers passes on what a connector said in words to calls that do not show. It may have been a refusal.
func (r *run) quoteAnswers(change int) {
	for _, e := range r.effects[change] {
		if said, ok := r.sent[e.call].Value.V.(string); ok && said != "" && len(said) <= 300 {
			r.note(r.Calls[e.call].Tool + " answered " + value.Literal(said))
		}
	}
}

// stays marks the calls with that kind of effect on an object as ones that nothing takes back.
func (r *run) stays(change int, kind plan.Kind, why string) {
	for _, e := range r.effects[change] {
		if sent := &r.sent[e.call]; e.Kind == kind && sent.Stays == "" {
			sent.Stays = why
		}
	}
}

// noteDoubt remembers the fields that were written and still read as before.
func (r *run) noteDoubt(v *view) {
	written := &value.Object{}
	if before := r.Changes[v.change].Before; v.stale() && v.object != nil && v.accepted.Made != nil {
		for _, name := range plan.Differences(v.c, before, v.accepted.Made) {
			if now := v.object.Get(name); slices.Contains(plan.Writable(v.c), name) && !value.Equal(now, v.accepted.Made.Get(name)) {
				written.Set(name, v.accepted.Made.Get(name))
			}
		}
	}
	r.sources[v.ref.Connector].Memory.SetDoubt(v.ref.Key(), objects.Stamp(v.c, v.object), written)
}
