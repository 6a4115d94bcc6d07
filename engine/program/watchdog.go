package program

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dop251/goja"
)

const (
	watchEvery = 10 * time.Millisecond
	// graceTicks is how long an interrupted program has to stop by itself,
	// which gives its line. A regular expression or a huge fill never does.
	graceTicks = 20
)

// A watchdog holds one job to its limits on computing and memory, from another goroutine.
type watchdog struct {
	rt     *goja.Runtime
	parent *pipe
	limits Limits

	waiting  atomic.Bool  // the program waits for a reply or a timer
	computed atomic.Int64 // nanoseconds since it last got a reply

	mu      sync.Mutex
	timer   *time.Timer // nil once stopped
	last    time.Time
	tripped string // the limit that was passed
	grace   int
}

func watch(rt *goja.Runtime, parent *pipe, limits Limits) *watchdog {
	// This caps nothing, but makes the collector clear garbage before it counts against the program.
	debug.SetMemoryLimit(int64(limits.Memory) * 7 / 8)
	runtime.GOMAXPROCS(1) // most programs only wait for replies, and waking a second thread for each costs more than they compute
	w := &watchdog{rt: rt, parent: parent, limits: limits, last: time.Now(), grace: graceTicks}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(watchEvery, w.tick)
	return w
}

// stop ends the watch, and returns the limit that was passed, if any.
func (w *watchdog) stop() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	w.timer = nil
	return w.tripped
}

func (w *watchdog) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		return
	}
	now, used := time.Now(), memoryInUse()
	if !w.waiting.Load() {
		w.computed.Add(int64(now.Sub(w.last)))
	}
	w.last = now
	if time.Duration(w.computed.Load()) >= watchEvery {
		runtime.GOMAXPROCS(2) // so that neither the collector nor this watch waits for the program
	}

	switch {
	case w.tripped != "":
		if w.grace--; w.grace == 0 || used > w.limits.Memory*3/2 {
			tell(w.parent, &endMessage{failure: failure{message: w.tripped}, spent: true})
			os.Exit(0)
		}
	case used > w.limits.Memory:
		w.trip(w.limits.pastMemory())
	case time.Duration(w.computed.Load()) > w.limits.Compute:
		w.trip(w.limits.pastCompute())
	}
	w.timer.Reset(watchEvery)
}

func (w *watchdog) trip(limit string) {
	w.tripped = limit
	w.rt.Interrupt(&failure{message: limit})
}

func memoryInUse() int {
	return readMemory("heap/objects") + readMemory("heap/stacks")
}

// memoryHeld is what the process has taken from the system and not given back.
func memoryHeld() int {
	return readMemory("total") - readMemory("heap/released")
}

func readMemory(class string) int {
	sample := []metrics.Sample{{Name: "/memory/classes/" + class + ":bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}
