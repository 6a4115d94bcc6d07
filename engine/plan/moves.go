package plan

import (
	"slices"

	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file is about taking back moves. A move may change more than it names,
// such as the links to a note, and takes along whatever is in a folder. Only
// the opposite call takes that back. So the moves are made in reverse, on paper
// first, and what then still differs is set like any other state.

// A board is what the objects that moves concern hold, as the moves are made in reverse.
// Each is a Past, whose Made is what it holds by now.
type board struct {
	in      *Intent
	sources resource.Sources
	all     []*Past
	byKey   map[string]*Past
}

// moveBack adds the opposite of each move, and returns what is left to put back after them.
func (in *Intent) moveBack(past []Past, moves []resource.Move, sources resource.Sources) (left []Past) {
	b := board{in: in, sources: sources, byKey: map[string]*Past{}}
	for _, p := range past {
		*b.at(p.Ref) = p
	}
	for _, m := range slices.Backward(moves) {
		if b.at(m.To).Made != nil && b.makeRoom(m) {
			b.reverse(m)
		}
	}
	for _, p := range b.all {
		if Differ(sources.Of(p.Ref), p.Before, p.Made) {
			left = append(left, *p)
		}
	}
	return left
}

func (b *board) at(ref resource.Ref) *Past {
	if b.byKey[ref.Key()] == nil {
		b.byKey[ref.Key()] = &Past{Ref: ref}
		b.all = append(b.all, b.byKey[ref.Key()])
	}
	return b.byKey[ref.Key()]
}

// makeRoom removes what the task has since put where a move began, and brings back the
// folders that it has since removed above that. It reports whether there is a way to.
func (b *board) makeRoom(m resource.Move) bool {
	c := b.sources.Of(m.From)
	if b.at(m.From).Made != nil && c.Delete == nil && !c.Verbatim {
		return false
	}
	holds := func(state *value.Object) bool { return value.Equal(state.Get(c.Title), m.Holder.Get(c.Title)) }
	var steps []Past
	for _, p := range b.all {
		step := Past{Ref: p.Ref, Made: p.Made}
		switch isAbove := !p.Within(m.From) && m.From.Within(p.Ref); {
		case p.Within(m.From) && p.Made != nil:
		case isAbove && m.Holder != nil && !holds(p.Made):
			step.Before = m.Holder
		default:
			continue
		}
		steps, p.Made = append(steps, step), step.Before
	}
	b.in.restore(steps, b.sources)
	return true
}

func (b *board) reverse(m resource.Move) {
	d := &Direct{Connector: m.From.Connector, Tool: m.Tool, Args: m.Back, Slot: b.in.NewSlot()}
	for _, p := range slices.Clone(b.all) {
		if !p.Within(m.To) || p.Made == nil {
			continue
		}
		home := b.at(p.Moved(m.To, m.From))
		home.Made, p.Made = p.Made, nil
		for name, part := range home.ID.All() {
			if home.Made.Has(name) {
				home.Made = home.Made.Copy()
				home.Made.Set(name, part)
			}
		}
		d.Leaves = append(d.Leaves, Held{p.Ref, nil}, Held{home.Ref, home.Made})
	}
	b.in.Steps = append(b.in.Steps, Step{Direct: d})
}

// Carried returns the states among past that moving back alone takes care of, so that no copy of their bulk is needed.
func Carried(past []Past, moves []resource.Move, sources resource.Sources) map[*value.Object]bool {
	carried := map[*value.Object]bool{}
	if len(moves) == 0 {
		return carried
	}
	restored, removed := map[string]bool{}, map[*value.Object]bool{}
	for _, step := range Revert(past, moves, sources).Steps {
		if e := step.Edit; e != nil {
			restored[e.Key()], removed[e.Base] = restored[e.Key()] || e.Edited != nil, true
		}
	}
	for _, p := range past {
		carried[p.Before], carried[p.Made] = !restored[p.Key()], !removed[p.Made]
	}
	return carried
}
