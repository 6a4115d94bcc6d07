package catalog

import (
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// This file derives rules for the state that no collection may cover: a link that one tool
// makes and its opposite removes, and a setting that one tool sets and another gets.

// DeriveRules returns those rules. Only names suggest them, so each call of one has to be seen to work.
func (c *Catalog) DeriveRules() (rules []*Rule) {
	names, done := wordSet{}, map[*use]bool{}
	add := func(on, off *use, word string) {
		if done[on] || on.runs() || on.outward() && off == nil || on.takesCode() {
			return
		}
		if rule := c.derive(on, off, word); rule != nil {
			for c.Collection(rule.Name) != nil || c.Tool(rule.Name) != nil || names[rule.Name] {
				rule.Name += "_entry"
			}
			rules, names[rule.Name], done[on] = append(rules, rule), true, true
		}
	}
	for _, pair := range c.all.oppositions() {
		add(pair.on, pair.off, pair.word)
	}
	for _, u := range c.all.all {
		if r := u.role(); r == updateRole || r == upsertRole {
			add(u, nil, "")
		}
	}
	return rules
}

// A deriving is a rule in the making.
type deriving struct {
	on, off, read *use
	key           []*param // of on
}

func (c *Catalog) derive(on, off *use, word string) *Rule {
	d := deriving{on: on, off: off}
	if off != nil {
		for _, p := range filter(off.required(), func(p *param) bool { return !p.confirms() }) {
			if d.key = append(d.key, counterpart(p, on)); counterpart(p, on) == nil {
				return nil
			}
		}
	}
	if d.read = d.bestRead(c.all, word); d.read == nil {
		return nil
	}
	d.completeKey()
	rule := &Rule{Name: on.noun.String(), Read: d.template(d.read), Put: d.template(on), Remove: d.template(off)}
	if word != "" && !plainOpposites[word] || rule.Name == "" {
		rule.Name = strings.Trim(strings.Join(filter(on.noun, func(w string) bool { return w != word }), "_")+"_"+word, "_")
	}
	for _, p := range d.key {
		if p.required {
			rule.Key = append(rule.Key, p.name)
		} else {
			rule.Optional = append(rule.Optional, p.name)
		}
	}
	changesHow := slices.ContainsFunc(on.params, func(p *param) bool { return slices.ContainsFunc(p.schema.Enum(), appends) })
	if rule.Name = CodeName(rule.Name); changesHow || off == nil && rule.Fields() == nil || rule.checkForm(nil) != nil {
		return nil
	}
	return rule
}

// counterpart returns the argument of u that takes the same thing as p, or nil.
func counterpart(p *param, u *use) *param {
	plain := filter(u.params, func(other *param) bool { return other.plain && p.plain })
	if same := find(plain, func(other *param) bool { return other.words.is(p.words) }); same != nil {
		return same
	}
	return find(plain, func(other *param) bool { // note_id, beside get_note {id}
		bare := len(stem(p.words)) == 0 || len(stem(other.words)) == 0
		return other.required && p.kind() != 0 && other.kind() == p.kind() && bare && u.param(p.name) == nil
	})
}

// bestRead returns the read that is likeliest to show what d.on sets, and that its arguments are enough for.
func (d *deriving) bestRead(all *useIndex, word string) (best *use) {
	var bestRank []int
	for _, u := range all.all {
		if !u.read || u.batch != nil || searchVerbs[u.verb] {
			continue
		}
		gist, same := u.gist(), u.noun.is(d.on.noun)
		named := word != "" && !plainOpposites[word] && slices.ContainsFunc(gist, func(w string) bool { return w == word || w == participle(word) || w == word+"er" })
		near := len(d.on.noun) > 0 && u.noun.head() == d.on.noun.head()
		ofOwner := getVerbs[u.verb] && u.required() != nil && len(u.required()) < len(d.key)
		switch {
		case d.off == nil && !(same && getVerbs[u.verb]):
		case d.off != nil && !named && !((same || near) && plainOpposites[word]) && !ofOwner:
		case slices.ContainsFunc(u.required(), func(p *param) bool { return !d.gives(p) }):
		default:
			if rank := []int{count(named), count(same), count(near), len(u.required())}; best == nil || slices.Compare(rank, bestRank) > 0 {
				best, bestRank = u, rank
			}
		}
	}
	return best
}

// gives reports whether a call of d.on, and one of d.off, holds what a read requires.
func (d *deriving) gives(p *param) bool {
	own := counterpart(p, d.on)
	return p.scalar() && own != nil && own.required && (d.off == nil || slices.Contains(d.key, own))
}

// completeKey adds to the key what the read takes to pick the state, and where the calls work.
func (d *deriving) completeKey() {
	for _, p := range d.read.params {
		own := counterpart(p, d.on)
		picks := p.required || p.kind() != 0 || p.points() || p.ambient
		if own != nil && picks && (d.off == nil || counterpart(p, d.off) != nil) {
			d.key = appendNew(d.key, own)
		}
	}
	if pair := d.on.required(); d.off == nil && len(pair) > 1 && d.on.param("value") != nil { // set_config {key, value}
		d.key = appendNew(d.key, filter(pair, func(p *param) bool { return p.scalar() && p.kind() != 0 })...)
	}
}

// template returns u's call with a hole for each part of the key that it takes, and in d.on for each field.
func (d *deriving) template(u *use) *Template {
	if u == nil {
		return nil
	}
	args, item := &value.Object{}, &value.Object{}
	if u.action != "" {
		args.Set(u.picker, u.action)
	}
	for _, p := range u.params {
		var v any
		switch own := counterpart(p, d.on); {
		case slices.Contains(d.key, own) && p.scalars():
			v = []any{"$" + own.name}
		case slices.Contains(d.key, own):
			v = "$" + own.name
		case u == d.on && (p.required || !p.steers() && !p.ambient):
			v = "$" + p.name
		case u == d.off && p.confirms():
			v = true
		default:
			continue
		}
		if p.inItem {
			item.SetAt(p.path, v)
		} else {
			args.SetAt(p.path, v)
		}
	}
	if u.batch != nil {
		args.SetAt(u.batch.path, []any{item})
	}
	return &Template{Tool: u.tool.Name, Args: args}
}

// Pages reports whether a tool takes an argument that limits or pages its answer.
func (c *Catalog) Pages(tool string) bool {
	return slices.ContainsFunc(c.Tool(tool).Input.Props(), func(name string) bool {
		fold := value.Fold(name)
		return limitArgs[fold] || pageArgs[fold] || cursorArgs[fold] || fold == "offset"
	})
}
