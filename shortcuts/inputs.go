package shortcuts

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// typeOf returns the TypeScript type of a value: { id: string; labels: string[] }.
func typeOf(v any) string { return strings.Join(typesOf([]any{v}), " | ") }

// typesOf returns the members of the union that covers all of values.
func typesOf(values []any) (union []string) {
	var objects []*value.Object
	var items []any
	for _, v := range values {
		switch v := v.(type) {
		case *value.Object:
			objects = append(objects, v)
		case []any:
			items = append(items, v...)
		}
		if kind := value.Kind(v); !slices.Contains(union, kind) {
			union = append(union, kind)
		}
	}
	if len(union) == 0 || slices.Equal(union, []string{"null"}) {
		return []string{"any"} // an empty list, or null, says nothing of what else may come
	}
	for i, kind := range union {
		switch kind {
		case "object":
			union[i] = objectType(objects)
		case "array":
			if of := typesOf(items); len(of) > 1 {
				union[i] = "(" + strings.Join(of, " | ") + ")[]"
			} else {
				union[i] = of[0] + "[]"
			}
		}
	}
	return union
}

func objectType(objects []*value.Object) string {
	seen := &value.Object{}
	for _, o := range objects {
		for key, v := range o.All() {
			seen.Set(key, append(seen.List(key), v))
		}
	}
	var members []string
	for _, key := range seen.Keys() {
		name, values := propertyName(key), seen.List(key)
		if len(values) < len(objects) {
			name += "?"
		}
		members = append(members, name+": "+strings.Join(typesOf(values), " | "))
	}
	if members == nil {
		return "object"
	}
	return "{ " + strings.Join(members, "; ") + " }"
}

func propertyName(key string) string {
	if value.Identifier(key) {
		return key
	}
	return value.Literal(key)
}

// parseInputs turns a TypeScript object type into a JSON Schema. It knows
// string, number, boolean, null, any, unknown and object; literals; unions; T[],
// Array<T> and Record<string, T>; and objects with optional properties.
func parseInputs(text string) (*value.Object, error) {
	p := &typeParser{tokens: typeToken.FindAllString(text, -1)}
	p.expect("{")
	schema := p.object()
	if len(p.tokens) > 0 {
		p.fail("the end")
	}
	return schema, p.err
}

var typeToken = regexp.MustCompile(quoted.String() + `|-?\d+(?:\.\d+)?|[\pL\p{Nd}_$]+|[^\s\p{Zs}]`)

// A typeParser keeps its first error, and from then on has no tokens left.
type typeParser struct {
	tokens []string
	depth  int
	err    error
}

func (p *typeParser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *typeParser) take(token string) bool {
	found := p.peek() == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *typeParser) expect(token string) {
	if !p.take(token) {
		p.fail(token)
	}
}

func (p *typeParser) fail(wanted string) {
	if len(p.tokens) == 0 {
		p.stop(fmt.Errorf("expected %s at the end", wanted))
	} else {
		p.stop(fmt.Errorf("expected %s, found « %.40s »", wanted, p.peek()))
	}
}

func (p *typeParser) stop(err error) {
	p.tokens = nil
	if p.err == nil {
		p.err = err
	}
}

// deeper counts a level of nesting. The bound keeps the schema within value.MaxDepth.
func (p *typeParser) deeper() {
	p.depth++
	if p.depth > 50 {
		p.stop(errors.New("the type nests too deeply"))
	}
}

// object reads from after the opening brace.
func (p *typeParser) object() *value.Object {
	properties, required := &value.Object{}, []any{}
	for p.err == nil && !p.take("}") {
		name := p.peek()
		if v, _ := literal(name); value.Kind(v) == "string" {
			name = v.(string)
		} else if !value.Identifier(name) {
			p.fail("an input's name or }")
			break
		}
		p.tokens = p.tokens[1:]
		if properties.Has(name) {
			p.stop(fmt.Errorf("« %.40s » is declared twice", name))
		}
		if !p.take("?") {
			required = append(required, name)
		}
		p.expect(":")
		properties.Set(name, p.union())
		_ = p.take(";") || p.take(",")
	}
	return value.Of("type", "object", "properties", properties, "required", required, "additionalProperties", false)
}

func (p *typeParser) union() *value.Object {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deeper()
	p.take("|")
	var members, constants []any
	for more := true; more; more = p.take("|") {
		member := p.primary()
		for p.take("[") {
			p.deeper()
			p.expect("]")
			member = value.Of("type", "array", "items", member)
		}
		if member.Has("enum") {
			constants = append(constants, member.List("enum")...)
		} else {
			members = append(members, member)
		}
	}
	if constants != nil {
		members = append(members, value.Of("enum", constants))
	}
	if len(members) == 1 {
		return members[0].(*value.Object)
	}
	return value.Of("anyOf", members)
}

func (p *typeParser) primary() *value.Object {
	token := p.peek()
	switch {
	case p.take("string"), p.take("number"), p.take("boolean"), p.take("null"):
		return value.Of("type", token)
	case p.take("any"), p.take("unknown"):
		return &value.Object{}
	case p.take("object"):
		return value.Of("type", "object", "additionalProperties", true)
	case p.take("{"):
		return p.object()
	case p.take("("):
		defer p.expect(")")
		return p.union()
	case p.take("Array"):
		p.expect("<")
		defer p.expect(">")
		return value.Of("type", "array", "items", p.union())
	case p.take("Record"):
		p.expect("<")
		p.expect("string")
		p.expect(",")
		defer p.expect(">")
		return value.Of("type", "object", "additionalProperties", p.union())
	}
	if v, ok := literal(token); ok {
		p.take(token)
		return value.Of("enum", []any{v})
	}
	p.fail("a type such as string, number, boolean or string[]")
	return &value.Object{}
}

var singleToDouble = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`)

// literal reads a token that is a string, a number or a boolean.
func literal(token string) (any, bool) {
	if len(token) >= 2 && token[0] == '\'' {
		token = `"` + singleToDouble.Replace(token[1:len(token)-1]) + `"`
	}
	v, err := value.Parse([]byte(token))
	return v, err == nil
}
