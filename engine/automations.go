package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcpdelta/engine/automation"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/report"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// An automator makes the tasks of automations. Each gets an engine of its own, for
// the automation's app and folder, so a run is the same whichever process ticks.
type automator struct{ *Engine }

// with calls work with that engine, and with the origin that runs the automation's shortcut.
func (r automator) with(a *automation.Automation, work func(*Engine, txn.Origin) error) error {
	e, err := Open(Options{Home: r.Home, App: a.App, Dir: a.Dir, Limits: r.programs.Programs.Limits})
	if err != nil {
		return err
	}
	defer func() { _ = e.Close() }() // a task reports a history that can't be written
	origin, err := e.Shelf.Call(a.Shortcut, a.Inputs, txn.Origin{Person: true, Automation: a.Name})
	if err != nil {
		return err
	}
	if origin.Live {
		return fmt.Errorf("%s runs live, so it has no dry run and is not all or nothing → an automation needs a shortcut that does not", a.Shortcut)
	}
	return work(e, origin)
}

func (r automator) Check(a *automation.Automation) error {
	return r.with(a, func(*Engine, txn.Origin) error { return nil })
}

func (r automator) Try(ctx context.Context, a *automation.Automation, tools []string) (trial *automation.Trial, err error) {
	err = r.with(a, func(e *Engine, origin txn.Origin) error {
		origin.DryRun = true
		answer := e.Start(ctx, origin, func(ctx context.Context, t *txn.Task) *report.Answer {
			named, err := namedTools(ctx, t, tools)
			if err != nil {
				return report.Failure(t, err)
			}
			answer := e.programs.Run(ctx, t)
			trial = trialOf(t, answer, named)
			return answer
		}).Answer()
		e.writes.Discard(answer.ID)
		if answer.IsError() {
			return errors.New("its dry run failed:\n" + answer.Report)
		}
		return nil
	})
	return trial, err
}

// namedTools returns the reach of the tools that a person names, as connector.tool.
func namedTools(ctx context.Context, t *txn.Task, tools []string) (gate.Reach, error) {
	reach := gate.Reach{Tools: map[string]bool{}}
	for _, full := range tools {
		connector, tool, ok := strings.Cut(strings.TrimSpace(full), ".")
		if !ok {
			return reach, fmt.Errorf("%s is not a tool's full name → give it as CONNECTOR.TOOL", value.Literal(full))
		}
		source, err := t.Source(ctx, connector)
		if err != nil {
			return reach, err
		}
		if source.Catalog.Tool(tool) == nil {
			return reach, fmt.Errorf("%s has no tool %s → mcpdelta inspect %[1]s lists them", connector, value.Literal(tool))
		}
		reach.Tools[source.Name+"."+tool] = true
	}
	return reach, nil
}

func trialOf(t *txn.Task, answer *report.Answer, named gate.Reach) *automation.Trial {
	trial := &automation.Trial{Code: t.Secrets.MaskText(t.Recipes()), Plan: answer.Card}
	var planned *plan.Plan
	if result := answer.Result; result != nil {
		planned = result.Plan
		if result.Refusal != "" {
			trial.Notes = append(trial.Notes, "A run now would be refused: "+result.Refusal+".")
		}
	}
	if answer.AtCommit {
		trial.Notes = append(trial.Notes, "The dry run stops at world.commit(). Each commit is a task of its own, and a later one that needs another tool will wait for you.")
	}
	trial.Reach = t.Reach(planned).With(named)
	return trial
}

func (r automator) Run(ctx context.Context, a *automation.Automation) (run automation.Run) {
	err := r.with(a, func(e *Engine, origin txn.Origin) error {
		origin.Grant, origin.Patience = a.Grant, time.Nanosecond
		answer := e.Run(ctx, origin).Answer()
		run = runOf(answer)
		if applied := e.conversation.Applied(); run.ID == "" && len(applied) > 0 {
			run.ID = applied[len(applied)-1]
		}
		if answer.Cancelled && run.ID == "" {
			run.Outcome = automation.NotBegun
		}
		return nil
	})
	if err != nil {
		why := r.Services.Secrets().MaskText(err.Error())
		return automation.Run{Outcome: automation.Failed, Why: brief(why), Text: "✗ " + why}
	}
	return run
}

func runOf(answer *report.Answer) automation.Run {
	run := automation.Run{Outcome: automation.Done, ID: answer.ID, Text: answer.Text}
	switch {
	case answer.Outcome == txn.Waiting:
		run.Outcome, run.Why = automation.Waiting, brief(answer.Card.Reason)
	case answer.IsError():
		run.Outcome, run.Why = automation.Failed, brief(strings.TrimSuffix(answer.Report, report.Unchanged(false)+"."))
	}
	return run
}

// brief returns the start of a text, on one line.
func brief(text string) string {
	return value.Clip(value.OneLine(strings.Join(strings.Fields(strings.TrimPrefix(text, "✗ ")), " ")), 200)
}

func (r automator) Settle(run automation.Run, withdraw bool) automation.Run {
	if attended, _ := r.Approvals.Attended(run.ID); withdraw && !attended { // an id that is none is not attended
		r.writes.Discard(run.ID)
	}
	if entry, err := r.Journal.MaskedTask(run.ID); err == nil {
		run.Outcome, run.Why = automation.Done, ""
		if entry.Type != journal.Apply || entry.Status == journal.Failed {
			run.Outcome, run.Why = automation.Failed, brief(entry.Summary)
		}
		return run
	}
	card, err := r.Approvals.Get(run.ID)
	if err != nil || card.State == gate.Expired || card.State == gate.Withdrawn {
		run.ID = ""
	}
	return run
}

func (r automator) Record(name, summary string) error {
	return r.Journal.Append(&journal.Entry{Type: journal.Keep, Automation: name, Summary: summary}, nil)
}
