package apply

import (
	"context"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// PrepareUndo plans putting back what a task did. later holds, oldest first, what
// has been recorded since by tasks whose work was taken back, and by what took it
// back: those may have left a line behind, or re-created an object under a new key.
//
// If an object has changed in any other way, the plan has a Problem for it.
func PrepareUndo(ctx context.Context, sources Sources, records, later []Record, writing bool) (*Prepared, error) {
	s := newSurvey(sources, writing)
	records = slices.Clone(records)
	accepted := make([]*value.Object, len(records)) // another state that counts as unchanged
	for i := range records {
		accepted[i] = records[i].After
	}
	for _, step := range later {
		follow(s.world.Catalogs, records, accepted, step)
	}
	var needs []plan.Need
	for _, record := range records {
		if c := s.world.Catalogs.Of(record.Ref); c != nil && objects.Readable(c) && c.Addresses(record.ID) {
			needs = append(needs, plan.Need{Ref: record.Of(c, record.Made), Deleted: record.Before == nil || record.Replaced, Optional: c.Get == nil && (record.Unconfirmed || record.Made == nil && !plan.ChoosesKey(c, c.Key[0].Name))})
		}
	}
	if err := s.read(ctx, needs); err != nil {
		return nil, err
	}
	var past []plan.Past
	var changed []value.Problem
	for i, record := range records {
		c := s.world.Catalogs.Of(record.Ref)
		if c != nil && !c.Addresses(record.ID) {
			continue // its call is listed as one that stays
		}
		if what := s.changedSince(c, &record, accepted[i], records); what != "" {
			changed = append(changed, value.Problem{Where: record.String(), What: what})
		}
		if record.Before == nil && record.Made == nil {
			continue
		}
		past = append(past, plan.Past{Ref: record.Ref, Before: record.Before, Made: record.Made, Replaced: record.Replaced})
	}
	if len(changed) > 0 {
		s.Plan = &plan.Plan{Problems: changed}
		return s.Prepared, nil
	}
	return s.plan(ctx, plan.Revert(past, s.world.Catalogs)), nil
}

// follow carries the records over one later step, if that step found the object as it was left.
func follow(catalogs plan.Catalogs, records []Record, accepted []*value.Object, step Record) {
	c := catalogs.Of(step.Ref)
	if c == nil {
		return
	}
	source := step.Ref
	if step.Was != nil {
		source.ID = step.Was
	}
	for i := range records {
		record := &records[i]
		if record.Connector != step.Connector {
			continue
		}
		if record.Of(c, record.Made).Key() != source.Key() {
			if step.Was != nil {
				for _, o := range []**value.Object{&record.ID, &record.Before, &record.Made, &record.After, &accepted[i]} {
					*o = plan.Repoint(c, step.Was, step.ID, record.Collection, *o)
				}
			}
			continue
		}
		if step.Was == nil && plan.Differ(c, accepted[i], step.Before) || step.Was != nil && record.Made == nil {
			continue
		}
		accepted[i] = step.After
		if step.Was != nil {
			record.ID = step.ID
		}
	}
}

// changedSince says how an object differs from what the task left, or "". It
// updates the record with the keys that its lines have now.
func (s *survey) changedSince(c *catalog.Collection, record *Record, accepted *value.Object, all []Record) string {
	if c == nil {
		return "the connector no longer has this collection"
	}
	ref := record.Of(c, record.Made)
	current, read := s.world.Current[ref.Key()]
	switch {
	case record.Unconfirmed && c.Get == nil && current == nil && record.Before != nil && record.Made != nil:
		s.assume(ref, record.Made) // the task's own change took it out of the list
		return ""
	case !read:
		return ""
	case record.Unconfirmed && record.Before != nil && record.Made != nil && current != nil && !plan.Differ(c, record.After, current) && plan.Differ(c, record.Made, current):
		s.assume(ref, record.Made) // it still reads as it did straight after the task
		return ""
	case record.Unconfirmed || record.Possible:
		return s.unconfirmedSince(c, record, current)
	case record.Made == nil && objects.MarkedDeleted(record.Before, current) && plan.Differ(c, record.Before, current):
		record.Made = current // the delete only set a field, which can be set back
		return ""
	case record.Made == nil && current != nil && !plan.ChoosesKey(c, c.Key[0].Name):
		return "" // the service has given its key to another object
	case record.Made == nil && current != nil:
		return "it exists again"
	case record.Made == nil:
		return ""
	case current == nil && record.Before == nil:
		return "" // deleting it is all that there was to do
	case current == nil:
		return "it was deleted since"
	case record.Before == nil && plan.Differ(c, record.Made, record.After):
		return "someone else has added to it (" + strings.Join(plan.Differences(c, record.Made, record.After), ", ") + ")"
	case record.Before == nil && len(plan.Gained(c, accepted, current)) > 0:
		return "it changed since (" + strings.Join(plan.Gained(c, accepted, current), ", ") + ")"
	case !plan.Differ(c, record.After, current) && record.Before == nil:
		record.Made = current
	case !plan.Differ(c, record.After, current):
	case plan.Differ(c, accepted, current):
		return "it changed since (" + strings.Join(plan.Differences(c, record.After, current), ", ") + ")"
	default:
		record.Before, record.Made = plan.Rekey(c, record.Before, record.After, current), plan.Rekey(c, record.Made, record.After, current)
		if record.Before == nil {
			record.Made = current // what later tasks left in it goes with it
		}
	}
	return s.referredSince(c, ref, all)
}

// unconfirmedSince is changedSince for a write that no read had shown. If it
// still does not show but was accepted, it is taken as made, so that its inverse is sent.
func (s *survey) unconfirmedSince(c *catalog.Collection, record *Record, current *value.Object) string {
	settled := plan.Judge{Trust: record.Unconfirmed}.Settle(c, record.Before, record.Made, current)
	for _, f := range settled.Findings {
		if f.Verdict == plan.Differs {
			return "it changed since: " + f.What
		}
	}
	ref := record.Of(c, record.Made)
	switch record.Made = settled.Made; {
	case !settled.Has(plan.Missing) || !record.Unconfirmed:
	case current == nil:
		s.assume(ref, record.Made)
	default:
		s.assume(ref, plan.Merge(c, record.Before, record.Made, current))
	}
	return ""
}

// referredSince names an object outside the task that deleting ref would take with it.
func (s *survey) referredSince(c *catalog.Collection, ref plan.Ref, all []Record) string {
	for _, d := range s.world.Dependents[ref.Key()] {
		known := slices.Contains(c.Referrers, catalog.Reference{Collection: d.Collection, Field: d.Field})
		if known && c.Delete != nil && !slices.ContainsFunc(all, func(r Record) bool { return r.Key() == d.Key() }) {
			return d.String() + " now refers to it"
		}
	}
	return ""
}
