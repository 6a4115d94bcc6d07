package e2e

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// ask has the AI send a program that must wait for approval. It returns the
// card, and a function that waits for the AI's answer.
func (b *gateBench) ask(code string, more ...any) (*gate.Card, func() testkit.Answer) {
	b.t.Helper()
	answered, ai := make(chan testkit.Answer, 1), b.ai
	go func() {
		answer, _ := ai.Try(context.Background(), "delta", append([]any{"code", code}, more...)...) // none comes if the test kills the server
		// On a slow machine, the test's person may take longer than one call waits.
		for strings.HasPrefix(answer.Text, "Still waiting for approval") {
			answer, _ = ai.Try(context.Background(), "delta_apply", "delta", testkit.TaskIDs(answer.Text)[0])
		}
		answered <- answer
	}()
	var cards []*gate.Card
	testkit.Eventually(b.t, "a card to wait", func() bool {
		cards, _ = gate.Open(b.Dir).Waiting()
		return len(cards) > 0
	})
	return cards[0], func() testkit.Answer { return <-answered }
}

// abandon is ask, after which the AI app kills its server and starts another.
func (b *gateBench) abandon(code string, more ...any) *gate.Card {
	b.t.Helper()
	b.ai = b.Serve()
	card, _ := b.ask(code, more...)
	testkit.Must(b.t, b.ai.Cmd.Process.Kill())
	testkit.Eventually(b.t, "the server to die", func() bool {
		attended, err := gate.Open(b.Dir).Attended(card.ID)
		return err == nil && !attended
	})
	b.ai = b.Serve()
	return card
}

// recordBrowser makes $BROWSER a noisy script, and returns a function that
// waits for the address that it was given.
func (b *gateBench) recordBrowser() func() string {
	script, file := filepath.Join(b.User, "browser.sh"), filepath.Join(b.User, "opened")
	testkit.Must(b.t, os.WriteFile(script, []byte(`echo "Opening $2"; echo "$2" >"$1"`), 0o600))
	b.Env = append(b.Env, `BROWSER="`+testkit.Program(b.t, "sh")+`" "`+script+`" "`+file+`"`)
	return func() string {
		var data []byte
		testkit.Eventually(b.t, "a browser to open", func() bool {
			data, _ = os.ReadFile(file)
			return strings.HasSuffix(string(data), "\n")
		})
		testkit.Must(b.t, os.Remove(file))
		return strings.TrimSpace(string(data))
	}
}

func (b *gateBench) fails(want string, args ...string) {
	b.t.Helper()
	if r := b.Run(args...); r.Code == 0 || !strings.Contains(r.Stdout+r.Stderr, want) {
		b.t.Errorf("%q: want a failure that says %q, got %+v", args, want, r)
	}
}

func TestApproveCommand(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	b.tickets.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-2").Set("title", "Evil\x1b[2J\u202etitle") })
	b.Env = append(b.Env, "BROWSER=no-such-browser")
	b.ai = b.Serve("--app", "cursor")

	card, answer := b.ask(closeCode + deleteCode + sendCode)
	testkit.Contains(t, b.OK("approve"), card.ID, "cursor")
	shown := b.Run("approve", card.ID)
	text := shown.Stdout + shown.Stderr
	testkit.Contains(t, text, "- status=open", "+ status=closed", "Evil", closeCall, deleteCall, sendCall, "Nothing takes back:")
	if strings.ContainsAny(text, "\x1b\u202e") {
		t.Errorf("a connector's control characters reached the terminal: %q", text)
	}
	b.tickets.WantWrites()

	testkit.Contains(t, b.OK("approve", card.ID, "--yes"), "Approved and applied "+card.ID)
	testkit.Contains(t, answer().Text, "Applied "+card.ID)
	b.tickets.WantWrites(closeCall, deleteCall, sendCall)
	b.fails("already approved", "approve", card.ID, "--yes")

	card, answer = b.ask(sendCode) // the same call as before needs an approval of its own
	testkit.Contains(t, b.OK("approve", card.ID, "--no"), "Refused")
	testkit.Contains(t, answer().Text, "declined")
	b.fails("was refused", "approve", card.ID, "--yes")
	b.fails("nothing with that id", "approve", "d_000000", "--yes")
	b.tickets.WantWrites()
}

func TestApproveTicksOnlyWhatWasReadBack(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	b.ai = b.Serve()
	card, answer := b.ask(deleteCode + sendCode)
	testkit.Contains(t, b.Run("approve", card.ID, "--json").Stdout, `"state": "pending"`, "delete_ticket")
	testkit.Contains(t, b.OK("approve", card.ID, "--yes", "--json"), `"confirmed": true`, "read back ✓")
	answer()

	b.Set("tickets", "mode", "ask")
	b.tickets.Inject(demo.Fault{Do: demo.Ignore})
	card, answer = b.ask(closeCode)
	text := b.Run("approve", card.ID, "--yes", "--json").Stdout
	if strings.Contains(text, "✓") || strings.Contains(text, `"confirmed"`) || !strings.Contains(text, "not made: tickets.ticket T-1: status still reads") {
		t.Errorf("an ignored write gave %s", text)
	}
	answer()
}

func TestApprovalIsVoidIfTheConfigBreaksMeanwhile(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	b.ai = b.Serve()
	card, answer := b.ask(deleteCode)
	testkit.Must(t, os.WriteFile(filepath.Join(b.Dir, "config.json"), []byte("{\n oops"), 0o600))
	b.fails("config.json, line 2", "approve", card.ID, "--yes")
	testkit.Contains(t, answer().Text, "Refused: the mode of tickets cannot be read")
	b.tickets.WantWrites()
}

func TestApprovalOutlivesTheServer(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)

	card := b.abandon(sendCode)
	testkit.Contains(t, b.OK("approve", card.ID, "--yes"), "Applied "+card.ID)
	testkit.Contains(t, b.ai.Call("delta_apply", "delta", card.ID).Text, "already applied")
	b.tickets.WantWrites(sendCall)

	card = b.abandon(sendCode + `await world.commit();` + closeCode)
	part := b.Run("approve", card.ID, "--yes")
	testkit.Contains(t, part.Stdout+part.Stderr, "Only this part is made", "the rest of it has not run")
	b.tickets.WantWrites(sendCall)

	card = b.abandon(deleteCode)
	b.OK("approve", card.ID, "--no")
	testkit.Contains(t, b.OK("journal"), "refuse  "+card.ID)
	testkit.Contains(t, b.ai.Call("delta_apply", "delta", card.ID).Text, "was refused")

	card = b.abandon(deleteCode)
	b.ai.Call("delta_apply", "cancel", card.ID)
	b.fails("was cancelled", "approve", card.ID, "--yes")

	card = b.abandon(sendCode, "live", true)
	b.fails("no longer running", "approve", card.ID, "--yes")
	b.tickets.WantWrites()
}

func TestApprovalDoesNotCoverOtherCalls(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	b.Set("tickets", "mode", "ask")
	b.ai = b.Serve()
	const label = `(await tickets.ticket.get("T-1")).labels.push("late");`

	card, answer := b.ask(label)
	b.tickets.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-1").Set("labels", []any{"theirs"}) })
	b.fails("no longer the ones shown", "approve", card.ID, "--yes")
	testkit.Contains(t, answer().Text, "The new plan", `labels: ["theirs", "late"]`)

	card, answer = b.ask(closeCode)
	b.OK("mode", "tickets", "readonly")
	b.fails("read only", "approve", card.ID, "--yes")
	testkit.Contains(t, answer().Text, "Refused")
	b.tickets.WantWrites()
}

func TestApprovalNamesWhatADeleteTakes(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	file := b.Memory("memory")
	b.ai = b.Serve()
	b.ai.OK("delta", "code", `await memory.entity.create({ name: "Ana", entityType: "person", observations: [] });
await memory.relation.create({ from: "Ana", to: "Acme", relationType: "works_at" });`)
	card, answer := b.ask(`await memory.entity.delete("Ana");`)
	testkit.Contains(t, b.page().get("approvals").String(), "works_at")
	b.OK("approve", card.ID, "--no")
	answer()
	held, err := os.ReadFile(file)
	testkit.Must(t, err)
	testkit.Contains(t, string(held), `"name":"Ana"`, "works_at")
}

func TestApprovalExpires(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	b.ai = b.Serve()
	card, answer := b.ask(deleteCode)
	testkit.Must(t, gate.Open(b.Dir).Post(&gate.Card{ID: card.ID, Digest: "an hour later", Expires: time.Now()}))
	testkit.Contains(t, answer().Text, "not given in time")
	b.fails("expired", "approve", card.ID, "--yes")
	if !b.ai.Call("delta_apply", "delta", card.ID).IsError {
		t.Error("the plan outlived its card")
	}
	b.tickets.WantWrites()
}

func TestTheAICannotApprove(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	b.ai = b.Serve()
	plan := testkit.TaskID(t, b.ai.OK("delta_read", "code", deleteCode))
	b.answering(false, func() {
		for _, word := range []string{"yes", "approve", "approved", "person", "force", "mode"} {
			b.ai.Call("delta", "code", deleteCode, word, true)
			b.ai.Call("delta", "code", deleteCode, "args", value.Of(word, true))
			b.ai.Call("delta_apply", "delta", plan, word, true)
		}
	})
	b.tickets.WantWrites()
	api := b.ai.OK("delta_read", "refs", []string{"api:mcpdelta"})
	if tool := regexp.MustCompile(`(?i)\w*(approv|trust|unlock|accept|mode)\w*\s*\(`).FindString(api); tool != "" {
		t.Errorf("the built-in connector offers %s", tool)
	}
}

func TestStillWaitingThenPickedUp(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	b := newGateBench(t)
	opened := b.recordBrowser()
	b.ai = b.Serve()
	waiting := b.ai.Call("delta", "code", deleteCode)
	opened()
	cards, err := gate.Open(b.Dir).Waiting()
	if len(cards) != 1 {
		t.Fatalf("%d cards wait: %v", len(cards), err)
	}
	card := cards[0]
	testkit.Contains(t, waiting.Text, "Still waiting", "Nothing changed", "mcpdelta approve "+card.ID, `delta_apply { "delta": "`+card.ID+`" }`)
	if waiting.IsError || strings.Contains(waiting.Text, "127.0.0.1") {
		t.Errorf("the wait is an error, or gives the page away: %+v", waiting)
	}
	b.tickets.WantWrites()

	b.OK("approve", card.ID, "--yes")
	testkit.Contains(t, b.ai.OK("delta_apply", "delta", card.ID), "Applied "+card.ID)
	b.tickets.WantWrites(deleteCall)
}

func TestCommandStopsWaiting(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	b := newGateBench(t)
	task := testkit.TaskID(t, b.OK("run", "-e", createCode))
	b.tickets.WantWrites(`create_ticket { title: "New" }`)

	waiting := b.OK("undo", task)
	testkit.Contains(t, waiting, "Still waiting")
	b.tickets.WantWrites()
	testkit.Contains(t, b.OK("approve", testkit.TaskID(t, waiting), "--yes"), "Undo "+task)
	b.tickets.WantWrites(discardCall)
}
