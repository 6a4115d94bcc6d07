package record

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// usualPage is the page size asked of a tool that names no limit.
const usualPage = 100

// tooMany is the doubt of a listing that stopped at MaxListed.
const tooMany = "there are more than 5,000"

func errTooMany(c *catalog.Collection) error {
	return fmt.Errorf("%s has more than 5,000 objects, the limit of .all(); narrow the query", c.Name)
}

// All lists a collection. query holds the scope by its parts' names, and any other argument of the list tool.
func (r reader) All(ctx context.Context, c *catalog.Collection, query *value.Object) (*resource.Listing, error) {
	listing, err := r.list(ctx, c, c.Place(query), filtersOf(c, query))
	if err == nil && listing.Doubt == tooMany {
		return nil, errTooMany(c)
	}
	return listing, err
}

// filtersOf returns a query without its scope.
func filtersOf(c *catalog.Collection, query *value.Object) *value.Object {
	filters := query.Copy()
	for _, part := range c.Scope {
		filters.Delete(part.Name)
	}
	return filters
}

// listArguments returns the arguments of the first call that All makes, apart from paging.
func listArguments(c *catalog.Collection, query *value.Object) *value.Object {
	return overlay(Arguments(c.List, []*value.Object{c.Place(query)}), filtersOf(c, query))
}

// Everything lists the scope that o lies in, with what the list hides by default. o is an ID,
// and may hold the fields that the list needs besides. The listing is shared, and must not be changed.
func (r reader) Everything(ctx context.Context, c *catalog.Collection, o *value.Object) (*resource.Listing, error) {
	if c.List == nil || slices.ContainsFunc(c.List.Needs, func(name string) bool { return c.FieldNamed(name) == nil || !isScalar(o.Get(name)) }) {
		return nil, notWhole("the connector has no tool that lists every %s", c.Name)
	}
	scope, filters := c.Place(o), c.List.Widen.Copy()
	for _, name := range c.List.Needs {
		filters.Set(name, o.Get(name))
	}
	name := c.Name + keyText(scope) + filters.String()
	return resource.Once(r.Reader, name, func() (*resource.Listing, error) { return r.list(ctx, c, scope, filters) })
}

func (r reader) list(ctx context.Context, c *catalog.Collection, scope, filters *value.Object) (*resource.Listing, error) {
	items, doubt, err := r.pages(ctx, c, Arguments(c.List, []*value.Object{scope}), filters)
	if err != nil {
		return nil, err
	}
	listing := &resource.Listing{Doubt: doubt}
	for _, item := range items {
		raw := oneIn(c, item)
		if raw == nil && value.AsObject(item) == nil && len(c.Key) == 1 {
			raw = value.Of(c.Key[0].Name, item) // a list of keys
		}
		o := listed(c, scope, raw)
		if o == nil {
			return nil, fmt.Errorf("%s gives objects without the key of a %s; %w", c.List.Tool, c.Name, resource.ErrNotData)
		}
		listing.Add(withGaps(c, o))
	}
	return listing, nil
}

// overlay returns base with the members of top, merging the objects that both have.
func overlay(base, top *value.Object) *value.Object {
	out := base.Copy().Clone()
	for name, v := range top.All() {
		if below := out.Obj(name); below != nil && value.AsObject(v) != nil {
			v = overlay(below, value.AsObject(v))
		}
		out.Set(name, value.Clone(v))
	}
	return out
}

// A pager walks the pages of one list.
type pager struct {
	paging   catalog.Paging
	args     *value.Object
	schema   *catalog.Schema
	limit    int // the page size that was asked, or 0
	ownLimit bool
	guessed  bool // nothing says whether pages count from 0 or 1, so page 1 is asked for second

	items   []any
	seen    map[string]bool // pages and cursors, so that a server that ignores paging is noticed
	number  int
	largest int
}

// pages returns the items of every page, and why there may be more.
func (r reader) pages(ctx context.Context, c *catalog.Collection, args, filters *value.Object) (items []any, doubt string, err error) {
	p := newPager(c.List, overlay(args, filters), r.Catalog.Tool(c.List.Tool).Input)
	for {
		answer, err := r.Call(ctx, c.List.Tool, p.args.Clone())
		if refusal(err) != nil && p.ownLimit && p.number == 0 {
			// The server may have a smaller limit than its schema tells.
			p.args, p.limit, p.ownLimit = overlay(args, filters), 0, false
			continue
		}
		if err != nil {
			return nil, "", err
		}
		page, ok := listIn(c, content(c.List, answer))
		if !ok && !saysNone(answer) {
			return nil, "", notData(c, c.List, answer)
		}
		more, doubt := p.advance(page, signsIn(answer))
		if len(p.items) > resource.MaxListed {
			return p.items, tooMany, nil
		}
		if !more {
			return p.items, doubt, nil
		}
		if p.number == r.MaxPages {
			return p.items, "only its first pages were read", nil
		}
	}
}

var none = regexp.MustCompile(`(?i)^\W*(no|0|found (no|0)|there (are|is) no)\b`)

func saysNone(answer *connector.Answer) bool {
	return value.Empty(answer.Value) || isShort(answer.Text) && none.MatchString(answer.Text)
}

func newPager(op *catalog.Op, args *value.Object, schema *catalog.Schema) *pager {
	p := &pager{args: args, schema: schema, seen: map[string]bool{}}
	if op.Paging == nil {
		return p
	}
	p.paging = *op.Paging
	if page := p.schemaAt(p.paging.Page); p.paging.Page != nil && p.paging.First == 1 && !args.Has(p.paging.Page[0]) && page.Default() == nil && len(page.Check(value.Int(0), "")) == 0 {
		p.paging.First, p.guessed = 0, true
	}
	if p.paging.Limit != nil {
		given, ok := value.At(args, p.paging.Limit...)
		if fixed, _ := value.At(op.Fixed, p.paging.Limit...); ok && !value.Equal(given, fixed) {
			p.limit = int(value.Number(value.Text(given)).Float())
		} else {
			p.limit, p.ownLimit = min(cmp.Or(p.paging.MaxLimit, usualPage), 1000), true
			p.set(p.paging.Limit, value.Int(p.limit))
		}
	}
	return p
}

func (p *pager) schemaAt(path []string) *catalog.Schema {
	schema := p.schema
	for _, step := range path {
		schema = schema.Prop(step)
	}
	return schema
}

func (p *pager) set(path []string, v any) { p.args.SetAt(path, catalog.Coerce(p.schemaAt(path), v)) }

// cursor returns the value for the cursor argument: the answer's own, the one
// in a link to the next page, or for a list that goes on after an id, its last id.
func (p *pager) cursor(page []any, s signs) any {
	if p.paging.Cursor == nil {
		return nil
	}
	name := p.paging.Cursor[len(p.paging.Cursor)-1]
	if link, err := url.Parse(value.Text(s.cursor)); err == nil && link.Query().Has(name) {
		return link.Query().Get(name)
	}
	if s.cursor == nil && s.more && len(page) > 0 && strings.Contains(value.Fold(name), "after") {
		return value.AsObject(page[len(page)-1]).Get("id")
	}
	return s.cursor
}

// advance takes in a page, and sets the arguments for the next one if there may be more.
func (p *pager) advance(page []any, s signs) (more bool, doubt string) {
	p.number++
	mark := sha256.Sum256(value.Marshal(page))
	switch repeated := len(page) > 0 && p.seen[string(mark[:])]; {
	case repeated && p.limitAlone():
		return false, limitDoubt
	case repeated && p.number == 2 && p.guessed:
		p.set(p.paging.Page, value.Int(2)) // pages count from 1 after all
		return true, ""
	case repeated:
		return false, s.doubt(len(p.items))
	case p.limitAlone():
		p.items = nil
	}
	p.seen[string(mark[:])] = true
	p.items = append(p.items, page...)
	p.largest, s.cursor = max(p.largest, len(page)), cmp.Or(p.cursor(page, s), s.cursor)

	switch {
	case p.ended(s, len(page)):
		return false, ""
	case p.paging.Cursor != nil && s.cursor != nil && !p.seen["cursor "+value.Text(s.cursor)]:
		p.seen["cursor "+value.Text(s.cursor)] = true
		p.set(p.paging.Cursor, s.cursor)
		return true, ""
	case p.paging.Cursor != nil && s.bare && p.limit > 0 && len(page) >= p.limit:
		return false, "it gives no cursor for the next page"
	case p.paging.Page != nil || p.paging.Offset != nil:
		// A short first page proves nothing, as a server may cap the size that was asked.
		if len(page) == 0 || len(page) < p.largest && !s.more {
			return false, s.doubt(len(p.items))
		}
		if p.paging.Page != nil {
			p.set(p.paging.Page, value.Int(p.paging.First+p.number))
		} else {
			p.set(p.paging.Offset, value.Int(len(p.items)))
		}
		return true, ""
	case p.limitAlone() && p.ownLimit && len(page) >= p.limit && p.limit != p.paging.MaxLimit:
		p.limit = min(p.limit*8, cmp.Or(p.paging.MaxLimit, resource.MaxListed+1))
		p.set(p.paging.Limit, value.Int(p.limit))
		return true, ""
	case p.limitAlone() && len(page) > 0:
		return false, limitDoubt
	}
	return false, s.doubt(len(p.items))
}

const limitDoubt = "it takes a limit but has no pages, so nothing proves that this is all"

func (p *pager) limitAlone() bool {
	return p.paging.Limit != nil && p.paging.Cursor == nil && p.paging.Page == nil && p.paging.Offset == nil
}

// signs are what an answer tells about the pages after it.
type signs struct {
	cursor any
	more   bool // it says that there are more
	last   bool // it says that there are none
	total  int  // 0 if it does not say
	bare   bool // it is a list with nothing round it
}

// ended reports whether the answer shows that nothing follows. A total that only
// equals the page may be the page's own count, which proves nothing where there is a next page to ask for.
func (p *pager) ended(s signs, page int) bool {
	counted := s.total > 0 && len(p.items) >= s.total && !s.more && s.cursor == nil
	return s.last || counted && (s.total > page || p.limitAlone() && page < p.limit)
}

func (s signs) doubt(have int) string {
	if s.more || s.total > have {
		return "it says that there are more, and gives no way to read them"
	}
	return ""
}

var (
	cursorNames  = []string{"nextcursor", "nextpagetoken", "nexttoken", "endcursor", "continuationtoken", "continuation", "continue", "nextpagecursor", "after", "cursor", "next", "offset", "bookmark"}
	moreNames    = []string{"hasmore", "hasnextpage", "hasnext", "more", "truncated", "istruncated", "incompleteresults"}
	totalNames   = []string{"total", "totalcount", "totalsize", "totalresults", "totalitems"}
	cursorInText = regexp.MustCompile(`(?i)\b(?:next[ _-]?(?:page[ _-]?)?(?:cursor|token)|cursor)["' ]*[:=]\s*["']?([\w+/=.:~-]*[\w+/=])`)
)

func signsIn(answer *connector.Answer) signs {
	var s signs
	best := len(cursorNames)
	var visit func(o *value.Object, depth int)
	visit = func(o *value.Object, depth int) {
		for name, v := range o.All() {
			folded := value.Fold(name)
			switch v := v.(type) {
			case *value.Object:
				if depth < 3 {
					visit(v, depth+1)
				}
			case bool:
				if slices.Contains(moreNames, folded) && (v || folded[:3] == "has") || folded == "islast" {
					s.more = v != (folded == "islast")
					s.last = !s.more
				}
			case value.Number:
				if slices.Contains(totalNames, folded) {
					s.total = int(v.Float())
				} else if folded == "nextcursor" {
					s.cursor, best = v, 0
				}
			case string:
				if rank := slices.Index(cursorNames, folded); v != "" && rank >= 0 && rank < best {
					s.cursor, best = v, rank
				}
			}
		}
	}
	visit(value.AsObject(answer.Value), 0)
	if s.bare = value.AsObject(answer.Value) == nil; s.bare {
		visit(value.AsObject(answer.Structured), 0)
		if found := cursorInText.FindStringSubmatch(outsideList(answer.Text)); s.cursor == nil && found != nil {
			s.cursor = found[1]
		}
	}
	return s
}

var firstToLastBracket = regexp.MustCompile(`(?s)\[.*\]`)

// outsideList returns the prose round a JSON list.
func outsideList(text string) string { return firstToLastBracket.ReplaceAllString(text, " ") }
