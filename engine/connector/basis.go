package connector

import (
	"context"
	"time"
)

// This file keeps a write that waited for a rate limit from going out on a read that is as old as the wait.

// A Basis is the read that a write was planned on.
type Basis struct {
	// ReadAt is when that read began, or zero if that is not known.
	ReadAt time.Time
	// Check reads again. Its error keeps the write from being sent.
	Check func() error

	justChecked bool // before the last try
}

type basisKey struct{}

// WithBasis returns a context for one write.
func WithBasis(ctx context.Context, b *Basis) context.Context {
	return context.WithValue(ctx, basisKey{}, b)
}

// briefWait is one after which a read is as good as it would be on a slow service.
const briefWait = 2 * time.Second

// checkBasis runs before each try of a write. refusal is what the last try came to, if there was one.
func (c *Conn) checkBasis(ctx context.Context, refusal error) error {
	b, _ := ctx.Value(basisKey{}).(*Basis)
	if b == nil {
		return nil
	}
	// Where a limit lets one call through at a time, a check before every try would take each turn.
	tookTheTurn := b.justChecked && (RetryAfter(refusal) > 0 || time.Since(b.ReadAt) < briefWait)
	waited := c.readPace.heldSince(b.ReadAt) || c.writePace.heldSince(b.ReadAt)
	if b.justChecked = waited && !tookTheTurn; !b.justChecked {
		return nil
	}
	err := b.Check()
	b.ReadAt = time.Now()
	return err
}
