// Package terminal is the face for a person at a shell, or a script in their
// place: output, questions, progress, Ctrl-C, help and completion.
//
// Results go to standard output. Errors, questions and progress go to standard
// error, so a pipe gets the result alone. Everything printed passes through
// value.Printable, because much of it comes from connectors. Colour is added afterwards,
// only on a terminal, and never with NO_COLOR set.
package terminal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/term"

	"mcpdelta/engine/value"
)

// A Terminal is a command's three standard streams. It is safe for concurrent use.
type Terminal struct {
	// JSON makes Show print JSON. Set it before anything is printed.
	JSON bool

	in       *os.File
	out, err stream

	doing atomic.Pointer[string] // what the progress line says

	mu     sync.Mutex
	failed error // the first write to standard output that failed
	status bool  // a progress line is showing
	asking bool  // a question is showing, which progress must not overwrite

	keyboard func() *os.File
	turn     sync.Mutex  // held for the length of a question
	line     chan string // the read that is under way, if any; guarded by turn
}

// A stream is an output, and what it can show.
type stream struct {
	*os.File
	screen bool // a terminal that understands escape sequences
	colour bool
}

// New returns a Terminal on the given streams.
func New(in, out, err *os.File) *Terminal {
	t := &Terminal{in: in, out: newStream(out), err: newStream(err)}
	t.keyboard = sync.OnceValue(t.findKeyboard)
	return t
}

func newStream(f *os.File) stream {
	screen := isTerminal(f) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
	return stream{File: f, screen: screen, colour: screen && os.Getenv("NO_COLOR") == ""}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Print writes text to standard output, ending it with a newline.
func (t *Terminal) Print(text string) { t.write(t.out, text) }

// Note writes text that is not the result to standard error.
func (t *Terminal) Note(text string) { t.write(t.err, text) }

// Error reports a failure on standard error.
func (t *Terminal) Error(err error) { t.write(t.err, errorPrefix+err.Error()) }

// Show prints a result: data if JSON is set, and text otherwise.
func (t *Terminal) Show(data any, text string) error {
	if !t.JSON {
		t.Print(text)
		return nil
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(data); err != nil {
		return fmt.Errorf("writing JSON: %w", err)
	}
	t.Print(out.String())
	return nil
}

// named returns a list as a result: an object, which can gain keys later, with a list that is never null.
func named[T any](key string, list []T) any { return map[string][]T{key: append([]T{}, list...)} }

// ErrShown is the failure of a command whose output already says what went wrong.
var ErrShown = errors.New("failed")

// FailIf makes a result that has been printed the command's failure. err is that of printing it.
func FailIf(failed bool, err error) error {
	if failed && err == nil {
		return ErrShown
	}
	return err
}

// Write makes the Terminal an io.Writer for code that prints whole lines as it goes.
// It leaves a failure for Err to report.
func (t *Terminal) Write(lines []byte) (int, error) {
	t.Print(string(lines))
	return len(lines), nil
}

// Err returns the first failure to write a result, such as a full disk.
func (t *Terminal) Err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failed
}

func (t *Terminal) write(to stream, text string) {
	if text == "" {
		return
	}
	text = strings.TrimSuffix(value.Printable(text), "\n")
	if to.colour {
		text = paint(text)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clearStatus()
	// A reader that has seen enough, such as head, is no failure.
	if _, err := to.WriteString(text + "\n"); to == t.out && t.failed == nil && !errors.Is(err, syscall.EPIPE) {
		t.failed = err
	}
}

// control writes to the screen text that is the Terminal's own. The caller holds t.mu.
func (t *Terminal) control(text string) {
	_, _ = t.err.WriteString(text) // there is nowhere left to report a failure
}
