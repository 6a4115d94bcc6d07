package apply

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/demo"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// The properties run on a fixed seed; -rapid.seed=0 -rapid.checks=N explores further.
func TestMain(m *testing.M) {
	for name, v := range map[string]string{"rapid.seed": "20", "rapid.checks": "40", "rapid.shrinktime": "3s", "rapid.nofailfile": "true"} {
		_ = flag.Set(name, v)
	}
	os.Exit(m.Run())
}

// A subject is a collection of a built-in connector to make random edits to.
type subject struct {
	kind, collection string
	opts             demo.Options
	scope            *value.Object
}

var subjects = map[string]subject{
	"tickets":          {"tickets", "ticket", demo.Options{Size: 4, Page: 3, With: []string{"comments", "clock"}}, nil},
	"lasting comments": {"tickets", "ticket", demo.Options{Size: 4}, nil},
	"nested tests":     {"testlab", "testcase", demo.Options{Size: 2}, value.Of("testFolder", "Shop")},
}

type editor struct {
	*rapid.T
	names int
}

func (e *editor) chance(in int) bool { return rapid.IntRange(1, in).Draw(e.T, "chance") == in }

func (e *editor) value(s *catalog.Schema) any {
	switch {
	case s.Enum() != nil:
		return rapid.SampledFrom(s.Enum()).Draw(e.T, "choice")
	case s.Is("array"):
		list := []any{}
		for range rapid.IntRange(0, 3).Draw(e.T, "length") {
			if item := e.value(s.Items()); !slices.Contains(list, item) {
				list = append(list, item)
			}
		}
		return list
	case s.Is("boolean"):
		return rapid.Bool().Draw(e.T, "flag")
	case s.Is("object"):
		return value.Of("2", value.Number("9007199254740993"), "1", e.value(nil))
	case s.Allows("number") && !s.Allows("string"):
		return value.Int(rapid.IntRange(1, 4).Draw(e.T, "number"))
	}
	return rapid.SampledFrom([]string{"a", "b", "007", "two\nlines \"é\"", "😀"}).Draw(e.T, "text")
}

// free reports whether a test may give a field any value that its schema allows.
func free(c *catalog.Collection, f *catalog.Field) bool {
	return f.Name != c.Sort && f.Name != "use" && c.PartNamed(f.Name) == nil
}

func (e *editor) create(c *catalog.Collection) *value.Object {
	o := &value.Object{}
	for _, f := range c.Fields {
		arg := c.Create.Takes(f.Name)
		if c.PartNamed(f.Name) != nil {
			e.names++
			o.Set(f.Name, fmt.Sprint("N", e.names))
		} else if free(c, f) && (arg != nil && arg.Required || e.chance(4)) {
			o.Set(f.Name, e.value(f.Schema))
		}
	}
	for _, lines := range c.Lines {
		for e.chance(3) {
			o.Set(lines.Field, append(o.List(lines.Field), e.create(lines)))
		}
	}
	return o
}

func (e *editor) change(c *catalog.Collection, o *value.Object) {
	for _, f := range c.Fields {
		if free(c, f) && len(c.Updates) > 0 && e.chance(8) {
			o.Set(f.Name, e.value(f.Schema))
		}
	}
	for _, lines := range c.Lines {
		list := []any{}
		for _, line := range o.List(lines.Field) {
			if lines.Delete == nil || !e.chance(6) {
				e.change(lines, line.(*value.Object))
				list = append(list, line)
			}
		}
		for e.chance(4) {
			list = append(list, e.create(lines))
		}
		if lines.Reorder != nil && e.chance(3) {
			list = rapid.Permutation(list).Draw(e.T, "order")
		}
		o.Set(lines.Field, append([]any{}, list...))
	}
}

// edits returns random edits, and the objects as they should then be.
func (e *editor) edits(c *catalog.Collection, scope *value.Object, all []*resource.Object) (edits []*plan.Edit, wanted []*value.Object) {
	for _, o := range all {
		edit := &plan.Edit{Ref: resource.Ref{Connector: "c", Collection: c.Name, ID: o.ID}, Base: o.Value}
		if !e.chance(6) {
			edit.Edited = o.Value.Clone()
			e.change(c, edit.Edited)
			wanted = append(wanted, edit.Edited)
		}
		edits = append(edits, edit)
	}
	for e.chance(3) {
		edit := &plan.Edit{Ref: resource.Ref{Connector: "c", Collection: c.Name, ID: scope}, Edited: e.create(c)}
		edits, wanted = append(edits, edit), append(wanted, edit.Edited)
	}
	return edits, wanted
}

// content spells what people put in an object, without the keys that the service
// gave, and only the fields that like has, when there is one.
func content(c *catalog.Collection, o, like *value.Object, skip func(*catalog.Collection) bool) string {
	var parts []string
	for _, f := range c.Fields {
		if v := o.Get(f.Name); f.Name != c.Sort && !value.Empty(v) && (like == nil || like.Has(f.Name)) {
			parts = append(parts, f.Name+"="+value.Literal(v))
		}
	}
	for _, lines := range c.Lines {
		var texts []string
		for i, line := range o.List(lines.Field) {
			model, _ := value.At(like, lines.Field, fmt.Sprint(i))
			typed, _ := model.(*value.Object)
			texts = append(texts, content(lines, line.(*value.Object), typed, skip))
		}
		if lines.Reorder == nil && like == nil {
			slices.Sort(texts)
		}
		if skip == nil || !skip(lines) {
			parts = append(parts, lines.Field+"["+strings.Join(texts, " | ")+"]")
		}
	}
	return strings.Join(parts, " ")
}

func (s subject) contents(w *world, skip func(*catalog.Collection) bool) string {
	var texts []string
	for _, o := range w.all(s.collection, s.scope) {
		texts = append(texts, content(w.collection(s.collection), o.Value, nil, skip))
	}
	slices.Sort(texts)
	return strings.Join(texts, "\n")
}

// lasting picks the lines that nothing removes.
func lasting(lines *catalog.Collection) bool { return lines.Delete == nil }

func (s subject) check(t *testing.T, property func(t *rapid.T, w *world, in *plan.Intent, wanted []*value.Object)) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(s.kind, s.opts)
		edits, wanted := (&editor{T: t}).edits(w.collection(s.collection), s.scope, w.all(s.collection, s.scope))
		property(t, w, w.intent(edits...), wanted)
	})
}

// wantOriginal fails unless the service holds what it did, apart from exactly the lines that are listed as left.
func (s subject) wantOriginal(t *rapid.T, w *world, left []value.Problem) {
	t.Helper()
	original := newWorld(s.kind, s.opts)
	if got, want := s.contents(w, lasting), s.contents(original, lasting); got != want {
		t.Fatalf("the service holds\n%s\nwant\n%s\nwrites:\n%s\nleft: %v", got, want, strings.Join(w.writes, "\n"), left)
	}
	if differs := s.contents(w, nil) != s.contents(original, nil); differs != (len(left) > 0) {
		t.Fatalf("differs = %v, but listed as left: %v\n%s", differs, left, strings.Join(w.writes, "\n"))
	}
}

func TestApplyThenUndo(t *testing.T) {
	for name, s := range subjects {
		t.Run(name, func(t *testing.T) {
			s.check(t, func(t *rapid.T, w *world, in *plan.Intent, wanted []*value.Object) {
				c := w.collection(s.collection)
				out := w.apply(t, in)
				if out.Stopped != nil || !out.Confirmed() {
					t.Fatalf("stopped: %v; records: %+v\n%s", out.Stopped, out.Records, strings.Join(w.writes, "\n"))
				}
				now := w.all(s.collection, s.scope)
				if len(now) != len(wanted) {
					t.Fatalf("%d objects, want %d", len(now), len(wanted))
				}
				var again []*plan.Edit
				for i, o := range now {
					if got, want := content(c, o.Value, wanted[i], nil), content(c, wanted[i], wanted[i], nil); got != want {
						t.Fatalf("the service holds\n%s\nwant\n%s\n%s", got, want, strings.Join(w.writes, "\n"))
					}
					again = append(again, &plan.Edit{Ref: resource.Ref{Connector: "c", Collection: c.Name, ID: o.ID}, Base: o.Value, Edited: withKeys(c, wanted[i], o.Value)})
				}
				if p := must(Prepare(context.Background(), w.sources, w.intent(again...), false)); len(p.Calls)+len(p.Problems) > 0 {
					t.Fatalf("planning again gives %d call(s), %v", len(p.Calls), p.Problems)
				}
				applied := s.contents(w, nil)

				undone := w.undo(t, out)
				if undone.Stopped != nil || !undone.Confirmed() {
					t.Fatalf("the undo stopped: %v; records: %+v\n%s", undone.Stopped, undone.Records, strings.Join(w.writes, "\n"))
				}
				s.wantOriginal(t, w, undone.Plan.Left)
				if w.undo(t, undone); s.contents(w, nil) != applied {
					t.Fatalf("undoing the undo gives\n%s\nwant\n%s", s.contents(w, nil), applied)
				}
			})
		})
	}
}

// withKeys returns the wanted object with what the service added to it: keys, defaults and sort values.
func withKeys(c *catalog.Collection, wanted, got *value.Object) *value.Object {
	out := got.Copy()
	for _, f := range c.Fields {
		if v, ok := wanted.Lookup(f.Name); ok && f.Name != c.Sort {
			out.Set(f.Name, v)
		}
	}
	for _, lines := range c.Lines {
		list := []any{}
		for i, line := range wanted.List(lines.Field) {
			list = append(list, withKeys(lines, line.(*value.Object), got.List(lines.Field)[i].(*value.Object)))
		}
		out.Set(lines.Field, list)
	}
	return out
}

func TestAFailureAtAnyCallLeavesTheOriginal(t *testing.T) {
	for name, s := range subjects {
		t.Run(name, func(t *testing.T) {
			s.check(t, func(t *rapid.T, w *world, in *plan.Intent, _ []*value.Object) {
				p := must(Prepare(context.Background(), w.sources, in, true))
				if len(p.Calls) == 0 {
					t.Skip("no change was drawn")
				}
				at := rapid.IntRange(1, len(p.Calls)).Draw(t, "call")
				failure := rapid.SampledFrom([]error{errRefused, errors.New("the connector died")}).Draw(t, "failure")
				made := rapid.Bool().Draw(t, "made anyway") && (!p.Calls[at-1].Final || !errors.Is(failure, errRefused)) // a delete that works has not failed
				w.around = failing(at, made, failure)
				out := w.run(t, p)
				if out.Stopped == nil || out.Rollback.Count(Made) != len(out.Rollback.Sent) || !out.Rollback.Confirmed() {
					t.Fatalf("stopped: %v; put back: %+v\n%s", out.Stopped, out.Rollback, strings.Join(w.writes, "\n"))
				}
				s.wantOriginal(t, w, out.Left)
			})
		})
	}
}

// The process dies at any write, of the task and then of its recovery: its log ends there.
func TestRecoveryAfterACrashAtAnyCall(t *testing.T) {
	for name, s := range subjects {
		t.Run(name, func(t *testing.T) {
			s.check(t, func(t *rapid.T, w *world, in *plan.Intent, _ []*value.Object) {
				p := must(Prepare(context.Background(), w.sources, in, true))
				if len(p.Calls) == 0 {
					t.Skip("no change was drawn")
				}
				crashing := func(most int, work func()) {
					at, made, kept := len(w.writes)+rapid.IntRange(1, most).Draw(t, "call"), rapid.Bool().Draw(t, "made"), -1
					w.around = func(nth int, write func() error) error {
						if nth < at {
							return write()
						}
						if nth == at {
							if kept = len(w.log); made {
								_ = write()
							}
						}
						return errors.New("the process is gone")
					}
					work()
					if w.around = nil; kept >= 0 {
						w.log = w.log[:kept]
					}
				}
				var out *Outcome
				recovery := func() { out = must(must(ReadLog(w.log, nil)).Recover(context.Background(), w.sources, w.options())) }
				crashing(len(p.Calls), func() { w.run(t, p) })
				crashing(2*len(p.Calls), recovery)
				recovery()
				s.wantOriginal(t, w, out.Left)
				for _, change := range p.Changes {
					gone := change.Before != nil && get(w.truth(), s.collection, change.ID) == nil
					if gone && !slices.ContainsFunc(out.Records, func(r Record) bool { return value.Equal(r.Was, change.ID) }) {
						t.Fatalf("no record tells the new key of %s", change.Ref)
					}
				}
			})
		})
	}
}
