package e2e

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A pageClient makes the requests that the page's buttons make.
type pageClient struct {
	t               *testing.T
	address, origin string
}

var pageAddress = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/\w+/`)

// page starts `mcpdelta ui` on first use.
func (b *gateBench) page() *pageClient {
	if b.ui != nil {
		return b.ui
	}
	cmd := b.Command("ui", "--no-open")
	out, err := cmd.StdoutPipe()
	testkit.Must(b.t, err)
	testkit.Must(b.t, cmd.Start())
	b.t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if found := pageAddress.FindStringSubmatch(lines.Text()); found != nil {
			b.ui = &pageClient{b.t, found[0], found[1]}
			return b.ui
		}
	}
	b.t.Fatal("mcpdelta ui printed no address")
	return nil
}

func (p *pageClient) try(method, route string, body *value.Object) (status int, text string) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.address+"api/"+route, bytes.NewReader(value.Marshal(body.Copy())))
	testkit.Must(p.t, err)
	request.Header.Set("Origin", p.origin)
	response, err := http.DefaultClient.Do(request)
	testkit.Must(p.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	testkit.Must(p.t, err)
	return response.StatusCode, string(data)
}

func (p *pageClient) send(method, route string, body *value.Object) *value.Object {
	p.t.Helper()
	status, text := p.try(method, route, body)
	if status != http.StatusOK {
		p.t.Fatalf("%s %s: %d %s", method, route, status, text)
	}
	answer, err := value.ParseObject([]byte(text))
	testkit.Must(p.t, err)
	return answer
}

func (p *pageClient) get(route string) *value.Object {
	p.t.Helper()
	return p.send(http.MethodGet, route, nil)
}

// finish starts a task, and returns its outcome.
func (p *pageClient) finish(route string, body *value.Object) *value.Object {
	p.t.Helper()
	job := p.send(http.MethodPost, route, body)
	for !job.Has("outcome") {
		job = p.get("jobs/" + job.Str("job"))
	}
	return job.Obj("outcome")
}

func (p *pageClient) refuses(want, route string, body *value.Object) {
	p.t.Helper()
	if status, text := p.try(http.MethodPost, route, body); status == http.StatusOK || !strings.Contains(text, want) {
		p.t.Errorf("%s: want a refusal that says %q, got %d %s", route, want, status, text)
	}
}

func TestRoutesRefuseWhatWasNotShown(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	b.writeShortcut("foreign", closeCode)
	card, page := b.abandon(deleteCode), b.page()
	page.refuses("changed since they were shown", "approvals/"+card.ID, value.Of("digest", "older", "yes", true))
	page.refuses("changed since it was shown", "shortcuts/foreign/run", value.Of("version", "older"))
	page.refuses("changed", "shortcuts/foreign/trust", value.Of("version", "older"))
	page.refuses("no mode", "connectors/tickets", value.Of("mode", "everything"))
	yes := value.Of("digest", card.Digest, "yes", true)
	(&pageClient{t, page.origin + "/", page.origin}).refuses("secret", "approvals/"+card.ID, yes)
	(&pageClient{t, page.address, "https://site.test"}).refuses("did not come from the page", "approvals/"+card.ID, yes)
	b.tickets.WantWrites()

	testkit.Contains(t, page.send(http.MethodPost, "approvals/"+card.ID, yes).Str("sentence"), "Deleted ticket T-2")
	b.tickets.WantWrites(deleteCall)
}

func TestRoutesHideSecretsAndRepeatThem(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-correct-horse"
	const call = `update_ticket { id: "T-1", custom: { password: "` + secret + `" } }`
	b := newGateBench(t)
	b.Set("tickets", "mode", "ask")
	b.ai = b.Serve()
	card, answer := b.ask(`(await tickets.ticket.get("T-1")).custom = { password: "` + secret + `" };`)
	page := b.page()
	shown := page.get("approvals").String()
	page.send(http.MethodPost, "approvals/"+card.ID, value.Of("digest", card.Digest, "yes", true))
	answer()
	b.tickets.WantWrites(call)

	b.tickets.Edit(func(state *value.Object) { testkit.TicketIn(state, "T-1").Delete("custom") })
	row := page.get("activity").List("entries")[0].(*value.Object)
	plan := page.finish("tasks/"+card.ID+"/again", nil)
	b.tickets.WantWrites()
	done := page.finish("plans/"+plan.Str("id")+"/apply", nil)
	b.tickets.WantWrites(call)
	for _, text := range []string{shown, page.get("entries/" + row.Str("key")).String(), plan.String()} {
		if strings.Contains(text, secret) || !strings.Contains(text, "password") {
			t.Errorf("want the field without its value: %s", text)
		}
	}
	if strings.Contains(done.String()+row.String(), secret) {
		t.Errorf("the secret is in %s or %s", done, row)
	}
}

func TestRoutesSayWhatAnUndoLeavesAndStopOne(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	task := testkit.TaskID(t, b.OK("run", "--yes", "-e", closeCode+sendCode+`(await tickets.ticket.get("T-2")).status = "open";`))
	page := b.page()
	plan := page.finish("tasks/"+task+"/undo", nil)
	testkit.Contains(t, value.Text(plan.Obj("plan").Get("stays")), "send_digest")

	b.tickets.Inject(demo.Fault{Do: demo.Stall, Nth: 1})
	job := page.send(http.MethodPost, "plans/"+plan.Str("id")+"/apply", nil).Str("job")
	b.tickets.AwaitStall()
	page.send(http.MethodPost, "jobs/"+job+"/cancel", nil)
	b.tickets.Release()
	if answer := page.finish("jobs/"+job+"/cancel", nil); answer.Str("kind") != "stopped" || !strings.HasPrefix(answer.Str("sentence"), "Could not undo: ") {
		t.Errorf("got %s", answer)
	}
	if one, two := b.tickets.Ticket("T-1").Str("status"), b.tickets.Ticket("T-2").Str("status"); one != "closed" || two != "open" {
		t.Errorf("the stopped undo left T-1 %s and T-2 %s", one, two)
	}
}
