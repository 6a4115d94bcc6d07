package record

import (
	"context"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file reads the rest of a list that lies in a part of an object, where a
// tool pages through such parts: get_page_property {page_id, property_id, cursor}.

// closeGaps returns o with each list that was given in part read whole, as far as a tool allows.
func (r reader) closeGaps(ctx context.Context, c *catalog.Collection, o *resource.Object) *resource.Object {
	if o == nil || c.Get == nil {
		return o
	}
	var open resource.Gaps
	for _, gap := range o.Gaps {
		closed := false
		if gap.Kind == resource.Paged && len(gap.Path) > 2 {
			closed = r.readRest(ctx, c, o, gap.Path)
		}
		if !closed {
			open = append(open, gap)
		}
	}
	o.Gaps = open
	return o
}

// readRest reports whether the list at path is now whole. A read that fails leaves the gap, which is safe.
func (r reader) readRest(ctx context.Context, c *catalog.Collection, o *resource.Object, path []string) bool {
	name := path[len(path)-1]
	held, _ := value.At(o.Value, path[:len(path)-1]...)
	part := value.AsObject(held)
	op, key := r.partReader(c, path[0])
	if op == nil || !isScalar(part.Get("id")) {
		return false
	}
	args := Arguments(c.Get, []*value.Object{o.ID})
	args.Set(key, part.Get("id"))
	all, err := r.pages(ctx, &catalog.Collection{Name: name, List: op}, args, nil)
	if err != nil || all.doubt != "" {
		return false
	}
	items := make([]any, len(all.items))
	for i, item := range all.items {
		if items[i] = item; value.AsObject(item).Has(name) {
			items[i] = value.AsObject(item).Get(name)
		}
	}
	shown := part.List(name)
	if len(items) <= len(shown) || !value.Equal(items[:len(shown)], shown) {
		return false
	}
	part.Set(name, items)
	for flag, set := range part.Copy().All() {
		if set == true && moreName.MatchString(value.Fold(flag)) {
			part.Set(flag, false)
		}
	}
	return true
}

// partReader returns the read that takes what c's get takes, a cursor, and the id of a member of field, with that argument's name.
func (r reader) partReader(c *catalog.Collection, field string) (*catalog.Op, string) {
	needed := r.Catalog.Tool(c.Get.Tool).Input.Required()
	for _, tool := range r.Catalog.Tools {
		rest := slices.DeleteFunc(slices.Clone(tool.Input.Required()), func(name string) bool { return slices.Contains(needed, name) })
		if len(rest) != 1 || len(tool.Input.Required()) != len(needed)+1 || !r.Catalog.IsRead(tool.Name, nil) {
			continue
		}
		stem, _ := idStem(rest[0])
		cursor := slices.IndexFunc(tool.Input.Props(), func(name string) bool { return strings.HasSuffix(value.Fold(name), "cursor") })
		if cursor >= 0 && isNoun(&catalog.Collection{Name: stem}, field) {
			return &catalog.Op{Tool: tool.Name, Paging: &catalog.Paging{Cursor: tool.Input.Props()[cursor : cursor+1]}}, rest[0]
		}
	}
	return nil, ""
}
