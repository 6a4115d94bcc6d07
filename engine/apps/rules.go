package apps

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A verdict is what one text under a rule says of a server.
type verdict struct {
	file, project string // where it was found
	server, tool  string // "*" for all
	does          effect
}

// applyRules carries over what the app's settings say about servers by name.
func (sc *scanner) applyRules(a *app, projects []string, sections []*section) {
	var entries []*entry
	for _, s := range sections {
		s.admit()
		entries = append(entries, s.entries...)
	}
	for _, r := range a.rules {
		for _, project := range projects {
			for _, file := range sc.find(r.path, project) {
				c := sc.read(file)
				verdicts := r.verdicts(c.root, file, project)
				for _, e := range entries {
					if c.err != nil && (project == "" || e.section.project == project) {
						e.stay("what the app denies it cannot be read: " + c.err.Error())
					}
					for _, v := range verdicts {
						sc.obey(e, v)
					}
				}
			}
		}
	}
}

func (r rule) verdicts(root any, file, project string) (verdicts []verdict) {
	for _, at := range expand(root, r.key, project) {
		v, _ := value.At(root, at.key...)
		texts := stringsOf(v)
		for key, setting := range r.when.All() {
			for text, item := range objectAt(root, at.key).All() {
				if found, _ := value.At(item, key); value.Equal(found, setting) {
					texts = append(texts, text)
				}
			}
		}
		for _, text := range texts {
			if found := groups(r.text, text); found != nil {
				verdicts = append(verdicts, verdict{file, at.project, cmp.Or(found["server"], "*"), cmp.Or(found["tool"], "*"), r.does})
			}
		}
	}
	return verdicts
}

func (m *Machine) obey(e *entry, v verdict) {
	s := e.section
	// Apps respell a server's name in a permission, so punctuation is left out of the comparison.
	named, _ := path.Match(v.server, e.Name) // a malformed pattern is a plain name
	named = named || v.server == "*" || value.Fold(v.server) == value.Fold(e.Name)
	if !named || v.project != "" && s.project != "" && config.RealPath(v.project) != config.RealPath(s.project) {
		return
	}
	wholly := v.project == "" || s.project != ""
	switch {
	case v.does == rejects:
		if s.inProjectFile() {
			e.Disabled, e.rejected = true, true
		}
	case v.does == picks:
		if v.file != s.path && s.place.profile == nil {
			e.stay("a list in " + m.short(v.file) + " picks servers by name, and would lose this one")
		}
	case v.tool != "*":
		e.limits.DisabledTools = union(e.limits.DisabledTools, []string{v.tool})
		if !wholly {
			e.note(v.tool + " is denied in " + m.short(v.project) + ", and will be in every project")
		}
	case wholly:
		e.Disabled = true
	default:
		m.except(e, v.project)
	}
}

// except hides an entry's server from one project.
func (m *Machine) except(e *entry, project string) {
	if config.Within(project, m.User) {
		e.stay("it is turned off or overridden in " + project + " alone, and mcpdelta would hide it in every folder below")
	}
	e.limits.ExceptProjects = union(e.limits.ExceptProjects, []string{project})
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

// overrides lists the pairs of entries with one name of which an app uses only the upper.
func overrides(sections []*section) (pairs []override) {
	for i, s := range sections {
		for _, above := range sections[i+1:] {
			if above.project == "" || above.viewers[0] != s.viewers[0] || s.project != "" && !config.Within(s.project, above.project) {
				continue
			}
			for _, lower := range s.entries {
				if j := slices.IndexFunc(above.entries, func(e *entry) bool { return e.Name == lower.Name && !e.rejected }); j >= 0 {
					pairs = append(pairs, override{upper: above.entries[j], lower: lower})
				}
			}
		}
	}
	return pairs
}

type override struct{ upper, lower *entry }

// keepOverrides makes sure that no overridden entry comes to light once entries have moved.
func (m *Machine) keepOverrides(sections []*section) {
	pairs := overrides(sections)
	for _, p := range pairs {
		if p.upper.launch == nil {
			p.lower.stay("an entry in " + m.short(p.upper.section.path) + " builds on it")
		}
		m.except(p.lower, p.upper.section.project)
	}
	for _, p := range pairs {
		if p.lower.Action == Stays {
			p.upper.stay("it overrides the entry of that name in " + m.short(p.lower.section.path) + ", which stays")
		}
	}
}
