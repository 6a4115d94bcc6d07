// Package textdiff compares texts line by line.
package textdiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hexops/gotextdiff/myers"
)

const (
	// diffAtOnce bounds what gotextdiff is given, since its memory grows with the square of that.
	diffAtOnce = 600
	// Context is how many lines are usually shown on each side of a change.
	Context = 3
)

// Lines returns every line of both sides, marked "  ", "- " or "+ ". Long
// sides are split at a line that each holds once, until the parts are short.
func Lines(before, after []string) []string {
	switch {
	case slices.Equal(before, after):
		return marked("  ", before)
	case len(before) > 0 && len(after) > 0 && len(before)+len(after) <= diffAtOnce:
		return diffShort(before, after)
	}
	if i, j := commonLine(before, after); i >= 0 {
		return slices.Concat(Lines(before[:i], after[:j]), marked("  ", before[i:i+1]), Lines(before[i+1:], after[j+1:]))
	}
	head, tail := CommonEnds(before, after)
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

// Split returns the lines of a text. A last one with no line end is followed by a line that says so, as in git.
func Split(text string) []string {
	if text == "" {
		return nil
	}
	lines := strings.Split(text, "\n")
	if last := len(lines) - 1; lines[last] == "" {
		return lines[:last]
	}
	return append(lines, NoLineEnd)
}

// NoLineEnd is that line.
const NoLineEnd = `\ No newline at end of file`

// A Hunk is a run of lines as Lines marks them, and the number of lines ahead of it on each side.
type Hunk struct {
	Lines         []string
	Before, After int
}

// Hunks drops the marked lines that are more than context away from any change.
func Hunks(lines []string, context int) []Hunk {
	var out []Hunk
	before, after, open := 0, 0, false
	for i, line := range lines {
		near := slices.ContainsFunc(lines[max(0, i-context):min(len(lines), i+context+1)], func(l string) bool { return l[0] != ' ' })
		if near && !open {
			out = append(out, Hunk{Before: before, After: after})
		}
		open = near
		if open {
			out[len(out)-1].Lines = append(out[len(out)-1].Lines, line)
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

// Header gives a hunk's place on each side: @@ -3,4 +3,5 @@.
func (h Hunk) Header() string {
	span := func(ahead int, other byte) string {
		count := 0
		for _, line := range h.Lines {
			if line[0] != other {
				count++
			}
		}
		return fmt.Sprintf("%d,%d", ahead+min(count, 1), count)
	}
	return "@@ -" + span(h.Before, '+') + " +" + span(h.After, '-') + " @@"
}

// Unified returns the difference between two texts as a patch, or "" if there is none.
func Unified(fromName, toName, from, to string) string {
	// A last line with no end differs from the same line with one, and the patch says so after it.
	split := func(text string) []string {
		lines := Split(text)
		if n := len(lines); n > 0 && !strings.HasSuffix(text, "\n") {
			lines = append(lines[:n-2], lines[n-2]+"\x00")
		}
		return lines
	}
	var patch strings.Builder
	for i, h := range Hunks(Lines(split(from), split(to)), Context) {
		if i == 0 {
			fmt.Fprintf(&patch, "--- %s\n+++ %s\n", fromName, toName)
		}
		patch.WriteString(h.Header() + "\n")
		for _, line := range h.Lines {
			text, unended := strings.CutSuffix(line[2:], "\x00")
			patch.WriteString(line[:1] + text + "\n")
			if unended {
				patch.WriteString(NoLineEnd + "\n")
			}
		}
	}
	return patch.String()
}

// IsText reports whether a content is fit to be shown by its lines.
func IsText(content string) bool { return !strings.Contains(content, "\x00") }
