package syntax

import (
	"regexp"
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// last returns the index of the last statement of body that runs, or -1.
// Function declarations are hoisted, so they may follow it.
func last(body *ast.BlockStatement) int {
	i := len(body.List) - 1
	for i >= 0 && (Is[*ast.FunctionDeclaration](body.List[i]) || Is[*ast.EmptyStatement](body.List[i])) {
		i--
	}
	return i
}

// Ending returns the expression that a program ends on or returns, or nil.
func Ending(body *ast.BlockStatement) ast.Expression {
	if i := last(body); i >= 0 {
		switch statement := body.List[i].(type) {
		case *ast.ExpressionStatement:
			return statement.Expression
		case *ast.ReturnStatement:
			return statement.Argument
		}
	}
	return nil
}

// Result returns the index of the statement whose value a program with no return
// gives, or -1. That is its last, if it is an expression that is there for its value.
func Result(body *ast.BlockStatement) int {
	i := last(body)
	if i < 0 || !Is[*ast.ExpressionStatement](body.List[i]) || onlyActs(Core(Ending(body))) {
		return -1
	}
	return i
}

// Core returns e without an await before it, or a .catch() that has no handler after it.
func Core(e ast.Expression) ast.Expression {
	if awaited, ok := e.(*ast.AwaitExpression); ok {
		return Core(awaited.Argument)
	}
	if name, on := Method(e); name == "catch" && len(e.(*ast.CallExpression).ArgumentList) == 0 {
		return Core(on)
	}
	return e
}

// effects are the methods that are called for what they do, not for what they give.
var effects = regexp.MustCompile(`^(push|pop|shift|unshift|splice|set([A-Z].*)?|add|assign|create|delete|commit)$`)

func onlyActs(e ast.Expression) bool {
	switch e := e.(type) {
	case *ast.AssignExpression:
		return true
	case *ast.UnaryExpression:
		return e.Operator == token.INCREMENT || e.Operator == token.DECREMENT || e.Operator == token.DELETE
	case *ast.CallExpression:
		if name, ok := e.Callee.(*ast.Identifier); ok {
			return name.Name == "setTimeout" || name.Name == "setInterval"
		}
	}
	method, _ := Method(e)
	return effects.MatchString(method)
}

// Entry returns the function that is the program, if nothing calls it: the one
// exported, main, or the only unused one in a program that does nothing else.
func Entry(body *ast.BlockStatement, exported string) string {
	functions := Functions(body)
	switch {
	case exported != "":
		functions = []string{exported}
	case slices.Contains(functions, "main"):
		functions = []string{"main"}
	case slices.ContainsFunc(body.List, acts):
		return ""
	}
	mentions := map[string]int{}
	for _, id := range All[*ast.Identifier](body) {
		mentions[id.Name.String()]++
	}
	unused := slices.DeleteFunc(functions, func(name string) bool { return mentions[name] > 1 })
	if len(unused) != 1 {
		return ""
	}
	return unused[0]
}

// Functions returns the names of the functions that body declares at its top.
func Functions(body *ast.BlockStatement) (names []string) {
	for _, statement := range body.List {
		if declaration, ok := statement.(*ast.FunctionDeclaration); ok {
			names = append(names, declaration.Function.Name.Name.String())
		}
		for _, binding := range bindingsOf(statement) {
			if name, ok := binding.Target.(*ast.Identifier); ok && IsFunction(binding.Initializer) {
				names = append(names, name.Name.String())
			}
		}
	}
	return names
}

// IsFunction reports whether e spells out a function.
func IsFunction(e ast.Expression) bool {
	return Is[*ast.FunctionLiteral](e) || Is[*ast.ArrowFunctionLiteral](e)
}

// acts reports whether a statement does more than declare functions and literals.
func acts(statement ast.Statement) bool {
	bindings := bindingsOf(statement)
	if bindings == nil {
		return !Is[*ast.FunctionDeclaration](statement) && !Is[*ast.EmptyStatement](statement)
	}
	return slices.ContainsFunc(bindings, func(binding *ast.Binding) bool {
		switch binding.Initializer.(type) {
		case nil, *ast.StringLiteral, *ast.NumberLiteral, *ast.BooleanLiteral, *ast.ArrayLiteral, *ast.ObjectLiteral, *ast.RegExpLiteral:
			return false
		}
		return !IsFunction(binding.Initializer)
	})
}

// Mufflers returns the calls in a program's ending whose last argument takes a
// failure and only logs it, as in main().catch(console.error). Its author meant to
// report the failure. Left in, it would let a task that is half done be applied.
func Mufflers(body *ast.BlockStatement) (calls []*ast.CallExpression) {
	for e := Ending(body); ; {
		switch n := e.(type) {
		case *ast.AwaitExpression:
			e = n.Argument
		case *ast.UnaryExpression:
			e = n.Operand
			if n.Operator != token.VOID {
				return calls
			}
		case *ast.CallExpression:
			name, on := Method(n)
			handler, chained := handlerAt[name]
			if !chained {
				return calls
			}
			e = on
			if handler > 0 && len(n.ArgumentList) == handler && onlyLogs(n.ArgumentList[handler-1]) {
				calls = append(calls, n)
			}
		default:
			return calls
		}
	}
}

// handlerAt says which argument of a promise's method takes a failure, counted from 1.
var handlerAt = map[string]int{"catch": 1, "then": 2, "finally": 0}

// onlyLogs reports whether a handler does nothing but call console, and perhaps process.exit.
func onlyLogs(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.ArrowFunctionLiteral:
		return onlyLogs(n.Body)
	case *ast.FunctionLiteral:
		return onlyLogs(n.Body)
	case *ast.ExpressionBody:
		return onlyLogs(n.Expression)
	case *ast.ExpressionStatement:
		return onlyLogs(n.Expression)
	case *ast.CallExpression:
		return onlyLogs(n.Callee)
	case *ast.BlockStatement:
		return len(n.List) > 0 && !slices.ContainsFunc(n.List, func(statement ast.Statement) bool { return !onlyLogs(statement) })
	case *ast.DotExpression:
		holder, ok := n.Left.(*ast.Identifier)
		return ok && (holder.Name == "console" || holder.Name == "process")
	}
	return false
}
