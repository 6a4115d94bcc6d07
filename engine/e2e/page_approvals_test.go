package e2e

import (
	"os"
	"path/filepath"
	"testing"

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
	page.open(b.page().address + "#approvals")
	var answers []func() testkit.Answer
	for _, id := range []string{"T-1", "T-2", "T-3"} {
		_, answer := b.ask(`(await tickets.ticket.get("` + id + `")).due = "2030-01-01";`)
		answers = append(answers, answer)
		page.sees(`id: "` + id)
	}
	cards, err := gate.Open(b.Dir).Waiting()
	testkit.Must(t, err)

	// The second card slides up when the first goes, and down when the last does and the page scrolls back.
	for _, gone := range []int{0, 2} {
		page.holds(`scrollTo(0, ` + quoted(gone*1000) + `), !document.querySelector("[aria-disabled]")`)
		// The page clicks by itself, as soon as the card has moved: a busy machine could delay a click from here.
		page.holds(`window.clicked = false, new MutationObserver((_, observer) => {
			observer.disconnect();
			setTimeout(() => { document.querySelector("#` + cards[1].ID + ` .primary").click(); window.clicked = true; });
		}).observe(document.querySelector("article").parentNode, { childList: true }), true`)
		b.OK("approve", cards[gone].ID, "--no")
		answers[gone]()
		page.holds(`window.clicked && !document.querySelector("[aria-disabled]")`)
		b.tickets.WantWrites()
	}
	page.click("Approve\n")
	answers[1]()
	b.tickets.WantWrites(`update_ticket { id: "T-2", due: "2030-01-01" }`)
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

func TestPageSaysThatAPlanAppliedAgainLacksItsProgram(t *testing.T) {
	t.Parallel()
	page, b := newTab(t), newGateBench(t)
	card := b.abandon(deleteCode + `await world.commit();` + closeCode)
	answered := make(chan error, 1)
	go func() {
		_, err := b.ai.Try(t.Context(), "delta_apply", "delta", card.ID)
		answered <- err
	}()
	testkit.Eventually(t, "the plan to wait again", func() bool {
		attended, err := gate.Open(b.Dir).Attended(card.ID)
		waiting, _ := gate.Open(b.Dir).Get(card.ID)
		return err == nil && attended && waiting.Alone
	})
	testkit.Contains(t, b.Run("approve", card.ID).Stdout, "Its program is no longer running")
	page.open(b.page().address + "#approvals")
	page.sees("Its program is no longer running")
	page.click("Approve this part only")
	testkit.Must(t, <-answered)
	b.tickets.WantWrites(deleteCall)
}

func TestPageShowsAFileEditAsADiffBeforeItIsMade(t *testing.T) {
	t.Parallel()
	page, f := newTab(t), newFolder(t, map[string]string{"a.txt": "one\nthe red door\nthree\n"})
	f.Set("fs", "mode", "ask")
	b := &gateBench{Home: f.Home, t: t, ai: f.Serve()}
	path := filepath.Join(f.dir, "a.txt")
	card, answer := b.ask(`await fs.edit_file({ path: ` + quoted(path) + `, edits: [{ oldText: "one\nthe red door", newText: "one\nthe blue door" }] });`)
	testkit.Contains(t, b.Run("approve", card.ID).Stdout, "    - the red door\n    + the blue door\n")
	page.open(b.page().address + "#approvals")
	page.holds(diffLines + `.join("|") === "one|− the red door|+ the blue door"`)
	page.holds(`[...document.querySelectorAll("mark")].map((mark) => mark.innerText).join() === "red,blue"`)
	page.look("file-approval")
	page.click("Approve\n")
	answer()
	if text, _ := os.ReadFile(path); string(text) != "one\nthe blue door\nthree\n" {
		t.Errorf("the file holds %q", text)
	}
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
	page.lacks("at call 3 of 3")
	page.look("failure")
	answer()
	page.click("Show in Activity")
	page.sees("tickets.update_ticket", "gave an error", "T-3")
	page.lacks("at call 3 of 3")
	page.look("failed-task")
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
	page.click("Changed the labels and priority of ticket T-2")
	page.focused("Changed the labels and priority of ticket T-2")
	page.click("Undo\n")
	page.sees("Nothing has changed yet")
	page.click("Undo\n")
	page.sees("Done.")
	if ticket := b.tickets.Ticket("T-2"); !value.Equal(ticket.Get("priority"), value.Int(3)) {
		t.Errorf("got %s", ticket)
	}
}
