package e2e

import (
	"bufio"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// withAutomation returns a home whose automation adds a mark to a title, on that schedule.
func withAutomation(t *testing.T, schedule ...string) (*testkit.Home, func() string) {
	t.Helper()
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	h.OK("shortcut", "keep", "mark", testkit.TaskID(t, h.OK("run", "-e", `(await tickets.ticket.get("T-1")).title += "!"`)))
	h.OK(append([]string{"automation", "add", "marker", "--shortcut", "mark", "--yes"}, schedule...)...)
	return h, func() string { return tickets.Ticket("T-1").Str("title")[len("Login broken!"):] }
}

func wantMarks(t *testing.T, marks func() string, want string) {
	t.Helper()
	if got := marks(); got != want {
		t.Fatalf("the runs left %q, want %q", got, want)
	}
}

// dueSince resumes the automation by a clock that is set back, so that many runs have been missed.
func dueSince(t *testing.T, h *testkit.Home, ago time.Duration) {
	t.Helper()
	e, err := engine.Open(engine.Options{Home: h.Dir, Now: func() time.Time { return time.Now().Add(-ago) }})
	testkit.Must(t, err)
	_, err = e.Automations.Pause("marker")
	testkit.Must(t, err)
	_, err = e.Automations.Resume("marker")
	testkit.Must(t, err)
	testkit.Must(t, e.Close())
}

func TestManyProcessesMakeOneRunOfAllThatWereMissed(t *testing.T) {
	t.Parallel()
	h, marks := withAutomation(t, "--every", "1h")
	dueSince(t, h, 50*time.Hour+30*time.Minute)
	var ticks sync.WaitGroup
	for range 5 {
		ticks.Go(func() { h.Run("automation", "tick") })
	}
	ticks.Wait()
	testkit.Contains(t, h.OK("automation", "tick"), "Nothing is due")
	wantMarks(t, marks, "!")
}

func TestServeAndUITick(t *testing.T) {
	t.Parallel()
	h, marks := withAutomation(t, "--every", "1h")
	await := func(want string) {
		dueSince(t, h, time.Hour)
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
			if marks() == want {
				return
			}
		}
		wantMarks(t, marks, want)
	}
	ui := h.Command("ui", "--no-open")
	out, err := ui.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, ui.Start())
	bufio.NewScanner(out).Scan()
	await("!")
	for h.Run("automation", "run", "marker").Code != 0 { // until the page's run has ended
		time.Sleep(20 * time.Millisecond)
	}
	testkit.Must(t, ui.Process.Kill())
	_ = ui.Wait() // it was killed
	h.Serve()
	await("!!!")
}

// The system is a folder with a crontab program, which is all that is on the PATH.
func TestWhatTheTimerInstallsMakesTheRun(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it stands in for cron")
	}
	h, marks := withAutomation(t, "--cron", "0 9 1 1 *")
	system := t.TempDir()
	crontab := "#!/bin/sh\nif [ $1 = - ]; then /bin/cat > $0.table; fi\n"
	testkit.Must(t, os.WriteFile(filepath.Join(system, "crontab"), []byte(crontab), 0o700))
	h.Env = append(h.Env, "PATH="+system)
	testkit.Contains(t, h.OK("automation", "timer", "on"), "cron runs what is due")
	dueSince(t, h, 400*24*time.Hour)

	cron := exec.Command("/bin/sh", "-c", string(readBytes(t, filepath.Join(system, "crontab.table")))[len("* * * * * "):])
	cron.Env = []string{"HOME=" + t.TempDir()}
	testkit.Must(t, cron.Run())
	wantMarks(t, marks, "!")
}

func TestAPaymentWaitsAtEveryRun(t *testing.T) {
	t.Parallel()
	var paid atomic.Int32
	bank := mcp.NewServer(&mcp.Implementation{Name: "bank"}, nil)
	bank.AddTool(&mcp.Tool{Name: "create_payment", InputSchema: value.Of("type", "object")}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		paid.Add(1)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "paid"}}}, nil
	})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return bank }, nil))
	defer server.Close()
	h := testkit.NewHome(t)
	h.Set("bank", "url", server.URL, "mode", "auto")
	h.OK("shortcut", "keep", "rent", testkit.TaskID(t, h.OK("run", "-e", `await bank.create_payment({})`)))
	testkit.Contains(t, h.OK("automation", "add", "rent", "--shortcut", "rent", "--every", "4w", "--tool", "bank.create_payment", "--yes"), "will still wait for you")

	for want := int32(1); want <= 2; want++ {
		waiting := h.Run("automation", "run", "rent").Stdout
		testkit.Contains(t, waiting, "it pays with bank.create_payment")
		if paid.Load() != want {
			t.Fatalf("%d payments, want %d", paid.Load(), want)
		}
		h.OK("approve", "--yes", testkit.TaskID(t, waiting))
	}
	if paid.Load() != 3 {
		t.Errorf("%d payments after two approvals", paid.Load())
	}
}
