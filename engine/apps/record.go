package apps

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

const recordVersion = 1

// A record is what has been switched and not yet put back. It is written before
// the changes that it lists, so any of them may not have been made.
type record struct {
	Version int     `json:"version"`
	Steps   []*step `json:"steps"` // oldest first
	// Made holds the connectors that switching added, each with a digest of its identity.
	Made map[string]string `json:"made"`
}

// A step is one writing of one file.
type step struct {
	File    string   `json:"file"`
	Viewers []string `json:"viewers"`
	Backup  string   `json:"backup"`            // the file as it was, by its name in the backups folder
	Result  string   `json:"result"`            // a digest of the file as it was left
	Created bool     `json:"created,omitempty"` // there was no file before
	// Gone marks a step that was taken back while the file's folder was missing.
	// Its grants are withdrawn, and the file still goes back if the folder does.
	Gone   bool    `json:"gone,omitempty"`
	Edits  []edit  `json:"edits"`
	Grants []grant `json:"grants,omitempty"`
}

// An edit is what changed in one section.
type edit struct {
	Key     []string `json:"key"`
	Removed []string `json:"removed,omitempty"`
	// Moved gives the connector of each entry that was turned on.
	Moved    map[string]string `json:"moved,omitempty"`
	Added    string            `json:"added,omitempty"`    // the own entry's name
	Admitted []string          `json:"admitted,omitempty"` // the path of the item added to an allow list
	// Was and Became are the stretch of text that changed.
	Was    []byte `json:"was"`
	Became []byte `json:"became"`
}

// A grant is a viewer added to a connector's apps.
type grant struct {
	Connector string `json:"connector"`
	Viewer    string `json:"viewer"`
}

func recordPath(home string) string { return filepath.Join(home, "switch.json") }

func backupsIn(home string) string { return filepath.Join(home, "backups") }

func loadRecord(home string) (*record, error) {
	rec := &record{Version: recordVersion, Made: map[string]string{}}
	data, err := os.ReadFile(recordPath(home))
	if errors.Is(err, fs.ErrNotExist) {
		return rec, nil
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, rec)
	switch {
	case rec.Version > recordVersion:
		return nil, value.Problem{Where: recordPath(home), What: "a newer mcpdelta wrote it", Fix: "upgrade mcpdelta"}
	case err != nil || !rec.whole():
		return nil, value.Problem{Where: recordPath(home), What: "the file is damaged", Fix: "copy the apps' files back from " + backupsIn(home) + ", then delete it"}
	}
	return rec, nil
}

func (rec *record) whole() bool {
	for _, st := range rec.Steps {
		if st == nil || len(st.Viewers) == 0 || appOf(st.Viewers[0]) == nil {
			return false
		}
	}
	return rec.Made != nil
}

func (rec *record) save(home string) error {
	data, err := json.MarshalIndent(rec, "", "  ")
	if err != nil {
		return err
	}
	return config.WriteFile(recordPath(home), append(data, '\n'))
}

// withRecord runs work on the record while no other process switches.
func withRecord(home string, work func(*record) error) error {
	unlock, err := config.Lock(home, "switch")
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	defer unlock()
	rec, err := loadRecord(home)
	if err != nil {
		return err
	}
	return work(rec)
}

// backUp keeps a private copy of a file's bytes, and returns the copy's name.
func (m *Machine) backUp(owner, path string, data []byte) (string, error) {
	name := fmt.Sprintf("%s-%s-%s-%s", time.Now().UTC().Format("20060102T150405"), owner, digest(data)[:8], filepath.Base(path))
	return name, config.WriteFile(filepath.Join(backupsIn(m.Home), name), data)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
