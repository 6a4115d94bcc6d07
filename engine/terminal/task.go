package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcpdelta/engine"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

// patience is how long a command with no terminal waits for an approval given elsewhere.
const patience = 40 * time.Second

// A Runner sees a person's tasks through.
type Runner struct {
	*engine.Engine
	Terminal *Terminal
	// Page puts a card in front of a person who is not at the terminal.
	Page func(*gate.Card) error
}

// Request returns a request that is the person's own, and that asks them where they are.
func (r *Runner) Request(dryRun, yes bool) engine.Request {
	req := engine.Request{Person: true, DryRun: dryRun, Yes: yes, Progress: r.Terminal.Progress, Ask: r.askAtPrompt}
	if !r.Terminal.interactive() {
		req.Ask, req.Patience = r.askElsewhere, patience
	}
	return req
}

// Wait returns the answer of a task that was started with ctx. When ctx ends,
// the task puts its changes back, and Wait waits for that too.
func (r *Runner) Wait(ctx context.Context, task *engine.Task) *engine.Answer {
	defer r.Terminal.Busy("working")()
	select {
	case <-task.Done():
	case <-ctx.Done():
		r.Terminal.Note("Stopping, and putting back what was changed. A second Ctrl-C leaves that to mcpdelta recover.")
	}
	return task.Answer()
}

func (r *Runner) askAtPrompt(ctx context.Context, card *gate.Card) {
	r.Terminal.Note(card.Text(0))
	yes, err := r.Terminal.Confirm(ctx, "Approve?")
	if err != nil {
		return // it was answered elsewhere, or the task was stopped
	}
	if err := r.Approvals().Answer(card.ID, card.Digest, yes); err != nil {
		r.Terminal.Error(err)
	}
}

func (r *Runner) askElsewhere(_ context.Context, card *gate.Card) {
	how := "on the page in your browser, or with"
	if r.Page(card) != nil {
		how = "with"
	}
	r.Terminal.Note(fmt.Sprintf("This needs your approval within %.0f s, %s: mcpdelta approve %s", patience.Seconds(), how, card.ID))
}

// Answer prints a task's answer. The report of one that was stopped is an error, and goes to standard error.
func (t *Terminal) Answer(a *engine.Answer) error {
	if !a.IsError() {
		return t.Show(a, a.Text)
	}
	err := t.Show(a, a.Output)
	t.Note(a.Report)
	return err
}

// UndoAnswer is Answer for the undo of id, whose report is the result even if
// it has a ✗. Only an id that names no task is an error.
func (r *Runner) UndoAnswer(id string, a *engine.Answer) error {
	if a.Outcome == engine.Failed {
		if _, err := r.Journal().MaskedTask(id); errors.Is(err, journal.ErrUnknown) {
			return r.Terminal.Answer(a)
		}
	}
	return r.Terminal.Show(a, a.Text)
}

// ReadProgram returns a program's text: code if it is given, else that of the file, else standard input.
func (t *Terminal) ReadProgram(file string, code *string) (string, error) {
	switch {
	case code != nil:
		return *code, nil
	case file != "":
		return t.ReadText(file)
	case t.Typing():
		return "", value.Problem{What: "no program was given", Fix: "name a file, use -e CODE, or pipe one in"}
	}
	return t.ReadText("-")
}

// ParseArgs reads the JSON of --args. Without any, the result is nil.
func ParseArgs(text string) (any, error) {
	if text == "" {
		return nil, nil
	}
	args, err := value.Parse([]byte(text))
	if err != nil {
		return nil, value.Problem{What: "--args is not JSON: " + err.Error(), Fix: `write it as --args '{"id": "T-1"}'`}
	}
	return args, nil
}

// RecoverAll puts back every task that a crash left half made, and reports whether none is left.
func (r *Runner) RecoverAll(ctx context.Context) (ended bool, err error) {
	defer r.Terminal.Busy("recovering")()
	recoveries, err := r.Recover(ctx, true)
	var texts []string
	ended = true
	for _, recovery := range recoveries {
		texts, ended = append(texts, recovery.Text), ended && recovery.Ended
	}
	if texts == nil && err == nil {
		texts = []string{"Nothing to recover: no task was left half made."}
	}
	return ended, errors.Join(r.Terminal.Show(recoveries, strings.Join(texts, "\n")), err)
}

// Recovered puts back what a recent crash left half made, as every task does
// first, and says so. A command that only reads goes on whatever comes of it.
func (r *Runner) Recovered() {
	recoveries, _ := r.Recover(context.Background(), false)
	for _, recovery := range recoveries {
		r.Terminal.Note(recovery.Text)
	}
}
