package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
)

func TestSQLAsksOnlyWhereItMust(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, rig *sqlRig) {
		run := func(code string, pairs ...any) string {
			return rig.call(t, "delta", append([]any{"code", sqlTask{code: code}.program()}, pairs...)...)
		}
		testkit.Contains(t, rig.call(t, "delta_read", "refs", []string{"api:db"}), "a SELECT reads at once",
			`db.orders: Rows<{ id: number; customer_id: number | null /* → customers.id */; total: number | null; status: string | null }, "id">`)
		before := rig.Dump()

		rig.home.Set("db", "mode", "readonly")
		testkit.Contains(t, run(`return [await sql("select name from customers"), await db.orders.get(3)]`), "O'Neil", "cancelled")
		rig.holds(t, before, run("with a as (select 1) delete from orders"))

		rig.home.Set("db", "mode", "ask-final")
		plan := run("delete from customers where id = 2", "dryRun", true)
		testkit.Contains(t, plan, `Deletes 1 row(s) of db.customers: { id: 2, name: "O'Neil"`, "Deletes 2 row(s) of db.orders", "Changes 1 row(s) of db.notes")
		testkit.Contains(t, run("insert into log values ('a')", "dryRun", true), "Adds 1 row(s) to db.log", "the table log has no primary key")
		testkit.Contains(t, run("update custmers set city = 'x'"), "Nothing changed", "did you mean customers?")
		testkit.Contains(t, run(`await db.customers.create({ city: "x" }); (await db.customers.get(1)).name = null`), "missing name", "name cannot be null")
		rig.holds(t, before, plan)
		testkit.Contains(t, run("update customers set city = 'Paris'"), "Applied", "read back ✓")
	})
}

func TestSQLPlannedInOneProcessIsAppliedInAnother(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, rig *sqlRig) {
		before := rig.Dump()
		id := testkit.TaskID(t, rig.call(t, "delta", "code", `(await db.customers.get(3)).city = "Nice"`, "dryRun", true))
		testkit.Contains(t, rig.home.OK("apply", id), "read back ✓")
		testkit.Contains(t, rig.home.OK("show", id), "customers", "Nice")
		if got := rig.Run("select city from customers where id = 3"); got != "Nice" {
			t.Fatalf("the city is %q", got)
		}
		rig.holds(t, before, rig.home.OK("undo", id))
	})
}

func TestSQLThatRanLiveIsUndone(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, rig *sqlRig) {
		before := rig.Dump()
		code := `await sql("update orders set total = total + 1"); await sql("delete from customers where id = 2");`
		applied := rig.call(t, "delta", "code", sqlTask{code: code}.program(), "live", true)
		if got := rig.Run("select total from orders"); got != "101" {
			t.Fatalf("the totals are %s after: %s", got, applied)
		}
		rig.holds(t, before, rig.call(t, "delta_apply", "undo", testkit.TaskID(t, applied)))
	})
}

func TestSQLIsPutBackAfterACrash(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, rig *sqlRig) {
		before := rig.Dump()
		code := `await db.customers.create({ name: "Di" }); await sql("delete from customers where id = 2");
			for (let i = 0; i < 300; i++) await sql("update orders set total = total + 1 where id = 1");`
		go func() { _, _ = rig.session.Try(t.Context(), "delta", "code", sqlTask{code: code}.program()) }() // it is killed
		// The task's log tells how far it is: a query from here could lock SQLite, and fail one of its writes.
		testkit.Eventually(t, "the first updates", func() bool {
			logs, _ := filepath.Glob(filepath.Join(rig.home.Dir, "intents", "*"))
			return slices.ContainsFunc(logs, func(path string) bool {
				log, _ := os.ReadFile(path) // it may be a lock, or gone
				return bytes.Count(log, []byte(`"answer":`)) >= 5
			})
		})
		testkit.Must(t, rig.session.Cmd.Process.Kill())
		recovered := rig.home.OK("recover")
		rig.holds(t, before, recovered)
		testkit.Contains(t, rig.home.OK("journal"), "recover")
	})
}

func TestSQLSecretsStayOutOfTheHistory(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, rig *sqlRig) {
		rig.Run(`create table users(id integer primary key, password text); insert into users values (1, 'Zq9xw''s;\Kp7vt'), (2, 'Jh3mb8Rr')`)
		before := rig.Dump()
		applied := rig.call(t, "delta", "code", sqlTask{code: "delete from users"}.program())
		undone := rig.call(t, "delta_apply", "undo", testkit.TaskID(t, applied))
		rig.holds(t, before, undone)
		kept := applied + undone + rig.home.History("cat-file", "--batch-all-objects", "--batch")
		for _, part := range []string{"Zq9xw", "Kp7vt", "Jh3mb8Rr", "5a71397877"} {
			if strings.Contains(kept, part) {
				t.Errorf("%s is in the history or an answer", part)
			}
		}
	})
}
