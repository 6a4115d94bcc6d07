package plan

import (
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file keeps what a program was given with a gap out of every call, whichever object that writes to.

// An Excerpt is a text or a list that a program was given in place of the real one.
type Excerpt struct {
	resource.Gap
	Of    string // the object or the tool that it came from
	Shown any
	// Whole is the real one, if a later read gave it.
	Whole any
	// From is the object that it is a part of, if that is known.
	From *resource.Ref

	byMark bool // a text is only taken to be made from it if that holds its mark
}

func (e *Excerpt) isMarked() bool {
	shown, _ := e.Shown.(string)
	return e.Kind == resource.Truncated && len(e.Evidence) > len("...") && strings.Contains(shown, e.Evidence)
}

// ExcerptsOf returns those in what was read.
func ExcerptsOf(of string, o *resource.Object) (excerpts []*Excerpt) {
	for _, gap := range o.Gaps {
		if shown := gap.Shown(o.Value); len(gap.Path) > 0 && !value.Empty(shown) && value.Kind(shown) != "number" {
			excerpts = append(excerpts, &Excerpt{Gap: gap, Of: of, Shown: shown})
		}
	}
	return excerpts
}

// distinctive is the length from which a text is not in another by chance.
const distinctive = 16

// isIn reports whether v, which is an argument, is made from the excerpt.
func (e *Excerpt) isIn(v any) bool {
	if value.Equal(v, e.Shown) {
		return true
	}
	switch shown := e.Shown.(type) {
	case string:
		text, _ := v.(string)
		if len(shown) < distinctive || 2*len(text) < len(shown) {
			return false
		}
		holdsMark := e.isMarked() && strings.Contains(strings.ToLower(text), strings.ToLower(e.Evidence))
		isBuiltOn := strings.Contains(text, shown) || e.Kind != resource.Masked && BuiltOn(text, shown)
		if e.byMark {
			return holdsMark && isBuiltOn
		}
		return holdsMark || isBuiltOn
	case []any:
		list, _ := v.([]any)
		return len(shown) > 2 && len(list) > len(shown) && value.Equal(list[:len(shown)], shown)
	}
	return false
}

// explainedBy reports whether an argument that looks like the excerpt is made from whole, which looks like it too.
func (e *Excerpt) explainedBy(v, whole any) bool {
	if value.Equal(v, whole) {
		return true
	}
	source := Excerpt{Shown: whole}
	return e.isIn(whole) && !value.Equal(v, e.Shown) && source.isIn(v)
}

func (p *planner) refuseExcerpts(excerpts []*Excerpt) {
	if len(excerpts) == 0 {
		return
	}
	for _, call := range p.Calls {
		parts := partsOf(call.Args, nil)
		for _, e := range excerpts {
			if slices.ContainsFunc(parts, func(v any) bool { return e.isIn(v) && !e.explainedBy(v, e.Whole) && !p.isOwn(call, e, v) }) {
				p.refuseExcerpt(call, p.settled(e))
			}
		}
	}
}

// isOwn reports whether an argument is made from what the call's own object holds, read whole.
func (p *planner) isOwn(call *resource.Call, e *Excerpt, v any) bool {
	return slices.ContainsFunc(call.Effects, func(effect resource.Effect) bool {
		change := p.Changes[effect.Change]
		return slices.ContainsFunc(change.Before.Keys(), func(name string) bool {
			return len(change.Gaps.In(name)) == 0 && slices.ContainsFunc(partsOf(change.Before.Get(name), nil), func(held any) bool { return e.explainedBy(v, held) })
		})
	})
}

// partsOf appends the texts and the lists in v.
func partsOf(v any, parts []any) []any {
	switch v := v.(type) {
	case string:
		return append(parts, v)
	case []any:
		parts = append(parts, v)
		for _, item := range v {
			parts = partsOf(item, parts)
		}
	case *value.Object:
		for _, member := range v.All() {
			parts = partsOf(member, parts)
		}
	}
	return parts
}

// needsOf returns the objects whose get may settle a suspicion about a text that the intent sends.
func needsOf(in *Intent) (refs []resource.Ref) {
	var sent []any
	for _, e := range in.Excerpts {
		if e.Kind != resource.Suspect || e.From == nil {
			continue
		}
		if sent == nil {
			sent = in.sentParts()
		}
		if slices.ContainsFunc(sent, e.isIn) {
			refs = append(refs, *e.From)
		}
	}
	return refs
}

// sentParts returns the texts and the lists that the intent's steps bring in.
func (in *Intent) sentParts() []any {
	parts := []any{}
	for _, step := range in.Steps {
		if step.Direct != nil {
			parts = partsOf(step.Direct.Args, parts)
			continue
		}
		for name, v := range step.Edit.Edited.All() {
			if !value.Equal(v, step.Edit.Base.Get(name)) {
				parts = partsOf(v, parts)
			}
		}
	}
	return parts
}

// settled returns a suspected excerpt as its object's get shows it to be: cut, or nil if it was whole.
func (p *planner) settled(e *Excerpt) *Excerpt {
	if e.Kind != resource.Suspect || e.From == nil {
		return e
	}
	shown, whole := value.Text(e.Shown), value.Text(e.Gap.Shown(p.world.Current[e.From.Key()]))
	switch {
	case whole == shown && len(p.world.Gaps[e.From.Key()].In(e.Path[0])) == 0:
		return nil
	case len(whole) > len(shown) && BuiltOn(whole, shown):
		cut := *e
		cut.Kind = resource.Truncated
		return &cut
	}
	return e
}

func (p *planner) refuseExcerpt(call *resource.Call, e *Excerpt) {
	if e == nil {
		return
	}
	what := Quoted(e.Field()) + " of " + e.Of
	if e.Kind == resource.Suspect {
		call.Final = true
		p.Notices = append(p.Notices, resource.Notice{Code: resource.MayBeCut, Subject: what, Detail: e.Evidence})
		return
	}
	how := map[resource.GapKind]string{resource.Masked: "masked", resource.Rendered: "escaped or converted"}[e.Kind]
	if how == "" {
		how = "in part"
	}
	p.problem(catalog.CodeName(call.Connector)+"."+call.Tool, "it would send "+what+", which was read "+how, "get the real value in another way, or leave it out")
}
