package journal

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"mcpdelta/engine/value"
)

// longestName keeps a name within what file systems take, should a task be checked out.
const longestName = 120

// Key returns the object's scope and key parts, joined by slashes: T-1, acme/app/7.
func (s Snapshot) Key() string { return strings.Join(s.keyParts(), "/") }

// Name returns the object as answers name it: tickets.ticket T-1.
func (s Snapshot) Name() string {
	return strings.TrimSpace(s.Connector + "." + s.Collection + " " + s.Key())
}

func (s Snapshot) keyParts() []string {
	parts := make([]string, 0, s.ID.Len())
	for _, part := range s.ID.All() {
		parts = append(parts, value.Text(part))
	}
	return parts
}

// Paths gives each object a file: connector/collection/key.json, the same
// in every task. Objects that would share one are told apart by a number.
func (e *Entry) Paths() []string {
	paths := make([]string, len(e.Objects))
	taken := make(map[string]int, len(e.Objects))
	for i, s := range e.Objects {
		path := fileName("", s.Connector) + "/" + fileName("", s.Collection) + "/" + fileName(".", s.keyParts()...)
		taken[path]++
		if taken[path] > 1 {
			path += "+" + strconv.Itoa(taken[path])
		}
		paths[i] = path + ".json"
	}
	return paths
}

// fileName joins parts with commas, and escapes as in a URL all but letters,
// digits, "-", "_" and, after the first character, those in also. A name that
// is too long ends in a hash of the whole.
func fileName(also string, parts ...string) string {
	var name []byte
	for i, part := range parts {
		if i > 0 {
			name = append(name, ',')
		}
		for _, r := range part {
			plain := unicode.In(r, unicode.Letter, unicode.Digit) || strings.ContainsRune("-_", r)
			if plain || len(name) > 0 && strings.ContainsRune(also, r) {
				name = append(name, string(r)...)
				continue
			}
			for _, b := range []byte(string(r)) {
				name = fmt.Appendf(name, "%%%02X", b)
			}
		}
	}
	switch {
	case len(name) == 0:
		return "%"
	case len(name) > longestName:
		sum := sha256.Sum256(name)
		return fmt.Sprintf("%s=%x", strings.ToValidUTF8(string(name[:longestName-17]), ""), sum[:8])
	}
	return string(name)
}

// Files returns the files that hold one of the object's states, given its path. A nil state has none.
func (s Snapshot) Files(path string, state *value.Object) map[string][]byte {
	if state == nil {
		return nil
	}
	text, isText := state.Get(s.Body).(string)
	if s.Body == "" || !isText {
		return map[string][]byte{path: value.Pretty(state)}
	}
	state = state.Copy()
	state.Delete(s.Body)
	return map[string][]byte{path: value.Pretty(state), bodyPath(path): []byte(text)}
}

func bodyPath(path string) string { return strings.TrimSuffix(path, ".json") + ".txt" }
