package apps

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"mcpdelta/engine/automation"
	"mcpdelta/engine/config"
)

// A Machine is where the apps and the product are installed.
type Machine struct {
	OS     string // as runtime.GOOS names it
	User   string // the user's home folder
	Dir    string // the working folder, which picks the project
	Home   string // the product's folder
	Binary string // the absolute path that apps should start
	Root   string // goes before the paths of an administrator's files; "" but in tests
	Getenv func(string) string
	// Registry returns the values under a key of the Windows registry, or nil for no such key. It may be nil.
	Registry func(key string) (map[string]any, error)
	// Automations tells Doctor what became of a run that was left waiting. It may be nil.
	Automations automation.Runner

	shared bool // project files that git tracks may be changed
}

// ThisMachine describes the running process, for the product's folder home.
func ThisMachine(home string) (*Machine, error) {
	m := &Machine{OS: runtime.GOOS, Home: home, Getenv: os.Getenv, Registry: systemRegistry}
	var err error
	if m.User, err = os.UserHomeDir(); err != nil {
		return nil, err
	}
	if m.Dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	if m.Binary, err = os.Executable(); err != nil {
		return nil, err
	}
	// A package manager's link on the PATH outlives the version that it points at.
	if link, err := exec.LookPath("mcpdelta"); err == nil && filepath.IsAbs(link) && config.RealPath(link) == config.RealPath(m.Binary) {
		m.Binary = link
	}
	return m, nil
}

// Timer returns the machine's own scheduler, as it would tick this home.
func (m *Machine) Timer() *automation.Timer {
	return &automation.Timer{
		Home: m.Home, Binary: m.Binary, OS: m.OS, UserHome: m.User, UID: os.Getuid(), Getenv: m.Getenv, Command: automation.RunCommand,
	}
}

// find returns the files that match a path of facts.go. The path starts with a
// folder in braces, and the rest may hold a *. With a project, only a path in
// {project} matches, and without one only the others do.
func (m *Machine) find(path, project string) []string {
	name, pattern, _ := strings.Cut(strings.TrimPrefix(path, "{"), "}")
	if name == adminMark+"registry" && project == "" {
		return m.policyKeys(strings.TrimPrefix(pattern, "/"))
	}
	root := project
	if project == "" && name != "project" {
		root = m.folder(name)
	}
	if root == "" || project != "" && name != "project" {
		return nil
	}
	return glob(root, strings.TrimPrefix(pattern, "/"))
}

// glob returns the paths under root that match pattern, or root itself for no pattern.
func glob(root, pattern string) []string {
	if _, err := os.Stat(root); pattern == "" && err == nil {
		return []string{root}
	}
	matches, _ := fs.Glob(os.DirFS(root), pattern) // only a malformed pattern fails
	for i, match := range matches {
		matches[i] = filepath.Join(root, filepath.FromSlash(match))
	}
	return matches
}

const adminMark = "admin "

// isAdmins reports whether a path of restrictions.go is an administrator's.
func isAdmins(path string) bool { return strings.HasPrefix(path, "{"+adminMark) }

// folder returns the folder of that name, or "" if the system has none. Beside
// the fixed names, VARIABLE:FALLBACK is a variable's value or else a folder in
// the user's home, $VARIABLE is its value alone, and @FILE is the path written in a file there.
func (m *Machine) folder(name string) string {
	variable := func(name, fallback string) string { return cmp.Or(m.Getenv(name), filepath.Join(m.User, fallback)) }
	name = strings.TrimPrefix(name, adminMark)
	if bySystem, ok := adminFolders[name]; ok {
		if bySystem[m.OS] == "" {
			return ""
		}
		return filepath.Join(m.Root, filepath.FromSlash(bySystem[m.OS]))
	}
	if name, ok := strings.CutPrefix(name, "$"); ok {
		return m.Getenv(name)
	}
	if pointer, ok := strings.CutPrefix(name, "@"); ok {
		data, _ := os.ReadFile(filepath.Join(m.User, pointer)) // no pointer, no folder
		text, _ := config.DecodeText(data)
		return strings.TrimSpace(string(text))
	}
	if name, fallback, ok := strings.Cut(name, ":"); ok {
		return variable(name, fallback)
	}
	switch {
	case name == "home":
		return m.User
	case name == "local" && m.OS == "windows":
		return variable("LOCALAPPDATA", "AppData/Local")
	case name == "local":
		return ""
	case m.OS == "windows":
		return variable("APPDATA", "AppData/Roaming")
	case m.OS == "darwin" && name == "config":
		return filepath.Join(m.User, "Library", "Application Support")
	case m.OS == "darwin":
		return filepath.Join(m.User, ".config")
	}
	return variable("XDG_CONFIG_HOME", ".config")
}

// projects returns the folders whose project files count, outermost first: the
// working folder and those above it in its git repository, but never the user's
// home or a folder above that.
func (m *Machine) projects() []string {
	var folders []string
	top, _ := repositoryOf(m.Dir)
	for dir := m.Dir; !config.Within(dir, m.User); dir = filepath.Dir(dir) {
		folders = append([]string{dir}, folders...)
		if top == "" || dir == top || dir == filepath.Dir(dir) {
			break
		}
	}
	return folders
}

// short spells a path in the user's home with a tilde.
func (m *Machine) short(path string) string {
	if rest, ok := strings.CutPrefix(path, m.User+string(filepath.Separator)); ok {
		return "~" + string(filepath.Separator) + rest
	}
	return path
}
