package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// Calls go from what can be taken back to what cannot, so that a failure finds
// as little as possible that has to stay.
const (
	rankReversible = iota
	rankStays
	rankDelete
)

// usualBatch bounds a batch whose tool names no limit.
const usualBatch = 100

// A node is a call that has no place in the plan yet.
type node struct {
	*Call
	op    *catalog.Op
	outer *value.Object // the arguments apart from the batch
	items []any
	where string
	path  []Hop // of the line that it addresses

	number  value.Number // for a delete, the key of what it deletes, if that is a number
	rank    int
	needs   []*node  // calls that must have been answered first
	follows []*node  // calls that must come first, if only within one batch
	names   []string // what other calls may call the object that this one creates
	place   int      // its index in Plan.Calls, once it has one
}

func (n *node) stays(why string) { n.Stays, n.rank = why, max(n.rank, rankStays) }

func (n *node) has(kind Kind) bool {
	return slices.ContainsFunc(n.Effects, func(e Effect) bool { return e.Kind == kind })
}

// flush puts the calls planned since the last Direct in order, and joins those that a batch can carry.
func (p *planner) flush() {
	nodes := p.segment
	p.segment = nil
	highestFirst(nodes)
	p.linkByPlaceholder(nodes)
	linkByObject(nodes)
	linkByName(nodes)
	if p.revert {
		p.linkByValue(nodes)
	}

	sorted := dependenciesFirst(nodes)
	for _, n := range sorted {
		for _, earlier := range slices.Concat(n.needs, n.follows) {
			n.rank = max(n.rank, earlier.rank)
		}
	}
	slices.SortStableFunc(sorted, func(a, b *node) int { return a.rank - b.rank })

	mixed := slices.ContainsFunc(nodes, func(n *node) bool { return n.has(Add) && n.Tool != nodes[0].Tool })
	p.Reordered = p.Reordered || !p.revert && (mixed || !slices.Equal(sorted, nodes))

	open, stage := map[string]*node{}, p.nextStage()
	for _, n := range sorted {
		p.deferRevision(n)
		p.requireSlots(n.where, n.Args)
		batch := n.Connector + "\x00" + n.Tool + "\x00" + n.outer.String()
		if !n.joins(open[batch]) {
			n.place, n.Stage, open[batch] = len(p.Calls), stage+n.rank, n
			p.Calls = append(p.Calls, n.Call)
		}
		p.place(n)
	}
	for _, n := range sorted {
		if len(n.items) > 1 {
			n.Args = assemble(n.op, n.outer, n.items)
		}
	}
}

// highestFirst reorders, among themselves, the deletes by one tool of objects or
// lines that go by a number. Where numbers are places, a delete shifts those after it.
func highestFirst(nodes []*node) {
	places := map[*catalog.Op][]int{}
	for i, n := range nodes {
		if n.number != "" {
			places[n.op] = append(places[n.op], i)
		}
	}
	for _, some := range places {
		deletes := make([]*node, len(some))
		for k, i := range some {
			deletes[k] = nodes[i]
		}
		slices.SortStableFunc(deletes, func(a, b *node) int { return cmp.Compare(b.number.Float(), a.number.Float()) })
		for k, i := range some {
			nodes[i] = deletes[k]
		}
	}
}

func (p *planner) nextStage() int {
	if len(p.Calls) == 0 {
		return 0
	}
	return p.Calls[len(p.Calls)-1].Stage + 1
}

// place notes what a call that now has its place needs, and what it gives.
func (p *planner) place(n *node) {
	call := p.Calls[n.place]
	for _, earlier := range slices.Concat(n.needs, n.follows) {
		if earlier.place < n.place && !slices.Contains(call.Needs, earlier.place) {
			call.Needs = append(call.Needs, earlier.place)
		}
	}
	p.give(n.Effects)
}

// give notes the slots that the effects of a placed call fill, and the objects that they write to.
func (p *planner) give(effects []Effect) {
	for _, e := range effects {
		p.given[e.Slot], p.written[e.Change] = true, true
	}
}

// requireSlots reports a placeholder that no earlier call fills.
func (p *planner) requireSlots(where string, args *value.Object) {
	slots, err := p.Pending.Slots(args)
	switch {
	case err != nil:
		p.problem(where, err.Error(), "use it whole, or await world.commit() first to get the real value")
	case len(p.Problems) == 0 && slices.ContainsFunc(slots, func(slot int) bool { return slot == 0 || !p.given[slot] }):
		p.problem(where, "it uses the result of a write that is not made before it", "create that first, or await world.commit() in between")
	}
}

// joins adds n to an earlier call's batch, if that has room and comes late enough. batch may be nil.
func (n *node) joins(batch *node) bool {
	if batch == nil || n.op.Batch == nil || batch.op != n.op || batch.rank != n.rank {
		return false
	}
	limit := n.op.MaxBatch
	if limit == 0 {
		limit = usualBatch
	}
	if len(batch.items) >= limit ||
		slices.ContainsFunc(n.needs, func(m *node) bool { return m.place >= batch.place }) ||
		slices.ContainsFunc(n.follows, func(m *node) bool { return m.place > batch.place }) {
		return false
	}
	n.place = batch.place
	batch.items, batch.Effects = append(batch.items, n.items...), append(batch.Effects, n.Effects...)
	batch.Final, batch.Partly = batch.Final || n.Final, batch.Partly || n.Partly || (batch.Stays == "") != (n.Stays == "")
	if !strings.Contains(batch.Stays, n.Stays) {
		batch.Stays = strings.TrimPrefix(batch.Stays+"; "+n.Stays, "; ")
	}
	return true
}

// linkByPlaceholder makes a call wait for those whose answers it uses.
func (p *planner) linkByPlaceholder(nodes []*node) {
	givers := map[int]*node{}
	for _, n := range nodes {
		for _, e := range n.Effects {
			if e.Slot > 0 {
				givers[e.Slot] = n
			}
		}
	}
	for _, n := range nodes {
		slots, _ := p.Pending.Slots(n.Args) // requireSlots reports a mangled one
		for _, slot := range slots {
			if giver := givers[slot]; giver != nil {
				n.needs = append(n.needs, giver)
			}
		}
	}
}

// linkByObject makes a create wait for the delete of the object that it
// replaces, and a delete for the other calls to what it may take with it.
func linkByObject(nodes []*node) {
	deletes, addressed := map[int]*node{}, map[int][]*node{}
	for _, n := range nodes {
		e := n.Effects[0]
		if earlier := deletes[e.Change]; earlier != nil {
			n.needs = append(n.needs, earlier)
		} else {
			addressed[e.Change] = append(addressed[e.Change], n)
		}
		if e.Kind == Delete {
			deletes[e.Change] = n
		}
	}
	for _, n := range nodes {
		for _, e := range n.Effects {
			if e.Kind == Touch {
				n.follows = append(n.follows, addressed[e.Change]...)
			}
		}
	}
}

// linkByName makes a call that names a new object wait for its create. Objects
// of one kind are still created in their order, so that their keys come in that order.
func linkByName(nodes []*node) {
	makers, latest := map[string]*node{}, map[*catalog.Op]*node{}
	for _, n := range nodes {
		if earlier := latest[n.op]; earlier != nil && len(earlier.needs) == 0 && earlier.rank <= n.rank {
			n.follows = append(n.follows, earlier)
		}
		if n.has(Create) {
			latest[n.op] = n
		}
		for _, name := range n.names {
			if makers[n.Connector+"\x00"+name] == nil {
				makers[n.Connector+"\x00"+name] = n
			}
		}
	}
	for _, n := range nodes {
		if len(makers) == 0 || n.has(Delete) || n.has(Remove) {
			continue
		}
		value.Walk(n.Args, func(v any) {
			if text, ok := v.(string); ok {
				if maker := makers[n.Connector+"\x00"+text]; maker != nil && maker.op != n.op {
					n.follows = append(n.follows, maker)
				}
			}
		})
	}
}

// linkByValue makes an object that comes back, or gets its name back, wait for the delete of one
// that took its place: one of its kind with the same name or address, which a service may refuse twice.
func (p *planner) linkByValue(nodes []*node) {
	holders := map[string]*node{}
	for _, n := range nodes {
		if change := p.Changes[n.Effects[0].Change]; n.has(Delete) && len(n.Effects) == 1 {
			for _, mark := range p.marks(change.Ref, change.Before) {
				holders[mark] = n
			}
		}
	}
	for _, n := range nodes {
		if e := n.Effects[0]; (e.Kind == Create || e.Kind == Set && e.Path == nil) && len(holders) > 0 {
			for _, mark := range p.marks(p.Changes[e.Change].Ref, e.Object()) {
				if holders[mark] != nil {
					n.follows = append(n.follows, holders[mark])
				}
			}
		}
	}
}

// mayBeUnique matches, folded, the name of a field that may have to differ from one object to the next.
var mayBeUnique = regexp.MustCompile(`(name|title|email|login|slug|handle|sku|code|key|url|path|phone|number|externalid)$`)

// marks returns what an object holds in such fields.
func (p *planner) marks(ref Ref, o *value.Object) (marks []string) {
	for _, name := range Writable(p.world.Catalogs.Of(ref)) {
		if !value.Empty(o.Get(name)) && mayBeUnique.MatchString(value.Fold(name)) {
			ref.ID = value.Of("field", name, "value", o.Get(name))
			marks = append(marks, ref.Key())
		}
	}
	return marks
}

// dependenciesFirst orders nodes so that each comes after those it depends on,
// and otherwise as they are. An edge that closes a circle is dropped; if it
// stood for a placeholder, requireSlots reports that.
func dependenciesFirst(nodes []*node) []*node {
	sorted := make([]*node, 0, len(nodes))
	done := map[*node]bool{} // false while it is being visited
	var visit func(*node) bool
	visit = func(n *node) (circular bool) {
		if finished, seen := done[n]; seen {
			return !finished
		}
		done[n] = false
		n.needs, n.follows = slices.DeleteFunc(n.needs, visit), slices.DeleteFunc(n.follows, visit)
		done[n] = true
		sorted = append(sorted, n)
		return false
	}
	for _, n := range nodes {
		visit(n)
	}
	return sorted
}
