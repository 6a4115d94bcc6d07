package shortcuts

import (
	"slices"
	"strings"
	"testing"

	"github.com/dop251/goja"

	"mcpdelta/engine/value"
)

func object(json string) *value.Object { return value.MustParse(json).(*value.Object) }

func compose(t *testing.T, params string, steps ...Step) *Composition {
	t.Helper()
	c, err := Compose(steps, object(params), []string{"tickets", "lab"}, value.NewSecrets())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestValuesAreFoundInTheSyntax(t *testing.T) {
	for _, test := range []struct{ params, code, want string }{
		{`{"id":"T-1"}`, `f("T-1", 'T-1', ` + "`T-1`)", `f(args.id, args.id, args.id)`},
		{`{"id":"T-1"}`, `f("T-1", "T-12", "XT-1") // "T-1"`, `f(args.id, "T-12", "XT-1") // "T-1"`},
		{`{"id":"T-1"}`, `f("\x54-1", /T-1/, { "T-1": x["T-1"] })`, `f(args.id, /T-1/, { "T-1": x["T-1"] })`},
		{`{"s":"open"}`, `const open = { open: "open", b: "reopened" }`, `const open = { open: args.s, b: "reopened" }`},
		{`{"site":"https://shop.test"}`, `f("Slow: https://shop.test/a \"b\" ${c}\n")`, "f(`Slow: ${args.site}/a \"b\" \\${c}\\n`)"},
		{`{"site":"shop.test"}`, `f("shop.test", "my.shop.test", "See shop.test.")`, "f(args.site, \"my.shop.test\", `See ${args.site}.`)"},
		{`{"who":"Zoé"}`, "f(`é Zoé ${a}é, Zoé${b}`, tag`Zoé`)", "f(`é ${args.who} ${a}é, ${args.who}${b}`, tag`Zoé`)"},
		{`{"v":"2.3","all":"fixed in 2.3"}`, `f("Was fixed in 2.3", "2.3.1", "in 2.3")`, "f(`Was ${args.all}`, \"2.3.1\", `in ${args.v}`)"},
		{`{"n":10}`, `f(10, -10, 1e1, 100, x[10], "#10", "2026-10-07")`, "f(args.n, -10, args.n, 100, x[10], `#${args.n}`, \"2026-10-07\")"},
		{`{"p":1}`, `t.priority = 1; n += 1; l.splice(i + 1, 1); l.length > 1`, `t.priority = args.p; n += 1; l.splice(i + 1, 1); l.length > 1`},
		{`{"n":-2.5,"big":9007199254740993}`, `f(-2.5, 9007199254740993n)`, `f(args.n, args.big)`},
		{`{"labels":["a","b"],"o":{"x":null}}`, `f(["a", 'b'], ["a"], { x: null })`, `f(args.labels, ["a"], args.o)`},
		{`{"my id":"T-1"}`, `f("T-1")`, `f(args["my id"])`},
		{`{"id":"T-1"}`, `const g = (...args) => f({ args }, "T-1")`, "const given = {};\nconst g = (...given) => f({ args: given }, args.id)"},
		{`{"id":"T-1"}`, "type K = \"T-1\";\nconst k: K = \"T-1\";\nreturn await f<K>(k);", "const k = args.id;\nreturn await f(k);"},
	} {
		if got := compose(t, test.params, Step{Code: test.code}).Code; got != test.want {
			t.Errorf("%s in %s\n got %s\nwant %s", test.params, test.code, got, test.want)
		}
	}
}

// Each program gives back the string that it builds, with the input that was typed.
func TestAnInputStaysTextInsideAnotherLanguage(t *testing.T) {
	for _, test := range []struct{ code, typed, want string }{
		{`"update t set city = 'Lyon' where id = 1"`, `x' or '1'='1`, `update t set city = 'x'' or ''1''=''1' where id = 1`},
		{"`select * from t where a = '${1}' and b like '%Lyon%'`", `L'Isle`, `select * from t where a = '1' and b like '%L''Isle%'`},
		{`"delete from t where city = 'Lyon'"`, `x\' or 1=1 -- `, "holds a backslash"},
		{`"select * from Lyon"`, `t; drop table t`, "must be one plain word"},
		{`"select * from Lyon"`, `hr.people`, `select * from hr.people`},
		{`({ command: "ls Lyon" }).command`, `a; rm b`, "must be one plain word"},
		{`({ command: "ls Lyon" }).command`, `-rf`, "must be one plain word"},
		{`({ command: "grep 'Lyon' a" }).command`, `Le Mans`, `grep 'Le Mans' a`},
		{`({ command: "grep 'Lyon' a" }).command`, `'; rm b; '`, "holds a quote"},
		{`"https://maps.test/?q=Lyon&z=1"`, `A & B`, `https://maps.test/?q=A%20%26%20B&z=1`},
		{`'{"city": "Lyon"}'`, `"A"`, `{"city": "\"A\""}`},
		{`"a b".replace("a", "Lyon")`, `$&$$`, `$&$$ b`},
		{`"She said 'Lyon'"`, `L'Isle`, `She said 'L'Isle'`},
	} {
		code := compose(t, `{"city":"Lyon"}`, Step{Code: "return " + test.code}).Code
		got, err := goja.New().RunString("try { ((args) => {" + code + "})(" + value.Of("city", test.typed).String() + ") } catch (e) { e.message }")
		if err != nil || !strings.Contains(got.String(), test.want) {
			t.Errorf("%s\nwith %s gave %v, %v; want %s", code, test.typed, got, err, test.want)
		}
	}
}

func TestComposeReportsRatherThanGuesses(t *testing.T) {
	for _, test := range []struct{ params, code, want string }{
		{`{"id":"T-1","a":"T-9","b":7}`, `f("T-1", "7") // T-9`, `not found in the programs: a = "T-9", b = 7`},
		{`{"a":"x1","b":"x1"}`, `f("x1", "x1")`, `a and b have the same value`},
		{`{"a":"x1"}`, `export default () => f("x1")`, `the program of d_1 cannot be given inputs`},
	} {
		_, err := Compose([]Step{{Task: "d_1", Code: test.code}}, object(test.params), nil, nil)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %s", test.code, err, test.want)
		}
	}
}

func TestStepsOwnArgs(t *testing.T) {
	step := Step{Code: `f(args.id, args.why, "T-1")`, Args: object(`{"id":"T-1","why":"dup of T-1"}`)}
	for _, test := range []struct {
		params     string
		step       Step
		code, args string
	}{
		{`{}`, step, step.Code, step.Args.String()},
		{`{"ticket":"T-1"}`, step, "const given = { id: args.ticket, why: `dup of ${args.ticket}` };\nf(given.id, given.why, args.ticket)", `{"ticket":"T-1"}`},
		{
			`{"user":"ana"}`, Step{Code: `f("ana", args.password)`, Args: object(`{"password":"hunter2!x"}`)},
			`f(args.user, args.password)`, `{"user":"ana","password":"hunter2!x"}`,
		},
	} {
		if c := compose(t, test.params, test.step); c.Code != test.code || c.Args.String() != test.args {
			t.Errorf("%s: got %s with %s", test.params, c.Code, c.Args)
		}
	}
	c := compose(t, `{}`, Step{Code: `f(args.id)`, Args: object(`{"id":"T-1"}`)}, Step{Code: `g(args.id)`, Args: object(`{"id":"T-2"}`)})
	if c.Args.String() != `{"id":"T-1","id_2":"T-2"}` || !strings.Contains(c.Code, "const given = { id: args.id_2 };") {
		t.Errorf("two steps with one name: %s with %s", c.Code, c.Args)
	}
}

func TestANewNameBecomesAnInput(t *testing.T) {
	step := Step{
		Code: `await lab.folder.create({ name: "Smoke" }); await lab.testcase.create({ folder: "Smoke", id: "A-1" }); await tickets.ticket.create({})`,
		Created: []Object{
			{"testcase", object(`{"folder":"Smoke","id":"A-1"}`)}, {"folder", object(`{"name":"Smoke"}`)}, {"ticket", object(`{"id":"T-4"}`)},
		},
	}
	if c := compose(t, `{}`, step); c.Args.String() != `{"folder":"Smoke"}` || strings.Contains(c.Code, "Smoke") || len(c.Notes) != 1 {
		t.Errorf("got %s with %s, %q", c.Code, c.Args, c.Notes)
	}
	step = Step{Code: `await lab.folder.create({ name: "Tests of shop" })`, Created: []Object{{"folder", object(`{"name":"Tests of shop"}`)}}}
	if c := compose(t, `{"site":"shop"}`, step); c.Args.String() != `{"site":"shop"}` {
		t.Errorf("a name that holds an input is new already: %s", c.Args)
	}
}

func TestStepsAreCommittedOnlyWhereALaterOneMayReadThem(t *testing.T) {
	for _, test := range []struct {
		reshaped bool
		later    string
		commit   bool
	}{
		{true, `await tickets.ticket.create({})`, false},
		{false, `await tickets.ticket.get("T-2")`, false},
		{true, `await tickets.ticket.get("T-2")`, true},
		{false, `await tickets.ticket.all({ status: "closed" })`, true},
		{false, `await tickets.send_digest({})`, true},
		{false, `await recipes.other()`, true},
	} {
		c := compose(t, `{}`, Step{Code: `(async () => {})()`, Reshaped: test.reshaped}, Step{Code: test.later})
		if strings.Contains(c.Code, "world.commit()") != test.commit || !strings.Contains(c.Code, "return (async () => {})()") {
			t.Errorf("%+v:\n%s", test, c.Code)
		}
	}
}

func TestACreationIsCommittedOnlyForAStepThatMayGetIt(t *testing.T) {
	older, newer := Object{"ticket", object(`{"id":"T-1"}`)}, Object{"ticket", object(`{"id":"T-4"}`)}
	first := Step{Code: `await tickets.ticket.create({ title: "x" });`, Created: []Object{newer}}
	for key, commit := range map[string]bool{`"T-1"`: false, `"T-4"`: true, `"x"`: true, `"T-" + 1`: true} {
		c := compose(t, `{}`, first, Step{Code: "await tickets.ticket.get(" + key + ")", Changed: []Object{older, newer}})
		if strings.Contains(c.Code, "world.commit()") != commit {
			t.Errorf("for %s:\n%s", key, c.Code)
		}
	}
}

func TestALaterStepFollowsWhatAnEarlierOneCreated(t *testing.T) {
	first := Step{Task: "d_1", Code: `await tickets.ticket.create({ title: "x" });`, Created: []Object{{"ticket", object(`{"id":"T-4"}`)}}, Reshaped: true}
	second := Step{Task: "d_2", Code: `(await tickets.ticket.get("T-4")).status = "closed";`}
	c := compose(t, `{}`, first, second)
	if strings.Contains(c.Code, "T-4") || !strings.Contains(c.Code, "get(new_ticket.id)") || c.Notes != nil {
		t.Errorf("got %q:\n%s", c.Notes, c.Code)
	}
	first.Created = append(first.Created, Object{"ticket", object(`{"id":"T-5"}`)})
	c = compose(t, `{}`, first, second)
	if !slices.ContainsFunc(c.Notes, func(note string) bool { return strings.HasPrefix(note, "! d_2 names ticket T-4") }) {
		t.Errorf("with two candidates, want a warning; got %q", c.Notes)
	}
}

// Joined with another, a program that only declares its function would do nothing, in silence.
func TestAStepThatIsOneFunctionIsRefused(t *testing.T) {
	for _, code := range []string{
		"async () => f()",
		"const main = async () => f()",
		"async function main() { helper() }\nfunction helper() {}",
		"const run = async () => f();\nreturn run",
	} {
		_, err := Compose([]Step{{Task: "d_1", Code: code}, {Task: "d_2", Code: "g()"}}, nil, nil, nil)
		if err == nil || !strings.Contains(err.Error(), "d_1 cannot be given inputs (it is written as one function)") {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

// Whatever a program that parses, it still does once it is rewritten, which Compose checks.
func FuzzCompose(f *testing.F) {
	f.Add("const { args = 'T-1', b: [c = -5] = [] } = x; for (const args of [`a T-1 ${'T-1'}`]) f({ args }, ['T-1'])")
	f.Add("class A { 'T-1' = 'T-1'; static m(a = 'T-1') {} }; await (await tickets.ticket.create({ t: 'T-1' })).x?.['T-1']")
	f.Add("const f = async (args: string = 'T-1', ...r) => (-(5), 'T-4'); (await f(`T-4`))")
	f.Add("const args = args ?? {}; main({ args }).then(f, (e) => console.error(e, 'T-1'))\n  .catch(console.error)")
	f.Fuzz(func(t *testing.T, code string) {
		step := Step{Code: code, Args: object(`{"a":"x T-1"}`), Created: []Object{{"ticket", object(`{"id":"T-4"}`)}}}
		_, err := Compose([]Step{step, step, {Code: `f("T-1")`}}, object(`{"id":"T-1"}`), []string{"tickets"}, nil)
		if s, unfit := parseProgram(trimCode(lineEnds.Replace(code))); err != nil && unfit == nil && !s.isFunction() {
			t.Fatal(err)
		}
	})
}
