package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// The console blocks of the page are one transcript. In an answer, … stands for any text.
func TestDocumentsManual(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(testkit.Path("docs", "documents.md"))
	testkit.Must(t, err)
	var transcript string
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(strings.ReplaceAll(string(page), "\r\n", "\n"), -1) {
		transcript += block[1]
	}
	steps := regexp.MustCompile(`(?m)^([$>]) (\S+) (.*)\n((?:[^$>].*\n)*)`).FindAllStringSubmatch(transcript, -1)
	if len(steps) == 0 {
		t.Fatal("the page has no example")
	}
	h := testkit.NewHome(t)
	var session *testkit.Session
	for _, step := range steps {
		var got string
		if step[1] == "$" {
			args := strings.Fields(step[3])
			if i := slices.Index(args, "mcpdelta"); i >= 0 {
				args[i] = testkit.Binary(t)
			}
			got, session = h.OK(args...), nil
		} else {
			if session == nil {
				session = h.Serve()
			}
			var pairs []any
			for name, v := range value.MustParse(step[3]).(*value.Object).All() {
				pairs = append(pairs, name, v)
			}
			got = session.Call(step[2], pairs...).Text
		}
		want := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(step[4])), "…", ".*") + "$"
		if !regexp.MustCompile(want).MatchString(strings.TrimSpace(got)) {
			t.Errorf("%s %s\ngave:\n%s\nthe page says:\n%s", step[2], step[3], got, step[4])
		}
	}
}
