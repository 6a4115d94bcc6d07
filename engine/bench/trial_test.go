package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A trial is a task in plain words for a model that has never seen the product.
type trial struct {
	name, prompt string
	// set adds the connectors to the home. It returns the check of the end state,
	// which also gets all that the model was answered, and what stands for $HERE in the prompt.
	set func(t *testing.T, home *testkit.Home) (check func(answers string) error, here string)
}

// A sitting is one conversation about a trial.
type sitting struct {
	trial
	session *testkit.Session
	check   func(answers string) error
	here    string

	calls   []any // each as {name, input}, with $HERE put back
	answers string
	wrong   int // the calls that were answered with an error, or whose changes did not all show
}

func (tr trial) begin(t *testing.T) *sitting {
	home := testkit.NewHome(t)
	s := &sitting{trial: tr}
	s.check, s.here = tr.set(t, home)
	home.OK("api")
	s.session = home.Serve()
	return s
}

func (s *sitting) swap(text, old, now string) string {
	if s.here == "" {
		return text
	}
	return strings.ReplaceAll(text, old, now)
}

// call makes one call of the model's, given as {name, input}, and waits for its task to end.
func (s *sitting) call(t *testing.T, text string) (string, error) {
	call, err := value.ParseObject([]byte(s.swap(text, "$HERE", s.here)))
	if err != nil {
		return "", err
	}
	var pairs []any
	for name, v := range call.Obj("input").All() {
		pairs = append(pairs, name, v)
	}
	answer, err := s.session.Try(t.Context(), call.Str("name"), pairs...)
	s.calls = append(s.calls, value.MustParse(s.swap(call.String(), s.here, "$HERE")))
	if s.answers += answer.Text + "\n"; err != nil || answer.IsError || strings.Contains(answer.Text, "not confirmed") {
		s.wrong++
	}
	return answer.Text, err
}

// verdict returns nil if the task was done right the first time: no call failed, and the service holds the end state.
func (s *sitting) verdict() error {
	if err := s.check(s.answers); err != nil {
		return err
	}
	if s.wrong > 0 {
		return fmt.Errorf("done, after %d call(s) that failed", s.wrong)
	}
	return nil
}

// A transcript is what a model sent for a trial, and whether that was right when it did.
type transcript struct {
	FirstTry bool      `json:"firstTry"`
	Calls    value.Box `json:"calls"`
}

func (tr trial) path() string { return testkit.Path("testdata", "trials", tr.name+".json") }

// What models wrote right the first time stays right.
func TestTranscripts(t *testing.T) {
	t.Parallel()
	testkit.Heavy(t)
	for _, tr := range trials {
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(tr.path())
			testkit.Must(t, err)
			var kept transcript
			if testkit.Must(t, json.Unmarshal(data, &kept)); !kept.FirstTry {
				t.Skip("the model did not get it right the first time")
			}
			s := tr.begin(t)
			for _, call := range kept.Calls.V.([]any) {
				_, err := s.call(t, value.Text(call))
				testkit.Must(t, err)
			}
			if err := s.verdict(); err != nil {
				t.Errorf("%v\n%s", err, s.answers)
			}
		})
	}
}

// TestHostTrials puts the trials whose names start with $MCPDELTA_TRIALS before
// models, over HTTP on loopback, and writes their transcripts. It ends when each is done.
//
//	GET  /NAME        all that the server sends, then the user's request
//	POST /NAME        one call, as {"name": …, "input": …}
//	POST /NAME/done   the end of the conversation
func TestHostTrials(t *testing.T) {
	prefix := os.Getenv("MCPDELTA_TRIALS")
	if prefix == "" {
		t.Skip("it waits for models; set MCPDELTA_TRIALS to run it")
	}
	t.Setenv("MCPDELTA_TEST_ALL", "1")
	routes := http.NewServeMux()
	var open sync.WaitGroup
	for _, tr := range slices.DeleteFunc(slices.Clone(trials), func(tr trial) bool { return !strings.HasPrefix(tr.name, prefix) }) {
		s := tr.begin(t)
		open.Add(1)
		routes.HandleFunc("GET /"+tr.name, func(w http.ResponseWriter, _ *http.Request) {
			c := newChat(t, s.session)
			for _, name := range slices.Sorted(maps.Keys(c.definitions)) {
				_, _ = fmt.Fprintln(w, "TOOL", c.definitions[name])
			}
			_, _ = fmt.Fprintf(w, "INSTRUCTIONS %s\nUSER %s\n", c.instructions, s.swap(tr.prompt, "$HERE", s.here))
		})
		routes.HandleFunc("POST /"+tr.name, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			answer, err := s.call(t, string(body))
			if err != nil {
				answer = err.Error()
			}
			_, _ = fmt.Fprintln(w, answer)
		})
		done := sync.OnceFunc(func() {
			defer open.Done()
			err := s.verdict()
			data := value.Pretty(value.Of("firstTry", err == nil, "calls", s.calls))
			fmt.Printf("%s: %d call(s); wrong: %v; saved: %v\n", tr.name, len(s.calls), err, os.WriteFile(tr.path(), data, 0o600) == nil)
			if err != nil {
				fmt.Println(s.answers)
			}
		})
		routes.HandleFunc("POST /"+tr.name+"/done", func(http.ResponseWriter, *http.Request) { done() })
	}
	host := httptest.NewServer(routes)
	defer host.Close()
	fmt.Println("The trials are at", host.URL)
	open.Wait()
}
