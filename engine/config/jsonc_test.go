package config

import (
	"encoding/json"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func TestJSONCEditsOnlyWhatItMust(t *testing.T) {
	add := func(d *JSONC, path []string) error { return d.Add(path, value.Of("x", []string{"1", "2"})) }
	addItem := func(d *JSONC, path []string) error { return d.Add(path, path[len(path)-1]) }
	insert := func(d *JSONC, path []string) error { return d.Insert(path, `"n":  1`, "b") }
	remove := (*JSONC).Remove
	for _, c := range []struct {
		name       string
		edit       func(*JSONC, []string) error
		path       string
		text, want string
	}{
		{"add with tabs and CRLF", add, "n", "{\r\n\t\"a\": 1\r\n}", "{\r\n\t\"a\": 1,\r\n\t\"n\": {\r\n\t\t\"x\": [\"1\", \"2\"]\r\n\t}\r\n}"},
		{"add on one line", add, "n", `{"a":1}`, `{"a":1, "n": { "x": ["1", "2"] }}`},
		{"add after a comment", addItem, "n", "{\n \"a\": 1 // one\n}", "{\n \"a\": 1, // one\n \"n\": \"n\"\n}"},
		{"add after a comment on the first line", addItem, "n", "{\"a\": 1 // one\n}", "{\"a\": 1, // one\n  \"n\": \"n\"\n}"},
		{"add keeps a trailing comma", addItem, "n", "{\n \"a\": 1,\n}", "{\n \"a\": 1,\n \"n\": \"n\",\n}"},
		{"add makes parents", addItem, "s.n", "", "{\n  \"s\": {\n    \"n\": \"n\"\n  }\n}\n"},
		{"add to a list", addItem, "l.n", `{"l": ["a"]}`, `{"l": ["a", "n"]}`},
		{"insert before", insert, "n", "{\n  \"a\": 1,\n  \"b\": 2\n}", "{\n  \"a\": 1,\n  \"n\":  1,\n  \"b\": 2\n}"},
		{"remove keeps comments", remove, "a", "{\n  // above\n  \"a\": 1, // beside\n  \"b\": 2\n}", "{\n  // above\n  // beside\n  \"b\": 2\n}"},
		{"remove the last", remove, "b", "{\r\n  \"a\": 1 ,\r\n  \"b\": [\r\n  ]\r\n}", "{\r\n  \"a\": 1 \r\n}"},
		{"remove with commas first", remove, "b", "{ \"a\": 1\n, \"b\": 2\n}", "{ \"a\": 1\n}"},
		{"remove on one line", remove, "b", `{ "a": 1, "b": 2, "c": 3 }`, `{ "a": 1, "c": 3 }`},
		{"remove a repeated key", remove, "a", `{"a":1,"b":2,"a":3}`, `{"b":2}`},
		{"remove from a list", remove, "l.n", `{"l": ["a", "n"]}`, `{"l": ["a"]}`},
		{"remove what is not there", remove, "x.y", `{"a": 1}`, `{"a": 1}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			d, err := ParseJSONC("file", []byte(c.text))
			if err == nil {
				err = c.edit(d, strings.Split(c.path, "."))
			}
			if err != nil {
				t.Fatal(err)
			}
			if got := string(d.Text()); got != c.want {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
			if json.Valid([]byte(c.text)) && !json.Valid(d.Text()) {
				t.Error("strict JSON is no longer strict")
			}
		})
	}
}

func TestJSONCRefusesToAddBelowAScalar(t *testing.T) {
	d, err := ParseJSONC("file", []byte(`{"s": 1}`))
	if err != nil {
		t.Fatal(err)
	}
	if err := d.Add([]string{"s", "n"}, true); err == nil || string(d.Text()) != `{"s": 1}` {
		t.Errorf("got %v and %s", err, d.Text())
	}
}
