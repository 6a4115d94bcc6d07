package terminal

import (
	"context"
	"fmt"
	"time"

	"mcpdelta/engine"
	"mcpdelta/engine/gate"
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

// Follow starts a task for the person, asks what it needs asking, and waits for
// its end. start must hand ctx to the task: when ctx ends, the task puts its
// changes back, and Follow waits for that too.
func (r *Runner) Follow(ctx context.Context, req engine.Request, start func(engine.Request) (*engine.Task, error)) (*engine.Answer, error) {
	t := r.Terminal
	progress := t.Start("working")
	defer progress.Stop()
	req.Person, req.Progress, req.Ask = true, progress.Report, r.askAtPrompt
	if !t.Interactive() {
		req.Ask, req.Patience = r.askElsewhere, patience
	}
	task, err := start(req)
	if err != nil {
		return nil, err
	}
	select {
	case <-task.Done():
	case <-ctx.Done():
		t.Note("Stopping, and putting back what was changed. Ctrl-C again leaves that to mcpdelta recover.")
	}
	return task.Answer(), nil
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

// ReadProgram returns a program's text: code if it is given, else that of the file, else standard input.
func (t *Terminal) ReadProgram(file string, code *string) (string, error) {
	switch {
	case code != nil:
		return *code, nil
	case file != "":
		return t.ReadText(file)
	case isTerminal(t.in):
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

// Recovered puts back what a recent crash left half made, as every task does
// first, and says so. A command that only reads goes on whatever comes of it.
func (r *Runner) Recovered(ctx context.Context) {
	recoveries, _ := r.Recover(ctx, false)
	for _, recovery := range recoveries {
		r.Terminal.Note(recovery.Text)
	}
}
