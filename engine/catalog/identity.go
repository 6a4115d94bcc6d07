package catalog

import (
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// A part is one piece of an object's address: of its scope, its key, or a parent's.
type part struct {
	*Field
	level int
	// of is the noun that it is the whole key of; nil for a scope, or one part of several.
	of    noun
	isKey bool
	kind  keyKind
	spelt []string // how the tools spell it, folded
}

func newPart(p *param, level int) *part {
	name := p.name
	if p.scalars() {
		if name = strings.TrimSuffix(name, "s"); strings.HasSuffix(name, "ie") && !strings.HasSuffix(p.words.head(), "ie") {
			name = strings.TrimSuffix(name, "ie") + "y"
		}
	}
	return &part{Field: &Field{Name: name, Schema: p.one()}, level: level, kind: p.kind(), spelt: []string{p.fold}}
}

// among returns the argument that takes this part, or nil.
func (pt *part) among(params []*param) *param {
	if pt.of != nil {
		if p, _ := keyAmong(params, pt.of, pt.kind); p != nil {
			return p
		}
	}
	if p := find(params, func(p *param) bool { return slices.Contains(pt.spelt, p.fold) }); p != nil || pt.isKey {
		return p
	}
	return find(params, func(p *param) bool { return p.scalar() && sameScope(p, pt) })
}

// sameScope reports whether p is another spelling of a scope part: project for project_id, ref for branch.
func sameScope(p *param, pt *part) bool {
	own := stem(nounOf(split(pt.Name))).id()
	if own == "branch" && p.fold == "ref" || own == "ref" && stem(p.words).id() == "branch" {
		return true
	}
	return own != "" && stem(p.words).id() == own && (p.kind() == 0 || pt.kind == 0 || p.kind()&pt.kind != 0)
}

// findKey works out the key from the uses that act on one object. The writes
// speak first, since a key that only a get takes changes nothing.
func (b *builder) findKey() []*part {
	if b.d.key != nil {
		return b.namedParts(b.d.key, true)
	}
	for _, roles := range [][]role{{updateRole, upsertRole}, {deleteRole}, {getRole}} {
		for _, u := range b.d.with(roles...) {
			if key := b.keyOf(u); key != nil {
				return key
			}
		}
	}
	if b.level > 0 {
		return nil
	}
	return b.presumedKey()
}

// own returns u's arguments, less those that address a parent.
func (b *builder) own(u *use) []*param {
	params := slices.Clone(u.params)
	for _, pt := range slices.Backward(b.above) {
		candidates := params
		if key, _ := keyAmong(params, b.nounFor(u), byAny); key != nil && !key.scalars() && b.d.roleOf(u) != createRole {
			candidates = without(params, key)
		}
		params = without(params, pt.among(candidates))
	}
	return params
}

func without(params []*param, p *param) []*param {
	return filter(params, func(other *param) bool { return other != p })
}

// nounFor returns the noun by which u's arguments name the object.
func (b *builder) nounFor(u *use) noun {
	if _, borrowed := b.d.borrowed[u]; borrowed || b.d.noun.is(u.noun) || !b.d.noun.within(u.noun) {
		return b.d.noun
	}
	return u.noun
}

func (b *builder) keyOf(u *use) []*part {
	params := b.own(u)
	if p, kind := keyAmong(params, b.nounFor(u), byAny); p != nil && (p.required || kind&given != 0 || !slices.ContainsFunc(params, isRequired)) {
		return b.wholeKey(p, kind, b.nounFor(u))
	}
	// What is left is a key under another noun, or several arguments together.
	lists := b.d.with(listRole)
	rest := filter(params, func(p *param) bool {
		return p.required && p.scalar() && !noteArgs[p.fold] && !versionArgs[p.fold] && (lists == nil || lists[0].param(p.name) == nil)
	})
	if r := b.d.roleOf(u); r != deleteRole && r != getRole || len(rest) == 0 {
		return nil
	}
	creates := b.d.with(createRole)
	chosen := creates != nil && !slices.ContainsFunc(rest, func(p *param) bool { return creates[0].param(p.name) == nil })
	switch last := rest[len(rest)-1]; {
	case chosen && (len(rest) == 1 || b.d.roleOf(u) == deleteRole):
		for i, p := range rest {
			rest[i] = creates[0].param(p.name) // the create describes it best
		}
		return b.keyParts(rest...)
	case singletons[b.d.noun.head()] && last.points():
		return b.keyParts(last)
	case last.kind() != 0 && !b.belongsElsewhere(last):
		return b.wholeKey(last, last.kind(), b.d.noun)
	}
	return nil
}

// keyParts returns a key whose parts go by their exact names.
func (b *builder) keyParts(params ...*param) []*part {
	key := make([]*part, len(params))
	for i, p := range params {
		key[i] = newPart(p, b.level)
		key[i].isKey = true
	}
	return key
}

func isRequired(p *param) bool { return p.required }

// belongsElsewhere reports whether p is the key of something that has tools of its own.
func (b *builder) belongsElsewhere(p *param) bool {
	return containers[stem(p.words).head()] || slices.ContainsFunc(b.all, func(u *use) bool {
		return !slices.Contains(b.d.uses, u) && u.role() == getRole && p.names(u.noun).words > 0
	})
}

func (b *builder) wholeKey(p *param, kind keyKind, n noun) []*part {
	key := newPart(p, b.level)
	key.of, key.isKey, key.kind = n, true, kind
	if n == nil {
		key.of = noun{}
	}
	// People know the key by the name that the create gives it, or else the get.
	for _, u := range slices.Concat(b.d.with(createRole), b.d.with(getRole)) {
		named := key.among(b.own(u))
		if b.d.roleOf(u) == createRole {
			named = key.chosenIn(b.own(u))
		}
		if named != nil {
			key.Name, key.spelt = newPart(named, 0).Name, appendNew(key.spelt, named.fold)
			break
		}
	}
	return []*part{key}
}

// chosenIn returns the argument by which a create chooses this key part, or nil.
func (pt *part) chosenIn(params []*param) *param {
	return find(params, func(p *param) bool {
		if !p.scalar() || !p.required && pt.kind != byAny && pt.kind&given != 0 {
			return false
		}
		if slices.Contains(pt.spelt, p.fold) {
			return true
		}
		// In add_comment {comment}, the noun alone is the text, and not the id.
		kind := p.names(pt.of).kind
		return pt.of != nil && kind&pt.kind != 0 && (kind != byAny || pt.kind&^(byName|byPath) == 0) && (pt.kind != byAny || kind == byName && p.required)
	})
}

// presumedKey finds a key for objects that can only be listed and created: the
// one that other tools point at them by, the name of a kind whose names are unique, or id.
func (b *builder) presumedKey() []*part {
	for _, u := range b.all {
		for _, p := range u.params {
			if named := p.names(b.d.noun); named.words > 0 && named.kind != byAny && named.kind&(given|byCode) != 0 && p.scalar() {
				return b.wholeKey(p, named.kind, b.d.noun)
			}
		}
	}
	for _, u := range b.d.with(createRole) {
		if p, kind := keyAmong(u.required(), b.d.noun, byName|byPath|byCode); p != nil && (kind&(byPath|byCode) == kind || containers[b.d.noun.head()] || plainNouns[b.d.noun.head()]) {
			return b.wholeKey(p, kind, b.d.noun)
		}
	}
	return b.wholeKey(newParam("id", nil, NewSchema(value.Of("type", []string{"string", "number"})), true), byID, b.d.noun)
}

// namedParts returns the parts that the config names.
func (b *builder) namedParts(names []string, isKey bool) []*part {
	var parts []*part
	for _, name := range names {
		p := newParam(name, nil, nil, true)
		for _, u := range b.d.uses {
			if taken := u.param(name); taken != nil {
				p.schema = taken.one()
			}
		}
		pt := newPart(p, b.level)
		if pt.isKey = isKey; isKey && len(names) == 1 {
			if pt.of = b.d.noun; pt.kind == 0 {
				pt.kind = byAny
			}
		}
		parts = append(parts, pt)
	}
	return parts
}

// findScope returns what it takes, beside the key, to reach a top-level object.
func (b *builder) findScope() []*part {
	if b.d.scope != nil {
		return b.namedParts(b.d.scope, false)
	}
	var reach []*use // the likeliest use in each role that reaches objects that exist
	for _, roles := range [][]role{{getRole}, {listRole}, {updateRole, upsertRole}, {deleteRole}} {
		if u := find(b.d.with(roles...), func(u *use) bool { return roles[0] == listRole || b.keyed(u) }); u != nil {
			reach = append(reach, u)
		}
	}
	var scope []*part
	for i, u := range reach {
		if i > 0 && b.d.roleOf(u) == listRole {
			continue // with a get, a list's own demands are only a query
		}
		params := u.params
		for _, pt := range slices.Concat(b.key, scope) {
			if !pt.isKey || b.d.roleOf(u) != listRole || u.param(pt.Name) != nil {
				params = without(params, pt.among(params))
			}
		}
		for _, p := range params {
			if pt := newPart(p, 0); p.scalar() && fieldNamed(fieldsOf(slices.Concat(b.key, scope)), pt.Name) == nil && b.scopes(p, pt, u, reach) {
				scope = append(scope, pt)
			}
		}
	}
	return scope
}

func (b *builder) keyed(u *use) bool {
	return !slices.ContainsFunc(b.key, func(pt *part) bool { return pt.among(u.params) == nil })
}

// scopes reports whether p, an argument of u, says where the object lives.
func (b *builder) scopes(p *param, pt *part, u *use, reach []*use) bool {
	var taken, needed int
	for _, other := range reach {
		if again := pt.among(other.params); other != u && again != nil && again.scalar() {
			taken++
			needed += count(again.required && (b.d.roleOf(other) != listRole || u == reach[0]))
		}
	}
	if !p.required {
		return u == reach[0] && p.points() && b.scopesUnsaid(p, pt, taken == len(reach)-1 && len(reach) > 2)
	}
	if u == reach[0] {
		return p.points() || needed > 0 && !noteArgs[p.fold]
	}
	return p.points() && !versionArgs[p.fold] && pt.among(reach[0].params) != nil && b.d.roleOf(reach[0]) == getRole ||
		p.points() && needed > 0 || containers[stem(p.words).head()] && b.d.roleOf(u) == deleteRole
}

// scopesUnsaid is scopes for an argument that the reader leaves optional.
// everywhere says that all the other uses take it too.
func (b *builder) scopesUnsaid(p *param, pt *part, everywhere bool) bool {
	requiredBy := func(r role) bool {
		uses := b.d.with(r)
		return uses != nil && pt.among(uses[0].required()) != nil
	}
	of, text := stem(p.words), p.schema.Description()
	container := len(of) == 1 && containers[of[0]] && of[0] != "branch"
	if creates := b.d.with(createRole); !b.d.has(getRole) {
		// Left out, the list would look for a new object in some default place.
		return creates != nil && pt.among(creates[0].params) != nil && (container && (p.schema.Default() != nil || mentions(text, "default", "active", "current")) || requiredBy(createRole) && b.d.with(updateRole, deleteRole) == nil)
	}
	if requiredBy(listRole) || requiredBy(createRole) && p.kind()&given != 0 && b.key[0].kind&given == 0 {
		return true
	}
	// Some servers ask for it when it is left out, or guess it.
	return everywhere && container && p.schema.Default() == nil && text != "" && !mentions(text, "default", "optional", "filter", "required when")
}

// aliases returns the names under which answers are likely to hold the part.
// chosen says that the caller picks its value.
func (pt *part) aliases(chosen bool) []string {
	words := split(pt.Name)
	var names []string
	for _, word := range slices.Backward(words) {
		if keyWords[singular(word)] != 0 && pt.of != nil {
			names = append(names, singular(word))
		}
	}
	switch {
	case pt.kind == byAny || pt.kind == 0 && !pt.isKey:
		names = append(names, pt.Name+"Id")
		if pt.of != nil && chosen {
			names = append(names, "name", "key", "id")
		} else if pt.of != nil {
			names = append(names, "id", "name")
		}
	case pt.of == nil:
	case pt.kind == byNumber:
		names = append(names, "number", "iid")
	case pt.kind&byID != 0:
		names = append(names, "id", pt.of.head()+"Id", "uuid")
	}
	return names
}
