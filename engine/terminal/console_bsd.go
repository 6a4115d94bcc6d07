//go:build unix && !linux

package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

// flushInput drops what has been typed and not read, a part of a line included.
func flushInput(f *os.File) { _ = unix.IoctlSetPointerInt(int(f.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH) }
