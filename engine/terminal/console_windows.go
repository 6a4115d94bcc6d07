package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

const keyboardDevice = "CONIN$"

// enableEscapes asks the console to interpret escape sequences, and reports whether it will.
func enableEscapes(f *os.File) bool {
	console := windows.Handle(f.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// flushInput drops the keys that have been pressed and not read.
func flushInput(f *os.File) { _ = windows.FlushConsoleInputBuffer(windows.Handle(f.Fd())) }
