package sql

import (
	"slices"
	"strconv"

	"mcpdelta/engine/resource"
	"mcpdelta/engine/sqltext"
	"mcpdelta/engine/value"
)

// Steps wait in a circle where two rows swap a unique value, or point at one
// another. One more update opens it: a column first holds NULL, or a spare value.

// A graph is steps and what they wait for.
type graph struct {
	waits  map[*resource.Step][]wait
	done   map[*resource.Step]bool // it leads into no circle; false while it is being visited
	added  []*resource.Step
	spares int
}

// An edge is one of a step's waits.
type edge struct {
	from  *resource.Step
	index int
}

func (g *graph) untangle(steps []*resource.Step) {
	for _, step := range steps {
		for circle := g.circle(step, nil); circle != nil; circle = g.circle(step, nil) {
			if !slices.ContainsFunc(circle, g.open) {
				g.drop(circle[0]) // the database may still take it, if its check is deferred
			}
		}
	}
}

// circle returns the edges of one that step leads into, having come by path, or nil.
func (g *graph) circle(step *resource.Step, path []edge) []edge {
	if finished, met := g.done[step]; finished {
		return nil
	} else if met {
		return path[slices.IndexFunc(path, func(e edge) bool { return e.from == step }):]
	}
	g.done[step] = false
	for i, w := range g.waits[step] {
		if found := g.circle(w.on, append(path, edge{step, i})); found != nil {
			delete(g.done, step)
			return found
		}
	}
	g.done[step] = true
	return nil
}

func (g *graph) drop(at edge) {
	g.waits[at.from] = slices.Delete(g.waits[at.from], at.index, at.index+1)
}

// open reports whether it found a way round an edge.
func (g *graph) open(at edge) bool {
	w := g.waits[at.from][at.index]
	if w.need == created {
		return g.linkLater(at, w)
	}
	holder := editOf(w.on)
	c, spare, ok := g.standIn(holder.t.current.Load(), w)
	if !ok || !holder.t.db.writes(sqltext.Update) {
		return false
	}
	aside := g.update(w.on, c, holder.before, spare)
	g.waits[at.from][at.index] = wait{on: aside, apart: true}
	g.waits[w.on] = append(g.waits[w.on], wait{on: aside, apart: true})
	if holder.verb == sqltext.Update && !slices.Contains(holder.columns, holder.t.table.column(c.Name)) {
		g.rewrite(w.on, c, holder.after.Get(c.Name))
	}
	return true
}

// linkLater makes a step leave a foreign key NULL, and adds one that sets it.
func (g *graph) linkLater(at edge, w wait) bool {
	e := editOf(at.from)
	c, _, ok := g.standIn(e.t.current.Load(), w)
	if !ok || !e.t.db.writes(sqltext.Update) {
		return false
	}
	later := g.update(at.from, c, e.after, e.after.Get(c.Name))
	g.rewrite(at.from, c, nil)
	g.drop(at)
	g.waits[later] = []wait{{on: at.from, apart: true}, {on: w.on, apart: true}}
	return true
}

// standIn chooses one of a wait's columns, and what it can hold for a moment.
func (g *graph) standIn(t *table, w wait) (*column, any, bool) {
	free := slices.DeleteFunc(t.columns(w.columns), func(c *column) bool {
		held := slices.ContainsFunc(t.pointingAt(c), func(l *link) bool { return l.OnUpdate != cascades })
		return c.Computed || held || slices.Contains(t.Key, c.Name)
	})
	if i := slices.IndexFunc(free, func(c *column) bool { return !c.Required && t.pointingAt(c) == nil }); i >= 0 {
		return free[i], nil, true
	}
	for _, c := range free {
		if w.need != freed || slices.ContainsFunc(t.Parents, func(l *link) bool { return slices.Contains(l.Columns, c.Name) }) {
			continue
		}
		g.spares++
		switch {
		case c.Kind == integerKind && c.Type == "smallint":
			return c, value.Int(1<<15 - g.spares), true
		case c.Kind == integerKind:
			return c, value.Int(1<<31 - 1 - g.spares), true
		case c.Kind == textKind && c.Type != "uuid":
			return c, "~" + strconv.FormatInt(int64(g.spares), 36), true
		}
	}
	return nil, nil, false
}

func (t *table) pointingAt(c *column) (links []*link) {
	for _, l := range t.Children {
		if slices.Contains(l.Targets, c.Name) {
			links = append(links, l)
		}
	}
	return links
}

// update adds a step that sets one column of another step's row.
func (g *graph) update(other *resource.Step, c *column, row *value.Object, v any) *resource.Step {
	like := editOf(other)
	e := &edit{t: like.t, verb: sqltext.Update, before: row, after: value.Of(c.Name, v), columns: []*column{c}, revert: like.revert, pending: like.pending}
	step := e.step(other.Ref.ID, other.Where, resource.Effect{Change: other.Effects[0].Change, Kind: resource.Set, Value: value.Box{V: e.after}})
	step.Ref, step.Connector, step.Undo = other.Ref, other.Connector, other.Undo
	g.added = append(g.added, step)
	return step
}

// rewrite makes a step give a column a value.
func (g *graph) rewrite(step *resource.Step, c *column, v any) {
	e, fields := editOf(step), step.Effects[0].Object().Copy()
	e.after = e.after.Copy()
	e.after.Set(c.Name, v)
	if !fields.Has(c.Name) {
		e.columns = append(e.columns, c)
	}
	fields.Set(c.Name, v)
	step.Effects[0].Value.V = fields
	again := e.step(step.Ref.ID, step.Where, step.Effects[0])
	step.Args, step.Batch = again.Args, again.Batch
}
