// Package value holds JSON exactly as a connector or a program wrote it.
//
// A value is a Go any holding one of nil, bool, string, Number, []any or
// *Object. Unlike encoding/json's form, it keeps integers of any size, the
// order of keys, null apart from absent, and lone surrogates.
//
// Values are shared freely between packages and goroutines, so code changes
// only a value that it built or cloned itself.
package value

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A Number is a JSON number, as written.
type Number string

// Int returns n as a Number.
func Int(n int) Number { return Number(strconv.Itoa(n)) }

// Float returns the nearest float64.
func (n Number) Float() float64 {
	f, _ := strconv.ParseFloat(string(n), 64) // out of range gives ±Inf, which is the nearest
	return f
}

// MarshalJSON writes the number as it was read.
func (n Number) MarshalJSON() ([]byte, error) { return []byte(n), nil }

// Unsafe reports whether n is an integer that JavaScript would round.
func (n Number) Unsafe() bool {
	digits := strings.TrimPrefix(string(n), "-")
	const limit = "9007199254740991"
	if len(digits) < len(limit) || strings.Trim(digits, "0123456789") != "" {
		return false
	}
	return len(digits) > len(limit) || digits > limit
}

// canonical spells equal numbers alike: 1, 1.0 and 1e0 all give "1".
func (n Number) canonical() string {
	s := string(n)
	if !strings.ContainsAny(s, ".eE") && s != "-0" {
		return s
	}
	// A huge exponent would make the exact fraction huge too.
	if i := strings.IndexAny(s, "eE"); i >= 0 && len(s)-i > 5 {
		return s
	}
	if r, ok := new(big.Rat).SetString(s); ok {
		return r.RatString()
	}
	return s
}

// Equal reports whether a and b are the same JSON, whatever the order of keys
// and the spelling of numbers.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case Number:
		b, ok := b.(Number)
		return ok && (a == b || a.canonical() == b.canonical())
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case *Object:
		b, ok := b.(*Object)
		if !ok || a.Len() != b.Len() || (a == nil) != (b == nil) {
			return false
		}
		for k, v := range a.All() {
			if w, ok := b.Lookup(k); !ok || !Equal(v, w) {
				return false
			}
		}
		return true
	}
	return a == b
}

// Fingerprint returns a string that two values share exactly when they are Equal.
func Fingerprint(v any) string {
	return string((&encoder{canonical: true}).value(nil, v, 0))
}

// Clone returns a deep copy of v.
func Clone(v any) any {
	return Map(v, func(leaf any) any { return leaf })
}

// Map returns a deep copy of v with f applied to each scalar.
func Map(v any, f func(any) any) any {
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = Map(item, f)
		}
		return out
	case *Object:
		if v == nil {
			return v
		}
		out := &Object{members: make([]member, 0, v.Len())}
		for k, item := range v.All() {
			out.Set(k, Map(item, f))
		}
		return out
	}
	return f(v)
}

// Walk calls f on each scalar in v.
func Walk(v any, f func(any)) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			Walk(item, f)
		}
	case *Object:
		for _, item := range v.All() {
			Walk(item, f)
		}
	default:
		f(v)
	}
}

// At follows a path of keys and list indexes.
func At(v any, path ...string) (any, bool) {
	for _, step := range path {
		switch in := v.(type) {
		case *Object:
			var ok bool
			if v, ok = in.Lookup(step); !ok {
				return nil, false
			}
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(in) {
				return nil, false
			}
			v = in[i]
		default:
			return nil, false
		}
	}
	return v, true
}

// Text returns a string as it is, and anything else as JSON.
func Text(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case Number:
		return string(v)
	}
	return string(Marshal(v))
}

// Kind names v's JSON type: null, boolean, string, number, array or object.
func Kind(v any) string {
	switch v.(type) {
	case bool:
		return "boolean"
	case string:
		return "string"
	case Number:
		return "number"
	case []any:
		return "array"
	case *Object:
		return "object"
	}
	return "null"
}

// Empty reports whether v is null, "", [] or {}.
func Empty(v any) bool {
	switch v := v.(type) {
	case []any:
		return len(v) == 0
	case *Object:
		return v.Len() == 0
	}
	return v == nil || v == ""
}

// AsObject returns v if it is an object, and else nil, which reads as an empty one.
func AsObject(v any) *Object {
	o, _ := v.(*Object)
	return o
}

// Restore returns v, which came back from JavaScript, with what that loses taken
// from the origin it was made from: the order of keys, and digits past a float's.
func Restore(v, origin any) any {
	switch v := v.(type) {
	case Number:
		if exact, ok := origin.(Number); ok && !exact.Unsafe() && exact.Float() == v.Float() {
			return exact
		}
		if origin == string(v) && v.Unsafe() {
			return origin // it was a string of digits all along
		}
	case []any:
		list, _ := origin.([]any)
		out := slices.Clone(v)
		for i := range min(len(v), len(list)) {
			out[i] = Restore(v[i], list[i])
		}
		return out
	case *Object:
		old, _ := origin.(*Object)
		out := &Object{}
		for k, was := range old.All() {
			if item, ok := v.Lookup(k); ok {
				out.Set(k, Restore(item, was))
			}
		}
		for k, item := range v.All() {
			if !out.Has(k) {
				out.Set(k, item)
			}
		}
		return out
	}
	return v
}
