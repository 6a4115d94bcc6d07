package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hexops/gotextdiff/myers"

	"mcpdelta/engine/value"
)

const (
	// diffWidth is where a line is wrapped, so that a small change in a long value stays a small diff.
	diffWidth = 160
	// diffAtOnce bounds what gotextdiff is given, since its memory grows with the square of that.
	diffAtOnce  = 600
	diffContext = 3
)

// diffObject returns the lines that differ between two states, each marked
// "- " or "+ ", with a few others around them. A nil state has no lines.
func diffObject(before, after *value.Object) []string {
	var shown []string
	for i, h := range hunks(DiffLines(readableLines(before), readableLines(after))) {
		if i > 0 {
			shown = append(shown, "  …")
		}
		shown = append(shown, h.lines...)
	}
	return shown
}

// unifiedDiff returns an object's change as a patch of the file that git holds it in.
func unifiedDiff(path string, before, after *value.Object) string {
	side := func(prefix string, o *value.Object) (string, []string) {
		if o == nil {
			return "/dev/null", nil
		}
		return prefix + path, strings.Split(strings.TrimSuffix(string(value.Pretty(o)), "\n"), "\n")
	}
	from, old := side("a/", before)
	to, now := side("b/", after)
	var patch strings.Builder
	for i, h := range hunks(DiffLines(old, now)) {
		if i == 0 {
			fmt.Fprintf(&patch, "--- %s\n+++ %s\n", from, to)
		}
		fmt.Fprintf(&patch, "@@ -%s +%s @@\n", h.span(h.before, '+'), h.span(h.after, '-'))
		for _, line := range h.lines {
			patch.WriteString(line[:1] + line[2:] + "\n")
		}
	}
	return patch.String()
}

// A hunk is a run of marked lines, and the number of lines ahead of it on each side.
type hunk struct {
	lines         []string
	before, after int
}

// span gives a hunk's place on the side that lacks the lines marked other.
func (h hunk) span(ahead int, other byte) string {
	count := 0
	for _, line := range h.lines {
		if line[0] != other {
			count++
		}
	}
	return fmt.Sprintf("%d,%d", ahead+min(count, 1), count)
}

// hunks drops the lines that are far from any change.
func hunks(lines []string) []hunk {
	var out []hunk
	before, after, open := 0, 0, false
	for i, line := range lines {
		near := slices.ContainsFunc(lines[max(0, i-diffContext):min(len(lines), i+diffContext+1)], func(l string) bool { return l[0] != ' ' })
		if near && !open {
			out = append(out, hunk{before: before, after: after})
		}
		if open = near; open {
			out[len(out)-1].lines = append(out[len(out)-1].lines, line)
		}
		if line[0] != '+' {
			before++
		}
		if line[0] != '-' {
			after++
		}
	}
	return out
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

// DiffLines returns every line of both sides, marked "  ", "- " or "+ ". Long
// sides are split at a line that each holds once, until the parts are short.
func DiffLines(before, after []string) []string {
	switch {
	case slices.Equal(before, after):
		return marked("  ", before)
	case len(before) > 0 && len(after) > 0 && len(before)+len(after) <= diffAtOnce:
		return diffShort(before, after)
	}
	if i, j := commonLine(before, after); i >= 0 {
		return slices.Concat(DiffLines(before[:i], after[:j]), marked("  ", before[i:i+1]), DiffLines(before[i+1:], after[j+1:]))
	}
	head, tail := 0, 0
	for head < min(len(before), len(after)) && before[head] == after[head] {
		head++
	}
	for head+tail < min(len(before), len(after)) && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	return slices.Concat(marked("  ", before[:head]), marked("- ", before[head:len(before)-tail]),
		marked("+ ", after[head:len(after)-tail]), marked("  ", before[len(before)-tail:]))
}

// commonLine returns the places of the middle one of the lines that each side holds exactly once, or -1.
func commonLine(before, after []string) (i, j int) {
	onlyPlace := func(lines []string) map[string]int {
		places := make(map[string]int, len(lines))
		for at, line := range lines {
			if _, seen := places[line]; seen {
				at = -1
			}
			places[line] = at
		}
		return places
	}
	inBefore, inAfter := onlyPlace(before), onlyPlace(after)
	var common []string
	for _, line := range before {
		if at, ok := inAfter[line]; ok && at >= 0 && inBefore[line] >= 0 {
			common = append(common, line)
		}
	}
	if len(common) == 0 {
		return -1, -1
	}
	middle := common[len(common)/2]
	return inBefore[middle], inAfter[middle]
}

func diffShort(before, after []string) []string {
	var out []string
	done := 0 // lines of before
	for _, edit := range myers.ComputeEdits("", strings.Join(before, "\n")+"\n", strings.Join(after, "\n")+"\n") {
		from, to := max(done, edit.Span.Start().Line()-1), max(done, edit.Span.End().Line()-1)
		out = append(append(out, marked("  ", before[done:from])...), marked("- ", before[from:to])...)
		for line := range strings.Lines(edit.NewText) {
			out = append(out, "+ "+strings.TrimSuffix(line, "\n"))
		}
		done = to
	}
	return append(out, marked("  ", before[done:])...)
}

func marked(mark string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = mark + line
	}
	return out
}
