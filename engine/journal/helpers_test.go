package journal

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func open(t testing.TB, home string) *Journal {
	t.Helper()
	j, err := Open(home)
	must(t, err)
	t.Cleanup(func() { _ = j.Close() }) // some tests leave it unwritable
	return j
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func object(text string) *value.Object { return value.MustParse(text).(*value.Object) }

// closing returns a task that closes the tickets with these keys.
func closing(keys ...string) *Entry {
	e := &Entry{
		Type: Apply, ID: NewID(), Status: Done, App: "claude-code", Summary: strconv.Itoa(len(keys)) + " change(s)",
		Program:  "const t = await tickets.ticket.get(args.id);\nt.status = \"closed\";",
		Services: map[string]string{"tickets": "5f2b7c1e9a4d8e30"},
		Stats:    Stats{Programs: 1, Calls: 4 * len(keys), AnswerBytes: 800 * len(keys)},
	}
	for _, key := range keys {
		state := func(status string) *value.Object {
			return value.Of("id", key, "title", "The checkout page is slow for "+key, "status", status,
				"labels", []string{"shop", "performance"}, "assignee", "ana", "due", "2026-10-01",
				"comments", []any{value.Of("id", "C-1", "body", "Seen on a phone, and again on a laptop, both on a fast network.")})
		}
		e.Calls = append(e.Calls, Call{Connector: "tickets", Tool: "update_ticket", Args: value.Of("id", key, "status", "closed"), Outcome: CallMade})
		e.Objects = append(e.Objects, Snapshot{Connector: "tickets", Collection: "ticket", ID: value.Of("id", key), Before: state("open"), After: state("closed")})
	}
	return e
}

// record takes a task through its intent, as the engine does.
func record(j *Journal, e *Entry, secrets *value.Secrets) error {
	in, err := j.Begin(e, secrets)
	if err != nil {
		return err
	}
	return in.Finish(e)
}

func recorded(t testing.TB, j *Journal, e *Entry) *Entry {
	t.Helper()
	must(t, record(j, e, nil))
	return e
}

func gitCommand(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@localhost"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "FILTER_BRANCH_SQUELCH_WARNING=1")
	return cmd
}

func git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := gitCommand(t, dir, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// wantSound checks the history with Verify and with git.
func wantSound(t testing.TB, j *Journal) *Verdict {
	t.Helper()
	must(t, j.Close())
	verdict, err := j.Verify()
	must(t, err)
	if len(verdict.Faults) > 0 {
		t.Fatalf("faults in a sound history: %+v", verdict.Faults)
	}
	if out := git(t, j.Dir(), "fsck", "--strict"); out != "" {
		t.Fatalf("git fsck: %s", out)
	}
	return verdict
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// content spells exactly what an entry holds, but for what the journal fills in.
func content(t testing.TB, e *Entry) string {
	t.Helper()
	text, err := marshal([]any{e.Type, e.ID, e.Status, e.UndoOf, e.Services, e.Stats, e.Program, e.Args, e.Calls, e.Objects, e.Notes, e.Detail})
	must(t, err)
	return string(text)
}

func wantBack(t testing.TB, j *Journal, e *Entry) {
	t.Helper()
	got, err := j.Task(e.ID)
	must(t, err)
	wantEqual(t, "task", content(t, got), content(t, e))
}

func listed(t testing.TB, j *Journal, q Query) []*Line {
	t.Helper()
	page, err := j.List(q)
	must(t, err)
	return page.Lines
}
