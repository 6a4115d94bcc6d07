package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

const loginDocument = `testcase Folder/DEMO-001: Login with valid credentials
  application=DemoShop status=WORKING priority=1 countries=BE,FR labels=smoke
prop email = text "alice@demo.test" countries=FR
step use="Folder/LIB-001#2": Login as Alice
step: Check the welcome
  click "id=login-btn" if ifElementVisible "id=login-btn" waitBefore=500 // a comment
    verifyElementTextEqual "id=welcome" "Welcome Alice" fatal=no
`

// A desk is an AI's session on one built-in connector that compile has enabled.
type desk struct {
	*testkit.Session
	*testkit.Connector
	t    *testing.T
	home *testkit.Home
}

func openDesk(t *testing.T, kind string, flags []string, settings ...any) desk {
	t.Helper()
	h := testkit.NewHome(t)
	c := h.Demo(kind, kind, flags...)
	h.Set(kind, append([]any{"mode", "auto"}, settings...)...)
	h.OK("compile", kind, "--enable")
	c.WantWrites()
	return desk{h.Serve(), c, t, h}
}

func (d desk) read(ref string) string {
	d.t.Helper()
	return d.OK("read", "refs", []string{ref})
}

func (d desk) wantText(ref, want string) {
	d.t.Helper()
	if got := d.read(ref); got != want {
		d.t.Fatalf("%s reads:\n%s\nwant:\n%s", ref, got, want)
	}
}

func (d desk) refused(tool string, pairs ...any) string {
	d.t.Helper()
	answer := d.Call(tool, pairs...)
	if !answer.IsError {
		d.t.Fatalf("%s was not refused:\n%s", tool, answer.Text)
	}
	d.WantWrites()
	return answer.Text
}

func docEdit(ref, old, with string) any { return value.Of("ref", ref, "old", old, "new", with) }

func docRule(find, with, in string) any { return value.Of("find", find, "with", with, "in", in) }

func wantEnd(t *testing.T, answer, end string) {
	t.Helper()
	if !regexp.MustCompile(`(^|\n)Applied d_[0-9a-f]+ · ` + regexp.QuoteMeta(end) + `$`).MatchString(answer) {
		t.Fatalf("the answer does not end with %q:\n%s", end, answer)
	}
}

func TestDocumentsTicket(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "tickets", nil)
	const before, after = "ticket T-1: Login broken\n  status=open\n", "ticket T-1: Login broken\n  status=closed labels=late\ncomment \"Closed: fixed in 2.3\"\n"
	d.wantText("T-1", before)
	testkit.Contains(t, d.OK("write", "docs", []string{before}), "No call to make")
	d.WantWrites()

	edits := []any{docEdit("T-1", "  status=open\n", "  status=closed labels=late\ncomment \"Closed: fixed in 2.3\"\n")}
	testkit.Contains(t, d.OK("write", "edits", edits, "dryRun", true), "2 call(s) planned", "+ status=closed labels=late")
	d.WantWrites()
	answer := d.OK("write", "edits", edits)
	wantEnd(t, answer, "1 ticket(s) · 2 call(s) · read back: as written ✓")
	d.WantWrites(`update_ticket { id: "T-1", status: "closed", labels: ["late"] }`, `add_comment { ticket: "T-1", body: "Closed: fixed in 2.3" }`)
	d.wantText("ticket T-1", after)
	testkit.Contains(t, d.home.History("show", testkit.TaskID(t, answer)), `+  "status": "closed"`)

	testkit.Contains(t, d.Upfront(), "comment can't be changed or deleted")
	testkit.Contains(t, d.refused("write", "edits", []any{docEdit("T-1", "2.3", "2.4")}), "T-1 line 3", "no tool to change this comment")
	testkit.Contains(t, d.refused("write", "docs", []string{before}), "no tool to remove a comment")

	d.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-1").Set("assignee", "bo") })
	testkit.Contains(t, d.refused("undo", "id", testkit.TaskID(t, answer)), "changed since")
	d.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-1").Delete("assignee") })
	d.OK("undo", "id", testkit.TaskID(t, answer))
	d.WantWrites(`update_ticket { id: "T-1", status: "open", labels: [] }`)
}

func TestDocumentsMixedWrite(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "tickets", nil)
	answer := d.OK("write",
		"docs", []string{"```\r\n  ticket new: Search is slow\r\n    priority=2 custom={\"n\":9007199254740993} \r\n\r\n  comment \"a, \\\"b\\\"\\né\"\r\n```"},
		"edits", []any{docEdit("T-1", "status=open", `status=open assignee=""`)},
		"replace", []any{docRule("is slow", "hangs", "*")},
		"delete", []string{"T-2"})
	wantEnd(t, answer, "4 ticket(s) · 5 call(s) · read back: as written ✓")
	writes := d.Writes()
	slices.Sort(writes)
	if want := []string{
		`add_comment { ticket: "T-4", body: "a, \"b\"\né" }`,
		`create_ticket { title: "Search is slow", priority: 2, custom: { n: 9007199254740993 } }`,
		`delete_ticket { id: "T-2" }`,
		`update_ticket { id: "T-1", assignee: "" }`,
		`update_ticket { id: "T-3", title: "Export hangs" }`,
	}; !slices.Equal(writes, want) {
		t.Errorf("writes:\n%s", strings.Join(writes, "\n"))
	}
	testkit.Contains(t, answer, "T-4")
	d.wantText("*", "3 ticket(s):\n- T-1 Login broken\n- T-3 Export hangs\n- T-4 Search is slow\n")
	testkit.Contains(t, d.OK("write", "edits", []any{docEdit("T-3", " assignee=ana", "")}), "assignee is left out, so it keeps its value", "No call to make")
}

func TestDocumentsReportEveryProblemAtOnce(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "tickets", nil)
	answer := d.refused("write",
		"docs", []string{"ticket T-1: Login broken\n  labls=x status=shut\ncoment \"Seen\"", "ticket T-9: Gone", "tiket T-2", "ticket new: Fine", "ticket T-3"},
		"edits", []any{docEdit("T-2", "status=close ", "x"), docEdit("T-8", "a", "b")},
		"replace", []any{docRule("a", "b", "")})
	testkit.Contains(t, answer, "Nothing changed: 9 problem(s), found before any call.",
		"T-1 line 2 (labls=x status=shut): no field « labls » in this ticket → did you mean labels?",
		"« shut » is not a value of status → write one of open, closed",
		`T-1 line 3 (coment "Seen"): no line starts with « coment » → did you mean comment?`,
		"T-9: no such ticket → to create one, write new", "docs[2] line 1", `"T-8": no such document`, "find and in can't be empty", "no tool to remove a comment")
	testkit.Contains(t, d.refused("write", "replace", []any{value.Of("find", "Login", "in", "*")}), "replace[0] lacks with")
	testkit.Contains(t, d.refused("write", "edits", []any{docEdit("T-1", "T-1", "T-2")}), "an edit changes its ref")
	testkit.Contains(t, d.refused("write", "edits", []any{docEdit("T-1", "open", "closed")}, "delete", []string{"T-1"}), "both changes and deletes")
	testkit.Contains(t, d.refused("write"), "nothing to write")
	testkit.Contains(t, d.OK("read", "refs", []string{"T-1", "T-8"}), "ticket T-1: Login broken", "✗ T-8: no such document")
}

func TestDocumentsLeaveNoSecretInTheHistory(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "tickets", nil)
	answers := d.refused("write", "docs", []string{"ticket T-1\n  password=planted-1", "ticket T-2\n  \"unclosed token=planted-2", "ticket T-3\n  nope=1 custom={\"api_key\":\"planted-3-and-long-enough-to-be-cut\"}"})
	answers += d.OK("write", "docs", []string{"ticket T-1\n  custom={\"password\":\"planted-4\"}"})
	answers += d.OK("write", "edits", []any{docEdit("T-1", "planted-4", "planted-5")})
	answers += d.OK("write", "replace", []any{docRule("planted-5", "planted-6", "*")})
	testkit.Contains(t, d.Ticket("T-1").String(), `"password":"planted-6"`)
	for line := range strings.Lines(answers + "\n" + d.home.History("cat-file", "--batch-all-objects", "--batch")) {
		if strings.Contains(line, "planted") {
			t.Errorf("a secret shows: %s", line)
		}
	}
}

func TestDocumentsKeepAColleaguesChanges(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "tickets", []string{"--with", "comments"})
	meanwhile := func(name string, v any) string {
		text := d.read("T-3")
		d.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-3").Set(name, v) })
		return text
	}
	text := meanwhile("assignee", "bo")
	testkit.Contains(t, d.OK("write", "docs", []string{strings.Replace(text, "closed", "open", 1)}), "T-3 has changed since you read it")
	d.WantWrites(`update_ticket { id: "T-3", status: "open" }`)

	text = meanwhile("title", "Theirs")
	testkit.Contains(t, d.refused("write", "docs", []string{strings.Replace(text, "Export is slow", "Ours", 1)}), "changed by someone else")
	testkit.Contains(t, d.refused("write", "delete", []string{"T-3"}), "changed by someone else")

	text = meanwhile("comments", append(d.Ticket("T-3").List("comments"), value.Of("id", "C-9", "body", "Theirs")))
	testkit.Contains(t, d.refused("write", "docs", []string{text + `comment "Theirs"`}), "gained lines since you read it")
	d.OK("write", "docs", []string{strings.Replace(text, "2.2", "2.3", 1)})
	d.WantWrites(`update_comment { ticket: "T-3", id: "C-1", body: "Fixed in 2.3" }`)
}

func TestDocumentsTestCase(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "testlab", nil)
	d.wantText("Folder/DEMO-001", loginDocument)
	d.OK("write", "docs", []string{d.read("Folder/*")})
	d.WantWrites()

	copied := strings.Replace(loginDocument, "Folder/DEMO-001", `"New one"/007`, 1)
	answer := d.OK("write", "docs", []string{copied, "folder \"New one\"\n  description=Copies"})
	wantEnd(t, answer, "1 testcase(s), 1 folder(s) · 7 call(s) · read back: as written ✓")
	d.wantText("New one/007", copied)
	d.wantText("New one", "folder \"New one\"\n  description=Copies\n\n1 testcase(s):\n- \"New one\"/007 Login with valid credentials\n")
	testkit.Contains(t, d.OK("find", "value", "id=welcome"), "2 line(s) in 2 of 5 document(s)\nFolder/DEMO-001, \"New one\"/007:\n  verifyElementTextEqual")
	d.OK("undo", "id", testkit.TaskID(t, answer))
	d.wantText("*", "2 testcase(s):\n- Folder/DEMO-001 Login with valid credentials\n- Folder/LIB-001 Shared steps\n1 folder(s):\n- Folder\n")
}

// lengthen gives Folder/DEMO-001 18 steps of five actions, each with a control, of which many read alike.
func lengthen(state *value.Object) {
	testcase := state.List("testcases")[0].(*value.Object)
	model := testcase.List("steps")[1].(*value.Object)
	var steps []any
	for s := 1; s <= 18; s++ {
		step, actions := model.Clone(), []any{}
		for a := 1; a <= 5; a++ {
			action := model.List("actions")[0].(*value.Object).Clone()
			action.Set("actionId", value.Int(a))
			action.Set("sort", value.Int(10*a))
			action.Set("value1", fmt.Sprintf("id=b%d", s*(a%2)*a))
			actions = append(actions, action)
		}
		for name, v := range value.Of("stepId", s, "sort", 10*s, "description", fmt.Sprint("Step ", s, "."), "actions", actions).All() {
			step.Set(name, v)
		}
		steps = append(steps, step)
	}
	testcase.Set("steps", steps)
}

// A write is no reason to think that the AI has seen what a colleague added.
func TestDocumentsKeepAColleaguesLineThroughSeveralWrites(t *testing.T) {
	t.Parallel()
	for name, addedFirst := range map[string]bool{"before the first write": true, "after it": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := openDesk(t, "tickets", []string{"--with", "comments"})
			add := func(now bool) {
				d.Edit(func(state *value.Object) {
					if ticket := testkit.TicketIn(state, "T-3"); now {
						ticket.Set("comments", append(ticket.List("comments"), value.Of("id", "C-9", "body", "Theirs")))
					}
				})
			}
			text := strings.Replace(d.read("T-3"), "closed", "open", 1)
			add(addedFirst)
			d.OK("write", "docs", []string{text})
			add(!addedFirst)
			testkit.Contains(t, d.OK("write", "docs", []string{strings.Replace(text, "2.2", "2.3", 1)}), "T-3 has changed since you read it")
			d.WantWrites(`update_ticket { id: "T-3", status: "open" }`, `update_comment { ticket: "T-3", id: "C-1", body: "Fixed in 2.3" }`)
		})
	}
}

func TestDocumentsBuildOnTheirOwnWrites(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "tickets", []string{"--with", "comments"})
	first := d.read("T-1")
	second := first + "comment \"Ours\"\n"
	answer := d.OK("write", "docs", []string{second})
	id := testkit.TaskID(t, answer)
	testkit.Contains(t, answer, `Undo: delta_apply { "undo": "`+id+`" }`)
	d.OK("undo", "id", id)
	d.OK("write", "docs", []string{second})
	d.wantText("T-1", second)

	d.OK("write", "edits", []any{docEdit("T-1", "status=open", "status=closed")})
	if answer := d.OK("write", "docs", []string{first}); strings.Contains(answer, "since you read it") {
		t.Errorf("its own change was taken for a colleague's:\n%s", answer)
	}
	d.wantText("T-1", first)
}

func TestDocumentsWhoseLinesCanOnlyBeAppended(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "tickets", []string{"--with", "comments"})
	text := strings.Replace(d.read("T-3"), `comment "Fixed in 2.2"`, "comment \"First\"\ncomment \"Fixed in 2.3\"", 1)
	wantEnd(t, d.OK("write", "docs", []string{text}), "1 ticket(s) · 2 call(s) · read back: as written ✓")
	d.wantText("T-3", text)

	answer := d.OK("write", "edits", []any{docEdit("T-3", `comment "First"`, "comment \"Before\"\ncomment \"First\"")})
	testkit.Contains(t, answer, "added at the end")
	wantEnd(t, answer, "1 ticket(s) · 1 call(s) · read back ✓")
}

func TestDocumentsNameThePlannersProblemsByLine(t *testing.T) {
	t.Parallel()
	const ref = "Folder/DEMO-001"
	d := openDesk(t, "testlab", nil, "disabledTools", []string{"testlab_testcase_step_action_control_delete"})
	testkit.Contains(t, d.refused("write", "replace", []any{docRule("500", "-5", "Folder")}),
		`✗ Folder/DEMO-001 line 6 (click "id=login-btn" if …): « waitBefore » can't be -5`)
	control := "    verifyElementTextEqual \"id=welcome\" \"Welcome Alice\" fatal=no\n"
	testkit.Contains(t, d.refused("write", "edits", []any{docEdit(ref, control, ""), docEdit(ref, "step: Check", "step: New\nstep: Check")}),
		`✗ Folder/DEMO-001 line 7 (click "id=login-btn" if …): the connector has no tool to remove a control`)
}

func TestDocumentsKeepASmallChangeSmall(t *testing.T) {
	t.Parallel()
	const (
		ref = "Folder/DEMO-001"
		at  = `{ testFolder: "Folder", testcase: "DEMO-001", `
	)
	// Each change is made on the text as it was seeded, whose lines are: the header's two, the property, then 11 for each step.
	moveStep := func(lines []string) []string { return slices.Concat(lines[:3], lines[14:47], lines[3:14], lines[47:]) }
	moveAction := func(lines []string) []string { return slices.Concat(lines[:4], lines[12:14], lines[4:12], lines[14:]) }
	for _, test := range []struct {
		name   string
		hidden []string
		change func(lines []string) []string
		writes []string
	}{
		{"one action", nil, func(lines []string) []string {
			lines[87] = strings.Replace(lines[87], "id=b0", "id=other", 1)
			return lines
		}, []string{`testlab_testcase_step_action_update ` + at + `stepId: 8, actionId: 4, updates: { value1: "id=other" } }`}},
		{"one step moved", nil, moveStep,
			[]string{`testlab_testcase_step_reorder ` + at + `stepIds: [2, 3, 4, 1, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18] }`}},
		{"with a move tool", []string{"testlab_testcase_step_action_reorder"}, moveAction,
			[]string{`testlab_testcase_step_action_move ` + at + `stepId: 1, actionId: 5, position: 1 }`}},
		{"with a sort field", []string{"testlab_testcase_step_reorder"}, moveStep,
			[]string{`testlab_testcase_step_update ` + at + `stepId: 1, sort: 41 }`}},
		{"one action inserted", nil, func(lines []string) []string { return slices.Insert(lines, 6, `  wait "500"`) }, []string{
			`testlab_testcase_step_action_create ` + at + `stepId: 1, action: "wait", value1: "500" }`,
			`testlab_testcase_step_action_reorder ` + at + `stepId: 1, actionIds: [1, 6, 2, 3, 4, 5] }`,
		}},
		{"with no way to order", []string{"testlab_testcase_step_reorder", "testlab_testcase_step_update"}, moveStep, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			d := openDesk(t, "testlab", nil, "disabledTools", test.hidden)
			d.Edit(lengthen)
			before := d.read(ref)
			if n := strings.Count(before, "\n"); n < 200 {
				t.Fatalf("the test case has %d lines", n)
			}
			after := strings.Join(test.change(strings.Split(before, "\n")), "\n")
			if test.writes == nil {
				testkit.Contains(t, d.refused("write", "docs", []string{after}), "no tool to reorder steps")
				return
			}
			answer := d.OK("write", "docs", []string{after})
			d.WantWrites(test.writes...)
			wantEnd(t, answer, fmt.Sprintf("1 testcase(s) · %d call(s) · read back: as written ✓", len(test.writes)))
			d.wantText(ref, after)
			d.OK("undo", "id", testkit.TaskID(t, answer))
			d.wantText(ref, before)
		})
	}
}

func TestDocumentsReplaceOverAFolder(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "testlab", []string{"--size", "50"})
	before, release := d.State().String(), []any{docRule("v2.3", "v2.4", "Shop")}
	d.Inject(demo.Fault{Do: demo.Fail, Nth: 10})
	if answer := d.Call("write", "replace", release); !answer.IsError || d.State().String() != before || len(d.Writes()) != 9+1+9 {
		t.Fatalf("a failure must leave the folder as it was:\n%s\n%d writes", answer.Text, len(d.Writes()))
	}
	answer := d.OK("write", "replace", release)
	testkit.Contains(t, answer, `replace "v2.3": 67 use(s) in 50 of 50 document(s)`)
	wantEnd(t, answer, "50 testcase(s) · 67 call(s) · read back: as written ✓")
	if d.State().String() != strings.ReplaceAll(before, "v2.3", "v2.4") || len(answer) > 400 {
		t.Errorf("the folder is not as wanted, or the answer is long:\n%s", answer)
	}
	if d.OK("undo", "id", testkit.TaskID(t, answer)); d.State().String() != before {
		t.Error("one undo must put the whole folder back")
	}
}

func TestDocumentsOpAndRun(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "testlab", nil)
	testkit.Contains(t, d.OK("op", "tool", "testlab_step_library_list"), `"use":"Folder/LIB-001#2"`)
	testkit.Contains(t, d.refused("op", "tool", "testlab_step_library_lst"), "did you mean testlab_step_library_list?")
	testkit.Contains(t, d.refused("op", "tool", "testlab_test_folder_create", "args", value.Of("tst", "X")), `unknown argument "tst"`)
	testkit.Contains(t, d.OK("op", "tool", "testlab_test_folder_create", "args", value.Of("test", "X")), `"status":"created"`)
	d.WantWrites(`testlab_test_folder_create { test: "X" }`)

	testkit.Contains(t, d.refused("run", "refs", []string{"Folder/DEMO-001", "Folder/NONE"}), "Folder/NONE: no such document")
	testkit.Contains(t, d.OK("run", "refs", []string{"Folder"}, "args", value.Of("environment", "UAT")), `"executionId":2`, `"verdict":"OK"`)
	d.WantWrites(
		`testlab_testcase_execution_create { testFolder: "Folder", testcase: "DEMO-001", environment: "UAT" }`,
		`testlab_testcase_execution_create { testFolder: "Folder", testcase: "LIB-001", environment: "UAT" }`)

	d.home.Set("testlab", "mode", "readonly")
	testkit.Contains(t, d.refused("run", "refs", []string{"Folder/DEMO-001"}), "read only")
	testkit.Contains(t, d.refused("op", "tool", "testlab_test_folder_delete", "args", value.Of("test", "X")), "read only")
	testkit.Contains(t, d.refused("write", "delete", []string{"X"}), "read only")
}

func TestProgramsChangeNestedLines(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "testlab", nil)
	answer := d.OK("delta", "code", `const t = await testlab.testcase.get({ testFolder: "Folder", testcase: "DEMO-001" });
		t.steps[1].actions[0].controls[0].value2 = "Hello";
		t.steps[1].actions.unshift({ action: "wait", value1: "5", controls: [{ control: "takeScreenshot" }] });
		t.steps.reverse();
		t.properties.pop();`)
	d.wantText("Folder/DEMO-001", strings.Join(strings.SplitAfter(loginDocument, "\n")[:2], "")+`step: Check the welcome
  wait "5"
    takeScreenshot
  click "id=login-btn" if ifElementVisible "id=login-btn" waitBefore=500 // a comment
    verifyElementTextEqual "id=welcome" "Hello" fatal=no
step use="Folder/LIB-001#2": Login as Alice
`)
	if writes := d.Writes(); len(writes) != 6 {
		t.Errorf("writes:\n%s", strings.Join(writes, "\n"))
	}
	d.OK("undo", "id", testkit.TaskID(t, answer))
	d.wantText("Folder/DEMO-001", loginDocument)
}
