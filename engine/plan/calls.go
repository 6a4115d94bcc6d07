package plan

import (
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A site is the object, or the line in it, that calls are being planned for.
type site struct {
	change int
	c      *catalog.Collection
	ids    []*value.Object // the object's ID, then the key of each line on the way down
	path   []Hop
	where  string

	maker      *node // the call that creates it, if it is new
	disposable bool  // it is inside something new that can be deleted whole
	unproven   bool  // it is new, but nothing shows that its key was free
	flawed     bool  // a problem in it is already reported, so a missing field would only echo that
}

// into returns the site of a line with that key.
func (s site) into(lines *catalog.Collection, key *value.Object, where string) site {
	s.c, s.where = lines, where
	s.ids = append(slices.Clip(s.ids), key)
	s.path = append(slices.Clip(s.path), Hop{lines.Field, key})
	return s
}

// parent returns the path of what holds the line at s.
func (s site) parent() []Hop { return s.path[:len(s.path)-1] }

// create plans the call that makes a new object or line, then those for
// whatever that call does not take.
func (p *planner) create(s site, target *value.Object, slot int) *node {
	sent := p.createFields(s.c, target)
	made := s.ids[len(s.ids)-1].Copy()
	for name, v := range sent.All() {
		made.Set(name, v)
	}
	effect := Effect{Kind: Create, Value: value.Box{V: made}, Slot: slot}
	if len(s.path) > 0 {
		effect.Kind, effect.Path, effect.Field = Add, s.parent(), s.c.Field
	}
	n := p.call(s, s.c.Create, binding{fields: sent, send: sent.Keys()}, effect)
	if n == nil {
		return nil
	}
	switch {
	case s.unproven:
		n.stays("the connector has no tool to show that this " + s.c.Name + " is new")
	case s.c.Delete == nil && !s.disposable:
		n.stays("the connector has no tool to delete " + one(s.c.Name))
	}
	for name, v := range made.All() {
		if text, ok := v.(string); ok && len(s.path) == 0 && (name == s.c.Title || s.c.PartNamed(name) != nil && ChoosesKey(s.c, name)) {
			n.names = append(n.names, text)
		}
	}
	s.maker, s.disposable = n, n.Stays == ""
	rest := made.Copy()
	for name, v := range target.All() {
		if isToggleOff := v == false && s.c.FieldNamed(name) == nil; !made.Has(name) && !isToggleOff {
			rest.Set(name, v)
		}
	}
	p.update(s, made, rest)
	return n
}

// createFields returns the fields of target that c's create takes. One that it
// would refuse is left to an update, or to the tool that adds lines, if there is one.
func (p *planner) createFields(c *catalog.Collection, target *value.Object) *value.Object {
	sent := &value.Object{}
	for _, arg := range c.Create.Args {
		if arg.From != catalog.FromField {
			continue
		}
		v, given := target.Lookup(arg.Name)
		v = p.prune(arg.Schema, v, true)
		if given && p.revert && p.standsIn(arg.Name, v) && !arg.Required {
			continue // the update that would follow reports it
		}
		lines := c.LinesIn(arg.Name)
		fits := given && len(p.faults(arg.Schema, v)) == 0
		otherWay := p.revert || lines != nil && lines.Create != nil || v == nil || p.fittingUpdate(c, arg.Name, v) != nil
		switch {
		case lines != nil && value.Empty(v), !given && arg.Schema.Is("array"):
			if arg.Required {
				sent.Set(arg.Name, []any{})
			}
		case p.revert && value.Empty(v) && !arg.Required:
		case fits || given && (arg.Required || !otherWay):
			sent.Set(arg.Name, v)
		}
	}
	return sent
}

// update plans the calls that turn current into target. A rename goes last,
// because the other calls address the object by its old key.
func (p *planner) update(s site, current, target *value.Object) {
	changed := slices.DeleteFunc(Writable(s.c), func(name string) bool { return needsNoCall(s.c, current, target, name) })
	renames := slices.ContainsFunc(changed, func(name string) bool { return s.c.PartNamed(name) != nil })
	start := len(p.segment)
	if !renames {
		p.setFields(s, current, target, changed, nil)
	}
	for _, lines := range linesOf(s.c) {
		if !untouched(current, target, lines.Field) {
			p.updateLines(s, lines, current.List(lines.Field), target.List(lines.Field))
		}
	}
	if renames {
		p.setFields(s, current, target, changed, slices.Clone(p.segment[start:]))
	}
}

// setFields covers the changed fields with as few updates as it can.
func (p *planner) setFields(s site, current, target *value.Object, changed []string, after []*node) {
	state := current.Copy()
	for len(changed) > 0 {
		op, send := p.bestUpdate(s.c, target, changed)
		if op == nil {
			for _, name := range changed {
				p.unsettable(s, name, target)
			}
			return
		}
		for name, v := range send.All() {
			state.Set(name, v)
		}
		for _, arg := range op.Args {
			if v, ok := state.Lookup(arg.Name); ok && arg.From == catalog.FromField {
				state.Set(arg.Name, p.prune(arg.Schema, v, true))
			}
		}
		changed = slices.DeleteFunc(changed, send.Has)
		fields, ok := p.chosen(s, op, state)
		if !ok {
			continue
		}
		b := binding{fields: fields, send: send.Keys(), whole: slices.Contains(p.world.Replacing[p.Changes[s.change].Connector], op.Tool)}
		if names := wouldWipe(op, b, current); names != nil {
			p.problem(s.where, "reads don't show "+strings.Join(names, ", ")+", so the update may clear it", "set it too, or if there is none, call "+op.Tool+" as it is")
			continue
		}
		if !b.whole {
			b.fields = patched(p.tool(s.change, op), op, fields, current)
		}
		n := p.call(s, op, b, Effect{Kind: Set, Path: s.path, Value: value.Box{V: send}})
		if n == nil {
			continue
		}
		n.needs, after = append(n.needs, after...), []*node{n}
		if lost := p.unrestorable(s.c, current, send.Keys()); len(lost) > 0 && !s.disposable && s.maker == nil {
			n.stays("the connector has no way to put " + strings.Join(lost, ", ") + " back as it was")
			n.Partly = len(lost) < send.Len()
		}
	}
}

// chosen returns fields with the id of a choice in place of each value that op takes as one.
func (p *planner) chosen(s site, op *catalog.Op, fields *value.Object) (*value.Object, bool) {
	for _, arg := range op.Args {
		if arg.Options == nil {
			continue
		}
		choices := p.world.Choices[p.Changes[s.change].Key()]
		i := slices.IndexFunc(choices.Keys(), func(name string) bool { return alike(fields.Get(arg.Name), name) })
		if i < 0 {
			fix := "see " + arg.Options.Tool + ", and call " + op.Tool + " as it is"
			if choices.Len() > 0 {
				fix = "from where it is, it can become " + strings.Trim(value.Literal(value.Of("", choices.Keys()).Get("")), "[]")
			}
			p.problem(s.where, "no transition is known to lead to "+short(fields.Get(arg.Name)), fix)
			return nil, false
		}
		fields = fields.Copy()
		fields.Set(arg.Name, Coerce(p.tool(s.change, op).Input.Prop(arg.Path[0]), choices.Get(choices.Keys()[i])))
	}
	return fields, true
}

// bestUpdate returns the update that takes the most of the changed fields, and their values for it.
func (p *planner) bestUpdate(c *catalog.Collection, target *value.Object, changed []string) (best *catalog.Op, send *value.Object) {
	for _, op := range c.Updates {
		takes := &value.Object{}
		for _, name := range changed {
			if v, ok := p.valueFor(op, name, target); ok {
				takes.Set(name, v)
			}
		}
		if takes.Len() > send.Len() && within(op.Sets, target, op.Sets.Keys(), value.Equal) {
			best, send = op, takes
		}
	}
	return best, send
}

func (p *planner) fittingUpdate(c *catalog.Collection, name string, v any) *catalog.Op {
	op, _ := p.bestUpdate(c, value.Of(name, v), []string{name})
	return op
}

// valueFor returns what op must be given for the field to be as in target.
func (p *planner) valueFor(op *catalog.Op, name string, target *value.Object) (any, bool) {
	v := target.Get(name)
	if set, ok := op.Sets.Lookup(name); ok {
		return set, value.Equal(set, v)
	}
	arg := op.Takes(name)
	if arg == nil || p.standsIn(name, v) {
		return nil, false
	}
	candidates := []any{p.prune(arg.Schema, v, true)}
	if v == nil {
		candidates = append(candidates, []any{})
		if emptiesAsText(arg, target.Has(name)) {
			candidates = append(candidates, "")
		}
	}
	for _, candidate := range candidates {
		if len(p.faults(arg.Schema, candidate)) == 0 {
			return candidate, true
		}
	}
	return nil, false
}

// emptiesAsText reports whether "" clears a field: its description says so, or
// it is free text that the service shows as null when there is none.
func emptiesAsText(arg *catalog.Arg, null bool) bool {
	freeText := []string{"body", "description", "note", "notes", "text", "content"}
	return strings.Contains(strings.ToLower(arg.Schema.Description()), "empty string") ||
		null && slices.Contains(freeText, value.Fold(arg.Name))
}

// unrestorable returns the fields that no update could set back as they are in current.
func (p *planner) unrestorable(c *catalog.Collection, current *value.Object, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		op, _ := p.bestUpdate(c, current, []string{name})
		return op != nil || !slices.Contains(Writable(c), name)
	})
}

// unsettable says why no update takes a field's new value.
func (p *planner) unsettable(s site, name string, target *value.Object) {
	v := target.Get(name)
	for _, op := range s.c.Updates {
		arg := op.Takes(name)
		switch {
		case arg == nil:
			continue
		case p.standsIn(name, v):
			p.refuse(standInProblem(s.where, name))
		case v == nil && arg.Schema.Allows("string") && !p.revert:
			p.problem(s.where, quoted(name)+" can't be cleared", `set it to a value, or to ""`)
		case v == nil:
			p.problem(s.where, quoted(name)+" can't be cleared", op.Tool+" takes no empty value for it")
		default:
			p.problem(s.where, quoted(name)+" can't be "+short(v), strings.Join(p.faults(arg.Schema, v), "; "))
		}
		return
	}
	switch {
	case len(s.c.Updates) == 0 && s.c.Field != "":
		p.problem(s.where, "the connector has no tool to change "+one(s.c.Name)+" once it is added", "add a new one instead")
	case s.c.Create.Takes(name) != nil:
		p.problem(s.where, quoted(name)+" can only be set on a new "+s.c.Name, "the connector has no tool to change it")
	default:
		p.problem(s.where, "the connector has no tool to set "+quoted(name)+" to "+short(v), "")
	}
}
