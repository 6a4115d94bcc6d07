package web

import (
	"slices"
	"sync"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/search"
)

// An index holds the journal's newest entries as far back as anyone has looked,
// so that each is read from the history once. Its users hold its lock.
type index struct {
	sync.Mutex
	entries []*indexed // newest first, with no gap
	older   string     // the commit that they go on from, or ""
	size    int        // of their texts
}

// An indexed is an entry, with its row and its text once they have been needed.
type indexed struct {
	*journal.Line
	row   *row
	shown search.Text // the row's words
	text  search.Text
}

const (
	// linesAtOnce is how many lines are read from the journal in one go.
	linesAtOnce = 4 * pageSize
	// mostText bounds the texts that are kept. Any more are read again for each search.
	mostText = 64 << 20
)

// catchUp takes in the entries that are newer than those it has. It starts
// anew if the history has been rewritten or pruned, and so forgets what that forgot.
func (x *index) catchUp(j *journal.Journal) error {
	if head, err := j.Head(); err == nil && len(x.entries) > 0 && x.entries[0].Commit == head {
		return nil
	}
	page, err := j.List(journal.Query{Limit: linesAtOnce})
	known := slices.IndexFunc(page.Lines, func(l *journal.Line) bool { return len(x.entries) > 0 && l.Commit == x.entries[0].Commit })
	if known < 0 || slices.ContainsFunc(page.Lines[:known], func(l *journal.Line) bool { return l.Type == journal.Prune }) {
		x.entries, x.older, x.size = indexAll(page.Lines), page.Next, 0
		return x.failedWith(err)
	}
	x.entries = slices.Concat(indexAll(page.Lines[:known]), x.entries)
	x.forgetTakenBack(known)
	return nil
}

// forgetTakenBack drops the rows of the tasks that the newest entries have undone, or brought back by undoing their undo.
func (x *index) forgetTakenBack(newest int) {
	affected := map[string]bool{}
	for i, e := range x.entries {
		if i >= newest && !affected[e.ID] {
			continue
		}
		e.row = nil
		for _, id := range append([]string{e.UndoOf}, e.Rewound...) {
			affected[id] = id != ""
		}
	}
}

// failedWith keeps the place where the history is damaged, so that the damage is met and told each time.
func (x *index) failedWith(err error) error {
	if err == nil || len(x.entries) == 0 {
		return err
	}
	last := len(x.entries) - 1
	x.entries, x.older = x.entries[:last], x.entries[last].Commit
	return nil
}

// at returns the entry that is i from the newest, or nil past the oldest.
func (x *index) at(j *journal.Journal, i int) (*indexed, error) {
	if i < len(x.entries) {
		return x.entries[i], nil
	}
	if x.older == "" {
		return nil, nil
	}
	page, err := j.List(journal.Query{Limit: linesAtOnce, From: x.older})
	found := indexAll(page.Lines)
	switch ahead := i - len(x.entries); {
	case err == nil:
		x.entries, x.older = append(x.entries, found...), page.Next
		return x.at(j, i)
	case ahead < len(found):
		return found[ahead], nil
	}
	return nil, err
}

func indexAll(lines []*journal.Line) []*indexed {
	entries := make([]*indexed, len(lines))
	for i, line := range lines {
		entries[i] = &indexed{Line: line}
	}
	return entries
}

// textOf returns all that an entry holds, to be searched.
func (x *index) textOf(j *journal.Journal, e *indexed) search.Text {
	if e.text != "" {
		return e.text
	}
	text := search.Prepare("\n")
	if whole, err := j.At(e.Commit); err == nil { // its row is still searched, and says that it cannot be read
		text += whole.Searchable()
	}
	if x.size+len(text) <= mostText {
		e.text, x.size = text, x.size+len(text)
	}
	return text
}
