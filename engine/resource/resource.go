// Package resource is the contract between the core and the families of state.
// It does no I/O of its own, and holds no heuristics.
//
// A family says three things: what a call touches (its Footprint), how to read
// that (a State), and which calls lead from one state to another (its Steps).
// The core derives the rest. A snapshot is a read of the footprint, an inverse
// is a plan from made back to before, and a call's Reversibility is what
// planning that inverse shows before the first write.
package resource

import (
	"path/filepath"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A Ref addresses one object.
type Ref struct {
	Connector  string `json:"connector"`
	Collection string `json:"collection"` // the name of its Type
	// ID holds the scope and key parts. A key that the service has yet to give is a placeholder.
	ID *value.Object `json:"id"`
}

// Key is the same for two refs exactly when they address one object.
func (r Ref) Key() string { return r.space() + "\x00" + JoinParts(r.ID, "\x00") }

// space names the objects among which r's ID is unique. A file of this machine is one object, whichever connector changes it.
func (r Ref) space() string {
	if r.Collection == LocalFiles {
		return "\x00" + LocalFiles
	}
	return r.Connector + "\x00" + r.Collection
}

// Beside reports whether two refs are of one collection.
func (r Ref) Beside(other Ref) bool { return r.space() == other.space() }

// Name is the object as people call it: T-1, or acme/shop/12.
func (r Ref) Name() string { return strings.TrimSuffix(JoinParts(r.ID, "/"), newcomer) }

const newcomer = "~newcomer"

// Newcomer returns what a task calls a new object at r, if another had that key when the
// task began. Like any ID, it gives way to the key in the object's state: see Of.
func (r Ref) Newcomer() Ref {
	parts := r.ID.Keys()
	r.ID = r.ID.Copy()
	if last := len(parts) - 1; last >= 0 {
		r.ID.Set(parts[last], value.Text(r.ID.Get(parts[last]))+newcomer)
	}
	return r
}

// String names the object in full: tickets.ticket T-1.
func (r Ref) String() string {
	return strings.TrimSpace(catalog.CodeName(r.Connector) + "." + r.Collection + " " + r.Name())
}

// Of returns the address of the object once it holds state, which differs from r after a rename.
func (r Ref) Of(c *catalog.Collection, state *value.Object) Ref {
	r.ID = r.ID.Copy()
	for _, part := range c.Key {
		if v, ok := state.Lookup(part.Name); ok && c.FieldNamed(part.Name) != nil {
			r.ID.Set(part.Name, v)
		}
	}
	return r
}

// Within reports whether r is other, or lies under it as a path with slashes does.
func (r Ref) Within(other Ref) bool {
	rest, ok := strings.CutPrefix(JoinParts(r.ID, "\x00"), JoinParts(other.ID, "\x00"))
	return ok && (rest == "" || rest[0] == '/') && r.Beside(other)
}

// Moved returns r, which is Within from, at the same place under to.
func (r Ref) Moved(from, to Ref) Ref {
	parts := to.ID.Keys()
	last := parts[len(parts)-1]
	to.ID = to.ID.Copy()
	to.ID.Set(last, to.ID.Str(last)+strings.TrimPrefix(r.Key(), from.Key()))
	return to
}

// Carried returns where the moves, made in order, take what is at r.
func (r Ref) Carried(moves []Move) Ref {
	for _, m := range moves {
		if r.Within(m.From) {
			r = r.Moved(m.From, m.To)
		}
	}
	return r
}

// JoinParts returns the parts of an ID as one text.
func JoinParts(id *value.Object, separator string) string {
	parts := make([]string, 0, 4) // which needs no allocation
	for _, v := range id.All() {
		parts = append(parts, value.Text(v))
	}
	return strings.Join(parts, separator)
}

// LocalFiles names the type of this machine's files, which any family may watch. Package file has it.
const LocalFiles = "local_file"

// LocalFile returns the address of what is at an absolute path on this machine.
func LocalFile(connector, path string) Ref {
	return Ref{Connector: connector, Collection: LocalFiles, ID: value.Of("path", filepath.ToSlash(path))}
}
