package automation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/value"
)

// A Status is an automation as people see it, with its secrets hidden. It prints
// by String, and marshals to its --json form.
type Status struct {
	Name     string `json:"name"`
	Shortcut string `json:"shortcut"`
	Inputs   any    `json:"inputs"`
	Schedule
	// Approved is false while it is only proposed.
	Approved bool       `json:"approved"`
	Paused   bool       `json:"paused"`
	NextRun  *time.Time `json:"nextRun"` // nil unless it is approved and not paused
	LastRun  *Run       `json:"lastRun"`
	Failures int        `json:"failures"`

	Tools      []string `json:"tools"`
	FinalTools []string `json:"finalTools"` // those of Tools whose calls may delete, send or run something
	MaxChanges int      `json:"maxChanges"`
	App        string   `json:"app,omitempty"`
	Dir        string   `json:"dir,omitempty"`
	// Alert says why it needs a person, and what they can do, or is "".
	Alert string `json:"alert,omitempty"`

	clock func(time.Time) string
}

// A Listing is all the automations of a home, by name.
type Listing struct {
	Automations []*Status `json:"automations"`
	// Timer names the scheduler that timer on set up, or is "".
	Timer string `json:"timer"`
}

// List returns every automation. With an error, it still returns those that it could read.
func (s *Store) List() (*Listing, error) {
	all, err := s.all()
	list := &Listing{Automations: []*Status{}, Timer: timerKind(s.Home)}
	for _, a := range all {
		list.Automations = append(list.Automations, s.status(s.current(a)))
	}
	return list, err
}

// Get returns one automation.
func (s *Store) Get(name string) (*Status, error) {
	a, err := s.read(name)
	if err != nil {
		return nil, err
	}
	return s.status(s.current(a)), nil
}

// current returns an automation with what has become of its last run, which the next one will write down.
func (s *Store) current(a *Automation) *Automation {
	if a.Last != nil && a.Last.Outcome == Running && !s.running(a.Name) {
		if again, err := s.read(a.Name); err == nil && again.Last != nil && !again.Last.Time.Equal(a.Last.Time) {
			return again // another run has begun
		} else if err == nil {
			a = again // or this one has just ended
		}
		a.endIfInterrupted()
	}
	s.settle(a, false)
	return a
}

func (s *Store) status(a *Automation) *Status {
	secrets := value.NewSecrets()
	secrets.Collect(a.Inputs)
	st := &Status{
		Name: a.Name, Shortcut: a.Shortcut, Inputs: secrets.Mask(a.Inputs.Copy()), Schedule: a.Schedule,
		Approved: !a.proposed(), Paused: a.Paused, LastRun: a.Last, Failures: a.Failures,
		Tools: []string{}, FinalTools: []string{}, App: a.App, Dir: a.Dir, Alert: a.alert(), clock: s.clock,
	}
	if a.active() {
		st.NextRun = new(a.Next.In(s.now().Location()).Truncate(time.Second))
	}
	if a.proposed() {
		return st
	}
	st.MaxChanges = a.Grant.Changes
	for _, tool := range slices.Sorted(maps.Keys(a.Grant.Tools)) {
		st.Tools = append(st.Tools, tool)
		if a.Grant.Tools[tool] {
			st.FinalTools = append(st.FinalTools, tool)
		}
	}
	return st
}

func (s *Store) clock(t time.Time) string {
	return t.In(s.now().Location()).Format("2006-01-02 15:04 MST")
}

func (a *Automation) alert() string {
	why := ""
	if a.Last != nil && a.Last.Why != "" {
		why = " (" + a.Last.Why + ")"
	}
	switch {
	case a.proposed():
		return fmt.Sprintf("The automation %s is proposed, and does not run → the user approves it with: mcpdelta automation approve %[1]s", a.Name)
	case a.Paused && a.Failures >= failuresToPause:
		return fmt.Sprintf("The automation %s is paused, as %d runs in a row failed%s → once that is mended, the user runs: mcpdelta automation resume %[1]s", a.Name, a.Failures, why)
	case a.Paused || a.Last == nil || a.Last.Outcome != Waiting:
		return ""
	case a.Last.ID == "":
		return fmt.Sprintf("The last run of the automation %s was not made, as nobody approved it in time%s → the user asks again with: mcpdelta automation run %[1]s; or allows such runs with: mcpdelta automation approve %[1]s", a.Name, why)
	}
	return fmt.Sprintf("The last run of the automation %s waits for approval%s → the user answers with: mcpdelta approve %s; or allows such runs with: mcpdelta automation approve %[1]s", a.Name, why, a.Last.ID)
}

// TakeAlerts returns the alerts that no AI has been given yet, of runs that failed or wait.
func (s *Store) TakeAlerts() (alerts []string) {
	all, _ := s.all() // doctor reports a file that cannot be read
	for _, a := range all {
		if !a.Untold {
			continue
		}
		_, _ = s.change(a.Name, func(a *Automation) error { // one that cannot be written is told again
			s.settle(a, false)
			if a.Untold && a.alert() != "" {
				alerts = append(alerts, "! "+a.alert())
			}
			a.Untold = false
			return nil
		})
	}
	return alerts
}

// State is proposed, paused or active.
func (st *Status) State() string {
	switch {
	case !st.Approved:
		return "proposed"
	case st.Paused:
		return "paused"
	}
	return "active"
}

// Line returns the automation as a list shows it.
func (st *Status) Line() string {
	parts := []string{st.Name, st.State(), st.Shortcut, st.Schedule.String()}
	if st.NextRun != nil {
		parts = append(parts, "next "+st.clock(*st.NextRun))
	}
	if run := st.LastRun; run != nil {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("last %s %s %s", st.clock(run.Time), run.Outcome, run.ID)))
	}
	return value.OneLine(strings.Join(parts, " · "))
}

// terms returns what an approval covers, but for the code.
func (st *Status) terms() string {
	lines := []string{"Shortcut:  " + st.Shortcut, "Inputs:    " + value.Literal(st.Inputs), "Schedule:  " + st.Schedule.String()}
	if st.NextRun != nil {
		lines[2] += ", next at " + st.clock(*st.NextRun)
	}
	if st.Approved {
		tools := slices.Clone(st.Tools)
		for i, tool := range tools {
			if slices.Contains(st.FinalTools, tool) {
				tools[i] += " (final calls too)"
			}
		}
		if len(tools) == 0 {
			tools = []string{"none that writes"}
		}
		lines = append(lines, "Tools:     "+strings.Join(tools, ", "), fmt.Sprintf("Changes:   at most %d a run", st.MaxChanges))
	}
	if st.App != "" {
		lines = append(lines, "Sees the connectors of "+st.App)
	}
	for i := range lines {
		lines[i] = value.OneLine(lines[i])
	}
	return strings.Join(lines, "\n")
}

func (st *Status) String() string {
	text := st.Line() + "\n" + indent(st.terms())
	if st.Alert != "" {
		return text + "\n! " + st.Alert
	}
	if st.LastRun != nil && st.LastRun.Why != "" {
		text += "\n! Its last run failed: " + st.LastRun.Why
	}
	return text
}

// NoTimer says what follows from a home without a timer.
const NoTimer = "No timer is on, so automations run only while an AI app or mcpdelta ui does → mcpdelta automation timer on"

// LacksTimer reports whether an automation is active, and no timer is on.
func (l *Listing) LacksTimer() bool {
	return l.Timer == "" && slices.ContainsFunc(l.Automations, func(st *Status) bool { return st.NextRun != nil })
}

func (l *Listing) String() string {
	if len(l.Automations) == 0 {
		return "No automation yet. To add one: mcpdelta automation add NAME --shortcut SHORTCUT --every 1h"
	}
	var lines, alerts []string
	for _, st := range l.Automations {
		lines = append(lines, st.Line())
		if st.Alert != "" {
			alerts = append(alerts, "! "+st.Alert)
		}
	}
	if l.LacksTimer() {
		alerts = append(alerts, "! "+NoTimer)
	}
	return strings.Join(append(lines, alerts...), "\n")
}
