package terminal

import (
	"bufio"
	"context"
	"errors"
	"os"
	"strings"

	"mcpdelta/engine/value"
)

// errNobody means that a question needs a person, and no terminal is attached.
var errNobody = errors.New("nothing was changed: there is no terminal to ask at → run it again with --yes")

// Typing reports whether standard input is a person's keyboard.
func (t *Terminal) Typing() bool { return isTerminal(t.in) }

// interactive reports whether a person can see a question and answer it.
func (t *Terminal) interactive() bool { return t.keyboard() != nil }

// findKeyboard returns where answers are typed, or nil. That is never a pipe or
// a file, which may well hold the program that is being asked about.
func (t *Terminal) findKeyboard() *os.File {
	switch {
	case !isTerminal(t.err.File):
		return nil
	case t.Typing():
		return t.in
	}
	keys, _ := os.Open(keyboardDevice) // nil if the process has no terminal of its own
	return keys
}

// confirm asks a question whose answer is no unless the person types yes.
// It fails with errNobody without a terminal, and with ctx's error if ctx ends first.
func (t *Terminal) confirm(ctx context.Context, question string) (bool, error) {
	if !t.interactive() {
		return false, errNobody
	}
	t.turn.Lock()
	defer t.turn.Unlock()
	defer t.prompt("")
	t.forgetTyped()
	for {
		t.prompt(value.Printable(question) + " [y/N] ")
		line, err := t.readLine(ctx)
		if !strings.HasSuffix(line, "\n") {
			t.Note("\n")
		}
		switch strings.ToLower(strings.TrimSpace(line)) {
		case "y", "yes":
			return true, nil
		case "", "n", "no":
			return false, err
		}
	}
}

// forgetTyped drops what was typed before a question shows. A yes that came too
// late for the last question must not approve the next one unseen.
func (t *Terminal) forgetTyped() {
	flushInput(t.keyboard())
	if len(t.line) > 0 {
		t.line = nil
	}
}

// readLine returns what the person types, up to a newline or the end of input.
// A read cannot be interrupted, so one that ctx cuts short serves the next call.
func (t *Terminal) readLine(ctx context.Context) (string, error) {
	if t.line == nil {
		t.line = make(chan string, 1)
		go func(to chan<- string) {
			line, _ := bufio.NewReader(t.keyboard()).ReadString('\n') // a terminal gives one line a read, so none is lost
			to <- line
		}(t.line)
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line := <-t.line:
		t.line = nil
		return line, nil
	}
}

// propose shows what a command is about to do, and fails unless the person
// agrees, or did beforehand with yes.
func (t *Terminal) propose(ctx context.Context, data any, text, question string, yes bool) error {
	if err := t.present(data, text, !yes); yes || err != nil {
		return err
	}
	agreed, err := t.confirm(ctx, question)
	if err == nil && !agreed {
		return errors.New("nothing was changed")
	}
	return err
}

// present prints what is about to be done. If a question follows, the person
// must see it, wherever standard output goes. If nobody can be asked, it is the
// command's only result.
func (t *Terminal) present(data any, text string, asks bool) error {
	switch {
	case asks && !t.interactive():
		return t.Show(data, text)
	case asks && (t.JSON || !isTerminal(t.out.File)):
		t.Note(text)
	case !t.JSON:
		t.Print(text)
	}
	return nil
}

// prompt shows a question and holds progress back, until it is called with "".
func (t *Terminal) prompt(question string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clearStatus()
	t.asking = question != ""
	t.control(question)
}
