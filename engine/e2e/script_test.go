package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestScript(t *testing.T) {
	t.Parallel()
	dir := testkit.Path("testdata", "script")
	topics, err := os.ReadDir(dir)
	testkit.Must(t, err)
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, command := range scriptCommands {
		commands[name] = func(ts *testscript.TestScript, neg bool, args []string) {
			s := ts.Value(scriptKey{}).(*script)
			s.TestScript = ts
			command(s, neg, args)
		}
	}
	for _, topic := range topics {
		t.Run(topic.Name(), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{Dir: filepath.Join(dir, topic.Name()), Setup: setUpScript, Cmds: commands})
		})
	}
}

// A scriptCommand is given neg when the line starts with "!".
type scriptCommand func(s *script, neg bool, args []string)

var scriptCommands = map[string]scriptCommand{
	"connector": plain(1, (*script).addConnector),
	"setting":   plain(2, func(s *script, args []string) { s.home.Set(args[0], s.pairs(args[1:])...) }),
	"writes":    plain(1, func(s *script, args []string) { s.checkLog("writes", s.connector(args[0]).Writes(), args) }),
	"calls":     plain(1, func(s *script, args []string) { s.checkLog("calls", s.connector(args[0]).Calls(), args) }),
	"state":     plain(1, (*script).printState),
	"poke":      plain(2, (*script).poke),
	"fault":     plain(1, (*script).fault),
	"stalled":   plain(1, func(s *script, args []string) { s.connector(args[0]).AwaitStall() }),
	"release":   plain(1, func(s *script, args []string) { s.connector(args[0]).Release() }),

	"delta":       func(s *script, neg bool, args []string) { s.callTool(neg, "delta", args) },
	"delta_read":  func(s *script, neg bool, args []string) { s.callTool(neg, "delta_read", args) },
	"delta_apply": func(s *script, neg bool, args []string) { s.callTool(neg, "delta_apply", args) },
	"tool":        func(s *script, neg bool, args []string) { s.callTool(neg, args[0], args[1:]) },
	"upfront":     plain(0, func(s *script, _ []string) { s.print(s.app().Upfront()) }),
	"serve":       plain(0, (*script).serve),
	"user":        plain(1, (*script).setUser),
	"asked":       plain(1, (*script).checkAsked),

	"mcpdelta": func(s *script, neg bool, args []string) { s.run(neg, testkit.Binary(s.t), args) },
	"git":      func(s *script, neg bool, args []string) { s.run(neg, testkit.Program(s.t, "git"), args) },
	"exitcode": plain(1, func(s *script, args []string) { s.wantCount("the exit code", s.exitCode, args[0]) }),
	"capture":  plain(2, (*script).capture),
}

// plain makes a command that takes no "!", and at least that many arguments.
func plain(least int, run func(*script, []string)) scriptCommand {
	return func(s *script, neg bool, args []string) {
		if neg || len(args) < least {
			s.Fatalf("this command takes no ! and at least %d argument(s); see engine/e2e/doc.go", least)
		}
		run(s, args)
	}
}

type scriptKey struct{}

// A script is the state of one running testscript.
type script struct {
	*testscript.TestScript
	t          testing.TB
	home       *testkit.Home
	session    *testkit.Session
	connectors map[string]*testkit.Connector
	envNames   []string
	checked    map[string]int // lines of each call log that were already checked
	ids        map[string]bool
	exitCode   int

	mu        sync.Mutex // the app's questions come on another goroutine
	reply     string
	questions []string
}

func setUpScript(env *testscript.Env) error {
	t := env.T().(testing.TB)
	s := &script{t: t, home: testkit.NewHome(t), connectors: map[string]*testkit.Connector{}, checked: map[string]int{}, ids: map[string]bool{}}
	env.Vars = append(env.Vars, s.home.Env...)
	env.Setenv("PATH", filepath.Dir(testkit.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	env.Setenv("TMPDIR", filepath.Join(env.WorkDir, ".tmp")) // where testscript makes it, and removes it
	env.Setenv("HISTORY", filepath.Join(s.home.Dir, "history"))
	env.Values[scriptKey{}] = s
	// Windows cannot remove the script's folder while a server runs in it.
	env.Defer(s.hangUp)
	return s.findEnvNames(env)
}

// findEnvNames lists the variables that serve may be given. testscript does not
// list its environment, so the names come from the start and the scripts' text.
func (s *script) findEnvNames(env *testscript.Env) error {
	for _, entry := range env.Vars {
		name, _, _ := strings.Cut(entry, "=")
		s.envNames = append(s.envNames, name)
	}
	_, name, _ := strings.Cut(s.t.Name(), "/")
	text, err := os.ReadFile(testkit.Path("testdata", "script", name+".txtar"))
	for _, line := range regexp.MustCompile(`(?m)^env .*`).FindAll(text, -1) {
		for _, set := range regexp.MustCompile(`(\w+)=`).FindAllSubmatch(line, -1) {
			s.envNames = append(s.envNames, string(set[1]))
		}
	}
	return err
}

// print makes text the command's standard output.
func (s *script) print(text string) {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := fmt.Fprint(s.Stdout(), text)
	s.Check(err)
}

// pairs reads KEY=VALUE arguments into what value.Of takes.
func (s *script) pairs(args []string) (pairs []any) {
	for _, arg := range args {
		key, text, ok := strings.Cut(arg, "=")
		if !ok {
			s.Fatalf("%q is not KEY=VALUE", arg)
		}
		if file, ok := strings.CutPrefix(text, "@"); ok {
			text = s.ReadFile(file)
		}
		v, err := value.Parse([]byte(text))
		if err != nil {
			v = text
		}
		pairs = append(pairs, key, v)
	}
	return pairs
}

func (s *script) run(neg bool, path string, args []string) {
	err := s.Exec(path, args...)
	s.exitCode = 0
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		s.exitCode = exit.ExitCode()
	} else {
		s.Check(err)
	}
	s.noteID(s.ReadFile("stdout") + s.ReadFile("stderr"))
	s.expect(neg, s.exitCode != 0)
}

func (s *script) expect(failure, failed bool) {
	switch {
	case failed && !failure:
		s.Fatalf("unexpected failure")
	case failure && !failed:
		s.Fatalf("unexpected success")
	}
}

func (s *script) noteID(output string) {
	found := false
	for _, id := range testkit.TaskIDs(output) {
		if !s.ids[id] && !found {
			s.Setenv("ID", id)
			found = true
		}
		s.ids[id] = true
	}
}

func (s *script) wantCount(what string, got int, want string) {
	if strconv.Itoa(got) != want {
		s.Fatalf("%s is %d, want %s", what, got, want)
	}
}

func (s *script) capture(args []string) {
	pattern, err := regexp.Compile("(?m)" + args[1])
	s.Check(err)
	match := pattern.FindStringSubmatch(s.ReadFile("stdout"))
	if match == nil {
		s.Fatalf("no match for %s in the last output", args[1])
	}
	s.Setenv(args[0], match[len(match)-1])
}
