package catalog

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"mcpdelta/engine/demo"
)

var update = flag.Bool("update", false, "rewrite the expected collections under testdata")

// TestPatterns infers each small catalog in testdata/patterns.txtar, and compares
// every binding with what stands under its tools.
func TestPatterns(t *testing.T) {
	path := filepath.Join("testdata", "patterns.txtar")
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			tools, want, _ := strings.Cut(string(file.Data), "=>\n")
			got := sketch(catalogOf(t, tools).Collections, "") + "\n"
			if archive.Files[i].Data = []byte(tools + "=>\n" + got); got != want && !*update {
				t.Errorf("got:\n%swant:\n%s", got, want)
			}
		})
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// catalogOf infers tools in the notation of toolsOf, a tool list as JSON, or those of "demo NAME".
func catalogOf(t testing.TB, text string) *Catalog {
	t.Helper()
	raw := []byte(text)
	if name, ok := strings.CutPrefix(strings.TrimSpace(text), "demo "); ok {
		server, err := demo.New(name, demo.Options{})
		if err != nil {
			t.Fatal(err)
		}
		raw = server.Tools()
	} else if raw[0] != '[' {
		return inferred(t, text)
	}
	return inferAll(t, map[string][]byte{"": raw})[0].Catalog
}
