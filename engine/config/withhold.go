package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ambient matches the variables that describe the machine and the session.
// Every process needs them, whoever else names them.
var ambient = regexp.MustCompile(`(?i)^(HOME|PATH|PWD|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\w+|TMPDIR|TMP|TEMP|` +
	`XDG_\w+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|` +
	`USERNAME|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA|PROGRAM(FILES|DATA).*|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|` +
	`CLAUDE_PROJECT_DIR|MCPDELTA_HOME)$`)

// An AI app hands every connector's variables to the one mcpdelta process, which
// must not pass a connector's token on to its neighbours. The app goes on handing
// one over after its connector has gone, so each edit of config.json adds the
// declared names to a list, and those are withheld as well.

func declaredPath(home string) string { return filepath.Join(home, "declared-variables.txt") }

func readDeclared(home string) ([]string, error) {
	data, err := os.ReadFile(declaredPath(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot tell which variables to withhold: %w", err)
	}
	text, _ := DecodeText(data)
	return strings.Fields(string(text)), nil
}

// rememberDeclared adds the variables of the configs to the list.
func rememberDeclared(home string, configs ...*Config) error {
	known, err := readDeclared(home)
	if err != nil {
		return err
	}
	names := sorted(known)
	for _, c := range configs {
		names = sorted(names, c.declared)
	}
	if slices.Equal(names, sorted(known)) {
		return nil
	}
	return WriteFile(declaredPath(home), []byte(strings.Join(names, "\n")+"\n"))
}

func sorted(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// Declares returns the variables that the connector names, and that the others therefore do not get.
func (s Server) Declares() []string {
	return slices.DeleteFunc(s.variables(&expander{skipFiles: true}), ambient.MatchString)
}

// KeepApart has each of the servers withhold the variables that the others declare, or the config's connectors do.
func (c *Config) KeepApart(servers ...*Server) {
	names := slices.Clone(c.declared)
	for _, s := range servers {
		names = append(names, s.Declares()...)
	}
	names = sorted(names)
	for _, s := range servers {
		s.declared = names
	}
}

var variableName = regexp.MustCompile(`\w+`)

// withheld returns the variables of this process that are declared for other
// connectors only. A name in the command line counts as declared, as in docker run -e NAME.
func (s Server) withheld(l Launch) (names []string) {
	own := slices.Concat(s.Inherits, variableName.FindAllString(s.Command+" "+strings.Join(s.Args, " "), -1))
	for _, name := range s.declared {
		_, set := os.LookupEnv(name)
		_, used := l.Filled[name]
		if set && !used && !slices.Contains(own, name) {
			names = append(names, name)
		}
	}
	return names
}
