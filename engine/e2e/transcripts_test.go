package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestDocumentsManual(t *testing.T) { replayTranscript(t, "documents.md") }

func TestShortcutsManual(t *testing.T) { replayTranscript(t, "shortcuts.md") }

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	shellWord    = regexp.MustCompile(`'[^']*'|\S+`)
	// A step is a prompt, a name, its arguments and its answer. A tool's arguments may go on, indented, on further lines.
	transcriptStep = regexp.MustCompile(`(?m)^([$>]) (\S+) ((?:.*[,{]\n +)*.*)\n((?:\n|[^$>\n].*\n)*)`)
)

func replayTranscript(t *testing.T, name string) {
	t.Parallel()
	replayIn(t, testkit.NewHome(t), name)
}

// replayIn runs the console blocks of a page as one session. $ is a command
// and > a tool call. In an answer … stands for any text, and in a command d_…
// stands for the last task that was applied, or else the first that was named.
func replayIn(t *testing.T, h *testkit.Home, name string) {
	page, err := os.ReadFile(testkit.Path("docs", name))
	testkit.Must(t, err)
	var transcript string
	for _, block := range consoleBlock.FindAllStringSubmatch(strings.ReplaceAll(string(page), "\r\n", "\n"), -1) {
		transcript += block[1]
	}
	steps := transcriptStep.FindAllStringSubmatch(transcript, -1)
	if len(steps) == 0 {
		t.Fatal("the page has no example")
	}
	var session *testkit.Session
	var task string
	for _, step := range steps {
		prompt, program, args, answer := step[1], step[2], step[3], step[4]
		var got string
		if prompt == "$" {
			got, session = runShown(t, h, program, strings.ReplaceAll(args, "d_…", task)), nil
		} else {
			if session == nil {
				session = h.Serve()
			}
			var pairs []any
			for name, v := range value.MustParse(args).(*value.Object).All() {
				pairs = append(pairs, name, v)
			}
			got = session.Call(program, pairs...).Text
		}
		want := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(answer)), "…", ".*") + "$"
		if !regexp.MustCompile(want).MatchString(strings.TrimSpace(got)) {
			t.Errorf("%s %s\ngave:\n%s\nthe page says:\n%s", program, args, got, answer)
		}
		if _, applied, ok := strings.Cut(got, "Applied "); ok {
			task = testkit.TaskID(t, applied)
		} else if ids := testkit.TaskIDs(got); task == "" && len(ids) > 0 {
			task = ids[0]
		}
	}
}

// runShown runs a command of mcpdelta or git as a shell would, and returns its output.
func runShown(t *testing.T, h *testkit.Home, program, line string) string {
	t.Helper()
	args := shellWord.FindAllString(line, -1)
	for i, arg := range args {
		args[i] = strings.Trim(arg, "'")
		if rest, ok := strings.CutPrefix(arg, "~/"); ok {
			args[i] = h.User + "/" + rest
		}
	}
	if program == "git" {
		return h.Git(args...)
	}
	if i := slices.Index(args, "mcpdelta"); i >= 0 {
		args[i] = testkit.Binary(t)
	}
	return h.OK(args...)
}
