package connector

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"
)

// This file waits out rate limits. A call that is refused for coming too soon
// is made again after the time that the connector asks for, or else after longer
// and longer. The calls after it are then spread out, at the rate that got through.

const (
	usualPatience = 90 * time.Second // outlasts a limit by the minute
	paceWindow    = time.Minute      // how far back a rate is measured, and how long a pace is kept
	slowestPace   = rate.Limit(1)    // calls a second; a quota that others used up says little of ours
)

type patienceKey struct{}

// WithPatience returns a context whose calls wait up to d for a rate limit to
// lift, in place of 90 seconds. A call that would need longer fails as RateLimited.
func WithPatience(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, d)
}

func patienceOf(ctx context.Context) time.Duration {
	if d, ok := ctx.Value(patienceKey{}).(time.Duration); ok {
		return d
	}
	return usualPatience
}

type waitKey struct{}

// OnWait returns a context whose calls tell of a wait for a rate limit, where their Caller takes no progress. tell must not block.
func OnWait(ctx context.Context, tell func(what string)) context.Context {
	return context.WithValue(ctx, waitKey{}, tell)
}

// A pacer spaces one connector's reads, or its writes: services limit them apart.
// It is safe for concurrent use.
type pacer struct {
	connector string

	mu      sync.Mutex
	opens   time.Time     // no call goes before it
	limiter *rate.Limiter // nil until a refusal
	passed  int           // calls that got through since counted
	counted time.Time
	// The first and the last of the refusals that no success has followed. Patience
	// runs from the first, so that a hundred calls do not each wait in vain.
	first, last time.Time
}

// do makes a call in its turn, and again while it is RateLimited and patience lasts.
func (p *pacer) do(ctx context.Context, call func() (*Answer, error)) (*Answer, error) {
	var untold *backoff.ExponentialBackOff
	var giveUp time.Time
	for {
		if !p.awaitTurn(ctx) {
			return nil, notSent(context.Cause(ctx))
		}
		answer, err := call()
		if ClassOf(err) != RateLimited {
			p.pass()
			return answer, err
		}
		since := p.refuse()
		if untold == nil {
			untold = &backoff.ExponentialBackOff{InitialInterval: time.Second, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: 20 * time.Second}
			giveUp = since.Add(patienceOf(ctx))
		}
		wait := cmp.Or(RetryAfter(err), untold.NextBackOff())
		if wait > time.Until(giveUp) {
			return nil, err
		}
		p.holdBack(wait)
	}
}

// awaitTurn reports whether ctx is still alive when the next call may go.
func (p *pacer) awaitTurn(ctx context.Context) bool {
	p.mu.Lock()
	if p.limiter != nil && time.Since(p.opens) > paceWindow {
		p.limiter = nil
	}
	opens, limiter := p.opens, p.limiter
	p.mu.Unlock()
	if !p.countDown(ctx, min(time.Until(opens), patienceOf(ctx))) {
		return false
	}
	return limiter == nil || pause(ctx, limiter.Reserve().Delay())
}

// countDown waits, and tells the caller each second how long is left.
func (p *pacer) countDown(ctx context.Context, wait time.Duration) bool {
	progress := callerOf(ctx).Progress
	total := math.Ceil(wait.Seconds())
	for done := 1.0; wait > 0; done++ {
		what := fmt.Sprintf("%s limits its calls: waiting %.0f s", p.connector, math.Ceil(wait.Seconds()))
		if progress != nil {
			progress(p.connector, done, total, what)
		} else if tell, ok := ctx.Value(waitKey{}).(func(string)); ok {
			tell(what)
		}
		if !pause(ctx, min(wait, time.Second)) {
			return false
		}
		wait -= time.Second
	}
	return true
}

// heldSince reports whether calls have been held back after a moment, and lately.
func (p *pacer) heldSince(moment time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.opens.After(moment) && time.Since(p.opens) < paceWindow
}

func (p *pacer) pass() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.counted) > paceWindow {
		p.passed, p.counted = 0, time.Now()
	}
	p.passed++
	p.first = time.Time{}
}

// refuse notes a refusal, and returns since when every call has been refused.
func (p *pacer) refuse() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	forgotten := now.Sub(p.last) > paceWindow && now.Sub(p.opens) > paceWindow
	if p.first.IsZero() || forgotten {
		p.first = now
	}
	p.last = now
	return p.first
}

// holdBack stops all calls for a while, and sets the pace of those after.
func (p *pacer) holdBack(wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	opens := time.Now().Add(wait)
	// Calls that were refused together set the pace once.
	if p.passed > 0 && time.Now().After(p.opens) {
		seen := rate.Limit(float64(p.passed) / opens.Sub(p.counted).Seconds())
		p.limiter = rate.NewLimiter(max(seen, slowestPace), 1)
	}
	if opens.After(p.opens) {
		p.opens = opens
	}
	p.passed, p.counted = 0, p.opens
}
