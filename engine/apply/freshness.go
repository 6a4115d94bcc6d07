package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	"mcpdelta/engine/learned"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
)

// This file gets past a cache or a delay, and learns whether a connector has one.

// catchUp is how long a service that applies writes a little later is given, once.
const catchUp = 300 * time.Millisecond

// lookAgain tries to get past a cache, or a delay, for what does not show yet.
func (r *run) lookAgain(ctx context.Context, source *resource.Source, views []*view, claims claimer) {
	freshness := source.Memory.Freshness()
	suspects := slices.DeleteFunc(slices.Clone(views), func(v *view) bool {
		if v.c.Verbatim {
			return true
		}
		unproven := v.all.Has(plan.Missing) || v.absent && v.object == nil
		return !v.stale() && !errors.Is(v.err, errKeyUnknown) && (!unproven || freshness != learned.Untested)
	})
	if len(suspects) == 0 {
		if freshness == learned.Untested && slices.ContainsFunc(views, r.provesFresh) {
			source.Memory.SetFreshness(learned.Current)
		}
		return
	}
	if freshness != learned.Caches && r.askWitness(ctx, source, suspects, claims) {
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
	return !assumed && !v.c.Verbatim && before != nil && v.err == nil && plan.Differ(v.c, before, v.object)
}

// askWitness reads through a second process, and keeps each view that shows more
// of the task's work. Unless the two are known to share their data, an object's
// absence there shows nothing. It reports whether the server was caught caching.
func (r *run) askWitness(ctx context.Context, source *resource.Source, views []*view, claims claimer) (caught bool) {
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
		sameService := shared || v.object != nil && !v.all.Has(plan.Missing)
		if v.err == nil && showsMore && sameService {
			*views[i], caught = *v, true
		}
	}
	switch {
	case caught && shared:
		source.Memory.SetFreshness(learned.Caches)
	case caught:
		source.Memory.SetFreshness(learned.Untested)
	}
	return caught
}

// showNew gets a new object past the server's cache, if it has one. It has, if
// its list lacks the object while a second process lists it.
func (r *run) showNew(ctx context.Context, source *resource.Source, change int) {
	ref := r.Changes[change].Ref
	ref.ID = r.fillObject(ref.ID)
	lists := func(reader *resource.Reader) bool {
		listing, err := everything(ctx, reader, ref.Collection, ref.ID)
		return err == nil && listing.Get(ref.ID) != nil
	}
	if source.Memory.Freshness() == learned.Untested && r.collection(change).List != nil && !r.Pending.In(ref.ID) && !lists(source.Glance()) {
		if witness, end, err := source.Witness(ctx); err == nil {
			if lists(witness) {
				source.Memory.SetFreshness(learned.Caches)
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
			if made.Kind != resource.Create || earlier.Connector != r.Calls[i].Connector {
				continue
			}
			for _, reference := range r.collection(made.Change).Referrers {
				if reference.Collection != r.Changes[made.Change].Collection && slices.ContainsFunc(r.Calls[i].Effects, func(e resource.Effect) bool {
					return r.Changes[e.Change].Collection == reference.Collection
				}) {
					return made.Change, true
				}
			}
		}
	}
	return 0, false
}
