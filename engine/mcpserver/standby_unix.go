//go:build !windows

package mcpserver

import "syscall"

// apart returns the ways to start a process apart from this one, the best first.
func apart() []*syscall.SysProcAttr { return []*syscall.SysProcAttr{{Setsid: true}} }
