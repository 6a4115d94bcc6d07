package apps

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"mcpdelta/engine/config"
	"mcpdelta/engine/connector"
)

// A withdrawal is what leaves config.json and the record once files are back.
type withdrawal struct {
	steps    []*step
	narrowed map[string]map[string]config.Limits // by connector, the apps that still have it
	removed  []string
	edited   []string // connectors that would be removed, had the user not changed them
}

// withdrawal works it out. An app with a file that could not be put back keeps all its connectors.
func (rec *record) withdrawal(files []*restoring, cfg *config.Config) withdrawal {
	w := withdrawal{narrowed: map[string]map[string]config.Limits{}}
	for _, r := range files {
		if !slices.ContainsFunc(files, func(other *restoring) bool { return other.report.App == r.report.App && other.report.Problem != "" }) {
			w.steps = append(w.steps, r.steps...)
		}
	}
	for _, s := range cfg.Servers {
		apps := maps.Clone(s.Apps)
		for _, st := range w.steps {
			for _, g := range st.Grants {
				if g.Connector == s.Name {
					delete(apps, g.Viewer)
				}
			}
		}
		switch made, ok := rec.Made[s.Name]; {
		case len(apps) == len(s.Apps):
		case !ok || len(apps) > 0:
			w.narrowed[s.Name] = apps
		case made == digest([]byte(identity(launchOf(s)))):
			w.removed = append(w.removed, s.Name)
		default:
			w.narrowed[s.Name], w.edited = apps, append(w.edited, s.Name)
		}
	}
	return w
}

// withdraw takes out of config.json what was added for files that are back, and then forgets them.
func (m *Machine) withdraw(rec *record, files []*restoring) (w withdrawal, err error) {
	err = config.Edit(m.Home, func(editor *config.Editor) error {
		w = rec.withdrawal(files, editor.Config())
		return m.narrow(editor, w)
	})
	if err != nil {
		return w, fmt.Errorf("the apps' files are back, but their connectors are still in config.json: %w", err)
	}
	for _, name := range slices.Concat(w.removed, w.edited) {
		delete(rec.Made, name)
	}
	rec.forget(files, w.steps)
	err = rec.save(m.Home)
	for _, name := range w.removed {
		if err == nil {
			err = connector.Forget(m.Home, name)
		}
	}
	return w, err
}

// forget drops the steps that are taken back, but for those whose file may yet return.
func (rec *record) forget(files []*restoring, steps []*step) {
	for _, r := range files {
		for _, st := range r.steps {
			if slices.Contains(steps, st) {
				st.Gone, st.Grants = r.report.Gone, nil
			}
		}
	}
	rec.Steps = slices.DeleteFunc(rec.Steps, func(st *step) bool { return slices.Contains(steps, st) && !st.Gone })
}

func (m *Machine) narrow(editor *config.Editor, w withdrawal) error {
	if w.removed != nil { // a mode or a correction set since would go with them
		data, err := os.ReadFile(config.Path(m.Home))
		if err == nil {
			_, err = m.backUp(product, config.Path(m.Home), data)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range w.removed {
		if err := editor.Remove(name); err != nil {
			return err
		}
	}
	for name, apps := range w.narrowed {
		if err := editor.Set(name, "apps", appsValue(appsOf(apps))); err != nil {
			return err
		}
	}
	return nil
}
