package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/document"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// A DocumentSet is a connector that is served as documents.
type DocumentSet struct {
	Connector string
	Kinds     []*catalog.Collection // the deepest first
	Runs      []*catalog.Tool       // its tools that run something
}

// DocumentSets returns the connectors that are served as documents. It starts
// none, so it leaves out those whose tools are not known yet.
func (e *Engine) DocumentSets(ctx context.Context) []DocumentSet {
	var sets []DocumentSet
	for _, conn := range e.pool.All() {
		if len(conn.Settings().Documents) == 0 || conn.Cached() == nil {
			continue
		}
		// A connector that can't be read is reported in the guide, and by any task that uses it.
		if s, err := e.service(ctx, conn); err == nil {
			if kinds := kindsNamed(s.catalog, conn.Settings().Documents); len(kinds) > 0 {
				sets = append(sets, DocumentSet{conn.Name(), kinds, runningTools(s.catalog)})
			}
		}
	}
	return sets
}

func kindsNamed(c *catalog.Catalog, names []string) []*catalog.Collection {
	kinds := slices.DeleteFunc(slices.Clone(c.Collections), func(kind *catalog.Collection) bool { return !slices.Contains(names, kind.Name) })
	slices.SortStableFunc(kinds, func(a, b *catalog.Collection) int { return document.Depth(b) - document.Depth(a) })
	return kinds
}

func runningTools(c *catalog.Catalog) []*catalog.Tool {
	return slices.DeleteFunc(slices.Clone(c.Tools), func(tool *catalog.Tool) bool { return !c.Runs(tool.Name) })
}

// A library finds a connector's documents by their refs, as they are at one
// moment: it reads each once. It is safe for concurrent use.
type library struct {
	*objects.Reader
	session *session
	kinds   []*catalog.Collection

	mu   sync.Mutex
	read map[string]func() (*objects.Object, error)
}

// A volume is one object of a library.
type volume struct {
	document.Ref
	obj *value.Object
}

// withLibrary starts a task on the documents of a connector.
func (e *Engine) withLibrary(ctx context.Context, name string, req Request, work func(context.Context, *library) *Answer) *Task {
	return e.start(ctx, "", req, func(ctx context.Context, s *session) *Answer {
		l, err := s.library(ctx, name)
		if err != nil {
			return s.failed(err)
		}
		if l.kinds = kindsNamed(l.Catalog, s.conn(name).Settings().Documents); len(l.kinds) == 0 {
			return s.failed(fmt.Errorf("%s is not served as documents; use delta, or run: mcpdelta compile %[1]s --enable", name))
		}
		return work(ctx, l)
	})
}

func (s *session) library(ctx context.Context, name string) (*library, error) {
	source, err := s.source(ctx, name)
	if err != nil {
		return nil, err
	}
	reader, err := source.Fresh(ctx)
	return &library{Reader: reader, session: s, read: map[string]func() (*objects.Object, error){}}, err
}

func (l *library) address(ref document.Ref) plan.Ref {
	return plan.Ref{Connector: l.Name, Collection: ref.Collection.Name, ID: ref.ID}
}

// get returns the object that ref names, or nil if there is none.
func (l *library) get(ctx context.Context, ref document.Ref) (*volume, error) {
	key := l.address(ref).Key()
	l.mu.Lock()
	if l.read[key] == nil {
		l.read[key] = sync.OnceValues(func() (*objects.Object, error) { return l.Get(ctx, ref.Collection, ref.ID) })
	}
	read := l.read[key]
	l.mu.Unlock()
	o, err := read()
	if o == nil || err != nil {
		return nil, err
	}
	return &volume{document.Ref{Collection: ref.Collection, ID: o.ID}, o.Value}, nil
}

// errNoDocument is the cause of a ref that names nothing.
var errNoDocument = errors.New("no such document")

// one returns the one object that a ref, as an AI wrote it, names.
func (l *library) one(ctx context.Context, text string) (*volume, error) {
	var found []*volume
	for _, ref := range document.Objects(l.kinds, text) {
		v, err := l.get(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("as a %s: %w", ref.Collection.Name, err)
		}
		if v != nil {
			found = append(found, v)
		}
	}
	switch len(found) {
	case 0:
		var patterns []string
		for _, kind := range l.kinds {
			patterns = append(patterns, kind.Name+" "+document.Pattern(kind))
		}
		return nil, fmt.Errorf("%w → a ref is %s; reading * lists them", errNoDocument, strings.Join(patterns, " or "))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("it names several kinds of document → write %s %s or %s %[2]s", found[0].Collection.Name, found[0].Ref, found[1].Collection.Name)
}

// A selection is what a ref names: one object, the objects listed in some
// scopes, or both, as for a folder and what is in it.
type selection struct {
	one    *volume
	listed []volume // as a list shows them, without their lines
	whole  bool     // the ref ends in /*
}

// choose returns what a ref to an object or to a scope names.
func (l *library) choose(ctx context.Context, text string) (selection, error) {
	chosen, err := l.chooseByRef(ctx, text)
	if !errors.Is(err, errNoDocument) {
		return chosen, err
	}
	// Failing all else, the plural of a kind or the name of the connector stands for all its documents.
	name := strings.TrimSpace(text)
	for _, kind := range l.kinds {
		if name == catalog.Plural(kind.Name) {
			return l.chooseByRef(ctx, kind.Name+" *")
		}
	}
	if name == l.Name {
		return l.chooseByRef(ctx, "*")
	}
	return chosen, err
}

func (l *library) chooseByRef(ctx context.Context, text string) (selection, error) {
	scopes, starred := document.Scopes(l.kinds, text)
	chosen := selection{whole: starred && strings.TrimSpace(text) != "*"}
	if !starred {
		var err error
		switch chosen.one, err = l.one(ctx, strings.TrimSuffix(text, "/")); {
		case chosen.one != nil:
			scopes = slices.DeleteFunc(scopes, func(scope document.Ref) bool { return scopePart(chosen.one.Collection, scope.Collection) == "" })
		case len(scopes) == 0 || !errors.Is(err, errNoDocument):
			return chosen, err
		}
	}
	if len(scopes) == 0 && chosen.one == nil {
		return chosen, fmt.Errorf("%w → a scope is a ref without its last part", errNoDocument)
	}
	var failures []error
	for _, scope := range scopes {
		listed, err := l.list(ctx, scope, objects.MaxListed)
		if chosen.listed = append(chosen.listed, listed...); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", scope.Collection.Name, err))
		}
	}
	return chosen, errors.Join(failures...)
}

// volumes returns, whole, what a ref names: what is in it if it is a scope, else the object.
func (l *library) volumes(ctx context.Context, text string) ([]*volume, error) {
	chosen, err := l.choose(ctx, text)
	if err != nil {
		return nil, err
	}
	if chosen.one != nil && len(chosen.listed) == 0 {
		return []*volume{chosen.one}, nil
	}
	return l.open(ctx, chosen.listed)
}

// open reads listed objects whole. One that has gone since it was listed is left out.
func (l *library) open(ctx context.Context, listed []volume) ([]*volume, error) {
	if len(listed) > objects.MaxListed {
		return nil, errors.New("it holds more than 5,000 documents, the limit of one call → name a narrower scope")
	}
	whole, errs := make([]*volume, len(listed)), make([]error, len(listed))
	together(len(listed), func(i int) { whole[i], errs[i] = l.get(ctx, listed[i].Ref) })
	for i, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", listed[i].Ref, err)
		}
	}
	return slices.DeleteFunc(whole, func(v *volume) bool { return v == nil }), nil
}

// together runs do for each index below n, several at a time. The connector bounds the reads themselves.
func together(n int, do func(i int)) {
	const workers = 32
	var wg sync.WaitGroup
	for first := range min(n, workers) {
		wg.Go(func() {
			for i := first; i < n; i += workers {
				do(i)
			}
		})
	}
	wg.Wait()
}

// list returns the objects in a scope. For a scope that has no part, it goes
// through every scope that the connector shows, until it has enough objects.
func (l *library) list(ctx context.Context, scope document.Ref, enough int) ([]volume, error) {
	return l.listFrom(ctx, scope, enough, nil)
}

func (l *library) listFrom(ctx context.Context, scope document.Ref, enough int, visiting []*catalog.Collection) ([]volume, error) {
	c, ids := scope.Collection, []*value.Object{scope.ID}
	if c.List == nil || len(c.List.Needs) > 0 {
		return nil, errors.New("the connector has no tool that lists them all → name each by its ref")
	}
	if scope.ID.Len() == 0 && len(l.Catalog.Tool(c.List.Tool).Check(objects.ListArguments(c, scope.ID), "")) > 0 {
		var err error
		if ids, err = l.scopesOf(ctx, c, append(visiting, c)); err != nil {
			return nil, err
		}
	}
	var found []volume
	for _, id := range ids {
		if len(found) > enough {
			l.session.note("There may be more %s documents than were listed: name a scope.", c.Name)
			break
		}
		listing, err := l.Everything(ctx, c, id)
		if err != nil {
			return found, err
		}
		if listing.Doubt != "" {
			l.session.note("There may be more %s documents than were listed: %s.", c.Name, listing.Doubt)
		}
		for _, o := range listing.Objects {
			found = append(found, volume{document.Ref{Collection: c, ID: o.ID}, o.Value})
		}
	}
	return found, nil
}

// scopesOf returns the scopes that objects of c may live in, from the objects that those scopes name.
func (l *library) scopesOf(ctx context.Context, c *catalog.Collection, visiting []*catalog.Collection) ([]*value.Object, error) {
	failure := errors.New("the connector does not show where they are")
	for _, parent := range slices.Concat(l.Catalog.Collections, l.Catalog.Scopes) {
		part := scopePart(parent, c)
		if part == "" || slices.Contains(visiting, parent) {
			continue
		}
		holders, err := l.listFrom(ctx, document.Ref{Collection: parent}, objects.MaxListed, visiting)
		if err != nil {
			failure = fmt.Errorf("%s: %w", parent.Name, err)
			continue
		}
		var scopes []*value.Object
		for _, holder := range holders {
			if scope := scopeIn(holder, c, part); scope != nil {
				scopes = append(scopes, scope)
			}
		}
		if len(scopes) == len(holders) {
			return scopes, nil
		}
	}
	pattern := document.Pattern(c)
	return nil, fmt.Errorf("%w → name a scope, as %s", failure, pattern[:max(0, strings.LastIndexByte(pattern, '/'))])
}

// scopePart returns the part of c's scope that holds a parent's key, or "".
func scopePart(parent, c *catalog.Collection) string {
	for _, part := range c.Scope {
		if slices.Contains(parent.Referrers, catalog.Reference{Collection: c.Name, Field: part.Name}) {
			return part.Name
		}
	}
	return ""
}

// scopeIn returns the scope of the objects of c that live in holder, or nil if holder does not show all its parts.
func scopeIn(holder volume, c *catalog.Collection, keyPart string) *value.Object {
	scope, key := &value.Object{}, holder.Collection.Key
	for _, part := range c.Scope {
		candidates := []any{holder.ID.Get(part.Name), holder.obj.Get(part.Name)}
		if part.Name == keyPart && len(key) > 0 {
			candidates = []any{holder.ID.Get(key[len(key)-1].Name)}
		}
		for _, name := range []string{"login", "username", "slug", "key", "name", "id"} {
			candidates = append(candidates, holder.obj.Obj(part.Name).Get(name))
		}
		i := slices.IndexFunc(candidates, func(v any) bool {
			return (value.Kind(v) == "string" || value.Kind(v) == "number") && part.Schema.Allows(value.Kind(v))
		})
		if i < 0 {
			return nil
		}
		scope.Set(part.Name, candidates[i])
	}
	return scope
}

// roundTrip renders an object, reads the text back and plans that write. It
// returns what would change, which is nothing if the text form is safe for it.
func (l *library) roundTrip(v *volume) []string {
	back := document.Faithful(v.Collection, v.ID, v.obj)
	var difference []string
	for _, problem := range back.Problems {
		difference = append(difference, problem.Error())
	}
	if back.Edited == nil {
		return difference
	}
	ref := l.address(v.Ref)
	intent := &plan.Intent{Pending: value.NewPending()}
	intent.Add(v.Collection, &plan.Edit{Ref: ref, Base: v.obj, Edited: back.Edited})
	planned := plan.Make(intent, plan.World{Catalogs: plan.Catalogs{l.Name: l.Catalog}, Current: map[string]*value.Object{ref.Key(): v.obj}})
	for name, was := range v.obj.All() {
		if is := back.Edited.Get(name); !value.Equal(was, is) {
			difference = append(difference, "- "+name+"="+l.brief(was), "+ "+name+"="+l.brief(is))
		}
	}
	for _, call := range planned.Calls {
		difference = append(difference, "it would call "+call.Tool)
	}
	for _, problem := range planned.Problems {
		difference = append(difference, problem.Error())
	}
	return difference
}
