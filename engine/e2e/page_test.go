package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

const markup = `<img src=x onerror="window.ran=1">`

// The page that a server opens by itself, for an AI app that cannot ask.
func TestPageApprovesRefusesAndUndoes(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.tickets.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-1").Set("title", markup) })
	b.Set("tickets", "mode", "ask")
	opened := b.recordBrowser()
	b.ai = b.Serve("--app", "claude-desktop")
	const inert = `!window.ran && !document.querySelector("main img, dialog img")`

	_, answer := b.ask(closeCode + deleteCode + sendCode)
	page.open(opened())
	page.sees("Delete ticket T-2, change the status of ticket T-1 and call send_digest", markup, "Before", "open", "closed", closeCall, deleteCall, sendCall, "Nothing takes this back")
	page.holds(inert)
	page.look("approval")
	page.keys("\r") // a key meant for another window approves nothing
	page.click("Refuse")
	testkit.Contains(t, answer().Text, "declined")
	page.sees("Nothing is waiting for you")
	b.tickets.WantWrites()

	_, answer = b.ask(closeCode) // it appears in the tab that is open
	page.sees(closeCall)
	page.tabTo("Approve")
	page.keys("\r")
	testkit.Contains(t, answer().Text, "Applied")
	b.tickets.WantWrites(closeCall)

	page.click("Activity")
	page.sees("Did not delete ticket T-2, change the status of ticket T-1 or call send_digest", "the user declined it", "by Claude Desktop")
	page.click("Changed the status of ticket T-1 “" + markup)
	page.click("Show 4 unchanged")
	page.click("Undo")
	page.sees("Nothing has changed yet", reopenCall, markup)
	page.holds(inert)
	page.look("undo")
	b.tickets.WantWrites()
	page.click("Undo")
	page.sees("Undid: Changed the status of ticket T-1", "Done. Read back as written.")
	b.tickets.WantWrites(reopenCall)
	page.click("Close")

	page.sees("Undid: Changed the status", "undone")
	page.click("Do again")
	page.sees(closeCall)
	page.click("Do again")
	page.sees("Did again: Changed the status of ticket T-1", "Done.")
	page.lacks("back as they were", "mcpdelta undo")
	b.tickets.WantWrites(closeCall)
	page.holds(inert)
	page.click("Close")
	page.holds(`[...document.querySelectorAll(".item")].map((row) => row.matches(".undone")).join() === "false,true,false,false"`)

	testkit.Must(t, b.ai.Close())
	page.sees("that served this page has ended")
}

// A connector accepts a write, and ignores it.
func TestPageTicksOnlyWhatWasReadBack(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.OK("run", "-e", createCode)
	b.OK("run", "--yes", "-e", sendCode)
	b.Set("tickets", "mode", "ask")
	b.tickets.Inject(demo.Fault{Do: demo.Ignore})
	b.ai = b.Serve()
	_, answer := b.ask(closeCode)

	page.open(b.page().address + "#approvals")
	page.click("Approve")
	page.sees("Done, with a warning", `status still reads "open"`)
	answer()
	page.click("Close")
	page.click("Activity")
	page.sees("Called update_ticket on T-1, and no read showed a change", "see its note", "not read back")
	page.holds(`[...document.querySelectorAll(".item .disc")].map((disc) => disc.classList[1]).join() === "warn,plain,good"`)
	page.look("caveats")
}

// A command with no terminal serves the page only until it has its answer.
func TestPageAnswersACommand(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	opened := b.recordBrowser()
	page.open("about:blank") // the command's patience is not spent on starting the browser
	cmd := b.Command("run", "--live", "-e", sendCode)
	testkit.Must(t, cmd.Start())
	page.open(opened())
	page.sees("Run a live program", sendCode)
	page.click("Approve")
	page.sees("Approved.")
	testkit.Must(t, cmd.Wait())
	b.tickets.WantWrites(sendCall)
	page.holds(`!document.querySelector("article")`)
}

func TestPageAsksBeforeAnUndoDeletes(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	page.open(b.page().address)
	page.sees("Nothing has been changed yet")
	page.look("empty")

	b.OK("run", "-e", createCode)
	b.tickets.WantWrites(`create_ticket { title: "New" }`)
	page.sees("Created ticket T-4")
	page.keys("j\r")
	page.sees("Undo")
	page.tabTo("Undo")
	page.keys("\r")
	page.sees(discardCall)
	page.click("Undo")
	page.sees("needs your approval", "deletes ticket T-4")
	b.tickets.WantWrites()
	page.click("Approve")
	page.sees("Done")
	b.tickets.WantWrites(discardCall)
	page.keys("\x1b")

	page.keys("5")
	page.click("Read only")
	page.sees("tickets: Every change is refused")
	testkit.Contains(t, b.OK("mode", "tickets"), "readonly")
	b.OK("mode", "tickets", "auto")
	page.holds(`document.querySelector("[aria-pressed=true]").innerText === "Auto"`)

	testkit.Must(t, os.WriteFile(filepath.Join(b.Dir, "config.json"), []byte("{\n oops"), 0o600))
	page.sees("config.json, line 2")
	page.look("error")
}

func TestPageRunsAndKeepsShortcuts(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.ai = b.Serve()
	b.ai.OK("delta", "code", "const t = await tickets.ticket.get(args.id);\nt.priority = args.priority;\nreturn t.id;",
		"args", value.Of("id", "T-2", "priority", 3), "keep", value.Of("name", "prioritise", "about", "Sets a ticket's priority."))
	b.tickets.WantWrites(`update_ticket { id: "T-2", priority: 3 }`)
	b.writeShortcut("foreign", closeCode)

	page.open(b.page().address + "#shortcuts")
	page.click("prioritise")
	page.click("Run")
	page.sees("number")
	page.look("run")
	page.keys("T-1\tx\r")
	page.holds(`document.querySelector("dialog [role=alert]")?.innerText.includes("priority")`)
	page.keys("\b2\r") // the form still holds what was typed
	page.sees("Done")
	b.tickets.WantWrites(`update_ticket { id: "T-1", priority: 2 }`)
	page.click("Close")

	page.click("Rename")
	page.keys("rank\r")
	page.focused("rank")
	page.keys("\r")
	page.click("Share")
	page.click("Share")
	page.sees("shared, locked")
	file := filepath.Join(b.User, "Documents", "Delta", "rank.js")
	shared, err := os.ReadFile(file)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(file, append(shared, "// edited\n"...), 0o600))
	page.sees("change waiting", "// edited")
	page.look("shortcuts")
	page.click("Accept the change")
	page.lacks("change waiting")
	testkit.Contains(t, b.OK("shortcut", "show", "rank"), "// edited")
	page.click("Unlock")
	page.click("Lock")
	page.sees("shared, locked")
	page.click("Remove")
	page.click("Remove")
	page.holds(`!document.getElementById("shortcut-rank")`)

	page.click("foreign")
	page.click("Trust this version")
	page.holds(`!document.querySelector("main").innerText.includes("not trusted")`)
	b.OK("shortcut", "run", "foreign")
	b.tickets.WantWrites(closeCall)
}

func TestPageShowsAHistory(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t, "--size", "50")
	history, err := journal.Open(b.Dir)
	testkit.Must(t, err)
	for day := 40; day > 0; day-- {
		testkit.Must(t, history.Append(&journal.Entry{
			Type: journal.Update, Time: time.Now().AddDate(0, 0, -day), Summary: fmt.Sprintf("entry of %d days ago", day), App: "cursor",
			Stats: journal.Stats{Programs: 1, Calls: day * 37 % 50, DirectBytes: day * 53 % 70 * 900, ExchangeBytes: 4000},
		}, nil))
	}
	testkit.Must(t, history.Close())
	b.Set("wiki", "url", "https://wiki.example.test/mcp", "mode", "readonly", "disabled", true)

	b.ai = b.Serve("--app", "claude-code")
	b.ai.OK("delta", "code", `for (const t of await tickets.ticket.all({ status: "open" })) if (t.due < "2026-10-07") t.labels.push("late");`)
	created := b.ai.OK("delta", "code", `await tickets.ticket.create({ title: "Checkout is slow on mobile", priority: 2 });`)
	b.OK("undo", testkit.TaskID(t, created), "--yes")
	b.ai.OK("delta", "code", `const t = await tickets.ticket.get("T-1");
t.status = "closed";
t.labels.push("fixed");
t.comments.push({ body: "Closed: fixed in 2.3" });`)

	page.open(b.page().address)
	page.sees("Changed the labels of 20 tickets", "Undid: Created ticket T-51")
	page.click("Changed the status, labels and comments")
	page.sees("Closed: fixed in 2.3", "Undo")
	page.holds(`scrollTo(0, 0), true`)
	page.look("activity")

	page.holds(`!document.body.innerText.includes("40 days ago")`)
	page.click("Show older")
	page.sees("40 days ago")
	page.focused("Entry of 27 days ago")
	b.ai.OK("delta", "code", createCode)
	page.sees("Created ticket T-52", "40 days ago", "Closed: fixed in 2.3") // a live update keeps what was paged to and opened

	page.keys("/\bcheckout mobile") // the driver types the slash even though the page takes it as a command
	page.holds(`document.querySelectorAll(".item").length === 2`)
	page.keys(" zebra")
	page.sees("Nothing matches")

	page.click("Connectors")
	page.sees("wiki", "disabled", "7 tools")
	page.look("connectors")
	page.click("Gain")
	page.click("30 days")
	page.sees("Measured on this machine", "Modeled", "Claude Code", "No app")
	page.holds(`[...document.querySelectorAll(".bars")].map((bars) => bars.children.length).join() === "30,30"`)
	page.look("gain")
}
