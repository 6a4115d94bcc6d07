package record

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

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
	total   int // the last that an answer gave
	stated  int // the most that the tool says it gives, or 0
}

var statedMost = regexp.MustCompile(`(?i)\b(?:up to|at most|max(?:imum)?(?: of)?|first|latest|last|top|limited to|most recent) (\d{1,5})\b`)

func newPager(op *catalog.Op, args *value.Object, tool *catalog.Tool) *pager {
	p := &pager{args: args, schema: tool.Input, seen: map[string]bool{}}
	if found := statedMost.FindStringSubmatch(tool.Description); found != nil {
		p.stated, _ = strconv.Atoi(found[1]) // at most five digits
	}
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
	if len(page) == 0 && s.total == 0 {
		s.total = p.total // a page past the end may leave it out
	}
	p.total = s.total
	mark := sha256.Sum256(value.Marshal(page))
	switch repeated := len(page) > 0 && p.seen[string(mark[:])]; {
	case repeated && p.limitAlone():
		return false, cmp.Or(s.doubt(len(p.items)), limitDoubt)
	case repeated && p.number == 2 && p.guessed:
		p.set(p.paging.Page, value.Int(2)) // pages count from 1 after all
		return true, ""
	case repeated:
		return false, p.doubt(s, len(page))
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
	case p.paging.Page != nil || p.paging.Offset != nil:
		return p.turn(s, len(page))
	case p.limitAlone() && p.ownLimit && len(page) >= p.limit && p.limit != p.paging.MaxLimit:
		p.limit = min(p.limit*8, cmp.Or(p.paging.MaxLimit, resource.MaxListed+1))
		p.set(p.paging.Limit, value.Int(p.limit))
		return true, ""
	case p.limitAlone() && len(page) > 0:
		return false, cmp.Or(s.doubt(len(p.items)), limitDoubt)
	}
	return false, p.doubt(s, len(page))
}

// turn goes to the next page by its number or its offset. A short first page
// proves nothing, as a server may cap the size that was asked.
func (p *pager) turn(s signs, page int) (more bool, doubt string) {
	if page == 0 {
		s.linked, s.pages = false, 0 // an empty page ends a list that always names another
		return false, s.doubt(len(p.items))
	}
	if page < p.largest && !s.goesOn(len(p.items)) {
		return false, ""
	}
	if p.paging.Page != nil {
		p.set(p.paging.Page, value.Int(p.paging.First+p.number))
	} else {
		p.set(p.paging.Offset, value.Int(len(p.items)))
	}
	return true, ""
}

const limitDoubt = "it takes a limit but has no pages, so nothing proves that this is all"

func (p *pager) limitAlone() bool {
	return p.paging.Limit != nil && p.paging.Cursor == nil && p.paging.Page == nil && p.paging.Offset == nil
}

// ended reports whether the answer shows that nothing follows. A total that only
// equals the page may be the page's own count, which proves nothing where there is a next page to ask for.
func (p *pager) ended(s signs, page int) bool {
	if s.goesOn(len(p.items)) {
		return false
	}
	counted := s.total > 0 && s.cursor == nil
	return s.last || counted && (s.total > page || p.limitAlone() && page < p.limit)
}

// doubt says why there may be more, when there is no way to ask for a next page.
func (p *pager) doubt(s signs, page int) string {
	if page == 0 {
		s.linked = false
	}
	if said := s.doubt(len(p.items)); said != "" {
		return said
	}
	// A list that has named each next page so far ends by naming none.
	ends := s.last || s.closed || s.total > 0 || p.paging.Cursor != nil && p.number > 1
	full := page > 0 && (page == p.limit || page == s.size || page == p.stated)
	if full && !ends {
		return fmt.Sprintf("its last page is full, at %d, and it gives no way to the next", page)
	}
	return ""
}
