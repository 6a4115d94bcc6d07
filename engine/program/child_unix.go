//go:build unix

package program

import (
	"os"
	"syscall"
)

// parentsEnd returns standard input, read through Go's poller: a reply then wakes one thread, and not two in turn.
func parentsEnd() *os.File {
	_ = syscall.SetNonblock(syscall.Stdin, true) // if it fails, reads block as usual
	return os.NewFile(uintptr(syscall.Stdin), "parent")
}
