package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/report"
	"mcpdelta/engine/value"
)

// This file makes and records a live program's calls. Those between two commits are one entry
// of the history. A failure puts none back, but an undo can where a collection explains it.

// A stretch is the calls of one such entry.
type stretch struct {
	intent  *journal.Intent
	entry   *journal.Entry
	records []apply.Record // the objects that they changed
	logged  []apply.Record // what its log holds of those
}

// act makes one write at once. An error that is a *halt must end the task.
func (s *session) act(ctx context.Context, name, tool string, args *value.Object) (*connector.Answer, error) {
	s.live.turn.Lock()
	defer s.live.turn.Unlock()
	if value.HoldsMask(args) {
		return nil, &halt{s.failed(plan.MaskProblem(name, tool))}
	}
	if err := s.approveLive(ctx, name); err != nil {
		return nil, err
	}
	if err := s.countLive(1); err != nil {
		return nil, &halt{s.failed(err)}
	}
	sources, err := s.sourcesNamed(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	ctx, release, err := s.pool.Lock(context.WithValue(ctx, checking{}, true), name)
	if err != nil {
		return nil, err
	}
	defer release()
	intent := &plan.Intent{Pending: value.NewPending()}
	intent.Steps = []plan.Step{{Direct: &plan.Direct{Connector: name, Tool: tool, Args: args, Slot: intent.NewSlot()}}}
	prepared, err := apply.Prepare(ctx, sources, intent, true)
	if err != nil {
		return nil, err
	}
	if len(prepared.Problems) > 0 {
		return nil, prepared.Problems[0]
	}
	call := journal.Call{Connector: name, Tool: tool, Args: args, Outcome: journal.CallUnknown, Stays: prepared.Calls[0].Stays, Partly: prepared.Calls[0].Partly, AsIs: true}
	if err := s.logAct(call, apply.Then(s.writer().Catalogs, s.live.records, apply.Unanswered(prepared.Plan)), false); err != nil {
		return nil, &halt{s.failed(err)}
	}

	out := apply.Once(ctx, sources, prepared)
	sent := out.Sent[0]
	if call.Outcome, call.Error, call.Stays = string(sent.State), sent.Error, sent.Stays; sent.State == apply.NotSent {
		call.Outcome = journal.CallFailed
	}
	records := apply.Then(s.writer().Catalogs, s.live.records, out.Records)
	_ = s.logAct(call, records, true) // without it, a recovery reports the call as unknown
	s.live.entry.Calls, s.live.records = append(s.live.entry.Calls, call), records
	s.task.update(func() { s.task.wrote = s.task.wrote || call.Outcome != journal.CallFailed || len(out.Records) > 0 })
	for _, note := range slices.Concat(prepared.Notes, out.Notes) {
		s.note("%s", note)
	}
	if sent.State == apply.Failed && len(out.Records) > 0 {
		s.note("%s answered with a failure, but a read shows that it changed %s, so don't repeat it.", tool, out.Records[0].Ref)
	}
	switch {
	case sent.State == apply.Unknown:
		return nil, &halt{s.failed(fmt.Errorf("%s.%s: %w", name, tool, sent.Failure))}
	case sent.State != apply.Made:
		return nil, sent.Failure
	}
	return sent.Answer, nil
}

// An actRecord is a record in the log of a live run: a call about to be sent, or what came of it.
type actRecord struct {
	Call     journal.Call `json:"call"`
	Answered bool         `json:"answered,omitempty"`
	Service  string       `json:"service,omitempty"`
	// Objects holds the snapshots that are new or different with this call, by their place
	// among the run's, and Count how many there are now.
	Objects map[int]journal.Snapshot `json:"objects,omitempty"`
	Count   int                      `json:"count,omitempty"`
}

// logAct logs a call, with the records that the run has if it ends there.
func (s *session) logAct(call journal.Call, records []apply.Record, answered bool) error {
	s.secrets.Collect(call.Args)
	if s.live.intent == nil {
		id := s.task.id
		if s.live.closed != nil {
			id = journal.NewID()
		}
		entry := s.entry(journal.Apply, id, "live", nil)
		d := detailOf(entry)
		d.Run, d.Acts = s.task.id, true
		entry.Detail = d.raw()
		intent, err := s.journal.Begin(entry, s.secrets)
		if err != nil {
			return err
		}
		s.live.intent, s.live.entry = intent, entry
	}
	record := actRecord{Call: call, Answered: answered, Service: s.conn(call.Connector).Service(), Objects: map[int]journal.Snapshot{}, Count: len(records)}
	for i, r := range records {
		if i >= len(s.live.logged) || r.Made != s.live.logged[i].Made || r.Before != s.live.logged[i].Before || r.Possible != s.live.logged[i].Possible {
			record.Objects[i] = snapshotOf(r)
		}
	}
	s.live.entry.Services[call.Connector] = record.Service
	data, err := json.Marshal(record)
	if err == nil {
		err = s.live.intent.Log(data, !answered)
	}
	if err == nil {
		s.live.logged = records
	}
	return err
}

// closeLive records the calls made at once since the last commit. It comes before
// each change to objects, so that the history has them in the order that they happened.
func (s *session) closeLive(worked bool) {
	s.live.turn.Lock()
	defer s.live.turn.Unlock()
	if s.live.intent == nil {
		return
	}
	defer s.live.intent.Release()
	entry := s.live.entry
	entry.Summary, entry.Status = fmt.Sprintf("%d live call(s)", len(entry.Calls)), journal.Done
	entry.Connectors, entry.Objects = slices.Sorted(maps.Keys(entry.Services)), snapshotsOf(s.live.records)
	entry.Notes = warningsIn(s.writer().Live(entry.ID, entry.Calls, s.live.records, true))
	if entry.Stats, s.recorded = s.takeStats(), true; !worked {
		entry.Status, entry.Stats.Errors = journal.Failed, entry.Stats.Programs
	}
	s.finish(s.live.intent, entry)
	s.noteApplied(entry.ID)
	s.live.closed = append(s.live.closed, s.live.stretch)
	s.live.stretch = stretch{}
}

// endLive records the last calls that the task made at once, and says what they all were.
func (s *session) endLive(worked bool) (text string) {
	s.closeLive(worked)
	for _, part := range s.live.closed {
		text = joinLines(text, s.writer().Live(part.entry.ID, part.entry.Calls, part.records, worked))
	}
	return text
}

// recoverActs records what a live program had done when its process died.
func (s *session) recoverActs(intent *journal.Intent, entry *journal.Entry) (string, error) {
	objects, count := map[int]journal.Snapshot{}, 0
	entry.Services = map[string]string{}
	for _, data := range intent.Records {
		var record actRecord
		if err := json.Unmarshal(data, &record); err != nil {
			return "", fmt.Errorf("the task's log is damaged: %w", err)
		}
		if record.Answered && len(entry.Calls) > 0 {
			entry.Calls = entry.Calls[:len(entry.Calls)-1]
		}
		entry.Calls, entry.Services[record.Call.Connector], count = append(entry.Calls, record.Call), record.Service, record.Count
		maps.Copy(objects, record.Objects)
	}
	var records []apply.Record
	for i := range count {
		if _, logged := objects[i]; !logged {
			return "", errors.New("the task's log lacks one of its objects")
		}
		records = append(records, recordOf(objects[i]))
	}
	entry.Type, entry.Status, entry.Objects = journal.Recover, journal.Failed, snapshotsOf(records)
	entry.Summary = fmt.Sprintf("a live program · interrupted after %d call(s)", len(entry.Calls))
	w := report.Writer{Secrets: s.secrets, Terminal: s.req.Person}
	return "Recovered " + entry.ID + ": the process of a live program ended half way.\n" + w.Live(entry.ID, entry.Calls, records, false), intent.Finish(entry)
}
