package web

import (
	"errors"
	"fmt"
	"net/http"
	"os"

	"mcpdelta/engine/config"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/value"
)

// pulse is what the page asks for every second. The stamp changes when the
// history, the config or the waiting cards do, in any process. What cannot be
// read is left out of it, for the view that needs it to report.
func (s *site) pulse(*http.Request) (any, error) {
	stamp, _ := s.engine.Journal.Head()
	if info, err := os.Stat(config.Path(s.engine.Home)); err == nil {
		stamp += fmt.Sprint(" ", info.ModTime().UnixNano())
	}
	cards, _ := s.engine.Approvals.Waiting()
	for _, c := range cards {
		stamp += fmt.Sprint(" ", c.ID, c.Digest, s.engine.Approvals.LacksProgram(c))
	}
	return map[string]any{"stamp": stamp, "waiting": len(cards)}, nil
}

func (s *site) approvals(*http.Request) (any, error) {
	var waiting struct {
		Cards   list[*card] `json:"cards"`
		Problem string      `json:"problem"`
	}
	heads, problem := s.engine.Approvals.Waiting()
	for _, head := range heads {
		whole, err := s.engine.Approvals.Get(head.ID)
		if problem = errors.Join(problem, err); err == nil && whole.State == gate.Pending {
			view := cardOf(whole)
			view.Ended = s.engine.Approvals.LacksProgram(whole)
			waiting.Cards = append(waiting.Cards, view)
		}
	}
	if problem != nil {
		waiting.Problem = value.Printable(problem.Error())
	}
	return waiting, nil
}

func (s *site) respond(r *http.Request) (any, error) {
	body, err := decode[struct {
		Digest string
		Yes    bool
	}](r)
	if err != nil {
		return nil, err
	}
	answer, err := s.engine.Respond(s.life, r.PathValue("id"), body.Digest, body.Yes)
	if err != nil {
		return nil, err
	}
	return s.outcomeOf(answer), nil
}

// approvedProgress answers how far an approved task has got, in whichever process.
func (s *site) approvedProgress(r *http.Request) (any, error) {
	progress, _ := s.engine.Approvals.Progress(r.PathValue("id")) // it has made no call yet
	return progress, nil
}
