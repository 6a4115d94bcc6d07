package terminal

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpdelta/engine/report"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/txn"
)

// redirected returns a Terminal whose streams are files, and a function that reads both outputs.
func redirected(t *testing.T, input string) (*Terminal, func() (stdout, stderr string)) {
	dir := t.TempDir()
	open := func(name, text string) *os.File {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		f, err := os.OpenFile(filepath.Join(dir, name), os.O_RDWR, 0)
		testkit.Must(t, err)
		t.Cleanup(func() { _ = f.Close() })
		return f
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		testkit.Must(t, err)
		return string(data)
	}
	return New(open("in", input), open("out", ""), open("err", "")), func() (string, string) { return read("out"), read("err") }
}

func TestEachOutcomeHasItsStreamAndItsFailure(t *testing.T) {
	for outcome, want := range map[txn.Outcome]struct {
		stdout, stderr string
		err            error
	}{
		txn.Done:    {"logged\nreport\n", "", nil},
		txn.Planned: {"logged\nreport\n", "", nil},
		txn.Partial: {"logged\nreport\n", "", ErrShown},
		txn.Waiting: {"logged\nreport\n", "", ErrShown},
		txn.Refused: {"logged\n", "report\n", ErrShown},
		txn.Failed:  {"logged\n", "report\n", ErrShown},
	} {
		term, printed := redirected(t, "")
		err := term.answer(&report.Answer{Outcome: outcome, Output: "logged", Report: "report", Text: "logged\nreport"})
		if stdout, stderr := printed(); stdout != want.stdout || stderr != want.stderr || !errors.Is(err, want.err) {
			t.Errorf("%s: got %q, %q and %v", outcome, stdout, stderr, err)
		}
	}
}

func TestJSONIsSafeToPrintAndStillEqual(t *testing.T) {
	const title = "<a> \x1b[2J\u009b\u202e\x7f\r\n é 😀"
	term, printed := redirected(t, "")
	term.JSON = true
	testkit.Must(t, term.Show(named("titles", []string{title}), "the text"))
	stdout, _ := printed()
	var got struct{ Titles []string }
	testkit.Must(t, json.Unmarshal([]byte(stdout), &got))
	if len(got.Titles) != 1 || got.Titles[0] != title || strings.ContainsAny(stdout, "\x1b\u009b\u202e\x7f\r") {
		t.Errorf("printed %q", stdout)
	}
}

func TestAFailedWriteIsReportedOnlyForAResult(t *testing.T) {
	term, _ := redirected(t, "")
	testkit.Must(t, errors.Join(term.out.Close(), term.err.Close()))
	if term.Note("a note"); term.Err() != nil {
		t.Errorf("a note failed the command: %v", term.Err())
	}
	if term.Print("a result"); term.Err() == nil {
		t.Error("the result was lost in silence")
	}
}

func TestAYesOnStandardInputAnswersNothing(t *testing.T) {
	for asJSON, want := range map[bool]string{false: "the plan\n", true: "{\n  \"files\": []\n}\n"} {
		term, printed := redirected(t, "y\n")
		term.JSON = asJSON
		err := term.propose(t.Context(), named[string]("files", nil), "the plan", "Go on?", false)
		if stdout, _ := printed(); !errors.Is(err, errNobody) || stdout != want {
			t.Errorf("got %q and %v", stdout, err)
		}
	}
}

func TestColourAddsNothingButColour(t *testing.T) {
	const text = "✗ stopped\n  - a=1\n  + a=2\n--- a/x\nread back ✓\n-1 is plain\n"
	want := red + "✗" + plain + " stopped\n  " + red + "- a=1" + plain + "\n  " + green + "+ a=2" + plain + "\n" +
		bold + "--- a/x" + plain + "\nread back " + green + "✓" + plain + "\n-1 is plain\n"
	got := paint(text)
	if got != want || regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(got, "") != text {
		t.Errorf("got %q", got)
	}
}

func TestWhereAProgramComesFrom(t *testing.T) {
	term, _ := redirected(t, "\uFEFFpiped\r\n")
	given := ""
	if code, err := term.ReadProgram("", &given); code != "" || err != nil {
		t.Errorf("an empty -e gave %q and %v", code, err)
	}
	if code, err := term.ReadProgram("", nil); code != "piped\n" || err != nil {
		t.Errorf("standard input gave %q and %v", code, err)
	}
	if _, err := term.ReadProgram("return 1", nil); err == nil || !strings.Contains(err.Error(), "goes after -e") {
		t.Errorf("a program in place of a file gave %v", err)
	}
}
