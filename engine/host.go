package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/program"
	"mcpdelta/engine/value"
)

// A host answers one program's requests, and gathers the changes that it wants.
// Every check is made here, in the parent process.
type host struct {
	*session
	recipes recipes

	lock    sync.Mutex // guards what follows
	intent  *plan.Intent
	objects []*tracked // by handle, from 1
	byRef   map[string]*tracked
	changed []*tracked // those with a change that is not in the intent yet, in order
	readers map[string]func() (*objects.Reader, error)
	reads   int
	writes  int
	turn    chan struct{} // closed when the last live call has ended
	commits []verdict
}

// A step is the part of a request that may wait.
type step = func(context.Context) (*program.Reply, error)

func newHost(s *session) *host {
	return &host{
		session: s, intent: &plan.Intent{Pending: value.NewPending()},
		byRef: map[string]*tracked{}, readers: map[string]func() (*objects.Reader, error){},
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
	} else if h.req.Live {
		next = h.inTurn(next)
	}
	return func(ctx context.Context) (*program.Reply, error) {
		reply, err := next(ctx)
		var halted *halt
		if errors.As(err, &halted) {
			err = &program.Stop{Err: halted}
		}
		return reply, err
	}
}

func (h *host) dispatch(req *program.Request) (step, error) {
	switch req.Kind {
	case program.Commit:
		return h.commit, nil
	case program.Recipe:
		return h.recipe(req)
	}
	service := h.services[req.Connector]
	if service == nil {
		return nil, fmt.Errorf("no connector %s", req.Connector)
	}
	source := h.adopt(service)
	switch req.Kind {
	case program.Tool:
		return h.tool(source, req)
	case program.Helper:
		return h.helper(source, service, req)
	}
	c := source.Catalog.Collection(req.Name)
	if c == nil {
		return nil, fmt.Errorf("%s has no collection %s", req.Connector, req.Name)
	}
	at := collection{source, c}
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
func (h *host) reader(ctx context.Context, source *objects.Source) (*objects.Reader, error) {
	h.lock.Lock()
	if h.readers[source.Name] == nil {
		h.readers[source.Name] = sync.OnceValues(func() (*objects.Reader, error) { return source.Fresh(ctx) })
	}
	first := h.readers[source.Name]
	h.lock.Unlock()
	if _, err := first(); err != nil || !h.req.Live {
		return first()
	}
	return source.Fresh(ctx)
}

func (h *host) recipe(req *program.Request) (step, error) {
	recipe, err := h.recipes.open(h.session, req.Name, req.Args, h.intent.Pending)
	if err != nil {
		return nil, err
	}
	h.secrets.Collect(recipe.Args)
	if recipe.Live && !h.req.Live {
		return nil, stop(req, "recipes.%s runs live: call it with live: true", recipe.Name)
	}
	return func(ctx context.Context) (*program.Reply, error) {
		if h.req.Live && !recipe.Trusted {
			if err := h.approveLive(ctx, ""); err != nil {
				return nil, err
			}
		}
		return &program.Reply{Source: recipe.Source, Value: recipe.Args}, nil
	}, nil
}

// recipeSources returns the code of the shortcuts that the task has called, for a person to read.
func (s *session) recipeSources() string {
	s.state.Lock()
	defer s.state.Unlock()
	return strings.Join(s.sourcesRun, "")
}

// proposal returns the changes since the last commit, or nil if there are none.
func (h *host) proposal(id string) *proposal {
	h.closeChanges()
	if len(h.intent.Steps) == 0 {
		return nil
	}
	intent := h.intent
	h.intent = &plan.Intent{Pending: intent.Pending, Slots: intent.Slots}
	return &proposal{id: id, intent: intent}
}

// commit applies the changes so far as a task of their own. The program goes on from the objects as they now are.
func (h *host) commit(ctx context.Context) (*program.Reply, error) {
	h.lock.Lock()
	p := h.proposal(journal.NewID())
	h.lock.Unlock()
	if p == nil {
		return nil, nil
	}
	v := h.submitChanges(ctx, p)
	if v.Outcome == Planned {
		v.Report += "\nThe dry run stops at world.commit(): applying this plan makes only these changes."
	}
	if v.Outcome != Done {
		return nil, &halt{v.Answer}
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	clear(h.readers)
	reply := &program.Reply{Objects: h.afterCommit(v)}
	if v.outcome != nil {
		h.commits = append(h.commits, v)
		reply.Value, reply.Resolved = v.ID, v.outcome.Answers
	}
	return reply, nil
}

// committedText says what world.commit() has applied. After a failure, it names the tasks that stay.
func (h *host) committedText(failed bool) string {
	var lines, ids []string
	for _, v := range h.commits {
		lines, ids = append(lines, v.Report), append(ids, v.ID)
	}
	switch {
	case len(ids) == 0:
		return ""
	case failed:
		return fmt.Sprintf("! Already committed, and still applied: %s. Undo each, newest first: %s", strings.Join(ids, ", "), h.writer().UndoStep(ids[len(ids)-1]))
	}
	return strings.Join(lines, "\n")
}
