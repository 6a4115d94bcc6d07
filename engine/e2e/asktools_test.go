package e2e

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// askedAbout serves tickets in mode auto with some tools that ask, to a person who always gives one answer.
// The function returns the first line of each question so far.
func askedAbout(t *testing.T, yes bool, tools ...string) (*testkit.Session, *testkit.Connector, func() string) {
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	h.Set("tickets", "mode", "auto", "askTools", tools, "directTools", []string{"get_ticket"})
	var mu sync.Mutex
	var questions []string
	ai := h.Connect(testkit.NewClient(&mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			mu.Lock()
			defer mu.Unlock()
			first, _, _ := strings.Cut(req.Params.Message, "\n")
			questions = append(questions, first)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": yes}}, nil
		},
	}), nil)
	return ai, tickets, func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(questions, " | ")
	}
}

func TestAToolThatAsksIsNeverUsedUnasked(t *testing.T) {
	t.Parallel()
	const update = `await tickets.update_ticket({ id: "T-1", status: "closed" });`
	for name, c := range map[string]struct {
		asks, tool string
		args       []any
		questions  string
	}{
		"a write through a collection": {"update_ticket", "delta", []any{"code", closeCode}, "Change ticket T-1"},
		"a write by name":              {"update_*", "delta", []any{"code", update}, "Change ticket T-1"},
		"each live write": {
			"update_ticket", "delta", []any{"live", true, "code", update + strings.ReplaceAll(update, "closed", "open")}, "Change ticket T-1 | Change ticket T-1",
		},
		"reads through a collection": {"get_ticket", "delta_read", []any{"code", `await Promise.all(["T-1", "T-2"].map(id => tickets.ticket.get(id)))`}, "Call get_ticket"},
		"a read that a plan needs":   {"get_ticket", "delta", []any{"code", update}, "Call get_ticket"},
		"a direct read":              {"get_ticket", "get_ticket", []any{"id", "T-1"}, "Call get_ticket"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			used := func(tickets *testkit.Connector) bool {
				return strings.Contains(strings.Join(tickets.Calls(), "\n"), strings.TrimSuffix(c.asks, "*"))
			}
			ai, tickets, _ := askedAbout(t, false, c.asks)
			if answer := ai.Call(c.tool, c.args...); !answer.IsError || used(tickets) || len(tickets.Writes()) > 0 {
				t.Errorf("after a no, the server got %v: %s", tickets.Calls(), answer.Text)
			}
			ai, tickets, questions := askedAbout(t, true, c.asks)
			if said := ai.OK(c.tool, c.args...); questions() != c.questions || !used(tickets) {
				t.Errorf("after %q, the server got %v: %s", questions(), tickets.Calls(), said)
			}
		})
	}
}

func TestARollbackIsNotHeldUpByAToolThatAsks(t *testing.T) {
	t.Parallel()
	ai, tickets, questions := askedAbout(t, true, "delete_ticket", "get_ticket")
	before := tickets.State().List("tickets")
	tickets.Inject(demo.Fault{Do: demo.Fail, Nth: 2})
	answer := ai.Call("delta", "code", createCode+createCode)
	if !value.Equal(tickets.State().List("tickets"), before) || questions() != "" {
		t.Errorf("after %q, the server holds %s: %s", questions(), tickets.State(), answer.Text)
	}
}
