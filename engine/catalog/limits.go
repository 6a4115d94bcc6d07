package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"mcpdelta/engine/value"
)

// The checker walks types, properties and unions itself, to word its faults
// well and to let placeholders through. Every other keyword is a limit, and is
// left to a full validator, one value at a time. format never refuses a call.
var limitKeywords = []string{
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"minLength", "maxLength", "pattern", "minItems", "maxItems", "uniqueItems",
	"contains", "minContains", "maxContains", "minProperties", "maxProperties",
	"propertyNames", "dependentRequired", "not", "if", "then", "else",
}

func (v *variant) checkLimits(item any, pending value.Pending) []string {
	v.compile.Do(func() { v.limits = compileLimits(v.parts) })
	if v.limits == nil {
		return nil
	}
	var invalid *jsonschema.ValidationError
	if !errors.As(v.limits.Validate(plain(item)), &invalid) {
		return nil
	}
	return wordLimits(invalid, pending.In(item))
}

// compileLimits returns nil where there is no limit, or one that will not compile.
func compileLimits(parts []*value.Object) *jsonschema.Schema {
	var all []any
	for _, part := range parts {
		if limits := limitsOf(part); len(limits) > 0 {
			all = append(all, limits)
		}
	}
	if all == nil {
		return nil
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // by default a $ref may open a file
	compiler.UseRegexpEngine(compilePattern)
	const name = "mem:///limits"
	if compiler.AddResource(name, map[string]any{"allOf": all}) != nil {
		return nil
	}
	compiled, _ := compiler.Compile(name)
	return compiled
}

func limitsOf(part *value.Object) map[string]any {
	limits := map[string]any{}
	for keyword, limit := range part.All() {
		if slices.Contains(limitKeywords, keyword) {
			limits[keyword] = plain(limit)
		}
	}
	// Draft 4 and OpenAPI make a bound exclusive with a flag beside it.
	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if exclusive, ok := limits[flag].(bool); ok {
			delete(limits, flag)
			if exclusive && limits[bound] != nil {
				limits[flag] = limits[bound]
				delete(limits, bound)
			}
		}
	}
	return limits
}

// plain converts v to encoding/json's form.
func plain(v any) any {
	switch v := v.(type) {
	case value.Number:
		if strings.ContainsAny(string(v), "eE") { // the validator would expand 1e999999999 in full
			return max(-math.MaxFloat64, min(v.Float(), math.MaxFloat64))
		}
		return json.Number(v)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = plain(item)
		}
		return out
	case *value.Object:
		out := make(map[string]any, v.Len())
		for name, item := range v.All() {
			out[name] = plain(item)
		}
		return out
	}
	return v
}

// A pattern is a JavaScript regular expression, with the lookarounds that Go's lack.
type pattern struct{ *regexp2.Regexp }

func compilePattern(source string) (jsonschema.Regexp, error) {
	re, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = 250 * time.Millisecond
	return pattern{re}, nil
}

// MatchString leaves a match that takes too long for the server to judge.
func (p pattern) MatchString(text string) bool {
	matched, err := p.Regexp.MatchString(text)
	return matched || err != nil
}

// wordLimits words each broken limit. Of a value with a placeholder inside, only the size is known.
func wordLimits(invalid *jsonschema.ValidationError, partial bool) []string {
	switch invalid.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.AllOf:
		var faults []string
		for _, cause := range invalid.Causes {
			faults = appendNew(faults, wordLimits(cause, partial)...)
		}
		return faults
	case *kind.MinItems, *kind.MaxItems, *kind.MinProperties, *kind.MaxProperties:
	default:
		if partial {
			return nil
		}
	}
	return []string{subject(strings.Join(invalid.InstanceLocation, "."), wordLimit(invalid.ErrorKind))}
}

func wordLimit(broken jsonschema.ErrorKind) string {
	switch k := broken.(type) {
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be above " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be below " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d character(s)", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d character(s), not %d", k.Want, k.Got)
	case *kind.Pattern:
		return "must match /" + value.Shorten(k.Want, 120) + "/"
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d item(s)", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d item(s), not %d", k.Want, k.Got)
	case *kind.UniqueItems:
		return fmt.Sprintf("must not repeat an item, as %d and %d do", k.Duplicates[0], k.Duplicates[1])
	case *kind.MinProperties:
		return fmt.Sprintf("must have at least %d field(s)", k.Want)
	case *kind.MaxProperties:
		return fmt.Sprintf("must have at most %d field(s), not %d", k.Want, k.Got)
	case *kind.PropertyNames:
		return fmt.Sprintf("may not have a field named %q", k.Property)
	case *kind.Required:
		return "also needs " + strings.Join(k.Missing, ", ")
	case *kind.DependentRequired:
		return k.Prop + " also needs " + strings.Join(k.Missing, ", ")
	case *kind.Not:
		return "has a value that the schema rules out"
	}
	return "breaks the schema's rule " + strings.Join(broken.KeywordPath(), ".")
}

func decimal(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}
