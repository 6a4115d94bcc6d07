package realapps

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

const (
	closeCode  = `(await tickets.ticket.get("T-1")).status = "closed"`
	createCode = `await tickets.ticket.create({ title: "New" })`
)

var (
	readDirectly   = toolCall{server: "tickets", tool: "get_ticket", args: value.Of("id", "T-1")}
	closeDirectly  = toolCall{server: "tickets", tool: "update_ticket", args: value.Of("id", "T-1", "status", "closed")}
	deleteDirectly = toolCall{server: "tickets", tool: "delete_ticket", args: value.Of("id", "T-2")}
)

func TestRealApps(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, a := range apps {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, a)
			d.switchOver()
			testkit.Contains(t, d.OK("doctor"), "0 problem(s)")
			task := d.writeAndApprove()
			d.undo(task)
			d.quitInMidTask()

			d.OK("switch", "--back", "--yes")
			results := d.converse(readDirectly, deleteDirectly)
			testkit.Contains(t, results[0], "Login broken")
			if d.tickets.Ticket("T-2") == nil {
				t.Errorf("the app does not obey the rule that this test switches: %s", results[1])
			}
			d.awaitNoProcess()
		})
	}
}

// writeAndApprove has the model make a change that is allowed, one that the app's rules deny, and one that they ask about.
func (d *desk) writeAndApprove() (task string) {
	if !d.app.answers { // then the call waits, as the person approves in a terminal
		approved := make(chan struct{})
		defer func() { <-approved }()
		go func() {
			defer close(approved)
			d.approveWhenAsked()
		}()
	}
	results := d.converse(delta(closeCode), delta(`await tickets.delete_ticket({ id: "T-2" })`), delta(createCode))
	testkit.Contains(d.t, results[0], "Applied", "read back ✓")
	testkit.Contains(d.t, results[1], "Nothing changed", "delete_ticket")
	if d.app.answers { // then the app has quit before the person approves
		waiting := testkit.TaskID(d.t, results[2])
		testkit.Contains(d.t, results[2], "Still waiting", "mcpdelta approve "+waiting)
		d.awaitNoProcess()
		if writes := d.tickets.Writes(); len(writes) != 1 {
			d.t.Fatalf("before the approval, the server got %v", writes)
		}
		results[2] = d.OK("approve", waiting, "--yes")
	}
	testkit.Contains(d.t, results[2], "Applied")
	d.tickets.WantWrites(`update_ticket { id: "T-1", status: "closed" }`, `create_ticket { title: "New" }`)
	if _, first := d.model.heard(); !strings.Contains(first, "tickets") {
		d.t.Errorf("the model is not told of the connector:\n%s", first)
	}
	return testkit.TaskID(d.t, results[0])
}

func (d *desk) approveWhenAsked() {
	for deadline := time.Now().Add(appLimit); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if cards, _ := gate.Open(d.Dir).Waiting(); len(cards) > 0 {
			if out, err := d.Command("approve", cards[0].ID, "--yes").CombinedOutput(); err != nil {
				d.t.Errorf("approve: %v\n%s", err, out)
			}
			return
		}
	}
	d.t.Error("nothing asked for an approval")
}

func (d *desk) undo(task string) {
	said := d.converse(toolCall{server: "mcpdelta", tool: "delta_apply", args: value.Of("undo", task)})[0]
	if d.tickets.Ticket("T-1").Str("status") != "open" {
		d.t.Errorf("the undo left %s: %s", d.tickets.Ticket("T-1"), said)
	}
}

// quitInMidTask ends the app during a task's second write, which then ends too.
func (d *desk) quitInMidTask() {
	before := d.tickets.State()
	d.tickets.Inject(demo.Fault{Do: demo.Stall, Nth: 2})
	d.model.lineUp([]toolCall{delta(`for (const t of await tickets.ticket.all()) t.title = "Halfway"`)})
	cmd := d.command(d.app.command)
	testkit.Must(d.t, cmd.Start())
	d.tickets.AwaitStall()
	testkit.Must(d.t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT)) // as Ctrl-C does
	late := time.AfterFunc(3*time.Second, func() { _ = cmd.Cancel() })
	_ = cmd.Wait() // it was interrupted
	late.Stop()
	d.tickets.Release()
	d.awaitNoProcess()
	if !value.Equal(d.tickets.State(), before) {
		d.t.Errorf("the task was not put back: %s\n%s", d.tickets.State(), d.OK("journal"))
	}
}

func (d *desk) awaitNoProcess() {
	testkit.Eventually(d.t, "mcpdelta's processes to end", func() bool {
		return !strings.Contains(strings.Join(d.Processes(), "\n"), testkit.Binary(d.t))
	})
}
