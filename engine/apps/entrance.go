package apps

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"

	"mcpdelta/engine/value"
)

// withEntrance returns the sections with one of the app's marked as its
// entrance, if there are connectors for the app that it would otherwise not reach.
func (w *switching) withEntrance(ctx context.Context, a *app, sections []*section, rec *record) []*section {
	var found *section
	for _, s := range sections {
		if s.project != "" || !slices.Contains(s.viewers, a.name) {
			continue
		}
		if s.own != "" || s.problem != nil || slices.ContainsFunc(s.entries, func(e *entry) bool { return e.Action == Moves }) {
			return sections
		}
		if s.place.main && found == nil {
			found = s
		}
	}
	if found == nil {
		found = w.newSection(a)
		if found == nil {
			w.notes = append(w.notes, "No folder of "+a.title+" was found. If it is installed, start it once, and run this again.")
			return sections
		}
		sc := w.scanner()
		sc.readRules(a, sc.projectsOf(a), []*section{found})
		found.shut = cmp.Or(w.blocksOwn(found), w.wouldExpose(ctx, found, w.targets, rec))
		sections = append(sections, found)
	}
	if found.shut != "" {
		w.notes = append(w.notes, a.title+" gets no entry: "+found.shut)
		return sections
	}
	if slices.ContainsFunc(w.targets, func(t *target) bool { return !t.Disabled && found.sees(t.Server) }) {
		found.entrance, found.problem = true, w.checkEditable(found)
	}
	return sections
}

// newSection returns the section of a file that the app would read but has not
// made yet, or nil if the folder for it is missing too.
func (m *Machine) newSection(a *app) *section {
	for i := range a.places {
		p := &a.places[i]
		for _, file := range p.paths {
			if folders := m.find(path.Dir(file), ""); p.main && p.existsOn(m.OS) && len(folders) > 0 {
				return &section{
					app: a, place: p, path: filepath.Join(folders[0], path.Base(file)), key: p.key,
					viewers: []string{a.name}, root: &value.Object{},
				}
			}
		}
	}
	return nil
}
