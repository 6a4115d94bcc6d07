package program

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"mcpdelta/engine/value"
)

// A run is the child's side of one job: a fresh runtime and its event loop.
// It is made before the job comes, and used on one goroutine.
type run struct {
	rt     *goja.Runtime
	parent *pipe
	inbox  <-chan message
	job    *jobMessage
	dog    *watchdog

	objectProto  *goja.Object
	describe     goja.Value // Object.getOwnPropertyDescriptor
	libraries    map[*library]*goja.Object
	addedGlobals map[string]bool // those that goja lacks; a connector of that name displaces one
	hooks        *goja.Object
	connectors   []*connector
	recipes      []string // names, by the number in their source's name

	lastID   int
	inFlight map[int]*call
	ready    []*call // answered, and not yet settled in the program
	timers   timers

	unhandled []*goja.Promise
	origins   map[*goja.Object]failure // of errors whose stack does not say where they came from
	thrownAt  place                    // of the last throw of something that is not an Error
	pledges   []pledge
	implicit  bool // the program ended on a bare call, not on a return

	tracker
	placeholders placeholders
	logged       struct{ lines, bytes int }
}

func newRun(parent *pipe, inbox <-chan message) *run {
	r := &run{
		rt: goja.New(), parent: parent, inbox: inbox, placeholders: newPlaceholders(),
		inFlight: map[int]*call{}, origins: map[*goja.Object]failure{}, libraries: map[*library]*goja.Object{},
	}
	// A source map comment would make the parser read a file, in eval too.
	r.rt.SetParserOptions(parser.WithDisableSourceMaps)
	r.rt.SetMaxCallStackSize(maxCallDepth)
	r.rt.SetPromiseRejectionTracker(r.trackRejection)
	r.objectProto = r.rt.NewObject().Prototype()
	r.describe = r.rt.Get("Object").(*goja.Object).Get("getOwnPropertyDescriptor")
	r.hooks = r.newHooks()
	r.guardPromises()
	r.defineGlobals()
	r.itemsOf(r.rt.NewArray()) // goja builds its prototypes on first use, which is better done before the job comes
	return r
}

// execute runs the job, and says how it ended.
func (r *run) execute(job *jobMessage) *endMessage {
	r.job, r.dog = job, watch(r.rt, r.parent, job.limits)
	end := &endMessage{}
	err := r.protect(func() (err error) {
		end.Result, err = r.toEnd()
		return err
	})
	if err != nil {
		end = &endMessage{failure: r.explain(err)}
	}
	if limit := r.dog.stop(); limit != "" {
		end = &endMessage{failure: failure{message: limit, place: end.failure.place}, spent: true}
	}
	return end
}

// protect turns every way out of f into an error: a throw, an interrupt, an
// overflow, and a panic of goja's own.
func (r *run) protect(f func() error) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case *goja.InterruptedError, *goja.StackOverflowError:
			err = p.(error)
		default:
			err = r.crashed(fmt.Sprint(p))
		}
	}()
	if thrown := r.rt.Try(func() { err = f() }); thrown != nil {
		return thrown
	}
	return err
}

func (r *run) crashed(why string) error {
	if strings.Contains(why, "makeslice") || strings.Contains(why, "growslice") || strings.Contains(why, "too large") {
		return &failure{message: r.job.limits.pastMemory()}
	}
	return &failure{message: problem("the JavaScript engine failed on this program ("+why+")", "write that step another way")}
}

func (r *run) toEnd() (Result, error) {
	if r.job.survey {
		return r.survey()
	}
	r.defineConnectors()
	args := r.job.Args
	if args == nil {
		args = &value.Object{}
	}
	started, err := r.start(r.job.Source, "", r.toJS(args, nil), 0)
	if err != nil {
		return Result{}, err
	}
	main := started.Export().(*goja.Promise)
	if err := r.loop(main); err != nil {
		return Result{}, err
	}
	var result Result
	result.Value, result.HasValue = r.returned(main.Result())
	result.Edits = r.takeEdits()
	result.ChangedCopies = r.changedCopies()
	return result, nil
}

// start compiles a program or a recipe, runs it up to its first await, and returns its promise.
func (r *run) start(source, recipe string, args goja.Value, depth int) (goja.Value, error) {
	compiled, fault := compile(source, r.sourceName(recipe), r.connectors)
	if fault != nil {
		fault.recipe = recipe
		return nil, fault
	}
	wrapper, err := r.rt.RunProgram(compiled)
	if err != nil {
		return nil, err
	}
	launch, _ := goja.AssertFunction(wrapper)
	recipes := r.newRecipes(depth)
	return launch(goja.Undefined(), args, args, recipes, r.newWorld(recipes), r.hooks)
}

// loop settles calls and fires timers until the program has ended and every call is answered.
func (r *run) loop(main *goja.Promise) error {
	for {
		if main.State() == goja.PromiseStateRejected {
			return r.failureOf(main.Result())
		}
		if main.State() == goja.PromiseStateFulfilled && len(r.inFlight)+len(r.ready) == 0 {
			r.dropLateTimers()
		}
		var err error
		switch {
		case len(r.ready) > 0:
			err = r.settleNext()
		case len(r.inFlight)+len(r.timers.queue) > 0:
			err = r.waitForEvent()
		default:
			return r.idle(main)
		}
		if err != nil {
			return err
		}
	}
}

// idle judges a program that has nothing left to wait for.
func (r *run) idle(main *goja.Promise) error {
	if err := r.unhandledRejection(); err != nil {
		return err
	}
	if main.State() != goja.PromiseStatePending {
		return nil
	}
	f := &failure{message: problem("the program awaits a promise that never settles", "call resolve or reject on every path")}
	if open := slices.DeleteFunc(r.pledges, pledge.settled); len(open) > 0 {
		f.place = open[len(open)-1].at
	}
	return f
}

// waitForEvent takes the next reply, or fires the next timer if that comes first.
func (r *run) waitForEvent() error {
	if len(r.timers.queue) == 0 || len(r.inbox) > 0 {
		r.awaitReply(nil)
		return nil
	}
	if wait := time.Until(r.timers.queue[0].due); wait > 0 && r.awaitReply(time.After(wait)) {
		return nil
	}
	return r.fireTimer()
}

// awaitReply takes one reply, unless the alarm rings first. It runs none of the program's code.
func (r *run) awaitReply(alarm <-chan time.Time) bool {
	r.dog.waiting.Store(true)
	defer r.dog.waiting.Store(false)
	select {
	case m := <-r.inbox:
		r.receive(m.(*replyMessage))
		return true
	case <-alarm:
		return false
	}
}

func (r *run) trackRejection(p *goja.Promise, op goja.PromiseRejectionOperation) {
	if op == goja.PromiseRejectionReject {
		r.unhandled = append(r.unhandled, p)
		return
	}
	for i, rejected := range slices.Backward(r.unhandled) {
		if rejected == p {
			r.unhandled = slices.Delete(r.unhandled, i, i+1)
			return
		}
	}
}

// unhandledRejection returns the first failure that the program has not looked at, or nil.
func (r *run) unhandledRejection() error {
	if len(r.unhandled) == 0 {
		return nil
	}
	f := r.failureOf(r.unhandled[0].Result())
	f.message += " · nothing awaited this"
	return f
}

// returned converts the program's result. The value of a bare last call counts
// only if it says something: a write's placeholder does not.
func (r *run) returned(v goja.Value) (out any, ok bool) {
	if goja.IsUndefined(v) {
		return nil, false
	}
	x := exporter{r: r, subject: "the returned value"}
	if !r.implicit {
		return x.value(v), true
	}
	if r.rt.Try(func() { out = x.value(v) }) != nil {
		return nil, false
	}
	says, leaves := false, 0
	value.Walk(out, func(leaf any) {
		leaves++
		says = says || leaf != nil
	})
	if r.job.Pending.In(out) || leaves > 0 && !says {
		return nil, false
	}
	return out, true
}

// invoke calls a function of the program from code that the program called.
// What it throws goes on up.
func (r *run) invoke(f, this goja.Value, args ...goja.Value) goja.Value {
	callable, ok := goja.AssertFunction(f)
	if !ok {
		panic(r.rt.NewTypeError("%s is not a function", r.show(f)))
	}
	result, err := callable(this, args...)
	if err != nil {
		panic(err)
	}
	return result
}
