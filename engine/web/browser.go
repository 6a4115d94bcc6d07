package web

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/config"
)

// startTime is how long a browser has to fail. One that is still running then
// is taken to be showing the page.
const startTime = time.Second

// OpenBrowser shows an address in the user's browser. $BROWSER, if set, lists
// the commands to try, separated as in $PATH; %s in one stands for the address,
// which otherwise goes last.
//
// The browser gets none of this process's streams, which may carry MCP, and the
// error never holds the address.
func OpenBrowser(address string) error {
	commands := browserCommands(os.Getenv, runtime.GOOS)
	if len(commands) == 0 {
		return errors.New("there is no display to open a browser on, and $BROWSER is not set")
	}
	var failures []error
	for _, words := range commands {
		err := launch(withAddress(words, address))
		if err == nil {
			return nil
		}
		failures = append(failures, fmt.Errorf("cannot open a browser with %s: %w", words[0], err))
	}
	return errors.Join(failures...)
}

// browserCommands returns each command to try, as words.
func browserCommands(getenv func(string) string, system string) [][]string {
	var commands [][]string
	for _, line := range filepath.SplitList(getenv("BROWSER")) {
		if _, err := exec.LookPath(line); err == nil { // a path may hold spaces
			commands = append(commands, []string{line})
		} else if words := config.SplitWords(line); len(words) > 0 {
			commands = append(commands, words)
		}
	}
	switch {
	case len(commands) > 0:
		return commands
	case system == "darwin":
		return [][]string{{"open"}}
	case system == "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler"}}
	case getenv("WSL_DISTRO_NAME") != "":
		return [][]string{{"wslview"}, {"xdg-open"}}
	case getenv("DISPLAY") != "" || getenv("WAYLAND_DISPLAY") != "":
		return [][]string{{"xdg-open"}, {"x-www-browser"}}
	}
	return nil // xdg-open would start a text browser that nobody sees
}

func withAddress(words []string, address string) []string {
	words = slices.Clone(words)
	if i := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "%s") }); i > 0 {
		words[i] = strings.ReplaceAll(words[i], "%s", address)
		return words
	}
	return append(words, address)
}

func launch(words []string) error {
	cmd := exec.Command(words[0], words[1:]...)
	detach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-time.After(startTime):
		return nil
	}
}
