package rule

import (
	"encoding/json"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// A kind is one rule, as a resource.Type. Its state is the key, and the fields that the put takes.
type kind struct {
	*bound
	rule  *catalog.Rule
	shape *catalog.Collection
}

// soleKey is the key of a rule that has none, since there is only one such state.
var soleKey = value.Of("", "current")

func newKind(b *bound, rule *catalog.Rule) *kind {
	fields := func(names []string) (all []*catalog.Field) {
		for _, name := range names {
			all = append(all, &catalog.Field{Name: name, Schema: catalog.NewSchema(&value.Object{})})
		}
		return all
	}
	shape := &catalog.Collection{Name: rule.Name, Key: fields(rule.Key), Optional: fields(rule.Optional), Fields: fields(rule.Fields()), Verbatim: true}
	if len(rule.Key) == 0 {
		shape.Key = fields(soleKey.Keys())
	}
	return &kind{b, rule, shape}
}

func (k *kind) idOf(given *value.Object) *value.Object {
	id := &value.Object{}
	for _, part := range k.rule.Parts() {
		if v := given.Get(part); v != nil {
			id.Set(part, v)
		}
	}
	if len(k.rule.Key) == 0 {
		id.Set("", soleKey.Get(""))
	}
	return id
}

// Shape implements resource.Type.
func (k *kind) Shape() resource.Shape {
	return resource.Shape{Collection: k.shape, Family: k.family, Version: version}
}

// Freeze implements resource.Freezer.
func (k *kind) Freeze() json.RawMessage {
	frozen, _ := json.Marshal(k.rule) // it holds only JSON
	return frozen
}

// Plan implements resource.Type.
func (k *kind) Plan(d *resource.Draft, t resource.Transition) {
	obstruct := func(reason resource.Reason, what string, lost ...string) {
		d.Obstacles = append(d.Obstacles, resource.Obstacle{Problem: value.Problem{Where: t.Where, What: what}, Reason: reason, Noun: k.rule.Name, Lost: lost})
	}
	template, state := k.rule.Put, combine([]*value.Object{t.Want}, []*value.Object{t.ID})[0]
	effect, reason := resource.Effect{Kind: resource.Set, Value: value.Box{V: t.Want}}, resource.NoSet
	lost := plan.Differences(k.shape, t.Current, t.Want)
	switch {
	case t.Want == nil:
		template, effect, reason, lost = k.rule.Remove, resource.Effect{Kind: resource.Delete}, resource.NoDelete, nil
	case t.Current == nil:
		effect, reason = resource.Effect{Kind: resource.Create, Value: value.Box{V: state}, Slot: t.Slot}, resource.NoCreate
	case len(lost) == 0:
		return
	}
	if template == nil {
		obstruct(reason, "its rule has no call for that", lost...)
		return
	}
	tool := k.Catalog.Tool(template.Tool)
	filled, _ := fill(template.Args.Copy(), tool.Input, state)
	args := value.AsObject(filled)
	if faults := tool.Check(args, d.Pending); len(faults) > 0 {
		obstruct(reason, template.Tool+" would be refused: "+strings.Join(faults, "; "), lost...)
		return
	}
	unread := slices.DeleteFunc(k.rule.Fields(), t.Want.Has)
	switch stays := slices.DeleteFunc(slices.Clone(lost), func(name string) bool { return t.Want.Get(name) != nil }); {
	case effect.Kind == resource.Set && len(stays) > 0:
		obstruct(resource.NoClear, template.Tool+" can't clear "+strings.Join(stays, ", "), stays...)
	case effect.Kind == resource.Create && d.Rehearsal && k.presumed && len(unread) > 0:
		obstruct(resource.Lacks, "", strings.Join(unread, ", ")+" if it has one")
	}
	call := &resource.Call{Tool: template.Tool, Args: args, Effects: []resource.Effect{effect}, Final: t.Want == nil}
	d.Steps = append(d.Steps, &resource.Step{Call: call, Where: t.Where, Group: template})
}
