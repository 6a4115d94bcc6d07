package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// Every planted secret holds this word, so one search finds any spelling of any of them.
const plantedWord = "Zq7planted"

var holdsSecrets = regexp.MustCompile(`/(config\.json|history-secrets\.jsonl|plans/d_\w+\.json)$`)

// wantNoSecret searches every git object, and every file in the home but
// those that must hold secrets: the config, the vault, and a plan that waits.
func wantNoSecret(t *testing.T, h *testkit.Home, shown ...string) {
	t.Helper()
	places := map[string]string{"the output": strings.Join(shown, "\n"), "git": h.History("cat-file", "--batch-all-objects", "--batch")}
	testkit.Must(t, filepath.WalkDir(h.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !holdsSecrets.MatchString(filepath.ToSlash(path)) {
			content, _ := os.ReadFile(path) // a temporary file may be gone
			places[path] = string(content)
		}
		return err
	}))
	for place, text := range places {
		if at := strings.Index(text, plantedWord); at >= 0 {
			t.Errorf("a secret is in %s: …%s…", place, text[max(0, at-100):min(len(text), at+40)])
		}
	}
}

func TestNoSecretIsKeptOrShown(t *testing.T) {
	t.Parallel()
	const old, fresh, token = plantedWord + `-"old"/é`, plantedWord + "-new&<>", plantedWord + "-token"
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	h.Set("tickets", "mode", "auto", "env", value.Of("SERVICE_TOKEN", token))
	tickets.Edit(func(state *value.Object) {
		testkit.TicketIn(state, "T-1").Set("custom", value.Of("password", old, "author", "ana", "key", "K-1"))
		testkit.TicketIn(state, "T-1").Set("title", "Log in with "+old)
	})
	before := tickets.Ticket("T-1").String()
	const rotate = `const t = await tickets.ticket.get("T-1");
t.custom.password = args.to; t.title = "Rotated to " + args.to; // with ` + token + `
(await tickets.ticket.get("T-2")).custom = { apiKey: "` + plantedWord + `-literal" };`
	args := value.Of("to", fresh).String()
	var shown []string
	run := func(args ...string) string {
		r := h.Run(args...)
		shown = append(shown, r.Stdout, r.Stderr)
		return r.Stdout
	}

	run("run", "-e", `await tickets.get_ticket({ id: (await tickets.get_ticket({ id: "T-1" })).custom.password })`) // an error that repeats it
	run("run", "-e", `const password = "`+plantedWord+`-unrun"; this is not JavaScript`)
	run("run", "-e", rotate+` t.titel = args.to`, "--args", args)
	tickets.Inject(demo.Fault{Do: demo.Fail, Nth: 2})
	run("run", "-e", rotate, "--args", args)
	plan := testkit.TaskID(t, run("run", "--dry-run", "-e", rotate, "--args", args))
	wantNoSecret(t, h, shown...)

	// Killed half way, with the intent on disk.
	crashAtWrite(t, h, tickets.Folder, 2, "-e", rotate, "--args", args)
	wantNoSecret(t, h)
	if run("recover"); tickets.Ticket("T-1").String() != before {
		t.Fatalf("recovery left %s", tickets.Ticket("T-1"))
	}

	if run("apply", plan); tickets.Ticket("T-1").Obj("custom").Str("password") != fresh {
		t.Fatalf("the plan left %s\n%s", tickets.Ticket("T-1"), shown[len(shown)-2:])
	}
	testkit.Contains(t, run("show", plan), `"author": "ana"`, `"key": "K-1"`, `+     "password": "‹hidden› (new)"`)
	run("show", plan, "--json")
	run("undo", "--dry-run", plan)
	undo := testkit.TaskIDs(run("undo", "--strict", plan))
	if tickets.Ticket("T-1").String() != before {
		t.Fatalf("undo left %s", tickets.Ticket("T-1"))
	}
	run("journal", "--json")
	wantNoSecret(t, h, shown...)

	// Without the private file, the mask is not written in the secret's place.
	testkit.Must(t, errors.Join(os.Remove(filepath.Join(h.Dir, "history-secrets.jsonl")), tickets.Folder.ClearCalls()))
	if r := h.Run("undo", undo[len(undo)-1]); r.Code != 1 {
		t.Errorf("%+v", r)
	}
	tickets.WantWrites()
}

func TestOddKeysAreUndone(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	keys := []string{"a/b", "..", ".git", "Ünï 😀", strings.Repeat("k", 1000), "case", "CASE", "‹hidden›", "\x1b[2J"}
	tickets.Edit(func(state *value.Object) {
		var all []any
		for _, key := range keys {
			all = append(all, value.Of("id", key, "title", key, "status", "open", "custom", value.MustParse(`{"2":9007199254740993,"1":null}`), "comments", []any{}))
		}
		state.Set("tickets", all)
	})
	before := tickets.State().String()
	out := h.OK("run", "-e", `for (const t of await tickets.ticket.all()) { t.title = "x"; t.custom = { other: 1 } }`)
	id := testkit.TaskID(t, out)
	if out += h.OK("show", id) + h.OK("undo", "--strict", id); strings.Contains(out, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", out)
	}
	if after := tickets.State().String(); after != before {
		t.Errorf("got  %s\nwant %s", after, before)
	}
	h.History("fsck", "--strict")
}

// Each app has a connector of its own, so that only the history makes them wait.
func TestManyAppsShareAHome(t *testing.T) {
	t.Parallel()
	testkit.Heavy(t)
	const apps, each = 8, 100
	h := testkit.NewHome(t)
	for app := range apps {
		h.Demo(fmt.Sprint("desk", app), "tickets")
	}
	h.OK("run", "-e", `(await desk0.ticket.get("T-2")).priority = 1`)
	var working sync.WaitGroup
	ids := make(chan string, apps*each)
	for app := range apps {
		session := h.Serve()
		working.Go(func() {
			for n := range each {
				answer, err := session.Try(t.Context(), "delta", "code", fmt.Sprintf(`(await desk%d.ticket.get("T-1")).title = "Take %d"`, app, n))
				if err != nil || answer.IsError {
					t.Error(answer.Text, err)
					return
				}
				ids <- testkit.TaskIDs(answer.Text)[0]
			}
		})
	}
	done := make(chan struct{})
	go func() { working.Wait(); close(done); close(ids) }()
	collected := 0
	for collecting := true; collecting; {
		select {
		case <-done:
			collecting = false
		default:
		}
		// Git gives up, and removes nothing, if a pack is merged while it reads.
		gc := exec.Command(testkit.Program(t, "git"), "-C", filepath.Join(h.Dir, "history"), "gc", "--quiet")
		if gc.Env = h.Env; gc.Run() == nil && collecting {
			collected++
		}
	}
	if collected == 0 {
		t.Error("git gc never ran to its end beside the tasks")
	}
	log := h.OK("journal", fmt.Sprint(2*apps*each))
	for id := range ids {
		testkit.Contains(t, log, "apply   "+id)
	}
	testkit.Contains(t, h.OK("journal", "--verify"), fmt.Sprintf(" %d task(s)", apps*each+1))
	h.History("fsck", "--strict")
}
