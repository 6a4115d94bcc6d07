// Package connector talks to the user's MCP servers.
//
// A Pool follows config.json and holds a Conn for each connector. A Conn has at
// most one session, which is a process or a remote connection: it starts on the
// first call, and again on the next call after it dies. A session sends JSON-RPC
// over a transport: stdio, streamable HTTP or legacy SSE.
//
// A write is made at most once, and the Class of its error says what is known of it.
//
// The SDK's client cannot make that promise, rounds large integers, reorders
// keys and dies on a stray line of output, so the client side of the protocol is
// spoken here, on exact values.
package connector

import (
	"context"
	"errors"
	"time"

	"mcpdelta/engine/value"
)

// MaxAnswer is the most bytes that one answer from a connector may have.
const MaxAnswer = 64 << 20

var (
	// errNotSent marks a call that provably never reached the connector.
	errNotSent = errors.New("the call was not sent")
	// ErrTimeout marks a call that got no answer in time.
	ErrTimeout = errors.New("no answer in time")
	// ErrSignIn marks a remote connector that wants mcpdelta login.
	ErrSignIn = errors.New("it needs a sign-in")

	errTooLarge = errors.New("its answer is over the limit of 64 MiB → ask for less at a time")
)

// A marked error reads as its first error, and also is its mark.
type marked struct {
	error
	mark error
}

func (m marked) Unwrap() []error { return []error{m.error, m.mark} }

func notSent(err error) error { return marked{err, errNotSent} }

// A ToolError is a failure that the connector itself answered.
type ToolError struct {
	Message string
	// Hidden is set when the connector called it a success, and only the content
	// reads as a failure. A caller that asked for a file's text may know better.
	Hidden bool
	Answer *Answer // nil for a failure of the protocol or of HTTP
	Code   int     // the JSON-RPC error code, or 0

	status   int           // the HTTP status, or 0
	wait     time.Duration // what the HTTP headers asked for, or 0
	args     *value.Object // of the call, which the message may quote
	stepwise bool          // the call is a write that may stop halfway
	cause    error         // a sentinel, or nil
}

// Error returns the connector's message.
func (e *ToolError) Error() string { return e.Message }

// Unwrap lets errors.Is find ErrSignIn.
func (e *ToolError) Unwrap() error { return e.cause }

// A Caller is whoever a call is made for. Any func may be nil.
type Caller struct {
	// Ask passes on a connector's own request, elicitation/create or
	// sampling/createMessage, and returns the result. The call's timeout waits.
	Ask func(ctx context.Context, connector, method string, params *value.Object) (*value.Object, error)
	// Progress passes on a connector's progress, or that of a wait for its rate limit. It must not block.
	Progress func(connector string, done, total float64, message string)
	// LogLevel is the least level of log messages to ask for; "" asks for none.
	LogLevel string
	// Log passes on a log message that comes during a call. It must not block.
	Log func(connector, level, message string)
	// Result is given each tool's result, as the connector sent it.
	Result func(connector, tool string, result *value.Object)
}

type callerKey struct{}

// WithCaller returns a context whose calls are made for c.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

func callerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}
