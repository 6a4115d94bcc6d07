package sqltext

func (p *parser) insert(c *cursor) (*Change, error) {
	change := &Change{Verb: Insert, Replaces: c.cut(1)[0].is("replace")}
	conflictClause(c, change)
	if !c.take("into") || !p.target(c, change) || !p.columns(c, change) {
		return nil, unknownForm(Insert)
	}
	if c.take("overriding", "user", "value") {
		return nil, unknownForm(Insert)
	}
	c.take("overriding", "system", "value")
	source := c.cut(c.find(func(i int) bool {
		return c.at(i).is("returning") || c.at(i).is("on") && c.at(i+1).is("conflict", "duplicate")
	}))
	if !p.source(&cursor{source}, change) || !p.upsert(c, change) {
		return nil, unknownForm(Insert)
	}
	return change, nil
}

func (p *parser) columns(c *cursor, change *Change) bool {
	if !c.at(0).is("(") || c.at(1).is("select", "with", "values") {
		return true
	}
	var ok bool
	change.Columns, ok = p.names(c)
	return ok
}

// names reads a list of plain names in parentheses.
func (p *parser) names(c *cursor) (names []string, ok bool) {
	group, ok := c.group()
	for _, name := range group.list() {
		if len(name) != 1 || !name[0].isName() {
			return nil, false
		}
		names = append(names, p.nameOf(name[0]))
	}
	return names, ok
}

// source reads what gives an insert its rows.
func (p *parser) source(c *cursor, change *Change) bool {
	whole := c.tokens
	switch {
	case c.take("default", "values"):
		change.Rows = [][]Expr{nil}
		return true
	case c.take("set"):
		ok := p.assignments(c.tokens, change)
		change.Rows = [][]Expr{nil}
		for _, set := range change.Sets {
			change.Columns, change.Rows[0] = append(change.Columns, set.Column), append(change.Rows[0], set.Value)
		}
		change.Sets = nil
		return ok
	case c.take("values"), c.take("value"):
		if p.rows(c, change) {
			return true
		}
		change.Rows = nil
	}
	if !whole.at(0).is("select", "with", "values", "table", "(") {
		return false
	}
	query := p.expr(whole)
	if with := p.withText(&query); with != "" {
		query.Text = with + "SELECT * FROM (" + query.Text + ") AS given"
	}
	change.Query = &query
	return true
}

func (p *parser) rows(c *cursor, change *Change) bool {
	for more := true; more; more = c.take(",") {
		values, ok := c.group()
		if !ok {
			return false
		}
		var row []Expr
		for _, v := range values.list() {
			row = append(row, p.expr(v))
		}
		change.Rows = append(change.Rows, row)
	}
	return len(c.tokens) == 0 || c.at(0).is("as")
}

// upsert reads what follows an insert's rows.
func (p *parser) upsert(c *cursor, change *Change) bool {
	for c.take("on") {
		var target []string
		if c.take("conflict") {
			target, _ = p.names(&cursor{c.until("do")})
		}
		switch {
		case c.take("do", "nothing"):
			change.Skips = true
		case c.take("do", "update", "set"), c.take("duplicate", "key", "update"):
			if change.Upserts {
				target = nil
			}
			change.Upserts, change.Conflict = true, target
			if !p.assignments(c.until("where", "returning", "on"), change) {
				return false
			}
			p.expr(c.until("returning", "on"))
		default:
			return false
		}
	}
	p.expr(c.tokens)
	return len(c.tokens) == 0 || c.at(0).is("returning")
}
