package program

import (
	"cmp"
	"fmt"
	"time"

	"mcpdelta/engine/value"
)

// Limits bound a program. A zero field takes its default.
type Limits struct {
	Compute time.Duration // computing without waiting for a call: 20 s
	Total   time.Duration // from start to end: 30 minutes
	Memory  int           // bytes: 512 MiB
}

// MaxSource is the size of the largest program, in bytes.
const MaxSource = 1 << 20

const (
	// Unwinding async calls takes goja time in the square of their depth.
	maxCallDepth   = 3000
	maxRecipeDepth = 32
	// maxInFlight bounds the goroutines that a program costs its host. Past it,
	// a call first waits for an earlier one to be answered.
	maxInFlight = 512
	maxLogLines = 1000
	maxLogBytes = 256 << 10
)

func (l Limits) withDefaults() Limits {
	return Limits{
		Compute: cmp.Or(l.Compute, 20*time.Second),
		Total:   cmp.Or(l.Total, 30*time.Minute),
		Memory:  cmp.Or(l.Memory, 512<<20),
	}
}

func (l Limits) pastCompute() string {
	return problem("the program passed the limit of "+spellDuration(l.Compute)+" of computing without a call",
		"look for an endless loop, or a regular expression that backtracks")
}

func (l Limits) pastTotal() string {
	return problem("the program was stopped at the limit of "+spellDuration(l.Total), "split the task into smaller ones")
}

func (l Limits) pastMemory() string {
	return problem(fmt.Sprintf("the program passed the limit of %d MiB of memory", l.Memory>>20),
		"look for a list or a text that grows without end, or read less at once")
}

func pastSource(size int) string {
	return problem(fmt.Sprintf("the program is %d bytes long, past the limit of 1 MiB of source", size),
		"pass data in args, or split the task")
}

var pastStack = problem(fmt.Sprintf("too much recursion: the limit is %d nested calls", maxCallDepth),
	"look for a function that calls itself without end, or a value that holds itself")

func spellDuration(d time.Duration) string {
	if d > time.Minute && d%time.Minute == 0 {
		return fmt.Sprintf("%d minutes", d/time.Minute)
	}
	return fmt.Sprintf("%g s", d.Seconds())
}

// problem words a mistake and its fix as every other check does.
func problem(what, fix string) string { return value.Problem{What: what, Fix: fix}.Error() }
