package plan

import (
	"cmp"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A use is what a tool called as it is does to one object, as far as its arguments tell.
type use struct {
	ref    Ref // its ID may lack parts
	kind   Kind
	op     *catalog.Op
	chain  []*catalog.Collection // the collection, then the lines on the way down
	ids    []*value.Object
	fields *value.Object
	items  []any
	// unbound names the arguments that the collection does not explain.
	unbound []string
}

func (u use) collection() *catalog.Collection { return u.chain[len(u.chain)-1] }

// recognise matches a direct call with a collection's create, update or delete.
// It prefers a collection to another's lines, and a create to an update by the same tool.
func recognise(tools *catalog.Catalog, d *Direct) []use {
	if tools == nil {
		return nil
	}
	var chains [][]*catalog.Collection
	for _, c := range tools.Collections {
		chains = append(chains, []*catalog.Collection{c})
	}
	for i := 0; i < len(chains); i++ {
		chain := chains[i]
		c := chain[len(chain)-1]
		create, remove := Create, Delete
		if len(chain) > 1 {
			create, remove = Add, Remove
		}
		kinds := map[*catalog.Op]Kind{c.Create: create, c.Delete: remove, c.Reorder: Touch, c.Move: Touch}
		for _, op := range slices.Concat([]*catalog.Op{c.Create, c.Delete, c.Reorder, c.Move}, c.Updates) {
			if !usedBy(op, d) {
				continue
			}
			kind, ok := kinds[op]
			if !ok {
				kind = Set
			}
			return unbind(use{ref: Ref{Connector: d.Connector, Collection: chain[0].Name}, kind: kind, op: op, chain: chain}, d.Args)
		}
		for _, lines := range c.Lines {
			chains = append(chains, append(slices.Clip(chain), lines))
		}
	}
	return nil
}

func usedBy(op *catalog.Op, d *Direct) bool {
	if op == nil || op.Tool != d.Tool {
		return false
	}
	for name, v := range op.Fixed.All() {
		if (op.Action == "" || v == op.Action) && !value.Equal(d.Args.Get(name), v) {
			return false
		}
	}
	return true
}

// unbind reads keys and fields back out of a call's arguments: a use for each item of a batch.
func unbind(template use, args *value.Object) []use {
	items := []any{nil}
	if template.op.Batch != nil {
		batch, _ := value.At(args, template.op.Batch...)
		items, _ = batch.([]any)
	}
	uses := make([]use, len(items))
	for i, item := range items {
		u := template
		u.fields = u.op.Sets.Copy()
		found := make([]value.Object, len(u.chain))
		for _, arg := range u.op.Args {
			source := any(args)
			if arg.InItem {
				source = item
			}
			v, ok := value.At(source, arg.Path...)
			switch list, _ := v.([]any); {
			case !ok || arg.Options != nil:
			case arg.From == catalog.FromID && arg.Level < len(found):
				found[arg.Level].Set(arg.Name, v)
			case arg.From == catalog.FromField:
				u.fields.Set(arg.Name, v)
			case arg.From == catalog.FromItem && arg.Many:
				u.items = list
			case arg.From == catalog.FromItem:
				u.items = []any{v}
			}
		}
		u.ids = make([]*value.Object, len(u.chain))
		for level, c := range u.chain {
			u.ids[level] = &value.Object{}
			for _, part := range slices.Concat(c.Optional, c.Parts()) {
				if v, ok := found[level].Lookup(part.Name); ok {
					u.ids[level].Set(part.Name, v)
				} else if v, ok := u.fields.Lookup(part.Name); ok && level == len(u.chain)-1 && u.op == c.Create {
					u.ids[level].Set(part.Name, v)
				}
			}
		}
		u.ref.ID = u.ids[0]
		u.unbound = slices.Concat(unbound(u.op, args, nil, false), unbound(u.op, value.AsObject(item), nil, true))
		uses[i] = u
	}
	return uses
}

// unbound returns the names in o, which is at path in a call's arguments or in an item of its batch, that op never sends.
func unbound(op *catalog.Op, o *value.Object, path []string, inItem bool) (names []string) {
	for name, v := range o.All() {
		here := append(slices.Clip(path), name)
		_, fixed := value.At(op.Fixed, here...)
		sent := slices.ContainsFunc(op.Args, func(arg catalog.Arg) bool {
			return arg.Options == nil && arg.InItem == inItem && slices.Equal(arg.Path, here)
		})
		switch {
		case sent || !inItem && (fixed && value.AsObject(v) == nil || slices.Equal(op.Batch, here)):
		case value.AsObject(v) != nil:
			names = append(names, unbound(op, value.AsObject(v), here, inItem)...)
		default:
			names = append(names, strings.Join(here, "."))
		}
	}
	return names
}

// NoInverse is why a call that no collection explains stays.
const NoInverse = "the service offers no inverse for it"

// direct plans a tool called as it is. The call is sent exactly as written;
// what a collection explains of it is snapshotted, so that it can be put back.
func (p *planner) direct(d *Direct) {
	where := catalog.CodeName(d.Connector) + "." + d.Tool
	tools := p.world.Catalogs[d.Connector]
	if tools == nil || tools.Tool(d.Tool) == nil {
		p.problem(where, "the connector no longer has this tool", "")
		return
	}
	if faults := tools.Tool(d.Tool).Check(d.Args, p.Pending); len(faults) > 0 {
		p.problem(where, strings.Join(faults, "; "), "it takes "+tools.Tool(d.Tool).Takes())
	}
	p.requireSlots(where, d.Args)
	call := &Call{Connector: d.Connector, Tool: d.Tool, Args: d.Args, Slot: d.Slot, Stage: p.nextStage(), Final: tools.Outward(d.Tool, d.Args)}
	uses := recognise(tools, d)
	if uses == nil {
		call.Final, call.Stays = true, NoInverse
	}
	for _, u := range uses {
		call.Final = call.Final || u.kind == Delete || u.kind == Remove
		if why := p.snapshot(call, u); why != "" {
			call.Stays = why
		}
	}
	p.given[d.Slot] = true
	p.give(call.Effects)
	p.Calls = append(p.Calls, call)
}

// snapshot adds the effects of one use to its call, and returns why it stays, if it does.
func (p *planner) snapshot(call *Call, u use) string {
	root := u.chain[0]
	if u.kind == Create && (!root.Addresses(u.ref.ID) || p.Pending.In(u.ref.ID)) {
		return p.snapshotCreate(call, u)
	}
	u.ref = p.createdBy(u.ref)
	if !root.Addresses(u.ref.ID) || !p.known(u.ref) {
		return "what it changes could not be read beforehand"
	}
	i := p.change(u.ref, p.world.Current[u.ref.Key()])
	change := p.Changes[i]
	p.reading(change.Before)
	switch now := u.ref.Of(root, change.After).Key(); {
	case change.After != nil && now != u.ref.Key() && now != change.Of(root, change.Before).Key():
		return "an earlier call renamed what had its key, so it could not be followed"
	case change.After == nil && u.kind == Create:
		return p.snapshotCreate(call, u)
	case change.After == nil && u.kind == Delete:
		if _, _, byPlace := placeOf(root, u.ref); byPlace && change.Before != nil {
			return shifted
		}
		return ""
	case change.After == nil:
		return "what it changes was not found beforehand"
	case u.kind == Delete:
		if root.Create != nil {
			noteLosses(call, root, change.After)
		}
		p.record(call, Effect{Change: i, Kind: Delete})
		p.addDependents(call, u.ref)
		return deleteStays(root, true)
	case u.kind == Touch || u.kind == Create && !u.op.Upsert:
		p.record(call, Effect{Change: i, Kind: Touch})
		return ""
	}
	other, taken := p.taken(i, u.fields)
	why := p.snapshotInside(call, u, i)
	if taken && u.kind == Set && len(u.chain) == 1 {
		call.Final, call.Partly, why = true, true, "it may overwrite the "+root.Name+" "+other.Name()
	}
	if len(u.unbound) > 0 && (u.kind == Set || u.kind == Create) {
		p.record(call, Effect{Change: i, Kind: Touch})
		call.Partly = true
		why = cmp.Or(why, "no field stands for its argument "+strings.Join(u.unbound, ", "))
	}
	if change.Before == nil && root.Delete != nil {
		return "" // deleting the new object takes it back
	}
	return why
}

// createdBy returns the ref of the one object that an earlier direct call
// creates, if ref's key is taken from that call's answer.
func (p *planner) createdBy(ref Ref) Ref {
	slots, _ := p.Pending.Slots(ref.ID) // requireSlots reports a mangled one
	for _, slot := range slots {
		if made := p.made[slot]; len(made) == 1 && p.Changes[made[0]].Collection == ref.Collection && p.Changes[made[0]].Connector == ref.Connector {
			return p.Changes[made[0]].Ref
		}
	}
	return ref
}

func (p *planner) snapshotCreate(call *Call, u use) string {
	c, slot := u.chain[0], p.newSlot()
	if u.op.Upsert && !p.known(u.ref) {
		return "what it overwrites could not be read beforehand"
	}
	u.ref.ID = NewID(c, u.ref.ID, u.fields, p.Pending, slot)
	i := p.change(u.ref, nil)
	p.Changes[i].Replaced = p.Changes[i].Before != nil
	p.made[call.Slot] = append(p.made[call.Slot], i)
	p.record(call, Effect{Change: i, Kind: Create, Value: value.Box{V: p.withFields(c, u.ref.ID, u.fields)}, Slot: slot})
	if c.Delete == nil {
		return "the connector has no tool to delete " + one(c.Name)
	}
	return ""
}

// withFields returns id with the fields that are given in the form in which they are read.
func (p *planner) withFields(c *catalog.Collection, id, fields *value.Object) *value.Object {
	out := id.Copy()
	for name, v := range fields.All() {
		list, _ := v.([]any)
		lines := c.LinesIn(name)
		if lines == nil || !slices.ContainsFunc(list, func(item any) bool { return len(lines.Item.Check(item, p.Pending)) > 0 }) {
			out.Set(name, v)
		}
	}
	return out
}

// snapshotInside records a change to the fields or lines of an object that exists.
func (p *planner) snapshotInside(call *Call, u use, change int) string {
	var path []Hop
	for level, lines := range u.chain[1:] {
		path = append(path, Hop{lines.Field, u.ids[level+1]})
	}
	c, root, state := u.collection(), u.chain[0], p.Changes[change].After
	_, current := At(root, state, path)
	if u.kind == Set || u.kind == Create {
		if current == nil {
			return "what it changes was not found beforehand"
		}
		u.fields = overlaid(p.tool(change, u.op), u.op, u.fields, current)
		lost := p.unrestorable(c, current, slices.DeleteFunc(u.fields.Keys(), func(name string) bool { return same(current, u.fields, name) }))
		p.record(call, Effect{Change: change, Kind: Set, Path: path, Value: value.Box{V: p.withFields(c, nil, u.fields)}})
		if len(lost) > 0 {
			call.Partly = len(lost) < u.fields.Len()
			return "the connector has no way to put " + strings.Join(lost, ", ") + " back as it was"
		}
		return ""
	}
	e, lines := Effect{Change: change, Kind: u.kind, Path: path[:len(path)-1], Field: c.Field}, u.items
	switch {
	case c.Item != nil:
	case u.kind == Add && current != nil && len(c.Key) > 0:
		e, lines = Effect{Change: change, Kind: Touch}, []any{nil} // its key is taken
	case u.kind == Add:
		e.Slot = p.newSlot()
		lines = []any{p.withFields(c, NewID(c, u.ids[len(path)], u.fields, p.Pending, e.Slot), u.fields)}
	case current != nil:
		lines = []any{current}
	}
	for _, line := range lines {
		e.Value.V = line
		p.record(call, e)
	}
	switch {
	case u.kind == Add && c.Delete == nil:
		return "the connector has no tool to remove " + one(c.Name)
	case u.kind == Remove && c.Create == nil:
		return "the connector has no tool to add " + one(c.Name) + " again"
	}
	return ""
}
