package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
)

var (
	shellBlocks = regexp.MustCompile("(?s)```(sh|console)\n(.*?)```")
	timeOfDay   = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`)
)

// A reader types a page's commands into a shell.
type reader struct {
	t    *testing.T
	home *testkit.Home
	ids  map[string]string // the real id of each task, by the one that the page gives it
}

func newReader(t *testing.T) *reader {
	h := testkit.NewHome(t)
	h.Env = append(h.Env, "PATH="+strings.Join([]string{h.Work, filepath.Dir(testkit.Binary(t)), os.Getenv("PATH")}, string(os.PathListSeparator)))
	return &reader{t, h, map[string]string{}}
}

// follow runs a page's sh and console blocks in order, but for those on a
// made-up host, and returns what the sh blocks printed.
func (r *reader) follow(page string) (printed string) {
	r.t.Helper()
	text := strings.ReplaceAll(string(readBytes(r.t, testkit.Path("docs", page))), "\r\n", "\n")
	for _, block := range shellBlocks.FindAllStringSubmatch(text, -1) {
		switch {
		case strings.Contains(block[2], ".test/"):
		case block[1] == "sh":
			printed += r.run(block[2])
		default:
			for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
				command, answer, _ := strings.Cut(step, "\n")
				r.compare(r.run(command), answer)
			}
		}
	}
	return printed
}

func (r *reader) withRealIDs(text string) string {
	for shown, id := range r.ids {
		text = strings.ReplaceAll(text, shown, id)
	}
	return text
}

func (r *reader) run(script string) string {
	r.t.Helper()
	cmd := exec.Command(testkit.Program(r.t, "bash"), "-ec", r.withRealIDs(script))
	cmd.Dir, cmd.Env = r.home.Work, r.home.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s\n%v\n%s", script, err, out)
	}
	return string(out)
}

// compare lets … stand for any text, and an id that is new on the page for the one in its place.
func (r *reader) compare(got, shown string) {
	r.t.Helper()
	made := testkit.TaskIDs(got)
	for i, id := range testkit.TaskIDs(shown) {
		if r.ids[id] == "" && i < len(made) {
			r.ids[id] = made[i]
		}
	}
	plain := func(text string) string { return timeOfDay.ReplaceAllString(strings.TrimSpace(text), "TIME") }
	want := `(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(plain(r.withRealIDs(shown))), "…", ".*") + `\z`
	if !regexp.MustCompile(want).MatchString(plain(got)) {
		r.t.Errorf("got:\n%s\nthe page says:\n%s", got, shown)
	}
}

func TestTheExamplesOfTheHistoryPage(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "git")
	r := newReader(t)
	tickets := r.home.Tickets()
	printed := r.follow("history.md")
	tickets.WantWrites(closeCall, reopenCall)
	// The task's diff comes from show, diff and the two logs; the undo's only from the logs.
	if closed, reopened := strings.Count(printed, `+  "status": "closed"`), strings.Count(printed, `+  "status": "open"`); closed != 4 || reopened != 2 {
		t.Errorf("git showed the task %d times and its undo %d times:\n%s", closed, reopened, printed)
	}
	testkit.Contains(t, printed, "start   of an mcpdelta history", "Program:", "[new tag]", "intact: 2 entries, 2 task(s)")
}

// The sign-in on that page is run in package connector, which has an authorization server.
func TestTheExamplesOfTheConnectorsPage(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	r.home.Env = append(r.home.Env, "SERVER="+testkit.NodeBin(t, "mcp-server-memory"), "MEMORY_FILE_PATH="+filepath.Join(r.home.User, "memory.jsonl"))
	// This npx starts the copy that the tests have installed.
	const npx = "#!/bin/sh\n[ \"$2\" = @modelcontextprotocol/server-memory ] && exec \"$SERVER\"\n"
	testkit.Must(t, os.WriteFile(filepath.Join(r.home.Work, "npx"), []byte(npx), 0o700))
	testkit.Contains(t, r.follow("connectors.md"), "Added memory: 9 tool(s)", "memory: ask (", "memory  ask   9 ", "Removed memory.")
}
