package apps

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A notation is how an app writes variables. The zero value is an app with none.
//
// An app fills variables in from its own environment, and may start servers
// with next to none. So a connector keeps the variable, and the own entry hands
// its value on in the app's notation: no value is ever copied into a file.
type notation struct {
	// pattern matches a variable. Its groups are name and fallback for one of the
	// environment, and editor for one that config.json knows too. A match with
	// neither is one that only the app can fill in.
	pattern *regexp.Regexp
	windows string   // one more pattern, on that system
	in      []string // the keys in which variables count; nil for all

	env       string   // the key of an entry's variables, if not env
	forward   string   // the value that hands the variable %s on in env
	list      string   // or else the key that lists the names to hand on
	workspace string   // the value that gives the open folder, if the app starts servers elsewhere
	withheld  []string // variables that the app never sends to a remote server
}

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }

// given are variables that every app sets for a server by itself.
var given = []string{"HOME", "PATH", "CLAUDE_PROJECT_DIR"}

// expanded are the keys of an entry in which config.json fills variables in.
var expanded = []string{"command", "args", "env", "environment", "envFile", "cwd", "url", "serverUrl", "httpUrl", "headers", "http_headers", "oauth", "auth"}

// respell rewrites the variables under one key of an entry, and protects what the app took literally.
func (m *Machine) respell(e *entry, key string, v any) any {
	if !slices.Contains(expanded, key) {
		return v
	}
	n := e.section.variables()
	pattern := n.pattern
	switch {
	case n.in != nil && !slices.Contains(n.in, key):
		pattern = nil
	case n.windows != "" && m.OS == "windows" && key == "env":
		pattern = anyOf(pattern.String(), n.windows)
	}
	return value.Map(v, func(leaf any) any {
		text, ok := leaf.(string)
		if !ok {
			return leaf
		}
		var out strings.Builder
		for pattern != nil {
			at := pattern.FindStringIndex(text)
			if at == nil {
				break
			}
			out.WriteString(config.Quote(text[:at[0]]) + e.variable(key, pattern, text[at[0]:at[1]]))
			text = text[at[1]:]
		}
		return out.String() + config.Quote(text)
	})
}

// variable returns config.json's spelling of one variable.
func (e *entry) variable(key string, pattern *regexp.Regexp, written string) string {
	s := e.section
	found := groups(pattern, written)
	switch name, editor := found["name"], found["editor"]; {
	case name == "" && editor == "":
		e.stay("only " + s.app.title + " can fill in " + written)
		return written
	case s.project != "" && editor == "workspaceFolderBasename":
		return config.Quote(filepath.Base(s.project))
	case s.project != "" && (strings.HasPrefix(editor, "workspace") || name == "CLAUDE_PROJECT_DIR"):
		return config.Quote(s.project)
	case editor != "":
		return written
	case (key == "url" || key == "headers") && slices.Contains(s.variables().withheld, name):
		e.stay(s.app.title + " withholds " + name + " from remote servers, and mcpdelta would send it")
	}
	return "${" + found["name"] + found["fallback"] + "}"
}

// groups returns the named groups of the first match that are not empty, or nil for no match.
func groups(pattern *regexp.Regexp, text string) map[string]string {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	found := map[string]string{}
	for i, name := range pattern.SubexpNames() {
		if name != "" && match[i] != "" {
			found[name] = match[i]
		}
	}
	return found
}

func (n *notation) envKey() string { return cmp.Or(n.env, "env") }

// listedName returns the variable in an item of a notation's list: a name, or { name }.
func listedName(item any) string {
	name, _ := item.(string)
	return cmp.Or(name, objectAt(item, nil).Str("name"))
}

// handOn makes an own entry pass a variable to mcpdelta, unless it does
// already. It reports false if the app has no way to.
func (n *notation) handOn(own *value.Object, name string) bool {
	switch {
	case slices.Contains(given, name), own.Obj(n.envKey()).Has(name):
	case n.list != "":
		if !slices.ContainsFunc(own.List(n.list), func(item any) bool { return listedName(item) == name }) {
			own.Set(n.list, append(own.List(n.list), name))
		}
	case n.forward != "":
		own.SetAt([]string{n.envKey(), name}, fmt.Sprintf(n.forward, name))
	default:
		return false
	}
	return true
}
