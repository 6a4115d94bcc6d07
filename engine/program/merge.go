package program

import (
	"mcpdelta/engine/value"
)

// A tracked object is brought up to date in place, so that what the program
// holds of it, such as `const labels = t.labels`, stays part of it.

// merge gives n what the host's new value adds to or changes in its old one,
// except where the program changed it. It returns the host's value from now on.
func (r *run) merge(o *owner, n *node, old, fresh *value.Object, kept map[string]bool) *value.Object {
	base := old.Copy()
	for key, now := range fresh.All() {
		was, had := old.Lookup(key)
		cell, has := n.fields.Lookup(key)
		base.Set(key, now)
		switch {
		case kept[key], had != has, had && value.Equal(was, now):
		case !had:
			n.fields.Set(key, now)
		case value.Equal(r.peek(cell), was):
			n.fields.Set(key, r.overwrite(o, cell, now))
		default:
			if inner := o.ownNode(cell); inner != nil && inner.fields != nil && old.Obj(key) != nil && fresh.Obj(key) != nil {
				r.merge(o, inner, old.Obj(key), fresh.Obj(key), nil)
			}
		}
	}
	return base
}

// ownNode returns the node in cell if it came in o and nothing else holds it.
// Any other is the program's own value, or another object's too, and is never overwritten.
func (o *owner) ownNode(cell any) *node {
	if n, ok := cell.(*node); ok && n.origin == o && len(n.owners) == 1 {
		return n
	}
	return nil
}

// overwrite returns the cell that holds fresh: the same one, where it can be.
func (r *run) overwrite(o *owner, cell, fresh any) any {
	n := o.ownNode(cell)
	if n == nil {
		if shared, ok := cell.(*node); ok && value.Equal(r.peek(shared), fresh) {
			return shared
		}
		return fresh
	}
	if fields, ok := fresh.(*value.Object); ok && n.fields != nil {
		r.overwriteFields(o, n, fields)
		return n
	}
	if items, ok := fresh.([]any); ok && n.fields == nil {
		r.overwriteItems(o, n, items)
		return n
	}
	o.retire(n)
	return fresh
}

func (r *run) overwriteFields(o *owner, n *node, fresh *value.Object) {
	fields := &value.Object{}
	for key, now := range fresh.All() {
		fields.Set(key, r.overwrite(o, n.fields.Get(key), now))
	}
	for key, cell := range n.fields.All() {
		if !fresh.Has(key) {
			o.retire(cell)
		}
	}
	n.fields = fields
}

// overwriteItems keeps each line that the program has reached on the line it
// was, wherever that is now. One that cannot be found again is retired.
func (r *run) overwriteItems(o *owner, n *node, fresh []any) {
	items, taken, next := append([]any{}, fresh...), make([]bool, len(fresh)), 0
	for _, cell := range n.items {
		line, ok := cell.(*node)
		if !ok {
			next++
			continue
		}
		was, found := r.peek(line), false
		for step := 0; step < len(fresh) && !found; step++ {
			if i := (next + step) % len(fresh); !taken[i] && sameLine(was, fresh[i]) {
				items[i], taken[i], next, found = r.overwrite(o, line, fresh[i]), true, i+1, true
			}
		}
		if !found {
			o.retire(line)
		}
	}
	n.items = items
}

// sameLine reports whether now is what became of the line was: it has the same
// id, or every plain field that was had.
func sameLine(was, now any) bool {
	before, wasObject := was.(*value.Object)
	after, isObject := now.(*value.Object)
	if !wasObject || !isObject {
		return value.Equal(was, now)
	}
	if id := before.Get("id"); id != nil {
		return value.Equal(id, after.Get("id"))
	}
	plain := 0
	for key, field := range before.All() {
		if kind := value.Kind(field); kind != "object" && kind != "array" {
			if plain++; !value.Equal(field, after.Get(key)) {
				return false
			}
		}
	}
	return plain > 0 || value.Equal(was, now)
}

// retire makes it an error to change what is no longer part of o.
func (o *owner) retire(cell any) {
	n := o.ownNode(cell)
	if n == nil || n.stale {
		return
	}
	n.stale = true
	for _, item := range n.items {
		o.retire(item)
	}
	for _, field := range n.fields.All() {
		o.retire(field)
	}
}
