package web

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync"
	"time"
)

// ticketLife is how long a browser may take to start.
const ticketLife = 5 * time.Minute

// headers go on every answer, refusals included.
var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"X-Frame-Options":              "DENY",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "no-referrer",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// A guard lets through only the requests of the page itself.
//
// The secret is the first step of every path. A cookie would not do: browsers
// send one to every port of a host, so any other local server would receive it.
// Nor is the secret put on a browser's command line, which other users can list.
// A browser is started with a ticket, an address that redirects there once.
type guard struct {
	origin, secret string
	next           http.Handler

	mu      sync.Mutex
	tickets map[string]ticket
}

type ticket struct {
	view    string // the fragment to open at
	expires time.Time
}

func newGuard(host string, next http.Handler) *guard {
	secret := rand.Text()
	return &guard{origin: "http://" + host, secret: secret, next: http.StripPrefix("/"+secret, next), tickets: map[string]ticket{}}
}

// address returns the page's lasting address, which holds the secret.
func (g *guard) address() string { return g.origin + "/" + g.secret + "/" }

// newTicket returns an address that opens a view once.
func (g *guard) newTicket(view string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	code := rand.Text()
	g.tickets[code] = ticket{view, time.Now().Add(ticketLife)}
	return g.origin + "/open/" + code
}

func (g *guard) redeem(code string) (view string, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	t := g.tickets[code]
	delete(g.tickets, code)
	return t.view, time.Now().Before(t.expires)
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, text := range headers {
		w.Header().Set(name, text)
	}
	first, rest, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !ownHost(r.Host):
		http.Error(w, "This page answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
	case !ownOrigin(r):
		http.Error(w, "This request did not come from the page.", http.StatusForbidden)
	case first == "open" && r.Method == http.MethodGet:
		if view, ok := g.redeem(rest); ok {
			http.Redirect(w, r, "/"+g.secret+"/#"+view, http.StatusSeeOther)
			return
		}
		http.Error(w, "This link opens the page once, and is used or too old. In a terminal, run: mcpdelta ui", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(first), []byte(g.secret)) != 1:
		http.Error(w, "This page needs its secret address. In a terminal, run: mcpdelta ui", http.StatusForbidden)
	case !slash:
		http.Redirect(w, r, "/"+g.secret+"/", http.StatusSeeOther)
	default:
		g.next.ServeHTTP(w, r)
	}
}

// ownHost refuses a site whose name was pointed at this machine. Any port will
// do, so that the page works through a tunnel.
func ownHost(host string) bool {
	name, _, _ := strings.Cut(host, ":")
	return name == "127.0.0.1" || name == "localhost"
}

// ownOrigin refuses another site's requests, also from another local port.
// A request that changes something must say where it comes from.
func ownOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	onlyReads := r.Method == http.MethodGet || r.Method == http.MethodHead
	return origin == "http://"+r.Host || origin == "" && onlyReads
}
