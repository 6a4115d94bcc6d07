// Package automation runs shortcuts on a schedule, with no AI.
//
// An Automation is a shortcut, its inputs, a schedule and a grant: what a person
// approved for every run, after they saw a dry run. One that an AI proposes has
// no grant, and never runs until a person gives it one.
//
// Nothing here is a daemon. Any process may Tick: the system's timer, a serve, a
// ui. A run is claimed on disk before it starts, by moving the time of the next
// one past the present. So it happens at most once, whoever ticks and whenever
// they die, and all the runs that were missed become one.
//
// The package decides when to run, and keeps count. A Runner makes the tasks.
package automation

import (
	"context"
	"fmt"
	"regexp"
	"time"
	"unicode/utf8"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/value"
)

// An Automation is one file in the home's automations folder. It is a stored format.
type Automation struct {
	Format   int           `json:"format"`
	Name     string        `json:"name"`
	Shortcut string        `json:"shortcut"`
	Inputs   *value.Object `json:"inputs,omitempty"`
	Schedule
	// App and Dir decide which connectors and shortcuts it sees, whoever ticks.
	App string `json:"app,omitempty"`
	Dir string `json:"dir,omitempty"`
	// Grant is nil while it is only proposed.
	Grant *gate.Reach `json:"grant,omitempty"`

	Paused   bool      `json:"paused,omitempty"`
	Failures int       `json:"failures,omitempty"` // of the last runs, in a row
	Next     time.Time `json:"next,omitzero"`
	Last     *Run      `json:"last,omitempty"`
	// Untold is set while no AI has been told that it has stopped working.
	Untold bool `json:"untold,omitempty"`
}

// A Run is what is kept of the last one. The history has the rest.
type Run struct {
	Time    time.Time `json:"time"`
	Outcome Outcome   `json:"outcome"`
	ID      string    `json:"id,omitempty"`  // of its task, if it made one, or of its approval while that can be given
	Why     string    `json:"why,omitempty"` // it failed or waits, on one line

	Text string `json:"-"` // its whole answer
}

// An Outcome says how a run ended.
type Outcome string

// The outcomes.
const (
	Running Outcome = "running"
	Done    Outcome = "done"
	Failed  Outcome = "failed" // or was refused
	Waiting Outcome = "waiting"
	// NotBegun is a run whose process was told to stop before it sent anything. It is due again.
	NotBegun Outcome = "not-begun"
)

// failuresToPause is how many runs in a row may fail.
const failuresToPause = 2

// A Runner knows shortcuts and tasks. It is safe for concurrent use.
type Runner interface {
	// Check fails unless the shortcut is there, takes those inputs, and can be planned.
	Check(a *Automation) error
	// Try makes a dry run, which sends nothing. It fails if one of tools, each as connector.tool, is not there.
	Try(ctx context.Context, a *Automation, tools []string) (*Trial, error)
	// Run makes a task under the automation's grant. It never waits for a person.
	Run(ctx context.Context, a *Automation) Run
	// Settle says what has become of a run that was left waiting. With withdraw, it can no longer be approved.
	Settle(run Run, withdraw bool) Run
	// Record adds a line to the journal.
	Record(name, summary string) error
}

// A Trial is what a dry run showed. Its secrets are masked.
type Trial struct {
	Code  string     `json:"code"` // of each shortcut that it runs
	Plan  *gate.Card `json:"plan"` // nil if it would change nothing now
	Notes []string   `json:"notes,omitempty"`
	Reach gate.Reach `json:"-"`
}

var nameForm = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`)

func checkName(name string) error {
	if nameForm.MatchString(name) && utf8.RuneCountInString(name) <= 60 {
		return nil
	}
	return value.Problem{
		What: fmt.Sprintf("%s cannot be an automation's name", value.Literal(value.Clip(name, 80))),
		Fix:  "use up to 60 letters, digits, - and _, starting with a letter or a digit",
	}
}

func (a *Automation) proposed() bool { return a.Grant == nil }

func (a *Automation) active() bool { return !a.proposed() && !a.Paused }

func (a *Automation) due(now time.Time) bool { return a.active() && !now.Before(a.Next) }

// end takes in how a run ended. One that waits neither counts as a failure nor clears any.
func (a *Automation) end(run Run) {
	waitedBefore := a.Last != nil && a.Last.Outcome == Waiting
	a.Last = &run
	switch run.Outcome {
	case Done:
		a.Failures, a.Untold = 0, false
	case Waiting:
		a.Untold = a.Untold || !waitedBefore
	case Failed:
		a.Failures++
		if a.Failures >= failuresToPause {
			a.Paused, a.Untold = true, true
		}
	case Running, NotBegun:
	}
}
