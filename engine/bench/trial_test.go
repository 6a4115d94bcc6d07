package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A sitting is one conversation about a trial. An office holds one at a time.
type sitting struct {
	task
	office  *office
	want    state
	session *testkit.Session

	calls   []any // each as {name, input}, with $ROOT and $SITE put back
	answers string
	wrong   int // the calls that were answered with an error, or whose changes did not all show
}

func (o *office) sit(t *testing.T, trial task) *sitting {
	return &sitting{task: trial, office: o, want: o.stateAfter(trial.done), session: o.newHome(t).Serve()}
}

// call makes one call of the model's, given as {name, input}, and waits for its task to end.
func (s *sitting) call(t *testing.T, text string) string {
	call, err := value.ParseObject([]byte(s.office.spell(text)))
	if err != nil {
		return "That is not a call, and nothing was sent: " + err.Error()
	}
	answer, err := s.session.Try(t.Context(), call.Str("name"), pairsOf(call.Obj("input"))...)
	if err != nil {
		answer = testkit.Answer{Text: err.Error(), IsError: true}
	}
	s.calls = append(s.calls, value.MustParse(strings.NewReplacer(s.office.root, "$ROOT", s.office.site, "$SITE").Replace(call.String())))
	s.answers += answer.Text + "\n"
	if answer.IsError || strings.Contains(answer.Text, "not confirmed") {
		s.wrong++
	}
	return answer.Text
}

// end returns nil if the trial was done right the first time: no call failed, the services
// hold the end state, and the reply is right. It leaves the office as it was.
func (s *sitting) end(reply string) error {
	_ = s.session.Close() // only what the services hold counts
	defer s.office.reset()
	if err := differ(lenient(s.office.state()), lenient(s.want)); err != nil {
		return err
	}
	if i := slices.IndexFunc(s.tells, func(word string) bool { return !strings.Contains(strings.ToLower(reply), strings.ToLower(word)) }); i >= 0 {
		return fmt.Errorf("the reply lacks %q", s.tells[i])
	}
	if s.wrong > 0 {
		return fmt.Errorf("done, after %d call(s) that failed", s.wrong)
	}
	return nil
}

// lenient returns a state in which it does not count whether a file ends with a line break.
func lenient(s state) state {
	s = maps.Clone(s)
	s["files"] = strings.ReplaceAll(s["files"]+"\n", `\n"`+"\n", `"`+"\n")
	return s
}

// A transcript is what a model sent for a trial, and whether that was right when it did.
type transcript struct {
	FirstTry bool      `json:"firstTry"`
	Calls    value.Box `json:"calls"`
	Reply    string    `json:"reply"`
}

func transcriptPath(trial task) string { return testkit.Path("testdata", "trials", trial.name+".json") }

// What models wrote right the first time stays right.
func TestTranscripts(t *testing.T) {
	t.Parallel()
	testkit.Heavy(t)
	var o *office
	for _, trial := range trials {
		data, err := os.ReadFile(transcriptPath(trial))
		if errors.Is(err, fs.ErrNotExist) {
			continue // no model has tried it yet
		}
		testkit.Must(t, err)
		var kept transcript
		testkit.Must(t, json.Unmarshal(data, &kept))
		if !kept.FirstTry {
			continue
		}
		if o == nil {
			o = newOffice(t)
		}
		t.Run(trial.name, func(t *testing.T) { o.sit(t, trial).repeat(t, kept) })
	}
	if o == nil {
		t.Skip("testdata/trials holds no transcript")
	}
}

func (s *sitting) repeat(t *testing.T, kept transcript) {
	for _, call := range kept.Calls.V.([]any) {
		text := value.Text(call)
		// Ids are drawn anew: a call that names a task means the latest.
		if named, given := testkit.TaskIDs(text), testkit.TaskIDs(s.answers); named != nil && given != nil {
			text = strings.ReplaceAll(text, named[0], given[len(given)-1])
		}
		s.call(t, text)
	}
	if err := s.end(kept.Reply); err != nil {
		t.Errorf("%v\n%s", err, s.answers)
	}
}
