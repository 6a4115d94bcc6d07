package shortcuts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// A header is the comment lines at the top of a file.
//
// People reorder them and put blank lines between them, and the program may
// start with comments of its own. So the header runs to the end of the last
// paragraph that brings a new key, or to the first blank line once it has every
// key that this package writes.
type header struct {
	fields map[string]field // by key, in lower case
	prose  []field          // the lines that have no key
	end    int              // the number of lines that it takes
}

type field struct {
	line int
	text string
}

const markerKey = "marker"

var (
	headerKeys = []string{"name", "inputs", "uses", "example", "about", "live"}
	keyed      = regexp.MustCompile(`^(\pL+)[\s\p{Zs}]*:(.*)$`)
)

func isMarker(text string) bool { return value.Fold(text) == value.Fold(marker) }

// comment returns the text of a // line.
func comment(line string) (string, bool) {
	text, ok := strings.CutPrefix(strings.TrimSpace(line), "//")
	return strings.TrimSpace(strings.TrimLeft(text, "/")), ok
}

func readHeader(lines []string) (*header, *FileError) {
	h := &header{fields: map[string]field{}}
	inKeyed := false // the present paragraph has brought a key
	for i := 0; i < len(lines); i++ {
		text, isComment := comment(lines[i])
		if !isComment {
			inKeyed = false
			if strings.TrimSpace(lines[i]) != "" || h.complete() {
				break
			}
			continue
		}
		key, f := h.read(text, i+1)
		if first, twice := h.fields[key]; twice && !inKeyed {
			break
		} else if twice {
			return nil, &FileError{Line: f.line, What: fmt.Sprintf("this repeats line %d of the header", first.line), Fix: "keep one of the two"}
		}
		if key == "inputs" || key == "example" {
			i += f.continueOn(lines[i+1:])
		}
		if key == "" {
			h.prose = append(h.prose, f)
		} else {
			h.fields[key], inKeyed = f, true
		}
		if inKeyed {
			h.end = i + 1
		}
	}
	return h, h.check()
}

// read returns the key of a line, or "" for prose.
func (h *header) read(text string, line int) (string, field) {
	if isMarker(text) {
		return markerKey, field{line: line}
	}
	if m := keyed.FindStringSubmatch(text); m != nil && slices.Contains(headerKeys, strings.ToLower(m[1])) {
		return strings.ToLower(m[1]), field{line, strings.TrimSpace(m[2])}
	}
	return "", field{line, text}
}

func (h *header) complete() bool {
	return !slices.ContainsFunc([]string{markerKey, "name", "inputs", "uses", "example"}, func(key string) bool { return h.fields[key].line == 0 })
}

// check refuses a misspelt key, which would otherwise pass for prose.
func (h *header) check() *FileError {
	if h.fields[markerKey].line == 0 {
		return &FileError{Line: 1, What: "this is not a shortcut", Fix: "a shortcut starts with the line // " + marker}
	}
	for _, f := range h.prose {
		m := keyed.FindStringSubmatch(f.text)
		if m == nil {
			continue
		}
		if near, ok := value.Nearest(m[1], []string{"Name", "Inputs", "Uses", "Example"}); ok && h.fields[strings.ToLower(near)].line == 0 {
			return &FileError{Line: f.line, What: "unknown header « " + m[1] + " »", Fix: "did you mean " + near + "?"}
		}
	}
	return nil
}

func (h *header) about() string {
	if f, ok := h.fields["about"]; ok {
		return f.text
	}
	// What stands above the marker, such as a licence, is taken only for want of anything below.
	var above, below []string
	for _, f := range h.prose {
		switch {
		case f.line < h.fields[markerKey].line:
			above = append(above, f.text)
		case f.line <= h.end:
			below = append(below, f.text)
		}
	}
	if strings.Join(below, "") == "" {
		below = above
	}
	return strings.Join(below, " ")
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)

// continueOn joins to f the comment lines that close its braces, and returns how many it took.
func (f *field) continueOn(lines []string) int {
	opens := func(text string) int {
		text = quoted.ReplaceAllString(text, "")
		return strings.Count(text, "{") - strings.Count(text, "}")
	}
	parts, depth := []string{f.text}, opens(f.text)
	for _, line := range lines {
		text, ok := comment(line)
		if depth <= 0 || !ok {
			break
		}
		parts, depth = append(parts, text), depth+opens(text)
	}
	if depth > 0 {
		return 0 // never closed: the fault is on its first line
	}
	f.text = strings.Join(parts, " ")
	return len(parts) - 1
}
