//go:build !windows

package connector

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// A group is a connector's process with everything that it starts. It is a
// process group, so that Ctrl-C at a terminal does not stop a connector while
// its changes are being put back.
type group struct {
	mu       sync.Mutex
	id       int // 0 once killed, since the number may be given out again
	guard    *exec.Cmd
	lifeline io.Closer
}

// guardScript leads the group and waits for our end of its input to close,
// which it does even if we are killed. It then gives the connector a second to
// finish a write and exit by itself. A parent-death signal would give it none,
// would miss grandchildren, and exists only on Linux.
const guardScript = `trap '' TERM INT HUP; read _; sleep 1; kill -TERM 0; sleep 1; kill -KILL 0`

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{}
	g.startGuard()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	if g.id == 0 {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

// startGuard does nothing on a system with no shell, where a connector is left
// to notice that its input has closed.
func (g *group) startGuard() {
	guard := exec.Command("/bin/sh", "-c", guardScript, "mcpdelta-guard")
	guard.Dir, guard.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if lifeline, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		g.id, g.guard, g.lifeline = guard.Process.Pid, guard, lifeline
	}
}

func (g *group) terminate() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.id != 0 {
		_ = syscall.Kill(-g.id, syscall.SIGTERM) // it may be gone already
	}
}

func (g *group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.id == 0 {
		return
	}
	_ = syscall.Kill(-g.id, syscall.SIGKILL) // it may be gone already
	g.id = 0
	if g.guard != nil {
		_ = g.lifeline.Close()
		_ = g.guard.Wait() // it was just killed
	}
}
