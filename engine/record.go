package engine

import (
	"encoding/json"
	"fmt"
	"strings"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// detail is what an entry holds for the engine alone. It is a stored format.
type detail struct {
	// Run is the same in all the entries of one program: its commits, its live calls and its end.
	Run  string `json:"run,omitempty"`
	Live bool   `json:"live,omitempty"` // the program ran live
	// Acts marks the entry that holds calls made at once, which has no plan.
	Acts bool `json:"acts,omitempty"`
	// After lists the tasks that the program had already applied, for a recovery to name.
	After string `json:"after,omitempty"`
}

func detailOf(entry *journal.Entry) detail {
	var d detail
	_ = json.Unmarshal(entry.Detail, &d) // most entries have none
	return d
}

func (d detail) raw() json.RawMessage {
	if d == (detail{}) {
		return nil
	}
	data, _ := json.Marshal(d) // it holds only strings and booleans
	return data
}

// entry starts the task's entry of that type.
func (s *session) entry(kind, id, summary string, connectors []string) *journal.Entry {
	entry := &journal.Entry{
		Type: kind, ID: id, Summary: summary, App: s.app(), Shortcut: s.req.Shortcut,
		Program: s.req.Code, Args: value.Box{V: s.req.Args}, Connectors: connectors,
	}
	d := detail{Live: s.req.Live}
	s.task.update(func() { d.After = strings.Join(s.task.applied, ", ") })
	if id != s.task.id || s.changedAlready() {
		d.Run = s.task.id
	}
	if entry.Detail = d.raw(); kind == journal.Apply {
		entry.Services = map[string]string{}
		for _, name := range connectors {
			entry.Services[name] = s.conn(name).Service()
		}
	}
	return entry
}

// finish commits a task's entry. Its calls are made by now, so a failure is only a warning.
func (s *session) finish(intent *journal.Intent, entry *journal.Entry) {
	if err := intent.Finish(entry); err != nil {
		s.note("The history could not record the end of %s (%v). It is kept aside; record it with: mcpdelta recover", entry.ID, err)
	}
}

// recordRefusal records a change that was not made. planned may be nil. A dry run asked for no change.
func (s *session) recordRefusal(id string, planned *plan.Plan, why string, failed bool) {
	if s.req.DryRun {
		return
	}
	entry := s.entry(journal.Refuse, id, why, s.uses())
	if planned != nil {
		for _, problem := range planned.Problems[:min(len(planned.Problems), 50)] {
			entry.Notes = append(entry.Notes, problem.Error())
		}
		for _, call := range planned.Calls[:min(len(planned.Calls), 50)] {
			entry.Notes = append(entry.Notes, "not sent: "+s.writer().PlannedCall(planned, call))
		}
	}
	if entry.Stats, s.recorded = s.takeStats(), true; failed {
		entry.Stats.Errors = entry.Stats.Programs
	}
	if err := s.journal.Append(entry, s.secrets); err != nil {
		s.note("The history could not record this refusal: %v", err)
	}
}

// recordOutcome completes an entry with what its calls did.
func (s *session) recordOutcome(entry *journal.Entry, out *apply.Outcome, answer *Answer) {
	describeOutcome(entry, out, answer.Report)
	if answer.Outcome == Partial {
		entry.Status = journal.Partial
	}
	s.count(func(stats *journal.Stats) { stats.ExchangeBytes += len(answer.Report) })
	if entry.Stats, s.recorded = s.takeStats(), true; out.Stopped != nil {
		entry.Stats.Errors = entry.Stats.Programs
	}
}

// describeOutcome fills in an entry's calls, objects and status. Its notes are the warnings of the answer.
func describeOutcome(entry *journal.Entry, out *apply.Outcome, answer string) {
	entry.Status, entry.Calls, entry.Objects = journal.Done, callsOf(out), snapshotsOf(out.Records)
	entry.Notes = append(entry.Notes, warningsIn(answer)...)
	if out.Stopped == nil {
		return
	}
	entry.Status = journal.Failed
	entry.Summary += fmt.Sprintf(" · stopped after %d of %d call(s), %d object(s) put back", out.Count(apply.Made), len(out.Sent), len(out.PutBack.Records))
	for _, call := range callsOf(out.PutBack) {
		call.Stays = ""
		entry.Calls = append(entry.Calls, call)
	}
}

func warningsIn(answer string) (notes []string) {
	for line := range strings.SplitSeq(answer, "\n") {
		if strings.HasPrefix(line, "! ") || strings.HasPrefix(line, "? ") || strings.HasPrefix(line, "✗ ") {
			notes = append(notes, strings.TrimPrefix(line, "! "))
		}
	}
	return notes
}

func snapshotsOf(records []apply.Record) (snapshots []journal.Snapshot) {
	for _, record := range records {
		snapshots = append(snapshots, snapshotOf(record))
	}
	return snapshots
}

func callsOf(out *apply.Outcome) []journal.Call {
	var calls []journal.Call
	for i, sent := range out.Sent {
		if call := out.Plan.Calls[i]; sent.State != apply.NotSent {
			calls = append(calls, journal.Call{
				Connector: call.Connector, Tool: call.Tool, Args: sent.Args,
				Outcome: string(sent.State), Stays: sent.Stays, Partly: call.Partly, AsIs: call.AsIs(), Error: sent.Error,
			})
		}
	}
	return calls
}

// snapshotsBefore returns the objects that exist before a plan's first write.
func snapshotsBefore(p *plan.Plan) []journal.Snapshot {
	var snapshots []journal.Snapshot
	for _, change := range p.Changes {
		if change.Before != nil {
			snapshots = append(snapshots, journal.Snapshot{Connector: change.Connector, Collection: change.Collection, ID: change.ID, Before: change.Before})
		}
	}
	return snapshots
}

// snapshotOf returns a record as the history keeps it. Its Meta is a stored format:
//
//	made         the object with only the task's own changes, where that is not After
//	was          the ID that a re-created object had
//	replaced     it was deleted and created again
//	unconfirmed  no read showed what the connector said it had made
//	possible     made is what a call that timed out may have left
func snapshotOf(r apply.Record) journal.Snapshot {
	meta := &value.Object{}
	if r.Made != r.After {
		meta.Set("made", r.Made)
	}
	if r.Was != nil {
		meta.Set("was", r.Was)
	}
	if r.Replaced {
		meta.Set("replaced", true)
	}
	if r.Unconfirmed {
		meta.Set("unconfirmed", true)
	}
	if r.Possible {
		meta.Set("possible", true)
	}
	if meta.Len() == 0 {
		meta = nil
	}
	return journal.Snapshot{Connector: r.Connector, Collection: r.Collection, ID: r.ID, Before: r.Before, After: r.After, Meta: meta}
}

func recordOf(s journal.Snapshot) apply.Record {
	r := apply.Record{
		Ref: plan.Ref{Connector: s.Connector, Collection: s.Collection, ID: s.ID}, Before: s.Before, After: s.After, Made: s.After,
		Was: s.Meta.Obj("was"), Replaced: s.Meta.Has("replaced"), Unconfirmed: s.Meta.Has("unconfirmed"), Possible: s.Meta.Has("possible"),
	}
	if s.Meta.Has("made") {
		r.Made = s.Meta.Obj("made")
	}
	return r
}
