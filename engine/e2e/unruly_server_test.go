package e2e

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// The habits that an unruly service may have.
const (
	flagsCuts    = "cuts long bodies, with a flag"
	marksCuts    = "cuts long bodies, with a marker"
	escapes      = "escapes bodies as HTML"
	listsShort   = "lists less than its total"
	mergesMaps   = "merges maps"
	wipesOmitted = "empties the fields that an update omits"
	dedupes      = "answers a create with the page that has that title"
	cascades     = "deletes a page's tasks with it"
	marksEdits   = "tags each page that is updated"
	mute         = "answers writes in words"
)

// The accidents that one of its writes, or its reads, may have.
const (
	refusal      = "refuses"
	politeNo     = "refuses in French, as a success"
	outage       = "answers 502"
	madeInOutage = "answers 502, and makes it"
	rateLimit    = "answers 429"
	oneBadRead   = "fails one read"
	noGets       = "fails every get"
)

// An unruly is a wiki of pages and their tasks.
type unruly struct {
	mu       sync.Mutex
	habits   []string
	accident string
	at       int // the write, or the read, that has the accident
	rows     map[string][]*value.Object
	// meanwhile, if set, runs before each call.
	meanwhile func(tool string)

	reads, writes, made int
	log                 []string
}

var unrulyTools = map[string]string{
	"list_pages": ``, "get_page": `id`, "delete_page": `id`, "create_page": `title body? tags? fields?`, "update_page": `id title? body? tags? fields?`,
	"list_tasks": ``, "get_task": `id`, "delete_task": `id`, "create_task": `title page_id?`, "update_task": `id title? page_id?`,
	"send_email": `to text`,
}

func newUnruly(habits ...string) *unruly {
	u := &unruly{habits: habits, rows: map[string][]*value.Object{}}
	for i, body := range []string{"Short.", strings.Repeat("A long line of text. ", 12) + "The end.", "It's Tom & Jerry <3", "Another short one."} {
		id := fmt.Sprint("p", i+1)
		u.rows["page"] = append(u.rows["page"], value.Of("id", id, "title", "Page "+id, "body", body, "tags", []any{"old"}, "fields", value.Of("owner", "ana", "team", "web")))
		u.rows["task"] = append(u.rows["task"], value.Of("id", fmt.Sprint("t", i+1), "title", "Task of "+id, "page_id", id))
	}
	return u
}

// serve adds it to a home as the connector c.
func (u *unruly) serve(t *testing.T, home *testkit.Home) {
	t.Helper()
	server := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	for name, params := range unrulyTools {
		properties, required := &value.Object{}, []any{}
		for param := range strings.FieldsSeq(params) {
			param, optional := strings.CutSuffix(param, "?")
			schema := map[string]*value.Object{"tags": value.Of("type", "array", "items", value.Of("type", "string")), "fields": value.Of("type", "object")}[param]
			if schema == nil {
				schema = value.Of("type", "string")
			}
			if properties.Set(param, schema); !optional {
				required = append(required, param)
			}
		}
		schema := value.Of("type", "object", "properties", properties, "required", required)
		server.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			args, _ := value.ParseObject(req.Params.Arguments)
			text, err := u.call(name, args)
			if err != nil {
				text = err.Error()
			}
			return &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
	}
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(site.Close)
	home.OK("add", "c", "--url", site.URL)
}

func (u *unruly) has(habit string) bool { return slices.Contains(u.habits, habit) }

func (u *unruly) call(tool string, args *value.Object) (string, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.meanwhile != nil {
		u.meanwhile(tool)
	}
	verb, table, _ := strings.Cut(strings.TrimSuffix(tool, "s"), "_")
	if verb == "list" || verb == "get" {
		if u.reads++; u.accident == oneBadRead && u.reads == u.at || u.accident == noGets && verb == "get" {
			return "", errors.New("503 Service Unavailable")
		}
		return u.read(verb, table, args)
	}
	u.log = append(u.log, tool+" "+value.Literal(args))
	if u.writes++; u.writes == u.at {
		switch u.accident {
		case refusal:
			return "", errors.New("403 Forbidden")
		case politeNo:
			return "Modification impossible : la page est verrouillée", nil
		case rateLimit:
			return "", errors.New("429 Too Many Requests. Retry after 1 second.")
		case madeInOutage:
			_, _ = u.write(verb, table, args)
			fallthrough
		case outage:
			return "", errors.New("502 Bad Gateway")
		}
	}
	return u.write(verb, table, args)
}

func (u *unruly) find(table, field string, v any) int {
	return slices.IndexFunc(u.rows[table], func(row *value.Object) bool { return row.Get(field) == v })
}

func (u *unruly) read(verb, table string, args *value.Object) (string, error) {
	if verb == "get" {
		if at := u.find(table, "id", args.Get("id")); at >= 0 {
			return u.show(u.rows[table][at]).String(), nil
		}
		return "", errors.New("404 Not Found")
	}
	list := []any{}
	for i, row := range u.rows[table] {
		if i < 3 || !u.has(listsShort) {
			list = append(list, u.show(row))
		}
	}
	return value.Of("total", len(u.rows[table]), "results", list).String(), nil
}

func (u *unruly) show(row *value.Object) *value.Object {
	row = row.Clone()
	switch body := row.Str("body"); {
	case u.has(flagsCuts) && len(body) > 100:
		row.Set("body", body[:100])
		row.Set("bodyTruncated", true)
	case u.has(marksCuts) && len(body) > 100:
		row.Set("body", body[:100]+" [truncated]")
	case u.has(escapes) && body != "":
		row.Set("body", html.EscapeString(body))
	}
	return row
}

func (u *unruly) write(verb, table string, args *value.Object) (string, error) {
	at := u.find(table, "id", args.Get("id"))
	switch {
	case verb == "send":
		return "Sent", nil
	case verb == "create":
		if at = u.find(table, "title", args.Get("title")); at < 0 || !u.has(dedupes) {
			u.made++
			row := args.Clone()
			row.Set("id", fmt.Sprint(table[:1], 100+u.made))
			at, u.rows[table] = len(u.rows[table]), append(u.rows[table], row)
		}
	case at < 0:
		return "", errors.New("404 Not Found")
	case verb == "delete":
		u.rows[table] = slices.Delete(u.rows[table], at, at+1)
		u.rows["task"] = slices.DeleteFunc(u.rows["task"], func(task *value.Object) bool { return u.has(cascades) && task.Get("page_id") == args.Get("id") })
		return "Deleted", nil
	default:
		u.update(u.rows[table][at], args)
	}
	if u.has(mute) {
		return "Saved " + u.rows[table][at].Str("id"), nil
	}
	return u.show(u.rows[table][at]).String(), nil
}

func (u *unruly) update(row, args *value.Object) {
	for _, name := range []string{"tags", "fields"} {
		if u.has(wipesOmitted) && !args.Has(name) {
			row.Delete(name)
		}
	}
	if u.has(marksEdits) && !args.Has("tags") && row.Has("tags") {
		row.Set("tags", []any{"edited"})
	}
	for name, v := range args.Clone().All() {
		if name != "fields" || !u.has(mergesMaps) || !row.Has(name) {
			row.Set(name, v)
			continue
		}
		for key, member := range value.AsObject(v).All() {
			if row.Obj(name).Set(key, member); member == nil {
				row.Obj(name).Delete(key)
			}
		}
	}
}

// holds returns a line for each thing that it holds. A task names its page by title, as keys do not come back.
func (u *unruly) holds() (lines []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, page := range u.rows["page"] {
		members := []string{}
		for name, v := range page.Obj("fields").All() {
			members = append(members, fmt.Sprint(name, "=", v))
		}
		slices.Sort(members)
		lines = append(lines, fmt.Sprintf("%s: %q %v %v", page.Str("title"), page.Str("body"), page.List("tags"), members))
	}
	for _, task := range u.rows["task"] {
		line := task.Str("title")
		if at := u.find("page", "id", task.Get("page_id")); at >= 0 {
			line += ", in " + u.rows["page"][at].Str("title")
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

// change changes it while nothing else does.
func (u *unruly) change(change func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	change()
}
