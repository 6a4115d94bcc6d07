package apps

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A switching is the work of moving entries to config.json.
type switching struct {
	*Machine
	was     *config.Config // as it was when the plan was made
	targets targets
	granted map[*section][]grant
	changes []*change
	carried []string // restrictions that are added to connectors which have moved before
	notes   []string
}

// A change is the edit of one section, before it is made.
type change struct {
	edit
	section *section
	own     *value.Object // the entry to write under Added
	item    any           // what to write under Admitted
	report  *Section
}

// A rewrite is a file's next bytes.
type rewrite struct {
	path     string
	old, new []byte
	reports  []*Section
}

func (r *rewrite) fail(err error) {
	for _, report := range r.reports {
		report.Problem = err.Error()
	}
}

func (w *switching) apply(rec *record) error {
	rewrites, steps, err := w.prepare()
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	err = config.Edit(w.Home, func(editor *config.Editor) error {
		if !sameConnectors(editor.Config(), w.was) {
			return errors.New("config.json changed after the plan was made → run the command again")
		}
		if err := w.remember(rec, rewrites, steps); err != nil {
			return err
		}
		return w.targets.save(editor)
	})
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	for _, r := range rewrites {
		if err := replaceFile(r.path, r.old, r.new); err != nil {
			r.fail(err)
		}
	}
	return nil
}

// sameConnectors reports whether two configs have the same servers under the same names, for the same apps.
func sameConnectors(a, b *config.Config) bool {
	return slices.EqualFunc(a.Servers, b.Servers, func(x, y config.Server) bool {
		return x.Name == y.Name && value.Equal(launchOf(x), launchOf(y)) && reflect.DeepEqual(x.Apps, y.Apps)
	})
}

// prepare makes the edits on each file as it is now, since an app may have written to it after the plan was made.
func (w *switching) prepare() (rewrites []*rewrite, steps []*step, err error) {
	byFile := map[string][]*change{}
	var paths []string
	for _, c := range w.changes {
		path := config.RealPath(c.section.path)
		paths = union(paths, []string{path})
		byFile[path] = append(byFile[path], c)
	}
	for _, path := range paths {
		changes := byFile[path]
		f, old, err := readOrStart(changes[0].section.path)
		if err != nil {
			return nil, nil, err
		}
		r, st := &rewrite{path: f.path, old: old}, &step{File: f.path, Created: old == nil}
		for _, c := range changes {
			if err := c.make(f); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", f.path, err)
			}
			r.reports = append(r.reports, c.report)
			st.Viewers = union(st.Viewers, c.section.viewers)
			st.Edits = append(st.Edits, c.edit)
			st.Grants = append(st.Grants, w.granted[c.section]...)
		}
		r.new = f.bytes()
		st.Result = digest(r.new)
		rewrites = append(rewrites, r)
		steps = append(steps, st)
	}
	return rewrites, steps, nil
}

// make edits the file, and checks that the result says what was meant and no more.
func (c *change) make(f *file) error {
	before, want := f.Text(), f.Value().(*value.Object).Clone()
	servers := objectAt(want, c.Key)
	touched := c.Removed
	if c.Added != "" {
		touched = union(touched, []string{c.Added})
	}
	for _, name := range touched {
		if !value.Equal(servers.Get(name), c.section.servers().Get(name)) {
			return errChanged
		}
		servers.Delete(name)
	}
	var err error
	removed := c.Removed
	if c.Added != "" {
		// The own entry comes before the others go, to be laid out like them.
		err = errors.Join(f.Remove(member(c.Key, c.Added)), f.Add(member(c.Key, c.Added), c.own))
		removed = slices.DeleteFunc(slices.Clone(removed), func(name string) bool { return name == c.Added })
		want.SetAt(member(c.Key, c.Added), c.own)
	}
	for _, name := range removed {
		err = errors.Join(err, f.Remove(member(c.Key, name)))
	}
	if last := len(c.Admitted) - 1; last > 0 {
		err = errors.Join(err, f.Add(c.Admitted, c.item))
		want.SetAt(c.Admitted[:last], append(objectAt(want, c.Admitted[:last-1]).List(c.Admitted[last-1]), c.item))
	}
	if err == nil && !value.Equal(f.Value(), want) {
		err = errors.New("the edit would change more than its entries")
	}
	c.Was, c.Became = difference(before, f.Text())
	return err
}

// difference returns the stretch in which two texts differ, as each has it.
func difference(a, b []byte) (inA, inB []byte) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

// remember makes durable all that going back needs, before anything changes.
func (w *switching) remember(rec *record, rewrites []*rewrite, steps []*step) (err error) {
	for i, st := range steps {
		if st.Backup, err = w.backUp(appOf(st.Viewers[0]).name, st.File, rewrites[i].old); err != nil {
			return err
		}
	}
	rec.Steps = append(rec.Steps, steps...)
	for _, t := range w.targets {
		if t.launch != nil {
			rec.Made[t.Name] = digest([]byte(t.identity))
		}
	}
	return rec.save(w.Home)
}
