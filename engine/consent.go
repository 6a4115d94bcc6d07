package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/report"
	"mcpdelta/engine/value"
)

// need returns a change on a connector, with the mode that the config has now.
// A connector that has left the config, or whose config can no longer be read, takes none.
func (s *session) need(name string) gate.Need {
	if err := s.pool.Refresh(); err != nil {
		return gate.Need{Connector: name, NoMode: err}
	}
	conn, err := s.pool.Get(name)
	if err != nil {
		return gate.Need{Connector: name, NoMode: err}
	}
	return gate.Need{Connector: name, Mode: conn.Settings().Mode, NoMode: conn.Settings().Problem}
}

func (s *session) actor() gate.Actor {
	s.state.Lock()
	defer s.state.Unlock()
	// The approval of a live program covers all that it goes on to do, but not code that its card did not show.
	approved := s.live.approved && s.live.covers == len(s.untrusted)
	return gate.Actor{Person: s.req.Person && !s.adHoc, Yes: s.req.Yes || approved, Untrusted: slices.Clone(s.untrusted)}
}

// decide weighs a plan against its connectors' modes.
func (s *session) decide(p *plan.Plan) gate.Verdict {
	on := map[string]gate.Need{}
	needs := make([]gate.Need, len(p.Calls))
	for i, call := range p.Calls {
		if _, known := on[call.Connector]; !known {
			on[call.Connector] = s.need(call.Connector)
		}
		needs[i] = on[call.Connector]
		needs[i].Final, needs[i].Why = call.Final, "calls "+call.Tool
		if len(call.Effects) == 0 {
			continue
		}
		switch e := call.Effects[0]; e.Kind {
		case plan.Delete:
			needs[i].Why = fmt.Sprintf("deletes %s %v", p.Changes[e.Change].Collection, report.Spell(p, p.Changes[e.Change].Name()))
		case plan.Remove:
			needs[i].Why = fmt.Sprintf("removes %s from %v", e.Field, report.Spell(p, p.Changes[e.Change].Name()))
		}
	}
	return gate.Decide(needs, s.actor())
}

// refuse answers and records a change that a mode or a person did not allow. planned may be nil.
func (s *session) refuse(id string, planned *plan.Plan, reason string) *Answer {
	s.discard(id)
	s.recordRefusal(id, planned, reason, false)
	return &Answer{Outcome: Refused, Report: fmt.Sprintf("Refused: %s.\n%s.", s.secrets.MaskText(reason), report.Unchanged(s.changedAlready()))}
}

// awaitApproval posts a card and waits for its answer. It returns nil once the card is approved.
func (s *session) awaitApproval(ctx context.Context, card *gate.Card, planned *plan.Plan) *Answer {
	if err := s.approvals.Post(card); err != nil {
		return s.failed(err)
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	if s.req.Patience > 0 {
		waiting, stop = context.WithTimeout(waiting, s.req.Patience)
		defer stop()
	}
	s.task.update(func() { s.task.card = card })
	defer s.task.update(func() { s.task.card = nil })
	if card.State == gate.Pending && s.req.Ask != nil {
		go s.req.Ask(waiting, card)
	}

	state, err := s.approvals.Wait(waiting, card.ID)
	gaveUp := waiting.Err() != nil && (ctx.Err() == nil || errors.Is(context.Cause(ctx), errClosing))
	switch {
	case err == nil && state == gate.Approved:
		return nil
	case err == nil && state == gate.Declined:
		return s.refuse(card.ID, planned, "the user declined it")
	case err == nil && state == gate.Taken:
		return &Answer{ID: card.ID, Outcome: Failed, Report: "✗ " + card.ID + " was approved, and another process has taken it up. See what it did with: mcpdelta show " + card.ID}
	case err == nil && state == gate.Withdrawn:
		return s.failed(context.Canceled)
	case err == nil:
		return s.refuse(card.ID, planned, "its approval was not given in time")
	case gaveUp && !card.Live:
		return &Answer{ID: card.ID, Outcome: Waiting, Card: card, Report: waitingText(s.writer(), card, s.changedAlready())}
	}
	_ = s.approvals.Withdraw(card.ID) // a card that stays up only expires
	if gaveUp {
		return s.refuse(card.ID, planned, "nobody approved the live program in time, and it can't wait as a plan does")
	}
	return s.failed(err)
}

func waitingText(w report.Writer, card *gate.Card, earlier bool) string {
	state := fmt.Sprintf("Still waiting for approval of %s, because %s. %s.", card.ID, value.OneLine(card.Reason), report.Unchanged(earlier))
	if w.Terminal {
		return state + "\nAnswer it with: mcpdelta approve " + card.ID
	}
	return state + "\nOnly the user can answer: where they were asked, or with `mcpdelta approve " + card.ID + "` in their own terminal. Then: " + w.ApplyStep(card.ID)
}
