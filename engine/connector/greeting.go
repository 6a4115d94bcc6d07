package connector

import (
	"context"
	"errors"
	"fmt"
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
	for _, d := range dialects(c.launch.Transport, last) {
		s := newSession(c)
		if err := s.connect(ctx, d); err != nil {
			s.end(err)
			if !refused(err) {
				return nil, "", err
			}
			telling = mostTelling(telling, err, d)
			continue
		}
		started(s)
		err := s.greet(ctx, d)
		if err == nil {
			return s, d, nil
		}
		s.close()
		// A server that no longer speaks the remembered dialect may do anything.
		if stale := d == modern && d == last && ctx.Err() == nil && !errors.Is(err, ErrSignIn); !stale && !refused(err) {
			return nil, "", err
		}
		telling = mostTelling(telling, err, d)
	}
	return nil, "", telling
}

// refused reports whether the connector is there, and said no to this dialect.
func refused(err error) bool {
	_, answered := errors.AsType[*ToolError](err)
	return (answered || errors.Is(err, errNotMCP)) && !errors.Is(err, ErrSignIn)
}

// mostTelling prefers the answer to initialize, which nearly every server knows.
func mostTelling(before, err error, d dialect) error {
	if before == nil || d == legacy {
		return err
	}
	return before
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
	version := r.result.Str("protocolVersion")
	if d == modern && slices.Contains(r.result.List("supportedVersions"), any(ModernVersion)) {
		version = ModernVersion
	}
	if !slices.Contains(mcp.SupportedProtocolVersions(), version) || (version == ModernVersion) != (d == modern) {
		return &ToolError{Message: fmt.Sprintf("it speaks MCP version %q, which this mcpdelta does not → update one of them", version)}
	}
	s.version, s.instructions, s.capabilities = version, r.result.Str("instructions"), r.result.Obj("capabilities")
	s.transport.greeted(version)
	if s.modern() {
		go s.listen()
	} else {
		s.notify("notifications/initialized", nil)
	}
	return nil
}

func (s *session) modern() bool { return s.version >= ModernVersion }

func (s *session) modernMeta() *value.Object {
	return value.Of(
		mcp.MetaKeyProtocolVersion, ModernVersion,
		mcp.MetaKeyClientCapabilities, s.abilities.capabilities(),
		mcp.MetaKeyClientInfo, clientInfo())
}

// listen subscribes to changes of the lists, which a modern server sends no other way.
func (s *session) listen() {
	wanted := &value.Object{}
	for _, list := range []string{"tools", "prompts", "resources"} {
		if s.capabilities.Obj(list).Get("listChanged") == true {
			wanted.Set(list+"ListChanged", true)
		}
	}
	if wanted.Len() == 0 {
		return
	}
	keepOpen(s.ctx, func() bool {
		return !refused(s.roundTrip(s.ctx, &message{method: "subscriptions/listen", params: value.Of("notifications", wanted)}).err)
	})
}

// Version returns this program's version, as MCP peers are told it.
var Version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
})

func clientInfo() *value.Object { return value.Of("name", "mcpdelta", "version", Version()) }
