package program

import (
	"context"
	"errors"
)

// A Runner runs programs. It keeps one child process warm, and concurrent Runs
// get a child each. The zero value is ready to use.
type Runner struct {
	Limits Limits
}

// Warm starts a child in the background, so that the first Run need not wait for one.
func (r *Runner) Warm() {}

// Close ends the idle child.
func (r *Runner) Close() {}

// Run runs the job to its end. Its error is an *Error, a host's *Stop, or the
// cause of ctx's end; the Result then holds the Logs and nothing else.
func (r *Runner) Run(ctx context.Context, job Job, host Host) (Result, error) {
	return Result{}, errors.ErrUnsupported
}

// RunIfChild serves a Runner and exits, if this process was started by one.
// Every main and TestMain whose process uses a Runner calls it first.
func RunIfChild() {}
