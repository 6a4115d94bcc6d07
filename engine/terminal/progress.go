package terminal

import (
	"fmt"
	"sync"
	"time"

	"golang.org/x/term"

	"mcpdelta/engine/value"
)

const (
	// quickWork is how long work may take before it shows progress.
	quickWork = 400 * time.Millisecond
	frameTime = 100 * time.Millisecond
	eraseLine = "\r\x1b[K"
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// Busy says what is being done, on one line of standard error, until stop is
// called. The line shows only on a terminal, and leaves nothing behind.
func (t *Terminal) Busy(what string) (stop func()) {
	if !t.err.screen {
		return func() {}
	}
	t.Progress(0, 0, what)
	done := make(chan struct{})
	var animation sync.WaitGroup
	animation.Go(func() {
		for frame, wait := 0, quickWork; ; frame, wait = frame+1, frameTime {
			select {
			case <-done:
				return
			case <-time.After(wait):
				t.draw(spinner[frame%len(spinner)])
			}
		}
	})
	return func() {
		close(done)
		animation.Wait()
		t.mu.Lock()
		defer t.mu.Unlock()
		t.clearStatus()
	}
}

// Progress makes Busy's line say that done of total steps are made. A total of 0 means unknown.
func (t *Terminal) Progress(done, total int, what string) {
	if total > 0 {
		what = fmt.Sprintf("%d/%d %s", done, total, what)
	}
	t.doing.Store(&what)
}

func (t *Terminal) draw(frame rune) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.asking {
		return
	}
	line := []rune(string(frame) + " " + value.OneLine(*t.doing.Load()))
	// A line that wraps could not be erased.
	if width, _, err := term.GetSize(int(t.err.Fd())); err == nil && width > 1 && len(line) >= width {
		line = line[:width-1]
	}
	t.control(eraseLine + string(line))
	t.status = true
}

// clearStatus erases the progress line. The caller holds t.mu.
func (t *Terminal) clearStatus() {
	if t.status {
		t.control(eraseLine)
		t.status = false
	}
}
