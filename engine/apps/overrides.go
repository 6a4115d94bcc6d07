package apps

import "path/filepath"

// An override is two entries with one name, of which the app uses the upper, or the two merged.
type override struct{ upper, lower *entry }

func overrides(sections []*section) (pairs []override) {
	below := map[string][]*entry{} // by name
	for _, s := range sections {
		for _, upper := range s.entries {
			for _, lower := range below[upper.Name] {
				if !upper.rejected && s.covers(lower.section) {
					pairs = append(pairs, override{upper, lower})
				}
			}
			below[upper.Name] = append(below[upper.Name], upper)
		}
	}
	return pairs
}

// covers reports whether the section's entries take the place of those below with the same names.
func (s *section) covers(below *section) bool {
	switch {
	case s.viewers[0] != below.viewers[0]:
		return false
	case s.project == "":
		return s.app.merges
	}
	rest, err := filepath.Rel(below.realProject, s.realProject)
	return below.project == "" || err == nil && filepath.IsLocal(rest)
}

// keepOverrides makes sure that no overridden entry comes to light once entries have moved.
func (m *Machine) keepOverrides(sections []*section) {
	pairs := overrides(sections)
	for _, p := range pairs {
		if p.upper.launch == nil || p.upper.section.app.merges {
			p.lower.stay("an entry in " + m.short(p.upper.section.path) + " builds on it")
		} else {
			m.except(p.lower, p.upper.section.project)
		}
	}
	for _, p := range pairs {
		if p.lower.Action == Stays {
			p.upper.stay("it overrides the entry of that name in " + m.short(p.lower.section.path) + ", which stays")
		}
	}
}
