// Package typedapi gives the connectors' API as the text that an AI is shown: the overview
// in mcpdelta's own tools, and the declarations that it looks up.
package typedapi

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/config"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/services"
	"mcpdelta/engine/value"
)

const (
	// probeWait is how long a reader of the API waits for the shapes of answers.
	probeWait = 3 * time.Second
	// overviewLife is how long an overview ignores shapes learned since. A model's
	// prompt cache needs the same bytes, and inference over many tools takes time.
	overviewLife = 24 * time.Hour
)

// An API declares the connectors of one home. It is safe for concurrent use.
type API struct{ Services *services.Registry }

// ownConnectors returns the connectors of the config, without the built-in ones.
func (a *API) ownConnectors() []*connector.Conn {
	return slices.DeleteFunc(a.Services.Pool.All(), (*connector.Conn).Builtin)
}

// Version changes when the connectors that this engine sees, their tools or their settings for them do.
func (a *API) Version() string {
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, a.Services.Pool.Refresh())
	for _, conn := range a.ownConnectors() {
		s, hash := conn.Settings(), ""
		if listing := conn.Cached(); listing != nil {
			hash = listing.Hash
		}
		_, _ = fmt.Fprintf(sum, "%q %s %s %q %q %q %q %t\n", s.Name, conn.Service(), hash, s.Reads, s.Writes, s.Collections, s.Documents, s.Mode == config.ReadOnly)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// roomBreak parts the texts of a cached overview. No declaration holds a control character.
const roomBreak = "\f"

// Overview returns a text for each room: the rules and an index of the connectors
// within headRoom, then as much of their typed API as fits. It uses only the tools
// that are cached, and waits for the shapes of answers no longer than ctx lasts.
func (a *API) Overview(ctx context.Context, headRoom int, rooms []int) []string {
	texts := make([]string, len(rooms))
	if err := a.Services.Pool.Refresh(); err != nil {
		texts[0] = "No connector works until the user mends the config: " + value.Clip(value.OneLine(err.Error()), 400) + "\n"
		return texts
	}
	conns := a.ownConnectors()
	if len(conns) == 0 {
		texts[0] = "No connectors yet. The user adds them in a terminal, with mcpdelta switch or mcpdelta add.\n"
		return texts
	}
	path := filepath.Join(a.overviewDir(), fmt.Sprintf("%s-%s-%d-%s", a.Version(), thisBuild(), headRoom, strings.Join(strings.Fields(strings.Trim(fmt.Sprint(rooms), "[]")), "-")))
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) < overviewLife {
		if text, err := os.ReadFile(path); err == nil && strings.Count(string(text), roomBreak) == len(rooms)-1 {
			return strings.Split(string(text), roomBreak)
		}
	}
	known := slices.DeleteFunc(slices.Clone(conns), func(conn *connector.Conn) bool { return conn.Cached() == nil })
	all, _ := a.named(ctx, known, false) // the connectors left out are named just below
	notes := connectorNotes(conns, all)
	// Documents take the place of a connector's API, which would cost tokens on every turn.
	for _, set := range a.Services.DocumentSets(ctx) {
		all = slices.DeleteFunc(all, func(n catalog.Named) bool { return n.Name == set.Connector })
	}
	rooms = slices.Clone(rooms)
	rooms[0] -= len(notes)
	texts = catalog.Overview(all, headRoom-len(notes), rooms...)
	texts[0] = notes + texts[0]
	a.dropOverviews(overviewLife)
	_ = config.WriteFile(path, []byte(strings.Join(texts, roomBreak))) // without it, the next start is only slower
	return texts
}

// connectorNotes names the connectors that are not ready, and those that only read.
func connectorNotes(conns []*connector.Conn, ready []catalog.Named) (text string) {
	var missing, readOnly []string
	for _, conn := range conns {
		if !slices.ContainsFunc(ready, func(n catalog.Named) bool { return n.Name == conn.Name() }) {
			missing = append(missing, catalog.CodeName(conn.Name()))
		} else if conn.Settings().Mode == config.ReadOnly {
			readOnly = append(readOnly, catalog.CodeName(conn.Name()))
		}
	}
	if missing != nil {
		text += "Not started (api:NAME gives its API or the cause): " + value.Clip(strings.Join(missing, ", "), 200) + "\n"
	}
	if readOnly != nil {
		text += "Read-only: " + value.Clip(strings.Join(readOnly, ", "), 100) + "\n"
	}
	return text
}

func (a *API) overviewDir() string { return filepath.Join(a.Services.Home, "cache", "overviews") }

func (a *API) dropOverviews(olderThan time.Duration) {
	files, _ := os.ReadDir(a.overviewDir()) // no folder, nothing to drop
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) >= olderThan {
			_ = os.Remove(filepath.Join(a.overviewDir(), file.Name()))
		}
	}
}

// thisBuild tells one binary from another, whose inference or wording may differ.
var thisBuild = sync.OnceValue(func() string {
	path, _ := os.Executable() // Stat fails on ""
	info, err := os.Stat(path)
	if err != nil {
		return connector.Version()
	}
	return fmt.Sprintf("%x%x", info.Size(), info.ModTime().Unix())
})

// named returns the catalogs of the connectors that work, with the shapes of
// their answers, and the errors of the others.
func (a *API) named(ctx context.Context, conns []*connector.Conn, afresh bool) ([]catalog.Named, error) {
	ready, errs := a.Services.All(ctx, conns)
	ready = slices.DeleteFunc(ready, func(s *services.Service) bool { return s == nil })
	a.learnShapes(ctx, ready, afresh)
	all := make([]catalog.Named, len(ready))
	for i, s := range ready {
		all[i] = catalog.Named{Name: s.Conn.Name(), Catalog: s.Catalog.Advertised(s.Memory.Seen()), Seen: s.Memory.Seen(), Instructions: s.Listing.Instructions}
		all[i].LookedUp = func(name string) bool { return s.Memory.Knows(lookedUp + name) }
		if s.Browser != nil {
			all[i].Helpers = s.Browser.Declare(catalog.CodeName(s.Conn.Name()))
		}
	}
	return all, errors.Join(errs...)
}

// Catalogs returns the named connectors' catalogs, or with no name those of all
// the config's. With an error, it still returns those that work.
func (a *API) Catalogs(ctx context.Context, names ...string) ([]catalog.Named, error) {
	if err := a.Services.Pool.Refresh(); err != nil {
		return nil, err
	}
	conns := a.ownConnectors()
	if len(names) > 0 {
		conns = nil
	}
	for _, name := range names {
		conn, err := a.Services.Pool.Get(name)
		if err != nil {
			return nil, err
		}
		conns = append(conns, conn)
	}
	return a.named(ctx, conns, true)
}

// Lookup answers api:CONNECTOR and api:CONNECTOR.NAME. It starts no other connector.
func (a *API) Lookup(ctx context.Context, ref string) (string, error) {
	asked := strings.TrimPrefix(ref, "api:")
	all, err := a.relevant(ctx, func(conn *connector.Conn) bool {
		return slices.ContainsFunc([]string{conn.Name(), catalog.CodeName(conn.Name())}, func(name string) bool {
			rest, ok := strings.CutPrefix(asked+".", name)
			return ok && (rest[0] == '.' || rest[0] == ':')
		})
	})
	if err != nil {
		return "", err
	}
	text, err := catalog.Lookup(all, ref)
	if err == nil {
		a.remember(ctx, asked)
	}
	return text, err
}

// lookedUp starts the fact that a model had to ask for a declaration.
const lookedUp = "looked up "

// remember notes a look-up of CONNECTOR.NAME, so that later overviews declare it up front.
func (a *API) remember(ctx context.Context, asked string) {
	for _, conn := range a.ownConnectors() {
		name, mine := strings.CutPrefix(asked, catalog.CodeName(conn.Name())+".")
		if !mine {
			continue
		}
		if ready, _ := a.Services.All(ctx, []*connector.Conn{conn}); ready[0] != nil { // it has just answered
			ready[0].Memory.Learn(lookedUp + catalog.CodeName(name))
			ready[0].Memory.Save()
		}
	}
}

// Find returns the declarations that best match some words.
func (a *API) Find(ctx context.Context, words string) (string, error) {
	all, err := a.relevant(ctx, func(*connector.Conn) bool { return false })
	if err != nil {
		return "", err
	}
	return catalog.Find(all, words) + connectorNotes(a.ownConnectors(), all), nil
}

// relevant returns the catalogs of the connectors that are meant, which must
// work. If none is, it returns those whose tools are known without a start.
func (a *API) relevant(ctx context.Context, meant func(*connector.Conn) bool) ([]catalog.Named, error) {
	if err := a.Services.Pool.Refresh(); err != nil {
		return nil, err
	}
	if conns := slices.DeleteFunc(a.Services.Pool.All(), func(conn *connector.Conn) bool { return !meant(conn) }); len(conns) > 0 {
		return a.named(ctx, conns, true)
	}
	all, _ := a.named(ctx, slices.DeleteFunc(a.Services.Pool.All(), func(conn *connector.Conn) bool { return conn.Cached() == nil && !conn.Builtin() }), false)
	return all, nil // a faulty one gives its error when it is asked for
}

// Whole returns the whole typed API of the named connectors, or of all. With an
// error, it still returns that of the connectors that work.
func (a *API) Whole(ctx context.Context, asFile bool, names ...string) (string, error) {
	all, err := a.Catalogs(ctx, names...)
	if asFile {
		return catalog.DeclarationFile(all), err
	}
	parts := make([]string, len(all))
	for i, n := range all {
		parts[i] = catalog.Declare(n)
	}
	return strings.Join(parts, "\n"), err
}
