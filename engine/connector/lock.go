package connector

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
)

// A connector's lock is two files. Readers share the room and a writer has it
// alone. A writer first shuts the door, which readers only pass through, so
// that a steady stream of reads cannot keep it waiting. The system lets go of
// both when a process dies.
//
// A read that waits for the lock must hold nothing that the writer needs. So a
// writer has slots of its own for reading, and a read becomes a user of the
// session, which a restart waits for, only once it has its share.

// A hold is one connector's lock, as a context carries it.
type hold struct {
	released atomic.Bool
	reads    chan struct{} // bounds the reads in flight
	writes   chan struct{} // and the writes
}

type holdsKey struct{}

func holdOf(ctx context.Context, name string) *hold {
	holds, _ := ctx.Value(holdsKey{}).(map[string]*hold)
	if h := holds[name]; h != nil && !h.released.Load() {
		return h
	}
	return nil
}

// Lock waits until no other task, in any process, reads or writes the named
// connectors. Calls made with the returned context, or one derived from it, go
// through until release is called. Connectors that ctx already holds stay its own.
func (p *Pool) Lock(ctx context.Context, names ...string) (locked context.Context, release func(), err error) {
	holds := map[string]*hold{}
	if outer, ok := ctx.Value(holdsKey{}).(map[string]*hold); ok {
		holds = maps.Clone(outer)
	}
	var undo []func()
	release = sync.OnceFunc(func() {
		for _, f := range slices.Backward(undo) {
			f()
		}
	})
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if holdOf(ctx, name) != nil {
			continue
		}
		for _, part := range []string{"door", "room"} {
			unlock, err := lockFile(ctx, lockPath(p.home, name, part), true)
			if err != nil {
				release()
				return nil, nil, fmt.Errorf("cannot lock %s: %w", name, err)
			}
			undo = append(undo, unlock)
		}
		h := &hold{reads: make(chan struct{}, maxReads), writes: make(chan struct{}, p.parallel(name))}
		holds[name], undo = h, append(undo, func() { h.released.Store(true) })
	}
	return context.WithValue(ctx, holdsKey{}, holds), release, nil
}

// share waits for the connector's writes to end, and keeps new ones out until unlock.
func (c *Conn) share(ctx context.Context) (unlock func(), err error) {
	if unlock := c.shareAtOnce(); unlock != nil {
		return unlock, nil
	}
	leaveDoor, err := lockFile(ctx, c.door, false)
	if err != nil {
		return nil, err
	}
	defer leaveDoor()
	return lockFile(ctx, c.room, false)
}

func lockPath(home, name, part string) string {
	return filepath.Join(home, "locks", fileName(name)+"."+part)
}

// lockFile takes a lock on a descriptor of its own, so that it also holds
// between the goroutines of one process.
func lockFile(ctx context.Context, path string, alone bool) (func(), error) {
	file := flock.New(path)
	try, wait := file.TryRLock, file.RLock
	if alone {
		try, wait = file.TryLock, file.Lock
	}
	unlock := func() { _ = file.Close() } // closing lets go, whatever else fails
	got, err := try()
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			got, err = try()
		}
	}
	if got || err != nil {
		return unlock, err
	}
	// The system wakes a blocked waiter at once; one that polls can be passed over for ever.
	done := make(chan error)
	go func() {
		select {
		case done <- wait():
		case <-ctx.Done():
			unlock() // nobody wants it any more
		}
	}()
	select {
	case err := <-done:
		return unlock, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
