package e2e

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/program"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// An example is a program in the manual, and the answer printed right under it, if any.
type example struct{ code, answer string }

func (e example) isLive() bool { return strings.Contains(e.code, "web.goto") }

var exampleBlocks = regexp.MustCompile("(?s)```js\n(.*?)```\n(?:\n```text\n(.*?)\n```)?")

func manualExamples(t *testing.T) (examples []example) {
	t.Helper()
	for _, path := range []string{testkit.Path("README.md"), testkit.Path("docs", "programs.md")} {
		page, err := os.ReadFile(path)
		testkit.Must(t, err)
		for _, m := range exampleBlocks.FindAllStringSubmatch(strings.ReplaceAll(string(page), "\r\n", "\n"), -1) {
			examples = append(examples, example{m[1], m[2]})
		}
	}
	if len(examples) == 0 {
		t.Fatal("the page has no example")
	}
	return examples
}

// Each example runs on fresh tickets. In its answer, … stands for any text.
func TestTheExamplesOfProgramsInTheManual(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	tickets := home.Tickets()
	home.Set("tickets", "mode", "auto")
	seed, app := tickets.State(), home.Serve()
	for _, e := range manualExamples(t) {
		if e.isLive() { // it needs a browser, and has a test of its own
			continue
		}
		tickets.Edit(func(state *value.Object) { *state = *seed.Clone() })
		got := app.Call("delta", "code", e.code, "dryRun", strings.HasPrefix(e.answer, "Delta "))
		want := regexp.MustCompile(`(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(e.answer), "…", ".*") + `\z`)
		if !want.MatchString(got.Text) {
			t.Errorf("%s\ngot:\n%s\n\nwant:\n%s", e.code, got.Text, e.answer)
		}
	}
}

func TestCancellingInTheAppLeavesNoChange(t *testing.T) {
	t.Parallel()
	const code = `for (const t of await tickets.ticket.all()) t.labels.push("late")`
	for name, fault := range map[string]demo.Fault{
		"while it reads":  {Do: demo.Stall, On: "list_tickets", Nth: 1},
		"while it writes": {Do: demo.Stall, Nth: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := testkit.NewHome(t)
			tickets := home.Tickets()
			home.OK("api", "tickets") // its first look at the answers must not meet the fault
			before, app := tickets.State(), home.Serve()
			tickets.Inject(fault)

			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				tickets.AwaitStall()
				cancel()
			}()
			if _, err := app.Try(ctx, "delta", "code", code); err == nil {
				t.Fatal("the call was answered")
			}
			app.OK("delta_read", "code", "return 1") // the cancellation has arrived by now
			tickets.Release()

			want := 0
			if fault.On == "" {
				want = 4 // two made, and two put back
			}
			testkit.Eventually(t, "the changes are put back", func() bool { return len(tickets.Writes()) >= want && value.Equal(tickets.State(), before) })
			testkit.Must(t, app.Close())
			if got := tickets.Writes(); len(got) != want || strings.Contains(strings.Join(got, ""), "T-3") {
				t.Errorf("the connector received %q", got)
			}
		})
	}
}

func TestAProgramPastTheLimitOfSource(t *testing.T) {
	t.Parallel()
	refusedAndStillServing(t, "//"+strings.Repeat("x", program.MaxSource), "limit of 1 MiB of source")
}

func TestProgramsThatNeverEnd(t *testing.T) {
	t.Parallel()
	testkit.Heavy(t) // each takes the full limit
	for name, code := range map[string]string{"loop": "while (true) {}", "regexp": `/^(?=a)(a+)+$/.test("a".repeat(80) + "b")`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			refusedAndStillServing(t, code, "limit of 20 s of computing")
		})
	}
}

func TestAnAnswerPastTheLimit(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	home := testkit.NewHome(t)
	tickets := home.Tickets()
	home.Set("tickets", "timeout", 600) // a busy machine is slow to write so much
	app := home.Serve()
	setTitle := func(title string) {
		tickets.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-2").Set("title", title) })
	}
	const code = `for (const id of ["T-1", "T-2"]) (await tickets.ticket.get(id)).priority = 1`
	setTitle(strings.Repeat("x", 64<<20))
	if got := app.Call("delta", "code", code); !got.IsError || !strings.Contains(got.Text, "limit of 64 MiB") {
		t.Errorf("got %.300s", got.Text)
	}
	tickets.WantWrites()
	setTitle("Short")
	app.OK("delta", "code", code)
	tickets.WantWrites(`update_ticket { id: "T-1", priority: 1 }`, `update_ticket { id: "T-2", priority: 1 }`)
}

func refusedAndStillServing(t *testing.T, bad, want string) {
	t.Helper()
	const change = `(await tickets.ticket.get("T-1")).status = "closed";` + "\n"
	home := testkit.NewHome(t)
	tickets, app := home.Tickets(), home.Serve()
	if got := app.Call("delta", "code", change+bad); !got.IsError || !strings.Contains(got.Text, want) {
		t.Errorf("got %.300s", got.Text)
	}
	tickets.WantWrites()
	app.OK("delta", "code", change)
	tickets.WantWrites(`update_ticket { id: "T-1", status: "closed" }`)
}
