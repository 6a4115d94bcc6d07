package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// An Edit replaces a piece of a document's text, as a file editor would. Old
// must be found once, unless All is set.
type Edit struct {
	Old, New string
	All      bool
}

type span struct {
	from, to int
	with     string
}

// Rewrite makes edits on text. Each is looked for in the text as it was read,
// so that no edit meets what another wrote; one that is not there may build on
// the others. It returns a problem for each that cannot be made.
func Rewrite(text string, edits []Edit) (string, []value.Problem) {
	var spans []span
	var later []Edit
	var problems []value.Problem
	for _, e := range edits {
		found, problem := e.locate(text)
		switch {
		case problem != nil:
			problems = append(problems, *problem)
		case len(found) == 0:
			later = append(later, e)
		}
		spans = append(spans, found...)
	}
	rewritten, overlaps := splice(text, spans)
	problems = append(problems, overlaps...)
	for _, e := range later {
		found, problem := e.locate(rewritten)
		if problem == nil && len(found) == 0 {
			problem = &value.Problem{What: "old is not in the document: " + cite(quote(e.Old), longValue), Fix: closest(text, e.Old)}
		}
		if problem != nil {
			problems = append(problems, *problem)
		}
		rewritten, _ = splice(rewritten, found) // the places of one edit never overlap
	}
	return rewritten, problems
}

func (e Edit) locate(text string) ([]span, *value.Problem) {
	old, with := unixLines(e.Old), unixLines(e.New)
	if strings.TrimSpace(old) == "" {
		return nil, &value.Problem{What: "old is empty", Fix: "to add a line, give the line before it as old, and both as new"}
	}
	if !strings.Contains(text, old) {
		old = trimLineEnds(old) // a rendered text has no trailing spaces
	}
	var spans []span
	for at := 0; ; {
		i := strings.Index(text[at:], old)
		if i < 0 {
			break
		}
		spans = append(spans, span{at + i, at + i + len(old), with})
		at += i + len(old)
	}
	if len(spans) > 1 && !e.All {
		return nil, &value.Problem{
			What: fmt.Sprintf("old is in the document %d times, first on lines %d and %d: %s", len(spans), lineAt(text, spans[0].from), lineAt(text, spans[1].from), excerpt(quote(old))),
			Fix:  "add a line around it, or set all: true",
		}
	}
	return spans, nil
}

func trimLineEnds(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	return strings.Join(lines, "\n")
}

func lineAt(text string, at int) int { return 1 + strings.Count(text[:at], "\n") }

func splice(text string, spans []span) (string, []value.Problem) {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	var problems []value.Problem
	at := 0
	for _, s := range spans {
		if s.from < at {
			problems = append(problems, value.Problem{Where: fmt.Sprint("line ", lineAt(text, s.from)), What: "two edits change the same text", Fix: "make them one edit"})
			continue
		}
		out.WriteString(text[at:s.from] + s.with)
		at = s.to
	}
	return out.String() + text[at:], problems
}

// closest points at the line of text that is most like the first line of old that is not in it.
func closest(text, old string) string {
	wanted := ""
	for line := range strings.Lines(unixLines(old)) {
		if line = strings.TrimSpace(line); !strings.Contains(text, line) {
			wanted = line
			break
		}
	}
	if wanted == "" {
		return "its lines are there, but with other indents or in another order: copy them as read gives them"
	}
	fix, best := "read the document again", len(wanted)/3
	for i, line := range strings.Split(text, "\n") {
		if shared := sharedEnds(strings.TrimSpace(line), wanted); shared > best {
			fix, best = fmt.Sprintf("line %d reads: %s", i+1, cite(line, longLine)), shared
		}
	}
	return fix
}

// Replace returns obj with each find in its values turned into with, and how
// many there were. It leaves the words of the form alone: keywords, keys of
// options, the words of a line, names and the ref. A number is only replaced
// whole, and by a number. spared counts the words, names, refs and numbers that hold find and stay.
func Replace(c *catalog.Collection, id, obj *value.Object, find, with string) (edited *value.Object, count, spared int) {
	swap := func(v any) any {
		switch v := v.(type) {
		case string:
			count += strings.Count(v, find)
			return strings.ReplaceAll(v, find, with)
		case value.Number:
			if string(v) != find {
				break
			}
			if n, ok := (atom{text: with}).as(nil).(value.Number); ok {
				count++
				return n
			}
			spared++
		}
		return v
	}
	visit := func(f *form, line *value.Object, _ int) {
		for _, s := range f.slots {
			switch v := line.Get(s.name); {
			case f.hides(s, v):
			case s.isKey, s == f.name, s == f.main.word, s == f.condition.word:
				if holds(v, find) {
					spared++
				}
			default:
				line.Set(s.name, value.Map(v, swap))
			}
		}
	}
	f, edited := formOf(c), obj.Clone()
	if holds(id, find) {
		spared++
	}
	visit(f, edited, 0)
	f.walk(edited, 0, visit)
	return edited, count, spared
}

func holds(v any, wanted string) (found bool) {
	value.Walk(v, func(leaf any) {
		text, isText := leaf.(string)
		if isText && strings.Contains(text, wanted) || leaf == value.Number(wanted) {
			found = true
		}
	})
	return found
}

// Find returns the lines of obj's text that hold wanted in a value, without
// their indents; of a header, only the attributes that do.
func Find(c *catalog.Collection, obj *value.Object, wanted string) (lines []string) {
	f := formOf(c)
	uses := func(f *form, s *slot, of *value.Object) bool {
		return !f.hides(s, of.Get(s.name)) && holds(of.Get(s.name), wanted)
	}
	for _, s := range f.slots {
		if uses(f, s, obj) {
			lines = append(lines, around(s.label+"="+s.spell(obj.Get(s.name), false), wanted))
		}
	}
	f.walk(obj, 0, func(f *form, line *value.Object, _ int) {
		if slices.ContainsFunc(f.slots, func(s *slot) bool { return uses(f, s, line) }) {
			lines = append(lines, around(f.line(line, nil), wanted))
		}
	})
	return lines
}

// around shortens a long line to its start and what surrounds wanted.
func around(line, wanted string) string {
	spelled := strings.Trim(quote(wanted), `"`)
	before, after, found := strings.Cut(line, spelled)
	if len(line) <= longLine || !found {
		return clip(line, longLine)
	}
	const lead = 40
	if start := []rune(before); len(start) > 2*lead {
		before = string(start[:lead]) + "…" + string(start[len(start)-lead:])
	}
	return before + clip(spelled, longValue) + clip(after, lead)
}
