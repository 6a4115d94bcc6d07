package connector

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

const eventStream = "text/event-stream"

// A streamable is a connector on streamable HTTP: each message is a POST, and
// its answer is JSON or a stream of events.
type streamable struct {
	remote

	mu      sync.Mutex
	url     string // after redirects, so that a write goes straight there
	id      string // of the session, in the legacy era
	version string
}

func newStreamable(s *session) *streamable {
	return &streamable{remote: newRemote(s), url: s.conn.launch.URL}
}

// exchange makes a request within the session.
func (t *streamable) exchange(ctx context.Context, method string, header http.Header, m *message) (*http.Response, error) {
	t.mu.Lock()
	address, id, version := t.url, t.id, t.version
	t.mu.Unlock()
	if id != "" {
		header.Set("Mcp-Session-Id", id)
	}
	if m != nil && m.method == "server/discover" {
		version = ModernVersion
	}
	if version != "" {
		header.Set("Mcp-Protocol-Version", version)
	}
	if m != nil && version == ModernVersion {
		describe(header, m)
	}
	resp, err := t.do(ctx, method, address, header, m)
	// The protocol says 404 for a session that is gone; many servers say 400.
	if e, ok := errors.AsType[*ToolError](err); ok && id != "" && m != nil &&
		(e.status == http.StatusNotFound || (e.status == http.StatusBadRequest && aboutSession.MatchString(e.Message))) {
		e.cause, e.Message = errSessionLost, errSessionLost.Error()+" ("+e.Message+") → try again"
	}
	if err == nil && m != nil && (m.method == "initialize" || m.method == "server/discover") {
		t.mu.Lock()
		t.url = resp.Request.URL.String()
		if m.method == "initialize" {
			t.id = resp.Header.Get("Mcp-Session-Id")
		}
		t.mu.Unlock()
	}
	return resp, err
}

var aboutSession = regexp.MustCompile(`(?i)session|not initialized`)

func (t *streamable) send(ctx context.Context, m *message) error {
	resp, err := t.exchange(ctx, http.MethodPost, http.Header{"Accept": {"application/json, " + eventStream}}, m)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	switch {
	case m.call == nil:
		return nil
	case mediaType(resp) == eventStream:
		return t.follow(ctx, resp.Body, m.call)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, MaxAnswer+1))
	switch {
	case err != nil:
		return fmt.Errorf("the connection broke during its answer: %w", err)
	case len(data) > MaxAnswer:
		return errTooLarge
	case resp.StatusCode == http.StatusAccepted && t.agreed():
		return nil // the answer is to come on the open stream
	}
	t.session.receive(data, m.call)
	return errNotMCP // counts only if that was no answer
}

func (t *streamable) agreed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.version != ""
}

// follow reads a call's stream. If it breaks, it asks for the rest of that
// stream where the server allows it, and never sends the call again.
func (t *streamable) follow(ctx context.Context, body io.Reader, c *call) error {
	last, err := t.deliver(body, c)
	for fruitless := 0; !c.answered.Load() && last != "" && fruitless < 5 && !errors.Is(err, errTooLarge); fruitless++ {
		if !pause(ctx, cmp.Or(t.retryAfter(), 100*time.Millisecond<<fruitless)) {
			break
		}
		var next string
		next, err = t.listen(ctx, last, c)
		if polled := err == nil && t.retryAfter() > 0; polled || next != last {
			last, fruitless = next, 0
		}
	}
	if errors.Is(err, errTooLarge) {
		return err
	}
	return errors.New("the connection ended before its answer")
}

// deliver hands a stream's messages to the session, and returns the last event's id.
func (t *streamable) deliver(body io.Reader, during *call) (last string, err error) {
	err = t.readEvents(body, func(e event) {
		last = cmp.Or(e.id, last)
		if len(e.data) > 0 && (e.name == "" || e.name == "message") {
			t.session.receive(e.data, during)
		}
	})
	return last, err
}

// listen reads the server's own stream, or the rest of another after the event last.
func (t *streamable) listen(ctx context.Context, last string, during *call) (string, error) {
	header := http.Header{"Accept": {eventStream}}
	if last != "" {
		header.Set("Last-Event-ID", last)
	}
	resp, err := t.exchange(ctx, http.MethodGet, header, nil)
	if err != nil {
		return last, err
	}
	defer func() { _ = resp.Body.Close() }()
	if mediaType(resp) != eventStream {
		return last, errNotMCP
	}
	next, err := t.deliver(resp.Body, during)
	return cmp.Or(next, last), err
}

func (t *streamable) greeted(version string) {
	t.mu.Lock()
	t.version = version
	t.mu.Unlock()
	if version == ModernVersion {
		return
	}
	last := ""
	go keepOpen(t.session.ctx, func() bool {
		for {
			var err error
			last, err = t.listen(t.session.ctx, last, nil)
			if !pause(t.session.ctx, t.retryAfter()) || err != nil || t.retryAfter() == 0 {
				return !refused(err) && !errors.Is(err, ErrSignIn)
			}
		}
	})
}

func (t *streamable) close() {
	defer t.client.CloseIdleConnections()
	t.mu.Lock()
	id := t.id
	t.mu.Unlock()
	if id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if resp, err := t.exchange(ctx, http.MethodDelete, http.Header{}, nil); err == nil {
		_ = resp.Body.Close()
	}
}

// describe repeats in headers what a modern server's gateway routes by.
func describe(header http.Header, m *message) {
	if m.method != "" {
		header.Set("Mcp-Method", m.method)
	}
	if name := cmp.Or(m.params.Str("name"), m.params.Str("uri"), m.params.Str("taskId")); name != "" {
		header.Set("Mcp-Name", headerText(name))
	}
	for name, text := range m.headers {
		header.Set(name, headerText(text))
	}
}

// headerText wraps in base64 what a header cannot hold as it is.
func headerText(text string) string {
	const prefix = "=?base64?"
	unsafe := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if unsafe || text != strings.TrimSpace(text) || strings.HasPrefix(text, prefix) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
	}
	return text
}

// A headerParam is an argument that its schema marks with x-mcp-header.
type headerParam struct {
	header string
	path   []string
}

// paramHeaders returns the arguments that a modern server also wants as headers.
func (c *Conn) paramHeaders(s *session, tool string, args *value.Object) map[string]string {
	if c.launch.Transport == config.Stdio || !s.modern() {
		return nil
	}
	c.lists.mu.Lock()
	defer c.lists.mu.Unlock()
	if r := c.record(); r != nil && c.lists.headers == nil {
		c.lists.headers = map[string][]headerParam{}
		for _, tool := range r.parsed() {
			c.lists.headers[tool.Str("name")] = findHeaderParams(tool.Obj("inputSchema"), nil)
		}
	}
	headers := map[string]string{}
	for _, param := range c.lists.headers[tool] {
		if v, _ := value.At(args, param.path...); v != nil {
			headers["Mcp-Param-"+param.header] = value.Text(v)
		}
	}
	return headers
}

func findHeaderParams(schema *value.Object, path []string) (found []headerParam) {
	if header := schema.Str("x-mcp-header"); header != "" {
		found = append(found, headerParam{header, path})
	}
	for name, item := range schema.Obj("properties").All() {
		property, _ := item.(*value.Object)
		found = append(found, findHeaderParams(property, append(path[:len(path):len(path)], name))...)
	}
	return found
}
