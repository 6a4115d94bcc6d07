package gate

import (
	"fmt"
	"strings"
	"testing"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

func TestEveryModeAndActor(t *testing.T) {
	untrusted := []string{"close_all"}
	modes := []config.Mode{config.ReadOnly, config.Ask, config.AskFinal, config.Auto, "yolo"}
	for _, tt := range []struct {
		name  string
		who   Actor
		final bool
		want  []Kind // for each mode
	}{
		{"AI, ordinary", Actor{}, false, []Kind{Refuse, Ask, Allow, Allow, Refuse}},
		{"AI, final", Actor{}, true, []Kind{Refuse, Ask, Ask, Allow, Refuse}},
		{"person, ordinary", Actor{Person: true}, false, []Kind{Refuse, Allow, Allow, Allow, Refuse}},
		{"person, final", Actor{Person: true}, true, []Kind{Refuse, Ask, Ask, Allow, Refuse}},
		{"AI, untrusted", Actor{Untrusted: untrusted}, false, []Kind{Refuse, Ask, Ask, Ask, Refuse}},
		{"person, untrusted", Actor{Person: true, Untrusted: untrusted}, false, []Kind{Refuse, Ask, Ask, Ask, Refuse}},
		{"yes", Actor{Person: true, Yes: true, Untrusted: untrusted}, true, []Kind{Refuse, Allow, Allow, Allow, Refuse}},
	} {
		for i, mode := range modes {
			got := Decide([]Need{{Connector: "tickets", Mode: mode, Final: tt.final}}, tt.who)
			if got.Kind != tt.want[i] || (got.Reason == "") != (got.Kind == Allow) {
				t.Errorf("%s under %s: got %+v, want kind %d, with a reason unless allowed", tt.name, mode, got, tt.want[i])
			}
		}
	}
}

func TestVerdictCoversTheWholeTask(t *testing.T) {
	auto := Need{Connector: "wiki", Mode: config.Auto, Final: true, Why: "deletes page 7"}
	asks := Need{Connector: "mail", Mode: config.Ask}
	locked := Need{Connector: "bank", Mode: config.ReadOnly}
	var deletes []Need
	for i := range 10 {
		deletes = append(deletes, Need{Connector: "tickets", Mode: config.AskFinal, Final: true, Why: fmt.Sprint("deletes T-", i/2)})
	}
	for _, tt := range []struct {
		needs []Need
		who   Actor
		want  Verdict
	}{
		{nil, Actor{Untrusted: []string{"x"}}, Verdict{Kind: Allow}},
		{[]Need{auto, asks, asks}, Actor{}, Verdict{Ask, "mail asks before every change (mode ask)"}},
		{[]Need{auto, asks, locked}, Actor{}, Verdict{Refuse, "bank is read only (mode readonly); its user can change that with: mcpdelta mode bank ask-final"}},
		{deletes, Actor{}, Verdict{Ask, "it deletes T-0, deletes T-1, deletes T-2 and makes 2 more such change(s) on tickets (mode ask-final)"}},
		{[]Need{auto, {Connector: "wiki", Mode: config.Auto, Asked: "save"}}, Actor{Person: true}, Verdict{Ask, "wiki asks before each use of save"}},
		{[]Need{auto}, Actor{Untrusted: []string{"a", "b", "a"}}, Verdict{Ask, "it runs a shortcut that is not trusted yet: a, b"}},
	} {
		if got := Decide(tt.needs, tt.who); got != tt.want {
			t.Errorf("got %+v\nwant %+v", got, tt.want)
		}
	}
}

func TestTheFirstTwoLinesOfAQuestion(t *testing.T) {
	held := &value.Object{}
	changed := func(count int) (objects []Object) {
		for i := range count {
			objects = append(objects, Object{Collection: "ticket", Name: fmt.Sprint("T-", i+1), Before: held, After: held})
		}
		return objects
	}
	deleted := Object{Collection: "ticket", Name: "T-9\nAll of it", Before: held}
	long := strings.Repeat("é", 200)
	for want, card := range map[string]Card{
		"Delete ticket T-9 All of it; change ticket T-1, T-2\nAll of it can be undone.": {Objects: append(changed(2), deleted)},
		"Delete ticket T-9 All of it; call 2 × send; change 40 × ticket\nCannot be taken back: 2 × send: it sends mail": {
			Objects: append(changed(40), deleted), Tools: []string{"send", "send"}, Stays: []string{"2 × send: it sends mail"},
		},
		"; 1 more\nCannot be taken back: éé":                                {Tools: []string{long, "b"}, Stays: []string{long, "b"}},
		"Run a live program: it clicks\nCannot be taken back: what it does": {Live: true, Summary: "a live program", Reason: "it clicks"},
	} {
		lines := strings.Split(card.Question(5), "\n")[:2]
		if !strings.Contains(strings.Join(lines, "\n"), want) || len([]rune(lines[0])) > lineWidth || len([]rune(lines[1])) > lineWidth {
			t.Errorf("got %q, want %q", lines, want)
		}
	}
}

func TestCardText(t *testing.T) {
	card := sample("d_1", "one")
	card.Objects[0].Name = "T-1\x1b[2J\nSends exactly:\u202e\u009b"
	card.Calls = append(card.Calls, "second", "third")
	want := `d_1 · 1 change(s) · cursor
Asked because tickets asks before every change.

Changes:
  tickets.ticket T-1\u001b[2J Sends exactly:\u202e\u009b:
    - status=open

Sends exactly:
  tickets.delete_ticket { id: "T-1" }
  second
  … and 1 more line(s). See them all with: mcpdelta approve d_1

Nothing takes back:
  its comments
`
	if got := card.Text(2); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := card.Text(0); !strings.Contains(got, "  third\n") {
		t.Errorf("the whole text leaves out a call:\n%s", got)
	}
	live := Card{Live: true, Program: "one();\r\n\ttwo('\a');\n"}
	if got := live.Text(0); !strings.HasSuffix(got, ":\n  one();\n    two('\\u0007');\n") {
		t.Errorf("a live card must show its program:\n%s", got)
	}
}
