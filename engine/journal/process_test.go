package journal

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/testkit"
)

// TestMain lets the test binary stand in for another process on a home.
func TestMain(m *testing.M) {
	home := os.Getenv("JOURNAL_TEST_HOME")
	if home == "" {
		os.Exit(m.Run())
	}
	tasks, _ := strconv.Atoi(os.Getenv("JOURNAL_TEST_TASKS"))
	if err := work(home, tasks); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// work records tasks, reads each back, and prints its id once it is durable.
func work(home string, tasks int) error {
	if tasks < 0 {
		return pruneForEver(home)
	}
	j, err := Open(home)
	if err != nil {
		return err
	}
	for i := range tasks {
		e := closing(fmt.Sprint("T-", i))
		e.Objects[0].After.Set("password", "secret-of-"+e.ID)
		if err := record(j, e, nil); err != nil {
			return err
		}
		fmt.Println(e.ID)
		if _, err := j.Task(e.ID); err != nil {
			return err
		}
	}
	return j.Close()
}

func worker(t *testing.T, home string, tasks int) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), "JOURNAL_TEST_HOME="+home, "JOURNAL_TEST_TASKS="+strconv.Itoa(tasks))
	cmd.Stderr = os.Stderr
	return cmd
}

func wantTasks(t *testing.T, j *Journal, ids []string) {
	t.Helper()
	for _, id := range ids {
		e, err := j.Task(id)
		must(t, err)
		wantEqual(t, "secret", e.Objects[0].After.Str("password"), "secret-of-"+id)
	}
}

func TestEightProcessesBesideGitGC(t *testing.T) {
	t.Parallel()
	each := 10
	if testkit.RunsHeavy() {
		each = 40 // through several repacks
	}
	const processes = 8
	home := t.TempDir()
	j := open(t, home)
	must(t, j.Append(&Entry{Type: Switch}, nil))
	git(t, j.dir, "gc", "-q")

	type result struct {
		out []byte
		err error
	}
	results := make(chan result, processes)
	for range processes {
		cmd := worker(t, home, each)
		go func() {
			out, err := cmd.Output()
			results <- result{out, err}
		}()
	}
	for round := 0; len(results) < processes; round++ {
		// Git gives up, and removes nothing, if a pack goes while it reads. Verify has no such excuse.
		_ = gitCommand(t, j.dir, "gc", "-q", []string{"--prune=2.weeks.ago", "--prune=now"}[round%2]).Run()
		verdict, err := j.Verify()
		must(t, err)
		wantEqual(t, "faults while they write", fmt.Sprint(verdict.Faults), "[]")
	}
	var ids []string
	for range processes {
		r := <-results
		must(t, r.err)
		ids = append(ids, strings.Fields(string(r.out))...)
	}
	wantEqual(t, "tasks made", len(ids), processes*each)
	wantEqual(t, "tasks kept", wantSound(t, j).Tasks, processes*each)
	wantTasks(t, j, ids)
	git(t, j.dir, "gc", "-q")
}

// The worker does nothing but write, so a kill at a random moment lands inside a commit or a repack.
func TestKilledWriterLosesNothing(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 8))
	home := t.TempDir()
	j := open(t, home)
	var ids []string
	for range 60 {
		cmd := worker(t, home, 1000)
		out, err := cmd.StdoutPipe()
		must(t, errors.Join(err, cmd.Start()))
		lines := bufio.NewScanner(out)
		for killed := false; lines.Scan(); killed = true {
			ids = append(ids, lines.Text())
			if !killed {
				time.Sleep(time.Duration(random.IntN(12_000)) * time.Microsecond)
				must(t, cmd.Process.Kill())
			}
		}
		_ = cmd.Wait() // it was killed

		verdict, err := j.Verify()
		must(t, err)
		wantEqual(t, "faults after a kill", fmt.Sprint(verdict.Faults), "[]")
		orphans, err := j.Orphans()
		must(t, err)
		for _, in := range orphans {
			if _, err := j.Task(in.Entry.ID); !errors.Is(err, ErrUnknown) {
				t.Fatalf("%s is an orphan and has an entry: %v", in.Entry.ID, err)
			}
			must(t, in.Finish(in.Entry))
			ids = append(ids, in.Entry.ID)
		}
	}
	recorded(t, j, closing("T-0"))
	wantTasks(t, j, ids)
	wantSound(t, j)
	git(t, j.dir, "gc", "-q")
}
