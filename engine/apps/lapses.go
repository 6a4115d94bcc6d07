package apps

import (
	"context"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/connector"
)

// A lapse is a restriction in an app's settings on a server that the app now
// reaches through mcpdelta, where nothing enforces it.
type lapse struct {
	*entry // as if it were still in the section, with the rules applied
	target *target
	what   string
}

// carriable reports whether switching can add the restriction to the connector, for this app alone.
func (l lapse) carriable() bool {
	_, listed := l.target.Apps[l.section.viewers[0]]
	return listed && l.Action != Stays
}

// lapses holds the app's rules against the connectors that the section gives it, or would once it is switched.
func (m *Machine) lapses(ctx context.Context, s *section, ts targets, rec *record) (found []lapse) {
	if s.elsewhere || len(s.verdicts) == 0 {
		return nil
	}
	if m.otherHome(s) != "" || m.blocksOwn(s) != "" { // the app gets none of these connectors
		return nil
	}
	pool := connector.NewPool(m.Home, connector.Options{Dir: m.Dir})
	defer pool.Close()
	for _, t := range ts {
		if t.Disabled || t.Problem != nil || !s.gives(t.Server) {
			continue
		}
		for _, name := range union(rec.namesOf(t.Name, s), s.namesOf(t)) {
			e := &entry{Outcome: Outcome{Name: name, Action: Moves}, section: s, launch: launchOf(t.Server)}
			m.judge(e)
			var tools []string
			if len(e.verdicts) > 0 {
				tools = toolsOf(ctx, pool, t.Name)
			}
			m.fit(e, tools)
			if what := m.unenforced(e, t.Server, tools); what != "" {
				found = append(found, lapse{e, t, what})
			}
		}
	}
	return found
}

// gives reports whether the app gets a connector through this section, and not already through one for all projects.
func (s *section) gives(c config.Server) bool {
	_, everywhere := c.ForApp(s.viewers[0])
	return s.sees(c) && (s.project == "" || !everywhere)
}

// toolsOf returns nil for a connector that does not answer, which is reported apart.
func toolsOf(ctx context.Context, pool *connector.Pool, name string) []string {
	c, err := pool.Get(name)
	if err != nil {
		return nil
	}
	listing, err := c.Tools(ctx)
	if err != nil {
		return nil
	}
	return listing.Names
}

// namesOf returns the names under which the section's app knew a connector.
func (rec *record) namesOf(connector string, s *section) (names []string) {
	for _, st := range rec.Steps {
		for _, e := range st.Edits {
			for _, name := range sortedKeys(e.Moved) {
				if e.Moved[name] == connector && slices.Contains(st.Viewers, s.viewers[0]) {
					names = union(names, []string{name})
				}
			}
		}
	}
	if names == nil {
		return []string{connector}
	}
	return names
}

// namesOf returns the section's entries that are the same server as a connector which every app sees.
func (s *section) namesOf(t *target) (names []string) {
	for _, e := range s.entries {
		if t.Apps == nil && e.launch != nil && identity(e.launch) == t.identity {
			names = append(names, e.Name)
		}
	}
	return names
}

// wouldExpose says why a section must not get its first own entry, or returns "".
// That entry also gives the app the connectors that are there already.
func (m *Machine) wouldExpose(ctx context.Context, s *section, ts targets, rec *record) string {
	if s.own != "" || len(s.entries) == 0 && s.project != "" {
		return ""
	}
	expose := func(connector, what string) string {
		return "with mcpdelta the app would also get the connector " + connector + ", but " + what + " → limit that connector in config.json"
	}
	for _, l := range m.lapses(ctx, s, ts, rec) {
		if !l.carriable() {
			return expose(l.target.Name, l.what)
		}
	}
	for _, e := range s.entries {
		if e.exceeds != "" && !e.Disabled {
			return expose(e.exceeds, "its entry "+e.Name+" restricts that server")
		}
	}
	return ""
}

// unenforced says what the app's rules forbid an entry that the connector lets the app do, or returns "".
func (m *Machine) unenforced(e *entry, c config.Server, tools []string) string {
	if e.Action == Stays {
		return e.Reason
	}
	rules := "the rules in " + few(e.limitedBy)
	if e.Disabled {
		return rules + " turn it off"
	}
	viewer := e.section.viewers[0]
	var lacks []string
	for _, project := range e.limits.ExceptProjects {
		if _, seen := c.ForApp(viewer, project); seen {
			lacks = append(lacks, "turn it off in "+m.short(project))
		}
	}
	c, _ = c.ForApp(viewer)
	if tools == nil {
		tools = slices.Concat(e.limits.DisabledTools, e.limits.AskTools)
	}
	for _, tool := range tools {
		switch {
		case !c.Offers(tool):
		case config.Matches(e.limits.DisabledTools, tool), e.limits.EnabledTools != nil && !config.Matches(e.limits.EnabledTools, tool):
			lacks = append(lacks, "deny "+tool)
		case config.Matches(e.limits.AskTools, tool) && !c.Asks(tool):
			lacks = append(lacks, "ask before "+tool)
		}
	}
	if lacks == nil {
		return ""
	}
	return rules + " " + strings.Join(lacks, ", ")
}

// carryLapses adds to the connectors what the apps have come to restrict since they were switched.
func (w *switching) carryLapses(ctx context.Context, sections []*section, rec *record) {
	for _, s := range sections {
		if s.own == "" {
			continue
		}
		for _, l := range w.lapses(ctx, s, w.targets, rec) {
			if !l.carriable() {
				w.notes = union(w.notes, []string{s.app.title + ": " + l.problem() + " → " + l.fix()})
				continue
			}
			limits := l.target.Apps[s.viewers[0]]
			limits.Disabled = limits.Disabled || l.Disabled
			limits.DisabledTools = union(limits.DisabledTools, l.limits.DisabledTools)
			limits.AskTools = union(limits.AskTools, l.limits.AskTools)
			limits.ExceptProjects = union(limits.ExceptProjects, l.limits.ExceptProjects)
			l.target.Apps[s.viewers[0]] = limits
			l.target.changed = true
			w.carried = append(w.carried, s.app.title+" · "+l.Name+": "+l.what+", and now so does the connector "+l.target.Name)
		}
	}
}

func (l lapse) problem() string {
	return "a restriction on " + l.Name + " does not hold through mcpdelta: " + l.what
}

func (l lapse) fix() string {
	app := l.section.app.name
	switch {
	case l.carriable():
		return "mcpdelta switch " + app + " carries it over"
	case l.target.Apps == nil:
		return "restrict the connector " + l.target.Name + " in config.json, or give it apps without " + app
	}
	return "mcpdelta switch " + app + " --back, then switch again: the server then stays in the app"
}
