package testkit

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

// A Home is one make-believe user's machine.
type Home struct {
	User string   // the user's home folder
	Dir  string   // MCPDELTA_HOME, in User
	Work string   // where commands start; at first an empty folder in User
	Env  []string // the whole environment of commands; a later entry wins

	t testing.TB
}

// NewHome returns a home with no connector. Commands run in it see nothing of
// the real user's files, and open no browser.
func NewHome(t testing.TB) *Home {
	t.Helper()
	user, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	h := &Home{User: user, Dir: filepath.Join(user, ".mcpdelta"), Work: filepath.Join(user, "work"), t: t}
	Must(t, errors.Join(os.Mkdir(h.Dir, 0o700), os.Mkdir(h.Work, 0o700)))
	h.Env = []string{
		"HOME=" + user, "USERPROFILE=" + user, "MCPDELTA_HOME=" + h.Dir, "BROWSER=true",
		"APPDATA=" + filepath.Join(user, "AppData", "Roaming"), "LOCALAPPDATA=" + filepath.Join(user, "AppData", "Local"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.test",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.test",
		"GORACE=atexit_sleep_ms=0", // or a connector built with -race takes a second to end
	}
	for _, name := range []string{"PATH", "TMPDIR", "TMP", "TEMP", "SYSTEMROOT", "PATHEXT"} {
		if v, ok := os.LookupEnv(name); ok {
			h.Env = append(h.Env, name+"="+v)
		}
	}
	return h
}

// Tickets adds the built-in tickets connector under that name.
func (h *Home) Tickets(flags ...string) *Connector {
	h.t.Helper()
	return h.Demo("tickets", "tickets", flags...)
}

// Demo adds the built-in connector kind under name.
func (h *Home) Demo(name, kind string, flags ...string) *Connector {
	h.t.Helper()
	c := NewConnector(h.t, kind, flags...)
	h.Set(name, "command", c.Command, "args", c.Args)
	return c
}

// Memory adds the real npm memory server under name, and returns the path of its file.
func (h *Home) Memory(name string) string {
	h.t.Helper()
	file := filepath.Join(h.t.TempDir(), "memory.jsonl")
	h.Set(name, "command", NodeBin(h.t, "mcp-server-memory"), "env", value.Of("MEMORY_FILE_PATH", file))
	return file
}

// Set writes settings of a connector, new or not, to config.json. It takes
// keys and values as value.Of does: h.Set("tickets", "mode", "auto").
func (h *Home) Set(name string, pairs ...any) {
	h.t.Helper()
	path := filepath.Join(h.Dir, "config.json")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = []byte("{}"), nil
	}
	Must(h.t, err)
	config, err := value.ParseObject(data)
	Must(h.t, err)
	for key, v := range value.Of(pairs...).All() {
		config.SetAt([]string{"mcpServers", name, key}, v)
	}
	Must(h.t, os.WriteFile(path+".next", value.Pretty(config), 0o600))
	Must(h.t, os.Rename(path+".next", path))
}

// Command returns `mcpdelta args...`, not yet started.
func (h *Home) Command(args ...string) *exec.Cmd {
	h.t.Helper()
	return h.command(Binary(h.t), args)
}

func (h *Home) command(path string, args []string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = h.Work, slices.Clone(h.Env)
	return cmd
}

// Processes returns the command lines of the processes that work in the user's
// folder, on a system that has /proc.
func (h *Home) Processes() (lines []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cwd") // the pattern is sound
	for _, file := range files {
		if dir, err := os.Readlink(file); err == nil && strings.HasPrefix(dir, h.User) {
			line, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline")) // it may have just ended
			lines = append(lines, strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return lines
}

// A Result is what a command printed, and how it ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs `mcpdelta args...` to its end, with no input.
func (h *Home) Run(args ...string) Result {
	h.t.Helper()
	return h.run(h.Command(args...))
}

// OK is Run for a command that must exit with 0. It returns the standard output.
func (h *Home) OK(args ...string) string {
	h.t.Helper()
	return h.ok(h.Command(args...))
}

// Git runs the real git in Work, and returns its standard output. It must succeed.
func (h *Home) Git(args ...string) string {
	h.t.Helper()
	return h.ok(h.command(Program(h.t, "git"), args))
}

// History is Git in the history repository.
func (h *Home) History(args ...string) string {
	h.t.Helper()
	return h.Git(append([]string{"-C", filepath.Join(h.Dir, "history")}, args...)...)
}

func (h *Home) run(cmd *exec.Cmd) Result {
	h.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		Must(h.t, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (h *Home) ok(cmd *exec.Cmd) string {
	h.t.Helper()
	r := h.run(cmd)
	if r.Code != 0 {
		h.t.Fatalf("%s: exit %d\n%s%s", strings.Join(cmd.Args, " "), r.Code, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

var taskID = regexp.MustCompile(`\bd_[0-9a-f]{6,}\b`)

// TaskIDs returns the task ids in text, in order.
func TaskIDs(text string) []string { return taskID.FindAllString(text, -1) }

// TaskID returns the first task id in text, which must hold one.
func TaskID(t testing.TB, text string) string {
	t.Helper()
	ids := TaskIDs(text)
	if len(ids) == 0 {
		t.Fatalf("no task id in:\n%s", text)
	}
	return ids[0]
}
