package connector

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"mcpdelta/engine/value"
)

var (
	errNotMCP      = errors.New("the address does not answer as an MCP server → check its url")
	errScope       = errors.New("the sign-in does not cover the call")
	errSessionLost = errors.New("its session has ended")
)

// A remote is what the two HTTP transports share: headers, the sign-in, and
// reading statuses and event streams.
type remote struct {
	session *session
	client  *http.Client
	tokens  *tokens
	retry   *atomic.Int64 // how long the server last asked to be left before a stream is opened again; 0 if never
}

func newRemote(s *session) remote {
	return remote{session: s, client: newClient(), tokens: s.conn.tokens(), retry: new(atomic.Int64)}
}

// newClient follows a redirect only where the headers may go too.
func newClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxReads
	return &http.Client{Transport: onceOnly{transport}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > 5 || next.Method != via[0].Method || !sameOrigin(next.URL, via[0].URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// A guardedBody lets a message be withdrawn until its first byte is read.
type guardedBody struct {
	message *message
	io.Reader
}

func (b guardedBody) Read(p []byte) (int, error) {
	if !b.message.leave() {
		return 0, errNotSent
	}
	return b.Reader.Read(p)
}

func (guardedBody) Close() error { return nil }

// onceOnly keeps net/http from sending a write again by itself, as it does when
// an HTTP/2 gateway resets the stream, possibly after passing the call on.
type onceOnly struct{ *http.Transport }

func (t onceOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	body, ok := req.Body.(guardedBody)
	if !ok || !body.message.isWrite() {
		return t.Transport.RoundTrip(req)
	}
	once := *req
	once.GetBody = func() (io.ReadCloser, error) {
		if body.message.state.Load() == left {
			return nil, errors.New("it was reset after the call had left")
		}
		return req.GetBody()
	}
	return t.Transport.RoundTrip(&once)
}

// do makes an HTTP request, with m as its body unless m is nil. A status that
// is not a success is an error. If the token is refused it is renewed, and the
// request is made again unless it is a write.
func (r remote) do(ctx context.Context, method, address string, header http.Header, m *message) (*http.Response, error) {
	refused := ""
	for {
		token, err := r.tokens.bearer(ctx, refused)
		if err != nil {
			return nil, err
		}
		resp, err := r.attempt(ctx, method, address, header, m, token)
		if err != nil || resp.StatusCode/100 == 2 {
			return resp, err
		}
		err = r.statusError(ctx, resp)
		if resp.StatusCode != http.StatusUnauthorized || errors.Is(err, errScope) {
			return nil, err
		}
		if token == "" || refused != "" {
			return nil, err
		}
		refused = token
		if m.isWrite() {
			if _, renewal := r.tokens.bearer(ctx, refused); renewal == nil {
				err = &ToolError{Message: "it refused the call because the sign-in had expired; the sign-in is renewed → try again"}
			}
			return nil, err
		}
	}
}

func (r remote) attempt(ctx context.Context, method, address string, header http.Header, m *message, token string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, errNotMCP
	}
	req.Header.Set("User-Agent", "mcpdelta/"+Version())
	for name, text := range r.session.conn.launch.Headers {
		if text != "" {
			req.Header.Set(name, text)
		}
	}
	for name, texts := range header {
		req.Header[name] = texts
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if m != nil {
		// net/http sends a POST again by itself if it has one of these.
		req.Header.Del("Idempotency-Key")
		req.Header.Del("X-Idempotency-Key")
		req.Header.Set("Content-Type", "application/json")
		req.GetBody = func() (io.ReadCloser, error) { return guardedBody{m, bytes.NewReader(m.data)}, nil }
		req.Body, _ = req.GetBody()
		req.ContentLength = int64(len(m.data))
	}
	resp, err := r.client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		r.client.CloseIdleConnections() // the others are likely dead too
		// The error quotes the whole address, which may hold a token.
		return nil, fmt.Errorf("the connection to %s failed: %w", req.URL.Host, failure.Err)
	}
	return resp, err
}

// statusError closes a failed response and words it. A 4xx is the server's own
// refusal; after a 5xx, a gateway may have passed the call on.
func (r remote) statusError(ctx context.Context, resp *http.Response) error {
	defer func() { _ = resp.Body.Close() }()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 4<<10)) // the status says enough
	e := &ToolError{Message: "HTTP " + resp.Status, status: resp.StatusCode, wait: waitAsked(resp.Header, time.Now())}
	said := &tail{text: body}
	if answer, err := value.ParseObject(body); err == nil && answer.Obj("error") != nil {
		said.text = []byte(replyOf(answer, 0).err.Error())
	}
	if text := said.String(); text != "" && mediaType(resp) != "text/html" {
		e.Message += ": " + r.session.conn.mask(text)
	}
	conn := r.session.conn
	scopes, tooNarrow := scopesWanted(resp.Header)
	switch status := resp.StatusCode; {
	case tooNarrow && status/100 == 4:
		advice, helps := r.askWider(ctx, scopes)
		e.Message = "HTTP " + resp.Status + ": " + conn.mask(advice)
		e.cause = notSent(errScope) // the scope is checked before any tool gets the call
		if helps {
			e.cause = marked{e.cause, ErrSignIn}
		}
	case status == http.StatusUnauthorized:
		e.cause = ErrSignIn
		e.Message += " → run mcpdelta login " + conn.name
		if len(conn.launch.Headers) > 0 {
			e.Message += ", or check its headers in config.json"
		}
	case status/100 == 3:
		to, _, _ := strings.Cut(resp.Header.Get("Location"), "?")
		e.Message += " to " + conn.mask(to) + " → if you trust that address, write it as the url"
	case status/100 != 4 || status == http.StatusRequestTimeout:
		return errors.New(e.Message)
	}
	return e
}

func mediaType(resp *http.Response) string {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")) // "" is none of ours
	return kind
}

// An event is one server-sent event.
type event struct {
	name, id string
	data     []byte
}

// readEvents calls handle for each event until the stream ends. An event over
// MaxAnswer fails its call, or else the stream.
func (r remote) readEvents(body io.Reader, handle func(event)) error {
	lines := bufio.NewReaderSize(body, 16<<10)
	var e event
	for {
		line, end, err := ReadLine(lines)
		field, text, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(":"))
		text = bytes.TrimPrefix(text, []byte(" "))
		switch {
		case end != nil || len(e.data)+len(text) > MaxAnswer:
			if !r.session.lose(text, end, errTooLarge) {
				return errTooLarge
			}
		case string(field) == "data":
			e.data = append(append(e.data, text...), '\n')
		case string(field) == "event":
			e.name = string(text)
		case string(field) == "id":
			e.id = string(text)
		case string(field) == "retry":
			if ms, err := strconv.ParseUint(string(text), 10, 32); err == nil {
				r.retry.Store(int64(max(time.Duration(ms)*time.Millisecond, leastPoll)))
			}
		}
		// Some servers close the stream without the blank line that ends an event.
		if blank := len(bytes.TrimRight(line, "\r\n")) == 0; blank || errors.Is(err, io.EOF) {
			if e.data = bytes.TrimSpace(e.data); len(e.data) > 0 || e.id != "" {
				handle(e)
			}
			e = event{}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r remote) retryAfter() time.Duration { return time.Duration(r.retry.Load()) }

func (r remote) note() string { return "" }
