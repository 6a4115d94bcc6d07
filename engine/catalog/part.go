package catalog

import (
	"slices"
	"strings"
)

// A part is one piece of an object's address: of its scope, its key, or a parent's.
type part struct {
	*Field
	level int
	// of is the noun that it is the whole key of; nil for a scope, or one part of several.
	of    noun
	isKey bool
	// foreign marks a key that is named after some other noun: membership_id, for a user in a team.
	foreign bool
	kind    keyKind
	spelt   []string // how the tools spell it, folded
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

// chosenIn returns the argument by which a create chooses this key part, or nil.
func (pt *part) chosenIn(params []*param) *param {
	return find(params, func(p *param) bool {
		if !p.scalar() || !p.required && pt.kind != byAny && pt.kind&given != 0 {
			return false
		}
		if slices.Contains(pt.spelt, p.fold) {
			return true
		}
		switch kind := p.names(pt.of).kind; {
		case pt.of == nil || pt.foreign && pt.kind&given != 0:
			return false
		case pt.kind == byAny:
			return kind == byName && p.required
		case kind == byAny: // in add_comment {comment}, the noun alone is the text, and not the id
			return pt.kind&^(byName|byPath) == 0
		default:
			return kind&pt.kind != 0
		}
	})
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
