package demo

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"mcpdelta/engine/value"
)

// A Folder holds a built-in connector's state, call log and faults. Any number
// of servers and tests may use one at the same time.
type Folder string

const (
	stateFile  = "state.json"
	callsFile  = "calls.jsonl"
	faultsFile = "faults.json"
)

// A Call is one that the connector received, whatever came of it.
type Call struct {
	Tool  string        `json:"tool"`
	Args  *value.Object `json:"args"`
	Write bool          `json:"write,omitempty"`
}

// String returns the call as a program would write it: get_ticket { id: "T-1" }.
func (c Call) String() string { return c.Tool + " " + value.Literal(c.Args) }

// State returns what the connector holds now.
func (f Folder) State() (*value.Object, error) {
	data, err := f.read(stateFile)
	if err != nil {
		return nil, err
	}
	return value.ParseObject(data)
}

// Edit changes the state behind the connector's back, as a colleague would.
func (f Folder) Edit(change func(state *value.Object)) error {
	return f.locked(func() error {
		state, err := f.State()
		if err != nil {
			return err
		}
		change(state)
		return f.write(stateFile, value.Pretty(state))
	})
}

// Calls returns the calls received, oldest first.
func (f Folder) Calls() ([]Call, error) {
	var calls []Call
	err := f.locked(func() error {
		data, err := f.read(callsFile)
		for line := range bytes.Lines(data) {
			var call Call
			err = errors.Join(err, json.Unmarshal(line, &call))
			calls = append(calls, call)
		}
		return err
	})
	return calls, err
}

// ClearCalls empties the call log.
func (f Folder) ClearCalls() error {
	return f.locked(func() error { return f.write(callsFile, nil) })
}

// receive logs a call, and returns the fault that it meets, if any.
func (f Folder) receive(call Call) (fault Fault, err error) {
	if f == "" {
		return fault, nil
	}
	err = f.locked(func() error {
		line := value.Marshal(value.Of("tool", call.Tool, "args", call.Args, "write", call.Write))
		log, err := os.OpenFile(f.path(callsFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_, err = log.Write(append(line, '\n'))
		if err := errors.Join(err, log.Close()); err != nil {
			return err
		}
		fault, err = f.meet(call)
		return err
	})
	return fault, err
}

func (f Folder) seed(first func() *value.Object) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	return f.locked(func() error {
		if _, err := os.Stat(f.path(stateFile)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return f.write(stateFile, value.Pretty(first()))
	})
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

func (f Folder) locked(do func() error) error {
	lock := flock.New(f.path("lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(do(), lock.Unlock())
}

// read takes a missing file for an empty one.
func (f Folder) read(name string) ([]byte, error) {
	data, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// write replaces a file whole, so that a killed process leaves the old or the
// new one. The caller holds the lock.
func (f Folder) write(name string, data []byte) error {
	next := f.path(name + ".next")
	if err := os.WriteFile(next, data, 0o600); err != nil {
		return err
	}
	return os.Rename(next, f.path(name))
}
