package apps

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

func (m *Machine) checkApps(ctx context.Context, cfg *config.Config) (findings []Finding) {
	rec, err := loadRecord(m.Home)
	if err != nil {
		findings = append(findings, problem("home", err, "make the file readable"))
		rec = &record{}
	}
	ts := targetsOf(cfg)
	for _, s := range m.scan(known) {
		if s.elsewhere {
			continue
		}
		for _, f := range m.checkSection(s, ts, rec) {
			f.Subject = "app " + s.app.name
			where := m.short(s.path)
			if s.project != "" && !s.inProjectFile() {
				where += ", for " + m.short(s.project)
			}
			if !strings.Contains(f.What, s.path) {
				f.What += " (" + where + ")"
			}
			findings = append(findings, f)
		}
		if s.own == "" {
			continue
		}
		for _, l := range m.lapses(ctx, s, ts, rec) {
			if f := (Finding{Problem, "app " + s.app.name, l.problem(), l.fix()}); !slices.Contains(findings, f) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func (m *Machine) checkSection(s *section, ts targets, rec *record) (findings []Finding) {
	again := "mcpdelta switch " + s.app.name
	shared := s.shared()
	if shared {
		again += " --shared"
	}
	var direct, twice []string
	for _, e := range s.entries {
		if e.Disabled || e.launch == nil {
			continue
		}
		if t := ts.same(e); t != nil && s.own != "" && s.sees(t.Server) {
			twice = append(twice, e.Name)
		} else if e.Action == Moves && !shared {
			direct = append(direct, e.Name)
		}
	}
	switch {
	case s.problem != nil:
		return []Finding{problem("", s.problem, "correct the file")}
	case s.own != "":
		findings = m.checkOwnEntry(s, ts, again)
	case rec.holds(s):
		return []Finding{{Level: Problem, What: "it was switched, but its mcpdelta entry is gone", Fix: "quit the app, then " + again + " --back, and switch it again if you wish"}}
	}
	if twice != nil {
		findings = append(findings, Finding{Level: Warning, What: "it has " + strings.Join(twice, ", ") + " both directly and through mcpdelta", Fix: again})
	}
	if direct != nil {
		findings = append(findings, Finding{Level: Warning, What: "it reaches " + strings.Join(direct, ", ") + " without mcpdelta", Fix: again + " moves what it can"})
	}
	return findings
}

// holds reports whether the section was given an own entry that has not been taken back.
func (rec *record) holds(s *section) bool {
	return slices.ContainsFunc(rec.Steps, func(st *step) bool {
		return config.RealPath(st.File) == config.RealPath(s.path) && slices.ContainsFunc(st.Edits, func(e edit) bool { return slices.Equal(e.Key, s.key) })
	})
}

func (m *Machine) checkOwnEntry(s *section, ts targets, again string) []Finding {
	one := func(level Level, what, fix string) []Finding { return []Finding{{Level: level, What: what, Fix: fix}} }
	own := s.ownServer()
	_, missing := exec.LookPath(own.Command)
	wanted, lacking := m.newOwnEntry(s, ts.servers())
	handsOn := func(entry *value.Object) any {
		entry = config.Flatten(entry)
		return []any{entry.Get(s.variables().envKey()), entry.Get(s.variables().list)}
	}
	shutOut := slices.IndexFunc(s.lists, func(l *allowed) bool {
		return l.governs(s) && !l.lets(candidate{name: s.own, server: own}, s.lists)
	})
	switch {
	case missing != nil:
		return one(Problem, "its "+s.own+" entry starts "+own.Command+", which cannot be run", again)
	case own.Disabled:
		return one(Warning, "its "+s.own+" entry is turned off", "turn it on in the app")
	case m.blocksOwn(s) != "":
		return one(Problem, m.blocksOwn(s), "remove the rule, or "+again+" --back")
	case shutOut >= 0 && !s.lists[shutOut].admin:
		return one(Problem, "the allow list in "+m.short(s.lists[shutOut].file)+" lacks "+s.own, again)
	case shutOut >= 0:
		return one(Problem, m.whose(s.lists[shutOut].source)+" does not allow "+s.own, again+" --back")
	case m.otherHome(s) != "":
		return one(Warning, "it uses the home "+m.otherHome(s)+", not this one", "to check that one, set "+homeVariable+" to it")
	case !filepath.IsAbs(own.Command):
		return one(Warning, "its "+s.own+" entry relies on the app's PATH, which may be short", "write the command as "+m.Binary)
	case lacking != nil:
		return one(Warning, "a connector uses "+strings.Join(lacking, ", ")+", which the app may not pass on", "put the value in the env of its "+s.own+" entry, or in config.json")
	case !value.Equal(handsOn(wanted), handsOn(s.ownEntry())):
		return one(Problem, "its "+s.own+" entry does not pass on every variable that mcpdelta needs", again)
	case config.RealPath(own.Command) != config.RealPath(m.Binary):
		return one(Warning, "it starts "+own.Command+", not this mcpdelta", again)
	}
	seen := slices.DeleteFunc(ts.servers(), func(c config.Server) bool { return c.Disabled || !s.sees(c) })
	if s.project != "" && !slices.ContainsFunc(ts.servers(), s.sees) {
		return one(Warning, "its "+s.own+" entry gives it no connector", "remove the entry; if the project has moved, its file as it was is in "+m.short(backupsIn(m.Home)))
	}
	return one(OK, fmt.Sprintf("sees %d connector(s) in %s", len(seen), cmp.Or(m.short(s.project), "every folder")), "")
}
