package engine

import (
	"sync"
	"time"
)

// A Lull notices when nobody has used something for a while. The zero value is ready, and it is safe for concurrent use.
type Lull struct {
	mu    sync.Mutex
	users int
	timer *time.Timer
}

// Use counts a user until done is called. Once there has been none for that long, then
// runs, and a new user waits for it to return. Every call must give the same two arguments.
func (l *Lull) Use(after time.Duration, then func()) (done func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.users++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.users--
		if l.timer == nil {
			l.timer = time.AfterFunc(after, func() { l.ifUnused(then) })
		}
		l.timer.Reset(after)
	}
}

func (l *Lull) ifUnused(then func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.users == 0 {
		then()
	}
}
