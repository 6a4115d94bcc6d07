package terminal

import (
	"context"

	"mcpdelta/engine/txn"
	"mcpdelta/shortcuts"
)

func (r *Runner) shortcut(name string) (*shortcuts.Entry, error) {
	set, err := r.Engine.Shelf.Shortcuts().Load()
	if err != nil {
		return nil, err
	}
	return set.Get(name)
}

// ShowShortcut prints a shortcut's text, and any change that waits.
func (r *Runner) ShowShortcut(name string) error {
	shortcut, err := r.shortcut(name)
	if err != nil {
		return err
	}
	return r.Show(shortcut, shortcut.Describe())
}

// RunShortcut runs a shortcut on inputs given as one JSON object, as key=value pairs, or both.
func (r *Runner) RunShortcut(ctx context.Context, name, object string, pairs []string, req txn.Origin) error {
	shortcut, err := r.shortcut(name)
	if err != nil {
		return err
	}
	args, err := shortcut.ReadArgs(object, pairs)
	if err != nil {
		return err
	}
	task, err := r.Engine.RunShortcut(ctx, name, args, r.own(req))
	if err != nil {
		return err
	}
	return r.answer(r.wait(ctx, task))
}

// TrustShortcut shows a shortcut, and trusts exactly that version if the person agrees.
func (r *Runner) TrustShortcut(ctx context.Context, name string, yes bool) error {
	shortcut, err := r.shortcut(name)
	if err == nil && !shortcut.Trusted {
		err = r.propose(ctx, shortcut, shortcut.Describe(), "Trust this version?", yes)
	}
	if err != nil {
		return err
	}
	message, err := r.Engine.Shelf.Shortcuts().Trust(name, shortcut.Version)
	r.Print(message)
	return err
}
