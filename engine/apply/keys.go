package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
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
	creations := slices.DeleteFunc(slices.Clone(call.Effects), func(e resource.Effect) bool { return e.Slot == 0 })
	if len(creations) == 0 {
		return
	}
	c := r.createdKind(creations[0])
	for k, echo := range r.interpreter(creations[0].Change).Echoes(c, sent.Value.V, len(creations)) {
		if echo != nil && r.isEchoOf(c, creations[k], echo, len(creations) == 1) {
			r.answers[creations[k].Slot] = echo
		}
	}
}

// createdKind returns the collection, or the lines, that an effect creates in.
func (r *run) createdKind(e resource.Effect) *catalog.Collection {
	c, _ := plan.At(r.collection(e.Change), nil, e.Path)
	if e.Kind == resource.Add {
		return c.LinesIn(e.Field)
	}
	return c
}

// isEchoOf reports whether part of an answer is the new object or line, and not,
// say, the parent of that line. The caller holds r.mu.
func (r *run) isEchoOf(c *catalog.Collection, e resource.Effect, echo *value.Object, alone bool) bool {
	if plan.Resembles(c, scrub(r.Pending, e.Object()), echo) {
		return true
	}
	if !alone || e.Kind == resource.Create {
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
func (r *run) arguments(ctx context.Context, call *resource.Call) (*value.Object, error) {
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
	resolved, err := r.sources[call.Connector].Fill(call.Tool, call.Args, r.Pending, func(slot int, path []string) (any, error) { return r.lookup(ctx, slot, path) })
	if err != nil {
		return nil, err
	}
	tool := r.sources[call.Connector].Catalog.Tool(call.Tool)
	args := coerced(tool.Input, resolved).(*value.Object)
	// What the planner let through, with the placeholders in it, is no fault now.
	if faults := tool.Check(args, ""); len(faults) > len(tool.Check(call.Args, r.Pending)) {
		return nil, fmt.Errorf("with the results of the earlier writes filled in: %s", strings.Join(faults, "; "))
	}
	return args, nil
}

// readRevision reads the revision that the earlier calls left on an object. It fails if the
// new one would let the call overwrite someone else's change, which the old one was to prevent.
func (r *run) readRevision(ctx context.Context, e resource.Effect) error {
	change, c := r.Changes[e.Change], r.collection(e.Change)
	if first := r.effects[e.Change][0]; first.Kind == resource.Create && r.Pending.In(r.fill(change.ID)) {
		r.locate(ctx, first, nil)
	}
	ref, expected := change.Ref, r.replay(e.Change, change.Before, wasMade)
	ref.ID = r.fillObject(ref.ID)
	ref = ref.Of(c, expected)
	got := reading{err: errKeyUnknown}
	if !r.Pending.In(ref.ID) {
		got = newSurvey(r.sources, false).current(ctx, []resource.Ref{ref})[ref.Key()]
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
	return catalog.Coerce(schema, v)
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
	i := max(0, slices.IndexFunc(r.Calls, func(call *resource.Call) bool { return call.Slot == slot }))
	if effects := r.Calls[i].Effects; len(effects) == 1 {
		return placedEffect{effects[0], i}, i
	}
	return placedEffect{}, i
}

func (r *run) found(slot int, o *value.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers[slot] = o
}

func (r *run) filledPath(path []resource.Hop) []resource.Hop {
	filled := slices.Clone(path)
	for i := range filled {
		filled[i].Key = r.fillObject(filled[i].Key)
	}
	return filled
}
