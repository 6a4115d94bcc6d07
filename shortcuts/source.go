package shortcuts

import (
	"cmp"
	"errors"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"
	"github.com/dop251/goja/token"
	"github.com/evanw/esbuild/pkg/api"

	"mcpdelta/engine/syntax"
	"mcpdelta/engine/value"
)

// A source is a parsed program, and the changes to make to its text. All that
// is not changed stays as its author wrote it.
type source struct {
	code    string
	body    *ast.BlockStatement
	patches []patch
}

type patch struct {
	start, end int
	text       string
}

// A program is the body of an async function.
const opening, closing = "async function program() {\n", "\n}"

// parseProgram reads JavaScript, or TypeScript, which loses its types and comments.
func parseProgram(code string) (*source, error) {
	if s, err := parseJavaScript(code); err == nil && !syntax.HasTypeArguments(code) {
		return s, nil
	}
	result := api.Transform(opening+code+closing, api.TransformOptions{Loader: api.LoaderTS, Target: api.ES2022, Charset: api.CharsetUTF8})
	if len(result.Errors) > 0 {
		return nil, errors.New(result.Errors[0].Text)
	}
	helpers, code, _ := strings.Cut(string(result.Code), opening)
	code = strings.TrimSuffix(code, closing+"\n")
	if !strings.Contains(code, "`") { // in a template, the indent is data
		code = strings.ReplaceAll(strings.TrimPrefix(code, "  "), "\n  ", "\n")
	}
	return parseJavaScript(helpers + code)
}

func parseJavaScript(code string) (*source, error) {
	tree, err := parser.ParseFile(nil, "", opening+code+closing, 0, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	if len(tree.Body) != 1 {
		return nil, errors.New("a closing bracket has no opening one")
	}
	return &source{code: code, body: tree.Body[0].(*ast.FunctionDeclaration).Function.Body}, nil
}

// offset turns a parser's position into one in the code.
func offset(at file.Idx) int { return int(at) - 1 - len(opening) }

func (s *source) replace(n ast.Node, text string) {
	s.patches = append(s.patches, patch{offset(n.Idx0()), offset(n.Idx1()), text})
}

// leadIn is what the parser leaves out of the start of an expression.
var leadIn = regexp.MustCompile(`(?:\(\s*|\bawait\b[ \t]*)*$`)

// prefix puts text before a statement that is an expression.
func (s *source) prefix(n ast.Node, text string) {
	at := leadIn.FindStringIndex(s.code[:offset(n.Idx0())])[0]
	s.patches = slices.Insert(s.patches, 0, patch{at, at, text})
}

// patched returns the code with its patches made.
func (s *source) patched() string {
	slices.SortStableFunc(s.patches, func(a, b patch) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	done := 0
	for _, p := range s.patches {
		out.WriteString(s.code[done:p.start] + p.text)
		done = p.end
	}
	return out.String() + s.code[done:]
}

// uses counts the places where a variable is named.
func (s *source) uses(name string) int { return len(syntax.Mentions(s.body, name)) }

func (s *source) rename(mention syntax.Mention, to string) {
	if mention.Short {
		to = mention.Name.String() + ": " + to
	}
	s.replace(mention.Identifier, to)
}

// unmuffled returns the program without the handlers that running it leaves out.
// Inside a function of its own they would count, and hide its failure.
func (s *source) unmuffled() (*source, error) {
	for _, call := range syntax.Mufflers(s.body) {
		start, end := offset(call.ArgumentList[len(call.ArgumentList)-1].Idx0()), offset(call.RightParenthesis)
		if len(call.ArgumentList) == 1 {
			start, end = strings.LastIndex(s.code[:offset(call.LeftParenthesis)], "."), end+1
		}
		s.patches = append(s.patches, patch{start, end, ""})
	}
	return parseJavaScript(s.patched())
}

// constant returns the value that an expression spells out, if it is all literals.
func constant(n ast.Node) (any, bool) {
	switch n := n.(type) {
	case *ast.StringLiteral:
		return n.Value.String(), true
	case *ast.BooleanLiteral:
		return n.Value, true
	case *ast.NullLiteral:
		return nil, true
	case *ast.NumberLiteral:
		if exact, ok := new(big.Int).SetString(strings.TrimSuffix(n.Literal, "n"), 0); ok {
			return value.Number(exact.String()), true
		}
		f, ok := n.Value.(float64)
		return value.Number(strconv.FormatFloat(f, 'g', -1, 64)), ok
	case *ast.UnaryExpression:
		if _, ok := n.Operand.(*ast.NumberLiteral); ok && n.Operator == token.MINUS {
			v, ok := constant(n.Operand)
			return "-" + v.(value.Number), ok
		}
	case *ast.ArrayLiteral:
		list := make([]any, len(n.Value))
		for i, item := range n.Value {
			var ok bool
			if list[i], ok = constant(item); !ok {
				return nil, false
			}
		}
		return list, true
	case *ast.ObjectLiteral:
		return constantObject(n)
	}
	return nil, false
}

func constantObject(n *ast.ObjectLiteral) (any, bool) {
	object := &value.Object{}
	for _, property := range n.Value {
		keyed, ok := property.(*ast.PropertyKeyed)
		if !ok {
			return nil, false
		}
		key, keyOK := constant(keyed.Key)
		v, ok := constant(keyed.Value)
		if !keyOK || !ok {
			return nil, false
		}
		object.Set(value.Text(key), v)
	}
	return object, true
}

// method returns the parts of a call such as tickets.ticket.get(…), or empty strings.
func method(n ast.Node) (connector, collection, verb string) {
	verb, on := syntax.Method(n)
	if dot, ok := on.(*ast.DotExpression); ok {
		if root, ok := dot.Left.(*ast.Identifier); ok {
			return root.Name.String(), dot.Identifier.Name.String(), verb
		}
	}
	return "", "", ""
}

// isFunction reports whether the program only gives a function, for the runner to call.
func (s *source) isFunction() bool {
	ending := syntax.Ending(s.body)
	name, named := ending.(*ast.Identifier)
	endsOnItsName := named && slices.Contains(syntax.Functions(s.body), name.Name.String())
	return syntax.IsFunction(ending) || endsOnItsName || syntax.Entry(s.body, "") != ""
}

// declares reports whether the program may have a variable of its own by that name.
func (s *source) declares(name string) bool {
	return slices.ContainsFunc(syntax.Mentions(s.body, name), func(mention syntax.Mention) bool {
		switch p := mention.Parent.(type) {
		case *ast.Binding:
			return p.Target == mention.Identifier
		case *ast.ParameterList, *ast.ObjectPattern, *ast.ArrayPattern, *ast.ForDeclaration, *ast.CatchStatement:
			return true
		}
		return false
	})
}

// needsCommit reports whether the changes so far must be made before this step
// runs. Where they need not, the steps stay one task, all or nothing: a step that
// only creates reads nothing, and one that gets an object finds it as edited.
func (s *source) needsCommit(connectors []string, findsSame func(collection string, key any) bool) bool {
	others := s.uses("world") + s.uses("recipes")
	for _, connector := range connectors {
		others += s.uses(connector)
	}
	syntax.Inspect(s.body, func(n, _ ast.Node) bool {
		connector, collection, verb := method(n)
		var key any
		if call, ok := n.(*ast.CallExpression); ok && len(call.ArgumentList) == 1 {
			key, _ = literalValue(call.ArgumentList[0])
		}
		findsAsEdited := (verb == "get" || verb == "delete") && findsSame(collection, key)
		if slices.Contains(connectors, connector) && (verb == "create" || findsAsEdited) {
			others--
		}
		return true
	})
	return others > 0
}
