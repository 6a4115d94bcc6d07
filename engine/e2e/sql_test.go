package e2e

import (
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// shop is the same tables in either database, once its types are filled in.
const shop = `create table customers(id SERIAL, name text not null, email text unique, city text);
create table orders(id SERIAL, customer_id integer references customers(id) on delete cascade, total integer check (total >= 0), status text);
create table lines(order_id integer references orders(id) on delete cascade, n integer, sku text, primary key (order_id, n));
create table notes(id SERIAL, customer_id integer references customers(id) on delete set null, body text);
create table staff(id integer primary key, boss integer references staff(id) on delete cascade, desk integer not null unique);
create table countries(code text primary key, name text unique);
create table cities(name text primary key, country text references countries(code) on update cascade);
create table "Odd ""things"""("select" text primary key, big bigint, exact numeric(30, 10), ratio double precision, bytes BYTES, at TIME, "a b" text);
create table archive(id integer primary key, total integer);
create table log(line text);
insert into customers (name, email, city) values ('Ann', 'ANN@x.test', 'Lyon'), ('O''Neil', 'Neil@x.test', 'Lyon'), ('Cy', 'cy@x.test', null);
insert into orders (customer_id, total, status) values (1, 100, 'open'), (2, 50, 'open'), (2, 70, 'cancelled');
insert into lines values (1, 1, 'a'), (2, 1, 'b'), (2, 2, ''), (3, 1, null);
insert into notes (customer_id, body) values (2, 'call back');
insert into staff values (9, null, 1), (5, 9, 2), (1, 5, 3);
insert into countries values ('UK', 'Britain'); insert into cities values ('Leeds', 'UK');
insert into "Odd ""things""" values
  ('it''s; -- \ "x" /* é😀', 9007199254740993, 123456789012.0123456789, 0.30000000000000004, BLOB, '2024-02-29 23:59:59.123456+02', ''),
  ('', -9223372036854775808, 1.50, 1e-300, null, null, 'null');`

var (
	sqliteShop   = strings.NewReplacer("SERIAL", "integer primary key", "BYTES", "blob", "BLOB", "x'00ff27'", "TIME", "datetime").Replace(shop)
	postgresShop = strings.NewReplacer("SERIAL", "integer generated always as identity primary key", "BYTES", "bytea", "BLOB", `'\x00ff27'`, "TIME", "timestamptz").Replace(shop)
)

// A sqlTask is a program, or one statement, and a query whose rows show that it was made.
type sqlTask struct {
	name, setup, code string
	query, want       string
	tidied            bool // the database has its own spelling of a value
}

func (task sqlTask) program() string {
	const head = "const sql = (sql) => db.execute_sql({ sql });\n"
	if strings.Contains(task.code, "await") {
		return head + task.code
	}
	return head + "await sql(" + value.Literal(task.code) + ");"
}

var sqlTasks = []sqlTask{
	{name: "an update of its own filter's column", code: "update customers set email = lower(email), city = 'Paris' where city = 'Lyon'",
		query: "select email from customers where city = 'Paris' order by id", want: "ann@x.test\nneil@x.test"},
	{name: "an insert whose keys the database gives", code: "insert into customers (name, email) values ('Di', 'di@x.test'), ('Ann', null)",
		query: "select count(*) from customers", want: "5"},
	{name: "a delete that takes rows along", code: "delete from customers where id = 2",
		query: "select (select count(*) from orders), (select count(*) from lines), (select count(customer_id) from notes)", want: "1|1|0"},
	{name: "a delete down a tree", code: "delete from staff where id = 9", query: "select count(*) from staff", want: "0"},
	{name: "a transfer", code: `await sql("update orders set total = total + 30 where id = 2"); await sql("update orders set total = total - 30 where id = 1");`,
		query: "select total from orders order by id", want: "70\n80\n70"},
	{name: "statements that build on one another", code: `update orders set status = 'old' where total > 60; delete from orders where status = 'old';
		delete from customers where id not in (select customer_id from orders)`, query: "select name from customers", want: "O'Neil"},
	{name: "an upsert", code: "insert into customers (name, email) values ('New', 'cy@x.test'), ('Di', 'di@x.test') on conflict (email) do update set name = excluded.name",
		query: "select name from customers where id > 2 order by id", want: "New\nDi"},
	{name: "an insert from a query", code: "insert into archive select id, total from orders where status = 'open'", query: "select sum(total) from archive", want: "150"},
	{name: "an update with a join", code: "update orders as o set status = c.name from customers c where c.id = o.customer_id and c.name = 'Ann'",
		query: "select status from orders where id = 1", want: "Ann"},
	{name: "a filter that differs each time", code: "delete from lines where order_id = (select id from orders order by random() limit 1) or n = 2",
		query: "select count(*) from lines where n = 2", want: "0"},
	{name: "a new key", code: "update countries set code = 'GB' where code = 'UK'", query: "select country from cities", want: "GB"},
	{name: "unique values that change places", code: "update staff set desk = 0 where id = 9; update staff set desk = 1 where id = 5; update staff set desk = 2 where id = 9",
		query: "select desk from staff order by id", want: "3\n1\n2"},
	{name: "a unique value that passes to a new row", code: `await sql("delete from customers where id = 3"); await sql("insert into customers (name, email) values ('Cy 2', 'cy@x.test')");`,
		query: "select name from customers where email = 'cy@x.test'", want: "Cy 2"},
	{name: "rows that point at one another", setup: "update staff set boss = 1 where id = 9", code: "delete from staff where id = 5", query: "select count(*) from staff", want: "0"},
	{name: "odd values, deleted", code: `delete from "Odd ""things"""`, query: `select count(*) from "Odd ""things"""`, want: "0"},
	{name: "odd values, overwritten", code: `update "Odd ""things""" set big = 1, exact = 1, ratio = 1, bytes = null, at = null, "a b" = null`,
		query: `select sum(big) from "Odd ""things"""`, want: "2"},
	{name: "a read, then a write", code: `if (JSON.stringify(await sql("select name from customers where city is null")).includes("Cy")) await sql("update customers set city = 'Nice' where id = 3");`,
		query: "select city from customers where id = 3", want: "Nice"},

	{name: "rows as values", code: `for (const c of await db.customers.all({ city: "Lyon" })) c.city = c.name + "'s; \\";`,
		query: "select city from customers where id < 3 order by id", want: "Ann's; \\\nO'Neil's; \\"},
	{name: "new rows that refer to one another", code: `for (const name of ["Di", "Ed"]) {
			const c = await db.customers.create({ name });
			await db.orders.create({ customer_id: c.id, total: name.charCodeAt(0), status: "for " + c.id });
		}`, query: "select name, total, status from orders o join customers c on c.id = o.customer_id where o.id > 3 order by 1", want: "Di|68|for 4\nEd|69|for 5"},
	{name: "a row deleted as a value", code: `await db.customers.delete(2); (await db.lines.get({ order_id: 1, n: 1 })).sku = null;`,
		query: "select count(*), count(sku) from lines", want: "1|0"},
	{name: "odd values, copied", code: `const [empty, odd] = await db.Odd__things_.all(); await db.Odd__things_.create({ ...odd, select: "copy" }); empty.exact = 0.25;`,
		query: `select count(*) from "Odd ""things""" a join "Odd ""things""" b using (big, exact, ratio, bytes, at, "a b") where a."select" = 'copy'`, want: "2"},
	{name: "a new row's values in a statement", code: `const c = await db.customers.create({ name: "Di", city: "x', 'y" });
		await sql("insert into notes (customer_id, body) values (" + c.id + ", 'Moved')");`, query: "select customer_id from notes where body = 'Moved'", want: "4"},
}

var sqliteTasks = []sqlTask{
	{name: "a replace", code: "insert or replace into customers (id, name, email) values (1, 'Both', 'Neil@x.test')",
		query: "select count(*) from orders", want: "0"},
	{name: "values of any class", setup: "create table mixed(k primary key, v) without rowid; insert into mixed values (1, 1.0), ('a', cast(x'ff0041' as text)), (x'01', '7'), (2.5, 9e999)",
		code: "delete from mixed", query: "select count(*) from mixed", want: "0"},
	{name: "a key spelt another way", setup: "create table tags(name text collate nocase primary key, n); insert into tags values ('go', 1), ('sql', 2)",
		code: "update tags set name = 'Go' where n = 1; insert or replace into tags values ('SQL', 3)", query: "select * from tags order by n", want: "Go|1\nSQL|3"},
	{name: "a deleted row's number, given again", code: "delete from orders where id > 1; insert into orders (total) values (abs(-5))", query: "select id from orders where total = 5", want: "2"},
}

var postgresTasks = []sqlTask{
	{name: "rows moved by one statement", code: "with gone as (delete from orders where status = 'open' returning id, total) insert into archive select * from gone",
		query: "select count(*) from archive", want: "2"},
	{name: "a merge", code: `merge into orders o using (values (1, 5), (2, 0), (8, 9)) as new (id, total) on o.id = new.id
		when matched and new.total = 0 then delete when matched then update set total = case when o.total > 0 then new.total end
		when not matched then insert (total, status) values (new.total, 'merged')`, query: "select total from orders order by id", want: "5\n70\n9"},
	{name: "its own types", tidied: true, setup: `create schema hr; create type mood as enum ('ok', 'sad');
		create table hr.people(id uuid primary key default gen_random_uuid(), tags text[], doc jsonb, raw json, m mood, span interval, ok boolean, code char(4), twice int generated always as (length(code) * 2) stored);
		insert into hr.people (tags, doc, raw, m, span, ok, code) values ('{a,"b c",NULL}', '{"n": 1.10, "a": [null], "e": {}}', '{ "x" :1 }', 'sad', '1 mon 2 secs', false, 'ab'), ('{}', 'null', null, null, null, null, null)`,
		code: `await sql("update hr.people set doc = '{\"n\": 2, \"z\": 1}', tags = null, m = 'ok', code = 'abcd' where not ok"); await sql("delete from hr.people where ok is null");
			await db.hr_people.create({ tags: ["x,y"], doc: { deep: [1] }, ok: true, span: "36 hours" });`,
		query: "select tags[1], doc from hr.people order by ok", want: `|{"n": 2, "z": 1}` + "\n" + `x,y|{"deep": [1]}`},
	{name: "a partitioned table", setup: `create table events(id int, day date, primary key (id, day)) partition by range (day);
		create table events_old partition of events default; insert into events values (1, '2020-01-01'), (2, current_date)`,
		code: "delete from events where day < now() - interval '30 days'", query: "select id from events", want: "2"},
}

// A sqlRig is a real SQL server in front of a real database.
type sqlRig struct {
	*testkit.Database
	home    *testkit.Home
	session *testkit.Session
	seed    string
	tasks   []sqlTask
}

func onEachDatabase(t *testing.T, test func(*testing.T, *sqlRig)) {
	t.Parallel()
	testkit.Heavy(t)
	for name, open := range map[string]func(*testing.T) *sqlRig{
		"sqlite": func(t *testing.T) *sqlRig {
			return &sqlRig{Database: testkit.SQLite(t), seed: sqliteShop, tasks: sqliteTasks}
		},
		"postgres": func(t *testing.T) *sqlRig {
			return &sqlRig{Database: testkit.Postgres(t), seed: postgresShop, tasks: postgresTasks}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig := open(t)
			rig.Reset(rig.seed)
			rig.home = testkit.NewHome(t)
			rig.home.SQLServer("db", rig.Database)
			rig.home.Set("db", "mode", "auto")
			rig.session = rig.home.Serve()
			if name == "sqlite" {
				rig.call(t, "delta", "code", sqlTask{code: "pragma foreign_keys = on"}.program())
			}
			test(t, rig)
		})
	}
}

func (rig *sqlRig) call(t *testing.T, tool string, pairs ...any) string {
	t.Helper()
	return rig.session.Call(tool, pairs...).Text
}

func (rig *sqlRig) holds(t *testing.T, want, answer string) {
	t.Helper()
	if got := rig.Dump(); got != want {
		t.Fatalf("the database holds\n%.3000s\nand not\n%.3000s\nafter: %s", got, want, answer)
	}
}

func TestSQLIsUndoneAndPutBack(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, rig *sqlRig) {
		for _, task := range append(rig.tasks, sqlTasks...) {
			t.Run(task.name, func(t *testing.T) {
				rig.Reset(rig.seed + task.setup)
				before := rig.Dump()
				applied := rig.call(t, "delta", "code", task.program())
				if got := rig.Run(task.query); got != task.want {
					t.Fatalf("%s gives\n%s\nand not\n%s\nafter: %s", task.query, got, task.want, applied)
				}
				testkit.Contains(t, applied, map[bool]string{false: "read back ✓", true: "read back, tidied"}[task.tidied], "Undo:")
				undone := rig.call(t, "delta_apply", "undo", testkit.TaskID(t, applied))
				rig.holds(t, before, undone)
				testkit.Contains(t, undone, "read back ✓")

				failed := rig.call(t, "delta", "code", task.program()+`await sql("insert into orders (total) values (-1)");`)
				rig.holds(t, before, failed)
				testkit.Contains(t, failed, "✓ Put back")
			})
		}
	})
}
