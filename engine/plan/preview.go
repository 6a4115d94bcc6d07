package plan

import (
	"cmp"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file grades tools that nobody has called yet. It has no rule of its own for
// that: it makes up a call and the objects that the call touches, and has Make plan it.
// A made-up object has a value in every field and a line in every list, and is read whole.

// A Preview is how a call of one write is graded.
type Preview struct {
	Name    string // see catalog.Write
	Undo    resource.Reversibility
	Final   bool
	Proviso resource.Proviso
	// Except names the optional arguments with which the grade is lower than Undo.
	Except []string
}

// Previews grades each write of a connector. It calls nothing.
func Previews(source *resource.Source) (all []Preview) {
	for _, w := range source.Catalog.Writes() {
		preview := previewWrite(source, w)
		plain, _ := previewCall(source, w, nil)
		preview.Final = preview.Final && plain.Final // and not only when it is forced
		all = append(all, preview)
	}
	return all
}

// previewWrite grades the call that has every optional argument which does not lower its grade.
func previewWrite(source *resource.Source, w catalog.Write) Preview {
	full, _ := previewCall(source, w, w.Optional)
	if !full.Undo.Stays() {
		return full
	}
	rankWith := func(optional ...string) int {
		preview, _ := previewCall(source, w, optional)
		return rank(preview.Undo)
	}
	var needed, harmless, except []string // a key may be optional, where a name can stand in for it
	top := rankWith()
	for _, name := range w.Optional {
		if raised := rankWith(append(slices.Clip(needed), name)...); raised > top {
			needed, top = append(needed, name), raised
		}
	}
	if top <= rank(full.Undo) {
		return full
	}
	for _, name := range w.Optional {
		if rankWith(append(slices.Clip(needed), name)...) < top {
			except = append(except, name)
		} else {
			harmless = append(harmless, name)
		}
	}
	best, idle := previewCall(source, w, harmless)
	if idle {
		return full // all that it can change lowers its grade
	}
	best.Except = except
	return best
}

func rank(undo resource.Reversibility) int {
	return slices.Index([]resource.Grade{resource.None, resource.Partial, resource.Exact}, undo.Grade)
}

// previewCall plans one made-up call. idle says that it is an update which sets nothing.
func previewCall(source *resource.Source, w catalog.Write, optional []string) (preview Preview, idle bool) {
	in := &Intent{Pending: value.NewPending()}
	d := &Direct{Connector: source.Name, Tool: w.Tool, Args: w.Call(optional...), Slot: in.NewSlot()}
	in.Steps = []Step{{Direct: d}}
	x := &Explained{Footprint: &resource.Footprint{Pending: in.Pending}}
	for _, family := range source.Families {
		if previewer, ok := family.Bound.(resource.Previewer); ok {
			preview.Proviso = cmp.Or(previewer.Preview(source, d.Tool, d.Args, x.Footprint), preview.Proviso)
		}
	}
	world := World{Sources: resource.Sources{source.Name: source}, Current: map[string]*value.Object{}, Explained: map[int]*Explained{d.Slot: x}}
	maker{in.Pending, in.NewSlot()}.populate(world, in, x)

	call := Make(in, world).Calls[0]
	preview.Name, preview.Undo, preview.Final = w.Name, call.Undo, call.Final
	idle = len(x.Uses) > 0 && !slices.ContainsFunc(x.Uses, func(u resource.Use) bool { return u.Kind != resource.Set || u.Fields.Len() > 0 })
	return preview, idle
}

// A maker makes up objects. Their values are placeholders, which fit any schema and differ from all that a call sends.
type maker struct {
	pending value.Pending
	slot    int
}

// populate gives a world what reading would find for a call that is made in earnest.
func (m maker) populate(world World, in *Intent, x *Explained) {
	for _, need := range Needs(in, world) {
		world.Current[need.Key()] = nil
	}
	for _, u := range x.Uses {
		_, readable := world.Current[u.Ref.Key()]
		if readable && u.Kind != resource.Create {
			world.Current[u.Ref.Key()] = m.usedBy(u, 0)
		}
	}
	x.Found = make([][]*resource.Object, len(x.Regions))
	for i, region := range x.Regions {
		if isNew := region.Creates && (region.Query == nil || region.Found != nil); !isNew {
			c := world.Sources.Of(region.Ref)
			o := m.object(c, region.ID)
			x.Found[i] = []*resource.Object{{ID: Pick(o, partNames(c)), Value: o}}
		}
	}
}

func partNames(c *catalog.Collection) (names []string) {
	for _, part := range c.Parts() {
		names = append(names, part.Name)
	}
	return names
}

// object makes up an object or a line that has the parts of id.
func (m maker) object(c *catalog.Collection, id *value.Object) *value.Object {
	o := &value.Object{}
	for _, name := range slices.Concat(partNames(c), Writable(c)) {
		o.Set(name, m.pending.Token(m.slot, name))
	}
	for _, lines := range c.Lines {
		var line any = m.pending.Token(m.slot, lines.Field)
		if lines.Item == nil {
			line = m.object(lines, nil)
		}
		o.Set(lines.Field, []any{line})
	}
	for name, v := range id.All() {
		o.Set(name, v)
	}
	return o
}

// usedBy makes up what a use finds at one level of its chain.
func (m maker) usedBy(u resource.Use, level int) *value.Object {
	c, last := u.Chain[level], len(u.Chain)-1
	o := m.object(c, u.IDs[level])
	switch {
	case level == last:
		for name, v := range u.Fields.All() {
			if other, ok := otherSetting(c, name, v); ok {
				o.Set(name, other)
			}
		}
	case level+1 == last && u.Kind == resource.Add:
	case u.Chain[level+1].Item != nil:
		o.Set(u.Chain[level+1].Field, slices.Clone(u.Items))
	default:
		o.Set(u.Chain[level+1].Field, []any{m.usedBy(u, level+1)})
	}
	return o
}

// otherSetting returns what a field held before a tool that only ever sets it to v, if it has few values.
func otherSetting(c *catalog.Collection, name string, v any) (any, bool) {
	for _, op := range c.Updates {
		if other, ok := op.Sets.Lookup(name); ok && !value.Equal(other, v) {
			return other, true
		}
	}
	on, isSwitch := v.(bool)
	return !on, isSwitch
}
