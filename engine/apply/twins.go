package apply

import (
	"context"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// This file tells a new object whose key the service gives from those that were
// there before. The answer to its create may be lost, or may be an older object
// with the same name. Taking that one for the task's would let an undo delete it.

// findTwins notes what is listed before each such create, and what already looks like its object.
func (s *survey) findTwins(ctx context.Context) {
	glances, noted := map[string]*objects.Reader{}, map[*objects.Listing]bool{}
	for _, call := range s.Calls {
		for _, e := range call.Effects {
			change := s.Changes[e.Change]
			c := s.world.Catalogs.Of(change.Ref)
			if e.Kind != plan.Create || !s.Pending.In(change.ID) || c.List == nil || c.Delete == nil {
				continue
			}
			if slices.ContainsFunc(c.Scope, func(part *catalog.Field) bool { return s.Pending.In(change.ID.Get(part.Name)) }) {
				change.Twins = []string{} // nothing is in a scope that is new itself
				continue
			}
			if glances[call.Connector] == nil {
				glances[call.Connector] = s.sources[call.Connector].Glance()
			}
			sent := scrub(s.Pending, e.Object())
			listing, err := glances[call.Connector].Everything(ctx, c, sent)
			if err != nil {
				continue
			}
			if !noted[listing] {
				noted[listing] = true
				s.noteListed(change.Ref, listing)
			}
			if listing.Doubt == "" {
				change.Twins = twinsOf(c, change.Ref, sent, listing)
			}
		}
	}
	for _, change := range s.Changes {
		if change.After == nil {
			delete(s.listed, change.Key()) // the service may give its key again
		}
	}
}

func (s *survey) noteListed(ref plan.Ref, listing *objects.Listing) {
	for _, o := range listing.Objects {
		ref.ID = o.ID
		s.listed[ref.Key()] = o.Value
	}
}

// twinsOf returns the Keys of the listed objects that look like sent, or have its title.
func twinsOf(c *catalog.Collection, ref plan.Ref, sent *value.Object, listing *objects.Listing) []string {
	keys, title := []string{}, value.Of(c.Title, sent.Get(c.Title))
	for _, o := range listing.Objects {
		if ref.ID = o.ID; plan.Resembles(c, sent, o.Value) || sent.Has(c.Title) && plan.Resembles(c, title, o.Value) {
			keys = append(keys, ref.Key())
		}
	}
	return keys
}

// existed reports whether a create has answered with an object that was there before.
func (r *run) existed(v *view) bool {
	change := r.Changes[v.change]
	return r.Pending.In(change.ID) && (r.listed[v.ref.Key()] != nil || slices.Contains(change.Twins, v.ref.Key()))
}

// overwritten returns such an object as it was, if the task's calls changed fields
// that its list had shown, and else nil.
func (r *run) overwritten(v *view) *value.Object {
	sent, before := r.replay(v.change, v.object, wasSent), v.object.Copy()
	for name, old := range r.listed[v.ref.Key()].All() {
		if sent.Has(name) && v.object.Has(name) && plan.Resembles(v.c, value.Of(name, sent.Get(name)), v.object) {
			before.Set(name, old)
		}
	}
	if v.object == nil || !plan.Differ(v.c, before, v.object) {
		return nil
	}
	return before
}

// unlessMerged returns e, or if it adds a line and was answered with one that was there
// before, the update of that line which result shows. earlier holds the effects before it.
func (r *run) unlessMerged(e plan.Effect, earlier []plan.Effect, result *value.Object) plan.Effect {
	if e.Kind != plan.Add || e.Slot == 0 || slices.ContainsFunc(earlier, func(other plan.Effect) bool { return other.Kind == plan.Remove }) {
		return e
	}
	c, path := r.collection(e.Change), append(slices.Clip(e.Path), plan.Hop{Field: e.Field, Key: e.Object()})
	lines, old := plan.At(c, r.Changes[e.Change].Before, path)
	if old == nil || len(lines.Key) == 0 {
		return e
	}
	r.note("a new " + lines.Name + " went into one that was there before, so an undo does not remove it")
	_, now := plan.At(c, result, path)
	fields := &value.Object{}
	for _, name := range plan.Writable(lines) {
		if now.Has(name) && e.Object().Has(name) {
			fields.Set(name, now.Get(name))
		}
	}
	return plan.Effect{Change: e.Change, Kind: plan.Set, Path: path, Value: value.Box{V: fields}}
}
