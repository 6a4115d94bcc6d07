package terminal

import "strings"

const errorPrefix = "mcpdelta: "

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
