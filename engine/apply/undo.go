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

// PrepareUndo plans putting back what a task did. later holds, oldest first, the
// tasks since that concern its objects.
//
// If an object has changed in a way that those do not explain, the plan has a Problem for it.
func PrepareUndo(ctx context.Context, sources Sources, records []Record, later []Later, writing bool) (*Prepared, error) {
	s := newSurvey(sources, writing)
	trails := follow(s.world.Catalogs, records, later)
	var needs []plan.Need
	own := map[string]bool{}
	for _, t := range trails {
		own[t.Key()] = true
		c := s.world.Catalogs.Of(t.Ref)
		if c == nil || !objects.Readable(c) || !c.Addresses(t.ID) {
			continue
		}
		unlisted := c.Get == nil && (t.Unconfirmed || t.Made == nil && !plan.ChoosesKey(c, c.Key[0].Name))
		needs = append(needs, plan.Need{Ref: t.Of(c, t.Made), Deleted: t.Before == nil || t.Replaced, Optional: unlisted})
		if t.Of(c, t.Made).Key() != t.Key() {
			needs = append(needs, plan.Need{Ref: t.Ref, Optional: true}) // its old name may be taken
		}
	}
	if err := s.read(ctx, needs); err != nil {
		return nil, err
	}
	s.originals = map[string]*value.Object{}
	var past []plan.Past
	var changed []value.Problem
	for _, t := range trails {
		c := s.world.Catalogs.Of(t.Ref)
		if c != nil && !c.Addresses(t.ID) {
			continue // its call is listed as one that stays
		}
		what := "it was deleted since, and a later task has created another with its key"
		if !t.succeeded {
			what = s.changedSince(c, &t.Record, t.accepted, own)
		}
		if what != "" {
			changed = append(changed, value.Problem{Where: t.String(), What: what})
		}
		if c != nil && t.Made != nil {
			s.originals[t.Of(c, t.Made).Key()] = t.Before
		}
		if t.Before != nil || t.Made != nil {
			past = append(past, plan.Past{Ref: t.Ref, Before: t.Before, Made: t.Made, Replaced: t.Replaced})
		}
	}
	if len(changed) > 0 {
		s.Plan = &plan.Plan{Problems: changed}
		return s.Prepared, nil
	}
	return s.plan(ctx, plan.Revert(past, s.world.Catalogs)), nil
}

// changedSince says how an object differs from what the task left, or "". It
// updates the record with the keys that its lines have now.
func (s *survey) changedSince(c *catalog.Collection, record *Record, accepted *value.Object, own map[string]bool) string {
	if c == nil {
		return "the connector no longer has this collection"
	}
	ref := record.Of(c, record.Made)
	current, read := s.world.Current[ref.Key()]
	switch {
	case record.Unconfirmed && current == nil && record.Before != nil && record.Made != nil && (c.Get == nil || putsAway(c, record.Before, record.Made)):
		s.assume(ref, record.Made) // the task's own change took it out of sight
		return ""
	case !read:
		return ""
	case record.Unconfirmed && record.Before != nil && record.Made != nil && current != nil && !plan.Differ(c, record.After, current) && plan.Differ(c, record.Made, current):
		s.assume(ref, record.Made) // it still reads as it did straight after the task
		return ""
	case record.Unconfirmed || record.Possible:
		return s.unconfirmedSince(c, record, current)
	case record.Made == nil && objects.MarkedDeleted(record.Before, current):
		if names := plan.Differences(c, record.Before, current); len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !current.Has(name) }) {
			record.Made = current // the delete only set a field, which can be set back
		} else {
			s.world.Current[ref.Key()] = nil // only a marker is left of it
		}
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
	return s.referredSince(ref, own)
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

// referredSince names an object that deleting ref would take with it, and whose Key is not among the task's own.
func (s *survey) referredSince(ref plan.Ref, own map[string]bool) string {
	c := s.world.Catalogs.Of(ref)
	for _, d := range s.world.Dependents[ref.Key()] {
		known := slices.Contains(c.Referrers, catalog.Reference{Collection: d.Collection, Field: d.Field})
		if known && c.Delete != nil && !own[d.Key()] {
			return d.String() + " now refers to it"
		}
	}
	return ""
}
