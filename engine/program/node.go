package program

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"

	"mcpdelta/engine/value"
)

// A node is an object or a list whose contents live in Go, and which the
// program sees as plain data. That keeps untouched values exact, converts only
// what is read, and tells the node's owners of every change.
//
// Each cell, a field or an item, holds a value as the host sent it, a *node, or
// a goja.Value that the program put there. A placeholder is held as its token.
type node struct {
	r      *run
	object *goja.Object
	fields *value.Object // nil for a list
	items  []any

	origin *owner   // the tracked object or copy that it came in; nil if the program made it
	owners []*owner // all that hold it; shared between nodes, so never changed in place
	stale  bool     // a commit left it out of its object
}

type (
	objectView struct{ *node }
	listView   struct{ *node }
)

var (
	objectViewType = reflect.TypeFor[objectView]()
	listViewType   = reflect.TypeFor[listView]()
)

// nodeOf returns the node behind v, or nil.
func nodeOf(v goja.Value) *node {
	if o, ok := v.(*goja.Object); ok {
		switch o.ExportType() {
		case objectViewType:
			return o.Export().(objectView).node
		case listViewType:
			return o.Export().(listView).node
		}
	}
	return nil
}

// newNode returns a node for an object or a list of cells, held by whoever holds parent.
func (r *run) newNode(cells any, parent *node) *node {
	n := &node{r: r}
	if parent != nil {
		n.origin, n.owners, n.stale = parent.origin, parent.owners, parent.stale
	}
	if fields, ok := cells.(*value.Object); ok {
		n.fields, n.object = fields.Copy(), r.rt.NewDynamicObject(objectView{n})
	} else {
		n.items, n.object = slices.Clone(cells.([]any)), r.rt.NewDynamicArray(listView{n})
	}
	return n
}

func (n *node) isRoot() bool { return n.origin != nil && n.origin.root == n }

// toJS returns what the program sees of a cell.
func (r *run) toJS(cell any, parent *node) goja.Value {
	v, _ := r.open(cell, parent)
	return v
}

// open is toJS, and also returns what the cell should hold from now on, or nil to leave it.
func (r *run) open(cell any, parent *node) (v goja.Value, keep any) {
	switch cell := cell.(type) {
	case *node:
		return cell.object, nil
	case goja.Value:
		return cell, nil
	case *value.Object, []any:
		n := r.newNode(cell, parent)
		return n.object, n
	case string:
		if r.job.Pending.In(cell) {
			return r.tokensToJS(cell), nil
		}
		v = r.stringToJS(cell)
		return v, v
	case value.Number:
		if cell.Unsafe() {
			return r.rt.ToValue(string(cell)), nil
		}
		return r.rt.ToValue(cell.Float()), nil
	case bool:
		return r.rt.ToValue(cell), nil
	}
	return goja.Null(), nil
}

// cellFor returns what a cell holds for a value of the program.
func (r *run) cellFor(v goja.Value) any {
	if v == nil {
		return goja.Undefined()
	}
	if n := nodeOf(v); n != nil {
		return n
	}
	if p := r.placeholders.of(v); p != nil {
		return p.token
	}
	return v
}

// put returns the cell for v, which the program is putting under key, and tells the owners.
func (n *node) put(key string, v goja.Value) any {
	cell := n.r.cellFor(v)
	if i := slices.IndexFunc(n.owners, (*owner).isTracked); i >= 0 {
		n.r.checkPut(n.owners[i], key, cell)
	}
	n.changed()
	return cell
}

func (n *node) changed() {
	if n.stale {
		n.r.throw("this part of "+n.origin.name+" is from before world.commit(), so changing it would change nothing",
			"reach it again from its object")
	}
	for _, o := range n.owners {
		n.r.markDirty(o)
	}
}

func (n objectView) Get(key string) goja.Value {
	cell, ok := n.fields.Lookup(key)
	if !ok {
		if n.isRoot() {
			return n.r.absentField(n.origin, key)
		}
		return nil
	}
	v, keep := n.r.open(cell, n.node)
	if keep != nil {
		n.fields.Set(key, keep)
	}
	return v
}

func (n objectView) Set(key string, v goja.Value) bool {
	n.assigning(key)
	n.fields.Set(key, n.put(key, v))
	return true
}

func (n objectView) Delete(key string) bool {
	n.assigning(key)
	n.changed()
	n.fields.Delete(key)
	return true
}

func (n objectView) assigning(key string) {
	if n.isRoot() && n.origin.isTracked() {
		n.r.checkRead(n.origin, key)
		n.origin.assign(key)
	}
}

func (n objectView) Has(key string) bool { return n.fields.Has(key) }

func (n objectView) Keys() []string { return n.fields.Keys() }

func (n listView) Len() int { return len(n.items) }

func (n listView) Get(i int) goja.Value {
	if i < 0 || i >= len(n.items) {
		return goja.Undefined()
	}
	v, keep := n.r.open(n.items[i], n.node)
	if keep != nil {
		n.items[i] = keep
	}
	return v
}

func (n listView) Set(i int, v goja.Value) bool {
	if i < 0 {
		n.r.throw("a list has no item at a negative index", "indexOf and findIndex give -1 when nothing matches")
	}
	cell := n.put("", v)
	if i >= len(n.items) {
		n.SetLen(i + 1)
	}
	n.items[i] = cell
	return true
}

func (n listView) SetLen(size int) bool {
	if size < 0 {
		return false
	}
	n.changed()
	for len(n.items) < size {
		n.items = append(n.items, goja.Undefined())
	}
	n.items = n.items[:size]
	return true
}

// stringToJS keeps lone surrogates, which a value holds in their three-byte form.
func (r *run) stringToJS(s string) goja.Value {
	if utf8.ValidString(s) {
		return r.rt.ToValue(s)
	}
	units := make([]uint16, 0, len(s))
	for len(s) > 0 {
		c, size := utf8.DecodeRuneInString(s)
		if size == 1 && len(s) >= 3 && s[0] == 0xED && s[1]&0xE0 == 0xA0 {
			units, s = append(units, 0xD000|uint16(s[1]&0x3F)<<6|uint16(s[2]&0x3F)), s[3:]
			continue
		}
		units, s = utf16.AppendRune(units, c), s[size:]
	}
	return goja.StringFromUTF16(units)
}

// stringFromJS is the inverse of stringToJS.
func stringFromJS(s goja.String) string {
	text := s.String()
	if !strings.Contains(text, "\uFFFD") {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < s.Length(); i++ {
		c := rune(s.CharAt(i))
		if i+1 < s.Length() {
			if pair := utf16.DecodeRune(c, rune(s.CharAt(i+1))); pair != utf8.RuneError {
				c = pair
				i++
			}
		}
		if utf16.IsSurrogate(c) {
			out = append(out, 0xED, 0x80|byte(c>>6)&0x3F, 0x80|byte(c)&0x3F)
		} else {
			out = utf8.AppendRune(out, c)
		}
	}
	return string(out)
}
