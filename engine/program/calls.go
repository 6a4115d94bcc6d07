package program

import (
	"errors"
	"fmt"
	"maps"

	"github.com/dop251/goja"

	"mcpdelta/engine/value"
)

// A call is a request that the program has made and not yet seen answered.
type call struct {
	kind  Kind
	label string // as the program spells it: tickets.ticket.get
	owner string // whose objects it gives: tickets.ticket
	at    place

	resolve, reject func(any) error
	reply           *replyMessage
	objects         []goja.Value
}

// A target is what a function of the program's API calls.
type target struct {
	kind            Kind
	connector, name string
	label, owner    string
}

// waitedFor reports whether the program stands still until such a request is answered, and never sees its promise.
func (k Kind) waitedFor() bool { return k == Recipe || k == Meet || k == Discover }

// function returns the JavaScript function that makes the request and returns its promise.
func (r *run) function(t target) *goja.Object {
	return r.native(func(in goja.FunctionCall) goja.Value {
		return r.promiseOf(r.send(t, in.Arguments))
	})
}

func (r *run) native(f func(goja.FunctionCall) goja.Value) *goja.Object {
	return r.rt.ToValue(f).(*goja.Object)
}

func (r *run) promiseOf(c *call) goja.Value {
	var promise *goja.Promise
	promise, c.resolve, c.reject = r.rt.NewPromise()
	return r.rt.ToValue(promise)
}

// send makes a request. It leaves at once, so a call counts, in order, whether or not it is awaited.
func (r *run) send(t target, args []goja.Value) *call {
	c := &call{kind: t.kind, label: t.label, owner: t.owner, at: r.here()}
	req := Request{Kind: t.kind, Connector: t.connector, Name: t.name, Line: c.at.line, Recipe: c.at.recipe}
	mayWrite := t.kind != All && t.kind != Get && t.kind != Recipe

	for len(args) > 0 && goja.IsUndefined(args[len(args)-1]) {
		args = args[:len(args)-1]
	}
	for _, arg := range args {
		x := exporter{r: r, subject: t.label + ": the argument", sending: mayWrite}
		req.Args = append(req.Args, x.value(arg))
	}
	if (t.kind == Get || t.kind == Delete) && len(args) > 0 {
		if n := nodeOf(args[0]); n != nil && n.isRoot() {
			req.Handle = n.origin.handle
		}
	}
	if !t.kind.waitedFor() {
		req.Edits = r.takeEdits()
	}

	for len(r.inFlight) >= maxInFlight {
		r.awaitReply(nil)
	}
	r.lastID++
	r.inFlight[r.lastID] = c
	tell(r.parent, &requestMessage{id: r.lastID, Request: req})
	return c
}

// receive takes in what a reply says of the world. The program hears of it in settleNext.
func (r *run) receive(m *replyMessage) {
	c := r.inFlight[m.id]
	delete(r.inFlight, m.id)
	maps.Copy(r.placeholders.answers, m.Resolved)
	for _, o := range m.Objects {
		for name, v := range o.Value.All() {
			if o.Slot > 0 && v == r.job.Pending.Token(o.Slot, name) {
				r.placeholders.keys[v.(string)] = true
			}
		}
		c.objects = append(c.objects, r.track(o, c.owner))
	}
	c.reply = m
	if !c.kind.waitedFor() {
		r.ready = append(r.ready, c)
	}
}

// settleNext hands the oldest reply to the program, which runs until it waits again.
func (r *run) settleNext() error {
	c := r.ready[0]
	r.ready[0], r.ready = nil, r.ready[1:]
	r.dog.computed.Store(0)
	if c.reply.failed {
		return c.reject(r.hostError(c))
	}
	return c.resolve(r.resultOf(c))
}

func (r *run) hostError(c *call) *goja.Object {
	return r.errorFrom(failure{message: c.reply.failure, place: c.at, request: c.reply.id})
}

func (r *run) resultOf(c *call) goja.Value {
	switch {
	case c.kind == All:
		items := make([]any, len(c.objects))
		for i, o := range c.objects {
			items[i] = o
		}
		return r.rt.NewArray(items...)
	case c.kind != Commit && len(c.objects) > 0:
		return c.objects[0]
	case c.reply.Slot > 0:
		r.placeholders.labels[c.reply.Slot] = c.label
		return r.placeholder(c.reply.Slot, nil)
	case c.kind == Tool:
		return r.copyOf(c.reply.Value, c.label)
	case c.reply.Value == nil && c.kind != Get:
		return goja.Undefined()
	}
	return r.toJS(c.reply.Value, nil)
}

// commit holds the program still until the host has answered, awaited or not:
// a change made meanwhile would be overwritten by the reply.
func (r *run) commit(goja.FunctionCall) goja.Value {
	for len(r.inFlight) > 0 {
		r.awaitReply(nil)
	}
	for len(r.ready) > 0 { // inside a call this only queues the program's handlers
		if err := r.settleNext(); err != nil {
			panic(err)
		}
	}
	if err := r.unhandledRejection(); err != nil { // a failure that was ignored must not be committed past
		r.rt.Interrupt(err)
		return goja.Undefined()
	}
	c := r.send(target{kind: Commit, label: "world.commit"}, nil)
	r.awaitReply(nil)
	return r.promiseOf(c)
}

// newRecipes returns the recipes object of a program that depth recipes have called.
func (r *run) newRecipes(depth int) *goja.Object {
	return r.rt.NewDynamicObject(&namespace{
		r: r, path: "recipes",
		names: func() []string { // only the parent knows them, and an empty list would mislead
			r.throw("recipes is for calling, and has no list of names", "list them with mcpdelta.shortcut.all()")
			return nil
		},
		missing: func(name string) goja.Value {
			return r.native(func(in goja.FunctionCall) goja.Value { return r.callRecipe(name, in.Arguments, depth+1) })
		},
	})
}

// callRecipe starts the recipe before it returns, as an async function would,
// so that its calls keep their place in the program's order.
func (r *run) callRecipe(name string, args []goja.Value, depth int) goja.Value {
	if depth > maxRecipeDepth {
		r.throw(fmt.Sprintf("recipes call each other past the limit of %d levels", maxRecipeDepth),
			"look for a recipe that calls itself without end")
	}
	c := r.send(target{kind: Recipe, name: name, label: "recipes." + name}, args)
	for c.reply == nil {
		r.awaitReply(nil)
	}
	if c.reply.failed {
		return r.rejected(r.hostError(c))
	}
	promise, err := r.start(c.reply.Source, name, r.recipeArgs(c.reply.Value, args), depth)
	if fault := (*failure)(nil); errors.As(err, &fault) && !errors.As(err, new(*goja.InterruptedError)) {
		return r.rejected(r.errorFrom(*fault))
	}
	if err != nil {
		panic(err)
	}
	return promise
}

// recipeArgs returns the checked inputs. One that was a tracked object stays
// that object, so that the recipe's changes to it count.
func (r *run) recipeArgs(checked any, given []goja.Value) goja.Value {
	if checked == nil {
		checked = &value.Object{}
	}
	if len(given) > 0 {
		checked = keepTracked(checked, given[0])
	}
	return r.toJS(checked, nil)
}

func keepTracked(checked any, given goja.Value) any {
	o, ok := given.(*goja.Object)
	if !ok {
		return checked
	}
	if n := nodeOf(o); n != nil && n.origin != nil && n.origin.handle > 0 {
		return n
	}
	switch checked := checked.(type) {
	case []any:
		for i, item := range checked {
			checked[i] = keepTracked(item, o.GetIdx(int64(i)))
		}
	case *value.Object:
		for key, item := range checked.All() {
			checked.Set(key, keepTracked(item, o.Get(key)))
		}
	}
	return checked
}

func (r *run) rejected(reason goja.Value) goja.Value {
	promise, _, reject := r.rt.NewPromise()
	if err := reject(reason); err != nil {
		panic(err)
	}
	return r.rt.ToValue(promise)
}

// guardPromises makes it an error to use a promise as if it were its value.
// Every promise inherits from the guard, which sees only what promises lack.
func (r *run) guardPromises() {
	refuse := func(what string) {
		r.throw(what+" a promise, not its value", "put await before the call that gave it")
	}
	inherited := r.objectProto
	guard := r.rt.NewProxy(r.rt.NewObject(), &goja.ProxyTrapConfig{
		Get: func(_ *goja.Object, name string, _ goja.Value) goja.Value {
			if name == "toJSON" {
				refuse("this is")
			}
			v := inherited.Get(name)
			if v == nil {
				refuse("« " + name + " » was read on")
			}
			return v
		},
		GetSym: func(_ *goja.Object, symbol *goja.Symbol, _ goja.Value) goja.Value {
			if symbol == goja.SymIterator || symbol == goja.SymToPrimitive {
				refuse("this is")
			}
			return goja.Undefined()
		},
		Set: func(_ *goja.Object, name string, _, _ goja.Value) bool {
			refuse("« " + name + " » was set on")
			return false
		},
	})
	promise, _, _ := r.rt.NewPromise()
	_ = r.rt.ToValue(promise).(*goja.Object).Prototype().SetPrototype(r.rt.ToValue(guard).(*goja.Object)) // it is extensible
}
