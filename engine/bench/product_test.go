package bench

import (
	"testing"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A replay is a task, and the conversation that does it through mcpdelta. A
// program uses only what the prompt and the text given up front tell.
type replay struct {
	name string
	task
	documents bool
	product   func(c *chat, s scene) []string
}

var replays = []replay{
	{"release as text", release, true, func(c *chat, _ scene) []string {
		return c.turn(use("write", "replace", []any{value.Of("find", "v2.3", "with", "v2.4", "in", "Shop")}))
	}},
	{"release as code", release, false, func(c *chat, _ scene) []string {
		c.lookUp("testlab.testcase")
		return c.turn(use("delta", "code", `let n = 0;
const fix = line => {
  for (const [k, v] of Object.entries(line))
    if (typeof v === "string" && v.includes("v2.3")) { line[k] = v.replaceAll("v2.3", "v2.4"); n++; }
};
for (const listed of await testlab.testcase.all({ testFolder: "Shop" })) {
  const t = await testlab.testcase.get(listed);
  for (const s of t.steps) { fix(s); for (const a of s.actions) { fix(a); a.controls.forEach(fix); } }
}
return n;`))
	}},
	{"20 late tickets", lateTickets, false, func(c *chat, _ scene) []string {
		c.lookUp("tickets.ticket")
		return c.turn(use("delta", "code", `for (const { id, due } of await tickets.ticket.all({ status: "open" })) {
  if (!due || due >= "`+demo.Today+`") continue;
  const t = await tickets.ticket.get(id);
  t.status = "closed";
  t.labels.push("late");
  t.comments.push({ body: "`+lateComment+`" });
}`))
	}},
	{"three contacts", contacts, false, func(c *chat, s scene) []string {
		c.lookUp("web.goto", "web.fill", "web.press", "web.read")
		return c.turn(use("delta", "live", true, "code", `await web.goto("`+s.site+`");
await web.fill({ User: "ana", Password: "`+testkit.ContactsPassword+`" });
await web.press("Log in");
for (const name of ["Bo", "Chen", "Dara"]) {
  await web.fill({ Name: name, "Email address": name.toLowerCase() + "@shop.test" });
  await web.press("Create");
}
return await web.read();`))
	}},
	{"six changes", sixChanges, false, func(c *chat, _ scene) []string {
		c.lookUp("memory.entity", "memory.relation")
		return c.turn(use("delta", "code", `const ana = await memory.entity.get("Ana");
ana.observations = [...ana.observations.filter(o => !/live/i.test(o)), "Lives in Lisbon"];
await memory.entity.create({ name: "Globex", entityType: "company" });
for (const r of await memory.relation.all()) if (r.from === "Ana" && r.to === "Acme") await memory.relation.delete(r);
await memory.relation.create({ from: "Ana", to: "Globex", relationType: "works_at" });
await memory.entity.delete("Falcon");`))
	}},
	{"question on a page", pageQuestion, false, func(c *chat, s scene) []string {
		c.lookUp("web.browser_navigate")
		return c.turn(use("delta", "live", true, "code", `return web.browser_navigate({ url: "`+s.site+`" })`))
	}},
	{"question on memory", memoryQuestion, false, func(c *chat, _ scene) []string {
		c.lookUp("memory.entity")
		return c.turn(use("delta", "code", `return memory.entity.get("Ana")`))
	}},
}

// run replays both sides, each on a fresh service whose end state is checked.
func (r replay) run(tb testing.TB) (product, direct, onDemand cost) {
	s := r.set(tb)
	c := newChat(tb, s.direct(tb))
	s.check(r.direct(c, s))
	direct, onDemand = c.cost(s.prompt, r.reply), c.costOnDemand(s.prompt, r.reply)

	s = r.set(tb)
	home := s.home(tb)
	if r.documents {
		home.OK("compile", s.name, "--enable")
	}
	c = newChat(tb, home.Serve())
	s.check(r.product(c, s))
	return c.cost(s.prompt, r.reply), direct, onDemand
}

func BenchmarkTokens(b *testing.B) {
	b.Setenv("MCPDELTA_TEST_ALL", "1")
	for _, r := range replays {
		b.Run(r.name, func(b *testing.B) {
			product, direct, onDemand := r.run(b)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(product.tokens), "tokens")
			b.ReportMetric(float64(product.turns), "turns")
			b.ReportMetric(float64(direct.tokens), "direct-tokens")
			b.ReportMetric(float64(direct.turns), "direct-turns")
			b.ReportMetric(float64(direct.tokens)/float64(product.tokens), "×fewer")
			b.ReportMetric(float64(onDemand.tokens)/float64(product.tokens), "×fewer-than-on-demand")
		})
	}
}

// The replays stay runnable, and both sides of each reach the end state.
func TestReplays(t *testing.T) {
	t.Parallel()
	testkit.Heavy(t)
	for _, r := range replays {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			r.run(t)
		})
	}
}
