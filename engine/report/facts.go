package report

import (
	"slices"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/gist"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// Facts are what a face needs, beside the history, to word an answer in its own way. Their secrets are masked.
type Facts struct {
	// Recorded holds the ids of the entries that tell what came of it, oldest first.
	Recorded []string
	// Cause is the error or the refusal that stopped it outside its writes.
	Cause    string
	Problems []value.Problem
	// Meant is what a plan that was refused, or had problems, was to do. It may be nil.
	Meant *gist.Gist
	// Conflicts holds the objects that keep an undo from being made.
	Conflicts []Conflict
	// Notices holds what the task has to tell apart from its result.
	Notices []string
}

// A Conflict is an object as a task left it, in Before, and as it is now, in After.
type Conflict struct {
	gate.Object
	What string
	By   string // the later task that changed it, or ""
}

func (w Writer) facts(r *txn.Result) (f Facts) {
	f.Cause = w.Secrets.MaskText(r.Refusal)
	if r.Err != nil {
		f.Cause = w.Secrets.MaskText(r.Err.Error())
	}
	if r.Plan == nil {
		return f
	}
	if r.Run == nil && r.Card == nil && r.Outcome.IsError() {
		f.Meant = w.Card("", r.Plan).Gist()
	}
	for _, c := range r.Conflicts {
		f.Conflicts = append(f.Conflicts, Conflict{w.object(r.Plan, c.Ref, c.Left, c.Now), w.Secrets.MaskText(c.What), c.By})
	}
	for _, p := range r.Plan.Problems {
		f.Problems = append(f.Problems, value.Problem{Where: w.Secrets.MaskText(p.Where), What: w.Secrets.MaskText(p.What), Fix: w.Secrets.MaskText(p.Fix)})
	}
	return f
}

// object returns two states of an object, fit to be shown.
func (w Writer) object(p *plan.Plan, ref resource.Ref, before, after *value.Object) gate.Object {
	o := gate.Object{Connector: ref.Connector, Collection: ref.Collection, Name: w.Secrets.MaskText(w.name(p, ref))}
	t := w.Sources.Type(ref)
	if keeper, ok := t.(resource.Keeper); ok {
		before, after = keeper.Pack(before, true), keeper.Pack(after, true)
	}
	if t != nil {
		o.Family = t.Shape().Family
	}
	o.Before, o.After = w.shown(p, before), w.shown(p, after)
	return o
}

// direct shows a call that no object accounts for.
func (w Writer) direct(p *plan.Plan, call *resource.Call) gate.Direct {
	d := gate.Direct{Connector: call.Connector, Tool: call.Tool, Args: w.shown(p, call.Args)}
	exact := !slices.ContainsFunc(call.Touches, isRough)
	for _, touched := range call.Touches {
		touch := gate.Touch{Kind: gist.Changed}
		if touched.Deletes {
			touch.Kind = gist.Deleted
		}
		if exact {
			touch.Count = touched.Count
		}
		for _, o := range touched.Sample {
			touch.Sample = append(touch.Sample, w.object(p, resource.Ref{Connector: call.Connector, Collection: touched.Collection, ID: o.ID}, o.Value, nil))
		}
		if touch.Sample != nil {
			d.Touches = append(d.Touches, touch)
		}
	}
	return d
}

// isRough reports whether a count is not all that a call does. One with no Noun is of objects that are only watched.
func isRough(t resource.Touched) bool {
	bounded := t.AtMost || t.Unknown
	return bounded || t.Noun == "" || t.Adds != 0
}

// wayPast says what lets an undo go past its conflicts.
func wayPast(conflicts []apply.Conflict) string {
	var later []string
	for _, c := range conflicts {
		if c.By != "" && !slices.Contains(later, c.By) {
			later = append(later, c.By)
		}
	}
	if later == nil {
		return "No task here made that change, so change the object yourself."
	}
	return "Undo the later task first (" + few(later) + "), or change the object yourself."
}
