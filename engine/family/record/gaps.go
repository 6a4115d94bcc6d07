package record

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file finds the parts of an object that a read did not give as the service holds them.

// These match the words by which a server says that it gave only part of a text, or hid it.
var (
	cutAtStart = regexp.MustCompile(`(?i)^\W*(showing|reading) (\d+ lines from|lines \d+ ?(-|–|to) ?\d+ of)`)
	cutAtEnd   = regexp.MustCompile(`(?i)(\[[^\]\n]{0,40}|<[^>\n]{0,40}|\n\([^)\n]{0,40}|(\.\.\.|…)\W{0,4}(\w+ ){0,2})(\btruncated\b|\d+ more (lines|char\w*|bytes)|showing lines \d+)[^\n]{0,120}\s*$`)
	hidden     = regexp.MustCompile(`(?i)\*{3}|•{3}|^x{6,}$|redacted|^\W*(hidden|masked)\W*$|^\S{2,8}(\.\.\.|…)\S{2,6}$`)
)

// cutMark returns the words by which a text says that it is not whole, or "".
func cutMark(text string) string {
	if len(text) < len("[truncated]") {
		return ""
	}
	return strings.TrimSpace(cmp.Or(cutAtStart.FindString(text[:min(len(text), 200)]), cutAtEnd.FindString(text[max(0, len(text)-200):])))
}

// firstPage begins the name of a member that marks, until the object leaves this package, a list with more after it.
const firstPage = "\x00first page of "

// withGaps returns o with its gaps beside its value, and no mark of this package's in it.
func withGaps(c *catalog.Collection, o *resource.Object) *resource.Object {
	if o != nil {
		o.Gaps = append(o.Gaps, takeGaps(c, o.Value, nil)...)
	}
	return o
}

// takeGaps returns the gaps in an object or a line at path. c is nil for any other object.
func takeGaps(c *catalog.Collection, o *value.Object, path []string) (gaps resource.Gaps) {
	at := func(name string) []string { return append(slices.Clip(path), name) }
	var marks []string
	for name, v := range o.All() {
		if field, isMark := strings.CutPrefix(name, firstPage); isMark {
			gaps, marks = append(gaps, resource.Gap{Path: at(field), Kind: resource.Paged}), append(marks, name)
			continue
		}
		if field := flaggedCut(c, o, name, v); field != "" {
			gaps = append(gaps, resource.Gap{Path: at(field), Kind: resource.Truncated, Evidence: name})
		}
		var lines *catalog.Collection
		if c != nil {
			lines = c.LinesIn(name)
		}
		gaps = append(gaps, gapsIn(lines, name, v, append(path, name))...)
	}
	for _, name := range marks {
		o.Delete(name)
	}
	return gaps
}

// gapsIn returns the gaps in v, which the member name holds. It does not keep path.
func gapsIn(lines *catalog.Collection, name string, v any, path []string) (gaps resource.Gaps) {
	switch v := v.(type) {
	case *value.Object:
		return takeGaps(lines, v, path)
	case []any:
		for i, item := range v {
			gaps = append(gaps, gapsIn(lines, name, item, append(path, strconv.Itoa(i)))...)
		}
	case string:
		if mark := cutMark(v); mark != "" {
			return resource.Gaps{{Path: slices.Clone(path), Kind: resource.Truncated, Evidence: mark}}
		}
		if value.SecretName(name) && hidden.MatchString(v) {
			return resource.Gaps{{Path: slices.Clone(path), Kind: resource.Masked}}
		}
	}
	return gaps
}

// flaggedCut returns the text field that a member such as bodyTruncated says is cut short, or "".
func flaggedCut(c *catalog.Collection, o *value.Object, flag string, set any) (cut string) {
	if c == nil || set != true {
		return ""
	}
	about, flags := strings.CutSuffix(value.Fold(flag), "truncated")
	if !flags {
		return ""
	}
	general := about == "" || about == "is"
	for _, f := range c.Fields {
		meant := about == value.Fold(f.Name) || general && (f.Name == c.Body || c.Body == "")
		if meant && len(o.Str(f.Name)) > len(o.Str(cut)) {
			cut = f.Name
		}
	}
	return cut
}
