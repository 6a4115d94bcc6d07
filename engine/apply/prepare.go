package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// Prepared is a plan made on the objects as they are now.
type Prepared struct {
	*plan.Plan
	// shared names the connectors whose second process showed the same objects
	// as the first. If it later shows a write, the two keep their data in one place.
	shared map[string]bool
	// assumed holds the objects that were planned on as a connector said they
	// are, against what it showed. The value is what it showed.
	assumed map[string]*value.Object
	// listed holds, by Key, the objects that were listed beside those to be created.
	listed map[string]*value.Object
	// originals is the Outcome's Originals.
	originals map[string]*value.Object
}

// A reading is an object as read: nil if it does not exist, unless there is an error.
type reading struct {
	object *value.Object
	err    error
}

// A survey is the reads that one plan is made from.
type survey struct {
	sources Sources
	writing bool // the plan is about to be applied, and the locks are held
	readers map[string]*objects.Reader
	world   plan.World
	*Prepared
	notes []string
}

func newSurvey(sources Sources, writing bool) *survey {
	return &survey{
		sources: sources, writing: writing, readers: map[string]*objects.Reader{},
		world:    plan.World{Catalogs: sources.Catalogs(), Current: map[string]*value.Object{}, Dependents: map[string][]plan.Dependent{}},
		Prepared: &Prepared{shared: map[string]bool{}, assumed: map[string]*value.Object{}, listed: map[string]*value.Object{}},
	}
}

// Prepare reads the objects that an intent touches, and plans it. With writing,
// it also reads what only a run needs. It fails if an object to be changed cannot be read.
func Prepare(ctx context.Context, sources Sources, in *plan.Intent, writing bool) (*Prepared, error) {
	if problems := plan.TooLarge(in); problems != nil {
		return &Prepared{Plan: &plan.Plan{Problems: problems}}, nil
	}
	s := newSurvey(sources, writing)
	if err := s.read(ctx, plan.Needs(in, s.world.Catalogs)); err != nil {
		return nil, err
	}
	return s.plan(ctx, s.allowForDoubts(in)), nil
}

// read fills in the world with the objects that it does not hold yet.
func (s *survey) read(ctx context.Context, needs []plan.Need) error {
	var refs []plan.Ref
	for _, need := range needs {
		if _, have := s.world.Current[need.Key()]; !have {
			refs = append(refs, need.Ref)
		}
	}
	readings := s.current(ctx, refs)
	for _, need := range needs {
		switch got, asked := readings[need.Key()]; {
		case !asked:
		case got.err == nil:
			s.world.Current[need.Key()] = got.object
		case !need.Optional:
			return fmt.Errorf("%s could not be read: %w", need.Ref, got.err)
		}
	}
	for _, need := range needs {
		if o := s.world.Current[need.Key()]; need.Deleted && o != nil {
			found, err := s.reader(ctx, need.Connector).Dependents(ctx, s.world.Catalogs.Of(need.Ref), &objects.Object{ID: need.ID, Value: o})
			if s.world.Dependents[need.Key()] = found; err != nil {
				s.notes = append(s.notes, fmt.Sprintf("deleting %s may take objects with it that could not be saved first (%v)", need.Ref, err))
			}
		}
	}
	return ctx.Err()
}

func (s *survey) reader(ctx context.Context, name string) *objects.Reader {
	if s.readers[name] == nil {
		s.readers[name] = freshReader(ctx, s.sources[name])
	}
	return s.readers[name]
}

// freshReader returns a reader past any known cache. If the server will not restart, its reads tell why.
func freshReader(ctx context.Context, source *objects.Source) *objects.Reader {
	if reader, err := source.Fresh(ctx); err == nil {
		return reader
	}
	return source.Reader()
}

// current reads refs, past a cache where it can.
func (s *survey) current(ctx context.Context, refs []plan.Ref) map[string]reading {
	all := map[string]reading{}
	for name, refs := range byConnector(refs) {
		source := s.sources[name]
		readings := readAll(ctx, s.reader(ctx, name), refs)
		if s.writing && source.Memory.Freshness() == objects.Untested {
			readings = s.crossCheck(ctx, source, refs, readings)
		}
		for key, got := range readings {
			all[key] = got
		}
	}
	return all
}

// crossCheck reads again through a second process, as long as nothing tells
// whether the server caches. A cached read would hide a colleague's change.
func (s *survey) crossCheck(ctx context.Context, source *objects.Source, refs []plan.Ref, first map[string]reading) map[string]reading {
	existing := slices.DeleteFunc(slices.Clone(refs), func(ref plan.Ref) bool { return first[ref.Key()].object == nil })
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
		agree = agree && !plan.Differ(source.Catalog.Collection(ref.Collection), first[ref.Key()].object, other.object)
	}
	if s.shared[source.Name] = agree; agree || source.Memory.Written() || source.Conn.Restart(ctx) != nil {
		return first
	}
	s.readers[source.Name] = source.Reader()
	return readAll(ctx, s.readers[source.Name], refs)
}

// witnessed reads refs through a second process, or returns nil if there is none to be had.
func witnessed(ctx context.Context, source *objects.Source, refs []plan.Ref) map[string]reading {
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

func byConnector(refs []plan.Ref) map[string][]plan.Ref {
	groups := map[string][]plan.Ref{}
	for _, ref := range refs {
		groups[ref.Connector] = append(groups[ref.Connector], ref)
	}
	return groups
}

// readAll reads objects of one connector, by their Keys.
func readAll(ctx context.Context, reader *objects.Reader, refs []plan.Ref) map[string]reading {
	groups := map[string][]plan.Ref{}
	for _, ref := range refs {
		groups[ref.Collection] = append(groups[ref.Collection], ref)
	}
	var mu sync.Mutex
	var wg sync.WaitGroup
	readings := make(map[string]reading, len(refs))
	for name, refs := range groups {
		wg.Go(func() {
			got := readCollection(ctx, reader, reader.Catalog.Collection(name), refs)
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

var errNoReadTool = errors.New("the connector has no tool to read it")

func readCollection(ctx context.Context, reader *objects.Reader, c *catalog.Collection, refs []plan.Ref) []reading {
	if c == nil || !objects.Readable(c) {
		return slices.Repeat([]reading{{err: errNoReadTool}}, len(refs))
	}
	ids := make([]*value.Object, len(refs))
	for i, ref := range refs {
		ids[i] = ref.ID
	}
	found, errs := reader.GetMany(ctx, c, ids)
	got := make([]reading, len(refs))
	for i := range refs {
		if got[i].err = errs[i]; found[i] != nil {
			got[i].object = found[i].Value
		}
	}
	return got
}

// assume plans on an object as state, although it reads otherwise.
func (s *survey) assume(ref plan.Ref, state *value.Object) {
	s.assumed[ref.Key()], s.world.Current[ref.Key()] = s.world.Current[ref.Key()], state
}

// allowForDoubts keeps a read that may be stale from losing a change. Where an
// object still reads as it did before a recent write, the write is taken as made:
// setting the field back is then sent, and adding to it keeps what was written.
func (s *survey) allowForDoubts(in *plan.Intent) *plan.Intent {
	out := *in
	out.Steps = slices.Clone(in.Steps)
	for i, step := range in.Steps {
		e := step.Edit
		if e == nil || e.Base == nil || e.Edited == nil || s.world.Current[e.Key()] == nil {
			continue
		}
		doubt, ok := s.sources[e.Connector].Memory.Doubt(e.Key())
		if !ok || doubt.Stale != objects.Stamp(s.world.Catalogs.Of(e.Ref), s.world.Current[e.Key()]) {
			continue
		}
		rebased, current := *e, s.world.Current[e.Key()].Copy()
		rebased.Base = e.Base.Copy()
		for name, written := range doubt.Written.All() {
			if value.Equal(e.Edited.Get(name), written) {
				continue
			}
			current.Set(name, written)
			simple := value.Kind(written) != "array" && value.Kind(written) != "object" && name != s.world.Catalogs.Of(e.Ref).Body
			if simple && (slices.Contains(e.Assigned, name) || !value.Equal(e.Base.Get(name), e.Edited.Get(name))) {
				rebased.Base.Set(name, written)
			}
		}
		if !value.Equal(current, s.world.Current[e.Key()]) {
			s.assume(e.Ref, current)
			out.Steps[i].Edit = &rebased
		}
	}
	return &out
}

func (s *survey) plan(ctx context.Context, in *plan.Intent) *Prepared {
	s.world.Replacing = map[string][]string{}
	for name, source := range s.sources {
		s.world.Replacing[name] = source.Memory.Replacing()
	}
	s.readChoices(ctx, in)
	s.Plan = plan.Make(in, s.world)
	s.Notes = append(s.Notes, s.notes...)
	if s.writing && len(s.Problems) == 0 {
		s.findTwins(ctx)
	}
	return s.Prepared
}

// readChoices reads what a field that a workflow sets can become, for each object in which it is to change.
func (s *survey) readChoices(ctx context.Context, in *plan.Intent) {
	s.world.Choices = map[string]*value.Object{}
	for _, step := range in.Steps {
		e := step.Edit
		if e == nil || e.Base == nil || e.Edited == nil || s.world.Current[e.Key()] == nil {
			continue
		}
		for _, op := range s.world.Catalogs.Of(e.Ref).Updates {
			for _, arg := range op.Args {
				if arg.Options != nil && !value.Equal(e.Base.Get(arg.Name), e.Edited.Get(arg.Name)) {
					s.world.Choices[e.Key()], _ = s.sources[e.Connector].Reader().Choices(ctx, arg.Options, e.ID) // with none, the plan says so
				}
			}
		}
	}
}

// scrub returns o without the fields that still hold a placeholder.
func scrub(pending value.Pending, o *value.Object) *value.Object {
	if !pending.In(o) {
		return o
	}
	out := &value.Object{}
	for name, v := range o.All() {
		list, isList := v.([]any)
		if isList {
			var kept []any
			for _, item := range list {
				if line, ok := item.(*value.Object); ok {
					kept = append(kept, scrub(pending, line))
				} else if !pending.In(item) {
					kept = append(kept, item)
				}
			}
			v = append([]any{}, kept...)
		}
		if !pending.In(v) {
			out.Set(name, v)
		}
	}
	return out
}
