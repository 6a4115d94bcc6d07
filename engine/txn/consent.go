package txn

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
)

// This file takes a plan through the gate.

// need returns a change on a connector, with the mode that the config has now.
// A connector that has left the config, or whose config can no longer be read, takes none.
func (t *Task) need(name string) gate.Need {
	if err := t.runner.Pool.Refresh(); err != nil {
		return gate.Need{Connector: name, NoMode: err}
	}
	conn, err := t.runner.Pool.Get(name)
	if err != nil {
		return gate.Need{Connector: name, NoMode: err}
	}
	return gate.Need{Connector: name, Mode: conn.Settings().Mode, NoMode: conn.Settings().Problem}
}

func (t *Task) actor() gate.Actor {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The approval of a live program covers all that it goes on to do, but not code that its card did not show.
	approved := t.live.approved && t.live.covers == len(t.untrusted)
	return gate.Actor{Person: t.Person && !t.AdHoc, Yes: t.Yes || approved, Untrusted: slices.Clone(t.untrusted)}
}

// decide weighs a plan against its connectors' modes.
func (t *Task) decide(req *Request, p *apply.Prepared) gate.Verdict {
	on, words := map[string]gate.Need{}, t.words()
	needs := make([]gate.Need, len(p.Calls))
	for i, call := range p.Calls {
		if _, known := on[call.Connector]; !known {
			on[call.Connector] = t.need(call.Connector)
		}
		needs[i] = on[call.Connector]
		if needs[i].Final = t.final(call); needs[i].Final {
			needs[i].Why = words.Why(p.Plan, call)
		}
	}
	if req.leavesSome(p.Plan) {
		for _, name := range slices.Sorted(maps.Keys(on)) {
			need := on[name]
			need.Final, need.Why = true, "takes back only a part of what was done"
			needs = append(needs, need)
		}
	}
	who := t.actor()
	who.Granted, who.Beyond = t.Grant != nil, t.beyondGrant(p.Plan)
	if req.undo != nil && !p.Recognised {
		who.OtherAccount = t.otherAccounts(req.undo.task)
	}
	t.markAsked(p.Plan, needs)
	if verdict := gate.Decide(needs, who); verdict.Kind != gate.Allow {
		return verdict
	}
	return t.onlyAsked(needs)
}

// final reports whether a call deletes, sends, pays, runs or loses something. Only mcpdelta's own tools are taken at their word.
func (t *Task) final(call *resource.Call) bool {
	if t.Conn(call.Connector).Builtin() {
		return t.Taken()[call.Connector].Catalog.Tool(call.Tool).Annotations.Get("destructiveHint") != false
	}
	return call.Final || call.Undo.Loses()
}

// pass returns nil if a plan may be sent now.
func (t *Task) pass(req *Request, p *apply.Prepared, approved bool) *Result {
	switch verdict := t.decide(req, p); {
	case verdict.Kind == gate.Refuse:
		return t.refuse(req.ID, p.Plan, verdict.Reason)
	case approved:
		if err := t.runner.Approvals.Take(req.ID, p.Digest()); err != nil {
			return t.Failure(err)
		}
	case verdict.Kind == gate.Ask || t.declined(req):
		card := t.card(req, p.Plan)
		card.Reason = t.Secrets.MaskText(verdict.Reason)
		return &Result{ID: req.ID, Outcome: Waiting, Card: card}
	case req.Shown != "":
		_ = t.runner.Approvals.Withdraw(req.ID) // a card that stays up only expires
	}
	return nil
}

// declined reports whether a person has refused this very plan, which stands whatever the mode is now.
func (t *Task) declined(req *Request) bool {
	if req.Shown == "" {
		return false
	}
	card, err := t.runner.Approvals.Get(req.ID)
	return err == nil && card.State == gate.Declined
}

func (t *Task) card(req *Request, p *plan.Plan) *gate.Card {
	card := t.words().Card(req.ID, p)
	card.App, card.Program, card.Expires = t.App, t.Secrets.MaskText(t.Code), time.Now().Add(planLife)
	if t.Automation != "" {
		card.Summary += " · automation " + t.Automation
		card.Program += "\n\n" + t.Secrets.MaskText(t.Recipes())
	}
	card.Midway, card.Alone = req.Midway, req.Midway && req.alone
	if req.undo != nil {
		t.words().Undoing(card, req.undo.task)
	}
	return card
}

// refuse records a change that a mode or a person did not allow. planned may be nil.
func (t *Task) refuse(id string, planned *plan.Plan, reason string) *Result {
	t.runner.discard(id)
	result := &Result{Outcome: Refused, Refusal: reason, Plan: planned, Earlier: t.Status().Wrote}
	t.recordRefusal(&Request{ID: id}, result)
	return result
}

// awaitApproval posts a card and waits for its answer. It returns nil once the card is approved.
func (t *Task) awaitApproval(ctx context.Context, card *gate.Card, planned *plan.Plan) *Result {
	approvals := t.runner.Approvals
	if err := approvals.Post(card); err != nil {
		return t.Failure(err)
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	if t.Patience > 0 {
		waiting, stop = context.WithTimeout(waiting, t.Patience)
		defer stop()
	}
	t.update(func() { t.status.Card = card })
	defer t.update(func() { t.status.Card = nil })
	if card.State == gate.Pending && t.Ask != nil {
		go t.Ask(waiting, card)
	}
	state, err := approvals.Wait(waiting, card.ID)
	gaveUp := waiting.Err() != nil && (ctx.Err() == nil || errors.Is(context.Cause(ctx), ErrClosing))
	switch {
	case err == nil && state == gate.Approved:
		return nil
	case err == nil && state == gate.Declined:
		return t.refuse(card.ID, planned, "the user declined it")
	case err == nil && state == gate.Taken:
		return &Result{ID: card.ID, Outcome: Failed, Elsewhere: true}
	case err == nil && state == gate.Withdrawn:
		return t.Failure(context.Canceled)
	case err == nil:
		return t.refuse(card.ID, planned, "its approval was not given in time")
	case gaveUp && !card.Live:
		return &Result{ID: card.ID, Outcome: Waiting, Card: card}
	}
	_ = approvals.Withdraw(card.ID) // a card that stays up only expires
	if gaveUp {
		return t.refuse(card.ID, planned, "nobody approved "+card.Summary+" in time, and it can't wait as a plan does")
	}
	return t.Failure(err)
}
