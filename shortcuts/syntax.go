package shortcuts

import (
	"cmp"
	"errors"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"
	"github.com/dop251/goja/token"
	"github.com/evanw/esbuild/pkg/api"

	"mcpdelta/engine/value"
)

// A syntax is a parsed program, and the changes to make to its text. All that
// is not changed stays as its author wrote it.
type syntax struct {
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

// typeArguments finds f<T>(x), which is JavaScript too, with another meaning.
var typeArguments = regexp.MustCompile(`\w<[\w\s\[\].,|<>]+>\(`)

// parseProgram reads JavaScript, or TypeScript, which loses its types and comments.
func parseProgram(code string) (*syntax, error) {
	if s, err := parseJavaScript(code); err == nil && !typeArguments.MatchString(code) {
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

func parseJavaScript(code string) (*syntax, error) {
	tree, err := parser.ParseFile(nil, "", opening+code+closing, 0, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, err
	}
	if len(tree.Body) != 1 {
		return nil, errors.New("a closing bracket has no opening one")
	}
	return &syntax{code: code, body: tree.Body[0].(*ast.FunctionDeclaration).Function.Body}, nil
}

// offset turns a parser's position into one in the code.
func offset(at file.Idx) int { return int(at) - 1 - len(opening) }

func (s *syntax) replace(n ast.Node, text string) {
	s.patches = append(s.patches, patch{offset(n.Idx0()), offset(n.Idx1()), text})
}

// leadIn is what the parser leaves out of the start of an expression.
var leadIn = regexp.MustCompile(`(?:\(\s*|\bawait\b[ \t]*)*$`)

// prefix puts text before a statement that is an expression.
func (s *syntax) prefix(n ast.Node, text string) {
	at := leadIn.FindStringIndex(s.code[:offset(n.Idx0())])[0]
	s.patches = slices.Insert(s.patches, 0, patch{at, at, text})
}

// patched returns the code with its patches made.
func (s *syntax) patched() string {
	slices.SortStableFunc(s.patches, func(a, b patch) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	done := 0
	for _, p := range s.patches {
		out.WriteString(s.code[done:p.start] + p.text)
		done = p.end
	}
	return out.String() + s.code[done:]
}

// inspect calls visit on each node, with its parent, and goes into those for which it returns true.
func (s *syntax) inspect(visit func(n, parent ast.Node) bool) {
	var descend func(v reflect.Value, parent ast.Node)
	descend = func(v reflect.Value, parent ast.Node) {
		switch v.Kind() {
		case reflect.Interface:
			descend(v.Elem(), parent)
		case reflect.Pointer:
			if v.IsNil() || !v.CanInterface() {
				return
			}
			if n, ok := v.Interface().(ast.Node); !ok {
				descend(v.Elem(), parent)
			} else if visit(n, parent) {
				descend(v.Elem(), n)
			}
		case reflect.Slice:
			for i := range v.Len() {
				descend(v.Index(i), parent)
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if v.Type().Field(i).Name != "DeclarationList" { // it repeats nodes of the body
					descend(v.Field(i), parent)
				}
			}
		}
	}
	descend(reflect.ValueOf(s.body), nil)
}

// uses counts the places where a variable is named.
func (s *syntax) uses(name string) (count int) {
	s.eachUse(name, func(*ast.Identifier, bool) { count++ })
	return count
}

// eachUse visits each place where a variable is named. short marks { name }.
func (s *syntax) eachUse(name string, visit func(id *ast.Identifier, short bool)) {
	s.inspect(func(n, _ ast.Node) bool {
		if id, ok := n.(*ast.Identifier); ok && id.Name.String() == name {
			visit(id, false)
		} else if p, ok := n.(*ast.PropertyShort); ok && p.Name.Name.String() == name {
			visit(&p.Name, true)
		}
		return true
	})
}

// rename renames every variable of that name, so each keeps its scope.
func (s *syntax) rename(name, to string) {
	s.eachUse(name, func(id *ast.Identifier, short bool) {
		if short {
			s.replace(id, name+": "+to)
		} else {
			s.replace(id, to)
		}
	})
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
	if call, ok := n.(*ast.CallExpression); ok {
		if outer, ok := call.Callee.(*ast.DotExpression); ok {
			if inner, ok := outer.Left.(*ast.DotExpression); ok {
				if root, ok := inner.Left.(*ast.Identifier); ok {
					return root.Name.String(), inner.Identifier.Name.String(), outer.Identifier.Name.String()
				}
			}
		}
	}
	return "", "", ""
}

func (s *syntax) last() ast.Statement {
	for _, statement := range slices.Backward(s.body.List) {
		if _, empty := statement.(*ast.EmptyStatement); !empty {
			return statement
		}
	}
	return nil
}

// isFunction reports whether the program only gives a function, for the runner to call.
func (s *syntax) isFunction() bool {
	var result ast.Expression
	switch last := s.last().(type) {
	case *ast.FunctionDeclaration:
		return s.uses(last.Function.Name.Name.String()) == 1
	case *ast.ExpressionStatement:
		result = last.Expression
	case *ast.ReturnStatement:
		result = last.Argument
	}
	switch result.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		return true
	}
	return false
}

// declares reports whether the program may have a variable of its own by that name.
func (s *syntax) declares(name string) bool {
	declared := false
	s.inspect(func(n, parent ast.Node) bool {
		if p, ok := n.(*ast.PropertyShort); ok {
			n = &p.Name
		}
		if id, ok := n.(*ast.Identifier); ok && id.Name.String() == name {
			switch p := parent.(type) {
			case *ast.Binding:
				declared = declared || p.Target == n
			case *ast.ParameterList, *ast.ObjectPattern, *ast.ArrayPattern, *ast.ForDeclaration, *ast.CatchStatement:
				declared = true
			}
		}
		return true
	})
	return declared
}

// needsCommit reports whether the changes so far must be made before this step
// runs. Where they need not, the steps stay one task, all or nothing: a step that
// only creates reads nothing, and one that gets an object finds it as edited.
func (s *syntax) needsCommit(connectors []string, reshaped bool) bool {
	others := s.uses("world") + s.uses("recipes")
	for _, connector := range connectors {
		others += s.uses(connector)
	}
	s.inspect(func(n, _ ast.Node) bool {
		connector, _, verb := method(n)
		if slices.Contains(connectors, connector) && (verb == "create" || !reshaped && (verb == "get" || verb == "delete")) {
			others--
		}
		return true
	})
	return others > 0
}
