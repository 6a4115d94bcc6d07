package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"mcpdelta/engine/value"
)

const fixByCommitting = "pass it on as it is or in a template string, or call await world.commit() first to get the real value"

// A placeholder stands for part of the answer of a write that waits. Until a
// commit gives that answer, a program can only go deeper into it or make text
// of it. Afterwards it forwards to the real value.
type placeholder struct {
	r      *run
	slot   int
	path   []string
	token  string
	object *goja.Object
	real   goja.Value // once known
}

type placeholders struct {
	byToken  map[string]*placeholder
	byObject map[*goja.Object]*placeholder
	labels   map[int]string // the call that each slot waits for
	answers  map[int]any
	// keys holds the tokens of new objects' keys. Whatever such a key will be, it is truthy and equals no other.
	keys    map[string]bool
	added   map[string]place // tokens that were an operand of +
	guarded bool             // the methods of strings look out for tokens
}

func newPlaceholders() placeholders {
	return placeholders{
		byToken: map[string]*placeholder{}, byObject: map[*goja.Object]*placeholder{},
		labels: map[int]string{}, keys: map[string]bool{}, answers: map[int]any{}, added: map[string]place{},
	}
}

// of returns the placeholder that v is, or nil.
func (ps *placeholders) of(v goja.Value) *placeholder {
	o, _ := v.(*goja.Object)
	return ps.byObject[o]
}

// placeholder returns what stands for path in the answer of slot: the real value if it is known.
func (r *run) placeholder(slot int, path []string) goja.Value {
	ps := &r.placeholders
	token := r.job.Pending.Token(slot, path...)
	p := ps.byToken[token]
	if p == nil {
		p = &placeholder{r: r, slot: slot, path: path, token: token}
		p.object = p.newProxy()
		ps.byToken[token], ps.byObject[p.object] = p, p
	}
	if p.known() {
		return p.real
	}
	return p.object
}

func (p *placeholder) known() bool {
	if answer, ok := p.r.placeholders.answers[p.slot]; ok && p.real == nil {
		p.real = goja.Undefined()
		if part, ok := value.At(answer, p.path...); ok {
			p.real = p.r.toJS(part, nil)
		}
	}
	return p.real != nil
}

// need returns the real value, and throws if there is none yet.
func (p *placeholder) need(use string) *goja.Object {
	if !p.known() {
		p.r.throw(p.r.nameOf(p)+" is not known yet, as writes wait for the end: "+use, fixByCommitting)
	}
	return p.real.ToObject(p.r.rt)
}

// nameOf says what a placeholder stands for.
func (r *run) nameOf(p *placeholder) string {
	what := "the result of " + cmp.Or(r.placeholders.labels[p.slot], "a write")
	if len(p.path) > 0 {
		what = "« " + strings.Join(p.path, ".") + " » in " + what
	}
	return what
}

func (p *placeholder) newProxy() *goja.Object {
	rt := p.r.rt
	target := rt.NewObject()
	if len(p.path) > 0 && p.r.isMethod(p.path[len(p.path)-1]) {
		// It may be a field, such as link or values; only a call shows that it is not.
		target = p.r.native(func(goja.FunctionCall) goja.Value { return goja.Undefined() })
	}
	return rt.ToValue(rt.NewProxy(target, &goja.ProxyTrapConfig{
		Get:    func(_ *goja.Object, name string, _ goja.Value) goja.Value { return p.get(name) },
		GetSym: func(_ *goja.Object, symbol *goja.Symbol, _ goja.Value) goja.Value { return p.getSymbol(symbol) },
		Has:    func(_ *goja.Object, name string) bool { return p.need("it cannot be searched").Get(name) != nil },
		Set: func(_ *goja.Object, name string, v, _ goja.Value) bool {
			return p.need("it cannot be changed").Set(name, v) == nil
		},
		OwnKeys: func(*goja.Object) *goja.Object {
			var keys []any
			for _, key := range p.need("its fields cannot be listed").Keys() {
				keys = append(keys, key)
			}
			return rt.NewArray(keys...)
		},
		GetOwnPropertyDescriptor: func(_ *goja.Object, name string) goja.PropertyDescriptor {
			if v := p.need("it cannot be searched").Get(name); v != nil {
				return goja.PropertyDescriptor{Value: v, Writable: goja.FLAG_TRUE, Enumerable: goja.FLAG_TRUE, Configurable: goja.FLAG_TRUE}
			}
			return goja.PropertyDescriptor{}
		},
		Apply: func(_ *goja.Object, _ goja.Value, args []goja.Value) goja.Value {
			last := len(p.path) - 1
			holder := &placeholder{r: p.r, slot: p.slot, path: p.path[:last]}
			this := holder.need("." + p.path[last] + "() cannot run on it")
			return p.r.invoke(this.Get(p.path[last]), this, args...)
		},
	})).(*goja.Object)
}

// isMethod reports whether strings, lists or numbers have a method of that name.
func (r *run) isMethod(name string) bool {
	return slices.ContainsFunc([]goja.Value{r.rt.ToValue(""), r.rt.NewArray(), r.rt.ToValue(0)}, func(sample goja.Value) bool {
		_, ok := goja.AssertFunction(sample.ToObject(r.rt).Get(name))
		return ok
	})
}

func (p *placeholder) get(name string) goja.Value {
	switch {
	case name == "then":
		return goja.Undefined()
	case name == "toJSON" && p.known():
		return p.r.native(func(goja.FunctionCall) goja.Value { return p.real })
	case p.known():
		return p.bound(p.need("").Get(name))
	case name == "toJSON", name == "toString":
		return p.r.native(func(goja.FunctionCall) goja.Value { return p.asText() })
	case name == "length":
		p.need("it has no length")
	}
	return p.r.placeholder(p.slot, append(slices.Clip(p.path), name))
}

func (p *placeholder) getSymbol(symbol *goja.Symbol) goja.Value {
	switch symbol {
	case goja.SymToPrimitive:
		return p.r.native(func(in goja.FunctionCall) goja.Value { return p.primitive(in.Argument(0).String()) })
	case goja.SymIterator:
		return p.bound(p.need("it cannot be iterated").GetSymbol(symbol))
	}
	return goja.Undefined()
}

// bound returns a property of the real value; a method runs on that value.
func (p *placeholder) bound(property goja.Value) goja.Value {
	if property == nil {
		return goja.Undefined()
	}
	if _, ok := goja.AssertFunction(property); !ok {
		return property
	}
	return p.r.native(func(in goja.FunctionCall) goja.Value { return p.r.invoke(property, p.real, in.Arguments...) })
}

func (p *placeholder) primitive(hint string) goja.Value {
	switch {
	case p.known():
		if o, ok := p.real.(*goja.Object); ok {
			return p.r.rt.ToValue(o.String())
		}
		return p.real
	case hint == "number":
		p.need("it cannot be counted with or compared")
	case hint == "default":
		p.r.placeholders.added[p.token] = p.r.here()
	}
	return p.asText()
}

func (p *placeholder) asText() goja.Value {
	p.r.guardText()
	return p.r.rt.ToValue(p.token)
}
