package journal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// marked returns a task that holds marker in each of its parts, and in a secret.
func marked(key, marker string) *Entry {
	e := closing(key)
	e.Program += " // " + marker
	e.Args.V, e.Notes = value.Of("text", marker), []string{marker}
	e.Calls[0].Args.Set("body", marker)
	e.Objects[0].Before.Set("body", strings.Repeat("a long text that others have too\n", 100)+marker)
	e.Objects[0].After.Set("password", "secret-"+marker)
	return e
}

func prune(ctx context.Context, j *Journal, s Selection) error {
	p, err := j.PlanPrune(s)
	if err == nil && len(p.Tasks) > 0 {
		_, err = j.Prune(ctx, p, "a test")
	}
	return err
}

// holds reports whether a marker is in a file of the home, or in an object of its history.
func holds(t *testing.T, j *Journal, marker string) (found bool) {
	t.Helper()
	must(t, filepath.WalkDir(filepath.Dir(j.dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		found = found || strings.Contains(string(content), marker)
		return err
	}))
	return found || strings.Contains(git(t, j.dir, "cat-file", "--batch-all-objects", "--batch"), marker)
}

func TestAPrunedTaskLeavesItsLineAndNothingElse(t *testing.T) {
	j := open(t, t.TempDir())
	first, doomed := recorded(t, j, marked("T-1", "MARK-first")), marked("T-2", "MARK-doomed")
	doomed.Objects[0].After.Set("token", "shared-with-a-later-task")
	in, err := j.Begin(doomed, nil)
	must(t, err)
	must(t, in.Log([]byte(`{"password":"MARK-doomed-only-in-the-log"}`), true))
	must(t, in.Finish(doomed))
	undo := marked("T-1", "MARK-undo")
	undo.UndoOf = first.ID
	later := marked("T-2", "MARK-later")
	later.Objects[0].Before.Set("token", "shared-with-a-later-task")
	recorded(t, j, undo)
	recorded(t, j, later)
	must(t, j.ChangeFiles(&Entry{Type: Keep}, nil, func(files map[string][]byte) error {
		files["a.js"] = []byte(`password = "kept-in-a-shortcut"`)
		return nil
	}))
	must(t, j.Close())
	git(t, j.dir, "gc", "-q")
	lines := listed(t, j, Query{})

	p, err := j.PlanPrune(Selection{IDs: []string{doomed.ID}})
	must(t, err)
	wantEqual(t, "sharers", len(p.Sharers), 1)
	wantEqual(t, "sharer", p.Sharers[0].ID, later.ID)
	wantEqual(t, "held before the prune", holds(t, j, "MARK-doomed"), true)
	secrets, err := j.Prune(t.Context(), p, "by id")
	must(t, err)
	wantEqual(t, "secrets dropped", secrets, 2)
	wantEqual(t, "held after it", holds(t, j, "MARK-doomed"), false)

	j = open(t, filepath.Dir(j.dir))
	now := listed(t, j, Query{})
	wantIn(t, now[0].String(), "prune   1 task(s) · by id")
	for i, line := range lines {
		wantEqual(t, "line", strings.TrimSuffix(now[i+1].String(), " · pruned"), line.String())
	}
	stub, err := j.Task(doomed.ID)
	must(t, err)
	wantEqual(t, "marked as pruned", stub.Pruned.IsZero(), false)
	for _, e := range []*Entry{first, undo, later} {
		wantBack(t, j, e)
	}
	by, err := j.UndoneBy(first.ID)
	must(t, err)
	wantEqual(t, "undone by", by, undo.ID)
	files, err := j.Files()
	must(t, err)
	wantIn(t, string(files["a.js"]), "kept-in-a-shortcut")
	wantEqual(t, "a second Begin", errors.Is(record(j, doomed, nil), ErrBegun), true)
	wantEqual(t, "snapshots", wantSound(t, j).Objects, 3)
}

func TestASelectionMatchesAllItsFields(t *testing.T) {
	j := open(t, t.TempDir())
	now := time.Now()
	var ids []string
	for i, connector := range []string{"my-wiki", "tickets", "my-wiki"} {
		e := &Entry{Type: Apply, ID: NewID(), Time: now.AddDate(0, 0, 50*i-100), Connectors: []string{connector}}
		ids = append(ids, recorded(t, j, e).ID)
	}
	for want, s := range map[string]Selection{
		ids[0] + ids[1]: {Before: now.AddDate(0, 0, -1)},
		ids[0] + ids[2]: {Connector: "my_wiki"},
		ids[0]:          {Before: now.AddDate(0, 0, -1), Connector: "my-wiki"},
		"":              {Connector: "tickets", IDs: ids[2:]},
	} {
		p, err := j.PlanPrune(s)
		must(t, err)
		got := ""
		for _, line := range p.Tasks {
			got += line.ID
		}
		wantEqual(t, fmt.Sprint(s), got, want)
	}
	_, err := j.PlanPrune(Selection{IDs: []string{NewID()}})
	wantEqual(t, "an unknown id", errors.Is(err, ErrUnknown), true)
}

func TestRunningProcessesKeepTheSecretsThatTheyUse(t *testing.T) {
	home := t.TempDir()
	running, pruner := open(t, home), open(t, home)
	recorded(t, running, marked("T-1", "used-again"))
	recorded(t, running, marked("T-2", "in-an-open-log"))
	in, err := running.Begin(closing("T-3"), nil)
	must(t, err)
	must(t, in.Log([]byte(`{"password":"secret-in-an-open-log"}`), true))
	must(t, prune(t.Context(), pruner, Selection{Connector: "tickets"}))
	for i := range 5 { // until the file is longer than it was
		recorded(t, pruner, marked("T-9", fmt.Sprint("filler-", i)))
	}
	again := recorded(t, running, marked("T-1", "used-again"))
	in.Release()

	j := open(t, home)
	wantBack(t, j, again)
	orphan := wantOrphans(t, j, 1)[0]
	defer orphan.Release()
	wantIn(t, string(orphan.Records[0]), "secret-in-an-open-log")
}

func TestAPruneIsRefusedWhereItWouldHideOrMissSomething(t *testing.T) {
	for want, meddle := range map[string][]string{
		"update-ref -d refs/heads/mine": {"branch", "mine", "main"},
		"journal --verify":              {"update-ref", "refs/heads/main", "main^"},
	} {
		j := open(t, t.TempDir())
		e := recorded(t, j, closing("T-1"))
		recorded(t, j, closing("T-2"))
		git(t, j.dir, meddle...)
		wantIn(t, fmt.Sprint(prune(t.Context(), j, Selection{IDs: []string{e.ID}})), want)
		wantBack(t, j, e)
	}
}

// pruneForEver is the work of another process, which says when each prune begins.
func pruneForEver(home string) error {
	j, err := Open(home)
	for err == nil {
		e := marked("T-0", "MARK-"+NewID())
		e.Connectors = []string{"doomed"}
		if err = record(j, e, nil); err == nil {
			fmt.Println(e.ID, e.Notes[0])
			err = prune(context.Background(), j, Selection{Connector: "doomed"})
		}
	}
	return err
}

func TestAPruneKilledBesideWritersIsWholeOrNotBegun(t *testing.T) {
	t.Parallel()
	homes := 1
	if testkit.RunsHeavy() {
		homes = 7 // each round reads the whole history, so one long one would cost the square
	}
	random := rand.New(rand.NewPCG(5, 8))
	halfWay := 0
	for range homes {
		halfWay += killPrunes(t, random)
	}
	t.Logf("%d of %d kills left a prune half way", halfWay, homes*killsPerHome)
	wantEqual(t, "some did", halfWay > 0, true)
}

const killsPerHome = 12

// killPrunes kills prunes in a new home, and returns how many it left half way.
func killPrunes(t *testing.T, random *rand.Rand) (halfWay int) {
	home := t.TempDir()
	j := open(t, home)
	var kept []string
	for round := range killsPerHome {
		pruner, writer := worker(t, home, -1), worker(t, home, 3)
		out, err := pruner.StdoutPipe()
		must(t, errors.Join(err, pruner.Start()))
		lines := bufio.NewScanner(out)
		lines.Scan()
		id, marker, _ := strings.Cut(lines.Text(), " ")
		var written strings.Builder
		writer.Stdout = &written
		must(t, writer.Start())
		for deadline := time.Now().Add(time.Minute); round%3 > 0 && time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
			if owed, _ := os.ReadFile(filepath.Join(j.dir, "mcpdelta", sweepNote)); len(owed) > 0 {
				break // it is about to move the branch
			}
		}
		time.Sleep(time.Duration(random.IntN(1<<random.IntN(16))) * time.Microsecond)
		must(t, pruner.Process.Kill())
		_ = pruner.Wait() // it was killed
		if j.owesSweep() {
			halfWay++
		}
		must(t, writer.Wait())
		kept = append(kept, strings.Fields(written.String())...)

		verdict, err := j.Verify()
		must(t, err)
		wantEqual(t, "faults after a kill", fmt.Sprint(verdict.Faults), "[]")
		must(t, errors.Join(j.Append(&Entry{Type: Switch}, nil), j.Close())) // any write ends it
		e, err := j.Task(id)
		must(t, err)
		wantEqual(t, "held, by a task that is not pruned", holds(t, j, marker), e.Pruned.IsZero())
		wantEqual(t, "its secrets are lost", e.Unrestored, false)
	}
	wantTasks(t, j, kept)
	must(t, prune(t.Context(), j, Selection{Connector: "doomed"}))
	wantTasks(t, open(t, home), kept)
	must(t, j.Compact(t.Context()))
	git(t, j.dir, "fsck", "--strict")
	return halfWay
}
