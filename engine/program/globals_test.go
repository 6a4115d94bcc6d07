package program

import "testing"

// The wanted texts are what Node gives, with a plain space before AM and PM.
func TestEverydayGlobals(t *testing.T) {
	const given = `const d = new Date("2026-03-05T14:07:09Z"), utc = { timeZone: "UTC" }; return `
	for _, c := range []struct{ expression, want string }{
		{`(1234.5).toLocaleString()`, "1,234.5"},
		{`(-1234567.8919).toLocaleString("en-US")`, "-1,234,567.892"},
		{`(1234.5).toLocaleString("de-DE", { style: "currency", currency: "EUR" })`, "1.234,50\u00a0€"},
		{`(1.005).toLocaleString("en-US", { style: "currency", currency: "USD" })`, "$1.01"},
		{`(1200).toLocaleString("en", { style: "currency", currency: "CHF", maximumFractionDigits: 0 })`, "CHF\u00a01,200"},
		{`(0.256).toLocaleString(undefined, { style: "percent", minimumFractionDigits: 1 })`, "25.6%"},
		{`(12345678).toLocaleString("en-IN")`, "1,23,45,678"},
		{`(7).toLocaleString("en", { minimumIntegerDigits: 2, useGrouping: false })`, "07"},
		{`[999, 1234, 999999, 15300000].map(Intl.NumberFormat("en", { notation: "compact" }).format).join()`, "999,1.2K,1M,15M"},
		{`new Intl.NumberFormat("en", { maximumSignificantDigits: 2 }).format(1260)`, "1,300"},
		{`d.toLocaleString("en-US", utc)`, "3/5/2026, 2:07:09 PM"},
		{`d.toLocaleDateString("en-GB", utc)`, "05/03/2026"},
		{`d.toLocaleDateString("en-CA", { timeZone: "Pacific/Auckland" })`, "2026-03-06"},
		{`d.toLocaleString("sv-SE", { timeZone: "Europe/Stockholm" })`, "2026-03-05 15:07:09"},
		{`d.toLocaleString("fr-FR", utc)`, "05/03/2026 14:07:09"},
		{`d.toLocaleDateString("de-DE", utc)`, "5.3.2026"},
		{`d.toLocaleDateString("en-US", { ...utc, weekday: "long", year: "numeric", month: "long", day: "numeric" })`, "Thursday, March 5, 2026"},
		{`d.toLocaleDateString("en-GB", { ...utc, year: "numeric", month: "short", day: "numeric" })`, "5 Mar 2026"},
		{`d.toLocaleString("default", { ...utc, month: "long", year: "numeric" })`, "March 2026"},
		{`d.toLocaleDateString("en-US", { ...utc, weekday: "short" })`, "Thu"},
		{`d.toLocaleTimeString("en-US", { timeZone: "America/New_York", hour: "2-digit", minute: "2-digit", timeZoneName: "short" })`, "09:07 AM EST"},
		{`d.toLocaleTimeString("en-US", { ...utc, hour12: false })`, "14:07:09"},
		{`new Intl.DateTimeFormat("en-US", { ...utc, dateStyle: "medium", timeStyle: "short" }).format(d)`, "Mar 5, 2026, 2:07 PM"},
		{`new Intl.DateTimeFormat("en-US", { ...utc, dateStyle: "short" }).format(d)`, "3/5/26"},
		{`new Intl.DateTimeFormat("en-US", utc).formatToParts(d).map((p) => p.type).join()`, "month,literal,day,literal,year"},
		{`new Date("soon").toLocaleDateString()`, "Invalid Date"},
		{`["T-10", "t-9", "T-1"].sort((a, b) => a.localeCompare(b, undefined, { numeric: true })).join()`, "T-1,t-9,T-10"},
		{`["b", "A", "é", "z"].sort((a, b) => a.localeCompare(b)).join()`, "A,b,é,z"},
		{`String(new Intl.Collator("en", { sensitivity: "base" }).compare("é", "E"))`, "0"},
		{`new Intl.ListFormat("en").format(["a", "b", "c"])`, "a, b, and c"},
		{`new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(-1, "day") + new Intl.RelativeTimeFormat().format(-3, "weeks")`, "yesterday3 weeks ago"},
		{`btoa("héllo") + atob("aOls\nbG8=")`, "aOlsbG8=héllo"},
		{`Buffer.from("héllo😀").toString("base64") + Buffer.from("aMOp\nbGxv\n", "base64").toString("utf8")`, "aMOpbGxv8J+YgA==héllo"},
		{`new TextEncoder().encode("é").join() + new TextDecoder().decode(new Uint8Array([0, 195, 169]).subarray(1))`, "195,169é"},
		{`Buffer.from(await crypto.subtle.digest("SHA-1", new TextEncoder().encode("a"))).toString("hex")`, "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8"},
		{`String(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()))`, "true"},
		{`((u) => (u.searchParams.set("q", "a b&c"), JSON.stringify([u, u.hostname, u.pathname])))(new URL("../b?x=1#h", "https://shop.test/a/c/d"))`, "[\"https://shop.test/a/b?x=1&q=a+b%26c#h\",\"shop.test\",\"/a/b\"]"},
		{`String(new URLSearchParams({ a: "1", b: "é" }))`, "a=1&b=%C3%A9"},
		{`((o) => ((o.o = o), (o = structuredClone(o)), [o.o === o, o.d.getTime(), o.m.get(1)].join()))({ d: new Date(5), m: new Map([[1, [2]]]) })`, "true,5,2"},
		{`(await Array.fromAsync((async function* () { yield 1; yield 2 })(), async (n) => n * 2)) + "," + (await Array.fromAsync([Promise.resolve(5)]))`, "2,4,5"},
		{`await new Promise((done) => queueMicrotask(() => done(typeof performance.now())))`, "number"},
		{`((u) => ((u.search = "?a=1&a=%zz+2"), (u.hash = "h"), [u.origin, u.href, u.searchParams.getAll("a")].join(" ")))(new URL("HTTP://A.test:80/x/"))`,
			"http://a.test http://a.test/x/?a=1&a=%zz+2#h 1,%zz 2"},
		{`Buffer.from("??>", "binary").toString("base64url") + Buffer.byteLength("é") + Buffer.concat([Buffer.from("61", "hex"), Buffer.from([98])])`, "Pz8-2ab"},
	} {
		if result, err := newHost().run(given + c.expression); err != nil || result.Value != c.want {
			t.Errorf("%s\n got %q (%v)\nwant %q", c.expression, result.Value, err, c.want)
		}
	}
}

func TestGlobalsRefuseWhatTheyCannotDo(t *testing.T) {
	check(t, nil, []tale{
		{"\nnew Date().toLocaleDateString('fr', { month: 'long' })", `! RangeError: the name of a month or a day for the locale fr is not available…(line 2)`},
		{`new Date().toLocaleString("en", { timeZone: "Mars/Olympus" })`, `! there is no time zone "Mars/Olympus"…(line 1)`},
		{`btoa("😀")`, `! RangeError: btoa takes Latin-1 text only → use Buffer…`},
		{`atob("a?")`, `! RangeError: atob was given text that is not base64 (line 1)`},
		{`new URL("no url")`, `! TypeError…(line 1)`},
		{`URL = 1; return URL`, `= 1`},
		{getT2 + `t.status = new URL("https://a.test/b")`, `#2 { id: "T-2", status: "https://a.test/b",…`},
	})
}

func TestAConnectorDisplacesAnAddedGlobal(t *testing.T) {
	result, err := shared.Run(t.Context(), Job{
		Source:     `return (await crypto.echo("a")) + (await fetch.echo(btoa("b")))`,
		Connectors: []Outline{{Name: "crypto", Code: "crypto", Tools: []string{"echo"}}, {Name: "fetch", Code: "fetch", Tools: []string{"echo"}}},
	}, newHost())
	if err != nil || result.Value != "aYg==" {
		t.Errorf("got %v, %v", result.Value, err)
	}
}
