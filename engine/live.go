package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/config"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/report"
	"mcpdelta/engine/value"
)

// maxLive is how many changes a live program may make.
const maxLive = 200

// liveStays is why a call that was made at once is not taken back.
const liveStays = "it was made live, so nothing was saved first"

// A liveRun is the calls that a task has made at once, with no plan. They are
// one entry of the history, under the task's id, and nothing takes them back.
type liveRun struct {
	turn     sync.Mutex // one call at a time
	approved bool       // guarded by the session's state, like covers and changes
	covers   int        // how many untrusted shortcuts the approval was given for
	changes  int        // its calls, and its changes to objects
	intent   *journal.Intent
	entry    *journal.Entry
}

// A halt is an Answer that ends a task from inside its program.
type halt struct{ answer *Answer }

func (h *halt) Error() string { return h.answer.Report }

// approveLive takes a live program through the gate before it acts on a
// connector, which may be "". It asks once, for all the connectors that the program names.
func (s *session) approveLive(ctx context.Context, name string) error {
	var needs []gate.Need
	for _, conn := range s.pool.All() {
		named := strings.Contains(s.req.Code, catalog.CodeName(conn.Name())+".") && conn.Settings().Mode != config.ReadOnly
		if conn.Name() != name && named {
			needs = append(needs, gate.Need{Connector: conn.Name(), Mode: conn.Settings().Mode, Final: true, Why: "runs a live program"})
		}
	}
	if name != "" {
		need := s.need(name)
		need.Final, need.Why = true, "runs a live program"
		needs = append(needs, need)
	} else {
		needs = append(needs, gate.Need{Mode: config.Auto})
	}
	who := s.actor()
	decision := gate.Decide(needs, who)
	switch decision.Kind {
	case gate.Allow:
		return nil
	case gate.Refuse:
		return &halt{s.refuse(journal.NewID(), nil, decision.Reason)}
	}
	shown := s.req.Code
	if !value.Empty(s.req.Args) {
		shown += "\n// args: " + value.Literal(s.secrets.Mask(s.req.Args))
	}
	digest := sha256.Sum256([]byte(s.req.Code + "\x00" + string(value.Marshal(s.req.Args))))
	card := &gate.Card{
		ID: s.task.id, Digest: hex.EncodeToString(digest[:16]), App: s.app(), Summary: "a live program", Reason: decision.Reason,
		Live: true, Program: s.secrets.MaskText(shown + s.recipeSources()), Expires: time.Now().Add(planLife),
	}
	if s.live.intent != nil || s.live.approved {
		card.ID = journal.NewID()
	}
	leave, err := s.approvals.Attend(card.ID)
	if err != nil {
		return err
	}
	defer leave()
	if answer := s.awaitApproval(ctx, card, nil); answer != nil {
		return &halt{answer}
	}
	if err := s.approvals.Take(card.ID, card.Digest); err != nil {
		return &halt{s.failed(err)}
	}
	s.state.Lock()
	defer s.state.Unlock()
	s.live.approved, s.live.covers = true, len(who.Untrusted)
	return nil
}

// countLive fails if that many more changes take a live program past its limit.
func (s *session) countLive(changes int) error {
	s.state.Lock()
	defer s.state.Unlock()
	if s.live.changes += changes; s.live.changes > maxLive {
		return fmt.Errorf("past the limit of %d changes in a live program; split it into several", maxLive)
	}
	return nil
}

// act makes one write at once, for a live program. An error that is a *halt must end the task.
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
	source, err := s.source(ctx, name)
	if err != nil {
		return nil, err
	}
	ctx, release, err := s.pool.Lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer release()
	call := journal.Call{Connector: name, Tool: tool, Args: args, Outcome: journal.CallUnknown, Stays: liveStays, AsIs: true}
	if err := s.logAct(call, true); err != nil {
		return nil, &halt{s.failed(err)}
	}
	source.Memory.SetWritten()
	answer, err := source.Conn.Write(context.WithoutCancel(ctx), tool, args)

	var refused *connector.ToolError
	switch {
	case err == nil:
		call.Outcome = journal.CallMade
	case errors.As(err, &refused) || errors.Is(err, connector.ErrNotSent):
		call.Outcome, call.Error = journal.CallFailed, err.Error()
	default:
		call.Error = err.Error()
	}
	_ = s.logAct(call, false) // without it, a recovery reports the call as unknown
	s.live.entry.Calls = append(s.live.entry.Calls, call)
	s.task.update(func() { s.task.wrote = s.task.wrote || call.Outcome != journal.CallFailed })
	if call.Outcome == journal.CallUnknown {
		return nil, &halt{s.failed(fmt.Errorf("%s.%s: %w", name, tool, err))}
	}
	return answer, err
}

// An actRecord is a record in the log of a live run: a call about to be sent, or what came of it.
type actRecord struct {
	Call     journal.Call `json:"call"`
	Answered bool         `json:"answered,omitempty"`
}

func (s *session) logAct(call journal.Call, before bool) error {
	s.secrets.Collect(call.Args)
	if s.live.intent == nil {
		entry := s.entry(journal.Apply, s.task.id, "live", nil)
		entry.Detail = detail{Run: s.task.id, Live: true, Acts: true}.raw()
		intent, err := s.journal.Begin(entry, s.secrets)
		if err != nil {
			return err
		}
		s.live.intent, s.live.entry = intent, entry
	}
	record, err := json.Marshal(actRecord{call, !before})
	if err != nil {
		return err
	}
	return s.live.intent.Log(record, before)
}

// endLive records the calls that the task made at once, and says what they were.
func (s *session) endLive(worked bool) string {
	if s.live.intent == nil {
		return ""
	}
	defer s.live.intent.Release()
	entry := s.live.entry
	entry.Summary, entry.Status = fmt.Sprintf("%d live call(s)", len(entry.Calls)), journal.Done
	if entry.Stats, s.recorded = s.takeStats(), true; !worked {
		entry.Status, entry.Stats.Errors = journal.Failed, entry.Stats.Programs
	}
	s.finish(s.live.intent, entry)
	s.noteApplied(entry.ID)
	return s.writer().Live(entry.ID, entry.Calls, worked)
}

// recoverActs records what a live program had done when its process died.
func (s *session) recoverActs(intent *journal.Intent, entry *journal.Entry) (string, error) {
	for _, data := range intent.Records {
		var record actRecord
		if err := json.Unmarshal(data, &record); err != nil {
			return "", fmt.Errorf("the task's log is damaged: %w", err)
		}
		if record.Answered && len(entry.Calls) > 0 {
			entry.Calls = slices.Delete(entry.Calls, len(entry.Calls)-1, len(entry.Calls))
		}
		entry.Calls = append(entry.Calls, record.Call)
	}
	entry.Type, entry.Status = journal.Recover, journal.Failed
	entry.Summary = fmt.Sprintf("a live program · interrupted after %d call(s)", len(entry.Calls))
	text := "Recovered " + entry.ID + ": the process of a live program ended half way.\n" + report.Writer{Secrets: s.secrets}.Live(entry.ID, entry.Calls, false)
	return text, intent.Finish(entry)
}
