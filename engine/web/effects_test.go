package web

import (
	"fmt"
	"strings"
	"testing"

	"mcpdelta/engine/gist"
	"mcpdelta/engine/value"
)

// object makes a changed object from two JSON texts; "" stands for none.
func object(collection, name, before, after string) gist.Object {
	state := func(text string) *value.Object {
		if text == "" {
			return nil
		}
		return value.MustParse(text).(*value.Object)
	}
	return gist.Object{Connector: "c", Collection: collection, Name: name, Before: state(before), After: state(after)}
}

// spell gives a field as before>after, or as its lines with | between them. Marked words are in brackets.
func spell(f field) string {
	words := func(spans []span) (text string) {
		for _, s := range spans {
			if s.Marked {
				s.Text = "[" + s.Text + "]"
			}
			text += s.Text
		}
		return text
	}
	if f.Lines == nil {
		return words(f.Before) + ">" + words(f.After)
	}
	var lines []string
	for _, l := range f.Lines {
		lines = append(lines, strings.TrimSpace(l.Sign)+words(l.Spans))
	}
	return strings.Join(lines, "|")
}

func TestEveryDifferenceShows(t *testing.T) {
	for _, tt := range []struct{ before, after, want string }{
		{`"open"`, `"closed"`, `open>closed`},
		{`"the red door"`, `"the blue door"`, `the [red] door>the [blue] door`},
		{``, `null`, `not set>null`},
		{``, `[]`, `not set>empty`},
		{`""`, `" "`, `"">"[ ]"`},
		{`1`, `"1"`, `1>"1"`},
		{`9007199254740993`, `9007199254740992`, `9007199254740993>9007199254740992`},
		{`"x"`, `["x"]`, `x>["x"]`},
		{`"a\nb"`, `"a\r\nb"`, `-a|+a[␍]|b`},
		{`"a\r\nb\r\n"`, `"a\r\nc\r\n"`, `a|-b|+c`},
		{`"a\nb"`, `"a\nb\n"`, `a|b|-\ No newline at end of file`},
		{`"a"`, `"a\u202e\u001b"`, `a>["]a[\u202e\u001b"]`},
		{`"\u0000AAEC"`, `"\u0000AAED"`, `binary data>binary data`},
		{`["a","b","c"]`, `["x","b","d","c"]`, `-a|+x|b|+d|c`},
		{`{"a":1,"b":2}`, `{"a":1,"b":3}`, `a: 1|-b: [2]|+b: [3]`},
		{`[{"n":1,"sub":[{"v":1}]}]`, `[{"n":1,"sub":[{"v":2}]}]`, `n: 1|  sub:|-    v: [1]|+    v: [2]`},
		{`[1,2,3,4,5,6,7,8,9]`, `[1,2,3,4,5,6,7,8,9,0]`, `6 unchanged lines|7|8|9|+0`},
	} {
		before := `{}`
		if tt.before != "" {
			before = `{"f":` + tt.before + `}`
		}
		if f := fieldOf(object("thing", "1", before, `{"f":`+tt.after+`}`), "f"); !f.Changed || spell(f) != tt.want {
			t.Errorf("%s to %s: got %s", tt.before, tt.after, spell(f))
		}
	}
}

func TestLikeChangesShareABlock(t *testing.T) {
	var objects []gist.Object
	add := func(n int, collection string, change func(i int) (before, after string)) {
		for i := range n {
			before, after := change(i)
			objects = append(objects, object(collection, fmt.Sprint(collection, len(objects)), before, after))
		}
	}
	add(40, "ticket", func(i int) (string, string) {
		return fmt.Sprintf(`{"labels":["l%d"]}`, i), fmt.Sprintf(`{"labels":["l%d","late"]}`, i)
	})
	add(1, "ticket", func(int) (string, string) { return `{"labels":["vip"]}`, `{"labels":["late"]}` })
	add(5, "order", func(i int) (string, string) { return fmt.Sprintf(`{"total":%d}`, i), fmt.Sprintf(`{"total":%d}`, i+1) })
	add(1, "order", func(int) (string, string) { return `{"total":1}`, `` })
	var got []string
	for _, b := range blocksOf(objects) {
		got = append(got, fmt.Sprint(b.Kind, " ", b.Name, " odd=", b.Odd, " fields=", len(b.Fields), " table=", b.Table != nil))
	}
	want := `deleted order46 odd=false fields=1 table=false
changed ticket40 odd=true fields=1 table=false
changed 40 tickets odd=false fields=1 table=true
changed 5 orders odd=false fields=0 table=true`
	if text := strings.Join(got, "\n"); text != want {
		t.Errorf("got\n%s", text)
	}
}

func TestSentence(t *testing.T) {
	closed := object("ticket", "T-1", `{"title":"Login broken","status":"open"}`, `{"title":"Login broken","status":"closed","labels":[]}`)
	entity := object("entity", "Ana", "", `{"name":"Ana"}`)
	moved := object("local_file", "/home/a/old/n.txt", `{"type":"file"}`, `{"type":"file"}`)
	moved.From = "/home/a/n.txt"
	for _, tt := range []struct {
		objects []gist.Object
		tools   []string
		want    string
	}{
		{nil, nil, ""},
		{[]gist.Object{closed}, nil, "changed the status and labels of ticket T-1 “Login broken”"},
		{[]gist.Object{entity}, []string{"send", "send"}, "created entity Ana and called send 2 times"},
		{[]gist.Object{closed, entity, closed, entity, object("test_case", "7", `{}`, "")}, nil,
			"deleted test case 7, created 2 entities, and changed the status and labels of 2 tickets"},
		{[]gist.Object{object("box", "1", `{}`, `{"a":1,"b":1,"c":1,"d":1,"e":1}`)}, nil, "changed box 1"},
		{[]gist.Object{object("ticket", "", "", `{"title":"Slow"}`)}, nil, "created a new ticket “Slow”"},
		{[]gist.Object{moved}, nil, "moved file n.txt to old/n.txt"},
		{nil, []string{"a", "b", "c", "d", "e"}, "called a, b, c and 2 other tools"},
	} {
		g := &gist.Gist{Deeds: gist.Deeds(tt.objects)}
		for _, tool := range tt.tools {
			g.AddCall(tool, "")
		}
		if got := past.say(g); got != tt.want {
			t.Errorf("got  %s\nwant %s", got, tt.want)
		}
	}
}
