//go:build unix

package terminal

import "os"

const keyboardDevice = "/dev/tty"

// enableEscapes reports whether the terminal interprets escape sequences.
func enableEscapes(*os.File) bool { return true }
