package sql

import (
	"errors"
	"regexp"
	"strings"
	"sync/atomic"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// A statement that names a table or a column which the database lacks is a
// mistake, to be told before any write. That holds unless an earlier call may make it.

// unsettled returns the mark, among the calls that one reader explains, that the tables may have changed.
func unsettled(r *resource.Reader) *atomic.Bool {
	mark, _ := resource.Once(r, "sql: unsettled", func() (*atomic.Bool, error) { return new(atomic.Bool), nil })
	return mark
}

// unsettle notes a call that may change the tables themselves.
func (b *bound) unsettle(r *resource.Reader) {
	unsettled(r).Store(true)
	b.altering.Store(r.Source)
}

var lacksName = regexp.MustCompile(`(?i)no such (?:table|column)|unknown column|(?:column|relation|table) .* (?:does not|doesn't) exist`)

func (x *reach) refuseIfMistaken(err error, fix string) {
	planning := x.fp.Pending != "" && !x.fp.Planned
	if planning && !unsettled(x.r).Load() && lacksName.MatchString(brief(err)) {
		x.fp.Refusal = value.Problem{What: brief(err), Fix: fix}
	}
}

// unknownTable deals with a table that the catalog does not list. It may still exist, as a temporary one does.
func (x *reach) unknownTable(name []string) {
	x.gap("mcpdelta does not know the table %s", strings.Join(name, "."))
	if _, err := x.number("SELECT count(*) AS n FROM " + x.Name(name...) + " WHERE 1 = 0"); err != nil && !x.blank {
		var names []string
		for _, t := range x.schema.Tables {
			names = append(names, x.schema.spelt(t))
		}
		fix := ""
		if near, ok := value.Nearest(strings.Join(name, "."), names); ok {
			fix = "did you mean " + near + "?"
		}
		x.refuseIfMistaken(err, fix)
	}
}

// brief returns a failure on one short line, without the JSON that a server may put round it.
func brief(err error) string {
	text := err.Error()
	if refused, ok := errors.AsType[*connector.ToolError](err); ok && refused.Answer != nil {
		for _, name := range []string{"message", "error"} {
			if said := value.AsObject(refused.Answer.Value).Str(name); said != "" {
				text = said
			}
		}
	}
	return value.Shorten(value.OneLine(text), 200)
}
