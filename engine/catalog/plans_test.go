package catalog_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/family/record"
	"mcpdelta/engine/learned"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// Each Op of each collection is reached by a generated edit, and what the planner
// makes of it must pass the tool's own schema.
func TestGeneratedEditsPlanValidCalls(t *testing.T) {
	t.Run("demos", func(t *testing.T) { planAll(t, catalog.Demos(t)) })
	t.Run("real", func(t *testing.T) { planAll(t, catalog.Real(t)) })
}

func planAll(t *testing.T, all []catalog.Named) {
	collections, calls := 0, 0
	for _, n := range all {
		for _, c := range n.Catalog.Collections {
			g := &generator{t: t, n: n, top: c}
			g.run()
			collections, calls = collections+1, calls+g.calls
		}
	}
	t.Logf("%d collections, %d calls", collections, calls)
}

// A generator makes objects of one collection, and plans edits of them.
type generator struct {
	t     *testing.T
	n     catalog.Named
	top   *catalog.Collection
	base  *value.Object
	next  int
	calls int
}

func (g *generator) run() {
	c := g.top
	g.base = g.object(c)
	if c.Create != nil {
		g.plan(c.Create, nil, g.fresh(c, g.base))
	}
	if c.Delete != nil {
		g.plan(c.Delete, g.base, nil)
	}
	g.edit(c, func(o *value.Object) *value.Object { return o }, nil)
}

// edit tries each change of the object that at finds in the top one.
func (g *generator) edit(c *catalog.Collection, at func(*value.Object) *value.Object, ids []*value.Object) {
	try := func(op *catalog.Op, change func(*value.Object)) {
		if edited := g.base.Clone(); op != nil {
			change(at(edited))
			g.plan(op, g.base, edited)
		}
	}
	ids = append(slices.Clip(ids), idOf(c, at(g.base)))
	g.read(c.Get, ids)
	g.read(c.List, ids)
	for _, op := range c.Updates {
		for _, f := range c.Fields {
			surelyTakes := func(other *catalog.Op) bool { return !other.Presumed && other.Takes(f.Name) != nil }
			if op.Presumed && slices.ContainsFunc(c.Updates, surelyTakes) {
				continue // the planner rightly prefers the other
			}
			changed := g.example(f.Schema, at(g.base).Get(f.Name))
			if set, ok := op.Sets.Lookup(f.Name); ok && value.Equal(set, changed) || op.Takes(f.Name) != nil && f.Name != c.Sort && !value.Equal(changed, at(g.base).Get(f.Name)) {
				try(op, func(o *value.Object) { o.Set(f.Name, changed) })
			}
		}
	}
	for _, lines := range c.Lines {
		field := lines.Field
		try(lines.Create, func(o *value.Object) { o.Set(field, append(o.List(field), g.newLine(lines, o.List(field)))) })
		try(lines.Delete, func(o *value.Object) { o.Set(field, o.List(field)[1:]) })
		try(lines.Reorder, func(o *value.Object) { slices.Reverse(o.List(field)) })
		if lines.Item == nil {
			g.edit(lines, func(o *value.Object) *value.Object { return at(o).List(field)[0].(*value.Object) }, ids)
		} else {
			g.read(lines.List, ids)
		}
	}
}

func (g *generator) read(op *catalog.Op, ids []*value.Object) {
	if op == nil {
		return
	}
	args := record.Arguments(op, ids)
	for name, v := range op.Widen.All() {
		args.Set(name, v)
	}
	for _, name := range op.Needs {
		args.Set(name, g.example(g.n.Catalog.Tool(op.Tool).Input.Prop(name), nil))
	}
	if g.check(op.Tool, args, ""); !g.n.Catalog.IsRead(op.Tool, args) {
		g.t.Errorf("%s.%s %s is not a read", g.n.Name, op.Tool, args)
	}
}

func (g *generator) plan(op *catalog.Op, base, edited *value.Object) {
	ref := resource.Ref{Connector: g.n.Name, Collection: g.top.Name, ID: idOf(g.top, g.base)}
	in := &plan.Intent{Pending: value.NewPending()}
	e := &plan.Edit{Ref: ref, Base: base, Edited: edited}
	in.Add(g.top, e)
	families := resource.Bind(resource.Binding{Catalog: g.n.Catalog, Memory: learned.NewMemory("", "")}, record.Family{})
	p := plan.Make(in, plan.World{
		Sources: resource.Sources{g.n.Name: {Catalog: g.n.Catalog, Families: families}}, Current: map[string]*value.Object{e.Key(): base},
		Choices: map[string]*value.Object{e.Key(): value.Of(edited.Str("status"), "31")},
	})
	if len(p.Problems) > 0 || !slices.ContainsFunc(p.Calls, func(call *resource.Call) bool { return call.Tool == op.Tool }) {
		g.t.Errorf("%s: an edit for %s plans %v, without that tool or with problems: %v", ref, op.Tool, described(p.Calls), p.Problems)
	}
	for _, call := range p.Calls {
		g.check(call.Tool, call.Args, in.Pending)
	}
}

func (g *generator) check(tool string, args *value.Object, pending value.Pending) {
	g.calls++
	if faults := g.n.Catalog.Tool(tool).Check(args, pending); faults != nil {
		g.t.Errorf("%s.%s %s: %v", g.n.Name, tool, args, faults)
	}
}

func idOf(c *catalog.Collection, o *value.Object) *value.Object {
	id := &value.Object{}
	for _, part := range c.Parts() {
		id.Set(part.Name, o.Get(part.Name))
	}
	return id
}

// object returns an object as the reader would give it, with every field and two of each kind of line.
func (g *generator) object(c *catalog.Collection) *value.Object {
	o := &value.Object{}
	for _, f := range slices.Concat(c.Parts(), c.Fields) {
		o.Set(f.Name, g.example(f.Schema, nil))
	}
	for _, op := range append([]*catalog.Op{c.Delete}, c.Updates...) {
		for _, arg := range argsOf(op) {
			if arg.From == catalog.FromVersion || arg.From == catalog.FromNextVersion {
				o.Set(arg.Name, g.example(arg.Schema, nil))
			}
		}
	}
	for _, lines := range c.Lines {
		if lines.Item != nil {
			first := g.example(lines.Item, nil)
			o.Set(lines.Field, []any{first, g.example(lines.Item, first)})
		} else {
			o.Set(lines.Field, []any{g.object(lines), g.object(lines)})
		}
	}
	return o
}

func argsOf(op *catalog.Op) []catalog.Arg {
	if op == nil {
		return nil
	}
	return op.Args
}

// fresh returns what a program gives to create an object like o.
func (g *generator) fresh(c *catalog.Collection, o *value.Object) *value.Object {
	made := &value.Object{}
	for _, arg := range c.Create.Args {
		own := arg.From == catalog.FromID && c.Field == ""
		if own || arg.From == catalog.FromField && (c.LinesIn(arg.Name) == nil || arg.Required) {
			if v := o.Get(arg.Name); own || len(arg.Schema.Check(v, "")) == 0 {
				made.Set(arg.Name, v)
			} else {
				made.Set(arg.Name, g.example(arg.Schema, nil))
			}
		}
	}
	return made
}

func (g *generator) newLine(c *catalog.Collection, others []any) any {
	if c.Item != nil {
		return g.example(c.Item, others[0])
	}
	return g.fresh(c, g.object(c))
}

// example returns a value that the schema takes: other than not, if it can.
func (g *generator) example(s *catalog.Schema, not any) any {
	var fallback any
	for _, v := range g.candidates(s, 0) {
		if len(s.Check(v, "")) == 0 {
			if fallback = v; !value.Equal(v, not) {
				return v
			}
		}
	}
	if fallback == nil {
		g.t.Errorf("%s.%s: no example of %s", g.n.Name, g.top.Name, s.Type())
	}
	return fallback
}

// candidates returns values of each kind, to try against the schema.
func (g *generator) candidates(s *catalog.Schema, depth int) []any {
	g.next++
	all := slices.Concat(s.Enum(), []any{fmt.Sprint("text", g.next), value.Int(g.next), value.Int(1), value.Int(2), true, false})
	for _, text := range []string{"https://example.test/%d", "2031-01-02T03:04:%02dZ", "2031-01-%02d", "#0000%02d", "a%d@example.test", "%d", "AB%d",
		"00000000-0000-4000-8000-%012d"} {
		all = append(all, fmt.Sprintf(text, g.next%28+1))
	}
	valid := func(s *catalog.Schema) []any {
		return slices.DeleteFunc(g.candidates(s, depth+1), func(v any) bool { return len(s.Check(v, "")) > 0 })
	}
	if s.Is("array") && depth < 5 {
		for _, item := range valid(s.Items()) {
			all = append(all, []any{item})
		}
	}
	if s.Is("object") && depth < 5 {
		o := &value.Object{} // with more and more properties, as one branch of a union takes only its own
		for _, name := range s.Props() {
			if values := valid(s.Prop(name)); len(values) > 0 {
				o.Set(name, values[0])
				all = append(all, o.Copy())
			}
		}
		all = append(all, value.Of("n", g.next), value.Of("n", fmt.Sprint(g.next)), &value.Object{})
	}
	return all
}

// typedProgram must compile against the declarations, and each marked line must not.
const typedProgram = `export {};
const t = await tickets.ticket.get("T-1");
t.status = "closed";
t.comments.push({ body: "Seen" });
await tickets.ticket.create({ title: "New", labels: ["late"] });
// @ts-expect-error
t.labls = [];
// @ts-expect-error
t.comments[0].body = "Changed";
// @ts-expect-error
await tickets.ticket.all({ status: "done" });
// @ts-expect-error
await tickets.update_ticket({ title: "No id" });
`

func TestDeclarationsPassTypeScript(t *testing.T) {
	check := func(t *testing.T, all []catalog.Named) {
		tsc, dir := testkit.NodeBin(t, "tsc"), t.TempDir()
		for name, text := range map[string]string{"api.d.ts": catalog.DeclarationFile(all), "program.ts": typedProgram} {
			testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		cmd := exec.CommandContext(t.Context(), tsc, "--noEmit", "--strict", "--lib", "es2022", "--target", "es2022", "--module", "es2022", "api.d.ts", "program.ts")
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("tsc: %v\n%.4000s", err, out)
		}
	}
	t.Run("demos", func(t *testing.T) { check(t, catalog.Demos(t)) })
	t.Run("real", func(t *testing.T) { check(t, append(catalog.Demos(t), catalog.Real(t)...)) })
}

func described(calls []*resource.Call) (lines []string) {
	for _, call := range calls {
		lines = append(lines, call.Tool+" "+call.Args.String())
	}
	return lines
}
