package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"
)

// A Mishap is a way for a call to go wrong.
type Mishap string

// The mishaps. Unless Fault.After is set, only a stalled call is ever made.
const (
	Fail   Mishap = "fail"   // answers isError
	Hide   Mishap = "hide"   // answers {"success":false}, without isError
	Ignore Mishap = "ignore" // answers {"success":true}
	Hang   Mishap = "hang"   // never answers
	Die    Mishap = "die"    // ends the process
	Stall  Mishap = "stall"  // waits for Folder.Release, then goes on, even if the call was cancelled
)

// A Fault makes a call go wrong.
type Fault struct {
	Do Mishap `json:"do"`
	// On is a tool's name, "read", or "" for any write.
	On string `json:"on,omitempty"`
	// Nth picks one such call, counting from 1 at Inject over all the processes
	// on the folder. 0 picks every one.
	Nth int `json:"nth,omitempty"`
	// After makes the call before it goes wrong.
	After bool `json:"after,omitempty"`

	folder Folder
}

const (
	stalledFile = "stalled"
	releaseFile = "release"
)

// Inject replaces the faults that lie in wait. It reaches running servers.
func (f Folder) Inject(faults ...Fault) error {
	return f.locked(func() error { return f.saveFaults(faults) })
}

// Stalled reports whether a call is waiting in a Stall or a Hang.
func (f Folder) Stalled() bool {
	_, err := os.Stat(f.path(stalledFile))
	return err == nil
}

// Release lets one stalled call go on, now or when it comes.
func (f Folder) Release() error { return os.WriteFile(f.path(releaseFile), nil, 0o600) }

func (f Folder) saveFaults(faults []Fault) error {
	data, err := json.Marshal(faults)
	if err != nil {
		return err
	}
	return f.write(faultsFile, data)
}

// meet counts call against the faults, and returns the first whose turn it is.
// The caller holds the lock.
func (f Folder) meet(call Call) (met Fault, err error) {
	data, err := f.read(faultsFile)
	if len(data) == 0 {
		return met, err
	}
	var faults, left []Fault
	if err := json.Unmarshal(data, &faults); err != nil {
		return met, fmt.Errorf("%s: %w", f.path(faultsFile), err)
	}
	counted := false
	for _, fault := range faults {
		if fault.matches(call) {
			if fault.Nth <= 1 && met.Do == "" {
				met = fault
			}
			if fault.Nth > 0 {
				counted = true
				fault.Nth--
				if fault.Nth == 0 {
					continue
				}
			}
		}
		left = append(left, fault)
	}
	met.folder = f
	if counted {
		err = f.saveFaults(left)
	}
	return met, err
}

func (f Fault) matches(call Call) bool {
	switch f.On {
	case call.Tool:
		return true
	case "":
		return call.Write
	}
	return f.On == "read" && !call.Write
}

// around makes a call, or not, as the fault says. The zero Fault just makes it.
func (f Fault) around(ctx context.Context, call func() (string, error)) (string, error) {
	if f.After {
		text, err := call()
		call = func() (string, error) { return text, err }
	}
	switch f.Do {
	case "":
		return call()
	case Fail:
		return "", errors.New("the service is unavailable")
	case Hide:
		return `{"success":false,"error":"the service is unavailable"}`, nil
	case Ignore:
		return `{"success":true}`, nil
	case Die:
		os.Exit(3)
	case Hang:
		return "", errors.Join(f.wait(func() bool { return ctx.Err() != nil }), ctx.Err())
	case Stall:
		if err := f.wait(func() bool { return os.Remove(f.folder.path(releaseFile)) == nil }); err != nil {
			return "", err
		}
		return call()
	}
	return "", fmt.Errorf("unknown mishap %q", f.Do)
}

// wait gives up once the folder is gone, so that no server outlives its test.
func (f Fault) wait(over func() bool) error {
	mark := f.folder.path(stalledFile)
	if err := os.WriteFile(mark, nil, 0o600); err != nil {
		return err
	}
	for !over() {
		if _, err := os.Stat(string(f.folder)); err != nil {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
	_ = os.Remove(mark) // another waiting call may have removed it
	return nil
}
