package bench

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A seat is one model's office, and the sitting that it is in.
type seat struct {
	office  *office
	guide   string
	sitting *sitting
}

// A host keeps the score of a round. Only the test's goroutine uses it.
type host struct {
	t        *testing.T
	verdicts map[string]error
}

// TestHostTrials puts the trials whose names start with $MCPDELTA_TRIALS before
// models, over HTTP on loopback, and writes their transcripts. It ends when each is done.
// Two models can work at once, one on the odd numbers and one on the even, each on one trial at a time.
//
//	GET  /NAME        all that the server sends, then the user's request
//	POST /NAME        one call, as {"name": …, "input": …}
//	POST /NAME/done   the model's reply to the user, which ends the conversation
func TestHostTrials(t *testing.T) {
	prefix := os.Getenv("MCPDELTA_TRIALS")
	if prefix == "" {
		t.Skip("it waits for models; set MCPDELTA_TRIALS to run it")
	}
	t.Setenv("MCPDELTA_TEST_ALL", "1")
	h := &host{t: t, verdicts: map[string]error{}}
	seats := []*seat{newSeat(t), newSeat(t)}
	routes, work := http.NewServeMux(), make(chan func())
	route := func(pattern string, answer func(body string) string) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body) // a cut one is no call
			answered := make(chan string, 1)
			work <- func() { answered <- answer(string(body)) }
			_, _ = fmt.Fprintln(w, <-answered)
		})
	}
	round := slices.DeleteFunc(slices.Clone(trials), func(trial task) bool { return !strings.HasPrefix(trial.name, prefix) })
	for _, trial := range round {
		s := seats[integer(trial.name[1:])%len(seats)]
		route("GET /"+trial.name, func(string) string { return s.guide + "USER " + s.office.spell(trial.prompt) })
		route("POST /"+trial.name, h.at(s, trial, func(call string) string { return s.sitting.call(t, call) }))
		route("POST /"+trial.name+"/done", h.at(s, trial, func(reply string) string { return h.finish(s, reply) }))
	}
	web := httptest.NewServer(routes)
	fmt.Println("The trials are at", web.URL)
	for len(h.verdicts) < len(round) {
		(<-work)()
	}
	web.Close()
	right := slices.DeleteFunc(slices.Collect(maps.Values(h.verdicts)), func(err error) bool { return err != nil })
	fmt.Printf("%d of %d were right the first time\n", len(right), len(round))
}

func newSeat(t *testing.T) *seat {
	s := &seat{office: newOffice(t)}
	session := s.office.newHome(t).Serve()
	for tool, err := range session.Tools(t.Context(), nil) {
		testkit.Must(t, err)
		s.guide += fmt.Sprintf("TOOL %s\nINPUT %s\nDESCRIPTION %s\n", tool.Name, testkit.AsValue(t, tool.InputSchema), tool.Description)
	}
	s.guide += "INSTRUCTIONS " + session.InitializeResult().Instructions + "\n"
	return s
}

// at returns answer, to be given once the seat is at that trial.
func (h *host) at(s *seat, trial task, answer func(body string) string) func(body string) string {
	return func(body string) string {
		if _, ended := h.verdicts[trial.name]; ended {
			return trial.name + " has ended."
		}
		if s.sitting == nil {
			s.sitting = s.office.sit(h.t, trial)
		}
		if s.sitting.name != trial.name {
			return "Nothing was sent: end " + s.sitting.name + " first."
		}
		return answer(body)
	}
}

// finish judges a sitting and saves it. The model is not told the verdict.
func (h *host) finish(at *seat, reply string) string {
	s := at.sitting
	at.sitting = nil
	err := s.end(reply)
	h.verdicts[s.name] = err
	path := transcriptPath(s.task)
	testkit.Must(h.t, os.MkdirAll(filepath.Dir(path), 0o755))
	reply = strings.ReplaceAll(reply, s.office.root, "$ROOT")
	testkit.Must(h.t, os.WriteFile(path, value.Pretty(value.Of("firstTry", err == nil, "calls", append([]any{}, s.calls...), "reply", reply)), 0o644))
	fmt.Printf("%s: %d call(s); wrong: %v\n", s.name, len(s.calls), err)
	if err != nil {
		fmt.Println(s.answers)
	}
	return "Ended."
}
