package catalog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func schemaOf(text string) *Schema { return NewSchema(value.MustParse(text)) }

const (
	treeSchema  = `{"$ref":"#/$defs/n","$defs":{"n":{"type":"object","properties":{"v":{"type":"number"},"kids":{"type":"array","items":{"$ref":"#/$defs/n"}}}}}}`
	shapeSchema = `{"oneOf":[{"properties":{"kind":{"const":"dot"},"at":{"type":"number"}},"required":["kind","at"]},
		{"properties":{"kind":{"const":"box"},"w":{"type":"number"},"h":{"type":"number"}},"required":["kind","w","h"]}]}`
)

var schemaCases = []struct{ schema, value, faults string }{
	{`{}`, `{"a":[1]}`, ``},
	{`{"type":"string"}`, `3`, `must be a string, not 3`},
	{`{"type":"number"}`, `"hunter2"`, `must be a number, not a string`},
	{`{"type":"integer"}`, `1.5`, `must be an integer, not 1.5`},
	{`{"type":"integer"}`, `9007199254740993`, ``},
	{`{"type":"string","nullable":true}`, `null`, ``},
	{`{"type":["string","null"]}`, `[]`, `must be string | null, not a list`},
	{`{"enum":["open","closed"]}`, `"done"`, `must be "open" | "closed", not "done"`},
	{`{"type":"array","enum":["a"],"items":{"type":"string"}}`, `["a"]`, ``},
	{`{"type":"string","format":"email"}`, `"nobody"`, ``},
	{`{"type":"number","minimum":1,"maximum":4}`, `5`, `must be at most 4`},
	{`{"type":"number","minimum":0.5,"exclusiveMinimum":true}`, `0.5`, `must be above 0.5`},
	{`{"type":"number","maximum":4}`, `1e999999999`, `must be at most 4`},
	{`{"type":"string","minLength":2,"pattern":"^(?!x)"}`, `"x"`, `must have at least 2 character(s); must match /^(?!x)/`},
	{`{"type":"string","pattern":"("}`, `"x"`, ``},
	{`{"type":"string","pattern":"^(a+)+$"}`, `"` + strings.Repeat("a", 60) + `!"`, ``}, // too slow to tell
	{`{"type":"array","uniqueItems":true,"maxItems":1}`, `[1,1]`, `must have at most 1 item(s), not 2; must not repeat an item, as 0 and 1 do`},
	{`{"type":"array","items":[{"type":"string"},{"type":"number"}]}`, `["a",true]`, `[1] must be string | number, not true`},
	{`{"properties":{"a":{"type":"string","required":true}}}`, `{}`, `missing a`},
	{`{"properties":{"body":{}}}`, `{"bdy":1}`, `unknown field "bdy" — did you mean body?`},
	{`{"properties":{"issue_number":{}}}`, `{"number":1}`, `unknown field "number" — did you mean issue_number?`},
	{`{"properties":{"a":{}},"additionalProperties":true}`, `{"b":1}`, ``},
	{`{"properties":{"a":{}},"additionalProperties":{"type":"string"}}`, `{"b":1}`, `b must be a string, not 1`},
	{`{"properties":{"a":false}}`, `{"a":1}`, `a is not allowed`},
	{`{"type":"object","properties":{}}`, `{"b":1}`, ``},
	{`{"allOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}}}]}`, `{"b":1,"zzz":2}`, `unknown field "zzz"; missing a`},
	{`{"properties":{"a":{},"b":{}},"anyOf":[{"required":["a"]},{"required":["b"]}]}`, `{"b":1}`, ``},
	{`{"properties":{"a":{},"b":{}},"dependentRequired":{"a":["b"]}}`, `{"a":1}`, `a also needs b`},
	{shapeSchema, `{"kind":"box","w":1}`, `missing h`},
	{treeSchema, `{"kids":[{"kids":[{"v":"x"}]}]}`, `kids[0].kids[0].v must be a number, not a string`},
	{`{"$ref":"#"}`, `1`, ``},
	{`{"anyOf":[{"$ref":"#"},{"type":"string"}]}`, `1`, ``},
}

func TestCheck(t *testing.T) {
	for _, c := range schemaCases {
		if got := strings.Join(schemaOf(c.schema).Check(value.MustParse(c.value), ""), "; "); got != c.faults {
			t.Errorf("%s on %s:\n got %s\nwant %s", c.schema, c.value, got, c.faults)
		}
	}
}

func TestARefNeverOpensAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "number.json")
	if err := os.WriteFile(path, []byte(`{"type":"number"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	ref := value.Of("$ref", "file:///"+strings.TrimPrefix(filepath.ToSlash(path), "/"))
	if faults := NewSchema(ref).Check("text", ""); faults != nil {
		t.Errorf("the file was read: %v", faults)
	}
	if faults := NewSchema(value.Of("not", ref)).Check(value.Int(1), ""); faults != nil {
		t.Errorf("the file was read: %v", faults)
	}
}

func TestToolCheck(t *testing.T) {
	tools := toolsOf(t, "rules_get(id!)\nping()\nbill(n:integer! to:[string] note)")
	got := strings.Join(tools[0].Check(value.Of("idx", "r1"), ""), "; ") + " · it takes " + tools[0].Takes()
	if want := `unknown argument "idx" — did you mean id?; missing id · it takes { id: string }`; got != want {
		t.Errorf("got %s", got)
	}
	if got := tools[1].Check(value.Of("loud", true), ""); !slices.Equal(got, []string{`unknown argument "loud"`}) {
		t.Errorf("a tool with no arguments: %v", got)
	}
	pending := value.NewPending()
	token := pending.Token(1, "id")
	if got := tools[2].Check(value.Of("n", token, "to", token, "note", "see "+token), pending); got != nil {
		t.Errorf("placeholders: %v", got)
	}
	if got := tools[2].Check(value.Of("n", "#"+token), pending); !slices.Equal(got, []string{"n must be a number, not a string"}) {
		t.Errorf("text around a placeholder is text: %v", got)
	}
}

func TestType(t *testing.T) {
	for schema, want := range map[string]string{
		`true`: `any`,
		`{"type":"array","items":{"enum":["a",1,null]}}`:                  `("a" | 1 | null)[]`,
		`{"type":"object","additionalProperties":{"type":"integer"}}`:     `Record<string, number>`,
		`{"properties":{"a-b":{"type":"boolean"}},"required":["a-b"]}`:    `{ "a-b": boolean }`,
		`{"properties":{"a":{}},"additionalProperties":true}`:             `{ a?: any; [k: string]: any }`,
		`{"anyOf":[{"type":"string"},{"type":"string"},{"type":"null"}]}`: `string | null`,
		treeSchema:  `{ v?: number; kids?: any[] }`,
		shapeSchema: `{ kind: "dot"; at: number } | { kind: "box"; w: number; h: number }`,
	} {
		if got := schemaOf(schema).Type(); got != want {
			t.Errorf("%s:\n got %s\nwant %s", schema, got, want)
		}
	}
}

// Each level refers to the next ten times, so spelling it out would take 10^30 steps.
func TestExponentialSchemasStaySmall(t *testing.T) {
	for _, keyword := range []string{"properties", "anyOf", "allOf"} {
		defs := value.Of("30", value.Of("type", "string"))
		for level := range 30 {
			props, list := &value.Object{}, []any{}
			for _, name := range "abcdefghij" {
				ref := value.Of("$ref", "#/$defs/"+string(value.Int(level+1)))
				props.Set(string(name), ref)
				list = append(list, ref)
			}
			defs.Set(string(value.Int(level)), value.Of(keyword, map[bool]any{true: props, false: list}[keyword == "properties"]))
		}
		s := NewSchema(value.Of("$ref", "#/$defs/0", "$defs", defs))
		if size := len(s.Type()); size > 100_000 {
			t.Errorf("%s: the type has %d bytes", keyword, size)
		}
		if faults := s.Check(value.Int(1), ""); len(faults) > 1 {
			t.Errorf("%s: %v", keyword, faults)
		}
	}
}

func TestExact(t *testing.T) {
	s := schemaOf(`{"properties":{"n":{"type":"array","items":{"type":"integer"}},"s":{"type":"string"}}}`)
	in := value.MustParse(`{"n":["9007199254740993","12"],"s":"9007199254740993","x":"9007199254740993","y":"9007199254740995"}`)
	got := value.Marshal(s.Exact(in, func(digits string) bool { return digits == "9007199254740993" }))
	if want := `{"n":[9007199254740993,"12"],"s":"9007199254740993","x":9007199254740993,"y":"9007199254740995"}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestSecrets(t *testing.T) {
	tool := &Tool{Input: schemaOf(`{"properties":{"user":{},"pin":{"$ref":"#/$defs/p"},
		"all":{"items":{"properties":{"seed":{"writeOnly":true}}}}},"$defs":{"p":{"format":"password"}}}`)}
	if got := tool.Secrets(); !slices.Equal(got, []string{"pin", "seed"}) {
		t.Errorf("got %v", got)
	}
}

func TestParseToolsRefuses(t *testing.T) {
	for raw, want := range map[string]string{`{"tools":`: "not valid JSON", `{"result":1}`: "no tool list", `[{"name":"a"},3]`: "tool 2 of the list has no name"} {
		if _, err := ParseTools([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", raw, err, want)
		}
	}
}

func TestCodeName(t *testing.T) {
	for name, want := range map[string]string{"my-wiki": "my_wiki", "1password": "_1password", "delete": "delete_", "world": "world_", "café": "café", "": "_"} {
		if got := CodeName(name); got != want {
			t.Errorf("CodeName(%q) = %q", name, got)
		}
	}
}

// FuzzSchema gives any JSON to everything that reads a schema.
func FuzzSchema(f *testing.F) {
	for _, c := range schemaCases {
		f.Add(strings.ReplaceAll(c.schema, "(a+)+", "a+"), c.value)
	}
	f.Fuzz(func(t *testing.T, schema, text string) {
		raw, err := value.Parse([]byte(schema))
		v, err2 := value.Parse([]byte(text))
		if err != nil || err2 != nil {
			t.Skip()
		}
		s := NewSchema(raw)
		if faults := s.Check(v, ""); len(faults) == 0 && !s.Allows(value.Kind(v)) {
			t.Errorf("a %s passes, and yet is not allowed", value.Kind(v))
		}
		if typ := s.Type(); typ == "" || strings.ContainsAny(typ, "\n\r") {
			t.Errorf("the type is %q", typ)
		}
		if exact := s.Exact(v, nil); !strings.Contains(text, `"`) && !value.Equal(exact, v) {
			t.Errorf("Exact changed %s", text)
		}
	})
}

// FuzzInfer gives any names and schemas to inference and to the typed API.
func FuzzInfer(f *testing.F) {
	for _, c := range schemaCases {
		f.Add("list_notes get_note add_note_tag update_note delete_note", c.schema)
	}
	f.Add("get set delete x_move x_reorder get_or_create", `{"properties":{"id":{},"new_id":{},"_":{},"action":{"enum":["get","set"]}},"required":["id"]}`)
	f.Fuzz(func(t *testing.T, names, schema string) {
		raw, err := value.Parse([]byte(schema))
		if err != nil {
			t.Skip()
		}
		list := []any{}
		for name := range strings.FieldsSeq(names) {
			list = append(list, value.Of("name", name, "description", names, "inputSchema", raw, "outputSchema", raw))
		}
		all := inferAll(t, map[string][]byte{"x": value.Marshal(list)})
		c := all[0].Catalog
		for _, col := range c.Collections {
			for _, op := range []*Op{col.List, col.Get} {
				if op != nil && !c.IsRead(op.Tool, op.Fixed) {
					t.Errorf("%s reads with %s, which writes", col.Name, op.Tool)
				}
			}
		}
		if text := Overview(all, 500, 500)[0]; len(text) > 500 || c.Inspect(nil) == "" || c.Report() == nil || DeclarationFile(all) == "" {
			t.Errorf("the overview has %d bytes", len(text))
		}
	})
}
