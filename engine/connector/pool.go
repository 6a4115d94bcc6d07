package connector

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// Options say who a Pool is for.
type Options struct {
	App string // the name given to serve --app; it counts once Attach is called
	Dir string // the working folder; "" for this process's
	// OnToolsChanged is called when a running connector's tools differ from
	// those last seen, with the new Listing already in place. It must not call
	// the connector's tools.
	OnToolsChanged func(c *Conn, before, after *Listing)
	// Builtin holds connectors that run in this process, by name. They come
	// after the config's, and an entry of the same name takes the place of one.
	Builtin map[string]func() *mcp.Server
}

// A Root is a place that the AI app works in.
type Root struct{ URI, Name string }

// A Pool holds the connectors of one home. It is safe for concurrent use.
// Until Attach it is a person's, and has every connector that is not disabled.
type Pool struct {
	home string
	opts Options
	ctx  context.Context // ends at Close
	stop context.CancelFunc
	work sync.WaitGroup // what Close waits for
	// probeLimit is how long server/discover may take while another dialect is left to try.
	probeLimit time.Duration

	mu       sync.Mutex
	loaded   bool
	stamp    fs.FileInfo // of config.json as it was read; nil if it was missing
	settled  bool        // it was old enough then for a later change to alter its stamp
	config   *config.Config
	err      error
	conns    []*Conn
	attached bool
	app      Abilities
	onLists  func()
	roots    []Root
}

// NewPool returns the connectors of home. It reads and starts nothing yet.
func NewPool(home string, opts Options) *Pool {
	if opts.Dir == "" {
		opts.Dir, _ = os.Getwd() // with none, no project matches
	}
	p := &Pool{home: home, opts: opts, config: &config.Config{}, probeLimit: 5 * time.Second}
	p.ctx, p.stop = context.WithCancel(context.Background())
	return p
}

// Refresh follows a change of config.json, at the cost of one stat. A connector
// whose command, address or environment changed gets a new Conn; the old one
// keeps pointing where it did, for a task that still holds it. While the file
// is broken, Refresh and Get fail and All is empty.
func (p *Pool) Refresh() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	stamp, _ := os.Stat(config.Path(p.home)) // Load reports what is wrong
	if p.loaded && p.settled && p.err == nil && sameStamp(p.stamp, stamp) {
		return nil
	}
	p.loaded, p.stamp = true, stamp
	p.settled = stamp == nil || time.Since(stamp.ModTime()) > 2*time.Second
	loaded, err := config.Load(p.home)
	if p.err = err; err == nil && !reflect.DeepEqual(loaded, p.config) {
		p.config = loaded
		p.arrange()
	}
	return err
}

func sameStamp(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// arrange makes conns match the config, the app and its folders. It needs mu.
func (p *Pool) arrange() {
	folders, old := p.folders(), p.conns
	p.conns = nil
	keep := func(c *Conn) {
		if i := slices.IndexFunc(old, c.sameAs); i >= 0 {
			old[i].settings.Store(c.settings.Load())
			c = old[i]
		}
		p.conns = append(p.conns, c)
	}
	for _, settings := range p.config.Servers {
		seen := true
		if p.attached {
			settings, seen = settings.ForApp(p.opts.App, folders...)
		}
		if seen && !settings.Disabled {
			keep(newConn(p, settings, folders))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.opts.Builtin)) {
		if !slices.Contains(p.config.Names(), name) {
			c := newConn(p, config.ParseServer(name, value.Of("command", name)), nil)
			c.builtin = p.opts.Builtin[name]
			keep(c)
		}
	}
	for _, c := range old {
		if !slices.Contains(p.conns, c) {
			go c.retire(p.ctx)
		}
	}
}

// view returns the connectors, reading the config if that was never done.
func (p *Pool) view() ([]*Conn, *config.Config, error) {
	p.mu.Lock()
	loaded := p.loaded
	p.mu.Unlock()
	if !loaded {
		_ = p.Refresh() // kept in p.err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return nil, nil, p.err
	}
	return p.conns, p.config, nil
}

// All returns the connectors in the config's order. One whose entry is faulty
// is among them, and answers everything with that fault.
func (p *Pool) All() []*Conn {
	conns, _, _ := p.view()
	return slices.Clone(conns)
}

// Get returns one connector. The error says how to mend a wrong name.
func (p *Pool) Get(name string) (*Conn, error) {
	conns, all, err := p.view()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range conns {
		if c.name == name {
			return c, nil
		}
		names = append(names, c.name)
	}
	if s, err := all.Server(name); err == nil && s.Disabled {
		return nil, value.Problem{What: "the connector " + name + " is disabled", Fix: `remove "disabled" from its entry in config.json`}
	}
	return nil, config.UnknownConnector(name, names)
}

func (p *Pool) parallel(name string) int {
	if c, err := p.Get(name); err == nil {
		return c.Settings().Parallel
	}
	return 1
}

// Attach makes the pool an AI app's: the config's apps and projects now apply,
// and connectors are told what the app can do. Call it before any starts.
// onLists, if not nil, is called when a connector's Listing comes or changes.
func (p *Pool) Attach(app Abilities, onLists func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.attached, p.app, p.onLists = true, app, onLists
	p.arrange()
}

func (p *Pool) abilities() Abilities {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.app
}

// SetRoots records the AI app's roots, and tells the connectors that are running.
func (p *Pool) SetRoots(roots []Root) {
	p.mu.Lock()
	var conns []*Conn
	if !slices.Equal(roots, p.roots) {
		p.roots = slices.Clone(roots)
		p.arrange()
		conns = p.conns
	}
	p.mu.Unlock()
	for _, c := range conns {
		c.tellRoots()
	}
}

// Roots returns the AI app's roots.
func (p *Pool) Roots() []Root {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.roots
}

// Folders returns the roots that are local folders, then the working folder.
func (p *Pool) Folders() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.folders()
}

func (p *Pool) folders() (folders []string) {
	for _, root := range p.roots {
		u, err := url.Parse(root.URI)
		if err != nil || u.Scheme != "file" {
			continue
		}
		if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
			u.Path = drive // file:///C:/work
		}
		folders = append(folders, filepath.Clean(u.Path))
	}
	return append(folders, p.opts.Dir)
}

// Meet starts the connectors whose tools were never seen, and waits at most wait
// for their lists. It does not wait for one that kept an earlier Meet waiting in
// vain, so a connector that hangs delays an AI app only once.
func (p *Pool) Meet(ctx context.Context, wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	awaited := map[*Conn]chan struct{}{}
	for _, c := range p.All() {
		if c.fault != nil || c.Builtin() || c.Cached() != nil {
			continue
		}
		done := make(chan struct{})
		started := p.background(func() {
			defer close(done)
			began := time.Now()
			// Whoever uses it gets the error.
			if _, err := c.Tools(p.ctx); err != nil && p.ctx.Err() == nil && time.Since(began) > wait/4 {
				c.markSlow()
			}
		})
		if _, err := os.Stat(c.slowPath()); started && err != nil {
			awaited[c] = done
		}
	}
	for c, done := range awaited {
		select {
		case <-done:
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				c.markSlow()
			}
		}
	}
}

// background runs f so that Close waits for it, and reports false after Close.
func (p *Pool) background(f func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	p.work.Go(f)
	return true
}

// watch closes a session when it dies or the pool closes. Its caller runs in the background.
func (p *Pool) watch(s *session) {
	p.work.Go(func() {
		select {
		case <-s.ctx.Done():
		case <-p.ctx.Done():
		}
		s.close()
	})
}

// Close stops every connector, and waits until their processes are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.work.Wait()
}

// Probe starts a connector that need not be in the config, lists its tools and
// stops it. The list is cached, so an AI app later gets it at once.
func Probe(ctx context.Context, home string, settings config.Server) (*Listing, error) {
	p := NewPool(home, Options{})
	defer p.Close()
	return newConn(p, settings, p.Folders()).Check(ctx)
}
