package config

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

var (
	syntaxPlace    = regexp.MustCompile(`(?s)^hujson: line (\d+), column (\d+): (.*)`)
	conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7})( |\r?$)`)
	onlyComments   = regexp.MustCompile(`(?s)\A(\s|//[^\n]*\n|/\*.*?\*/)*\z`)
)

// parseSyntax reads JSON with comments and trailing commas. Text that holds no
// value reads as an empty object.
func parseSyntax(path string, text []byte) (hujson.Value, error) {
	if !utf8.Valid(text) {
		valid := len(text)
		for at, r := range string(text) {
			if r == utf8.RuneError {
				valid = at
				break
			}
		}
		return hujson.Value{}, &Error{path, lineAt(string(text), valid), "the text is not UTF-8", "save the file as UTF-8"}
	}
	// The parser wants a line comment to end in a newline.
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(bytes.Clone(text), '\n')
	}
	root, err := hujson.Parse(text)
	if err == nil {
		return root, nil
	}
	if at := conflictMarker.FindIndex(text); at != nil {
		return hujson.Value{}, &Error{path, lineAt(string(text), at[0]), "a merge conflict is left in the file", "keep one side and remove the markers"}
	}
	if onlyComments.Match(text) {
		if root, err := hujson.Parse(append(bytes.Clone(text), "{}\n"...)); err == nil {
			return root, nil
		}
	}
	return root, explainSyntax(path, text, err)
}

// explainSyntax turns the parser's complaint into the slip that people make.
func explainSyntax(path string, text []byte, err error) error {
	place := syntaxPlace.FindStringSubmatch(err.Error())
	if place == nil {
		return &Error{Path: path, Line: 1, What: err.Error()}
	}
	number, _ := strconv.Atoi(place[1])
	lines := strings.Split(strings.TrimRight(string(text), "\r\n"), "\n")
	number = min(max(number, 1), len(lines))
	line, cause := lines[number-1], place[3]
	e := &Error{Path: path, Line: number, What: cause}
	switch {
	case strings.Contains(cause, "unexpected EOF"):
		e.What, e.Fix = "the file ends too early", "close every quote, [ and {"
	case strings.Contains(cause, "after top-level value"):
		e.What, e.Fix = "there is text after the end of the config", `wrap the whole file in one { }, and look for a } too many`
	case strings.Contains(cause, "expecting ','"):
		e.Fix = "a comma is missing before it, or a bracket is not closed"
	case strings.Contains(line, "```"):
		e.What, e.Fix = "a Markdown code fence was pasted with the config", "remove the lines with ```"
	case strings.ContainsAny(line, "“”‘’"):
		e.What, e.Fix = "curly quotes", `use straight double quotes (")`
	case strings.Contains(line, "\u00a0"):
		e.What, e.Fix = "a no-break space", "type an ordinary space"
	case strings.HasPrefix(cause, `invalid literal: "`):
		// The parser quotes the string, which may be a token.
		e.What, e.Fix = "a string is not valid", `close it on the same line, and write each backslash twice: "C:\\Users"`
	case strings.HasPrefix(cause, "invalid literal"), strings.Contains(cause, "at start of"):
		e.What, e.Fix = "a name or a value is not valid JSON", `put names and text in double quotes, start comments with //, and look for a comma too many`
	}
	return e
}

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(offset, len(text))], "\n")
}
