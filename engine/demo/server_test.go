package demo

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpdelta/engine/value"
)

func startTickets(t *testing.T, opts Options) *Server {
	t.Helper()
	s, err := New("tickets", opts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// ask returns the answer's text, or the error's.
func ask(s *Server, tool, args string) string {
	text, err := s.Call(context.Background(), tool, value.MustParse(args).(*value.Object))
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

func TestTicketsTools(t *testing.T) {
	s := startTickets(t, Options{Page: 2, With: []string{"comments"}})
	for _, step := range []struct{ tool, args, want string }{
		{"list_tickets", `{"status":"open"}`, `{"tickets":[{"id":"T-1","title":"Login broken","status":"open","labels":[]}]}`},
		{"list_tickets", `{}`, `"nextCursor":"2"`},
		{"list_tickets", `{"cursor":"2"}`, `{"tickets":[{"id":"T-3"`},
		{"update_ticket", `{"id":"T-1","status":"done"}`, `error: invalid arguments`},
		{"update_ticket", `{"id":"T-1","custom":{"z":9007199254740993,"a":null}}`, `"custom":{"z":9007199254740993,"a":null}`},
		{"update_ticket", `{"id":"T-1","custom":null}`, `"comments":[]}`},
		{"add_comment", `{"ticket":"T-1","body":"Seen"}`, `{"id":"C-2","body":"Seen"}`},
		{"update_comment", `{"ticket":"T-1","id":"C-2","body":"Read"}`, `{"id":"C-2","body":"Read"}`},
		{"delete_comment", `{"ticket":"T-1","id":"C-2"}`, `{"deleted":"C-2"}`},
		{"delete_ticket", `{"id":"T-3"}`, `{"deleted":"T-3"}`},
		{"get_ticket", `{"id":"T-3"}`, `error: ticket T-3 not found`},
		{"create_ticket", `{"title":"New"}`, `{"id":"T-4","title":"New","status":"open"`},
	} {
		if got := ask(s, step.tool, step.args); !strings.Contains(got, step.want) {
			t.Errorf("%s %s = %s, want %s", step.tool, step.args, got, step.want)
		}
	}
}

func TestFaults(t *testing.T) {
	for _, test := range []struct {
		fault  Fault
		answer string
		made   bool
	}{
		{Fault{Do: Fail, Nth: 2}, "error: ", false},
		{Fault{Do: Fail, Nth: 2, After: true}, "error: ", true},
		{Fault{Do: Hide, On: "delete_ticket"}, `{"success":false`, false},
		{Fault{Do: Ignore, Nth: 2}, `{"success":true}`, false},
		{Fault{Do: Fail, On: "create_ticket"}, `{"deleted"`, true},
	} {
		dir := Folder(t.TempDir())
		first, second := startTickets(t, Options{Dir: dir}), startTickets(t, Options{Dir: dir})
		if err := dir.Inject(test.fault); err != nil {
			t.Fatal(err)
		}
		ask(first, "send_digest", `{"to":"ana"}`)
		answer := ask(second, "delete_ticket", `{"id":"T-1"}`)
		made := strings.Contains(ask(first, "get_ticket", `{"id":"T-1"}`), "not found")
		if !strings.HasPrefix(answer, test.answer) || made != test.made {
			t.Errorf("%+v: answered %s, made %v", test.fault, answer, made)
		}
		if later := ask(first, "send_digest", `{"to":"ana"}`); !strings.Contains(later, "sent") {
			t.Errorf("%+v: a later write answered %s", test.fault, later)
		}
	}
}

func TestStallWaitsForRelease(t *testing.T) {
	dir := Folder(t.TempDir())
	s := startTickets(t, Options{Dir: dir})
	if err := dir.Inject(Fault{Do: Stall, Nth: 1}); err != nil {
		t.Fatal(err)
	}
	answer := make(chan string)
	go func() { answer <- ask(s, "delete_ticket", `{"id":"T-1"}`) }()
	for !dir.Stalled() {
		time.Sleep(time.Millisecond)
	}
	if got := ask(s, "get_ticket", `{"id":"T-1"}`); !strings.Contains(got, "Login broken") {
		t.Errorf("while stalled: %s", got)
	}
	if err := dir.Release(); err != nil {
		t.Fatal(err)
	}
	if got := <-answer; got != `{"deleted":"T-1"}` {
		t.Errorf("after the release: %s", got)
	}
}

func TestServersShareAFolder(t *testing.T) {
	dir := Folder(t.TempDir())
	var writers sync.WaitGroup
	for range 4 {
		s := startTickets(t, Options{Dir: dir})
		writers.Go(func() {
			for range 10 {
				ask(s, "create_ticket", `{"title":"x"}`)
			}
		})
	}
	writers.Wait()
	state, stateErr := dir.State()
	calls, callsErr := dir.Calls()
	if len(state.List("tickets")) != 43 || len(calls) != 40 {
		t.Errorf("%d tickets (%v), %d calls (%v)", len(state.List("tickets")), stateErr, len(calls), callsErr)
	}
}

func TestStaleReads(t *testing.T) {
	s := startTickets(t, Options{Stale: true})
	before := ask(s, "get_ticket", `{"id":"T-1"}`)
	ask(s, "delete_ticket", `{"id":"T-1"}`)
	if after := ask(s, "get_ticket", `{"id":"T-1"}`); after != before {
		t.Errorf("got %s, want the cached %s", after, before)
	}
}
