package program

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// A Runner runs programs. It keeps one child process warm for a while, and
// concurrent Runs get a child each. The zero value is ready to use.
type Runner struct {
	Limits Limits
	// Linger is how long a child waits for another program: a minute, if zero.
	// An AI app keeps a server for each window, and most of those sit idle.
	Linger time.Duration

	mu     sync.Mutex
	idle   *process
	expiry *time.Timer // of idle
	closed bool
}

// Warm starts a child ahead of a Run, without waiting for it to be ready.
func (r *Runner) Warm() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle == nil && !r.closed {
		if child, err := startProcess(); err == nil { // the next Run tries again, and reports a failure
			r.park(child)
		}
	}
}

// park makes child the idle one, until it is taken or has waited too long. The caller holds r.mu.
func (r *Runner) park(child *process) {
	r.idle = child
	r.expiry = time.AfterFunc(cmp.Or(r.Linger, time.Minute), func() {
		if idle := r.unpark(); idle != nil {
			idle.end()
		}
	})
}

// unpark takes the idle child, if there is one.
func (r *Runner) unpark() (child *process) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if child, r.idle = r.idle, nil; child != nil {
		r.expiry.Stop()
	}
	return child
}

// Close ends the idle child. A child that is running ends with its Run.
func (r *Runner) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	if idle := r.unpark(); idle != nil {
		idle.end()
	}
}

// Run runs the job to its end. Its error is an *Error, a host's *Stop, or the
// cause of ctx's end; the Result then holds the Logs and nothing else.
func (r *Runner) Run(ctx context.Context, job Job, host Host) (Result, error) {
	if len(job.Source) > MaxSource {
		return Result{}, &Error{Message: pastSource(len(job.Source))}
	}
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	limits := r.Limits.withDefaults()
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Total, &Error{Message: limits.pastTotal()})
	defer cancel()
	for {
		child, warm, err := r.take()
		if err != nil {
			return Result{}, &Error{Message: "the process that runs programs did not start: " + err.Error(), Cause: err}
		}
		_ = child.begin(job, limits) // if it is dead, the exchange says why
		x := exchange{child: child, host: host, limits: limits}
		result, reusable, err := x.run(ctx)
		if reusable && r.keep(child) {
			return result, err
		}
		child.end()
		// A warm child may have been killed while it was idle. The program has then done nothing yet.
		if !warm || x.heard || ctx.Err() != nil || child.stderr.text.Len() > 0 {
			r.Warm()
			return result, err
		}
	}
}

func (r *Runner) take() (child *process, warm bool, err error) {
	if child = r.unpark(); child != nil {
		return child, true, nil
	}
	child, err = startProcess()
	return child, false, err
}

func (r *Runner) keep(child *process) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle != nil || r.closed {
		return false
	}
	r.park(child)
	return true
}

// An exchange is the parent's side of one job.
type exchange struct {
	child  *process
	host   Host
	limits Limits

	heard    bool // the child has sent something
	logs     []string
	calls    sync.WaitGroup
	failures sync.Map // request id → the host's error
}

// run serves the child until the program ends, and reports whether the child can take another job.
func (x *exchange) run(ctx context.Context) (result Result, reusable bool, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	spare := context.AfterFunc(ctx, x.child.kill)
	end, err := x.serve(ctx, stop)
	alive := spare()
	stop(nil)
	x.calls.Wait()

	result.Logs = x.logs
	switch {
	case !alive:
		return result, false, context.Cause(ctx)
	case err != nil:
		return result, false, &Error{Message: x.child.whyDead(err, x.limits)}
	case end.failure.message != "":
		return result, !end.spent, x.errorOf(end.failure)
	}
	end.Logs = x.logs
	return end.Result, !end.spent, nil
}

func (x *exchange) serve(ctx context.Context, stop context.CancelCauseFunc) (*endMessage, error) {
	for {
		m, err := x.child.receive()
		x.heard = x.heard || m != nil
		switch m := m.(type) {
		case *logMessage:
			x.logs = append(x.logs, m.line)
		case *requestMessage:
			if ctx.Err() == nil {
				call := x.host.Start(&m.Request)
				x.calls.Go(func() { x.answer(ctx, stop, m.id, call) })
			}
		case *endMessage:
			return m, nil
		case nil:
			return nil, err
		default:
			return nil, errBadFrame
		}
	}
}

func (x *exchange) answer(ctx context.Context, stop context.CancelCauseFunc, id int, call func(context.Context) (*Reply, error)) {
	reply, err := call(ctx)
	if fatal, ok := errors.AsType[*Stop](err); ok {
		stop(fatal)
	}
	if ctx.Err() != nil {
		return
	}
	m := &replyMessage{id: id}
	if err != nil {
		x.failures.Store(id, err)
		m.failed, m.failure = true, err.Error()
	} else if reply != nil {
		m.Reply = *reply
	}
	_ = x.child.send(m) // serve notices a dead child
}

func (x *exchange) errorOf(f failure) *Error {
	stored, _ := x.failures.Load(f.request)
	cause, _ := stored.(error)
	return &Error{Message: f.message, Line: f.line, Recipe: f.recipe, Cause: cause}
}
