package script

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/program"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// A collection is one that a program is using.
type collection struct {
	source *resource.Source
	typ    resource.Type
	*catalog.Collection
}

func (c collection) String() string { return catalog.CodeName(c.source.Name) + "." + c.Name }

func (c collection) ref(id *value.Object) resource.Ref {
	return resource.Ref{Connector: c.source.Name, Collection: c.Name, ID: id}
}

func partNames(parts []*catalog.Field) []string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = part.Name
	}
	return names
}

// keyOf reads the key that a program gives to get or delete: an object with the
// scope and key parts, the parts one after the other, or their path.
func (h *host) keyOf(c collection, req *program.Request) (*value.Object, error) {
	if req.Handle > 0 && req.Handle <= len(h.objects) && h.objects[req.Handle-1].at.Collection == c.Collection {
		return h.objects[req.Handle-1].ref.ID, nil
	}
	parts, given := c.Parts(), &value.Object{}
	args := req.Args
	if len(args) == 1 && len(parts) > 1 {
		if path, ok := args[0].(string); ok && strings.Count(path, "/") >= len(parts)-1 {
			args = value.Of("", strings.SplitN(path, "/", len(parts))).List("")
		}
	}
	for i, arg := range args {
		if o, ok := arg.(*value.Object); ok {
			for name, v := range o.All() {
				given.Set(name, v)
			}
		} else if at := len(parts) - len(args) + i; at >= 0 {
			given.Set(parts[at].Name, arg)
		}
	}
	id := &value.Object{}
	for _, part := range c.Optional {
		if v := given.Get(part.Name); v != nil {
			id.Set(part.Name, v)
		}
	}
	for _, part := range parts {
		v := given.Get(part.Name)
		for _, alias := range part.Aliases {
			if v == nil {
				v = given.Get(alias)
			}
		}
		if kind := value.Kind(v); kind != "string" && kind != "number" {
			return nil, fmt.Errorf("%s: missing %s · it takes %s", c, part.Name, keyForm(c))
		}
		id.Set(part.Name, catalog.Coerce(part.Schema, part.Schema.Exact(v, h.WasNumber)))
	}
	return h.inItsPlace(c, id)
}

// inItsPlace completes a key that leaves out an optional scope, if the program
// holds that object from such a scope. In the usual place, the key is another object's.
func (h *host) inItsPlace(c collection, id *value.Object) (*value.Object, error) {
	if len(c.Optional) == 0 || id.Len() > len(c.Parts()) {
		return id, nil
	}
	var held []*value.Object
	for _, t := range h.objects {
		if t.at.Collection == c.Collection && plan.HasID(c.Collection, t.ref.ID, id) {
			held = append(held, t.ref.ID)
		}
	}
	switch {
	case len(held) == 1 && len(c.Scope) == 0:
		return held[0], nil
	case slices.ContainsFunc(held, func(other *value.Object) bool { return other.Len() > id.Len() }):
		return nil, fmt.Errorf("%s: %s may be in several places; pass the object, or add %s", c, c.ref(id).Name(), c.Optional[0].Name)
	}
	return id, nil
}

func keyForm(c collection) string {
	if len(c.Parts()) == 1 {
		return "the " + c.Key[0].Name
	}
	return "{ " + strings.Join(partNames(c.Parts()), ", ") + " }"
}

func (h *host) all(c collection, req *program.Request) (step, error) {
	where := c.String() + ".all"
	lister, ok := c.typ.(resource.Lister)
	listable := c.List != nil || c.Folder != nil || c.Verbatim
	if !ok || !listable {
		return nil, stop(req, "%s: the connector has no tool that lists them; use .get(%s)", where, keyForm(c))
	}
	query, err := objectArgument(req, where, "a query")
	if err != nil {
		return nil, err
	}
	if h.intent.Pending.In(query) {
		return nil, stop(req, "%s: %s", where, notYetKnown)
	}
	if query, err = lister.CheckQuery(query, "", h.WasNumber); err != nil {
		return nil, stop(req, "%s: %v", where, err)
	}
	return func(ctx context.Context) (*program.Reply, error) {
		reader, err := h.reader(ctx, c.source)
		if err != nil {
			return nil, err
		}
		listing, err := lister.All(ctx, reader, query)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", where, err)
		}
		if listing.Doubt != "" {
			h.Notice(resource.ListShort, fmt.Sprintf("%s gave %d object(s)", where, len(listing.Objects)), listing.Doubt)
		}
		h.lock.Lock()
		defer h.lock.Unlock()
		reply := &program.Reply{Objects: make([]program.Object, 0, len(listing.Objects))}
		for i, o := range listing.Objects {
			if i < shapeSample && !c.Verbatim {
				c.source.Memory.SawObject(c.Name, o.Value)
			}
			if t := h.track(c, o, listsWhole(c.Collection)); !t.deleted {
				reply.Objects = append(reply.Objects, t.object())
			}
		}
		for _, t := range h.created(c, query) {
			reply.Objects = append(reply.Objects, t.object())
		}
		return reply, nil
	}, nil
}

// created returns the objects that the program is creating and that hold every value
// of query. What a filter of another kind would say of them, only the connector knows.
func (h *host) created(c collection, query *value.Object) (found []*tracked) {
	for _, t := range h.objects {
		if t.slot == 0 || t.deleted || t.at.Collection != c.Collection {
			continue
		}
		if !slices.ContainsFunc(query.Keys(), func(name string) bool { return !value.Equal(query.Get(name), t.current.Get(name)) }) {
			found = append(found, t)
		}
	}
	return found
}

// shapeSample is how many objects of a list are looked at for their shape.
const shapeSample = 5

// listsWhole reports whether a listed object is all that a get would give.
func listsWhole(c *catalog.Collection) bool {
	return c.Get == nil && !slices.ContainsFunc(c.Lines, func(lines *catalog.Collection) bool { return lines.List != nil })
}

func (h *host) get(c collection, req *program.Request) (step, error) {
	id, err := h.keyOf(c, req)
	if err != nil {
		return nil, stop(req, "%v", err)
	}
	t := h.byRef[c.ref(id).Key()]
	again := t != nil && t.whole && (t == h.lastGot || time.Since(t.readAt) > readLife)
	h.lastGot = nil
	name, outdated := h.queued.changes(pathsOf(c, id), true)
	switch {
	case outdated && (t == nil || t.base != nil):
		return nil, outdatedFile(req, name)
	case t != nil && t.deleted:
		return nil, fmt.Errorf("%s: the program has deleted it", t.ref)
	case t != nil && (t.slot > 0 || t.whole && !t.outdated && !again && !h.Live):
		h.lastGot = t
		return replying(&program.Reply{Objects: []program.Object{t.object()}}), nil
	case h.intent.Pending.In(id):
		return nil, stop(req, "%s.get: %s", c, notYetKnown)
	case !plan.Readable(c.Collection):
		return nil, stop(req, "%s.get: the connector has no tool that reads one", c)
	}
	return func(ctx context.Context) (*program.Reply, error) {
		reader, err := h.reader(ctx, c.source)
		if err != nil {
			return nil, err
		}
		if again {
			reader = c.source.Reader() // it has no list from before
		}
		o, err := c.find(ctx, reader, id)
		h.lock.Lock()
		defer h.lock.Unlock()
		if _, missing := errors.AsType[*resource.MissingError](err); missing {
			name := c.Place(id)
			name.Set(c.Title, id.Get(c.Key[len(c.Key)-1].Name))
			if found := h.created(c, name); len(found) == 1 {
				return &program.Reply{Objects: []program.Object{found[0].object()}}, nil
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s.get: %w", c, err)
		}
		c.source.Memory.SawObject(c.Name, o.Value)
		h.lastGot = h.track(c, o, true)
		return &program.Reply{Objects: []program.Object{h.lastGot.object()}}, nil
	}, nil
}

// readLife is how long a get answers with what was read before. One that comes straight
// after a get of the same object always reads again: the program is polling.
const readLife = 100 * time.Millisecond

// find reads the object that a program names.
func (c collection) find(ctx context.Context, reader *resource.Reader, id *value.Object) (*resource.Object, error) {
	if finder, ok := c.typ.(resource.Finder); ok {
		return finder.Find(ctx, reader, id)
	}
	states, errs := c.typ.Read(ctx, reader, []*value.Object{id})
	if errs[0] == nil && states[0].Value == nil {
		return nil, &resource.MissingError{Message: fmt.Sprintf("%s « %s » not found", c.Name, c.ref(id).Name())}
	}
	return &resource.Object{ID: id, Value: states[0].Value, Gaps: states[0].Gaps}, errs[0]
}

func (h *host) create(c collection, req *program.Request) (step, error) {
	where := c.String() + ".create"
	if c.Create == nil && !c.Verbatim {
		return nil, stop(req, "%s: the connector has no tool to create a %s", where, c.Name)
	}
	fields, err := objectArgument(req, where, "{ "+strings.Join(append(partNames(c.Scope), plan.Writable(c.Collection)...), ", ")+" }")
	if err == nil {
		err = h.countChange(req)
	}
	if err != nil {
		return nil, err
	}
	slot := h.intent.NewSlot()
	fields = h.exact(c.Collection, fields, nil)
	id := plan.NewID(c.Collection, nil, fields, h.intent.Pending, slot)
	for _, part := range c.Key {
		if fields.Has(part.Name) && !plan.ChoosesKey(c.Collection, part.Name) {
			return nil, stop(req, "%s: the service gives a new %s its %s; leave it out", where, c.Name, part.Name)
		}
	}
	if earlier := h.byRef[c.ref(id).Key()]; earlier != nil && earlier.slot > 0 && !earlier.deleted {
		return nil, stop(req, "%s: the program has already created %s", where, earlier.ref.Name())
	}
	state := id.Copy()
	for name, v := range fields.All() {
		state.Set(name, v)
	}
	t := h.add(c, id)
	t.slot, t.whole = slot, true
	t.current = withEmptyLists(c.Collection, state)
	t.given = t.current
	h.touch(t)
	return replying(&program.Reply{Objects: []program.Object{t.object()}}), nil
}

func (h *host) delete(c collection, req *program.Request) (step, error) {
	if c.Delete == nil && !c.Verbatim {
		return nil, stop(req, "%s.delete: the connector has no tool to delete a %s", c, c.Name)
	}
	id, err := h.keyOf(c, req)
	if err != nil {
		return nil, stop(req, "%v", err)
	}
	if err := h.countChange(req); err != nil {
		return nil, err
	}
	t := h.byRef[c.ref(id).Key()]
	if t == nil {
		t = h.add(c, id)
	}
	if !t.deleted {
		t.deleted = true
		h.touch(t)
	}
	return replying(nil), nil
}
