package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// realCatalogs returns the tool lists of real servers by name. They are not part
// of the project, so whatever needs them is skipped where they are absent.
func realCatalogs(tb testing.TB) map[string][]byte {
	tb.Helper()
	paths, _ := filepath.Glob("../../../shared/catalogs/*.json")
	if len(paths) == 0 {
		tb.Skip("the catalogs of real servers are not beside the project")
	}
	lists := map[string][]byte{}
	for _, path := range paths {
		raw, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		lists[strings.TrimSuffix(filepath.Base(path), ".json")] = raw
	}
	return lists
}

func inferAll(tb testing.TB, lists map[string][]byte) []Named {
	tb.Helper()
	var all []Named
	for name, raw := range lists {
		tools, err := ParseTools(raw)
		if err != nil {
			tb.Fatal(err)
		}
		c, err := Infer(tools, Corrections{})
		if err != nil {
			tb.Fatal(err)
		}
		all = append(all, Named{Name: name, Catalog: c})
	}
	return all
}

func BenchmarkInfer(b *testing.B) {
	lists := realCatalogs(b)
	for b.Loop() {
		inferAll(b, lists)
	}
}

func BenchmarkOverview(b *testing.B) {
	all := inferAll(b, realCatalogs(b))
	for b.Loop() {
		Overview(all, 2000, 10_000)
	}
}
