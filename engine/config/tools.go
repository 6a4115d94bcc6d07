package config

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// Offers reports whether the tool is left visible by enabledTools and disabledTools.
func (s Server) Offers(tool string) bool { return s.offers(tool) && s.app.offers(tool) }

func (l Limits) offers(tool string) bool {
	return !Matches(l.DisabledTools, tool) && (l.EnabledTools == nil || Matches(l.EnabledTools, tool))
}

// Asks reports whether askTools wants a person's approval for each use of the tool.
func (s Server) Asks(tool string) bool {
	return Matches(s.AskTools, tool) || Matches(s.app.AskTools, tool)
}

// Matches reports whether one of the names, or patterns with *, covers the tool.
func Matches(patterns []string, tool string) bool {
	// In a path, * stops at a slash. In a tool's name it must not.
	flat := func(name string) string { return strings.ReplaceAll(name, "/", "\x00") }
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(flat(pattern), flat(tool)) // a malformed pattern is a plain name
		return ok || pattern == tool
	})
}

// A toolList is one key of an entry that names tools.
type toolList struct {
	key      string
	patterns []string
}

func (l Limits) toolLists() []toolList {
	return []toolList{{"disabledTools", l.DisabledTools}, {"askTools", l.AskTools}, {"enabledTools", l.EnabledTools}}
}

// strays returns the patterns that cover none of the tools.
func (l toolList) strays(tools []string) []string {
	return slices.DeleteFunc(slices.Clone(l.patterns), func(pattern string) bool {
		return slices.ContainsFunc(tools, func(tool string) bool { return Matches([]string{pattern}, tool) })
	})
}

// CheckTools fails if a restriction just misses one of the connector's tools,
// which it would then leave unguarded. A name that is far from all of them
// passes: the server may list that tool only at other times.
func (s Server) CheckTools(tools []string) error {
	for _, list := range slices.Concat(s.toolLists(), s.app.toolLists()) {
		for _, stray := range list.strays(tools) {
			var meant []string
			for _, tool := range tools {
				if !Matches(list.patterns, tool) && misses(stray, s.Name, tool) {
					meant = append(meant, string(value.Marshal(tool)))
				}
			}
			if meant != nil {
				return value.Problem{
					Where: s.Name,
					What:  "« " + stray + " » in " + list.key + " names none of its tools",
					Fix:   "did you mean " + strings.Join(meant, ", ") + "? Correct it or take it out",
				}
			}
		}
	}
	return nil
}

// StrayTools returns the names and patterns in the entry that cover none of the connector's tools.
func (s Server) StrayTools(tools []string) (strays []string) {
	for _, list := range slices.Concat(s.toolLists(), s.app.toolLists(), []toolList{{"directTools", s.DirectTools}}) {
		strays = append(strays, list.strays(tools)...)
	}
	return strays
}

var (
	nameSeparators = regexp.MustCompile(`[\s,;|()]+`)
	patternSigns   = regexp.MustCompile(`\.?\*`)
)

// misses reports whether what was written was surely meant to cover the tool. It
// may be misspelt, be one of several names in a string, have the prefix that an
// AI app gives it, or be a pattern in another letter case or notation.
func misses(written, server, tool string) bool {
	for _, name := range append(nameSeparators.Split(written, -1), written) {
		parts := patternSigns.Split(name, -1)
		for i, part := range parts {
			parts[i] = value.Fold(part)
		}
		pattern := strings.Join(parts, "*")
		for _, prefix := range []string{"", server, "mcp" + server} {
			bare, found := strings.CutPrefix(pattern, value.Fold(prefix))
			switch {
			case !found, bare == "":
			case len(parts) == 1 && value.Typo(bare, tool):
				return true
			case len(parts) > 1 && !strings.HasPrefix(name, "*") && Matches([]string{bare}, value.Fold(tool)):
				return true
			case Matches([]string{strings.ToLower(name)}, strings.ToLower(tool)):
				return true
			}
		}
	}
	return false
}
