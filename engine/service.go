package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"mcpdelta/engine/browser"
	"mcpdelta/engine/catalog"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/program"
	"mcpdelta/engine/value"
)

// A service is a connector, and what has been inferred from one version of its tools.
type service struct {
	conn    *connector.Conn
	version string
	listing *connector.Listing
	catalog *catalog.Catalog
	memory  *objects.Memory
	browser *browser.Browser // nil unless it has browser tools
	marked  []string         // the names of the fields that it marks secret
}

// service returns a connector's service. It starts the connector only if its tools are not cached.
func (e *Engine) service(ctx context.Context, conn *connector.Conn) (*service, error) {
	listing, err := conn.Tools(ctx)
	if err != nil {
		return nil, err
	}
	settings := conn.Settings()
	version := listing.Hash + string(settings.Reads) + "\x00" + string(settings.Writes) + "\x00" + string(settings.Collections)
	e.mu.Lock()
	known := e.services[conn]
	e.mu.Unlock()
	if known != nil && known.version == version {
		return known, nil
	}

	tools, err := catalog.ParseTools(listing.Tools)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", conn.Name(), err)
	}
	inferred, err := catalog.Infer(tools, catalog.Corrections{Reads: settings.Reads, Writes: settings.Writes, Collections: settings.Collections})
	if err != nil {
		return nil, fmt.Errorf("%s, in config.json: %w", conn.Name(), err)
	}
	s := &service{conn: conn, version: version, listing: listing, catalog: inferred, browser: browser.Detect(inferred)}
	for _, tool := range tools {
		s.marked = append(s.marked, tool.Secrets()...)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if known = e.services[conn]; known != nil {
		s.memory = known.memory
	} else {
		s.memory = objects.NewMemory(e.memoryPath(conn), conn.Service())
	}
	e.services[conn] = s
	return s, nil
}

func (e *Engine) memoryPath(conn *connector.Conn) string {
	if conn.Builtin() {
		return ""
	}
	sum := sha256.Sum256([]byte(conn.Name() + "\x00" + conn.Service()))
	return filepath.Join(e.opts.Home, "learned", hex.EncodeToString(sum[:10])+".json")
}

func (e *Engine) serviceNamed(ctx context.Context, name string) (*service, error) {
	conn, err := e.pool.Get(name)
	if err != nil {
		return nil, err
	}
	return e.service(ctx, conn)
}

func (e *Engine) knownServices() []*service {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.services))
}

// servicesOf returns each connector's service or its error, starting them together.
func (e *Engine) servicesOf(ctx context.Context, conns []*connector.Conn) ([]*service, []error) {
	services, errs := make([]*service, len(conns)), make([]error, len(conns))
	var wg sync.WaitGroup
	for i, conn := range conns {
		load := func() { services[i], errs[i] = e.service(ctx, conn) }
		if len(conns) == 1 {
			load()
		} else {
			wg.Go(load)
		}
	}
	wg.Wait()
	return services, errs
}

// outlined remembers the last outline of each service, which a Runner recognises and does not send again.
type outlined map[*service]program.Outline

func (e *Engine) outline(s *service) program.Outline {
	e.mu.Lock()
	defer e.mu.Unlock()
	outline, ok := e.outlined[s]
	if ok {
		return outline
	}
	outline = program.Outline{Name: s.conn.Name(), Code: catalog.CodeName(s.conn.Name())}
	for _, tool := range s.catalog.Tools {
		outline.Tools = append(outline.Tools, tool.Name)
	}
	for _, c := range s.catalog.Collections {
		outline.Collections = append(outline.Collections, c.Name)
	}
	if s.browser != nil {
		outline.Helpers = s.browser.Helpers()
	}
	if e.outlined == nil {
		e.outlined = outlined{}
	}
	e.outlined[s] = outline
	return outline
}

// newSecrets returns the secrets that are known before a task reads anything.
func (e *Engine) newSecrets() *value.Secrets {
	secrets := value.NewSecrets()
	for _, conn := range e.pool.All() {
		for _, secret := range conn.SecretValues() {
			secrets.Add(secret)
		}
	}
	for _, s := range e.knownServices() {
		secrets.Mark(s.marked...)
	}
	return secrets
}

// toolsChanged records that a connector's tools are no longer those last seen.
func (e *Engine) toolsChanged(conn *connector.Conn, before, after *connector.Listing) {
	old, now := toolNames(before), toolNames(after)
	added := slices.DeleteFunc(slices.Clone(now), func(name string) bool { return slices.Contains(old, name) })
	removed := slices.DeleteFunc(old, func(name string) bool { return slices.Contains(now, name) })
	entry := &journal.Entry{
		Type: journal.Update, Connectors: []string{conn.Name()},
		Summary: fmt.Sprintf("%s: its tools changed · %d added · %d removed", conn.Name(), len(added), len(removed)),
	}
	for _, name := range added {
		entry.Notes = append(entry.Notes, "added "+name)
	}
	for _, name := range removed {
		entry.Notes = append(entry.Notes, "removed "+name)
	}
	_ = e.journal.Append(entry, nil) // the next task that writes reports a history that can't be written
}

func toolNames(listing *connector.Listing) []string {
	tools, _ := catalog.ParseTools(listing.Tools) // a list that can't be read is reported when it is used
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}
