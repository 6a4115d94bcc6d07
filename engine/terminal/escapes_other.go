//go:build !windows

package terminal

import "os"

// enableEscapes reports whether the terminal interprets escape sequences.
func enableEscapes(*os.File) bool { return true }
