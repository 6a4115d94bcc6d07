package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/program"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/services"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

// A host answers one program's requests, and gathers the changes that it wants.
// Every check is made here, in the parent process.
type host struct {
	*txn.Task
	runner  *Runner
	recipes func() (*shortcuts.Set, error) // in one version for the whole task

	lock    sync.Mutex // guards what follows
	met     map[string]*services.Service
	intent  *plan.Intent
	objects []*tracked // by handle, from 1
	byRef   map[string]*tracked
	changed []*tracked // those with a change that is not in the intent yet, in order
	lastGot *tracked   // what the last request was a get of, if it was one
	readers map[string]func() (*resource.Reader, error)
	given   plan.Given
	queued  queued
	reads   int
	writes  int
	turn    chan struct{} // closed when the last live call has ended
	commits []*txn.Result
	halt    *txn.Result // what ended the task from inside its program
}

// errHalted stops a program whose task has a result already.
var errHalted = errors.New("the task has ended")

// halted ends the task with a result.
func (h *host) halted(result *txn.Result) error {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.halt = cmp.Or(h.halt, result)
	return errHalted
}

// A step is the part of a request that may wait.
type step = func(context.Context) (*program.Reply, error)

func newHost(r *Runner, t *txn.Task) *host {
	return &host{
		Task: t, runner: r, recipes: sync.OnceValues(func() (*shortcuts.Set, error) { return r.Shelf.libraryOf(t.Origin).Load() }),
		intent: &plan.Intent{Pending: value.NewPending()}, met: map[string]*services.Service{},
		queued: newQueued(), byRef: map[string]*tracked{}, readers: map[string]func() (*resource.Reader, error){},
	}
}

// Start takes a request in the program's order. See program.Host.
func (h *host) Start(req *program.Request) step {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.takeEdits(req.Edits)
	next, err := h.dispatch(req)
	if err != nil {
		next = failing(err)
	} else if h.Live {
		next = h.inTurn(next)
	}
	return func(ctx context.Context) (*program.Reply, error) {
		reply, err := next(ctx)
		if errors.Is(err, errHalted) {
			err = &program.Stop{Err: errHalted}
		}
		return reply, err
	}
}

func (h *host) dispatch(req *program.Request) (step, error) {
	if req.Kind != program.Get {
		h.lastGot = nil
	}
	switch req.Kind {
	case program.Meet:
		return h.meet(req.Connector), nil
	case program.Commit:
		return h.commit, nil
	case program.Recipe:
		return h.recipe(req)
	}
	service := h.met[req.Connector]
	if service == nil {
		return nil, fmt.Errorf("no connector %s", req.Connector)
	}
	source := h.Take(service)
	switch req.Kind {
	case program.Discover:
		return h.discover(source, service), nil
	case program.Tool:
		return h.tool(source, req)
	case program.Helper:
		return h.helper(source, service, req)
	}
	t := source.Type(req.Name)
	if t == nil {
		return nil, fmt.Errorf("%s has no collection %s", req.Connector, req.Name)
	}
	at := collection{source, t, t.Shape().Collection}
	switch req.Kind {
	case program.All:
		return h.all(at, req)
	case program.Get:
		return h.get(at, req)
	case program.Create:
		return h.create(at, req)
	}
	return h.delete(at, req)
}

func replying(reply *program.Reply) step {
	return func(context.Context) (*program.Reply, error) { return reply, nil }
}

func failing(err error) step {
	return func(context.Context) (*program.Reply, error) { return nil, err }
}

// stop is an error that the program cannot catch: a mistake in it, or a limit.
func stop(req *program.Request, format string, args ...any) error {
	return &program.Stop{Err: &program.Error{Message: fmt.Sprintf(format, args...), Line: req.Line, Recipe: req.Recipe}}
}

// inTurn makes a live program's calls run in its order, even where it does not await them.
func (h *host) inTurn(next step) step {
	previous, ended := h.turn, make(chan struct{})
	h.turn = ended
	return func(ctx context.Context) (*program.Reply, error) {
		defer close(ended)
		if previous != nil {
			<-previous
		}
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		return next(ctx)
	}
}

// reader returns a reader for the program. The first one gets past a cache that the connector is known to have.
func (h *host) reader(ctx context.Context, source *resource.Source) (*resource.Reader, error) {
	h.lock.Lock()
	if h.readers[source.Name] == nil {
		h.readers[source.Name] = sync.OnceValues(func() (*resource.Reader, error) { return source.Fresh(ctx) })
	}
	first := h.readers[source.Name]
	h.lock.Unlock()
	if _, err := first(); err != nil || !h.Live {
		return first()
	}
	return source.Fresh(ctx)
}

// request returns the changes since the last commit, or nil if there are none.
func (h *host) request(id string) *txn.Request {
	h.closeChanges()
	if len(h.intent.Steps) == 0 {
		return nil
	}
	intent := h.intent
	intent.Sights, intent.Excerpts = h.sights(), slices.Concat(intent.Excerpts, h.runner.earlier.Marked())
	h.intent = &plan.Intent{Pending: intent.Pending, Slots: intent.Slots}
	return &txn.Request{ID: id, Intent: intent}
}

// commit applies the changes so far as a task of their own. The program goes on from the objects as they now are.
func (h *host) commit(ctx context.Context) (*program.Reply, error) {
	h.lock.Lock()
	req := h.request(journal.NewID())
	h.lock.Unlock()
	if req == nil {
		return nil, nil
	}
	req.Midway = true
	result := h.Submit(ctx, req)
	if result.Outcome != txn.Done {
		return nil, h.halted(result)
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	clear(h.readers)
	h.queued = newQueued()
	reply := &program.Reply{Objects: h.afterCommit(result)}
	if result.Run != nil {
		h.commits = append(h.commits, result)
		reply.Value, reply.Resolved = result.ID, result.Run.Answers
	}
	return reply, nil
}
