package catalog

import (
	"encoding/json"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func TestShapeHoldsNoData(t *testing.T) {
	for text, want := range map[string]string{
		`[{"id":1,"due":null},{"id":2,"due":"PRIVATE","tags":["PRIVATE"]}]`: `{ id: number; due: string | null; tags?: string[] }[]`,
		`{"owner":null,"items":[]}`:                                         `{ owner: any; items: any[] }`,
		`{"PRIVATE@example.test":true}`:                                     `Record<string, boolean>`,
		`{"byId":{"PRIVATE-1":{"n":1}}}`:                                    `{ byId: Record<string, { n: number }> }`,
		`{"PRIVATE":{"name":"PRIVATE"}}`:                                    `Record<string, { name: string }>`,
		`{"PRIVATE":{"n":1},"bob":{"n":2},"eve":{"n":3}}`:                   `Record<string, { n: number }>`,
		`[{"PRIVATE":1},{"a/b":2}]`:                                         `Record<string, number>[]`,
		`{"title":"x","customfield_10011":1,"+1":2,"html_url":"y","id":3}`:  `{ title: string; html_url: string; id: number }`,
	} {
		shape := ShapeOf(value.MustParse(text))
		stored, err := json.Marshal(shape)
		var back *Shape
		if err != nil || json.Unmarshal(stored, &back) != nil || strings.Contains(string(stored), "PRIVATE") {
			t.Errorf("%s is stored as %s (%v)", text, stored, err)
		}
		if got := back.schema().Type(); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestMergeSaysWhenItLearnt(t *testing.T) {
	var seen *Shape
	for i, c := range []struct {
		text    string
		changed bool
	}{{`{"a":1,"b":2}`, true}, {`{"b":5,"a":7}`, false}, {`{"a":1}`, true}, {`{"a":1,"b":2}`, false}, {`{"a":"x"}`, true}} {
		var changed bool
		if seen, changed = seen.Merge(ShapeOf(value.MustParse(c.text))); changed != c.changed {
			t.Errorf("value %d: changed is %v", i, changed)
		}
	}
}
