package terminal

import (
	"fmt"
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

// Progress is one line on standard error that says how far long work has got.
// It shows only on a terminal, and leaves nothing behind.
type Progress struct {
	t       *Terminal
	text    string // guarded by t.mu
	stop    chan struct{}
	stopped chan struct{}
}

// Start begins to show what is being done. The caller must call Stop.
func (t *Terminal) Start(what string) *Progress {
	p := &Progress{t: t, text: what, stop: make(chan struct{}), stopped: make(chan struct{})}
	go p.animate()
	return p
}

// Report says that done of total steps are made. A total of 0 means unknown.
func (p *Progress) Report(done, total int, what string) {
	if total > 0 {
		what = fmt.Sprintf("%d/%d %s", done, total, what)
	}
	p.t.mu.Lock()
	defer p.t.mu.Unlock()
	p.text = what
}

// Stop removes the line.
func (p *Progress) Stop() {
	close(p.stop)
	<-p.stopped
	p.t.mu.Lock()
	defer p.t.mu.Unlock()
	p.t.clearStatus()
}

func (p *Progress) animate() {
	defer close(p.stopped)
	if !p.t.err.screen {
		return
	}
	for frame, wait := 0, quickWork; ; frame, wait = frame+1, frameTime {
		select {
		case <-p.stop:
			return
		case <-time.After(wait):
			p.draw(spinner[frame%len(spinner)])
		}
	}
}

func (p *Progress) draw(frame rune) {
	t := p.t
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.asking {
		return
	}
	line := []rune(string(frame) + " " + value.OneLine(p.text))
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
