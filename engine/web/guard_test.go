package web

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func echoGuard() *guard {
	return newGuard("127.0.0.1:7000", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "reached "+r.URL.Path)
	}))
}

func through(g *guard, method, address, origin string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, address, nil), httptest.NewRecorder()
	if origin != "" {
		r.Header.Set("Origin", origin)
	}
	g.ServeHTTP(w, r)
	return w
}

func TestGuard(t *testing.T) {
	g := echoGuard()
	own, route := g.origin, "/"+g.secret+"/api/x"
	for _, tt := range []struct {
		name, method, address, origin string
		passes                        bool
	}{
		{"the page reads", "GET", own + route, "", true},
		{"the page writes", "POST", own + route, own, true},
		{"through a tunnel", "POST", "http://localhost:9" + route, "http://localhost:9", true},
		{"no secret", "GET", own + "/", "", false},
		{"no secret for a route", "POST", own + "/api/x", own, false},
		{"part of the secret", "GET", own + "/" + g.secret[:10] + "/api/x", "", false},
		{"more than the secret", "GET", own + "/" + g.secret + "x/api/x", "", false},
		{"another host's name", "GET", "http://site.test:7000" + route, "", false},
		{"a name that starts like ours", "GET", "http://localhost.site.test:7000" + route, "", false},
		{"another site reads", "GET", own + route, "https://site.test", false},
		{"another local port writes", "POST", own + route, "http://127.0.0.1:7001", false},
		{"a sandboxed frame writes", "POST", own + route, "null", false},
		{"a write from nowhere", "POST", own + route, "", false},
	} {
		w := through(g, tt.method, tt.address, tt.origin)
		if body := w.Body.String(); (body == "reached /api/x") != tt.passes || (w.Code == http.StatusForbidden) == tt.passes || strings.Contains(body, g.secret) {
			t.Errorf("%s: got %d %q", tt.name, w.Code, body)
		}
		if h := w.Header(); h.Get("X-Frame-Options") != "DENY" || h.Get("Referrer-Policy") != "no-referrer" ||
			!strings.Contains(h.Get("Content-Security-Policy"), "frame-ancestors 'none'") {
			t.Errorf("%s: headers are %v", tt.name, h)
		}
	}
}

func TestTicketOpensThePageOnce(t *testing.T) {
	g := echoGuard()
	address := g.newTicket("approvals/d_1")
	if strings.Contains(address, g.secret) {
		t.Fatal("a ticket holds the secret")
	}
	if got, want := through(g, "GET", address, "").Header().Get("Location"), "/"+g.secret+"/#approvals/d_1"; got != want {
		t.Errorf("it leads to %q, want %q", got, want)
	}
	g.tickets["old"] = ticket{expires: time.Now()}
	for _, address := range []string{address, g.origin + "/open/old", g.origin + "/open/"} {
		if w := through(g, "GET", address, ""); w.Code != http.StatusForbidden {
			t.Errorf("%s: got %d", address, w.Code)
		}
	}
}
