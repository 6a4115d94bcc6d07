package web

import (
	"net/http"
	"reflect"
	"sync"
	"time"

	"mcpdelta/engine/admin"
	"mcpdelta/engine/apps"
	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// checksAtOnce is how many connectors are started at a time.
const checksAtOnce = 6

// A check is what doctor finds about a connector. It has no Time while it is under way.
type check struct {
	Time     time.Time          `json:"time,omitzero"`
	Findings list[apps.Finding] `json:"findings"`

	settings config.Server
}

// checks holds each connector's last check.
type checks struct {
	mu     sync.Mutex
	byName map[string]*check
	turns  chan struct{}
	work   sync.WaitGroup
}

// A connectorView is a connector with its last check.
type connectorView struct {
	admin.ConnectorLine
	Check *check `json:"check"`
}

// connectors lists the connectors, and checks each that has not been checked as its entry now stands.
func (s *site) connectors(r *http.Request) (any, error) {
	lines, err := admin.ListConnectors(r.Context(), s.engine.Home, false)
	if err != nil {
		return nil, err
	}
	all, err := config.Load(s.engine.Home)
	if err != nil {
		return nil, err
	}
	var views list[connectorView]
	for _, line := range lines.Connectors {
		if settings, err := all.Server(line.Name); err == nil { // else it has just been removed
			views = append(views, connectorView{line, s.checkOf(settings, false)})
		}
	}
	return map[string]any{"connectors": views}, nil
}

func (s *site) checkAgain(r *http.Request) (any, error) {
	all, err := config.Load(s.engine.Home)
	if err != nil {
		return nil, err
	}
	settings, err := all.Server(r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	return s.checkOf(settings, true), nil
}

// checkOf returns a connector's last check. It begins one if that is of other settings, or again is set and it has ended.
func (s *site) checkOf(settings config.Server, again bool) *check {
	c := &s.checks
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.byName[settings.Name]
	current := last != nil && startsAlike(last.settings, settings)
	if current && (!again || last.Time.IsZero()) {
		return last
	}
	begun := &check{settings: settings}
	c.byName[settings.Name] = begun
	c.work.Go(func() {
		c.turns <- struct{}{}
		ended := &check{Findings: s.examine(settings), Time: time.Now(), settings: settings}
		<-c.turns
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.byName[settings.Name] == begun {
			c.byName[settings.Name] = ended
		}
	})
	return begun
}

func startsAlike(a, b config.Server) bool {
	a.Mode = b.Mode
	return reflect.DeepEqual(a, b)
}

func (s *site) examine(settings config.Server) []apps.Finding {
	machine, err := apps.ThisMachine(s.engine.Home)
	if err != nil {
		return []apps.Finding{{Level: apps.Warning, What: "it could not be checked: " + err.Error()}}
	}
	findings := machine.CheckConnector(s.life, settings)
	for i, f := range findings {
		findings[i].What, findings[i].Fix = value.Printable(f.What), value.OneLine(f.Fix)
	}
	return findings
}

func (s *site) setMode(r *http.Request) (any, error) {
	body, err := decode[struct{ Mode string }](r)
	if err != nil {
		return nil, err
	}
	return admin.ConnectorMode(s.engine.Home, r.PathValue("name"), body.Mode)
}
