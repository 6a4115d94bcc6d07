package web

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/search"
	"mcpdelta/engine/value"
)

const pageSize = 30

// One request searches only so many entries that no search has read yet, and for only so long. The
// page shows what it found and asks for more, so its first rows come as soon in a long history as in a short one.
const (
	mostSearched  = 500
	longestSearch = 400 * time.Millisecond
)

type activityPage struct {
	Entries list[row] `json:"entries"`
	Next    string    `json:"next"`    // where older entries start, if there are any
	Problem string    `json:"problem"` // why they cannot be read
	// Searching says that the page is not full only because the search has paused at Next.
	Searching bool `json:"searching"`
	// Bare says that the home has no connector yet.
	Bare bool `json:"bare"`
}

// activity answers a page of the entries that match q, newest first, from a
// commit on. The page grows to hold the entry numbered through, so that a live
// update keeps all that the person has paged to.
func (s *site) activity(r *http.Request) (any, error) {
	through, _ := strconv.Atoi(r.FormValue("through")) // absent on a first load
	page, err := s.list(search.Parse(r.FormValue("q")), r.FormValue("from"), through, r.FormValue("reads") != "")
	if err != nil {
		page.Problem = value.Printable(err.Error())
	}
	if all, err := config.Load(s.engine.Home); err == nil { // Connectors reports a config that cannot be read
		page.Bare = len(all.Servers) == 0
	}
	return page, nil
}

func (s *site) list(query search.Query, from string, through int, withReads bool) (page activityPage, err error) {
	s.index.Lock()
	defer s.index.Unlock()
	if err := s.index.catchUp(s.engine.Journal); err != nil {
		return page, err
	}
	began, searched := time.Now(), 0
	for i := 0; ; i++ {
		e, err := s.index.at(s.engine.Journal, i)
		if e == nil {
			return page, err
		}
		if e.Commit == from {
			from = ""
		}
		if from != "" || e.Type == journal.Read && !withReads {
			continue
		}
		full := len(page.Entries) >= pageSize && (through == 0 || e.Number < through)
		spent := searched == mostSearched || searched > 0 && time.Since(began) > longestSearch
		if full || spent {
			page.Next, page.Searching = e.Commit, !full
			return page, nil
		}
		if len(query) > 0 && e.text == "" {
			searched++
		}
		if s.matches(e, query) {
			page.Entries = append(page.Entries, *e.row)
		}
	}
}

// matches gives the entry its row, and reports whether that or the entry itself holds the query.
func (s *site) matches(e *indexed, query search.Query) bool {
	if e.row == nil {
		e.row = new(s.rowOf(e.Line))
		e.shown = search.Prepare(e.row.shown()...)
	}
	missing := query.Without(e.shown)
	return len(missing) == 0 || len(missing.Without(s.index.textOf(s.engine.Journal, e))) == 0
}

// A task is what a row opens on.
type task struct {
	effects
	Args string `json:"args"`
	// State says what a task that stopped has left.
	State     string `json:"state"`
	CanUndo   bool   `json:"canUndo"`
	CanRepeat bool   `json:"canRepeat"`
	CanRewind bool   `json:"canRewind"`
}

func (s *site) entry(r *http.Request) (any, error) {
	commit := r.PathValue("commit")
	e, err := s.engine.Journal.At(commit)
	if err != nil {
		return nil, err
	}
	line := e.Line()
	line.Commit = commit
	g := s.gistAt(&line)
	t := task{effects: effectsOf(e, g), State: stateOf(e, g)}
	if !value.Empty(e.Args.V) {
		t.Args = literal(e.Args.V)
	}
	if e.Type == journal.Apply && e.Pruned.IsZero() {
		t.CanUndo, t.CanRepeat = len(e.Objects) > 0 && !s.isUndone(e.ID), s.engine.Repeatable(e.ID)
		t.CanRewind = t.CanUndo && s.hasLaterTask(e.ID)
	}
	return t, nil
}

// hasLaterTask reports whether a task that Activity has listed is followed by another.
func (s *site) hasLaterTask(id string) bool {
	s.index.Lock()
	defer s.index.Unlock()
	i := slices.IndexFunc(s.index.entries, func(e *indexed) bool { return e.Type == journal.Apply && e.Objects > 0 })
	return i >= 0 && s.index.entries[i].ID != id
}
