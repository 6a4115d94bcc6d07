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

// commandsOf returns the command under path and all below it, as help lists them.
func commandsOf(h *testkit.Home, path ...string) map[string]string {
	all := map[string]string{strings.Join(path, " "): h.OK(append(path, "--help")...)}
	for line := range strings.Lines(h.OK(append([]string{"__complete", "--"}, path...)...)) {
		if name, _, described := strings.Cut(line, "\t"); described {
			for command, help := range commandsOf(h, append(path[:len(path):len(path)], name)...) {
				all[command] = help
			}
		}
	}
	return all
}

func TestEveryCommandHasExamplesThatParseAndIsInTheManual(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	manual := string(readBytes(t, testkit.Path("docs", "commands.md")))
	example, flag := regexp.MustCompile(`(?m)^  (mcpdelta [^#|<>\n]*)`), regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)
	// With --help first, a line is parsed and not run.
	script := `set -e; mcpdelta() { "$0" --help "$@" >/dev/null; }` + "\n"
	commands := commandsOf(h)
	for command, help := range commands {
		examples := example.FindAllStringSubmatch(help, -1)
		if len(examples) == 0 {
			t.Errorf("%q has no example", command)
		}
		for _, line := range examples {
			script += line[1] + "\n"
		}
		testkit.Contains(t, manual, "`"+command)
		for _, name := range flag.FindAllStringSubmatch(help, -1) {
			testkit.Contains(t, manual, name[1])
		}
	}
	if len(commands) < 30 {
		t.Errorf("only %d commands were found", len(commands))
	}
	cmd := exec.Command(testkit.Program(t, "bash"), "-c", script, testkit.Binary(t))
	cmd.Env = h.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("an example does not parse: %s", out)
	}
}

func TestTheSkillsProgramWorks(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	_, rest, _ := strings.Cut(string(readBytes(t, testkit.Path("docs", "skill", "SKILL.md"))), "```js")
	code, _, _ := strings.Cut(rest, "```")
	testkit.Contains(t, h.Serve().OK("delta", "code", code), "Returned: 1", "read back ✓")
	tickets.WantWrites(`update_ticket { id: "T-1", labels: ["triaged"] }`, `add_comment { ticket: "T-1", body: "Seen" }`)
}

func TestRunReadsAFileAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	const program = "// Grüße\r\nreturn `é\r\nß`.length\r\n"
	utf16 := []byte{0xFF, 0xFE}
	for _, r := range program {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	h := testkit.NewHome(t)
	for name, c := range map[string]struct{ data, want string }{
		"bom.js":     {"\uFEFF" + program, "Returned: 3"},
		"utf16.js":   {string(utf16), "Returned: 3"},
		"old-mac.js": {strings.ReplaceAll(program, "\n", ""), "Returned: 3"},
		"latin1.js":  {"\nreturn 'caf\xE9'", "latin1.js, line 2: the text is not UTF-8"},
	} {
		testkit.Must(t, os.WriteFile(filepath.Join(h.Work, name), []byte(c.data), 0o600))
		r := h.Run("run", name)
		testkit.Contains(t, r.Stdout+r.Stderr, c.want)
	}
}
