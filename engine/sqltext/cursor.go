package sqltext

// A cursor is what is left of a statement.
type cursor struct{ tokens }

// take moves past those keys, if they come next.
func (c *cursor) take(keys ...string) bool {
	for i, key := range keys {
		if !c.at(i).is(key) {
			return false
		}
	}
	c.tokens = c.tokens[len(keys):]
	return true
}

func (c *cursor) cut(n int) tokens {
	taken := c.tokens[:n]
	c.tokens = c.tokens[n:]
	return taken
}

// until returns what comes before the first of some keys, or the rest.
func (c *cursor) until(keys ...string) tokens { return c.cut(c.index(keys...)) }

// group returns what the parentheses that come next hold.
func (c *cursor) group() (tokens, bool) {
	if !c.at(0).is("(") {
		return nil, false
	}
	end := c.closing(0)
	if end == len(c.tokens) {
		return nil, false
	}
	return c.cut(end + 1)[1:end], true
}
