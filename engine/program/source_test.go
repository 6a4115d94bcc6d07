package program

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestFormsOfProgram(t *testing.T) {
	check(t, nil, []tale{
		{"return args.id", `= "T-1"`},
		{"const x = 1", ``},
		{"return null", `= null`},
		{"```js\nreturn 1\n```", `= 1`},
		{"```\nreturn '```'\n```\n", "= \"```\""},
		{"```js return 1```", `= 1`},
		{"Here it is:\n\n```typescript\nreturn 1 as number\n```\nThat's all.", `= 1`},
		{"return `\n\\`\\`\\`js\n`.length", `= 7`},
		{"\uFEFF#!/usr/bin/env node\r\nreturn 1 // done", `= 1`},
		{"interface T { id: string }\nenum E { A }\nconst t: T = await tickets.ticket.get(args.id!);\nreturn [t.id, E.A] satisfies unknown[]", `= ["T-1", 0]`},
		{"return new Set<string>(['a'])", `= ["a"]`},
		{"async function* two() { yield 1; yield 2 }\nlet n = 0;\nfor await (const i of two()) n += i;\nreturn n", `= 3`},

		{"async function main() { return 1 }\nmain()", `= 1`},
		{"async function main() { return 1 }\nawait main();", `= 1`},
		{"main();\nasync function main() { return 1 }", `= 1`},
		{"async function main() { return args.id }", `= "T-1"`},
		{"const N = 2;\nconst twice = (n) => n * N;\nasync function run() { return twice(2) }", `= 4`},
		{"const t = await tickets.ticket.get('T-1');\nfunction unused() { t.status = 'x' }", ``},
		{"(async () => { await 0; return 1 })()", `= 1`},
		{"async (a) => a.id", `= "T-1"`},
		{"async ({ tickets, args, id }) => tickets.echo([args.id, id])", `= ["T-1", "T-1"]`},
		{"async function main(world, input: any, n = 2) { return world.tickets.echo([input.id, n]) }", `= ["T-1", 2]`},
		{"async tickets => tickets.echo(1)", `= 1`},
		{"async function () { return 1 }", `= 1`},
		{"export default async function (a: { id: string }) { return a.id }", `= "T-1"`},
		{"export default async function go() { return n }\nconst n = 1", `= 1`},
		{"export default async () => 1", `= 1`},
		{"export const s: string = `\nexport const t = 1`;\nexport {};\nreturn s", `= "\nexport const t = 1"`},
		{"import type { T } from './t';\nreturn 1", `= 1`},

		{"return tickets.update_ticket", `! the returned value is a function → call it, or leave it out`},
		{"1 + 1", `= 2`},
		{"(await tickets.ticket.all()).map((t) => t.id)", `= ["T-1", "T-2"]`},
		{"await tickets.echo({ a: 1 });", `= { a: 1 }`},
		{"await tickets.update_ticket({})", `update_ticket[{}]`},
		{"await Promise.all([1].map(async () => {}))", ``},
		{"const list = []; list.push(1)", ``},
		{"let n; n = 1", ``},
		{"async function main() { await tickets.fail() }\nmain().catch(console.error)", `! tickets.fail: the service said no (line 1)`},
		{"tickets.fail().catch(console.error).finally(() => 0)", `! tickets.fail: the service said no (line 1)`},
		{"tickets.fail().then(console.log, (e) => console.error(e))", `! tickets.fail: the service said no (line 1)`},
		{"return await tickets.fail().catch(console.error)", `! tickets.fail: the service said no (line 1)`},
		{"void tickets.fail().catch(console.error)", `! tickets.fail: the service said no · nothing awaited this (line 1)`},
		{"tickets.fail().catch((e) => e.message)", `= "tickets.fail: the service said no"`},
	})
}

func TestErrorsGiveTheAuthorsLine(t *testing.T) {
	check(t, nil, []tale{
		{"const body = `Run:\n```js\nawait tickets.update_ticket()\n```\n`", `! SyntaxError…`},
		{" \n", `! the program is empty…`},
		{"const a = 1;\nconst b = ;", `! SyntaxError: Unexpected ";" (line 2)`},
		{"```js\nconst a = 1;\nconst a = 2;\n```", `! SyntaxError: …already been declared (line 3)`},
		{"if (true) {\n  return 1;\n", `! SyntaxError: the program ends too early…(line 2)`},
		{"return 1\n}", `! SyntaxError:…(line 2)`},
		{"const t = {}; t.custom.size = 1", `! TypeError: undefined or null was used as an object → …(line 1)`},
		{"\nnull.x", `! TypeError: …(line 2)`},
		{"type A = {\n  a: 1\n}\n\nconst a: A = null;\nreturn a\n  .a", `! TypeError: …(line 7)`},
		{"function f() {\n  throw new RangeError('no')\n}\nf()", `! RangeError: no (line 2)`},
		{"class Mine extends Error {}\n\nthrow new Mine('no')", `! no (line 3)`},
		{"\nthrow 'no'", `! the program threw "no" (line 2)`},
		{"\nthrow { code: 7 }", `! the program threw { code: 7 } (line 2)`},
		{"\nJSON.parse('{')", `! SyntaxError: …(line 2)`},
		{"await 0;\nawait Promise.all([\n  tickets.echo(),\n  tickets.fail(),\n])", `! tickets.fail: the service said no (line 4)`},
		{"\nimport fs from 'fs'", `! import is not available → a program has no modules…(line 2)`},
		{"import { a } from 'fs'", `! import is not available → …(line 1)`},
		{"await import('fs')", `! …a program has no modules…`},
		{"require('fs')", `! ReferenceError: require is not defined → a program has no modules…`},
		{"await fetch('/')", `! ReferenceError: fetch is not defined → a program reaches its connectors and nothing else…`},
		{"process.env.HOME", `! ReferenceError: process is not defined → …its inputs are in args (line 1)`},
	})
}

func TestSourceMapCommentsReadNoFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "broken.map")
	if err := os.WriteFile(file, []byte("not a source map"), 0o600); err != nil {
		t.Fatal(err)
	}
	comment := "\n//# sourceMappingURL=" + filepath.ToSlash(file)
	check(t, nil, []tale{
		{"return 1" + comment, `= 1`},
		{"return 1 as number" + comment, `= 1`},
		{"return eval(`1" + comment + "`)", `= 1`},
	})
}

func TestNames(t *testing.T) {
	check(t, nil, []tale{
		{`return [await my_wiki.echo(1), await world["my wiki"].echo(2), await world.my_wiki.echo(3)]`, `= [1, 2, 3]`},
		{`return [Math.max(1, 2), await world.Math.echo(3)]`, `= [2, 3]`},
		{`return [await tickets["API-get.x"](1), await tickets.API_get_x(2), await tickets.goto(3)]`, `= [1, 2, 3]`},
		{`return [await tickets.search(1), (await tickets.search.all()).length]`, `= [1, 2]`},
		{`const { echo } = tickets; return await echo(1)`, `= 1`},
		{`return [Object.keys(my_wiki), "echo" in my_wiki, "nope" in my_wiki]`, `= [["echo"], true, false]`},
		{`const args = args ?? {}; return args.id`, `= "T-1"`},
		{`const args = 1, recipes = 2, world = 3; return args + recipes + world`, `= 6`},
		{`const tickets = await tickets.ticket.all(); return (await tickets.ticket.get(tickets[1].id)).id`, `= "T-2"`},
		{`const [tickets, n]: any[] = await Promise.all([tickets.ticket.all(), tickets.echo(1)]); return tickets.length + n`, `= 3`},
		{`const tickets = "a b"; return tickets.search("b")`, `= 2`},

		{`tikets.ticket.all()`, `! ReferenceError: tikets is not defined → did you mean tickets? (line 1)`},
		{`get_ticket({})`, `! …did you mean tickets.get_ticket? (line 1)`},
		{`github.x()`, `! …use a connector: tickets, my_wiki, bare, world["Math"], crypto_prices, late (line 1)`},
		{`world.tikets`, `! world has no connector « tikets » → did you mean tickets? (line 1)`},
		{`tickets.tickets.all()`, `! tickets has no tool or collection « tickets » → did you mean tickets.ticket? (line 1)`},
		{`tickets.getTicket()`, `! …did you mean tickets.get_ticket? (line 1)`},
		{`tickets.get_issue()`, `! …did you mean tickets.jira_get_issue? (line 1)`},
		{`bare.note()`, `! …→ its server offers no tool, or the config hides them all (line 1)`},
		{`my_wiki.publish()`, `! …→ it has echo (line 1)`},
		{`tickets.ticket.list()`, `! tickets.ticket has no method « list » → did you mean all? (line 1)`},
		{`tickets.ticket.update({})`, `! …get the object with tickets.ticket.get(key), and assign its fields (line 1)`},
		{`(await tickets.ticket.get("T-1")).save()`, `! TypeError: save is not a function → an object changes like a value…`},
		{`return Object.keys(recipes)`, `! recipes is for calling, and has no list of names → list them with mcpdelta.shortcut.all() (line 1)`},
		{`return recipes`, `! recipes is for calling…`},
		{`tickets.ticket = 1`, `! tickets.ticket cannot be changed…`},
		{`return Object.keys(late).concat(Object.keys(world["la" + "te"]))`, `= ["echo", "echo"]`},
		{`crypto_prices.get()`, `! crypto-prices did not start (line 1)`},
	})
}

func TestRequestsCarryExactNames(t *testing.T) {
	h := newHost()
	if _, err := h.run("await my_wiki.echo(undefined);\nawait tickets.API_get_x(undefined, 'a');\nawait tickets.goto();"); err != nil {
		t.Fatal(err)
	}
	want := []*Request{
		{Kind: Tool, Connector: "my wiki", Name: "echo", Line: 1},
		{Kind: Tool, Connector: "tickets", Name: "API-get.x", Args: []any{nil, "a"}, Line: 2},
		{Kind: Helper, Connector: "tickets", Name: "goto", Line: 3},
	}
	if !reflect.DeepEqual(h.requests, want) {
		t.Errorf("got %+v", h.requests)
	}
}

func TestPromises(t *testing.T) {
	check(t, nil, []tale{
		{`tickets.update_ticket({ n: 1 }); tickets.update_ticket({ n: 2 }); return 0`, `update_ticket[{ n: 1 }]; update_ticket[{ n: 2 }]; = 0`},
		{`["T-2"].forEach(async (id) => { (await tickets.ticket.get(id)).status = "x" }); return 0`, `#2 { id: "T-2", status: "x",…; = 0`},
		{"tickets.fail();\nreturn 0", `! tickets.fail: the service said no · nothing awaited this (line 1)`},
		{"tickets.fail();\nawait world.commit()", `! tickets.fail: the service said no · nothing awaited this (line 1)`},
		{"tickets.fail().catch(() => {});\nawait world.commit()", `commit`},
		{`const p = tickets.fail(); await tickets.echo(); await tickets.echo(); try { await p } catch (e) { return e instanceof Error }`, `= true`},
		{`return (await Promise.allSettled([tickets.fail(), tickets.echo()])).map((r) => r.status)`, `= ["rejected", "fulfilled"]`},
		{`return (await Promise.all(Array.from({ length: 1500 }, (_, i) => tickets.echo(i)))).at(-1)`, `= 1499`},
		{`await Promise.any([tickets.fail()])`, `! tickets.fail: the service said no (line 1)`},
		{`await new Promise(() => {})`, `! the program awaits a promise that never settles…(line 1)`},
		{"await new Promise((done) => done());\nconst wait = () => new Promise<void>(() => {});\nawait Promise.all([wait(), new Promise((done) => setTimeout(done))])",
			`! the program awaits a promise that never settles…(line 2)`},
		{"\nconst { promise } = Promise.withResolvers();\nreturn promise", `! the program awaits a promise that never settles…(line 2)`},
		{"const all = await tickets.ticket.all();\nreturn all.filter(async (t) => false)", `! .filter() does not wait for an async function…(line 2)`},
		{"return ['.find(async', await Promise.all([1].map(async (n) => n))]", `= [".find(async", [1]]`},

		{"const t = tickets.ticket.get('T-1');\nt.status = 'closed'", `! « status » was set on a promise, not its value → put await before the call that gave it (line 2)`},
		{`return tickets.ticket.get("T-1").id`, `! « id » was read on a promise…`},
		{`for (const t of tickets.ticket.all()) {}`, `! this is a promise…`},
		{`const f = async () => 1; return "n: " + f()`, `! this is a promise…`},
		{`return JSON.stringify(tickets.echo())`, `! this is a promise…`},
		{`return { n: tickets.echo() }`, `! the returned value, at « n », is a promise…`},

		{`const out = []; setTimeout(() => out.push(2), 2); setTimeout((n) => out.push(n), 0, 1); clearTimeout(setTimeout(() => out.push(0)));
		  await new Promise((done) => setTimeout(done, 5)); return out`, `= [1, 2]`},
		{`const t = await tickets.ticket.get("T-2"); setTimeout(() => { t.status = "x" }, 5)`, `#2 { id: "T-2", status: "x",…`},
		{`return await Promise.race([tickets.echo(1), new Promise((_, no) => setTimeout(no, 600000))])`, `= 1`},
		{`let n = 0; await new Promise((done) => setInterval(() => ++n == 3 && done(), 1)); return n`, `= 3`},
		{"setTimeout(() => {\n  null.x\n})", `! TypeError…(line 2)`},
	})
}

func TestHostErrors(t *testing.T) {
	_, err := newHost().run(`await tickets.fail()`)
	if _, ok := errors.AsType[*Error](err); !ok || !errors.Is(err, errRefused) {
		t.Errorf("an error that is not caught should be the cause: %#v", err)
	}
	h := newHost()
	result, err := h.run(`console.log("before"); try { await tickets.stop() } catch {} finally { await tickets.echo() }`)
	if _, ok := errors.AsType[*Stop](err); !ok || len(h.requests) != 1 || !reflect.DeepEqual(result.Logs, []string{"before"}) {
		t.Errorf("a Stop should end the program and keep its log: %v, %d requests, %q", err, len(h.requests), result.Logs)
	}
}

func TestRecipes(t *testing.T) {
	check(t, func(h *fakeHost) {
		h.recipes = map[string]string{
			"title_of": "return (await tickets.ticket.get(args.id)).status",
			"close":    "args.ticket.status = 'done'",
			"write":    "await tickets.update_ticket(args)",
			"broken":   "\nconst = 1",
			"throws":   "\n\nnull.x",
			"forever":  "await tickets.echo(); return recipes.forever()",
			"around":   "await tickets.echo(); return world.recipes.around()",
		}
	}, []tale{
		{`return [await recipes.title_of({ id: "T-2" }), args.id]`, `= ["closed", "T-1"]`},
		{`await recipes.close({ ticket: await tickets.ticket.get("T-2") })`, `#2 { id: "T-2", status: "done",…`},
		{`recipes.write({ n: 1 }); tickets.update_ticket({ n: 2 })`, `update_ticket[{ n: 1 }]; update_ticket[{ n: 2 }]`},
		{"\nawait recipes.title_of({ id: 'T-9' })", `! no ticket "T-9" (in recipe title_of, line 1)`},
		{`await recipes.broken()`, `! SyntaxError: …(in recipe broken, line 2)`},
		{`await recipes.throws()`, `! TypeError: …(in recipe throws, line 3)`},
		{"\nawait recipes.nope()", `! unknown recipe nope (line 2)`},
		{`await recipes.forever()`, `! recipes call each other past the limit of 32 levels…(in recipe forever, line 1)`},
		{`await recipes.around()`, `! recipes call each other past the limit of 32 levels…(in recipe around, line 1)`},
	})
}
