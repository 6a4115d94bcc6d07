package document

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// seeded runs a property on the same cases each time, unless -rapid.seed asks for others.
func seeded(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("7"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

var anyText = rapid.OneOf(rapid.String(), rapid.Custom(func(t *rapid.T) string {
	pieces := strings.Split("\"|'|\\|,|:|: |//|=|/|*|(|[|{|#| |\n|\r|\t|\u00a0|\u2028|\uFEFF|```|if|new|null|yes|5|-1.0|1e3|step|click|a|é|😀|\xed\xa0\x80", "|")
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 3).Draw(t, "pieces"), "")
}))

func anyValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, 7-2*depth).Draw(t, "kind") {
	case 0, 1, 2:
		return anyText.Draw(t, "text")
	case 3:
		return value.MustParse(rapid.SampledFrom([]string{"null", "true", "false", "0", "-1.50", "1E+400", "9007199254740993", "[]", "{}"}).Draw(t, "scalar"))
	case 4:
		return value.Of(anyText.Draw(t, "key"), anyValue(t, depth+1))
	}
	list := make([]any, rapid.IntRange(1, 3).Draw(t, "items"))
	for i := range list {
		list[i] = anyValue(t, depth+1)
	}
	return list
}

// anyObject draws an object whose values need not fit their schemas, as real answers do not.
func anyObject(t *rapid.T, f *form, id int) *value.Object {
	obj := value.Of("id", id, "seen", id)
	for _, s := range f.slots {
		switch pick := rapid.IntRange(0, 3).Draw(t, s.name); {
		case s.isKey:
			obj.Set(s.name, anyText.Draw(t, "name")+value.Text(value.Int(id)))
		case pick < 2 && len(s.words) > 0:
			obj.Set(s.name, rapid.SampledFrom(s.words).Draw(t, "word"))
		case pick < 3:
			obj.Set(s.name, anyValue(t, 0))
		}
	}
	for _, sub := range f.lines {
		lines := []any{}
		for i := range rapid.IntRange(0, 3).Draw(t, "lines") {
			lines = append(lines, anyObject(t, sub, i+1))
		}
		obj.Set(sub.c.Field, lines)
	}
	return obj
}

// shown strips an object to what its text must carry.
func shown(f *form, obj *value.Object) *value.Object {
	out := &value.Object{}
	for _, s := range f.slots {
		if v := obj.Get(s.name); !f.hides(s, v) {
			out.Set(s.name, v)
		}
	}
	for _, sub := range f.lines {
		for _, line := range sub.in(obj) {
			out.Set(sub.c.Field, append(out.List(sub.c.Field), shown(sub, line)))
		}
	}
	return out
}

func TestWhatWasRenderedReadsBack(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		readsBack(t, rapid.SampledFrom([]func() *catalog.Collection{caseKind, looseKind, ticketKind}).Draw(t, "kind")())
	})
}

func TestEveryKindOfTheRealCatalogsReadsBack(t *testing.T) {
	files, _ := filepath.Glob(testkit.Path("..", "shared", "catalogs", "*.json")) // the pattern is valid
	if len(files) == 0 {
		t.Skip("../shared/catalogs is absent")
	}
	var kinds []*catalog.Collection
	for _, file := range files {
		raw, err := os.ReadFile(file)
		testkit.Must(t, err)
		tools, err := catalog.ParseTools(raw)
		testkit.Must(t, err)
		inferred, err := catalog.Infer(tools, catalog.Corrections{})
		testkit.Must(t, err)
		kinds = append(kinds, inferred.Collections...)
	}
	for _, c := range kinds {
		if !strings.HasPrefix(Guide(c), c.Name+" <") {
			t.Errorf("the guide to %s reads:\n%s", c.Name, Guide(c))
		}
	}
	seeded(t, func(t *rapid.T) {
		first := rapid.IntRange(0, len(kinds)-1).Draw(t, "first kind")
		for i := range 10 {
			readsBack(t, kinds[(first+i*len(kinds)/10)%len(kinds)])
		}
	})
}

func readsBack(t *rapid.T, c *catalog.Collection) {
	f, id := formOf(c), &value.Object{}
	for _, part := range c.Parts() {
		if id.Set(part.Name, value.Int(7)); part.Schema.Allows("string") {
			id.Set(part.Name, anyText.Draw(t, "part"))
		}
	}
	obj := anyObject(t, f, 0)
	text := Render(c, id, obj)
	if outcome := Faithful(c, id, obj); outcome.Edited.String() != obj.String() {
		t.Fatalf("%s\n%v\n got %s\nwant %s", text, outcome.Problems, outcome.Edited, obj)
	}
	// The text alone must carry each value: the object is not there to fall back on.
	docs, _ := Parse([]*catalog.Collection{c}, text)
	if got, want := shown(f, docs[0].root), shown(f, obj); !value.Equal(got, want) || !value.Equal(docs[0].ID, id) {
		t.Fatalf("%s\n got %s %s\nwant %s %s", text, docs[0].ID, got, id, want)
	}
}

func TestChangesShowEveryDifferenceSafely(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		c := caseKind()
		before, after := anyObject(t, formOf(c), 0), anyObject(t, formOf(c), 0)
		changes := Changes(c, loginID, before, after)
		if len(changes) == 0 && Render(c, loginID, before) != Render(c, loginID, after) || len(Changes(c, loginID, before, before)) > 0 {
			t.Fatalf("%s\n%s", before, after)
		}
		if text := strings.Join(changes, " "); strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
			t.Fatalf("%q", text)
		}
	})
}

func TestUntouchedLinesKeepTheirIDs(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		type line struct {
			text string
			id   int // 0 once it is touched
		}
		var lines []line
		for i := range rapid.IntRange(1, 40).Draw(t, "lines") {
			lines = append(lines, line{value.Text(value.Int(i)), i + 2})
		}
		text := func() string {
			var values []string
			for _, l := range lines {
				values = append(values, l.text)
			}
			return flat(values)
		}
		outcome, _ := read(caseKind(), text(), nil)
		base := numbered(outcome.Edited)
		for n := range rapid.IntRange(1, 8).Draw(t, "edits") {
			at, fresh := rapid.IntRange(0, len(lines)-1).Draw(t, "at"), line{text: "new" + value.Text(value.Int(n))}
			switch how := rapid.IntRange(0, 3).Draw(t, "how"); {
			case how == 0:
				lines[at] = fresh
			case how == 1 && len(lines) > 1:
				lines = slices.Delete(lines, at, at+1)
			case how == 2:
				moved := lines[at]
				lines = slices.Delete(lines, at, at+1)
				lines = slices.Insert(lines, rapid.IntRange(0, len(lines)).Draw(t, "to"), moved)
			default:
				lines = slices.Insert(lines, at, fresh)
			}
		}
		outcome, problems := read(caseKind(), text(), base)
		if problems != "" || Render(caseKind(), value.Of("folder", "F", "testcase", "T"), outcome.Edited) != text() {
			t.Fatalf("%s\n%s", problems, outcome.Edited)
		}
		actions, _ := value.At(outcome.Edited, "steps", "0", "actions")
		seen := map[any]bool{}
		for i, action := range actions.([]any) {
			id := action.(*value.Object).Get("id")
			if lines[i].id > 0 && id != value.Int(lines[i].id) || id != nil && seen[id] {
				t.Fatalf("line %d has the id %v, want %d", i, id, lines[i].id)
			}
			seen[id] = true
		}
	})
}

// FuzzParse checks that no text panics, and that whatever a text makes of an
// object can itself be written and read back.
func FuzzParse(f *testing.F) {
	f.Add(loginText)
	f.Add("testcase 0/0:\x80")
	f.Add("```\r\ntestcase \"a b\"/c status=WORKING: \"t\"\r\n\tlabels=[a, 'b'] countries=(null)\nstep: s\n\ttype 1 \"\\u00e9\" \"any thing\"={\"a\":[1]} // r\n```")
	c := caseKind()
	f.Fuzz(func(t *testing.T, text string) {
		docs, _ := Parse([]*catalog.Collection{c}, text)
		for _, doc := range docs {
			for _, base := range []*value.Object{nil, login()} {
				edited := doc.Onto(base).Edited
				if edited == nil || !doc.HasKey() {
					continue
				}
				Changes(c, doc.ID, base, edited)
				if again := Faithful(c, doc.ID, edited); !value.Equal(again.Edited, edited) {
					t.Fatalf("%v\n got %s\nwant %s", again.Problems, again.Edited, edited)
				}
			}
		}
	})
}
