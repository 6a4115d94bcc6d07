package apps

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

const (
	product      = "mcpdelta"
	homeVariable = "MCPDELTA_HOME"
)

// ownTools are what the own entry lists to an app, at the least.
var ownTools = []string{"delta", "delta_read", "delta_apply"}

// isOwn reports whether an entry starts mcpdelta serve, whoever wrote it.
func (m *Machine) isOwn(name string, raw *value.Object) bool {
	s := config.ParseServer(name, raw)
	program := strings.ToLower(s.Command[strings.LastIndexAny(s.Command, `/\`)+1:])
	return slices.Contains(s.Args, "serve") &&
		(s.Command == m.Binary || strings.HasPrefix(program, product) || strings.HasPrefix(name, product))
}

func (s *section) ownEntry() *value.Object { return s.servers().Obj(s.own) }

// ownServer reads the section's own entry.
func (s *section) ownServer() config.Server { return config.ParseServer(s.own, s.ownEntry()) }

// ownName returns the name for the own entry, which no entry that stays may have.
func (s *section) ownName() string {
	return cmp.Or(s.own, freeName(cmp.Or(s.place.ownName, product), func(name string) bool {
		return slices.ContainsFunc(s.entries, func(e *entry) bool { return e.Name == name && e.Action == Stays })
	}))
}

// ownCandidate returns the own entry as the app's rules will see it.
func (m *Machine) ownCandidate(s *section) candidate {
	own, _ := m.newOwnEntry(s, nil)
	return candidate{s.ownName(), config.ParseServer(s.ownName(), own), s.app.prefix}
}

// blocksOwn says which rule keeps the app from using the section's own entry, or returns "".
func (m *Machine) blocksOwn(s *section) string {
	c := m.ownCandidate(s)
	for _, v := range s.verdicts {
		if v.shutsOut(s) && len(v.hits(c, ownTools[:1])) > 0 {
			return m.whose(v.source) + " keeps the app from using " + c.name
		}
	}
	return ""
}

// shutsOut reports whether the verdict keeps what it selects from the whole section.
func (v verdict) shutsOut(s *section) bool {
	if v.does == rejects {
		return s.inProjectFile()
	}
	return v.does == denies && v.within == "" && v.governs(s)
}

func (m *Machine) defaultHome() string { return filepath.Join(m.User, ".mcpdelta") }

// otherHome returns the product folder that the section's own entry uses, if that is not m's.
func (m *Machine) otherHome(s *section) string {
	own := s.ownServer()
	home := own.Env[homeVariable]
	if home == "" && slices.Contains(own.Args, "--app") {
		home = m.defaultHome()
	}
	if !filepath.IsAbs(home) || config.RealPath(home) == config.RealPath(m.Home) {
		return ""
	}
	return home
}

// needsRepair reports whether the section has an own entry that switch keeps up
// to date even when no server moves: one in its form, or one that cannot start.
func (s *section) needsRepair() bool {
	own := s.ownServer()
	_, missing := exec.LookPath(own.Command)
	return s.own != "" && (slices.Contains(own.Args, "--app") || missing != nil)
}

// newOwnEntry returns the own entry that the section should have, given all the
// connectors. It keeps what the user has added to the present one. lacking
// lists the variables that the app has no way to hand on.
func (m *Machine) newOwnEntry(s *section, connectors []config.Server) (own *value.Object, lacking []string) {
	own = cmp.Or(s.ownEntry(), s.place.ownKeys).Copy().Clone()
	launch := cmp.Or(own.Obj("transport"), own)
	launch.Set("command", m.Binary)
	launch.Set("args", nil) // keeps its place, before env
	if config.RealPath(m.Home) != config.RealPath(m.defaultHome()) {
		launch.SetAt([]string{s.variables().envKey(), homeVariable}, m.Home)
	}
	for _, e := range s.entries {
		for _, key := range s.app.inherits {
			if e.Action == Moves && !e.Disabled && s.servers().Obj(e.Name).Get(key) == true {
				own.Set(key, true)
			}
		}
	}
	project := s.project
	for _, c := range connectors {
		if !s.sees(c) {
			continue
		}
		for _, name := range c.Variables() {
			if !s.variables().handOn(launch, name) {
				lacking = union(lacking, []string{name})
			}
		}
		if project == "" && strings.Contains(launchOf(c).String(), "${workspace") {
			project = s.variables().workspace
		}
	}
	args := []any{"serve", "--app", s.app.name}
	if _, profile, ok := strings.Cut(s.viewers[0], "/"); ok {
		args = append(args, "--profile="+profile)
	}
	if project != "" {
		args = append(args, "--project", project)
	}
	launch.Set("args", args)
	if s.app.oneLine {
		launch.Set("command", append([]any{m.Binary}, args...))
		launch.Delete("args")
	}
	return own, lacking
}

// sees reports whether the section's own entry gives the app a connector.
func (s *section) sees(c config.Server) bool {
	var folders []string
	if s.project != "" {
		folders = []string{s.project}
	}
	_, seen := c.ForApp(s.viewers[0], folders...)
	return seen
}
