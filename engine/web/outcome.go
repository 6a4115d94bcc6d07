package web

import (
	"cmp"
	"slices"

	"mcpdelta/engine/config"
	"mcpdelta/engine/gist"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/report"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// This file words the end of a task, from its typed result and from its entries in the history.

// An outcome is what came of a task.
type outcome struct {
	// ID is the plan to apply, or the last entry that it made, or "".
	ID   string `json:"id"`
	Kind ending `json:"kind"`
	// Sentence says what was done or not done, Cause why not, and State how things stand.
	Sentence string `json:"sentence"`
	Cause    string `json:"cause"`
	State    string `json:"state"`

	// Earlier holds the commits that its program had made before.
	Earlier list[link] `json:"earlier"`
	// Rewinds holds the tasks that its plan takes back, newest first, if it is a rewind's.
	Rewinds   list[link]     `json:"rewinds"`
	Notes     list[string]   `json:"notes"`
	Stays     list[string]   `json:"stays"`
	Problems  list[string]   `json:"problems"`
	Conflicts list[conflict] `json:"conflicts"`
	Output    string         `json:"output"`
	CanUndo   bool           `json:"canUndo"`
	// ReadOnly says that a connector's mode refused it.
	ReadOnly bool  `json:"readOnly"`
	Plan     *card `json:"plan,omitempty"`
}

// An ending is the kind of an outcome. The page has a colour and a word for each.
type ending string

const (
	endDone    ending = "done"
	endWarned  ending = "warned"
	endPartial ending = "partial"
	endStopped ending = "stopped"
	endRefused ending = "refused"
	endIdle    ending = "idle" // there was nothing to do
	endPlanned ending = "planned"
	endStale   ending = "stale" // its plan no longer fitted, and ID is the new one
)

// A link leads to a task in Activity.
type link struct {
	ID       string `json:"id"`
	Sentence string `json:"sentence"`
}

// A conflict is an object that has changed since the task that is to be undone.
type conflict struct {
	Block block  `json:"block"` // from what the task left to what it is now
	What  string `json:"what"`
	By    *link  `json:"by,omitempty"`
}

const (
	nothingChanged = "Nothing was changed."
	longestOutput  = 20_000
	mostConflicts  = 200
)

func (s *site) outcomeOf(a *report.Answer) *outcome {
	o := &outcome{Output: value.Printable(value.Clip(a.Output, longestOutput))}
	recorded, r := a.Facts.Recorded, a.Result
	if lastTells(recorded, r) {
		s.fromEntry(o, recorded[len(recorded)-1])
		recorded = recorded[:len(recorded)-1]
	} else {
		s.fromResult(o, a)
	}
	for _, id := range recorded {
		o.Earlier = append(o.Earlier, s.linkTo(id))
		if s.gistOf(id).Warned && o.Kind == endDone {
			o.Kind = endWarned
		}
	}
	wroteEarlier := o.Earlier != nil || r != nil && r.Earlier
	if wroteEarlier && o.State == nothingChanged {
		o.State = "Nothing more was changed."
	}
	if r != nil && r.Cut && o.Kind == endDone {
		o.Kind = endPartial
	}
	o.Notes = append(o.Notes, readable(a.Facts.Notices)...)
	return o.withWarnings()
}

// lastTells reports whether the last of the entries is the task's end. r may be nil.
func lastTells(recorded []string, r *txn.Result) bool {
	if len(recorded) == 0 {
		return false
	}
	return r == nil || r.Run != nil && r.ID == recorded[len(recorded)-1]
}

// withWarnings keeps an outcome that has notes from passing as simply done.
func (o *outcome) withWarnings() *outcome {
	if len(o.Notes) > 0 && o.Kind == endDone {
		o.Kind = endWarned
	}
	return o
}

// fromEntry tells a task as the history has it, whichever process made it.
func (s *site) fromEntry(o *outcome, id string) {
	e, err := s.engine.Journal.MaskedTask(id)
	if err != nil {
		o.Kind, o.Sentence, o.Cause = endStopped, "What came of it cannot be read", value.OneLine(err.Error())
		return
	}
	line, g := e.Line(), s.gistOf(id)
	o.ID, o.Kind, o.Sentence, o.Cause, o.State = id, endDone, s.sentenceOf(&line, g), causeOf(&line, g), stateOf(e, g)
	switch {
	case g.NewPlan != "":
		o.ID, o.Kind = g.NewPlan, endStale
		return
	case e.Type == journal.Refuse:
		o.Kind = endRefused
		return
	case e.Status == journal.Failed:
		o.Kind = endStopped
	case e.Status == journal.Partial:
		o.Kind = endPartial
	}
	o.Stays, o.CanUndo = staysOf(e), len(e.Objects) > 0 && e.TakesBack() == nil
	o.Notes = notesOf(e, g)
	if o.Kind == endDone && e.Confirmed {
		o.State = "Read back as written."
	} else if o.Kind == endDone {
		o.State = "No read confirms it."
	}
}

// stateOf says what a task that stopped or was refused has left, as far as reads have shown.
func stateOf(e *journal.Entry, g *gist.Gist) string {
	var state string
	if g.PutBack > 0 {
		state = "Put back, and read back as before: " + count(g.PutBack, "object") + "."
	}
	switch {
	case g.Untouched || e.Type == journal.Refuse:
		return nothingChanged
	case e.Status == journal.Failed && len(e.Objects) > 0:
		return report.Join(state, "Not put back: "+count(len(e.Objects), "object")+".")
	}
	return state
}

// fromResult tells a task whose end is not an entry with calls.
func (s *site) fromResult(o *outcome, a *report.Answer) {
	r := cmp.Or(a.Result, &txn.Result{})
	o.Cause, o.State = value.Printable(a.Facts.Cause), nothingChanged
	if r.Refusal != "" {
		o.Cause, o.ReadOnly = withoutAdvice(o.Cause), s.meetsReadOnly(r.Plan)
	}
	didNot := "Did not " + cmp.Or(denied.say(cmp.Or(a.Facts.Meant, &gist.Gist{})), "make its changes")
	switch {
	case r.Run != nil || r.Elsewhere: // the history does not have it yet, so only its own report can tell
		o.Kind, o.Sentence, o.State, o.Output = endWarned, "The history does not show its end yet", "", value.Printable(a.Text)
		if a.IsError() {
			o.Kind = endStopped
		}
	case a.Card != nil:
		o.ID, o.Kind, o.Plan = a.ID, endPlanned, cardOf(a.Card)
		o.Sentence, o.Plan.Stays = o.Plan.Sentence, append(o.Plan.Stays, s.leftBy(r)...)
		for _, id := range cmp.Or(r.Undoes, &journal.Entry{}).Rewound {
			o.Rewinds = append(o.Rewinds, s.linkTo(id))
		}
		if r.Replaces != "" {
			o.Kind = endStale
		}
	case a.Outcome == txn.NothingToUndo:
		o.Kind, o.Sentence, o.Stays = endIdle, "There is nothing to undo", s.leftBy(r)
		if r.UndoneBy != "" {
			o.ID, o.Sentence = r.UndoneBy, "It is already undone"
		}
	case a.Outcome == txn.Refused:
		o.Kind, o.Sentence = endRefused, didNot
	case a.Facts.Conflicts != nil:
		o.Kind, o.Sentence, o.Conflicts = endRefused, conflictSentence(a.Facts.Conflicts), s.conflictsOf(a.Facts.Conflicts)
		o.State = "An undo never overwrites later work. " + nothingChanged
	case a.Cancelled:
		o.Kind, o.Sentence, o.Cause = endStopped, "It was stopped on request", ""
	case a.IsError():
		o.Kind, o.Sentence = endStopped, didNot
		for _, problem := range a.Facts.Problems {
			o.Problems = append(o.Problems, value.OneLine(problem.Error()))
		}
		if a.Result == nil { // another process has told no more than its cause
			o.Sentence, o.State = "It was approved, but is not known to be done", ""
		}
	case a.Result == nil && a.ID != "":
		o.Kind, o.Sentence, o.State = endDone, "The program goes on", ""
	case a.Result == nil:
		o.Kind, o.Sentence = endDone, "It ran, and had nothing to change"
	default:
		o.Kind, o.Sentence = endIdle, "Everything is already as wanted"
	}
}

// meetsReadOnly reports whether a plan, which may be nil, has a call for a connector that is read only.
func (s *site) meetsReadOnly(p *plan.Plan) bool {
	return p != nil && slices.ContainsFunc(p.Calls, func(c *resource.Call) bool {
		conn, err := s.engine.Pool.Get(c.Connector)
		return err == nil && conn.Settings().Mode == config.ReadOnly
	})
}

// leftBy says what an undo leaves of the task that it takes back. A rewind's card says that itself.
func (s *site) leftBy(r *txn.Result) []string {
	if r.Undoes == nil || r.Undoes.ID == "" || len(txn.Staying(r.Undoes)) == 0 {
		return nil
	}
	e, err := s.engine.Journal.MaskedTask(r.Undoes.ID) // the result has it with its secrets
	if err != nil {
		return []string{value.OneLine(err.Error())}
	}
	return staysOf(e)
}

func (s *site) linkTo(id string) link {
	g, line := s.gistOf(id), &journal.Line{Type: journal.Apply, Summary: "task " + id}
	return link{id, s.sentenceOf(line, g)}
}

func conflictSentence(conflicts []report.Conflict) string {
	first := conflicts[0].Gist()
	if len(conflicts) > 1 {
		return "It can’t be undone: " + whole(len(conflicts)) + " of its objects have changed since"
	}
	return value.OneLine("It can’t be undone: " + first.Noun() + " " + shortName(first.Name) + " has changed since")
}

func (s *site) conflictsOf(all []report.Conflict) (conflicts []conflict) {
	links := map[string]*link{"": nil}
	for _, c := range all[:min(len(all), mostConflicts)] {
		if _, known := links[c.By]; !known {
			links[c.By] = new(s.linkTo(c.By))
		}
		conflicts = append(conflicts, conflict{objectBlock(c.Gist()), capital(value.OneLine(c.What)), links[c.By]})
	}
	return conflicts
}
