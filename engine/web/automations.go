package web

import (
	"fmt"
	"net/http"

	"mcpdelta/engine/automation"
	"mcpdelta/engine/value"
)

// An automationView is an automation with its terms in words.
type automationView struct {
	*automation.Status
	Inputs string `json:"inputs"`
	When   string `json:"when"`
	State  string `json:"state"`
	Why    string `json:"why"` // its last run failed, or waits
}

func automationOf(status *automation.Status) automationView {
	view := automationView{Status: status, When: value.OneLine(status.Schedule.String()), State: status.State()}
	if !value.Empty(status.Inputs) {
		view.Inputs = literal(status.Inputs)
	}
	if status.LastRun != nil {
		view.Why = withoutAdvice(status.LastRun.Why)
	}
	return view
}

func (s *site) automations(*http.Request) (any, error) {
	var found struct {
		Automations list[automationView] `json:"automations"`
		LacksTimer  bool                 `json:"lacksTimer"`
		Problem     string               `json:"problem"`
	}
	all, err := s.engine.Automations.List()
	if err != nil {
		found.Problem = value.Printable(err.Error())
	}
	for _, status := range all.Automations {
		found.Automations = append(found.Automations, automationOf(status))
	}
	found.LacksTimer = all.LacksTimer()
	return found, nil
}

// A review is the dry run that a person approves an automation by.
type review struct {
	Automation automationView `json:"automation"`
	Code       string         `json:"code"`
	Plan       *card          `json:"plan,omitempty"`
	Notes      list[string]   `json:"notes"`
	Digest     string         `json:"digest"`
}

func (s *site) changeAutomation(r *http.Request) (any, error) {
	body, err := decode[struct{ Digest string }](r)
	if err != nil {
		return nil, err
	}
	store, name := s.engine.Automations, r.PathValue("name")
	switch verb := r.PathValue("verb"); verb {
	case "pause":
		return store.Pause(name)
	case "resume":
		return store.Resume(name)
	case "remove":
		return store.Remove(name)
	case "run":
		return s.runAutomation(name)
	case "review":
		return s.reviewAutomation(name)
	case "approve":
		return s.approveAutomation(name, body.Digest)
	default:
		return nil, fmt.Errorf("an automation has no action %q", verb)
	}
}

// runAutomation makes a run as the schedule would. One that waits for approval has no outcome yet.
func (s *site) runAutomation(name string) (any, error) {
	run, err := s.engine.Automations.Run(s.life, name)
	if err != nil {
		return nil, err
	}
	o := &outcome{Kind: endDone, Sentence: "It ran, and had nothing to change"}
	switch {
	case run.Outcome == automation.Waiting:
		return map[string]string{"waiting": run.ID}, nil
	case run.Outcome != automation.Done:
		o.Kind, o.Sentence, o.Cause = endStopped, "The run failed", withoutAdvice(run.Why)
	}
	if failedLater := o.Kind == endStopped && !s.gistOf(run.ID).Meant; run.ID != "" && !failedLater {
		s.fromEntry(o, run.ID)
	}
	return map[string]any{"outcome": o.withWarnings()}, nil
}

func (s *site) reviewAutomation(name string) (any, error) {
	shown, err := s.engine.Automations.Review(s.life, name, automation.Limits{})
	if err != nil {
		return nil, err
	}
	s.reviews.Store(name, shown)
	return review{automationOf(shown.Status), value.Printable(shown.Code), cardOf(shown.Plan), readable(shown.Notes), shown.Digest}, nil
}

// approveAutomation approves exactly the review that was shown.
func (s *site) approveAutomation(name, digest string) (any, error) {
	kept, _ := s.reviews.LoadAndDelete(name)
	shown, ok := kept.(*automation.Review)
	if !ok || shown.Digest != digest {
		return nil, fmt.Errorf("%s has changed since it was shown; review it again", name)
	}
	return shown.Approve()
}
