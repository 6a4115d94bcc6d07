package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// lossyNotes adds a connector whose list cuts each body, and whose get cuts those past 60 bytes. It returns the bodies by id.
func lossyNotes(t *testing.T, home *testkit.Home) *sync.Map {
	t.Helper()
	return notesShownAs(t, home, func(id, body string, listed bool) *value.Object {
		most := map[bool]int{true: 20, false: 60}[listed]
		return value.Of("id", id, "body", body[:min(len(body), most)], "bodyTruncated", len(body) > most)
	})
}

func notesShownAs(t *testing.T, home *testkit.Home, show func(id, body string, listed bool) *value.Object) *sync.Map {
	t.Helper()
	bodies := &sync.Map{}
	ids := []string{"long", "medium", "short"}
	for i, body := range []string{strings.Repeat("0123456789 ", 9), "A body that only the list cuts short", "precious"} {
		bodies.Store(ids[i], body)
	}
	shown := func(id string, listed bool) *value.Object {
		held, _ := bodies.Load(id)
		return show(id, value.Text(held), listed)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	for name, properties := range map[string]string{"list_notes": ``, "get_note": `"id":{"type":"string"}`, "update_note": `"id":{"type":"string"},"body":{"type":"string"}`} {
		schema := value.MustParse(`{"type":"object","properties":{` + properties + `}}`).(*value.Object)
		if name != "list_notes" {
			schema.Set("required", []any{"id"})
		}
		server.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			args, err := value.ParseObject(req.Params.Arguments)
			if args.Has("body") {
				bodies.Store(args.Str("id"), args.Str("body"))
			}
			var answer any = shown(args.Str("id"), false)
			if name == "list_notes" {
				answer = []any{shown(ids[0], true), shown(ids[1], true), shown(ids[2], true)}
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: value.Text(answer)}}}, err
		})
	}
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(site.Close)
	home.OK("add", "c", "--url", site.URL)
	return bodies
}

func TestWhatWasReadInPartReachesNoOtherObject(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	bodies := lossyNotes(t, home)
	for _, code := range []string{
		`(await c.note.get("short")).body = (await c.note.get("long")).body`,
		`(await c.note.get("short")).body += "\n" + (await c.note.all())[1].body`,
		`await c.update_note({ id: "short", body: "See: " + (await c.get_note({ id: "long" })).body })`,
		`const cut = (await c.note.all())[1].body; await c.note.get("medium"); (await c.note.get("short")).body = cut`,
	} {
		result := home.Run("run", "--yes", "-e", code)
		testkit.Contains(t, result.Stdout+result.Stderr, "« body » of", "which was read in part")
		if held, _ := bodies.Load("short"); held != "precious" {
			t.Fatalf("%s stored %q", code, held)
		}
	}
	home.OK("run", "-e", `await c.note.all(); (await c.note.get("short")).body = (await c.note.get("medium")).body + "!"`)
	if held, _ := bodies.Load("short"); held != "A body that only the list cuts short!" {
		t.Errorf("a copy of what the get gave whole stored %q", held)
	}
}

func TestWhatADocumentShowedInPartReachesNoOtherObject(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	bodies := lossyNotes(t, home)
	home.Set("c", "mode", "auto", "documents", []string{"note"})
	ai := home.Serve()
	cut := strings.Repeat("0123456789 ", 9)[:60]
	testkit.Contains(t, ai.OK("read", "refs", []string{"long"}), cut)
	for _, answer := range []testkit.Answer{
		ai.Call("write", "edits", []any{value.Of("ref", "short", "old", "precious", "new", value.Literal(cut))}),
		ai.Call("write", "replace", []any{value.Of("find", "precious", "with", "See: "+cut, "in", "short")}),
		ai.Call("op", "tool", "update_note", "args", value.Of("id", "short", "body", cut)),
	} {
		testkit.Contains(t, answer.Text, "« body » of c.note long, which was read in part")
		if held, _ := bodies.Load("short"); held != "precious" {
			t.Fatalf("it stored %q", held)
		}
	}
	ai.OK("write", "edits", []any{value.Of("ref", "short", "old", "precious", "new", "dear")})
	if held, _ := bodies.Load("short"); held != "dear" {
		t.Errorf("an edit of its own stored %q", held)
	}
}

func TestACallMadeFromAnOutdatedReadOverwritesNothing(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	var edited atomic.Bool
	bodies := notesShownAs(t, home, func(id, body string, _ bool) *value.Object {
		if id == "medium" {
			edited.Store(true)
		} else if edited.Load() {
			body += ", and theirs"
		}
		return value.Of("id", id, "body", body)
	})
	for _, read := range []string{`c.get_note({ id: "short" })`, `c.note.get("short")`} {
		edited.Store(false)
		result := home.Run("run", "--yes", "-e", `const { body } = await `+read+`; await c.get_note({ id: "medium" }); await c.update_note({ id: "short", body: body + "!" })`)
		testkit.Contains(t, result.Stderr, "« body » is made from a read that does not show what it holds now")
		if held, _ := bodies.Load("short"); held != "precious" {
			t.Errorf("after %s it holds %q", read, held)
		}
	}
}

func TestAPreviewInAListIsNotCopied(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	bodies := notesShownAs(t, home, func(id, body string, listed bool) *value.Object {
		if listed {
			body = body[:min(len(body), 50)]
		}
		return value.Of("id", id, "body", body)
	})
	const copies = `const [long, , short] = await c.note.all(); short.body = long.body`
	testkit.Contains(t, home.Run("run", "--yes", "-e", copies).Stderr, "which was read in part")
	whole := strings.Repeat("01234", 10)
	bodies.Store("long", whole)
	home.OK("run", "-e", copies)
	if held, _ := bodies.Load("short"); held != whole {
		t.Errorf("a copy of a text that was whole stored %q", held)
	}
}

func TestACutTextThatAModelPastesIntoALaterProgramIsNotStored(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	const cut = "The start of a long text... [truncated]"
	bodies := notesShownAs(t, home, func(id, body string, _ bool) *value.Object {
		return value.Of("id", id, "body", map[bool]string{true: cut, false: body}[id == "long"])
	})
	ai, _ := agreeable(home)
	ai.OK("delta", "code", `return await c.get_note({ id: "long" })`)
	testkit.Contains(t, ai.Call("delta", "code", `(await c.note.get("short")).body = "`+cut+`"`).Text, "which was read in part")
	if held, _ := bodies.Load("short"); held != "precious" {
		t.Errorf("it stored %q", held)
	}
}

func TestALongRunOfCallsAsTheyAreSeesAColleaguesEdit(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	var edited atomic.Bool
	bodies := notesShownAs(t, home, func(id, body string, _ bool) *value.Object {
		if body == "0" {
			edited.Store(true)
		} else if id == "short" && edited.Load() {
			body += ", and theirs"
		}
		return value.Of("id", id, "body", body)
	})
	result := home.Run("run", "--yes", "-e", `const { body } = await c.get_note({ id: "short" })
		for (let i = 0; i < 9; i++) await c.update_note({ id: "long", body: String(i) })
		await c.update_note({ id: "short", body: body + "!" })`)
	testkit.Contains(t, result.Stderr, "changed while the task was running")
	if held, _ := bodies.Load("short"); held != "precious" {
		t.Errorf("it holds %q", held)
	}
}
