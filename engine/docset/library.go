// Package docset serves a connector's objects as documents: it reads them as text,
// and turns the texts, edits and rules of a write into a txn.Request.
package docset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/document"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/report"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/services"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// Documents serves one conversation. It is safe for concurrent use.
type Documents struct {
	Home    string
	Journal *journal.Journal

	seen  seenDocuments
	given plan.Given
}

// mostExcerpts is how many texts that were shown in part a conversation remembers.
const mostExcerpts = 2000

// newIntent returns an intent whose calls may not send what the conversation was shown in part.
func (d *Documents) newIntent() *plan.Intent {
	return &plan.Intent{Pending: value.NewPending(), Excerpts: d.given.Latest(mostExcerpts)}
}

// Work is what a task does.
type Work = func(context.Context, *txn.Task) *report.Answer

// A library finds a connector's documents by their refs, as they are at one
// moment: it reads each once. It is safe for concurrent use.
type library struct {
	*resource.Reader
	*Documents
	task  *txn.Task
	kinds []*catalog.Collection

	mu   sync.Mutex
	read map[string]func() (*resource.Object, error)
}

// A volume is one object of a library.
type volume struct {
	document.Ref
	obj *value.Object
}

// withLibrary returns work on the documents of a connector.
func (d *Documents) withLibrary(name string, work func(context.Context, *library) *report.Answer) Work {
	return func(ctx context.Context, t *txn.Task) *report.Answer {
		l, err := d.library(ctx, t, name)
		if err != nil {
			return report.Failure(t, err)
		}
		if l.kinds = services.KindsNamed(l.Catalog, t.Conn(name).Settings().Documents); len(l.kinds) == 0 {
			return report.Failure(t, fmt.Errorf("%s is not served as documents; use delta, or run: mcpdelta compile %[1]s --enable", name))
		}
		return work(ctx, l)
	}
}

func (d *Documents) library(ctx context.Context, t *txn.Task, name string) (*library, error) {
	source, err := t.Source(ctx, name)
	if err != nil {
		return nil, err
	}
	reader, err := source.Fresh(ctx)
	return &library{Reader: reader, Documents: d, task: t, read: map[string]func() (*resource.Object, error){}}, err
}

func (l *library) address(ref document.Ref) resource.Ref {
	return resource.Ref{Connector: l.Name, Collection: ref.Collection.Name, ID: ref.ID}
}

// get returns the object that ref names, or nil if there is none.
func (l *library) get(ctx context.Context, ref document.Ref) (*volume, error) {
	key := l.address(ref).Key()
	l.mu.Lock()
	if l.read[key] == nil {
		l.read[key] = sync.OnceValues(func() (*resource.Object, error) { return l.fetch(ctx, ref) })
	}
	read := l.read[key]
	l.mu.Unlock()
	o, err := read()
	if o == nil || err != nil {
		return nil, err
	}
	return &volume{document.Ref{Collection: ref.Collection, ID: o.ID}, o.Value}, nil
}

// fetch reads an object. A service may take a key in several spellings; the object goes by the one that it answers with.
func (l *library) fetch(ctx context.Context, ref document.Ref) (*resource.Object, error) {
	states, errs := l.Type(ref.Collection.Name).Read(ctx, l.Reader, []*value.Object{ref.ID})
	if states[0].Value == nil {
		return nil, errs[0]
	}
	o := &resource.Object{ID: ref.ID.Copy(), Value: states[0].Value, Gaps: states[0].Gaps}
	for _, part := range ref.Collection.Key {
		o.ID.Set(part.Name, o.Value.Get(part.Name))
	}
	l.given.Object(l.address(document.Ref{Collection: ref.Collection, ID: o.ID}), o)
	return o, nil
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
		listed, err := l.list(ctx, scope, resource.MaxListed)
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
	if len(listed) > resource.MaxListed {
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
	var group errgroup.Group
	group.SetLimit(32)
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // none fails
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
	lister := l.Type(c.Name).(resource.Lister)
	if _, err := lister.CheckQuery(scope.ID.Copy(), "", l.task.WasNumber); scope.ID.Len() == 0 && err != nil {
		if ids, err = l.scopesOf(ctx, c, append(visiting, c)); err != nil {
			return nil, err
		}
	}
	var found []volume
	for _, id := range ids {
		if len(found) > enough {
			l.task.Notice(resource.DocumentsShort, c.Name, "name a scope")
			break
		}
		listing, err := lister.Everything(ctx, l.Reader, id)
		if err != nil {
			return found, err
		}
		if listing.Doubt != "" {
			l.task.Notice(resource.DocumentsShort, c.Name, listing.Doubt)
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
		holders, err := l.listFrom(ctx, document.Ref{Collection: parent}, resource.MaxListed, visiting)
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
	planned := plan.Make(intent, plan.World{Sources: resource.Sources{l.Name: l.Source}, Current: map[string]*value.Object{ref.Key(): v.obj}})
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
