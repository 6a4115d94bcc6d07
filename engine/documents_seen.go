package engine

import (
	"sync"

	"mcpdelta/engine/value"
)

// mostSeen bounds seenDocuments. Past it, the oldest half is forgotten.
const mostSeen = 4000

// seenDocuments holds each document as this process last gave it to an AI, by
// its Ref's Key. A whole document that comes back is an edit of that state, not
// of the present one: else it would take back what a colleague changed meanwhile.
// The zero value is ready, and safe for concurrent use.
type seenDocuments struct {
	mu           sync.Mutex
	newer, older map[string]*value.Object
}

func (d *seenDocuments) remember(key string, obj *value.Object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.newer == nil || len(d.newer) >= mostSeen/2 {
		d.older, d.newer = d.newer, map[string]*value.Object{}
	}
	d.newer[key] = obj
}

// recall returns the document as it was last read, or nil.
func (d *seenDocuments) recall(key string) *value.Object {
	d.mu.Lock()
	defer d.mu.Unlock()
	if obj := d.newer[key]; obj != nil {
		return obj
	}
	return d.older[key]
}

func (d *seenDocuments) forget(key string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.newer, key)
	delete(d.older, key)
}
