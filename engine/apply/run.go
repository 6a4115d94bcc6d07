package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
)

// recheckEvery is how many writes may follow a read of the objects that they change.
const recheckEvery = 50

// Options are what a run reports to.
type Options struct {
	// Log appends a record to the task's intent. A durable one is on disk when it returns.
	Log      func(record []byte, durable bool) error
	Progress func(done, total int) // may be nil
	// Late marks a recovery so long after the crash that anyone may have created a look-alike since.
	Late bool
}

// A logRecord is one record of the log: a plan that begins, a call about to be sent, or its answer.
type logRecord struct {
	Plan   *plan.Plan `json:"plan,omitempty"`
	Call   int        `json:"call"`
	Answer *Sent      `json:"answer,omitempty"`
}

func (o Options) log(record logRecord, durable bool) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return o.Log(data, durable)
}

// A CallError is the failure of one call of a plan.
type CallError struct {
	Index int
	Err   error
}

func (e *CallError) Error() string { return e.Err.Error() }

// Unwrap returns the connector's error.
func (e *CallError) Unwrap() error { return e.Err }

// A run is one pass through a plan's calls.
type run struct {
	*Prepared
	sources  Sources
	catalogs plan.Catalogs
	opts     Options
	// puttingBack makes the run go on after a failure, to put back all that it can.
	puttingBack bool
	// revisited holds the Keys of the objects that an earlier attempt began to put
	// back. If one reads as before, that is no sign of a cache.
	revisited map[string]bool
	effects   [][]placedEffect // by change
	unwrapped map[int]bool     // the changes whose Before has been through unwrapBody
	creations map[int]placedEffect

	mu      sync.Mutex // guards what follows, while calls run together
	sent    []Sent
	answers map[int]any
	notes   []string
}

// A placedEffect is an effect, and the call that has it.
type placedEffect struct {
	plan.Effect
	call int
}

func newRun(sources Sources, p *Prepared, opts Options) *run {
	r := &run{
		Prepared: p, sources: sources, catalogs: sources.Catalogs(), opts: opts,
		effects: make([][]placedEffect, len(p.Changes)), creations: map[int]placedEffect{}, unwrapped: map[int]bool{},
		sent: make([]Sent, len(p.Calls)), answers: map[int]any{},
	}
	for i, call := range p.Calls {
		r.sent[i].Stays = call.Stays
		for _, e := range call.Effects {
			r.effects[e.Change] = append(r.effects[e.Change], placedEffect{e, i})
			if e.Slot > 0 {
				r.creations[e.Slot] = placedEffect{e, i}
			}
		}
	}
	return r
}

// Run makes a plan's calls and reads them back. If a call fails, an object
// changes under it or ctx is cancelled, it puts back what it made. A call that
// is under way is always waited for, so that its outcome is known.
func Run(ctx context.Context, sources Sources, p *Prepared, opts Options) *Outcome {
	r := newRun(sources, p, opts)
	own := context.WithoutCancel(ctx)
	stopped := opts.log(logRecord{Plan: p.Plan}, false)
	if stopped == nil {
		stopped = r.sendAll(ctx, own)
	}
	if stopped != nil {
		return r.putBack(own, stopped, nil)
	}
	return r.finish(own, claimAll)
}

func (r *run) outcome() *Outcome {
	return &Outcome{Plan: r.Plan, Sent: r.sent, Answers: r.answers, Notes: r.notes, Originals: r.originals}
}

func (r *run) collection(change int) *catalog.Collection { return r.catalogs.Of(r.Changes[change].Ref) }

func (r *run) state(call int) State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sent[call].State
}

// sendAll sends the calls in order, several at a time where the connector and the plan allow it.
func (r *run) sendAll(ctx, own context.Context) (stopped error) {
	type result struct {
		call int
		err  error
	}
	results := make(chan result)
	var running []int
	refreshed := map[string]int{} // by connector, the call before which showNew last ran
	done := 0
	await := func(while func() bool) {
		for len(running) > 0 && while() {
			got := <-results
			running = slices.DeleteFunc(running, func(i int) bool { return i == got.call })
			if got.err != nil && stopped == nil && !r.puttingBack {
				stopped = &CallError{got.call, got.err}
			}
			if done++; r.opts.Progress != nil {
				r.opts.Progress(done, len(r.Calls))
			}
		}
	}
	always := func() bool { return true }
	for i, call := range r.Calls {
		await(func() bool { return !r.mayJoin(i, running) })
		if i > 0 && stopped == nil && !r.puttingBack && (i%recheckEvery == 0 || r.Calls[i-1].AsIs() && r.Calls[i-1].Effects == nil) {
			if await(always); stopped == nil {
				stopped = r.recheck(own, i)
			}
		}
		if stopped != nil || ctx.Err() != nil {
			break
		}
		if slices.ContainsFunc(call.Needs, func(earlier int) bool { return r.state(earlier) != Made }) {
			continue
		}
		if source := r.sources[call.Connector]; source.Memory.Freshness() != objects.Current {
			if made, ok := r.mayNameNew(i, refreshed[call.Connector]); ok {
				await(always)
				refreshed[call.Connector] = i
				r.showNew(own, source, made)
			}
		}
		running = append(running, i)
		go func() { results <- result{i, r.send(own, i)} }()
	}
	if await(always); stopped == nil {
		stopped = context.Cause(ctx)
	}
	return stopped
}

// showNew gets a new object past the server's cache, if it has one. It has, if
// its list lacks the object while a second process lists it.
func (r *run) showNew(ctx context.Context, source *objects.Source, change int) {
	ref := r.Changes[change].Ref
	ref.ID = r.fillObject(ref.ID)
	lists := func(reader *objects.Reader) bool {
		listing, err := reader.Everything(ctx, r.collection(change), ref.ID)
		return err == nil && listing.Has(ref.ID)
	}
	if source.Memory.Freshness() == objects.Untested && r.collection(change).List != nil && !r.Pending.In(ref.ID) && !lists(source.Glance()) {
		if witness, end, err := source.Witness(ctx); err == nil {
			if lists(witness) {
				source.Memory.SetFreshness(objects.Caches)
			}
			end()
		}
	}
	_, _ = source.Fresh(ctx) // if it fails, so does the next call, or its read back
}

// mayNameNew returns an object created by a call since from, if call i changes one
// that may refer to it. A server that caches its reads would look the new one
// up in a list from before it existed, and ignore it.
func (r *run) mayNameNew(i, from int) (change int, ok bool) {
	for _, earlier := range r.Calls[from:i] {
		for _, made := range earlier.Effects {
			if made.Kind != plan.Create || earlier.Connector != r.Calls[i].Connector {
				continue
			}
			for _, reference := range r.collection(made.Change).Referrers {
				if reference.Collection != r.Changes[made.Change].Collection && slices.ContainsFunc(r.Calls[i].Effects, func(e plan.Effect) bool {
					return r.Changes[e.Change].Collection == reference.Collection
				}) {
					return made.Change, true
				}
			}
		}
	}
	return 0, false
}

// mayJoin reports whether a call can start while the running ones are under way.
func (r *run) mayJoin(i int, running []int) bool {
	call := r.Calls[i]
	return len(running) < r.sources[call.Connector].Parallel && !slices.ContainsFunc(running, func(j int) bool {
		other := r.Calls[j]
		return other.Connector != call.Connector || other.Stage != call.Stage || slices.Contains(call.Needs, j) ||
			slices.ContainsFunc(other.Effects, func(a plan.Effect) bool {
				return slices.ContainsFunc(call.Effects, func(b plan.Effect) bool { return a.Change == b.Change })
			})
	})
}

// recheck reads the objects that the next calls change and that none has
// changed yet. It fails if a call would overwrite what has happened to one since the plan.
func (r *run) recheck(ctx context.Context, from int) error {
	var refs []plan.Ref
	var changes []int
	for _, call := range r.Calls[from:min(len(r.Calls), (from/recheckEvery+1)*recheckEvery)] {
		if call.AsIs() && call.Effects == nil {
			break // what follows it is read after it
		}
		for _, e := range call.Effects {
			change := r.Changes[e.Change]
			_, assumed := r.assumed[change.Key()]
			if r.effects[e.Change][0].call >= from && !r.Pending.In(change.ID) && !assumed && !slices.Contains(changes, e.Change) {
				refs, changes = append(refs, change.Ref), append(changes, e.Change)
			}
		}
	}
	readings := newSurvey(r.sources, false).current(ctx, refs)
	for _, i := range changes {
		change, got := r.Changes[i], readings[r.Changes[i].Key()]
		switch {
		case errors.Is(got.err, errNoReadTool):
		case got.err != nil:
			return fmt.Errorf("%s could not be read again: %w", change.Ref, got.err)
		case slices.ContainsFunc(r.effects[i], func(e placedEffect) bool {
			return !r.Calls[e.call].AsIs() && plan.Disturbs(r.collection(i), e.Effect, change.Before, got.object)
		}):
			return fmt.Errorf("%s changed while the task was running", change.Ref)
		case plan.Differ(r.collection(i), change.Before, got.object):
			change.Before = got.object
			if err := r.opts.log(logRecord{Call: -1, Plan: r.Plan}, true); err != nil {
				return err
			}
		}
	}
	return nil
}
