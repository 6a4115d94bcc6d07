package plan

import (
	"testing"

	"mcpdelta/engine/value"
)

func TestTwoChangesToOneList(t *testing.T) {
	for _, c := range []struct{ base, edited, current, want string }{
		{`["Ann","no","no",1]`, `["Ann","yes","no",1]`, `["Ann","no","no",7]`, `["Ann","yes","no",7]`},
		{`["Ann","no","no"]`, `["Ann","yes","no"]`, `["Ann","no","yes"]`, `["Ann","yes","yes"]`},
		{`["Ann","no"]`, `["Bo","no"]`, `["Ann","no",3]`, `["Bo","no",3]`},
		{`["a"]`, `["b"]`, `["a","b"]`, `["b"]`},
		{`["a","b"]`, `["a"]`, `["a","c"]`, `["a","c"]`},
		{`["a","b"]`, `["a","c"]`, `["c","b"]`, "a conflict"},
		{`["a"]`, `["b"]`, `["c"]`, "a conflict"},
		{`[{"who":"b"}]`, `[]`, `[{"who":"b","comes":true}]`, "a conflict"},
		{`[{"who":"b"}]`, `[{"who":"b","optional":true}]`, `[]`, "a conflict"},
	} {
		got := "a conflict"
		if merged, ok := mergeValue(value.MustParse(c.base), value.MustParse(c.edited), value.MustParse(c.current)); ok {
			got = string(value.Marshal(merged))
		}
		if got != c.want {
			t.Errorf("%s to %s, on %s: got %s, want %s", c.base, c.edited, c.current, got, c.want)
		}
	}
}
