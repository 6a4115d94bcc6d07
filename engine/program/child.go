package program

import (
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"time"
)

// RunIfChild serves a Runner and exits, if this process was started by one.
// Every main and TestMain whose process uses a Runner calls it first.
func RunIfChild() {
	if len(os.Args) != 2 || !strings.HasPrefix(os.Args[1], childFlagName) {
		return
	}
	if os.Args[1] != childFlag {
		fmt.Fprintln(os.Stderr, "mcpdelta was replaced by another version while it ran: restart it")
		os.Exit(1)
	}
	serveParent(newPipe(parentsEnd(), os.Stdout))
}

const (
	// maxGoStack ends recursion in goja's own code, such as JSON.parse, well
	// before the limit on memory would.
	maxGoStack = 128 << 20
	// spentAbove is the memory past which a child is replaced rather than left idle.
	spentAbove = 64 << 20
	// quietFor is how long an idle child waits before it gives back what it no longer needs.
	quietFor = time.Second
)

// serveParent runs one job after another, and never returns.
func serveParent(parent *pipe) {
	signal.Ignore(os.Interrupt) // Ctrl-C reaches the whole group, and the parent decides
	debug.SetMaxStack(maxGoStack)

	// The inbox holds every reply that can be owed, so listen never waits on a
	// busy program, and always sees the parent go.
	inbox := make(chan message, maxInFlight+2)
	go listen(parent, inbox)

	var outlines []Outline
	next := newRun(parent, inbox)
	shrink := time.AfterFunc(quietFor, debug.FreeOSMemory)
	for m := range inbox {
		job, ok := m.(*jobMessage)
		if !ok {
			continue // a late reply to a program that failed
		}
		if job.sameConnectors {
			job.Connectors = outlines
		}
		outlines = job.Connectors
		shrink.Stop()
		end := next.execute(job)
		end.spent = end.spent || memoryHeld() > spentAbove
		tell(parent, end)
		next = newRun(parent, inbox)
		shrink.Reset(quietFor)
	}
}

// listen ends the process when the pipe closes, which it does however the parent ends.
func listen(parent *pipe, inbox chan<- message) {
	for {
		m, err := parent.receive()
		if err != nil {
			os.Exit(0)
		}
		inbox <- m
	}
}

func tell(parent *pipe, m message) {
	if parent.send(m) != nil {
		os.Exit(0) // the parent is gone
	}
}
