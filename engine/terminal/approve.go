package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mcpdelta/engine"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/value"
)

// ListWaiting prints the approvals that wait for an answer.
func (r *Runner) ListWaiting() error {
	cards, err := r.Approvals().Waiting()
	var lines []string
	for _, card := range cards {
		lines = append(lines, card.Line())
	}
	if len(cards) > 0 {
		lines = append(lines, "To see one and answer it: mcpdelta approve ID")
	} else if err == nil {
		lines = append(lines, "Nothing is waiting for approval.")
	}
	return errors.Join(r.Terminal.Show(cards, strings.Join(lines, "\n")), err)
}

// Decide shows an approval and answers it: as yes or no says, or else as the person does when asked.
func (r *Runner) Decide(ctx context.Context, id string, yes, no bool) (a *engine.Answer, approved bool, err error) {
	t := r.Terminal
	card, err := r.Approvals().Get(id)
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", id, err)
	}
	if card.State != gate.Pending {
		return nil, false, &gate.StateError{ID: id, State: card.State}
	}
	if !no {
		t.present(card.Text(0), !yes)
	}
	if !yes && !no {
		if yes, err = t.Confirm(ctx, "Approve?"); errors.Is(err, errNobody) {
			err = value.Problem{What: "it is still waiting: there is no terminal to ask at", Fix: "answer with --yes or --no"}
		}
		if err != nil {
			return nil, false, err
		}
	}
	defer t.Busy("working")()
	a, err = r.Respond(ctx, id, card.Digest, yes)
	return a, yes, err
}
