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
	mu      sync.Mutex
	ballast []byte
	users   int
	release *time.Timer
}

// use keeps the heap roomy until a while after done is called.
func (h *roomyHeap) use() (done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.users++; h.ballast == nil {
		h.ballast = make([]byte, headroom)
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.users--
		if h.release == nil {
			h.release = time.AfterFunc(quietFor, h.shrink)
		}
		h.release.Reset(quietFor)
	}
}

func (h *roomyHeap) shrink() {
	h.mu.Lock()
	idle := h.users == 0
	h.mu.Unlock()
	if idle {
		debug.FreeOSMemory()
	}
}
