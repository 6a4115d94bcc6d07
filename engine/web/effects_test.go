package web

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/value"
)

// object makes a changed object from two JSON texts; "" stands for none.
func object(collection, name, before, after string) gate.Object {
	state := func(text string) *value.Object {
		if text == "" {
			return nil
		}
		return value.MustParse(text).(*value.Object)
	}
	return gate.Object{Connector: "c", Collection: collection, Name: name, Before: state(before), After: state(after)}
}

// spell joins lines with |, and puts * before each that is marked.
func spell(lines []line) string {
	var texts []string
	for _, l := range lines {
		texts = append(texts, map[bool]string{true: "*"}[l.Marked]+l.Text)
	}
	return strings.Join(texts, "|")
}

func TestEveryDifferenceShows(t *testing.T) {
	for _, tt := range []struct{ before, after, left, right string }{
		{`{"f":"open"}`, `{"f":"closed"}`, `*open`, `*closed`},
		{`{}`, `{"f":null}`, `not set`, `*null`},
		{`{}`, `{"f":[]}`, `not set`, `empty`},
		{`{"f":""}`, `{"f":" "}`, `*""`, `*" "`},
		{`{"f":1}`, `{"f":"1"}`, `*1`, `*"1"`},
		{`{"f":9007199254740993}`, `{"f":9007199254740992}`, `*9007199254740993`, `*9007199254740992`},
		{`{"f":"x"}`, `{"f":["x"]}`, `*"x"`, `*["x"]`},
		{`{"f":"a\nb"}`, `{"f":"a\r\nb"}`, `*"a\nb"`, `*"a\r\nb"`},
		{`{"f":"a"}`, `{"f":"a\u202e\u001b"}`, `*a`, `*"a\u202e\u001b"`},
		{`{"f":["a","b","c"]}`, `{"f":["x","b","d","c"]}`, `*a|b|c`, `*x|b|*d|c`},
		{`{"f":{"a":1,"b":2}}`, `{"f":{"a":1,"b":3}}`, `a: 1|*b: 2`, `a: 1|*b: 3`},
		{`{"f":[{"n":1,"sub":[{"v":1}]}]}`, `{"f":[{"n":1,"sub":[{"v":2}]}]}`, `n: 1|  sub:|*    v: 1`, `n: 1|  sub:|*    v: 2`},
		{`{"f":[1,2,3,4,5,6,7,8,9]}`, `{"f":[1,2,3,4,5,6,7,8,9,0]}`, `1|2|3|⋯ 3 unchanged lines|7|8|9`, `1|2|3|⋯ 3 unchanged lines|7|8|9|*0`},
	} {
		f := changeOf(object("thing", "1", tt.before, tt.after)).Fields[0]
		if !f.Changed || spell(f.Before) != tt.left || spell(f.After) != tt.right {
			t.Errorf("%s to %s: got %s and %s", tt.before, tt.after, spell(f.Before), spell(f.After))
		}
	}
}

func TestUnmarkedLinesAreOnBothSides(t *testing.T) {
	lines := rapid.SliceOf(rapid.SampledFrom([]line{{Text: "a"}, {Text: "b"}, {Text: "c"}, {Text: ""}}))
	for seed := range 300 {
		before, after := lines.Example(2*seed), lines.Example(2*seed+1)
		markLines(before, after)
		left, right := spell(before), spell(after)
		marked := func(l line) bool { return l.Marked }
		if !slices.Equal(slices.DeleteFunc(before, marked), slices.DeleteFunc(after, marked)) {
			t.Fatalf("%s and %s", left, right)
		}
	}
}

func TestSentence(t *testing.T) {
	closed := object("ticket", "T-1", `{"title":"Login broken","status":"open"}`, `{"title":"Login broken","status":"closed","labels":[]}`)
	entity := object("entity", "Ana", "", `{"name":"Ana"}`)
	for _, tt := range []struct {
		objects []gate.Object
		tools   []string
		want    string
	}{
		{nil, nil, ""},
		{[]gate.Object{closed}, nil, "Changed the status and labels of ticket T-1 “Login broken”"},
		{[]gate.Object{entity}, []string{"send", "send"}, "Created entity Ana and called send 2 times"},
		{[]gate.Object{closed, entity, closed, entity, object("test_case", "7", `{}`, "")}, nil,
			"Deleted test case 7, created 2 entities, and changed the status and labels of 2 tickets"},
		{[]gate.Object{object("box", "1", `{}`, `{"a":1,"b":1,"c":1,"d":1,"e":1}`)}, nil, "Changed box 1"},
		{[]gate.Object{object("ticket", "new ticket", "", `{"title":"Slow"}`)}, nil, "Created a new ticket “Slow”"},
		{nil, []string{"a", "b", "c", "d", "e"}, "Called a, b, c and 2 other tools"},
	} {
		if got := sentence(past, tt.objects, tt.tools); got != tt.want {
			t.Errorf("got  %s\nwant %s", got, tt.want)
		}
	}
}
