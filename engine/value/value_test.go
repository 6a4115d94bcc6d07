package value

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestJSONSurvivesTheRoundTrip(t *testing.T) {
	for _, text := range []string{
		`{"b":1,"2":null,"1":"007","a":[9007199254740993,1.10,-0,1e400]}`,
		`"é😀 \ud800 <&> \"\\\n\u001b\u009b\u2028"`,
		`{"":{},"list":[]}`,
	} {
		if got := string(Marshal(MustParse(text))); got != text {
			t.Errorf("got %s, want %s", got, text)
		}
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`{"a":1,"b":2}`, `{"b":2.0,"a":1e0}`, true},
		{`9007199254740993`, `9007199254740992`, false},
		{`{"a":null}`, `{}`, false},
		{`"1"`, `1`, false},
		{`[1,2]`, `[2,1]`, false},
	} {
		a, b := MustParse(c.a), MustParse(c.b)
		if Equal(a, b) != c.want || (Fingerprint(a) == Fingerprint(b)) != c.want {
			t.Errorf("%s and %s: want equal = %v", c.a, c.b, c.want)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	for depth, want := range map[int]error{MaxDepth: nil, MaxDepth + 1: ErrTooDeep, 100000: ErrTooDeep} {
		if _, err := Parse([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))); !errors.Is(err, want) {
			t.Errorf("depth %d: got %v, want %v", depth, err, want)
		}
	}
}

func TestLiteral(t *testing.T) {
	got := Literal(Of("id", "T-1", "a-b", 2, "labels", []string{"x", "y"}))
	if want := `{ id: "T-1", "a-b": 2, labels: ["x", "y"] }`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTextIsCutBetweenCharacters(t *testing.T) {
	if got := Shorten("déjà", 2) + Shorten(" vu ", 4) + Clip("déjà", 2); got != "d… vu d… (5 more bytes)" {
		t.Error(got)
	}
}

func TestNearest(t *testing.T) {
	known := []string{"id", "labels", "body", "stateId"}
	for typed, want := range map[string]string{"idx": "id", "labls": "labels", "bdoy": "body", "state_id": "stateId", "priority": ""} {
		if got, _ := Nearest(typed, known); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

func TestPlaceholders(t *testing.T) {
	p := NewPending()
	lookup := func(slot int, path []string) (any, error) {
		v, _ := At([]any{Of("a/b", 7)}[slot], path...)
		return v, nil
	}
	token := p.Token(0, "a/b")
	got, err := p.Resolve(Of("whole", token, "inside", "see #"+token+"."), lookup)
	if want := Of("whole", 7, "inside", "see #7."); err != nil || !Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, mangled := range []string{token[1:], token[:len(token)-1], strings.ReplaceAll(token, ":", "%3A")} {
		if _, err := p.Resolve(mangled, lookup); !errors.Is(err, ErrMangled) {
			t.Errorf("%s: got %v", mangled, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"a":[1,"\ud83d\ude00\ud800",null,true],"b":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Parse([]byte(text))
		if err != nil {
			return
		}
		pretty := Pretty(v)
		if again, err := Parse(pretty); err != nil || !json.Valid(pretty) || !Equal(v, again) {
			t.Fatalf("%q came back as %q (%v)", text, pretty, err)
		}
	})
}
