package catalog

import (
	"slices"
	"strings"
	"sync"
)

// A nounIndex narrows a search through a list to the items that may match, so that
// inference stays linear in the number of tools. The search still tests each one.
// It holds places in the list, under the ids of nouns.
type nounIndex map[string][]int

// indexOf files each item under its keys.
func indexOf[T any](list []T, keys func(T) []string) nounIndex {
	ix := nounIndex{}
	for at, item := range list {
		ix.file(at, keys(item)...)
	}
	return ix
}

func (ix nounIndex) file(at int, keys ...string) {
	for _, key := range keys {
		if places := ix[key]; len(places) == 0 || places[len(places)-1] != at {
			ix[key] = append(places, at)
		}
	}
}

// under returns the items that are filed under any of the keys, in the list's order.
func under[T any](list []T, ix nounIndex, keys ...string) []T {
	var places []int
	for _, key := range keys {
		places = append(places, ix[key]...)
	}
	return itemsAt(list, places)
}

// itemsAt returns the items at some places, once each and in the list's order.
func itemsAt[T any](list []T, places []int) []T {
	slices.Sort(places)
	items := make([]T, 0, len(places))
	for _, at := range slices.Compact(places) {
		items = append(items, list[at])
	}
	return items
}

// starts returns the ids of the nouns that n starts with, itself included.
func (n noun) starts() []string {
	ids := make([]string, 0, len(n))
	for end := range n {
		ids = append(ids, n[:end+1].id())
	}
	return ids
}

// ends returns the ids of the nouns that n ends with, itself included.
func (n noun) ends() []string {
	ids := make([]string, 0, len(n))
	for start := range n {
		ids = append(ids, n[start:].id())
	}
	return ids
}

func (n noun) headID() string { return noun{n.head()}.id() }

// mayName returns the ids of what p could be the key of. If p names an n, one of n's ends is among them.
func (p *param) mayName() []string {
	ids := p.words.starts()
	if len(p.words) > 1 && p.words[0] == "id" {
		ids = append(ids, p.words[1:].id())
	}
	if len(p.words) == 1 && endsWith(p.fold, "id", "name") {
		for word := range keyWords {
			if id, ok := strings.CutSuffix(p.fold, word); ok && id != "" {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// A useIndex finds among all of a server's uses.
type useIndex struct {
	all                          []*use
	byRef, byStart, byEnd, byArg nounIndex
	// oppositions may only be asked once the uses are judged.
	oppositions func() map[*use][]opposition
}

func indexUses(uses []*use) *useIndex {
	return &useIndex{
		all:         uses,
		oppositions: sync.OnceValue(func() map[*use][]opposition { return oppositionsAmong(uses) }),
		byRef:       indexOf(uses, func(u *use) []string { return []string{u.ref()} }),
		byStart:     indexOf(uses, func(u *use) []string { return append(u.noun.starts(), u.noun.id()) }),
		byEnd:       indexOf(uses, func(u *use) []string { return u.noun.ends() }),
		byArg:       indexOf(uses, (*use).mayName),
	}
}

func (u *use) mayName() (ids []string) {
	for _, p := range u.params {
		ids = append(ids, p.mayName()...)
	}
	return ids
}

// about returns the uses whose noun starts with that of one of these.
func (ix *useIndex) about(uses ...*use) []*use { return under(ix.all, ix.byStart, nounIDs(uses)...) }

// namedBy returns the uses of whose noun p may be the key.
func (ix *useIndex) namedBy(p *param) []*use { return under(ix.all, ix.byEnd, p.mayName()...) }

// naming returns the uses that may take the key of an n.
func (ix *useIndex) naming(n noun) []*use { return under(ix.all, ix.byArg, n.ends()...) }

func nounIDs(uses []*use) (ids []string) {
	for _, u := range uses {
		ids = appendNew(ids, u.noun.id())
	}
	return ids
}
