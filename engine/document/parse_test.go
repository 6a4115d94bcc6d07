package document

import (
	"strings"
	"testing"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

func TestATestCaseReadsInSevenLines(t *testing.T) {
	if got := Render(caseKind(), loginID, login()); got != loginText {
		t.Errorf("got:\n%s", got)
	}
}

func TestUntidyTextsReadTheSame(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(loginText) }
	for name, text := range map[string]string{
		"as rendered":             loginText,
		"CRLF and a BOM":          "\uFEFF" + swap("\n", "\r\n"),
		"CR":                      swap("\n", "\r"),
		"trailing spaces":         swap("\n", " \t\n"),
		"blank lines":             "\n\n" + swap("\n", "\n  \n\n"),
		"no final newline":        strings.TrimSpace(loginText),
		"a fence":                 "```text\n" + loginText + "```\n",
		"wholly indented":         "    " + swap("\n", "\n    "),
		"indented but the header": swap("\n", "\n      "),
		"tabs":                    swap("\n    ", "\n\t\t", "\n  ", "\n\t"),
		"tabs and spaces":         swap("\n    ", "\n\t  ", "\n  ", "\n\t"),
		"four spaces":             swap("\n    ", "\n        ", "\n  ", "\n    "),
		"odd indents":             swap("\n    ", "\n     ", "\n  ", "\n "),
		"no-break spaces":         swap("\n    ", "\n\u00a0\u00a0\u00a0\u00a0", "\n  ", "\n\u00a0\u00a0"),
		"attributes over lines":   swap(" priority", "\n  priority", " labels", "\nlabels"),
		"attributes in a header":  swap("DEMO-001:", "DEMO-001 application=DemoShop:", "  application=DemoShop", " "),
		"all quoted":              swap("=DemoShop", `="DemoShop"`, "=1", `="1"`, "=smoke", `="smoke"`, "=no", `="no"`),
		"single quotes":           swap(`"`, `'`),
		"lists as JSON":           swap("BE,FR", `["BE", "FR"]`, "=smoke", "=[smoke]"),
		"spaces in a list":        swap("BE,FR", "BE, FR"),
		"full names":              swap("prop ", "property ", "  click", "  action click", "fatal=no", "isFatal=false", "step:", "Step:"),
		"a tight name":            swap("email = text", "email=text"),
		"a remark after a colon":  swap(" // ", ": "),
		"defaults spelled out":    swap("waitBefore=500", "waitBefore=500 fatal=yes"),
		"a boolean in capitals":   swap("fatal=no", "fatal=False"),
		"places by name":          swap(`click "id=login-btn" if`, `click value1=id=login-btn if`),
	} {
		if outcome, problems := read(caseKind(), text, login()); problems != "" || outcome.Edited.String() != login().String() {
			t.Errorf("%s: %s\n%s", name, problems, outcome.Edited)
		}
	}
}

func TestEveryProblemComesWithItsLineAndFix(t *testing.T) {
	const text = `testcase Folder/DEMO-001: Login
  applcation=DemoShop status=WORKIN priority=high
prop email = text "a"
prop email = text "b"
prop city = "Ghent"
step
  clik "id=a"
    verifyTitle "a" fatl=no
  verifyTitle "misplaced"
  type "id=a" "unclosed
  type "C:\dir"
  type “curly”
  type "say "hi""
  click id=login-btn
  click "a" "b" "c"
  click "a" waitBefore=1 waitBefore=2
  click "a" waitBefore=
  // … the rest is unchanged
	step: under a tab
`
	const want = `line 2 (applcation=DemoShop status=WORKIN …): no field « applcation » in this testcase → did you mean application?
line 2 (applcation=DemoShop status=WORKIN …): « WORKIN » is not a value of status → did you mean WORKING?
line 2 (applcation=DemoShop status=WORKIN …): priority: must be a number, not a string → write priority=N
line 4 (prop email = text "b"): this prop has the name of the one on line 3 → keep one, or rename one
line 5 (prop city = "Ghent"): this prop lacks its type → write one of text, getFromSql
line 6 (step): this step lacks its description → write it after a colon
line 7 (clik "id=a"): no line starts with « clik » → did you mean click?
line 8 (verifyTitle "a" fatl=no): no field « fatl » in this control → did you mean fatal?
line 9 (verifyTitle "misplaced"): by its indent, this control is under the step → put it under its action, indented by two more spaces
line 10 (type "id=a" "unclosed): a quote is not closed → close it on the same line; write \n for a line break
line 11 (type "C:\dir"): a quoted value holds a \ that is not an escape → write \\ for a backslash; the escapes are JSON's
line 12 (type “curly”): “ does not quote a value → use straight double quotes: "…"
line 13 (type "say "hi""): « hi"" » is stuck to the value before it → write \" for a quote inside quotes, and a space between values
line 14 (click id=login-btn): no field « id » in this action → if it is a value, put it in double quotes; its options are fatal, waitBefore, any thing
line 15 (click "a" "b" "c"): « "c" » has no place on this line → put a value with spaces in double quotes; a title follows a colon; options are key=value: fatal, waitBefore, any thing
line 16 (click "a" waitBefore=1 waitBefore=2): waitBefore is given twice → keep one
line 17 (click "a" waitBefore=): a value is missing → write "" for an empty text, [] for an empty list, null for none
line 18 (// … the rest is unchanged): this is not a line of the testcase → a document is whole, with no remarks or gaps; to change a part, use edits
line 19 (step: under a tab): by its indent, this step is under the step → write it at the margin; a tab counts as two spaces`
	outcome, got := read(caseKind(), text, login())
	if got != want || outcome.Edited != nil {
		t.Errorf("got:\n%s", got)
	}
}

func TestTextsThatAreNoDocument(t *testing.T) {
	for text, want := range map[string]string{
		" \n```\n```":                      "the document is empty → start with testcase folder/testcase",
		"Here it is:\n" + loginText:        "line 1 (Here it is:): a document must start with its header → start with testcase folder/testcase",
		"testcas Folder/A: x\nstep: y":     "did you mean testcase?",
		"testcase \"Folder\"x: y\nstep: z": "the header does not name one testcase → write testcase folder/testcase",
		"testcase F/A: x\x00":              "the title holds a control character",
		"testcase Folder: x":               "does not give a new testcase its key → choose one, and write it in place of new",
	} {
		if _, got := read(caseKind(), text, nil); !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%q: %s", text, got)
		}
	}
}

func TestWhatALineLeavesOutGoesBackToBlank(t *testing.T) {
	text := strings.NewReplacer(` if ifElementVisible "id=login-btn" waitBefore=500 // a comment`, "", " fatal=no", "", " countries=FR\n", "\n", " priority=1", "").Replace(loginText)
	outcome, problems := read(caseKind(), text, login())
	action, _ := value.At(outcome.Edited, "steps", "1", "actions", "0")
	const want = `{"id":1,"sort":10,"action":"click","value1":"id=login-btn","value2":"","conditionOperator":"always","conditionValue1":"","isFatal":true,"waitBefore":0,"description":"",` +
		`"controls":[{"id":1,"control":"verifyElementTextEqual","value1":"id=welcome","value2":"Welcome Alice","isFatal":true,"waitBefore":0}]}`
	if problems != "" || value.Text(action) != want {
		t.Errorf("%s\n%s", problems, value.Text(action))
	}
	if countries, _ := value.At(outcome.Edited, "properties", "0", "countries"); value.Text(countries) != "[]" {
		t.Errorf("countries = %v", countries)
	}
	if outcome.Edited.Get("priority") != value.Int(1) || strings.Join(outcome.Kept, " ") != "priority" {
		t.Errorf("an attribute that is left out keeps its value: %v, kept %v", outcome.Edited.Get("priority"), outcome.Kept)
	}
}

func TestSpellings(t *testing.T) {
	for _, test := range []struct{ field, json, text string }{
		{"labels", `["a,b","c d",""]`, `labels="a,b","c d",""`},
		{"labels", `["5"]`, `labels="5"`},
		{"labels", `[""]`, `labels=[""]`},
		{"labels", `[5]`, `labels=[5]`},
		{"body", `"say \"hi\"\n\\ é😀\ud800"`, `body="say \"hi\"\n\\ é😀\ud800"`},
		{"body", `"null"`, `body="null"`},
		{"body", `7`, `body=(7)`},
		{"priority", `9007199254740993`, `priority=9007199254740993`},
		{"priority", `"2"`, `priority=("2")`},
		{"assignee", `""`, `assignee=""`},
		{"custom", `"yes"`, `custom="yes"`},
		{"custom", `["one"]`, `custom=["one"]`},
		{"custom", `[1,"2",null,true]`, `custom=1,"2",null,yes`},
		{"custom", `{"b":1.50,"a":[]}`, `custom={"b":1.50,"a":[]}`},
	} {
		obj := value.Of("title", "T", test.field, value.MustParse(test.json))
		text := Render(ticketKind(), value.Of("id", "T-1"), obj)
		docs, _ := Parse([]*catalog.Collection{ticketKind()}, text)
		if text != "ticket T-1: T\n  "+test.text+"\n" || docs[0].root.String() != obj.String() {
			t.Errorf("%s reads back as %s", text, docs[0].root)
		}
	}
	got := mustRead(t, ticketKind(), `ticket T-1: ""`+"\n"+`body="" labels=[] priority=null`, object(`{"title":"T","labels":["a"],"priority":1}`))
	if want := `{"title":"","labels":[],"priority":null,"body":""}`; got.String() != want {
		t.Errorf("empty values: %s", got)
	}
}

func TestEmptyQuotesClearAList(t *testing.T) {
	got := mustRead(t, ticketKind(), "ticket T-1\n  labels=\"\"", object(`{"title":"T","labels":["a"]}`))
	if want := `{"title":"T","labels":[]}`; got.String() != want {
		t.Errorf("got %s", got)
	}
}

func TestAnOptionAfterATitleIsNotTakenForText(t *testing.T) {
	_, problems := read(caseKind(), strings.Replace(loginText, "// a comment", "// a comment fatal=no", 1), login())
	if !strings.Contains(problems, "line 6") || !strings.Contains(problems, "fatal= comes after the title") {
		t.Errorf("got %q", problems)
	}
	for title, want := range map[string]string{"Set priority=2": `"Set priority=2"`, "Set x=2": "Set x=2"} {
		obj, id := value.Of("title", title), value.Of("id", "T-1")
		if text := Render(ticketKind(), id, obj); text != "ticket T-1: "+want+"\n" || !value.Equal(Faithful(ticketKind(), id, obj).Edited, obj) {
			t.Errorf("%s is written %s", title, text)
		}
	}
}

func TestPlacesRewordThePlannersNames(t *testing.T) {
	outcome, _ := read(caseKind(), loginText+"step: Third\n  click \"a\"\nstep: Fourth\n", login())
	for name, want := range map[string]string{
		"":                         "",
		" property email":          ` line 3 (prop email = text "alice@demo.test" …)`,
		" step 2 action 1":         ` line 6 (click "id=login-btn" if …)`,
		" step 2 action 1 control": ` line 6 (click "id=login-btn" if …) control`,
		" step 21":                 " step 21",
		" new step":                " new step (lines 8, 10)",
		" new step new action":     ` line 9 (click "a")`,
	} {
		if got := outcome.Places.Reword(name); got != want {
			t.Errorf("%q is %q", name, got)
		}
	}
}

func TestRefs(t *testing.T) {
	kinds := []*catalog.Collection{caseKind(), ticketKind()}
	spell := func(refs []Ref) (text string) {
		for _, ref := range refs {
			text += ref.Collection.Name + ref.ID.String()
		}
		return text
	}
	for _, test := range []struct{ text, objects, scopes string }{
		{"T-1", `ticket{"id":"T-1"}`, `testcase{"folder":"T-1"}`},
		{"ticket 12", `ticket{"id":12}`, ``},
		{"My Folder/A 1", `testcase{"folder":"My Folder","testcase":"A 1"}`, ``},
		{`"a/b"/007`, `testcase{"folder":"a/b","testcase":"007"}`, ``},
		{"ticket src/a.txt", `ticket{"id":"src/a.txt"}`, ``},
		{"testcase Shop/*", ``, `testcase{"folder":"Shop"}`},
		{"*", ``, `testcase{}ticket{}`},
		{"ticket", ``, `ticket{}`},
	} {
		scopes, _ := Scopes(kinds, test.text)
		if got := spell(Objects(kinds, test.text)); got != test.objects || spell(scopes) != test.scopes {
			t.Errorf("%s names the objects %s and the scopes %s", test.text, got, spell(scopes))
		}
	}
	docs, problems := Parse(kinds, "ticket new: A\nticket: B\ncomment \"c\"\n\nticket \"new\"\ntestcase \"a: b\"/c: D")
	var got []string
	for _, doc := range docs {
		got = append(got, doc.ID.String())
	}
	if want := `{} {} {"id":"new"} {"folder":"a: b","testcase":"c"}`; strings.Join(got, " ") != want || len(problems) > 0 {
		t.Errorf("headers name %v; %v", got, problems)
	}
}

func TestAKindThatIsAlsoALineIsNotGuessed(t *testing.T) {
	kinds := []*catalog.Collection{ticketKind(), kind("comment", "id", `{"body":{"type":"string"}}`)}
	for text, problems := range map[string]int{"ticket T-1\ncomment C-1": 0, "ticket T-1\n\ncomment C-1": 1} {
		docs, _ := Parse(kinds, text)
		if got := docs[0].Onto(value.Of("title", "T")).Problems; len(docs) != 1 || len(got) != problems {
			t.Errorf("%q: %d documents, %v", text, len(docs), got)
		}
	}
}

func TestAnObjectThatTheTextCannotHoldIsNotFaithful(t *testing.T) {
	obj := object(`{"title":"T","comments":[{"id":1,"body":"a"},"stray"]}`)
	if outcome := Faithful(ticketKind(), value.Of("id", "T-1"), obj); value.Equal(outcome.Edited, obj) {
		t.Error("a line that is no object cannot survive")
	}
	if outcome := Faithful(ticketKind(), value.Of("id", "T-1"), object(`{"comments":[{"id":1,"body":"a"},{"id":1,"body":"b"}]}`)); len(outcome.Problems) != 1 {
		t.Errorf("two lines of one key: %v", outcome.Problems)
	}
	twice := login()
	twice.Set("properties", append(twice.List("properties"), twice.List("properties")...))
	if outcome := Faithful(caseKind(), loginID, twice); len(outcome.Problems) != 1 {
		t.Errorf("two lines of one name: %v", outcome.Problems)
	}
}
