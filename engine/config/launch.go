package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mcpdelta/engine/value"
)

// A Launch is what it takes to reach a connector, with every variable filled in.
type Launch struct {
	Transport Transport
	Command   string
	Args      []string
	Env       map[string]string // on top of this process's environment
	Withheld  []string          // what it must not get of this process's environment
	Dir       string            // "" for this process's working folder
	URL       string
	Headers   map[string]string
	OAuth     OAuth
	// Filled holds the value of each variable that was used, by name.
	Filled map[string]string
}

// Launch fills in the entry's variables, in the notations of all the AI apps.
// ${$}, ${%} and ${{} are those signs. The workspace is the entry's project
// if it has one, and the connector then starts there; else the first of folders.
// A variable with no value and no default is an error: going on without it
// could point the connector at something else.
func (s Server) Launch(folders ...string) (Launch, error) {
	if s.Problem != nil {
		return Launch{}, s.Problem
	}
	x := &expander{asked: map[string]bool{}}
	l := s.launch(x, folders)
	if x.err == nil && s.Transport != Stdio {
		return l, checkURL(l.URL)
	}
	return l, x.err
}

func (s Server) launch(x *expander, folders []string) Launch {
	x.workspace, x.filled = s.project(folders), map[string]string{}
	l := Launch{Transport: s.Transport, OAuth: s.OAuth, Dir: x.workspace, Filled: x.filled}
	if x.workspace == "" && len(folders) > 0 {
		x.workspace = folders[0]
	}
	if s.Transport != Stdio {
		l.URL, l.Headers = strings.TrimSpace(x.text(s.URL)), x.pairs(s.Headers)
		l.OAuth.ClientID, l.OAuth.ClientSecret = x.text(s.OAuth.ClientID), x.text(s.OAuth.ClientSecret)
		return l
	}
	x.own = map[string]string{}
	if s.EnvFile != "" {
		x.readEnvFile(x.path(s.EnvFile))
	}
	maps.Copy(x.own, x.pairs(s.Env))
	l.Env, l.Command = x.own, expandTilde(strings.TrimSpace(x.text(s.Command)))
	if s.Dir != "" {
		l.Dir = x.path(s.Dir)
	}
	for i, arg := range s.Args {
		// A shell's script has variables of its own.
		x.lenient = i > 0 && shellFlag.MatchString(s.Args[i-1])
		l.Args = append(l.Args, x.text(arg))
	}
	l.Withheld = s.withheld(l)
	return l
}

func checkURL(text string) error {
	if u, err := url.Parse(text); err != nil || u.Host == "" || !slices.Contains([]string{"http", "https"}, u.Scheme) {
		return value.Problem{What: "its url is not a web address", Fix: "write it as https://host/path"}
	}
	return nil
}

var (
	reference = regexp.MustCompile(`\$\{(\{|[^{}]+)\}|\{((?:env|file):[^{}]+)\}|\B\$[A-Z_][A-Z0-9_]*\b|%[A-Z_][A-Z0-9_]*%`)
	plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_()]*$`)
	shellFlag = regexp.MustCompile(`^(-[a-z]*c|-e|--eval|/[cC]|-[cC]ommand)$`)
)

// An expander fills in variables, and remembers the first that it could not.
type expander struct {
	workspace string
	own       map[string]string // the entry's env, which its args may use
	filled    map[string]string
	asked     map[string]bool // the names looked for in the environment
	lenient   bool
	skipFiles bool // only the variables' names are wanted
	err       error
}

func (x *expander) fail(what, fix string) {
	if x.err == nil && !x.lenient {
		x.err = value.Problem{What: what, Fix: fix}
	}
}

func (x *expander) lookup(name string) (string, bool) {
	text, ok := x.own[name]
	if !ok {
		text, ok = os.LookupEnv(name)
		x.asked[name] = true
	}
	if ok {
		x.filled[name] = text
	}
	return text, ok
}

func (x *expander) text(s string) string { return x.expand(s, false) }

// expand fills in one string. With bare, $NAME and %NAME% count too if NAME is set.
func (x *expander) expand(s string, bare bool) string {
	return reference.ReplaceAllStringFunc(s, func(whole string) string {
		parts := reference.FindStringSubmatch(whole)
		text, ok := "", false
		if inside := parts[1] + parts[2]; inside != "" {
			text, ok = x.variable(inside)
		} else if bare {
			text, ok = x.lookup(strings.Trim(whole, "$%"))
		}
		if !ok {
			return whole
		}
		return text
	})
}

// Quote returns a string for config.json that Launch gives back as text.
func Quote(text string) string {
	if !reference.MatchString(text) {
		return text
	}
	return strings.NewReplacer("$", "${$}", "%", "${%}", "{env:", "${{}env:", "{file:", "${{}file:").Replace(text)
}

// Variables returns the names of the environment variables that the entry reads.
func (s Server) Variables() []string { return s.variables(&expander{}) }

func (s Server) variables(x *expander) []string {
	x.asked = map[string]bool{}
	for _, name := range s.Inherits {
		x.asked[name] = true
	}
	s.launch(x, nil)
	return slices.Sorted(maps.Keys(x.asked))
}

// variable returns the value of what stood between braces.
func (x *expander) variable(inside string) (string, bool) {
	switch inside {
	case "$", "%", "{":
		return inside, true
	case "userHome":
		return expandTilde("~"), true
	case "workspaceFolder", "workspaceRoot":
		return x.workspace, true
	case "workspaceFolderBasename":
		return filepath.Base(x.workspace), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	}
	if path, ok := strings.CutPrefix(inside, "file:"); ok {
		return strings.TrimSpace(x.readFile(x.path(path))), true
	}
	if strings.HasPrefix(inside, "input:") {
		x.fail("${"+inside+"} is a value that only the AI app can prompt for", "write the value, or ${NAME} for an environment variable")
	}
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(inside, "env:"), ":-")
	if !plainName.MatchString(name) {
		return "", false
	}
	text, ok := x.lookup(name)
	switch {
	case text == "" && hasFallback:
		return fallback, true
	case !ok && name == "CLAUDE_PROJECT_DIR":
		return x.workspace, true
	case !ok:
		x.fail("the variable "+name+" is not set",
			"set it where the AI app starts mcpdelta, or write its value or ${"+name+":-default} in config.json")
	}
	return text, ok
}

func (x *expander) pairs(in map[string]string) map[string]string {
	out := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(in)) {
		out[key] = x.expand(in[key], true)
	}
	return out
}

func (x *expander) path(s string) string {
	if s = expandTilde(x.text(s)); filepath.IsAbs(s) {
		return s
	}
	return filepath.Join(x.workspace, s)
}

func (x *expander) readFile(path string) string {
	if x.skipFiles {
		return ""
	}
	data, err := os.ReadFile(path)
	if err != nil {
		x.fail(fmt.Sprintf("cannot read %s: %v", path, errors.Unwrap(err)), "correct the path in config.json")
	}
	text, _ := DecodeText(data)
	return string(text)
}

// envLine is NAME=value, with an optional export, quotes that may span lines, and a comment.
var envLine = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*=[ \t]*` +
	`(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(.*?))[ \t]*(?:[ \t]#.*)?$`)

func (x *expander) readEnvFile(path string) {
	for _, m := range envLine.FindAllStringSubmatch(LineEnds.Replace(x.readFile(path)), -1) {
		if unquoted, err := strconv.Unquote(`"` + m[2] + `"`); err == nil {
			m[2] = unquoted
		}
		x.own[m[1]] = m[2] + m[3] + m[4]
	}
}
