package config

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"mcpdelta/engine/value"
)

// A field is one key of an entry.
type field struct {
	key   string
	value any
	line  int
}

// ParseServer reads an entry that is in no file yet, in any AI app's notation.
// The result's Problem says whether it can be used.
func ParseServer(name string, entry *value.Object) Server {
	return readServer(name, fieldsOf(entry), "", 0)
}

func fieldsOf(entry *value.Object) (fields []field) {
	for key, v := range entry.All() {
		fields = append(fields, field{key: key, value: v})
	}
	return fields
}

// A setting is a key that an entry may have, under all the names that AI apps
// give it. Letter case and punctuation do not matter.
type setting struct {
	names []string
	read  func(s *Server, v any) error
	// guard marks a setting that restricts the connector, so that a key which
	// resembles it is an error rather than ignored.
	guard bool
}

var settings = []setting{
	{names: []string{"command"}, read: readCommand},
	{names: []string{"args"}, read: readArgs},
	{names: []string{"env", "environment"}, read: func(s *Server, v any) error { return readPairs(&s.Env, v, "", "") }},
	{names: []string{"envFile"}, read: func(s *Server, v any) error { return readText(&s.EnvFile, v) }},
	{names: []string{"cwd"}, read: func(s *Server, v any) error { return readText(&s.Dir, v) }},
	{names: []string{"type", "transport", "transportType"}, read: readTransport},
	{names: []string{"url", "serverUrl", "httpUrl"}, read: func(s *Server, v any) error { return readText(&s.URL, v) }},
	{names: []string{"headers", "http_headers"}, read: func(s *Server, v any) error { return readPairs(&s.Headers, v, "", "") }},
	{names: []string{"env_http_headers"}, read: func(s *Server, v any) error { return readPairs(&s.Headers, v, "${", ":-}") }},
	{names: []string{"bearer_token_env_var"}, read: func(s *Server, v any) error {
		return readPairs(&s.Headers, value.Of("Authorization", v), "Bearer ${", "}")
	}},
	{names: []string{"oauth", "auth"}, read: readOAuth},
	{names: []string{"scopes"}, read: func(s *Server, v any) error { return readList(&s.OAuth.Scopes, v) }},
	{names: []string{"timeout", "tool_timeout_sec"}, read: func(s *Server, v any) error { return readDuration(&s.Timeout, v) }},
	{names: []string{"startTimeout", "startup_timeout_sec"}, read: func(s *Server, v any) error { return readDuration(&s.StartTimeout, v) }},
	{names: []string{"startup_timeout_ms"}, read: func(s *Server, v any) error { return readMilliseconds(&s.StartTimeout, v) }},
	{names: []string{"env_vars"}, read: readInherits},
	{names: []string{"directTools"}, read: func(s *Server, v any) error { return readList(&s.DirectTools, v) }},
	{names: []string{"tools"}, read: readTools},
	{names: []string{"default_tools_approval_mode"}, read: readDefaultApproval},
	{names: []string{"parallel"}, read: func(s *Server, v any) error { return readCount(&s.Parallel, v, 64) }},
	{names: []string{"documents"}, read: func(s *Server, v any) error { return readList(&s.Documents, v) }},
	{guard: true, names: []string{"localFiles"}, read: readLocalFiles},
	{names: []string{"reads"}, read: func(s *Server, v any) error { s.Reads = value.Marshal(v); return nil }},
	{names: []string{"rules"}, read: func(s *Server, v any) error { s.Rules = value.Marshal(v); return nil }},
	{names: []string{"collections"}, read: func(s *Server, v any) error { s.Collections = value.Marshal(v); return nil }},
	{guard: true, names: []string{"writes"}, read: func(s *Server, v any) error { s.Writes = value.Marshal(v); return nil }},
	{guard: true, names: []string{"mode"}, read: readMode},
	{guard: true, names: []string{"disabled"}, read: func(s *Server, v any) error { return readOff(s, v, true) }},
	{guard: true, names: []string{"enabled"}, read: func(s *Server, v any) error { return readOff(s, v, false) }},
	{guard: true, names: []string{"disabledTools", "excludeTools"}, read: func(s *Server, v any) error { return readList(&s.DisabledTools, v) }},
	{guard: true, names: []string{"enabledTools", "includeTools"}, read: func(s *Server, v any) error { return readList(&s.EnabledTools, v) }},
	{guard: true, names: []string{"askTools"}, read: func(s *Server, v any) error { return readList(&s.AskTools, v) }},
	{guard: true, names: []string{"apps"}, read: readApps},
	{guard: true, names: []string{"exceptProjects"}, read: func(s *Server, v any) error { return readList(&s.ExceptProjects, v) }},
	{guard: true, names: []string{"projects"}, read: func(s *Server, v any) error { return readList(&s.Projects, v) }},
}

func findSetting(key string) int {
	folded := value.Fold(key)
	return slices.IndexFunc(settings, func(s setting) bool {
		return slices.ContainsFunc(s.names, func(name string) bool { return value.Fold(name) == folded })
	})
}

// flatten lifts the keys that Cline nests in a transport object.
func flatten(fields []field) (flat []field) {
	for _, f := range fields {
		nested, ok := f.value.(*value.Object)
		if !ok || value.Fold(f.key) != "transport" {
			flat = append(flat, f)
			continue
		}
		for key, v := range nested.All() {
			flat = append(flat, field{key, v, f.line})
		}
	}
	return flat
}

// Flatten returns an entry with the keys of a nested transport object among its own.
func Flatten(entry *value.Object) *value.Object {
	flat := &value.Object{}
	for _, f := range flatten(fieldsOf(entry)) {
		flat.Set(f.key, f.value)
	}
	return flat
}

func readServer(name string, fields []field, path string, line int) Server {
	s := newServer(name)
	var first error
	fail := func(line int, err error) {
		if first != nil || err == nil {
			return
		}
		problem := value.Problem{What: err.Error()}
		errors.As(err, &problem)
		first = &Error{Path: path, Line: line, What: name + ": " + problem.What, Fix: problem.Fix}
	}
	seen := map[string]bool{}
	for _, f := range flatten(fields) {
		i := findSetting(f.key)
		switch {
		case i < 0:
			fail(f.line, checkUnknown(f))
			s.Ignored = append(s.Ignored, f.key)
		case seen[value.Fold(f.key)]:
			fail(f.line, value.Problem{What: "« " + f.key + " » is given twice", Fix: "keep one"})
		case f.value != nil:
			fail(f.line, named(f.key, settings[i].read(&s, f.value)))
		}
		seen[value.Fold(f.key)] = true
	}
	fail(line, s.finish())
	if first != nil {
		s.spoil(first)
	}
	return s
}

// mustBe is what a key's value should have been.
type mustBe string

func (m mustBe) Error() string { return "must be " + string(m) }

func named(key string, err error) error {
	if want, ok := errors.AsType[mustBe](err); ok {
		return value.Problem{What: "« " + key + " » " + want.Error()}
	}
	return err
}

// finish settles the transport, and checks that the entry says what to reach.
func (s *Server) finish() error {
	switch {
	case strings.TrimSpace(s.Name) == "" || strings.ContainsFunc(s.Name, unicode.IsControl):
		return value.Problem{What: "this cannot be a connector's name", Fix: "use letters, digits, - and _"}
	case s.Command == "" && s.URL == "":
		fix := `give "command" for a local server, or "url" for a remote one`
		for _, key := range s.Ignored {
			if near, ok := value.Nearest(key, []string{"command", "url"}); ok {
				fix = "« " + key + " »: did you mean " + near + "?"
			}
		}
		return value.Problem{What: "the entry has no command and no url", Fix: fix}
	case s.Command != "" && s.URL != "" && s.Transport == "":
		return value.Problem{What: "the entry has both a command and a url", Fix: "keep one"}
	case s.URL == "":
		s.Transport = Stdio
	case s.Transport == "", s.Transport == Stdio && s.Command == "":
		s.Transport = HTTP
	}
	if s.AsksOnWrites && s.Mode == AskFinal {
		s.Mode = Ask
	}
	return nil
}
