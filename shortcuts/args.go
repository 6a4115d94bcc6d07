package shortcuts

import (
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// ReadArgs returns the arguments that a command line gives: a JSON object,
// which may be "", and then key=value pairs. Each value is read by its input's
// type, so that 007 stays a string where the input is one. A list is JSON, items
// with commas between them, or its key given several times.
//
// What does not fit its type is left as text, for the check before the run to refuse.
func (s *Shortcut) ReadArgs(object string, pairs []string) (*value.Object, error) {
	args := &value.Object{}
	if strings.TrimSpace(object) != "" {
		var err error
		if args, err = value.ParseObject([]byte(object)); err != nil {
			return nil, fmt.Errorf("--args: %w", err)
		}
	}
	given, err := readPairs(pairs, func(key, text string) any { return byComma.read(s.Schema.Obj("properties").Obj(key), text) })
	for key, v := range given.All() {
		args.Set(key, v)
	}
	return args, err
}

// ReadParams reads key=value pairs that have no declared type: a value is JSON
// if it reads as JSON, and otherwise a string.
func ReadParams(pairs []string) (*value.Object, error) {
	return readPairs(pairs, func(_, text string) any { return byComma.read(nil, text) })
}

func readPairs(pairs []string, read func(key, text string) any) (*value.Object, error) {
	out := &value.Object{}
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf("%q is not key=value; put quotes around a value that has spaces", pair)
		}
		v := read(key, text)
		if out.Has(key) {
			list, isList := v.([]any)
			if !isList || value.Kind(out.Get(key)) != "array" {
				return nil, fmt.Errorf("%s is given twice", key)
			}
			v = slices.Concat(out.List(key), list)
		}
		out.Set(key, v)
	}
	return out, nil
}

func (between separator) read(schema *value.Object, text string) any {
	if v, ok := between.fit(schema, text); ok {
		return v
	}
	return text
}

// fit reads text as a value of a schema that parseInputs made, if it can be one.
func (between separator) fit(schema *value.Object, text string) (any, bool) {
	for _, constant := range schema.List("enum") {
		if value.Text(constant) == text {
			return constant, true
		}
	}
	if members := schema.List("anyOf"); members != nil {
		return between.fitAny(members, text)
	}
	v, err := value.Parse([]byte(text))
	switch kind := schema.Str("type"); {
	case kind == "string":
		return text, true
	case err == nil && (schema.Len() == 0 || kind == value.Kind(v)):
		return v, true
	case kind == "boolean":
		word := strings.ToLower(text)
		yes := slices.Contains([]string{"true", "yes", "on", "1"}, word)
		return yes, yes || slices.Contains([]string{"false", "no", "off", "0"}, word)
	case kind == "array" && !between.meansJSON(text): // broken JSON is not a list of words
		return between.splitList(schema.Obj("items"), text), true
	}
	return nil, false
}

// fitAny prefers a plain value to a string, and a string to a list of one.
func (between separator) fitAny(members []any, text string) (best any, found bool) {
	json, _ := value.Parse([]byte(text))
	for _, member := range members {
		v, ok := between.fit(member.(*value.Object), text)
		if ok && value.Equal(v, json) {
			return v, true
		}
		if ok && (!found || value.Kind(v) == "string") {
			best, found = v, true
		}
	}
	return best, found
}

func (between separator) splitList(item *value.Object, text string) []any {
	if v, ok := between.fit(item, text); ok && value.Kind(v) == "object" {
		return []any{v}
	}
	list := []any{}
	for part := range strings.SplitSeq(text, string(between)) {
		if part = strings.TrimSpace(part); part != "" {
			list = append(list, between.read(item, part))
		}
	}
	return list
}
