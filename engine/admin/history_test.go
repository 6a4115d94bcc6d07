package admin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

func historyOf(t *testing.T, entries ...*journal.Entry) *History {
	t.Helper()
	h, err := OpenHistory(t.TempDir())
	for _, e := range entries {
		if err == nil {
			err = h.journal.Append(e, nil)
		}
	}
	if err != nil || h.journal.Close() != nil {
		t.Fatal(err)
	}
	return h
}

func shownTask(t *testing.T, objects ...journal.Snapshot) *Shown {
	t.Helper()
	shown, err := historyOf(t, &journal.Entry{
		Type: journal.Apply, ID: "d_a1b2c3", Time: time.Date(2026, 10, 7, 11, 12, 44, 0, time.FixedZone("", 7200)),
		Summary: "1 change(s)", App: "zed", Program: "save()", Objects: objects,
		Calls: []journal.Call{{Connector: "files", Tool: "notify", Outcome: journal.CallUnknown, Stays: "no inverse"}},
	}).Show("d_a1b2c3")
	if err != nil {
		t.Fatal(err)
	}
	return shown
}

func TestShowBreaksATextAtItsLines(t *testing.T) {
	state := func(line, password string) *value.Object {
		return value.Of("body", "1\n2\n3\n4\n"+line+"\nC:\\new\n", "password", password)
	}
	shown := shownTask(t, journal.Snapshot{
		Connector: "files", Collection: "file", ID: value.Of("path", "a/b"), Before: state("old", "first-one"), After: state("\x1b[2J", "second-one"),
	})
	want := `2026-10-07 09:12:44  apply   d_a1b2c3 1 change(s) · zed

Program:
  save()

Calls:
  files.notify {} · may have been made · stays: no inverse

@@ files.file a/b · changed
      2\n
      3\n
      4\n
-     old\n
+     \u001b[2J\n
      C:\\new\n",
-   "password": "‹hidden›"
+   "password": "‹hidden› (new)"
  }`
	if got := shown.String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	var data struct{ Diff string }
	if text, err := json.Marshal(shown); err != nil || json.Unmarshal(text, &data) != nil ||
		!strings.HasPrefix(data.Diff, "--- a/files/file/a%2Fb.json\n+++ b/files/file/a%2Fb.json\n@@ -1,4 +1,4 @@\n {\n-  \"body\"") {
		t.Errorf("diff: %q, %v", data.Diff, err)
	}
}

func TestShowIsBounded(t *testing.T) {
	body := func(word string, changeEvery int) *value.Object {
		var text strings.Builder
		for i := range 5000 {
			if fmt.Fprintln(&text, "line", i); i%changeEvery == 0 {
				fmt.Fprintln(&text, word, i)
			}
		}
		return value.Of("body", text.String())
	}
	if diff := diffObject(journal.Snapshot{Before: body("old", 4000), After: body("new", 4000)}); len(diff) > 20 {
		t.Errorf("two changes far apart take %d lines", len(diff))
	}
	objects := slices.Repeat([]journal.Snapshot{{Connector: "files", Collection: "file", Before: body("old", 1), After: body("new", 1)}}, 8)
	text := shownTask(t, objects...).String()
	if lines := strings.Count(text, "\n"); lines > maxTaskDiff+maxObjectDiff || !strings.Contains(text, "3 more object(s)\nThe whole diff: git -C") {
		t.Errorf("%d lines, ending %q", lines, text[len(text)-200:])
	}
}

func TestGainSaysWhenNothingWasSaved(t *testing.T) {
	h := historyOf(t, &journal.Entry{Type: journal.Read, App: "zed", Stats: journal.Stats{Programs: 1, Calls: 1, DirectBytes: 40, ExchangeBytes: 120}})
	gain, err := h.Gain("", strings.ToUpper)
	if err != nil || !strings.Contains(gain.String(), "Tokens saved: none; ≈ 20 more were spent") || !strings.Contains(gain.String(), "By app: ZED 1 calls") {
		t.Error(gain, err)
	}
	for _, period := range []string{"0", "-3", "week", "1.5"} {
		if _, err := h.Gain(period, strings.ToUpper); err == nil {
			t.Errorf("%q was taken for a period", period)
		}
	}
}
