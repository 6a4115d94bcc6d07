package document

import (
	"fmt"
	"strconv"
	"strings"

	"mcpdelta/engine/value"
)

// Places knows where each line of an edited object is in its text. The planner
// names a line by its key, which the writer of a text never sees.
type Places struct {
	form   *form
	edited *value.Object
	lines  map[*value.Object]origin
}

// An origin is where a line is in the text, and which of its old siblings it is.
type origin struct {
	place
	from int // or unpaired
}

// Reword turns the planner's name for something in the object, such as
// " step 2 action 1", into its line of the text. What the text does not hold,
// such as a line that it removes, stays named under the line that held it.
func (p *Places) Reword(name string) string {
	if p == nil {
		return name
	}
	f, holders := p.form, []*value.Object{p.edited}
	for {
		sub, lines, rest := p.next(f, holders, name)
		if sub == nil {
			break
		}
		f, holders, name = sub, lines, rest
	}
	switch {
	case f == p.form:
		return name
	case len(holders) == 1:
		return " " + p.lines[holders[0]].String() + name
	}
	var numbers []string
	for _, line := range holders {
		numbers = append(numbers, strconv.Itoa(p.lines[line].number))
	}
	return fmt.Sprintf(" new %s (lines %s)%s", f.keyword, some(numbers), name)
}

// next returns the lines under holders that name starts with, and the rest of name. All new lines have one name.
func (p *Places) next(f *form, holders []*value.Object, name string) (sub *form, lines []*value.Object, rest string) {
	for _, kind := range f.lines {
		for _, holder := range holders {
			for _, line := range kind.in(holder) {
				after, found := strings.CutPrefix(name, kind.plannedName(line, p.lines[line].from))
				switch {
				case !found || after != "" && after[0] != ' ':
				case sub == nil || len(after) < len(rest): // a key may hold spaces
					sub, lines, rest = kind, []*value.Object{line}, after
				case after == rest:
					lines = append(lines, line)
				}
			}
		}
	}
	return sub, lines, rest
}

// plannedName is what the planner adds to its parent's name to name a line.
func (f *form) plannedName(line *value.Object, from int) string {
	switch {
	case from == unpaired:
		return " new " + f.c.Name
	case f.keyOf(line) == "":
		return fmt.Sprintf(" %s[%d]", f.c.Field, from)
	}
	var parts []string
	for _, part := range f.c.Key {
		parts = append(parts, value.Text(line.Get(part.Name)))
	}
	return " " + f.c.Name + " " + strings.Join(parts, "/")
}
