package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/report"
	"mcpdelta/engine/value"
)

// A proposal is a change that a task wants: an intent, or the undo of another task.
type proposal struct {
	id     string
	intent *plan.Intent
	undo   *undoing
	// problems are those that the task found itself. They stop it, together with the planner's.
	problems []value.Problem
	// shown is the digest of the calls that were shown for it, if it was planned before.
	shown string
	// result is what the program returned, kept with a plan for whoever applies it.
	result *Returned
}

// A verdict is what came of a proposal. Its Answer is worded for a program's task.
type verdict struct {
	*Answer
	plan    *plan.Plan     // nil if it could not be planned
	outcome *apply.Outcome // nil if nothing was sent
}

func (p *proposal) connectors() []string {
	var names []string
	if p.undo != nil {
		for _, record := range p.undo.records {
			names = append(names, record.Connector)
		}
	} else {
		for _, step := range p.intent.Steps {
			if step.Edit != nil {
				names = append(names, step.Edit.Connector)
			} else {
				names = append(names, step.Direct.Connector)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p *proposal) prepare(ctx context.Context, sources apply.Sources, writing bool) (*apply.Prepared, error) {
	if p.undo != nil {
		return apply.PrepareUndo(ctx, sources, p.undo.records, p.undo.later, writing)
	}
	prepared, err := apply.Prepare(ctx, sources, p.intent, writing && len(p.problems) == 0)
	if err == nil {
		prepared.Problems = slices.Concat(p.problems, prepared.Problems)
	}
	return prepared, err
}

// submit plans a proposal and, unless the task is a dry run, takes it through
// the gate and applies it. No lock is held while a person decides: the plan is
// then made again under the locks, and must come out the same.
func (s *session) submit(ctx context.Context, p *proposal) verdict {
	ctx = context.WithValue(ctx, checking{}, true)
	sources, err := s.sourcesNamed(ctx, p.connectors())
	if err != nil {
		return verdict{Answer: s.failed(err)}
	}
	v, card := s.attempt(ctx, p, sources, false)
	if card == nil {
		return v
	}
	leave, err := s.approvals.Attend(p.id)
	if err != nil {
		return verdict{Answer: s.failed(err)}
	}
	defer leave()
	if err := s.savePlan(p, v.plan); err != nil {
		return verdict{Answer: s.failed(err)}
	}
	if v.Answer = s.awaitApproval(ctx, card, v.plan); v.Answer != nil {
		if v.Outcome != Waiting {
			s.dropPlan(p.id)
		}
		return v
	}
	p.shown = card.Digest
	v, _ = s.attempt(ctx, p, sources, true)
	s.discard(p.id) // an approval that was not used must not apply the task after this answer
	return v
}

// attempt is one try under the connectors' locks. It returns a card if a person must be asked first.
func (s *session) attempt(ctx context.Context, p *proposal, sources apply.Sources, approved bool) (verdict, *gate.Card) {
	if !s.req.DryRun && len(sources) > 0 {
		locked, release, err := s.pool.Lock(ctx, p.connectors()...)
		if err != nil {
			return verdict{Answer: s.failed(err)}, nil
		}
		defer release()
		ctx = locked
	}
	if p.undo != nil {
		if answer := s.catchUp(p.undo); answer != nil {
			return verdict{Answer: answer}, nil
		}
	}
	prepared, err := p.prepare(ctx, sources, !s.req.DryRun)
	if err != nil {
		return verdict{Answer: s.failed(err)}, nil
	}
	v := verdict{plan: prepared.Plan}
	if v.Answer = s.withoutApplying(p, prepared.Plan); v.Answer != nil {
		return v, nil
	}
	switch decision := s.decide(prepared.Plan); {
	case decision.Kind == gate.Refuse:
		v.Answer = s.refuse(p.id, prepared.Plan, decision.Reason)
		return v, nil
	case approved:
		if err := s.approvals.Take(p.id, prepared.Digest()); err != nil {
			v.Answer = s.failed(err)
			return v, nil
		}
	case decision.Kind == gate.Ask || s.declined(p):
		card := s.card(p, prepared.Plan)
		card.Reason = s.secrets.MaskText(decision.Reason)
		return v, card
	case p.shown != "":
		_ = s.approvals.Withdraw(p.id) // a card that stays up only expires
	}
	return s.apply(ctx, p, sources, prepared), nil
}

// declined reports whether a person has refused this very plan, which stands whatever the mode is now.
func (s *session) declined(p *proposal) bool {
	if p.shown == "" {
		return false
	}
	card, err := s.approvals.Get(p.id)
	return err == nil && card.State == gate.Declined
}

// withoutApplying answers a plan that is not to be applied, or returns nil.
func (s *session) withoutApplying(p *proposal, planned *plan.Plan) *Answer {
	w, earlier := s.writer(), s.changedAlready()
	stale := p.shown != "" && p.shown != planned.Digest()
	if stale || p.shown != "" && len(planned.Problems) > 0 {
		s.discard(p.id)
	}
	switch {
	case len(planned.Problems) > 0:
		s.recordRefusal(p.id, planned, fmt.Sprintf("%d problem(s)", len(planned.Problems)), true)
		if p.undo != nil {
			return &Answer{Outcome: Failed, Report: w.UndoRefused(p.undo.task.ID, planned.Problems)}
		}
		return &Answer{Outcome: Failed, Report: w.Problems(planned.Problems, earlier)}
	case len(planned.Calls) == 0 && p.undo != nil:
		return &Answer{Outcome: NothingToUndo, Report: w.NothingToUndo(p.undo.task, planned)}
	case len(planned.Calls) == 0:
		return &Answer{Outcome: Done, Report: joinLines("No call to make: everything is already as wanted.", strings.Join(planned.Notes, "\n"))}
	case stale:
		s.recordRefusal(p.id, planned, "its calls were no longer the ones shown", true)
		refusal := fmt.Sprintf("%s: the objects have changed, so %s would no longer send the calls that were shown. The new plan:\n", report.Unchanged(earlier), p.id)
		p.id = journal.NewID()
		answer := s.show(p, planned)
		answer.Outcome, answer.Report = Failed, refusal+answer.Report
		return answer
	case s.req.DryRun:
		return s.show(p, planned)
	}
	return nil
}

// show keeps a plan for later, and answers with it.
func (s *session) show(p *proposal, planned *plan.Plan) *Answer {
	if err := s.savePlan(p, planned); err != nil {
		return s.failed(err)
	}
	w, card := s.writer(), s.card(p, planned)
	text := w.Plan(card, planned)
	if p.undo != nil {
		text = w.UndoPlan(p.undo.task, planned, text)
	}
	if decision := s.decide(planned); decision.Kind == gate.Refuse {
		text += "\n! Applying it would be refused: " + decision.Reason + "."
	}
	return &Answer{ID: p.id, Outcome: Planned, Report: text, Card: card}
}

func (s *session) card(p *proposal, planned *plan.Plan) *gate.Card {
	card := s.writer().Card(p.id, planned)
	card.App, card.Program, card.Expires = s.app(), s.secrets.MaskText(s.req.Code), time.Now().Add(planLife)
	if p.undo != nil {
		card.Summary = "undo of " + p.undo.task.ID
	}
	return card
}

// apply makes a plan that has passed the gate, and records it.
func (s *session) apply(ctx context.Context, p *proposal, sources apply.Sources, prepared *apply.Prepared) verdict {
	entry := s.entry(journal.Apply, p.id, report.Summary(prepared.Plan), p.connectors())
	if p.undo != nil {
		entry.UndoOf, entry.Summary = p.undo.task.ID, "undo of "+p.undo.task.ID
	}
	entry.Objects = snapshotsBefore(prepared.Plan)
	for _, call := range prepared.Calls {
		s.secrets.Collect(call.Args)
	}
	intent, err := s.journal.Begin(entry, s.secrets)
	if errors.Is(err, journal.ErrBegun) {
		err = fmt.Errorf("%s was already applied; a plan is applied once", p.id)
	}
	if err != nil {
		return verdict{Answer: s.failed(err), plan: prepared.Plan}
	}
	defer intent.Release()
	s.dropPlan(p.id)

	earlier := s.changedAlready()
	out := apply.Run(ctx, sources, prepared, apply.Options{Log: intent.Log, Progress: s.progress})
	answer := s.answerApplied(p, out, earlier)
	s.recordOutcome(entry, out, answer)
	s.finish(intent, entry)
	if out.Stopped == nil || len(out.Records) > 0 {
		s.noteApplied(p.id)
	}
	return verdict{answer, prepared.Plan, out}
}

func (s *session) answerApplied(p *proposal, out *apply.Outcome, earlier bool) *Answer {
	w := s.writer()
	answer := &Answer{ID: p.id, Outcome: Done, Confirmed: out.Stopped == nil && len(out.Records) > 0 && out.Confirmed()}
	switch {
	case out.Stopped != nil:
		answer.Outcome, answer.Report = Failed, w.Stopped(p.id, out, earlier)
		answer.Cancelled = errors.Is(out.Stopped, context.Canceled) && !report.Undoable(out)
	case p.undo == nil:
		answer.Report = w.Applied(p.id, out)
	default:
		answer.Report = w.Undone(p.id, p.undo.task, out)
		if len(out.Plan.Left) > 0 || len(report.Staying(p.undo.task)) > 0 || !out.Confirmed() {
			answer.Outcome = Partial
		}
	}
	return answer
}

func (s *session) progress(made, total int) {
	s.task.update(func() { s.task.made, s.task.total = made, total })
	if s.req.Progress != nil {
		s.req.Progress(made, total, "calls")
	}
}

func (s *session) noteApplied(id string) {
	s.task.update(func() { s.task.wrote, s.task.applied = true, append(s.task.applied, id) })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.applied = append(s.applied, id)
}

// appliedTasks returns the ids of the tasks that this process applied, oldest first.
func (e *Engine) appliedTasks() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.applied)
}
