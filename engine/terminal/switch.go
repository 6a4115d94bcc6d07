package terminal

import (
	"context"
	"errors"

	"mcpdelta/engine/apps"
)

// Switch shows what switching would do, and does it if the person agrees, or did
// beforehand with yes. It fails if a file had to be left alone.
func (t *Terminal) Switch(ctx context.Context, machine *apps.Machine, opts apps.Options, yes bool) error {
	opts.Progress = t.Progress
	stop := t.Busy("checking servers")
	plan, err := machine.Switch(ctx, opts)
	stop()
	switch {
	case err != nil:
		return err
	case !plan.Changes():
		return errors.Join(t.Show(plan, plan.String()), plan.Err())
	case opts.DryRun:
		return errors.Join(t.Show(plan, plan.String()+"\nNothing was changed. To go ahead, leave out --dry-run."), plan.Err())
	}
	if err := t.propose(ctx, plan, plan.String()+"\n", plan.Question(), yes); err != nil {
		return err
	}
	err = plan.Apply()
	if plan.Applied {
		err = errors.Join(err, t.Show(plan, plan.Result()))
	}
	return errors.Join(err, plan.Err())
}
