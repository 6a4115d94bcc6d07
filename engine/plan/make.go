package plan

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// A planner builds one Plan.
type planner struct {
	*Plan
	world  World
	revert bool
	slots  int

	read     *value.Object   // the object being planned, as it was read
	cutMarks func() []string // the words that mark its texts as cut short

	index   map[string]int // Ref.Key to its place in Changes
	segment []*node        // the calls since the last Direct, not yet in order
	given   map[int]bool   // the slots that the calls placed so far fill
	written map[int]bool   // the changes that they write to
	made    map[int][]int  // a Direct's slot to the changes that it creates
}

// Make plans an intent. It reports every problem that it finds, not only the first.
func Make(in *Intent, world World) *Plan {
	p := &planner{
		Plan: &Plan{Pending: in.Pending}, world: world, revert: in.Revert, slots: in.Slots,
		index: map[string]int{}, given: map[int]bool{}, written: map[int]bool{}, made: map[int][]int{},
	}
	for _, step := range in.Steps {
		if step.Edit != nil {
			p.edit(step.Edit)
		} else {
			p.flush()
			p.direct(step.Direct)
		}
	}
	p.flush()
	p.guardPlaces()
	p.dropUntouched()
	p.refuseMasks()
	p.Problems, p.Left, p.Notes = distinct(p.Problems), distinct(p.Left), distinct(p.Notes)
	return p.Plan
}

func distinct[T comparable](list []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(list, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// refuse records what cannot be done. It stops a task, but not a revert.
func (p *planner) refuse(problems ...value.Problem) {
	if p.revert {
		p.Left = append(p.Left, problems...)
	} else {
		p.Problems = append(p.Problems, problems...)
	}
}

func (p *planner) problem(where, what, fix string) {
	p.refuse(value.Problem{Where: where, What: what, Fix: fix})
}

func (p *planner) newSlot() int {
	p.slots++
	return p.slots
}

// change returns the place of ref in Changes, adding it as it is now.
func (p *planner) change(ref Ref, current *value.Object) int {
	i, ok := p.index[ref.Key()]
	if !ok {
		i = len(p.Changes)
		p.index[ref.Key()] = i
		p.Changes = append(p.Changes, &Change{Ref: ref, Before: current, After: current.Clone(), Bystander: true})
	}
	return i
}

func (p *planner) tool(change int, op *catalog.Op) *catalog.Tool {
	return p.world.Catalogs[p.Changes[change].Connector].Tool(op.Tool)
}

// known reports whether the plan can tell what ref holds, or that it does not exist.
func (p *planner) known(ref Ref) bool {
	_, read := p.world.Current[ref.Key()]
	_, planned := p.index[ref.Key()]
	return read || planned
}

func (p *planner) edit(e *Edit) {
	c := p.world.Catalogs.Of(e.Ref)
	if c == nil {
		p.problem(e.String(), "the connector no longer has this collection", "see mcpdelta inspect "+e.Connector)
		return
	}
	known := p.known(e.Ref)
	s := site{change: p.change(e.Ref, p.world.Current[e.Key()]), c: c, ids: []*value.Object{e.ID}, where: e.String()}
	if p.Pending.In(e.ID) {
		s.where = catalog.CodeName(e.Connector) + "." + c.Name + " (new)"
	}
	change := p.Changes[s.change]
	p.reading(change.Before)
	s.ids[0] = e.Of(c, change.After).ID
	s.disposable = change.Before == nil && c.Delete != nil
	switch {
	case e.Edited == nil:
		p.deleteObject(s, e, known)
	case e.Base == nil:
		p.createObject(s, e, known)
	case change.After == nil:
		p.problem(s.where, "it does not exist any more", "")
	default:
		p.updateObject(s, e, e.Base)
	}
}

// checked runs a check of what the program wrote. A revert has nothing to check:
// it comes from objects as they were read.
func (p *planner) checked(check func(*checker)) bool {
	var k checker
	if !p.revert {
		check(&k)
	}
	p.refuse(k.problems...)
	return len(k.problems) == 0
}

func (p *planner) updateObject(s site, e *Edit, base *value.Object) {
	s.flawed = !p.checked(func(k *checker) { k.edited(s.where, s.c, base, e.Edited) })
	current := p.Changes[s.change].After.Clone()
	m := merger{pending: p.Pending, partial: e.Partial, revert: p.revert}
	if change := p.Changes[s.change]; !change.Bystander && change.Before != nil {
		m.own = Differences(s.c, change.Before, current)
	}
	target := m.object(s.where, s.c, base, e.Edited, current)
	p.refuse(m.conflicts...)
	p.Notes = append(p.Notes, m.notes...)
	if other, taken := p.taken(s.change, target); taken {
		p.problem(s.where, "it can't become "+other.Name()+", which exists", "delete or rename that one, then await world.commit()")
		return
	}
	p.update(s, current, target)
}

// taken reports whether fields would rename an object to the key of another, which that may overwrite.
func (p *planner) taken(change int, fields *value.Object) (Ref, bool) {
	own := p.Changes[change].Ref
	c := p.world.Catalogs.Of(own)
	ref := own.Of(c, fields)
	holder := p.world.Current[ref.Key()]
	switch i, planned := p.index[ref.Key()]; {
	case planned && i == change:
		holder = nil
	case planned && (p.Changes[i].After != nil || p.revert || p.written[i]):
		holder = p.Changes[i].After // a delete that is placed, or that linkByValue puts first, frees the key
	}
	// The holder may have been renamed itself, or be the same object in another spelling.
	return ref, holder != nil && ref.Key() != own.Key() && ref.Of(c, holder).Key() == ref.Key()
}

func (p *planner) createObject(s site, e *Edit, known bool) {
	change := p.Changes[s.change]
	switch {
	case s.c.Create == nil:
		p.problem(s.where, "the connector has no tool to create "+one(s.c.Name), "")
	case change.After != nil && s.c.Create.Upsert && !p.revert:
		if p.checked(func(k *checker) { k.created(s.where, s.c, e.Edited) }) {
			edited := change.After.Clone()
			for name, v := range fresh(s.c, e.Edited).All() {
				edited.Set(name, v)
			}
			p.updateObject(s, &Edit{Edited: edited}, change.After.Clone())
		}
	case change.After != nil && p.revert:
		p.problem(s.where, "it exists again", "left as it is")
	case change.After != nil:
		p.problem(s.where, "it already exists", "get it and change it instead")
	case !known && !p.Pending.In(e.ID) && s.c.Addresses(e.ID) && s.c.Create.Upsert:
		p.problem(s.where, "the connector can't tell whether it exists, and a create would overwrite it", "call "+s.c.Create.Tool+" as it is")
	default:
		s.flawed = !p.checked(func(k *checker) { k.created(s.where, s.c, e.Edited) })
		change.Replaced, change.Was = change.Before != nil, e.Was
		// Without a read, a key that the caller chose may be someone else's.
		s.unproven = !known && !p.Pending.In(e.ID)
		p.create(s, fresh(s.c, e.Edited), e.Slot)
	}
}

func (p *planner) deleteObject(s site, e *Edit, known bool) {
	current := p.Changes[s.change].After
	switch {
	case s.c.Delete == nil:
		p.problem(s.where, "the connector has no tool to delete "+one(s.c.Name), "")
	case known && current == nil:
		if !p.revert {
			p.problem(s.where, "nothing has that key", "to delete by name, pass the object from .get(name)")
		}
	case known && e.Base != nil && p.Changes[s.change].Bystander && p.changedSince(s.c, e, current):
		m := merger{revert: p.revert}
		m.conflict(s.where, "it was changed by someone else, so it is not deleted")
		p.refuse(m.conflicts...)
	default:
		n := p.call(s, s.c.Delete, binding{fields: current}, Effect{Kind: Delete})
		if n == nil {
			return
		}
		n.rank, n.Final = rankDelete, true
		n.Stays = deleteStays(s.c, known)
		if !p.revert && n.Stays == "" {
			noteLosses(n.Call, s.c, current)
		}
		p.addDependents(n.Call, e.Ref)
	}
}

func deleteStays(c *catalog.Collection, known bool) string {
	switch {
	case !known:
		return "the connector has no tool to read " + one(c.Name) + " before it is deleted"
	case c.Create == nil:
		return "the connector has no tool to create " + one(c.Name) + " again"
	}
	return ""
}

// changedSince reports whether an object to be deleted differs from what was seen of it.
func (p *planner) changedSince(c *catalog.Collection, e *Edit, current *value.Object) bool {
	return len(Gained(c, e.Base, current)) > 0 && !e.Partial || slices.ContainsFunc(Differences(c, e.Base, current), func(name string) bool {
		return !e.Partial || e.Base.Has(name) && value.Kind(e.Base.Get(name)) == value.Kind(current.Get(name))
	})
}

// addDependents snapshots what a delete may take with it.
func (p *planner) addDependents(call *Call, deleted Ref) {
	for _, d := range p.world.Dependents[deleted.Key()] {
		call.Effects = append(call.Effects, Effect{Change: p.change(d.Ref, d.Object), Kind: Touch, Field: d.Field})
	}
}

// record applies an effect to the state that later steps are planned on.
func (p *planner) record(call *Call, e Effect) {
	change := p.Changes[e.Change]
	change.Bystander = false
	if e.Kind == Delete && change.Before != nil {
		p.doomed = append(p.doomed, value.Fingerprint(fresh(p.world.Catalogs.Of(change.Ref), change.Before)))
	}
	change.After = replay(p.world.Catalogs.Of(change.Ref), change.After, e, change.After)
	call.Effects = append(call.Effects, e)
	if e.Kind == Set && e.Path == nil {
		p.index[change.Of(p.world.Catalogs.Of(change.Ref), change.After).Key()] = e.Change // it may have a new key
	}
}

// MaskProblem is the problem with a call whose arguments hold the mask of a secret.
func MaskProblem(connector, tool string) value.Problem {
	return value.Problem{
		Where: catalog.CodeName(connector) + "." + tool,
		What:  "it would send " + value.Hidden + ", which only stands for a secret",
		Fix:   "leave that field as it is, or pass the real value in args",
	}
}

// refuseMasks keeps a mask that was copied from a plan or the history from
// overwriting the secret. Text that an object already holds is its own.
func (p *planner) refuseMasks() {
	for _, call := range p.Calls {
		own := slices.ContainsFunc(call.Effects, func(e Effect) bool { return value.HoldsMask(p.Changes[e.Change].Before) })
		if !p.revert && !own && value.HoldsMask(call.Args) {
			p.refuse(MaskProblem(call.Connector, call.Tool))
		}
	}
}

// dropUntouched removes the objects that turned out to need no call.
func (p *planner) dropUntouched() {
	place := slices.Repeat([]int{-1}, len(p.Changes))
	for _, call := range p.Calls {
		for _, e := range call.Effects {
			place[e.Change] = 0
		}
	}
	var kept []*Change
	for i, change := range p.Changes {
		if place[i] == 0 {
			place[i] = len(kept)
			kept = append(kept, change)
		}
	}
	for _, call := range p.Calls {
		for i := range call.Effects {
			call.Effects[i].Change = place[call.Effects[i].Change]
		}
	}
	p.Changes = kept
}
