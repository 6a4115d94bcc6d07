package web

import (
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/gist"
	"mcpdelta/engine/value"
)

// This file lays out changed objects so that many can be taken in at a glance. Those that change
// alike share a block, those that differ only in their values share a table, and the odd ones come first.

const (
	fewestAlike = 3
	// fewestInTable does not hold for a database's rows, which always make one.
	fewestInTable = 4
	// oddShare is how many times the others must outnumber a few, for those to be called odd.
	oddShare = 4
	// widestCell is the longest value that a table takes.
	widestCell = 160
)

// A block is one object with its Fields, or several in a Table, with the Fields that change alike in all.
type block struct {
	Kind   gist.Kind   `json:"kind"`
	Type   string      `json:"type"` // tickets.ticket
	Name   string      `json:"name"`
	Title  string      `json:"title"`
	Odd    bool        `json:"odd"`
	Fields list[field] `json:"fields"`
	Table  *table      `json:"table,omitempty"`
}

// A table has a row for each object.
type table struct {
	Columns list[string]     `json:"columns"`
	Rows    list[list[cell]] `json:"rows"`
	// Folded says that it only names objects, whose change is shown above it.
	Folded bool `json:"folded"`
}

// A cell has Was if its value changed.
type cell struct {
	Was  string `json:"was,omitempty"`
	Text string `json:"text"`
}

func blocksOf(objects []gist.Object) (blocks []block) {
	for _, group := range gist.Groups(objects) {
		var alike []block
		var rest []gist.Object
		for _, same := range byChange(group) {
			if len(same) >= fewestAlike {
				alike = append(alike, alikeBlock(same))
			} else {
				rest = append(rest, same...)
			}
		}
		others := otherBlocks(rest)
		for i := range others {
			others[i].Odd = len(rest)*oddShare <= len(group)-len(rest)
		}
		slices.SortStableFunc(alike, func(a, b block) int { return len(a.Table.Rows) - len(b.Table.Rows) })
		blocks = slices.Concat(blocks, others, alike)
	}
	return blocks
}

// byChange parts objects by what exactly changes in them.
func byChange(group []gist.Object) [][]gist.Object {
	if group[0].Kind() != gist.Changed || len(group) < fewestAlike {
		return slices.Collect(slices.Chunk(group, 1))
	}
	return gist.GroupBy(group, func(o gist.Object) string {
		unseen := func(name string) bool { return isBinary(o.After.Get(name)) || value.HoldsMask(o.After.Get(name)) }
		if slices.ContainsFunc(gist.ChangedFields([]gist.Object{o}), unseen) {
			return o.Name // nothing shows that it is like another
		}
		return fmt.Sprint(changeOf(o))
	})
}

// changeOf returns what changes in an object, without what lies round that.
func changeOf(o gist.Object) []field {
	fields := fieldsOf(o, gist.ChangedFields([]gist.Object{o}))
	for i := range fields {
		f := &fields[i]
		f.Numbered, f.Lines = false, slices.DeleteFunc(f.Lines, func(l line) bool { return strings.TrimSpace(l.Sign) == "" })
		for k := range f.Lines {
			f.Lines[k].Old, f.Lines[k].New = 0, 0
		}
	}
	return fields
}

func alikeBlock(same []gist.Object) block {
	b := headOf(same)
	b.Title, b.Fields = "all in the same way", changeOf(same[0])
	if same[0].IsRow() {
		b.Table = tableOf(same)
		return b
	}
	b.Table = &table{Columns: list[string]{capital(value.OneLine(same[0].Noun())), "Title"}, Folded: true}
	for _, o := range same {
		b.Table.Rows = append(b.Table.Rows, list[cell]{{Text: value.OneLine(o.Name)}, {Text: value.OneLine(o.Title())}})
	}
	b.Table.dropEmptyColumns()
	return b
}

// otherBlocks puts the objects in a table, if enough of them fit one, and gives each of the others a block.
func otherBlocks(objects []gist.Object) (blocks []block) {
	fitting := slices.DeleteFunc(slices.Clone(objects), isTooWide)
	tabled := len(fitting) >= fewestInTable || len(fitting) > 0 && fitting[0].IsRow()
	for _, o := range objects {
		if !tabled || isTooWide(o) {
			blocks = append(blocks, objectBlock(o))
		}
	}
	if tabled {
		b := headOf(fitting)
		b.Table = tableOf(fitting)
		blocks = append(blocks, b)
	}
	return blocks
}

// isTooWide reports whether a table could not show all that changes in an object.
func isTooWide(o gist.Object) bool {
	wide := func(v any) bool { return isLongText(v) || isBinary(v) || len(bare(v)) > widestCell }
	return slices.ContainsFunc(o.Fields(), func(name string) bool {
		return o.Differs(name) && (wide(o.Before.Get(name)) || wide(o.After.Get(name)))
	})
}

func headOf(objects []gist.Object) block {
	first := objects[0]
	return block{Kind: first.Kind(), Type: value.OneLine(first.Connector + "." + first.Collection), Name: value.OneLine(count(len(objects), first.Noun()))}
}

func objectBlock(o gist.Object) block {
	b := headOf([]gist.Object{o})
	b.Name, b.Title, b.Fields = nameOf(o), value.OneLine(o.Title()), fieldsOf(o, o.Fields())
	if o.Kind() == gist.Moved {
		b.Title = "from " + value.OneLine(o.From)
	}
	return b
}

func nameOf(o gist.Object) string {
	if o.Name == "" {
		return "new " + value.OneLine(o.Noun())
	}
	return value.OneLine(o.Name)
}

// tableOf gives a database's rows all their columns, and other objects their name and what changes.
func tableOf(objects []gist.Object) *table {
	first, t := objects[0], &table{}
	names := gist.ChangedFields(objects)
	if first.IsRow() {
		names = slices.Concat(first.Fields(), slices.DeleteFunc(names, func(name string) bool { return slices.Contains(first.Fields(), name) }))
	} else {
		t.Columns = list[string]{capital(value.OneLine(first.Noun())), "Title"}
	}
	for _, name := range names {
		t.Columns = append(t.Columns, value.OneLine(name))
	}
	for _, o := range objects {
		var row list[cell]
		if !first.IsRow() {
			row = list[cell]{{Was: value.OneLine(o.From), Text: nameOf(o)}, {Text: titleBeside(o, names)}}
		}
		for _, name := range names {
			row = append(row, cellOf(o, name))
		}
		t.Rows = append(t.Rows, row)
	}
	t.dropEmptyColumns()
	return t
}

// titleBeside returns an object's title, unless one of the fields shows it.
func titleBeside(o gist.Object, names []string) string {
	title := o.Title()
	if slices.ContainsFunc(names, func(name string) bool { return o.After.Str(name) == title || o.Before.Str(name) == title }) {
		return ""
	}
	return value.OneLine(title)
}

func cellOf(o gist.Object, name string) cell {
	text := func(state *value.Object) string {
		if !state.Has(name) {
			return ""
		}
		return value.Shorten(textOf(binary(state, name)), widestCell)
	}
	switch {
	case o.After == nil:
		return cell{Text: text(o.Before)}
	case o.Before == nil || !o.Differs(name):
		return cell{Text: text(o.After)}
	}
	return cell{Was: value.Shorten(textOf(binary(o.Before, name)), widestCell), Text: value.Shorten(textOf(binary(o.After, name)), widestCell)}
}

func (t *table) dropEmptyColumns() {
	for i := len(t.Columns) - 1; i >= 0; i-- {
		if slices.ContainsFunc(t.Rows, func(row list[cell]) bool { return row[i] != cell{} }) {
			continue
		}
		t.Columns = slices.Delete(t.Columns, i, i+1)
		for k, row := range t.Rows {
			t.Rows[k] = slices.Delete(row, i, i+1)
		}
	}
}
