package apply

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// This file fills placeholders: it learns the keys that the service gives to
// new objects and lines, from its answers or else by reading.

// answered takes in what became of a call.
func (r *run) answered(i int, sent Sent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent[i] = sent
	if sent.State != Made {
		return
	}
	call := r.Calls[i]
	if call.AsIs() {
		r.answers[call.Slot] = sent.Value.V
	}
	creations := slices.DeleteFunc(slices.Clone(call.Effects), func(e plan.Effect) bool { return e.Slot == 0 })
	if len(creations) == 0 {
		return
	}
	c := r.createdKind(creations[0])
	for k, echo := range objects.Created(c, sent.Value.V, len(creations)) {
		if echo != nil && r.isEchoOf(c, creations[k], echo, len(creations) == 1) {
			r.answers[creations[k].Slot] = echo
		}
	}
}

// createdKind returns the collection, or the lines, that an effect creates in.
func (r *run) createdKind(e plan.Effect) *catalog.Collection {
	c, _ := plan.At(r.collection(e.Change), nil, e.Path)
	if e.Kind == plan.Add {
		return c.LinesIn(e.Field)
	}
	return c
}

// isEchoOf reports whether part of an answer is the new object or line, and not,
// say, the parent of that line. The caller holds r.mu.
func (r *run) isEchoOf(c *catalog.Collection, e plan.Effect, echo *value.Object, alone bool) bool {
	if plan.Resembles(c, scrub(r.Pending, e.Object()), echo) {
		return true
	}
	if !alone || e.Kind == plan.Create {
		return alone
	}
	isParent := echo.Has(e.Field)
	value.Walk(r.Changes[e.Change].ID, func(part any) {
		isParent = isParent || len(c.Key) > 0 && value.Text(echo.Get(c.Key[0].Name)) == value.Text(part)
	})
	return !isParent
}

// known returns what a placeholder stands for, if an answer or a read has told.
func (r *run) known(slot int, path []string) (any, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if answer, ok := r.answers[slot]; ok {
		if v, ok := value.At(answer, path...); ok {
			return v, true
		}
	}
	if e, ok := r.creations[slot]; ok && r.sent[e.call].State == Made {
		v, ok := value.At(e.Value.V, path...)
		return v, ok && !r.Pending.In(v)
	}
	return nil, false
}

// fill returns v with the placeholders that are known replaced, and the others as they are.
func (r *run) fill(v any) any {
	filled, err := r.Pending.Resolve(v, func(slot int, path []string) (any, error) {
		if v, ok := r.known(slot, path); ok {
			return v, nil
		}
		return r.Pending.Token(slot, path...), nil
	})
	if err != nil {
		return v
	}
	return filled
}

func (r *run) fillObject(o *value.Object) *value.Object { return r.fill(o).(*value.Object) }

// arguments returns a call's arguments as they are sent. It fails rather than send a placeholder as text.
func (r *run) arguments(ctx context.Context, call *plan.Call) (*value.Object, error) {
	if !r.Pending.In(call.Args) {
		return call.Args, nil
	}
	for _, e := range call.Effects {
		if e.Revision == nil {
			continue
		}
		if err := r.readRevision(ctx, e); err != nil {
			return nil, err
		}
	}
	resolved, err := r.Pending.Resolve(call.Args, func(slot int, path []string) (any, error) { return r.lookup(ctx, slot, path) })
	if err != nil {
		return nil, err
	}
	tool := r.catalogs[call.Connector].Tool(call.Tool)
	args := coerced(tool.Input, resolved).(*value.Object)
	// What the planner let through, with the placeholders in it, is no fault now.
	if faults := tool.Check(args, ""); len(faults) > len(tool.Check(call.Args, r.Pending)) {
		return nil, fmt.Errorf("with the results of the earlier writes filled in: %s", strings.Join(faults, "; "))
	}
	return args, nil
}

// readRevision reads the revision that the earlier calls left on an object. It fails if the
// new one would let the call overwrite someone else's change, which the old one was to prevent.
func (r *run) readRevision(ctx context.Context, e plan.Effect) error {
	change, c := r.Changes[e.Change], r.collection(e.Change)
	if first := r.effects[e.Change][0]; first.Kind == plan.Create && r.Pending.In(r.fill(change.ID)) {
		r.locate(ctx, first, nil)
	}
	ref, expected := change.Ref, r.replay(e.Change, change.Before, wasMade)
	ref.ID = r.fillObject(ref.ID)
	ref = ref.Of(c, expected)
	got := reading{err: errKeyUnknown}
	if !r.Pending.In(ref.ID) {
		got = newSurvey(r.sources, false).current(ctx, []plan.Ref{ref})[ref.Key()]
	}
	if got.err != nil {
		return fmt.Errorf("its %s could not be read again: %w", e.Revision.Name, got.err)
	}
	e.Path = r.filledPath(e.Path)
	if plan.Disturbs(c, e, change.Before, got.object) && plan.Disturbs(c, e, expected, got.object) {
		return fmt.Errorf("%s changed while the task was running", ref)
	}
	_, holder := plan.At(c, got.object, r.filledPath(e.Revision.Path))
	revision := e.Revision.In(holder)
	if revision == nil {
		return fmt.Errorf("a read of %s does not show its %s", ref, e.Revision.Name)
	}
	r.found(e.Revision.Slot, value.Of(e.Revision.Name, revision))
	return nil
}

// coerced spells each key in v as a number or a string, as the schema takes it.
func coerced(schema *catalog.Schema, v any) any {
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = coerced(schema.Items(), item)
		}
		return out
	case *value.Object:
		out := &value.Object{}
		for name, item := range v.All() {
			out.Set(name, coerced(schema.Prop(name), item))
		}
		return out
	}
	return plan.Coerce(schema, v)
}

// lookup is known, but reads the new object if its answer does not tell.
func (r *run) lookup(ctx context.Context, slot int, path []string) (any, error) {
	if v, ok := r.known(slot, path); ok {
		return v, nil
	}
	made, call := r.creationBehind(slot)
	if made.Slot > 0 {
		r.locate(ctx, made, nil)
		if v, ok := r.known(made.Slot, path); ok {
			return v, nil
		}
	}
	what := "the answer of " + r.Calls[call].Tool + " has no " + strings.Join(path, ".")
	r.mu.Lock()
	defer r.mu.Unlock()
	if o, ok := r.sent[call].Value.V.(*value.Object); ok && o.Len() > 0 {
		what += " (it has " + strings.Join(o.Keys(), ", ") + ")"
	}
	return nil, fmt.Errorf("%s", what)
}

// creationBehind returns the call that fills a slot, and the one thing that it creates, if there is one.
func (r *run) creationBehind(slot int) (placedEffect, int) {
	if e, ok := r.creations[slot]; ok {
		return e, e.call
	}
	i := max(0, slices.IndexFunc(r.Calls, func(call *plan.Call) bool { return call.Slot == slot }))
	if effects := r.Calls[i].Effects; len(effects) == 1 {
		return placedEffect{effects[0], i}, i
	}
	return placedEffect{}, i
}

// locate finds by reading what a creation made. It reports whether the read
// settles the matter: it was found, or is shown not to be there. reader may be nil.
func (r *run) locate(ctx context.Context, e placedEffect, reader *objects.Reader) (settled bool) {
	change := r.Changes[e.Change]
	ref := change.Ref
	ref.ID = r.fillObject(ref.ID)
	if reader == nil {
		var err error
		if reader, err = r.sources[ref.Connector].Fresh(ctx); err != nil {
			return false
		}
	}
	if e.Kind == plan.Create && r.Pending.In(ref.ID) {
		return r.locateObject(ctx, e, ref, reader)
	}
	got := readAll(ctx, reader, []plan.Ref{ref})[ref.Key()]
	if got.object == nil {
		return got.err == nil
	}
	if e.Kind == plan.Create {
		r.found(e.Slot, got.object)
		return true
	}
	path, c := r.filledPath(e.Path), r.createdKind(e.Effect)
	_, before := plan.At(r.collection(e.Change), change.Before, path)
	_, parent := plan.At(r.collection(e.Change), got.object, path)
	taken := slices.Clone(before.List(e.Field))
	for _, other := range r.effects[e.Change] {
		if other.Kind == plan.Add && other.Field == e.Field && value.Equal(pathValue(r.filledPath(other.Path)), pathValue(path)) {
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

func pathValue(path []plan.Hop) any {
	keys := make([]any, len(path))
	for i, hop := range path {
		keys[i] = hop.Key
	}
	return keys
}

// locateObject looks for a new object in its list. A look-alike is the task's
// own if it was not there before, or if the answer mentions its key.
func (r *run) locateObject(ctx context.Context, e placedEffect, ref plan.Ref, reader *objects.Reader) (settled bool) {
	c, twins := r.collection(e.Change), r.Changes[e.Change].Twins
	sent := scrub(r.Pending, r.fillObject(e.Object()))
	listing, err := reader.Everything(ctx, c, sent)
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
		if ref.ID = o.ID; plan.Resembles(c, sent, o.Value) && !slices.Contains(taken, ref.Key()) && (twins != nil || r.mentions(e.call, c, ref)) {
			r.found(e.Slot, o.ID)
			return true
		}
	}
	return twins != nil && listing.Doubt == ""
}

// keyInProse matches the key in an answer such as: Created page "A" (ID: 101).
var keyInProse = regexp.MustCompile(`(?i)(?:\b(?:id|key|number)\b["':= ]+|#)([\w-]+)`)

// mentioned reads the objects whose keys the prose answer to a create gives, for a collection that can't be listed.
func (r *run) mentioned(ctx context.Context, call int, c *catalog.Collection, id *value.Object, reader *objects.Reader) *objects.Listing {
	const most = 3
	r.mu.Lock()
	said, _ := r.sent[call].Value.V.(string)
	r.mu.Unlock()
	listing := &objects.Listing{Doubt: "it has no list"}
	for _, found := range keyInProse.FindAllStringSubmatch(said, most) {
		part, candidate := c.Key[len(c.Key)-1], id.Copy()
		if candidate.Set(part.Name, plan.Coerce(part.Schema, found[1])); c.Get == nil || r.Pending.In(candidate) {
			break
		}
		if o, _ := reader.Get(ctx, c, candidate); o != nil { // a word that is no key finds nothing
			listing.Objects = append(listing.Objects, o)
		}
	}
	return listing
}

// mentions reports whether the answer to a call holds an object's key as a word.
func (r *run) mentions(call int, c *catalog.Collection, ref plan.Ref) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := value.Text(ref.ID.Get(c.Key[len(c.Key)-1].Name))
	return regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(key) + `($|[^\w-])`).MatchString(value.Text(r.sent[call].Value.V))
}

func (r *run) found(slot int, o *value.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers[slot] = o
}

func (r *run) filledPath(path []plan.Hop) []plan.Hop {
	filled := slices.Clone(path)
	for i := range filled {
		filled[i].Key = r.fillObject(filled[i].Key)
	}
	return filled
}
