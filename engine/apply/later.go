package apply

import (
	"cmp"
	"fmt"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// A Later is what a task recorded after the one that is to be undone.
type Later struct {
	ID      string
	Records []Record
	// Holds says that its work is in place. If not, it was taken back or it takes work
	// back, and may have left a line behind or re-created an object under a new key.
	Holds bool
	// Stopped says that it failed half way, so what it deleted may have come back within it.
	Stopped bool
	// Own says that it is taken back too, in a rewind.
	Own   bool
	Moves []resource.Move
}

// A trail is a record, carried over the later tasks.
type trail struct {
	Record
	accepted  *value.Object // another state that counts as unchanged
	deleted   bool          // a later task deleted it, and it has not come back yet
	succeeded bool          // another object has its key now
	last      string        // in a rewind, the last task that changed it
	lastFound *value.Object // the object as that one found it
	obstacle  string        // what someone else did between two of them
}

func follow(sources resource.Sources, records []Record, later []Later) []*trail {
	trails := make([]*trail, len(records))
	for i, record := range records {
		trails[i] = &trail{Record: record, accepted: record.After}
	}
	var moves []resource.Move
	for _, task := range later {
		if task.Own {
			trails = joinTask(sources, trails, moves, task)
			moves = append(moves, task.Moves...)
			continue
		}
		steps, copies := map[string]Record{}, map[string]Record{} // by the key that each had before
		var moved []Record
		for _, step := range task.Records {
			if step.Was != nil && step.Before == nil {
				copies[step.Former().Key()] = step
			} else {
				steps[step.Key()] = step
			}
			if step.Was != nil && !task.Holds {
				moved = append(moved, step)
			}
		}
		for _, t := range trails {
			c := sources.Of(t.Ref)
			if c == nil {
				continue
			}
			key := t.Of(c, t.Made).Key()
			step, touched := steps[key]
			awaited := t.deleted
			crossed := touched && t.meets(c, step, task.Holds)
			t.repoint(sources, moved)
			if crossed {
				t.accepted = step.After
			}
			wasGone := awaited || t.deleted && task.Stopped
			if back, ok := copies[key]; ok && !task.Holds && wasGone {
				t.ID, t.deleted = back.Of(c, back.Made).ID, false
				t.accepted = cmp.Or(t.accepted, back.After) // one that had changed before it was deleted still counts as changed
			}
		}
	}
	shareBulk(sources, trails, later)
	return trails
}

// meets takes note of what a later task did under t's key. It reports whether
// t is to be carried over that: the task found the object as it was left.
func (t *trail) meets(c *catalog.Collection, step Record, holds bool) bool {
	if holds && (t.Before == nil || !addsWhatStays(c, step)) {
		t.succeeded = t.succeeded || t.Made != nil && step.Before == nil
		return false
	}
	if t.deleted {
		return false // the key was another object's meanwhile
	}
	t.deleted = t.Made != nil && step.Before != nil && step.Made == nil
	return !plan.Differ(c, t.accepted, step.Before)
}

// addsWhatStays reports whether a task only added lines that no tool removes. It can't be undone, so it must not block another's undo.
func addsWhatStays(c *catalog.Collection, step Record) bool {
	return step.Before != nil && step.Made != nil && !slices.ContainsFunc(plan.Differences(c, step.Before, step.Made), func(name string) bool {
		lines := c.LinesIn(name)
		return lines == nil || lines.Delete != nil || slices.Contains(plan.Writable(c), name) || len(plan.Without(step.Before.List(name), step.Made.List(name))) > 0
	})
}

// repoint makes t refer to the objects that one task re-created by their new keys.
// Two may have swapped keys, so each goes by a stand-in first.
func (t *trail) repoint(sources resource.Sources, moved []Record) {
	for _, arriving := range []bool{false, true} {
		for i, step := range moved {
			c := sources.Of(step.Ref)
			if c == nil || step.Connector != t.Connector || len(c.Referrers) == 0 {
				continue
			}
			standIn := value.Of(c.Key[len(c.Key)-1].Name, fmt.Sprint("\x00", i))
			from, to := step.Was, standIn
			if arriving {
				from, to = standIn, step.Of(c, step.Made).ID
			}
			for _, o := range []**value.Object{&t.ID, &t.Before, &t.Made, &t.After, &t.accepted} {
				*o = plan.Repoint(c, from, to, t.Collection, *o)
			}
		}
	}
}
