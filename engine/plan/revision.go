package plan

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// This file is about tools that want the revision of what they change: a version, an etag, a sha.
// Each write gives an object a new one, so only the first call on an object can be planned with it.

// A Revision is an argument that is read from the object or line at Path just before
// its call is sent. Until then the placeholder of Slot and Name stands for it.
type Revision struct {
	Slot int    `json:"slot"`
	Name string `json:"name"`
	Next bool   `json:"next,omitempty"` // the tool takes the revision plus one
	Path []Hop  `json:"path,omitempty"`
}

// In returns the argument's value for an object or line, or nil if that shows no revision.
func (r Revision) In(o *value.Object) any {
	v := o.Get(r.Name)
	for _, wanted := range []string{value.Fold(r.Name), readAs[value.Fold(r.Name)]} {
		for name, held := range o.All() {
			if v == nil && wanted != "" && value.Fold(name) == wanted {
				v = held
			}
		}
	}
	if nested := value.AsObject(v); nested != nil {
		v = nested.Get("number")
	}
	if n, ok := v.(value.Number); ok && r.Next {
		return value.Int(int(n.Float()) + 1)
	}
	return v
}

// readAs gives the field that holds a revision, where its argument is named for its use.
var readAs = map[string]string{"ifmatch": "etag", "expectedversion": "version", "currentversion": "version", "baseversion": "version"}

func revisionOf(arg catalog.Arg) Revision {
	return Revision{Name: arg.Name, Next: arg.From == catalog.FromNextVersion}
}

func isRevision(arg catalog.Arg) bool {
	return arg.From == catalog.FromVersion || arg.From == catalog.FromNextVersion
}

// withUnknownRevision lets a call be bound for an object or line that does not exist yet.
func (p *planner) withUnknownRevision(op *catalog.Op, fields *value.Object) *value.Object {
	for _, arg := range op.Args {
		if isRevision(arg) && arg.Required && revisionOf(arg).In(fields) == nil {
			fields = fields.Copy()
			fields.Set(arg.Name, p.Pending.Token(p.newSlot(), arg.Name))
		}
	}
	return fields
}

// deferRevision leaves n's revision to be read when it is sent, if an earlier call writes to its object.
func (p *planner) deferRevision(n *node) {
	i := slices.IndexFunc(n.op.Args, isRevision)
	if i < 0 || !p.written[n.Effects[0].Change] {
		return
	}
	arg, holder := n.op.Args[i], n.outer
	if arg.InItem {
		holder = value.AsObject(n.items[0])
	}
	if _, sent := value.At(holder, arg.Path...); !sent {
		return
	}
	revision := revisionOf(arg)
	revision.Slot, revision.Path = p.newSlot(), n.path
	holder.SetAt(arg.Path, p.Pending.Token(revision.Slot, revision.Name))
	n.Args, n.Effects[0].Revision, p.given[revision.Slot] = assemble(n.op, n.outer, n.items), &revision, true
}
