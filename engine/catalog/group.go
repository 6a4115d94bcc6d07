package catalog

import "slices"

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
	g.learn(uses)
	for _, u := range uses {
		g.place(u)
	}
	g.adoptStrays()
	g.mergeSpellings()
	g.borrowReads(all)
	g.claimFromContainers()
	g.shareByKind()
	g.listThroughGets()
	g.listThroughSearch(all)
	g.freeLines()
	return g.nest()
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
	if !asLine || alone && (g.owner(u, true) != owner || self.listed && createVerbs[u.verb]) {
		g.add(u, u.noun, nil)
	}
}

func (g *grouping) add(u *use, n noun, owner *thing) {
	d := find(g.drafts, func(d *draft) bool { return d.owner == owner && d.noun.is(n) })
	if d == nil {
		d = &draft{noun: n, owner: owner}
		g.drafts = append(g.drafts, d)
	}
	d.uses = appendNew(d.uses, u)
}

// adoptStrays gives lines the uses that reach one by its key alone, such as delete_comment {id}.
func (g *grouping) adoptStrays() {
	for _, stray := range g.drafts {
		t := g.thing(stray.noun)
		if stray.owner != nil || stray.has(listRole, createRole) && (t == nil || !t.alone) {
			continue
		}
		for _, d := range g.drafts {
			if d.owner != nil && d.goesBy(stray.noun) && d.ownsItsLines() && (t == nil || !t.alone || remarks[d.noun.head()]) {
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
		if len(readers) == 1 && !slices.ContainsFunc(writer.uses, readers[0].isElsewhere) {
			writer.uses, readers[0].uses = append(writer.uses, readers[0].uses...), nil
		}
	}
}

// isElsewhere reports whether u acts in a place that d's reads know nothing of:
// remove_team_user {team_id} deletes none of what list_users lists.
func (d *draft) isElsewhere(u *use) bool {
	return u.joins || slices.ContainsFunc(u.required(), func(p *param) bool {
		place := stem(p.words).head()
		return slices.Contains(u.noun, place) && !slices.Contains(d.noun, place) && d.uses[0].param(p.name) == nil
	})
}

// spellsOut reports whether long is short with words that say where it belongs.
// A word of its own, as in list_deleted_labels, makes it another thing.
func (g *grouping) spellsOut(long, short noun) bool {
	return short.within(long) && !slices.ContainsFunc(long, func(word string) bool {
		return !slices.Contains(short, word) && len(filter(g.drafts, func(d *draft) bool { return slices.Contains(d.noun, word) })) < 2
	})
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
				if r != listRole && r != createRole || !u.noun.contained(d.noun) || d.has(r) {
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

// freeLines makes objects of their own, in the owner's scope, of lines that have
// a read and that their owner could not show: it has no read, or they have a get and no list.
func (g *grouping) freeLines() {
	for _, d := range g.drafts {
		if d.owner == nil || !d.has(getRole, listRole) || !d.has(createRole, updateRole, upsertRole, deleteRole) {
			continue
		}
		parent := g.parentOf(d)
		unread := parent == nil || parent.owner == nil && !parent.has(getRole, listRole)
		if unread || !d.has(listRole) && !lineNouns[d.noun.head()] && !d.tiesOthers() {
			for _, u := range d.uses {
				g.add(u, d.uses[0].noun, nil)
			}
			d.uses = nil
		}
	}
}

func (g *grouping) parentOf(d *draft) *draft {
	return find(g.drafts, func(p *draft) bool {
		return !p.under(d) && slices.ContainsFunc(p.uses, func(u *use) bool { return u.noun.is(d.owner.noun) })
	})
}

// nest hangs each draft of lines under its owner's draft, and returns the rest.
func (g *grouping) nest() []*draft {
	for _, d := range g.drafts {
		if d.owner == nil || d.uses == nil {
			continue
		}
		if parent := g.parentOf(d); parent != nil {
			d.parent, parent.lines = parent, append(parent.lines, d)
		}
	}
	return filter(g.drafts, func(d *draft) bool { return d.owner == nil && len(d.uses) > 0 })
}
