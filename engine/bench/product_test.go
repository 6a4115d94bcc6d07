package bench

import "mcpdelta/engine/testkit"

// side returns a conversation with mcpdelta: a look-up of the needs that are not declared up front, then a turn for each program.
func side(needs []string, programs ...string) func(c *chat) {
	return func(c *chat) {
		c.know(needs...)
		for _, code := range programs {
			c.program(code)
		}
	}
}

type needs = []string

func execute(sql string) string { return "await db.execute_sql({ sql: `" + sql + "` })" }

const (
	executeSQL = "db.execute_sql sql"
	customers  = "db.customers id name email city"
	orders     = "db.orders id customer_id status ship_to"
	orderItems = "db.order_items order_id product_id quantity unit_cents"
	products   = "db.products id name stock"
	wholeFiles = "files.file all get create path content"
)

// productSides holds mcpdelta's side of each task, under the rules of tasks_test.go.
var productSides = map[string]func(c *chat){
	"a setting": side(needs{wholeFiles}, `return (await files.file.get("$ROOT/config/staging.json")).content`),
	"change a setting": side(needs{wholeFiles}, `return (await files.file.get("$ROOT/config/production.json")).content`,
		`const f = await files.file.get("$ROOT/config/production.json");
f.content = f.content.replace('"pool": 15', '"pool": 30')`),
	"search 16 notes": side(needs{wholeFiles}, `const found = [];
for (const { path } of await files.file.all({ path: "$ROOT/notes" }))
  if (path.endsWith(".md") && (await files.file.get(path)).content.includes("Helios")) found.push(path);
return found`),
	"extract from a log": side(needs{wholeFiles},
		`const errors = (await files.file.get("$ROOT/logs/api.log")).content.split("\n").filter(l => l.includes("ERROR"));
await files.file.create({ path: "$ROOT/logs/errors.log", content: errors.join("\n") + "\n" });
return errors.length`),
	"sort 15 files": side(needs{wholeFiles, "files.create_directory path", "files.move_file source destination"},
		`const all = await files.file.all({ path: "$ROOT/inbox" });
for (const { path } of all) {
  const folder = "$ROOT/inbox/" + path.split(".").pop();
  await files.create_directory({ path: folder });
  await files.move_file({ source: path, destination: folder + "/" + path.split("/").pop() });
}
return all.length`),
	"replace in 30 pages": side(needs{wholeFiles}, `for (const { path } of await files.file.all({ path: "$ROOT/handbook" })) {
  if (!path.endsWith(".md")) continue;
  const f = await files.file.get(path);
  f.content = f.content.replaceAll("support@acme.test", "help@acme.test");
}`),

	"count rows":     side(needs{executeSQL}, "return "+execute("SELECT COUNT(*) FROM orders")),
	"best customers": side(needs{executeSQL + " data statements rows", customers, orders, orderItems}, "return ("+execute(bestSQL)+").data.statements[0].rows"),
	"cancel an order": side(needs{executeSQL, customers, orders, orderItems, products, "db.refunds order_id amount_cents reason"},
		`const o = await db.orders.get(1003);
if (o.status !== "pending" || (await db.customers.get(o.customer_id)).email !== "chen.silva@mail.test") return o;
`+execute(cancelSQL)),
	"a customer moves": side(needs{executeSQL, customers, orders}, execute(moveSQL)),
	"merge duplicates": side(needs{executeSQL, customers, orders}, execute(mergeSQL)),

	"the last commit": side(needs{"git.git_log path maxCount"}, `return await git.git_log({ path: "$ROOT/app", maxCount: 1 })`),
	"branch, commit, tag": side(needs{"git.git_checkout path target createBranch", "git.git_add path all", "git.git_commit path message", "git.git_tag path mode create tagName"},
		`const path = "$ROOT/app";
await git.git_checkout({ path, target: "fix/tax", createBranch: true });
await git.git_add({ path, all: true });
await git.git_commit({ path, message: "Add tax" });
await git.git_tag({ path, mode: "create", tagName: "tax-preview" })`),
	"prune 6 branches": side(needs{"git.git_branch path merged branches name mode delete branchName"}, `const path = "$ROOT/app";
const names = (await git.git_branch({ path, merged: "main" })).branches.map(b => b.name).filter(n => n !== "main");
for (const branchName of names) await git.git_branch({ path, mode: "delete", branchName });
return names`),

	"recall a fact": side(needs{"memory.entity get"}, `return await memory.entity.get("Ana")`),
	"six changes": side(needs{"memory.entity get create delete name entityType observations", "memory.relation create delete from to relationType"},
		`return await memory.entity.get("Ana")`,
		`const ana = await memory.entity.get("Ana");
ana.observations = [...ana.observations.filter(o => o !== "Lives in Lyon since 2010"), "Lives in Lisbon"];
await memory.entity.create({ name: "Globex", entityType: "company" });
await memory.relation.delete({ from: "Ana", to: "Acme", relationType: "works_at" });
await memory.relation.create({ from: "Ana", to: "Globex", relationType: "works_at" });
await memory.entity.delete("Falcon")`),
	"note on 7 people": side(needs{"memory.entity get observations", "memory.relation all from to relationType"}, `for (const r of await memory.relation.all())
  if (r.to === "Acme" && r.relationType === "works_at") (await memory.entity.get(r.from)).observations.push("Invited to the offsite")`),

	"an issue's state": side(needs{"gitea.issue get owner repo index state"}, `return (await gitea.issue.get({ owner: "acme", repo: "shop", index: 9 })).state`),
	"label 5 issues": side(needs{"gitea.issue all get owner repo index title labels"}, `const repo = { owner: "acme", repo: "shop" };
for (const { index, title } of await gitea.issue.all(repo))
  if (/crash/i.test(title)) (await gitea.issue.get({ ...repo, index })).labels.push("bug")`),
	"close 5 stale issues": side(needs{"gitea.issue all get owner repo index labels state comments body"}, `const repo = { owner: "acme", repo: "shop" };
for (const { index } of await gitea.issue.all({ ...repo, labels: ["stale"] })) {
  const i = await gitea.issue.get({ ...repo, index });
  i.comments.push({ body: "`+staleComment+`" });
  i.state = "closed";
}`),

	"a page's title": side(needs{"web.goto title"}, `return await web.goto("$SITE/catalogue")`),
	"compare 4 pages": side(needs{"web.goto", "web.read", "web.press"}, `await web.goto("$SITE/catalogue"); return await web.read()`,
		`let text = "";
for (let page = 2; page <= 4; page++) { await web.press("Next"); text += await web.read(); }
return text`),
	"log in, add 3 contacts": side(needs{"web.goto", "web.read", "web.fill", "web.press"}, `await web.goto("$SITE"); return await web.read()`,
		`await web.fill({ User: "ana", Password: "`+testkit.ContactsPassword+`" }); await web.press("Log in"); return await web.read()`,
		`for (const Name of ["Bo", "Chen", "Dara"]) {
  await web.fill({ Name, "Email address": Name.toLowerCase() + "@shop.test" });
  await web.press("Create");
}
return await web.read()`),

	"import 25 rows": side(needs{wholeFiles, customers}, `return (await files.file.get("$ROOT/imports/customers.csv")).content.split("\n", 3)`,
		`for (const line of (await files.file.get("$ROOT/imports/customers.csv")).content.trim().split("\n").slice(1)) {
  const [name, email, city] = line.split(",");
  await db.customers.create({ name, email, city });
}`),
	"release notes": side(needs{wholeFiles, "gitea.issue all owner repo state title index", "git.git_commit path message filesToStage"},
		`const closed = (await gitea.issue.all({ owner: "acme", repo: "shop", state: "closed" })).sort((a, b) => a.index - b.index);
await files.file.create({ path: "$ROOT/app/NOTES.md", content: closed.map(i => "- " + i.title + " (#" + i.index + ")\n").join("") });
await git.git_commit({ path: "$ROOT/app", message: "Add release notes", filesToStage: ["NOTES.md"] });
return closed.length`),
	"file 4 issues": side(needs{products, "gitea.issue create owner repo title"}, `for (const p of await db.products.all({ stock: 0 }))
  await gitea.issue.create({ owner: "acme", repo: "shop", title: "Restock " + p.name })`),
}
