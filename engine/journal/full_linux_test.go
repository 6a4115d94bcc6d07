package journal

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// smallDisk returns a folder on a disk of 2 MB. Mounting one takes namespaces, so
// the test is run again inside them, and in the process outside the result is "".
func smallDisk(t *testing.T) string {
	t.Helper()
	if dir := os.Getenv("JOURNAL_TEST_DISK"); dir != "" {
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=2m"); err != nil {
			t.Skip("no disk can be mounted: ", err)
		}
		return dir
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Env = append(os.Environ(), "JOURNAL_TEST_DISK="+t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || strings.Contains(string(out), "--- SKIP") {
		t.Skipf("this system gives no namespaces: %v %s", err, out)
	}
	if err != nil {
		t.Fatalf("%s", out)
	}
	return ""
}

// fillDisk uses up the disk, and returns what frees it.
func fillDisk(t *testing.T, dir string) (free func()) {
	t.Helper()
	path := filepath.Join(dir, "fill")
	if err := os.WriteFile(path, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	return func() { must(t, os.Remove(path)) }
}

func answerOf(size int) []byte { return fmt.Appendf(nil, `{"answer":%q}`, strings.Repeat("x", size)) }

func TestAFullDiskNeverMakesADoneTaskLookHalfDone(t *testing.T) {
	home := smallDisk(t)
	if home == "" {
		return
	}
	j := open(t, home)
	for _, c := range []struct {
		answer  int
		status  string
		records int
	}{{30 << 10, Done, 2}, {1 << 20, Done, 1}, {10, Failed, 2}} {
		e := closing("T-1")
		in, err := j.Begin(e, nil)
		must(t, err)
		must(t, in.Log([]byte(`{"send":0}`), true))
		free := fillDisk(t, home)
		wantEqual(t, "the answer is logged", in.Log(answerOf(c.answer), false) == nil, c.records == 2)
		if err := in.Log(answerOf(40<<10), true); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("a call with no room for its answer was let through: %v", err)
		}
		e.Status = c.status
		wantIn(t, fmt.Sprint(in.Finish(e)), "free some room")
		free()

		orphan := wantOrphans(t, j, 1)[0]
		wantEqual(t, "records", len(orphan.Records), c.records)
		wantEqual(t, "completed", orphan.Completed, c.status == Done)
		must(t, orphan.Finish(e))
		wantBack(t, j, e)
	}
	wantSound(t, j)
}
