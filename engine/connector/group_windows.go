package connector

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a connector's process with everything that it starts. It is a job
// object, which Windows ends when its handle closes, even if we are killed.
type group struct {
	process *os.Process
	job     windows.Handle // 0 where jobs are forbidden
	killing sync.Once
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{process: cmd.Process}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return g, nil
	}
	g.job = job
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	// If either step fails, kill still ends the process itself.
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	_ = cmd.Process.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return g, nil
}

// terminate has no gentler form on Windows.
func (g *group) terminate() { g.kill() }

func (g *group) kill() {
	g.killing.Do(func() {
		if g.job != 0 {
			_ = windows.CloseHandle(g.job)
		}
		_ = g.process.Kill() // it may be gone already
	})
}
