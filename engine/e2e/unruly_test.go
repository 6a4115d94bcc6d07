package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

const (
	appendToPage = `(await c.page.get("p1")).body += " More.";`
	renameOther  = `(await c.page.get("p4")).title = "Renamed";`
	email        = `await c.send_email({ to: "bo", text: "Done" });`
)

// Each of these tasks leaves the service as it was: by itself, or with undo once it is undone.
func TestEachKindOfMisbehaviour(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		habits     []string
		accident   string
		at         int
		code       string
		says       string
		asks, undo bool
		writes     int // how many the task may send, with those that put it back
	}{
		"a read that fails once is made again":      {accident: oneBadRead, at: 2, code: appendToPage, says: "read back ✓", undo: true, writes: 1},
		"no write is sent without a copy":           {accident: noGets, code: `await c.update_page({ id: "p1", body: "x" })`, says: "could not be read"},
		"an exact overwrite asks nothing":           {code: `await c.update_page({ id: "p2", body: "x" })`, says: "read back ✓", undo: true, writes: 1},
		"a polite refusal is a failure":             {accident: politeNo, at: 2, code: renameOther + appendToPage, says: "verrouillée", writes: 4},
		"a polite refusal holds back an email":      {accident: politeNo, at: 1, code: appendToPage + email, says: "Stopped", asks: true, writes: 2},
		"a 502 may have been made":                  {accident: outage, at: 1, code: appendToPage, says: "may have been made", writes: 1},
		"a 502 that was made is put back":           {accident: madeInOutage, at: 2, code: renameOther + appendToPage, says: "✓ Put back: 2", writes: 4},
		"an older object is not the task's":         {habits: []string{dedupes}, accident: refusal, at: 2, code: `await c.create_page({ title: "Page p1" }); await c.update_page({ id: "p2", title: "x" })`, says: "403", writes: 2},
		"an older object is not what was sent":      {habits: []string{dedupes}, code: `await c.page.create({ title: "Page p1", body: "Mine" }); await c.page.delete("p4")`, says: "has kept its own body", asks: true, writes: 1},
		"what refers to a deleted page follows it":  {code: `await c.page.delete("p1")`, says: "read back ✓", asks: true, undo: true, writes: 1},
		"what an update wipes comes back":           {habits: []string{wipesOmitted, escapes}, code: `(await c.page.get("p3")).title = "x"`, says: "tags was emptied", undo: true, writes: 1},
		"what the service sets is set back":         {habits: []string{marksEdits, mute}, code: appendToPage, says: "an undo sets it back", undo: true, writes: 1},
		"and so it is on several objects":           {habits: []string{marksEdits}, code: appendToPage + renameOther, says: "an undo sets it back", undo: true, writes: 2},
		"and after a failure":                       {habits: []string{marksEdits}, accident: refusal, at: 2, code: appendToPage + renameOther, says: "✓ Put back: 1", writes: 3},
		"a decision on a placeholder sends nothing": {code: `if ((await c.create_page({ title: "New" })).title === "New") await c.delete_page({ id: "p1" })`, says: "world.commit()"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home, service := testkit.NewHome(t), newUnruly(c.habits...)
			service.accident, service.at = c.accident, c.at
			service.serve(t, home)
			ai, questions := agreeable(home)
			before := service.holds()
			answer := ai.Call("delta", "code", c.code).Text
			testkit.Contains(t, answer, c.says)
			service.change(func() {
				if asked := questions.Load() > 0; asked != c.asks || len(service.log) > c.writes || strings.Contains(fmt.Sprint(service.log), "send_email") {
					t.Errorf("asked: %t; writes: %q\n%s", asked, service.log, answer)
				}
			})
			if c.undo {
				answer = ai.OK("delta_apply", "undo", testkit.TaskID(t, answer))
			}
			if got := service.holds(); !slices.Equal(got, before) {
				t.Errorf("it holds:\n%s\nafter:\n%s", strings.Join(got, "\n"), answer)
			}
		})
	}
}

func TestOverwritingWhatWasReadInPartAsksAndSaysWhat(t *testing.T) {
	t.Parallel()
	home, service := testkit.NewHome(t), newUnruly(flagsCuts)
	service.serve(t, home)
	ai, questions := agreeable(home)
	testkit.Contains(t, ai.OK("delta", "code", `(await c.page.get("p2")).body = "New"`), "no whole copy can be kept: body")
	if questions.Load() != 1 {
		t.Errorf("%d questions", questions.Load())
	}
}

func TestAnEditOfARestoredCopyBlocksAnEarlierUndo(t *testing.T) {
	t.Parallel()
	home, service := testkit.NewHome(t), newUnruly()
	service.serve(t, home)
	first := testkit.TaskID(t, home.OK("run", "-e", appendToPage))
	service.change(func() { service.rows["page"][0].Set("body", "A colleague's") })
	home.OK("undo", "--yes", testkit.TaskID(t, home.OK("run", "--yes", "-e", `await c.page.delete("p1")`)))
	before := service.holds()
	if result := home.Run("undo", "--yes", first); result.Code != 1 || !slices.Equal(service.holds(), before) {
		t.Errorf("exit code %d: %s\n%q", result.Code, result.Stdout, service.holds())
	}
}

func TestAColleaguesEditIsSeenWithinEightWrites(t *testing.T) {
	t.Parallel()
	home, service := testkit.NewHome(t), newUnruly()
	for i := range 12 {
		service.rows["page"] = append(service.rows["page"], value.Of("id", fmt.Sprint("q", i), "title", fmt.Sprint("Q", i), "body", "old"))
	}
	last := service.rows["page"][9]
	service.meanwhile = func(tool string) {
		if tool == "update_page" && service.writes == 0 {
			last.Set("body", "A colleague's")
		}
	}
	service.serve(t, home)
	result := home.Run("run", "-e", `for (const page of await c.page.all()) page.body = "new"`)
	testkit.Contains(t, result.Stdout+result.Stderr, "changed while the task was running")
	if held := strings.Join(service.holds(), "\n"); !strings.Contains(held, "A colleague's") || strings.Contains(held, `"new"`) {
		t.Errorf("it holds:\n%s", held)
	}
}

func TestWhatChangedDuringARateLimitsWaitIsNotOverwritten(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		page  int
		field string
		stops bool
	}{"the refused write's": {1, "title", true}, "a later write's": {3, "title", true}, "another field": {1, "body", false}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home, service := testkit.NewHome(t), newUnruly()
			service.accident, service.at = rateLimit, 2
			page := service.rows["page"][c.page]
			service.meanwhile = func(tool string) {
				if tool == "update_page" && service.writes == 1 {
					page.Set(c.field, "A colleague's")
				}
			}
			service.serve(t, home)
			result := home.Run("run", "-e", `for (const page of await c.page.all()) page.title = "new"`)
			held := strings.Join(service.holds(), "\n")
			if !strings.Contains(held, "A colleague's") || strings.Contains(held, "new:") == c.stops || (result.Code != 0) != c.stops {
				t.Errorf("exit code %d: %s\nit holds:\n%s", result.Code, result.Stdout+result.Stderr, held)
			}
		})
	}
}

func TestPollingSeesFreshValues(t *testing.T) {
	t.Parallel()
	home, service := testkit.NewHome(t), newUnruly()
	service.meanwhile = func(string) {
		if service.reads == 2 {
			service.rows["page"][0].Set("title", "Ready")
		}
	}
	service.serve(t, home)
	testkit.Contains(t, home.OK("run", "-e", `
		for (let i = 0; i < 20; i++) {
			if ((await c.page.get("p1")).title === "Ready") return "seen";
			await new Promise(done => setTimeout(done, 150));
		}`), "seen")
}

func TestAnUndoUnderOtherCredentialsAsks(t *testing.T) {
	t.Parallel()
	home, service := testkit.NewHome(t), newUnruly(cascades)
	service.serve(t, home)
	home.Set("c", "mode", "auto", "headers", value.Of("Authorization", "Bearer the-first-account"))
	edit, deletion := home.OK("run", "-e", appendToPage), home.OK("run", "-e", `await c.page.delete("p4")`)
	home.Set("c", "headers", value.Of("Authorization", "Bearer the-second-account"))
	ai, questions := agreeable(home)
	for i, task := range []string{edit, deletion} { // the edited page shows that it is the same account
		if answer := ai.OK("delta_apply", "undo", testkit.TaskID(t, task)); int(questions.Load()) != i {
			t.Errorf("%d questions after %s", questions.Load(), answer)
		}
	}
}

func TestAConnectorStartsOnItsFirstUse(t *testing.T) {
	t.Parallel()
	home, service := testkit.NewHome(t), newUnruly()
	service.serve(t, home)
	home.Set("broken", "command", "no-such-program-anywhere")
	testkit.Contains(t, home.OK("run", "-e", `const page = await c.page.get("p1"); if (!page) await broken.anything(); return page.title`), "Page p1")
}
