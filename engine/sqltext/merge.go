package sqltext

import (
	"errors"
	"slices"
)

var errMerge = errors.New("a form of MERGE that mcpdelta does not know")

// merge reads each action of a MERGE as the plain statement that reaches at least the same rows.
func (p *parser) merge(c *cursor) error {
	if !c.take("merge", "into") {
		return errMerge
	}
	beginsAction := func(i int) bool {
		return c.at(i).is("when") && (c.at(i+1).is("matched") || c.at(i+1).is("not") && c.at(i+2).is("matched"))
	}
	statement := &cursor{c.until("returning")}
	p.expr(c.tokens)
	c = statement
	target := c.until("using")
	if !c.take("using") {
		return errMerge
	}
	joined := &cursor{c.cut(c.find(beginsAction))}
	isLastOn := func(i int) bool {
		rest := joined.tokens[i+1:]
		return joined.at(i).is("on") && rest.index("on") == len(rest)
	}
	m := merging{parser: p, target: target, source: joined.cut(joined.find(isLastOn))}
	if !joined.take("on") {
		return errMerge
	}
	m.on = joined.tokens
	for c.take("when") {
		if err := m.action(&cursor{c.cut(c.find(beginsAction))}); err != nil {
			return err
		}
	}
	return nil
}

type merging struct {
	*parser
	target, source, on tokens
}

// action reads what follows a WHEN.
func (m merging) action(c *cursor) error {
	matched, bySource := c.take("matched"), c.take("not", "matched", "by", "source")
	m.expr(c.cut(c.find(func(i int) bool { return c.at(i).is("then") && c.at(i+1).is("update", "delete", "insert", "do") })))
	words := func(text string) tokens { return spaced(spellings[m.dialect].tokens(text)) }
	joined := func(by string) tokens {
		return slices.Concat(words(by), spaced(m.source), words("WHERE"), spaced(m.on))
	}
	var plain tokens
	switch {
	case c.take("then", "do", "nothing"):
		return nil
	case bySource && c.take("then", "update"):
		plain = slices.Concat(words("UPDATE"), m.target, c.tokens)
	case bySource && c.take("then", "delete"):
		plain = slices.Concat(words("DELETE FROM"), m.target)
	case matched && c.take("then", "update"):
		plain = slices.Concat(words("UPDATE"), m.target, c.tokens, joined("FROM"))
	case matched && c.take("then", "delete"):
		plain = slices.Concat(words("DELETE FROM"), m.target, joined("USING"))
	case c.take("then", "insert"):
		columns := c.until("values")
		c.take("values")
		values, ok := c.group()
		table := &Change{Verb: Update}
		if !ok || !m.parser.target(&cursor{m.target}, table) {
			return errMerge
		}
		plain = slices.Concat(words("INSERT INTO "+m.dialect.Name(table.Table...)), columns, words("SELECT"), spaced(values), words("FROM"), spaced(m.source))
	default:
		return errMerge
	}
	if err := m.body(&cursor{plain}); err != nil {
		return errMerge
	}
	m.Changes[len(m.Changes)-1].Skips = true
	return nil
}
