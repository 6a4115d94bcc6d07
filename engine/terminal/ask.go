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

// Confirm asks a question whose answer is no unless the person types yes.
// It fails with errNobody without a terminal, and with ctx's error if ctx ends first.
func (t *Terminal) Confirm(ctx context.Context, question string) (bool, error) {
	if !t.interactive() {
		return false, errNobody
	}
	defer t.prompt("")
	for {
		t.prompt(value.Printable(question) + " [y/N] ")
		select {
		case <-ctx.Done():
			t.Note("\n")
			return false, ctx.Err()
		case line, more := <-t.typed():
			if !more {
				t.Note("\n")
			}
			switch strings.ToLower(strings.TrimSpace(line)) {
			case "y", "yes":
				return true, nil
			case "", "n", "no":
				return false, nil
			}
		}
	}
}

// Propose shows what a command is about to do, and fails unless the person
// agrees, or did beforehand with yes.
func (t *Terminal) Propose(ctx context.Context, proposal, question string, yes bool) error {
	t.present(proposal, !yes)
	if yes {
		return nil
	}
	agreed, err := t.Confirm(ctx, question)
	if err == nil && !agreed {
		return errors.New("nothing was changed")
	}
	return err
}

// present prints what is about to be done. If a question follows, the person
// must see it, wherever standard output goes.
func (t *Terminal) present(proposal string, asks bool) {
	if asks && t.interactive() && (t.JSON || !isTerminal(t.out.File)) {
		t.Note(proposal)
	} else if !t.JSON {
		t.Print(proposal)
	}
}

// prompt shows a question and holds progress back, until it is called with "".
func (t *Terminal) prompt(question string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clearStatus()
	t.asking = question != ""
	t.control(question)
}

// typed returns the lines that the person types. A read cannot be interrupted, so
// one goroutine serves every question.
func (t *Terminal) typed() <-chan string {
	t.reading.Do(func() {
		t.lines = make(chan string)
		go func() {
			defer close(t.lines)
			for input := bufio.NewScanner(t.keyboard()); input.Scan(); {
				t.lines <- input.Text()
			}
		}()
	})
	return t.lines
}
