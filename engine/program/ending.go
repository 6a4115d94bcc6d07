package program

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// giveResult makes a program that has no return do what its author meant: a
// last expression is its result, and a main function that nothing calls is called.
func (s *script) giveResult(body *ast.BlockStatement) {
	body.List = slices.DeleteFunc(body.List, func(statement ast.Statement) bool {
		_, empty := statement.(*ast.EmptyStatement)
		return empty
	})
	if len(body.List) == 0 {
		return
	}
	last := len(body.List) - 1
	if entry := s.entryOf(body); entry != "" {
		at := body.List[last].Idx0()
		body.List = append(body.List, &ast.ReturnStatement{Return: at, Argument: identifier(entry, at)})
		return
	}
	// Function declarations are hoisted, so they may follow the last thing that runs.
	for last > 0 && is[*ast.FunctionDeclaration](body.List[last]) {
		last--
	}
	if statement, ok := body.List[last].(*ast.ExpressionStatement); ok {
		if result := resultOf(statement.Expression); result != nil {
			body.List[last] = &ast.ReturnStatement{Return: statement.Idx0(), Argument: result}
		}
	}
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// entryOf returns the function that is the program, if nothing calls it: the
// default export, main, or the only unused one in a program that does nothing else.
func (s *script) entryOf(body *ast.BlockStatement) string {
	var functions []string
	onlyDeclares := true
	for _, statement := range body.List {
		names, inert := declaredFunctions(statement)
		functions, onlyDeclares = append(functions, names...), onlyDeclares && inert
	}
	switch {
	case s.entry != "":
		functions = []string{s.entry}
	case slices.Contains(functions, "main"):
		functions = []string{"main"}
	case !onlyDeclares:
		return ""
	}
	mentions := map[string]int{}
	walk(body, func(n *ast.Identifier) { mentions[n.Name.String()]++ })
	unused := slices.DeleteFunc(functions, func(name string) bool { return mentions[name] > 1 })
	if len(unused) != 1 {
		return ""
	}
	return unused[0]
}

// declaredFunctions returns the functions that a statement declares, and whether it does nothing but declare.
func declaredFunctions(statement ast.Statement) (names []string, inert bool) {
	if declaration, ok := statement.(*ast.FunctionDeclaration); ok {
		return []string{declaration.Function.Name.Name.String()}, true
	}
	bindings := bindingsOf(statement)
	inert = len(bindings) > 0
	for _, binding := range bindings {
		name, named := binding.Target.(*ast.Identifier)
		switch binding.Initializer.(type) {
		case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
			if named {
				names = append(names, name.Name.String())
			}
		case nil, *ast.StringLiteral, *ast.NumberLiteral, *ast.BooleanLiteral, *ast.ArrayLiteral, *ast.ObjectLiteral, *ast.RegExpLiteral:
		default:
			inert = false
		}
	}
	return names, inert
}

func bindingsOf(statement ast.Statement) []*ast.Binding {
	switch statement := statement.(type) {
	case *ast.LexicalDeclaration:
		return statement.List
	case *ast.VariableStatement:
		return statement.List
	}
	return nil
}

var parameterList = regexp.MustCompile(`^[^(=]*\(([^)]*)\)|^(?:async\s+)?([\w$]+)\s*=>`)

// enter(result, args, recipes) calls a result that is a function. Its author
// had to guess what it is given, so each parameter gets what its name says: a
// connector, world or recipes, and otherwise args.
func (r *run) enter(in goja.FunctionCall) goja.Value {
	result, args := in.Argument(0), in.Argument(1)
	if _, ok := goja.AssertFunction(result); !ok {
		return result
	}
	scope := map[string]goja.Value{"args": args, "recipes": in.Argument(2), "world": r.world}
	for _, c := range r.connectors {
		scope[c.Code] = c.object
	}
	parameters := ""
	if m := parameterList.FindStringSubmatch(result.String()); m != nil {
		parameters = strings.TrimSpace(m[1] + m[2])
	}
	if strings.HasPrefix(parameters, "{") && !strings.Contains(parameters, "...") {
		all := r.rt.CreateObject(args.ToObject(r.rt))
		for name, v := range scope {
			if all.Get(name) == nil {
				define(all, name, v)
			}
		}
		return r.invoke(result, goja.Undefined(), all)
	}
	var given []goja.Value
	for name := range strings.SplitSeq(parameters, ",") {
		if v, ok := scope[strings.TrimSpace(name)]; ok {
			given = append(given, v)
		} else if !slices.Contains(given, args) {
			given = append(given, args)
		} else {
			given = append(given, goja.Undefined())
		}
	}
	return r.invoke(result, goja.Undefined(), given...)
}

// effects are the methods that are called for what they do, not for what they give.
var effects = regexp.MustCompile(`^(push|pop|shift|unshift|splice|set([A-Z].*)?|add|assign|create|delete|commit)$`)

// resultOf returns what a program that ends on e should return, or nil.
func resultOf(e ast.Expression) ast.Expression {
	inner := e
	if awaited, ok := e.(*ast.AwaitExpression); ok {
		inner = awaited.Argument
	}
	switch inner := inner.(type) {
	case *ast.AssignExpression:
		return nil
	case *ast.UnaryExpression:
		if inner.Operator == token.INCREMENT || inner.Operator == token.DECREMENT || inner.Operator == token.DELETE {
			return nil
		}
	case *ast.CallExpression:
		return resultOfCall(e, inner)
	}
	return e
}

func resultOfCall(e ast.Expression, call *ast.CallExpression) ast.Expression {
	method, ok := call.Callee.(*ast.DotExpression)
	switch {
	case !ok && !is[*ast.BracketExpression](call.Callee):
		if name, ok := call.Callee.(*ast.Identifier); ok && (name.Name == "setTimeout" || name.Name == "setInterval") {
			return nil
		}
		return e // main(), whose own return says what it means
	case ok && effects.MatchString(method.Identifier.Name.String()):
		return nil
	case ok && method.Identifier.Name == "catch" && len(call.ArgumentList) == 1 && onlyLogs(call.ArgumentList[0]):
		// main().catch(console.error) reports a failure. It must not turn one into a task half done.
		return resultOf(method.Left)
	}
	return hook("implicit", e.Idx0(), e)
}

// onlyLogs reports whether a handler does nothing but call console, and perhaps process.exit.
func onlyLogs(n any) bool {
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
