package apply

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/learned"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// This file is about writes that a connector accepted and that no read has shown:
// they were ignored, or its reads lag. Until that is clear, neither value can be built on.

// allowForDoubts keeps a read that may be stale from losing a change. Where an object
// still reads as it did before a recent write, setting the field back is sent although
// it seems to need no call, and an edit that builds on what was read is a problem.
func (s *survey) allowForDoubts(in *plan.Intent) *plan.Intent {
	out := *in
	out.Steps = slices.Clone(in.Steps)
	for i, step := range in.Steps {
		e := step.Edit
		if e == nil || e.Base == nil || e.Edited == nil || s.world.Current[e.Key()] == nil {
			continue
		}
		doubt, ok := s.sources[e.Connector].Memory.Doubt(e.Key())
		if ok && doubt.Stale == learned.Stamp(s.sources.Of(e.Ref), s.world.Current[e.Key()]) {
			out.Steps[i].Edit = s.rebase(e, doubt.Written)
		}
	}
	return &out
}

// rebase returns e as an edit of the fields that were written.
func (s *survey) rebase(e *plan.Edit, written *value.Object) *plan.Edit {
	rebased, current := *e, s.world.Current[e.Key()].Copy()
	rebased.Base = e.Base.Copy()
	for name, v := range written.All() {
		read, wanted := e.Base.Get(name), e.Edited.Get(name)
		changed := !value.Equal(read, wanted)
		switch kind := value.Kind(v); {
		case value.Equal(wanted, v):
			continue
		case kind == "array" || kind == "object": // these merge
		case changed && buildsOn(s.sources.Of(e.Ref).FieldNamed(name), wanted, read):
			s.problems = append(s.problems, value.Problem{
				Where: e.String(), What: plan.Quoted(name) + " still reads as it did before an earlier write, so an edit of it could undo that write",
				Fix: "wait until the write shows, or give it a whole new value",
			})
		case changed || slices.Contains(e.Assigned, name):
			rebased.Base.Set(name, v)
		}
		current.Set(name, v)
	}
	if !value.Equal(current, s.world.Current[e.Key()]) {
		s.assume(e.Ref, current)
		s.doubted[e.Key()] = true
	}
	return &rebased
}

// buildsOn reports whether a field's new value may have been worked out from the one that was read.
func buildsOn(f *catalog.Field, wanted, read any) bool {
	if f == nil || f.Schema.Enum() != nil {
		return false
	}
	text, isText := wanted.(string)
	source, _ := read.(string)
	return isText && text != "" && plan.BuiltOn(text, source) || value.Kind(wanted) == "number"
}

// noteDoubt remembers the fields that were written and still read as before.
func (r *run) noteDoubt(v *view) {
	written := &value.Object{}
	if before := r.Changes[v.change].Before; v.stale() && v.object != nil && v.accepted.Made != nil {
		for _, name := range plan.Differences(v.c, before, v.accepted.Made) {
			if now := v.object.Get(name); slices.Contains(plan.Writable(v.c), name) && !value.Equal(now, v.accepted.Made.Get(name)) {
				written.Set(name, v.accepted.Made.Get(name))
			}
		}
	}
	r.sources[v.ref.Connector].Memory.SetDoubt(v.ref.Key(), learned.Stamp(v.c, v.object), written)
}
