package program

import (
	"context"
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"

	"mcpdelta/engine/syntax"
	"mcpdelta/engine/value"
)

// A Survey is what a program's text shows of its reach.
type Survey struct {
	// Names holds those of the connectors that it names.
	Names []string
	// Computes says that it may work out a connector's name as it runs.
	Computes bool
}

// Survey compiles a program in a child, as Run would, and runs none of it. Its error is as Run's.
func (r *Runner) Survey(ctx context.Context, source string, connectors []Outline) (Survey, error) {
	result, err := r.Run(ctx, Job{Source: source, Connectors: connectors, survey: true}, nil)
	found := value.AsObject(result.Value)
	s := Survey{Computes: found.Get("computes") == true}
	for _, name := range found.List("names") {
		s.Names = append(s.Names, value.Text(name))
	}
	return s, err
}

// survey is the child's side of that.
func (r *run) survey() (Result, error) {
	name := r.sourceName("")
	if _, fault := compile(r.job.Source, name, nil); fault != nil {
		return Result{}, fault
	}
	s := script{name: name, author: anonymousFunction.ReplaceAllString(codeIn(r.job.Source), "${1}return $2")}
	if fault := s.transpile(); fault != nil {
		return Result{}, fault
	}
	tree, err := parser.ParseFile(nil, name, s.text, 0, parser.WithDisableSourceMaps)
	if err != nil {
		return Result{}, syntaxFailure(err)
	}
	body := bodyOf(tree)
	members, computes := globalMembers(body)
	names := []any{}
	for _, c := range r.job.Connectors {
		if slices.Contains(members, c.Name) || slices.Contains(members, c.Code) || syntax.Mentions(body, c.Code) != nil {
			names = append(names, c.Name)
		}
	}
	return Result{Value: value.Of("names", names, "computes", computes), HasValue: true}, nil
}

// globalMembers returns what a program takes by name from the objects that hold the
// connectors, and reports whether it could take anything else.
func globalMembers(body *ast.BlockStatement) (members []string, computes bool) {
	for _, mention := range slices.Concat(syntax.Mentions(body, "world"), syntax.Mentions(body, "globalThis")) {
		switch parent := mention.Parent.(type) {
		case *ast.DotExpression:
			members = append(members, parent.Identifier.Name.String())
		case *ast.BracketExpression:
			if literal, ok := parent.Member.(*ast.StringLiteral); ok {
				members = append(members, literal.Value.String())
			} else {
				computes = true
			}
		default:
			computes = true
		}
	}
	evaluates := syntax.Mentions(body, "eval") != nil || syntax.Mentions(body, "Function") != nil
	return members, computes || evaluates
}
