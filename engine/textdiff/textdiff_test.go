package textdiff

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestLinesHoldsBothSides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.Map(rapid.IntRange(0, rapid.SampledFrom([]int{2, 50, 5000}).Draw(t, "variety")), func(n int) string { return fmt.Sprint(n) })
		size := rapid.SampledFrom([]int{0, 5, diffAtOnce / 2}).Draw(t, "size")
		before, after := rapid.SliceOfN(line, size, -1).Draw(t, "before"), rapid.SliceOfN(line, size, -1).Draw(t, "after")
		var gotBefore, gotAfter []string
		for _, line := range Lines(before, after) {
			if line[0] != '+' {
				gotBefore = append(gotBefore, line[2:])
			}
			if line[0] != '-' {
				gotAfter = append(gotAfter, line[2:])
			}
		}
		if !slices.Equal(gotBefore, before) || !slices.Equal(gotAfter, after) {
			t.Fatalf("got %v and %v", gotBefore, gotAfter)
		}
	})
}

func TestUnifiedSaysWhereALineHasNoEnd(t *testing.T) {
	want := "--- a\n+++ b\n@@ -1,2 +1,2 @@\n one\n-two\n" + NoLineEnd + "\n+two\n"
	if got := Unified("a", "b", "one\ntwo", "one\ntwo\n"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
