package apps

import (
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A selector is the part of a rule that says which servers and tools it is
// about. Names are patterns with *. The zero value selects every tool of every server.
type selector struct {
	server, tool string
	qualified    string   // a tool's name as the app shows it to a model, with the server's in it
	matcher      string   // a regular expression for that name
	command      []string // the whole command line
	url          string
}

// A candidate is a server that rules are held against.
type candidate struct {
	name   string
	server config.Server
	// prefix is what the app puts before the names of its tools. %s stands for the server's name.
	prefix string
}

// spellings returns a name, and what apps make of it within a tool's name.
func spellings(name string) []string {
	plain := unsafeInName.ReplaceAllString(name, "_")
	return union(nil, []string{name, plain, strings.ReplaceAll(plain, "-", "_")})
}

var unsafeInName = regexp.MustCompile(`[^\w-]`)

func (c candidate) prefixes() (prefixes []string) {
	for _, name := range spellings(c.name) {
		prefixes = append(prefixes, strings.Replace(c.prefix, "%s", name, 1))
	}
	return prefixes
}

// patterns returns what the selector covers of a server's tools, or nil if it is about other servers.
func (sel selector) patterns(c candidate) (patterns []string) {
	switch {
	case !sel.coversServer(c):
	case sel.qualified != "":
		for _, prefix := range c.prefixes() {
			patterns = union(patterns, remainders(sel.qualified, prefix))
		}
	case sel.tool != "":
		return []string{sel.tool}
	default:
		return []string{"*"}
	}
	return patterns
}

func (sel selector) coversServer(c candidate) bool {
	switch {
	case sel.command != nil:
		line := append([]string{c.server.Command}, c.server.Args...)
		return slices.EqualFunc(sel.command, line, func(a, b string) bool { return a == b || config.Quote(a) == b })
	case sel.url != "":
		// An address with no path stands for every path of its host.
		return c.server.URL != "" && config.Matches([]string{strings.ToLower(sel.url), strings.ToLower(sel.url) + "/*"}, strings.ToLower(c.server.URL))
	}
	return sel.server == "" || config.Matches([]string{sel.server}, c.name) || value.Fold(sel.server) == value.Fold(c.name)
}

// names reports whether the selector singles the server out, and does not just reach it by a wildcard.
func (sel selector) names(c candidate) bool {
	if sel.qualified != "" || sel.matcher != "" {
		return strings.Contains(c.prefix, "%s") && slices.ContainsFunc(c.prefixes(), func(prefix string) bool {
			return strings.HasPrefix(sel.qualified, prefix) || strings.Contains(sel.matcher, prefix)
		})
	}
	return sel.server != "" && !strings.Contains(sel.server, "*") && sel.coversServer(c)
}

// hits returns those of the server's tools that the selector covers.
func (sel selector) hits(c candidate, tools []string) []string {
	patterns := sel.patterns(c)
	matcher, err := regexp.Compile(sel.matcher)
	covers := func(tool string) bool {
		shown := func(prefix string) bool { return err != nil || matcher.MatchString(prefix+tool) } // what Go cannot read may match
		return config.Matches(patterns, tool) && slices.ContainsFunc(c.prefixes(), shown)
	}
	return slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return !slices.ContainsFunc(spellings(tool), covers) })
}

// remainders returns the patterns for what may follow prefix in a text that matches pattern.
func remainders(pattern, prefix string) []string {
	switch {
	case pattern == "":
		return nil
	case prefix == "":
		return []string{pattern}
	case pattern[0] == '*':
		rest := []string{pattern} // the star takes the whole prefix
		for i := range len(prefix) {
			rest = union(rest, remainders(pattern[1:], prefix[i:]))
		}
		return rest
	case pattern[0] == prefix[0]:
		return remainders(pattern[1:], prefix[1:])
	}
	return nil
}
