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
				func() { testkit.Contains(b, product.Call("delta", "no_such", "argument").Text, "Nothing changed") }, // which runs nothing
			}
			if other != nil {
				work = append(work, func() { testkit.Contains(b, other.OK("run", "code", program("peer.memory_open_nodes")), "Lyon") })
			}
			times := medians(c.rounds, work...)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[0], "direct-ms")
			b.ReportMetric(times[1]/times[0], "×direct")
			b.ReportMetric(times[2]/times[0], "one-more-hop-×direct")
			if other != nil {
				b.ReportMetric(times[3]/times[0], "peer-×direct")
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
	b.ReportMetric(peakMegabytes(b, large.Cmd.Process.Pid), "peak-MB")
}

// The child that ran a program waits a minute for the next one.
func BenchmarkIdleMemory(b *testing.B) {
	product := testkit.NewHome(b).Serve()
	product.Upfront()
	product.OK("delta", "code", "return 1")
	b.ReportMetric(0, "ns/op")
	for _, moment := range []struct {
		name  string
		after time.Duration
	}{{"with-child", 2 * time.Second}, {"later", time.Minute}} {
		time.Sleep(moment.after)
		b.ReportMetric(float64(len(ownProcesses(b, product.Cmd.Process.Pid))), moment.name+"-processes")
		b.ReportMetric(megabytes(b, product.Cmd.Process.Pid, "status", "VmRSS"), moment.name+"-resident-MB")
		b.ReportMetric(megabytes(b, product.Cmd.Process.Pid, "smaps_rollup", "Pss"), moment.name+"-proportional-MB")
	}
}

// ownProcesses returns those that are mcpdelta and work in the same folder as serve, except a built-in connector.
func ownProcesses(b *testing.B, serve int) (pids []string) {
	work, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", serve))
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		command, _ := os.ReadFile(folder + "/cmdline") // it may have just ended
		isOwn := strings.HasPrefix(string(command), testkit.Binary(b)) && !strings.Contains(string(command), "demo-server")
		if dir, _ := os.Readlink(folder + "/cwd"); isOwn && dir == work {
			pids = append(pids, filepath.Base(folder))
		}
	}
	if pids == nil {
		b.Skip("memory is measured on Linux")
	}
	return pids
}

// megabytes adds up a figure of Linux's for serve's own processes.
func megabytes(b *testing.B, pid int, file, name string) (sum float64) {
	for _, pid := range ownProcesses(b, pid) {
		data, err := os.ReadFile("/proc/" + pid + "/" + file)
		testkit.Must(b, err)
		_, rest, _ := strings.Cut(string(data), "\n"+name+":")
		kilobytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		testkit.Must(b, err)
		sum += kilobytes * 1024 / 1e6
	}
	return sum
}

func peakMegabytes(b *testing.B, pid int) float64 { return megabytes(b, pid, "status", "VmHWM") }
