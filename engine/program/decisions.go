package program

import (
	"slices"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"mcpdelta/engine/syntax"
	"mcpdelta/engine/value"
)

// This file stops a program that decides on a placeholder. JavaScript tells an object
// nothing when it is tested or compared, so each value that is goes through a hook first.

// tested(value) returns the value, or what it has turned out to stand for.
func (r *run) tested(in goja.FunctionCall) goja.Value {
	v := in.Argument(0)
	if len(r.placeholders.byToken) == 0 {
		return v
	}
	var standing []placeholder
	if p := r.placeholders.of(v); p != nil && p.known() {
		return p.real
	} else if p != nil {
		standing = append(standing, *p)
	} else if text, ok := v.(goja.String); ok && r.placeholders.guarded && r.job.Pending.In(text.String()) {
		settled := value.Text(r.settled(stringFromJS(text)))
		v, standing = r.stringToJS(settled), r.tokensIn(settled)
	}
	for _, p := range standing {
		if !r.placeholders.keys[p.token] {
			// No catch may go on from here: either branch could be the wrong one.
			r.rt.Interrupt(&failure{place: r.here(), message: problem(r.nameOf(&p)+" is not known yet, as writes wait for the end: the program can't decide on it", fixByCommittingFirst)})
			break
		}
	}
	return v
}

const fixByCommittingFirst = "call await world.commit() first to get the real value; a write that fails stops the task by itself"

var (
	testingOperators   = []token.Token{token.LOGICAL_AND, token.LOGICAL_OR, token.COALESCE}
	comparingOperators = []token.Token{token.EQUAL, token.NOT_EQUAL, token.STRICT_EQUAL, token.STRICT_NOT_EQUAL}
	// searchingMethods compare their first argument with what they are called on.
	searchingMethods = []string{"includes", "indexOf", "lastIndexOf", "has", "test", "startsWith", "endsWith", "isArray", "is"}
)

// guardDecisions sends each value that the program tests or compares through the tested hook.
func guardDecisions(body *ast.BlockStatement) {
	var all []*ast.Expression
	syntax.Inspect(body, func(n, parent ast.Node) bool {
		all = append(all, decidedOn(n)...)
		if lookup, ok := n.(*ast.BracketExpression); ok && !isAssigned(lookup, parent) {
			all = append(all, &lookup.Member) // which entry of a table
		}
		return true
	})
	for _, e := range all {
		if mayBePlaceholder(*e) {
			*e = hook("tested", (*e).Idx0(), *e)
		}
	}
}

func isAssigned(e ast.Expression, parent ast.Node) bool {
	assignment, ok := parent.(*ast.AssignExpression)
	return ok && assignment.Left == e
}

// decidedOn returns the parts of a node whose values it tests or compares.
func decidedOn(n ast.Node) []*ast.Expression {
	switch n := n.(type) {
	case *ast.IfStatement:
		return []*ast.Expression{&n.Test}
	case *ast.WhileStatement:
		return []*ast.Expression{&n.Test}
	case *ast.DoWhileStatement:
		return []*ast.Expression{&n.Test}
	case *ast.ForStatement:
		return []*ast.Expression{&n.Test}
	case *ast.ConditionalExpression:
		return []*ast.Expression{&n.Test}
	case *ast.SwitchStatement:
		return []*ast.Expression{&n.Discriminant}
	case *ast.UnaryExpression:
		// typeof may be asked of a name that is not declared, which a hook could not be given.
		if n.Operator == token.NOT || n.Operator == token.TYPEOF && !syntax.Is[*ast.Identifier](n.Operand) {
			return []*ast.Expression{&n.Operand}
		}
	case *ast.BinaryExpression:
		if slices.Contains(comparingOperators, n.Operator) {
			return []*ast.Expression{&n.Left, &n.Right}
		}
		if slices.Contains(testingOperators, n.Operator) {
			return []*ast.Expression{&n.Left}
		}
	case *ast.CallExpression:
		return decidedOnInCall(n)
	}
	return nil
}

func decidedOnInCall(call *ast.CallExpression) (parts []*ast.Expression) {
	if len(call.ArgumentList) == 0 {
		return nil
	}
	method, _ := syntax.Method(call)
	callee, _ := call.Callee.(*ast.Identifier)
	dot, _ := call.Callee.(*ast.DotExpression)
	switch {
	case callee != nil && callee.Name == "Boolean":
		return []*ast.Expression{&call.ArgumentList[0]}
	case dot != nil && slices.Contains(searchingMethods, method) && len(syntax.All[*ast.Optional](dot.Left)) > 0:
		return []*ast.Expression{&call.ArgumentList[0]} // a hook would break the chain
	case dot != nil && slices.Contains(searchingMethods, method):
		return []*ast.Expression{&dot.Left, &call.ArgumentList[0]}
	case !testingMethod.MatchString(method) || !syntax.IsFunction(call.ArgumentList[0]):
		return nil
	}
	test := call.ArgumentList[0]
	syntax.Inspect(test, func(n, _ ast.Node) bool {
		switch n := n.(type) {
		case *ast.ExpressionBody:
			parts = append(parts, &n.Expression)
		case *ast.ReturnStatement:
			parts = append(parts, &n.Argument)
		case ast.Expression:
			return n == test || !syntax.IsFunction(n)
		}
		return true
	})
	return parts
}

// mayBePlaceholder reports whether an expression can give one, or a text that holds one.
func mayBePlaceholder(e ast.Expression) bool {
	switch e := e.(type) {
	case *ast.DotExpression:
		return e.Identifier.Name != "length"
	case *ast.BinaryExpression:
		return slices.Contains(testingOperators, e.Operator) && mayBePlaceholder(e.Right)
	case *ast.Identifier, *ast.BracketExpression, *ast.CallExpression, *ast.AwaitExpression, *ast.OptionalChain,
		*ast.ConditionalExpression, *ast.AssignExpression, *ast.TemplateLiteral:
		return true
	}
	return false
}
