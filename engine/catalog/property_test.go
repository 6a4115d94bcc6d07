package catalog

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdelta/engine/value"
)

// randomTools draws tools from the words that inference goes by, in any mix.
func randomTools(t *rapid.T) string {
	pick := func(words string) string { return rapid.SampledFrom(strings.Fields(words)).Draw(t, "word") }
	args := func(types string) string {
		var list []string
		for range rapid.IntRange(0, 4).Draw(t, "arguments") {
			list = append(list, pick(`id ids name new_name new _ note_id task task_id taskIds tags tag body updates items tasks owner
				path content version page limit position action sha message withNotes state`)+strings.Trim(pick(types), ".")+strings.Trim(pick("! ! ."), "."))
		}
		return strings.Join(list, " ")
	}
	var lines []string
	for range rapid.IntRange(1, 9).Draw(t, "tools") {
		verb := pick("get get list list create add update set write delete remove move reorder rename close reopen manage")
		words := []string{verb, pick("task task tasks task_note task_notes note task_tags tag_to_task settings . task_note_tag")}
		if rapid.Bool().Draw(t, "noun first") {
			slices.Reverse(words)
		}
		const plain = ". . . . :number :boolean :[string] :object :get|delete|all"
		inner := strings.ReplaceAll(args(plain), " ", ",")
		lines = append(lines, strings.Join(words, "_")+"("+strings.ReplaceAll(args(plain+" :{"+inner+"} :[{"+inner+"}]"), ",", " ")+")")
	}
	return strings.Join(lines, "\n")
}

// Whatever the tools are, the package's promises hold.
func TestEveryOpIsFullyBound(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" { // the same cases each time, unless others are asked for
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, func(rt *rapid.T) {
		text := randomTools(rt)
		rt.Log(text)
		n := Named{Name: "x", Catalog: inferred(t, text)}
		for _, col := range n.Catalog.Collections {
			if len(col.Key) == 0 || col.Get == nil && (col.List == nil || col.List.Needs != nil) {
				rt.Fatalf("%s has no key, or cannot be read", col.Name)
			}
			checkBound(rt, n.Catalog, []*Collection{col})
		}
		if Declare(n) == "" || n.Catalog.Inspect(nil) == "" {
			rt.Fatal("nothing is declared")
		}
		again, err := Infer(n.Catalog.Tools, corrections(n.Catalog.Report().String()))
		if err != nil || !value.Equal(again.Report(), n.Catalog.Report()) {
			rt.Fatalf("its own report changes it: %v", err)
		}
	})
}

// checkBound checks the last of a path of collections, from the top one down to some lines.
func checkBound(t *rapid.T, c *Catalog, path []*Collection) {
	col := path[len(path)-1]
	if names := namesOf(col.Parts()); len(appendNew(nil, names...)) < len(names) {
		t.Fatalf("%s has the parts %v", col.Name, names)
	}
	for _, op := range col.ops() {
		if c.IsRead(op.Tool, op.Fixed) != (op == col.List || op == col.Get) {
			t.Fatalf("%s has the wrong effect for its role", op.Tool)
		}
		given := slices.Concat(op.Fixed.Keys(), op.Needs, op.Batch)
		for _, arg := range op.Args {
			given = append(given, arg.Path...)
			if arg.InItem && op.Batch == nil || arg.From == FromID && path[arg.Level].PartNamed(arg.Name) == nil {
				t.Fatalf("%s takes %s from nowhere", op.Tool, sketchArg(arg))
			}
		}
		for _, name := range c.Tool(op.Tool).Input.Required() {
			if !slices.Contains(given, name) {
				t.Fatalf("nothing gives %s its %s", op.Tool, name)
			}
		}
	}
	for _, lines := range col.Lines {
		checkBound(t, c, append(slices.Clip(path), lines))
	}
}
