package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/demo"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A world is a built-in connector in this process, whose writes a test can disturb.
type world struct {
	server  *demo.Server
	serve   func(tool string, args *value.Object) (any, error) // in place of server
	sources Sources

	mu     sync.Mutex
	writes []string
	log    [][]byte
	// around, if set, runs in place of the nth write from now, counted from 1.
	around func(nth int, write func() error) error
	cache  map[string]*connector.Answer // not nil: reads are cached, as long as the "process" lives
	mute   bool                         // writes answer "ok" and no more
	alone  bool                         // there is no second process to be had
}

var catalogs sync.Map

func newWorld(kind string, opts demo.Options) *world {
	w := &world{server: must(demo.New(kind, opts))}
	tools, known := catalogs.Load(fmt.Sprint(kind, opts.With))
	if !known {
		tools = must(catalog.Infer(must(catalog.ParseTools(w.server.Tools())), catalog.Corrections{}))
		catalogs.Store(fmt.Sprint(kind, opts.With), tools)
	}
	w.sources = Sources{"c": {Name: "c", Catalog: tools.(*catalog.Catalog), Conn: w, Memory: objects.NewMemory("", ""), Parallel: 1}}
	return w
}

func (w *world) call(tool string, args *value.Object) (*connector.Answer, error) {
	if w.serve != nil {
		v, err := w.serve(tool, args)
		if err != nil {
			return nil, &connector.ToolError{Message: err.Error()}
		}
		return &connector.Answer{Value: value.Clone(v), Text: value.Text(v)}, nil
	}
	text, err := w.server.Call(context.Background(), tool, args)
	if err != nil {
		return nil, &connector.ToolError{Message: err.Error()}
	}
	return &connector.Answer{Value: value.MustParse(text), Text: text}, nil
}

func (w *world) Read(_ context.Context, tool string, args *value.Object) (*connector.Answer, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if answer := w.cache[tool+args.String()]; answer != nil {
		return answer, nil
	}
	answer, err := w.call(tool, args)
	if w.cache != nil {
		w.cache[tool+args.String()] = answer
	}
	return answer, err
}

func (w *world) Write(_ context.Context, tool string, args *value.Object) (answer *connector.Answer, err error) {
	w.mu.Lock()
	w.writes = append(w.writes, tool+" "+value.Literal(args))
	nth, around := len(w.writes), w.around
	w.mu.Unlock()
	answer = &connector.Answer{Value: "ok", Text: "ok"}
	write := func() (err error) {
		said, err := w.call(tool, args)
		if !w.mute {
			answer = said
		}
		return err
	}
	if around == nil {
		err = write()
	} else {
		err = around(nth, write)
	}
	return answer, err
}

func (w *world) Witness(context.Context) (objects.Conn, func(), error) {
	if w.alone {
		return nil, nil, errors.New("no second process")
	}
	return &world{server: w.server}, func() {}, nil
}

func (w *world) Restart(context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.cache)
	return nil
}

func (w *world) Calls() int { return 1 }

func (w *world) collection(name string) *catalog.Collection {
	return w.sources["c"].Catalog.Collection(name)
}

// truth reads past any cache.
func (w *world) truth() *objects.Reader {
	source := *w.sources["c"]
	source.Conn = &world{server: w.server, serve: w.serve}
	return source.Reader()
}

// all returns every whole object of a collection's scope, as the service holds it.
func (w *world) all(name string, scope *value.Object) []*objects.Object {
	c, reader := w.collection(name), w.truth()
	var whole []*objects.Object
	for _, o := range must(reader.Everything(context.Background(), c, scope)).Objects {
		whole = append(whole, must(reader.Get(context.Background(), c, o.ID)))
	}
	return whole
}

func (w *world) ticket(id string) *value.Object {
	if o := must(w.truth().Get(context.Background(), w.collection("ticket"), value.Of("id", id))); o != nil {
		return o.Value
	}
	return nil
}

// edit returns the edit that change makes to a ticket as the connector shows it.
func (w *world) edit(id string, change func(*value.Object)) *plan.Edit {
	base := must(w.sources["c"].Reader().Get(context.Background(), w.collection("ticket"), value.Of("id", id))).Value
	edited := base.Clone()
	change(edited)
	return &plan.Edit{Ref: plan.Ref{Connector: "c", Collection: "ticket", ID: value.Of("id", id)}, Base: base, Edited: edited}
}

func (w *world) intent(edits ...*plan.Edit) *plan.Intent {
	in := &plan.Intent{Pending: value.NewPending()}
	for _, e := range edits {
		in.Add(w.collection(e.Collection), e)
	}
	return in
}

func (w *world) options() Options {
	return Options{Log: func(record []byte, _ bool) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.log = append(w.log, record)
		return nil
	}}
}

func (w *world) run(t fataler, p *Prepared) *Outcome {
	t.Helper()
	if len(p.Problems) > 0 {
		t.Fatalf("problems: %v", p.Problems)
	}
	w.writes, w.log = nil, nil
	return Run(context.Background(), w.sources, p, w.options())
}

func (w *world) apply(t fataler, in *plan.Intent) *Outcome {
	t.Helper()
	return w.run(t, must(Prepare(context.Background(), w.sources, in, true)))
}

func (w *world) undo(t fataler, out *Outcome, later ...Later) *Outcome {
	t.Helper()
	return w.run(t, must(PrepareUndo(context.Background(), w.sources, out.Records, later, true)))
}

func (w *world) wantWrites(t fataler, want ...string) {
	t.Helper()
	if !slices.Equal(w.writes, want) {
		t.Fatalf("the connector received:\n%s\nwant:\n%s", strings.Join(w.writes, "\n"), strings.Join(want, "\n"))
	}
}

func setting(pairs ...any) func(*value.Object) {
	return func(o *value.Object) {
		for name, v := range value.Of(pairs...).All() {
			o.Set(name, v)
		}
	}
}

func failing(at int, after bool, failure error) func(int, func() error) error {
	return func(nth int, write func() error) error {
		if nth != at {
			return write()
		}
		if after {
			_ = write()
		}
		return failure
	}
}

var errRefused = &connector.ToolError{Message: "out of order"}
