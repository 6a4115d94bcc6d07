package engine

import (
	"runtime/debug"
	"sync"
	"time"
)

// This file trades a little memory for time while tasks run, and gives it back when they have ended.

// headroom is never touched, so it takes no real memory. It makes the collector wait
// for that much garbage, where it would otherwise run every few calls.
const headroom = 16 << 20

// quietFor is how long after its last task a process gives back what it no longer needs.
const quietFor = time.Second

type roomyHeap struct {
	once    sync.Once
	ballast []byte
	lull    Lull
}

// use gives the heap its headroom, and frees its garbage a while after the last done.
func (h *roomyHeap) use() (done func()) {
	h.once.Do(func() { h.ballast = make([]byte, headroom) })
	return h.lull.Use(quietFor, func() { go debug.FreeOSMemory() }) // a new task need not wait for that
}
