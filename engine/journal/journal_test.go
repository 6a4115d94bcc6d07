package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/value"
)

func TestPlainGitReadsIt(t *testing.T) {
	j := open(t, t.TempDir())
	first := recorded(t, j, closing("T-1"))
	j.AppendLater(&Entry{Type: Read, Summary: "reads of a program · 2 reads", App: "cursor"}, nil)
	must(t, j.ChangeFiles(&Entry{Type: Keep, Summary: "close_ticket"}, nil, func(files map[string][]byte) error {
		files["shortcuts/close_ticket.js"] = []byte("return 1;\n")
		return nil
	}))
	second := recorded(t, j, closing("T-2", "T-1"))
	wantSound(t, j)

	wantEqual(t, "log", git(t, j.Dir(), "log", "--first-parent", "--format=%s"), strings.Join([]string{
		"apply   " + second.ID + " 2 change(s) · claude-code",
		"keep    close_ticket",
		"read    reads of a program · 2 reads · cursor",
		"apply   " + first.ID + " 1 change(s) · claude-code",
		"start   of an mcpdelta history",
	}, "\n"))
	diff := "-  \"status\": \"open\",\n+  \"status\": \"closed\","
	wantIn(t, git(t, j.Dir(), "show", first.ID), `t.status = "closed";`, `tickets.update_ticket { id: "T-1", status: "closed" }`, diff)
	wantEqual(t, "diff", git(t, j.Dir(), "diff", "--numstat", first.ID+"^", first.ID), "1\t1\ttickets/ticket/T-1.json")
	all := git(t, j.Dir(), "log", "-p")
	wantEqual(t, "diffs in the log", strings.Count(all, diff), 3)
	wantEqual(t, "files in the log", strings.Count(all, "diff --git"), 4)
	wantIn(t, all, "+return 1;")
	wantEqual(t, "one object's diffs", strings.Count(git(t, j.Dir(), "log", "-p", "--full-history", "--no-merges", "--", "tickets/ticket/T-1.json"), diff), 2)
}

func TestValuesAndKeysComeBackWhole(t *testing.T) {
	long := strings.Repeat("é", 1000)
	e := closing("a/b", "a%2Fb", "..", ".", ".git", ".GIT", "git~1", "g\u200cit", "", "a,b", "Ünï 😀", "nul\x00", `c:\x`,
		"key", "KEY", long, long+"x", "task.json", "1", "1+2", "\x1b[2J\n")
	exact := object(`{"z":12345678901234567890123,"10":1.50,"2":"007","none":null,"half":"\ud800","html":"<&>\u2028","like":"‹hidden› ‹hidden:ab12› ‹hidden! ‹hidden"}`)
	e.Objects = append(e.Objects,
		Snapshot{Connector: "tickets", Collection: "ticket", ID: value.Of("id", 1), After: exact, Meta: exact},
		Snapshot{Connector: "task.json", Collection: ".git", ID: value.Of("a", "a", "b", "b"), Before: exact},
		Snapshot{Connector: "empty", Collection: "none", Before: &value.Object{}})
	e.Args.V, e.Detail, e.Notes = exact, value.Marshal(exact), []string{"‹hidden:00›"}
	j := open(t, t.TempDir())
	wantBack(t, j, recorded(t, j, e))
	wantSound(t, j)
	wantEqual(t, "files in the diff", len(strings.Split(git(t, j.Dir(), "diff", "--name-only", e.ID+"^", e.ID), "\n")), len(e.Objects))
}

func TestControlCharactersStayOutOfGitsOutput(t *testing.T) {
	const nasty = "a\x1b[2J\r\x00\u009b\u202e\x7f\n\nEntry: {}\nDigest: b"
	e := closing(nasty)
	e.Summary, e.App, e.Program, e.Notes, e.Calls[0].Error = nasty, nasty, nasty, []string{nasty}, nasty
	j := open(t, t.TempDir())
	wantBack(t, j, recorded(t, j, e))
	wantSound(t, j)
	line := listed(t, j, Query{})[0].String()
	if shown := git(t, j.Dir(), "log") + line; strings.ContainsAny(shown, "\x1b\r\x00\u009b\u202e\x7f") || strings.Contains(line, "\n") {
		t.Errorf("unsafe output: %q", shown)
	}
}

func TestEmptyHistoryIsNotCreatedByReading(t *testing.T) {
	home := t.TempDir()
	j := open(t, home)
	wantEqual(t, "lines", len(listed(t, j, Query{})), 0)
	for _, id := range []string{"d_123456", "../../HEAD", ""} {
		if _, err := j.Task(id); !errors.Is(err, ErrUnknown) {
			t.Errorf("Task(%q): %v", id, err)
		}
	}
	verdict, err := j.Verify()
	must(t, err)
	wantEqual(t, "faults", len(verdict.Faults), 0)
	wantOrphans(t, j, 0)
	must(t, j.Close())
	files, _ := os.ReadDir(home)
	wantEqual(t, "files", len(files), 0)
}

func TestATaskBeginsOnce(t *testing.T) {
	j := open(t, t.TempDir())
	e := closing("T-1")
	must(t, j.Append(&Entry{Type: Refuse, ID: e.ID, Summary: "not approved"}, nil))
	in, err := j.Begin(e, nil)
	must(t, err)
	if _, err := j.Begin(e, nil); !errors.Is(err, ErrBegun) {
		t.Errorf("while it runs: %v", err)
	}
	must(t, in.Finish(e, &Entry{Type: Recover, ID: e.ID}))
	if _, err := j.Begin(e, nil); !errors.Is(err, ErrBegun) {
		t.Errorf("once applied: %v", err)
	}
	if err := j.Append(e, nil); !errors.Is(err, ErrBegun) {
		t.Errorf("appended again: %v", err)
	}
	must(t, j.Append(&Entry{Type: Refuse, ID: e.ID, Summary: "already applied"}, nil))
	wantBack(t, j, e)
	wantEqual(t, "entries", wantSound(t, j).Entries, 4)
}

func TestUndoneByFollowsUndosOfUndos(t *testing.T) {
	j := open(t, t.TempDir())
	task := recorded(t, j, closing("T-1"))
	undo := func(of *Entry, status string) *Entry {
		e := closing("T-1")
		e.UndoOf, e.Status = of.ID, status
		return recorded(t, j, e)
	}
	want := func(id string) {
		t.Helper()
		got, err := j.UndoneBy(task.ID)
		must(t, err)
		wantEqual(t, "undone by", got, id)
	}
	undo(task, Failed)
	want("")
	first := undo(task, Done)
	want(first.ID)
	redo := undo(first, Done)
	want("")
	undo(redo, Done)
	want(first.ID)

	must(t, j.Append(&Entry{Type: Switch, Summary: "2 connectors"}, nil))
	later, err := j.Since(first.ID)
	must(t, err)
	wantEqual(t, "since", fmt.Sprint(len(later), later[0].ID, later[0].Objects[0].Name(), later[0].Objects[0].After == nil),
		fmt.Sprint(2, redo.ID, "tickets.ticket T-1", true))
}

func TestListFiltersAndPages(t *testing.T) {
	j := open(t, t.TempDir())
	a, b := recorded(t, j, closing("T-1")), recorded(t, j, closing("T-2", "T-10"))
	c := recorded(t, j, &Entry{Type: Apply, ID: NewID(), Objects: []Snapshot{{
		Connector: "my-forge", Collection: "issue", ID: value.Of("owner", "acme", "repo", "app", "index", 7),
		After: value.Of("title", "Crash on Über", "password", "s3cr3t-value"),
	}}})
	j.AppendLater(&Entry{Type: Read, Summary: "1 read", Connectors: []string{"tickets"}}, nil)
	for q, want := range map[Query][]string{
		{}:                                   {"", c.ID, b.ID, a.ID},
		{Connector: "tickets"}:               {"", b.ID, a.ID},
		{Connector: "my_forge"}:              {c.ID},
		{Object: "T-1"}:                      {a.ID},
		{Object: "tickets.ticket T-10"}:      {b.ID},
		{Object: "issue app/7"}:              {c.ID},
		{Object: "7"}:                        {c.ID},
		{Object: "7", Connector: "tickets"}:  nil,
		{Search: "über CRASH"}:               {c.ID},
		{Search: "update_ticket t-2 claude"}: {b.ID},
		{Search: "s3cr3t"}:                   nil,
	} {
		for _, q.Limit = range []int{0, 1, 3} {
			var got []string
			for more := true; more; more = q.From != "" {
				page, err := j.List(q)
				must(t, err)
				for _, line := range page.Lines {
					got = append(got, line.ID)
				}
				q.From = page.Next
			}
			wantEqual(t, fmt.Sprintf("%+v", q), fmt.Sprint(got), fmt.Sprint(want))
		}
	}
	e, err := j.At(listed(t, j, Query{Object: "7"})[0].Commit)
	must(t, err)
	wantEqual(t, "masked", e.Objects[0].After.Str("password"), value.Hidden)
}

func TestGainKeepsToItsPeriod(t *testing.T) {
	j := open(t, t.TempDir())
	for _, e := range []struct {
		daysAgo int
		app     string
	}{{40, "cursor"}, {0, "cursor"}, {20, "cursor"}, {3, "zed"}, {3, "zed"}} {
		j.AppendLater(&Entry{Type: Read, App: e.app, Time: time.Now().AddDate(0, 0, -e.daysAgo),
			Stats: Stats{Programs: 1, Calls: 2, AnswerBytes: 400, DirectBytes: 400, ExchangeBytes: 40}}, nil)
	}
	for days, programs := range map[int]int{7: 3, 30: 4, 0: 5, 1 << 30: 5} {
		gain, err := j.Gain(days)
		must(t, err)
		wantEqual(t, "measured", gain.Measured, Measured{Programs: programs, Calls: 2 * programs, AnswerBytes: 400 * programs, AnswerTokens: 100 * programs})
		wantEqual(t, "saved", gain.Modeled.SavedTokens, 90*programs)
		wantEqual(t, "days", len(gain.ByDay), programs-1)
	}
	gain, _ := j.Gain(7)
	wantEqual(t, "busiest app", fmt.Sprint(gain.ByApp[0].App, gain.ByApp[0].Measured.Calls), "zed4")
}

func TestChangeFilesLosesNoUpdate(t *testing.T) {
	home := t.TempDir()
	done := make(chan error)
	for range 6 {
		j := open(t, home)
		go func() {
			done <- j.ChangeFiles(&Entry{Type: Keep}, nil, func(files map[string][]byte) error {
				files["count"] = append(files["count"], 'x')
				return nil
			})
		}()
	}
	for range 6 {
		must(t, <-done)
	}
	j := open(t, home)
	refusal := errors.New("no")
	if err := j.ChangeFiles(&Entry{Type: Keep}, nil, func(files map[string][]byte) error { clear(files); return refusal }); !errors.Is(err, refusal) {
		t.Error(err)
	}
	if j.ChangeFiles(&Entry{Type: Keep}, nil, func(files map[string][]byte) error { files["../x"] = nil; return nil }) == nil {
		t.Error("a path that git cannot hold was taken")
	}
	recorded(t, j, closing("T-1"))
	files, err := j.Files()
	must(t, err)
	wantEqual(t, "files", fmt.Sprintf("%s", files), "map[count:xxxxxx]")
}

func TestUnwritableHistoryStopsBegin(t *testing.T) {
	t.Run("a file in its place", func(t *testing.T) {
		j := open(t, t.TempDir())
		must(t, os.WriteFile(j.Dir(), nil, 0o600))
		_, err := j.Begin(closing("T-1"), nil)
		wantIn(t, fmt.Sprint(err), j.Dir(), "cannot be written")
	})
	if runtime.GOOS == "windows" || os.Getuid() == 0 {
		t.Skip("a folder's mode does not bind this user")
	}
	for _, folder := range []string{"history/objects/pack", "history/refs/heads", "history/refs/tags", "history/mcpdelta/tmp", "intents"} {
		t.Run(folder, func(t *testing.T) {
			home := t.TempDir()
			j := open(t, home)
			recorded(t, j, closing("T-1"))
			must(t, j.Close())
			must(t, os.Chmod(filepath.Join(home, folder), 0o500))
			_, err := j.Begin(closing("T-2"), nil)
			must(t, os.Chmod(filepath.Join(home, folder), 0o700))
			if !errors.Is(err, fs.ErrPermission) {
				t.Fatal(err)
			}
			wantIn(t, err.Error(), "cannot be written", "give your user access")
			wantOrphans(t, j, 0)
		})
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	j := open(t, t.TempDir())
	recorded(t, j, closing("T-1"))
	newer := git(t, j.Dir(), "commit-tree", "-p", "main", "-m", "apply\n\nEntry: {\"format\":3,\"time\":1}", "main^{tree}")
	git(t, j.Dir(), "update-ref", "refs/heads/main", newer)
	_, beginErr := j.Begin(closing("T-2"), nil)
	_, listErr := j.List(Query{})
	if !errors.Is(beginErr, ErrNewer) || !errors.Is(listErr, ErrNewer) {
		t.Error(beginErr, listErr)
	}
}

func TestItPacksItself(t *testing.T) {
	t.Parallel()
	const tasks = 150
	j := open(t, t.TempDir())
	var all []*Entry
	for i := range tasks {
		all = append(all, recorded(t, j, closing(fmt.Sprint("T-", i))))
	}
	wantSound(t, j)
	for _, e := range all {
		wantBack(t, j, e)
	}
	packs, _ := filepath.Glob(filepath.Join(j.Dir(), "objects/pack/*.pack"))
	if each := diskUse(t, j.Dir()) / tasks; each >= 4096 || len(packs) > 12 {
		t.Errorf("%d bytes a task, in %d packs", each, len(packs))
	}
}

// diskUse counts each file and folder as whole blocks of 4 KB.
func diskUse(t testing.TB, dir string) (size int64) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += (info.Size() + 4095) &^ 4095
		}
		return err
	}))
	return size
}

func TestSecretsStayOutOfTheRepository(t *testing.T) {
	const (
		old, fresh = "0ld-pa55\"w/ord", "fresh&pässword"
		marked     = "marked-by-server-77"
		token      = "tok_from_the_config"
		inProgram  = "only-in-the-program-1"
		inAnswer   = "only-in-an-answer-2"
	)
	secrets := value.NewSecrets()
	secrets.Mark("launchCode")
	secrets.Add(token)
	e := closing(fresh)
	e.Summary = "set " + fresh
	e.Program = `const apiKey = "` + inProgram + `"; use("` + inProgram + `", ` + value.Literal(old) + `);`
	e.Args.V = value.Of("to", fresh, fresh, "as a key", "line", "in-a-file-4")
	e.Calls[0].Args.Set("content", "HOST=db\nDB_PASSWORD=in-a-file-4\n")
	e.Calls[0].Error, e.Notes = "401 for "+token, []string{"was " + old}
	e.Objects[0].Before = value.Of("password", old, "pin", 7, "author", "ana", "key", "K-1", "nextPageToken", "page-two-of-2")
	e.Objects[0].After = value.Of("password", fresh, "pin", 7, "launch_code", marked, "note", "7 times "+marked)
	e.Detail = value.Marshal(value.Of("plan", string(value.Marshal(e.Objects[0].Before))))

	home := t.TempDir()
	j := open(t, home)
	in, err := j.Begin(e, secrets)
	must(t, err)
	must(t, in.Log([]byte(`{"echo":"`+inAnswer+`","answer":{"accessToken":"`+inAnswer+`"}}`), true))
	stored, err := os.ReadFile(in.path(intentExt))
	must(t, err)
	must(t, in.Finish(e))
	// Another process, which was told no secret, meets them again.
	other := open(t, home)
	must(t, other.Append(&Entry{Type: Read, Program: "find('" + marked + "')"}, nil))
	shortcut := []byte("login('" + fresh + "', { password: 'in-a-shortcut-3' })")
	must(t, other.ChangeFiles(&Entry{Type: Keep}, nil, func(files map[string][]byte) error { files["s.js"] = shortcut; return nil }))

	must(t, errors.Join(j.Close(), other.Close()))
	everything := string(stored) + git(t, j.Dir(), "cat-file", "--batch-all-objects", "--batch")
	for _, part := range []string{"0ld-pa55", "fresh", marked, token, inProgram, inAnswer, "in-a-shortcut", "in-a-file"} {
		if strings.Contains(everything, part) {
			t.Errorf("%q is in the history", part)
		}
	}
	wantIn(t, everything, `"author": "ana"`, `"key": "K-1"`, `"page-two-of-2"`, "7 times")
	wantBack(t, open(t, home), e)
	files, err := j.Files()
	must(t, err)
	wantEqual(t, "shortcut", string(files["s.js"]), string(shortcut))

	told := value.NewSecrets()
	must(t, open(t, home).AddSecrets(told))
	wantEqual(t, "an earlier secret", told.MaskText(marked), value.Hidden)

	masked, err := j.MaskedTask(e.ID)
	must(t, err)
	wantIn(t, masked.Objects[0].After.String(), `"password":"‹hidden› (new)","pin":"‹hidden›"`)
	info, err := os.Stat(j.vault.path)
	must(t, err)
	if runtime.GOOS != "windows" {
		wantEqual(t, "the vault's mode", info.Mode().Perm(), 0o600)
	}

	must(t, os.Remove(j.vault.path))
	lost, err := j.Task(e.ID)
	must(t, err)
	wantEqual(t, "without the vault", lost.Unrestored && value.HoldsMask(lost.Objects[0].Before), true)
}

// withSecrets returns a task on that many tickets, each with a token of its own.
func withSecrets(from, count int) *Entry {
	e := closing(ticketKeys(count)...)
	for i, s := range e.Objects {
		s.After.Set("token", fmt.Sprintf("t0ken-%034d", from+i))
	}
	return e
}

func TestASecretTooOldToBeLoadedIsStillRestored(t *testing.T) {
	home := t.TempDir()
	first := open(t, home)
	oldest := recorded(t, first, withSecrets(0, 2))
	must(t, first.vault.seal(nil, func(s *value.Sealer) error {
		for n := range 20 {
			s.Keep(fmt.Sprint(n, strings.Repeat("x", recentSecrets/16)))
		}
		return nil
	}))
	newest := recorded(t, first, withSecrets(2, 1))

	j, told := open(t, home), value.NewSecrets()
	must(t, j.AddSecrets(told))
	token := func(e *Entry) string { return e.Objects[0].After.Str("token") }
	wantEqual(t, "what a new process loads", told.MaskText(token(oldest)+" "+token(newest)), token(oldest)+" "+value.Hidden)
	wantBack(t, j, oldest)
	must(t, j.AddSecrets(told))
	wantEqual(t, "a restored secret", told.MaskText(token(oldest)), value.Hidden)
	wantBack(t, open(t, home), recorded(t, open(t, home), withSecrets(0, 3)))
}

func TestTwoHomesSealASecretDifferently(t *testing.T) {
	var blobs [2]string
	e := closing("T-1")
	e.Objects[0].After.Set("password", "guessable")
	for i := range blobs {
		j := open(t, t.TempDir())
		blobs[i] = git(t, j.Dir(), "rev-parse", recorded(t, j, e).ID+":tickets/ticket/T-1.json")
	}
	if blobs[0] == blobs[1] {
		t.Error("the mask follows from the secret, so a guess can be tested")
	}
}

func wantOrphans(t testing.TB, j *Journal, count int) []*Intent {
	t.Helper()
	orphans, err := j.Orphans()
	must(t, err)
	if len(orphans) != count {
		t.Fatalf("%d orphans, want %d", len(orphans), count)
	}
	return orphans
}

func TestAnOrphanHasAllThatWasLogged(t *testing.T) {
	home := t.TempDir()
	j, other := open(t, home), open(t, home)
	e := closing("T-1")
	e.Objects[0].Before.Set("password", "short")
	e.Detail = json.RawMessage(`{"plan":[9007199254740993]}`)
	in, err := j.Begin(e, nil)
	must(t, err)
	records := []string{`{"send":1,"note":"short"}`, `{"deep":` + strings.Repeat("[", value.MaxDepth) + strings.Repeat("]", value.MaxDepth) + `}`}
	must(t, errors.Join(in.Log([]byte(records[0]), true), in.Log([]byte(records[1]), false)))
	wantOrphans(t, j, 0)
	wantOrphans(t, other, 0)
	must(t, in.log.put([]byte("\n{\"send\":2,\"cut")))
	in.Release()

	orphan := wantOrphans(t, other, 1)[0]
	wantOrphans(t, j, 0)
	wantEqual(t, "entry", content(t, orphan.Entry), content(t, e))
	must(t, orphan.Log([]byte(`{"back":1}`), true))
	orphan.Release()

	orphan = wantOrphans(t, open(t, home), 1)[0]
	wantEqual(t, "records", fmt.Sprintf("%s", orphan.Records), fmt.Sprint(append(records, `{"back":1}`)))
	must(t, orphan.Finish(&Entry{Type: Recover, ID: e.ID, Summary: "put back short"}))
	wantOrphans(t, j, 0)
	wantEqual(t, "summary", listed(t, j, Query{})[0].Summary, "put back "+value.Hidden)
	left, _ := os.ReadDir(j.intents)
	wantEqual(t, "files left", len(left), 0)
}

func TestAFinishedIntentIsNoOrphan(t *testing.T) {
	j := open(t, t.TempDir())
	e := closing("T-1")
	in, err := j.Begin(e, nil)
	must(t, err)
	file, err := os.ReadFile(in.path(intentExt))
	must(t, err)
	must(t, in.Finish(e))
	recorded(t, j, closing("T-2"))
	must(t, os.WriteFile(in.path(intentExt), file, 0o600)) // as if the process died before removing it
	must(t, os.WriteFile(filepath.Join(j.intents, "d_000000-00"+intentExt), []byte("?"), 0o600))
	orphans, err := j.Orphans()
	wantEqual(t, "orphans", len(orphans), 0)
	wantIn(t, fmt.Sprint(err), "d_000000-00", "is damaged")
	wantEqual(t, "removed", isGone(in.path(intentExt)), true)
}
