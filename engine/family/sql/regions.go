package sql

import (
	"slices"
	"strconv"

	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// sampled is how many rows of a table a person is shown.
const sampled = 3

// regions puts what was found in the footprint.
func (x *reach) regions() {
	total := 0
	for _, a := range x.areas {
		x.fp.Deletes = x.fp.Deletes || a.deletes
		regions := x.regionsOf(a)
		touched := resource.Touched{
			Collection: a.String(), Noun: "row", Count: len(a.rows) + a.uncopied, Deletes: a.deletes,
			AtMost: a.loose || a.deletes && a.sets != nil, Unknown: x.blank,
		}
		if a.inserts {
			touched.Adds = a.adds
		}
		if !a.lost {
			t := x.schema.types[a.table]
			x.fp.Types = append(x.fp.Types, t.Name)
			touched.Collection, touched.Sample = t.Name, t.objects(a.rows[:min(len(a.rows), sampled)])
			x.fp.Regions, total = append(x.fp.Regions, regions...), total+len(a.rows)+max(a.adds, 0)
		}
		touched.Unknown = touched.Unknown || a.lost && touched.Count == 0 && touched.Adds == 0
		x.fp.Touches = append(x.fp.Touches, touched)
	}
	x.touchDescendants()
	if total > maxRows {
		x.gap("it may change %d rows, and at most 10,000 are copied", total)
		x.fp.Regions = nil
	}
}

// touchDescendants names, with no rows, the tables that foreign keys may reach by the time that the call is sent.
func (x *reach) touchDescendants() {
	var tables []*table
	for _, a := range x.areas {
		tables = append(tables, a.table)
	}
	for i := 0; i < len(tables); i++ {
		for _, l := range tables[i].Children {
			child := x.schema.at(l.Child)
			if t := x.schema.types[child]; t != nil && (l.OnDelete.acts() || l.OnUpdate.acts()) && !slices.Contains(tables, child) {
				tables, x.fp.Touches = append(tables, child), append(x.fp.Touches, resource.Touched{Collection: t.Name})
			}
		}
	}
}

// regionsOf returns the rows that exist, and then where new ones may come.
func (x *reach) regionsOf(a *area) []resource.Region {
	t := x.schema.types[a.table]
	if a.lost {
		return nil
	}
	ref := resource.Ref{Connector: x.r.Name, Collection: t.Name}
	keys := x.holding(a.columns(a.Key), a.Key, a.rows, x.db.length())
	regions := []resource.Region{{Ref: ref, Query: value.Of("any", keys), Found: t.objects(a.rows)}}
	fresh := a.fresh
	if a.whole {
		fresh = []string{"1 = 1"}
	}
	if a.adds == 0 && !a.whole {
		return regions
	}
	if x.blank {
		fresh = nil
	}
	found := t.objects(x.where(a, fresh))
	query := value.Of("any", fresh)
	if a.adds >= 0 {
		query.Set("most", value.Int(len(found)+a.adds+len(a.rows)))
	}
	return append(regions, resource.Region{Ref: ref, Query: query, Found: found, Creates: a.adds != 0})
}

// count notes how many rows of a query have no copy.
func (x *reach) count(a *area, query string) value.Number {
	if x.blank {
		return ""
	}
	n, _ := x.number("SELECT count(*) AS n FROM (" + query + ") AS counted") // it only informs
	rows, _ := strconv.Atoi(string(n))
	a.uncopied += rows
	return n
}

// needsWatching reports whether a statement that the family planned does more than its effects tell.
func (x *reach) needsWatching(a *area) bool {
	stamps := slices.ContainsFunc(a.Columns, func(c *column) bool { return c.Stamped })
	return a.uncertain || a.Triggers != nil || stamps || len(x.areas) > 1
}
