package apps

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// An app's rules name servers and tools. Once a server has moved, the app sees
// only the own entry, and those rules no longer reach it. So each is either
// carried into the connector's limits, or keeps its server in the app.
//
// That takes two steps. judge settles what concerns a whole server, before it is
// started. fit settles the rest, once its tools are known.

// A rule is a setting outside an entry that concerns servers.
type rule struct {
	path string
	key  []string // a * stands for each project's folder
	read reader
	// follows, if not nil, finds the files that the setting names, which read is given too.
	follows func(m *Machine, paths []string, from source) []string
	// asText marks a file that is no object of settings: read is given its text.
	asText bool
	// isManifest marks a plugin's manifest, for which its marketplace may speak.
	isManifest bool
}

// A reader returns what a setting says. See readers.go.
type reader func(setting any) []verdict

// A verdict is one thing that a rule says.
type verdict struct {
	selector
	does   effect
	within string // the profile or agent that it is confined to, or ""
	source
}

// A source is where a setting was found.
type source struct {
	file, project string
	admin         bool   // only an administrator may change it
	plugin        string // the folder of the plugin that brings it, or ""
}

func (from source) in(project string) source {
	from.project = project
	return from
}

// An effect is what a verdict does to the tools that it selects.
type effect int

const (
	denies     effect = iota // turns the server or the tool off
	asks                     // has a person confirm each call
	allows                   // spares a person the app's question
	rejects                  // keeps the entry in a project's file from being read at all
	picks                    // lets an agent use it, and would not if a server of another file moved
	needs                    // relies on the server's name in some other way
	weighs                   // decides call by call, as a hook does
	watches                  // sees each call, and can go on doing so if it sees the own entry's
	unreadable               // the file of rules cannot be read; within says why
)

// readRules gives each section the app's rules that may concern its entries, and applies them.
func (sc *scanner) readRules(a *app, projects []string, sections []*section) {
	verdicts := sc.pluginVerdicts(a, projects)
	for _, r := range a.rules {
		for _, from := range sc.sourcesAt(projects, r.path) {
			verdicts = append(verdicts, sc.verdicts(r, from)...)
		}
	}
	// Most permissions are about the app's own tools, and a user may have thousands.
	lead, _, _ := strings.Cut(a.prefix, "%s")
	verdicts = slices.DeleteFunc(verdicts, func(v verdict) bool { return v.qualified != "" && remainders(v.qualified, lead) == nil })
	lists := sc.readAllowLists(a, projects)
	rejections := slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return v.does != rejects })
	for _, s := range sections {
		if s.project != "" && s.isBlank() {
			continue // an app lists every folder that it was ever started in
		}
		relevant := verdicts
		if s.elsewhere {
			relevant = rejections // its entries stay in any case, and only these keep them from overriding others
		}
		s.verdicts = slices.DeleteFunc(slices.Clone(relevant), func(v verdict) bool { return !sc.reaches(v.source, s) })
		s.lists = slices.DeleteFunc(slices.Clone(lists), func(l *allowed) bool {
			return !sc.reaches(l.source, s) || l.projectFiles && !s.inProjectFile()
		})
		s.admit()
		for _, e := range s.entries {
			sc.checkTrust(e)
			sc.judge(e)
			sc.judgeByLists(e)
		}
	}
}

func (sc *scanner) reaches(from source, s *section) bool {
	return from.project == "" || s.project == "" || sc.realPath(from.project) == s.realProject
}

// governs reports whether the setting holds wherever the section's servers are seen.
func (from source) governs(s *section) bool { return from.project == "" || s.project != "" }

func (sc *scanner) verdicts(r rule, from source) (verdicts []verdict) {
	read := sc.read
	if r.asText {
		read = readText
	}
	c := read(from.file)
	if c.err != nil {
		return []verdict{{does: unreadable, within: c.err.Error(), source: from}}
	}
	for _, at := range expand(c.root, r.key, from.project) {
		setting, _ := value.At(c.root, at.key...)
		verdicts = append(verdicts, sc.verdictsOn(setting, r, from.in(at.project))...)
	}
	return verdicts
}

func (sc *scanner) verdictsOn(setting any, r rule, from source) (verdicts []verdict) {
	for _, v := range r.read(setting) {
		v.source = from
		verdicts = append(verdicts, v)
	}
	if r.follows == nil {
		return verdicts
	}
	for _, file := range r.follows(sc.Machine, stringsOf(itemsIn(setting)), from) {
		from.file = file
		verdicts = append(verdicts, sc.verdicts(rule{read: r.read}, from)...)
	}
	return verdicts
}

// policyFiles returns the TOML files at the paths, and in the folders among them.
func policyFiles(m *Machine, paths []string, _ source) (files []string) {
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, "~"); ok {
			path = filepath.Join(m.User, rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(m.Dir, path)
		}
		if filepath.Ext(path) == ".toml" {
			files = append(files, glob(path, "")...)
		} else {
			files = append(files, glob(path, "*.toml")...)
		}
	}
	return files
}

// whose names a rule by its place.
func (m *Machine) whose(from source) string {
	switch {
	case from.admin:
		return "an administrator's rule in " + from.file
	case from.plugin != "":
		return "a plugin's rule in " + m.short(from.file)
	}
	return "a rule in " + m.short(from.file)
}

// judge applies the verdicts on an entry's whole server, and keeps those on its tools for fit.
func (m *Machine) judge(e *entry) {
	s, c := e.section, e.candidate()
	for _, v := range s.verdicts {
		patterns := v.patterns(c)
		if patterns == nil || m.outlasts(v, e) {
			continue
		}
		switch v.does {
		case unreadable:
			if v.governs(s) || slices.Contains(m.projects(), v.project) {
				e.stay("what the app denies it cannot be read: " + v.within)
			}
		case rejects:
			if s.inProjectFile() {
				e.Disabled = true
				e.rejected = true
			}
		case picks:
			if v.file != s.path && s.place.profile == nil {
				e.stay("a list in " + m.short(v.file) + " picks servers by name, and would lose this one")
			}
		case needs:
			if v.names(c) {
				e.stay(m.whose(v.source) + " relies on its name")
			}
		case denies:
			if slices.Contains(patterns, "*") {
				m.deny(e, v)
				break
			}
			fallthrough
		default:
			e.verdicts = append(e.verdicts, v)
		}
	}
}

// outlasts reports whether a verdict goes on doing its work after the switch,
// because it covers the own entry just as it did this one.
func (m *Machine) outlasts(v verdict, e *entry) bool {
	if len(v.hits(m.ownCandidate(e.section), ownTools)) < len(ownTools) {
		return false
	}
	switch v.does {
	case asks, watches, allows:
		return true
	case denies:
		return v.within != "" && !e.excepted(v)
	case weighs:
		return strings.Contains(v.matcher, product) // whoever wrote it knows what those calls are
	}
	return false
}

// deny applies a denial of a whole server.
func (m *Machine) deny(e *entry, v verdict) {
	switch {
	case !m.accept(e, v):
	case v.within != "":
		e.stay(m.whose(v.source) + " denies it in " + v.within + " alone, which mcpdelta cannot tell from the others")
	case v.governs(e.section):
		e.Disabled = true
	default:
		m.except(e, v.project)
	}
}

// accept reports whether config.json can stand in for a verdict on an entry. If not, the entry stays.
func (m *Machine) accept(e *entry, v verdict) bool {
	switch {
	case v.admin:
		e.stay(m.whose(v.source) + " restricts it, and would no longer apply")
	case v.does == denies && e.excepted(v):
		e.stay(m.whose(v.source) + " denies what another allows, and only the app knows which of them counts when")
	default:
		e.limitedBy = union(e.limitedBy, []string{m.short(v.file)})
		return true
	}
	return false
}

// excepted reports whether the app may let an allow rule make an exception to a denial.
func (e *entry) excepted(denial verdict) bool {
	c := e.candidate()
	denied := denial.patterns(c)
	return e.section.app.allowMayWin && slices.ContainsFunc(e.section.verdicts, func(v verdict) bool {
		narrower := func(pattern string) bool { return config.Matches(denied, pattern) }
		singlesOut := v.names(c) || v.tool != ""
		return v.does == allows && singlesOut && slices.ContainsFunc(v.patterns(c), narrower)
	})
}

// fit applies the verdicts on single tools, given all the tools that the server has.
func (m *Machine) fit(e *entry, tools []string) {
	c := e.candidate()
	for _, v := range e.verdicts {
		hits := v.hits(c, tools)
		if len(hits) == 0 && !v.names(c) {
			continue
		}
		switch v.does {
		case allows:
			e.allowedBy = union(e.allowedBy, []string{m.short(v.file)})
		case weighs, watches:
			e.stay(m.whose(v.source) + " looks at its calls one by one, and would see only mcpdelta's")
		case denies:
			m.carry(e, v, &e.limits.DisabledTools, hits, "is denied")
		case asks:
			m.carry(e, v, &e.limits.AskTools, hits, "asks")
		}
	}
	if err := (config.Server{Name: e.Name, Limits: e.limits}).CheckTools(tools); err != nil {
		e.stay("what the app says of it cannot be applied as written: " + aboutIt(e.Name, err))
	}
}

// carry adds a verdict's tools to one of the entry's lists. A pattern is kept, for the tools still to come.
func (m *Machine) carry(e *entry, v verdict, list *[]string, hits []string, words string) {
	if !m.accept(e, v) {
		return
	}
	patterns := v.patterns(e.candidate())
	if len(hits) > 0 {
		patterns = slices.DeleteFunc(patterns, func(pattern string) bool {
			return !slices.ContainsFunc(hits, func(tool string) bool { return config.Matches([]string{pattern}, tool) })
		})
	}
	respelt := slices.DeleteFunc(hits, func(tool string) bool { return config.Matches(patterns, tool) })
	patterns = union(patterns, respelt)
	*list = union(*list, patterns)
	if v.within != "" || !v.governs(e.section) {
		e.note(strings.Join(patterns, ", ") + " " + words + " in " + cmp.Or(v.within, m.short(v.project)) + ", and that will hold everywhere in the app")
	}
}

// except hides an entry's server from one project.
func (m *Machine) except(e *entry, project string) {
	if config.Within(project, m.User) {
		e.stay("it is turned off or overridden in " + project + " alone, and mcpdelta would hide it in every folder below")
	}
	e.limits.ExceptProjects = union(e.limits.ExceptProjects, []string{project})
}

// checkTrust leaves alone a project's entry that its app has not been told to trust.
func (sc *scanner) checkTrust(e *entry) {
	if trusts := e.section.place.trusts; trusts != nil && !trusts(sc, e) {
		e.stay(e.section.app.title + " has not been told to trust it in this project, and so does not start it")
	}
}
