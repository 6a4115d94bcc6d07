package sql

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

func (b *bound) Discovers() bool { return b.usual() != nil }

// Discover reads the tables of each database that needs no argument to be reached.
func (b *bound) Discover(ctx context.Context, r *resource.Reader) (names []string, err error) {
	for _, db := range b.usual() {
		s, failure := db.schema(ctx, r)
		if failure != nil {
			err = cmp.Or(err, failure)
			continue
		}
		for _, t := range s.Tables {
			if rows := s.types[t]; rows != nil {
				names = append(names, rows.Name)
			}
		}
	}
	return names, err
}

func (b *bound) usual() (all []*database) {
	for _, tool := range b.tools.runners {
		at := place{Source: tool.source}
		if !tool.Sure || tool.arguments(at, "select", "") == nil {
			continue
		}
		if db := b.database(at); !slices.Contains(all, db) {
			all = append(all, db)
		}
	}
	return all
}

// remember keeps a usual database's tables for the API text.
func (db *database) remember(s *schema) {
	if db.place.Args != nil {
		return
	}
	var tables []catalog.Table
	for _, t := range s.Tables {
		tables = append(tables, db.declared(s, t))
	}
	db.Memory.SawTables(db.place.Source, tables)
}

func (db *database) declared(s *schema, t *table) catalog.Table {
	declared := catalog.Table{Name: catalog.CodeName(t.String() + db.suffix()), Source: db.place.Source, SQL: s.spelt(t), Dialect: string(s.Dialect), Key: t.Key}
	if rows := s.types[t]; rows != nil {
		declared.Name = rows.Name
	}
	for _, c := range t.Columns {
		column := catalog.Column{Name: c.Name, Type: catalog.NewSchema(c.schema()).Type(), Computed: c.Computed}
		if c.Kind == otherKind || c.Kind == listKind || c.Kind == jsonKind {
			column.Note = c.Type
		}
		for _, l := range t.Parents {
			if i := slices.Index(l.Columns, c.Name); i >= 0 {
				column.Note = "→ " + s.at(l.Parent).String() + "." + l.Targets[i]
			}
		}
		declared.Columns = append(declared.Columns, column)
	}
	return declared
}

// spelt returns a table's name as a statement would give it, with quotes only where it needs them.
func (s *schema) spelt(t *table) string {
	parts := []string{t.Schema, t.Name}
	if t.Visible {
		parts = parts[1:]
	}
	for i, part := range parts {
		folds := dialects[s.Dialect] == postgres && part != strings.ToLower(part)
		if folds || !value.Identifier(part) {
			parts[i] = s.Dialect.Name(part)
		}
	}
	return strings.Join(parts, ".")
}
