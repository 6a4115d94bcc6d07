package script

import (
	"slices"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/program"
	"mcpdelta/engine/report"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// A tracked is an object that a program holds. The host's lock guards it.
type tracked struct {
	handle int
	at     collection
	ref    resource.Ref

	given    *value.Object // as the connector gave it
	base     *value.Object // as of the last step of the intent that changed it; nil for a new one
	current  *value.Object // as the program has it
	assigned []string
	listed   *value.Object // as a list that shows only part of it last did
	readAt   time.Time

	slot     int  // above zero for a new object, until it is committed
	whole    bool // it came with its lines
	outdated bool // a commit has passed since it was read
	deleted  bool
	queued   bool // it is in host.changed
	gone     bool // its delete is in the intent
}

func (h *host) add(c collection, id *value.Object) *tracked {
	t := &tracked{handle: len(h.objects) + 1, at: c, ref: c.ref(id)}
	h.objects = append(h.objects, t)
	h.byRef[t.ref.Key()] = t
	return t
}

// track returns the one tracked object for what was read. If the program already
// holds it, it gains what is new, except where the program changed it.
func (h *host) track(c collection, o *resource.Object, whole bool) *tracked {
	state := o.Value
	if whole {
		state = withEmptyLists(c.Collection, state)
	}
	h.given.Object(c.ref(o.ID), o)
	t := h.byRef[c.ref(o.ID).Key()]
	switch {
	case t == nil:
		t = h.add(c, o.ID)
		t.given, t.base, t.current, t.whole = state, state, state, whole
	case t.deleted || t.slot > 0:
	case whole || !t.whole:
		t.refresh(state)
		t.whole, t.outdated = whole, false
	case t.listed != nil && !value.Equal(t.listed, state): // a list may cut what get gave whole, so only what it shows changed counts
		t.refresh(plan.Pick(state, slices.DeleteFunc(state.Keys(), func(name string) bool { return plan.Untouched(t.listed, state, name) })))
		t.outdated = true
	}
	if whole {
		t.readAt = time.Now()
	} else {
		t.listed = state
	}
	return t
}

// refresh takes in the fields that were read, apart from those that the program has changed.
func (t *tracked) refresh(read *value.Object) {
	given, base, current := t.given.Copy(), t.base.Copy(), t.current.Copy()
	for name, v := range read.All() {
		if plan.Untouched(t.given, t.current, name) {
			given.Set(name, v)
			base.Set(name, v)
			current.Set(name, v)
		}
	}
	t.given, t.base, t.current = given, base, current
}

// withEmptyLists returns o with an empty list for each list that it lacks, so that a program can push onto it.
func withEmptyLists(c *catalog.Collection, o *value.Object) *value.Object {
	o = o.Copy()
	for _, f := range c.Fields {
		if !o.Has(f.Name) && f.Schema.Is("array") {
			o.Set(f.Name, []any{})
		}
	}
	for _, lines := range c.Lines {
		list := append([]any{}, o.List(lines.Field)...)
		for i, line := range list {
			if line, ok := line.(*value.Object); ok {
				list[i] = withEmptyLists(lines, line)
			}
		}
		o.Set(lines.Field, list)
	}
	return o
}

func (t *tracked) object() program.Object {
	o := program.Object{Handle: t.handle, Value: t.current, Slot: t.slot}
	if t.slot > 0 {
		o.Writable = plan.Writable(t.at.Collection)
	}
	if body := t.at.Body; body != "" && !t.whole && !t.current.Has(body) {
		o.Unread = append(o.Unread, body)
	}
	for _, lines := range t.at.Lines {
		if !t.current.Has(lines.Field) {
			o.Unread = append(o.Unread, lines.Field)
		}
	}
	return o
}

func (h *host) touch(t *tracked) {
	if !t.queued {
		t.queued, h.changed = true, append(h.changed, t)
		h.queued.noteEdit(t)
	}
}

// takeEdits takes in what the program has done to its objects.
func (h *host) takeEdits(edits []program.Edit) {
	for _, edit := range edits {
		if edit.Handle < 1 || edit.Handle > len(h.objects) {
			continue
		}
		t := h.objects[edit.Handle-1]
		t.current = h.exact(t.at.Collection, edit.Value, t.current)
		t.assigned = append(t.assigned, edit.Assigned...)
		h.Secrets.Collect(t.current)
		h.touch(t)
	}
}

// exact returns an object from the program with what JavaScript loses put back, from its origin and its schemas.
func (h *host) exact(c *catalog.Collection, o, origin *value.Object) *value.Object {
	o = value.Restore(o, origin).(*value.Object)
	for _, f := range slices.Concat(c.Parts(), c.Fields) {
		if v, ok := o.Lookup(f.Name); ok && !value.Equal(v, origin.Get(f.Name)) {
			o.Set(f.Name, value.Restore(f.Schema.Exact(v, h.WasNumber), origin.Get(f.Name)))
		}
	}
	for _, lines := range c.Lines {
		list, old := o.List(lines.Field), origin.List(lines.Field)
		for i, line := range list {
			if i < len(old) && value.Equal(line, old[i]) {
				continue
			}
			if object, ok := line.(*value.Object); ok && lines.Item == nil {
				list[i] = h.exact(lines, object, nil)
			} else {
				list[i] = lines.Item.Exact(line, h.WasNumber)
			}
		}
	}
	return o
}

// closeChanges puts the changes to objects so far into the intent, ahead of whatever comes next.
func (h *host) closeChanges() {
	if h.writes > 0 || len(h.changed) > 0 {
		h.intent.Excerpts = h.given.All()
	}
	for _, t := range h.changed {
		edit := &plan.Edit{Ref: t.ref, Base: t.base, Edited: t.current, Partial: !t.whole, Assigned: t.assigned}
		isNew := t.slot > 0 && t.base == nil
		t.queued, t.assigned = false, nil
		switch _, doubted := t.at.source.Memory.Doubt(t.ref.Key()); {
		case t.gone || t.deleted && isNew:
			continue
		case t.deleted:
			edit.Edited, t.gone = nil, true
		case isNew:
			edit.Slot, edit.ID, edit.Edited = t.slot, nil, withoutEmptyLists(t.current)
			_, edit.Vacated = h.queued.changes(pathsOf(t.at, t.ref.ID), true)
		case value.Equal(t.base, t.current) && !doubted:
			continue
		}
		h.intent.Add(t.at.Collection, edit)
		t.ref, t.base = edit.Ref, t.current
	}
	h.changed = nil
}

// withoutEmptyLists leaves out of a new object the lists that the program left empty, so that only what it gave is sent.
func withoutEmptyLists(o *value.Object) *value.Object {
	out := &value.Object{}
	for name, v := range o.All() {
		if list, ok := v.([]any); !ok || len(list) > 0 {
			out.Set(name, v)
		}
	}
	return out
}

// afterCommit brings the tracked objects up to what a commit left, and returns those that are now different.
func (h *host) afterCommit(commit *txn.Result) []program.Object {
	results := map[string]*value.Object{}
	if commit.Run != nil {
		for _, record := range commit.Run.Records {
			results[record.Key()] = record.After
			if record.Unconfirmed {
				results[record.Key()] = record.Made
			}
		}
	}
	var different []program.Object
	clear(h.byRef)
	for _, t := range h.objects {
		if t.deleted {
			continue
		}
		t.ref.ID, _ = report.Fill(commit, h.intent.Pending, t.ref.ID).(*value.Object)
		result, changed := results[t.ref.Key()]
		if made, ok := results[t.ref.Newcomer().Key()]; ok && t.slot > 0 {
			result, changed = made, true
		}
		switch {
		case changed && result == nil:
			t.deleted, t.gone = true, true
			continue
		case changed:
			t.current, t.whole = withEmptyLists(t.at.Collection, result), true
			t.ref = t.ref.Of(t.at.Collection, result)
		default:
			t.current, _ = report.Fill(commit, h.intent.Pending, t.current).(*value.Object)
		}
		if changed || t.slot > 0 {
			t.slot = 0
			o := t.object()
			o.Replace = true
			different = append(different, o)
		}
		t.given, t.base, t.outdated, t.readAt = t.current, t.current, !changed, time.Now()
		h.byRef[t.ref.Key()] = t
	}
	return different
}
