package program

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"mcpdelta/engine/value"
)

// An owner is a tracked object or a copy: a tree of nodes whose changes matter.
type owner struct {
	name  string // the collection or the tool, as the program spells it
	root  *node
	base  any  // as the host last gave it
	dirty bool // changed since it was last reported

	// For a tracked object.
	handle, slot int
	unread       []string
	writable     []string
	assigned     []string        // since it was last reported
	kept         map[string]bool // every field assigned since it was last replaced
	changedAt    place           // where an object or a list was last put in it
	foreign      []foreign

	// For a copy.
	sent bool // a write carried it, or part of it, after it was changed
}

// A foreign is a value in a tracked object that cannot tell of its changes, such as a Date.
type foreign struct {
	object   *goja.Object
	reported any
}

func (o *owner) isTracked() bool { return o.handle > 0 }

func (o *owner) assign(key string) {
	if !slices.Contains(o.assigned, key) {
		o.assigned = append(o.assigned, key)
	}
	if o.kept == nil {
		o.kept = map[string]bool{}
	}
	o.kept[key] = true
}

// A tracker knows what has changed, so that a report costs what changed and not what was read.
type tracker struct {
	tracked     map[int]*owner
	dirty       []*owner // tracked objects, in the order of their first change
	watched     []*owner // those that hold a foreign
	dirtyCopies []*owner
}

func (t *tracker) markDirty(o *owner) {
	switch {
	case o.dirty:
	case o.isTracked():
		t.dirty = append(t.dirty, o)
	default:
		t.dirtyCopies = append(t.dirtyCopies, o)
	}
	o.dirty = true
}

func (r *run) plant(o *owner) goja.Value {
	o.root = r.newNode(o.base, &node{origin: o, owners: []*owner{o}})
	return o.root.object
}

// copyOf returns the answer of a read.
func (r *run) copyOf(answer any, tool string) goja.Value {
	switch answer.(type) {
	case *value.Object, []any:
		return r.plant(&owner{name: tool, base: answer})
	}
	return r.toJS(answer, nil)
}

// track returns the one object that stands for the handle, brought up to date.
func (r *run) track(from Object, collection string) goja.Value {
	if from.Value == nil {
		from.Value = &value.Object{}
	}
	o, known := r.tracked[from.Handle]
	switch {
	case !known:
		if r.tracked == nil {
			r.tracked = map[int]*owner{}
		}
		o = &owner{name: collection, handle: from.Handle, base: from.Value}
		r.tracked[from.Handle] = o
		r.plant(o)
	case from.Replace:
		r.overwriteFields(o, o.root, from.Value)
		o.base, o.kept = from.Value, nil
	default:
		o.base = r.merge(o, o.root, o.base.(*value.Object), from.Value, o.kept)
	}
	if o.name == "" { // a commit gave it before any collection did
		o.name = collection
	}
	o.unread, o.slot, o.writable = from.Unread, from.Slot, from.Writable
	if o.slot > 0 {
		r.placeholders.labels[o.slot] = o.name + ".create"
	}
	return o.root.object
}

// absentField returns what a field that the root of o lacks gives: mostly nil.
func (r *run) absentField(o *owner, key string) goja.Value {
	r.checkRead(o, key)
	if o.slot > 0 && !o.kept[key] && !slices.Contains(o.writable, key) && !r.probed(key) {
		return r.placeholder(o.slot, []string{key})
	}
	return nil
}

// checkRead keeps lines that were not read from passing for an empty list.
func (r *run) checkRead(o *owner, key string) {
	if slices.Contains(o.unread, key) && !o.root.fields.Has(key) {
		r.throw(o.name+": .all() does not give « "+key+" »", "get the whole object first: await "+o.name+".get(object)")
	}
}

// checkPut refuses at once, on its own line, a value that can never be sent.
// What is inside an object is checked when it is reported.
func (r *run) checkPut(o *owner, key string, cell any) {
	v, ok := cell.(goja.Value)
	if !ok {
		return
	}
	if object, ok := v.(*goja.Object); ok && unsendable(object) == nil {
		o.changedAt = r.here()
		return
	}
	x := exporter{r: r, subject: o.name + ": the new item"}
	if key != "" {
		x.subject = o.name + ": « " + key + " »"
	}
	x.value(v)
}

// takeEdits reports the tracked objects that may have changed. If one cannot be
// sent it throws, and all stay to be reported.
func (r *run) takeEdits() []Edit {
	for _, o := range r.watched {
		if !o.dirty && slices.ContainsFunc(o.foreign, func(f foreign) bool { return !value.Equal(f.reported, r.peek(f.object)) }) {
			r.markDirty(o)
		}
	}
	var edits []Edit
	for i := 0; i < len(r.dirty); i++ { // a toJSON method may change more
		o := r.dirty[i]
		o.foreign = o.foreign[:0]
		x := exporter{r: r, subject: o.name + ": the object", owner: o, sending: true}
		edits = append(edits, Edit{Handle: o.handle, Value: x.cell(o.root).(*value.Object), Assigned: o.assigned})
	}
	for _, o := range r.dirty {
		o.dirty, o.assigned = false, nil
	}
	r.dirty = r.dirty[:0]
	return edits
}

func (r *run) watchForeign(o *owner, f foreign) {
	if o.foreign == nil {
		r.watched = append(r.watched, o)
	}
	o.foreign = append(o.foreign, f)
}

// changedCopies names the reads whose answer was changed in vain. Sorting one is no change.
func (r *run) changedCopies() (tools []string) {
	for _, o := range r.dirtyCopies {
		if !o.sent && !slices.Contains(tools, o.name) && unordered(r.peek(o.root)) != unordered(o.base) {
			tools = append(tools, o.name)
		}
	}
	return tools
}

// unordered returns a fingerprint that ignores the order of lists.
func unordered(v any) string {
	var parts []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			parts = append(parts, unordered(item))
		}
	case *value.Object:
		for key, item := range v.All() {
			parts = append(parts, key+":"+unordered(item))
		}
	case value.Number:
		if v.Unsafe() { // moving it made it a string
			return value.Fingerprint(string(v))
		}
	}
	if parts == nil {
		return value.Fingerprint(v)
	}
	slices.Sort(parts)
	return "(" + strings.Join(parts, ",") + ")"
}
