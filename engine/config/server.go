package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/value"
)

// A Mode says which changes to a connector need a person's approval.
type Mode string

// The modes, strictest first.
const (
	ReadOnly Mode = "readonly"  // every change is refused
	Ask      Mode = "ask"       // every change asks
	AskFinal Mode = "ask-final" // deleting, sending, paying, running and unexplained writes ask; the default
	Auto     Mode = "auto"      // nothing asks
)

// Modes lists the modes, strictest first.
var Modes = []Mode{ReadOnly, Ask, AskFinal, Auto}

// ParseMode reads a mode in any letter case or punctuation. It never guesses.
func ParseMode(text string) (Mode, error) {
	names := make([]string, len(Modes))
	for i, mode := range Modes {
		if value.Fold(text) == value.Fold(string(mode)) {
			return mode, nil
		}
		names[i] = string(mode)
	}
	fix := "the modes are " + strings.Join(names, ", ")
	if near, ok := value.Nearest(text, names); ok {
		fix = "did you mean " + near + "?"
	}
	return "", value.Problem{What: "no mode « " + text + " »", Fix: fix}
}

// A Transport is how a connector is reached.
type Transport string

// The transports.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http" // streamable HTTP, falling back to SSE where the server wants it
	SSE   Transport = "sse"
)

// DefaultTimeout bounds one call, unless the entry says otherwise.
const DefaultTimeout = 60 * time.Second

// A Server is one connector's settings. Its strings may hold variables: see Launch.
type Server struct {
	Name string
	// Problem says why the entry cannot be used, and is nil if it can. With a
	// problem, the mode is ReadOnly and the connector is never started.
	Problem error
	// Ignored lists the entry's keys that have no meaning here.
	Ignored []string

	Transport Transport
	Command   string
	Args      []string
	Env       map[string]string
	EnvFile   string
	Inherits  []string // variables that it gets as they are, even if another connector declares them
	declared  []string // by any connector of its home; see withhold.go
	Dir       string
	URL       string
	Headers   map[string]string
	OAuth     OAuth

	Mode         Mode
	AsksOnWrites bool          // Codex's way to say mode ask
	Timeout      time.Duration // for one call
	StartTimeout time.Duration // to start and greet; 0 leaves it to the connector package
	Parallel     int           // writes at a time, at least 1

	Limits                   // for everyone
	Apps   map[string]Limits // when not nil, only these values of serve --app see it, each within its own limits too
	app    Limits            // those of the app given to ForApp
	forApp bool

	Documents []string // kinds served as documents
	// DirectTools are listed to an AI app as themselves. Unless it is empty, so are those with an interface of their own.
	DirectTools []string
	// NoLocalFiles says that the connector's paths are not to be read on this machine's disk.
	NoLocalFiles bool
	// Corrections to inference, as written; nil when absent.
	Reads, Writes, Collections json.RawMessage
	// Rules say how to undo the writes that nothing is inferred for. Package catalog reads them.
	Rules json.RawMessage
}

// Limits narrow where a connector is seen, and which of its tools.
type Limits struct {
	Disabled       bool
	DisabledTools  []string // names, or patterns with *
	EnabledTools   []string // when not nil, only these
	AskTools       []string // each use of these needs a person's approval, in any mode
	Projects       []string // when not nil, an AI app sees it only from inside these folders
	ExceptProjects []string // and never from inside these
}

// OAuth holds what a remote connector's sign-in cannot discover by itself.
type OAuth struct {
	ClientID     string
	ClientSecret string
	Scopes       []string
	CallbackPort int
}

func newServer(name string) Server {
	return Server{Name: name, Mode: AskFinal, Timeout: DefaultTimeout, Parallel: 1}
}

func (s *Server) spoil(err error) { s.Problem, s.Mode = err, ReadOnly }

// ForApp returns the settings as an AI app working in those folders has them,
// and whether it sees the connector at all.
func (s Server) ForApp(app string, folders ...string) (Server, bool) {
	listed := s.Apps == nil
	for name, limits := range s.Apps {
		if value.Fold(name) == value.Fold(app) {
			s.app, listed = limits, true
		}
	}
	s.forApp = true
	listed = listed && !s.app.Disabled
	return s, listed && s.serves(folders) && s.app.serves(folders)
}

func (l Limits) serves(folders []string) bool {
	return (l.Projects == nil || enclosing(l.Projects, folders) != "") && enclosing(l.ExceptProjects, folders) == ""
}

// project returns the folder that the connector belongs to, or "" if it is not
// tied to one. A person may reach it from outside any of its projects.
func (s Server) project(folders []string) string {
	projects := slices.Concat(s.app.Projects, s.Projects)
	if len(projects) > 0 {
		return cmp.Or(enclosing(projects, folders), expandTilde(projects[0]))
	}
	// Inside an app's project, a person reaches what that app does, and so can undo its tasks.
	if !s.forApp {
		for _, app := range slices.Sorted(maps.Keys(s.Apps)) {
			projects = append(projects, s.Apps[app].Projects...)
		}
	}
	return enclosing(projects, folders)
}

// enclosing returns the first project that holds one of the folders, or "".
func enclosing(projects, folders []string) string {
	for _, folder := range folders {
		for _, project := range projects {
			project = expandTilde(project)
			if Within(project, folder) {
				return project
			}
		}
	}
	return ""
}

// Target returns the command line or the URL, as written.
func (s Server) Target() string {
	if s.Transport != Stdio {
		return s.URL
	}
	words := append([]string{s.Command}, s.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\r\n\"'") {
			words[i] = string(value.Marshal(word))
		}
	}
	return strings.Join(words, " ")
}
