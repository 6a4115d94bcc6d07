package apps

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// Options says what to switch.
type Options struct {
	Apps   []string // none means every app
	Back   bool
	Shared bool // also change project files that git tracks
	DryRun bool // the plan will not be applied
	// Progress, if not nil, hears of each server that has been checked.
	Progress func(done, total int, what string)
}

// Switch works out what switching would do, and changes nothing. Unless it is
// going back, it starts each server once, to see that it answers.
func (m *Machine) Switch(ctx context.Context, opts Options) (*Plan, error) {
	apps, err := choose(opts.Apps)
	if err != nil {
		return nil, err
	}
	if opts.Back {
		return m.planBack(apps)
	}
	if !opts.DryRun && builtByGoRun(m.Binary) {
		return nil, value.Problem{What: "apps could not start this binary, which go run made and will remove", Fix: "go install . and run mcpdelta switch"}
	}
	cfg, err := config.Load(m.Home)
	if err != nil {
		return nil, err
	}
	rec, err := loadRecord(m.Home)
	if err != nil {
		return nil, err
	}
	m.shared = opts.Shared
	sections, ts := m.scan(apps), targetsOf(cfg)
	var entries []*entry
	for _, s := range sections {
		m.screen(s)
		entries = append(entries, s.entries...)
	}
	if err := m.check(ctx, trialsOf(entries, ts, cfg), opts.Progress); err != nil {
		return nil, err
	}
	for _, s := range sections {
		for _, e := range s.entries {
			m.settle(e, ts)
		}
		s.shut = cmp.Or(s.shut, m.wouldExpose(ctx, s, ts, rec))
		s.keepAll(s.shut)
	}
	m.keepOverrides(sections)
	w := &switching{Machine: m, was: cfg, targets: ts, granted: map[*section][]grant{}}
	w.carryLapses(ctx, sections, rec)
	w.assign(entries)
	if len(opts.Apps) > 0 {
		for _, a := range apps {
			sections = w.withEntrance(ctx, a, sections, rec)
		}
	}
	return w.plan(sections), nil
}

// builtByGoRun matches a path in Go's temporary folder, or in its cache wherever that is.
var builtByGoRun = regexp.MustCompile(`[/\\](go-build\d*|[0-9a-f]{64}-d)[/\\]`).MatchString

// screen leaves where they are the entries that must not even be started.
func (m *Machine) screen(s *section) {
	if s.problem == nil && len(s.entries) > 0 {
		s.problem = m.checkEditable(s)
	}
	s.held = !m.shared && s.shared()
	why := ""
	switch {
	case len(s.entries) == 0:
	case s.problem != nil, s.elsewhere:
		why = "its file is left alone"
	case s.held:
		why = "git tracks this file, so others may rely on it → to change it all the same, add --shared"
	case s.project != "" && config.Within(s.project, m.User):
		why = "its project holds your home folder, so every project would get it → make it a server of all projects in the app"
	case s.own != "" && s.ownServer().Disabled:
		why = "the app's " + s.own + " entry is turned off"
	}
	s.shut = m.blocksOwn(s)
	s.keepAll(cmp.Or(why, s.shut))
}

// keepAll leaves every entry in the app, if there is a reason.
func (s *section) keepAll(reason string) {
	for _, e := range s.entries {
		if reason != "" {
			e.stay(reason)
		}
	}
}

// settle applies what could not be known before the entry's server had listed its tools.
func (m *Machine) settle(e *entry, ts targets) {
	if e.Action != Moves {
		return
	}
	m.fit(e, e.tools)
	if name, open := m.openToAll(ts, e); open {
		e.exceeds = name
		e.stay("it is already the connector " + name + ", which gives every app what this entry restricts → limit it in config.json too")
	}
}

// noteRules tells what becomes of the rules on an entry that moves.
func (e *entry) noteRules() {
	if e.Disabled {
		return
	}
	if e.limits.AskTools != nil {
		e.note("still asks before " + strings.Join(e.limits.AskTools, ", "))
	}
	if e.allowedBy != nil {
		e.note("its allow rules (" + few(e.allowedBy) + ") stop applying: the app asks about " +
			e.section.ownName() + "'s tools until you allow those, and the connector's mode asks what is final")
	}
}

func (m *Machine) checkEditable(s *section) error {
	if home := m.otherHome(s); home != "" {
		return value.Problem{Where: s.path, What: "its " + s.own + " entry uses the home " + home, Fix: "set " + homeVariable + " to that folder, or remove the entry"}
	}
	if err := checkWritable(s.path); err != nil {
		return err
	}
	f, _, err := readOrStart(s.path)
	if err != nil {
		return err
	}
	return f.Add(member(s.key, freeName(product, s.servers().Has)), &value.Object{})
}

// assign gives a connector to each entry that moves. Those that are turned on
// go first, so that they get the plain names.
func (w *switching) assign(entries []*entry) {
	for _, disabled := range []bool{false, true} {
		for _, e := range entries {
			if e.Action != Moves || e.Disabled != disabled {
				continue
			}
			e.noteRules()
			for _, viewer := range w.targets.take(e) {
				w.granted[e.section] = append(w.granted[e.section], grant{e.Connector, viewer})
			}
		}
	}
}

func (w *switching) plan(sections []*section) *Plan {
	p := &Plan{Sections: []*Section{}, Carried: w.carried, Notes: w.notes, machine: w.Machine, hasConnectors: len(w.targets) > 0, apply: w.apply}
	for _, s := range sections {
		if s.elsewhere || s.isBlank() {
			continue
		}
		c := w.changeOf(s)
		p.Sections = append(p.Sections, c.report)
		if own := cmp.Or(c.own, s.ownEntry()); own != nil && c.report.Problem == "" && !s.held {
			for _, gain := range w.gains(s, own) {
				p.Sections = append(p.Sections, gain.report)
				w.changes = append(w.changes, gain)
			}
		}
		if !c.report.changes() {
			continue
		}
		w.changes = append(w.changes, c)
		if s.app.caveat != "" {
			p.Notes = union(p.Notes, []string{s.app.caveat})
		}
		if s.shared() {
			p.Notes = append(p.Notes, w.short(s.path)+" will name paths of this machine: do not commit the change.")
		}
	}
	p.Notes = append(p.Notes, unseenBy(p)...)
	return p
}

// isBlank reports whether a plan has nothing to say of the section.
func (s *section) isBlank() bool {
	hasEntries := s.own != "" || len(s.entries) > 0
	return s.problem == nil && !hasEntries && !s.entrance
}

// unseenBy says which restrictions could not be looked at, in the apps that a server leaves.
func unseenBy(p *Plan) []string {
	var lines []string
	for _, s := range p.Sections {
		if a := appOf(s.App); a.unseen != "" && len(s.travelling()) > 0 {
			lines = union(lines, []string{"    " + a.title + ": " + a.unseen})
		}
	}
	if lines == nil {
		return nil
	}
	return []string{"mcpdelta cannot see these, so what they restrict is not carried over:\n" + strings.Join(lines, "\n") +
		"\n  Set disabled, disabledTools or askTools in config.json for what you restricted there."}
}

// changeOf works out the edit of one section.
func (w *switching) changeOf(s *section) *change {
	c := &change{edit: edit{Moved: map[string]string{}}, section: s, report: &Section{App: s.app.name, File: s.path, Project: s.project, Servers: []*Outcome{}, inProjectFile: s.inProjectFile()}}
	if s.problem != nil {
		c.report.Problem = s.problem.Error()
		return c
	}
	for _, e := range s.entries {
		c.report.Servers = append(c.report.Servers, &e.Outcome)
		if e.Action == Moves {
			c.Removed = append(c.Removed, e.Name)
		}
		if e.Action == Moves && !e.Disabled {
			c.Moved[e.Name] = e.Connector
		}
	}
	repairs := !s.held && s.needsRepair() && w.otherHome(s) == ""
	if c.Removed == nil && !s.entrance && !repairs {
		return c
	}
	own, _ := w.newOwnEntry(s, w.targets.servers())
	if name := s.ownName(); !value.Equal(own, s.ownEntry()) {
		if err := checkWritable(s.path); err != nil {
			c.report.Problem = err.Error()
			return c
		}
		c.Added, c.own = name, own
		c.report.Entry = name + ": " + config.ParseServer(name, own).Target()
		if s.own != "" {
			c.Removed = append(c.Removed, name)
		}
	}
	if items := s.admitted(); items != nil && !slices.Contains(items, s.place.admits.prefix+s.ownName()) && c.report.changes() {
		c.item = s.place.admits.prefix + s.ownName()
		c.Admitted = member(s.place.admits.key, s.place.admits.prefix+s.ownName())
	}
	c.Key = s.key
	return c
}
