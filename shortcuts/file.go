// Package shortcuts keeps programs that worked, under a name, with typed inputs.
// Programs and the AI call a shortcut a recipe.
//
// A shortcut is always the text of one file. It has one of four origins:
//
//   - A private one is only in the history.
//   - A shared one is the user's own, and also a file on disk. Locked, the
//     history's version runs and a change to the file waits; unlocked, the file
//     runs as it was when the conversation began.
//   - An added one came from elsewhere, and follows its file.
//   - A project's is a file in a .delta/shortcuts folder.
//
// A version is a file's exact text, whatever its encoding and line ends. A
// version that the user did not write is trusted only once they say so, and
// never takes the name of a shortcut that they have. No file is overwritten
// unless the history holds what it said. This package runs no program.
package shortcuts

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A Shortcut is what a file says.
type Shortcut struct {
	Name    string        `json:"name"`
	About   string        `json:"about"`
	Inputs  string        `json:"inputs"` // a TypeScript object type
	Schema  *value.Object `json:"schema"` // Inputs as a JSON Schema
	Uses    []string      `json:"uses"`   // connectors
	Example *value.Object `json:"example"`
	Live    bool          `json:"live"`
	Code    string        `json:"code"`
	Version string        `json:"version"`

	text     string // the whole file, in UTF-8 with LF
	nameLine int
}

// A FileError says why a file cannot be used.
type FileError struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
	What string `json:"what"`
	Fix  string `json:"fix,omitempty"`
}

func (e *FileError) Error() string {
	where := e.File
	if e.Line > 0 {
		where = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	return visible(value.Problem{Where: where, What: e.What, Fix: e.Fix}.Error())
}

const marker = "Delta shortcut"

// render returns the file for s, leaving out any comments that its header had.
func (s *Shortcut) render() string {
	lines := []string{marker}
	if s.About != "" {
		if keyed.MatchString(s.About) || isMarker(s.About) {
			lines = append(lines, "About: "+s.About)
		} else {
			lines = append(lines, s.About)
		}
	}
	lines = append(lines, "Name: "+s.Name, "Inputs: "+s.Inputs,
		strings.TrimSpace("Uses: "+strings.Join(s.Uses, ", ")), "Example: "+s.Example.Copy().String())
	if s.Live {
		lines = append(lines, "Live: yes")
	}
	return "// " + strings.Join(lines, "\n// ") + "\n\n" + s.Code + "\n"
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// normalize undoes what an editor or a checkout does to a file by itself.
func normalize(data []byte) string {
	text, _ := config.DecodeText(data)
	return lineEnds.Replace(strings.TrimLeft(string(text), "\uFEFF"))
}

func versionOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

var conflictMarker = regexp.MustCompile(`^(<{7}|>{7})( |$)`)

// parseFile reads a file's normalized text.
func parseFile(path, text string) (*Shortcut, *FileError) {
	s, fault := parse(text)
	if fault != nil {
		fault.File = path
	}
	return s, fault
}

func parse(text string) (*Shortcut, *FileError) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if conflictMarker.MatchString(line) {
			return nil, &FileError{Line: i + 1, What: "a merge conflict is not resolved", Fix: "keep one side and remove the markers"}
		}
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, &FileError{Line: i + 1, What: "the text is neither UTF-8 nor UTF-16", Fix: "save the file as UTF-8"}
		}
	}
	h, fault := readHeader(lines)
	if fault != nil {
		return nil, fault
	}
	s := &Shortcut{text: text, Version: versionOf(text), Code: trimCode(strings.Join(lines[h.end:], "\n"))}
	if fault := s.fill(h); fault != nil {
		return nil, fault
	}
	if s.Code == "" {
		return nil, &FileError{Line: h.end, What: "no program follows the header"}
	}
	return s, nil
}

var blankLines = regexp.MustCompile(`^(?:[\t\p{Zs}]*\n)+`)

func trimCode(code string) string {
	return strings.TrimRight(blankLines.ReplaceAllString(code, ""), " \t\n")
}

// fill takes the values of a header.
func (s *Shortcut) fill(h *header) *FileError {
	name, inputs, example, live := h.fields["name"], h.fields["inputs"], h.fields["example"], h.fields["live"]
	if name.line == 0 {
		return &FileError{Line: h.fields[markerKey].line, What: "the header has no name", Fix: "add the line // Name: my_shortcut"}
	}
	s.Name, s.nameLine = name.text, name.line
	if !isName(s.Name) {
		return &FileError{Line: name.line, What: fmt.Sprintf("%.80q is not a name in code", s.Name), Fix: "write " + makeName(s.Name)}
	}
	s.About = CleanAbout(h.about())

	var err error
	s.Inputs = cmp.Or(inputs.text, "{}")
	if s.Schema, err = parseInputs(s.Inputs); err != nil {
		return &FileError{Line: inputs.line, What: "Inputs: " + err.Error(), Fix: "write a type such as { site: string; limit?: number }"}
	}
	s.Example = &value.Object{}
	if example.text != "" {
		if s.Example, err = value.ParseObject([]byte(example.text)); err != nil {
			return &FileError{Line: example.line, What: "Example: " + err.Error(), Fix: `write JSON such as {"site":"https://shop.test"}`}
		}
	}
	s.Uses = []string{}
	for _, connector := range strings.FieldsFunc(h.fields["uses"].text, func(r rune) bool { return r == ',' || r == ';' }) {
		if connector = strings.TrimSpace(connector); connector != "" {
			s.Uses = append(s.Uses, connector)
		}
	}
	s.Live = slices.Contains([]string{"yes", "true"}, strings.ToLower(live.text))
	if !s.Live && !slices.Contains([]string{"", "no", "false"}, strings.ToLower(live.text)) {
		return &FileError{Line: live.line, What: "Live is neither yes nor no"}
	}
	return nil
}
