package sql

import (
	"slices"
	"strings"

	"mcpdelta/engine/resource"
	"mcpdelta/engine/sqltext"
	"mcpdelta/engine/value"
)

// A database checks its constraints at each statement, so steps wait for one another:
//
//   - a row takes a unique value after the row that held it has let it go;
//   - a row points at another after that has its key;
//   - a row loses its key after those that pointed at it have stopped.

// markOf is the same for the rows that may be equal in some columns, and "" for one with a NULL there.
func markOf(row *value.Object, columns []string) string {
	var mark strings.Builder
	for _, name := range columns {
		v := row.Get(name)
		if v == nil {
			return ""
		}
		if text, ok := v.(string); ok {
			mark.WriteString(strings.ToLower(strings.TrimRight(text, " ")))
		} else {
			mark.WriteString(value.Fingerprint(v))
		}
		mark.WriteByte(0)
	}
	return mark.String()
}

// A claim is some values in some columns of one table.
type claim struct {
	db                   *database
	table, columns, mark string
}

// moves returns what an edit lets go of in some columns, and what it takes, as claims on those of a table.
func (e *edit) moves(columns []string, table string, targets []string) (left, taken claim) {
	writes := slices.ContainsFunc(e.columns, func(c *column) bool { return slices.Contains(columns, c.Name) })
	if e.verb == sqltext.Update && !writes {
		return claim{}, claim{}
	}
	at := func(row *value.Object) claim {
		if mark := markOf(row, columns); mark != "" {
			return claim{e.t.db, table, strings.Join(targets, "\x00"), mark}
		}
		return claim{}
	}
	return at(e.before), at(e.after)
}

// A ledger holds the steps that do one thing to each claim.
type ledger map[claim][]*resource.Step

func (l ledger) add(c claim, step *resource.Step) {
	if c != (claim{}) {
		l[c] = append(l[c], step)
	}
}

func (l ledger) others(c claim, step *resource.Step) []*resource.Step {
	return slices.DeleteFunc(slices.Clone(l[c]), func(other *resource.Step) bool { return other == step })
}

func editOf(step *resource.Step) *edit { return step.Batch.Item.(*edit) }

// A need is why one step waits for another.
type need int

const (
	freed    need = iota // the other lets go of a unique value
	created              // the other gives a row the key that this one points at
	unlinked             // the other stops pointing at this one's row
)

// A wait holds a step back for another.
type wait struct {
	on      *resource.Step
	need    need
	columns []string // of the unique index, or of the foreign key
	apart   bool     // one statement will not do for both
}

// Order makes the steps wait as the constraints demand, and returns those that it adds to open circles.
func (b *bound) Order(steps []*resource.Step) []*resource.Step {
	l := &ledgers{ledger{}, ledger{}, ledger{}}
	for _, step := range steps {
		l.enter(step)
	}
	g := &graph{waits: map[*resource.Step][]wait{}, done: map[*resource.Step]bool{}}
	for _, step := range steps {
		g.waits[step] = l.waitsOf(step)
	}
	g.untangle(steps)
	for step, waits := range g.waits {
		for _, w := range waits {
			if w.apart {
				step.Needs = append(step.Needs, w.on)
			} else {
				step.Follows = append(step.Follows, w.on)
			}
		}
	}
	return g.added
}

type ledgers struct {
	frees, gives, unlinks ledger
}

func (l *ledgers) enter(step *resource.Step) {
	e := editOf(step)
	t := e.t.current.Load()
	for _, u := range t.keys() {
		left, _ := e.moves(u.Columns, t.path(), u.Columns)
		l.frees.add(left, step)
	}
	for _, fk := range t.Children {
		_, taken := e.moves(fk.Targets, fk.Child, fk.Columns)
		l.gives.add(taken, step)
	}
	for _, fk := range t.Parents {
		left, _ := e.moves(fk.Columns, fk.Child, fk.Columns)
		l.unlinks.add(left, step)
	}
	if slices.ContainsFunc(t.Uniques, func(u unique) bool { return slices.Contains(u.Columns, "") }) {
		for _, c := range t.Columns {
			left, _ := e.moves([]string{c.Name}, t.path(), []string{"", c.Name})
			l.frees.add(left, step)
		}
	}
}

func (l *ledgers) waitsOf(step *resource.Step) (waits []wait) {
	add := func(others []*resource.Step, need need, columns []string, apart bool) {
		for _, other := range others {
			waits = append(waits, wait{other, need, columns, apart})
		}
	}
	e := editOf(step)
	t := e.t.current.Load()
	for _, u := range t.keys() {
		_, taken := e.moves(u.Columns, t.path(), u.Columns)
		add(l.frees.others(taken, step), freed, u.Columns, true)
		if e.verb != sqltext.Delete && slices.Contains(u.Columns, "") {
			add(l.sharing(e), freed, nil, true)
		}
	}
	for _, fk := range t.Parents {
		_, taken := e.moves(fk.Columns, fk.Child, fk.Columns)
		add(l.gives.others(taken, step), created, fk.Columns, false)
	}
	for _, fk := range t.Children {
		if e.verb == sqltext.Update && fk.OnUpdate.acts() {
			continue
		}
		left, _ := e.moves(fk.Targets, fk.Child, fk.Columns)
		rowByRow := fk.OnDelete == refuses || e.t.d.Dialect == sqltext.MySQL
		add(l.unlinks.others(left, step), unlinked, fk.Columns, rowByRow)
	}
	return waits
}

// sharing returns the steps that may free a value in an index over an expression, such as
// lower(email), whose values are not known: those of the table's rows that have a text in common with the edit's.
func (l *ledgers) sharing(e *edit) []*resource.Step {
	var found []*resource.Step
	for _, c := range e.columns {
		if _, taken := e.moves([]string{c.Name}, e.t.table.path(), []string{"", c.Name}); c.Kind == textKind {
			found = append(found, l.frees[taken][:min(len(l.frees[taken]), mostSharing)]...)
		}
	}
	return slices.DeleteFunc(found, func(other *resource.Step) bool { return editOf(other) == e })
}

// mostSharing bounds those. A text that more rows have is not what makes them unique.
const mostSharing = 3
