package record

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

var (
	tracker = []string{
		"get_ticket(id)", "create_ticket(title, labels?: string[], parent_id?)", "delete_ticket(id)", "add_comment(ticket, body)", "send_mail(to)",
		`update_ticket(id, title?, status?: open|closed, labels?: string[], assignee?, parent_id?, custom?: {"type":["object";"null"]})`,
	}
	entity = `{"type":"object";"properties":{"name":{"type":"string"};"kind":{"type":"string"}};"required":["name";"kind"]}`
	graph  = []string{"list_entities()", "create_entities(entities: " + entity + "[])", "delete_entities(entityNames: string[])"}
	steps  = []string{"get_case(id)", "update_case(id, title?)", "add_step(case_id, text)", "delete_step(case_id, step_id: number)"}
)

const ticket = `{"id":"T-1","title":"Login","status":"open","labels":["a","b"],"created":"May","comments":[{"body":"old","by":"ana"}]}`

func object(text string) *value.Object {
	if text == "" {
		return nil
	}
	return value.MustParse(text).(*value.Object)
}

// with returns base with the members of patch; "-" removes one.
func with(base, patch string) *value.Object {
	o := object(base)
	for name, v := range object(patch).All() {
		if o.Set(name, v); v == "-" {
			o.Delete(name)
		}
	}
	return o
}

// A bench builds an intent on the first collection of some tools.
type bench struct {
	*plan.Intent
	world plan.World
}

func newBench(t *testing.T, tools ...string) *bench {
	t.Helper()
	world := plan.World{
		Sources: resource.Sources{"c": sourceOf(testkit.Catalog(t, tools...), nil)},
		Current: map[string]*value.Object{}, Gaps: map[string]resource.Gaps{}, Explained: map[int]*plan.Explained{},
	}
	return &bench{&plan.Intent{Pending: "00000000000000"}, world}
}

func (b *bench) edit(base, edited, current *value.Object) *plan.Edit {
	c := b.world.Sources["c"].Catalog.Collections[0]
	e := &plan.Edit{Ref: resource.Ref{Connector: "c", Collection: c.Name, ID: plan.Pick(base, []string{c.Key[0].Name})}, Base: base, Edited: edited}
	if b.Add(c, e); !b.Pending.In(e.ID) {
		if _, read := b.world.Current[e.Key()]; !read {
			b.world.Current[e.Key()], b.world.Gaps[e.Key()] = current, takeGaps(b.world.Sources["c"].Catalog, b.world.Sources["c"].Memory, c, current)
		}
	}
	return e
}

func (b *bench) direct(tool, args string) *plan.Direct {
	d := &plan.Direct{Connector: "c", Tool: tool, Args: object(strings.ReplaceAll(args, "{{", "{{"+string(b.Pending)+":")), Slot: b.NewSlot()}
	b.Steps = append(b.Steps, plan.Step{Direct: d})
	fp, _ := b.world.Sources["c"].Reader().Explain(context.Background(), tool, d.Args, resource.Footprint{Pending: b.Pending})
	b.world.Explained[d.Slot] = &plan.Explained{Footprint: fp}
	return d
}

// want fails unless the plan is exactly these problems or, with none, these
// calls. A call that is final ends in " !", and one that stays in " ∞".
func (b *bench) want(t *testing.T, want ...string) *plan.Plan {
	t.Helper()
	p := plan.Make(b.Intent, b.world)
	var got []string
	for _, problem := range p.Problems {
		got = append(got, problem.Error())
	}
	for _, call := range p.Calls {
		line := call.Tool + " " + strings.ReplaceAll(value.Literal(call.Args), string(b.Pending)+":", "")
		if call.Final {
			line += " !"
		}
		if call.Undo.Stays() {
			line += " ∞"
		}
		if len(p.Problems) == 0 {
			got = append(got, line)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return p
}

func TestOnlyWhatTheProgramChangedIsSent(t *testing.T) {
	const again = " → run it again, on the object as it is now"
	for name, c := range map[string]struct {
		edited, current string
		want            []string
	}{
		"nothing":               {`{}`, `{"title":"Theirs"}`, nil},
		"another field":         {`{"status":"closed"}`, `{"title":"Theirs"}`, []string{`update_ticket { id: "T-1", status: "closed" }`}},
		"the same change":       {`{"status":"closed"}`, `{"status":"closed"}`, nil},
		"the same field":        {`{"title":"Mine"}`, `{"title":"Theirs"}`, []string{`c.ticket T-1: « title » was changed by someone else, and is now "Theirs"` + again}},
		"another item":          {`{"labels":["b","mine"]}`, `{"labels":["a","b","theirs"]}`, []string{`update_ticket { id: "T-1", labels: ["b", "theirs", "mine"] }`}},
		"the same item":         {`{"labels":["A","b"]}`, `{"labels":["aa","b"]}`, []string{`c.ticket T-1: « labels » was changed by someone else, and is now ["aa", "b"]` + again}},
		"another member":        {`{"custom":{"x":1}}`, `{"custom":{"y":2}}`, []string{`update_ticket { id: "T-1", custom: { y: 2, x: 1 } }`}},
		"another line":          {`{"comments":[{"body":"old","by":"ana"},{"body":"new"}]}`, `{"comments":[{"body":"old","by":"ana"},{"body":"theirs"}]}`, []string{`add_comment { ticket: "T-1", body: "new" } ∞`}},
		"lines left out":        {`{"comments":"-"}`, `{}`, nil},
		"a list cleared":        {`{"labels":"-"}`, `{}`, []string{`update_ticket { id: "T-1", labels: [] }`}},
		"a field that is unset": {`{"assignee":"bo"}`, `{}`, []string{`update_ticket { id: "T-1", assignee: "bo" } ∞`}},
		"no way to clear":       {`{"title":null}`, `{}`, []string{`c.ticket T-1: « title » can't be cleared → set it to a value, or to ""`}},
		"every problem at once": {`{"id":"T-2","created":"June","labls":["x"],"status":"done","comments":[{"body":"old","by":"ana"},{"bdy":"x"},"hi"]}`, `{}`, []string{
			`c.ticket T-1: « id » identifies the ticket, and can't be changed to "T-2"`,
			`c.ticket T-1: « created » is read-only → what can be changed: title, labels, parent_id, status, assignee, custom, comments`,
			`c.ticket T-1: no field « labls » → did you mean labels?`,
			`c.ticket T-1 new comment: « bdy » is not a field of a new comment → did you mean body?`,
			`c.ticket T-1: a comment is an object, not "hi" → write { body }`,
			`c.ticket T-1: « status » can't be "done" → must be "open" | "closed", not "done"`,
		}},
		"a posted comment": {`{"comments":[{"body":"new","by":"ana"}]}`, `{}`, []string{`c.ticket T-1: the connector has no tool to change a comment once it is added → add a new one instead`}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, tracker...)
			b.edit(object(ticket), with(ticket, c.edited), with(ticket, c.current))
			b.want(t, c.want...)
		})
	}
}

func TestOrder(t *testing.T) {
	b := newBench(t, tracker...)
	b.edit(with(ticket, `{"id":"T-9"}`), nil, with(ticket, `{"id":"T-9"}`))
	child := b.edit(object(ticket), with(ticket, `{"comments":[{"body":"old","by":"ana"},{"body":"hi"}]}`), object(ticket))
	parent := b.edit(nil, object(`{"title":"New","status":"closed","comments":[{"body":"first"}]}`), nil)
	child.Edited.Set("title", "see "+parent.ID.Str("id"))
	b.want(t,
		`create_ticket { title: "New" }`,
		`update_ticket { id: "T-1", title: "see {{1/id}}" }`,
		`update_ticket { id: "{{1/id}}", status: "closed" }`,
		`add_comment { ticket: "{{1/id}}", body: "first" }`,
		`add_comment { ticket: "T-1", body: "hi" } ∞`,
		`delete_ticket { id: "T-9" } !`)
}

func TestNothingMovesAcrossACallMadeAsItIs(t *testing.T) {
	b := newBench(t, tracker...)
	b.edit(with(ticket, `{"id":"T-9"}`), nil, with(ticket, `{"id":"T-9"}`))
	b.direct("send_mail", `{"to":"ana"}`)
	b.edit(object(ticket), with(ticket, `{"status":"closed"}`), object(ticket))
	b.want(t, `delete_ticket { id: "T-9" } !`, `send_mail { to: "ana" } ! ∞`, `update_ticket { id: "T-1", status: "closed" }`)
}

func TestACallMadeAsItIsIsSnapshotted(t *testing.T) {
	b := newBench(t, tracker...)
	b.world.Current[resource.Ref{Connector: "c", Collection: "ticket", ID: value.Of("id", "T-1")}.Key()] = object(ticket)
	b.direct("update_ticket", `{"id":"T-1","status":"closed"}`)
	b.direct("create_ticket", `{"title":"New"}`)
	b.direct("add_comment", `{"ticket":"{{2/id}}","body":"hi"}`)
	p := b.want(t, `update_ticket { id: "T-1", status: "closed" }`, `create_ticket { title: "New" }`, `add_comment { ticket: "{{2/id}}", body: "hi" }`)
	if len(p.Changes) != 2 || p.Changes[0].Before.Str("status") != "open" || len(p.Changes[1].After.List("comments")) != 1 {
		t.Errorf("changes: %+v", p.Changes)
	}
}

func TestAnArgumentThatNoFieldStandsForIsNotClaimedAsReversible(t *testing.T) {
	b := newBench(t, "get_note(id)", "update_note(id, title?, dry_run?: boolean)")
	b.world.Current[resource.Ref{Connector: "c", Collection: "note", ID: value.Of("id", "1")}.Key()] = object(`{"id":"1","title":"a"}`)
	b.direct("update_note", `{"id":"1","title":"b"}`)
	b.direct("update_note", `{"id":"1","title":"c","dry_run":false}`)
	b.want(t, `update_note { id: "1", title: "b" }`, `update_note { id: "1", title: "c", dry_run: false } ∞`)
}

func TestAPlaceholderThatCannotBeFilledIsAProblem(t *testing.T) {
	b := newBench(t, tracker...)
	first, second := b.edit(nil, object(`{"title":"a"}`), nil), b.edit(nil, object(`{"title":"b"}`), nil)
	first.Edited.Set("parent_id", second.ID.Get("id"))
	second.Edited.Set("parent_id", first.ID.Get("id"))
	b.want(t, "c.ticket (new): it uses the result of a write that is not made before it → create that first, or await world.commit() in between")

	b = newBench(t, tracker...)
	b.direct("send_mail", `{"to":"{{1/id"}`)
	b.want(t, "c.send_mail: "+value.ErrMangled.Error()+" → use it whole, or await world.commit() first to get the real value")
}

func TestABatchToolCarriesManyChanges(t *testing.T) {
	b := newBench(t, graph...)
	for _, name := range []string{"a", "b"} {
		old := value.Of("name", name+"0", "kind", "k")
		b.edit(old, nil, old)
		b.edit(nil, value.Of("name", name, "kind", "k"), nil)
	}
	b.want(t, `create_entities { entities: [{ name: "a", kind: "k" }, { name: "b", kind: "k" }] }`, `delete_entities { entityNames: ["a0", "b0"] } !`)
}

func TestAChosenKey(t *testing.T) {
	old, changed := value.Of("name", "a", "kind", "k"), value.Of("name", "a", "kind", "other")
	b := newBench(t, graph...)
	b.edit(nil, changed, old)
	b.want(t, "c.entity a: it already exists → get it and change it instead")

	b = newBench(t, graph...)
	b.edit(old, changed, old)
	b.want(t, "c.entity a: « kind » can only be set on a new entity → the connector has no tool to change it")

	b = newBench(t, graph...)
	b.edit(old, nil, old)
	b.edit(nil, changed, nil)
	calls := []string{`delete_entities { entityNames: ["a"] } !`, `create_entities { entities: [{ name: "a", kind: "other" }] }`}
	p := b.want(t, calls...)

	b.Intent = plan.Revert([]plan.Past{{Ref: p.Changes[0].Ref, Before: old, Made: changed, Replaced: p.Changes[0].Replaced}}, nil, b.world.Sources)
	b.world.Current[p.Changes[0].Key()] = changed
	b.want(t, calls[0], strings.Replace(calls[1], "other", "k", 1))
}

func TestAnUpsertOnAnExistingKeyIsAnUpdate(t *testing.T) {
	b := newBench(t, "read_file(path)", "write_file(path, content)")
	b.edit(nil, value.Of("path", "a", "content", "new"), value.Of("path", "a", "content", "old"))
	b.edit(nil, value.Of("path", "b", "content", ""), nil)
	if p := b.want(t, `write_file { path: "a", content: "new" }`, `write_file { path: "b", content: "" } ∞`); p.Changes[0].Before.Str("content") != "old" {
		t.Errorf("before: %s", p.Changes[0].Before)
	}
}

func TestAnUpdateTakesWhatItNeedsFromCurrent(t *testing.T) {
	const page = `{"id":"1","title":"T","body":"B","archived":false,"version":{"number":3}}`
	b := newBench(t, "get_page(id)", `update_page(id, title, body?, version: number, archived?: {"type":"boolean";"default":true})`)
	b.edit(object(page), with(page, `{"body":"new"}`), with(page, `{"title":"Theirs","version":{"number":4}}`))
	b.want(t, `update_page { id: "1", version: 4, title: "Theirs", body: "new", archived: false }`)
}

func TestFieldsWithToolsOfTheirOwn(t *testing.T) {
	const issue = `{"id":"1","title":"T","status":"todo","archived":false}`
	b := newBench(t, "get_issue(id)", "update_issue(id, title?)", "set_issue_status(id, status)", "archive_issue(id)", "unarchive_issue(id)")
	b.edit(object(issue), with(issue, `{"title":"U","status":"done","archived":true}`), object(issue))
	b.want(t, `update_issue { id: "1", title: "U" }`, `set_issue_status { id: "1", status: "done" }`, `archive_issue { id: "1" }`)
}

func TestMovingALine(t *testing.T) {
	lines := func(ids ...int) *value.Object {
		var list []any
		for _, id := range ids {
			list = append(list, value.Of("step_id", id, "text", fmt.Sprint("s", id), "sort", id*10))
		}
		return value.Of("id", "1", "steps", list)
	}
	for tool, want := range map[string]string{
		"reorder_steps(case_id, step_ids: number[])":                                   `reorder_steps { case_id: "1", step_ids: [2, 3, 4, 1] }`,
		`move_step(case_id, step_id: number, position: {"type":"number";"minimum":0})`: `move_step { case_id: "1", step_id: 1, position: 3 }`,
		"update_step(case_id, step_id: number, text?, sort?: number)":                  `update_step { case_id: "1", step_id: 1, sort: 41 }`,
		"update_step(case_id, step_id: number, text?)":                                 "c.case 1: the connector has no tool to reorder steps → keep them in their order",
	} {
		b := newBench(t, append(steps, tool)...)
		b.edit(lines(1, 2, 3, 4), lines(2, 3, 4, 1), lines(1, 2, 3, 4))
		b.want(t, want)
	}
}

func TestAReferenceFollowsAnObjectThatComesBackUnderANewKey(t *testing.T) {
	b := newBench(t, "get_project(id)", "create_project(name)", "delete_project(id)", "get_task(id)", "create_task(title, project_id)", "delete_task(id)")
	b.Intent = plan.Revert([]plan.Past{
		{Ref: resource.Ref{Connector: "c", Collection: "project", ID: value.Of("id", "p1")}, Before: object(`{"id":"p1","name":"P"}`)},
		{Ref: resource.Ref{Connector: "c", Collection: "task", ID: value.Of("id", "t1")}, Before: object(`{"id":"t1","title":"T","project_id":"p1"}`)},
	}, nil, b.world.Sources)
	b.want(t, `create_project { name: "P" }`, `create_task { title: "T", project_id: "{{1/id}}" }`)
}

func TestNumberedObjectsAreDeletedHighestFirst(t *testing.T) {
	b := newBench(t, "get_row(index: number)", "delete_row(index: number)")
	for _, index := range []int{0, 2, 1} {
		b.edit(value.Of("index", index), nil, value.Of("index", index))
	}
	b.want(t, "delete_row { index: 2 } ! ∞", "delete_row { index: 1 } ! ∞", "delete_row { index: 0 } ! ∞")
}

func TestWhatTheServiceAddsInsideAFieldIsNoTypo(t *testing.T) {
	const event = `{"id":"1","attendees":[{"email":"a","response":"yes"}]}`
	for added, want := range map[string]string{
		`{"email":"b"}`: `update_event { id: "1", attendees: [{ email: "a", response: "yes" }, { email: "b" }] }`,
		`{"emial":"b"}`: `c.event 1: « attendees » can't be`,
	} {
		b := newBench(t, "get_event(id)", `update_event(id, attendees?: {"type":"object";"properties":{"email":{"type":"string"}}}[])`)
		b.edit(object(event), object(strings.Replace(event, "}]", "},"+added+"]", 1)), object(event))
		p := plan.Make(b.Intent, b.world)
		if got := fmt.Sprint(p.Problems); len(p.Calls) > 0 && p.Calls[0].Tool+" "+value.Literal(p.Calls[0].Args) != want || len(p.Calls) == 0 && !strings.Contains(got, want) {
			t.Errorf("%s: problems %s, calls %v", added, got, p.Calls)
		}
	}
}

func TestAnOptionalScopeGoesWithTheObject(t *testing.T) {
	b := newBench(t, "list_events(calendarId?)", "get_event(id, calendarId?)", "create_event(title, calendarId?)", "update_event(id, title?, calendarId?)", "delete_event(id, calendarId?)")
	ref, event := resource.Ref{Connector: "c", Collection: "event", ID: value.Of("calendarId", "work", "id", "1")}, value.Of("id", "1", "title", "a")
	b.world.Current[ref.Key()] = event
	b.Steps = append(b.Steps, plan.Step{Edit: &plan.Edit{Ref: ref, Base: event, Edited: value.Of("id", "1", "title", "b")}})
	b.direct("create_event", `{"title":"c","calendarId":"work"}`)
	p := b.want(t, `update_event { id: "1", title: "b", calendarId: "work" }`, `create_event { title: "c", calendarId: "work" }`)
	if got := p.Changes[1].ID.Str("calendarId"); got != "work" {
		t.Errorf("the new event is in the calendar %q", got)
	}
}

func TestWhatWasNotSeenWholeIsNotOverwritten(t *testing.T) {
	const hook = `{"id":"1","note":"A long one... [truncated]","password":"********","tags":["a"]}`
	for edited, want := range map[string]string{
		`{"note":"The long one... [truncated]"}`: "c.hook 1: « note » is read masked or cut short, and sending that back would overwrite the real value → give it its whole value, or call the tool as it is",
		`{"password":"new"}`:                     `update_hook { id: "1", password: "new" } ∞`,
		`{"tags":["b"]}`:                         "c.hook 1: the list leaves out « tags », so setting it would overwrite what the program has not seen → take the object from .get()",
	} {
		b := newBench(t, "get_hook(id)", "update_hook(id, note?, password?, tags?: string[])")
		listed := with(hook, `{"tags":"-"}`)
		b.edit(listed, with(listed.String(), edited), object(hook)).Partial = true
		b.want(t, want)
	}
}

func TestSettle(t *testing.T) {
	c := testkit.Catalog(t, tracker...).Collections[0]
	expected := with(ticket, `{"title":"#FF0000","labels":["a","b","c"],"assignee":"bo"}`)
	for result, want := range map[string]string{
		`{"title":"#FF0000","labels":["c","b","a"],"assignee":"bo","created":"June"}`: "",
		`{"title":"ff0000","labels":["a","b","c"]}`:                                   "tidied unseen",
		`{"labels":["a","b","c","theirs"],"assignee":"chen"}`:                         "missing differs differs",
	} {
		settled := plan.Judge{}.Settle(c, object(ticket), expected, with(ticket, result))
		var got []string
		for _, f := range settled.Findings {
			got = append(got, string(f.Verdict))
		}
		if strings.Join(got, " ") != want || slices.Contains(settled.Made.List("labels"), "theirs") || settled.Made.Get("assignee") == "chen" {
			t.Errorf("%s: %v, made %s", result, settled.Findings, settled.Made)
		}
	}
}

func TestAMapIsSentWholeUnlessItsUpdateMerges(t *testing.T) {
	for about, want := range map[string]string{
		"":                                  `{ a: 1, b: 3 }`,
		"Merged into the settings":          `{ b: 3 }`,
		"Replaces them; it is not merged":   `{ a: 1, b: 3 }`,
		"Partial updates are not supported": `{ a: 1, b: 3 }`,
	} {
		arg := catalog.Arg{From: catalog.FromField, Name: "settings"}
		tool := testkit.Catalog(t, `update_flag(id, settings: {"type":"object";"description":"`+about+`"})`).Tools[0]
		arg.Schema = tool.Input.Prop("settings")
		got := patched(tool, &catalog.Op{Args: []catalog.Arg{arg}}, value.Of("settings", value.Of("a", 1, "b", 3)), value.Of("settings", value.Of("a", 1, "b", 2)))
		if text := value.Literal(got.Get("settings")); text != want {
			t.Errorf("%q: sends %s, want %s", about, text, want)
		}
	}
}

func TestAnIssuesIndexIsNotAPlace(t *testing.T) {
	b := newBench(t, "get_issue(index: number)", "create_issue(title)", "update_issue(index: number, title?)", "delete_issue(index: number)")
	first, second := value.Of("index", 1, "title", "a"), value.Of("index", 2, "title", "b")
	b.edit(first, nil, first)
	b.edit(second, value.Of("index", 2, "title", "c"), second)
	b.want(t, `update_issue { index: 2, title: "c" }`, "delete_issue { index: 1 } !")
}
