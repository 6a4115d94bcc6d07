package apply

import (
	"context"
	"regexp"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file finds a new object or line by reading, where the answer to its create does not give its key.

// locate finds by reading what a creation made. It reports whether the read
// settles the matter: it was found, or is shown not to be there. reader may be nil.
func (r *run) locate(ctx context.Context, e placedEffect, reader *resource.Reader) (settled bool) {
	change := r.Changes[e.Change]
	ref := change.Ref
	ref.ID = r.fillObject(ref.ID)
	if reader == nil {
		var err error
		if reader, err = r.sources[ref.Connector].Fresh(ctx); err != nil {
			return false
		}
	}
	if e.Kind == resource.Create && r.Pending.In(ref.ID) {
		return r.locateObject(ctx, e, ref, reader)
	}
	got := readAll(ctx, reader, []resource.Ref{ref})[ref.Key()]
	if got.object == nil {
		return got.err == nil
	}
	if e.Kind == resource.Create {
		r.found(e.Slot, got.object)
		return true
	}
	path, c := r.filledPath(e.Path), r.createdKind(e.Effect)
	_, before := plan.At(r.collection(e.Change), change.Before, path)
	_, parent := plan.At(r.collection(e.Change), got.object, path)
	taken := slices.Clone(before.List(e.Field))
	for _, other := range r.effects[e.Change] {
		if other.Kind == resource.Add && other.Field == e.Field && value.Equal(pathValue(r.filledPath(other.Path)), pathValue(path)) {
			taken = append(taken, r.fill(other.Value.V))
		}
	}
	for _, line := range parent.List(e.Field) {
		if line, ok := line.(*value.Object); ok && !plan.Among(c, taken, line) && plan.Resembles(c, scrub(r.Pending, r.fillObject(e.Object())), line) {
			r.found(e.Slot, line)
			break
		}
	}
	return true
}

func pathValue(path []resource.Hop) any {
	keys := make([]any, len(path))
	for i, hop := range path {
		keys[i] = hop.Key
	}
	return keys
}

// locateObject looks for a new object in its list. A look-alike is the task's
// own if it was not there before, or if the answer mentions its key.
func (r *run) locateObject(ctx context.Context, e placedEffect, ref resource.Ref, reader *resource.Reader) (settled bool) {
	c, twins := r.collection(e.Change), r.Changes[e.Change].Twins
	if sent := r.sent[e.call]; c.Verbatim && sent.Seen != nil {
		return !sent.MayLand // its call was watched, which would have shown it
	}
	sent := scrub(r.Pending, r.fillObject(e.Object()))
	listing, err := everything(ctx, reader, c.Name, sent)
	if err != nil {
		listing = r.mentioned(ctx, e.call, c, ref.ID, reader)
	}
	taken := slices.Clone(twins)
	for _, other := range r.Changes {
		sibling := other.Ref
		sibling.ID = r.fillObject(other.ID)
		taken = append(taken, sibling.Key())
	}
	for _, o := range listing.Objects {
		ref.ID = o.ID
		if slices.Contains(taken, ref.Key()) {
			continue
		}
		resembles := plan.Resembles(c, sent, o.Value)
		if resembles && twins != nil {
			r.found(e.Slot, o.ID)
			return true
		}
		// A copy is sent no field, and a list may show none that was sent.
		appeared := twins != nil && r.isNew(ref) && plan.Within(sent, o.Value, plan.Pick(o.Value, plan.Writable(c)).Keys(), plan.Alike)
		if (resembles || appeared) && r.mentions(e.call, c, ref) {
			r.found(e.Slot, o.ID)
			return true
		}
	}
	return twins != nil && listing.Doubt == ""
}

// isNew reports whether the lists that were read before the task lacked an object. A recovery has none.
func (r *run) isNew(ref resource.Ref) bool { return r.listed != nil && r.listed[ref.Key()] == nil }

// keyInProse matches the key in an answer such as: Created page "A" (ID: 101).
var keyInProse = regexp.MustCompile(`(?i)(?:\b(?:id|key|number)\b["':= ]+|#)([\w-]+)`)

// mentioned reads the objects whose keys the prose answer to a create gives, for a collection that can't be listed.
func (r *run) mentioned(ctx context.Context, call int, c *catalog.Collection, id *value.Object, reader *resource.Reader) *resource.Listing {
	const most = 3
	r.mu.Lock()
	said, _ := r.sent[call].Value.V.(string)
	r.mu.Unlock()
	listing := &resource.Listing{Doubt: "it has no list"}
	for _, found := range keyInProse.FindAllStringSubmatch(said, most) {
		part, candidate := c.Key[len(c.Key)-1], id.Copy()
		if candidate.Set(part.Name, catalog.Coerce(part.Schema, found[1])); c.Get == nil || r.Pending.In(candidate) {
			break
		}
		got := readType(ctx, reader, reader.Type(c.Name), []resource.Ref{{ID: candidate}})[0]
		if got.object != nil { // a word that is no key finds nothing
			listing.Add(&resource.Object{ID: candidate, Value: got.object})
		}
	}
	return listing
}

// mentions reports whether the answer to a call holds an object's key as a word.
func (r *run) mentions(call int, c *catalog.Collection, ref resource.Ref) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return plan.Mentions(r.sent[call].Value.V, ref.ID.Get(c.Key[len(c.Key)-1].Name))
}
