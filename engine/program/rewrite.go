package program

import (
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// A program's tree is changed in a few places before it is compiled, for what
// cannot be seen while it runs. The changes call the hooks below.
const (
	hooksName   = "__hooks"
	argsName    = "__args" // args, for a program that declares its own
	defaultName = "__default"
)

func (r *run) newHooks() *goja.Object {
	hooks := r.rt.NewObject()
	define(hooks, "implicit", r.native(func(in goja.FunctionCall) goja.Value {
		r.implicit = r.implicit || r.here().recipe == ""
		return in.Argument(0)
	}))
	define(hooks, "thrown", r.native(func(in goja.FunctionCall) goja.Value {
		r.thrownAt = r.here()
		return in.Argument(0)
	}))
	define(hooks, "enter", r.native(r.enter))
	define(hooks, "holder", r.native(r.holder))
	return hooks
}

// holder(() => variable, connector, member) returns the variable if it has the
// member, and otherwise the connector whose name the variable took. So
// `const tickets = await tickets.ticket.all()` does what its author meant.
func (r *run) holder(in goja.FunctionCall) goja.Value {
	var variable goja.Value
	has := false
	thrown := r.rt.Try(func() { // the variable may not be initialised yet
		variable = r.invoke(in.Argument(0), goja.Undefined())
		member := variable.ToObject(r.rt).Get(in.Argument(2).String())
		has = member != nil && !goja.IsUndefined(member)
	})
	if thrown == nil && has {
		return variable
	}
	return r.connectorNamed(in.Argument(1).String()).object
}

var longNumber = regexp.MustCompile(`[0-9][0-9a-fA-FxXoO_]{15}`)

// rewrite walks the tree only when the text hints that there is something to find.
func (s *script) rewrite(tree *ast.Program, body *ast.BlockStatement) *failure {
	if longNumber.MatchString(s.author) {
		if fault := s.keepIntegersExact(tree, body); fault != nil {
			return fault
		}
	}
	reachArgs(body)
	s.giveResult(body)
	for i := range s.connectors {
		if c := &s.connectors[i]; standsAlone(s.author, c.Code) {
			reachShadowed(body, c)
		}
	}
	if strings.Count(s.author, "throw") > strings.Count(s.author, "throw new Error") {
		walk(body, func(n *ast.ThrowStatement) { n.Argument = hook("thrown", n.Throw, n.Argument) })
	}
	return nil
}

// walk calls visit on each node of type T, after the nodes inside it.
func walk[T any](root ast.Node, visit func(*T)) {
	var descend func(v reflect.Value)
	descend = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Interface, reflect.Pointer:
			if v.IsNil() || !v.CanInterface() {
				return
			}
			descend(v.Elem())
			if n, ok := v.Interface().(*T); ok && v.Kind() == reflect.Pointer {
				visit(n)
			}
		case reflect.Slice:
			for i := range v.Len() {
				descend(v.Index(i))
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if v.Type().Field(i).Name != "DeclarationList" { // it repeats nodes of the body
					descend(v.Field(i))
				}
			}
		default:
		}
	}
	descend(reflect.ValueOf(root))
}

func identifier(name string, at file.Idx) *ast.Identifier {
	return &ast.Identifier{Name: unistring.NewFromString(name), Idx: at}
}

func callOf(callee ast.Expression, at file.Idx, args ...ast.Expression) ast.Expression {
	return &ast.CallExpression{Callee: callee, LeftParenthesis: at, ArgumentList: args, RightParenthesis: at}
}

func hook(name string, at file.Idx, args ...ast.Expression) ast.Expression {
	return callOf(&ast.DotExpression{Left: identifier(hooksName, at), Identifier: *identifier(name, at)}, at, args...)
}

// standsAlone reports whether name appears in code other than before a dot, as it does where it is declared.
func standsAlone(code, name string) bool {
	for rest, found := code, name != ""; found; {
		if _, rest, found = strings.Cut(rest, name); found && !strings.HasPrefix(rest, ".") {
			return true
		}
	}
	return false
}

// reachArgs lets `const args = args ?? {}` read the inputs, and not itself.
func reachArgs(body *ast.BlockStatement) {
	for _, statement := range body.List {
		for _, binding := range bindingsOf(statement) {
			if name, ok := binding.Target.(*ast.Identifier); ok && name.Name == "args" && binding.Initializer != nil {
				walk(binding.Initializer, func(n *ast.Identifier) {
					if n.Name == "args" {
						n.Name = argsName
					}
				})
			}
		}
	}
}

// reachShadowed sends c.tool(…) and c.collection.method(…) through the holder hook.
func reachShadowed(body *ast.BlockStatement, c *Outline) {
	redirect := func(e ast.Expression, members ...[]string) {
		dot, ok := e.(*ast.DotExpression)
		if !ok {
			return
		}
		variable, ok := dot.Left.(*ast.Identifier)
		if !ok || variable.Name.String() != c.Code {
			return
		}
		if _, ok := exactName(slices.Concat(members...), dot.Identifier.Name.String()); ok {
			at := variable.Idx
			read := &ast.ArrowFunctionLiteral{Start: at, End: at, ParameterList: &ast.ParameterList{}, Body: &ast.ExpressionBody{Expression: variable}}
			dot.Left = hook("holder", at, read,
				&ast.StringLiteral{Idx: at, Value: unistring.NewFromString(c.Name)}, &ast.StringLiteral{Idx: at, Value: dot.Identifier.Name})
		}
	}
	walk(body, func(call *ast.CallExpression) {
		if method, ok := call.Callee.(*ast.DotExpression); ok {
			redirect(method, c.Tools, c.Helpers)
			redirect(method.Left, c.Collections)
		}
	})
}

// keepIntegersExact deals with integer literals that JavaScript would round.
// One that goes straight into a call or a field becomes a BigInt, which reaches
// the connector exactly. Any other is refused: compared with an id, which is a
// string here, it would be unequal in silence.
func (s *script) keepIntegersExact(tree *ast.Program, body *ast.BlockStatement) (fault *failure) {
	if s.sourceMap == nil { // esbuild has rounded them already
		walk(body, func(call *ast.CallExpression) {
			if s.callsHost(call.Callee) {
				for _, arg := range call.ArgumentList {
					makeBig(arg)
				}
			}
		})
		walk(body, func(assignment *ast.AssignExpression) {
			if _, ok := assignment.Left.(*ast.DotExpression); ok && assignment.Operator == token.ASSIGN {
				makeBig(assignment.Right)
			}
		})
	}
	walk(body, func(n *ast.NumberLiteral) {
		if unsafeInteger(n) != nil && fault == nil {
			line := tree.File.Position(int(n.Idx) - tree.File.Base()).Line
			fault = &failure{place: place{line: line}, message: problem("an integer past 2^53 would be rounded by JavaScript",
				fmt.Sprintf("write it in quotes, as the connector's own are given, or as a BigInt: %q or %[1]sn", s.asWritten(n, line)))}
		}
	})
	return fault
}

var longDigits = regexp.MustCompile(`\d[\d_]{15,}`)

func (s *script) asWritten(n *ast.NumberLiteral, line int) string {
	if written := longDigits.FindString(s.author[lineStart(s.author, line):]); s.sourceMap != nil && written != "" {
		return written
	}
	return unsafeInteger(n).String()
}

// unsafeInteger returns the exact value of a literal that is an integer past 2^53, or nil.
func unsafeInteger(n *ast.NumberLiteral) *big.Int {
	if _, isBig := n.Value.(*big.Int); !isBig {
		if exact, ok := new(big.Int).SetString(n.Literal, 0); ok && exact.Cmp(big.NewInt(1<<53)) >= 0 {
			return exact
		}
	}
	return nil
}

func makeBig(e ast.Expression) {
	switch e := e.(type) {
	case *ast.NumberLiteral:
		if exact := unsafeInteger(e); exact != nil {
			e.Value = exact
		}
	case *ast.UnaryExpression:
		if e.Operator == token.MINUS {
			makeBig(e.Operand)
		}
	case *ast.ArrayLiteral:
		for _, item := range e.Value {
			makeBig(item)
		}
	case *ast.ObjectLiteral:
		for _, property := range e.Value {
			if keyed, ok := property.(*ast.PropertyKeyed); ok {
				makeBig(keyed.Value)
			}
		}
	}
}

// callsHost reports whether a callee is a path that starts at a connector, world or recipes.
func (s *script) callsHost(callee ast.Expression) bool {
	switch e := callee.(type) {
	case *ast.DotExpression:
		return s.callsHost(e.Left)
	case *ast.BracketExpression:
		return s.callsHost(e.Left)
	case *ast.Identifier:
		name := e.Name.String()
		return name == "world" || name == "recipes" || slices.ContainsFunc(s.connectors, func(c Outline) bool { return c.Code == name })
	}
	return false
}
