package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/demo"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

const retitleThree = `for (const id of ["T-1", "T-2", "T-3"]) (await tickets.ticket.get(id)).title = "new"`

func untouched(tickets *testkit.Connector) func() bool {
	return func() bool { return !strings.Contains(tickets.State().String(), `"new"`) }
}

func TestALongTaskAnswersWithItsIDAndRunsOnce(t *testing.T) {
	h, tickets := ticketsHome(t)
	app := connect(t, h, guest{Options: Options{waits: hasty}})
	tickets.Inject(demo.Fault{Do: demo.Stall})
	first := app.call("delta", "code", closeTicket)
	id := testkit.TaskID(t, first)
	testkit.Contains(t, first, "Still running", `"cancel": "`+id)
	tickets.AwaitStall()
	testkit.Contains(t, app.call("delta", "code", closeTicket), "repeats the call that started "+id, "Still running")
	testkit.Contains(t, app.call("delta_read", "refs", id), "Still running")
	tickets.Release()
	testkit.Contains(t, app.until("Applied", "delta_apply", "delta", id), "Returned: done")
	tickets.WantWrites(closeCall)
}

func TestAnAppThatGivesUpSilentlyAndTriesAgainRunsItOnce(t *testing.T) {
	h, tickets := ticketsHome(t)
	app := connect(t, h, guest{Options: Options{waits: waits{task: time.Second, approval: time.Second, retry: time.Nanosecond, start: time.Minute}}})
	const code = `await tickets.ticket.create({ title: "Once" })`
	tickets.Inject(demo.Fault{Do: demo.Stall, On: "create_ticket"})
	first := make(chan string, 1)
	go func() { first <- app.call("delta", "code", code) }()
	tickets.AwaitStall()
	second := app.call("delta", "code", code)
	id := testkit.TaskID(t, <-first)
	testkit.Contains(t, second, "repeats the call that started "+id)
	tickets.Release()
	app.until("Applied", "delta_apply", "delta", id)
	tickets.WantWrites(`create_ticket { title: "Once" }`)
}

func TestACancelThatWorksIsNoError(t *testing.T) {
	h, _ := ticketsHome(t)
	app := connect(t, h, guest{Options: Options{waits: hasty}})
	id := testkit.TaskID(t, app.call("delta", "code", "await new Promise((wake) => setTimeout(wake, 600000))"))
	if text := app.until("Cancelled", "delta_apply", "cancel", id); strings.Contains(text, "ERROR") {
		t.Error(text)
	}
}

func TestCancelPutsBack(t *testing.T) {
	h, tickets := ticketsHome(t)
	app := connect(t, h, guest{Options: Options{waits: hasty}})
	tickets.Inject(demo.Fault{Do: demo.Stall, Nth: 2})
	id := testkit.TaskID(t, app.call("delta", "code", retitleThree))
	tickets.AwaitStall()
	app.call("delta_apply", "cancel", id)
	tickets.Release()
	if text := app.until("ERROR", "delta_apply", "delta", id); !untouched(tickets)() {
		t.Errorf("%s\n%s", text, tickets.State())
	}
}

func TestCancellingTheFirstCallStopsTheTask(t *testing.T) {
	h, tickets := ticketsHome(t)
	app := connect(t, h, guest{})
	tickets.Inject(demo.Fault{Do: demo.Hang, On: "read"})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { tickets.AwaitStall(); cancel() }()
	if _, err := app.CallTool(ctx, &mcp.CallToolParams{Name: "delta", Arguments: value.Of("code", closeTicket)}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	// The hung read would keep this task from its lock.
	tickets.Inject()
	testkit.Contains(t, app.call("delta", "code", `(await tickets.ticket.get("T-2")).title = "x"`), "Applied")
	tickets.WantWrites(`update_ticket { id: "T-2", title: "x" }`)
}

func TestCancellingAWaitLeavesTheTask(t *testing.T) {
	h, tickets := ticketsHome(t)
	shown := make(chan *gate.Card, 1)
	waits := patient
	waits.approval = hasty.approval
	app := connect(t, h, guest{Options: Options{waits: waits, Show: func(card *gate.Card) error { shown <- card; return nil }}})
	text := app.call("delta", "code", deleteTicket)
	card := <-shown
	testkit.Contains(t, text, "Still waiting for approval of "+card.ID)
	tickets.WantWrites()

	tickets.Inject(demo.Fault{Do: demo.Stall})
	testkit.Must(t, gate.Open(h.Dir).Answer(card.ID, card.Digest, true))
	tickets.AwaitStall()
	ctx, cancel := context.WithTimeout(t.Context(), 5*hasty.task)
	defer cancel()
	if _, err := app.CallTool(ctx, &mcp.CallToolParams{Name: "delta_apply", Arguments: value.Of("delta", card.ID)}); err == nil {
		t.Fatal("the wait ended by itself")
	}
	testkit.Contains(t, app.call("delta_read", "refs", card.ID), "Still running")
	tickets.Release()
	app.until("Applied "+card.ID, "delta_apply", "delta", card.ID)
	tickets.WantWrites(deleteCall)
}

func TestApprovalsThroughTheAppInBothEras(t *testing.T) {
	for _, version := range []string{"2025-06-18", connector.ModernVersion} {
		t.Run(version, func(t *testing.T) {
			h, tickets := ticketsHome(t)
			var reply atomic.Pointer[mcp.ElicitResult]
			var asked atomic.Int32
			app := connect(t, h, guest{version: version, client: mcp.ClientOptions{
				ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					asked.Add(1)
					testkit.Contains(t, req.Params.Message, deleteCall, "Login broken")
					return reply.Load(), nil
				},
			}})
			for _, no := range []*mcp.ElicitResult{{Action: "decline"}, {Action: "accept", Content: map[string]any{"approve": false}}} {
				reply.Store(no)
				testkit.Contains(t, app.call("delta", "code", deleteTicket), "ERROR Refused")
			}
			tickets.WantWrites()
			reply.Store(&mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}})
			testkit.Contains(t, app.call("delta", "code", deleteTicket), "Applied")
			if tickets.WantWrites(deleteCall); asked.Load() != 3 {
				t.Errorf("asked %d times", asked.Load())
			}
		})
	}
}

func TestAQuestionThatNoPersonAnsweredStaysWaiting(t *testing.T) {
	for _, version := range []string{"2025-06-18", connector.ModernVersion} {
		for _, action := range []string{"cancel", "decline", "accept"} {
			t.Run(version+"/"+action, func(t *testing.T) {
				h, tickets := ticketsHome(t)
				waits := patient
				waits.reading = time.Minute
				app := connect(t, h, guest{version: version, Options: Options{waits: waits}, client: mcp.ClientOptions{
					ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
						return &mcp.ElicitResult{Action: action}, nil
					},
				}})
				text := app.call("delta", "code", deleteTicket)
				id := testkit.TaskID(t, text)
				testkit.Contains(t, text, "no answer from the user", "Still waiting", "mcpdelta approve "+id)
				tickets.WantWrites()

				card, err := gate.Open(h.Dir).Get(id)
				testkit.Must(t, err)
				testkit.Must(t, gate.Open(h.Dir).Answer(id, card.Digest, true))
				testkit.Contains(t, app.call("delta_apply", "delta", id), "Applied")
				tickets.WantWrites(deleteCall)
			})
		}
	}
}

func TestAWaitingApprovalSurvivesTheEndOfInput(t *testing.T) {
	h, _ := ticketsHome(t)
	shown := make(chan *gate.Card, 1)
	in, out, ended := pipes(t, h, Options{Show: func(card *gate.Card) error { shown <- card; return nil }})
	go func() { _, _ = io.Copy(io.Discard, out) }()
	_, err := fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`+"\n"+
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"delta","arguments":`+value.Of("code", deleteTicket).String()+"}}")
	testkit.Must(t, err)
	card := <-shown
	testkit.Must(t, in.Close())
	ended()
	if now, err := gate.Open(h.Dir).Get(card.ID); err != nil || now.State != gate.Pending {
		t.Errorf("%+v, %v", now, err)
	}
}

func TestAnAppThatFailsToAskFallsBackToThePage(t *testing.T) {
	h, tickets := ticketsHome(t)
	app := connect(t, h, guest{
		version: "2025-11-25",
		Options: Options{Show: func(card *gate.Card) error { return gate.Open(h.Dir).Answer(card.ID, card.Digest, true) }},
		client: mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return nil, errors.ErrUnsupported
		}},
	})
	testkit.Contains(t, app.call("delta", "code", deleteTicket), "Applied")
	tickets.WantWrites(deleteCall)
}

func TestAModernApprovalWorksOnceAndOnlyWithItsState(t *testing.T) {
	h, tickets := ticketsHome(t)
	app := connect(t, h, guest{client: mcp.ClientOptions{
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		Capabilities:   &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}},
	}})
	send := func(state string, answers mcp.InputResponseMap) *mcp.CallToolResult {
		t.Helper()
		code := `tickets.send_digest({ to: "ana" })`
		result, err := app.CallTool(t.Context(), &mcp.CallToolParams{Name: "delta", Arguments: value.Of("code", code), RequestState: state, InputResponses: answers})
		testkit.Must(t, err)
		return result
	}
	yes := mcp.InputResponseMap{questionKey: &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}}
	asked := send("", yes)
	if len(asked.InputRequests) != 1 || !send("made-up", yes).IsError {
		t.Fatalf("%+v", asked)
	}
	again := send(asked.RequestState, nil)
	if len(again.InputRequests) != 1 || !send(asked.RequestState, yes).IsError {
		t.Fatalf("%+v", again)
	}
	tickets.WantWrites()
	testkit.Contains(t, textOf(send(again.RequestState, yes)), "Applied")
	testkit.Contains(t, textOf(send(again.RequestState, yes)), "ran nothing")
	tickets.WantWrites(`send_digest { to: "ana" }`)
}

func TestProgressOnlyGrows(t *testing.T) {
	h, _ := ticketsHome(t)
	reports := make(chan *mcp.ProgressNotificationParams, 100)
	app := connect(t, h, guest{client: mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
		reports <- req.Params
	}}})
	params := &mcp.CallToolParams{Name: "delta", Arguments: value.Of("code", retitleThree+`; await world.commit(); `+closeTicket)}
	params.SetProgressToken("p")
	_, err := app.CallTool(t.Context(), params)
	testkit.Must(t, err)
	for last := 0.0; last < 4; {
		report := <-reports
		if report.ProgressToken != "p" || report.Progress <= last || report.Progress > report.Total {
			t.Fatalf("after %v: %+v", last, report)
		}
		last = report.Progress
	}
}

func TestARepeatNeverGetsAnAnswerThatHasStoppedBeingTrue(t *testing.T) {
	for name, byUndo := range map[string]bool{"undone": true, "changed since": false} {
		t.Run(name, func(t *testing.T) {
			h, tickets := ticketsHome(t)
			app := connect(t, h, guest{Options: Options{waits: hasty}})
			tickets.Inject(demo.Fault{Do: demo.Stall})
			id := testkit.TaskID(t, app.call("delta", "code", closeTicket))
			tickets.AwaitStall()
			tickets.Inject()
			tickets.Release()
			testkit.Eventually(t, "the task to end", func() bool { return h.Run("show", id).Code == 0 })
			if byUndo {
				h.OK("undo", id)
			} else {
				tickets.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-1").Set("status", "open") })
				testkit.Contains(t, app.call("delta", "code", closeTicket), "not run again", "No longer as it left them: tickets.ticket T-1")
			}
			if again := app.until("Applied", "delta", "code", closeTicket); strings.Contains(again, id) || tickets.Ticket("T-1").Str("status") != "closed" {
				t.Errorf("the repeat answered %s", again)
			}
		})
	}
}
