package catalog

import (
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// An Action is what a call's name says that it does.
type Action struct {
	Verb  string   // "" if the name has none that is known
	Words []string // all those of its name and its action
	Noun  []string // the words for what it acts on, in the singular

	Creates, Deletes bool
	// Sends marks a call that sends or pays, and Runs one that runs something. Either may do anything besides.
	Sends, Runs bool
	// Edits marks a call that only changes what it names, and Switches one that changes no more than its state.
	Edits, Switches bool
	// Subject is Noun without the words for a state: task, for mark_task_done.
	Subject []string
	// Flags are the names, folded, of a flag that it would switch: active, for deactivate.
	Flags []string
}

// Action returns what a call does, going by its tool's name and its action argument.
func (c *Catalog) Action(tool string, args *value.Object) Action {
	u := c.useFor(tool, args)
	if u == nil {
		return Action{Runs: true}
	}
	a := Action{Verb: u.verb, Words: split(u.ref()), Noun: u.noun, Creates: createVerbs[u.verb], Runs: u.runs()}
	a.Deletes = deleteVerbs[u.verb] || eraseVerbs[u.verb] || c.deletes[u.ref()]
	a.Sends = u.outward() && !a.Runs && !a.Deletes
	a.Switches = !u.hidden && !u.outward() && (stateWordsOfNames[u.verb] || u.verb == "" && stateWordsOfNames.hasAny(u.noun))
	a.Subject = stateWordsOfNames.without(filter(u.noun, func(word string) bool { return word != "as" && !strings.HasSuffix(word, "ed") }))
	a.Edits = a.Switches || !u.hidden && !u.outward() && (updateVerbs[u.verb] || upsertVerbs[u.verb] || fieldVerbs[u.verb] || u.verb == "append")
	a.Flags = u.flags()
	return a
}

func (u *use) flags() (names []string) {
	for _, word := range filter(split(u.ref()), stateWordsOfNames.has) {
		names = append(names, participle(strings.TrimPrefix(word, "un")))
		for _, t := range toggles {
			if t.on[word] || t.off[word] {
				names = append(append(names, t.field), t.aliases...)
			}
		}
	}
	for i, name := range names {
		names[i] = strings.TrimPrefix(value.Fold(name), "is")
	}
	return names
}

// MayTakeBack reports whether some other tool could be the inverse of a call. Only without one does the service offer none.
func (c *Catalog) MayTakeBack(tool string, args *value.Object) bool {
	called := c.useFor(tool, args)
	return called == nil || slices.ContainsFunc(c.all.all, func(u *use) bool {
		onlyAdds := u.role() == createRole || sendVerbs[u.verb]
		switch {
		case u.read || u == called:
			return false
		case c.explained[u.ref()]: // delete_message, for send_message; delete_task, for add_subtask
			opposed := (u.role() == deleteRole) != (called.role() == deleteRole) && (u.role() == deleteRole || u.makes())
			return opposed && (len(u.noun) == 0 || called.mayMake(u.noun))
		}
		return !onlyAdds || called.role() == deleteRole
	})
}
