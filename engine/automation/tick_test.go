package automation

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/value"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// A rig is a store with a clock to set, and a runner that only counts.
type rig struct {
	*Store
	t       *testing.T
	clock   time.Time
	runs    atomic.Int32
	outcome Outcome
	during  func()
}

func (*rig) Check(*Automation) error     { return nil }
func (*rig) Settle(run Run, _ bool) Run  { return run }
func (*rig) Record(string, string) error { return nil }

func (*rig) Try(context.Context, *Automation, []string) (*Trial, error) {
	return &Trial{Reach: gate.Reach{Tools: map[string]bool{"t.update": false}, Changes: 1}}, nil
}

func (r *rig) Run(context.Context, *Automation) Run {
	r.runs.Add(1)
	r.during()
	return Run{Outcome: r.outcome, Why: "the cause"}
}

var hourly = Automation{Name: "tidy", Shortcut: "tidy", Inputs: value.Of("token", "a-secret-input"), Schedule: Schedule{Every: "1h"}}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, clock: time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC), outcome: Done, during: func() {}}
	r.Store = &Store{Home: t.TempDir(), Runner: r, Now: func() time.Time { return r.clock }}
	review, err := r.ReviewNew(t.Context(), hourly, Limits{})
	must(t, err)
	_, err = review.Approve()
	must(t, err)
	return r
}

// after moves the clock, ticks in several stores at once, and checks how many runs that made.
func (r *rig) after(wait time.Duration, want int32) {
	r.t.Helper()
	r.clock = r.clock.Add(wait)
	r.runs.Store(0)
	var tickers sync.WaitGroup
	for range 4 {
		tickers.Go(func() {
			if _, err := (&Store{Home: r.Home, Runner: r, Now: r.Now}).Tick(r.t.Context()); err != nil {
				r.t.Error(err)
			}
		})
	}
	tickers.Wait()
	if got := r.runs.Load(); got != want {
		r.t.Errorf("%d run(s) at %s, want %d", got, r.clock, want)
	}
}

func (r *rig) listed() string {
	list, err := r.List()
	must(r.t, err)
	return list.String()
}

func TestADueRunIsMadeOnceAndMissedOnesBecomeOne(t *testing.T) {
	r := newRig(t)
	r.after(59*time.Minute, 0)
	r.after(2*time.Minute, 1)
	r.after(58*time.Minute, 0)
	r.after(time.Minute, 1)
	r.after(72*time.Hour+30*time.Minute, 1)
	r.after(-2*time.Hour, 0)
	wantIn(t, r.listed(), "tidy · active", "next 2027-01-07 12:00 UTC", "last 2027-01-07 11:30 UTC done", "No timer is on")
}

func TestTwoFailuresInARowPauseUntilAPersonResumes(t *testing.T) {
	r := newRig(t)
	for _, r.outcome = range []Outcome{Failed, Done, Failed, Waiting, Failed} {
		r.after(time.Hour, 1)
	}
	r.after(time.Hour, 0)
	wantIn(t, r.listed(), "tidy · paused", "2 runs in a row failed (the cause)")
	wantIn(t, fmt.Sprint(r.TakeAlerts()), "automation resume tidy")
	if again := r.TakeAlerts(); again != nil {
		t.Error("told twice:", again)
	}
	_, err := r.Store.Run(t.Context(), "tidy")
	wantIn(t, fmt.Sprint(err), "is paused")

	_, err = r.Resume("tidy")
	must(t, err)
	r.after(0, 0)
	r.after(time.Hour, 1)
	wantIn(t, r.listed(), "tidy · active")
}

func TestARunWhoseProcessDiedIsAFailureAndIsNotMadeAgain(t *testing.T) {
	r := newRig(t)
	var midRun []byte
	r.during = func() {
		midRun, _ = os.ReadFile(r.path("tidy"))
		wantIn(t, r.listed(), "UTC running")
		_, err := r.Store.Run(t.Context(), "tidy")
		wantIn(t, fmt.Sprint(err), "under way")
	}
	for range failuresToPause {
		r.after(time.Hour, 1)
		must(t, os.WriteFile(r.path("tidy"), midRun, 0o600))
		r.after(0, 0)
	}
	wantIn(t, r.listed(), "paused", "its process ended")
	r.after(time.Hour, 0)
}

func TestARunThatWasStoppedBeforeItBeganIsStillDue(t *testing.T) {
	r := newRig(t)
	r.outcome, r.clock = NotBegun, r.clock.Add(time.Hour)
	_, err := r.Tick(t.Context())
	must(t, err)
	r.outcome = Done
	r.after(0, 1)
}

func TestAProposalNeverRunsNorReplacesWhatWasApproved(t *testing.T) {
	r := newRig(t)
	proposal := hourly
	proposal.Name, proposal.Grant = "TIDY", &gate.Reach{Changes: 1000}
	_, err := r.Propose(proposal)
	wantIn(t, fmt.Sprint(err), "already an automation tidy")
	_, err = r.Remove("tidy")
	must(t, err)
	_, err = r.Propose(proposal)
	must(t, err)
	_, err = r.Resume("TIDY")
	wantIn(t, fmt.Sprint(err), "only proposed")
	r.after(2*time.Hour, 0)

	review, err := r.Review(t.Context(), "TIDY", Limits{Max: new(3)})
	must(t, err)
	wantIn(t, review.String(), "at most 3 a run", "t.update", `token: "‹hidden›"`)
	proposal.Every = "1s"
	_, err = r.Propose(proposal) // while the person reads
	must(t, err)
	_, err = review.Approve()
	must(t, err)
	r.after(time.Minute, 0)
	r.after(time.Hour, 1)
}

func TestADamagedFileStopsNoOtherAutomation(t *testing.T) {
	r := newRig(t)
	must(t, os.WriteFile(r.path("broken"), []byte(`{"every": `), 0o600))
	r.clock = r.clock.Add(time.Hour)
	reports, err := r.Tick(t.Context())
	wantIn(t, fmt.Sprint(len(reports), " ", err), "1 ", "broken.json is damaged")
	_, err = r.Remove("broken")
	must(t, err)
	_, err = r.Get("../automations/tidy")
	wantIn(t, fmt.Sprint(err), "no such automation")
}
