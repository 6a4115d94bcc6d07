package catalog

import (
	"slices"
)

// A draft is a collection before its arguments are bound: the uses that act on
// one kind of thing in one place.
type draft struct {
	noun   noun // without the parent's
	uses   []*use
	owner  *thing // what they are a part of, or nil at the top
	parent *draft // the owner's draft
	lines  []*draft
	// borrowed holds the uses whose role here is not the one that their name gives.
	borrowed map[*use]role

	name string // its name in programs, once chosen
	// What the config says: the names of the key and the scope, the uses that
	// must be offered, and the roles that no other use may take.
	key, scope []string
	insisted   []*use
	withheld   map[role]bool
}

// with returns the uses that have one of the roles, the likeliest first.
func (d *draft) with(roles ...role) []*use {
	uses := filter(d.uses, func(u *use) bool { return slices.Contains(roles, d.roleOf(u)) })
	if len(uses) > 1 {
		slices.SortStableFunc(uses, func(a, b *use) int { return slices.Compare(d.drawbacks(a), d.drawbacks(b)) })
	}
	return uses
}

// drawbacks lists what speaks against a use for its role, the gravest first.
func (d *draft) drawbacks(u *use) []int {
	r := d.roleOf(u)
	size := len(u.required())
	if r == createRole || r == updateRole {
		size = -len(u.params)
	}
	return []int{
		count(!slices.Contains(d.insisted, u)),
		count(mentions(u.tool.Description, "deprecated")),
		count(u.narrowed && narrowing.hasAny(split(u.ref()))),
		count(u.narrowed || u.tail == "info"),
		count((u.tail == "content") != slices.ContainsFunc(d.uses, func(u *use) bool { return u.verb == "upsert" })),
		count(r != listRole && u.many),
		count(r == listRole && searchVerbs[u.verb]),
		size,
	}
}

func (d *draft) has(roles ...role) bool {
	return slices.ContainsFunc(d.uses, func(u *use) bool { return slices.Contains(roles, d.roleOf(u)) })
}

func (d *draft) roleOf(u *use) role {
	r, borrowed := d.borrowed[u]
	if !borrowed {
		r = u.role()
	}
	if !slices.Contains(d.insisted, u) && (d.withheld[r] || r == upsertRole && d.withheld[createRole] && d.withheld[updateRole]) {
		return noRole
	}
	return r
}

// A thing is a noun that other uses may point at.
type thing struct {
	noun noun
	keys []*param // how its own uses name its key
	// fetched is set when a get takes its key, and alone when that get names nothing that it is a part of.
	fetched, alone bool
	depth          int // how many arguments it takes to reach one
}

// A grouping sorts uses into drafts.
type grouping struct {
	things []*thing
	drafts []*draft
}

// group returns the top-level drafts, each with its lines.
func group(uses []*use) []*draft {
	all := uses
	uses = filter(uses, func(u *use) bool { return u.role() != noRole })
	g := &grouping{}
	for _, u := range uses {
		g.learn(u)
	}
	for _, u := range uses {
		if t := g.thing(u.noun); t != nil && u.role() == getRole && t.keys != nil {
			key, _ := u.key()
			t.fetched = t.fetched || key != nil
			t.alone = t.alone || key != nil && g.owner(u, true) == nil
		}
	}
	for _, u := range uses {
		g.place(u)
	}
	g.adoptStrays()
	g.mergeSpellings()
	g.borrowReads(all)
	g.claimFromContainers()
	return g.nest()
}

func (g *grouping) thing(n noun) *thing {
	return find(g.things, func(t *thing) bool { return t.noun.is(n) })
}

// learn notes the thing that a use shows to exist.
func (g *grouping) learn(u *use) {
	key, kind := u.key()
	r := u.role()
	// In update_issue_body {body}, the body is no key.
	keyed := key != nil && (r == getRole || r == updateRole && kind != byAny || r == deleteRole) && !u.joins
	if u.narrowed || !keyed && (r != listRole || len(u.noun) == 0) {
		return
	}
	t := g.thing(u.noun)
	if t == nil {
		t = &thing{noun: u.noun}
		g.things = append(g.things, t)
	}
	if keyed {
		t.keys = append(t.keys, key)
		t.depth = max(t.depth, len(filter(u.required(), (*param).points)))
	}
}

// pointsAt returns the argument by which u names one t, or nil. own is u's own
// key, and sole says that nothing but a t can be fetched.
func (u *use) pointsAt(t *thing, own *param, sole bool) *param {
	rest, nested := u.noun.after(t.noun)
	if nested && len(rest) == 0 || len(t.noun) == 0 {
		return nil
	}
	return find(u.params, func(p *param) bool {
		named := p.names(t.noun)
		spelt := slices.ContainsFunc(t.keys, func(key *param) bool { return key.fold == p.fold })
		switch {
		case named.words == 0 && !spelt || !p.scalar():
			return false
		case named.words > 0:
			return nested || p != own && (spelt || named.words == len(t.noun) && (t.keys != nil || named.kind != byAny))
		case named.kind == 0:
			return true
		}
		// A bare id is the parent's, unless the use needs it for a key of its own.
		r := u.role()
		mine := p == own && (r != listRole && r != createRole || named.kind&given == 0) && (r != deleteRole || len(u.valuesBeside(p)) == 0)
		return p.required && !mine && (nested || lineNouns[u.noun.head()] && (sole || mentions(u.tool.Description+p.schema.Description(), t.noun.head())))
	})
}

// valuesBeside returns the required arguments, other than p, that are named after the use's noun.
func (u *use) valuesBeside(p *param) []*param {
	return filter(u.required(), func(other *param) bool { return other != p && other.names(u.noun).words > 0 })
}

// owner returns the thing that u's object is a part of, or nil: the one that
// its name starts with, or else the deepest that it names.
func (g *grouping) owner(u *use, mustRequire bool) *thing {
	var best *thing
	var bestRank []int
	own, _ := u.key()
	fetched := filter(g.things, func(t *thing) bool { return t.fetched })
	for _, t := range g.things {
		p := u.pointsAt(t, own, t.fetched && len(fetched) == 1)
		_, nested := u.noun.after(t.noun)
		if p == nil || !p.required && (mustRequire || !nested && !remarks[u.noun.head()]) {
			continue
		}
		rank := []int{count(nested) * len(t.noun), count(p.required), count(!containers[t.noun.head()]), count(p.required) * t.depth, -slices.Index(u.params, p)}
		if best == nil || slices.Compare(rank, bestRank) > 0 {
			best, bestRank = t, rank
		}
	}
	return best
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// place puts a use in the draft of its noun: at the top, among an owner's lines, or both.
func (g *grouping) place(u *use) {
	owner, self := g.owner(u, false), g.thing(u.noun)
	alone := self != nil && self.alone
	asLine := owner != nil && (!alone || remarks[u.noun.head()]) && g.isLine(u, owner)
	if asLine {
		rest, _ := u.noun.after(owner.noun)
		for len(rest) > 1 && slices.Contains(owner.noun, rest[0]) {
			rest = rest[1:]
		}
		g.add(u, rest, owner)
	}
	if !asLine || alone && g.owner(u, true) != owner {
		g.add(u, u.noun, nil)
	}
}

// isLine tells a part of the owner from an object that only lives in it.
func (g *grouping) isLine(u *use, owner *thing) bool {
	_, nested := u.noun.after(owner.noun)
	head := u.noun.head()
	if singletons[head] {
		return false
	}
	if !containers[owner.noun.head()] {
		return nested || lineNouns[head] || addVerbs[u.verb] || g.thing(u.noun) == nil || g.thing(u.noun).keys == nil
	}
	self := g.thing(u.noun)
	if self != nil && self.fetched {
		return false
	}
	// One that is reached by a key of its own joins its lines later, wherever they are.
	key, _ := u.key()
	keyed := key != nil && u.role() != createRole && u.role() != listRole
	return nested || !keyed && (remarks[head] || head == "field" || head == "column")
}

func (g *grouping) add(u *use, n noun, owner *thing) {
	d := find(g.drafts, func(d *draft) bool { return d.owner == owner && d.noun.is(n) })
	if d == nil {
		d = &draft{noun: n, owner: owner}
		g.drafts = append(g.drafts, d)
	}
	d.uses = appendNew(d.uses, u)
}

// goesBy reports whether n is a way to name these lines, with their owner's noun or without.
func (d *draft) goesBy(n noun) bool {
	rest, _ := n.after(d.owner.noun)
	return n.is(d.noun) || rest.is(d.noun)
}

// adoptStrays gives lines the uses that reach one by its key alone, such as delete_comment {id}.
func (g *grouping) adoptStrays() {
	for _, stray := range g.drafts {
		t := g.thing(stray.noun)
		if stray.owner != nil || stray.has(listRole, createRole) && (t == nil || !t.alone) {
			continue
		}
		for _, d := range g.drafts {
			if d.owner != nil && d.goesBy(stray.noun) && d.has(createRole, listRole) && (t == nil || !t.alone || remarks[d.noun.head()]) {
				d.uses = appendNew(d.uses, stray.with(getRole, updateRole, deleteRole)...)
			}
		}
	}
}

// mergeSpellings joins a draft that only reads with one that only writes, where
// one's noun is a longer spelling of the other's: list_email_labels and create_label.
func (g *grouping) mergeSpellings() {
	writes := []role{createRole, updateRole, upsertRole, deleteRole}
	top := filter(g.drafts, func(d *draft) bool { return d.owner == nil })
	for _, writer := range top {
		if writer.has(listRole, getRole) || !writer.has(writes...) {
			continue
		}
		readers := filter(top, func(d *draft) bool {
			return (g.spellsOut(d.noun, writer.noun) || g.spellsOut(writer.noun, d.noun)) && d.has(listRole, getRole) && !d.has(writes...)
		})
		if len(readers) == 1 {
			writer.uses, readers[0].uses = append(writer.uses, readers[0].uses...), nil
		}
	}
}

// spellsOut reports whether long is short with words that say where it belongs.
// A word of its own, as in list_deleted_labels, makes it another thing.
func (g *grouping) spellsOut(long, short noun) bool {
	return short.within(long) && !slices.ContainsFunc(long, func(word string) bool {
		return !slices.Contains(short, word) && len(filter(g.drafts, func(d *draft) bool { return slices.Contains(d.noun, word) })) < 2
	})
}

// borrowReads finds reads for a draft that has none, among those whose output
// schema holds a list of its noun: read_graph gives entities and relations.
func (g *grouping) borrowReads(uses []*use) {
	for _, d := range g.drafts {
		if d.owner != nil || d.has(listRole, getRole) || !d.has(createRole, deleteRole) {
			continue
		}
		d.borrowed = map[*use]role{}
		for _, u := range uses {
			if u.read && listNamed(u.tool.Output, d.noun) != nil {
				d.uses, d.borrowed[u] = append(d.uses, u), listRole
				if key, _ := keyAmong(u.required(), d.noun, byAny); key != nil {
					d.borrowed[u] = getRole
				}
			}
		}
	}
}

// claimFromContainers gives objects that have a key the list and the create
// that are named after their container: add_item_to_folder, list_folder_items.
func (g *grouping) claimFromContainers() {
	for _, d := range g.drafts {
		if d.owner != nil || !d.has(getRole, updateRole, deleteRole) || len(d.noun) == 0 {
			continue
		}
		for _, other := range g.drafts {
			other.uses = filter(other.uses, func(u *use) bool {
				r := u.role()
				if r != listRole && r != createRole || len(u.noun) < 2 || !containers[u.noun[0]] || !u.noun[1:].is(d.noun) || d.has(r) {
					return true
				}
				if key, _ := keyAmong(u.required(), d.noun, given); key != nil && r == createRole || other.has(updateRole) {
					return true // it adds one that exists, or is another kind with tools of its own
				}
				d.uses = append(d.uses, u)
				return r == listRole && other.has(createRole)
			})
		}
	}
}

// nest hangs each draft of lines under its owner's draft, and returns the rest.
func (g *grouping) nest() []*draft {
	for _, d := range g.drafts {
		if d.owner == nil {
			continue
		}
		parent := find(g.drafts, func(p *draft) bool {
			return !p.under(d) && slices.ContainsFunc(p.uses, func(u *use) bool { return u.noun.is(d.owner.noun) })
		})
		if parent != nil {
			d.parent, parent.lines = parent, append(parent.lines, d)
		}
	}
	return filter(g.drafts, func(d *draft) bool { return d.owner == nil && len(d.uses) > 0 })
}

// under reports whether d is other, or is among its lines at any depth.
func (d *draft) under(other *draft) bool {
	return d == other || d.parent != nil && d.parent.under(other)
}
