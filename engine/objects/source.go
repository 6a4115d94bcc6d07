// Package objects reads whole objects from a connector: every page, every line.
//
// It gives them in their written form: each key part and writable field is
// under the name, and in the shape, that the writing tools take. Everything
// else in the answer stays as it came. An object is called missing only on
// evidence; when a read proves nothing, that is an error.
package objects

import (
	"context"
	"errors"
	"regexp"
	"sync"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/value"
)

// A Conn is a connector's server. See connector.Conn for each method.
type Conn interface {
	Read(ctx context.Context, tool string, args *value.Object) (*connector.Answer, error)
	Write(ctx context.Context, tool string, args *value.Object) (*connector.Answer, error)
	// Witness starts a second process or session, whose caches are empty. The func ends it.
	Witness(ctx context.Context) (Conn, func(), error)
	Restart(ctx context.Context) error
	Calls() int
}

// A Source is one connector, with what is known about it.
type Source struct {
	Name     string
	Catalog  *catalog.Catalog
	Conn     Conn
	Memory   *Memory
	Parallel int // writes at a time
}

// A Reader reads objects as they are at one moment: it lists each collection
// at most once to look things up. It is safe for concurrent use.
type Reader struct {
	*Source
	conn     Conn
	maxPages int // 0: every page

	mu    sync.Mutex
	lists map[string]func() (*Listing, error)
}

// Reader returns a reader over the connector's running server.
func (s *Source) Reader() *Reader { return s.readerOver(s.Conn) }

func (s *Source) readerOver(conn Conn) *Reader {
	return &Reader{Source: s, conn: conn, lists: map[string]func() (*Listing, error){}}
}

// Glance returns a reader that gives up on a list after a few pages, with a Doubt.
func (s *Source) Glance() *Reader {
	r := s.Reader()
	r.maxPages = 5
	return r
}

// Fresh returns a reader that no cache stands behind, as far as is known. A
// server that was shown to cache reads, and so to keep its data elsewhere, is restarted.
func (s *Source) Fresh(ctx context.Context) (*Reader, error) {
	if s.Memory.Freshness() == Caches && s.Conn.Calls() > 0 {
		if err := s.Conn.Restart(ctx); err != nil {
			return nil, err
		}
	}
	return s.Reader(), nil
}

// Witness returns a reader over a second process or session, and the func that
// ends it. A server that keeps its data in memory shows a witness other data.
func (s *Source) Witness(ctx context.Context) (*Reader, func(), error) {
	conn, end, err := s.Conn.Witness(ctx)
	return s.readerOver(conn), end, err
}

// Readable reports whether the connector has a tool that shows an object of c.
func Readable(c *catalog.Collection) bool { return c.Get != nil || c.List != nil }

var (
	notFound = regexp.MustCompile(`(?i)not[ _]?found|no such |does ?n[o']t exist|\b404\b|\bENOENT\b|could ?n[o']t (be )?f(i|ou)nd|cannot find|\bno \w+( \w+)? (found|with|named|exists)\b`)
	// These are failures of the route or the server, whatever else the message says.
	unreachable = regexp.MustCompile(`(?i)(^|status:? |code:? |HTTP |error:? )5\d\d\b|internal server error|\bENOTFOUND\b|(host|tool|method|command|module|token|credentials?|session) ?\S* (was |is )?not found|no such host|access denied|permission denied|unauthori[sz]ed`)
)

func saysMissing(message string) bool {
	return notFound.MatchString(message) && !unreachable.MatchString(message)
}

// refusal returns the server's own failure in err, or nil.
func refusal(err error) *connector.ToolError {
	var failure *connector.ToolError
	errors.As(err, &failure)
	return failure
}
