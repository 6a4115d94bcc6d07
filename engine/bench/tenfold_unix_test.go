//go:build unix

package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcpdelta/engine"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
	"mcpdelta/engine/web"
)

// These benchmarks set each command and view at a usual size against ten times that size.
// They count CPU time, which other work on the machine changes little.

// A usage is one piece of work on a home. It returns the CPU time that it took.
type usage struct {
	name string
	do   func(*testkit.Home) time.Duration
}

// tenfold makes each use of a home of the usual size, and of one ten times that, in order.
func tenfold(b *testing.B, size int, prepare func(h *testkit.Home, size int), uses ...usage) {
	b.ReportMetric(0, "ns/op")
	homes := []*testkit.Home{testkit.NewHome(b), testkit.NewHome(b)}
	prepare(homes[0], size)
	prepare(homes[1], 10*size)
	for _, use := range uses {
		usual, large := use.do(homes[0]), use.do(homes[1])
		b.ReportMetric(usual.Seconds()*1000, use.name+"-ms")
		b.ReportMetric(large.Seconds()/usual.Seconds(), use.name+"-×")
	}
}

// command counts the connectors that it starts too.
func command(b *testing.B, name, want string, args ...string) usage {
	return usage{name, func(h *testkit.Home) time.Duration {
		cmd := h.Command(args...)
		out, _ := cmd.CombinedOutput() // want tells a failure
		testkit.Contains(b, string(out), want)
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}}
}

// view is one request of a page that has made it before, as an open tab does each second or after each change.
func view(b *testing.B, route, want string) usage {
	return usage{regexp.MustCompile(`\w+`).FindString(route), func(h *testkit.Home) time.Duration {
		route := strings.Replace(route, "NEWEST", strings.TrimSpace(h.History("rev-parse", "main")), 1)
		b.Setenv("HOME", h.User)
		page := web.New(engine.Options{Home: h.Dir})
		defer func() { testkit.Must(b, page.Close()) }()
		address, err := page.Start(0)
		testkit.Must(b, err)
		testkit.Contains(b, fetch(b, address+"api/"+route), want)
		const rounds = 5
		began := cpuTime(b)
		for range rounds {
			fetch(b, address+"api/"+route)
		}
		return (cpuTime(b) - began) / rounds
	}}
}

func fetch(b *testing.B, address string) string {
	response, err := http.Get(address)
	testkit.Must(b, err)
	body, err := io.ReadAll(response.Body)
	testkit.Must(b, err)
	testkit.Must(b, response.Body.Close())
	return string(body)
}

func cpuTime(b *testing.B) time.Duration {
	var used syscall.Rusage
	testkit.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

func writeFile(b *testing.B, path string, data []byte) {
	testkit.Must(b, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.Must(b, os.WriteFile(path, data, 0o600))
}

// BenchmarkTenfoldSwitch has a Claude Code with that many servers, and ten times as many projects and permissions.
func BenchmarkTenfoldSwitch(b *testing.B) {
	tenfold(b, 5, func(h *testkit.Home, size int) {
		state, rules := &value.Object{}, []string{}
		for i := range size {
			server := desk(b, "--dir", b.TempDir())
			state.SetAt([]string{"mcpServers", fmt.Sprint("desk", i)}, value.Of("command", server.command, "args", server.args))
		}
		for i := range 10 * size {
			project := filepath.Join(h.User, fmt.Sprint("project", i))
			state.SetAt([]string{"projects", project}, value.Of("mcpServers", &value.Object{}, "lastPrompt", strings.Repeat("word ", 200)))
			writeFile(b, filepath.Join(project, ".claude", "settings.local.json"), []byte(`{"permissions": {"allow": ["Bash(ls)", "mcp__desk0__get_ticket"]}}`))
			writeFile(b, filepath.Join(project, ".mcp.json"), []byte(`{"mcpServers": {"local": {"command": "./serve"}}}`))
			rules = append(rules, fmt.Sprintf("mcp__desk%d__tool%d", i%size, i))
		}
		writeFile(b, filepath.Join(h.User, ".claude.json"), value.Pretty(state))
		writeFile(b, filepath.Join(h.User, ".claude", "settings.json"), value.Pretty(value.Of("permissions", value.Of("allow", rules))))
	},
		command(b, "switch", "Done", "switch", "--yes"),
		command(b, "doctor", "0 problem(s)", "doctor"),
		command(b, "back", "Done", "switch", "--back", "--yes"))
}

// BenchmarkTenfoldHistory has that many tasks, each of which changed one ticket.
func BenchmarkTenfoldHistory(b *testing.B) {
	tenfold(b, 100, func(h *testkit.Home, size int) {
		server := desk(b, "--dir", b.TempDir())
		h.Set("tickets", "command", server.command, "args", server.args)
		session := h.Serve()
		for i := range size {
			session.OK("delta", "code", fmt.Sprintf(`(await tickets.ticket.get("T-%d")).title = "version %d"`, 1+i%3, i))
		}
		testkit.Must(b, session.Close())
	},
		view(b, "activity", "Changed"),
		view(b, "gain?days=7", "measured"),
		command(b, "doctor", "0 problem(s)", "doctor"),
		command(b, "rewind", "Undo", "undo", "--since", "1h", "--yes"),
		command(b, "compact", "Compacted", "prune"),
		command(b, "prune", "Pruned", "prune", "--connector", "tickets", "--yes"))
}

// BenchmarkTenfoldTask has one task, which changed that many tickets, half of them alike.
func BenchmarkTenfoldTask(b *testing.B) {
	tenfold(b, 200, func(h *testkit.Home, size int) {
		server := desk(b, "--size", fmt.Sprint(size))
		h.Set("tickets", "command", server.command, "args", server.args)
		h.OK("run", "-e", `(await tickets.ticket.all()).forEach((t, i) => { if (i % 2) t.title += i; else t.due = "2031-01-01"; })`)
	},
		view(b, "entries/NEWEST", "all in the same way"))
}

// BenchmarkTenfoldAutomations has that many shortcuts, and as many automations, of which none is due.
func BenchmarkTenfoldAutomations(b *testing.B) {
	tenfold(b, 10, func(h *testkit.Home, size int) {
		server := desk(b, "--dir", b.TempDir())
		h.Set("tickets", "command", server.command, "args", server.args)
		session := h.Serve()
		for i := range size {
			name := fmt.Sprint("retitle", i)
			session.OK("delta", "code", `(await tickets.ticket.get("T-1")).title += "!"`, "keep", value.Of("name", name))
			h.OK("automation", "add", name, "--shortcut", name, "--every", "1w", "--yes")
		}
		testkit.Must(b, session.Close())
	},
		view(b, "shortcuts", "retitle9"),
		view(b, "automations", "retitle9"),
		command(b, "tick", "Nothing is due", "automation", "tick"),
		command(b, "run", "Applied", "automation", "run", "retitle0"))
}
