package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// medians runs each piece of work in turn, rounds times after a tenth as many to
// warm up, so that whatever else the machine does weighs on all alike.
func medians(rounds int, work ...func()) []float64 {
	times := make([][]float64, len(work))
	for round := -max(1, rounds/10); round < rounds; round++ {
		for i, do := range work {
			began := time.Now()
			if do(); round >= 0 {
				times[i] = append(times[i], time.Since(began).Seconds()*1000)
			}
		}
	}
	middle := make([]float64, len(work))
	for i := range times {
		slices.Sort(times[i])
		middle[i] = times[i][rounds/2]
	}
	return middle
}

// peer starts @utcp/code-mode in front of a server, or returns nil if .ci/bench has not installed it.
func peer(b *testing.B, s server) *testkit.Session {
	dir := os.Getenv("MCPDELTA_PEER")
	if dir == "" {
		return nil
	}
	inner := value.Of("command", testkit.Program(b, "node"), "args", []string{s.command}, "env", s.env)
	args := []string{"--no-node-snapshot", filepath.Join(dir, "server.mjs"), inner.String()}
	return server{command: filepath.Join(dir, "node", "bin", "node"), args: args}.direct(b)
}

func BenchmarkReads(b *testing.B) {
	for _, c := range []struct{ reads, rounds int }{{1, 1000}, {200, 20}} {
		b.Run(strconv.Itoa(c.reads), func(b *testing.B) {
			memory, _ := memoryServer(b)
			direct, product, other := memory.direct(b), memory.home(b).Serve(), peer(b, memory)
			program := func(read string) string {
				return fmt.Sprintf(`let r; for (let i = 0; i < %d; i++) r = %s({ names: ["Ana"] }); return r;`, c.reads, read)
			}
			work := []func(){
				func() {
					for range c.reads {
						testkit.Contains(b, direct.OK("open_nodes", "names", []string{"Ana"}), "Lyon")
					}
				},
				func() { testkit.Contains(b, product.OK("delta", "code", program("await memory.open_nodes")), "Lyon") },
			}
			if other != nil {
				work = append(work, func() { testkit.Contains(b, other.OK("run", "code", program("peer.memory_open_nodes")), "Lyon") })
			}
			times := medians(c.rounds, work...)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[0], "direct-ms")
			b.ReportMetric(times[1]/times[0], "×direct")
			if other != nil {
				b.ReportMetric(times[2]/times[0], "peer-×direct")
			}
		})
	}
}

// desk is the built-in tickets connector, with its state in memory.
func desk(b *testing.B, flags ...string) server {
	return server{name: "tickets", command: testkit.Binary(b), args: append([]string{"demo-server", "tickets"}, flags...)}
}

// retitle changes the first count tickets to a title that no round has used, and checks the answer.
func retitle(b *testing.B, product *testkit.Session, count int) func() {
	round := 0
	return func() {
		round++
		answer := product.OK("delta", "code", fmt.Sprintf(`for (const t of (await tickets.ticket.all()).slice(0, %d)) t.title = "round %d";`, count, round))
		testkit.Contains(b, answer, fmt.Sprintf("%d call(s) · %d object(s) · read back ✓", count, count))
	}
}

func BenchmarkChanges(b *testing.B) {
	const count = 200
	tickets := desk(b, "--size", strconv.Itoa(count), "--latency", "20ms")
	direct := tickets.direct(b)
	times := medians(3,
		func() {
			for i := range count {
				direct.OK("update_ticket", "id", fmt.Sprint("T-", i+1), "title", "new")
			}
		},
		retitle(b, tickets.home(b).Serve(), count),
		retitle(b, tickets.home(b, "parallel", 8).Serve(), count))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[0], "bare-ms")
	b.ReportMetric(times[1]/times[0], "×bare")
	b.ReportMetric(times[2]/times[0], "parallel-×bare")
}

func BenchmarkScale(b *testing.B) {
	small, large := desk(b, "--size", "500").home(b).Serve(), desk(b, "--size", "5000").home(b).Serve()
	times := medians(3, retitle(b, small, 200), retitle(b, large, 2000))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[1], "large-ms")
	b.ReportMetric(times[1]/times[0], "×small")
	b.ReportMetric(megabytes(b, large.Cmd.Process.Pid, 3, "status", "VmHWM"), "peak-MB") // with the connector's guard
}

// The child that ran a program waits a minute for the next one.
func BenchmarkIdleMemory(b *testing.B) {
	product := testkit.NewHome(b).Serve()
	product.Upfront()
	product.OK("delta", "code", "return 1")
	b.ReportMetric(0, "ns/op")
	for _, moment := range []struct {
		name      string
		after     time.Duration
		processes int
	}{{"with-child", 2 * time.Second, 2}, {"later", time.Minute, 1}} {
		time.Sleep(moment.after)
		b.ReportMetric(megabytes(b, product.Cmd.Process.Pid, moment.processes, "status", "VmRSS"), moment.name+"-resident-MB")
		b.ReportMetric(megabytes(b, product.Cmd.Process.Pid, moment.processes, "smaps_rollup", "Pss"), moment.name+"-proportional-MB")
	}
}

// megabytes adds up a figure of Linux's for serve and the children that run its programs.
func megabytes(b *testing.B, pid, processes int, file, name string) float64 {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			b.Skipf("memory is measured on Linux: %v", err)
		}
		return string(data)
	}
	pids := []string{strconv.Itoa(pid)}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		pids = append(pids, strings.Fields(read(list))...)
	}
	sum, counted := 0.0, 0
	for _, pid := range pids {
		if strings.Contains(read("/proc/"+pid+"/cmdline"), "demo-server") {
			continue
		}
		_, rest, _ := strings.Cut(read("/proc/"+pid+"/"+file), "\n"+name+":")
		kilobytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		testkit.Must(b, err)
		sum, counted = sum+kilobytes*1024/1e6, counted+1
	}
	if counted != processes {
		b.Fatalf("found %d process(es), not %d", counted, processes)
	}
	return sum
}
