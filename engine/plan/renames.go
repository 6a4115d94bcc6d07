package plan

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file is about a key that passes from one object to another within a task, as
// when two labels swap their names. Each Change keeps to one object, whatever it is called.

// parkedSuffix makes the key that an object has while a circle of renames goes round.
const parkedSuffix = "_mcpdelta_swap"

// renamesInTurn returns the steps with each rename after the one that frees its new key.
func renamesInTurn(steps []Step, sources resource.Sources) []Step {
	var out []Step
	for len(steps) > 0 {
		end := Last(slices.IndexFunc(steps, func(s Step) bool { return s.Direct != nil }), len(steps))
		out = append(out, untangle(steps[:end], sources)...)
		out, steps = append(out, steps[end:min(end+1, len(steps))]...), steps[min(end+1, len(steps)):]
	}
	return out
}

func untangle(steps []Step, sources resource.Sources) (out []Step) {
	leaving, target := map[string]*Edit{}, map[*Edit]string{}
	for _, step := range steps {
		e := step.Edit
		if c := sources.Of(e.Ref); c != nil && e.Base != nil && e.Edited != nil && e.Of(c, e.Edited).Key() != e.Key() {
			leaving[e.Key()], target[e] = e, e.Of(c, e.Edited).Key()
		}
	}
	rest := map[*Edit]*Edit{} // what is still to do of each edit that has been met
	var visit func(e *Edit)
	visit = func(e *Edit) {
		if todo, met := rest[e]; met {
			if todo == e { // a circle has come back to it
				var aside *Edit
				aside, rest[e] = park(sources.Of(e.Ref), e)
				out = append(out, Step{Edit: aside})
			}
			return
		}
		rest[e] = e
		if holder := leaving[target[e]]; holder != nil {
			visit(holder)
		}
		out, rest[e] = append(out, Step{Edit: rest[e]}), nil
	}
	for _, step := range steps {
		visit(step.Edit)
	}
	return out
}

// park splits a rename in two, by way of a key that nothing has.
func park(c *catalog.Collection, e *Edit) (aside, onward *Edit) {
	first, second := *e, *e
	key := c.Key[len(c.Key)-1].Name
	first.Edited, first.Assigned = e.Base.Copy(), nil
	first.Edited.Set(key, value.Text(e.Base.Get(key))+parkedSuffix)
	second.Ref, second.Base = e.Of(c, first.Edited), first.Edited
	return &first, &second
}

// vacate lets a new object have ref's key, if the one that had it has been renamed.
func (p *planner) vacate(c *catalog.Collection, ref resource.Ref) {
	i, planned := p.index[ref.Key()]
	if !planned || p.Changes[i].Bystander || p.Changes[i].After == nil {
		return
	}
	if now := p.Changes[i].Of(c, p.Changes[i].After); now.Key() != ref.Key() && now.Key() != p.Changes[i].Of(c, p.Changes[i].Before).Key() {
		p.index[ref.Key()] = len(p.Changes)
		p.Changes = append(p.Changes, &Change{Ref: ref.Newcomer(), Bystander: true})
	}
}

// handOver makes the steps that give an object a key wait for the rename that has freed it.
func (p *planner) handOver(from, to resource.Ref, steps []*resource.Step, isNew bool) {
	renamed := from.Key() != to.Key()
	if len(steps) == 0 || !renamed && !isNew {
		return
	}
	if freeing := p.freed[to.Key()]; freeing != nil && slices.Contains(p.segment, freeing) {
		for _, step := range steps {
			step.Needs = append(step.Needs, freeing)
		}
	}
	if renamed {
		p.freed[from.Key()] = steps[len(steps)-1]
	}
}
