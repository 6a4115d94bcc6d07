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

var shellBlock = regexp.MustCompile("(?s)```sh\r?\n(.*?)```")

// runRecipes runs a page's sh blocks in a shell, but for those on a made-up host,
// and returns what they printed. oldNew holds words of the page and what stands for them.
func runRecipes(t *testing.T, h *testkit.Home, page string, oldNew ...string) (printed string) {
	t.Helper()
	path := strings.Join([]string{h.Work, filepath.Dir(testkit.Binary(t)), os.Getenv("PATH")}, string(os.PathListSeparator))
	for _, block := range shellBlock.FindAllStringSubmatch(string(readBytes(t, testkit.Path("docs", page))), -1) {
		if strings.Contains(block[1], ".test/") {
			continue
		}
		cmd := exec.Command(testkit.Program(t, "bash"), "-ec", strings.NewReplacer(append(oldNew, "\r", "")...).Replace(block[1]))
		cmd.Dir, cmd.Env = h.Work, append(h.Env, "PATH="+path)
		out, err := cmd.CombinedOutput()
		if printed += string(out); err != nil {
			t.Fatalf("%s\n%v\n%s", block[1], err, out)
		}
	}
	return printed
}

func TestTheExamplesOfTheHistoryPage(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "git")
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	replayIn(t, h, "history.md")
	tickets.WantWrites(closeCall, reopenCall)
	printed := runRecipes(t, h, "history.md", "d_a1b2c3d4e5f6", testkit.TaskID(t, h.OK("journal")))
	// The task's diff comes from show, diff and the two logs; the undo's only from the logs.
	if closed, reopened := strings.Count(printed, `+  "status": "closed"`), strings.Count(printed, `+  "status": "open"`); closed != 4 || reopened != 2 {
		t.Errorf("git showed the task %d times and its undo %d times:\n%s", closed, reopened, printed)
	}
	testkit.Contains(t, printed, "start   of an mcpdelta history", "Program:", "[new tag]", "intact: 2 entries, 2 task(s)")
}

// The sign-in on that page is run in package connector, which has an authorization server.
func TestTheExamplesOfTheConnectorsPage(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	h.Env = append(h.Env, "SERVER="+testkit.NodeBin(t, "mcp-server-memory"), "MEMORY_FILE_PATH="+filepath.Join(h.User, "memory.jsonl"))
	// This npx starts the copy that the tests have installed.
	const npx = "#!/bin/sh\n[ \"$2\" = @modelcontextprotocol/server-memory ] && exec \"$SERVER\"\n"
	testkit.Must(t, os.WriteFile(filepath.Join(h.Work, "npx"), []byte(npx), 0o700))
	testkit.Contains(t, runRecipes(t, h, "connectors.md"), "Added memory: 9 tool(s)", "memory: ask (", "memory  ask   9 ", "Removed memory.")
}
