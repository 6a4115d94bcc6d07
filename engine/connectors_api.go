package engine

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
	"mcpdelta/engine/objects"
	"mcpdelta/engine/value"
)

const (
	// probeWait is how long a reader of the API waits for the shapes of answers.
	probeWait = 3 * time.Second
	// overviewLife is how long an overview ignores shapes learned since. A model's
	// prompt cache needs the same bytes, and inference over many tools takes time.
	overviewLife = 24 * time.Hour
)

// ownConnectors returns the connectors of the config, without the built-in ones.
func (e *Engine) ownConnectors() []*connector.Conn {
	return slices.DeleteFunc(e.pool.All(), (*connector.Conn).Builtin)
}

// APIVersion changes when the connectors that this engine sees, their tools or their settings for them do.
func (e *Engine) APIVersion() string {
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, e.pool.Refresh())
	for _, conn := range e.ownConnectors() {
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
func (e *Engine) Overview(ctx context.Context, headRoom int, rooms []int) []string {
	texts := make([]string, len(rooms))
	if err := e.pool.Refresh(); err != nil {
		texts[0] = "No connector works until the user mends the config: " + value.Clip(value.OneLine(err.Error()), 400) + "\n"
		return texts
	}
	conns := e.ownConnectors()
	if len(conns) == 0 {
		texts[0] = "No connectors yet. The user adds them in a terminal, with mcpdelta switch or mcpdelta add.\n"
		return texts
	}
	path := filepath.Join(e.overviewDir(), fmt.Sprintf("%s-%s-%d-%s", e.APIVersion(), thisBuild(), headRoom, strings.Join(strings.Fields(strings.Trim(fmt.Sprint(rooms), "[]")), "-")))
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) < overviewLife {
		if text, err := os.ReadFile(path); err == nil && strings.Count(string(text), roomBreak) == len(rooms)-1 {
			return strings.Split(string(text), roomBreak)
		}
	}
	known := slices.DeleteFunc(slices.Clone(conns), func(conn *connector.Conn) bool { return conn.Cached() == nil })
	all, _ := e.named(ctx, known) // the connectors left out are named just below
	notes := connectorNotes(conns, all)
	// Documents take the place of a connector's API, which would cost tokens on every turn.
	for _, set := range e.DocumentSets(ctx) {
		all = slices.DeleteFunc(all, func(n catalog.Named) bool { return n.Name == set.Connector })
	}
	rooms = slices.Clone(rooms)
	rooms[0] -= len(notes)
	texts = catalog.Overview(all, headRoom-len(notes), rooms...)
	texts[0] = notes + texts[0]
	e.dropOverviews(overviewLife)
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

func (e *Engine) overviewDir() string { return filepath.Join(e.opts.Home, "cache", "overviews") }

func (e *Engine) dropOverviews(olderThan time.Duration) {
	files, _ := os.ReadDir(e.overviewDir()) // no folder, nothing to drop
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) >= olderThan {
			_ = os.Remove(filepath.Join(e.overviewDir(), file.Name()))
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
func (e *Engine) named(ctx context.Context, conns []*connector.Conn) ([]catalog.Named, error) {
	services, errs := e.servicesOf(ctx, conns)
	services = slices.DeleteFunc(services, func(s *service) bool { return s == nil })
	e.learnShapes(ctx, services)
	all := make([]catalog.Named, len(services))
	for i, s := range services {
		all[i] = catalog.Named{Name: s.conn.Name(), Catalog: s.catalog, Seen: s.memory.Seen(), Instructions: s.listing.Instructions}
		if s.browser != nil {
			all[i].Helpers = s.browser.Declare(catalog.CodeName(s.conn.Name()))
		}
	}
	return all, errors.Join(errs...)
}

// learnShapes calls a few safe reads, once in a connector's life, so that the API
// can declare what they return. Those that take too long finish in the background.
func (e *Engine) learnShapes(ctx context.Context, services []*service) {
	ctx, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	var probes sync.WaitGroup
	for _, s := range services {
		if s.memory.Load(); s.memory.Probed() || s.conn.Builtin() || len(s.catalog.SafeProbes()) == 0 {
			continue
		}
		s.memory.SetProbed()
		probes.Go(func() {
			s.probe(context.WithoutCancel(ctx))
			if s.memory.Save(); ctx.Err() != nil {
				e.dropOverviews(0) // they were written without these shapes
			}
		})
	}
	done := make(chan struct{})
	go func() { probes.Wait(); close(done) }()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (s *service) probe(ctx context.Context) {
	source := &objects.Source{Name: s.conn.Name(), Catalog: s.catalog, Conn: prober{s.conn, s.memory}, Memory: s.memory}
	safe := s.catalog.SafeProbes()
	for _, c := range s.catalog.Collections {
		if c.List == nil || !slices.Contains(safe, c.List.Tool) {
			continue
		}
		if listing, err := source.Glance().All(ctx, c, nil); err == nil { // a failure only leaves a type unknown
			for _, o := range listing.Objects[:min(len(listing.Objects), 20)] {
				s.memory.SawObject(c.Name, o.Value)
			}
		}
	}
}

// A prober is a connector whose answers' shapes are learned. It holds no lock, so it cannot write.
type prober struct {
	*connector.Conn
	memory *objects.Memory
}

func (p prober) Read(ctx context.Context, tool string, args *value.Object) (*connector.Answer, error) {
	answer, err := p.Conn.Read(ctx, tool, args)
	if err == nil {
		p.memory.SawAnswer(tool, answer.Value)
	}
	return answer, err
}

func (prober) Witness(context.Context) (objects.Conn, func(), error) {
	return nil, nil, errors.ErrUnsupported
}

// catalogs returns the named connectors' catalogs, or with no name those of all
// the config's. With an error, it still returns those that work.
func (e *Engine) catalogs(ctx context.Context, names ...string) ([]catalog.Named, error) {
	if err := e.pool.Refresh(); err != nil {
		return nil, err
	}
	conns := e.ownConnectors()
	if len(names) > 0 {
		conns = nil
	}
	for _, name := range names {
		conn, err := e.pool.Get(name)
		if err != nil {
			return nil, err
		}
		conns = append(conns, conn)
	}
	return e.named(ctx, conns)
}

// LookupAPI answers api:CONNECTOR and api:CONNECTOR.NAME. It starts no other connector.
func (e *Engine) LookupAPI(ctx context.Context, ref string) (string, error) {
	asked := strings.TrimPrefix(ref, "api:")
	all, err := e.relevant(ctx, func(conn *connector.Conn) bool {
		return slices.ContainsFunc([]string{conn.Name(), catalog.CodeName(conn.Name())}, func(name string) bool {
			rest, ok := strings.CutPrefix(asked+".", name)
			return ok && (rest[0] == '.' || rest[0] == ':')
		})
	})
	if err != nil {
		return "", err
	}
	return catalog.Lookup(all, ref)
}

// FindAPI returns the declarations that best match some words.
func (e *Engine) FindAPI(ctx context.Context, words string) (string, error) {
	all, err := e.relevant(ctx, func(*connector.Conn) bool { return false })
	if err != nil {
		return "", err
	}
	return catalog.Find(all, words) + connectorNotes(e.ownConnectors(), all), nil
}

// relevant returns the catalogs of the connectors that are meant, which must
// work. If none is, it returns those whose tools are known without a start.
func (e *Engine) relevant(ctx context.Context, meant func(*connector.Conn) bool) ([]catalog.Named, error) {
	if err := e.pool.Refresh(); err != nil {
		return nil, err
	}
	if conns := slices.DeleteFunc(e.pool.All(), func(conn *connector.Conn) bool { return !meant(conn) }); len(conns) > 0 {
		return e.named(ctx, conns)
	}
	all, _ := e.named(ctx, slices.DeleteFunc(e.pool.All(), func(conn *connector.Conn) bool { return conn.Cached() == nil && !conn.Builtin() }))
	return all, nil // a faulty one gives its error when it is asked for
}

// Describe returns a task as it was recorded, or where it stands if it has no record.
func (e *Engine) Describe(id string) (string, error) {
	shown, err := show(e.journal, id)
	if err == nil {
		return shown.String(), nil
	}
	if task := e.Task(id); task != nil {
		return task.Status().Text, nil
	}
	return "", err
}

// Withdraw drops a plan that no task of this process is working on, with its approval.
func (e *Engine) Withdraw(id string) (string, error) {
	if attended, _ := e.approvals.Attended(id); attended { // an id that is none is not attended
		return "", fmt.Errorf("%s is in the hands of another mcpdelta process → cancel it there", id)
	}
	if e.Discard(id) {
		return "Cancelled the plan " + id + ". None of its changes was made.", nil
	}
	if _, err := e.journal.MaskedTask(id); err == nil {
		return "", fmt.Errorf(`%s has already ended, so nothing was cancelled → to put its changes back: delta_apply { "undo": %[1]q }`, id)
	}
	return "", fmt.Errorf("there is no plan %s, and no such task is running here", value.Literal(value.Clip(id, 100)))
}

// API returns the whole typed API of the named connectors, or of all. With an
// error, it still returns that of the connectors that work.
func (e *Engine) API(ctx context.Context, asFile bool, names ...string) (string, error) {
	all, err := e.catalogs(ctx, names...)
	if asFile {
		return catalog.DeclarationFile(all), err
	}
	parts := make([]string, len(all))
	for i, n := range all {
		parts[i] = catalog.Declare(n)
	}
	if len(all) == 0 && err == nil {
		return (&Connectors{}).String(), nil
	}
	return strings.Join(parts, "\n"), err
}

// Catalog returns what is inferred from one connector's tools. It calls none of them.
func (e *Engine) Catalog(ctx context.Context, name string) (*catalog.Catalog, error) {
	s, err := e.serviceNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.catalog, nil
}
