// Package admin gives the connectors and the history as a person's commands see them.
package admin

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

// History reads a home's history for people. It needs no config and starts no
// connector, so it works when they are broken. Each result prints by its
// String method, safe for a terminal, and marshals to its --json form.
type History struct{ journal *journal.Journal }

// OpenHistory returns the history of a home. It never writes, so there is nothing to close.
func OpenHistory(home string) (*History, error) {
	j, err := journal.Open(home)
	return &History{j}, err
}

// A Listing is some of the journal's entries, oldest first.
type Listing struct {
	Entries  []*journal.Line `json:"entries"`
	filtered bool
}

// Journal returns the last entries that match. With an error, it still returns those that it could read.
func (h *History) Journal(q journal.Query) (*Listing, error) {
	page, err := h.journal.List(q)
	slices.Reverse(page.Lines)
	return &Listing{Entries: page.Lines, filtered: q.Connector+q.Object+q.Search != ""}, err
}

func (l *Listing) String() string {
	switch {
	case len(l.Entries) == 0 && l.filtered:
		return "No entry matches."
	case len(l.Entries) == 0:
		return "The journal is empty."
	}
	lines := make([]string, len(l.Entries))
	for i, entry := range l.Entries {
		lines[i] = entry.String()
	}
	return strings.Join(lines, "\n")
}

// A Verification is the result of checking the whole history.
type Verification struct {
	OK bool `json:"ok"`
	*journal.Verdict
}

// Verify checks the chain of entries and every snapshot.
func (h *History) Verify() (*Verification, error) {
	verdict, err := h.journal.Verify()
	if err != nil {
		return nil, err
	}
	return &Verification{OK: len(verdict.Faults) == 0, Verdict: verdict}, nil
}

// maxFaultsShown bounds the text. The first fault is the one that matters.
const maxFaultsShown = 10

var faultVerbs = map[string]string{
	journal.Edited: "was edited", journal.Removed: "was removed", journal.Damaged: "is damaged", journal.Rewritten: "has left the branch",
}

func (v *Verification) String() string {
	if v.OK {
		return fmt.Sprintf("✓ The history is intact: %d entries, %d task(s), %d object snapshot(s).", v.Entries, v.Tasks, v.Objects)
	}
	var lines []string
	for _, fault := range v.Faults[:min(len(v.Faults), maxFaultsShown)] {
		subject := "The repository"
		if fault.Number > 0 {
			subject = fmt.Sprint("Entry ", fault.Number)
		}
		lines = append(lines, value.OneLine(fmt.Sprintf("✗ %s %s: %s.", subject, faultVerbs[fault.Kind], fault.What)))
		if fault.Line != nil {
			lines = append(lines, "  "+fault.Line.String())
		}
	}
	if more := len(v.Faults) - maxFaultsShown; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more, which --json lists.", more))
	}
	if len(v.Repairs) == 0 {
		return strings.Join(append(lines, "To get a sound history back, move this one away and clone a backup in its place."), "\n")
	}
	lines = append(lines, "To mend it, run this before any new task, then verify again:")
	return strings.Join(lines, "\n") + "\n  " + strings.Join(v.Repairs[:min(len(v.Repairs), maxFaultsShown)], "\n  ")
}

// A Shown is one task as it was recorded, with its secrets hidden.
type Shown struct {
	*journal.Entry
	UndoneBy string
	dir      string
}

// MarshalJSON adds the task's diff, as git prints it.
func (s *Shown) MarshalJSON() ([]byte, error) {
	var diff strings.Builder
	for i, path := range s.Paths() {
		diff.WriteString(unifiedDiff(path, s.Objects[i]))
	}
	return json.Marshal(struct {
		*journal.Entry
		UndoneBy string `json:"undoneBy,omitempty"`
		Diff     string `json:"diff"`
	}{s.Entry, s.UndoneBy, diff.String()})
}

// Show returns a task by its id.
func (h *History) Show(id string) (*Shown, error) { return Show(h.journal, id) }

// Show returns a task of j by its id.
func Show(j *journal.Journal, id string) (*Shown, error) {
	e, err := j.MaskedTask(id)
	if errors.Is(err, journal.ErrUnknown) {
		return nil, fmt.Errorf("%w → mcpdelta journal lists their ids", err)
	} else if err != nil {
		return nil, err
	}
	undo, err := j.UndoneBy(id)
	return &Shown{Entry: e, UndoneBy: undo, dir: j.Dir()}, err
}

// The most lines that show prints for one object, and for all.
const (
	maxObjectDiff = 200
	maxTaskDiff   = 1000
)

func (s *Shown) String() string {
	line := s.Line()
	head := line.String()
	switch s.Status {
	case journal.Failed:
		head += "\nIt stopped half way. The changes below, if any, are those that stayed."
	case journal.Partial:
		head += "\nIt could not put everything back."
	}
	if s.Shortcut != "" {
		head += "\nShortcut: " + value.OneLine(s.Shortcut)
	}
	if s.UndoneBy != "" {
		head += "\nUndone by " + s.UndoneBy
	}
	parts := []string{head, strings.TrimSpace(s.Describe()), s.changes()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

func (s *Shown) changes() string {
	var lines []string
	cut := false
	objects := slices.Concat(s.Objects, s.Discarded)
	for i, object := range objects {
		if len(lines) >= maxTaskDiff {
			lines = append(lines, fmt.Sprintf("… and %d more object(s)", len(objects)-i))
			cut = true
			break
		}
		diff := diffObject(object)
		state := "changed"
		switch {
		case i >= len(s.Objects):
			state = "as it was when the task was put back"
		case len(diff) == 0:
			state = "unchanged"
		case object.Before == nil:
			state = "created"
		case object.After == nil:
			state = "deleted"
		}
		if more := len(diff) - maxObjectDiff; more > 0 {
			diff = append(diff[:maxObjectDiff], fmt.Sprintf("… and %d more line(s)", more))
			cut = true
		}
		lines = append(append(lines, "@@ "+value.OneLine(value.Clip(object.Name(), diffWidth))+" · "+state), diff...)
	}
	if cut {
		lines = append(lines, fmt.Sprintf("The whole diff: git -C %q show %s", s.dir, s.ID))
	}
	return strings.Join(lines, "\n")
}
