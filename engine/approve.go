package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/report"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// Respond gives a person's answer to the card that they saw, and says what came
// of it. The process that asked acts on the answer. If that one is gone, Respond
// applies the plan or records the refusal itself. An error means that the answer
// was not taken, or that ctx ended before its outcome was known.
func (e *Engine) Respond(ctx context.Context, id, digest string, yes bool) (*report.Answer, error) {
	card, err := e.Approvals.Get(id)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", value.OneLine(id), err)
	}
	attended, err := e.Approvals.Attended(id)
	if err != nil {
		return nil, err
	}
	if card.Live && card.State == gate.Pending && !attended {
		return nil, errors.Join(fmt.Errorf("what asked for %s is no longer running, and cannot wait as a plan does; run it again", id), e.Approvals.Withdraw(id))
	}
	if err := e.Approvals.Answer(id, digest, yes); err != nil {
		return nil, err
	}
	if err := e.awaitAsker(ctx, id); err != nil {
		return nil, fmt.Errorf("the answer to %s stands, and `mcpdelta journal` will show what came of it: %w", id, err)
	}
	if card, err = e.Approvals.Get(id); err != nil {
		return nil, err
	}
	if e.writes.HasPlan(id) && (card.State == gate.Approved || card.State == gate.Declined) {
		return e.Apply(ctx, id, txn.Origin{Person: true}).Answer(), nil
	}
	return e.askersOutcome(card).Compose(), nil
}

// awaitAsker returns once no process attends the card.
func (e *Engine) awaitAsker(ctx context.Context, id string) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if attended, err := e.Approvals.Attended(id); !attended {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// askersOutcome says what the process that asked did with an answer, going by the history.
func (e *Engine) askersOutcome(card *gate.Card) *report.Answer {
	id := card.ID
	if card.State == gate.Declined {
		return &report.Answer{Outcome: txn.Refused, Report: "Refused " + id + ": none of its changes is made."}
	}
	if card.Live && card.State == gate.Taken {
		return &report.Answer{ID: id, Outcome: txn.Done, Report: "Approved " + id + ": its task goes on."}
	}
	entry, err := e.Journal.MaskedTask(id)
	switch {
	case err != nil && card.State == gate.Taken:
		return unrecorded(id, "its end is not in the history. Check with: mcpdelta recover")
	case err != nil:
		return unrecorded(id, "it stopped before its first change. Whoever asked has the cause.")
	}
	return report.Writer{}.Approved(entry)
}

func unrecorded(id, cause string) *report.Answer {
	return &report.Answer{Outcome: txn.Failed, Report: "Approved " + id + ", but " + cause, Facts: report.Facts{Cause: cause}}
}
