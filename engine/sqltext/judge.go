package sqltext

import "slices"

// A Verdict is what a text is shown to do. A greater one is further from a read.
type Verdict int

// The verdicts.
const (
	Reads    Verdict = iota // it provably changes nothing
	Doubtful                // it is a query, but calls a function or takes a lock that may change something
	Unknown                 // it does not start as SQL does
	Writes
)

// Judge says what a text does. It Reads only if it does so however a database cuts it into tokens.
func Judge(sql string) Verdict {
	worst := Reads
	for _, s := range allSpellings {
		statements := s.tokens(sql).statements()
		if len(statements) == 0 {
			worst = max(worst, Unknown)
		}
		for _, statement := range statements {
			worst = max(worst, statement.judge())
		}
		if worst == Writes {
			break
		}
	}
	return worst
}

func (all tokens) judge() Verdict {
	switch first := all.at(0); {
	case first.kind == hidden:
		return Writes
	case first.is("select", "with", "values", "table", "("):
		return all.judgeQuery()
	case first.is("show"):
		return all.judgeShow()
	case first.is("explain", "describe", "desc"):
		return all.judgeExplain()
	case first.is("pragma"):
		return all.judgePragma()
	case writingWords[first.key], commands[first.key], first.is("replace", "do", "copy", "analyze", "load", "lock", "comment"):
		return Writes
	}
	return Unknown
}

// judgeQuery also judges a part of a statement.
func (all tokens) judgeQuery() Verdict {
	verdict := Reads
	for i, t := range all {
		switch {
		case t.kind == hidden:
			return Writes
		case all.locksAt(i), all.advancesAt(i):
			verdict = Doubtful
		case all.writesAt(i):
			return Writes
		case all.callsAt(i) && all.function(i) > varying:
			verdict = Doubtful
		}
	}
	return verdict
}

func (all tokens) locksAt(i int) bool {
	return all[i].is("update", "share") && all.at(i-1).is("for", "key")
}

// advancesAt reports whether a sequence is drawn from, or a variable set, without a call.
func (all tokens) advancesAt(i int) bool {
	switch all[i].key {
	case "nextval":
		return true
	case "next":
		return all.at(i+1).is("value") && all.at(i+2).is("for")
	}
	return all[i].is(":") && all.at(i+1).is("=")
}

func (all tokens) writesAt(i int) bool {
	t, before := all[i], all.at(i-1)
	switch {
	case before.is(".") && all.at(i-2).isName():
		return false
	case t.is("truncate", "insert") && all.at(i+1).is("("):
		return false // functions too
	case writingWords[t.key]:
		return true
	case t.is("set") && before.is("character"), t.is("use") && all.at(i+1).is("index", "key"):
		return false
	}
	// SQL Server needs no semicolon between two statements. Elsewhere these words are names.
	return commands[t.key] && !before.wantsOperand()
}

// wantsOperand reports whether a statement cannot end with the token.
func (t token) wantsOperand() bool {
	if t.kind == symbol {
		return !t.is(")", "]", "*")
	}
	return operandKeywords[t.key]
}

// callsAt reports whether the token is the name of a function that is called.
func (all tokens) callsAt(i int) bool {
	t, before := all[i], all.at(i-1)
	switch {
	case !all.at(i + 1).is("("):
		return false
	case t.kind == parameter: // it is none in a[1:f(x)]
		return true
	case !t.isName():
		return false
	case before.is("."):
		return true
	case operandKeywords[t.key], syntaxWords[t.key], before.is("as", "::"):
		return false
	case before.is(")"): // an alias with its columns, unless it follows DISTINCT ON (…) or the like
		return all.at(all.opening(i-1)-1).is("on", "top", "operator")
	}
	return !all.namesQueryAt(i)
}

// namesQueryAt reports whether "name (columns) AS (" starts at i.
func (all tokens) namesQueryAt(i int) bool {
	if !all.at(i-1).is("with", "recursive", ",") {
		return false
	}
	end := all.closing(i + 1)
	opens := all.at(end+2).is("(") && all.at(end+3).is("select", "values", "with")
	return all.at(end+1).is("as") && (opens || all.at(end+2).is("materialized", "not"))
}

// function returns the class of the function that is called at i.
func (all tokens) function(i int) class {
	if all.at(i-1).is(".") && !all.at(i-2).is("pg_catalog") {
		return unknownFunction
	}
	name := all[i].key
	if all[i].kind == quotedName {
		name = all[i].name()
	}
	if class, known := functions[name]; known {
		return class
	}
	return unknownFunction
}

func (all tokens) judgeShow() Verdict {
	if all.at(1).is("create") {
		return all[2:].judgeQuery()
	}
	return all.judgeQuery()
}

// judgeExplain takes a plan for a read, unless its statement is run too.
func (all tokens) judgeExplain() Verdict {
	start := all.index("select", "with", "values", "insert", "update", "delete")
	options, statement := all[1:start], all[start:]
	runs := slices.ContainsFunc(options, func(t token) bool { return t.is("analyze", "analyse") || t.kind == quotedName })
	if len(statement) == 0 || runs {
		return max(options.judgeOptions(), statement.judgeQuery())
	}
	// Planning may evaluate a function.
	return max(options.judgeOptions(), slices.DeleteFunc(slices.Clone(statement), token.isDML).judgePlanned())
}

func (all tokens) judgeOptions() Verdict {
	if slices.ContainsFunc(all, func(t token) bool { return t.kind == hidden || writingWords[t.key] }) {
		return Writes
	}
	return Reads
}

func (t token) isDML() bool { return t.is("insert", "update", "delete", "set") }

// judgePlanned judges a statement that is only planned, and has lost its verb.
func (all tokens) judgePlanned() Verdict {
	if all.at(0).is("into") {
		all = all[all.index("values", "select"):]
	}
	return all.judgeQuery()
}

func (all tokens) judgePragma() Verdict {
	rest := all[1:]
	if rest.at(1).is(".") {
		rest = rest[2:]
	}
	name := rest.at(0).key
	asks := len(rest) == 4 && rest[1].is("(") && rest[3].is(")")
	switch {
	case listingPragmas[name] && (asks || len(rest) == 1):
		return Reads
	case settingPragmas[name] && len(rest) == 1:
		return Reads
	}
	return Writes
}
