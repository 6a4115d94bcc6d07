package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A scriptLine is a step, an action or a control in a model of a test case.
type scriptLine struct {
	tag     string // is in its text, and in no other line's
	options string
	lines   []*scriptLine
	id      any // what the connector calls it; nil once it has been touched
}

type scribe struct {
	*rand.Rand
	made int
}

func (s *scribe) line(depth int) *scriptLine {
	s.made++
	l := &scriptLine{tag: fmt.Sprint("t", s.made)}
	s.restyle(l, depth)
	for range s.IntN(3 - depth) {
		l.lines = append(l.lines, s.line(depth+1))
	}
	return l
}

func (s *scribe) restyle(l *scriptLine, depth int) {
	options := []string{"", ` if never`, ` if ifStringEqual "" "b, \"c\""`, ` libraryStep=yes`}
	if depth > 0 {
		options = append(options[:3], ` "5"`, ` "" "x\ny"`, ` fatal=no waitAfter=7`, ` // é: "why"`)
	}
	l.options, l.id = options[s.IntN(len(options))], nil
}

// change makes one random change somewhere under parent.
func (s *scribe) change(parent *scriptLine, depth int) {
	n := len(parent.lines)
	at := s.IntN(max(n, 1))
	switch how := s.IntN(8); {
	case n == 0 || how == 0:
		parent.lines = slices.Insert(parent.lines, s.IntN(n+1), s.line(depth))
	case how == 1:
		parent.lines = slices.Delete(parent.lines, at, at+1)
	case how == 2:
		moved := parent.lines[at]
		parent.lines = slices.Insert(slices.Delete(parent.lines, at, at+1), s.IntN(n), moved)
	case how == 3 || depth == 2:
		s.restyle(parent.lines[at], depth)
	default:
		s.change(parent.lines[at], depth+1)
	}
}

func (l *scriptLine) text(depth int) (text string) {
	for _, line := range l.lines {
		text += fmt.Sprintf([]string{"step%[2]s: %[1]s\n", "  type %q%s\n", "    verifyStringEqual %q%s\n"}[depth], line.tag, line.options) + line.text(depth+1)
	}
	return text
}

// compare checks that untouched lines under untouched lines have kept their ids, and notes them all.
func (l *scriptLine) compare(t *testing.T, stored *value.Object, depth int, check bool) {
	for i, line := range l.lines {
		kind := []string{"step", "action", "control"}[depth]
		held := stored.List(kind + "s")[i].(*value.Object)
		untouched := check && line.id != nil
		if untouched && line.id != held.Get(kind+"Id") {
			t.Errorf("the %s %s had the id %v, and now has %v", kind, line.tag, line.id, held.Get(kind+"Id"))
		}
		line.id = held.Get(kind + "Id")
		line.compare(t, held, depth+1, untouched)
	}
}

// MCPDELTA_TEST_ROUNDS plays more rounds.
func TestDocumentsRandomEdits(t *testing.T) {
	t.Parallel()
	rounds, err := strconv.Atoi(os.Getenv("MCPDELTA_TEST_ROUNDS"))
	if err != nil {
		rounds = 8
	}
	for name, hidden := range map[string]string{"reorder": "", "move or sort": "step_reorder step_action_reorder step_action_control_reorder step_action_control_move"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tools := strings.Fields(hidden)
			for i := range tools {
				tools[i] = "testlab_testcase_" + tools[i]
			}
			d := openDesk(t, "testlab", nil, "disabledTools", tools)
			for seed := range uint64(rounds) {
				playRound(d, seed)
			}
		})
	}
}

func playRound(d desk, seed uint64) {
	s, model, ref := &scribe{Rand: rand.New(rand.NewPCG(seed, 7))}, &scriptLine{}, fmt.Sprint("Folder/R-", seed)
	write := func() (text, answer string) {
		text = "testcase " + ref + ": Random\n  application=A status=STANDBY priority=3\n" + model.text(0)
		answer = d.OK("write", "docs", []string{text})
		d.wantText(ref, text)
		testcases := d.State().List("testcases")
		model.compare(d.t, testcases[len(testcases)-1].(*value.Object), 0, true)
		return text, answer
	}
	for range 1 + s.IntN(4) {
		model.lines = append(model.lines, s.line(0))
	}
	before, _ := write()
	for range 1 + s.IntN(6) {
		s.change(model, 0)
	}
	if after, answer := write(); after != before {
		testkit.Contains(d.t, answer, "as written ✓")
		testkit.Contains(d.t, d.OK("undo", "id", testkit.TaskID(d.t, answer)), "read back ✓")
		d.wantText(ref, before)
	}
	d.OK("write", "delete", []string{ref})
}
