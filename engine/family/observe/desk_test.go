package observe

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/family/familytest"
	"mcpdelta/engine/family/record"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A desk is a service of cards. Each test gives it the tools and the habits of one kind of server.
type desk struct {
	cards []*value.Object
	next  int
	// habits answer a tool in their own way.
	habits map[string]func(args *value.Object) any
}

var deskTools = []string{"list_cards()", "get_card(id)", "create_card(title, tags?: string[])", "update_card(id, title?, tags?: string[], active?: boolean)", "delete_card(id)"}

func newDesk() *desk {
	d := &desk{habits: map[string]func(*value.Object) any{}}
	d.add(value.Of("title", "Design", "tags", []any{"ui"}, "active", true, "steps", []any{value.Of("id", "s1", "title", "Sketch")}))
	d.add(value.Of("title", "Build", "tags", []any{"dev"}, "active", true))
	return d
}

func (d *desk) add(fields *value.Object) *value.Object {
	d.next++
	card := fields.Clone()
	card.Set("id", fmt.Sprint("C-", d.next))
	d.cards = append(d.cards, card)
	return card
}

func (d *desk) card(id any) *value.Object {
	if at := slices.IndexFunc(d.cards, func(card *value.Object) bool { return card.Get("id") == id }); at >= 0 {
		return d.cards[at]
	}
	return nil
}

func (d *desk) call(tool string, args *value.Object) (any, error) {
	card := d.card(args.Get("id"))
	switch {
	case card == nil && strings.HasSuffix(tool, "_card") && args.Has("id"):
		return nil, errors.New("card not found")
	case d.habits[tool] != nil:
		return d.habits[tool](args), nil
	case tool == "list_cards":
		return listOf(d.cards), nil
	case tool == "create_card":
		card = d.add(args)
	case tool == "delete_card":
		d.cards = slices.DeleteFunc(d.cards, func(other *value.Object) bool { return other == card })
	case tool == "update_card":
		for name, v := range args.All() {
			card.Set(name, v)
		}
	}
	return card.Clone(), nil
}

// holds leaves out the ids, which a copy does not keep.
func (d *desk) holds() string {
	var all []string
	for _, card := range d.cards {
		var steps []string
		for _, step := range card.List("steps") {
			steps = append(steps, value.AsObject(step).Str("title"))
		}
		all = append(all, fmt.Sprint(card.Get("title"), card.List("tags"), card.Get("active") == true, card.Str("content"), steps))
	}
	slices.Sort(all)
	return fmt.Sprint(all)
}

func (d *desk) trial(t *testing.T, tools []string, calls ...familytest.Call) *familytest.Trial {
	return familytest.NewTrial(t, &familytest.Service{
		Families: []resource.Family{record.Family{}, Family{}}, Binding: resource.Binding{Catalog: testkit.Catalog(t, tools...)},
		Call: d.call, Holds: d.holds,
	}, calls)
}

// undoes makes a task and undoes it. It returns the first call's grade before it was sent.
func (d *desk) undoes(t *testing.T, tools []string, calls ...familytest.Call) resource.Reversibility {
	t.Helper()
	trial, before := d.trial(t, tools, calls...), d.holds()
	p := trial.Prepare()
	out := trial.Send(p)
	if out.Stopped != nil || d.holds() == before {
		t.Fatalf("it was not made: %v", out.Stopped)
	}
	trial.Send(trial.PrepareUndo(out))
	trial.Want(before, "after the undo")
	return p.Calls[0].Undo
}

func (d *desk) undoesExactly(t *testing.T, tools []string, calls ...familytest.Call) {
	t.Helper()
	if undo := d.undoes(t, tools, calls...); undo.Stays() {
		t.Errorf("it is graded %+v", undo)
	}
}

func with(tools ...string) []string {
	return slices.Concat(tools, deskTools) // of two tools with one name, the first counts
}

func listOf(cards []*value.Object) []any {
	list := []any{}
	for _, card := range cards {
		list = append(list, card.Clone())
	}
	return list
}
