package automation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"mcpdelta/engine/value"
)

// A Report is what came of one run.
type Report struct {
	Name string `json:"name"`
	Run
	Paused bool   `json:"paused"`
	Text   string `json:"text"`
}

var (
	errNotDue  = errors.New("it is not due")
	errRunning = errors.New("a run of it is under way")
)

// Run runs an automation now, as its schedule would, and leaves the time of its next run.
func (s *Store) Run(ctx context.Context, name string) (*Report, error) {
	return s.run(ctx, name, func(a *Automation) error {
		if a.Paused {
			return value.Problem{What: name + " is paused", Fix: "mcpdelta automation resume " + name}
		}
		return a.checkApproved()
	})
}

// Tick runs each automation that is due, the longest due first. With an error, it has still run those that it could.
func (s *Store) Tick(ctx context.Context) ([]*Report, error) {
	all, err := s.all()
	all = slices.DeleteFunc(all, func(a *Automation) bool { return !a.due(s.now()) })
	slices.SortStableFunc(all, func(a, b *Automation) int { return a.Next.Compare(b.Next) })
	var reports []*Report
	for _, a := range all {
		if ctx.Err() != nil {
			break
		}
		report, runErr := s.run(ctx, a.Name, s.claimIfDue)
		if report != nil {
			reports = append(reports, report)
		}
		if !takenByAnother(runErr) {
			err = errors.Join(err, runErr)
		}
	}
	return reports, err
}

func takenByAnother(err error) bool {
	return errors.Is(err, errNotDue) || errors.Is(err, errRunning) || errors.Is(err, ErrUnknown)
}

func (s *Store) claimIfDue(a *Automation) (err error) {
	now := s.now()
	if !a.due(now) {
		return errNotDue
	}
	a.Next, err = a.next(a.Next, now)
	return err
}

// watchEvery is how often a running process looks for what is due.
const watchEvery = time.Second

// Watch ticks in the background until stop is called, which waits for a run to be put back.
// A failure is kept with its automation, and doctor reports a file that cannot be read.
func (s *Store) Watch(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(watchEvery):
				_, _ = s.Tick(ctx)
			}
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}

// runLock is held for the length of a run. The system frees it if the process dies.
func (s *Store) runLock(name string) *flock.Flock {
	return flock.New(filepath.Join(s.Home, "locks", "automation-"+strings.ToLower(name)))
}

// run makes a run, if claim agrees while no other process can.
func (s *Store) run(ctx context.Context, name string, claim func(*Automation) error) (*Report, error) {
	lock := s.runLock(name)
	defer func() { _ = lock.Unlock() }() // closing the file releases it in any case
	var before Automation
	var refusal error
	a, err := s.change(name, func(a *Automation) error {
		if free, err := lock.TryLock(); err != nil {
			return err
		} else if !free {
			return fmt.Errorf("%s: %w", name, errRunning)
		}
		a.endIfInterrupted()
		s.settle(a, false)
		before = *a
		if refusal = claim(a); refusal == nil {
			s.settle(a, true)
			a.Last = &Run{Time: s.now(), Outcome: Running}
		}
		return nil
	})
	if err != nil || refusal != nil {
		return nil, errors.Join(err, refusal)
	}
	started := a.Last.Time
	run := s.Runner.Run(ctx, a)
	run.Time = started
	a, err = s.change(name, func(a *Automation) error {
		if a.Last == nil || !a.Last.Time.Equal(started) {
			return errUnchanged // it was removed meanwhile, and this is another of that name
		}
		a.Last = before.Last
		if run.Outcome == NotBegun {
			a.Next = before.Next
		} else {
			a.end(run)
		}
		return nil
	})
	report := &Report{Name: name, Run: run, Text: run.Text}
	if errors.Is(err, ErrUnknown) {
		return report, nil
	}
	if err == nil && a.Paused && run.Outcome == Failed {
		report.Paused, report.Text = true, report.Text+"\n! "+a.alert()
	}
	return report, err
}

// endIfInterrupted is for whoever has the run lock, or has found it free.
func (a *Automation) endIfInterrupted() {
	if a.Last != nil && a.Last.Outcome == Running {
		a.end(Run{Time: a.Last.Time, Outcome: Failed, Why: "its process ended before the run did"})
	}
}

// settle brings a run that was left waiting up to date.
func (s *Store) settle(a *Automation, withdraw bool) {
	if s.Runner == nil || a.Last == nil || a.Last.Outcome != Waiting {
		return
	}
	a.end(s.Runner.Settle(*a.Last, withdraw))
}

// running reports whether a live process is making a run of that automation.
func (s *Store) running(name string) (held bool) {
	lock := s.runLock(name)
	if _, err := os.Stat(lock.Path()); err != nil {
		return false
	}
	_ = s.locked(func() error { // so that no run finds this probe in its way
		free, err := lock.TryLock()
		held = err == nil && !free
		return lock.Unlock()
	})
	return held
}
