package e2e

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/testkit"
)

// A screen is a command running on a real terminal, with a person at the keys.
type screen struct {
	t    *testing.T
	cmd  *exec.Cmd
	keys *os.File
	read chan struct{} // closed when the terminal has nothing more to show

	mu    sync.Mutex
	shown strings.Builder
}

const ctrlC = "\x03"

func onScreen(t *testing.T, h *testkit.Home, args ...string) *screen {
	return startOnScreen(t, h.Command(args...))
}

func startOnScreen(t *testing.T, cmd *exec.Cmd) *screen {
	keys, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("no terminal can be made: %v", err)
	}
	testkit.Must(t, unix.IoctlSetPointerInt(int(keys.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keys.Fd()), unix.TIOCGPTN)
	testkit.Must(t, err)
	tty, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	testkit.Must(t, err)

	s := &screen{t: t, cmd: cmd, keys: keys, read: make(chan struct{})}
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = cmp.Or[io.Reader](cmd.Stdin, tty), tty, tty
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2}
	testkit.Must(t, s.cmd.Start())
	testkit.Must(t, tty.Close())
	t.Cleanup(func() { _, _ = s.cmd.Process.Kill(), keys.Close() })
	go func() {
		defer close(s.read)
		_, _ = io.Copy(s, keys) // it ends with an error when the command does
	}()
	return s
}

func (s *screen) Write(shown []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.Write(shown)
}

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.String()
}

// after types keys once the screen shows a text.
func (s *screen) after(text, keys string) *screen {
	s.t.Helper()
	testkit.Eventually(s.t, "the screen shows "+text, func() bool { return strings.Contains(s.text(), text) })
	_, err := s.keys.WriteString(keys)
	testkit.Must(s.t, err)
	return s
}

// ends checks the exit code, which is -1 for a death by signal, and returns all that was shown.
func (s *screen) ends(code int) string {
	s.t.Helper()
	_ = s.cmd.Wait() // the exit code says it all
	<-s.read
	if got := s.cmd.ProcessState.ExitCode(); got != code {
		s.t.Errorf("exit %d, want %d, after:\n%s", got, code, s.text())
	}
	return s.text()
}

func TestColourIsForTerminalsThatWantIt(t *testing.T) {
	t.Parallel()
	for variable, coloured := range map[string]bool{"TERM=xterm": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		h := testkit.NewHome(t)
		h.Env = append(h.Env, variable)
		if text := onScreen(t, h, "doctor").ends(0); strings.Contains(text, "\x1b[32m✓") != coloured {
			t.Errorf("with %s: %q", variable, text)
		}
		if text := h.OK("doctor"); strings.Contains(text, "\x1b") {
			t.Errorf("a pipe got %q", text)
		}
	}
}

func TestApprovalAtThePrompt(t *testing.T) {
	t.Parallel()
	const deletion = `delete_ticket { id: "T-2" }`
	for name, c := range map[string]struct {
		keys   string
		code   int
		writes []string
	}{
		"yes":                    {"y\n", 0, []string{deletion}},
		"yes after another word": {"maybe\nYES\n", 0, []string{deletion}},
		"enter":                  {"\n", 1, nil},
		"end of input":           {"\x04", 1, nil},
		"Ctrl-C":                 {ctrlC, 130, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testkit.NewHome(t)
			tickets := h.Tickets()
			s := onScreen(t, h, "run", "-e", `await tickets.ticket.delete("T-2")`)
			testkit.Contains(t, s.after("Approve? [y/N]", c.keys).ends(c.code), deletion)
			tickets.WantWrites(c.writes...)
			testkit.Contains(t, h.OK("approve"), "Nothing is waiting")
		})
	}
}

func TestAPipedProgramIsStillAskedAboutAtThePrompt(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	cmd := h.Command("run")
	cmd.Stdin = strings.NewReader(`await tickets.ticket.delete("T-2")`)
	startOnScreen(t, cmd).after("Approve?", "y\n").ends(0)
	tickets.WantWrites(`delete_ticket { id: "T-2" }`)
}

func TestAPromptGivesWayToAnAnswerFromElsewhere(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	s := onScreen(t, h, "run", "-e", `await tickets.ticket.delete("T-2")`).after("Approve?", "")
	onScreen(t, h, "approve", testkit.TaskID(t, h.OK("approve"))).after("Approve?", "y\n").ends(0)
	testkit.Contains(t, s.ends(0), "Applied")
	tickets.WantWrites(`delete_ticket { id: "T-2" }`)
}

func TestWhatWasTypedBeforeAQuestionDoesNotAnswerIt(t *testing.T) {
	t.Parallel()
	const second = `await tickets.ticket.delete("T-3")`
	for name, c := range map[string]struct{ first, early string }{
		"a line":                    {"", "y\n"},
		"part of a line":            {"", "y"},
		"a late answer to the last": {`await tickets.ticket.delete("T-2"); await world.commit();`, "y\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testkit.NewHome(t)
			tickets := h.Tickets()
			tickets.Inject(demo.Fault{Do: demo.Stall, On: "add_comment", Nth: 1})
			s := onScreen(t, h, "run", "-e", c.first+`(await tickets.ticket.get("T-1")).comments.push({ body: "x" }); await world.commit();`+second)
			var writes []string
			if c.first != "" {
				s.after("Approve?", "")
				h.OK("approve", testkit.TaskID(t, h.OK("approve")), "--yes")
				writes = append(writes, `delete_ticket { id: "T-2" }`)
			}
			tickets.AwaitStall()
			s.after("", "  "+c.early).after("  y", "") // the echo shows that the terminal has it
			tickets.Release()
			testkit.Eventually(t, "the question", func() bool {
				_, rest, _ := strings.Cut(s.text(), `delete_ticket { id: "T-3" }`)
				return strings.Contains(rest, "Approve?")
			})
			testkit.Contains(t, s.after("", "\n").ends(1), "declined")
			tickets.WantWrites(append(writes, `add_comment { ticket: "T-1", body: "x" }`)...)
		})
	}
}

// stalledTask starts a task of three writes, and returns once the second is in flight and progress shows.
func stalledTask(t *testing.T) (*testkit.Home, *testkit.Connector, *screen) {
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	tickets.Inject(demo.Fault{Do: demo.Stall, Nth: 2})
	s := onScreen(t, h, "run", "-e", `for (const t of await tickets.ticket.all()) t.title = "changed"`)
	tickets.AwaitStall()
	return h, tickets, s.after("1/3", "")
}

func wantNoTitleChanged(t *testing.T, tickets *testkit.Connector) {
	t.Helper()
	if state := tickets.State().String(); strings.Contains(state, "changed") || len(tickets.Writes()) < 2 {
		t.Errorf("after %v the connector holds %s", tickets.Writes(), state)
	}
}

func TestCtrlCPutsThingsBack(t *testing.T) {
	t.Parallel()
	_, tickets, s := stalledTask(t)
	s.after("", ctrlC).after("putting back", "")
	tickets.Release()
	testkit.Contains(t, s.ends(130), "Put back: 2 object(s)")
	wantNoTitleChanged(t, tickets)
}

func TestAHangUpOrSIGTERMPutsThingsBackToo(t *testing.T) {
	t.Parallel()
	for _, sent := range []os.Signal{syscall.SIGHUP, syscall.SIGTERM} {
		if signal.Ignored(sent) { // under nohup, which the command then honours too
			continue
		}
		_, tickets, s := stalledTask(t)
		testkit.Must(t, s.cmd.Process.Signal(sent))
		s.after("putting back", "")
		tickets.Release()
		s.ends(130)
		wantNoTitleChanged(t, tickets)
	}
}

func TestASecondCtrlCLeavesItToRecovery(t *testing.T) {
	t.Parallel()
	h, tickets, s := stalledTask(t)
	s.after("", ctrlC).after("putting back", ctrlC).ends(-1)
	tickets.Release()
	h.OK("recover")
	wantNoTitleChanged(t, tickets)
}

func TestSwitchAsksFirst(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	path := filepath.Join(h.User, ".claude.json")
	const original = `{"mcpServers": {"off": {"command": "x", "disabled": true}}}`
	testkit.Must(t, os.WriteFile(path, []byte(original), 0o600))
	for keys, code := range map[string]int{"n\n": 1, ctrlC: 130} {
		onScreen(t, h, "switch").after("Change 1 file(s)? [y/N]", keys).ends(code)
		if string(readBytes(t, path)) != original {
			t.Errorf("%q changed the file", keys)
		}
	}
	onScreen(t, h, "switch").after("[y/N]", "y\n").ends(0)
	testkit.Contains(t, string(readBytes(t, path)), `"serve"`)
}
