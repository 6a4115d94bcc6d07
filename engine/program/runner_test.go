package program

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpdelta/engine/value"
)

func TestLimits(t *testing.T) {
	const (
		compute = "the program passed the limit of 0.15 s of computing without a call…"
		memory  = "the program passed the limit of 32 MiB of memory…"
	)
	// On a slow machine too, each case must meet its own limit first.
	quick, small, patient := Limits{Compute: 150 * time.Millisecond}, Limits{Compute: time.Hour, Memory: 32 << 20}, Limits{Compute: time.Hour}
	for name, c := range map[string]struct {
		limits       Limits
		source, want string
	}{
		"loop":            {quick, "\ntry { while (true) {} } catch {} finally { await tickets.update_ticket() }", compute},
		"loop of awaits":  {quick, "while (true) await 0", compute},
		"loop of timers":  {quick, "while (true) await new Promise((done) => setTimeout(done))", compute},
		"regexp":          {quick, `/^(?=a)(a+)+$/.test("a".repeat(60) + "b")`, compute},
		"loop in a value": {quick, `return { toJSON() { while (true) {} } }`, compute},
		"growing list":    {small, "const all = []; while (true) all.push(new ArrayBuffer(1e5))", memory},
		"one huge text":   {small, "'x'.repeat(2 ** 28).length", memory},
		"recursion":       {patient, "\nconst f = (n) => f(n + 1) + 1; try { f(0) } catch {}", "too much recursion…(line 2)"},
		"async recursion": {patient, "const f = async () => f(); await f()", "too much recursion…"},
		"native stack":    {patient, "const a = []; a.push(a); a.flat(Infinity)", "too much recursion…"},
		"total":           {Limits{Total: 100 * time.Millisecond}, "await new Promise((done) => setTimeout(done, 1e6))", "the program was stopped at the limit of 0.1 s…"},
		"source":          {patient, strings.Repeat(";", MaxSource+1), "the program is … past the limit of 1 MiB of source…"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, h := &Runner{Limits: c.limits}, newHost()
			defer r.Close()
			_, err := h.runOn(r, c.source)
			if _, ok := errors.AsType[*Error](err); !ok || !matches(err.Error(), c.want) || len(h.requests) > 0 {
				t.Errorf("got %v after %d requests, want %s", err, len(h.requests), c.want)
			}
			r.Limits = Limits{}
			if result, err := h.runOn(r, "return 1"); err != nil || result.Value != value.Int(1) {
				t.Errorf("the next program gave %v, %v", result.Value, err)
			}
		})
	}
}

type hostFunc func(context.Context, *Request) (*Reply, error)

func (f hostFunc) Start(req *Request) func(context.Context) (*Reply, error) {
	return func(ctx context.Context) (*Reply, error) { return f(ctx, req) }
}

func job(source string) Job { return Job{Source: source, Pending: pending, Connectors: outlines} }

func TestWaitingIsNotComputing(t *testing.T) {
	t.Parallel()
	r := &Runner{Limits: Limits{Compute: time.Second}}
	defer r.Close()
	slow := hostFunc(func(context.Context, *Request) (*Reply, error) {
		time.Sleep(1200 * time.Millisecond)
		return nil, nil
	})
	if _, err := r.Run(t.Context(), job("await tickets.echo()"), slow); err != nil {
		t.Error(err)
	}
}

func TestCancellingEndsTheProgramAndWaitsForItsCalls(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := false
	_, err := shared.Run(ctx, job("tickets.echo(); while (true) {}"), hostFunc(func(ctx context.Context, _ *Request) (*Reply, error) {
		cancel()
		<-ctx.Done()
		ended = true
		return nil, ctx.Err()
	}))
	if !errors.Is(err, context.Canceled) || !ended {
		t.Errorf("got %v; the call ended: %v", err, ended)
	}
}

func TestCallsAndProgramsRunTogether(t *testing.T) {
	var arrived, runs sync.WaitGroup
	arrived.Add(6)
	meet := hostFunc(func(context.Context, *Request) (*Reply, error) {
		arrived.Done()
		arrived.Wait()
		return nil, nil
	})
	for range 3 {
		runs.Go(func() {
			if _, err := shared.Run(t.Context(), job("await Promise.all([tickets.echo(), tickets.echo()])"), meet); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
}

func TestProgramsShareNothing(t *testing.T) {
	check(t, nil, []tale{
		{`globalThis.left = 1; Array.prototype.left = 1; tickets.echo(); tickets.echo(); throw 1`, `! …`},
		{`return [typeof left, [].left, await tickets.echo(2)]`, `= ["undefined", null, 2]`},
	})
	_, err := shared.Run(t.Context(), Job{Source: "tickets.echo()"}, newHost())
	if err == nil || !strings.Contains(err.Error(), "tickets is not defined") {
		t.Errorf("a connector outlived its job: %v", err)
	}
}

func TestAWarmChildThatDiedIsReplaced(t *testing.T) {
	r := &Runner{}
	defer r.Close()
	r.Warm()
	r.idle.kill()
	if _, err := newHost().runOn(r, "return 1"); err != nil {
		t.Error(err)
	}
}

func TestAnIdleChildEnds(t *testing.T) {
	r := &Runner{Linger: time.Millisecond}
	defer r.Close()
	child, err := startProcess()
	if err != nil || !r.keep(child) {
		t.Fatal("no child is idle:", err)
	}
	_ = child.wait() // it never ends by itself
	if _, err := newHost().runOn(r, "return 1"); err != nil {
		t.Error(err)
	}
}

func TestTheChildGetsNoEnvironment(t *testing.T) {
	t.Setenv("SOME_TOKEN", "secret")
	r := &Runner{}
	defer r.Close()
	r.Warm()
	if got := r.idle.cmd.Environ(); slices.Contains(got, "SOME_TOKEN=secret") {
		t.Errorf("the child's environment is %q", got)
	}
}

const asParent = "PROGRAM_TEST_PARENT"

// actAsParent runs an endless program, and prints its child's id once it spins.
func actAsParent() {
	r := &Runner{Limits: Limits{Compute: time.Hour}}
	r.Warm()
	pid := r.idle.cmd.Process.Pid
	_, _ = r.Run(context.Background(), job("tickets.echo(); while (true) {}"), hostFunc(func(context.Context, *Request) (*Reply, error) {
		fmt.Println(pid)
		return nil, nil
	}))
	os.Exit(1)
}

func TestNoChildOutlivesAKilledParent(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it looks for the child in /proc")
	}
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), asParent+"=1")
	out, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	pid, err := bufio.NewReader(out).ReadString('\n')
	if err := errors.Join(err, parent.Process.Kill()); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat"); err != nil || bytes.Contains(stat, []byte(") Z ")) {
			return
		}
	}
	t.Errorf("the child %s still runs", pid)
}

func FuzzReceive(f *testing.F) {
	var frame bytes.Buffer
	_ = newPipe(nil, &frame).send(&requestMessage{id: 1, Request: Request{Kind: Tool, Args: []any{object(`{"a":[1,null,true]}`)}}})
	f.Add(frame.Bytes()[4:])
	f.Add([]byte{tagEnd, 10, 0xFF, 0xFF, 0x7F})
	f.Fuzz(func(t *testing.T, data []byte) {
		head := []byte{byte(len(data)), byte(len(data) >> 8), 0, 0}
		if m, err := newPipe(bytes.NewReader(append(head, data...)), io.Discard).receive(); (m == nil) == (err == nil) {
			t.Errorf("got %v and %v", m, err)
		}
	})
}

func BenchmarkRun(b *testing.B) {
	many := slices.Clone(outlines)
	for i := range 1000 {
		many[1].Tools = append(slices.Clip(many[1].Tools), fmt.Sprint("tool_", i))
	}
	for _, c := range []struct {
		name, source string
		tickets      int
	}{
		{"one read", "return await tickets.echo({ a: 1 })", 0},
		{"one read in TypeScript", "return await tickets.echo({ a: 1 } as object)", 0},
		{"200 reads", "for (let i = 0; i < 200; i++) await tickets.echo({ a: i })", 0},
		{"200 of 500 changed", changeTwoInFive, 500},
		{"2000 of 5000 changed", changeTwoInFive, 5000},
	} {
		b.Run(c.name, func(b *testing.B) {
			h := manyTickets(c.tickets)
			for b.Loop() {
				h.requests = nil
				if _, err := shared.Run(b.Context(), Job{Source: c.source, Pending: pending, Connectors: many}, h); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
