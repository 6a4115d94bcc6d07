package apply

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// catchUp is how long a service that applies writes a little later is given, once.
const catchUp = 300 * time.Millisecond

var errKeyUnknown = errors.New("the connector did not tell the key of a new object")

// A claim says whether a value that nobody expected in an object is the task's doing.
type claim func(r *run, change int, got any) bool

// claimAll suits a read straight after the task's own last write.
func claimAll(*run, int, any) bool { return true }

// claimEchoed claims what the connector itself answered to the task's calls.
func claimEchoed(r *run, change int, got any) bool {
	return slices.ContainsFunc(r.effects[change], func(e placedEffect) bool {
		return strings.Contains(string(value.Marshal(r.sent[e.call].Value.V)), string(value.Marshal(got)))
	})
}

// A view is one object as read after some calls.
type view struct {
	change int
	c      *catalog.Collection
	ref    plan.Ref // with its real key
	reading
	// accepted settles the calls that the connector accepted, trusting its word;
	// all settles every call that was sent, trusting only the read.
	accepted, all plan.Settled
	absent        bool // a new object is shown not to be there
}

// stale reports whether a write that the connector accepted does not show.
func (v *view) stale() bool { return v.accepted.Has(plan.Missing) }

// replay returns the object after the effects of the calls that pass the test.
func (r *run) replay(change int, result *value.Object, test func(Sent) bool) *value.Object {
	var effects []plan.Effect
	for _, e := range r.effects[change] {
		r.mu.Lock()
		sent := r.sent[e.call]
		r.mu.Unlock()
		if test(sent) {
			e.Path, e.Value.V = r.filledPath(e.Path), r.fill(e.Value.V)
			effects = append(effects, r.unlessMerged(e.Effect, effects, result))
		}
	}
	return plan.Replay(r.collection(change), r.Changes[change].Before, effects, result)
}

func wasMade(s Sent) bool { return s.State == Made }
func wasSent(s Sent) bool { return s.State != NotSent && !s.Denied }

// touched returns the changes that a call was sent for.
func (r *run) touched() []int {
	var changes []int
	for i, effects := range r.effects {
		if slices.ContainsFunc(effects, func(e placedEffect) bool { return r.sent[e.call].State != NotSent }) {
			changes = append(changes, i)
		}
	}
	return changes
}

// look reads objects back, and takes a second look at those that may have come from a cache.
func (r *run) look(ctx context.Context, changes []int, claims claim) []*view {
	views := make([]*view, len(changes))
	groups := map[string][]*view{}
	for k, i := range changes {
		views[k] = &view{change: i, c: r.collection(i), ref: r.Changes[i].Ref}
		groups[views[k].ref.Connector] = append(groups[views[k].ref.Connector], views[k])
	}
	for name, group := range groups {
		source := r.sources[name]
		r.readViews(ctx, freshReader(ctx, source), group, claims)
		r.lookAgain(ctx, source, group, claims)
	}
	return views
}

// readViews reads and settles the views of one connector.
func (r *run) readViews(ctx context.Context, reader *objects.Reader, views []*view, claims claim) {
	var refs []plan.Ref
	for _, v := range views {
		change := r.Changes[v.change]
		if first := r.effects[v.change][0]; first.Kind == plan.Create && r.Pending.In(r.fill(change.ID)) {
			v.absent = r.locate(ctx, first, reader)
		}
		v.ref.ID = r.fillObject(change.ID)
		if !r.Pending.In(v.ref.ID) {
			refs = append(refs, v.ref)
			if renamed := v.ref.Of(v.c, r.replay(v.change, change.Before, wasSent)); renamed.Key() != v.ref.Key() {
				refs = append(refs, renamed)
			}
		}
	}
	readings := readAll(ctx, reader, refs)
	for _, v := range views {
		before := r.Changes[v.change].Before
		v.reading = readings[v.ref.Key()]
		renamed := readings[v.ref.Of(v.c, r.replay(v.change, before, wasSent)).Key()]
		switch made := r.replay(v.change, before, wasMade); {
		case made == nil && before != nil && v.object != nil && r.tookKey(v.ref):
			v.object = nil
		case v.object == nil || renamed.object != nil && v.ref.Of(v.c, made).Key() != v.ref.Key():
			v.reading = renamed
		}
		if r.Pending.In(v.ref.ID) && (!v.absent || r.replay(v.change, nil, wasMade) != nil) {
			v.err = errKeyUnknown
		}
		r.interpret(v)
		r.settle(v, claims)
	}
}

// tookKey reports whether the run has renamed another object to ref's key.
func (r *run) tookKey(ref plan.Ref) bool {
	for i, other := range r.Changes {
		if other.Key() != ref.Key() && other.Collection == ref.Collection && other.Of(r.collection(i), r.replay(i, other.Before, wasMade)).Key() == ref.Key() {
			return true
		}
	}
	return false
}

func (r *run) settle(v *view, claims claim) {
	change := r.Changes[v.change]
	if v.err != nil {
		v.accepted = plan.Settled{Made: r.replay(v.change, change.Before, wasMade)}
		v.all = v.accepted
		return
	}
	judge := plan.Judge{Pending: r.Pending, Resumed: r.revisited[v.ref.Key()], Claims: func(got any) bool { return claims(r, v.change, got) }}
	if v.c.Body != "" {
		wrapped := r.unwrapBody(v)
		judge.Claims = func(any) bool { return wrapped }
	}
	judge.AsIs = slices.ContainsFunc(r.effects[v.change], func(e placedEffect) bool { return r.Calls[e.call].AsIs() })
	judge.Echo, judge.Recent = r.echo(v.change), r.revisited == nil
	before := change.Before
	if change.Replaced && slices.ContainsFunc(r.effects[v.change], func(e placedEffect) bool { return e.Kind == plan.Create && r.state(e.call) == Made }) {
		before = nil
	}
	v.all = judge.Settle(v.c, before, r.replay(v.change, v.object, wasSent), v.object)
	if judge.Resumed {
		v.accepted = plan.Settled{Made: v.all.Made}
		return
	}
	judge.Trust = true
	v.accepted = judge.Settle(v.c, before, r.replay(v.change, v.object, wasMade), v.object)
	if v.all.Has(plan.Differs) && !v.accepted.Has(plan.Differs) && !v.accepted.Has(plan.Besides) && !v.stale() && !plan.Differ(v.c, v.accepted.Made, v.object) {
		// A call that failed was to set again what an earlier one had.
		v.all = plan.Settled{Made: v.accepted.Made, Findings: []plan.Finding{{Verdict: plan.Missing}}}
	}
	if v.stale() && v.accepted.Has(plan.Unseen) {
		v.accepted.Made = v.all.Made // an argument that reads don't show, such as a branch, may have sent it elsewhere
	}
	r.learnReplacing(v)
}

// echo returns an object as the answers to its create and its updates showed it, or nil.
func (r *run) echo(change int) (echo *value.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.effects[change] {
		if r.sent[e.call].State != Made {
			continue
		}
		if shown := r.shownIn(r.sent[e.call].Value.V, e); shown != nil {
			echo = shown
		} else if e.Kind != plan.Add || len(e.Path) > 0 {
			echo = nil // it is out of date
		} else if echo != nil {
			echo = echo.Copy()
			echo.Delete(e.Field)
		}
	}
	return echo
}

// shownIn returns the object that an effect creates or updates, if the call's answer shows it.
func (r *run) shownIn(answer any, e placedEffect) *value.Object {
	if len(e.Path) > 0 || e.Kind != plan.Create && e.Kind != plan.Set {
		return nil
	}
	c, effects := r.collection(e.Change), r.Calls[e.call].Effects
	shown := objects.Created(c, answer, len(effects))
	if shown == nil {
		return nil
	}
	o := shown[slices.IndexFunc(effects, func(other plan.Effect) bool { return other.Change == e.Change })]
	if !objects.HasID(c, o, scrub(r.Pending, r.Changes[e.Change].ID)) || len(effects) > 1 && !plan.Resembles(c, e.Object(), o) {
		return nil
	}
	return o
}

// lookAgain tries to get past a cache, or a delay, for what does not show yet.
func (r *run) lookAgain(ctx context.Context, source *objects.Source, views []*view, claims claim) {
	freshness := source.Memory.Freshness()
	suspects := slices.DeleteFunc(slices.Clone(views), func(v *view) bool {
		unproven := v.all.Has(plan.Missing) || v.absent && v.object == nil
		return !v.stale() && !errors.Is(v.err, errKeyUnknown) && (!unproven || freshness != objects.Untested)
	})
	if len(suspects) == 0 {
		if freshness == objects.Untested && slices.ContainsFunc(views, r.provesFresh) {
			source.Memory.SetFreshness(objects.Current)
		}
		return
	}
	if freshness != objects.Caches && r.askWitness(ctx, source, suspects, claims) {
		return
	}
	if suspects = slices.DeleteFunc(suspects, func(v *view) bool { return !v.stale() }); len(suspects) > 0 {
		time.Sleep(catchUp)
		r.readViews(ctx, source.Reader(), suspects, claims)
	}
}

// provesFresh reports whether an object that was read before the write was read back changed.
func (r *run) provesFresh(v *view) bool {
	before := r.Changes[v.change].Before
	_, assumed := r.assumed[v.ref.Key()]
	return !assumed && before != nil && v.err == nil && plan.Differ(v.c, before, v.object)
}

// askWitness reads through a second process, and keeps each view that shows more
// of the task's work. Unless the two are known to share their data, an object's
// absence there shows nothing. It reports whether the server was caught caching.
func (r *run) askWitness(ctx context.Context, source *objects.Source, views []*view, claims claim) (caught bool) {
	reader, end, err := source.Witness(ctx)
	if err != nil {
		return false
	}
	defer end()
	second := make([]*view, len(views))
	for i, v := range views {
		second[i] = &view{change: v.change, c: v.c, ref: v.ref}
	}
	r.readViews(ctx, reader, second, claims)
	shared := r.shared[source.Name]
	for i, v := range second {
		showsMore := !v.stale() && !v.all.Has(plan.Differs) && plan.Differ(v.c, views[i].object, v.object)
		if v.err == nil && showsMore && (shared || v.object != nil && !v.all.Has(plan.Missing)) {
			*views[i], caught = *v, true
		}
	}
	switch {
	case caught && shared:
		source.Memory.SetFreshness(objects.Caches)
	case caught:
		source.Memory.SetFreshness(objects.Untested)
	}
	return caught
}
