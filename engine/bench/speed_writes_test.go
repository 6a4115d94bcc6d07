package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"mcpdelta/engine/config"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// This file times writes on real servers, with snapshot, read back and commit, against the same calls made bare.

// past connects to a home's first connector itself.
func past(b *testing.B, home *testkit.Home) *testkit.Session {
	loaded, err := config.Load(home.Dir)
	testkit.Must(b, err)
	launch, err := loaded.Servers[0].Launch()
	testkit.Must(b, err)
	return testkit.Dial(b, exec.Command(launch.Command, launch.Args...))
}

// reportWrites times a write in three ways: bare, as a call of delta, and as mcpdelta run, which also starts the server.
// Each round is given a new number to write, and holds checks that the service has it.
func reportWrites(b *testing.B, home *testkit.Home, bare func(s *testkit.Session, round int), program func(round int) string, holds func(round int)) {
	direct, product, round := past(b, home), home.Serve(), 0
	next := func(do func()) func() {
		return func() {
			round++
			do()
		}
	}
	check := func() { holds(round) }
	times := medians(7,
		next(func() { bare(direct, round) }), check,
		next(func() { testkit.Contains(b, product.OK("delta", "code", program(round)), "read back ✓") }), check,
		next(func() {
			s := past(b, home)
			bare(s, round)
			testkit.Must(b, s.Close())
		}), check,
		next(func() { testkit.Contains(b, home.OK("run", "-e", program(round)), "read back ✓") }), check)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[0], "bare-ms")
	b.ReportMetric(times[2]/times[0], "×bare")
	b.ReportMetric(times[6]/times[4], "command-×bare-with-start")
	b.ReportMetric(peakMegabytes(b, product.Cmd.Process.Pid), "peak-MB")
}

func BenchmarkFileEdits(b *testing.B) {
	for _, count := range []int{20, 200} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			home := testkit.NewHome(b)
			home.Set("files", "command", testkit.NodeBin(b, "mcp-server-filesystem"), "args", []string{home.Work})
			path := func(i int) string { return filepath.Join(home.Work, fmt.Sprintf("note-%d.md", i)) }
			text := func(i, round int) string {
				return fmt.Sprintf("# Note %d\nround %d.\n", i, round) + strings.Repeat(fmt.Sprintf("A line of note %d, which stays.\n", i), 60)
			}
			edits := func(round int) []any {
				return []any{value.Of("oldText", fmt.Sprintf("round %d.", round-1), "newText", fmt.Sprintf("round %d.", round))}
			}
			for i := range count {
				testkit.Must(b, os.WriteFile(path(i), []byte(text(i, 0)), 0o600))
			}
			reportWrites(b, home, func(s *testkit.Session, round int) {
				for i := range count {
					s.OK("edit_file", "path", path(i), "edits", edits(round))
				}
			}, func(round int) string {
				return fmt.Sprintf(`for (let i = 0; i < %d; i++) await files.edit_file({ path: %s + i + ".md", edits: %s });`,
					count, value.Literal(filepath.Join(home.Work, "note-")), value.Marshal(edits(round)))
			}, func(round int) {
				for i := range count {
					if got, err := os.ReadFile(path(i)); string(got) != text(i, round) {
						b.Fatalf("%s holds %q: %v", path(i), got, err)
					}
				}
			})
		})
	}
}

func BenchmarkRows(b *testing.B) {
	b.Setenv("MCPDELTA_TEST_ALL", "1")
	for _, count := range []int{500, 5000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			db, home := testkit.Postgres(b), testkit.NewHome(b)
			db.Run(fmt.Sprintf(`create table people(id integer primary key, name text, city text, round integer);
				insert into people select n, 'Person ' || n, 'Lyon', 0 from generate_series(1, %d) n;`, count))
			home.SQLServer("db", db)
			update := func(round int) string { return fmt.Sprintf("update people set round = %d where city = 'Lyon'", round) }
			reportWrites(b, home, func(s *testkit.Session, round int) { s.OK("execute_sql", "sql", update(round)) },
				func(round int) string { return "await db.execute_sql({ sql: " + value.Literal(update(round)) + " })" },
				func(round int) {
					if got := db.Run(fmt.Sprint("select count(*) from people where round = ", round)); got != strconv.Itoa(count) {
						b.Fatalf("%s rows were changed", got)
					}
				})
		})
	}
}
