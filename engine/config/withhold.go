package config

import (
	"maps"
	"os"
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

// KeepApart tells each server which variables the servers declare. An AI app
// hands all of them to the one mcpdelta process, which must not pass a
// connector's token on to its neighbours.
func KeepApart(servers []Server) {
	declared := map[string]bool{}
	for _, s := range servers {
		for _, name := range s.variables(&expander{skipFiles: true}) {
			if !ambient.MatchString(name) {
				declared[name] = true
			}
		}
	}
	names := slices.Sorted(maps.Keys(declared))
	for i := range servers {
		servers[i].declared = names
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
