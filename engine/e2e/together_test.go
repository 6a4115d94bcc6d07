package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// An AI app may send several calls at once. A server that caches is also restarted among them.
func TestTasksAndReadsRunTogetherInOneServe(t *testing.T) {
	t.Parallel()
	for _, stale := range []string{"--stale=false", "--stale=true"} {
		t.Run(stale, func(t *testing.T) {
			t.Parallel()
			h := testkit.NewHome(t)
			tickets := h.Tickets("--size", "40", "--latency", "2ms", stale)
			s := h.Serve()
			var callers sync.WaitGroup
			repeat := func(code, want string) {
				callers.Go(func() {
					for round := range 4 {
						answer, err := s.Try(t.Context(), "delta", "code", code, "args", value.Of("round", round))
						if err != nil || !strings.Contains(answer.Text, want) {
							t.Errorf("%s gave %s, %v", code, answer.Text, err)
							return
						}
					}
				})
			}
			ids := []string{"T-1", "T-2", "T-3"}
			for _, id := range ids {
				repeat(fmt.Sprintf(`(await tickets.ticket.get(%q)).labels.push("r" + args.round)`, id), "read back ✓")
				repeat(fmt.Sprintf(`return (await Promise.all(Array.from({ length: 40 }, () => tickets.get_ticket({ id: %q })))).length`, id), "Returned: 40")
			}
			callers.Wait()
			for _, id := range ids {
				testkit.Contains(t, value.Text(tickets.Ticket(id).Get("labels")), `"r0","r1","r2","r3"]`)
			}
			if writes := tickets.Writes(); len(writes) != 12 {
				t.Errorf("the connector received %q", writes)
			}
		})
	}
}
