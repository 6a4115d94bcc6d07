package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/demo"
	"mcpdelta/engine/family/record"
	"mcpdelta/engine/learned"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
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
	sources resource.Sources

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
	w.use(tools.(*catalog.Catalog))
	return w
}

func (w *world) use(tools *catalog.Catalog) {
	memory := learned.NewMemory("", "")
	families := resource.Bind(resource.Binding{Catalog: tools, Memory: memory}, record.Family{})
	w.sources = resource.Sources{"c": {Name: "c", Catalog: tools, Families: families, Conn: w, Memory: memory, Parallel: 1}}
}

func init() { lastChance, retryAfter = 0, []time.Duration{0} }

// get reads one object, which is nil if it does not exist.
func get(reader *resource.Reader, collection string, id *value.Object) *resource.Object {
	got := readType(context.Background(), reader, reader.Type(collection), []resource.Ref{{ID: id}})[0]
	if must(got.object, got.err) == nil {
		return nil
	}
	return &resource.Object{ID: id, Value: got.object}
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

func (w *world) Witness(context.Context) (resource.Conn, func(), error) {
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
func (w *world) truth() *resource.Reader {
	own := w.sources["c"]
	source := &resource.Source{Name: "c", Catalog: own.Catalog, Families: own.Families, Memory: own.Memory, Conn: &world{server: w.server, serve: w.serve}}
	return source.Reader()
}

// all returns every whole object of a collection's scope, as the service holds it.
func (w *world) all(name string, scope *value.Object) []*resource.Object {
	reader := w.truth()
	var whole []*resource.Object
	for _, o := range must(everything(context.Background(), reader, name, scope)).Objects {
		whole = append(whole, get(reader, name, o.ID))
	}
	return whole
}

func (w *world) ticket(id string) *value.Object {
	if o := get(w.truth(), "ticket", value.Of("id", id)); o != nil {
		return o.Value
	}
	return nil
}

// edit returns the edit that change makes to a ticket as the connector shows it.
func (w *world) edit(id string, change func(*value.Object)) *plan.Edit {
	base := get(w.sources["c"].Reader(), "ticket", value.Of("id", id)).Value
	edited := base.Clone()
	change(edited)
	return &plan.Edit{Ref: resource.Ref{Connector: "c", Collection: "ticket", ID: value.Of("id", id)}, Base: base, Edited: edited}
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
	return w.run(t, must(PrepareUndo(context.Background(), w.sources, Done{out.Records, out.Moves, later}, true)))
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
