package record

import (
	"fmt"
	"strings"
	"testing"

	"mcpdelta/engine/learned"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// BenchmarkGaps times the search for gaps, which every object that is read pays for.
func BenchmarkGaps(b *testing.B) {
	tools, memory := testkit.Catalog(b, noteTools...), learned.NewMemory("", "")
	note := value.AsObject(value.MustParse(fmt.Sprintf(
		`{"id":"n1","title":"Note number one","body":%q,"open":true,"n":7,"comments":3,"tags":["a","b"],"user":{"id":1,"admin":true,"roles":["x"],"n":4}}`,
		strings.Repeat("some words & more here ", 8))))
	for b.Loop() {
		if gaps := takeGaps(tools, memory, tools.Collections[0], note); gaps != nil {
			b.Fatal(gaps)
		}
	}
}
