package sqltext

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestJudge(t *testing.T) {
	for want, texts := range map[Verdict][]string{
		Reads: {
			"select 1", "\uFEFF  SELECT * FROM t;\r\n", "-- delete these\nselect id from t /* drop */", "select 1; select 2;;",
			"select 'delete from t; --' from t", `select "update", t.delete, [drop], ` + "`insert`" + ` from t`,
			"with old as (select id from t) select count(*) from old", "(select 1) union (select 2)", "values (1), (2)",
			"with recursive n(i) as (select 1 union all select i + 1 from n), m(j) as (values (1)) select * from n",
			"select a, row_number() over (partition by b order by c), sum(x) filter (where y) from t where z in (1) and exists (select 1)",
			"select cast(a as varchar(10)), b::numeric(5, 2), replace(a, 'x', ''), truncate(1.5, 0) from t",
			"select * from (values (1, 2)) v(a, b), unnest(array[1]) as u(x)", "select data #>> '{a}', data ? 'k' from t where id = $1",
			"select commit, backup from t where call = 1 order by set", "select updated_at, deleted from t", `select a from t where p like 'c:\%'`,
			"select now(), random(), pg_catalog.format_type(1, 2)", "PRAGMA table_info(t)", "pragma main.foreign_keys",
			"select * from pragma_table_info('t')", "show tables", "show create table t", "describe t",
			"explain analyze select 1", "explain query plan delete from t", "explain (format json) insert into t (a) values (1)", "explain update t set a = 1",
		},
		Doubtful: {
			"select purge_old()", "select nextval('s')", "select s.nextval from dual", "select next value for s", "select app.lower(a) from t",
			`select "purge"(1)`, "select * from t for update", "select distinct on (a) purge(a) from t", "select a[1:purge(1)] from t",
			"select setval('s', 1)", "select * from a, purge(1) as (x int)", "select pg_terminate_backend(1)", "select load_extension('x')",
			"select * from pragma_optimize(2)", "select @a := 1", "explain select purge()", "select purge /**/ (1)",
		},
		Unknown: {"", "-- nothing", "{ user { id } }", "status:open", "select 1; frobnicate"},
		Writes: {
			"delete from t", "-- tidy up\nDELETE FROM t", "select 1; drop table t", "with old as (select 1) delete from t", "replace into t values (1)",
			"with gone as (delete from t returning *) select * from gone", "select * into copy from t", "select 1 into outfile 'f'",
			"explain analyze delete from t", "explain (analyze) update t set a = 1", "explain analyze create table u as select 1",
			"pragma user_version = 3", "pragma user_version(3)", "pragma optimize", "begin", "set role admin", "call p()", "do $$ begin end $$", "vacuum",
			// Each of these is a read as one database cuts it, and a write as another does.
			`select '\''; delete from t; -- '`, `select '\'; delete from t; --'`, "select 1 /* /* */ ; delete from t; /* */ */",
			"select 1 /* /* */ ' */ ; delete from t; -- '", "select $$'$$; delete from t; --'", "select 1 # '\n; delete from t; -- '",
			"select 1 --1; delete from t", "select 1 -- x\r; delete from t", "select [a'] from t; delete from t; --']", "select 1 /*! ; delete from t */",
			"select 1 // '\n; delete from t; -- '", "select 1 drop table t", "select 1 shutdown", "select 1delete from t", "select 1\x00; x",
		},
	} {
		for _, sql := range texts {
			if got := Judge(sql); got != want {
				t.Errorf("Judge(%q) = %d, want %d", sql, got, want)
			}
		}
	}
}

// sketch gives a script on one line.
func sketch(s Script) string {
	var parts []string
	show := func(e Expr) string {
		switch {
		case e.Varies:
			return "?"
		case e.Later != "":
			return e.Text + " → " + e.Later
		}
		return e.Text
	}
	for _, c := range s.Changes {
		line := fmt.Sprint(c.Verb, " ", strings.Join(c.Table, "/"))
		if c.Columns != nil {
			line += fmt.Sprint(" ", c.Columns)
		}
		for _, row := range c.Rows {
			var values []string
			for _, v := range row {
				values = append(values, show(v))
			}
			line += " (" + strings.Join(values, "|") + ")"
		}
		if c.Query != nil {
			line += " from " + show(*c.Query)
		}
		for _, set := range c.Sets {
			line += " " + set.Column + ":=" + show(set.Value)
		}
		if c.Where.Text != "" {
			line += " " + strings.TrimLeft(c.Where.With+c.Where.Alias+" if ", " ") + show(c.Where.Expr)
		}
		if c.Conflict != nil {
			line += fmt.Sprint(" by ", c.Conflict)
		}
		for i, flag := range []bool{c.Upserts, c.Replaces, c.Where.Limited} {
			if flag {
				line += []string{" upserts", " replaces", " limited"}[i]
			}
		}
		parts = append(parts, line)
	}
	for _, what := range s.Opaque {
		parts = append(parts, "opaque: "+what)
	}
	return strings.Join(parts, "; ")
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		dialect   Dialect
		sql, want string
	}{
		{Postgres, `UPDATE Shop."Big ""T""" c SET A = lower(a), b = x IS DISTINCT FROM y WHERE c.id=1 -- one` + "\nRETURNING *",
			`update shop/Big "T" a:=lower(a) b:=x IS DISTINCT FROM y "c" if c.id=1`},
		{SQLite, "update or replace [T] set (a, b) = (1, 2)", "update T a:=? b:=? replaces"},
		{Postgres, "update t set a = u.a, tags[1] = 'x' from u where u.id = t.id", `update t a:=u.a tags:=? if EXISTS (SELECT 1 FROM u WHERE u.id = t.id)`},
		{Postgres, "delete from only t using u, v", `delete t if EXISTS (SELECT 1 FROM u, v)`},
		{MySQL, "delete from t where a = 'it\\'s' order by b limit 2", "delete t if a = 'it\\'s' limited"},
		{SQLite, "with recursive n(i) as (select 1) delete from t where id in n", "delete t WITH RECURSIVE n(i) as (select 1)  if id in n"},
		{Postgres, "delete from t where at < now() - interval '1 day'", `delete t if at < now() - interval '1 day' → at < (now() + INTERVAL '30' SECOND) - interval '1 day'`},
		{SQLite, "delete from t where date('now') > at", "delete t if date('now') > at → date( datetime('now', '+30 seconds')) > at"},
		{SQLite, "delete from t where current_date > at", "delete t if current_date > at → date('now', '+30 seconds') > at"},
		{SQLite, "delete from t where random() > 0", "delete t if ?"},
		{Postgres, "delete from t where stale(id)", `delete t if ?; opaque: the function stale()`},
		{Postgres, "insert into t (a, b) values (1, default), (array[1, 2], nextval('s')) returning id", "insert t [a b] (1|?) (array[1, 2]|?)"},
		{SQLite, "insert into t default values", "insert t ()"},
		{SQLite, "replace into t select * from u", "insert t from select * from u replaces"},
		{SQLite, "insert into t values (1) union select 2", "insert t from values (1) union select 2"},
		{Postgres, "insert into t (a) select a from u join v on u.id = v.id on conflict (a) where a > 0 do update set b = excluded.b where t.b < 3",
			"insert t [a] from select a from u join v on u.id = v.id b:=excluded.b by [a] upserts"},
		{Postgres, "insert into t values (1) on conflict do nothing", "insert t (1)"},
		{MySQL, "insert into t set a = 1, b = 'x' on duplicate key update b = values(b)", "insert t [a b] (1|'x') b:=values(b) upserts"},
		{Postgres, "with gone as (delete from t where old returning *) insert into u select * from gone", `delete t if old; insert u from ?`},
		{SQLite, "begin; delete from t; select 1; update u set a = 1; commit;", "delete t; update u a:=1"},
		{Postgres, "truncate table t", "delete t"},

		{SQLite, "begin; delete from t", "delete t; opaque: BEGIN"},
		{SQLite, "alter table t add b; update t set b = 1", "update t b:=1; opaque: ALTER TABLE"},
		{SQLite, "create trigger x after insert on t begin select 1; delete from u; end", "opaque: CREATE TRIGGER"},
		{Postgres, "truncate t cascade", "opaque: TRUNCATE"},
		{Postgres, "select purge()", "opaque: the function purge()"},
		{Postgres, "select * into u from t", "opaque: SELECT INTO"},
		{Postgres, "delete from t where current of c", "opaque: a form of DELETE that mcpdelta does not know"},
		{MySQL, "update t join u on t.id = u.id set t.a = 1", "opaque: a form of UPDATE that mcpdelta does not know"},
		{MySQL, "update t, u set t.a = 1", "opaque: a form of UPDATE that mcpdelta does not know"},
		{MySQL, "delete from t /*! where a */", "opaque: a comment that the database may run"},
		{SQLite, "delete from t where a = 'x", "opaque: a quote or a comment that does not end"},
		{SQLite, "delete from t where a) or (b", "opaque: parentheses that do not pair"},
	} {
		if got := sketch(c.dialect.Parse(c.sql, Parameters{})); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.sql, got, c.want)
		}
	}
}

func TestParameters(t *testing.T) {
	list := Parameters{List: []string{"1", "'b'"}}
	for _, c := range []struct {
		dialect     Dialect
		params      Parameters
		where, want string
	}{
		{SQLite, list, "a = ? and b = '?' and c = ?", "a = 1 and b = '?' and c = 'b'"},
		{SQLite, list, "a = ?2 and b = ?1", "a = 'b' and b = 1"},
		{SQLite, list, "a = :x and b = :y and c = :x", "a = 1 and b = 'b' and c = 1"},
		{SQLite, Parameters{Named: map[string]string{"x": "1", "$y": "2"}}, "a = @x and b = $y", "a = 1 and b = 2"},
		{Postgres, list, "a ? $2::text and b = $1 and c = $1", "a ? 'b'::text and b = 1 and c = 1"},
		{Postgres, list, "a = %s and b = %s", "a = 1 and b = 'b'"},
		{SQLite, list, "a = $2 and b = $1", "opaque: the parameter $2, which drivers count in different ways"},
		{Postgres, list, "a = $3", "opaque: the parameter $3, which has no value"},
	} {
		if got := sketch(c.dialect.Parse("delete from t where "+c.where, c.params)); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s\n got %s\nwant %s", c.where, got, c.want)
		}
	}
}

// However a database cuts SQL, no value ends its literal, and no name its quotes.
func TestLiteralsStayWhole(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"'", `"`, "`", `\`, ";", "--", "/*", "$$", "\x00", "\n", "é", "⁏", " delete ", "\xff"}))
	rapid.Check(t, func(t *rapid.T) {
		given := strings.Join(pieces.Draw(t, "text"), "")
		for d, s := range spellings {
			if sql := "select " + d.Text(given); Judge(sql) != Reads || strings.Contains(sql, ";") {
				t.Fatalf("%s is not one read", sql)
			}
			if name := s.tokens(d.Name(given)); len(name) != 1 || name[0].name() != given {
				t.Fatalf("%s reads as %v", d.Name(given), name)
			}
		}
	})
}

// Whatever the words, nothing panics, and what is judged a read changes no row.
func TestAnyWords(t *testing.T) {
	words := rapid.SliceOf(rapid.SampledFrom(strings.Fields(`select insert into update delete from set values with as on conflict do
		where using truncate explain pragma show create age now ( ( ) ) [ ] , . ; = t t ? $1 'a' 1`)))
	rapid.Check(t, func(t *rapid.T) {
		sql := strings.Join(words.Draw(t, "words"), " ")
		for d := range spellings {
			if script := d.Parse(sql, Parameters{}); Judge(sql) == Reads && len(script.Changes) > 0 {
				t.Fatalf("%s is a read, and %s", sql, sketch(script))
			}
		}
	})
}

func TestFill(t *testing.T) {
	for _, c := range []struct {
		dialect         Dialect
		sql, text, want string
	}{
		{SQLite, "update t set a = 'Dear MARK', b = MARK", "O'Neil", "update t set a = 'Dear O''Neil', b = 'O''Neil'"},
		{MySQL, "update t set a = 'MARK'", `\'`, `update t set a = '\\'''`},
		{Postgres, "update t set a = E'MARK', b = 'MARK'", `\`, `update t set a = E'\\', b = '\'`},
		{Postgres, `update "t_MARK" set a = $$MARK$$, b = c_MARK`, "12", `update "t_12" set a = $$12$$, b = c_12`},
		{Postgres, `update t set a = $$MARK$$`, "$$; drop table t", ""},
		{SQLite, `update t_MARK set a = 1`, "x set a = 2; --", ""},
	} {
		got, err := c.dialect.Fill(c.sql, []Blank{{"MARK", c.text, c.dialect.Text(c.text)}})
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s with %s: got %s (%v), want %s", c.sql, c.text, got, err, c.want)
		}
	}
}
