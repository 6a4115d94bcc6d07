package shortcuts

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"mcpdelta/engine/syntax"
	"mcpdelta/engine/value"
)

// This file keeps an input a piece of text where it takes the place of a value inside
// another language: SQL, a command, JSON, a URL's query, or the replacement of a pattern.

// guards holds the functions that a shortcut is given where it uses them.
var guards = map[string]string{
	// Databases disagree on what a backslash means, and nothing here says which one it is.
	"sqlText": `const sqlText = (text) => {
  if (text.includes("\\")) throw new Error(text + " holds a backslash, which SQL would not keep as it is");
  return text.replaceAll("'", "''");
};`,
	"plainWord": `const plainWord = (text) => {
  if (!/^[^\s'"\x60\\$;&|<>(){}[\]*?!#~=,-][^\s'"\x60\\$;&|<>(){}[\]*?!#~=,]*$/.test(text) || text.includes("--")) throw new Error(text + " must be one plain word here");
  return text;
};`,
	"plainText": `const plainText = (text) => {
  if (/['"\x60\\$\n]/.test(text)) throw new Error(text + " holds a quote, a backslash, a $ or a line break, which would be taken for code here");
  return text;
};`,
}

var (
	statement = regexp.MustCompile(`(?is)^\s*(select\s.*\sfrom\s|(insert|replace)\s+(or\s+\w+\s+)?into\s|update\s+\S+\s+(\w+\s+){0,2}set\s|delete\s+from\s|with\s.*\sas\s*\()`)
	urlQuery  = regexp.MustCompile(`^https?://\S*\?\S*$`)
	oneWord   = regexp.MustCompile(`^[\pL\pN_./][\pL\pN_./:@-]*$`)
)

// A setting is a string of the program in which inputs are put.
type setting struct {
	text    string // all of it, with a word for each expression of a template
	command bool   // it is given as a command
}

func settingOf(text string, parent ast.Node) setting {
	in := setting{text: text}
	if property, ok := parent.(*ast.PropertyKeyed); ok {
		key, _ := constant(property.Key)
		in.command = key == "command" || key == "cmd"
	}
	return in
}

// quoting returns the function that a value needs after the text before, or "".
// A value that was itself more than a word outside quotes was meant as code, and stays so.
func (in setting) quoting(before, example string) string {
	single, double := strings.Count(before, "'")%2 == 1, strings.Count(before, `"`)%2 == 1
	isSQL := statement.MatchString(in.text)
	switch {
	case isSQL && single && !strings.ContainsAny(example, `'\`):
		return "sqlText"
	case isSQL || in.command:
		return guardFor(example, single || double)
	case urlQuery.MatchString(before) && oneWord.MatchString(example):
		return "encodeURIComponent"
	case double && json.Valid([]byte(in.text)) && !strings.ContainsAny(example, `"\`):
		return "JSON.stringify"
	}
	return ""
}

func guardFor(example string, quoted bool) string {
	switch {
	case quoted && !strings.ContainsAny(example, "'\"`\\$\n"):
		return "plainText"
	case !quoted && oneWord.MatchString(example) && !strings.Contains(example, "--"):
		return "plainWord"
	}
	return ""
}

// splice returns the expression that puts a binding in a string, after the text before.
func (in setting) splice(before string, b *binding) string {
	example, isText := b.value.(string)
	if !isText || b.name == "" { // a number is safe anywhere, and a new object's key is escaped where it is filled in
		return b.expr
	}
	switch function := in.quoting(before, example); function {
	case "":
		return b.expr
	case "JSON.stringify":
		return "JSON.stringify(" + b.expr + ").slice(1, -1)"
	default:
		b.guards = append(b.guards, function)
		return function + "(" + b.expr + ")"
	}
}

// guardsOf returns the declarations of the functions that some bindings were put in.
func guardsOf(bindings []*binding) (declarations []string) {
	for _, b := range bindings {
		for _, name := range b.guards {
			if declaration := guards[name]; declaration != "" && !slices.Contains(declarations, declaration) {
				declarations = append(declarations, declaration)
			}
		}
	}
	return declarations
}

// verbatim returns expr, which takes the place of the literal n, as a function if n is what
// a pattern is replaced with. As a string, a $& or a $$ in it would stand for something else.
func verbatim(expr string, n, parent ast.Node) string {
	v, _ := literalValue(n)
	if method, _ := syntax.Method(parent); method != "replace" && method != "replaceAll" || strings.Contains(value.Text(v), "$") {
		return expr
	}
	if args := parent.(*ast.CallExpression).ArgumentList; len(args) == 2 && args[1] == n {
		return "() => " + expr
	}
	return expr
}
