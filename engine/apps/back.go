package apps

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A restoring is the work of putting one file back.
type restoring struct {
	*Machine
	path     string
	old, new []byte  // old is nil if the file is gone
	steps    []*step // newest first
	report   *Section
}

func (r *restoring) fail(err error) {
	r.report.Problem, r.report.Servers, r.report.Exact = err.Error(), []*Outcome{}, false
}

func (m *Machine) planBack(apps []*app) (*Plan, error) {
	rec, err := loadRecord(m.Home)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Load(m.Home)
	if err != nil {
		return nil, err
	}
	p := &Plan{Back: true, machine: m}
	files := m.restorings(rec, apps)
	p.describeBack(files, rec.withdrawal(files, cfg))
	p.apply = func(rec *record) error {
		files := m.restorings(rec, apps) // an app may have written to them since
		for _, r := range files {
			if err := r.write(); err != nil {
				r.fail(err)
			}
		}
		w, err := m.withdraw(rec, files)
		p.describeBack(files, w)
		return err
	}
	return p, nil
}

func (p *Plan) describeBack(files []*restoring, w withdrawal) {
	p.Sections, p.Notes = []*Section{}, nil
	for _, r := range files {
		p.Sections = append(p.Sections, r.report)
	}
	if w.removed != nil {
		p.Notes = append(p.Notes, "These connectors leave config.json, so their past tasks cannot be undone without them: "+strings.Join(w.removed, ", "))
	}
	for _, name := range w.edited {
		p.Notes = append(p.Notes, "The connector "+name+" was edited after the switch, so it also stays in config.json. The app gets its old entry.")
	}
}

// restorings works out each switched file of the apps as it will be.
func (m *Machine) restorings(rec *record, apps []*app) (files []*restoring) {
	for _, st := range rec.Steps {
		if !slices.ContainsFunc(st.Viewers, func(viewer string) bool { return slices.Contains(apps, appOf(viewer)) }) {
			continue
		}
		_, err := os.Stat(filepath.Dir(st.File))
		gone := errors.Is(err, fs.ErrNotExist)
		if gone && st.Gone {
			continue
		}
		i := slices.IndexFunc(files, func(r *restoring) bool { return config.RealPath(r.path) == config.RealPath(st.File) })
		if i < 0 {
			report := &Section{App: appOf(st.Viewers[0]).name, File: st.File, Servers: []*Outcome{}, Gone: gone}
			i, files = len(files), append(files, &restoring{Machine: m, path: st.File, report: report})
		}
		files[i].steps = slices.Insert(files[i].steps, 0, st)
	}
	for _, r := range files {
		if err := r.prepare(); err != nil {
			r.fail(err)
		}
	}
	return files
}

func (r *restoring) prepare() (err error) {
	if r.old, err = os.ReadFile(r.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := checkWritable(r.path); err != nil {
		return err
	}
	r.new = r.old
	for _, st := range r.steps {
		if err := r.undo(st); err != nil {
			return err
		}
	}
	return nil
}

// undo takes one step back: byte for byte if the file is as the step left it, and else entry by entry.
func (r *restoring) undo(st *step) error {
	backupPath := filepath.Join(backupsIn(r.Home), st.Backup)
	backup, data, err := readFile(backupPath)
	if err != nil {
		return fmt.Errorf("the backup of %s cannot be read: %w", r.path, err)
	}
	f, err := parseFile(r.path, r.new)
	if err != nil {
		return fmt.Errorf("%w (the file as it was before the switch is %s)", err, backupPath)
	}
	for _, e := range slices.Backward(st.Edits) {
		if f, err = r.undoEdit(f, backup, e); err != nil {
			return err
		}
	}
	if r.new == nil || digest(r.new) == st.Result {
		r.new = data
	} else {
		r.new = f.bytes()
	}
	r.report.Exact = bytes.Equal(r.new, data) && !r.report.Gone
	return nil
}

// undoEdit returns the file with one section's entries back.
func (r *restoring) undoEdit(f, backup *file, e edit) (*file, error) {
	text, was := f.Text(), objectAt(backup.Value(), e.Key)
	now := objectAt(f.Value(), e.Key).Copy()
	var err error
	if e.Added != "" && r.isOwn(e.Added, now.Obj(e.Added)) {
		now.Delete(e.Added)
		err = f.Remove(member(e.Key, e.Added))
	}
	if e.Admitted != nil {
		err = errors.Join(err, f.Remove(e.Admitted))
	}
	// Each entry goes before the one that followed it, so they return last first.
	next := ""
	for _, name := range slices.Backward(was.Keys()) {
		if path := member(e.Key, name); slices.Contains(e.Removed, name) {
			if !now.Has(name) {
				now.Set(name, was.Get(name))
				err = errors.Join(err, f.Insert(path, backup.Source(path), next))
			}
			if !r.isOwn(name, was.Obj(name)) {
				r.record(name, value.Equal(now.Get(name), was.Get(name)), backup)
			}
		}
		if now.Has(name) {
			next = name
		}
	}
	return tidiest(f, text, e), err
}

// record reports an entry, once even if a switch that was cut short listed it too.
func (r *restoring) record(name string, returns bool, backup *file) {
	o := &Outcome{Name: name, Action: Returns}
	if r.report.Gone {
		o.Action, o.Reason = Stays, "it is kept in "+r.short(backup.path)
	} else if !returns {
		o.Action, o.Reason = Stays, "the app has a newer entry of that name; the old one is in "+r.short(backup.path)
	}
	if !slices.ContainsFunc(r.report.Servers, func(told *Outcome) bool { return told.Name == name && told.Reason == o.Reason }) {
		r.report.Servers = slices.Insert(r.report.Servers, 0, o)
	}
}

// tidiest prefers the text with the edit's own stretch reversed, which has
// every comment in its place, if that says the same as f.
func tidiest(f *file, text []byte, e edit) *file {
	if len(e.Became) == 0 || bytes.Count(text, e.Became) != 1 {
		return f
	}
	reversed, err := parseFile(f.path, f.encoding.Encode(bytes.Replace(text, e.Became, e.Was, 1)))
	if err != nil || !value.Equal(reversed.Value(), f.Value()) {
		return f
	}
	return reversed
}

func (r *restoring) write() error {
	if r.report.Problem != "" || r.report.Gone {
		return nil
	}
	if r.old != nil && !bytes.Equal(r.old, r.new) {
		if _, err := r.backUp(r.report.App, r.path, r.old); err != nil {
			return err
		}
	}
	if r.old != nil && len(r.new) == 0 && r.steps[len(r.steps)-1].Created {
		return os.Remove(r.path)
	}
	return replaceFile(r.path, r.old, r.new)
}
