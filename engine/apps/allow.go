package apps

import (
	"cmp"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// An allowList is a setting that names the only servers that an app uses. A
// server that it leaves out stays off, and it must gain the own entry.
type allowList struct {
	path string
	key  []string // a * stands for each project's folder
	// detailed marks a list of { serverName }, { serverCommand } and { serverUrl }, in place of names.
	detailed bool
	// joined marks a list that adds to those of its name in other files. Otherwise each must admit a server.
	joined bool
	// emptyIsUnset marks a list that admits every server while it has no item.
	emptyIsUnset bool
	// projectFiles marks a list of the servers in a project's file that a person has agreed to.
	projectFiles bool
}

// An allowed is one allow list as a file has it.
type allowed struct {
	*allowList
	source
	at    []string
	items []selector
}

func (sc *scanner) readAllowLists(a *app, projects []string) (lists []*allowed) {
	for i := range a.lists {
		list := &a.lists[i]
		for _, from := range sc.sourcesAt(projects, list.path) {
			root := sc.read(from.file).root // a rule on the same file reports its error
			for _, at := range expand(root, list.key, from.project) {
				setting, _ := value.At(root, at.key...)
				if items, set := list.itemsOf(setting); set {
					lists = append(lists, &allowed{list, from.in(at.project), at.key, items})
				}
			}
		}
	}
	return lists
}

func (list *allowList) itemsOf(setting any) (items []selector, set bool) {
	switch setting := setting.(type) {
	case bool: // a switch that admits them all
		return []selector{{}}, setting
	case *value.Object:
		for _, name := range setting.Keys() {
			items = append(items, selector{server: name})
		}
		return items, true
	case []any:
		for _, v := range serverItems(denies)(setting) {
			items = append(items, v.selector)
		}
		return items, len(setting) > 0 || !list.emptyIsUnset
	}
	return nil, false
}

// admits reports whether the items let the app use a server. Once one of them
// gives a command line or an address, a name is not enough for a server of that kind.
func admits(items []selector, c candidate) bool {
	exact := func(item selector) bool { return item.command != nil }
	if c.server.URL != "" {
		exact = func(item selector) bool { return item.url != "" }
	}
	byName := !slices.ContainsFunc(items, exact)
	return slices.ContainsFunc(items, func(item selector) bool { return (byName || exact(item)) && item.coversServer(c) })
}

// lets reports whether a list admits a server, with the help of the lists that are joined to it.
func (l *allowed) lets(c candidate, all []*allowed) bool {
	items := l.items
	for _, other := range all {
		inForce := other.project == "" || other.project == l.project
		joins := l.joined && other.joined && other.projectFiles == l.projectFiles
		if joins && inForce {
			items = slices.Concat(items, other.items)
		}
	}
	return admits(items, c)
}

// judgeByLists applies the section's allow lists to one entry.
func (m *Machine) judgeByLists(e *entry) {
	s, c := e.section, e.candidate()
	somewhere := slices.ContainsFunc(s.lists, func(l *allowed) bool { return admits(l.items, c) })
	for _, l := range s.lists {
		switch {
		case l.lets(c, s.lists):
			if why := m.cannotGain(l, s); why != "" {
				e.stay("the allow list in " + m.short(l.file) + " lacks " + s.ownName() + ", and " + why)
			}
		case e.rejected:
		case l.admin:
			e.stay(m.whose(l.source) + " does not allow it")
		case l.projectFiles:
			e.stay("you have not agreed to it in " + s.app.title + " yet")
		case !l.governs(s):
			m.except(e, l.project)
		case !somewhere:
			e.Disabled = true
		case !l.joined || s.project == "":
			e.stay("the allow list in " + m.short(l.file) + " leaves it out, and another has it")
		}
	}
}

// cannotGain says why a list that lacks the section's own entry cannot be given it, or returns "".
func (m *Machine) cannotGain(l *allowed, s *section) string {
	switch {
	case l.lets(m.ownCandidate(s), s.lists):
	case l.admin:
		return "only an administrator can add it"
	case checkWritable(l.file) != nil:
		return "is read-only"
	case l.inProjectFile() && !m.shared && tracked(l.file):
		return "git tracks that file → to change it all the same, add --shared"
	}
	return ""
}

func (l *allowed) inProjectFile() bool { return l.project != "" && !slices.Contains(l.key, "*") }

// gains returns the changes that add the section's own entry to the lists that lack it.
func (w *switching) gains(s *section, own *value.Object) (changes []*change) {
	c := candidate{name: s.ownName(), server: config.ParseServer(s.ownName(), own)}
	for _, l := range s.lists {
		if l.lets(c, s.lists) || w.cannotGain(l, s) != "" || l.admin {
			continue
		}
		var item any = c.name
		name := c.name
		if l.detailed {
			item = value.Of("serverName", c.name)
			if slices.ContainsFunc(l.items, func(item selector) bool { return item.command != nil }) {
				item = value.Of("serverCommand", append([]string{c.server.Command}, c.server.Args...))
			}
			name = string(value.Marshal(item))
		}
		l.items = append(l.items, serverItems(denies)([]any{item})[0].selector)
		changes = append(changes, &change{
			edit:    edit{Admitted: member(l.at, name)},
			section: &section{app: s.app, path: l.file, viewers: s.viewers},
			item:    item,
			report: &Section{
				App: s.app.name, File: l.file, Servers: []*Outcome{},
				Entry: c.name + " in the allow list " + strings.Join(l.key[slices.Index(l.key, "*")+1:], "."),
			},
		})
	}
	return changes
}

// An admission is an agent's list, beside its section, of the only servers and
// tools that it uses. An item is the prefix and a server's name, then perhaps a slash and one tool.
type admission struct {
	key    []string
	prefix string
}

// admitted returns the items of the section's admission list, or nil if the app uses every server.
func (s *section) admitted() []string {
	if s.place.admits == nil {
		return nil
	}
	list, _ := value.At(s.root, s.place.admits.key...)
	if items := stringsOf(list); !slices.Contains(items, "*") {
		return items
	}
	return nil
}

// admit switches off the servers and tools that the section's admission list leaves out.
func (s *section) admit() {
	items := s.admitted()
	if items == nil {
		return
	}
	for _, e := range s.entries {
		var tools []string
		for _, item := range items {
			if server, tool, _ := strings.Cut(item, "/"); server == s.place.admits.prefix+e.Name {
				tools = append(tools, cmp.Or(tool, "*"))
			}
		}
		switch {
		case tools == nil:
			e.Disabled = true
		case !slices.Contains(tools, "*"):
			e.limits.EnabledTools = tools
		}
	}
}
