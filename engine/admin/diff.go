package admin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/textdiff"
	"mcpdelta/engine/value"
)

// diffWidth is where a line is wrapped, so that a small change in a long value stays a small diff.
const diffWidth = 160

// diffObject returns the lines that differ between an object's two states, each marked
// "- " or "+ ", with a few others around them. A text body is shown by its own lines.
func diffObject(s journal.Snapshot) []string {
	before, after := s.Before, s.After
	was, is := before.Str(s.Body), after.Str(s.Body)
	var body []string
	switch {
	case s.Body == "":
	case !textdiff.IsText(was) || !textdiff.IsText(is):
		if was != is {
			body = []string{"~ " + s.Body + " is not text, and differs"}
		}
	default:
		body = changedLines(textLines(was), textLines(is))
	}
	if body != nil && (before == nil || after == nil) {
		return body
	}
	return append(changedLines(readableLines(without(before, s.Body)), readableLines(without(after, s.Body))), body...)
}

func changedLines(before, after []string) (shown []string) {
	for i, h := range textdiff.Hunks(textdiff.Lines(before, after), textdiff.Context) {
		if i > 0 {
			shown = append(shown, "  …")
		}
		shown = append(shown, h.Lines...)
	}
	return shown
}

func without(o *value.Object, name string) *value.Object {
	if name == "" || !o.Has(name) {
		return o
	}
	o = o.Copy()
	o.Delete(name)
	return o
}

// textLines returns a text's lines, safe for a terminal, with a long one wrapped.
func textLines(text string) (lines []string) {
	for _, line := range textdiff.Split(text) {
		pieces := slices.Collect(slices.Chunk([]rune(value.Printable(line)), diffWidth))
		if pieces == nil {
			lines = append(lines, "")
		}
		for _, piece := range pieces {
			lines = append(lines, string(piece))
		}
	}
	return lines
}

// unifiedDiff returns an object's change as a patch of the files that git holds it in.
func unifiedDiff(path string, s journal.Snapshot) (patch string) {
	before, after := s.Files(path, s.Before), s.Files(path, s.After)
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		side := func(prefix string, files map[string][]byte) string {
			if _, ok := files[name]; !ok {
				return "/dev/null"
			}
			return prefix + name
		}
		from, to := string(before[name]), string(after[name])
		if textdiff.IsText(from) && textdiff.IsText(to) {
			patch += textdiff.Unified(side("a/", before), side("b/", after), from, to)
		} else if from != to {
			patch += fmt.Sprintf("Binary files %s and %s differ\n", side("a/", before), side("b/", after))
		}
	}
	return patch
}

// readableLines is pretty JSON, with a text that has lines of its own broken at them.
func readableLines(o *value.Object) []string {
	if o == nil {
		return nil
	}
	var lines []string
	for line := range strings.Lines(value.Printable(string(value.Pretty(o)))) {
		line = strings.TrimSuffix(line, "\n")
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))] + "  "
		for lead := ""; line != ""; lead = indent {
			end := breakAt(line)
			lines, line = append(lines, lead+line[:end]), line[end:]
		}
	}
	return lines
}

// breakAt returns the length of the first piece of a line of JSON: up to an
// escaped newline, or to diffWidth.
func breakAt(line string) int {
	escaped := false
	for i, r := range line {
		switch {
		case escaped && r == 'n' && strings.TrimSuffix(line[i+1:], ",") != `"`:
			return i + 1
		case !escaped && i >= diffWidth:
			return i
		}
		escaped = !escaped && r == '\\'
	}
	return len(line)
}
