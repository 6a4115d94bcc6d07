package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

const demoFailure = "the service is unavailable"

func TestPageIgnoresAClickOnACardThatHasJustMoved(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.Set("tickets", "mode", "ask")
	b.ai = b.Serve()
	first, firstAnswer := b.ask(`(await tickets.ticket.get("T-1")).priority = 3;`)
	_, secondAnswer := b.ask(`(await tickets.ticket.get("T-2")).priority = 4;`)
	page.open(b.page().address + "#approvals")
	page.sees("priority: 3", "priority: 4")
	at := page.find("Approve\n")

	// The page makes the click itself, as soon as the card is there: a busy machine could delay one from here.
	page.holds(`new MutationObserver((_, observer) => {
		const under = document.elementFromPoint(...` + quoted(at) + `);
		if (document.querySelectorAll("article").length > 1) return;
		observer.disconnect();
		setTimeout(() => { under.click(); window.clicked = under.innerText; });
	}).observe(document.body, { childList: true, subtree: true }), true`)
	b.OK("approve", first.ID, "--no")
	firstAnswer()
	page.holds(`window.clicked === "Approve"`)
	page.find("Approve\n")
	if waiting, err := gate.Open(b.Dir).Waiting(); len(waiting) != 1 {
		t.Fatalf("%d cards wait, %v", len(waiting), err)
	}
	b.tickets.WantWrites()

	page.do(chromedp.MouseClickXY(at[0], at[1]))
	secondAnswer()
	b.tickets.WantWrites(`update_ticket { id: "T-2", priority: 4 }`)
}

func TestPageSaysThatAnEndedProgramRunsOnlyInPart(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.abandon(deleteCode + `await world.commit();` + closeCode)
	page.open(b.page().address + "#approvals")
	page.sees("Its program is no longer running", "The rest of it will not run")
	page.look("ended")
	page.click("Approve this part only")
	page.sees("Deleted ticket T-2", "Done in part", "the rest of it has not run")
	b.tickets.WantWrites(deleteCall)
	page.click("Show in Activity")
	page.sees("see its note", "the rest of it has not run")
}

func TestPageOffersTheNewPlanOfAStaleApproval(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.Set("tickets", "mode", "ask")
	const label = `(await tickets.ticket.get("T-1")).labels.push("late");`
	relabel := func(label string) {
		b.tickets.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-1").Set("labels", []any{label}) })
	}
	page.open(b.page().address + "#approvals")

	b.abandon(label)
	relabel("theirs")
	page.click("Approve\n")
	page.sees("Its objects changed after its plan was shown", `labels: ["theirs", "late"]`)
	page.look("stale")
	b.tickets.WantWrites()
	page.click("Apply")
	page.sees("Changed the labels of ticket T-1", "Done.")
	b.tickets.WantWrites(`update_ticket { id: "T-1", labels: ["theirs", "late"] }`)
	page.click("Close")

	relabel("one")
	_, answer := b.ask(label) // this time the process that asked is still there
	relabel("two")
	page.click("Approve\n")
	page.click("Review the new plan")
	page.sees(`labels: ["two", "late"]`)
	answer()
	page.click("Apply")
	page.sees("Done.")
	b.tickets.WantWrites(`update_ticket { id: "T-1", labels: ["two", "late"] }`)
}

func TestPageShowsASlowApprovalAndWhyItFailed(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.Set("tickets", "mode", "ask")
	b.ai = b.Serve()
	b.tickets.Inject(demo.Fault{Do: demo.Stall, Nth: 2}, demo.Fault{Do: demo.Fail, Nth: 3}, demo.Fault{Do: demo.Stall, Nth: 5})
	_, answer := b.ask(`for (const t of await tickets.ticket.all()) t.due = "2030-01-01";`)
	page.open(b.page().address + "#approvals")
	page.click("Approve\n")
	page.sees("You approved it", "1 of 3 calls made")
	page.look("progress")
	b.tickets.Release()
	page.sees("Putting back: 1 of 2 calls made")
	b.tickets.Release()
	page.titled("Could not change the due of 3 tickets")
	page.sees("Stopped.", demoFailure, "Put back, and read back as before: 2 objects")
	page.look("failure")
	answer()
	for _, id := range []string{"T-1", "T-2", "T-3"} {
		if ticket := b.tickets.Ticket(id); !value.Equal(ticket.Get("due"), testkit.TicketIn(b.seed, id).Get("due")) {
			t.Errorf("the failed task left %s", ticket)
		}
	}
}

func TestPageShowsAStopAndAFailedUndo(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.OK("run", "-e", `for (const t of await tickets.ticket.all()) t.due = "2030-01-01";`)
	b.Run("run", "-e", `(await tickets.ticket.get("T-1")).labls = ["late"];`)
	page.open(b.page().address)
	page.sees("Did not ", "ticket T-1", "no field « labls »")
	page.lacks("problem(s)")

	b.tickets.Inject(demo.Fault{Do: demo.Stall, Nth: 2})
	page.click("Changed the due of 3 tickets")
	page.click("Undo")
	page.sees("Nothing has changed yet")
	page.click("Undo")
	page.sees("1 of 3 calls made")
	page.click("Stop and put back")
	page.sees("Stopping: waiting for the call that is under way")
	page.holds(`!document.querySelector("dialog button")`)
	page.holds(`performance.getEntriesByType("resource").some((request) => request.name.endsWith("/cancel"))`)
	b.tickets.Release()
	page.titled("Could not undo: Changed the due of 3 tickets")
	page.sees("it was stopped on request")
	page.click("Close")
	page.sees("Could not undo: Changed")
	page.lacks("Undid")
	for _, id := range []string{"T-1", "T-2", "T-3"} {
		if ticket := b.tickets.Ticket(id); ticket.Str("due") != "2030-01-01" {
			t.Errorf("the stopped undo left %s", ticket)
		}
	}
}

func TestPageExplainsARefusedUndo(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	b.OK("run", "-e", `(await tickets.ticket.get("T-1")).title = "Mine";`)
	b.OK("run", "-e", `(await tickets.ticket.get("T-2")).priority = 3;`)
	b.OK("run", "-e", `const t = await tickets.ticket.get("T-2"); t.priority = 4; t.labels.push("x");`)
	b.tickets.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-1").Set("title", "A colleague's") })
	testkit.Must(t, b.tickets.Folder.ClearCalls())

	page.open(b.page().address)
	page.click("Changed the title of ticket T-1")
	page.click("Undo\n")
	page.titled("It can’t be undone: ticket T-1 has changed since")
	page.sees("Mine", "A colleague's", "No task in this history did that")
	page.lacks("later task")
	page.click("Close")
	page.click("Changed the title of ticket T-1")

	page.click("Changed the priority of ticket T-2")
	page.click("Undo\n")
	page.sees("Now", "first undo the later task")
	page.holds(`[...document.querySelectorAll("dialog .value")].map((v) => v.innerText).join() === "3,4"`)
	page.look("conflict")
	b.tickets.WantWrites()
	page.click("Changed the priority and labels of ticket T-2")
	page.focused("Changed the priority and labels of ticket T-2")
	page.click("Undo\n")
	page.sees("Nothing has changed yet")
	page.click("Undo\n")
	page.sees("Done.")
	if ticket := b.tickets.Ticket("T-2"); !value.Equal(ticket.Get("priority"), value.Int(3)) {
		t.Errorf("got %s", ticket)
	}
}
