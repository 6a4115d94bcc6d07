package prose

import (
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func TestOne(t *testing.T) {
	for text, want := range map[string]string{
		"Title: Fix it\r\nDue date: 2027-01-02 10:00\r\n":                  `{"title":"Fix it","due_date":"2027-01-02 10:00"}`,
		"- **ID:** `7`\n- 📌 **Status**: open":                              `{"id":"7","status":"open"}`,
		"Status: open\n\nDescription:\n-----\nOne\n\nTwo\n\nOwner: Bo":     `{"status":"open","description":"One\n\nTwo","owner":"Bo"}`,
		"# Fix it (ID: 7)\nStatus: open\n\n## Notes\nSee https://x.test/a": `{"heading":"Fix it","id":"7","status":"open","notes":"See https://x.test/a"}`,
		"| Field | Value |\n|---|---|\n| Title | a \\| b |\n| Size | 3 |":  `{"title":"a | b","size":"3"}`,
		"It is a fine day.": `null`,
	} {
		if got := One(text); got == nil && want != "null" || got != nil && got.String() != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestMany(t *testing.T) {
	const want = `[{"id":"1","name":"A & B"},{"id":"2","name":"C"}]`
	for _, text := range []string{
		"Found: 2\n\nID: 1\nName: A & B\n---\nID: 2\nName: C",
		"Two of them.\n\n| ID | Name |\n|:--|--:|\n| 1 | A & B |\n| 2 | C |\n\nThat is all.",
		"<table><tr><th>ID</th><th>Name</th></tr><tr><td>1</td><td><b>A &amp; B</b></td></tr>\n<tr><td>2</td><td>C</td></tr></table>",
	} {
		all, _ := Many(text)
		var items []any
		for _, o := range all {
			items = append(items, o)
		}
		if got := string(value.Marshal(items)); got != want {
			t.Errorf("%q gives %s", text, got)
		}
	}
	if _, ok := Table("| a | b |\n|-|-|\n| 1 | 2 | 3 |"); ok {
		t.Error("a row with a cell too many was read")
	}
}

func TestJSON(t *testing.T) {
	for text, want := range map[string]string{
		"Here it is: {\"a\":1}\n\nUse update next.":    `{"a":1}`,
		"[ok] Found\n```json\n[{\"a\":1}]\n```\nDone.": `[{"a":1}]`,
		"Nothing {here}": `null`,
	} {
		if got := string(value.Marshal(JSON(text))); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestRows(t *testing.T) {
	for text, want := range map[string]string{
		"You have 2:\n 2: Call Ann: soon [priority: high, done: false]": `{"id":"2","heading":"Call Ann: soon","priority":"high","done":"false"}`,
		"- [x] #7 Buy milk (due: 2027-01-02)":                           `{"id":"7","heading":"Buy milk","due":"2027-01-02","checked":"true"}`,
		"[T-7] [ ] Buy milk (the good one)":                             `{"id":"T-7","heading":"Buy milk (the good one)","checked":"false"}`,
		"- Design (ID: a1, Created At: today)":                          `{"heading":"Design","id":"a1","created_at":"today"}`,
		"**Design**\n  ID: a1 | Level: 0":                               `{"heading":"Design","id":"a1","level":"0"}`,
		"Title: this | that":                                            `{"title":"this | that"}`,
	} {
		all, _ := Many(text)
		if got := all[len(all)-1].String(); !strings.HasSuffix(got, want[1:]) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestRowsWithNoLabel(t *testing.T) {
	for text, want := range map[string]string{
		"task-1 [todo] Design (v2)  (milestone: m-1)\n  Draw it\n  twice": `{"id":"task-1","heading":"Design (v2)","milestone":"m-1","mark":"todo","below":"Draw it\ntwice"}`,
		"⭕ Buy milk (low) [T-7]":                                          `{"id":"T-7","heading":"Buy milk","checked":"false","mark":"low"}`,
	} {
		if got := One(text).String(); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
