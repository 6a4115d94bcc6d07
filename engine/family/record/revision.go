package record

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file is about tools that want the revision of what they change: a version, an etag, a sha.
// Each write gives an object a new one, so only the first call on an object can be planned with it.

func revisionOf(arg catalog.Arg) resource.Revision {
	return resource.Revision{Name: arg.Name, Next: arg.From == catalog.FromNextVersion}
}

func isRevision(arg catalog.Arg) bool {
	return arg.From == catalog.FromVersion || arg.From == catalog.FromNextVersion
}

// withUnknownRevision lets a call be bound for an object or line that does not exist yet.
func (p *drafter) withUnknownRevision(op *catalog.Op, fields *value.Object) *value.Object {
	for _, arg := range op.Args {
		if isRevision(arg) && arg.Required && revisionOf(arg).In(fields) == nil {
			fields = fields.Copy()
			fields.Set(arg.Name, p.Pending.Token(p.NewSlot(), arg.Name))
		}
	}
	return fields
}

// allowDeferring lets the planner leave a step's revision to be read when it is sent.
func (p *drafter) allowDeferring(n *resource.Step, op *catalog.Op, outer *value.Object, item any, path []resource.Hop) {
	i := slices.IndexFunc(op.Args, isRevision)
	if i < 0 {
		return
	}
	arg, holder := op.Args[i], outer
	if arg.InItem {
		holder = value.AsObject(item)
	}
	if _, sent := value.At(holder, arg.Path...); !sent {
		return
	}
	n.DeferRevision = func(slot int) *resource.Revision {
		revision := revisionOf(arg)
		revision.Slot, revision.Path = slot, path
		holder.SetAt(arg.Path, p.Pending.Token(slot, revision.Name))
		n.Args = assemble(op, outer, []any{item})
		if n.Batch != nil {
			n.Batch.Key = outer.String()
		}
		return &revision
	}
}
