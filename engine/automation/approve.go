package automation

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/value"
)

// Limits are what a person adds to what the dry run shows.
type Limits struct {
	Max   *int     // the most changes in a run; nil for the default
	Tools []string // more tools that it may call, as connector.tool
}

// leastMax is the default for the most changes in a run, unless twice the dry run's is more.
const leastMax = 10

// A Review is what a person is asked to approve. It prints by String, and marshals to its --json form.
type Review struct {
	// Status is the automation as it would be, with its grant.
	*Status
	*Trial
	// Digest stands for all that an approval would cover.
	Digest string `json:"digest"`

	store      *Store
	automation *Automation
	isNew      bool
}

func (s *Store) check(a *Automation) error {
	if err := checkName(a.Name); err != nil {
		return err
	}
	next, err := a.next(time.Time{}, s.now())
	if err != nil {
		return err
	}
	if !a.active() {
		a.Next = next
	}
	return s.Runner.Check(a)
}

// Propose keeps an automation for a person to approve. It may replace an earlier proposal, and nothing else.
func (s *Store) Propose(a Automation) (string, error) {
	a = Automation{Name: a.Name, Shortcut: a.Shortcut, Inputs: a.Inputs, Schedule: a.Schedule, App: a.App, Dir: a.Dir}
	if err := s.check(&a); err != nil {
		return "", err
	}
	err := s.locked(func() error {
		if old, err := s.read(a.Name); err != nil || !old.proposed() {
			if err := s.checkFree(a.Name); err != nil {
				return err
			}
		}
		return s.write(&a)
	})
	return "Proposed " + a.Name + ". It does not run until the user approves it, on the page or with: mcpdelta automation approve " + a.Name, err
}

// ReviewNew makes the dry run of an automation that a person is adding. It keeps nothing.
func (s *Store) ReviewNew(ctx context.Context, a Automation, limits Limits) (*Review, error) {
	if err := s.checkFree(a.Name); err != nil {
		return nil, err
	}
	return s.review(ctx, &a, limits, true)
}

// Review makes the dry run of an automation that was proposed, or whose grant is to be renewed.
func (s *Store) Review(ctx context.Context, name string, limits Limits) (*Review, error) {
	a, err := s.read(name)
	if err != nil {
		return nil, err
	}
	return s.review(ctx, a, limits, false)
}

func (s *Store) review(ctx context.Context, a *Automation, limits Limits, isNew bool) (*Review, error) {
	if limits.Max != nil && *limits.Max < 0 {
		return nil, errors.New("the most changes in a run cannot be below 0")
	}
	if err := s.check(a); err != nil {
		return nil, err
	}
	trial, err := s.Runner.Try(ctx, a, limits.Tools)
	if err != nil {
		return nil, err
	}
	a.Grant = grantFor(trial.Reach, a.Grant, limits.Max)
	a.Paused, a.Failures = false, 0
	if beyond := trial.Reach.Beyond(*a.Grant); beyond != "" {
		trial.Notes = append(trial.Notes, "A run like this one will still wait for you: "+beyond+".")
	}
	if len(a.Grant.Tools) == 0 {
		trial.Notes = append(trial.Notes, "No tool is approved, so a run that changes something will wait for you. Name tools with --tool CONNECTOR.TOOL.")
	}
	covered, err := json.Marshal([]any{a.Shortcut, a.Inputs, a.Schedule, a.App, a.Dir, a.Grant})
	status := s.status(a)
	status.LastRun, status.Alert = nil, ""
	return &Review{status, trial, fmt.Sprintf("%x", sha256.Sum256(covered)), s, a, isNew}, err
}

// grantFor covers a dry run's reach, and the tools and the number of an earlier grant.
func grantFor(tried gate.Reach, earlier *gate.Reach, most *int) *gate.Reach {
	grant := gate.Reach{}.With(tried)
	grant.Changes = max(leastMax, 2*tried.Changes)
	if earlier != nil {
		grant = gate.Reach{Tools: earlier.Tools, Services: earlier.Services}.With(grant)
		if tried.Changes <= earlier.Changes {
			grant.Changes = earlier.Changes
		}
	}
	if most != nil {
		grant.Changes = *most
	}
	maps.DeleteFunc(grant.Tools, func(tool string, _ bool) bool { return slices.Contains(tried.Pays, tool) })
	grant.Pays = nil
	return &grant
}

func (r *Review) String() string {
	parts := []string{"Dry run of " + r.Name + ". Nothing was sent.", "Code:\n" + indent(r.Code)}
	if r.Plan == nil {
		parts = append(parts, "A run now would change nothing.")
	} else {
		parts = append(parts, strings.TrimSpace(r.Plan.Body(0)))
	}
	parts = append(parts, "Each run of this exact code, within these limits, is made without asking. Any other, and any payment, waits for you.\n"+indent(r.terms()))
	text := strings.Join(parts, "\n\n")
	for _, note := range r.Notes {
		text += "\n! " + value.OneLine(note)
	}
	return text
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n", "\n  ")
}

// Approve keeps the automation exactly as it was reviewed, and lets it run. It is a person's to call.
func (r *Review) Approve() (*Status, error) {
	s, a := r.store, r.automation
	err := s.locked(func() (err error) {
		if a.Next, err = a.next(time.Time{}, s.now()); err != nil {
			return err
		}
		if r.isNew {
			err = s.checkFree(a.Name)
		} else {
			err = r.succeed()
		}
		if err != nil {
			return err
		}
		if err := s.Runner.Record(a.Name, fmt.Sprintf("approved: %s, %s", a.Shortcut, a.Schedule)); err != nil {
			return err
		}
		return s.write(a)
	})
	return s.status(a), err
}

// succeed takes over what has happened to the stored automation since the review.
func (r *Review) succeed() error {
	stored, err := r.store.read(r.Name)
	if err != nil {
		return err
	}
	r.store.settle(stored, true)
	a := r.automation
	a.Last, a.Untold = stored.Last, false
	if a.Last != nil && a.Last.Outcome == Waiting {
		a.Last = nil
	}
	if stored.active() && stored.Schedule == a.Schedule {
		a.Next = stored.Next
	}
	return nil
}
