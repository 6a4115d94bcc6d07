package mcpserver

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// A param is one argument of a tool. Its schema stays within what every AI app
// and model takes: one type, no references, no alternatives.
type param struct {
	name   string
	kind   string // string, boolean, object or array
	about  string // paid for on every turn, so only what the name does not say
	items  *param // of an array
	fields []param
	// told leaves the fields out of the schema, since a description gives them in fewer tokens.
	told bool
}

func (p param) schema() *value.Object {
	schema := value.Of("type", p.kind)
	if p.about != "" {
		schema.Set("description", p.about)
	}
	if p.items != nil {
		schema.Set("items", p.items.schema())
	}
	if p.told {
		return schema
	}
	for _, field := range p.fields {
		schema.SetAt([]string{"properties", field.name}, field.schema())
	}
	return schema
}

// readArguments checks a call's arguments against params, and reports every fault.
// A misspelt dryRun that was ignored would make the changes, so none is ignored.
func readArguments(raw json.RawMessage, params []param) (*value.Object, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return &value.Object{}, nil
	}
	v, err := value.Parse(raw)
	if err != nil {
		return nil, err
	}
	var faults []error
	args, _ := param{name: "arguments", kind: "object", fields: params}.read(v, &faults).(*value.Object)
	return args, errors.Join(faults...)
}

// read returns v as p's kind. It takes what apps and models send in its place:
// JSON in a string, and a lone item for a list.
func (p param) read(v any, faults *[]error) any {
	if text, ok := v.(string); ok && p.kind != "string" {
		if parsed, err := value.Parse([]byte(text)); err == nil && (value.Kind(parsed) == p.kind || p.kind == "array" && value.Kind(parsed) == p.items.kind) {
			v = parsed
		}
	}
	if kind := value.Kind(v); p.kind == "string" && (kind == "number" || kind == "boolean") {
		v = value.Text(v)
	}
	if p.kind == "array" && value.Kind(v) != "array" {
		v = []any{v}
	}
	if value.Kind(v) != p.kind {
		*faults = append(*faults, value.Problem{What: "« " + p.name + " » must be " + article(p.kind) + ", not " + article(value.Kind(v))})
		return nil
	}
	switch v := v.(type) {
	case []any:
		item := *p.items
		item.name = p.name + "[]"
		for i := range v {
			v[i] = item.read(v[i], faults)
		}
	case *value.Object:
		p.readFields(v, faults)
	}
	return v
}

func (p param) readFields(o *value.Object, faults *[]error) {
	if p.fields == nil {
		return
	}
	names := make([]string, len(p.fields))
	for i, field := range p.fields {
		names[i] = field.name
	}
	for _, name := range o.Keys() {
		i, v := slices.Index(names, name), o.Get(name)
		switch {
		case i < 0:
			fix := "it takes " + strings.Join(names, ", ")
			if near, ok := value.Nearest(name, names); ok {
				fix = "did you mean " + near + "?"
			}
			*faults = append(*faults, value.Problem{What: "unknown argument « " + name + " »", Fix: fix})
		case v == nil, v == "" && p.fields[i].kind != "string": // some models fill in every argument
			o.Delete(name)
		default:
			o.Set(name, p.fields[i].read(v, faults))
		}
	}
}

func article(kind string) string {
	switch kind {
	case "null":
		return kind
	case "object", "array":
		return "an " + kind
	}
	return "a " + kind
}

// texts returns a list of strings that read has checked.
func texts(list []any) []string {
	out := make([]string, len(list))
	for i, item := range list {
		out[i] = value.Text(item)
	}
	return out
}
