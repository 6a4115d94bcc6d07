package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// wordsAround is how many words of a long text are shown on each side of a difference.
const wordsAround = 3

// Mismatch says how a value reads otherwise than it was written. Of two long
// texts it gives where they part, in whole words, so that a secret can still be masked.
func Mismatch(want, got any) string {
	wanted, isText := want.(string)
	read, alsoText := got.(string)
	if !isText || !alsoText || max(len(value.Literal(want)), len(value.Literal(got))) <= longestShown {
		return "reads " + Short(got) + ", not " + Short(want)
	}
	a, b := words.FindAllString(wanted, -1), words.FindAllString(read, -1)
	head := 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	tail := 0
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	text := "reads " + excerpt(b, head, tail) + ", not " + excerpt(a, head, tail)
	return text + fmt.Sprintf(" (%d bytes, of %d written)", len(read), len(wanted))
}

var words = regexp.MustCompile(`\s+|\S+\s?`)

// excerpt shows the words between a common head and tail, or the first of them.
func excerpt(all []string, head, tail int) string {
	const most = 16
	from := max(0, head-wordsAround)
	to := min(len(all), len(all)-tail+wordsAround, from+most)
	shown := slices.Clone(all[from:to])
	for i, word := range shown {
		if len(word) > longestShown {
			shown[i] = fmt.Sprintf("(%d bytes) ", len(word))
		}
	}
	text := strings.Join(shown, "")
	if from > 0 {
		text = "…" + text
	}
	if to < len(all) {
		text += "…"
	}
	return value.Literal(text)
}

// onlySpacingDiffers reports whether a service may have got one text from the other by trimming it.
func onlySpacingDiffers(want, got any) bool {
	wanted, isText := want.(string)
	return isText && got == strings.TrimSpace(wanted)
}
