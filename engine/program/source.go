package program

import (
	"errors"
	"regexp"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
	"github.com/evanw/esbuild/pkg/api"

	"mcpdelta/engine/syntax"
)

// A program is the body of an async function, inside one that holds its args,
// so it may declare any name itself. The opening takes no line of its own. A
// function that the body returns is the program too, and is called.
const (
	opening = "((args, " + argsName + ", recipes, world, " + hooksName + ") => (async function () {"
	closing = "\n})().then((result) => " + hooksName + ".enter(result, args, recipes, world)))"
)

// compile turns an author's text into a script whose value is the function
// (args, args again, recipes, world, hooks) => promise. Every step keeps the author's lines.
func compile(text, name string, connectors []*connector) (*goja.Program, *failure) {
	if len(text) > MaxSource {
		return nil, &failure{message: pastSource(len(text))}
	}
	code := codeIn(text)
	if strings.TrimSpace(code) == "" {
		return nil, &failure{message: problem("the program is empty", "send JavaScript that reads, changes objects and returns a summary")}
	}
	return compileCode(code, name, connectors)
}

// Plain returns a program's code, without the byte order mark, shebang, code
// fence or prose that came with it.
func Plain(source string) string { return strings.TrimSpace(codeIn(source)) }

// codeIn is Plain, with the code left on its own lines.
func codeIn(text string) string {
	text = shebang.ReplaceAllString(strings.TrimPrefix(text, "\uFEFF"), "")
	at := fenceLine.FindStringIndex(text)
	if at == nil {
		return text
	}
	// After code, a fence is in a comment or is a template string's mistake.
	if before := text[:at[0]]; signOfCode.MatchString(before) || strings.Count(before, "`")%2 == 1 {
		return text
	}
	return unfence(text)
}

const fence = "```"

var (
	shebang    = regexp.MustCompile(`^#!.*`)
	fenceLine  = regexp.MustCompile("(?m)^[ \t]*```")
	signOfCode = regexp.MustCompile(`[;{=]|/\*|\w\(|\bawait\b`)
	// fenceOpening takes in a language only where it cannot be the code's first word.
	fenceOpening = regexp.MustCompile("^`{3,}(?:[ \t]*[\\w-]*[ \t]*\r?\n|(?:js|ts|javascript|typescript) )?")
)

// unfence returns what is between the first fence and the last, on the same lines.
func unfence(text string) string {
	start := strings.Index(text, fence)
	start += len(fenceOpening.FindString(text[start:]))
	code := text[start:]
	if end := strings.LastIndex(code, fence); end >= 0 {
		code = code[:end]
		if line := strings.TrimRight(code, "`"); strings.HasSuffix(line, "\n") { // a longer fence
			code = line
		}
	}
	return strings.Repeat("\n", strings.Count(text[:start], "\n")) + code
}

var anonymousFunction = regexp.MustCompile(`^(\s*)((?:async\s+)?function\s*\()`)

// compileCode leaves out esbuild, which takes longer than most programs, when goja can read the code.
func compileCode(code, name string, connectors []*connector) (*goja.Program, *failure) {
	code = anonymousFunction.ReplaceAllString(code, "${1}return $2")
	if !syntax.HasTypeArguments(code) {
		script := script{name: name, author: code, text: opening + code + closing, connectors: connectors}
		compiled, err := script.compile()
		if fault, refused := errors.AsType[*failure](err); refused || err == nil {
			return compiled, fault
		}
	}
	script := script{name: name, author: code, connectors: connectors}
	if fault := script.transpile(); fault != nil {
		return nil, fault
	}
	compiled, err := script.compile()
	if err != nil {
		return nil, syntaxFailure(err)
	}
	return compiled, nil
}

// A script is a program on its way to goja.
type script struct {
	name       string
	author     string // the code as its author wrote it
	text       string // what goja parses
	sourceMap  []byte // from text to author, if esbuild made text
	entry      string // the function that was exported as the default
	connectors []*connector
}

func (s *script) compile() (*goja.Program, error) {
	option := parser.Option(parser.WithDisableSourceMaps)
	if s.sourceMap != nil {
		option = parser.WithSourceMapLoader(func(string) ([]byte, error) { return s.sourceMap, nil })
	}
	tree, err := parser.ParseFile(nil, s.name, s.text, 0, option)
	if err != nil {
		return nil, err
	}
	body := bodyOf(tree)
	if body == nil {
		return nil, &failure{message: "SyntaxError: a closing bracket has no opening one"}
	}
	if fault := s.rewrite(tree, body); fault != nil {
		return nil, fault
	}
	// Strict, or an assignment to a string's field, or a list's, would do nothing in silence.
	return goja.CompileAST(tree, true)
}

// bodyOf finds the author's statements, between opening and closing.
func bodyOf(tree *ast.Program) *ast.BlockStatement {
	var at any = tree.Body[len(tree.Body)-1]
	for {
		switch n := at.(type) {
		case *ast.ExpressionStatement:
			at = n.Expression
		case *ast.ArrowFunctionLiteral:
			at = n.Body
		case *ast.ExpressionBody:
			at = n.Expression
		case *ast.CallExpression:
			at = n.Callee
		case *ast.DotExpression:
			at = n.Left
		case *ast.FunctionLiteral:
			return n.Body
		default:
			return nil
		}
	}
}

func syntaxFailure(err error) *failure {
	if fault, ok := errors.AsType[*failure](err); ok {
		return fault
	}
	f := &failure{message: err.Error()}
	if faults, ok := errors.AsType[parser.ErrorList](err); ok {
		f.message, f.line = faults[0].Message, faults[0].File.Position(faults[0].Offset).Line
	} else if fault, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && fault.File != nil {
		f.message, f.line = fault.Message, fault.File.Position(fault.Offset).Line
	}
	f.message = "SyntaxError: " + strings.TrimPrefix(f.message, "SyntaxError: ")
	return f
}

// transpile has esbuild strip types and lower what goja lacks. It also words
// syntax errors better than goja does.
func (s *script) transpile() *failure {
	source := opening + s.author + closing
	for {
		result := api.Transform(source, api.TransformOptions{
			Loader: api.LoaderTS, Target: api.ES2022, Charset: api.CharsetUTF8, LogLevel: api.LogLevelSilent,
			Supported:  map[string]bool{"async-generator": false, "for-await": false, "dynamic-import": false},
			Sourcefile: s.name, Sourcemap: api.SourceMapExternal, SourcesContent: api.SourcesContentExclude,
			LegalComments: api.LegalCommentsNone,
		})
		if len(result.Errors) == 0 {
			s.text, s.sourceMap = string(result.Code)+"//# sourceMappingURL=map", result.Map
			return nil
		}
		first := result.Errors[0]
		if first.Location == nil {
			return &failure{message: "SyntaxError: " + first.Text}
		}
		at := min(lineStart(source, first.Location.Line)+first.Location.Column, len(source))
		mended, ok := s.withoutModuleSyntax(source, at)
		if !ok {
			return s.refusal(first, source, at)
		}
		source = mended
	}
}

var lineBreak = regexp.MustCompile("\r\n|[\r\n\u2028\u2029]")

func lineStart(text string, line int) int {
	breaks := lineBreak.FindAllStringIndex(text, line-1)
	if len(breaks) == 0 {
		return 0
	}
	return breaks[len(breaks)-1][1]
}

var (
	exportFunction = regexp.MustCompile(`^(export\s+default\s+)(?:async\s+)?function\s+([\w$]+)`)
	exportDefault  = regexp.MustCompile(`^export\s+default\b`)
	moduleOnly     = regexp.MustCompile(`^(?:export\s*\{[^}]*\}|export\b|import\s+type\b[^"']*["'][^"']*["'])`)
	importing      = regexp.MustCompile(`^import\b`)
)

// withoutModuleSyntax removes the export, or the import of types, at which
// esbuild stopped. Only a parser can tell one from the same words in a string.
func (s *script) withoutModuleSyntax(source string, at int) (string, bool) {
	at = importStart(source, at)
	rest := source[at:]
	var found, instead string
	if m := exportFunction.FindStringSubmatch(rest); m != nil {
		found, s.entry = m[1], m[2]
	} else if found = exportDefault.FindString(rest); found != "" {
		s.entry, instead = defaultName, "const "+defaultName+" ="
	} else if found = moduleOnly.FindString(rest); found == "" {
		return "", false
	}
	return source[:at] + instead + strings.Repeat("\n", strings.Count(found, "\n")) + rest[len(found):], true
}

// importStart moves back to the word import, which esbuild may have read before it stopped.
func importStart(source string, at int) int {
	if before := strings.TrimRight(source[:at], " \t"); strings.HasSuffix(before, "import") {
		return len(before) - len("import")
	}
	return at
}

const fixByConnectors = "a program has no modules, files or network; its connectors are globals already"

func (s *script) refusal(first api.Message, source string, at int) *failure {
	f := &failure{message: "SyntaxError: " + first.Text, place: place{line: first.Location.Line}}
	switch {
	case importing.MatchString(source[importStart(source, at):]):
		f.message = problem("import is not available", fixByConnectors)
	case at >= len(source)-len(closing):
		f.line = strings.Count(strings.TrimRight(s.author, " \t\r\n"), "\n") + 1
		f.message = problem("SyntaxError: the program ends too early", "look for a bracket, a quote or a comment that is not closed")
	}
	return f
}
