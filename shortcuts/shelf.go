package shortcuts

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// A Store holds files durably, with their past versions.
type Store interface {
	// Files returns the files, by path.
	Files() (map[string][]byte, error)
	// Change records what change does to the files, under the summary that it
	// returns. No other process writes meanwhile; if change fails, nothing is written.
	// The secrets are kept out of the past versions, and come back in Files.
	Change(secrets *value.Secrets, change func(files map[string][]byte) (summary string, err error)) error
}

// A shelf is the files of a Store:
//
//	shortcuts/NAME.js    the user's shortcut; for one with a file on disk, the version last taken
//	shortcuts/NAME.json  its ties, unless it is plainly private
//	trusted/NAME.sha256  each version that the user trusts, one a line
//	trusted/NAME.js      the last of those, to show what changed since
//	rejected/NAME.js     the last change that was rejected
type shelf map[string][]byte

// ties is all that is known of a shortcut apart from its text.
type ties struct {
	Format int    `json:"format"`
	File   string `json:"file,omitempty"`
	Locked bool   `json:"locked,omitempty"`
	// Added marks a shortcut that came from elsewhere, and Foreign a shared one
	// whose version came through a project. Each version of those needs trust.
	Added   bool `json:"added,omitempty"`
	Foreign bool `json:"foreign,omitempty"`
}

const tiesFormat = 1

func ownPath(name string) string  { return "shortcuts/" + name + ".js" }
func tiesPath(name string) string { return "shortcuts/" + name + ".json" }

func (s shelf) names() (names []string) {
	for file := range s {
		if name := strings.TrimSuffix(path.Base(file), ".js"); file == ownPath(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s shelf) get(name string) (*Shortcut, ties, *FileError) {
	var t ties
	if data, ok := s[tiesPath(name)]; ok {
		if err := json.Unmarshal(data, &t); err != nil {
			return nil, t, &FileError{File: "history:" + tiesPath(name), What: err.Error()}
		}
		if t.Format > tiesFormat {
			return nil, t, &FileError{File: "history:" + tiesPath(name), What: fmt.Sprintf("format %d is from a newer mcpdelta", t.Format), Fix: "update this one"}
		}
	}
	shortcut, fault := parseFile("history:"+ownPath(name), string(s[ownPath(name)]))
	return shortcut, t, fault
}

func (s shelf) put(shortcut *Shortcut, t ties) {
	s[ownPath(shortcut.Name)] = []byte(shortcut.text)
	t.Format = 0
	if t == (ties{}) {
		delete(s, tiesPath(shortcut.Name))
		return
	}
	t.Format = tiesFormat
	data, _ := json.MarshalIndent(t, "", "  ") // plain fields never fail
	s[tiesPath(shortcut.Name)] = append(data, '\n')
}

func (s shelf) remove(name string) {
	for _, file := range []string{ownPath(name), tiesPath(name), rejectedPath(name)} {
		delete(s, file)
	}
	s.untrust(name)
}

func (s shelf) untrust(name string) {
	delete(s, "trusted/"+name+".sha256")
	delete(s, "trusted/"+name+".js")
}

func rejectedPath(name string) string { return "rejected/" + name + ".js" }

func (s shelf) trusts(shortcut *Shortcut) bool {
	return slices.Contains(strings.Fields(string(s["trusted/"+shortcut.Name+".sha256"])), shortcut.Version)
}

func (s shelf) lastTrusted(name string) string { return string(s["trusted/"+name+".js"]) }

func (s shelf) trust(shortcut *Shortcut) {
	if list := "trusted/" + shortcut.Name + ".sha256"; !s.trusts(shortcut) {
		s[list] = slices.Concat(s[list], []byte(shortcut.Version+"\n"))
	}
	s["trusted/"+shortcut.Name+".js"] = []byte(shortcut.text)
}
