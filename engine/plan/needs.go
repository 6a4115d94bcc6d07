package plan

import (
	"fmt"

	"mcpdelta/engine/value"
)

// This file tells what can be known of an intent before anything is read.

// MaxChanges is how many objects and direct calls one task may change.
const MaxChanges = 2000

// Changes counts the objects that the intent changes, and its direct calls.
func (in *Intent) Changes() (changes int) {
	for _, step := range in.Steps {
		if step.Edit == nil || !value.Equal(step.Edit.Base, step.Edit.Edited) || step.Edit.Edited == nil {
			changes++
		}
	}
	return changes
}

// TooLarge returns the problem with an intent that is past MaxChanges, which needs no read to tell.
func TooLarge(in *Intent) []value.Problem {
	changes := in.Changes()
	if changes <= MaxChanges {
		return nil
	}
	return []value.Problem{{What: fmt.Sprintf("%d changes, past the limit of 2,000 changes in a task", changes), Fix: "split it into several tasks"}}
}

// A Need is an object to read before planning.
type Need struct {
	Ref
	Deleted  bool // what refers to it is needed too
	Optional bool // only a tool called as it is touches it, which goes ahead without a snapshot
}

// Needs returns the objects that Make must find in its World.
func Needs(in *Intent, catalogs Catalogs) []Need {
	var needs []Need
	seen := map[string]int{}
	add := func(n Need) {
		c := catalogs.Of(n.Ref)
		if c == nil || in.Pending.In(n.ID) || !c.Addresses(n.ID) || c.Get == nil && c.List == nil {
			return
		}
		if i, ok := seen[n.Key()]; ok {
			needs[i].Deleted, needs[i].Optional = needs[i].Deleted || n.Deleted, needs[i].Optional && n.Optional
			return
		}
		seen[n.Key()] = len(needs)
		needs = append(needs, n)
	}
	renamed := func(ref Ref, fields *value.Object) {
		if c := catalogs.Of(ref); c != nil && ref.Of(c, fields).Key() != ref.Key() {
			add(Need{Ref: ref.Of(c, fields), Optional: true})
		}
	}
	for _, step := range in.Steps {
		if e := step.Edit; e != nil {
			add(Need{Ref: e.Ref, Deleted: e.Edited == nil})
			renamed(e.Ref, e.Edited)
			continue
		}
		for _, u := range recognise(catalogs[step.Direct.Connector], step.Direct) {
			if add(Need{Ref: u.ref, Deleted: u.kind == Delete, Optional: true}); u.kind == Set && len(u.chain) == 1 {
				renamed(u.ref, u.fields)
			}
		}
	}
	return needs
}
