package plan

import (
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// A planner builds one Plan.
type planner struct {
	*Plan
	world  World
	revert bool
	seen   bool // see resource.Draft
	slots  int

	index   map[string]int            // Ref.Key to its place in Changes
	segment []*resource.Step          // the calls since the last Direct, not yet in order
	given   map[int]bool              // the slots that the calls placed so far fill
	written map[int]bool              // the changes that they write to
	made    map[int][]int             // a Direct's slot to the changes that it creates
	freed   map[string]*resource.Step // Ref.Key to the rename that has given it up
	lines   locator
}

// Make plans an intent. It reports every problem that it finds, not only the first.
func Make(in *Intent, world World) *Plan {
	p := &planner{
		Plan: &Plan{Pending: in.Pending, Revert: in.Revert}, world: world, revert: in.Revert, slots: in.Slots, lines: locator{},
		index: map[string]int{}, given: map[int]bool{}, written: map[int]bool{}, made: map[int][]int{}, freed: map[string]*resource.Step{},
	}
	for _, step := range renamesInTurn(in.Steps, world.Sources) {
		if step.Edit != nil {
			p.edit(step.Edit)
		} else {
			p.flush()
			p.direct(step.Direct)
		}
	}
	p.flush()
	p.guardPlaces()
	p.addRivals()
	p.dropUntouched()
	p.refuseMasks()
	p.refuseExcerpts(in.Excerpts)
	p.refuseOutdated(in.Sights)
	p.Problems, p.Left, p.Notices = Distinct(p.Problems), Distinct(p.Left), Distinct(p.Notices)
	return p.Plan
}

// Distinct drops the repeats from a list, in place.
func Distinct[T comparable](list []T) []T {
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
func (p *planner) change(ref resource.Ref, current *value.Object) int {
	i, ok := p.index[ref.Key()]
	if !ok {
		i = len(p.Changes)
		p.index[ref.Key()] = i
		p.Changes = append(p.Changes, &Change{Ref: ref, Before: current, Gaps: p.world.Gaps[ref.Key()], After: current.Clone(), Bystander: true})
	}
	return i
}

// known reports whether the plan can tell what ref holds, or that it does not exist.
func (p *planner) known(ref resource.Ref) bool {
	_, read := p.world.Current[ref.Key()]
	_, planned := p.index[ref.Key()]
	return read || planned
}

// record applies an effect to the state that later steps are planned on.
func (p *planner) record(e resource.Effect) {
	change := p.Changes[e.Change]
	change.Bystander = false
	if e.Kind == resource.Delete && change.Before != nil {
		p.doomed = append(p.doomed, value.Fingerprint(fresh(p.world.Sources.Of(change.Ref), change.Before)))
	}
	change.After = p.lines.replay(p.world.Sources.Of(change.Ref), change.After, e, change.After)
	if e.Kind == resource.Set && e.Path == nil {
		p.index[change.Of(p.world.Sources.Of(change.Ref), change.After).Key()] = e.Change // it may have a new key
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
		owns := func(e resource.Effect) bool { return value.HoldsMask(p.Changes[e.Change].Before) }
		if !p.revert && value.HoldsMask(call.Args) && !slices.ContainsFunc(call.Effects, owns) {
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
