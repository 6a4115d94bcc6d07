package program

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"mcpdelta/engine/value"
)

// An exporter turns what a program holds into a value. Where JSON.stringify
// would drop or alter something in silence, it throws.
type exporter struct {
	r       *run
	subject string // what is being converted, for an error
	sending bool   // it goes out with a write
	showing bool   // it is only looked at: what is no value becomes a label
	// owner is the tracked object that is being reported. It comes to hold
	// everything met on the way, and so hears of later changes to it.
	owner *owner

	path []string
	open []*goja.Object // the objects on the path
}

// peek returns a cell or a goja.Value as a value to show or to compare.
func (r *run) peek(cell any) any {
	x := exporter{r: r, showing: true}
	return x.cell(cell)
}

// A refusal says why something is not a value.
type refusal struct{ label, what, fix string }

func (x *exporter) refuse(why refusal) any {
	if x.showing {
		return value.Number(why.label) // a Number is written as it is
	}
	subject := x.subject
	if path := strings.TrimPrefix(strings.Join(x.path[:min(len(x.path), 8)], ""), "."); path != "" {
		subject += ", at « " + path + " »,"
	}
	f := failure{message: problem(subject+" "+why.what, why.fix), place: x.r.here()}
	if x.owner != nil && x.owner.changedAt.line > 0 {
		f.place = x.owner.changedAt
	}
	panic(x.r.errorFrom(f))
}

func (x *exporter) cell(cell any) any {
	switch cell := cell.(type) {
	case *node:
		return x.nested(cell.object, func() any { return x.node(cell) })
	case goja.Value:
		return x.value(cell)
	case string:
		return x.text(cell)
	case *value.Object:
		return x.fields(cell)
	case []any:
		return x.items(cell)
	}
	return cell
}

func (x *exporter) value(v goja.Value) any {
	switch v := v.(type) {
	case *goja.Object:
		return x.object(v)
	case goja.String:
		return x.text(stringFromJS(v))
	case *goja.Symbol:
		return x.refuse(refusal{"Symbol()", "is a symbol", "use a string"})
	}
	switch {
	case x.showing && (v == nil || goja.IsUndefined(v)):
		return value.Number("undefined")
	case v == nil, goja.IsUndefined(v), goja.IsNull(v):
		return nil
	case goja.IsBigInt(v):
		return value.Number(v.String())
	case goja.IsNumber(v):
		return x.number(v)
	}
	return v.ToBoolean()
}

func (x *exporter) number(v goja.Value) any {
	f, text := v.ToFloat(), v.String()
	switch {
	case math.IsNaN(f), math.IsInf(f, 0):
		return x.refuse(refusal{text, "is " + text + ", which JSON cannot hold", "check the arithmetic that gave it"})
	case math.Abs(f) >= 1<<53 && !scientific(text):
		return x.refuse(refusal{text, "is " + text + ", past 2^53, where JavaScript rounds integers",
			"keep such a number as a string, or compute it with BigInt"})
	}
	return value.Number(text)
}

// scientific reports whether a large number is a round figure, as in 6.02e+23, and not a long id that was rounded.
func scientific(text string) bool {
	mantissa, _, found := strings.Cut(text, "e")
	return found && len(mantissa) <= 12
}

func (x *exporter) text(s string) any {
	if !x.r.job.Pending.In(s) {
		return s
	}
	if at, ok := x.r.addedTo(s); ok && !x.showing {
		panic(x.r.errorFrom(failure{place: at, message: problem("a number was added to the result of a write that has not run yet",
			fixByCommitting+"; to join them as text, use a template string")}))
	}
	return x.r.settled(s)
}

var (
	promiseType   = reflect.TypeFor[*goja.Promise]()
	plainType     = reflect.TypeFor[map[string]any]()
	plainListType = reflect.TypeFor[[]any]()
	mapType       = reflect.TypeFor[[][2]any]()
)

// unsendable returns why o can never be a value, or nil.
func unsendable(o *goja.Object) *refusal {
	if _, ok := goja.AssertFunction(o); ok {
		return &refusal{"[function]", "is a function", "call it, or leave it out"}
	}
	if o.ExportType() == promiseType {
		return &refusal{"[promise]", "is a promise, not its value", "put await before the call that gave it, or await Promise.all for several"}
	}
	return nil
}

func (x *exporter) object(o *goja.Object) any {
	if cell := x.r.cellFor(o); cell != any(o) {
		return x.cell(cell)
	}
	if why := unsendable(o); why != nil {
		return x.refuse(*why)
	}
	if x.owner != nil {
		if n := x.r.adopt(o); n != nil {
			return x.cell(n)
		}
	}
	out := x.nested(o, func() any { return x.contents(o) })
	if x.owner != nil {
		x.r.watchForeign(x.owner, foreign{o, out})
	}
	return out
}

// nested converts the inside of o, unless that would never end.
func (x *exporter) nested(o *goja.Object, inside func() any) any {
	if slices.Contains(x.open, o) {
		return x.refuse(refusal{"[circular]", "holds itself", "refer to an object by its key"})
	}
	x.open = append(x.open, o)
	out := inside()
	x.open = x.open[:len(x.open)-1]
	return out
}

func (x *exporter) node(n *node) any {
	if x.owner != nil {
		if n.stale = false; !slices.Contains(n.owners, x.owner) {
			n.owners = append(slices.Clip(n.owners), x.owner)
		}
	}
	if x.sending && n.origin != nil && n.origin.dirty {
		n.origin.sent = true
	}
	if n.fields != nil {
		return x.fields(n.fields)
	}
	return x.items(n.items)
}

var tooDeep = refusal{"[…]", "nests deeper than the limit of " + strconv.Itoa(value.MaxDepth) + " levels", "flatten it"}

func (x *exporter) fields(cells *value.Object) any {
	if len(x.path) >= value.MaxDepth {
		return x.refuse(tooDeep)
	}
	out := &value.Object{}
	for key, cell := range cells.All() {
		if v, ok := cell.(goja.Value); ok && goja.IsUndefined(v) {
			continue
		}
		x.path = append(x.path, "."+key)
		out.Set(value.Text(x.text(key)), x.cell(cell))
		x.path = x.path[:len(x.path)-1]
	}
	return out
}

func (x *exporter) items(cells []any) any {
	if len(x.path) >= value.MaxDepth {
		return x.refuse(tooDeep)
	}
	out := make([]any, len(cells))
	for i, cell := range cells {
		x.path = append(x.path, "["+strconv.Itoa(i)+"]")
		out[i] = x.cell(cell)
		x.path = x.path[:len(x.path)-1]
	}
	return out
}

// contents converts an object that the program made.
func (x *exporter) contents(o *goja.Object) any {
	switch o.ClassName() {
	case "Date":
		if math.IsNaN(o.ToFloat()) {
			return x.refuse(refusal{"Invalid Date", "is an invalid date", `write dates as "2026-01-31" or "2026-01-31T09:00:00Z"`})
		}
	case "Error":
		return x.text(errorText(o))
	case "RegExp", "String":
		return x.text(o.String())
	case "Number":
		return x.number(o.ToNumber())
	}
	if toJSON, ok := o.Get("toJSON").(*goja.Object); ok && len(x.open) <= 2*value.MaxDepth {
		return x.value(x.r.invoke(toJSON, o))
	}
	if iterator := o.GetSymbol(goja.SymIterator); iterator == nil || goja.IsUndefined(iterator) {
		return x.fields(x.r.fieldsOf(o))
	}
	items := x.items(x.r.itemsOf(o))
	if pairs, ok := items.([]any); ok && o.ExportType() == mapType {
		return mapAsObject(pairs)
	}
	return items
}

// mapAsObject returns a Map's entries as an object, if its keys can be an object's.
func mapAsObject(pairs []any) any {
	out := &value.Object{}
	for _, pair := range pairs {
		key, _ := value.At(pair, "0")
		item, ok := value.At(pair, "1")
		if kind := value.Kind(key); !ok || kind == "object" || kind == "array" || out.Has(value.Text(key)) {
			return pairs
		}
		out.Set(value.Text(key), item)
	}
	return out
}

func (r *run) fieldsOf(o *goja.Object) *value.Object {
	cells := &value.Object{}
	for _, key := range o.Keys() {
		cells.Set(key, r.cellFor(o.Get(key)))
	}
	return cells
}

func (r *run) itemsOf(o *goja.Object) []any {
	cells := []any{}
	r.rt.ForOf(o, func(item goja.Value) bool {
		cells = append(cells, r.cellFor(item))
		return true
	})
	return cells
}

// adopt turns a plain object or list of the program into a node, and returns
// nil for anything else.
//
// The program may still hold what it put in a tracked object, and change it
// later. Comparing every such value before every write would be quadratic, and
// a proxy would not catch changes made through the original. So the original
// itself is changed: a goja.Object is only a handle on an implementation, and
// it takes the node's. Its identity, and so every alias, stays.
func (r *run) adopt(o *goja.Object) *node {
	var n *node
	switch kind := o.ExportType(); {
	case kind == plainType && o.Prototype() == r.objectProto && r.holdsOnlyData(o):
		n = r.newNode(r.fieldsOf(o), nil)
	case kind == plainListType && o.Prototype() == r.rt.NewArray().Prototype() && int64(len(o.Keys())) == o.Get("length").ToInteger():
		n = r.newNode(r.itemsOf(o), nil)
	default:
		return nil
	}
	*o, n.object = *n.object, o
	return n
}

// holdsOnlyData reports whether o has no getter, toJSON or symbol, which a node could not keep.
func (r *run) holdsOnlyData(o *goja.Object) bool {
	return len(o.Symbols()) == 0 && !slices.ContainsFunc(o.Keys(), func(key string) bool {
		descriptor, ok := r.invoke(r.describe, goja.Undefined(), o, r.rt.ToValue(key)).(*goja.Object)
		return !ok || key == "toJSON" || descriptor.Get("value") == nil
	})
}
