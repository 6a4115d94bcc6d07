package catalog

import (
	"fmt"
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

// BenchmarkManyTools should take ten times as long for ten times the tools.
func BenchmarkManyTools(b *testing.B) {
	words := strings.Fields("acorn badge cabin daisy eagle fable gizmo hazel igloo jewel koala lemon maple nugget otter panda quilt robin salad tulip umbra viola wagon xenon yacht zebra anvil bison cedar delta ember flint")
	shapes := map[string]string{
		"flat": "list_Xs(): List.\nget_X(id!): Get.\ncreate_X(name!): Create.\nupdate_X(id! name): Update.\ndelete_X(id!): Delete.\n",
		"nested": "list_Xs(project_id!): List the Xs of a project. Gives a page.\nget_X(project_id! X_id!): Get one.\nupdate_X(project_id! X_id! name): Update it.\n" +
			"add_X_comment(project_id! X_id! body!): Add a comment.\nlist_X_comments(project_id! X_id!): List its comments.\n",
	}
	for shape, lines := range shapes {
		for _, n := range []int{500, 5000} {
			var text strings.Builder
			for i := range n / 5 {
				text.WriteString(strings.ReplaceAll(lines, "X", words[i/len(words)]+"_"+words[i%len(words)]))
			}
			tools := toolsOf(b, text.String())
			b.Run(fmt.Sprint(shape, n), func(b *testing.B) {
				for b.Loop() {
					if c, err := Infer(tools, Corrections{}); err != nil || len(c.Collections) != n/5 {
						b.Fatal(len(c.Collections), err)
					}
				}
			})
		}
	}
}

func BenchmarkOverview(b *testing.B) {
	all := inferAll(b, realCatalogs(b))
	for b.Loop() {
		Overview(all, 2000, 10_000)
	}
}
