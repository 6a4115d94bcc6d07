package txn

import (
	"context"
	"errors"
	"slices"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/gist"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// This file gives each entry its gist.

// Changed returns the objects that an entry changed.
func Changed(entry *journal.Entry) (objects []gist.Object) {
	for _, s := range entry.Objects {
		if !value.Equal(s.Before, s.After) {
			objects = append(objects, gist.Object{
				Connector: s.Connector, Collection: s.Collection, Family: s.Family, Name: s.Key(), Before: s.Before, After: s.After,
			})
		}
	}
	var moves [][2]string
	for _, m := range DetailOf(entry).Moves {
		moves = append(moves, [2]string{m.From.Name(), m.To.Name()})
	}
	return gist.JoinMoves(objects, moves)
}

// GistOf returns as much of a gist as an entry itself tells. That is all of it for a task that made all its calls.
func GistOf(entry *journal.Entry) *gist.Gist {
	g := &gist.Gist{Deeds: gist.Deeds(Changed(entry)), UndoOf: entry.UndoOf, Rewound: len(entry.Rewound), Warned: len(entry.Notes) > 0}
	for _, call := range entry.Calls {
		unexplained := call.AsIs && (call.Undo.Stays() || len(entry.Objects) == 0)
		switch {
		case call.Outcome != journal.CallFailed && unexplained:
			g.AddCall(call.Tool, gist.Subject(call.Args))
		case g.Cause == "" && entry.Status == journal.Failed:
			g.Cause = call.Error
		}
	}
	if g.Unseen = g.Deeds == nil && g.Calls == nil && entry.Status == journal.Done; g.Unseen {
		for _, call := range entry.Calls {
			g.AddCall(call.Tool, gist.Subject(call.Args))
		}
	}
	return g
}

// meant returns the gist of what a plan was to do. planned may be nil.
func (t *Task) meant(planned *plan.Plan, undoOf string) *gist.Gist {
	g := &gist.Gist{}
	if planned != nil {
		g = t.words().Card("", planned).Gist()
	}
	g.Meant, g.UndoOf = true, undoOf
	return g
}

// stoppedGist returns the gist of a run that was rolled back.
func (t *Task) stoppedGist(entry *journal.Entry, out *apply.Outcome) *gist.Gist {
	g := t.meant(out.Plan, entry.UndoOf)
	g.Cause, g.Warned, g.Rewound = out.Stopped.Error(), len(entry.Notes) > 0, len(entry.Rewound)
	if failure, ok := errors.AsType[*apply.CallError](out.Stopped); ok && out.Sent[failure.Index].Error != "" {
		g.Cause = out.Sent[failure.Index].Error
	}
	if errors.Is(out.Stopped, context.Canceled) {
		g.Cause = "it was stopped on request"
	}
	if out.Rollback != nil {
		g.PutBack = len(slices.DeleteFunc(slices.Clone(out.Rollback.Records), func(r apply.Record) bool { return !r.Confirmed() }))
	}
	g.Untouched = len(out.Records)+g.PutBack == 0 && !slices.ContainsFunc(out.Sent, mayHaveChanged)
	return g
}

func mayHaveChanged(sent apply.Sent) bool {
	refused := sent.State == apply.Failed && sent.Checked
	return sent.State != apply.NotSent && !refused
}

// refusedGist returns the gist of a request that was not sent.
func (t *Task) refusedGist(req *Request, result *Result) *gist.Gist {
	g := t.meant(result.Plan, req.UndoOf)
	g.Cause, g.Untouched = result.Refusal, true
	if req.undo != nil {
		g.Rewound = len(req.undo.task.Rewound)
	}
	switch {
	case result.Replaces != "":
		g.Cause, g.NewPlan = "its objects changed after its plan was shown", result.ID
	case g.Cause == "":
		first := result.Plan.Problems[0]
		g.Cause = value.Problem{Where: first.Where, What: first.What}.Error()
	}
	return g
}
