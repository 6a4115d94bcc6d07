package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file reads a text that comes in pages.

// mostPages bounds the pages of one text.
const mostPages = 2000

// cursorArgs are, folded, the names of an argument that says where a text goes on.
var cursorArgs = []string{"cursor", "pagetoken", "nextcursor", "continuationtoken", "continuation", "offset", "start", "startindex"}

// readToEnd appends to o's body the pages after the one in answer. If there
// are more and no way to ask for them, the body gets a gap.
func (r reader) readToEnd(ctx context.Context, c *catalog.Collection, o *resource.Object, answer *connector.Answer) error {
	if o.Value.Str(c.Body) == answer.Text {
		return nil // what a stored text says of pages is its own
	}
	input := r.Catalog.Tool(c.Get.Tool).Input
	at := slices.IndexFunc(input.Props(), func(name string) bool { return slices.Contains(cursorArgs, value.Fold(name)) })
	var text strings.Builder
	text.WriteString(o.Value.Str(c.Body))
	seen := map[string]bool{}
	for next, more := nextPage(answer); more; next, more = nextPage(answer) {
		if at < 0 || next == nil || seen[value.Text(next)] || len(seen) == mostPages {
			o.Gaps = append(o.Gaps, resource.Gap{Path: []string{c.Body}, Kind: resource.Truncated, Evidence: "it has more pages"})
			break
		}
		seen[value.Text(next)] = true
		args := Arguments(c.Get, []*value.Object{o.ID})
		args.Set(input.Props()[at], catalog.Coerce(input.Prop(input.Props()[at]), next))
		var err error
		answer, err = r.Call(ctx, c.Get.Tool, args)
		page, err := r.textObject(ctx, c, o.ID, answer, err)
		if err != nil {
			return err
		}
		if page == nil {
			return fmt.Errorf("the %s went away while its pages were read", c.Name)
		}
		text.WriteString(page.Value.Str(c.Body))
		o.Value = page.Value // the last page says that nothing follows
	}
	o.Value.Set(c.Body, text.String())
	return nil
}

// nextPage returns whether an answer says that its text goes on, and from where.
func nextPage(answer *connector.Answer) (cursor any, more bool) {
	s := signsIn(nil, answer)
	if s.bare && answer.Structured == nil {
		return nil, false
	}
	envelope := cmp.Or(value.AsObject(answer.Value), value.AsObject(answer.Structured))
	for _, o := range []*value.Object{envelope, envelope.Obj("data")} {
		if offset, _ := member(o, "nextOffset"); isScalar(offset) {
			return offset, !s.last
		}
	}
	_, isOffset := member(envelope, "offset")
	return s.cursor, s.more || s.cursor != nil && !s.last && !isOffset
}
