package journal

import (
	"maps"
	"slices"
	"time"

	"mcpdelta/engine/value"
)

// A rewriter is what sealing, or unsealing, does to each kind of content.
type rewriter struct {
	text  func(string) string
	value func(any) any
	json  func([]byte) ([]byte, error)
}

func sealing(s *value.Sealer) rewriter    { return rewriter{s.SealText, s.Seal, s.SealJSON} }
func unsealing(u value.Unsealer) rewriter { return rewriter{u.UnsealText, u.Unseal, u.UnsealJSON} }

func (rw rewriter) object(o *value.Object) *value.Object { return rw.value(o).(*value.Object) }

// entry returns a copy of e with every part rewritten that can hold a secret, but for its Summary.
func (rw rewriter) entry(e *Entry) (*Entry, error) {
	out := *e
	out.Program, out.Args.V = rw.text(e.Program), rw.value(e.Args.V)
	out.Notes, out.Calls = slices.Clone(e.Notes), slices.Clone(e.Calls)
	out.Objects, out.Discarded = rw.snapshots(e.Objects), rw.snapshots(e.Discarded)
	for i, note := range out.Notes {
		out.Notes[i] = rw.text(note)
	}
	for i := range out.Calls {
		c := &out.Calls[i]
		c.Args, c.Stays, c.Error = rw.object(c.Args), rw.text(c.Stays), rw.text(c.Error)
		c.Undo.Lost = slices.Clone(c.Undo.Lost)
		for k, lost := range c.Undo.Lost {
			c.Undo.Lost[k] = rw.text(lost)
		}
	}
	var err error
	if len(e.Detail) > 0 {
		out.Detail, err = rw.json(e.Detail)
	}
	return &out, err
}

func (rw rewriter) snapshots(all []Snapshot) []Snapshot {
	all = slices.Clone(all)
	for i := range all {
		s := &all[i]
		s.ID, s.Before, s.After, s.Meta = rw.object(s.ID), rw.object(s.Before), rw.object(s.After), rw.object(s.Meta)
	}
	return all
}

// learn collects an entry's secrets, so that each is hidden in all its parts.
func learn(e *Entry, secrets *value.Secrets) {
	parts := []any{e.Program, e.Args.V}
	for _, c := range e.Calls {
		parts = append(parts, c.Args, c.Error)
	}
	for _, s := range slices.Concat(e.Objects, e.Discarded) {
		parts = append(parts, s.ID, s.Before, s.After, s.Meta)
	}
	if detail, err := value.Parse(e.Detail); err == nil {
		parts = append(parts, detail)
	}
	secrets.Collect(parts)
	value.Walk(parts, func(leaf any) {
		if text, ok := leaf.(string); ok {
			secrets.CollectText(text)
		}
	})
}

// sealEntry returns e as it is stored. Unless it is reversible, its secrets are not kept at all.
func (v *vault) sealEntry(e *Entry, secrets *value.Secrets, reversible bool) (sealed *Entry, err error) {
	learn(e, secrets)
	err = v.seal(secrets, func(sealer *value.Sealer) error {
		hider := &value.Sealer{Secrets: sealer.Secrets, Earlier: sealer.Earlier}
		if !reversible {
			sealer = hider
		}
		sealed, err = sealing(sealer).entry(e)
		sealed.Summary, sealed.Gist = hider.SealText(e.Summary), e.Gist.Masked(hider.SealText)
		return err
	})
	if err != nil {
		return nil, err
	}
	if sealed.Time.IsZero() {
		sealed.Time = time.Now()
	}
	sealed.Time = sealed.Time.UTC().Truncate(time.Millisecond)
	sealed.Connectors = e.connectors()
	return sealed, nil
}

// restoreEntry returns a stored entry with its secrets.
func (v *vault) restoreEntry(sealed *Entry) (e *Entry, err error) {
	missing, err := v.restore(func(find value.Unsealer) error {
		e, err = unsealing(find).entry(sealed)
		return err
	})
	if err != nil {
		return nil, err
	}
	e.Unrestored = missing
	return e, nil
}

// hideEntry returns a stored entry for showing, without its Detail. A secret
// that the task changed says so, or the diff would miss it.
func hideEntry(sealed *Entry) *Entry {
	bare := *sealed
	bare.Detail, bare.Types = nil, nil
	e, _ := unsealing(func(string) any { return nil }).entry(&bare) // only Detail can fail
	for i, s := range sealed.Objects {
		if s.Before == nil {
			continue
		}
		old := map[string]bool{}
		value.Unsealer(func(ref string) any { old[ref] = true; return nil }).Unseal(s.Before)
		e.Objects[i].After = unsealing(func(ref string) any {
			if old[ref] {
				return nil
			}
			return value.Hidden + " (new)"
		}).object(s.After)
	}
	return e
}

func (e *Entry) connectors() []string {
	names := slices.AppendSeq(slices.Clone(e.Connectors), maps.Keys(e.Services))
	for _, c := range e.Calls {
		names = append(names, c.Connector)
	}
	for _, s := range e.Objects {
		names = append(names, s.Connector)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Line returns the head of an entry. Only the journal's own lines have a Number and a Commit.
func (e *Entry) Line() Line {
	return Line{
		Time: e.Time, Type: e.Type, ID: e.ID, Summary: e.Summary, App: e.App, Status: e.Status, UndoOf: e.UndoOf,
		Shortcut: e.Shortcut, Connectors: e.Connectors, Objects: len(e.Objects), Calls: len(e.Calls), Stats: e.Stats,
		Automation: e.Automation, Rewound: e.Rewound, Pruned: e.Pruned,
	}
}
