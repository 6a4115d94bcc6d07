package sql

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"mcpdelta/engine/resource"
	"mcpdelta/engine/sqltext"
	"mcpdelta/engine/value"
)

// A reach finds the rows that one call may change. It may find more than will, and never fewer:
// what cannot be known beforehand widens it to a whole table, or is a gap.
type reach struct {
	ctx    context.Context
	r      *resource.Reader
	db     *database
	schema *schema
	*dialect
	fp *resource.Footprint

	blank bool // its values are not known yet, so only its tables are looked at
	areas []*area
	last  witness
}

// An area is the part of one table that a call may change.
type area struct {
	*table
	rows []*value.Object // those that exist
	// fate holds, by key, whether the foreign keys have been followed for a row's delete, or a column's update.
	fate  map[string]map[string]bool
	names map[string]bool // see checkName
	// fresh holds conditions for the rows that may come to be. Each selects the same rows whatever the call sets.
	fresh []string
	adds  int  // how many may, or -1 for any number
	whole bool // every row is watched
	loose bool // fewer rows may change than it holds
	lost  bool // it has no copy
	// uncopied counts the rows that were only counted.
	uncopied int
	// uncertain says that the database gives a new row its key, or that a foreign key leads back here.
	uncertain bool

	inserts, deletes bool
	sets             []string // the columns that earlier statements set
}

const deleted = "\x00" // the fate of a row that goes

func (x *reach) explain(call *call) {
	script := call.script(x.schema, x.fp.Pending)
	for _, what := range script.Opaque {
		x.gap("mcpdelta cannot see into %s", what)
	}
	if script.Opaque != nil {
		x.db.unsettle(x.r)
	}
	// The last is kept apart, to tell afterwards whether the server got as far as that.
	earlier := max(len(script.Changes)-1, 0)
	for _, change := range slices.Concat(joined(script.Changes[:earlier]), script.Changes[earlier:]) {
		x.change(change)
	}
	x.regions()
	if x.fp.Planned && !slices.ContainsFunc(x.areas, x.needsWatching) {
		x.fp.Regions = nil
	}
	if call.awaitsCommit {
		x.gap("its changes only show after a commit by another tool")
	}
	// In a transaction that an earlier call began, a read through another connection shows nothing yet.
	mayBeHidden := x.db.altering.Load() == x.r.Source
	if call.binding && !x.fp.Planned && x.fp.Gaps == nil && !mayBeHidden {
		x.fp.Unmade = x.unmade
	}
}

func (x *reach) gap(format string, args ...any) {
	if g := gap(format, args...); !slices.ContainsFunc(x.fp.Gaps, func(old resource.Gap) bool { return old.Evidence == g.Evidence }) {
		x.fp.Gaps = append(x.fp.Gaps, g)
	}
}

// maxJoined keeps a chain of ORs within what SQLite parses.
const maxJoined = 200

// joined makes one change of neighbours that one query can serve.
func joined(changes []*sqltext.Change) (all []*sqltext.Change) {
	run := 0
	for _, next := range changes {
		if run++; len(all) == 0 || run > maxJoined && next.Verb != sqltext.Insert || !alike(all[len(all)-1], next) {
			all, run = append(all, next), 1
			continue
		}
		last := all[len(all)-1]
		last.Rows = append(last.Rows, next.Rows...)
		if last.Verb == sqltext.Insert {
			continue
		}
		last.Where.Text = "(" + last.Where.Text + ") OR (" + next.Where.Text + ")"
		last.Where.Names = append(last.Where.Names, next.Where.Names...)
		last.Sets = append(last.Sets, next.Sets...)
		for i := range last.Sets {
			last.Sets[i].Value.Varies = true // a row may get any of them
		}
	}
	return all
}

func alike(a, b *sqltext.Change) bool {
	plain := func(c *sqltext.Change) bool {
		if c.Verb == sqltext.Insert {
			return c.Query == nil && !c.Upserts && !c.Replaces && !c.Skips
		}
		return c.Where.Text != "" && c.Where.Fixed() && c.Where.With == "" && !c.Where.Queries && !c.Where.Limited && !c.Replaces && !c.Skips
	}
	same := a.Verb == b.Verb && slices.Equal(a.Table, b.Table) && a.Where.Alias == b.Where.Alias
	return same && slices.Equal(a.Columns, b.Columns) && plain(a) && plain(b)
}

func (x *reach) change(c *sqltext.Change) {
	t := x.schema.find(c.Table)
	if t == nil {
		x.unknownTable(c.Table)
		return
	}
	a := x.area(t, c.Verb)
	x.last = witness{a: a, c: c}
	a.loose = a.loose || c.Skips
	switch c.Verb {
	case sqltext.Insert:
		x.insert(a, c)
	case sqltext.Delete:
		x.delete(a, x.selected(a, c))
	case sqltext.Update:
		found := x.selected(a, c)
		if c.Replaces || t.Replaces {
			x.displace(a, c.Sets)
		}
		x.rekey(a, c, found)
		x.update(a, found, columnsOf(t, c.Sets))
	}
}

func columnsOf(t *table, sets []sqltext.Assignment) (names []string) {
	for _, set := range sets {
		if c := t.column(set.Column); c != nil && !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	for _, c := range t.Columns {
		if c.Computed {
			names = append(names, c.Name)
		}
	}
	return names
}

// area returns a table's, and notes what a verb there does that no copy of its rows takes back.
func (x *reach) area(t *table, verb sqltext.Verb) *area {
	for _, hazard := range t.hazards(verb) {
		x.gap("%s", hazard)
	}
	if i := slices.IndexFunc(x.areas, func(a *area) bool { return a.table == t }); i >= 0 {
		return x.areas[i]
	}
	a := &area{table: t, fate: map[string]map[string]bool{}, names: map[string]bool{}, lost: x.schema.types[t] == nil}
	x.areas = append(x.areas, a)
	return a
}

var inverses = map[sqltext.Verb]sqltext.Verb{sqltext.Insert: sqltext.Delete, sqltext.Update: sqltext.Update, sqltext.Delete: sqltext.Insert}

// hazards says why a copy of the table's rows would not take back all that a verb does.
func (t *table) hazards(verb sqltext.Verb) (found []string) {
	switch {
	case t.View:
		return []string{t.String() + " is a view, or another kind of table whose rows mcpdelta cannot follow"}
	case len(t.Key) == 0:
		return []string{"the table " + t.String() + " has no primary key"}
	case t.Filtered:
		found = append(found, "row-level security may hide rows of "+t.String())
	case t.Inherits:
		found = append(found, t.String()+" shares its rows with other tables")
	}
	if slices.Contains(t.Denied, inverses[verb]) {
		found = append(found, "this account may not "+string(inverses[verb])+" rows of "+t.String())
	}
	for _, trigger := range t.Triggers {
		if slices.Contains(trigger.Verbs, verb) || slices.Contains(trigger.Verbs, inverses[verb]) {
			found = append(found, "the trigger "+trigger.Name+" on "+t.String()+" may change other things")
		}
	}
	return found
}

// knowable reports whether evaluating an expression now tells what it will be when its statement runs.
func (x *reach) knowable(e sqltext.Expr) bool {
	if e.Varies || !e.Queries {
		return !e.Varies
	}
	for _, a := range x.areas {
		if !a.deletes && a.sets == nil && a.adds == 0 {
			continue
		}
		if e.Mentions(a.Name) || slices.ContainsFunc(x.schema.Tables, func(t *table) bool { return t.View && e.Mentions(t.Name) }) {
			return false
		}
	}
	return true
}

// selected returns the rows that an update or a delete may change.
func (x *reach) selected(a *area, c *sqltext.Change) []*value.Object {
	where := c.Where
	if !x.knowable(where.Expr) {
		return x.everything(a)
	}
	a.loose = a.loose || where.Limited
	query := x.from(a, where, x.names(a.Columns))
	if len(a.Key) == 0 && !a.View {
		x.count(a, query)
	}
	found := x.read(a, query)
	x.witness(found)
	if slices.ContainsFunc(slices.Concat(a.sets, columnsOf(a.table, c.Sets)), where.Mentions) && a.sets != nil {
		a.loose = true
		return slices.Concat(found, a.rows) // an earlier statement may bring these under the filter
	}
	return found
}

// from returns a query over the rows that a filter selects.
func (x *reach) from(a *area, where sqltext.Filter, what string) string {
	query := where.With + "SELECT " + what + " FROM " + x.nameOf(a.table)
	if where.Alias != "" {
		query += " AS " + where.Alias
	}
	switch {
	case where.Later != "":
		return query + " WHERE (" + where.Text + ") OR (" + where.Later + ")"
	case where.Text != "":
		return query + " WHERE " + where.Text
	}
	return query
}

// everything watches a whole table, and returns its rows.
func (x *reach) everything(a *area) []*value.Object {
	a.whole, a.loose = true, true
	return x.read(a, x.selectAll(a.table))
}

// read returns the rows of a query over an area's table. If it cannot, the area is lost.
func (x *reach) read(a *area, query string) []*value.Object {
	return x.readAs(a, query, a.Columns)
}

func (x *reach) readAs(a *area, query string, columns []*column) []*value.Object {
	if x.blank || a.lost {
		return nil
	}
	found, err := x.query(query, columns)
	switch {
	case errors.Is(err, errTooMany):
		x.gap("it may change %s rows of %s, and at most 10,000 are copied", x.count(a, query), a)
	case err != nil:
		x.gap("the rows of %s could not be read (%s)", a, brief(err))
		x.refuseIfMistaken(err, "")
	}
	a.lost = err != nil
	return found
}

// where returns the rows that meet any of some conditions.
func (x *reach) where(a *area, conditions []string) (found []*value.Object) {
	for _, condition := range conditions {
		found = append(found, x.read(a, x.selectAll(a.table)+" WHERE "+condition)...)
	}
	return found
}

// checkName notes a gap if the history would give two rows one name, as it does the keys 1 and '1'.
func (x *reach) checkName(a *area, id *value.Object) {
	name := resource.JoinParts(id, "\x00")
	if a.names[name] {
		x.gap("two rows of %s have keys that differ only in their type", a)
	}
	a.names[name] = true
}

// meet adds rows to an area, and returns those for which a fate is new.
func (x *reach) meet(a *area, found []*value.Object, fate string) (unmet []*value.Object) {
	for _, row := range found {
		if a.lost {
			break
		}
		id := a.idOf(row)
		if slices.ContainsFunc(a.Key, func(name string) bool { return id.Get(name) == nil }) {
			x.gap("a row of %s has NULL in its key", a)
			continue
		}
		key := value.Fingerprint(id)
		if a.fate[key] == nil {
			x.checkName(a, id)
			a.fate[key], a.rows = map[string]bool{}, append(a.rows, row)
		}
		if !a.fate[key][fate] {
			a.fate[key][fate], unmet = true, append(unmet, row)
		}
	}
	return unmet
}

func (x *reach) delete(a *area, found []*value.Object) {
	found, first := x.meet(a, found, deleted), !a.deletes
	a.deletes = true
	for _, l := range a.Children {
		if l.OnDelete.acts() && (found != nil || first && (x.blank || a.lost)) {
			x.follow(a, l, found, l.OnDelete == cascades)
		}
	}
}

func (x *reach) update(a *area, found []*value.Object, columns []string) {
	found = x.meet(a, found, strings.Join(columns, "\x00"))
	first := slices.ContainsFunc(columns, func(name string) bool { return !slices.Contains(a.sets, name) })
	a.sets = append(a.sets, columns...)
	for _, l := range a.Children {
		if l.OnUpdate.acts() && overlap(l.Targets, columns) && (found != nil || first && (x.blank || a.lost)) {
			x.follow(a, l, found, false)
		}
	}
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// follow takes in the rows that a foreign key deletes or changes along with some of a parent's.
func (x *reach) follow(parent *area, l *link, parents []*value.Object, deletes bool) {
	t, verb := x.schema.at(l.Child), sqltext.Update
	if deletes {
		verb = sqltext.Delete
	}
	var found []*value.Object
	if columns := t.columns(l.Columns); columns != nil && !x.blank && !parent.lost {
		probe := &area{table: t}
		found = x.where(probe, x.holding(columns, l.Targets, parents, x.db.length()))
		touched := slices.ContainsFunc(x.areas, func(a *area) bool { return a.table == t && overlap(a.sets, l.Columns) })
		if found == nil && !probe.lost && !touched {
			return
		}
		if probe.lost {
			lost := x.area(t, verb)
			lost.lost, lost.uncopied = true, lost.uncopied+probe.uncopied
		}
	}
	child := x.area(t, verb)
	child.uncertain, child.loose = true, child.loose || x.schema.Lax
	if child.lost {
		child.uncopied += len(found)
	}
	if overlap(child.sets, l.Columns) {
		found, child.loose = slices.Concat(found, child.rows), true // an earlier statement may have pointed these at the parent
	}
	if deletes {
		x.delete(child, found)
		return
	}
	if overlap(t.Key, l.Columns) {
		x.rekeyed(child)
		x.everything(child)
		child.adds = -1
	}
	x.update(child, found, l.Columns)
}

// displace takes in the rows that an update deletes by taking their unique values.
func (x *reach) displace(a *area, sets []sqltext.Assignment) {
	columns := append(columnsOf(a.table, sets), "")
	if slices.ContainsFunc(a.keys(), func(u unique) bool { return overlap(u.Columns, columns) }) {
		x.area(a.table, sqltext.Delete)
		x.delete(a, x.everything(a))
	}
}

// rekeyed notes that rows get other keys, which is taken back as a delete and an insert.
func (x *reach) rekeyed(a *area) {
	x.area(a.table, sqltext.Insert)
	for _, l := range a.Children {
		if !overlap(l.Targets, a.Key) {
			x.gap("rows of %s get new keys, while %s refers to them by %s", a, x.schema.at(l.Child), strings.Join(l.Targets, ", "))
		}
	}
}

// rekey takes in the keys that an update gives its rows.
func (x *reach) rekey(a *area, c *sqltext.Change, found []*value.Object) {
	set := columnsOf(a.table, c.Sets)
	if !overlap(set, a.Key) {
		return
	}
	x.rekeyed(a)
	key, what := a.columns(a.Key), make([]string, len(a.Key))
	known := !c.Where.Joins && x.knowable(c.Where.Expr) && a.sets == nil && a.adds == 0
	for i, part := range key {
		what[i] = x.Name(part.Name)
		known = known && !part.Computed
		for _, s := range c.Sets {
			if a.column(s.Column) != part {
				continue
			}
			// MySQL gives an assignment the values of those before it.
			chained := x.Dialect == sqltext.MySQL && len(c.Sets) > 1 && slices.ContainsFunc(set, s.Value.Mentions)
			known = known && s.Value.Fixed() && x.knowable(s.Value) && !chained
			what[i] = x.typed(s.Value.Text, part) + " AS " + x.Name(part.Name)
		}
	}
	if !known {
		x.everything(a)
		a.adds = -1
		return
	}
	keys := x.readAs(a, x.from(a, c.Where, strings.Join(what, ", ")), key)
	a.fresh = append(a.fresh, x.holding(key, a.Key, keys, x.db.length())...)
	a.add(len(found))
}

func (a *area) add(n int) {
	if n < 0 || a.adds < 0 {
		a.adds = -1
	} else {
		a.adds += n
	}
}

// query is asked once for all the statements that are explained at one moment.
func (x *reach) query(query string, columns []*column) ([]*value.Object, error) {
	return resource.Once(x.r, x.db.place.key()+query, func() ([]*value.Object, error) { return x.db.query(x.ctx, x.r, x.dialect, query, columns) })
}

// number returns the one number that a query gives, which may be NULL.
func (x *reach) number(query string) (value.Number, error) {
	found, err := x.query(query, []*column{{Name: "n", Kind: integerKind}})
	if err != nil || len(found) != 1 {
		return "", cmp.Or(err, errNoRows)
	}
	n, _ := found[0].Get("n").(value.Number)
	return n, nil
}
