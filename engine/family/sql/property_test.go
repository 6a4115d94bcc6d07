package sql

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/testkit"
)

const web = `create table a(id SERIAL, u varchar(20) unique, n integer not null, up integer, foreign key (up) references a(id) on delete cascade on update cascade);
create table z(id integer primary key, u varchar(20) unique);
create table b(a integer, k integer, v varchar(20), u varchar(20), primary key (a, k),
  foreign key (a) references a(id) on delete cascade on update cascade, foreign key (u) references z(u) on delete set null on update cascade);
create table c(id integer primary key, pos integer not null unique, a integer, k integer, foreign key (a, k) references b(a, k) on delete cascade on update set null);
insert into a (u, n, up) values ('p', 1, null), ('q', 2, 1), (null, 2, 2), ('r', 3, null);
insert into z values (1, 'p'), (2, 'q'), (3, 'r');
insert into b values (1, 1, 'p', 'q'), (1, 2, '', null), (2, 1, null, 'p'), (4, 3, 'x', 'r');
insert into c values (1, 1, 1, 1), (2, 2, 2, 1), (3, 3, null, null);`

// In these, # is a small number, @ a text or NULL, and ~ a filter on a.
var (
	anyStatement = []string{
		"update a set n = n + 1 where ~", "update a set u = @ where id = #", "update a set up = # where ~", "update a set id = id + 5 where ~",
		"delete from a where ~", "insert into a (u, n) values (@, #)", "insert into a (n, up) values (#, #), (#, null)", "insert into a (id, n) values (#, #)",
		"insert into a (n) select k from b where a < #", "insert into b values (#, #, @, null)", "insert into b (a, k) select id, 7 from a where ~",
		"update b set v = @, u = @ where k = #", "update b set k = # where a = #", "delete from b where a in (select id from a where ~)", "delete from b where v = @",
		"update c set pos = # where id = #", "update c set pos = 0 where id = 1; update c set pos = 1 where id = 2; update c set pos = 2 where id = 1",
		"update z set u = @ where id = #", "delete from z where id = #", "insert into z values (#, @)",
		"update c set a = 1, k = 2 where pos > #", "delete from c where id = #", "insert into c (id, pos) values (#, #)",
	}
	upserts = []string{
		"insert into a (u, n) values (@, #) on conflict (u) do update set n = excluded.n + 1", "insert into c (id, pos) values (#, #) on conflict do nothing",
		"insert into b (a, k, v) values (#, #, @) on conflict (a, k) do update set v = excluded.v",
	}
	replaces = []string{"replace into a (id, u, n) values (#, @, #)", "replace into a (u, n) values (@, #)", "replace into c (id, pos) values (#, #)", "update or replace c set pos = # where id = #"}
	filters  = []string{"id = #", "n >= #", "u = @", "up is null", "id in (select a from b where k = #)", "not exists (select 1 from c where c.a = a.id)"}
	blanks   = regexp.MustCompile(`[#@~]`)
)

func draw(random *rand.Rand, from []string) string {
	return blanks.ReplaceAllStringFunc(from[random.IntN(len(from))], func(blank string) string {
		switch blank {
		case "#":
			return fmt.Sprint(1 + random.IntN(5))
		case "@":
			return []string{"'p'", "'q'", "'r'", "'s'", "''", "null"}[random.IntN(6)]
		}
		return draw(random, filters)
	})
}

// Whatever statements a task has, the database is as before once it has failed, or been undone.
func checkAnyStatements(t *testing.T, db *testkit.Database, seed string, forms []string, rounds int) {
	for round := range rounds {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			r := &rig{server: &server{db: db}, t: t, tools: oneTool}
			db.Reset(seed)
			random, before := rand.New(rand.NewPCG(1, uint64(round))), db.Dump()
			var calls []direct
			var texts []string
			for range 1 + random.IntN(3) {
				text := draw(random, forms)
				for random.IntN(3) == 0 {
					text += "; " + draw(random, forms)
				}
				calls, texts = append(calls, statement(text)), append(texts, text)
			}
			t.Log(strings.Join(texts, "\n"))
			task := r.plan(calls...).run()
			if task.lost() != "" {
				t.Fatal(task.lost())
			}
			if _, unshown := errors.AsType[*apply.UnshownError](task.outcome.Stopped); unshown {
				t.Fatal(task.outcome.Stopped)
			}
			back := task.outcome.Rollback
			if task.outcome.Stopped == nil {
				back = task.undo().outcome
			}
			for _, sent := range back.Sent {
				t.Log("back: ", sent.Args.Str("sql"), " ", sent.Error)
			}
			if now := db.Dump(); now != before {
				t.Fatalf("%v %v left\n%s", task.outcome.Stopped, task.outcome.Left, now)
			}
		})
	}
}

func TestAnyStatementsOnSQLite(t *testing.T) {
	t.Parallel()
	rounds := 12
	if testkit.RunsHeavy() {
		rounds = 150
	}
	checkAnyStatements(t, testkit.SQLite(t), strings.ReplaceAll(web, "SERIAL", "integer primary key"), append(append(replaces, upserts...), anyStatement...), rounds)
}

func TestAnyStatementsOnPostgres(t *testing.T) {
	t.Parallel()
	checkAnyStatements(t, testkit.Postgres(t), strings.ReplaceAll(web, "SERIAL", "serial primary key"), append(upserts, anyStatement...), 40)
}
