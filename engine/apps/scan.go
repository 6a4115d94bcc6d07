package apps

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A section is one list of servers in an app's file.
type section struct {
	app         *app
	place       *place
	path        string
	key         []string
	project     string   // the folder that it is for, or "" for all
	realProject string   // that folder, past symbolic links
	viewers     []string // its own first, then those of apps that read the same file through a link
	root        any      // the whole file's content
	problem     error    // why the file cannot be switched

	// elsewhere marks the file of a project other than the working folder's. It
	// is read for what it overrides, and never switched.
	elsewhere bool
	// held marks a file that git tracks, when changing such files was not asked for.
	held bool
	// entrance marks the section that gets the own entry although no server moves.
	entrance bool
	// shut says why the section must not get an own entry, or is "".
	shut     string
	own      string // the name of its own entry, if it has one
	entries  []*entry
	verdicts []verdict  // of the app's rules that may concern its entries
	lists    []*allowed // the allow lists that do
}

func (s *section) servers() *value.Object { return objectAt(s.root, s.key) }

func (s *section) inProjectFile() bool { return s.project != "" && !slices.Contains(s.place.key, "*") }

// shared reports whether the section is in a project's file that git tracks.
func (s *section) shared() bool { return s.inProjectFile() && tracked(s.path) }

func (s *section) variables() *notation { return cmp.Or(s.place.variables, &s.app.variables) }

// A scanner reads the apps' files, each once.
type scanner struct {
	*Machine
	files map[string]content
	found map[[2]string][]string // by path and project
	real  map[string]string
}

func (m *Machine) scanner() *scanner {
	return &scanner{m, map[string]content{}, map[[2]string][]string{}, map[string]string{}}
}

func (sc *scanner) filesAt(path, project string) []string {
	files, known := sc.found[[2]string{path, project}]
	if !known {
		files = sc.find(path, project)
		sc.found[[2]string{path, project}] = files
	}
	return files
}

func (sc *scanner) realPath(path string) string {
	if sc.real[path] == "" {
		sc.real[path] = config.RealPath(path)
	}
	return sc.real[path]
}

type content struct {
	root any
	err  error
}

// scan returns the sections of the apps, with every entry translated and the apps' rules applied.
func (m *Machine) scan(apps []*app) []*section {
	sc := m.scanner()
	var all []*section
	byText := map[string]*section{} // another path may lead to the same text
	for _, a := range apps {
		projects := sc.projectsOf(a)
		var sections []*section
		for i := range a.places {
			for _, s := range sc.sectionsAt(a, &a.places[i], projects) {
				text := strings.Join(member(s.key, sc.realPath(s.path)), "\x00")
				if twin := byText[text]; twin != nil {
					twin.viewers = union(twin.viewers, s.viewers)
					continue
				}
				byText[text] = s
				m.readEntries(s)
				sections = append(sections, s)
			}
		}
		sc.readRules(a, projects, sections)
		all = append(all, sections...)
	}
	return all
}

// sourcesAt returns the files at some paths of restrictions.go, the user's and each project's.
func (sc *scanner) sourcesAt(projects []string, paths ...string) (sources []source) {
	for _, path := range paths {
		for _, project := range projects {
			for _, file := range sc.filesAt(path, project) {
				sources = append(sources, source{file: file, project: project, admin: isAdmins(path)})
			}
		}
	}
	return sources
}

func (sc *scanner) read(path string) content {
	c, ok := sc.files[path]
	if !ok {
		c.root, c.err = sc.readContent(path)
		sc.files[path] = c
	}
	return c
}

func (m *Machine) readContent(path string) (any, error) {
	switch {
	case isPolicyKey(path):
		return m.readPolicyKey(path)
	case filepath.Ext(path) == ".plist":
		return readPolicyFile(path, readPropertyList)
	case filepath.Base(path) == "policy.json":
		return readPolicyFile(path, json.Unmarshal)
	}
	f, _, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return f.Value(), nil
}

// readText returns a file's text as its content.
func readText(path string) content {
	data, err := os.ReadFile(path)
	text, _ := config.DecodeText(data)
	return content{string(text), err}
}

// projectsOf returns "" for the user's own files, then the working folder's
// projects, then those that the app lists in a file.
func (sc *scanner) projectsOf(a *app) []string {
	projects := append([]string{""}, sc.projects()...)
	for _, p := range a.places {
		if !slices.Contains(p.key, "*") {
			continue
		}
		for _, path := range sc.find(p.paths[0], "") {
			for _, at := range expand(sc.read(path).root, p.key, "") {
				if !config.Within(at.project, sc.User) {
					projects = union(projects, []string{at.project})
				}
			}
		}
	}
	return projects
}

func (sc *scanner) sectionsAt(a *app, p *place, projects []string) (sections []*section) {
	if !p.existsOn(sc.OS) {
		return nil
	}
	here := sc.projects()
	for _, project := range projects {
		for _, path := range sc.findFirst(p.paths, project) {
			profile := ""
			if p.profile != nil {
				profile = p.profile.FindStringSubmatch(filepath.ToSlash(path))[1]
			}
			c := sc.read(path)
			for _, at := range expand(c.root, p.key, project) {
				sections = append(sections, &section{
					app: a, place: p, path: path, key: at.key, project: at.project, realProject: sc.realPath(at.project), viewers: []string{Viewer(a.name, profile)},
					root: c.root, problem: c.err, elsewhere: project != "" && !slices.Contains(here, project),
				})
			}
		}
	}
	return sections
}

func (p *place) existsOn(system string) bool { return p.on == nil || slices.Contains(p.on, system) }

func (m *Machine) findFirst(paths []string, project string) []string {
	for _, path := range paths {
		if found := m.find(path, project); len(found) > 0 {
			return found
		}
	}
	return nil
}

// A spot is a path of keys in a file, and the project that it is for.
type spot struct {
	key     []string
	project string
}

// expand puts each project's folder in place of the * in key, if it has one.
func expand(root any, key []string, project string) (spots []spot) {
	star := slices.Index(key, "*")
	if star < 0 {
		return []spot{{key, project}}
	}
	for _, folder := range objectAt(root, key[:star]).Keys() {
		spots = append(spots, spot{slices.Concat(key[:star], []string{folder}, key[star+1:]), filepath.FromSlash(folder)})
	}
	return spots
}

func (m *Machine) readEntries(s *section) {
	if v, _ := value.At(s.root, s.key...); !value.Empty(v) && s.servers() == nil {
		s.problem = value.Problem{Where: s.path, What: "« " + s.key[len(s.key)-1] + " » is not an object"}
	}
	for name, v := range s.servers().All() {
		raw, _ := v.(*value.Object)
		if !m.isOwn(name, raw) {
			s.entries = append(s.entries, m.translate(s, name, raw))
		} else if s.own == "" {
			s.own = name
		}
	}
}

// union returns a with those of b that it lacks.
func union(a, b []string) []string {
	a = slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}
