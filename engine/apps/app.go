// Package apps moves MCP servers out of AI apps' config files and back, and
// checks the whole set-up.
//
// A section is one list of servers in one of an app's files, and an entry is
// one server in it. Switching turns each entry into a connector in config.json,
// and leaves the own entry in its place: the one that starts mcpdelta serve. A
// viewer is the name under which that process asks for connectors: the app's,
// with a profile after a slash where the app keeps several apart.
//
// The files are people's own, so the package promises that:
//
//   - no byte changes outside the entries concerned, and every edit is parsed
//     again and compared before it is written;
//   - an app sees no server and no tool that its files hid from it, and is asked
//     about every call that they had it ask about;
//   - an entry that might not work as a connector stays, with the reason;
//   - a crash loses nothing. Switching writes the backups and the record, then
//     the connectors, then the apps' files, and going back does the reverse, so
//     every server is always in one place at least. Either can be run again.
//
// What differs between apps is data, in facts.go and restrictions.go.
package apps

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// An app is what is known of one AI app.
type app struct {
	name, title string
	// places are in rising order: of two entries with one name, the later counts.
	places    []place
	rules     []rule
	lists     []allowList
	prefix    string // goes before a tool's name in its rules; %s stands for the server's
	variables notation
	timeout   time.Duration    // the unit of an entry's timeout; 0 if the app has no such key
	untyped   config.Transport // how a url with no type is reached, if not by trying both ways
	ignores   []string         // keys that have no effect in the app, and would have one here
	inherits  []string         // switches that the own entry gets from any entry that moves
	caveat    string           // what the user should know before switching
	unseen    string           // where else a person can restrict a server, which cannot be read

	plugins     func(sc *scanner, projects []string) []plugin
	pluginRules []rule // their paths are within a plugin's folder

	merges      bool // two entries with one name are merged key by key
	allowMayWin bool // an allow rule can make an exception to a denial
	oneLine     bool // command is a list, with the arguments in it
}

// A place is where an app may keep a section.
type place struct {
	// paths are alternatives: the first that matches a file is used. See Machine.find.
	paths []string
	// key leads to the section. A * stands for each project's folder.
	key []string
	on  []string // the systems it exists on; nil for all
	// main marks where an app that has no server to move gets its own entry.
	main bool

	// profile takes, from a file's path, the name of the profile that the file belongs to.
	profile   *regexp.Regexp
	ownName   string            // the own entry's name, if not mcpdelta
	ownKeys   *value.Object     // what the app wants in the own entry, before the command
	variables *notation         // if not the app's
	renames   map[string]string // keys of an entry, and their names in config.json
	admits    *admission
	// trusts, if not nil, reports whether the app has been told to start an entry.
	trusts func(*scanner, *entry) bool
}

// Names returns the apps' names.
func Names() []string {
	names := make([]string, len(known))
	for i, a := range known {
		names[i] = a.name
	}
	return names
}

// choose returns the apps of those names, in the usual order, or all for none.
func choose(names []string) ([]*app, error) {
	if len(names) == 0 {
		return known, nil
	}
	wanted := map[*app]bool{}
	for _, name := range names {
		i := slices.IndexFunc(known, func(a *app) bool {
			return value.Fold(name) == value.Fold(a.name) || value.Fold(name) == value.Fold(a.title)
		})
		if i < 0 {
			fix := "the apps are " + strings.Join(Names(), ", ")
			if near, ok := value.Nearest(name, Names()); ok {
				fix = "did you mean " + near + "?"
			}
			return nil, value.Problem{What: "no app « " + name + " »", Fix: fix}
		}
		wanted[known[i]] = true
	}
	return slices.DeleteFunc(slices.Clone(known), func(a *app) bool { return !wanted[a] }), nil
}

// appOf returns the app that a viewer belongs to, or nil.
func appOf(viewer string) *app {
	name, _, _ := strings.Cut(viewer, "/")
	if i := slices.IndexFunc(known, func(a *app) bool { return a.name == name }); i >= 0 {
		return known[i]
	}
	return nil
}

// Title returns an app's name as people know it, or the name itself for any other.
func Title(name string) string {
	if a := appOf(name); a != nil {
		return a.title + strings.TrimPrefix(name, a.name)
	}
	return name
}

// Viewer returns the name under which a profile of an app asks for connectors.
func Viewer(app, profile string) string {
	if profile == "" {
		return app
	}
	return app + "/" + profile
}
