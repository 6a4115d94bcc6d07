//go:build !windows

package connector

import (
	"os"
	"syscall"
)

// A pass holds a lock's two files open between reads. Opening them would cost
// more than all the rest of a call.
type pass struct{ door, room *os.File }

// shareAtOnce is share when no writer is about. It returns nil if it cannot be.
func (c *Conn) shareAtOnce() (unlock func()) {
	p, _ := c.passes.Get().(*pass)
	if p == nil {
		door, doorErr := os.Open(c.door)
		room, roomErr := os.Open(c.room)
		if doorErr != nil || roomErr != nil {
			closeAll(door, room)
			return nil
		}
		p = &pass{door, room}
	}
	set := func(f *os.File, how int) bool { return syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB) == nil }
	if !set(p.door, syscall.LOCK_SH) || !set(p.room, syscall.LOCK_SH) || !set(p.door, syscall.LOCK_UN) {
		closeAll(p.door, p.room)
		return nil
	}
	return func() {
		if set(p.room, syscall.LOCK_UN) {
			c.passes.Put(p)
		} else {
			closeAll(p.door, p.room)
		}
	}
}
