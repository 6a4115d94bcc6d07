package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

// Respond gives a person's answer to the card that they saw, and says what came
// of it. The process that asked acts on the answer. If that one is gone, Respond
// applies the plan or records the refusal itself. An error means that the answer
// was not taken, or that ctx ended before its outcome was known.
func (e *Engine) Respond(ctx context.Context, id, digest string, yes bool) (*Answer, error) {
	card, err := e.approvals.Get(id)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", value.OneLine(id), err)
	}
	attended, err := e.approvals.Attended(id)
	if err != nil {
		return nil, err
	}
	if card.Live && card.State == gate.Pending && !attended {
		return nil, errors.Join(fmt.Errorf("the live program %s is no longer running, and made no change; run it again", id), e.approvals.Withdraw(id))
	}
	if err := e.approvals.Answer(id, digest, yes); err != nil {
		return nil, err
	}
	if err := e.awaitAsker(ctx, id); err != nil {
		return nil, fmt.Errorf("the answer to %s stands, and `mcpdelta journal` will show what came of it: %w", id, err)
	}
	if card, err = e.approvals.Get(id); err != nil {
		return nil, err
	}
	if _, err := os.Stat(e.planPath(id)); err == nil && (card.State == gate.Approved || card.State == gate.Declined) {
		return e.Apply(ctx, id, Request{Person: true}).Answer(), nil
	}
	return e.askersOutcome(card).compose(), nil
}

// awaitAsker returns once no process attends the card.
func (e *Engine) awaitAsker(ctx context.Context, id string) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if attended, err := e.approvals.Attended(id); !attended {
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
func (e *Engine) askersOutcome(card *gate.Card) *Answer {
	id := card.ID
	if card.State == gate.Declined {
		return &Answer{Outcome: Refused, Report: "Refused " + id + ": none of its changes is made."}
	}
	if card.Live && card.State == gate.Taken {
		return &Answer{ID: id, Outcome: Done, Report: "Approved " + id + ": the live program goes on."}
	}
	entry, err := e.journal.MaskedTask(id)
	switch {
	case err != nil && card.State == gate.Taken:
		return &Answer{Outcome: Failed, Report: "Approved " + id + ", but its end is not in the history. Check with: mcpdelta recover"}
	case err != nil:
		return &Answer{Outcome: Failed, Report: "Approved " + id + ", but it stopped before its first change. Whoever asked has the cause."}
	case entry.Type == journal.Refuse:
		return &Answer{Outcome: Failed, Report: fmt.Sprintf("Approved %s, but it was not applied: %s.", id, value.OneLine(entry.Summary))}
	}
	answer := &Answer{ID: id, Outcome: Done, Report: "Approved and applied "}
	switch entry.Status {
	case journal.Failed:
		answer.Outcome, answer.Report = Failed, "Approved, but stopped: "
	case journal.Partial:
		answer.Outcome = Partial
	default:
		answer.Confirmed = len(entry.Objects) > 0 && len(Caveats(entry)) == 0
	}
	answer.Report += id + " · " + value.OneLine(entry.Summary)
	if answer.Confirmed {
		answer.Report += " · read back ✓"
	}
	for _, note := range entry.Notes {
		if !strings.HasPrefix(note, "? ") && !strings.HasPrefix(note, "✗ ") {
			note = "! " + note
		}
		answer.Report += "\n" + value.OneLine(note)
	}
	return answer
}
