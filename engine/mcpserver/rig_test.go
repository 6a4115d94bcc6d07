package mcpserver

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/program"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestMain(m *testing.M) {
	program.RunIfChild()
	if len(os.Args) == 3 && os.Args[1] == "play" {
		play(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

// patient waits never run out, however loaded the machine.
var patient = waits{task: time.Minute, approval: time.Minute, retry: time.Minute, start: time.Minute}

// hasty waits run out at once.
var hasty = waits{task: 20 * time.Millisecond, approval: 10 * time.Millisecond, retry: time.Minute, start: time.Minute}

// pipes starts a server in this process. Closing in ends it, and wait waits for that.
func pipes(t *testing.T, h *testkit.Home, opts Options) (in io.WriteCloser, out io.ReadCloser, wait func()) {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	opts.Home, opts.Dir, opts.In, opts.Out, opts.Log = h.Dir, h.Work, serverIn, serverOut, t.Output()
	if opts.waits == (waits{}) {
		opts.waits = patient
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := Serve(context.Background(), opts); err != nil {
			t.Error(err)
		}
		_ = serverOut.Close()
	}()
	t.Cleanup(func() {
		_, _ = in.Close(), out.Close()
		<-done
	})
	return in, out, func() { <-done }
}

// A peer is an AI app on a server in this process.
type peer struct {
	*mcp.ClientSession
	t *testing.T
}

// A guest says what kind of app connects. The zero value is one of the newest era that cannot be asked.
type guest struct {
	Options
	name, release string
	version       string
	client        mcp.ClientOptions
	roots         []*mcp.Root
}

func connect(t *testing.T, h *testkit.Home, g guest) peer {
	t.Helper()
	in, out, _ := pipes(t, h, g.Options)
	client := mcp.NewClient(&mcp.Implementation{Name: g.name, Version: g.release}, &g.client)
	client.AddRoots(g.roots...)
	session, err := client.Connect(t.Context(), &mcp.IOTransport{Reader: out, Writer: in}, &mcp.ClientSessionOptions{ProtocolVersion: g.version})
	testkit.Must(t, err)
	return peer{session, t}
}

func textOf(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }

// call returns an answer's text, with "ERROR " before it for an error.
func (p peer) call(tool string, pairs ...any) string {
	p.t.Helper()
	result, err := p.CallTool(p.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: value.Of(pairs...)})
	testkit.Must(p.t, err)
	if result.IsError {
		return "ERROR " + textOf(result)
	}
	return textOf(result)
}

// until repeats a call until its answer holds part.
func (p peer) until(part, tool string, pairs ...any) (text string) {
	p.t.Helper()
	testkit.Eventually(p.t, "an answer with "+part, func() bool {
		text = p.call(tool, pairs...)
		return strings.Contains(text, part)
	})
	return text
}

func (p peer) tools() []*mcp.Tool {
	p.t.Helper()
	list, err := p.ListTools(p.t.Context(), nil)
	testkit.Must(p.t, err)
	return list.Tools
}

// guide returns all the text that the model reads first.
func (p peer) guide() (text string) {
	for _, tool := range p.tools() {
		text += tool.Description
	}
	return text + p.InitializeResult().Instructions
}

func ticketsHome(t *testing.T, flags ...string) (*testkit.Home, *testkit.Connector) {
	t.Parallel()
	h := testkit.NewHome(t)
	return h, h.Tickets(flags...)
}

const (
	closeTicket  = `const t = await tickets.ticket.get("T-1"); t.status = "closed"; return "done"`
	closeCall    = `update_ticket { id: "T-1", status: "closed" }`
	deleteTicket = `await tickets.ticket.delete("T-1")`
	deleteCall   = `delete_ticket { id: "T-1" }`
)

// directly connects to a server with no mcpdelta in between.
func directly(t *testing.T, command string, args ...string) peer {
	t.Helper()
	session, err := testkit.NewClient(nil).Connect(t.Context(), &mcp.CommandTransport{Command: exec.Command(command, args...)}, nil)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return peer{session, t}
}
