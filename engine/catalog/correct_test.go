package catalog

import (
	"encoding/json"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

const oddTools = `peek(ref!)
	everything(page:number)
	tweak(ref! colour)
	zap(ref!)
	annotate(ref! text!)
	list_tickets()
	get_ticket(id!)
	update_ticket(id! title)
	delete_ticket(id!)
	add_comment(ticket! body!)
	tabs(action:list|delete! id)`

func corrections(text string) Corrections {
	config := value.MustParse(text).(*value.Object)
	raw := func(key string) json.RawMessage {
		if v, ok := config.Lookup(key); ok {
			return value.Marshal(v)
		}
		return nil
	}
	return Corrections{Reads: raw("reads"), Writes: raw("writes"), Collections: raw("collections")}
}

func TestCorrections(t *testing.T) {
	c, err := Infer(toolsOf(t, oddTools), corrections(`{"reads":["peek","everything"], "writes":["list_tickets"], "collections":[
		{"name":"ticket", "delete":null, "lines":[{"name":"comments","add":null}]},
		{"name":"tab", "list":null},
		{"name":"gadget", "list":"everything", "get":"peek", "update":"tweak", "delete":"zap", "key":["ref"],
		 "lines":[{"name":"remarks","add":"annotate"}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	want := `ticket[][id] title=title
  get get_ticket @id
  update update_ticket @id title
gadget[][ref]
  list everything page=[page]/1
  get peek @ref
  update tweak @ref colour
  delete zap @ref
  remark[][]
    create annotate @ref text!
`
	if got := sketch(c.Collections, ""); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	if !c.IsRead("peek", nil) || c.IsRead("list_tickets", nil) || !c.Outward("zap", nil) {
		t.Error("the corrections did not reach reads and writes")
	}
}

func TestBadCorrections(t *testing.T) {
	for config, want := range map[string]string{
		`{"reads":"peek"}`:                                                            `reads: expected a list of tool names`,
		`{"reads":["peak"]}`:                                                          `reads: no tool "peak" → did you mean peek?`,
		`{"reads":["tabs#show"]}`:                                                     `there is tabs#list, tabs#delete`,
		`{"reads":["peek"],"writes":["peek"]}`:                                        `peek is under both reads and writes`,
		`{"collections":{"name":"x"}}`:                                                `expected a list`,
		`{"collections":[{"get":"peek"}]}`:                                            `needs a "name"`,
		`{"collections":[{"name":"tiket"}]}`:                                          `did you mean ticket?`,
		`{"collections":[{"name":"x","gte":"a"}]}`:                                    `x: unknown key "gte" → did you mean get?`,
		`{"collections":[{"name":"x","get":"peek"}]}`:                                 `x: get: peek is taken for a write → if it only reads, list it under "reads"`,
		`{"collections":[{"name":"x","update":"get_ticket"}]}`:                        `get_ticket is taken for a read`,
		`{"collections":[{"name":"x","list":"tabs"}]}`:                                `tabs has several actions`,
		`{"collections":[{"name":"x","delete":"delete_ticket"}]}`:                     `a collection needs a list or a get`,
		`{"collections":[{"name":"ticket","delete":"zap"}]}`:                          `ticket: zap cannot be used: it takes no id`,
		`{"collections":[{"name":"ticket","key":"id"}]}`:                              `key: expected a list of argument names`,
		`{"collections":[{"name":"ticket","key":[]}]}`:                                `a collection needs one`,
		`{"collections":[{"name":"ticket","scope":["desk"]}]}`:                        `ticket: none of its tools takes desk`,
		`{"collections":[{"name":"ticket","lines":[{"name":"n","add":"annotate"}]}]}`: `ticket: n: annotate cannot be used`,
	} {
		if _, err := Infer(toolsOf(t, oddTools), corrections(config)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", config, err, want)
		}
	}
}

func TestInspect(t *testing.T) {
	c := inferred(t, `list_notes(limit:number)
		create_note(title!)
		update_note(id! title)
		delete_note(id! token!)
		run_export()`)
	want := `5 tool(s): 1 read, 4 write · 1 collection(s)

note, by id
  list     list_notes (has a limit and no pages, so it cannot prove that it gave everything)
  create   create_note
  update   update_note
  fields   title
  note     delete_note is left as a plain tool: nothing can give its argument token

Reads, which run at once, even in a dry run:
  list_notes  its verb is list

Writes, which wait for the end of a task:
  create_note  its verb is create
  update_note  its verb is update
               undone
  delete_note  its verb is delete
  run_export   its verb is run
`
	if got := c.Inspect(map[string]string{"update_note": "undone"}); got != want {
		t.Errorf("got:\n%s", got)
	}
}
