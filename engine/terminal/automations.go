package terminal

import (
	"context"
	"errors"
	"os"
	"strings"

	"mcpdelta/engine/automation"
)

// AddAutomation shows the dry run of a new automation, whose inputs are given as
// RunShortcut's are, and adds it if the person agrees, or did beforehand with yes.
func (r *Runner) AddAutomation(ctx context.Context, a automation.Automation, object string, pairs []string, limits automation.Limits, yes bool) error {
	shortcut, err := r.shortcut(a.Shortcut)
	if err != nil {
		return err
	}
	if a.Inputs, err = shortcut.ReadArgs(object, pairs); err != nil {
		return err
	}
	if a.Dir, err = os.Getwd(); err != nil {
		return err
	}
	return r.approveAutomation(ctx, yes, func() (*automation.Review, error) { return r.Engine.Automations.ReviewNew(ctx, a, limits) })
}

// ApproveAutomation is AddAutomation for one that an AI proposed, or that has outgrown its approval.
func (r *Runner) ApproveAutomation(ctx context.Context, name string, limits automation.Limits, yes bool) error {
	return r.approveAutomation(ctx, yes, func() (*automation.Review, error) { return r.Engine.Automations.Review(ctx, name, limits) })
}

func (r *Runner) approveAutomation(ctx context.Context, yes bool, try func() (*automation.Review, error)) error {
	stop := r.Busy("making a dry run")
	review, err := try()
	stop()
	if err != nil {
		return err
	}
	if err := r.propose(ctx, review, review.String()+"\n", "Approve it?", yes); err != nil {
		return err
	}
	status, err := review.Approve()
	if err != nil {
		return err
	}
	text := "✓ Approved " + status.Line()
	if list, _ := r.Engine.Automations.List(); list.LacksTimer() { // it lists what it can read
		text += "\n! " + automation.NoTimer
	}
	return r.Show(status, text)
}

// RunAutomation runs one now, and fails unless the run was done.
func (r *Runner) RunAutomation(ctx context.Context, name string) error {
	defer r.Busy("working")()
	report, err := r.Engine.Automations.Run(ctx, name)
	if report == nil {
		return err
	}
	return FailIf(report.Outcome != automation.Done, errors.Join(r.Show(report, report.Text), err))
}

// Tick runs the automations that are due, and fails if one of them does.
func (t *Terminal) Tick(ctx context.Context, store *automation.Store) error {
	defer t.Busy("working")()
	reports, err := store.Tick(ctx)
	var texts []string
	failed := false
	for _, report := range reports {
		texts = append(texts, report.Name+": "+report.Text)
		failed = failed || report.Outcome == automation.Failed
	}
	if texts == nil && err == nil {
		texts = []string{"Nothing is due."}
	}
	return FailIf(failed, errors.Join(t.Show(named("runs", reports), strings.Join(texts, "\n")), err))
}
