package script

import (
	"context"
	"strings"

	"mcpdelta/engine/program"
	"mcpdelta/engine/value"
)

// This file gives a program the shortcuts that it calls.

// foresee takes note of the shortcuts that a program names, before it starts.
// So an untrusted one also makes the commits and live calls ahead of it ask.
func (h *host) foresee(ctx context.Context) error {
	if !strings.Contains(h.Code, "recipes") {
		return nil
	}
	set, err := h.recipes()
	if err != nil {
		return nil // the call itself reports it, if there is one
	}
	for _, entry := range set.Reached(h.Code) {
		h.Meet(entry)
	}
	return h.approveUntrusted(ctx)
}

// approveUntrusted asks before a live program goes on with code that nobody has trusted.
func (h *host) approveUntrusted(ctx context.Context) error {
	if !h.Live || !h.RunsUntrusted() {
		return nil
	}
	if result := h.ApproveLive(ctx, ""); result != nil {
		return h.halted(result)
	}
	return nil
}

func (h *host) recipe(req *program.Request) (step, error) {
	set, err := h.recipes()
	if err != nil {
		return nil, err
	}
	entry, err := set.Get(req.Name)
	if err != nil {
		return nil, err
	}
	var given any = &value.Object{}
	if len(req.Args) > 1 {
		given = req.Args
	} else if len(req.Args) == 1 {
		given = req.Args[0]
	}
	h.Meet(entry)
	args, err := checkInputs(entry, given, h.intent.Pending)
	if err != nil {
		return nil, err
	}
	h.Secrets.Collect(args)
	if entry.Live && !h.Live {
		return nil, stop(req, "recipes.%s runs live: call it with live: true", req.Name)
	}
	return func(ctx context.Context) (*program.Reply, error) {
		return &program.Reply{Source: entry.Code, Value: args}, h.approveUntrusted(ctx)
	}, nil
}
