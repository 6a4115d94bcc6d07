package plan

import (
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// changeNote is sent where a tool requires a text about the change, such as a commit message.
const changeNote = "Changed with mcpdelta"

// A binding holds what an Op's arguments are taken from, besides the site's keys.
type binding struct {
	fields   *value.Object // the object as it should be after the call
	send     []string      // the fields to send; others go only where the tool needs them
	whole    bool          // send every field that has a value
	items    []any         // plain-value lines, or the keys of lines in order
	position int
}

// Arguments builds the arguments of a read: op's fixed ones, and the scope and
// key parts that ids holds for each level. With a batch, it takes an item for
// each of several objects' ids.
func Arguments(op *catalog.Op, ids ...[]*value.Object) *value.Object {
	var args *value.Object
	var items []any
	for _, one := range ids {
		outer, item, _, _ := bind(op, one, binding{})
		args, items = outer, append(items, item)
	}
	return assemble(op, args, items)
}

// bind builds an op's arguments, apart from the batch array, and the item for that array.
// It also returns the fields sent though they did not change, and the names of what is missing.
func bind(op *catalog.Op, ids []*value.Object, b binding) (outer *value.Object, item any, resent *value.Object, missing []string) {
	outer, resent = op.Fixed.Copy().Clone(), &value.Object{}
	itemFields := &value.Object{}
	item = itemFields
	for _, arg := range op.Args {
		v, ok := argument(arg, ids, b)
		switch {
		case !ok:
			if arg.Required {
				missing = append(missing, arg.Name)
			}
			continue
		case !arg.InItem:
			outer.SetAt(arg.Path, v)
		case len(arg.Path) > 0:
			itemFields.SetAt(arg.Path, v)
		default:
			item = v
		}
		if arg.From == catalog.FromField && !slices.Contains(b.send, arg.Name) {
			resent.Set(arg.Name, v)
		}
	}
	return outer, item, resent, missing
}

func argument(arg catalog.Arg, ids []*value.Object, b binding) (any, bool) {
	switch arg.From {
	case catalog.FromID:
		if arg.Level >= len(ids) || ids[arg.Level].Get(arg.Name) == nil {
			return nil, false
		}
		return Coerce(arg.Schema, ids[arg.Level].Get(arg.Name)), true
	case catalog.FromField:
		v, ok := b.fields.Lookup(arg.Name)
		return v, ok && (slices.Contains(b.send, arg.Name) || arg.Required || (arg.Resets || b.whole) && v != nil)
	case catalog.FromItem:
		if arg.Many || len(b.items) == 0 {
			return b.items, arg.Many
		}
		return b.items[0], true
	case catalog.FromOrder:
		keys := make([]any, len(b.items))
		for i, key := range b.items {
			parts := value.AsObject(key)
			keys[i] = Coerce(arg.Schema.Items(), parts.Get(parts.Keys()[parts.Len()-1]))
		}
		return keys, true
	case catalog.FromPosition:
		return value.Int(b.position + arg.First), true
	case catalog.FromVersion, catalog.FromNextVersion:
		v := revisionOf(arg).In(b.fields)
		return Coerce(arg.Schema, v), v != nil
	}
	return changeNote, arg.Required
}

// Coerce spells a key as a number or as a string, whichever the schema takes.
func Coerce(schema *catalog.Schema, v any) any {
	if schema.Allows(value.Kind(v)) {
		return v
	}
	switch v := v.(type) {
	case value.Number:
		if schema.Allows("string") {
			return string(v)
		}
	case string:
		if n, err := value.Parse([]byte(v)); err == nil && value.Kind(n) == "number" && schema.Allows("number") {
			return n
		}
	}
	return v
}

func assemble(op *catalog.Op, outer *value.Object, items []any) *value.Object {
	if op.Batch == nil {
		return outer
	}
	args := outer.Clone()
	args.SetAt(op.Batch, items)
	return args
}

// call plans one use of op at s, or reports why it cannot be made and returns nil.
func (p *planner) call(s site, op *catalog.Op, b binding, effects ...Effect) *node {
	connector := p.Changes[s.change].Connector
	if op != s.c.Create && (s.maker != nil || p.Changes[s.change].Before == nil) {
		b.fields = p.withUnknownRevision(op, b.fields)
	}
	outer, item, resent, missing := bind(op, s.ids, b)
	if len(missing) > 0 {
		if !s.flawed {
			p.problem(s.where, op.Tool+" needs "+strings.Join(missing, ", "), "set "+missing[0])
		}
		return nil
	}
	args, tools := assemble(op, outer, []any{item}), p.world.Catalogs[connector]
	for name, v := range resent.All() {
		if p.standsIn(name, v) {
			p.refuse(standInProblem(s.where, name))
			return nil
		}
	}
	tool := tools.Tool(op.Tool)
	if faults := tool.Check(value.AsObject(p.prune(tool.Input, args, false)), p.Pending); len(faults) > 0 {
		p.problem(s.where, op.Tool+" would be refused: "+strings.Join(faults, "; "), "")
		return nil
	}
	n := &node{
		Call: &Call{Connector: connector, Tool: op.Tool, Args: args, Final: tools.Outward(op.Tool, args)},
		op:   op, outer: outer, items: []any{item}, where: s.where, path: s.path,
	}
	if op == s.c.Delete && len(s.c.Key) > 0 {
		n.number, _ = s.ids[len(s.ids)-1].Get(s.c.Key[len(s.c.Key)-1].Name).(value.Number)
	}
	if s.maker != nil {
		n.needs = append(n.needs, s.maker)
	}
	for _, e := range effects {
		if e.Change = s.change; e.Kind == Set {
			for name, v := range e.Object().All() {
				resent.Set(name, v)
			}
			e.Value.V = resent
		}
		p.record(n.Call, e)
	}
	p.segment = append(p.segment, n)
	return n
}
