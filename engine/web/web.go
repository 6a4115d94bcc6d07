// Package web is the face for people: the page of `mcpdelta ui`, where they
// read what was done, undo it, answer approvals, set modes and run shortcuts.
//
// The page is embedded, loads nothing from elsewhere, and is served on loopback
// behind a secret that lives only in this process and in the person's browser.
// No error of this package holds that secret, so none can carry it to an AI.
//
// A click is a person's own command: it goes through the same engine and the
// same modes as any other task. The routes under api/ serve the embedded page
// alone, and change with it.
package web

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"path"
	"strconv"
	"sync"
	"time"

	"mcpdelta/engine"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/value"
)

//go:embed static/*.html static/*.css static/*.js static/*.svg
var static embed.FS

// A Page serves the page of one home. It is safe for concurrent use.
type Page struct {
	options engine.Options

	mu     sync.Mutex
	closed bool
	site   *site // these three are nil until it starts
	guard  *guard
	server *http.Server
}

// New returns a Page that does nothing until it is started or shown. It opens
// an engine of its own, since a person sees every app's connectors.
func New(options engine.Options) *Page { return &Page{options: options} }

// Start serves the page on a loopback port, or on any free one if port is 0,
// unless it is served already. It returns the page's address, which holds the
// secret and is for a person's eyes alone.
func (p *Page) Start(port int) (address string, err error) {
	g, err := p.start(port)
	if err != nil {
		return "", err
	}
	return g.address(), nil
}

// Open shows the page in a browser.
func (p *Page) Open() error { return p.open("activity") }

// Show puts a posted card in front of the person, in a browser. It does not
// wait for the answer, which goes to the store.
func (p *Page) Show(card *gate.Card) error { return p.open("approvals/" + card.ID) }

func (p *Page) open(view string) error {
	g, err := p.start(0)
	if err != nil {
		return err
	}
	return OpenBrowser(g.newTicket(view))
}

func (p *Page) start(port int) (*guard, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, http.ErrServerClosed
	} else if p.guard != nil {
		return p.guard, nil
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil && port != 0 {
		return nil, fmt.Errorf("cannot serve the page: %w → choose another --port, or leave it out", err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot serve the page: %w", err)
	}
	e, err := engine.Open(p.options)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	p.site = newSite(e)
	p.guard = newGuard(listener.Addr().String(), p.site.routes())
	p.server = &http.Server{Handler: p.guard, ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = p.server.Serve(listener) }() // it ends with Close
	return p.guard, nil
}

// Close stops serving. A task that the page began and that is still running is
// stopped and put back.
func (p *Page) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || p.server == nil {
		p.closed = true
		return nil
	}
	p.closed = true
	// A command ends as soon as its approval is acted on: let the click that gave it get its answer.
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	_ = p.server.Shutdown(ctx) // what is left is closed below
	p.site.stop()
	err := p.server.Close()
	p.site.checks.work.Wait()
	return errors.Join(err, p.site.engine.Close())
}

// A site answers the page's requests.
type site struct {
	engine *engine.Engine
	// life is the context of every task. A task outlives the request that began
	// it, so closing a tab never stops one half way.
	life context.Context
	stop context.CancelFunc

	index   index
	checks  checks
	reviews sync.Map // of *automation.Review, by name: the last that was shown
}

func newSite(e *engine.Engine) *site {
	life, stop := context.WithCancel(context.Background())
	return &site{engine: e, life: life, stop: stop, checks: checks{byName: map[string]*check{}, turns: make(chan struct{}, checksAtOnce)}}
}

func (s *site) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]route{
		"GET /api/pulse":                      s.pulse,
		"GET /api/activity":                   s.activity,
		"GET /api/entries/{commit}":           s.entry,
		"POST /api/tasks/{id}/undo":           s.previewUndo,
		"POST /api/tasks/{id}/again":          s.previewAgain,
		"POST /api/tasks/{id}/rewind":         s.previewRewind,
		"POST /api/plans/{id}/show":           s.previewPlan,
		"POST /api/plans/{id}/apply":          s.apply,
		"GET /api/jobs/{job}":                 s.job,
		"POST /api/jobs/{job}/cancel":         s.cancel,
		"GET /api/approvals":                  s.approvals,
		"POST /api/approvals/{id}":            s.respond,
		"GET /api/approvals/{id}/progress":    s.approvedProgress,
		"GET /api/connectors":                 s.connectors,
		"POST /api/connectors/{name}":         s.setMode,
		"POST /api/connectors/{name}/check":   s.checkAgain,
		"GET /api/shortcuts":                  s.shortcuts,
		"GET /api/shortcuts/{name}/path":      s.sharePath,
		"POST /api/shortcuts/{name}/run":      s.runShortcut,
		"POST /api/shortcuts/{name}/{verb}":   s.changeShortcut,
		"GET /api/automations":                s.automations,
		"POST /api/automations/{name}/{verb}": s.changeAutomation,
		"GET /api/gain":                       s.gain,
	} {
		mux.Handle(pattern, answer)
	}
	mux.HandleFunc("GET /{$}", serveFile)
	mux.HandleFunc("GET /{file}", serveFile)
	return mux
}

// A route answers JSON, or an error as plain text for the page to show.
type route func(*http.Request) (any, error)

func (answer route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const maxBody = 4 << 20
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	data, err := answer(r)
	if err != nil {
		http.Error(w, value.Printable(err.Error()), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(data) // only a closed tab makes it fail
}

func decode[T any](r *http.Request) (body T, err error) {
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return body, fmt.Errorf("cannot read the request: %w", err)
	}
	return body, nil
}

// mediaTypes stands in for the system's table, which on Windows often calls a
// script plain text: a browser then refuses to run it.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("file"), "index.html")
	data, err := fs.ReadFile(static, "static/"+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
	_, _ = w.Write(data) // only a closed tab makes it fail
}
