package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// ListWaiting prints the approvals that wait for an answer.
func (r *Runner) ListWaiting() error {
	cards, err := r.Engine.Approvals.Waiting()
	var lines []string
	for _, card := range cards {
		lines = append(lines, card.Line())
	}
	if len(cards) > 0 {
		lines = append(lines, "To see one and answer it: mcpdelta approve ID")
	} else if err == nil {
		lines = append(lines, "Nothing is waiting for approval.")
	}
	return errors.Join(r.Show(named("approvals", cards), strings.Join(lines, "\n")), err)
}

// Approve shows an approval and answers it: as yes or no says, or else as the
// person does when asked. A refusal is no failure, since it was wanted.
func (r *Runner) Approve(ctx context.Context, id string, yes, no bool) error {
	card, err := r.Engine.Approvals.Get(id)
	if err != nil {
		return fmt.Errorf("%s: %w → mcpdelta approve lists what is", id, err)
	}
	if card.State != gate.Pending {
		return &gate.StateError{ID: id, State: card.State}
	}
	card.Alone = r.Engine.Approvals.LacksProgram(card)
	if !no {
		err = r.present(card, card.Text(0), !yes)
	}
	if err == nil && !yes && !no {
		yes, err = r.confirm(ctx, "Approve?")
	}
	if errors.Is(err, errNobody) {
		return value.Problem{What: "it is still waiting: there is no terminal to ask at", Fix: "answer with --yes or --no"}
	} else if err != nil {
		return err
	}
	defer r.Busy("working")()
	a, err := r.Engine.Respond(ctx, id, card.Digest, yes)
	switch {
	case err != nil:
		return err
	case !yes || a.Outcome == txn.Partial:
		return r.Show(a, a.Text)
	}
	return r.answer(a)
}

func (r *Runner) askAtPrompt(ctx context.Context, card *gate.Card) {
	r.Note(card.Text(0))
	yes, err := r.confirm(ctx, "Approve?")
	if err != nil {
		return // it was answered elsewhere, or the task was stopped
	}
	if err := r.Engine.Approvals.Answer(card.ID, card.Digest, yes); err != nil {
		r.Error(err)
	}
}

func (r *Runner) askElsewhere(_ context.Context, card *gate.Card) {
	how := "on the page in your browser, or with"
	if r.Page(card) != nil {
		how = "with"
	}
	r.Note(fmt.Sprintf("This needs your approval, and waits %.0f s for it. Answer %s: mcpdelta approve %s", patience.Seconds(), how, card.ID))
}
