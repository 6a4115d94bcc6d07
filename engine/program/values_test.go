package program

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

const (
	getT1 = `const t = await tickets.ticket.get("T-1"); `
	getT2 = `const t = await tickets.ticket.get("T-2"); `
	write = `await tickets.update_ticket(); `
)

func TestTrackedObjectsArePlainData(t *testing.T) {
	check(t, nil, []tale{
		{getT2 + `return [{ ...t }, JSON.stringify(t), Object.keys(t).length, Array.isArray(t.labels), t.labels instanceof Array, "id" in t, t.nope]`,
			`= [{ id: "T-2", status: "closed", labels: [], comments: [] }, "{\"id\":\"T-2\",\"status\":\"closed\",\"labels\":[],\"comments\":[]}", 4, true, true, true, null]`},
		{getT1 + `return [[0].concat(t.labels, [t.labels].flat()), t.comments.map((c) => c.id).join(), t.labels === t.labels, t.labels[5], String(t.labels)]`,
			`= [[0, "a", "a"], "c1,c2", true, null, "a"]`},
		{getT1 + `t.comments.sort((a, b) => b.id.localeCompare(a.id)); t.labels.unshift("z"); delete t.status`,
			`#1 { id: "T-1", labels: ["z", "a"], comments: [{ id: "c2", body: "two" }, { id: "c1", body: "one" }] }`},
		{getT1 + `t.comments.splice(0, 1); t.labels.length = 0; t.status = undefined; Object.assign(t, { due: null })`,
			`#1 { id: "T-1", labels: [], comments: [{ id: "c2", body: "two" }], due: null }`},
		{getT1 + `const copy = structuredClone(t); copy.labels.push("x"); copy.comments[0].body = "x"; return t.labels`, `= ["a"]`},
		{getT1 + `t.comments.body = "x"`, `! TypeError: Cannot set property "body" on a list → …(line 1)`},
		{getT1 + `t.labels[0].name = "x"`, `! TypeError: a field was set on « a », which is not an object…(line 1)`},
		{getT1 + `t.labels[t.labels.indexOf("nope")] = "x"`, `! a list has no item at a negative index…`},
		{getT2 + `await tickets.ticket.delete(t); await tickets.ticket.delete("T-1")`, `delete #2; delete #0`},
	})
}

func TestOneHandleIsOneObject(t *testing.T) {
	check(t, nil, []tale{
		{`const [a] = await tickets.ticket.all(); a.status = "x"; const labels = a.labels; const b = await tickets.ticket.get(a);
		  labels.push("b"); return [a === b, a.comments.length]`, `#1 { id: "T-1", status: "x", labels: ["a"] }; #1 { id: "T-1", status: "x", labels: ["a", "b"], comments: …; = [true, 2]`},
		{getT1 + `return (await tickets.ticket.all())[0].comments.length`, `= 2`},
		{`const [a] = await tickets.ticket.all(); return a`, `= { id: "T-1", status: "open", labels: ["a"] }`},
		{`const [a] = await tickets.ticket.all(); a.comments.push({})`, `! tickets.ticket: .all() does not give « comments » → get the whole object first…`},
		{`const [a] = await tickets.ticket.all(); a.comments = []`, `! tickets.ticket: .all() does not give « comments »…`},
	})
}

func TestAHandleThatComesAgainKeepsTheProgramsChanges(t *testing.T) {
	check(t, func(h *fakeHost) {
		h.tickets[0] = object(`{"id":"T-1","a":2,"b":2,"c":2,"d":2,"list":[1,2],"in":{"x":2,"y":2,"z":2},"more":2}`)
		h.custom = func(req *Request) *Reply {
			if req.Kind != All {
				return nil
			}
			return &Reply{Objects: []Object{{Handle: 1, Value: object(`{"id":"T-1","a":1,"b":1,"c":1,"d":1,"list":[1],"in":{"x":1,"y":1},"own":1}`)}}}
		}
	}, []tale{
		{`const [t] = await tickets.ticket.all(); const list = t.list; t.b = 9; t.c = 1; delete t.d; t.in.x = 9; await tickets.ticket.get("T-1"); list.push(3)`,
			`#1 {…}; #1 { id: "T-1", a: 2, b: 9, c: 1, list: [1, 2, 3], in: { x: 9, y: 2, z: 2 }, own: 1, more: 2 }`},
	})
}

func TestEditsKeepTheirPlaceAmongWrites(t *testing.T) {
	check(t, func(h *fakeHost) { h.tickets = []*value.Object{object(`{"id":"T-1","l":[]}`), object(`{"id":"T-2"}`)} }, []tale{
		{getT2 + `t.n = 1;` + write + write + `t.n = 2`, `#2 { id: "T-2", n: 1 }; update_ticket[]; update_ticket[]; #2 { id: "T-2", n: 2 }`},
		{getT1 + `const { l } = t;` + write + `l.push(1)`, `update_ticket[]; #1 { id: "T-1", l: [1] }`},
		{getT2 + `const o = { in: [] }, inner = o.in; t.o = o;` + write + `o.x = 1;` + write + `inner.push(2);` + write + `delete o.x; return t.o === o`,
			`#2 { id: "T-2", o: { in: [] } }; update_ticket[]; #2 { id: "T-2", o: { in: [], x: 1 } }; update_ticket[]; ` +
				`#2 { id: "T-2", o: { in: [2], x: 1 } }; update_ticket[]; #2 { id: "T-2", o: { in: [2] } }; = true`},
		{getT2 + `const o = {}, seen = new Set([o]); t.o = o;` + write + `return [seen.has(o), [o].includes(t.o), o instanceof Object]`, `…= [true, true, true]`},
		{`const [a, b] = await tickets.ticket.all(); b.l = a.l;` + write + `b.l.push(1)`,
			`#2 { id: "T-2", l: [] }; update_ticket[]; #1 { id: "T-1", l: [1] }; #2 { id: "T-2", l: [1] }`},
		{getT2 + `const d = new Date(0); t.d = d;` + write + write + `d.setUTCFullYear(2000)`,
			`#2 { id: "T-2", d: "1970-01-01T00:00:00.000Z" }; update_ticket[]; update_ticket[]; #2 { id: "T-2", d: "2000-01-01T00:00:00.000Z" }`},
		{getT2 + `let n = 1; t.o = { get n() { return n } };` + write + `n = 2`, `#2 { id: "T-2", o: { n: 1 } }; update_ticket[]; #2 { id: "T-2", o: { n: 2 } }`},
		{getT2 + `const l = [1, 2]; t.l = l; l.forEach((n) => tickets.update_ticket(n))`, `#2 { id: "T-2", l: [1, 2] }; update_ticket[1]; update_ticket[2]`},
		{getT2 + `t.o = { n: NaN }; try {` + write + `} catch {}; t.o.n = 1`, `#2 { id: "T-2", o: { n: 1 } }`},
	})
}

func TestAssignedNamesFieldsSetToTheSameValue(t *testing.T) {
	result, err := newHost().run(getT1 + `t.status = "open"; t.status = "open"; t.labels.push("b")`)
	if err != nil || len(result.Edits) != 1 || !reflect.DeepEqual(result.Edits[0].Assigned, []string{"status"}) {
		t.Errorf("got %+v, %v", result.Edits, err)
	}
}

func manyTickets(n int) *fakeHost {
	h := newHost()
	h.tickets = nil
	for i := range n {
		h.tickets = append(h.tickets, value.Of("id", fmt.Sprint("T-", i), "status", "open", "labels", []string{"a"}, "notes", []any{}))
	}
	return h
}

const changeTwoInFive = `for (const [i, t] of (await tickets.ticket.all()).entries())
	if (i % 5 < 2) { t.status = "closed"; t.notes.push({ body: "Seen" }); await tickets.update_ticket() }`

func TestEachChangeIsReportedOnce(t *testing.T) {
	h := manyTickets(5000)
	result, err := h.run(changeTwoInFive)
	reported := len(result.Edits)
	for _, req := range h.requests {
		reported += len(req.Edits)
	}
	if err != nil || reported != 2000 {
		t.Errorf("%d edits were reported for 2000 changes (%v)", reported, err)
	}
}

func TestCopies(t *testing.T) {
	const read = `const c = await tickets.get_ticket(); `
	check(t, nil, []tale{
		{read + `c.status = "closed"`, `changed tickets.get_ticket`},
		{read + `c.comments[0].body = "x"; (await tickets.get_ticket()).labels.push("x")`, `changed tickets.get_ticket`},
		{read + `c.comments.reverse(); c.status = "open"`, ``},
		{read + `c.labels.push("b"); await tickets.update_ticket({ labels: c.labels })`, `update_ticket[{ labels: ["a", "b"] }]`},
		{read + `c.status = "x"; return (await tickets.get_ticket()).status`, `changed tickets.get_ticket; = "open"`},
	})
}

func TestPlaceholders(t *testing.T) {
	const made = `const r = await tickets.create_ticket(); `
	const unknown = `create_ticket[]; ! …is not known yet…await world.commit()…(line 1)`
	check(t, nil, []tale{
		{made + "await tickets.update_ticket({ id: r.id, a: r.items[0].id, link: r.link, text: `see ${r.id}`, more: '#' + r.id })",
			`create_ticket[]; update_ticket[{ id: "{{1/id}}", a: "{{1/items/0/id}}", link: "{{1/link}}", text: "see {{1/id}}", more: "#{{1/id}}" }]`},
		{made + `const { id } = r; return [r, id, r.id]`, `create_ticket[]; = ["{{1}}", "{{1/id}}", "{{1/id}}"]`},
		{made + getT2 + `t.labels.push(r.id); t.status = r.id`, `create_ticket[]; #2 { id: "T-2", status: "{{1/id}}", labels: ["{{1/id}}"], comments: [] }`},
		{made + `r.n * 2`, `create_ticket[]; ! « n » in the result of tickets.create_ticket is not known yet…`},
		{made + `r.n > 2`, unknown},
		{made + `r.id.toUpperCase()`, unknown},
		{made + `r.items.map((i) => i.id)`, unknown},
		{made + `r.items.length`, unknown},
		{made + `for (const i of r.items) {}`, unknown},
		{made + `return { ...r }`, unknown},
		{made + `r.status = "closed"`, unknown},
		{made + "return `See ${r.id}`.slice(0, 8)", `create_ticket[]; ! this text holds the result of a write that has not run yet: .slice() cannot run on it…(line 1)`},
		{made + "return `See ${r.id}`.replace(/\\d/g, '')", `create_ticket[]; ! this text holds…`},
		{made + "return `See ${r.id}`.toLowerCase()", `create_ticket[]; ! this text holds…`},
		{made + "return String(r.n).padStart(4, '0')", `create_ticket[]; ! this text holds…`},
		{made + "return String(r.id).split('-')[1]", `create_ticket[]; ! this text holds…`},
		{made + "return [`See ${r.id} ({who})`.replace('{who}', 'ana').slice(0, 200), 'ab'.slice(1)]", `create_ticket[]; = ["See {{1/id}} (ana)", "b"]`},
		{made + "return btoa(r.id)", `create_ticket[]; ! …cannot be encoded…world.commit()…(line 1)`},
		{made + "const n = r.n + 1;\nawait tickets.update_ticket({ n })", `create_ticket[]; ! a number was added to…world.commit()…(line 1)`},
		{made + `let sum = 0; sum += r.n; return "sum " + sum`, `create_ticket[]; ! a number was added to…`},
		{made + `return r.a + r.b`, `create_ticket[]; ! a number was added to…`},
		{`const t = await tickets.ticket.create({}); t.due ??= "soon"`, `ticket[{}]; #101 { id: "{{1/id}}", comments: [], due: "soon" }`},
		{"const t = await tickets.ticket.create({ title: 'a' }); t.title += 'b'; t.comments.push({ body: `on ${t.id}` }); return t.url",
			`ticket[{ title: "a" }]; #101 { title: "ab", id: "{{1/id}}", comments: [{ body: "on {{1/id}}" }] }; = "{{1/url}}"`},
	})
}

func TestCommit(t *testing.T) {
	const made = "const r = await tickets.create_ticket(), { id, n, items } = r, text = `see ${id}`; await world.commit(); "
	check(t, func(h *fakeHost) {
		h.commit = &Reply{
			Resolved: map[int]any{1: object(`{"id":"T-9","n":7,"items":["x"]}`)},
			Objects: []Object{
				{Handle: 1, Replace: true, Value: object(`{"id":"T-1","status":"tidied","labels":["a","z"],"comments":[{"id":"c0","body":"new"},{"id":"c2","body":"two"}]}`)},
				{Handle: 101, Replace: true, Value: object(`{"id":"T-9","comments":[]}`)},
			},
		}
	}, []tale{
		{made + `return [r.id === "T-9", r.n + 1, r.nope, r.items.length, { ...r }.n, text]`, `create_ticket[]; commit; = [true, 8, null, 1, 7, "see T-9"]`},
		{made + `return [text.toLowerCase(), text.slice(0, 5), btoa(text)]`, `create_ticket[]; commit; = ["see t-9", "see T", "c2VlIFQtOQ=="]`},
		{made + `return [id, n + 1, id.toLowerCase(), [...items], items.map((i) => i + i), JSON.stringify({ n })]`,
			`create_ticket[]; commit; = ["T-9", 8, "t-9", ["x"], ["xx"], "{\"n\":7}"]`},
		{`const t = await tickets.ticket.create({}); await world.commit(); return [t.id === "T-9", t.nope]`, `ticket[{}]; commit; = [true, null]`},
		{getT1 + `t.status = "x"; await world.commit(); return t.status`, `#1 {…}; commit; = "tidied"`},
		{getT1 + `const { labels } = t, line = t.comments[1]; world.commit(); labels.push("b"); line.body = "x"`,
			`commit; #1 { id: "T-1", status: "tidied", labels: ["a", "z", "b"], comments: [{ id: "c0", body: "new" }, { id: "c2", body: "x" }] }`},
		{getT1 + `const gone = t.comments[0]; await world.commit(); gone.body = "x"`, `commit; ! this part of tickets.ticket is from before world.commit()…`},
		{getT1 + `const note = { body: "new" }; t.comments.push(note); await world.commit(); return note`, `#1 {…}; commit; = { body: "new" }`},
	})
}

func TestValuesStayExact(t *testing.T) {
	const exact = `{"id":"T-1","2":1.10,"1":9007199254740993,"s":"é😀 \ud800 ` + "\uFFFD" + `","__proto__":{"z":null},"e":1e400}`
	literal := value.Literal(object(exact))
	check(t, func(h *fakeHost) { h.tickets[0] = object(exact) }, []tale{
		{getT1 + `t[2], t[1], t.s, t.e; t.id = "T-1"`, "#1 " + literal},
		{getT1 + `return [t[1], t[2], t.s.slice(3), t.s.charCodeAt(4), Object.keys(t)]`,
			`= ["9007199254740993", 1.1, " \ud800 ` + "\uFFFD" + `", 55296, ["id", "2", "1", "s", "__proto__", "e"]]`},
		{`return [2n ** 64n, -0, 1e21, 2 ** 53 - 1, "😀"[0]]`, `= [18446744073709551616, 0, 1e+21, 9007199254740991, "\ud83d"]`},
		{`await tickets.update_ticket({ ids: [9007199254740993, -9_007_199_254_740_995] })`, `update_ticket[{ ids: [9007199254740993, -9007199254740995] }]`},
		{getT2 + `t.status = 9007199254740993`, `#2 { id: "T-2", status: 9007199254740993,…`},
		{"\nconst id = 9007199254740993", `! an integer past 2^53 would be rounded…"9007199254740993" or 9007199254740993n (line 2)`},
		{"\nawait tickets.echo(9007199254740993 as number)", `! an integer past 2^53…9007199254740993n (line 2)`},
		{`return ["9007199254740993", 0.12345678901234567]`, `= ["9007199254740993", 0.12345678901234566]`},
		{`await tickets.update_ticket({ id: Number("9007199254740993") })`, `! tickets.update_ticket: the argument, at « id », is 9007199254740992, past 2^53…`},
		{`return Number("1234567890123456789012345")`, `! the returned value is 1.2345678901234568e+24, past 2^53…`},
	})
}

func TestWhatIsNoValue(t *testing.T) {
	check(t, nil, []tale{
		{`return { d: new Date(0), m: new Map([["a", new Set([1])]]), k: new Map([[[1], 2]]), u: undefined, l: [undefined], e: new TypeError("x"), i: [1].keys() }`,
			`= { d: "1970-01-01T00:00:00.000Z", m: { a: [1] }, k: [[[1], 2]], l: [null], e: "TypeError: x", i: [0] }`},
		{`return { a: [1, 0 / 0] }`, `! the returned value, at « a[1] », is NaN, which JSON cannot hold…`},
		{`tickets.echo({ f() {} })`, `! tickets.echo: the argument, at « f », is a function…(line 1)`},
		{`return new Date("soon")`, `! the returned value is an invalid date…`},
		{`const a = {}; a.b = [a]; return a`, `! the returned value, at « b[0] », holds itself…`},
		{getT1 + "\nt.n = 1 / 0", `! tickets.ticket: « n » is Infinity…(line 2)`},
		{getT1 + "\nt.n = tickets.echo()", `! tickets.ticket: « n » is a promise…(line 2)`},
		{getT1 + "\nt.comments.push({ n: NaN });\nreturn", `! tickets.ticket: the object, at « comments[2].n », is NaN…(line 2)`},
		{getT1 + `t.me = t`, `! tickets.ticket: the object, at « me », holds itself…`},
		{`let v = 1; for (let i = 0; i < 500; i++) v = [v]; return (await tickets.echo(v)).length`, `= 1`},
		{`let v = 1; for (let i = 0; i < 501; i++) v = [v]; return v`, `! …nests deeper than the limit of 500 levels…`},
	})
}

func TestConsole(t *testing.T) {
	result, err := newHost().run(getT2 + `const o = { f() {}, n: NaN }; o.o = o;
		console.log("t:", t.labels, o, undefined); console.error("%s of %d", "one", 2, new Error("no")); console.assert(false, "x"); null.x`)
	want := []string{"t: [] { f: [function], n: NaN, o: [circular] } undefined", "one of 2 no", "Assertion failed x"}
	if err == nil || !reflect.DeepEqual(result.Logs, want) {
		t.Errorf("got %q, %v", result.Logs, err)
	}
	result, err = newHost().run(`for (let i = 0; i < 5000; i++) console.log(i)`)
	if err != nil || len(result.Logs) != maxLogLines+1 || !strings.Contains(result.Logs[maxLogLines], "left out") {
		t.Errorf("got %d lines, %v", len(result.Logs), err)
	}
}

func TestAProgramThatDecidesOnAPlaceholderIsStopped(t *testing.T) {
	const write = `const r = await tickets.update_ticket({ id: "T-1" }), made = await tickets.ticket.create({ title: "x" }); `
	for _, code := range []string{
		`if (r.copied) {}`, `if (!r) {}`, `return r.ok ? 1 : 2`, `return r.title === "x"`, `return r.id ?? r.key`, `r.ok && 1`, `while (r.more) break`,
		`switch (r.state) { case "done": }`, `return [r].every(x => x.ok)`, `return [r].filter(function (x) { return x.ok })`, `return Boolean(r?.ok)`,
		`return typeof r.count`, "return `${r.state}` == 'done'", `return JSON.stringify(r).includes("error")`, `return ["done"].includes(r.state)`,
		`try { if (r.copied) {} } catch {}`, `if (made.state) {}`, `return { done: 1 }[r.state]`,
	} {
		result, err := newHost().run(write + code)
		if err == nil || !strings.Contains(err.Error(), "can't decide on it → call await world.commit()") {
			t.Errorf("%s: got %v, %v", code, result.Value, err)
		}
	}
	for code, want := range map[string]string{
		`return [made.id ? 1 : 0, made.id === "T-1", made.id === made.id, made.due ?? "none"]`:      `[1, false, true, "none"]`,
		`const absent = undefined; return [typeof nothing, absent?.list.includes(1), args.id || r]`: `["undefined", null, "T-1"]`,
	} {
		result, err := newHost().run(write + code)
		if got := value.Literal(result.Value); err != nil || got != want {
			t.Errorf("%s: got %s, %v", code, got, err)
		}
	}
}
