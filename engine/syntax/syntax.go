// Package syntax reads a program's tree. What runs a program and what makes a
// shortcut of it both ask here what it means, so that they agree.
package syntax

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/dop251/goja/ast"
)

var typeArguments = regexp.MustCompile(`\w<[\w\s\[\].,|<>]+>\(`)

// HasTypeArguments reports whether code may hold f<T>(x). It must then be read
// as TypeScript, since that is JavaScript too, with another meaning.
func HasTypeArguments(code string) bool {
	return strings.Contains(code, ">(") && typeArguments.MatchString(code)
}

// Inspect calls visit on each node, with its parent, and goes into those for which it returns true.
func Inspect(root ast.Node, visit func(n, parent ast.Node) bool) {
	var descend func(v reflect.Value, parent ast.Node)
	descend = func(v reflect.Value, parent ast.Node) {
		switch v.Kind() {
		case reflect.Interface:
			descend(v.Elem(), parent)
		case reflect.Pointer:
			if v.IsNil() || !v.CanInterface() {
				return
			}
			if n, ok := v.Interface().(ast.Node); !ok {
				descend(v.Elem(), parent)
			} else if visit(n, parent) {
				descend(v.Elem(), n)
			}
		case reflect.Slice:
			for i := range v.Len() {
				descend(v.Index(i), parent)
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if v.Type().Field(i).Name != "DeclarationList" { // it repeats nodes of the body
					descend(v.Field(i), parent)
				}
			}
		}
	}
	descend(reflect.ValueOf(root), nil)
}

// All returns the nodes of type T, in the order of the text.
func All[T ast.Node](root ast.Node) (found []T) {
	Inspect(root, func(n, _ ast.Node) bool {
		if n, ok := n.(T); ok {
			found = append(found, n)
		}
		return true
	})
	return found
}

// Is reports whether n is a T.
func Is[T ast.Node](n ast.Node) bool {
	_, ok := n.(T)
	return ok
}

// A Mention is a place where a variable is declared or used.
type Mention struct {
	*ast.Identifier
	Parent ast.Node
	Short  bool // it is a key too, as in { name }
}

// Mentions returns each place where a variable of that name is named.
func Mentions(root ast.Node, name string) (found []Mention) {
	Inspect(root, func(n, parent ast.Node) bool {
		id, _ := n.(*ast.Identifier)
		property, short := n.(*ast.PropertyShort)
		if short {
			id = &property.Name
		}
		if id != nil && id.Name.String() == name {
			found = append(found, Mention{id, parent, short})
		}
		return true
	})
	return found
}

// Declaration returns the const, let or var at the top of body that declares name by itself, or nil.
func Declaration(body *ast.BlockStatement, name string) *ast.Binding {
	for _, statement := range body.List {
		for _, binding := range bindingsOf(statement) {
			if id, ok := binding.Target.(*ast.Identifier); ok && id.Name.String() == name {
				return binding
			}
		}
	}
	return nil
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

// Method returns the name of the method that n calls and what it is called on, or "" and nil.
func Method(n ast.Node) (name string, on ast.Expression) {
	if call, ok := n.(*ast.CallExpression); ok {
		if dot, ok := call.Callee.(*ast.DotExpression); ok {
			return dot.Identifier.Name.String(), dot.Left
		}
	}
	return "", nil
}
