package bench

import (
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// This file is one task on the project's own test platform, alone. It shows what
// deeply nested objects cost, and is no part of the figures for others' servers.

const (
	releasePrompt = "We shipped v2.4. In the test folder Shop, every step that still says v2.3 must say v2.4."
	releaseReply  = "Done: v2.3 is now v2.4 in 67 places, across the 50 test cases of Shop."
)

func releaseDirectly(c *chat) {
	var gets, updates []call
	for _, t := range items(object(c.one(use("testlab_testcase_list", "testFolder", "Shop"))).Get("testcases")) {
		gets = append(gets, use("testlab_testcase_get", "testFolder", "Shop", "testcase", t.Get("testcaseId"), "withSteps", true))
	}
	fix := func(tool string, line *value.Object, keys ...any) {
		for _, name := range []string{"value1", "value2"} {
			if text := line.Str(name); strings.Contains(text, "v2.3") {
				updates = append(updates, use(tool, append(keys, "updates", value.Of(name, strings.ReplaceAll(text, "v2.3", "v2.4")))...))
			}
		}
	}
	for _, answer := range c.turn(gets...) {
		t := object(answer)
		for _, step := range items(t.Get("steps")) {
			for _, action := range items(step.Get("actions")) {
				keys := []any{"testFolder", "Shop", "testcase", t.Get("testcaseId"), "stepId", step.Get("stepId"), "actionId", action.Get("actionId")}
				fix("testlab_testcase_step_action_update", action, keys...)
				for _, control := range items(action.Get("controls")) {
					fix("testlab_testcase_step_action_control_update", control, append(slices.Clip(keys), "controlId", control.Get("controlId"))...)
				}
			}
		}
	}
	c.turn(updates...)
}

func releaseAsText(c *chat) {
	c.turn(use("write", "replace", []any{value.Of("find", "v2.3", "with", "v2.4", "in", "Shop")}))
}

func releaseAsCode(c *chat) {
	c.know("testlab.testcase testFolder steps")
	c.program(`let n = 0;
const fix = line => {
  for (const [k, v] of Object.entries(line))
    if (typeof v === "string" && v.includes("v2.3")) { line[k] = v.replaceAll("v2.3", "v2.4"); n++; }
};
for (const listed of await testlab.testcase.all({ testFolder: "Shop" })) {
  const t = await testlab.testcase.get(listed);
  for (const s of t.steps) { fix(s); for (const a of s.actions) { fix(a); a.controls.forEach(fix); } }
}
return n;`)
}

// release plays one side on a fresh platform, and checks its end state.
func release(tb testing.TB, connect func(s server) *testkit.Session, side func(c *chat)) conversation {
	lab := testkit.NewConnector(tb, "testlab", "--size", "50")
	want := strings.ReplaceAll(lab.State().String(), "v2.3", "v2.4")
	c := newChat(tb, connect(server{name: "testlab", command: lab.Command, args: lab.Args}))
	side(c)
	if lab.State().String() != want {
		tb.Fatal("the test cases are not the old ones with the new release")
	}
	return c.end(releasePrompt, releaseReply)
}

func BenchmarkTokensOnOurOwnConnector(b *testing.B) {
	direct := release(b, func(s server) *testkit.Session { return s.direct(b) }, releaseDirectly)
	code := release(b, func(s server) *testkit.Session { return s.home(b).Serve() }, releaseAsCode)
	text := release(b, func(s server) *testkit.Session {
		home := s.home(b)
		home.OK("compile", s.name, "--enable")
		return home.Serve()
	}, releaseAsText)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(direct.tokens(), "direct-tokens")
	b.ReportMetric(code.tokens(), "code-tokens")
	b.ReportMetric(text.tokens(), "text-tokens")
}
