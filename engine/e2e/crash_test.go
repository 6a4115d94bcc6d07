package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// crashProgram makes every kind of change: updates, lines added, changed and
// removed, a create with a line, and a delete that takes a line with it.
const crashProgram = `
const [a, b, c] = await Promise.all(["T-1", "T-2", "T-7"].map(id => tickets.ticket.get(id)));
a.status = "closed";
a.comments[0].body = "Edited by the task";
b.labels.push("late");
b.comments.push({ body: "Added by the task" });
c.assignee = "zoe";
c.comments.splice(0, 1);
await tickets.ticket.create({ title: "Created by the task", comments: [{ body: "First word" }] });
await tickets.ticket.delete("T-4");`

// A moment is when, around one call to the connector, the process is killed.
type moment string

const (
	lost       moment = "lost"       // the call was sent, and never reaches the service
	unanswered moment = "unanswered" // it is made, and its answer never arrives
	answered   moment = "answered"   // a little after its answer: while logging, or committing
)

var moments = []moment{lost, unanswered, answered}

// A kill says how a command dies. Call 0 is none.
type kill struct {
	call  int
	when  moment
	delay time.Duration
}

// A crashRig is a home whose connector runs in the test, over loopback HTTP, so
// that it can kill the real binary at an exact call.
type crashRig struct {
	*testkit.Home
	t       *testing.T
	tickets *testkit.Connector

	mu     sync.Mutex
	plan   kill
	victim *exec.Cmd
	calls  []string // of the present command
}

func newCrashRig(t *testing.T) *crashRig {
	t.Helper()
	r := &crashRig{Home: testkit.NewHome(t), t: t, tickets: testkit.NewConnector(t, "tickets", "--size", "7", "--with", "comments")}
	server := r.tickets.Server.MCP()
	server.AddReceivingMiddleware(r.ambush)
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(web.Close)
	r.Set("tickets", "url", web.URL, "mode", "auto")
	return r
}

func (r *crashRig) ambush(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		call, ok := req.(*mcp.CallToolRequest)
		if !ok {
			return next(ctx, method, req)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		args, _ := value.Parse(call.Params.Arguments) // they may be left out
		line := call.Params.Name + " " + value.Literal(args)
		if r.calls = append(r.calls, line); len(r.calls) != r.plan.call {
			return next(ctx, method, req)
		}
		victim := r.victim.Process
		switch r.plan.when {
		case lost:
			return nil, errors.Join(errors.New("lost"), victim.Kill())
		case unanswered:
			defer func() { _ = victim.Kill() }() // it may have ended
		case answered:
			time.AfterFunc(r.plan.delay, func() { _ = victim.Kill() })
		}
		return next(ctx, method, req)
	}
}

// run runs a command under a plan, and reports its calls and whether it was killed.
func (r *crashRig) run(plan kill, args ...string) (calls []string, killed bool) {
	r.t.Helper()
	var out strings.Builder
	cmd := r.Command(args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	r.mu.Lock()
	r.plan, r.victim, r.calls = plan, cmd, nil
	err := cmd.Start()
	r.mu.Unlock()
	testkit.Must(r.t, err)
	_ = cmd.Wait() // what it leaves is judged, not how it ends
	r.t.Logf("mcpdelta %s, %+v: %s\n%s", args[0], plan, cmd.ProcessState, &out)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.plan = kill{}
	return r.calls, !cmd.ProcessState.Exited()
}

// facts describes the service without its keys, since an object that is put
// back after a delete gets a new one. Each fact maps to how often it holds.
func (r *crashRig) facts() map[string]int {
	facts := map[string]int{}
	for _, item := range r.tickets.State().List("tickets") {
		ticket := item.(*value.Object).Copy()
		for _, comment := range ticket.List("comments") {
			facts[ticket.Str("title")+"\n"+comment.(*value.Object).Str("body")]++
		}
		ticket.Delete("id")
		ticket.Delete("comments")
		facts[ticket.Str("title")+"\n"+value.Fingerprint(ticket)]++
	}
	return facts
}

// A crashScene is a command to kill: the task, or its undo.
type crashScene struct {
	undo  bool
	calls []string       // that it makes when left alone
	after map[string]int // and the facts that it leaves
}

// stage returns a rig that is ready for the scene's command.
func (s *crashScene) stage(t *testing.T) (r *crashRig, command []string) {
	t.Helper()
	r, command = newCrashRig(t), []string{"run", "-e", crashProgram}
	if s.undo {
		command = []string{"undo", testkit.TaskID(t, r.OK(command...))}
		testkit.Must(t, r.tickets.Folder.ClearCalls())
	}
	return r, command
}

func rehearse(t *testing.T) []*crashScene {
	t.Helper()
	scenes := []*crashScene{{}, {undo: true}}
	var original map[string]int
	for _, s := range scenes {
		r, command := s.stage(t)
		if !s.undo {
			original = r.facts()
		}
		s.calls, _ = r.run(kill{}, command...)
		if s.after = r.facts(); maps.Equal(s.after, original) != s.undo || len(r.tickets.Writes()) < 8 {
			t.Fatalf("left alone, %s makes %q and leaves %v", command[0], r.tickets.Writes(), s.after)
		}
	}
	return scenes
}

// crashTally counts the kills, and how the trials ended.
type crashTally struct{ kills, recoveryKills, before, after, reported atomic.Int64 }

func (c *crashTally) String() string {
	return fmt.Sprintf("%d kills, %d of them in recovery; %d trials ended wholly before, %d wholly after, %d with a reported leftover",
		c.kills.Load(), c.recoveryKills.Load(), c.before.Load(), c.after.Load(), c.reported.Load())
}

// trial kills the scene's command, then each recovery but the last, and judges what is left.
func (s *crashScene) trial(t *testing.T, tally *crashTally, first kill, recoveries ...kill) {
	t.Helper()
	r, command := s.stage(t)
	before := r.facts()
	sent, killed := r.run(first, command...)
	if killed {
		tally.kills.Add(1)
	}
	var again []string
	for _, plan := range append(recoveries, kill{}) {
		calls, killed := r.run(plan, "recover")
		if again = append(again, calls...); killed {
			tally.kills.Add(1)
			tally.recoveryKills.Add(1)
		}
	}
	r.wantEachWriteOnce(sent, again)
	r.wantSoundHistory()
	// The history must agree with the service, so that the next undo does what it says.
	switch now := r.facts(); {
	case maps.Equal(now, before):
		if tally.before.Add(1); s.undo {
			r.wantUndoGives(command[1], s.after)
		}
	case maps.Equal(now, s.after):
		tally.after.Add(1)
		r.wantUndoGives(r.lastTask().ID, before)
	default:
		tally.reported.Add(1)
		r.wantReported(before, now)
	}
}

func (r *crashRig) wantSoundHistory() {
	r.t.Helper()
	if left, _ := filepath.Glob(filepath.Join(r.Dir, "intents", "*.jsonl")); len(left) > 0 {
		r.t.Errorf("recovery is not over: %s", left)
	}
	r.OK("journal", "--verify")
	if _, err := os.Stat(filepath.Join(r.Dir, "history", "HEAD")); err == nil || len(r.tickets.Writes()) > 0 {
		if out := r.History("fsck", "--strict"); out != "" {
			r.t.Errorf("git fsck: %s", out)
		}
	}
}

func (r *crashRig) wantUndoGives(id string, want map[string]int) {
	r.t.Helper()
	if r.run(kill{}, "undo", id); !maps.Equal(r.facts(), want) {
		r.t.Errorf("after recovery, undoing %s leaves\n%v\nwant\n%v", id, r.facts(), want)
	}
}

func (r *crashRig) lastTask() (task journal.Entry) {
	r.t.Helper()
	id := testkit.TaskID(r.t, r.OK("journal", "1"))
	testkit.Must(r.t, json.Unmarshal([]byte(r.OK("show", id, "--json")), &task))
	return task
}

func isRead(call string) bool {
	return strings.HasPrefix(call, "get_") || strings.HasPrefix(call, "list_")
}

// wantEachWriteOnce checks that no write was made twice, and that recovery sent none of the task's again.
func (r *crashRig) wantEachWriteOnce(byTask, byRecovery []string) {
	r.t.Helper()
	made := r.tickets.Writes()
	for i, write := range made {
		if slices.Contains(made[:i], write) {
			r.t.Errorf("made twice: %s", write)
		}
	}
	for _, call := range byRecovery {
		if slices.Contains(byTask, call) && !isRead(call) {
			r.t.Errorf("sent again: %s", call)
		}
	}
}

// wantReported allows only what a create with no answer can leave, since nobody
// knows its key, and only if the recover entry names that call.
func (r *crashRig) wantReported(before, now map[string]int) {
	r.t.Helper()
	task := r.lastTask()
	for _, fact := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(now))) {
		title, rest, _ := strings.Cut(fact, "\n")
		explained := slices.ContainsFunc(task.Calls, func(c journal.Call) bool {
			return c.Outcome == journal.CallUnknown &&
				(c.Tool == "create_ticket" && c.Args.Str("title") == title || c.Tool == "add_comment" && c.Args.Str("body") == rest)
		})
		if before[fact] != now[fact] && (!explained || task.Type != journal.Recover) {
			r.t.Errorf("%q held %d time(s) before and %d now, which the entry does not explain:\n%s", fact, before[fact], now[fact], task.Describe())
		}
	}
}

// recoveryCalls is about as many calls as a recovery makes.
const recoveryCalls = 18

func randomKill(random *rand.Rand, calls int) kill {
	// Short delays land between two calls; long ones reach the commit and the packing.
	return kill{1 + random.IntN(calls), moments[random.IntN(len(moments))], time.Duration(random.ExpFloat64() * float64(3*time.Millisecond))}
}

// TestCrash kills the binary at steps of a task and of its undo: a sample by
// default, and every one in CI.
func TestCrash(t *testing.T) {
	t.Parallel()
	const sample = 13
	scenes, random, tally, n := rehearse(t), rand.New(rand.NewPCG(3, 1)), &crashTally{}, 0
	t.Cleanup(func() { t.Log(tally) })
	for _, s := range scenes {
		for call := 1; call <= len(s.calls); call++ {
			for _, when := range moments {
				first, second := kill{call, when, randomKill(random, 1).delay}, randomKill(random, recoveryCalls)
				if n++; n%sample != 0 && !testkit.RunsHeavy() {
					continue
				}
				t.Run(fmt.Sprintf("undo=%t,call=%d,%s", s.undo, call, when), func(t *testing.T) {
					t.Parallel()
					s.trial(t, tally, first, second)
				})
			}
		}
		t.Run(fmt.Sprintf("undo=%t,every step of a recovery", s.undo), s.killEachStepOfARecovery)
	}
}

// killEachStepOfARecovery leaves the last write unanswered, so that there is the most to put back.
func (s *crashScene) killEachStepOfARecovery(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	last := kill{call: len(s.calls), when: unanswered}
	for isRead(s.calls[last.call-1]) {
		last.call--
	}
	for call, tally := 1, (&crashTally{}); tally.recoveryKills.Load() == int64(call-1); call++ {
		t.Run(fmt.Sprint("call=", call), func(t *testing.T) { s.trial(t, tally, last, kill{call: call, when: unanswered}) })
	}
}

// TestCrashAtRandom goes on until it has killed MCPDELTA_TEST_KILLS processes.
func TestCrashAtRandom(t *testing.T) {
	kills, _ := strconv.Atoi(os.Getenv("MCPDELTA_TEST_KILLS"))
	if kills == 0 {
		t.Skip("set MCPDELTA_TEST_KILLS=1000 to run it")
	}
	scenes, tally := rehearse(t), &crashTally{}
	var trials errgroup.Group
	trials.SetLimit(2 * runtime.NumCPU())
	for seed := uint64(0); tally.kills.Load() < int64(kills) && seed < uint64(4*kills); seed++ {
		random := rand.New(rand.NewPCG(3, seed))
		s := scenes[seed%2]
		plans := []kill{randomKill(random, len(s.calls))}
		for range random.IntN(3) {
			plans = append(plans, randomKill(random, recoveryCalls))
		}
		trials.Go(func() error {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { s.trial(t, tally, plans[0], plans[1:]...) })
			return nil
		})
	}
	testkit.Must(t, trials.Wait())
	t.Log(tally)
}
