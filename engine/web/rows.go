package web

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/gist"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// This file words an entry of the journal in one row. It reads a task's gist, and not its objects.

// A row is an entry of the journal, as Activity lists it.
type row struct {
	Key      string    `json:"key"` // its commit
	Number   int       `json:"number"`
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Sentence string    `json:"sentence"`
	Cause    string    `json:"cause"` // why it stopped, or was refused
	// Facts says where it was done, and for whom.
	Facts list[string] `json:"facts"`
	Look  look         `json:"look"`
	Tag   string       `json:"tag"`
}

// A look says at a glance what kind of entry a row is. The page has a colour and an icon for each.
type look string

const (
	lookConfirmed look = "confirmed"
	lookUndo      look = "undo"
	lookUndone    look = "undone"
	lookUnread    look = "unread"
	lookWarned    look = "warned"
	lookStopped   look = "stopped"
	lookRefused   look = "refused"
	lookKept      look = "kept"
	lookRead      look = "read"
	lookOther     look = "other"
)

func (s *site) rowOf(line *journal.Line) row {
	g := s.gistAt(line)
	r := row{Key: line.Commit, Number: line.Number, ID: line.ID, Time: line.Time, Sentence: s.sentenceOf(line, g), Cause: causeOf(line, g)}
	for _, fact := range [][2]string{
		{"", strings.Join(line.Connectors, ", ")}, {"by ", appTitle(line.App)}, {"automation ", line.Automation}, {"shortcut ", line.Shortcut},
	} {
		if fact[1] != "" {
			r.Facts = append(r.Facts, value.OneLine(fact[0]+fact[1]))
		}
	}
	r.Look, r.Tag = s.lookOf(line, g)
	return r
}

// shown returns all the words that a row shows, but for its time.
func (r row) shown() []string { return append([]string{r.Sentence, r.Cause, r.Tag, r.ID}, r.Facts...) }

func isTask(line *journal.Line) bool {
	return slices.Contains([]string{journal.Apply, journal.Refuse, journal.Recover}, line.Type)
}

// gistAt never returns nil. A task that was recorded without a gist is read whole.
func (s *site) gistAt(line *journal.Line) *gist.Gist {
	if !isTask(line) || !line.Pruned.IsZero() {
		return &gist.Gist{}
	}
	if g := s.engine.Journal.Gist(line.Commit); g != nil {
		return g
	}
	return gistFrom(s.engine.Journal.At(line.Commit))
}

func (s *site) gistOf(id string) *gist.Gist {
	if g := s.engine.Journal.TaskGist(id); g != nil {
		return g
	}
	return gistFrom(s.engine.Journal.MaskedTask(id))
}

func gistFrom(e *journal.Entry, err error) *gist.Gist {
	if err != nil {
		return &gist.Gist{Warned: true} // opening the row shows the error
	}
	g := txn.GistOf(e)
	if e.Type == journal.Refuse {
		g.Cause = e.Summary
	}
	if e.Type == journal.Refuse && len(e.Notes) > 0 {
		g.Cause += " · " + e.Notes[0]
	}
	return g
}

func (s *site) sentenceOf(line *journal.Line, g *gist.Gist) string {
	switch {
	case !line.Pruned.IsZero():
		return "A task that the history has forgotten"
	case line.Type == journal.Read:
		return "Read, and changed nothing"
	case !isTask(line):
		return capital(plain(line.Summary))
	case g.UndoOf != "" || g.Rewound > 0:
		return s.undoSentence(line, g)
	case line.Type == journal.Refuse:
		return "Did not " + cmp.Or(denied.say(g), "make a program’s changes")
	case g.Meant:
		return "Could not " + cmp.Or(toCome.say(g), "make a program’s changes")
	case line.Status == journal.Failed:
		return capital(cmp.Or(past.say(g), "began a task")) + ", and then stopped"
	case g.Unseen && g.Calls != nil:
		return capital(past.say(g)) + ", and no read showed a change"
	}
	return capital(cmp.Or(past.say(g), plain(line.Summary)))
}

// undoSentence words an undo by the task at the start of its chain: that says
// more than the undo's own changes, which are only their mirror.
func (s *site) undoSentence(line *journal.Line, g *gist.Gist) string {
	const longest = 50 // a history edited by hand could hold a loop
	undos := 0
	for ; g.UndoOf != "" && undos < longest; undos++ {
		g = s.gistOf(g.UndoOf)
	}
	task := ": " + capital(past.say(g))
	switch {
	case g.Rewound > 0:
		task = " " + count(g.Rewound, "task")
		undos++
	case g.Meant:
		task = " what stayed of a task that stopped"
	case task == ": ":
		task = " a task"
	}
	verb, done := "undo", "Undid"
	if undos%2 == 0 {
		verb, done = "do again", "Did again"
	}
	switch {
	case line.Type == journal.Refuse:
		return "Did not " + verb + task
	case line.Status == journal.Failed:
		return "Could not " + verb + task
	case line.Status == journal.Partial:
		return "Partly " + strings.ToLower(done) + task
	}
	return done + task
}

func causeOf(line *journal.Line, g *gist.Gist) string {
	if line.Type != journal.Refuse {
		return value.OneLine(g.Cause)
	}
	return withoutAdvice(g.Cause)
}

var modeAdvice = regexp.MustCompile(`; its user can change that with: mcpdelta mode \S+ [a-z-]+`)

// withoutAdvice returns the reason for a refusal, without the command that an AI is told to pass on. The page has a button for that.
func withoutAdvice(refusal string) string { return plain(modeAdvice.ReplaceAllString(refusal, "")) }

// lookOf also returns the row's tag. Only a task whose objects were all read back as written has none.
func (s *site) lookOf(line *journal.Line, g *gist.Gist) (look, string) {
	switch {
	case !line.Pruned.IsZero():
		return lookOther, "pruned"
	case line.Type == journal.Refuse:
		return lookRefused, "not done"
	case line.Type == journal.Recover:
		return lookWarned, "recovered"
	case line.Type == journal.Keep:
		return lookKept, ""
	case line.Type == journal.Read && line.Stats.Errors > 0:
		return lookRead, "stopped"
	case line.Type == journal.Read:
		return lookRead, ""
	case line.Type != journal.Apply:
		return lookOther, ""
	case s.isUndone(line.ID):
		return lookUndone, "undone"
	case line.Status == journal.Failed:
		return lookStopped, "stopped"
	case line.Status == journal.Partial:
		return lookWarned, "in part"
	case g.Warned:
		return lookWarned, "see its note"
	case line.Objects == 0:
		return lookUnread, "not read back"
	case g.UndoOf != "" || g.Rewound > 0:
		return lookUndo, ""
	}
	return lookConfirmed, ""
}

func (s *site) isUndone(id string) bool {
	undo, _ := s.engine.Journal.UndoneBy(id) // if it cannot be read, Undo will say so
	return undo != ""
}
