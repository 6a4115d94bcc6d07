package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

const pageSize = 30

// notSent starts each note of a refusal that gives one of its calls.
const notSent = "not sent: "

// A row is an entry of the journal, as Activity lists it.
type row struct {
	gloss
	Key        string       `json:"key"` // its commit
	Number     int          `json:"number"`
	ID         string       `json:"id"`
	Type       string       `json:"type"`
	Time       time.Time    `json:"time"`
	App        string       `json:"app"`
	Connectors list[string] `json:"connectors"`
	Status     string       `json:"status"`
	Shortcut   string       `json:"shortcut"`
	UndoOf     string       `json:"undoOf"`
	Undone     bool         `json:"undone"`
	Objects    int          `json:"objects"` // how many it read back
}

type activityPage struct {
	Entries list[row] `json:"entries"`
	Next    string    `json:"next"`    // where older entries start, if there are any
	Problem string    `json:"problem"` // why they cannot be read
}

// activity answers a page of the entries that match q, newest first, from a
// commit on. The page grows to hold the entry numbered through, so that a live
// update keeps all that the person has paged to.
func (s *site) activity(r *http.Request) (any, error) {
	query := journal.Query{Limit: 4 * pageSize, From: r.FormValue("from"), Search: r.FormValue("q")}
	through, _ := strconv.Atoi(r.FormValue("through")) // absent on a first load
	var page activityPage
	for r.Context().Err() == nil {
		found, err := s.engine.Journal.List(query)
		for _, line := range found.Lines {
			if line.Type == journal.Read && r.FormValue("reads") == "" {
				continue
			}
			if len(page.Entries) >= pageSize && (through == 0 || line.Number < through) {
				page.Next = line.Commit
				return page, nil
			}
			page.Entries = append(page.Entries, s.rowOf(line))
		}
		if err != nil {
			page.Problem = value.Printable(err.Error())
		}
		if query.From = found.Next; err != nil || found.Next == "" {
			break
		}
	}
	return page, nil
}

func (s *site) rowOf(line *journal.Line) row {
	r := row{
		Key: line.Commit, Number: line.Number, ID: line.ID, Type: line.Type, Time: line.Time, Status: line.Status,
		App: value.OneLine(line.App), Connectors: line.Connectors, Shortcut: line.Shortcut, UndoOf: line.UndoOf,
		Objects: line.Objects, gloss: s.glosses.of(s.engine.Journal, line),
	}
	if line.Type == journal.Apply {
		undo, _ := s.engine.Journal.UndoneBy(line.ID) // if it cannot be read, Undo will say so
		r.Undone = undo != ""
	}
	return r
}

// A gloss is what a row says of an entry beyond its head.
type gloss struct {
	Sentence string `json:"sentence"`
	Caveats  bool   `json:"caveats"`
}

// glosses remembers each entry's gloss, which takes all its objects to word.
type glosses struct {
	mu       sync.Mutex
	byCommit map[string]gloss
}

func (c *glosses) of(j *journal.Journal, line *journal.Line) gloss {
	const most = 10_000
	c.mu.Lock()
	defer c.mu.Unlock()
	if g, ok := c.byCommit[line.Commit]; ok {
		return g
	}
	g := gloss{Sentence: capital(value.OneLine(line.Summary))}
	if line.Type == journal.Apply || line.Type == journal.Refuse {
		e, err := j.At(line.Commit)
		if err != nil {
			return gloss{g.Sentence, true} // opening the row shows the error
		}
		g = gloss{cmp.Or(entrySentence(j, e), g.Sentence), len(e.Notes) > 0}
	}
	if c.byCommit == nil || len(c.byCommit) == most {
		c.byCommit = map[string]gloss{}
	}
	c.byCommit[line.Commit] = g
	return g
}

// entrySentence words an undo by the task at the start of its chain: that says
// more than the undo's own changes, which are only their mirror.
func entrySentence(j *journal.Journal, e *journal.Entry) string {
	if e.Type == journal.Refuse {
		return refusalSentence(e)
	}
	const longest = 50 // a history edited by hand could hold a loop
	undos := 0
	for ; e.UndoOf != "" && undos < longest; undos++ {
		var err error
		if e, err = j.MaskedTask(e.UndoOf); err != nil {
			return ""
		}
	}
	text := sentence(past, objectsOf(e), plainTools(e))
	switch {
	case undos == 0 && text == "" && e.Status == journal.Done && len(e.Calls) > 0:
		var tools []string
		for _, c := range e.Calls {
			tools = append(tools, c.Tool)
		}
		return sentence(past, nil, tools) + ", and no read showed a change"
	case undos == 0 || text == "":
		return text
	case undos%2 == 1:
		return "Undid: " + text
	}
	return "Did again: " + text
}

// refusalSentence names the tools that a refusal's notes list as not sent, and why.
func refusalSentence(e *journal.Entry) string {
	var tools []string
	for _, note := range e.Notes {
		if call, ok := strings.CutPrefix(note, notSent); ok {
			name, _, _ := strings.Cut(call, " ")
			if tool := name[strings.Index(name, ".")+1:]; !slices.Contains(tools, tool) {
				tools = append(tools, tool)
			}
		}
	}
	if len(tools) == 0 {
		return ""
	}
	why, _, _ := strings.Cut(e.Summary, ";") // the rest is advice for an AI
	return value.OneLine("Did not call " + enumerate(tools, "other tools") + ": " + why)
}

func objectsOf(e *journal.Entry) []gate.Object {
	var objects []gate.Object
	for _, o := range e.Objects {
		if !value.Equal(o.Before, o.After) {
			objects = append(objects, gate.Object{Connector: o.Connector, Collection: o.Collection, Name: o.Key(), Before: o.Before, After: o.After})
		}
	}
	return objects
}

// plainTools returns the tool of each call that no object accounts for.
func plainTools(e *journal.Entry) []string {
	var tools []string
	for _, c := range e.Calls {
		if c.AsIs && c.Outcome != journal.CallFailed && (c.Stays != "" || len(e.Objects) == 0) {
			tools = append(tools, c.Tool)
		}
	}
	return tools
}

// A task is what a row opens on.
type task struct {
	effects
	Args      string `json:"args"`
	CanUndo   bool   `json:"canUndo"`
	CanRepeat bool   `json:"canRepeat"`
}

func (s *site) entry(r *http.Request) (any, error) {
	e, err := s.engine.Journal.At(r.PathValue("commit"))
	if err != nil {
		return nil, err
	}
	t := task{effects: effectsOf(e)}
	if !value.Empty(e.Args.V) {
		t.Args = literal(e.Args.V)
	}
	if e.Type != journal.Apply {
		return t, nil
	}
	undo, err := s.engine.Journal.UndoneBy(e.ID)
	t.CanUndo, t.CanRepeat = undo == "" && len(e.Objects) > 0, s.engine.Repeatable(e.ID)
	return t, err
}

func effectsOf(e *journal.Entry) effects {
	out := effects{Changes: changesOf(objectsOf(e)), Program: value.Printable(e.Program)}
	for _, note := range e.Notes {
		if text, ok := strings.CutPrefix(note, notSent); ok {
			out.Calls = append(out.Calls, call{Text: value.OneLine(text), Outcome: "not sent"})
		} else {
			out.Notes = append(out.Notes, value.OneLine(note))
		}
	}
	for _, c := range e.Calls {
		name := c.Connector + "." + c.Tool
		outcome := map[string]string{journal.CallFailed: "failed", journal.CallUnknown: "may have been made"}[c.Outcome]
		out.Calls = append(out.Calls, call{Text: value.OneLine(name + " " + value.Literal(c.Args.Copy())), Outcome: outcome, Error: value.Printable(c.Error)})
		if stays := value.OneLine(name + ": " + c.Stays); c.Stays != "" && c.Outcome != journal.CallFailed && !slices.Contains(out.Stays, stays) {
			out.Stays = append(out.Stays, stays)
		}
	}
	return out
}
