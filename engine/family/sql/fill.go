package sql

import (
	"errors"
	"fmt"
	"strings"

	"mcpdelta/engine/sqltext"
	"mcpdelta/engine/value"
)

// Fill puts the results of earlier writes in a call's SQL, escaped. The program
// could not do that: it only held placeholders.
func (b *bound) Fill(tool string, args *value.Object, pending value.Pending, lookup value.Lookup) (*value.Object, error) {
	call := b.tools.callOf(tool, args)
	if call == nil {
		return args, nil
	}
	d := b.database(call.place).dialect()
	args = args.Clone()
	fill := func(sql string) (string, error) {
		if !pending.In(sql) {
			return sql, nil
		}
		return fillText(d, sql, pending, lookup)
	}
	e := b.tools.editors[tool]
	if e == nil {
		return args, b.tools.runner(tool).Rewrite(args, fill)
	}
	where, err := fill(args.Str(e.filter))
	if where != "" {
		args.Set(e.filter, where)
	}
	return args, err
}

// fillText takes a nil dialect for a database that is not known.
func fillText(d *dialect, sql string, pending value.Pending, lookup value.Lookup) (string, error) {
	known := d != nil
	if !known {
		d = sqlite
	}
	var blanks []sqltext.Blank
	marked, err := pending.Resolve(sql, func(slot int, path []string) (any, error) {
		v, err := lookup(slot, path)
		if !known && strings.ContainsAny(value.Text(v), `\;`) {
			return nil, errors.New("mcpdelta does not know how this database escapes the result of an earlier write; await world.commit() first")
		}
		mark := fmt.Sprintf("blank_%s_%d_", pending, len(blanks))
		blanks = append(blanks, sqltext.Blank{Mark: mark, Text: value.Text(v), Literal: d.literal(v, anyKind)})
		return mark, err
	})
	if err != nil {
		return "", err
	}
	return d.Fill(value.Text(marked), blanks)
}
