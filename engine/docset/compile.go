package docset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/config"
	"mcpdelta/engine/document"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// CompileOptions say what Compile checks, and what it then changes in the config.
type CompileOptions struct {
	Sample  int      // objects of each kind
	In      []string // scopes or objects to sample, in place of all that the connector lists
	Enable  bool     // serve the kinds that pass as documents
	Disable bool     // serve none, and check nothing
}

// Compiled is what Compile found and did.
type Compiled struct {
	Connector string        `json:"connector"`
	Kinds     []CheckedKind `json:"kinds"`
	Served    []string      `json:"served"` // the kinds that are now served as documents
	opts      CompileOptions
}

// A CheckedKind is the outcome of the round trip for one kind of document.
type CheckedKind struct {
	Kind     string        `json:"kind"`
	Passed   bool          `json:"passed"`
	Sampled  int           `json:"sampled"`
	Depth    int           `json:"depth"`             // how many levels of lines it has
	Skipped  string        `json:"skipped,omitempty"` // why it could not be checked
	Failures []KindFailure `json:"failures,omitempty"`
}

// A KindFailure is an object whose text, written back, would change something.
type KindFailure struct {
	Ref        string   `json:"ref"`
	Difference []string `json:"difference"`
}

// Compile checks, by reading only, that each kind of a connector's objects
// survives the text form. A kind passes if it has objects, and all that were sampled do.
func (d *Documents) Compile(ctx context.Context, t *txn.Task, name string, opts CompileOptions) (*Compiled, error) {
	switch {
	case opts.Enable && opts.Disable:
		return nil, errors.New("give --enable or --disable, not both")
	case opts.Sample < 1 && !opts.Disable:
		return nil, errors.New("--sample must be at least 1")
	}
	c := &Compiled{Connector: name, Kinds: []CheckedKind{}, Served: []string{}, opts: opts}
	if opts.Disable {
		return c, d.serveAsDocuments(name, nil)
	}
	if err := d.compile(ctx, t, c); err != nil {
		return nil, err
	}
	if passed := c.passed(); opts.Enable && len(passed) > 0 {
		c.Served = passed
		return c, d.serveAsDocuments(name, passed)
	}
	return c, nil
}

func (d *Documents) serveAsDocuments(name string, kinds []string) error {
	return config.Edit(d.Home, func(editor *config.Editor) error {
		if len(kinds) == 0 {
			return editor.Set(name, "documents", nil)
		}
		return editor.Set(name, "documents", kinds)
	})
}

func (d *Documents) compile(ctx context.Context, t *txn.Task, c *Compiled) error {
	l, err := d.library(ctx, t, c.Connector)
	if err != nil {
		return err
	}
	l.kinds, c.Served = l.Catalog.Collections, append(c.Served, t.Conn(c.Connector).Settings().Documents...)
	var given []volume
	for _, ref := range c.opts.In {
		chosen, err := l.choose(ctx, ref)
		if chosen.one != nil {
			chosen.listed = append(chosen.listed, *chosen.one)
		}
		if given = append(given, chosen.listed...); err != nil && len(chosen.listed) == 0 {
			return fmt.Errorf("--in %s: %w", ref, err)
		}
	}
	for _, kind := range l.kinds {
		c.Kinds = append(c.Kinds, l.check(ctx, kind, given, c.opts.Sample))
	}
	return ctx.Err()
}

func (l *library) check(ctx context.Context, kind *catalog.Collection, given []volume, size int) CheckedKind {
	checked := CheckedKind{Kind: kind.Name, Depth: document.Depth(kind)}
	sample, err := l.sample(ctx, kind, given, size)
	if err != nil {
		checked.Skipped = value.OneLine(l.task.Secrets.MaskText(err.Error()))
		return checked
	}
	for _, v := range sample {
		if difference := l.roundTrip(v); len(difference) > 0 {
			for i, line := range difference {
				difference[i] = value.OneLine(l.task.Secrets.MaskText(line))
			}
			checked.Failures = append(checked.Failures, KindFailure{v.String(), difference})
		}
	}
	checked.Sampled, checked.Passed = len(sample), len(checked.Failures) == 0
	return checked
}

// sample returns at least one and at most size objects, spread over those that are given or else listed.
func (l *library) sample(ctx context.Context, kind *catalog.Collection, given []volume, size int) ([]*volume, error) {
	if kind.Create != nil && l.Catalog.Runs(kind.Create.Tool) {
		return nil, errors.New("creating one runs something, which is what run is for")
	}
	listed := slices.DeleteFunc(slices.Clone(given), func(v volume) bool { return v.Collection != kind })
	if len(listed) == 0 {
		var err error
		if listed, err = l.list(ctx, document.Ref{Collection: kind}, size); err != nil && len(listed) == 0 {
			return nil, fmt.Errorf("%w (to sample a scope or an object, give --in)", err)
		}
	}
	spread := make([]volume, min(size, len(listed)))
	for i := range spread {
		spread[i] = listed[i*len(listed)/len(spread)]
	}
	sample, err := l.open(ctx, spread)
	if err == nil && len(sample) == 0 {
		err = errors.New("no object to sample")
	}
	return sample, err
}

func (c *Compiled) passed() (kinds []string) {
	for _, kind := range c.Kinds {
		if kind.Passed {
			kinds = append(kinds, kind.Kind)
		}
	}
	return kinds
}

// Failed reports whether no kind passed the check.
func (c *Compiled) Failed() bool { return !c.opts.Disable && len(c.passed()) == 0 }

func (c *Compiled) String() string {
	name := value.OneLine(c.Connector)
	if c.opts.Disable {
		return name + " is served through programs."
	}
	lines := []string{name + ": each object is read, written as text and planned back. Nothing is changed."}
	var flat []string
	for _, kind := range c.Kinds {
		lines = append(lines, kind.lines()...)
		if kind.Passed && kind.Depth < 2 {
			flat = append(flat, kind.Kind)
		}
	}
	if len(c.Kinds) == 0 {
		lines = append(lines, "It has no collection. See: mcpdelta inspect "+name)
	}
	if len(flat) > 0 {
		lines = append(lines, "Documents pay on deep objects, where lines have lines of their own. For flat records ("+strings.Join(flat, ", ")+"), programs usually cost less.")
	}
	switch {
	case c.Failed() && c.opts.Enable:
		lines = append(lines, "No kind passed, so the config is as it was.")
	case len(c.Served) > 0:
		lines = append(lines, "Served as documents: "+strings.Join(c.Served, ", ")+". Back to programs: mcpdelta compile "+name+" --disable")
	case !c.Failed():
		lines = append(lines, "Serve the kinds that passed as documents: mcpdelta compile "+name+" --enable")
	}
	return strings.Join(lines, "\n")
}

func (k CheckedKind) lines() []string {
	switch {
	case k.Skipped != "":
		return []string{fmt.Sprintf("· %s: not passed: %s", k.Kind, k.Skipped)}
	case k.Passed:
		return []string{fmt.Sprintf("✓ %s: passed, %d sampled, 0 calls · %d level(s) of lines", k.Kind, k.Sampled, k.Depth)}
	}
	lines := []string{fmt.Sprintf("✗ %s: failed, %d of %d sampled would change", k.Kind, len(k.Failures), k.Sampled)}
	for _, failure := range k.Failures {
		lines = append(lines, "  "+failure.Ref+":\n    "+strings.Join(failure.Difference, "\n    "))
	}
	return lines
}
