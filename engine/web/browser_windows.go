package web

import (
	"os/exec"
	"syscall"
)

// detach keeps a Ctrl-C from closing the user's browser too.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
