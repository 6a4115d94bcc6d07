package web

import (
	"errors"
	"net/http"
	"time"

	"mcpdelta/engine"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/txn"
)

// A job is where a task that the page began stands. The page asks for it again
// and again until it has an Outcome.
type job struct {
	ID       string        `json:"job"`
	Progress gate.Progress `json:"progress"`
	Card     *card         `json:"card,omitempty"` // the question that it waits on
	Outcome  *outcome      `json:"outcome,omitempty"`
}

// jobOf gives a task a moment to end, then says where it stands.
func (s *site) jobOf(task *engine.Task) job {
	select {
	case <-task.Done():
		return job{ID: task.ID(), Outcome: s.outcomeOf(task.Answer())}
	case <-time.After(300 * time.Millisecond):
		return job{ID: task.ID(), Progress: task.Progress(), Card: cardOf(task.Card())}
	}
}

var (
	click   = txn.Origin{Person: true}
	preview = txn.Origin{Person: true, DryRun: true}
)

func (s *site) previewUndo(r *http.Request) (any, error) {
	return s.jobOf(s.engine.Undo(s.life, r.PathValue("id"), preview)), nil
}

func (s *site) previewRewind(r *http.Request) (any, error) {
	return s.jobOf(s.engine.Rewind(s.life, txn.Rewind{Since: r.PathValue("id")}, preview)), nil
}

func (s *site) previewAgain(r *http.Request) (any, error) {
	task, err := s.engine.Again(s.life, r.PathValue("id"), preview)
	if err != nil {
		return nil, err
	}
	return s.jobOf(task), nil
}

func (s *site) previewPlan(r *http.Request) (any, error) {
	return s.jobOf(s.engine.Apply(s.life, r.PathValue("id"), preview)), nil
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
