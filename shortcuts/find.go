package shortcuts

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"mcpdelta/engine/syntax"
	"mcpdelta/engine/value"
)

// A binding is a value to look for in a program, and the expression that takes its place.
type binding struct {
	name  string
	value any
	expr  string
	// key is set for a number that is only looked for as that key: 5 means too many things.
	key   string
	found int
	// guards names the functions that it was put in.
	guards []string
}

// text returns the form in which a binding is looked for inside strings, or "".
// A single character says too little.
func (b *binding) text() string {
	if kind := value.Kind(b.value); kind != "string" && kind != "number" || b.key != "" {
		return ""
	}
	if text := value.Text(b.value); utf8.RuneCountInString(strings.TrimSpace(text)) > 1 {
		return text
	}
	return ""
}

// bind replaces the bindings' values: where one is a whole literal, and where it
// stands as whole words in a string. Comments, names, keys, indexes and regular
// expressions are left alone.
func (s *source) bind(bindings []*binding) {
	bindings = slices.Clone(bindings)
	slices.SortStableFunc(bindings, func(a, b *binding) int { return len(b.text()) - len(a.text()) })
	syntax.Inspect(s.body, func(n, parent ast.Node) bool {
		if !isData(n, parent) {
			return false
		}
		if v, ok := literalValue(n); ok {
			if i := slices.IndexFunc(bindings, func(b *binding) bool { return b.matches(v, parent) }); i >= 0 {
				bindings[i].found++
				s.replace(n, verbatim(bindings[i].expr, n, parent))
				return false
			}
		}
		switch n := n.(type) {
		case *ast.StringLiteral:
			if text, ok := settingOf(n.Value.String(), parent).interpolate("", n.Value.String(), bindings); ok {
				s.replace(n, verbatim("`"+text+"`", n, parent))
			}
		case *ast.TemplateLiteral:
			s.bindTemplate(n, parent, bindings)
		case *ast.UnaryExpression:
			_, negative := constant(n)
			return !negative // 5 is not in -5
		}
		return true
	})
}

// literalValue is constant, and also takes a template with nothing in it.
func literalValue(n ast.Node) (any, bool) {
	if t, ok := n.(*ast.TemplateLiteral); ok && t.Tag == nil && len(t.Elements) == 1 {
		return t.Elements[0].Parsed.String(), true
	}
	return constant(n)
}

func (b *binding) matches(v any, parent ast.Node) bool {
	if !value.Equal(v, b.value) {
		return false
	}
	if property, ok := parent.(*ast.PropertyKeyed); ok && b.key != "" {
		key, _ := constant(property.Key)
		return key == b.key
	}
	_, _, verb := method(parent)
	return b.key == "" || verb != ""
}

// isData reports whether a literal at that place is something that the program
// works on, rather than a part of how it works.
func isData(n, parent ast.Node) bool {
	v, isConstant := constant(n)
	if !isConstant {
		return true
	}
	counter := value.Equal(v, value.Int(0)) || value.Equal(v, value.Int(1))
	switch p := parent.(type) {
	case *ast.PropertyKeyed:
		return p.Key != n
	case *ast.MethodDefinition, *ast.BracketExpression:
		return false
	case *ast.FieldDefinition:
		return p.Key != n
	case *ast.AssignExpression:
		return !counter || p.Operator == token.ASSIGN
	case *ast.BinaryExpression:
		return !counter || p.Comparison && !isLength(p.Left)
	case *ast.Binding:
		_, declaresCounter := p.Target.(*ast.Identifier)
		return !declaresCounter || !value.Equal(v, value.Int(0))
	case *ast.CallExpression:
		dot, ok := p.Callee.(*ast.DotExpression)
		return !counter || !ok || !slices.Contains([]string{"at", "slice", "splice", "substring", "reduce"}, dot.Identifier.Name.String())
	}
	return true
}

func isLength(n ast.Node) bool {
	dot, ok := n.(*ast.DotExpression)
	return ok && dot.Identifier.Name == "length"
}

func (s *source) bindTemplate(t *ast.TemplateLiteral, parent ast.Node, bindings []*binding) {
	if t.Tag != nil {
		return
	}
	texts := make([]string, len(t.Elements))
	for i, element := range t.Elements {
		texts[i] = element.Parsed.String()
	}
	in := settingOf(strings.Join(texts, "0"), parent)
	for i, element := range t.Elements {
		// The parser places an element one character late.
		_, first := utf8.DecodeRuneInString(element.Literal)
		start := offset(element.Idx) - first
		if element.Literal == "" || !strings.HasPrefix(s.code[start:], element.Literal) {
			continue
		}
		if text, ok := in.interpolate(strings.Join(texts[:i], "0"), texts[i], bindings); ok {
			s.patches = append(s.patches, patch{start, start + len(element.Literal), text})
		}
	}
}

// interpolate returns text as the inside of a template, if it holds a binding's value. before is the part of the setting that it follows.
func (in setting) interpolate(before, text string, bindings []*binding) (string, bool) {
	var out strings.Builder
	done := 0
	for at := 0; at < len(text); at++ {
		for _, b := range bindings {
			if wanted := b.text(); wanted != "" && standsAt(text, at, wanted) {
				out.WriteString(inTemplate(text[done:at]) + "${" + in.splice(before+text[:at], b) + "}")
				b.found++
				done = at + len(wanted)
				at = done - 1
				break
			}
		}
	}
	return out.String() + inTemplate(text[done:]), done > 0
}

var templateEscapes = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, "`", "\\`", "${", `\${`)

func inTemplate(text string) string {
	quoted := value.Literal(text)
	return templateEscapes.Replace(quoted[1 : len(quoted)-1])
}

// standsAt reports whether text has wanted at that place, and not as a piece of
// something longer: T-1 is not in T-12, nor 2.3 in 2.3.1, nor 10 in 2026-10-07.
func standsAt(text string, at int, wanted string) bool {
	if !strings.HasPrefix(text[at:], wanted) {
		return false
	}
	before := []rune(text[max(0, at-2*utf8.UTFMax):at])
	slices.Reverse(before)
	after := []rune(clip(text[at+len(wanted):], 2*utf8.UTFMax))
	first, _ := utf8.DecodeRuneInString(wanted)
	last, _ := utf8.DecodeLastRuneInString(wanted)
	return !continues(first, before) && !continues(last, after)
}

// continues reports whether the characters next to edge are of one word or number with it.
func continues(edge rune, next []rune) bool {
	if len(next) == 0 || !inWord(edge) {
		return false
	}
	return inWord(next[0]) || len(next) > 1 && joins(edge, next[0], next[1])
}

// joins reports whether a sign holds the characters beside it together, as in a host name, a version or a date.
func joins(before, sign, after rune) bool {
	if sign == '.' {
		return inWord(after)
	}
	return unicode.IsDigit(before) && unicode.IsDigit(after) && strings.ContainsRune("-:/,", sign)
}

// inWord leaves out the scripts that put no space between words.
func inWord(r rune) bool {
	return (r == '_' || unicode.In(r, unicode.Letter, unicode.Digit)) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
