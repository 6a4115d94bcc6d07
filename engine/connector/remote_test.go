package connector

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/value"
)

func (r rig) listen(h http.Handler) string {
	server := httptest.NewServer(h)
	r.Cleanup(server.Close)
	return server.URL
}

func streamableHandler(server *mcp.Server, version string) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: version == ModernVersion})
}

func TestEveryVersionOnEveryTransport(t *testing.T) {
	t.Parallel()
	for _, version := range mcp.SupportedProtocolVersions() {
		for _, transport := range []string{"stdio", "http", "sse", "untyped-sse"} {
			if version == ModernVersion && strings.HasSuffix(transport, "sse") {
				continue // that revision has no such transport
			}
			t.Run(version+"/"+transport, func(t *testing.T) {
				r := newRig(t)
				server := sdkServer(version, func(string) {})
				sse := mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
				switch transport {
				case "stdio":
					r.fake("a", "sdk:"+version)
				case "http":
					r.add("a", "url", r.listen(streamableHandler(server, version)))
				case "sse":
					r.add("a", "url", r.listen(sse), "type", "sse")
				default:
					r.add("a", "url", r.listen(sse))
				}
				converse(r, version)
			})
		}
	}
}

// converse checks exact values, a question, progress and a change of tools.
func converse(r rig, version string) {
	c := r.conn("a")
	c.pool.Attach(Abilities{Forms: true}, nil)
	args := value.MustParse(`{"z":9007199254740993,"region":"Zürich","a":null}`).(*value.Object)
	a, err := c.Read(r.Context(), "echo", args)
	r.must(err)
	if value.Text(a.Value) != args.String() || c.live().version != version {
		r.Errorf("got %s in version %s", value.Text(a.Value), c.live().version)
	}

	var seen tally
	ctx := WithCaller(r.Context(), Caller{
		Ask: func(_ context.Context, connector, method string, params *value.Object) (*value.Object, error) {
			return value.Of("action", "accept", "content", value.Of("name", connector+" "+method+" "+params.Str("message"))), nil
		},
		Progress: func(_ string, done, total float64, _ string) { seen.add(fmt.Sprint(done, total)) },
	})
	a, err = c.Read(ctx, "ask", nil)
	r.must(err)
	if a.Text != "accept a elicitation/create Who? kept" || seen.of("1 2") != 1 {
		r.Errorf("got %q, progress %v", a.Text, seen.counts)
	}

	r.eventually("the new tool is listed", func() bool {
		_, err := r.write(c, "grow")
		r.must(err)
		return pause(r.Context(), 50*time.Millisecond) && bytes.Contains(c.Cached().Tools, []byte("grown"))
	})
}

func TestASubscriptionOutlivesARestartInBothEras(t *testing.T) {
	r := newRig(t)
	for _, version := range []string{legacyVersion, ModernVersion} {
		r.fake(version, "sdk:"+version)
		c := r.conn(version)
		for range 2 {
			var notices tally
			r.must(c.Subscribe(t.Context(), "x://doc", func() { notices.add("") }))
			r.must(c.Restart(t.Context()))
			r.eventually("a notice comes", func() bool { r.read(c, "touch"); return notices.of("") > 0 })
			c.Unsubscribe(t.Context(), "x://doc")
		}
	}
}

func TestAnOlderServerMayDoAnythingOnAProbeButOnlyOnce(t *testing.T) {
	t.Parallel()
	for name, mishap := range map[string]http.HandlerFunc{
		"crashes": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"accepts": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) },
		"hangs":   func(_ http.ResponseWriter, req *http.Request) { _, _ = io.ReadAll(req.Body); <-req.Context().Done() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var probes tally
			server := streamableHandler(sdkServer("", func(string) {}), "")
			r.add("a", "url", r.listen(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				if req.Header.Get("Mcp-Method") != "server/discover" {
					server.ServeHTTP(w, req)
					return
				}
				probes.add("")
				mishap(w, req)
			})))
			for range 2 {
				c := r.conn("a")
				c.pool.probeLimit = 200 * time.Millisecond
				r.read(c, "echo")
			}
			if probes.of("") > 1 {
				t.Errorf("probed %d times", probes.of(""))
			}
		})
	}
}

// intercept gives each call of the tool "grow" to h, with the real server.
func intercept(server http.Handler, h func(w http.ResponseWriter, req *http.Request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"grow"`)) {
			h(w, req)
		} else {
			server.ServeHTTP(w, req)
		}
	})
}

func TestAWriteIsPostedOnceWhateverComesOfIt(t *testing.T) {
	t.Parallel()
	status := func(code int) func(http.ResponseWriter) { return func(w http.ResponseWriter) { w.WriteHeader(code) } }
	for name, c := range map[string]struct {
		mishap   func(http.ResponseWriter)
		answered bool
	}{
		"connection cut": {func(http.ResponseWriter) { panic(http.ErrAbortHandler) }, false},
		"stream cut":     {func(w http.ResponseWriter) { w.Header().Set("Content-Type", eventStream); fmt.Fprint(w, ": hello\n\n") }, false},
		"not JSON":       {func(w http.ResponseWriter) { fmt.Fprint(w, "<html>") }, false},
		"gateway":        {status(http.StatusBadGateway), false},
		"session lost":   {status(http.StatusNotFound), true},
		"long rate limit": {func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var posts tally
			r.add("a", "url", r.listen(intercept(streamableHandler(sdkServer("", posts.add), ""), func(w http.ResponseWriter, _ *http.Request) {
				posts.add("grow")
				c.mishap(w)
			})))
			conn := r.conn("a")
			r.read(conn, "echo")
			_, err := r.write(conn, "grow")
			if _, answered := errors.AsType[*ToolError](err); err == nil || answered != c.answered || errors.Is(err, errNotSent) {
				t.Errorf("got %#v", err)
			}
			if r.read(conn, "echo"); posts.of("grow") != 1 {
				t.Errorf("posted %d times", posts.of("grow"))
			}
		})
	}
}

// resetEachRequest speaks just enough HTTP/2 to take a whole request, and answer PROTOCOL_ERROR.
func resetEachRequest(conn io.ReadWriter, taken func()) {
	const data, reset, settings, endStream, protocolError = 0, 3, 4, 1, 1
	_, _ = io.CopyN(io.Discard, conn, int64(len("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")))
	_, _ = conn.Write([]byte{0, 0, 0, settings, 0, 0, 0, 0, 0})
	for head := make([]byte, 9); ; {
		if _, err := io.ReadFull(conn, head); err != nil {
			return
		}
		_, _ = io.CopyN(io.Discard, conn, int64(head[1])<<8|int64(head[2]))
		if head[3] == data && head[4]&endStream != 0 {
			taken()
			_, _ = conn.Write(slices.Concat([]byte{0, 0, 4, reset, 0}, head[5:], []byte{0, 0, 0, protocolError}))
		}
	}
}

func TestAWriteIsNotSentAgainAfterAnHTTP2Reset(t *testing.T) {
	r := newRig(t)
	var posts atomic.Int32
	gateway := httptest.NewUnstartedServer(nil)
	gateway.EnableHTTP2 = true
	gateway.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
		"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { resetEachRequest(conn, func() { posts.Add(1) }) },
	}
	gateway.StartTLS()
	defer gateway.Close()
	r.add("a", "url", gateway.URL)
	s := newSession(r.conn("a"))
	link := newStreamable(s)
	link.client.Transport.(onceOnly).TLSClientConfig = gateway.Client().Transport.(*http.Transport).TLSClientConfig
	s.transport = link
	defer s.close()

	err := s.timed(context.WithValue(t.Context(), writeKey{}, true), "tools/call", value.Of("name", "grow"), nil).err
	if r.wantError(err, "after the call had left"); posts.Load() != 1 || errors.Is(err, errNotSent) {
		t.Errorf("posted %d times: %#v", posts.Load(), err)
	}
}

func TestABrokenStreamIsResumedNotResent(t *testing.T) {
	r := newRig(t)
	server := streamableHandler(sdkServer("", func(string) {}), "")
	var id atomic.Value
	first := intercept(server, func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		m, _ := value.ParseObject(body)
		if !id.CompareAndSwap(nil, value.Text(m.Get("id"))) {
			t.Error("sent again")
		}
		w.Header().Set("Content-Type", eventStream)
		fmt.Fprint(w, "id: e1\ndata:\n\n")
	})
	r.add("a", "url", r.listen(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Last-Event-ID") != "e1" {
			first.ServeHTTP(w, req)
			return
		}
		w.Header().Set("Content-Type", eventStream)
		fmt.Fprint(w, "data: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n\n") // an earlier call's answer, replayed
		fmt.Fprintf(w, "id: e2\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":%s,\r\ndata: \"result\":{\"structuredContent\":[1]}}\r\n\r\n", id.Load())
	})))
	if a, err := r.write(r.conn("a"), "grow"); err != nil || value.Text(a.Value) != "[1]" {
		t.Errorf("%v, %v", a, err)
	}
}

func TestAnExpiredSessionIsRenewedBeforeAWrite(t *testing.T) {
	r := newRig(t)
	var calls tally
	server := sdkServer("", calls.add)
	r.add("a", "url", r.listen(streamableHandler(server, "")))
	c := r.conn("a")
	expire := func() {
		c.live().lastHeard.Store(0)
		for _, session := range slices.Collect(server.Sessions()) {
			r.must(session.Close())
		}
	}
	r.read(c, "echo")
	expire()
	r.read(c, "echo")
	expire()
	_, err := r.write(c, "echo")
	if r.must(err); calls.of("echo") != 3 {
		t.Errorf("%v", calls.counts)
	}
}

func TestHeadersGoToTheConnectorAndNowhereElse(t *testing.T) {
	r := newRig(t)
	var seen tally
	elsewhere := r.listen(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { seen.add("elsewhere") }))
	server := streamableHandler(sdkServer("", func(string) {}), "")
	address := r.listen(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch {
		case req.URL.Path == "/away":
			http.Redirect(w, req, elsewhere, http.StatusTemporaryRedirect)
		case req.URL.Path == "/mcp":
			http.Redirect(w, req, "/mcp/", http.StatusTemporaryRedirect)
		case req.Header.Get("X-Api-Key") != "k3y-k3y-k3y":
			http.Error(w, "bad key "+req.Header.Get("X-Api-Key"), http.StatusUnauthorized)
		default:
			server.ServeHTTP(w, req)
		}
	}))
	r.add("a", "url", address+"/mcp", "headers", value.Of("X-Api-Key", "${UNSET_HERE:-k3y-k3y-k3y}"))
	r.add("away", "url", address+"/away", "headers", value.Of("X-Api-Key", "k3y-k3y-k3y"))
	r.add("wrong", "url", address, "headers", value.Of("X-Api-Key", "wr0ng-wr0ng"))
	r.read(r.conn("a"), "echo")
	_, err := r.conn("away").Tools(t.Context())
	if r.wantError(err, "307", "if you trust that address"); seen.of("elsewhere") > 0 {
		t.Error("the redirect was followed")
	}
	_, err = r.conn("wrong").Tools(t.Context())
	if r.wantError(err, "401", "bad key", "check its headers"); !errors.Is(err, ErrSignIn) || strings.Contains(err.Error(), "wr0ng") {
		t.Error(err)
	}
}

func TestAServerThatIsDownGetsNothing(t *testing.T) {
	r := newRig(t)
	server := httptest.NewServer(streamableHandler(sdkServer(ModernVersion, func(string) {}), ModernVersion))
	r.add("a", "url", server.URL+"?token=t0k3n-t0k3n")
	c := r.conn("a")
	r.read(c, "echo")
	r.must(server.Config.Close())
	c.live().lastHeard.Store(0)
	if _, err := r.write(c, "echo"); !errors.Is(err, errNotSent) || strings.Contains(err.Error(), "t0k3n") {
		t.Errorf("got %v", err)
	}
}

func TestABuiltinConnector(t *testing.T) {
	r := newRig(t)
	c := r.conn("own", Options{Builtin: map[string]func() *mcp.Server{"own": func() *mcp.Server { return sdkServer("", func(string) {}) }}})
	if a, err := r.write(c, "echo", "a", 1); err != nil || value.Text(a.Value) != `{"a":1}` || !c.Builtin() || c.Cached().Count != 4 {
		t.Errorf("%v, %v", a, err)
	}
}
