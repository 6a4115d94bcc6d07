package mcpserver

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// apart returns the ways to start a process apart from this one, the best first.
// The job that an app has put its server in may not let a process leave it.
func apart() []*syscall.SysProcAttr {
	const alone = windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS
	return []*syscall.SysProcAttr{{CreationFlags: alone | windows.CREATE_BREAKAWAY_FROM_JOB}, {CreationFlags: alone}}
}
