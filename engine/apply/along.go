package apply

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file finds what a call may do, unforeseen, to the objects that the run has already changed.

// alongWith returns those that a move may take along, at both its ends, and those in which it may rewrite a link.
func (r *run) alongWith(m resource.Move, private bool) (regions []resource.Region) {
	watch := func(ref resource.Ref) { regions = append(regions, resource.Region{Ref: ref, Private: private}) }
	word := linkWord(m.From.Name())
	for i, change := range r.Changes {
		switch {
		case !change.Beside(m.From):
		case change.Within(m.From):
			watch(change.Ref)
			watch(change.Moved(m.From, m.To))
		case change.Within(m.To):
			watch(change.Ref)
			watch(change.Moved(m.To, m.From))
		case m.From.Within(change.Ref) || r.mayHoldWord(i, word):
			watch(change.Ref)
		}
	}
	return regions
}

// changedFiles returns those that are files of this machine, for a call that may change more files than its family foresees.
func (r *run) changedFiles(connector string) (regions []resource.Region) {
	for _, change := range r.Changes {
		if ref := change.Ref; ref.Collection == resource.LocalFiles {
			ref.Connector = connector
			regions = append(regions, resource.Region{Ref: ref, Private: true})
		}
	}
	return regions
}

var plainWord = regexp.MustCompile(`[a-z0-9]+`)

// linkWord returns a part of a name that a link to it holds however it is escaped, in lower case. It may be empty.
func linkWord(name string) string {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	words := append(plainWord.FindAllString(strings.ToLower(stem), -1), "")
	return slices.MaxFunc(words, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
}

// mayHoldWord reports whether an object may hold a word by now. Reading every other again
// around each move would make a task of many moves take the square of their number.
func (r *run) mayHoldWord(change int, word string) bool {
	effects := r.effects[change]
	if len(effects) == 0 || effects[len(effects)-1].Kind != resource.Become {
		return true // only a read tells
	}
	state := effects[len(effects)-1].Object()
	if state == nil {
		return false
	}
	if r.texts[state] == "" {
		var text strings.Builder
		value.Walk(state, func(leaf any) { text.WriteString(strings.ToLower(value.Text(leaf)) + " ") })
		r.texts[state] = text.String()
	}
	return strings.Contains(r.texts[state], word)
}
