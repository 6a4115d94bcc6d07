package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestPageRunFormKeepsLinesAndWhatWasTyped(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.ai = b.Serve()
	b.ai.OK("delta", "code", "const t = await tickets.ticket.get(args.id);\nt.labels = args.labels;\nt.title = args.title;",
		"args", value.Of("labels", []any{"a"}, "title", "x", "id", "T-2"), "keep", value.Of("name", "describe", "about", "Sets labels and a title."))
	testkit.Must(t, b.tickets.Folder.ClearCalls())

	page.open(b.page().address + "#shortcuts")
	page.click("describe")
	page.click("Run")
	page.keys("[ui] bug\rurgent, really\r\rui\t")
	page.paste("alpha\nbeta\ngamma")
	page.keys("\tT-11")
	page.sees("3 lines")
	page.look("form")
	page.click("Run")
	page.sees("Stopped.", "T-11", "Nothing was changed")
	page.click("Back to the form")
	page.keys("\t\t")
	page.holds(`document.activeElement.select(), document.activeElement.value === "T-11"`)
	page.keys("T-1")
	page.click("Run")
	page.sees("Done.")
	ticket := b.tickets.Ticket("T-1")
	if !value.Equal(ticket.Get("labels"), []any{"[ui] bug", "urgent, really", "ui"}) || ticket.Str("title") != "alpha\nbeta\ngamma" {
		t.Errorf("the connector holds %s", ticket)
	}
}

func TestPageSharesToTheProjectAndSaysWhatEachButtonDoes(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.ai = b.Serve()
	b.ai.OK("delta", "code", closeCode, "keep", value.Of("name", "close", "about", "Closes T-1."))
	file := filepath.Join(b.Work, ".delta", "shortcuts", "close.js")
	read := func(path string) string {
		data, err := os.ReadFile(path)
		testkit.Must(t, err)
		return string(data)
	}

	page.open(b.page().address + "#shortcuts")
	page.click("close")
	page.click("Share")
	page.click("Another folder")
	page.keys("\tout")
	page.sees(filepath.Join(b.Work, "out", "close.js"))
	page.look("share")
	page.click("Share")
	page.sees("shared, locked")
	locked := read(filepath.Join(b.Work, "out", "close.js"))
	page.click("Share")
	page.click("This project")
	page.sees(file)
	page.click("Share")
	page.sees("Shared close as " + file)

	broken := locked + "if (x {\n"
	testkit.Must(t, os.WriteFile(file, []byte(broken), 0o600))
	page.sees("It can’t be accepted", "close.js:"+value.Text(value.Int(strings.Count(broken, "\n"))), "SyntaxError")
	page.lacks("Accept the change")
	b.fails("SyntaxError", "shortcut", "accept", "close")
	page.click("Keep the locked version")
	page.sees("may be someone else’s", "if (x {")
	page.look("overwrite")
	testkit.Contains(t, read(file), "if (x {")
	page.click("Overwrite the file")
	page.lacks("Overwrite the file", "change waiting")
	if read(file) != locked {
		t.Errorf("the file holds %s", read(file))
	}

	page.click("Remove")
	page.sees("your AI can still call it", file)
	page.lacks("can no longer call")
	page.click("Remove and delete the file")
	page.sees("No shortcuts yet")
	b.fails("unknown recipe", "shortcut", "run", "close")
}

func TestPageFindsWhatAShortcutUsesAndWithdrawsTrust(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.Demo("billing", "tickets")
	b.writeShortcut("sly", "// only tickets, honestly\nawait billing.ticket.create({ title: \"x\" });") // its header says tickets
	b.OK("shortcut", "trust", "sly", "--yes")
	page.open(b.page().address + "#shortcuts")
	page.sees("uses billing")
	page.lacks("tickets")
	page.click("sly")
	page.click("Withdraw trust")
	page.sees("not trusted")
	page.click("Run")
	page.click("Run")
	page.sees("needs your approval")
	page.click("Refuse")
	page.sees("Did not create a new ticket “x”", "Refused.", "Nothing was changed")
}

func TestPageChecksConnectorsAndRunsPastOneThatHangs(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.writeShortcut("close", closeCode)
	b.OK("shortcut", "trust", "close", "--yes")
	// Anything that waited for this one would outlast the test's patience.
	b.Set("silent", "command", testkit.Program(t, "sh"), "args", []string{"-c", "while read -r line; do :; done"}, "startup_timeout_ms", 3_600_000)
	late := filepath.Join(b.User, "installed-later")
	b.Set("broken", "command", late, "args", []string{"demo-server", "tickets"})

	page.open(b.page().address + "#connectors")
	page.sees("does not work", "installed-later", "To fix it:", "Checking…", "Answered at")
	page.look("connectors-broken")
	testkit.Must(t, os.Symlink(testkit.Binary(t), late))
	page.holds(`document.querySelector("[aria-label='Check broken']").click(), true`)
	page.lacks("does not work")

	page.click("Shortcuts")
	page.click("close")
	page.click("Run")
	page.click("Run")
	page.sees("Done.")
	b.tickets.WantWrites(closeCall)
	b.OK("shortcut", "run", "close")
}

func TestPageSaysWhatToDoFirst(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), &gateBench{Home: testkit.NewHome(t), t: t}
	page.open(b.page().address)
	page.sees("First, add a connector", "mcpdelta switch")
	page.look("bare")
	page.click("Automations")
	page.sees("No automations yet")
}

func TestPageKeepsAnAutomation(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.ai = b.Serve()
	b.ai.OK("delta", "code", `(await tickets.ticket.get("T-1")).title += "!";`, "keep", value.Of("name", "raise", "about", "Raises T-1."))
	b.ai.OK("delta", "code", `await mcpdelta.propose_automation({ name: "nightly", shortcut: "raise", every: "24h" });`)
	testkit.Must(t, b.tickets.Folder.ClearCalls())

	page.open(b.page().address + "#automations")
	page.sees("nightly", "needs your approval")
	page.click("nightly")
	page.click("Review")
	page.sees("Approve nightly?", "tickets.update_ticket", "at most 10 changes a run", `title += "!"`)
	page.look("automation-review")
	b.tickets.WantWrites()
	page.click("Approve")
	page.click("Run now")
	page.sees("Changed the title of ticket T-1", "Done.")
	if writes := b.tickets.Writes(); len(writes) != 1 {
		t.Errorf("got %q", writes)
	}
	page.click("Close")
	page.sees("Last run")

	b.OK("mode", "tickets", "readonly")
	for _, standing := range []string{"last run failed", "2 runs in a row failed"} {
		page.click("Run now")
		page.titled("The run failed")
		page.sees("read only")
		page.click("Close")
		page.sees(standing, "All runs")
	}
	page.lacks("mcpdelta mode")
	page.look("automations")
	page.click("Resume")
	page.click("Pause")
	page.sees("nightly is paused.")
	testkit.Contains(t, b.OK("automation", "list", "--json"), `"paused": true`)
	page.click("All runs")
	page.sees("Changed the title of ticket T-1", "automation nightly")
}
