package catalog

import (
	"slices"
	"strconv"
	"strings"

	"mcpdelta/engine/value"
)

// name gives each draft its name in programs. A top-level name is not that of
// a tool, which a program reaches in the same way.
func name(drafts []*draft, tools []*Tool) {
	taken := wordSet{}
	for _, t := range tools {
		taken[CodeName(t.Name)] = true
	}
	for _, d := range drafts {
		taken[d.noun.String()+" "] = true
	}
	for _, d := range drafts {
		d.name = d.noun.String()
		if short := d.shortNoun().String(); !taken[short] && !taken[short+" "] {
			d.name = short
		}
		if d.name == "" {
			d.name = d.nameFromKey()
		}
		d.name = CodeName(d.name)
		for base, n := d.name, 1; taken[d.name]; n++ {
			d.name = base + "_object" + strings.TrimPrefix(strconv.Itoa(n), "1")
		}
		taken[d.name] = true
		d.nameLines()
	}
}

func (d *draft) nameLines() {
	for _, lines := range d.lines {
		lines.name = lines.noun.String()
		lines.nameLines()
	}
}

// shortNoun drops the leading words that only group the server's tools: the
// descriptions of issue_label__create and its like speak of labels alone.
func (d *draft) shortNoun() noun {
	var text strings.Builder
	for _, u := range d.uses {
		text.WriteString(value.Fold(firstSentence(u.tool.Description)))
	}
	n := d.noun
	for len(n) > 1 && strings.Contains(text.String(), n.head()) && !strings.Contains(text.String(), n[0]+n[1]) {
		n = n[1:]
	}
	return n
}

// nameFromKey names the objects of a server whose tools are bare verbs.
func (d *draft) nameFromKey() string {
	for _, u := range d.uses {
		if key, kind := u.key(); key != nil && kind == byCode {
			return key.words.String()
		}
	}
	return "item"
}

// relate finds, for each collection, the fields of the others that may hold its key.
func relate(collections []*Collection) {
	for _, target := range collections {
		if len(target.Key) != 1 {
			continue
		}
		n := nounOf(split(target.Name))
		for _, c := range collections {
			for _, f := range appendNew(c.Parts(), c.Fields...) {
				if f != target.Key[0] && holdsKey(f, n, c == target) {
					target.Referrers = append(target.Referrers, Reference{Collection: c.Name, Field: f.Name})
				}
			}
		}
	}
}

// holdsKey reports whether f's name or description says that it holds the key of an n.
func holdsKey(f *Field, n noun, sibling bool) bool {
	p := newParam(f.Name, nil, f.Schema, false)
	own := stem(p.words)
	if !p.scalar() && !p.scalars() || f.Schema.Enum() != nil {
		return false
	}
	if sibling {
		return len(own) > 0 && own[0] == "parent" && (len(own) == 1 || own.head() == n.head())
	}
	if p.names(n).words > 0 || n.within(own) && (p.kind() != 0 || containers[own.head()]) {
		return true
	}
	words := nounOf(fillers.without(split(firstSentence(f.Schema.Description()))))
	for i, word := range words {
		if keyWords[word] != 0 && slices.Equal(words[i+1:min(i+2, len(words))], noun{"of"}) {
			if _, ok := words[i+2:].after(n); ok {
				return true
			}
		}
	}
	return false
}
