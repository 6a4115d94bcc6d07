package automation

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

const (
	format  = 1
	fileExt = ".json"
)

// ErrUnknown is wrapped by the error for a name that no automation has.
var ErrUnknown = errors.New("no such automation")

// A Store holds the automations of one home, each in a private file that is
// replaced whole. It is safe for concurrent use, also by many processes.
type Store struct {
	Home string
	// Runner may be nil in a store that is only read.
	Runner Runner
	// Now gives the time in the zone that schedules are read in. Nil stands for time.Now.
	Now func() time.Time
}

func (s *Store) now() time.Time {
	if s.Now == nil {
		return time.Now().Round(0) // without the monotonic clock, which stands still in sleep
	}
	return s.Now()
}

func (s *Store) dir() string { return filepath.Join(s.Home, "automations") }

func (s *Store) path(name string) string { return filepath.Join(s.dir(), name+fileExt) }

func (s *Store) names() ([]string, error) {
	files, err := os.ReadDir(s.dir())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	var names []string
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), fileExt); ok && checkName(name) == nil {
			names = append(names, name)
		}
	}
	return names, err
}

// all names in its error the files that cannot be read, and still returns the others.
func (s *Store) all() ([]*Automation, error) {
	names, err := s.names()
	var all []*Automation
	for _, name := range names {
		if a, readErr := s.read(name); readErr == nil {
			all = append(all, a)
		} else if !errors.Is(readErr, ErrUnknown) {
			err = errors.Join(err, readErr)
		}
	}
	return all, err
}

func (s *Store) read(name string) (*Automation, error) {
	if checkName(name) != nil {
		return nil, s.unknown(name)
	}
	data, err := os.ReadFile(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.unknown(name)
	} else if err != nil {
		return nil, err
	}
	text, _ := config.DecodeText(data)
	a := &Automation{}
	err = json.Unmarshal(text, a)
	switch {
	case a.Format > format:
		return nil, fmt.Errorf("the automation %s was written by a newer mcpdelta → update this one", name)
	case err == nil:
		_, err = a.next(a.Next, s.now())
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%s) → mcpdelta automation remove %s, and add it again", s.path(name), oneLine(err), name)
	}
	a.Name = name
	return a, nil
}

func oneLine(err error) string {
	what, _, _ := strings.Cut(err.Error(), " → ")
	return value.OneLine(what)
}

func (s *Store) unknown(name string) error {
	names, _ := s.names() // it only serves the hint
	fix := "mcpdelta automation list names them"
	if near, ok := value.Nearest(name, names); ok {
		fix = "did you mean " + near + "?"
	}
	return fmt.Errorf("%s: %w → %s", value.Literal(value.Clip(name, 80)), ErrUnknown, fix)
}

// write replaces an automation's file. The caller holds the lock.
func (s *Store) write(a *Automation) error {
	a.Format = format
	data, err := json.MarshalIndent(a, "", "  ")
	if err != nil {
		return err
	}
	return config.WriteFile(s.path(a.Name), append(data, '\n'))
}

func (s *Store) locked(work func() error) error {
	unlock, err := config.Lock(s.Home, "automations")
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// errUnchanged ends a change that has nothing to write.
var errUnchanged = errors.New("unchanged")

// change edits an automation while no other process does, and returns it as it is then.
func (s *Store) change(name string, edit func(*Automation) error) (a *Automation, err error) {
	err = s.locked(func() error {
		if a, err = s.read(name); err != nil {
			return err
		}
		if err := edit(a); errors.Is(err, errUnchanged) {
			return nil
		} else if err != nil {
			return err
		}
		return s.write(a)
	})
	return a, err
}

// checkFree refuses a name that is taken, in any case, since some disks do not tell them apart.
func (s *Store) checkFree(name string) error {
	names, err := s.names()
	if i := slices.IndexFunc(names, func(taken string) bool { return strings.EqualFold(taken, name) }); i >= 0 {
		return value.Problem{What: "there is already an automation " + names[i], Fix: "choose another name, or the user removes that one first"}
	}
	return err
}

// Pause stops an automation's runs. One that is under way goes on to its end.
func (s *Store) Pause(name string) (string, error) {
	_, err := s.change(name, func(a *Automation) error {
		a.Paused = true
		return a.checkApproved()
	})
	if err != nil {
		return "", err
	}
	return "Paused " + name + ". To go on: mcpdelta automation resume " + name, nil
}

// Resume lets an automation run again, from its next time on. It is a person's to call.
func (s *Store) Resume(name string) (string, error) {
	a, err := s.change(name, func(a *Automation) (err error) {
		if !a.Paused {
			return a.checkApproved()
		}
		a.Paused, a.Failures, a.Untold = false, 0, false
		a.Next, err = a.next(time.Time{}, s.now())
		return err
	})
	if err != nil {
		return "", err
	}
	return "Resumed " + name + ". Next run: " + s.clock(a.Next), nil
}

func (a *Automation) checkApproved() error {
	if a.proposed() {
		return value.Problem{What: a.Name + " is only proposed, and does not run", Fix: "the user approves it with: mcpdelta automation approve " + a.Name}
	}
	return nil
}

// Remove deletes an automation, even a damaged one. Its tasks stay in the history.
func (s *Store) Remove(name string) (string, error) {
	err := s.locked(func() error {
		a, err := s.read(name)
		if errors.Is(err, ErrUnknown) {
			return err
		}
		if err == nil {
			s.settle(a, true)
		}
		return os.Remove(s.path(name))
	})
	if err != nil {
		return "", err
	}
	return "Removed " + name + ". Its tasks stay in the history.", s.Runner.Record(name, "removed")
}

// Forget drops the cause of an automation's last run, if that run began no later than its task in pruned.
func (s *Store) Forget(pruned map[string]time.Time) error {
	for name, at := range pruned {
		if _, err := s.read(name); err != nil {
			continue // it is gone, or is reported wherever it is listed
		}
		_, err := s.change(name, func(a *Automation) error {
			if a.Last == nil || a.Last.Time.After(at) {
				return errUnchanged
			}
			a.Last.Why = ""
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
