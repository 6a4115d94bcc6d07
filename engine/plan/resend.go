package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// This file is about values that are sent back to the service that they were read from.

// prune returns v without the nested members that its schema does not list and
// that the service itself put there, such as an attendee's response. One that the
// service has never shown in this object is kept, to be reported as the typo that
// it is. With gently, a member is only dropped where the schema forbids others.
func (p *planner) prune(schema *catalog.Schema, v any, gently bool) any {
	if len(schema.Check(v, p.Pending)) == 0 {
		return v
	}
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = p.prune(schema.Items(), item, gently)
		}
		return out
	case *value.Object:
		out := &value.Object{}
		for name, member := range v.All() {
			if slices.Contains(schema.Props(), name) || gently && !schema.Closed() || !p.revert && !hasMember(p.read, name) {
				out.Set(name, p.prune(schema.Prop(name), member, gently))
			}
		}
		return out
	}
	return v
}

// faults returns what is wrong with v for a schema, apart from the members that the service put there.
func (p *planner) faults(schema *catalog.Schema, v any) []string {
	return schema.Check(p.prune(schema, v, false), p.Pending)
}

// hasMember reports whether any object in v has a member of that name.
func hasMember(v any, name string) bool {
	if list, ok := v.([]any); ok {
		return slices.ContainsFunc(list, func(item any) bool { return hasMember(item, name) })
	}
	for key, member := range value.AsObject(v).All() {
		if key == name || hasMember(member, name) {
			return true
		}
	}
	return false
}

// These match the words by which a server says that it gave only part of a text, or hid it.
var (
	cutAtStart = regexp.MustCompile(`(?i)^\W*(showing|reading) (\d+ lines from|lines \d+ ?(-|–|to) ?\d+ of)`)
	cutAtEnd   = regexp.MustCompile(`(?i)(\[[^\]\n]{0,40}|<[^>\n]{0,40}|\n\([^)\n]{0,40}|(\.\.\.|…)\W{0,4}(\w+ ){0,2})(\btruncated\b|\d+ more (lines|char\w*|bytes)|showing lines \d+)[^\n]{0,120}\s*$`)
	hidden     = regexp.MustCompile(`(?i)\*{3}|•{3}|^x{6,}$|redacted|^\W*(hidden|masked)\W*$|^\S{2,8}(\.\.\.|…)\S{2,6}$`)
)

// Cut reports whether a text says of itself that it is not whole.
func Cut(text string) bool { return cutMark(text) != "" }

// CutFlag names the member that marks a list of which a read gave only the first page.
func CutFlag(field string) string { return field + "Truncated" }

// cutMark returns the words by which it says so, or "".
func cutMark(text string) string {
	if len(text) < len("[truncated]") {
		return ""
	}
	return strings.TrimSpace(cmp.Or(cutAtStart.FindString(text[:min(len(text), 200)]), cutAtEnd.FindString(text[max(0, len(text)-200):])))
}

// standsIn reports whether v, for the field name, holds something that the
// service showed in place of the real value: a masked secret, or the start of a long text.
func (p *planner) standsIn(name string, v any) bool {
	switch v := v.(type) {
	case []any:
		return p.read.Get(CutFlag(name)) == true || slices.ContainsFunc(v, func(item any) bool { return p.standsIn(name, item) })
	case *value.Object:
		return slices.ContainsFunc(v.Keys(), func(key string) bool { return p.standsIn(key, v.Get(key)) })
	case string:
		if value.SecretName(name) && hidden.MatchString(v) {
			read := p.revert
			value.Walk(p.read, func(leaf any) { read = read || leaf == v })
			return read
		}
		return p.revert && Cut(v) || slices.ContainsFunc(p.cutMarks(), func(mark string) bool { return Cut(v) || strings.Contains(v, mark) })
	}
	return false
}

// reading sets the object being planned, as it was read.
func (p *planner) reading(o *value.Object) {
	p.read = o
	p.cutMarks = sync.OnceValue(func() (marks []string) {
		value.Walk(o, func(leaf any) {
			if text, _ := leaf.(string); cutMark(text) != "" {
				marks = append(marks, cutMark(text))
			}
		})
		return marks
	})
}

// standInProblem is what is wrong with sending such a value.
func standInProblem(where, name string) value.Problem {
	return value.Problem{
		Where: where, What: quoted(name) + " is read masked or cut short, and sending that back would overwrite the real value",
		Fix: "give it its whole value, or call the tool as it is",
	}
}
