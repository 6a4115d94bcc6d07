package config

import (
	"math"
	"slices"
	"strconv"
	"time"

	"mcpdelta/engine/value"
)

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
			"disabledtools": &l.DisabledTools, "enabledtools": &l.EnabledTools, "asktools": &l.AskTools,
			"projects": &l.Projects, "exceptprojects": &l.ExceptProjects,
		}
		for key, list := range entry.All() {
			if off, ok := list.(bool); ok && value.Fold(key) == "disabled" {
				l.Disabled = off
				continue
			}
			to := lists[value.Fold(key)]
			if to == nil {
				return value.Problem{What: "unknown key « " + key + " » for the app " + app, Fix: "an app takes disabled (true or false), projects, exceptProjects, enabledTools, disabledTools and askTools"}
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

func readMilliseconds(to *time.Duration, v any) error {
	n, err := strconv.ParseFloat(value.Text(v), 64)
	if err != nil || !(n > 0) {
		return mustBe("a number of milliseconds above 0, not " + value.Literal(v))
	}
	*to = time.Duration(min(n*float64(time.Millisecond), float64(time.Hour)))
	return nil
}

func readCount(to *int, v any, most int) error {
	n, err := strconv.ParseFloat(value.Text(v), 64)
	inRange := n >= 1 && n <= float64(most)
	if err != nil || !inRange || n != math.Trunc(n) {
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

// readInherits takes Codex's list of variables, each a name or { name }.
func readInherits(s *Server, v any) error {
	items, _ := v.([]any)
	for _, item := range items {
		if table, ok := item.(*value.Object); ok {
			item = table.Get("name")
		}
		if err := readList(&s.Inherits, item); err != nil {
			return err
		}
	}
	return nil
}

// readTools takes Copilot's list of the only tools to use, or Codex's settings
// for each tool. In any other form the key is some app's note to itself.
func readTools(s *Server, v any) error {
	var names []string
	if err := readList(&names, v); err == nil && len(names) > 0 {
		s.EnabledTools = append(s.EnabledTools, names...)
	}
	tools, _ := v.(*value.Object)
	for name, setting := range tools.All() {
		table, _ := setting.(*value.Object)
		if setting == false || table.Get("enabled") == false {
			s.DisabledTools = append(s.DisabledTools, name)
		}
		if mode := table.Str("approval_mode"); mode == "prompt" || mode == "writes" {
			s.AskTools = append(s.AskTools, name)
		}
	}
	return nil
}

func readDefaultApproval(s *Server, v any) error {
	switch v {
	case "prompt":
		s.AskTools = append(s.AskTools, "*")
	case "writes":
		s.AsksOnWrites = true
	case "auto", "approve":
	default:
		return mustBe("auto, prompt, writes or approve, not " + value.Literal(v))
	}
	return nil
}
