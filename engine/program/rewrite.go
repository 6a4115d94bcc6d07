package program

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"mcpdelta/engine/syntax"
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
	define(hooks, "promised", r.rt.ToValue(r.promised))
	define(hooks, "tested", r.native(r.tested))
	define(hooks, "enter", r.native(r.enter))
	define(hooks, "holder", r.native(r.holder))
	return hooks
}

// A pledge is a promise that the program must settle itself, and where it made it.
type pledge struct {
	*goja.Promise
	at place
}

func (p pledge) settled() bool { return p.State() != goja.PromiseStatePending }

// promised(made) takes note of a new promise, or of what withResolvers gave, and returns it.
func (r *run) promised(in goja.ConstructorCall) *goja.Object {
	made := in.Argument(0).ToObject(r.rt)
	promise := made
	if made.ExportType() != promiseType {
		promise, _ = made.Get("promise").(*goja.Object)
	}
	for len(r.pledges) > 0 && r.pledges[len(r.pledges)-1].settled() {
		r.pledges = r.pledges[:len(r.pledges)-1]
	}
	if promise != nil && promise.ExportType() == promiseType {
		r.pledges = append(r.pledges, pledge{promise.Export().(*goja.Promise), r.here()})
	}
	return made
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
	if asyncTestHint.MatchString(s.author) {
		if fault := refuseAsyncTests(tree, body); fault != nil {
			return fault
		}
	}
	reachArgs(body)
	s.giveResult(body)
	for _, c := range s.connectors {
		if standsAlone(s.author, c.Code) {
			reachShadowed(body, c)
		}
	}
	if strings.Count(s.author, "throw") > strings.Count(s.author, "throw new Error") {
		for _, n := range syntax.All[*ast.ThrowStatement](body) {
			n.Argument = hook("thrown", n.Throw, n.Argument)
		}
	}
	if strings.Contains(s.author, "new Promise") || strings.Contains(s.author, "withResolvers") {
		notePromises(body)
	}
	guardDecisions(body)
	return nil
}

func placeAt(tree *ast.Program, at file.Idx) place {
	return place{line: tree.File.Position(int(at) - tree.File.Base()).Line}
}

// notePromises sends each promise that the program must settle itself through the promised hook.
func notePromises(body *ast.BlockStatement) {
	for _, n := range syntax.All[*ast.NewExpression](body) {
		if class, ok := n.Callee.(*ast.Identifier); ok && class.Name == "Promise" {
			made := *n
			n.Callee, n.ArgumentList = hookNamed("promised", n.New), []ast.Expression{&made}
		}
	}
	for _, n := range syntax.All[*ast.CallExpression](body) {
		if method, _ := syntax.Method(n); method == "withResolvers" {
			made := *n
			n.Callee, n.ArgumentList = hookNamed("promised", n.LeftParenthesis), []ast.Expression{&made}
		}
	}
}

// testingMethods take a function whose result they test at once.
const testingMethods = `filter|find|findLast|findIndex|findLastIndex|some|every|sort|toSorted`

var (
	asyncTestHint = regexp.MustCompile(`\.(` + testingMethods + `)\s*\(\s*async\b`)
	testingMethod = regexp.MustCompile(`^(` + testingMethods + `)$`)
)

// refuseAsyncTests refuses list.filter(async …). A promise is truthy, so the
// program would go on to change, or delete, every item.
func refuseAsyncTests(tree *ast.Program, body *ast.BlockStatement) *failure {
	for _, call := range syntax.All[*ast.CallExpression](body) {
		method, _ := syntax.Method(call)
		if testingMethod.MatchString(method) && len(call.ArgumentList) > 0 && isAsync(call.ArgumentList[0]) {
			return &failure{place: placeAt(tree, call.ArgumentList[0].Idx0()), message: problem(
				"."+method+"() does not wait for an async function, and would test its promise",
				"await what it needs first, as with Promise.all, or use a for loop")}
		}
	}
	return nil
}

func isAsync(e ast.Expression) bool {
	switch f := e.(type) {
	case *ast.ArrowFunctionLiteral:
		return f.Async
	case *ast.FunctionLiteral:
		return f.Async
	}
	return false
}

func identifier(name string, at file.Idx) *ast.Identifier {
	return &ast.Identifier{Name: unistring.NewFromString(name), Idx: at}
}

func hookNamed(name string, at file.Idx) ast.Expression {
	return &ast.DotExpression{Left: identifier(hooksName, at), Identifier: *identifier(name, at)}
}

func hook(name string, at file.Idx, args ...ast.Expression) ast.Expression {
	return &ast.CallExpression{Callee: hookNamed(name, at), LeftParenthesis: at, ArgumentList: args, RightParenthesis: at}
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
	if own := syntax.Declaration(body, "args"); own != nil {
		for _, mention := range syntax.Mentions(own.Initializer, "args") {
			if !mention.Short {
				mention.Name = argsName
			}
		}
	}
}

// reachShadowed sends c.tool(…) and c.collection.method(…) through the holder hook.
func reachShadowed(body *ast.BlockStatement, c *connector) {
	redirect := func(e ast.Expression, members func(name string) []string) {
		dot, ok := e.(*ast.DotExpression)
		if !ok {
			return
		}
		variable, ok := dot.Left.(*ast.Identifier)
		if !ok || variable.Name.String() != c.Code {
			return
		}
		if _, ok := exactName(members(dot.Identifier.Name.String()), dot.Identifier.Name.String()); ok {
			at := variable.Idx
			read := &ast.ArrowFunctionLiteral{Start: at, End: at, ParameterList: &ast.ParameterList{}, Body: &ast.ExpressionBody{Expression: variable}}
			dot.Left = hook("holder", at, read,
				&ast.StringLiteral{Idx: at, Value: unistring.NewFromString(c.Name)}, &ast.StringLiteral{Idx: at, Value: dot.Identifier.Name})
		}
	}
	for _, call := range syntax.All[*ast.CallExpression](body) {
		if method, ok := call.Callee.(*ast.DotExpression); ok {
			redirect(method, func(string) []string { return slices.Concat(c.meet().Tools, c.Helpers) })
			redirect(method.Left, func(name string) []string { return c.meetFor(name).Collections })
		}
	}
}

// keepIntegersExact deals with integer literals that JavaScript would round.
// One that goes straight into a call or a field becomes a BigInt, which reaches
// the connector exactly. Any other is refused: compared with an id, which is a
// string here, it would be unequal in silence.
func (s *script) keepIntegersExact(tree *ast.Program, body *ast.BlockStatement) *failure {
	if s.sourceMap == nil { // esbuild has rounded them already
		for _, call := range syntax.All[*ast.CallExpression](body) {
			if s.callsHost(call.Callee) {
				for _, arg := range call.ArgumentList {
					makeBig(arg)
				}
			}
		}
		for _, assignment := range syntax.All[*ast.AssignExpression](body) {
			if syntax.Is[*ast.DotExpression](assignment.Left) && assignment.Operator == token.ASSIGN {
				makeBig(assignment.Right)
			}
		}
	}
	for _, n := range syntax.All[*ast.NumberLiteral](body) {
		if unsafeInteger(n) != nil {
			at := placeAt(tree, n.Idx)
			return &failure{place: at, message: problem("an integer past 2^53 would be rounded by JavaScript",
				fmt.Sprintf("write it in quotes, as the connector's own are given, or as a BigInt: %q or %[1]sn", s.asWritten(n, at.line)))}
		}
	}
	return nil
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
		return name == "world" || name == "recipes" || slices.ContainsFunc(s.connectors, func(c *connector) bool { return c.Code == name })
	}
	return false
}
