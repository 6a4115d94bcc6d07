package sqltext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Verb is what a statement does to rows.
type Verb string

// The verbs.
const (
	Insert Verb = "insert"
	Update Verb = "update"
	Delete Verb = "delete"
)

// A Script is what the statements of one text may change.
type Script struct {
	Changes []*Change
	// Opaque names each thing that it does besides, such as "DROP TABLE".
	Opaque []string
}

// A Change is one statement that writes to the rows of one table.
type Change struct {
	Verb  Verb
	Table []string // its name, after that of its schema if given

	// Where selects the rows of an update or a delete. It may select more than a LIMIT lets change.
	Where Filter
	Sets  []Assignment // of an update, or of an insert that meets a row

	Columns []string // those that an insert names
	Rows    [][]Expr // its VALUES
	Query   *Expr    // or the query that gives them

	// Conflict holds the only columns by which an upsert meets rows, if it names them.
	Conflict []string

	Upserts  bool // an insert updates the rows that it meets
	Skips    bool // it leaves out the rows that meet one
	Replaces bool // the rows that it meets are deleted
}

// An Assignment gives a column a value.
type Assignment struct {
	Column string
	Value  Expr
}

// A Filter is the part of a statement that chooses rows.
type Filter struct {
	With  string // the WITH clause that it may refer to, or ""
	Alias string // its own name for the table, quoted, or ""
	// Expr is the condition, which is empty for every row. What it reads includes the WITH clause.
	Expr
	Limited bool
	Joins   bool // other tables are joined to it, which its assignments may refer to
}

// An Expr is an expression or a query. Unless it Varies, it is safe to evaluate in a read.
type Expr struct {
	Text string
	// Later is the Text as it will be a little later, if it reads the clock, and else "".
	Later string
	// Varies says that evaluating it beforehand would not tell its value, or might change something.
	Varies bool
	// Queries says that it reads from tables.
	Queries bool
	// Names holds, in lower case, every word and name in it.
	Names []string
}

// Fixed reports whether it has the same value whenever the data are the same.
func (e Expr) Fixed() bool { return !e.Varies && e.Later == "" }

// Mentions reports whether a column or a table of that name may be in it.
func (e Expr) Mentions(name string) bool { return slices.Contains(e.Names, lower(name)) }

// Parse says what a text may change, once its parameters have those values.
func (d Dialect) Parse(sql string, params Parameters) Script {
	p := &parser{dialect: d}
	all, err := params.bind(d, spellings[d].tokens(sql))
	switch {
	case err != nil:
		return Script{Opaque: []string{err.Error()}}
	case slices.ContainsFunc(all, func(t token) bool { return t.kind == unclosed }):
		return Script{Opaque: []string{"a quote or a comment that does not end"}}
	case slices.ContainsFunc(all, func(t token) bool { return t.kind == hidden }):
		return Script{Opaque: []string{"a comment that the database may run"}}
	}
	for _, statement := range withoutTransaction(all.statements()) {
		p.with, p.written = nil, nil
		if err := p.statement(statement); err != nil {
			p.opaque(err.Error())
		}
		if statement.opensBody() {
			break // what follows is run later, if ever
		}
	}
	return p.Script
}

// withoutTransaction drops a BEGIN and a COMMIT that enclose all the rest.
func withoutTransaction(statements []tokens) []tokens {
	if len(statements) < 2 {
		return statements
	}
	only := func(statement tokens, keys ...string) bool {
		return !slices.ContainsFunc(statement, func(t token) bool { return !t.is(keys...) })
	}
	last := len(statements) - 1
	begins := only(statements[0], "begin", "start", "transaction", "work", "immediate", "deferred", "exclusive")
	if begins && only(statements[last], "commit", "end", "transaction", "work") {
		return statements[1:last]
	}
	return statements
}

// opensBody reports whether the statement defines something that holds statements.
func (all tokens) opensBody() bool { return all.at(0).is("create") && all.index("begin") < len(all) }

type parser struct {
	Script
	dialect Dialect
	with    []tokens // the queries of the statement's WITH clause that only read
	written []string // the names of the others, whose rows cannot be known beforehand
}

func (p *parser) opaque(what string) {
	if !slices.Contains(p.Opaque, what) {
		p.Opaque = append(p.Opaque, what)
	}
}

func (p *parser) statement(all tokens) error {
	if all.judge() == Reads {
		return nil
	}
	if !all.balanced() {
		return errors.New("parentheses that do not pair")
	}
	c := &cursor{tokens: all}
	if c.take("with") {
		if err := p.withClause(c); err != nil {
			return err
		}
	}
	return p.body(c)
}

func (p *parser) body(c *cursor) error {
	var change *Change
	var err error
	switch first := c.at(0); first.key {
	case "insert", "replace":
		change, err = p.insert(c)
	case "update":
		change, err = p.update(c)
	case "delete":
		change, err = p.delete(c)
	case "truncate":
		change, err = p.truncate(c)
	case "merge":
		return p.merge(c)
	case "select", "values", "table", "(":
		if c.index("into") < len(c.tokens) {
			return errors.New("SELECT INTO")
		}
		p.expr(c.tokens)
		return nil
	case "create", "alter", "drop":
		return errors.New(strings.ToUpper(c.tokens[:min(2, len(c.tokens))].String()))
	default:
		return fmt.Errorf("%.40s", strings.ToUpper(first.text))
	}
	if err == nil {
		p.Changes = append(p.Changes, change)
	}
	return err
}

func (p *parser) withClause(c *cursor) error {
	recursive := c.take("recursive")
	for more := true; more; more = c.take(",") {
		whole, name := c.tokens, c.at(0)
		c.until("as")
		c.until("(")
		query, ok := c.group()
		if !ok || !name.isName() {
			return errors.New("a WITH clause of an unknown form")
		}
		if !query.at(0).is("insert", "update", "delete", "merge") {
			p.expr(query)
			p.with = append(p.with, whole[:len(whole)-len(c.tokens)])
			continue
		}
		if err := p.body(&cursor{tokens: query}); err != nil {
			return err
		}
		p.written = append(p.written, lower(name.name()))
	}
	if recursive && len(p.with) > 0 {
		p.with[0] = slices.Concat(spellings[p.dialect].tokens("RECURSIVE"), spaced(p.with[0]))
	}
	return nil
}

// nameOf returns a name as the database's catalog holds it, where its case counts.
func (p *parser) nameOf(t token) string {
	if t.kind == word && p.dialect == Postgres {
		return t.key
	}
	return t.name()
}

// target reads the table of a statement, and its alias.
func (p *parser) target(c *cursor, change *Change) bool {
	for more := true; more; more = c.take(".") {
		if !c.at(0).isName() {
			return false
		}
		change.Table = append(change.Table, p.nameOf(c.cut(1)[0]))
	}
	if c.take("as") || change.Verb != Insert {
		if next := c.at(0); next.isName() && !afterTarget[next.key] {
			change.Where.Alias = p.dialect.Name(p.nameOf(c.cut(1)[0]))
		}
	}
	return len(change.Table) <= 2
}

var afterTarget = setOf("set where using returning order limit join inner left right cross natural straight_join indexed not restart continue cascade restrict")

func unknownForm(verb Verb) error {
	return fmt.Errorf("a form of %s that mcpdelta does not know", strings.ToUpper(string(verb)))
}

// conflictClause reads what a statement does when it meets a row.
func conflictClause(c *cursor, change *Change) {
	switch {
	case c.take("or", "replace"):
		change.Replaces = true
	case c.take("or", "ignore"), c.take("ignore"):
		change.Skips = true
	case c.take("or", "abort"), c.take("or", "fail"), c.take("or", "rollback"):
	}
}

func (p *parser) update(c *cursor) (*Change, error) {
	change := &Change{Verb: Update}
	c.take("update")
	conflictClause(c, change)
	c.take("only")
	if !p.target(c, change) || !c.take("set") {
		return nil, unknownForm(Update)
	}
	end := c.find(func(i int) bool {
		joins := c.at(i).is("from") && !c.at(i-1).is("distinct")
		return joins || c.at(i).is("where", "returning", "order", "limit")
	})
	if !p.assignments(c.cut(end), change) || !p.filter(c, "from", change) {
		return nil, unknownForm(Update)
	}
	return change, nil
}

func (p *parser) delete(c *cursor) (*Change, error) {
	change := &Change{Verb: Delete}
	from := c.take("delete", "from")
	c.take("only")
	if !from || !p.target(c, change) || !p.filter(c, "using", change) {
		return nil, unknownForm(Delete)
	}
	if change.Where.Joins && p.dialect == MySQL {
		return nil, unknownForm(Delete) // there USING names the table again
	}
	return change, nil
}

func (p *parser) truncate(c *cursor) (*Change, error) {
	change := &Change{Verb: Delete}
	c.take("truncate")
	c.take("table")
	if !p.target(c, change) || len(c.tokens) > 0 {
		return nil, errors.New("TRUNCATE")
	}
	return change, nil
}

func (p *parser) assignments(all tokens, change *Change) bool {
	for _, item := range all.list() {
		equals := item.index("=")
		if equals == 0 || equals >= len(item)-1 {
			return false
		}
		left, value := item[:equals], p.expr(item[equals+1:])
		columns := []tokens{left}
		if inner, several := (&cursor{left}).group(); several {
			columns = inner.list()
		}
		for _, column := range columns {
			if p.dialect == MySQL && column.at(1).is(".") {
				column = column[2:]
			}
			if !column.at(0).isName() {
				return false
			}
			// Several columns at once, or a part of one, do not get the value as it stands.
			value.Varies = value.Varies || left[0].is("(") || len(column) > 1
			change.Sets = append(change.Sets, Assignment{p.nameOf(column[0]), value})
		}
	}
	return true
}

// filter reads the end of an update or a delete. The word join starts its other tables.
func (p *parser) filter(c *cursor, join string, change *Change) bool {
	var joined, condition tokens
	if c.take(join) {
		joined = c.until("where", "returning", "order", "limit")
	}
	if c.take("where") {
		condition = c.until("returning", "order", "limit")
		if len(condition) == 0 || condition.at(0).is("current") && condition.at(1).is("of") {
			return false
		}
	}
	if len(c.tokens) > 0 && !c.at(0).is("returning", "order", "limit") {
		return false
	}
	p.expr(c.tokens)
	where := &change.Where
	where.Limited, where.Joins = c.index("limit") < len(c.tokens), joined != nil
	if where.Joins && condition != nil {
		joined = slices.Concat(joined, p.lex(" WHERE"), spaced(condition))
	}
	if where.Joins {
		condition = slices.Concat(p.lex("EXISTS (SELECT 1 FROM"), spaced(joined), p.lex(")"))
	}
	where.Expr = p.expr(condition)
	where.With = p.withText(&where.Expr)
	return true
}

func (p *parser) lex(sql string) tokens { return spellings[p.dialect].tokens(sql) }

func spaced(all tokens) tokens {
	all = slices.Clone(all)
	if len(all) > 0 {
		all[0].spaced = true
	}
	return all
}

// withText returns the WITH clause, and adds what that reads to an expression that may refer to it.
func (p *parser) withText(e *Expr) string {
	if len(p.with) == 0 {
		return ""
	}
	texts := make([]string, len(p.with))
	for i, query := range p.with {
		texts[i] = query.String()
		inner := p.describe(query[query.index("as"):])
		e.Varies = e.Varies || !inner.Fixed()
		e.Names = append(e.Names, inner.Names...)
	}
	return "WITH " + strings.Join(texts, ", ") + " "
}
