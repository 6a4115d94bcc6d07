package document

import (
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func TestChanges(t *testing.T) {
	const three = `{"comments":[{"id":1,"body":"a"},{"id":2,"body":"b"},{"id":3,"body":"c"}]}`
	long := strings.Repeat("x", 200)
	for _, test := range []struct{ name, before, after, want string }{
		{"attributes and a line", `{"title":"T","status":"open","labels":[],"comments":[]}`,
			`{"title":"T","status":"open","labels":["triaged"],"comments":[{"body":"Seen"}]}`,
			"- status=open\n+ status=open labels=triaged\n+ comment \"Seen\""},
		{"create", ``, `{"title":"T","status":"open","comments":[{"body":"a","replies":[{"text":"b"}]}]}`,
			"+ ticket T-1: T\n+ status=open\n+ comment \"a\"\n+   reply \"b\""},
		{"delete", `{"title":"T","body":"a\nb"}`, ``, "- ticket T-1: T\n- body: a\n- body: b"},
		{"title", `{"title":"A"}`, `{"title":"B\u001b"}`, "- ticket T-1: A\n+ ticket T-1: \"B\\u001b\""},
		{"only what no tool writes", `{"title":"A","seen":1}`, `{"title":"A","seen":2}`, ""},
		{"absent to empty", `{"status":"open"}`, `{"status":"open","body":""}`, "- status=open\n+ status=open body=\"\""},
		{"a text of many lines", `{"body":"a\nb\nc\nd\ne"}`, `{"body":"a\nB\nc\nd\nE\u0007"}`, "- body: b\n+ body: B\n- body: e\n+ body: E\\u0007"},
		{"one long line", `{"body":"` + long + `old` + long + `"}`, `{"body":"` + long + `new` + long + `"}`,
			"- body: …" + long[:30] + "old" + long[:30] + "…\n+ body: …" + long[:30] + "new" + long[:30] + "…"},
		{"a long list", `{"labels":["` + long + `"]}`, `{"labels":["` + long + `","b"]}`, `+ labels: "b"`},
		{"one attribute among many", `{"status":"open","labels":["a"],"body":"b","priority":1,"assignee":"ana"}`,
			`{"status":"open","labels":["a"],"body":"b","priority":2,"assignee":"ana"}`, "- priority=1\n+ priority=2"},
		{"one item among many", `{"labels":["a","b","c","d"]}`, `{"labels":["a","b","c","d","e"]}`, `+ labels: "e"`},
		{"nested", `{"comments":[{"id":1,"body":"a","replies":[{"id":1,"text":"x"}]}]}`, `{"comments":[{"id":1,"body":"a","replies":[{"id":1,"text":"y"}]}]}`,
			"  comment \"a\"\n-   reply \"x\"\n+   reply \"y\""},
		{"move", three, `{"comments":[{"id":3,"body":"c"},{"id":1,"body":"a"},{"id":2,"body":"b"}]}`, `~ comment "c" (moved from 3 to 1)`},
		{"replace a line", three, `{"comments":[{"id":1,"body":"a"},{"body":"b","isPinned":true},{"id":3,"body":"c"}]}`, "- comment \"b\"\n+ comment \"b\" pinned=yes"},
		{"lines not read", three, `{}`, ""},
		{"values off the schema", `{"comments":7,"title":3}`, `{"comments":[null,{"body":{"a":[]}}],"title":3,"labels":"x"}`,
			"- title=(3)\n+ title=(3) labels=(\"x\")\n+ comment {\"a\":[]}"},
	} {
		var states [2]*value.Object
		for i, text := range []string{test.before, test.after} {
			if text != "" {
				states[i] = object(text)
			}
		}
		if got := strings.Join(Changes(ticketKind(), value.Of("id", "T-1"), states[0], states[1]), "\n"); got != test.want {
			t.Errorf("%s:\n%s\nwant:\n%s", test.name, got, test.want)
		}
	}
}

func TestChangesAreBounded(t *testing.T) {
	var comments []any
	for range 1000 {
		comments = append(comments, value.Of("body", strings.Repeat("y", 1000)))
	}
	lines := Changes(ticketKind(), nil, nil, value.Of("body", strings.Repeat("x\n", 1000), "comments", comments))
	if size := len(strings.Join(lines, "\n")); len(lines) != mostChanges+1 || size > mostChanges*longLine || lines[mostPerValue+1] != "  … 980 more line(s)" {
		t.Errorf("%d lines, %d bytes:\n%s", len(lines), size, strings.Join(lines[:mostPerValue+2], "\n"))
	}
}
