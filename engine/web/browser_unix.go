//go:build unix

package web

import (
	"os/exec"
	"syscall"
)

// detach keeps a Ctrl-C, or an AI app that ends this process's group, from
// closing the user's browser too.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
