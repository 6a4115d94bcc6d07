//go:build !windows

package connector

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// alive reports whether a process runs. An orphan that nobody has reaped does not.
func alive(pid string) bool {
	n, _ := strconv.Atoi(pid)
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	return syscall.Kill(n, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func (r rig) wantGone(pids string) {
	r.Helper()
	if len(strings.Fields(pids)) != 2 {
		r.Fatalf("want a child and a grandchild, got %q", pids)
	}
	for pid := range strings.FieldsSeq(pids) {
		r.eventually("process "+pid+" ends", func() bool { return !alive(pid) })
	}
}

func TestCloseEndsAStubbornConnectorAndItsChild(t *testing.T) {
	r := newRig(t)
	r.fake("a", "stubborn")
	c := r.conn("a")
	pids := r.read(c, "spawn").Text
	c.pool.Close()
	if alive(strings.Fields(pids)[0]) {
		t.Error("Close did not wait")
	}
	r.wantGone(pids)
}

func TestADeadConnectorTakesItsChildWithIt(t *testing.T) {
	r := newRig(t)
	r.fake("a", "raw")
	c := r.conn("a")
	pids := r.read(c, "spawn").Text
	_, err := c.Read(t.Context(), "die", nil)
	r.wantError(err, "exit status 7")
	r.wantGone(pids)
}

func TestNothingOutlivesAKill(t *testing.T) {
	r := newRig(t)
	r.fake("a", "stubborn")
	owner := exec.Command(os.Args[0])
	owner.Env = append(os.Environ(), "FAKE=owner:"+r.home)
	out, err := owner.StdoutPipe()
	r.must(err)
	r.must(owner.Start())
	pids, _ := bufio.NewReader(out).ReadString('\n')
	r.must(owner.Process.Kill())
	_ = owner.Wait()
	r.wantGone(pids)
}

func TestACommandIsFoundPastAShortPath(t *testing.T) {
	r := rig{t, t.TempDir()}
	self, _ := os.Executable()
	for version, interpreter := range map[string]string{"v9.0.0": "exit 1", "v22.1.0": "FAKE=raw DIR=" + r.home + " exec " + self} {
		bin := filepath.Join(r.home, ".nvm/versions/node", version, "bin")
		r.must(os.MkdirAll(bin, 0o700))
		r.must(os.WriteFile(filepath.Join(bin, "fake-npx"), []byte("#!/bin/sh\n[ \"$1\" = 'a b' ] && exec fake-node\n"), 0o700))
		r.must(os.WriteFile(filepath.Join(bin, "fake-node"), []byte("#!/bin/sh\n"+interpreter+"\n"), 0o700))
	}
	t.Setenv("HOME", r.home)
	t.Setenv("PATH", "/usr/bin:/bin")
	r.add("a", "command", `fake-npx "a b"`)
	r.read(r.conn("a"), "pid")
}
