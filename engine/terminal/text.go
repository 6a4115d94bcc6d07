package terminal

import (
	"fmt"
	"strings"
	"unicode"
)

const errorPrefix = "mcpdelta: "

// Clean makes text safe to print. Every character that could move the cursor,
// start an escape sequence or reorder the line is spelled as \uXXXX, so JSON
// stays JSON with the same meaning. Newlines and tabs stay.
func Clean(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if unsafe(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func unsafe(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	const embeddings, overrides, isolates, popIsolate = '\u202a', '\u202e', '\u2066', '\u2069'
	return unicode.IsControl(r) || embeddings <= r && r <= overrides || isolates <= r && r <= popIsolate
}

const (
	red    = "\x1b[31m"
	green  = "\x1b[32m"
	yellow = "\x1b[33m"
	cyan   = "\x1b[36m"
	bold   = "\x1b[1m"
	plain  = "\x1b[0m"
)

// marks gives a line its colour by how it starts. The first match wins.
var marks = []struct {
	prefix, colour string
	wholeLine      bool
}{
	{errorPrefix, red, false},
	{"✗", red, false},
	{"✓", green, false},
	{"! ", yellow, false},
	{"+++ ", bold, true},
	{"--- ", bold, true},
	{"@@ ", cyan, true},
	{"+ ", green, true},
	{"- ", red, true},
}

// paint colours the marks and diff lines of clean text.
func paint(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = paintLine(line)
	}
	return strings.Join(lines, "\n")
}

func paintLine(line string) string {
	body := strings.TrimLeft(line, " ")
	indent := line[:len(line)-len(body)]
	for _, mark := range marks {
		rest, ok := strings.CutPrefix(body, mark.prefix)
		switch {
		case ok && mark.wholeLine:
			return indent + mark.colour + body + plain
		case ok:
			return indent + mark.colour + mark.prefix + plain + rest
		}
	}
	return strings.ReplaceAll(line, "✓", green+"✓"+plain)
}
