package apps

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// An entry is one server in a section, translated into config.json's notation.
type entry struct {
	Outcome
	section  *section
	launch   *value.Object // the keys that say which server it is; nil if it names none
	limits   config.Limits
	unset    []string // the variables it uses that have no value here
	rejected bool     // the app does not even read it, so it overrides nothing

	verdicts     []verdict // on its tools, until those are known
	tools        []string  // all that it listed; nil if it was not started
	allowedBy    []string  // the settings that spare a person the app's question
	limitedBy    []string  // the files of the rules that are among its limits
	exceeds      string    // the connector that is the same server with fewer limits, and that every app sees
	asksOnWrites bool

	timeout, startTimeout time.Duration
}

// stay leaves the entry in its app. The first reason stands.
func (e *entry) stay(reason string) {
	if e.Action != Stays {
		e.Action, e.Reason = Stays, reason
	}
}

func (e *entry) note(text string) { e.Notes = union(e.Notes, []string{text}) }

func (e *entry) candidate() candidate {
	return candidate{e.Name, config.ParseServer(e.Name, e.launch), e.section.app.prefix}
}

func (m *Machine) translate(s *section, name string, raw *value.Object) *entry {
	e := &entry{Outcome: Outcome{Name: name, Action: Moves}, section: s}
	if raw == nil {
		e.stay("the entry is not an object")
		return e
	}
	raw = config.Flatten(raw)
	server := config.ParseServer(name, m.rewrite(e, raw))
	if server.Command == "" && server.URL == "" {
		e.stay("it has no command and no url of its own")
		return e
	}
	if problem, ok := errors.AsType[*config.Error](server.Problem); ok {
		e.stay(strings.TrimPrefix(problem.What, name+": "))
	}
	if server.Transport == config.HTTP && !raw.Has("type") && !raw.Has("transportType") {
		server.Transport = cmp.Or(s.app.untyped, server.Transport)
	}
	e.launch = launchOf(inProject(server, s.project))
	e.Disabled, e.timeout, e.startTimeout = server.Disabled, server.Timeout, server.StartTimeout
	e.unset = slices.DeleteFunc(server.Variables(), func(name string) bool {
		return m.Getenv(name) != "" || slices.Contains(given, name) || !strings.Contains(e.launch.String(), "${"+name+"}")
	})
	e.limits = config.Limits{DisabledTools: server.DisabledTools, EnabledTools: server.EnabledTools, AskTools: server.AskTools}
	e.asksOnWrites = server.AsksOnWrites
	if slices.Contains(e.limits.EnabledTools, "*") {
		e.limits.EnabledTools = nil
	}
	if s.project != "" {
		e.limits.Projects = []string{s.project}
	}
	return e
}

// rewrite gives each key of an app's entry the meaning in config.json that it had in the app.
func (m *Machine) rewrite(e *entry, raw *value.Object) *value.Object {
	s, out := e.section, &value.Object{}
	for key, v := range raw.All() {
		if why, blocks := blockers[key]; blocks && v != false && !value.Empty(v) {
			e.stay(why)
		}
		if sparesQuestions(key, v) {
			e.allowedBy = append(e.allowedBy, key)
		}
		switch {
		case slices.Contains(s.app.ignores, key), key == s.variables().list:
		case key == "timeout":
			if n := value.Number(value.Text(v)).Float(); n > 0 && s.app.timeout > 0 {
				out.Set(key, seconds(time.Duration(min(n*float64(s.app.timeout), float64(time.Hour)))))
			}
		default:
			out.Set(cmp.Or(s.place.renames[key], key), m.respell(e, key, v))
		}
	}
	for _, item := range raw.List(s.variables().list) {
		name := listedName(item)
		if from := objectAt(item, nil).Str("source"); from != "" && from != "local" {
			e.stay("the app takes " + name + " from another machine")
		}
		if name != "" && !out.Obj("env").Has(name) {
			out.SetAt([]string{"env", name}, "${"+name+":-}")
		}
	}
	return out
}

// sparesQuestions reports whether one key of an entry is an allow rule.
func sparesQuestions(key string, v any) bool {
	switch key {
	case "default_tools_approval_mode":
		return v == "approve"
	case "tools":
		return strings.Contains(value.Text(v), `"approval_mode":"approve"`)
	}
	return slices.Contains(allowKeys, key) && v != false && !value.Empty(v)
}

// inProject ties a project's server to that project's folder, where its app starts it.
func inProject(server config.Server, project string) config.Server {
	if project == "" || server.Transport != config.Stdio {
		return server
	}
	anchor := func(path string) string {
		if filepath.IsAbs(path) || strings.HasPrefix(path, "$") || strings.HasPrefix(path, "~") {
			return path
		}
		return filepath.Join(config.Quote(project), path)
	}
	server.Dir = anchor(server.Dir)
	if server.EnvFile != "" {
		server.EnvFile = anchor(server.EnvFile)
	}
	return server
}

// launchOf writes what says which server a connector is, in one spelling.
func launchOf(s config.Server) *value.Object {
	if s.Transport == config.Stdio {
		return present("command", s.Command, "args", s.Args, "env", pairs(s.Env), "envFile", s.EnvFile, "cwd", s.Dir)
	}
	oauth := present("clientId", s.OAuth.ClientID, "clientSecret", s.OAuth.ClientSecret, "scopes", s.OAuth.Scopes)
	if s.OAuth.CallbackPort != 0 {
		oauth.Set("callbackPort", value.Int(s.OAuth.CallbackPort))
	}
	return present("type", string(s.Transport), "url", s.URL, "headers", pairs(s.Headers), "oauth", oauth)
}

// identity is the same for two entries of one server, however their apps spell them.
func identity(launch *value.Object) string {
	launch = launch.Copy()
	launch.Delete("type")
	return strings.NewReplacer(":-}", "}", "${env:", "${").Replace(value.Fingerprint(launch))
}

func seconds(d time.Duration) value.Number {
	return value.Number(strconv.FormatFloat(d.Seconds(), 'f', -1, 64))
}

// present is value.Of without the empty values.
func present(keysAndValues ...any) *value.Object {
	out := &value.Object{}
	for key, v := range value.Of(keysAndValues...).All() {
		if !value.Empty(v) {
			out.Set(key, v)
		}
	}
	return out
}

func pairs(m map[string]string) *value.Object {
	out := &value.Object{}
	for _, key := range sortedKeys(m) {
		out.Set(key, m[key])
	}
	return out
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
