package terminal

import (
	"context"
	"time"

	"mcpdelta/engine/prune"
)

// Prune compacts the history. If opts pick tasks, it shows them, and drops them
// if the person agrees, or did beforehand with yes.
func (r *Runner) Prune(ctx context.Context, opts prune.Options, dryRun, yes bool) error {
	history := r.Engine.Journal
	if !opts.Forgets() && dryRun {
		return r.Show(named[string]("tasks", nil), "It would compact the history, and drop no task. Nothing was changed.")
	}
	if !opts.Forgets() {
		return r.pruning(func() (*prune.Result, error) { return prune.Compact(ctx, history) })
	}
	stop := r.Busy("checking the history")
	plan, err := prune.Make(r.Engine.Home, history, opts, time.Now())
	stop()
	switch {
	case err != nil:
		return err
	case len(plan.Tasks) == 0 && !dryRun:
		if err := history.FinishPrune(ctx); err != nil {
			return err
		}
		return r.Show(plan, plan.String())
	case dryRun:
		return r.Show(plan, plan.String()+"\nNothing was changed.")
	}
	if err := r.propose(ctx, plan, plan.String(), "Prune them?", yes); err != nil {
		return err
	}
	return r.pruning(func() (*prune.Result, error) { return plan.Apply(ctx) })
}

func (r *Runner) pruning(work func() (*prune.Result, error)) error {
	defer r.Busy("pruning")()
	result, err := work()
	if err != nil {
		return err
	}
	return r.Show(result, result.String())
}
