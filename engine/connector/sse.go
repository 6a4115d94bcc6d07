package connector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// An sse is a connector on the first HTTP transport: one stream brings every
// answer, and its first event says where to POST.
type sse struct {
	remote
	endpoint string
}

func openSSE(ctx context.Context, s *session) (*sse, error) {
	t := &sse{remote: newRemote(s)}
	// The stream lasts as long as the session; ctx bounds only its opening.
	defer context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })()
	resp, err := t.do(s.ctx, http.MethodGet, s.conn.launch.URL, http.Header{"Accept": {eventStream}}, nil)
	if err != nil {
		return nil, cmp.Or(context.Cause(s.ctx), err)
	}
	if mediaType(resp) != eventStream {
		_ = resp.Body.Close()
		return nil, errNotMCP
	}
	endpoints := make(chan string, 1)
	go t.read(resp.Body, endpoints)
	select {
	case path := <-endpoints:
		address, err := resp.Request.URL.Parse(path)
		if err != nil || !sameOrigin(address, resp.Request.URL) {
			return nil, errors.New("it wants its messages sent to another host, where its headers must not go → check its url")
		}
		t.endpoint = address.String()
		return t, nil
	case <-s.ctx.Done():
		return nil, marked{context.Cause(s.ctx), errNotMCP}
	}
}

func (t *sse) read(body io.ReadCloser, endpoints chan<- string) {
	defer func() { _ = body.Close() }()
	err := t.readEvents(body, func(e event) {
		if e.name != "endpoint" {
			t.session.receive(e.data, nil)
			return
		}
		select {
		case endpoints <- string(e.data):
		default:
		}
	})
	t.session.end(fmt.Errorf("its connection ended: %w", cmp.Or(err, io.EOF)))
}

func (t *sse) send(ctx context.Context, m *message) error {
	resp, err := t.do(ctx, http.MethodPost, t.endpoint, nil, m)
	if e, ok := errors.AsType[*ToolError](err); ok && e.status == http.StatusNotFound {
		e.cause = errSessionLost
	}
	if err == nil {
		_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // so that the connection can be used again
		_ = resp.Body.Close()
	}
	return err
}

func (t *sse) greeted(string) {}

func (t *sse) close() { t.client.CloseIdleConnections() }
