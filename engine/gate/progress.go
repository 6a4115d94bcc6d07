package gate

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// Progress is how far a task has got with its calls.
type Progress struct {
	Made  int `json:"made"`
	Total int `json:"total"`
	// PuttingBack says that it has stopped, and that the counts are those of its rollback.
	PuttingBack bool `json:"puttingBack"`
}

func (s *Store) progressPath(id string) string { return filepath.Join(s.dir, id+progressExt) }

// SetProgress tells whoever approved a card how far its task has got. Only the process that attends the card calls it.
func (s *Store) SetProgress(id string, p Progress) {
	data, _ := json.Marshal(p)                        // plain fields never fail
	_ = os.WriteFile(s.progressPath(id), data, 0o600) // the task does not depend on it
}

// Progress returns what was last set for a card. ok is false if nothing was, or it is being written.
func (s *Store) Progress(id string) (p Progress, ok bool) {
	if !validID(id) {
		return p, false
	}
	data, err := os.ReadFile(s.progressPath(id))
	ok = err == nil && json.Unmarshal(data, &p) == nil
	return p, ok
}
