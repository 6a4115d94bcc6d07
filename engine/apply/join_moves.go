package apply

import (
	"slices"

	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// A task that moves a folder records the folder, and not what lies in it. This file
// adds, for a rewind, what it would have recorded of the things that the other tasks changed there.

// takenAlong returns the records of the trails' objects that a task's moves took along unrecorded.
func takenAlong(trails []*trail, task Later) (steps []Record) {
	if len(task.Moves) == 0 {
		return nil
	}
	recorded := map[string]bool{}
	for _, step := range task.Records {
		recorded[step.Key()] = step.Before != nil
	}
	var arrivals []Record
	for _, t := range trails {
		place := t.Carried(task.Moves)
		if t.Made != nil && !recorded[t.Key()] && place.Key() != t.Key() {
			steps = append(steps, Record{Ref: t.Ref, Before: t.After})
			arrivals = append(arrivals, Record{Ref: place, Made: t.Made, After: t.After})
		}
	}
	return append(steps, arrivals...)
}

// originOf returns where the object at a place was before the moves, which are oldest first.
func originOf(place resource.Ref, moves []resource.Move) resource.Ref {
	for _, m := range slices.Backward(moves) {
		if place.Within(m.To) {
			place = place.Moved(m.To, m.From)
		} else if place.Within(m.From) {
			break // it came there after that move
		}
	}
	return place
}

// traceBack starts the trails of an object that a task found where earlier moves had taken it unrecorded.
func (j *joiner) traceBack(step Record) {
	here, origin := j.byKey[step.Key()], originOf(step.Ref, j.moves)
	hasTrail := here != nil && here.Made != nil
	if step.Before == nil || hasTrail || origin.Key() == step.Key() {
		return
	}
	start := j.trailAt(origin)
	if start.Before != nil {
		start.obstruct("someone else created it again", j.task)
	}
	start.Before = step.Before
	j.trailAt(step.Ref).reach(stateAs(step.Before), j.task)
}

func stateAs(state *value.Object) Record { return Record{Made: state, After: state} }

// trailAt returns the trail under a key, which it starts if there is none.
func (j *joiner) trailAt(ref resource.Ref) *trail {
	if j.byKey[ref.Key()] == nil {
		j.byKey[ref.Key()] = &trail{Record: Record{Ref: ref}, last: j.task}
		j.trails = append(j.trails, j.byKey[ref.Key()])
	}
	return j.byKey[ref.Key()]
}
