package apply

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/learned"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file reads objects as they are now, past a cache where the connector has one.

// A reading is an object as read: nil if it does not exist, unless there is an error.
type reading struct {
	object *value.Object
	gaps   resource.Gaps
	err    error
}

// readFresh reads objects of one connector past any cache that it is known to have.
func readFresh(ctx context.Context, source *resource.Source, refs []resource.Ref) map[string]reading {
	reader, err := source.Fresh(ctx)
	if err == nil {
		return readAll(ctx, reader, refs)
	}
	readings := map[string]reading{}
	for _, ref := range refs {
		readings[ref.Key()] = reading{err: err}
	}
	return readings
}

// retryAfter holds the pauses before a read that failed is made again.
var retryAfter = []time.Duration{100 * time.Millisecond, 500 * time.Millisecond}

// readPatiently is readFresh, and tries a read that fails again.
func readPatiently(ctx context.Context, source *resource.Source, refs []resource.Ref) map[string]reading {
	readings := readFresh(ctx, source, refs)
	for _, pause := range retryAfter {
		refs = slices.DeleteFunc(slices.Clone(refs), func(ref resource.Ref) bool { return !mayPass(readings[ref.Key()].err) })
		if len(refs) == 0 || !sleep(ctx, pause) {
			break
		}
		maps.Copy(readings, readFresh(ctx, source, refs))
	}
	return readings
}

// mayPass reports whether a read that failed is worth another try. The connector has waited out a rate limit itself.
func mayPass(err error) bool {
	_, answered := errors.AsType[*connector.ToolError](err)
	return answered && connector.ClassOf(err) != connector.RateLimited
}

// sleep reports whether the pause ended before ctx did.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// current reads refs, past a cache where it can.
func (s *survey) current(ctx context.Context, refs []resource.Ref) map[string]reading {
	all := map[string]reading{}
	for name, refs := range byConnector(refs) {
		source := s.sources[name]
		readings := readPatiently(ctx, source, refs)
		if s.writing && source.Memory.Freshness() == learned.Untested {
			readings = s.crossCheck(ctx, source, refs, readings)
		}
		maps.Copy(all, readings)
	}
	return all
}

// doubtAbsence looks again for the objects that a task updates and that their get did not find.
// A get may fail in the words of absence, and the update would then overwrite with no copy.
func (s *survey) doubtAbsence(ctx context.Context, needs []plan.Need, readings map[string]reading) {
	for _, need := range needs {
		got, asked := readings[need.Key()]
		if c := s.sources.Of(need.Ref); !need.Expected || !asked || got.object != nil || got.err != nil || c.Verbatim || c.Get == nil || c.Body != "" {
			continue
		}
		reader := s.sources[need.Connector].Reader()
		reader.Doubting = true
		got = readAll(ctx, reader, []resource.Ref{need.Ref})[need.Key()]
		if got.object == nil && got.err == nil {
			if listing, err := everything(ctx, s.reader(need.Connector), need.Collection, need.ID); err == nil && listing.Get(need.ID) != nil {
				got.err = errors.New("its get does not find it, though its list shows it")
			}
		}
		readings[need.Key()] = got
	}
}

// crossCheck reads again through a second process, as long as nothing tells
// whether the server caches. A cached read would hide a colleague's change.
func (s *survey) crossCheck(ctx context.Context, source *resource.Source, refs []resource.Ref, first map[string]reading) map[string]reading {
	existing := slices.DeleteFunc(slices.Clone(refs), func(ref resource.Ref) bool {
		object := first[ref.Key()].object
		return object == nil || s.sources.Of(ref).Verbatim || source.Holds(ref, object) // a family's own reads pass no cache
	})
	second := witnessed(ctx, source, existing)
	if second == nil {
		return first
	}
	agree := true
	for _, ref := range existing {
		other := second[ref.Key()]
		if other.err != nil {
			return first
		}
		agree = agree && !plan.Differ(s.sources.Of(ref), first[ref.Key()].object, other.object)
	}
	if s.shared[source.Name] = agree; agree || source.Memory.Written() || source.Conn.Restart(ctx) != nil {
		return first
	}
	return readAll(ctx, source.Reader(), refs)
}

// witnessed reads refs through a second process, or returns nil if there is none to be had.
func witnessed(ctx context.Context, source *resource.Source, refs []resource.Ref) map[string]reading {
	if len(refs) == 0 {
		return nil
	}
	reader, end, err := source.Witness(ctx)
	if err != nil {
		return nil
	}
	defer end()
	return readAll(ctx, reader, refs)
}

func byConnector(refs []resource.Ref) map[string][]resource.Ref {
	groups := map[string][]resource.Ref{}
	for _, ref := range refs {
		groups[ref.Connector] = append(groups[ref.Connector], ref)
	}
	return groups
}

// readAll reads objects of one connector, by their Keys.
func readAll(ctx context.Context, reader *resource.Reader, refs []resource.Ref) map[string]reading {
	groups := map[string][]resource.Ref{}
	for _, ref := range refs {
		groups[ref.Collection] = append(groups[ref.Collection], ref)
	}
	var mu sync.Mutex
	var wg sync.WaitGroup
	readings := make(map[string]reading, len(refs))
	for name, refs := range groups {
		wg.Go(func() {
			got := readType(ctx, reader, reader.Type(name), refs)
			mu.Lock()
			defer mu.Unlock()
			for i, ref := range refs {
				readings[ref.Key()] = got[i]
			}
		})
	}
	wg.Wait()
	return readings
}

func readType(ctx context.Context, reader *resource.Reader, t resource.Type, refs []resource.Ref) []reading {
	if t == nil {
		return slices.Repeat([]reading{{err: resource.ErrNoReadTool}}, len(refs))
	}
	ids := make([]*value.Object, len(refs))
	for i, ref := range refs {
		ids[i] = ref.ID
	}
	states, errs := t.Read(ctx, reader, ids)
	got := make([]reading, len(refs))
	for i, state := range states {
		if got[i] = (reading{state.Value, state.Gaps, errs[i]}); errs[i] == nil && state.Presence == resource.Unknown {
			got[i].err = resource.ErrNotListed
		}
	}
	return got
}

// everything lists the scope that o lies in, for a type that can.
func everything(ctx context.Context, reader *resource.Reader, collection string, o *value.Object) (*resource.Listing, error) {
	lister, ok := reader.Type(collection).(resource.Lister)
	if !ok {
		return nil, resource.ErrNoReadTool
	}
	return lister.Everything(ctx, reader, o)
}

// plainly is the Interpreter of a type whose answers tell nothing.
type plainly struct{}

func (plainly) Echoes(*catalog.Collection, any, int) []*value.Object { return nil }
func (plainly) ItemFailures(any) string                              { return "" }
func (plainly) MarkedDeleted(_, _ *value.Object) bool                { return false }

func interpreterOf(sources resource.Sources, ref resource.Ref) resource.Interpreter {
	if own, ok := sources.Type(ref).(resource.Interpreter); ok {
		return own
	}
	return plainly{}
}
