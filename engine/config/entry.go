package config

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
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
	var fields []field
	for key, v := range entry.All() {
		fields = append(fields, field{key: key, value: v})
	}
	return readServer(name, fields, "", 0)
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
	{names: []string{"parallel"}, read: func(s *Server, v any) error { return readCount(&s.Parallel, v, 64) }},
	{names: []string{"documents"}, read: func(s *Server, v any) error { return readList(&s.Documents, v) }},
	{guard: true, names: []string{"localFiles"}, read: readLocalFiles},
	{names: []string{"reads"}, read: func(s *Server, v any) error { s.Reads = value.Marshal(v); return nil }},
	{names: []string{"collections"}, read: func(s *Server, v any) error { s.Collections = value.Marshal(v); return nil }},
	{guard: true, names: []string{"writes"}, read: func(s *Server, v any) error { s.Writes = value.Marshal(v); return nil }},
	{guard: true, names: []string{"mode"}, read: readMode},
	{guard: true, names: []string{"disabled"}, read: func(s *Server, v any) error { return readOff(s, v, true) }},
	{guard: true, names: []string{"enabled"}, read: func(s *Server, v any) error { return readOff(s, v, false) }},
	{guard: true, names: []string{"disabledTools", "excludeTools"}, read: func(s *Server, v any) error { return readList(&s.DisabledTools, v) }},
	{guard: true, names: []string{"enabledTools", "includeTools"}, read: func(s *Server, v any) error { return readList(&s.EnabledTools, v) }},
	{guard: true, names: []string{"apps"}, read: readApps},
	{guard: true, names: []string{"exceptProjects"}, read: func(s *Server, v any) error { return readList(&s.ExceptProjects, v) }},
	{guard: true, names: []string{"projects"}, read: func(s *Server, v any) error { return readList(&s.Projects, v) }},
}

// foreignKeys mean something to an AI app, and nothing here.
var foreignKeys = []string{
	"alwaysAllow", "alwaysLoad", "autoApprove", "default_tools_approval_mode", "description", "dev", "env_vars",
	"gallery", "name", "note", "required", "source", "tools", "trust", "version", "watchPaths",
}

func findSetting(key string) int {
	folded := value.Fold(key)
	return slices.IndexFunc(settings, func(s setting) bool {
		return slices.ContainsFunc(s.names, func(name string) bool { return value.Fold(name) == folded })
	})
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
	for _, f := range fields {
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

// checkUnknown lets an AI app's own keys through, but not one that was meant to restrict.
func checkUnknown(f field) error {
	if slices.Contains(foreignKeys, f.key) {
		return nil
	}
	unknown := value.Problem{What: "unknown key « " + f.key + " »"}
	var guards []string
	for _, s := range settings {
		if s.guard {
			guards = append(guards, s.names...)
		}
	}
	text, _ := f.value.(string)
	mode, err := ParseMode(text)
	if near, ok := value.Nearest(f.key, guards); ok {
		unknown.Fix = "did you mean " + near + "?"
	} else if err == nil && mode != Auto {
		unknown.Fix = `write "mode": "` + string(mode) + `"`
	} else if mode, err := ParseMode(f.key); err == nil && f.value != false {
		unknown.Fix = `write "mode": "` + string(mode) + `"`
	} else {
		return nil
	}
	return unknown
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
	return nil
}

func readText(to *string, v any) error {
	text, ok := v.(string)
	if !ok {
		return mustBe("a string")
	}
	*to = text
	return nil
}

func scalar(v any) bool { return v != nil && value.Kind(v) != "array" && value.Kind(v) != "object" }

// readList appends a list of strings, or a lone one. An empty list is not nil.
func readList(to *[]string, v any) error {
	items, ok := v.([]any)
	if !ok {
		items = []any{v}
	}
	if *to == nil {
		*to = []string{}
	}
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			return mustBe("a list of strings")
		}
		*to = append(*to, text)
	}
	return nil
}

func readArgs(s *Server, v any) error {
	items, ok := v.([]any)
	if !ok || slices.ContainsFunc(items, func(item any) bool { return !scalar(item) }) {
		return mustBe(`a list of strings, such as ["-y", "some-server"]`)
	}
	for _, item := range items {
		s.Args = append(s.Args, value.Text(item))
	}
	return nil
}

// readCommand takes a string, a whole command line as a list, or { path, args, env }.
func readCommand(s *Server, v any) error {
	switch v := v.(type) {
	case []any:
		var words []string
		if err := readList(&words, v); err != nil || len(words) == 0 {
			return mustBe("a string")
		}
		s.Command, s.Args = words[0], append(words[1:], s.Args...)
		return nil
	case *value.Object:
		if err := readArgs(s, v.List("args")); err != nil {
			return err
		}
		if env := v.Obj("env"); env != nil {
			if err := readPairs(&s.Env, env, "", ""); err != nil {
				return err
			}
		}
		return readText(&s.Command, v.Get("path"))
	}
	return readText(&s.Command, v)
}

// readPairs adds an object's members to a map, each value between prefix and suffix.
func readPairs(to *map[string]string, v any, prefix, suffix string) error {
	object, ok := v.(*value.Object)
	if !ok {
		return mustBe(`an object, such as { "NAME": "value" }`)
	}
	for key, item := range object.All() {
		if item == nil {
			continue
		}
		if !scalar(item) {
			return mustBe("an object of strings, and « " + key + " » is not one")
		}
		if *to == nil {
			*to = map[string]string{}
		}
		(*to)[key] = prefix + value.Text(item) + suffix
	}
	return nil
}

// readApps takes a list of names, or an object that gives each app its limits.
func readApps(s *Server, v any) error {
	s.Apps = map[string]Limits{}
	apps, ok := v.(*value.Object)
	if !ok {
		var names []string
		err := readList(&names, v)
		for _, name := range names {
			s.Apps[name] = Limits{}
		}
		return err
	}
	for app, item := range apps.All() {
		entry, ok := item.(*value.Object)
		if !ok {
			return mustBe(`a list of names, or an object such as { "cursor": {} }`)
		}
		var l Limits
		lists := map[string]*[]string{
			"disabledtools": &l.DisabledTools, "enabledtools": &l.EnabledTools,
			"projects": &l.Projects, "exceptprojects": &l.ExceptProjects,
		}
		for key, list := range entry.All() {
			to := lists[value.Fold(key)]
			if to == nil {
				return value.Problem{What: "unknown key « " + key + " » for the app " + app, Fix: "an app takes projects, exceptProjects, enabledTools and disabledTools"}
			}
			if err := readList(to, list); err != nil {
				return named(key, err)
			}
		}
		s.Apps[app] = l
	}
	return nil
}

func readTransport(s *Server, v any) error {
	switch value.Fold(value.Text(v)) {
	case "stdio", "local":
		s.Transport = Stdio
	case "http", "streamablehttp", "remote":
		s.Transport = HTTP
	case "sse":
		s.Transport = SSE
	default:
		return mustBe("stdio, http or sse, not " + value.Literal(v))
	}
	return nil
}

func readOAuth(s *Server, v any) error {
	object, _ := v.(*value.Object) // true and false say nothing that the server does not
	for key, item := range object.All() {
		var err error
		switch value.Fold(key) {
		case "clientid":
			err = readText(&s.OAuth.ClientID, item)
		case "clientsecret":
			err = readText(&s.OAuth.ClientSecret, item)
		case "scope", "scopes":
			err = readList(&s.OAuth.Scopes, item)
		case "callbackport":
			err = readCount(&s.OAuth.CallbackPort, item, math.MaxUint16)
		}
		if err != nil {
			return named("oauth."+key, err)
		}
	}
	return nil
}

// readDuration reads seconds. Several AI apps count in milliseconds under the
// same key; no call may last an hour, so a larger number is taken for those.
func readDuration(to *time.Duration, v any) error {
	n, err := strconv.ParseFloat(value.Text(v), 64)
	if err != nil || !(n > 0) {
		return mustBe("a number of seconds above 0, not " + value.Literal(v))
	}
	if n > time.Hour.Seconds() {
		n = min(n/1000, time.Hour.Seconds())
	}
	*to = time.Duration(n * float64(time.Second))
	return nil
}

func readCount(to *int, v any, most int) error {
	n, err := strconv.ParseFloat(value.Text(v), 64)
	if err != nil || n != math.Trunc(n) || n < 1 || n > float64(most) {
		return mustBe("a whole number from 1 to " + strconv.Itoa(most) + ", not " + value.Literal(v))
	}
	*to = int(n)
	return nil
}

func readMode(s *Server, v any) (err error) {
	s.Mode, err = ParseMode(value.Text(v))
	return err
}

func readBool(v any) (bool, error) {
	b, err := strconv.ParseBool(value.Text(v))
	if err != nil {
		return false, mustBe("true or false")
	}
	return b, nil
}

func readLocalFiles(s *Server, v any) error {
	local, err := readBool(v)
	s.NoLocalFiles = !local
	return err
}

// readOff disables the connector if v is the boolean off.
func readOff(s *Server, v any, off bool) error {
	b, err := readBool(v)
	if err != nil {
		return err
	}
	s.Disabled = s.Disabled || b == off
	return nil
}
