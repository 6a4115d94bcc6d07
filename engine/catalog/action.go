package catalog

import "mcpdelta/engine/value"

// An Action is what a call's name says that it does.
type Action struct {
	Verb  string   // "" if the name has none that is known
	Words []string // all those of its name and its action
	Noun  []string // the words for what it acts on, in the singular

	Creates, Deletes bool
	// Sends marks a call that sends or pays, and Runs one that runs something. Either may do anything besides.
	Sends, Runs bool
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
	return a
}
