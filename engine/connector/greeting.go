package connector

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// The protocol has two eras. Up to legacyVersion a session opens with
// initialize; from ModernVersion each request says what it needs in its _meta.
const (
	legacyVersion = "2025-11-25"
	ModernVersion = "2026-07-28"
)

// A dialect is one way to open a session.
type dialect string

const (
	legacy    dialect = "legacy"
	modern    dialect = "modern"
	legacySSE dialect = "sse"
)

// dialects returns the ways to try, the one that worked last time first.
//
// A process is sent initialize first: older servers ignore server/discover or
// exit on it, while a newer one that dislikes initialize says so at once. Over
// HTTP a refusal costs nothing, so the newest goes first.
func dialects(t config.Transport, last dialect) []dialect {
	order := []dialect{legacy, modern}
	switch t {
	case config.HTTP:
		order = []dialect{modern, legacy, legacySSE}
	case config.SSE:
		order = []dialect{legacySSE, modern, legacy}
	}
	if i := slices.Index(order, last); i > 0 {
		order = append([]dialect{last}, slices.Delete(order, i, i+1)...)
	}
	return order
}

// open starts a session in the first dialect that the connector takes.
func (c *Conn) open(ctx context.Context, last dialect, started func(*session)) (*session, dialect, error) {
	var telling error
	for ways := dialects(c.launch.Transport, last); len(ways) > 0; ways = ways[1:] {
		d, probe := ways[0], ways[0] == modern && len(ways) > 1
		s, err := c.attempt(ctx, d, probe, started)
		switch {
		case err == nil:
			return s, d, nil
		case ctx.Err() != nil, errors.Is(err, ErrSignIn), errors.Is(err, errScope):
			return nil, "", err
		case probe && errors.Is(err, ErrTimeout):
			ways = append(ways, modern) // it may only be slow
		case !probe && !refused(err): // an older server may do anything on a probe
			return nil, "", err
		}
		// Nearly every server knows initialize, so its answer to that says most.
		if telling == nil || d == legacy {
			telling = err
		}
	}
	return nil, "", telling
}

func (c *Conn) attempt(ctx context.Context, d dialect, probe bool, started func(*session)) (*session, error) {
	if probe {
		var cancel func()
		ctx, cancel = withTimeout(ctx, c.pool.probeLimit)
		defer cancel()
	}
	s := newSession(c)
	if err := s.connect(ctx, d); err != nil {
		s.end(err)
		return nil, err
	}
	started(s)
	if err := s.greet(ctx, d); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// refused reports whether the connector is there, and said no to this dialect.
func refused(err error) bool {
	_, answered := errors.AsType[*ToolError](err)
	return (answered || errors.Is(err, errNotMCP)) && !errors.Is(err, ErrSignIn)
}

func (s *session) connect(ctx context.Context, d dialect) (err error) {
	switch {
	case s.conn.builtin != nil:
		s.transport, err = startInProcess(s)
	case s.conn.launch.Transport == config.Stdio:
		s.transport, err = startProcess(s)
	case d == legacySSE:
		s.transport, err = openSSE(ctx, s)
	default:
		s.transport = newStreamable(s)
	}
	return err
}

func (s *session) greet(ctx context.Context, d dialect) error {
	m := &message{method: "server/discover"}
	if d != modern {
		m = &message{method: "initialize", params: value.Of(
			"protocolVersion", legacyVersion, "capabilities", s.abilities.capabilities(), "clientInfo", clientInfo())}
	}
	r := s.roundTrip(ctx, m)
	if r.err != nil {
		return r.err
	}
	// Every legacy revision calls tools alike, so one that we have not heard of will do.
	version := cmp.Or(r.result.Str("protocolVersion"), legacyVersion)
	if d == modern && slices.Contains(r.result.List("supportedVersions"), any(ModernVersion)) {
		version = ModernVersion
	}
	if (version >= ModernVersion) != (d == modern) {
		return &ToolError{Message: "it speaks no version of MCP that this mcpdelta does → update one of them"}
	}
	s.version, s.instructions, s.capabilities = version, r.result.Str("instructions"), r.result.Obj("capabilities")
	s.transport.greeted(version)
	if s.modern() {
		s.followLists()
	} else {
		s.notify("notifications/initialized", nil)
	}
	return nil
}

func (s *session) modern() bool { return s.version >= ModernVersion }

func (s *session) modernMeta() *value.Object {
	capabilities := s.abilities.capabilities()
	capabilities.SetAt([]string{"extensions", tasksExtension}, &value.Object{})
	return value.Of(
		mcp.MetaKeyProtocolVersion, ModernVersion,
		mcp.MetaKeyClientCapabilities, capabilities,
		mcp.MetaKeyClientInfo, clientInfo())
}

// Version returns this program's version, as MCP peers are told it.
var Version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
})

func clientInfo() *value.Object { return value.Of("name", "mcpdelta", "version", Version()) }
