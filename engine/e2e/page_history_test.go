package e2e

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func numberedLines(n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("row %d of the file\n", i+1))
	}
	return lines
}

// diffLines is the script for the lines of the diffs in view, each as its numbers, sign and text.
const diffLines = `[...` + front + `.querySelectorAll(".lines > *")].map((line) => [...line.children].map((part) => part.innerText.trim()).filter(Boolean).join(" "))`

func TestPageShowsFilesAsDiffs(t *testing.T) {
	t.Parallel()
	page := newTab(t)
	rows, long := numberedLines(400), strings.Join(numberedLines(5000), "")
	f := newFolder(t, map[string]string{"rows.txt": strings.Join(rows, ""), "long.txt": long, "a.txt": "one\ntwo\n"})
	b := &gateBench{Home: f.Home, t: t}
	path := func(name string) string { return quoted(filepath.Join(f.dir, name)) }
	b.OK("run", "--yes", "-e", `await fs.write_file({ path: `+path("long.txt")+`, content: "short\n" });`)
	b.OK("run", "--yes", "-e", `await fs.move_file({ source: `+path("a.txt")+`, destination: `+path("b.txt")+` });`)
	b.OK("run", "--yes", "-e", `await fs.edit_file({ path: `+path("rows.txt")+`, edits: [
		{ oldText: "row 50 of the file\n", newText: "" }, { oldText: "row 120 of the", newText: "row 120 of a" },
		{ oldText: "row 300 of the file\n", newText: "row 300 of the file\nan added row\n" }] });`)

	page.open(b.page().address)
	page.sees("Moved file a.txt to b.txt")
	page.click("Changed the content of file rows.txt")
	page.holds(`["46 unchanged lines", "50 − row 50 of the file", "51 50 row 51 of the file", "300 + an added row"].every((line) => ` + diffLines + `.includes(line))`)
	page.holds(`[...document.querySelectorAll("mark")].map((mark) => mark.innerText).join() === "the,a"`)
	page.look("file")
	page.click("Changed the content of file rows.txt")

	page.click("Moved file")
	page.click("Undo\n")
	page.sees("Nothing has changed yet", "b.txt")
	page.look("file-move-undo")
	page.click("Cancel")
	page.click("Moved file")

	page.click("Changed the content of file long.txt")
	page.sees("Show more (4,971 left)")
	page.click("Show more")
	page.focused("row 31 of the file")
	page.click("Undo\n")
	page.sees("row 1 of the file", "Show more (4,971 left)")
	page.holds(front + `.innerText.length < 3000`)
	page.look("file-undo")
	page.click("Undo\n")
	page.sees("Done.")
	if data, err := os.ReadFile(filepath.Join(f.dir, "long.txt")); string(data) != long {
		t.Errorf("the file is not back: %v", err)
	}
}

func TestPageShowsRowsAsATable(t *testing.T) {
	t.Parallel()
	page, db, b := newTab(t), testkit.SQLite(t), newGateBench(t)
	db.Run(`CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, status TEXT, total REAL);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
		INSERT INTO orders SELECT i, 'Customer ' || i, CASE i WHEN 77 THEN 'refunded' ELSE 'open' END, i * 1.5 FROM n;`)
	before := db.Dump()
	b.SQLServer("shop", db)
	b.tickets.Inject(demo.Fault{Do: demo.Fail, Nth: 2})
	b.Run("run", "-e", `for (const t of await tickets.ticket.all()) t.due = "2030-01-01";`)
	b.Set("shop", "mode", "ask")
	b.ai = b.Serve("--app", "cursor")
	_, answer := b.ask(`await shop.execute_sql({ sql: "UPDATE orders SET status = 'shipped'" });`)

	page.open(b.page().address + "#approvals")
	page.sees("300 rows in orders", "UPDATE orders", "Customer 1")
	page.look("sql-approval")
	page.click("Approve\n")
	answer()
	page.lacks("Sends exactly", "You approved it")
	page.click("Activity")
	page.click("Could not change the due of 3 tickets")
	page.sees(demoFailure, "Put back, and read back as before: 1 object")
	page.look("failed")
	page.click("Changed the status of 300 rows in orders")
	page.sees("unlike the rest", "299 rows")
	page.holds(`[...document.querySelector("tbody tr").cells].map((cell) => cell.innerText).join() === "77,Customer 77,refunded shipped,115.5"`)
	page.holds(`scrollTo(0, 0), true`)
	page.look("sql")
	page.click("Undo\n")
	page.sees("Nothing has changed yet")
	page.look("sql-undo")
	page.click("Undo\n")
	page.sees("Undid: Changed the status of 300 rows in orders", "Done.")
	if db.Dump() != before {
		t.Error("the table is not as it was")
	}
}

func TestPageGroupsLikeChanges(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t, "--size", "300")
	b.OK("run", "-e", `for (const t of await tickets.ticket.all()) t.id === "T-123" ? t.title = "The odd one" : t.labels.push("q3");`)
	page.open(b.page().address)
	page.click("Changed 300 tickets")
	page.sees("299 tickets", "all in the same way")
	page.holds(`[...document.querySelectorAll(".change > header strong")].map((name) => name.innerText).join() === "T-123,299 tickets"`)
	page.holds(`document.querySelector(".item[open] > .stack > :first-child").innerText.startsWith("Undo")`)
	page.click("Show which")
	page.sees("Show more (289 left)")
	page.holds(`scrollTo(0, 0), true`)
	page.look("many")
}

func TestPageSearchesWhatItShows(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.ai = b.Serve("--app", "claude-code")
	var last string
	for _, title := range []string{"Note 5", "Note 6", "Note 7", "Note 17", "Call Émile back", "Back, call later"} {
		last = b.ai.OK("delta", "code", `await tickets.ticket.create({ title: `+quoted(title)+`, due: "2026-07-07" });`) // Note 17 is T-7
	}
	b.OK("undo", testkit.TaskID(t, last), "--yes")

	page.open(b.page().address)
	for _, tt := range []struct {
		typed string
		rows  int
	}{{"Created", 7}, {"undid", 1}, {"undone", 1}, {"Claude Code", 6}, {"emile", 1}, {"call back", 3}, {`"call emile"`, 1}, {"Note 7", 1}} {
		page.search(tt.typed, tt.rows)
	}
	page.keys("\x1b")
	page.focused("“Note 7”")
	page.keys("6")
	page.sees("Measured on this machine")
	page.holds(`history.back(), true`)
	page.holds(`document.querySelector("input[type=search]")?.value === "Note 7" && document.querySelectorAll(".item").length === 1`)
}

func TestPageWordsALoss(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.ai = b.Serve("--app", "claude-code")
	b.ai.OK("delta", "code", closeCode+"//"+strings.Repeat("x", 9000))
	page.open(b.page().address + "#gain")
	page.sees("None", "more were spent", "Claude Code")
	page.holds(`!/[-−]\d/.test(document.querySelector(".modeled").innerText)`)
	testkit.Contains(t, b.OK("gain"), "more were spent", "Claude Code")
	page.look("loss")
}

func TestPageUndoesBackToATask(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.OK("run", "-e", `(await tickets.ticket.get("T-3")).title = "Kept";`)
	kept := b.tickets.Ticket("T-1")
	b.OK("run", "-e", closeCode)
	b.OK("run", "--yes", "-e", `(await tickets.ticket.get("T-1")).title = "Later";`+sendCode)

	page.open(b.page().address)
	page.click("Changed the status of ticket T-1")
	page.click("Undo back to here")
	page.sees("TAKES BACK 2 TASKS", "Changed the title of ticket T-1", "Nothing takes this back", "send_digest")
	page.look("rewind")
	page.click("Undo back to here")
	page.sees("takes back only a part")
	page.click("Approve")
	page.sees("Partly undid 2 tasks", "Done in part")
	now := b.tickets.Ticket("T-1")
	if !value.Equal(now.Get("title"), kept.Get("title")) || now.Str("status") != "open" || b.tickets.Ticket("T-3").Str("title") != "Kept" {
		t.Errorf("the connector holds %s", b.tickets.State())
	}
	page.click("Close")
	page.holds(`document.querySelectorAll(".undone").length === 2`)
}

func TestPageShowsAGitTask(t *testing.T) {
	t.Parallel()
	page, c := newTab(t), newClone(t)
	b := &gateBench{Home: c.Home, t: t}
	b.OK(c.task(tidyAndCommit)...)
	page.open(b.page().address)
	page.click("Deleted branch old, deleted tag v1")
	page.sees("refs/tags/v2", "Three")
	page.look("git")
}

func TestPageShowsAHistoryOfFormat1(t *testing.T) {
	t.Parallel()
	page := newTab(t)
	h, _ := keptHome(t)
	archive, err := zip.OpenReader(testkit.Path("testdata", "history-1.zip"))
	testkit.Must(t, err)
	testkit.Must(t, errors.Join(os.CopyFS(h.User, archive), archive.Close()))
	b := &gateBench{Home: h, t: t}
	b.OK("recover")
	page.open(b.page().address)
	page.sees("Undid: Changed the priority of ticket T-2", "Did not ", "Could not ")
	page.lacks("(s)")
	page.look("format-1")
}
