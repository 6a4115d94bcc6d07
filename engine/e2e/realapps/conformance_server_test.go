package realapps

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/testkit"
)

// ofHTTP are the scenarios that test an HTTP server. mcpdelta serves only stdio, so they would test the bridge.
var ofHTTP = map[string]bool{"server-sse-polling": true, "server-sse-multiple-streams": true, "dns-rebinding-protection": true}

var allPassed = regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`)

// The suite wants a server with certain tools, prompts and resources. A connector
// has them, and the suite must find each of them through mcpdelta.
func TestConformanceAsAServer(t *testing.T) {
	testkit.AppsDir(t)
	fixture := newFixture()
	behind := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return fixture }, nil))
	t.Cleanup(behind.Close)
	for _, name := range scenarios(t, "server") {
		if ofHTTP[name] {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testkit.NewHome(t)
			h.Set("fixture", "url", behind.URL, "mode", "auto", "directTools", []string{"*"})
			h.OK("connectors", "--check")
			// The bridge loses a notice that overtakes the opening of its stream, as on a busy machine.
			retry(t, 3, func() (string, error) {
				out, err := conformance(t, "server", "--scenario", name, "--url", bridge(t, h)).CombinedOutput()
				if err == nil && !allPassed.Match(out) {
					err = errors.New("not every check passed")
				}
				return string(out), err
			})
		})
	}
}

// bridge puts one mcpdelta serve on streamable HTTP, passing every message as it is, and returns its address.
func bridge(t *testing.T, h *testkit.Home) string {
	transport := &mcp.StreamableServerTransport{SessionID: rand.Text()}
	outer, err := transport.Connect(t.Context())
	testkit.Must(t, err)
	inner, err := (&mcp.CommandTransport{Command: h.Command("serve")}).Connect(t.Context())
	testkit.Must(t, err)
	var pumps sync.WaitGroup
	pumps.Go(func() { pump(t.Context(), outer, inner) })
	pumps.Go(func() { pump(t.Context(), inner, outer) })
	server := httptest.NewServer(transport)
	t.Cleanup(func() {
		_, _ = outer.Close(), inner.Close()
		pumps.Wait()
		server.Close()
	})
	return server.URL
}

func pump(ctx context.Context, from, to mcp.Connection) {
	for {
		m, err := from.Read(ctx)
		if err != nil {
			return
		}
		_ = to.Write(ctx, m) // the scenario then fails
	}
}
