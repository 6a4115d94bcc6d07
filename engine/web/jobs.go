package web

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine"
	"mcpdelta/engine/report"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// A job is where a task that the page began stands. The page asks for it again
// and again until it has an Answer.
type job struct {
	ID     string  `json:"job"`
	Done   int     `json:"done"`
	Total  int     `json:"total"`
	Card   *card   `json:"card,omitempty"` // the question that it waits on
	Answer *answer `json:"answer,omitempty"`
}

type answer struct {
	ID      string      `json:"id"`
	Outcome txn.Outcome `json:"outcome"`
	Text    string      `json:"text"`
	Plan    *card       `json:"plan,omitempty"`
	Caveats bool        `json:"caveats"` // it was done, but its text has a warning to read
}

func (s *site) answerOf(a *report.Answer) *answer {
	const longestOutput = 20_000
	text := a.Report
	if a.Output != "" {
		text = value.Clip(a.Output, longestOutput) + "\n" + text
	}
	out := &answer{ID: a.ID, Outcome: a.Outcome, Text: value.Printable(text)}
	if a.Outcome == txn.Planned {
		out.Plan = cardOf(a.Card)
		out.Plan.Notes = append(out.Plan.Notes, caveatsOf(a)...)
	}
	if a.Outcome == txn.Done {
		entry, err := s.engine.Journal.MaskedTask(a.ID) // a task that made no call has none
		out.Caveats = err == nil && len(entry.Notes) > 0
	}
	return out
}

// caveatsOf returns the warnings about a plan that its card does not give, such as what an undo leaves.
func caveatsOf(a *report.Answer) []string {
	var caveats []string
	given := slices.Concat(a.Card.Stays, a.Card.Notes)
	for line := range strings.SplitSeq(a.Report, "\n") {
		warning, ok := strings.CutPrefix(line, "! ")
		if ok && !slices.ContainsFunc(given, func(text string) bool { return strings.HasSuffix(warning, text) }) {
			caveats = append(caveats, value.OneLine(warning))
		}
	}
	return caveats
}

// jobOf gives a task a moment to end, then says where it stands.
func (s *site) jobOf(task *engine.Task) job {
	select {
	case <-task.Done():
		return job{ID: task.ID(), Answer: s.answerOf(task.Answer())}
	case <-time.After(300 * time.Millisecond):
		j := job{ID: task.ID(), Card: cardOf(task.Card())}
		j.Done, j.Total = task.Progress().Made, task.Progress().Total
		return j
	}
}

var (
	click   = txn.Origin{Person: true}
	preview = txn.Origin{Person: true, DryRun: true}
)

func (s *site) previewUndo(r *http.Request) (any, error) {
	return s.jobOf(s.engine.Undo(s.life, r.PathValue("id"), preview)), nil
}

func (s *site) previewAgain(r *http.Request) (any, error) {
	task, err := s.engine.Again(s.life, r.PathValue("id"), preview)
	if err != nil {
		return nil, err
	}
	return s.jobOf(task), nil
}

func (s *site) apply(r *http.Request) (any, error) {
	return s.jobOf(s.engine.Apply(s.life, r.PathValue("id"), click)), nil
}

var errNoJob = errors.New("this task is no longer running here; Activity shows what came of it")

func (s *site) job(r *http.Request) (any, error) {
	task := s.engine.Task(r.PathValue("job"))
	if task == nil {
		return nil, errNoJob
	}
	return s.jobOf(task), nil
}

func (s *site) cancel(r *http.Request) (any, error) {
	if task := s.engine.Task(r.PathValue("job")); task != nil {
		task.Cancel()
	}
	return s.job(r)
}
