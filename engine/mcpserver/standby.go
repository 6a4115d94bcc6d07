package mcpserver

// AI apps kill their servers within half a second of asking them to stop, which
// is too soon to put a task back. So before a task writes, a server starts a
// standby: a process of its own that waits for the server's end of a pipe to
// close. If the server has not dismissed it by then, it recovers what was cut
// short, as that app's server would, and ends. It has the server's environment,
// so it reaches the connectors with the same tokens.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"mcpdelta/engine"
	"mcpdelta/engine/connector"
)

const (
	// StandbyCommand is the hidden command that runs Standby.
	StandbyCommand = "standby"
	// standbyLinger is how long a standby waits for another task that writes.
	standbyLinger = time.Minute
	// locksFreed is how long after its pipe a dead process's locks are surely free.
	locksFreed = 100 * time.Millisecond
	// connectorsGone is how long the dead server's connectors may go on with a write.
	connectorsGone = 2100 * time.Millisecond
)

// A briefing is what a standby needs to see the connectors as its server does.
type briefing struct {
	Home, App, Dir string
	Can            connector.Abilities
	Roots          []connector.Root
}

// A standby is the server's end of that pipe.
type standby struct {
	lull engine.Lull

	mu    sync.Mutex
	pipe  *os.File // nil if there is no standby
	alive *os.File // at its end once the standby has exited
}

// guard keeps a standby, which knows the app's roots, until a while after done is called.
func (s *server) guard() (done func()) {
	if !s.opts.Standby {
		return func() {}
	}
	b := &s.standby
	done = b.lull.Use(standbyLinger, b.dismiss)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pipe == nil {
		if err := b.start(); err != nil {
			_, _ = fmt.Fprintf(s.opts.Log, "mcpdelta: if this process is killed, its task is put back only by the next command: %v\n", err)
		}
	}
	_ = json.NewEncoder(b.pipe).Encode(briefing{s.opts.Home, s.opts.App, s.opts.Dir, s.app.can, s.engine.Pool.Roots()}) // the next command recovers too
	return done
}

func (b *standby) start() error {
	theirInput, pipe, err := os.Pipe()
	if err != nil {
		return err
	}
	alive, theirOutput, err := os.Pipe()
	if err == nil {
		err = startApart(theirInput, theirOutput, "--detach")
	}
	_, _ = theirInput.Close(), theirOutput.Close()
	if err != nil {
		_, _ = pipe.Close(), alive.Close()
		return err
	}
	b.pipe, b.alive = pipe, alive
	return nil
}

// startApart runs the standby's command where no signal for this process's group or terminal reaches it.
func startApart(in, out *os.File, flags ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, attributes := range apart() {
		cmd := exec.Command(self, append([]string{StandbyCommand}, flags...)...)
		cmd.Stdin, cmd.Stdout, cmd.SysProcAttr = in, out, attributes
		if err = cmd.Start(); err == nil {
			go func() { _ = cmd.Wait() }() // it has nothing to say
			break
		}
	}
	return err
}

// dismiss ends the standby, while no task is writing.
func (b *standby) dismiss() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pipe == nil {
		return
	}
	_, _ = b.pipe.WriteString("null\n")
	_ = b.pipe.Close()
	_ = b.alive.SetReadDeadline(time.Now().Add(time.Second)) // where a pipe has none, it ends just as soon
	_, _ = io.Copy(io.Discard, b.alive)
	_ = b.alive.Close()
	b.pipe = nil
}

// Standby is the standby's process. With detach it only starts that, which then
// has no parent, and so outlives an app that kills its server's whole tree.
func Standby(detach bool) error {
	if detach {
		return startApart(os.Stdin, os.Stdout)
	}
	var last *briefing
	for lines := json.NewDecoder(os.Stdin); ; {
		var next *briefing
		if lines.Decode(&next) != nil {
			break
		}
		last = next
	}
	if last == nil {
		return nil
	}
	e, err := engine.Open(engine.Options{Home: last.Home, App: last.App, Dir: last.Dir})
	if err != nil {
		return err
	}
	e.Pool.Attach(last.Can, nil)
	e.Pool.SetRoots(last.Roots)
	return errors.Join(recoverAfterKill(e), e.Close())
}

func recoverAfterKill(e *engine.Engine) error {
	time.Sleep(locksFreed)
	orphans, err := e.Journal.Orphans()
	for _, intent := range orphans {
		intent.Release()
	}
	if len(orphans) == 0 {
		return err
	}
	time.Sleep(connectorsGone)
	_, err = e.Recover(context.Background(), false) // the next answer to an AI tells of it
	return err
}
