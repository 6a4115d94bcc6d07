package document

import (
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func TestRewrite(t *testing.T) {
	const text = "one\n  two two\nthree\n"
	for _, test := range []struct {
		name  string
		edits []Edit
		want  string
	}{
		{"once", []Edit{{Old: "one\n", New: "1\n"}}, "1\n  two two\nthree\n"},
		{"all", []Edit{{Old: "two", New: "2", All: true}}, "one\n  2 2\nthree\n"},
		{"CRLF and trailing spaces", []Edit{{Old: "two \r\nthree\r\n", New: "2\r\n"}}, "one\n  two 2\n"},
		{"a swap", []Edit{{Old: "one", New: "three"}, {Old: "three", New: "one"}}, "three\n  two two\none\n"},
		{"one on another", []Edit{{Old: "one", New: "uno"}, {Old: "uno", New: "un"}}, "un\n  two two\nthree\n"},
		{"twice", []Edit{{Old: "two"}}, `old is in the document 2 times, first on lines 2 and 2: "two" → add a line around it, or set all: true`},
		{"nearly", []Edit{{Old: "two too"}}, `old is not in the document: "two too" → line 2 reads:   two two`},
		{"another indent", []Edit{{Old: "one\ntwo"}}, `old is not in the document: "one\ntwo" → its lines are there, but with other indents or in another order: copy them as read gives them`},
		{"overlap", []Edit{{Old: "one"}, {Old: "ne\n"}}, "line 1: two edits change the same text → make them one edit"},
		{"empty", []Edit{{New: "x"}}, "old is empty → to add a line, give the line before it as old, and both as new"},
	} {
		got, problems := Rewrite(text, test.edits)
		if len(problems) > 0 {
			got = problems[0].Error()
		}
		if got != test.want || len(problems) > 1 {
			t.Errorf("%s: %q %v", test.name, got, problems)
		}
	}
}

func TestReplaceChangesValuesNotKeywords(t *testing.T) {
	for _, test := range []struct {
		find, with    string
		count, spared int
		want          []string // pairs of old and new text
	}{
		{"login-btn", `sign "in"`, 2, 0, []string{"login-btn", `sign \"in\"`}},
		{"Alice", "Bo", 2, 0, []string{"Alice", "Bo"}},
		{"FR", "NL", 2, 0, []string{"FR", "NL"}},
		{"500", "750", 1, 0, []string{"500", "750"}},
		{"50", "75", 0, 0, nil},
		{"click", "type", 0, 1, nil},
		{"email", "mail", 0, 1, nil},
		{"DEMO", "X", 0, 1, nil},
		{"step", "x", 0, 0, nil},
		{"always", "x", 0, 0, nil},
		{"ana", "bo", 0, 0, nil},
	} {
		base := login()
		edited, count, spared := Replace(caseKind(), loginID, base, test.find, test.with)
		got := Render(caseKind(), loginID, edited)
		if count != test.count || spared != test.spared || got != strings.NewReplacer(test.want...).Replace(loginText) {
			t.Errorf("%s: %d replaced, %d spared:\n%s", test.find, count, spared, got)
		}
		if !value.Equal(base, login()) || count == 0 && !value.Equal(edited, base) {
			t.Errorf("%s changed what it must not", test.find)
		}
	}
}

func TestFind(t *testing.T) {
	for wanted, want := range map[string]string{
		"FR":      `countries=BE,FR|prop email = text "alice@demo.test" countries=FR`,
		"welcome": `step: Check the welcome|verifyElementTextEqual "id=welcome" "Welcome Alice" fatal=no`,
		"fatal":   "",
	} {
		if got := strings.Join(Find(caseKind(), login(), wanted), "|"); got != want {
			t.Errorf("%s: %s", wanted, got)
		}
	}
	pad := strings.Repeat("x", 500)
	if got := Find(ticketKind(), value.Of("body", pad+"needle"+pad), "needle"); len(got[0]) > longLine || !strings.Contains(got[0], "xneedlex") {
		t.Errorf("in a long text: %s", got)
	}
}
