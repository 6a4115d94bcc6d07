package program

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"

	"mcpdelta/engine/syntax"
)

// giveResult makes a program that has no return do what its author meant: a
// last expression is its result, and a main function that nothing calls is called.
func (s *script) giveResult(body *ast.BlockStatement) {
	for _, call := range syntax.Mufflers(body) {
		call.ArgumentList = call.ArgumentList[:len(call.ArgumentList)-1]
	}
	if entry := syntax.Entry(body, s.entry); entry != "" {
		at := body.RightBrace
		body.List = append(body.List, &ast.ReturnStatement{Return: at, Argument: identifier(entry, at)})
		return
	}
	if last := syntax.Result(body); last >= 0 {
		statement := body.List[last].(*ast.ExpressionStatement)
		result := statement.Expression
		if endsOnMethod(result) {
			result = hook("implicit", result.Idx0(), result)
		}
		body.List[last] = &ast.ReturnStatement{Return: statement.Idx0(), Argument: result}
	}
}

// endsOnMethod reports whether e calls a method, whose value may mean nothing.
// A function such as main() has a return of its own, which says what it means.
func endsOnMethod(e ast.Expression) bool {
	call, ok := syntax.Core(e).(*ast.CallExpression)
	return ok && (syntax.Is[*ast.DotExpression](call.Callee) || syntax.Is[*ast.BracketExpression](call.Callee))
}

var parameterList = regexp.MustCompile(`^[^(=]*\(([^)]*)\)|^(?:async\s+)?([\w$]+)\s*=>`)

// enter(result, args, recipes, world) calls a result that is a function. Its author
// had to guess what it is given, so each parameter gets what its name says: a
// connector, world or recipes, and otherwise args.
func (r *run) enter(in goja.FunctionCall) goja.Value {
	result, args := in.Argument(0), in.Argument(1)
	if _, ok := goja.AssertFunction(result); !ok || strings.HasSuffix(result.String(), "[native code] }") {
		return result // to name a tool is not to call it
	}
	scope := map[string]goja.Value{"args": args, "recipes": in.Argument(2), "world": in.Argument(3)}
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
		name = strings.TrimSpace(name)
		// esbuild numbers a name that hides another: world2.
		if v := cmp.Or(scope[name], scope[strings.TrimRight(name, "0123456789")]); v != nil {
			given = append(given, v)
		} else if !slices.Contains(given, args) {
			given = append(given, args)
		} else {
			given = append(given, goja.Undefined())
		}
	}
	return r.invoke(result, goja.Undefined(), given...)
}
