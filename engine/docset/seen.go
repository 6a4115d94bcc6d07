package docset

import (
	"sync"

	"mcpdelta/engine/value"
)

// mostSeen bounds seenDocuments. Past it, the oldest half is forgotten.
const mostSeen = 4000

// seenDocuments holds each document as an AI last knew it through this process,
// by its Ref's Key. A whole document that comes back is an edit of that state, not
// of the present one: else it would take back what a colleague changed meanwhile.
// The zero value is ready, and safe for concurrent use.
type seenDocuments struct {
	mu           sync.Mutex
	newer, older map[string]sighting
}

// A sighting is a document as the AI read it, or as its own task wrote it. The zero value is none.
type sighting struct {
	obj  *value.Object
	task string
}

func (d *seenDocuments) remember(key string, seen sighting) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.newer == nil || len(d.newer) >= mostSeen/2 {
		d.older, d.newer = d.newer, map[string]sighting{}
	}
	d.newer[key] = seen
}

func (d *seenDocuments) recall(key string) sighting {
	d.mu.Lock()
	defer d.mu.Unlock()
	if seen, ok := d.newer[key]; ok {
		return seen
	}
	return d.older[key]
}

// known returns a document as the AI knows it, or nil.
func (d *Documents) known(key string) *value.Object {
	seen := d.seen.recall(key)
	if seen.task != "" {
		if undo, _ := d.Journal.UndoneBy(seen.task); undo != "" { // the write reports a history that can't be read
			return nil
		}
	}
	return seen.obj
}
