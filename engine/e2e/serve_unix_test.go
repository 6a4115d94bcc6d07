//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// wrapTickets starts the connector under a shell that leaves a child behind, as
// npx and uvx can. It returns a check that they and the server are all gone.
func wrapTickets(t *testing.T, h *testkit.Home, tickets *testkit.Connector) (allGone func() bool) {
	pids := filepath.Join(h.Work, "pids")
	script := `sleep 600 & echo $$ $! >> "$0"; exec "$@"`
	h.Set("tickets", "command", "sh", "args", append([]string{"-c", script, pids, tickets.Command}, tickets.Args...))
	return func() bool {
		data, err := os.ReadFile(pids)
		testkit.Must(t, err)
		for text := range strings.FieldsSeq(string(data)) {
			pid, _ := strconv.Atoi(text)
			// An orphan that nobody has reaped yet is gone too.
			if stat, _ := os.ReadFile("/proc/" + text + "/stat"); syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ") {
				return false
			}
		}
		return true
	}
}

func TestAServerThatIsStoppedPutsBackAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*testkit.Session){
		"SIGTERM": func(s *testkit.Session) { _ = s.Cmd.Process.Signal(syscall.SIGTERM) },
		"SIGINT then SIGTERM": func(s *testkit.Session) {
			_, _ = s.Cmd.Process.Signal(syscall.SIGINT), s.Cmd.Process.Signal(syscall.SIGTERM)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testkit.NewHome(t)
			tickets := h.Tickets("--size", "40", "--latency", "50ms")
			allGone, before := wrapTickets(t, h, tickets), tickets.State()
			s := h.Serve()
			tickets.Inject(demo.Fault{Do: demo.Stall, Nth: 2})
			go func() { _, _ = s.Try(t.Context(), "delta", "code", retitleAll) }()
			tickets.AwaitStall()
			stop(s)
			tickets.Release()
			testkit.Eventually(t, "every process ends", allGone)
			if writes := len(tickets.Writes()); !value.Equal(tickets.State(), before) || writes < 4 {
				t.Errorf("after %d writes, the tickets are not as before", writes)
			}
		})
	}
}

const retitleAll = `for (const t of await tickets.ticket.all()) t.title = "new"`

func TestAnAppThatVanishesHasItsTaskPutBack(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	tickets := h.Tickets("--size", "40", "--latency", "50ms")
	allGone, before := wrapTickets(t, h, tickets), tickets.State()
	tickets.Inject(demo.Fault{Do: demo.Stall, Nth: 2})
	cmd := h.Command("serve")
	in, err := cmd.StdinPipe()
	testkit.Must(t, err)
	out, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	_, err = in.Write([]byte(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}` + "\n" +
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"delta","_meta":{"progressToken":1},"arguments":` + value.Of("code", retitleAll).String() + "}}\n"))
	testkit.Must(t, err)
	tickets.AwaitStall()
	_, _ = out.Close(), in.Close()
	tickets.Release()
	testkit.Must(t, cmd.Wait())
	if testkit.Eventually(t, "every process ends", allGone); !value.Equal(tickets.State(), before) {
		t.Errorf("after %d writes, the tickets are not as before", len(tickets.Writes()))
	}
}

func TestAKilledServerLeavesNoProcess(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	allGone := wrapTickets(t, h, h.Tickets())
	s := h.Serve()
	s.OK("delta_read", "code", `return (await tickets.ticket.all()).length`)
	if allGone() {
		t.Fatal("the connector is not running")
	}
	testkit.Must(t, s.Cmd.Process.Kill())
	testkit.Eventually(t, "every process ends", allGone)
}

func TestAKilledServersTaskIsPutBackWithNoFurtherCommand(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	tickets := h.Tickets("--size", "10")
	allGone, before := wrapTickets(t, h, tickets), tickets.State()
	h.Set("tickets", "apps", []string{"zed"}, "projects", []string{filepath.Join(h.User, "shop")})
	testkit.Must(t, os.Mkdir(filepath.Join(h.User, "shop"), 0o700))
	client := testkit.NewClient(nil)
	client.AddRoots(&mcp.Root{URI: "file://" + filepath.Join(h.User, "shop")})
	s := h.Connect(client, nil, "--app", "zed")
	tickets.Inject(demo.Fault{Do: demo.Stall, Nth: 4})
	go func() { _, _ = s.Try(t.Context(), "delta", "code", retitleAll) }()
	tickets.AwaitStall()
	testkit.Must(t, s.Cmd.Process.Kill())
	tickets.Release()
	testkit.Eventually(t, "the tickets to be as before", func() bool { return value.Equal(tickets.State(), before) })
	testkit.Eventually(t, "every process to end", func() bool { return allGone() && len(h.Processes()) == 0 })
	testkit.Contains(t, h.OK("journal"), "recover")
}

func TestAWaitingApprovalSurvivesTheAppQuitting(t *testing.T) {
	t.Parallel()
	for name, quit := range map[string]func(*testkit.Session) error{
		"SIGINT":  func(s *testkit.Session) error { return s.Cmd.Process.Signal(syscall.SIGINT) },
		"SIGTERM": func(s *testkit.Session) error { return s.Cmd.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newGateBench(t)
			b.ai = b.Serve()
			card, answer := b.ask(deleteCode)
			testkit.Must(t, quit(b.ai))
			answer()
			_ = b.ai.Wait() // however it ended
			testkit.Contains(t, b.OK("approve", card.ID, "--yes"), "Applied "+card.ID)
			b.tickets.WantWrites(deleteCall)
		})
	}
}

func TestServeIsNotItsOwnConnector(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	testkit.Contains(t, h.OK("add", "loop", "--", testkit.Binary(t), "serve"), "does not work yet", "one of its own connectors")
}
