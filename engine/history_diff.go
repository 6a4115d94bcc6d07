package engine

import (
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
	all := diffLines(readableLines(before), readableLines(after))
	var shown []string
	last := -1 // the last line shown
	for i, line := range all {
		if line[0] == ' ' {
			continue
		}
		from := max(last+1, i-diffContext)
		if from > last+1 && last >= 0 {
			shown = append(shown, "  …")
		}
		to := min(len(all), i+diffContext+1)
		shown, last = append(shown, all[from:to]...), to-1
	}
	return shown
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

// diffLines returns every line of both sides, marked "  ", "- " or "+ ". Long
// sides are split at a line that each holds once, until the parts are short.
func diffLines(before, after []string) []string {
	switch {
	case slices.Equal(before, after):
		return marked("  ", before)
	case len(before) > 0 && len(after) > 0 && len(before)+len(after) <= diffAtOnce:
		return diffShort(before, after)
	}
	if i, j := commonLine(before, after); i >= 0 {
		return slices.Concat(diffLines(before[:i], after[:j]), marked("  ", before[i:i+1]), diffLines(before[i+1:], after[j+1:]))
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
