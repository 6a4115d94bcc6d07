package report

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/family/record"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestManyChangesAreGroupedWithTheValuesTheyShare(t *testing.T) {
	tools := testkit.Catalog(t, "get_note(id)", "create_note(title)", "delete_note(id)", "add_comment(note_id, body)",
		"update_note(id, title?, state?: open|done, tags?: string[], password?)")
	const before = `{"title":"a","state":"open","tags":["x"],"password":"old-secret","comments":[]}`
	for _, c := range []struct{ change, want string }{
		{`{"title":"b"}`, `4 note(s) changed (title="b"): 1, 2, 3, 4`},
		{`{"title":"b$"}`, `4 note(s) changed (title): 1, 2, 3, 4`},
		{`{"title":null}`, `4 note(s) changed (title cleared): 1, 2, 3, 4`},
		{`{"title":"` + strings.Repeat("b", briefValue) + `"}`, `4 note(s) changed (title): 1, 2, 3, 4`},
		{`{"state":"done","tags":["y"]}`, `4 note(s) changed (state=done, tags -"x" +"y"): 1, 2, 3, 4`},
		{`{"comments":[{"body":"$"}]}`, `4 note(s) changed (comments +1): 1, 2, 3, 4`},
		{`{"password":"new-secret"}`, `4 note(s) changed (password="` + value.Hidden + `"): 1, 2, 3, 4`},
	} {
		var records []apply.Record
		for i := range 4 {
			id := fmt.Sprint(i + 1)
			r := apply.Record{Ref: resource.Ref{Connector: "c", Collection: "note", ID: value.Of("id", id)}, Before: value.MustParse(before).(*value.Object)}
			r.Made = r.Before.Copy()
			for name, v := range value.MustParse(strings.ReplaceAll(c.change, "$", id)).(*value.Object).All() {
				r.Made.Set(name, v)
			}
			records = append(records, r)
		}
		w := Writer{Sources: resource.Sources{"c": {Catalog: tools, Families: resource.Bind(resource.Binding{Catalog: tools}, record.Family{})}}, Secrets: value.NewSecrets()}
		got := w.text()
		if w.changes(got, &apply.Outcome{Plan: &plan.Plan{Pending: value.NewPending()}, Records: records}); got.String() != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.change, got, c.want)
		}
	}
}

func TestASharedFolderIsNamedOnce(t *testing.T) {
	root := t.TempDir()
	at := func(name string) string { return filepath.Join(root, name) }
	for want, names := range map[string][]string{
		" in " + at("docs") + "[a.md b.md]":                                  {at("docs/a.md"), at("docs/b.md")},
		" in " + root + filepath.FromSlash("[docs/a.md docs-old/a.md docs]"): {at("docs/a.md"), at("docs-old/a.md"), at("docs")},
		"[acme/shop/1 acme/shop/2]":                                          {"acme/shop/1", "acme/shop/2"},
		"[/a /b]":                                                            {"/a", "/b"},
	} {
		if in, within := sharedFolder(names); in+fmt.Sprint(within) != want {
			t.Errorf("got %s%v, want %s", in, within, want)
		}
	}
}
