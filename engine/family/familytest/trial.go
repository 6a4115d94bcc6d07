package familytest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/config"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/learned"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// Failer is the part of a test that a trial reports to, which a property test has too.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A Trial is one task on one service.
type Trial struct {
	*Service
	t       Failer
	calls   []Call
	sources resource.Sources

	mu sync.Mutex
	// Log is what the last run logged, and Held what it held outside the log.
	Log  [][]byte
	Held []byte
	// around, if set, runs in place of the nth write of a run.
	around func(nth int, write func() error) error
	writes int
	// step, if set, is called after each thing that a crash would leave behind.
	step func()
}

// NewTrial returns a trial of some calls.
func NewTrial(t Failer, service *Service, calls []Call) *Trial {
	trial := &Trial{Service: service, t: t, calls: calls}
	b := service.Binding
	b.Memory = cmp.Or(b.Memory, learned.NewMemory("", ""))
	if b.Settings == nil {
		b.Settings = func() config.Server { return config.Server{} }
	}
	if b.Roots == nil {
		b.Roots = func() []string { return nil }
	}
	trial.sources = resource.Sources{"c": {
		Name: "c", Catalog: b.Catalog, Families: resource.Bind(b, service.Families...), Conn: conn{trial}, Memory: b.Memory, Parallel: 1,
	}}
	return trial
}

// Source returns the connector as the core sees it.
func (trial *Trial) Source() *resource.Source { return trial.sources["c"] }

// Want fails unless the service holds that.
func (trial *Trial) Want(state, when string) {
	trial.t.Helper()
	if got := trial.Holds(); got != state {
		trial.t.Fatalf("%s the service holds:\n%s\nwant:\n%s", when, got, state)
	}
}

// Intent returns the task's calls as an intent.
func (trial *Trial) Intent() *plan.Intent {
	in := &plan.Intent{Pending: value.NewPending()}
	for _, call := range trial.calls {
		in.Steps = append(in.Steps, plan.Step{Direct: &plan.Direct{Connector: "c", Tool: call.Tool, Args: call.Args, Slot: in.NewSlot()}})
	}
	return in
}

// Prepare plans the task.
func (trial *Trial) Prepare() *apply.Prepared {
	trial.t.Helper()
	p, err := apply.Prepare(context.Background(), trial.sources, trial.Intent(), true)
	if err != nil {
		trial.t.Fatalf("the task could not be planned: %v", err)
	}
	return p
}

// PrepareUndo plans the undo of an outcome, from its records as the history would keep them.
func (trial *Trial) PrepareUndo(out *apply.Outcome) *apply.Prepared {
	trial.t.Helper()
	done := apply.Done{Records: out.Records, Moves: out.Moves}
	done.Records = done.Packed(trial.sources)
	for i, record := range done.Records {
		done.Records[i] = record.Unpacked(trial.sources)
	}
	p, err := apply.PrepareUndo(context.Background(), trial.sources, done, true)
	if err != nil {
		trial.t.Fatalf("the undo could not be planned: %v", err)
	}
	return p
}

// Send runs a plan that has no problem.
func (trial *Trial) Send(p *apply.Prepared) *apply.Outcome {
	trial.t.Helper()
	if len(p.Problems) > 0 {
		trial.t.Fatalf("problems: %v", p.Problems)
	}
	trial.Log, trial.writes = nil, 0
	return apply.Run(context.Background(), trial.sources, p, trial.options())
}

func (trial *Trial) options() apply.Options {
	var turn sync.Mutex // Log and Hold run together, and each is a step
	keep := func(change func()) error {
		turn.Lock()
		defer turn.Unlock()
		trial.mu.Lock()
		change()
		trial.mu.Unlock()
		trial.stepped()
		return nil
	}
	return apply.Options{
		Log:  func(record []byte, _ bool) error { return keep(func() { trial.Log = append(trial.Log, record) }) },
		Hold: func(data []byte) error { return keep(func() { trial.Held = append(trial.Held, data...) }) },
	}
}

func (trial *Trial) stepped() {
	if trial.step != nil {
		trial.step()
	}
}

// Apply runs the task. Each call must be graded exact beforehand, and all must be read back.
func (trial *Trial) Apply() *apply.Outcome {
	trial.t.Helper()
	p := trial.Prepare()
	for _, call := range p.Calls {
		if call.Undo.Stays() {
			trial.t.Fatalf("%s %s is graded %+v", call.Tool, call.Args, call.Undo)
		}
	}
	return trial.confirmed("the task", trial.Send(p))
}

func (trial *Trial) confirmed(what string, out *apply.Outcome) *apply.Outcome {
	trial.t.Helper()
	if out.Stopped != nil || !out.Confirmed() || len(out.Plan.Left)+len(out.Left) > 0 {
		trial.t.Fatalf("%s: stopped %v, left %v %v, confirmed %t", what, out.Stopped, out.Plan.Left, out.Left, out.Confirmed())
	}
	return out
}

// ApplyAndUndo applies the task, undoes it, undoes that, and undoes it once more. It returns the task's outcome.
func (trial *Trial) ApplyAndUndo() *apply.Outcome {
	trial.t.Helper()
	before := trial.Holds()
	task := trial.Apply()
	after, last := trial.Holds(), task
	for i, want := range []string{before, after, before} {
		what := fmt.Sprint("undo ", i+1)
		last = trial.confirmed(what, trial.Send(trial.PrepareUndo(last)))
		trial.Want(want, "after "+what)
	}
	return task
}

var errRefused = &connector.ToolError{Message: "out of order"}

// FailAt fails the task's nth write, before or after it is made. Everything must be put back.
func (trial *Trial) FailAt(at int, made bool) {
	trial.t.Helper()
	before := trial.Holds()
	trial.failAt(at, made)
	out := trial.Send(trial.Prepare())
	if out.Stopped == nil && made { // a read may show that it worked
		trial.around = nil
		trial.Send(trial.PrepareUndo(out))
	}
	trial.Want(before, fmt.Sprintf("after a failure at write %d (made: %t; left: %v)", at, made, out.Left))
}

func (trial *Trial) failAt(at int, made bool) {
	trial.around = func(nth int, write func() error) error {
		if nth != at {
			return write()
		}
		if made {
			_ = write() // it fails in any case
		}
		return errRefused
	}
}

// CrashAt stops the task for good after its nth step, and recovers it. It reports false if the task ended first.
// With failing, its last write is refused, so that the steps of the rollback follow.
func (trial *Trial) CrashAt(nth int, failing bool) bool {
	trial.t.Helper()
	before, p := trial.Holds(), trial.Prepare()
	if failing {
		trial.failAt(len(p.Calls), false)
	}
	crashed, steps := make(chan bool), 0
	trial.step = func() {
		if steps++; steps == nth {
			crashed <- true
			select {} // as a process that was killed, it does nothing more
		}
	}
	go func() {
		apply.Run(context.Background(), trial.sources, p, trial.options())
		crashed <- false
	}()
	if !<-crashed {
		return false
	}
	next := NewTrial(trial.t, trial.Service, nil)
	task, err := apply.ReadLog(trial.Log, trial.Held)
	var out *apply.Outcome
	if err == nil && task.Started() {
		out, err = task.Recover(context.Background(), next.sources, next.options())
	}
	if err != nil {
		trial.t.Fatalf("the recovery after step %d: %v", nth, err)
	}
	if out != nil && out.Stopped == nil {
		next.Send(next.PrepareUndo(out))
	}
	trial.Want(before, fmt.Sprintf("after a crash at step %d (failing: %t)", nth, failing))
	return true
}

// A conn is a trial's service as a connector.
type conn struct{ *Trial }

func (c conn) Read(_ context.Context, tool string, args *value.Object) (*connector.Answer, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, err := c.Call(tool, args)
	if _, classed := errors.AsType[*connector.ToolError](err); err != nil && !classed {
		err = &connector.ToolError{Message: err.Error()}
	}
	if err != nil {
		return nil, err
	}
	return &connector.Answer{Value: value.Clone(v), Text: value.Text(v)}, nil
}

func (c conn) Write(ctx context.Context, tool string, args *value.Object) (answer *connector.Answer, err error) {
	write := func() (err error) {
		answer, err = c.Read(ctx, tool, args)
		c.stepped()
		return err
	}
	c.writes++
	if c.around == nil {
		err = write()
	} else {
		err = c.around(c.writes, write)
	}
	return answer, err
}

func (conn) Witness(context.Context) (resource.Conn, func(), error) {
	return nil, nil, errors.ErrUnsupported
}

func (conn) Restart(context.Context) error { return nil }

func (conn) Calls() int { return 1 }
