// Package plan turns wanted changes into the fewest calls, without any I/O.
//
// An object is seen in four states: base (given to the program), edited (left
// by it), current (read just before writing) and result (read back after).
// Only what differs between base and edited is changed, so a colleague's edit
// to another field, or to another line, is kept.
//
// A program, a document, an undo, a rollback and a recovery all end as an
// Intent. Make turns it into a Plan, which is plain data: each Call carries its
// Effects, so Replay can tell what an object should hold after any set of
// calls, and Settle can tell how much of that a result shows.
package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A Ref addresses one object.
type Ref struct {
	Connector  string `json:"connector"`
	Collection string `json:"collection"`
	// ID holds the scope and key parts. A key that the service has yet to give is a placeholder.
	ID *value.Object `json:"id"`
}

// Key is the same for two refs exactly when they address one object.
func (r Ref) Key() string {
	return r.Connector + "\x00" + r.Collection + "\x00" + joinParts(r.ID, "\x00")
}

// Name is the object as people call it: T-1, or acme/shop/12.
func (r Ref) Name() string { return joinParts(r.ID, "/") }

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

func joinParts(id *value.Object, separator string) string {
	parts := make([]string, 0, id.Len())
	for _, v := range id.All() {
		parts = append(parts, value.Text(v))
	}
	return strings.Join(parts, separator)
}

// An Edit says that an object which was seen as Base should be Edited. With no
// Base it is a create, and with no Edited a delete.
type Edit struct {
	Ref
	Base   *value.Object `json:"base,omitempty"`
	Edited *value.Object `json:"edited,omitempty"`
	// Partial marks a Base that came from a list, which may leave fields out.
	Partial bool `json:"partial,omitempty"`
	// Assigned names the fields that were set, even to the value they had.
	Assigned []string `json:"assigned,omitempty"`
	// Slot is what placeholders call a new object; Intent.Add gives one if it is 0.
	Slot int `json:"slot,omitempty"`
	// Was is the ID that a re-created object had.
	Was *value.Object `json:"was,omitempty"`
}

// A Direct is a tool called as it is.
type Direct struct {
	Connector string        `json:"connector"`
	Tool      string        `json:"tool"`
	Args      *value.Object `json:"args"`
	Slot      int           `json:"slot"` // what placeholders call its answer
}

// A Step is an Edit or a Direct. No call moves across a Direct.
type Step struct {
	Edit   *Edit   `json:"edit,omitempty"`
	Direct *Direct `json:"direct,omitempty"`
}

// An Intent is everything that one task wants, in order.
type Intent struct {
	Steps   []Step        `json:"steps"`
	Pending value.Pending `json:"pending"`
	Slots   int           `json:"slots"` // the last slot in use
	// Revert marks a task that puts things back. It does what it can: what the
	// connector has no tool for is listed in Plan.Left, and stops nothing.
	Revert bool `json:"revert,omitempty"`
}

// NewSlot returns a slot that is not in use.
func (in *Intent) NewSlot() int {
	in.Slots++
	return in.Slots
}

// Add appends an edit to an object of c. A new object gets its slot, and its ID
// is completed from its fields, or with placeholders where the service gives the key.
func (in *Intent) Add(c *catalog.Collection, e *Edit) {
	if e.Base == nil && e.Edited != nil {
		if e.Slot == 0 {
			e.Slot = in.NewSlot()
		}
		e.ID = NewID(c, e.ID, e.Edited, in.Pending, e.Slot)
	}
	in.Steps = append(in.Steps, Step{Edit: e})
}

// NewID returns the ID of an object or line that is about to be created.
func NewID(c *catalog.Collection, given, fields *value.Object, pending value.Pending, slot int) *value.Object {
	id := &value.Object{}
	for _, part := range c.Optional {
		if v := cmp.Or(given.Get(part.Name), fields.Get(part.Name)); value.Kind(v) == "string" || value.Kind(v) == "number" {
			id.Set(part.Name, v)
		}
	}
	for i, part := range c.Parts() {
		v, known := fields.Lookup(part.Name)
		if w, ok := given.Lookup(part.Name); ok {
			v, known = w, true
		}
		switch {
		case i >= len(c.Scope) && (!known || !ChoosesKey(c, part.Name)):
			id.Set(part.Name, pending.Token(slot, part.Name))
		case known:
			id.Set(part.Name, v)
		}
	}
	return id
}

// ChoosesKey reports whether the caller, not the service, gives that part of a new object's key.
func ChoosesKey(c *catalog.Collection, part string) bool {
	return c.Create != nil && (c.Create.Upsert || c.Create.Takes(part) != nil)
}

// Catalogs holds the catalog of each connector, by name.
type Catalogs map[string]*catalog.Catalog

// Of returns the collection that ref belongs to, or nil.
func (all Catalogs) Of(ref Ref) *catalog.Collection {
	if c := all[ref.Connector]; c != nil {
		return c.Collection(ref.Collection)
	}
	return nil
}

// A World is what was read just before planning.
type World struct {
	Catalogs Catalogs
	// Current holds each object by its Ref's Key. One that does not exist is
	// there with nil; one that cannot be read is not there.
	Current map[string]*value.Object
	// Dependents holds, for an object to be deleted, the objects that refer to it.
	Dependents map[string][]Dependent
	// Choices holds, by Ref Key, what an argument with Options takes for each value that its field can be given.
	Choices map[string]*value.Object
	// Replacing holds, by connector, the update tools that were seen to empty the fields they are not given.
	Replacing map[string][]string
}

// A Dependent is an object that a delete may take with it, or change.
type Dependent struct {
	Ref
	Field  string // where it holds the key of the deleted object
	Object *value.Object
}

// A Plan is the calls that fulfil an Intent. With Problems it must not be applied.
type Plan struct {
	Pending  value.Pending   `json:"pending"`
	Changes  []*Change       `json:"changes,omitempty"`
	Calls    []*Call         `json:"calls,omitempty"`
	Problems []value.Problem `json:"problems,omitempty"`
	Left     []value.Problem `json:"left,omitempty"`  // what a revert cannot put back
	Notes    []string        `json:"notes,omitempty"` // what will be done otherwise than asked
	// Reordered says that some calls may not come in the order in which the program made its changes.
	Reordered bool `json:"-"`

	doomed []string // what each object that it deletes holds
}

// A Change is one object that the plan touches.
type Change struct {
	Ref
	Before *value.Object `json:"before,omitempty"` // nil: it does not exist
	After  *value.Object `json:"-"`                // what every call together should leave
	Was    *value.Object `json:"was,omitempty"`    // see Edit.Was
	// Replaced marks an object that is deleted, then created again under its key.
	Replaced bool `json:"replaced,omitempty"`
	// Bystander marks an object that no call addresses, but that a delete may take with it.
	Bystander bool `json:"bystander,omitempty"`
	// Twins holds the Keys of the objects that already looked like this new
	// one, or had its title. When it is not nil, any other look-alike is the task's own.
	Twins []string `json:"twins"`
}

// A Call is one write.
type Call struct {
	Connector string        `json:"connector"`
	Tool      string        `json:"tool"`
	Args      *value.Object `json:"args"`
	Effects   []Effect      `json:"effects,omitempty"`
	Slot      int           `json:"slot,omitempty"`  // set for a tool called as it is
	Final     bool          `json:"final,omitempty"` // it deletes, sends, pays or runs, or no collection explains it
	Stays     string        `json:"stays,omitempty"` // why nothing takes it back, or ""
	// Partly says that Stays is about a part of what the call does, and that an undo takes back the rest.
	Partly bool `json:"partly,omitempty"`
	// Calls of one Stage may run together, apart from those that one Needs first.
	Stage int   `json:"stage"`
	Needs []int `json:"needs,omitempty"`
}

// AsIs reports whether the program named the tool and its arguments itself.
func (c *Call) AsIs() bool { return c.Slot > 0 }

// Digest is the same for two plans exactly when they send the same calls, and what they delete holds the same.
func (p *Plan) Digest() string {
	sum := sha256.New()
	for _, call := range p.Calls {
		args := strings.ReplaceAll(call.Args.String(), "{{"+string(p.Pending), "{{")
		_, _ = fmt.Fprintf(sum, "%q %q %s\n", call.Connector, call.Tool, args) // a hash never fails
	}
	_, _ = fmt.Fprintf(sum, "%q", p.doomed)
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
