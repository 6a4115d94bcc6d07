package document

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpdelta/engine/value"
)

// outline makes a test case from "a b(x y) c": steps, with their actions in brackets.
func outline(steps string) string {
	text, margin := "testcase F/T: t\n", ""
	for _, word := range strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(steps)) {
		switch {
		case word == "(":
			margin = indent
		case word == ")":
			margin = ""
		case margin == "":
			text += "step: " + word + "\n"
		default:
			value, option, _ := strings.Cut(word, "+")
			text += indent + `click "` + value + `" ` + option + "\n"
		}
	}
	return text
}

// numbered gives the lines of obj the ids 1, 2, 3… from the top.
func numbered(obj *value.Object) *value.Object {
	n := 0
	formOf(caseKind()).walk(obj, 0, func(_ *form, line *value.Object, _ int) {
		n++
		line.Set("id", value.Int(n))
	})
	return obj
}

func TestLiningUp(t *testing.T) {
	for _, test := range []struct{ name, old, new, ids string }{
		{"an edit", "a b c", "a B c", "1 2 3"},
		{"all edited", "a b c", "x y z", "1 2 3"},
		{"an insert", "a b", "a x b", "1 - 2"},
		{"a delete", "a b c", "a c", "1 3"},
		{"a move", "a b c d", "a c d b", "1 3 4 2"},
		{"a reversal", "a b c", "c b a", "3 2 1"},
		{"a move beside an edit", "a b c d", "d a B c", "4 1 2 3"},
		{"an insert beside an edit", "a login z", "a new logins z", "1 - 2 3"},
		{"a delete beside an edit", "a old login z", "a logins z", "1 3 4"},
		{"a delete and an insert apart", "a b c", "b c x", "2 3 -"},
		{"edits among repeats", "w w w w w w", "w x w w y w", "1 2 3 4 5 6"},
		{"an edit into a repeat", "a b a b", "a a a b", "1 2 3 4"},
		{"a repeat that moved", "w a b w c", "a b w c w", "2 3 4 5 1"},
		{"a copy", "a b", "a b a", "1 2 -"},
		{"twin steps told by their actions", "s(x) s(y)", "s(y)", "3 4"},
		{"a step moved and changed inside", "a(x y) b c", "b c a(x Y)", "4 5 1 2 3"},
		{"a step moved and renamed", "a(x y) b c", "b c A(x y)", "4 5 1 2 3"},
		{"an action moved and changed", "s(x y z)", "s(y z x+fatal=no)", "1 3 4 2"},
		{"an action in another step", "a(x y) b(z)", "a(x) b(z y)", "1 2 4 5 -"},
	} {
		edited := mustRead(t, caseKind(), outline(test.new), numbered(mustRead(t, caseKind(), outline(test.old), nil)))
		var ids []string
		formOf(caseKind()).walk(edited, 0, func(_ *form, line *value.Object, _ int) {
			ids = append(ids, strings.Replace(value.Text(line.Get("id")), "null", "-", 1))
		})
		if got := strings.Join(ids, " "); got != test.ids {
			t.Errorf("%s: %s → %s gives the ids %s, want %s", test.name, test.old, test.new, got, test.ids)
		}
	}
}

func TestAMoveToAnotherParentIsSaidToBeACopy(t *testing.T) {
	outcome, _ := read(caseKind(), outline("a(x) b(z y)"), numbered(mustRead(t, caseKind(), outline("a(x y) b(z)"), nil)))
	if want := `click "y" moves to another step: it is created there, with a new id, and deleted where it was`; strings.Join(outcome.Notes, "\n") != want {
		t.Errorf("notes: %q", outcome.Notes)
	}
}

// BenchmarkLiningUp reads a text of 2,000 lines and one of 20,000 against their
// objects, and reports the second's time and memory as multiples of the first's.
func BenchmarkLiningUp(b *testing.B) {
	words := func(n int, word func(i int) string) []string {
		list := make([]string, n)
		for i := range list {
			list[i] = word(i)
		}
		return list
	}
	old := func(i int) string { return fmt.Sprint("old", i) }
	for name, texts := range map[string]func(n int) (before, after []string){
		"different": func(n int) (_, _ []string) {
			return words(n, old), words(n, func(i int) string { return fmt.Sprint("new", i) })
		},
		"reversed": func(n int) (_, _ []string) {
			return words(n, old), words(n, func(i int) string { return old(n - 1 - i) })
		},
		"repeats": func(n int) (_, _ []string) {
			return words(n, func(i int) string { return old(i % 3) }), words(n+50, func(i int) string { return old(i * i % 5) })
		},
	} {
		b.Run(name, func(b *testing.B) {
			c := caseKind()
			measure := func(n, times int) func() (seconds, bytes float64) {
				before, after := texts(n)
				base, text := numbered(mustRead(b, c, flat(before), nil)), flat(after)
				return func() (_, _ float64) {
					var from, to runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&from)
					start := time.Now()
					for range times {
						mustRead(b, c, text, base)
					}
					took := time.Since(start)
					runtime.ReadMemStats(&to)
					return took.Seconds() / float64(times), float64(to.TotalAlloc-from.TotalAlloc) / float64(times)
				}
			}
			small, large := measure(2_000, 10), measure(20_000, 1)
			var times, memories, millis []float64
			for b.Loop() {
				smallTime, smallBytes := small()
				largeTime, largeBytes := large()
				times, memories, millis = append(times, largeTime/smallTime), append(memories, largeBytes/smallBytes), append(millis, largeTime*1000)
			}
			for unit, values := range map[string][]float64{"x-time": times, "x-memory": memories, "ms/20k-lines": millis} {
				slices.Sort(values)
				b.ReportMetric(values[len(values)/2], unit)
			}
		})
	}
}

func flat(values []string) string {
	return "testcase F/T: t\nstep: s\n  click \"" + strings.Join(values, "\"\n  click \"") + "\"\n"
}
