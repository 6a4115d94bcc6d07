package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

// shared runs most tests, which also shows that one child serves program after program.
var shared Runner

func TestMain(m *testing.M) {
	RunIfChild()
	if os.Getenv(asParent) != "" {
		actAsParent()
	}
	code := m.Run()
	shared.Close()
	os.Exit(code)
}

const pending = value.Pending("31415926535897")

var outlines = []Outline{
	{
		Name: "tickets", Code: "tickets", Collections: []string{"ticket", "search"}, Helpers: []string{"goto"},
		Tools: []string{"get_ticket", "update_ticket", "create_ticket", "echo", "fail", "stop", "search", "API-get.x", "jira_get_issue"},
	},
	{Name: "my wiki", Code: "my_wiki", Tools: []string{"echo"}},
	{Name: "bare", Code: "bare"},
	{Name: "Math", Code: "Math", Tools: []string{"echo"}},
	{Name: "crypto-prices", Code: "crypto_prices", Unmet: true},
	{Name: "late", Code: "late", Unmet: true},
}

var errRefused = errors.New("tickets.fail: the service said no")

// A fakeHost holds a few tickets, and writes down what it is asked.
type fakeHost struct {
	tickets []*value.Object // the handle is the index plus one
	recipes map[string]string
	commit  *Reply
	// custom answers a request first, if it returns a reply.
	custom func(*Request) *Reply

	requests []*Request
	slots    int
}

func newHost() *fakeHost {
	return &fakeHost{tickets: []*value.Object{
		object(`{"id":"T-1","status":"open","labels":["a"],"comments":[{"id":"c1","body":"one"},{"id":"c2","body":"two"}]}`),
		object(`{"id":"T-2","status":"closed","labels":[],"comments":[]}`),
	}}
}

func object(text string) *value.Object { return value.MustParse(text).(*value.Object) }

func (h *fakeHost) Start(req *Request) func(context.Context) (*Reply, error) {
	h.requests = append(h.requests, req)
	reply, err := h.answer(req)
	return func(context.Context) (*Reply, error) { return reply, err }
}

func (h *fakeHost) answer(req *Request) (*Reply, error) {
	if h.custom != nil {
		if reply := h.custom(req); reply != nil {
			return reply, nil
		}
	}
	var first any
	if len(req.Args) > 0 {
		first = req.Args[0]
	}
	switch req.Kind {
	case Meet:
		if req.Connector != "late" {
			return nil, errors.New(req.Connector + " did not start")
		}
		return &Reply{Outline: Outline{Name: "late", Code: "late", Tools: []string{"echo"}}}, nil
	case All:
		reply := &Reply{}
		for i, t := range h.tickets {
			listed := t.Copy()
			listed.Delete("comments")
			reply.Objects = append(reply.Objects, Object{Handle: i + 1, Value: listed, Unread: []string{"comments"}})
		}
		return reply, nil
	case Get:
		for i, t := range h.tickets {
			if t.Get("id") == first || req.Handle == i+1 {
				return &Reply{Objects: []Object{{Handle: i + 1, Value: t}}}, nil
			}
		}
		return nil, fmt.Errorf("no ticket %s", value.Literal(first))
	case Create:
		h.slots++
		created := first.(*value.Object).Copy()
		created.Set("id", pending.Token(h.slots, "id"))
		created.Set("comments", []any{})
		return &Reply{Objects: []Object{{Handle: 100 + h.slots, Value: created, Slot: h.slots, Writable: []string{"title", "due"}}}}, nil
	case Commit:
		return h.commit, nil
	case Recipe:
		if source, ok := h.recipes[req.Name]; ok {
			return &Reply{Source: source, Value: first}, nil
		}
		return nil, errors.New("unknown recipe " + req.Name)
	case Tool, Helper:
		return h.tool(req.Name, first)
	default:
		return nil, nil
	}
}

func (h *fakeHost) tool(name string, args any) (*Reply, error) {
	switch name {
	case "fail":
		return nil, errRefused
	case "stop":
		return nil, &Stop{errRefused}
	case "get_ticket":
		return &Reply{Value: h.tickets[0]}, nil
	case "update_ticket", "create_ticket":
		h.slots++
		return &Reply{Slot: h.slots}, nil
	}
	return &Reply{Value: args}, nil
}

func (h *fakeHost) run(source string) (Result, error) { return h.runOn(&shared, source) }

func (h *fakeHost) runOn(r *Runner, source string) (Result, error) {
	return r.Run(context.Background(), Job{Source: source, Args: value.Of("id", "T-1"), Pending: pending, Connectors: outlines}, h)
}

// story tells a run on one line: its edits and the requests that may write, in order, then how it ended.
func (h *fakeHost) story(source string) string {
	result, err := h.run(source)
	var steps []string
	edits := func(edits []Edit) {
		for _, e := range edits {
			steps = append(steps, fmt.Sprintf("#%d %s", e.Handle, value.Literal(e.Value)))
		}
	}
	for _, req := range h.requests {
		edits(req.Edits)
		switch {
		case req.Kind == Commit:
			steps = append(steps, "commit")
		case req.Kind == Delete:
			steps = append(steps, fmt.Sprintf("delete #%d", req.Handle))
		case req.Kind == Create, strings.HasSuffix(req.Name, "ate_ticket"):
			steps = append(steps, req.Name+value.Literal(req.Args))
		}
	}
	edits(result.Edits)
	for _, tool := range result.ChangedCopies {
		steps = append(steps, "changed "+tool)
	}
	if result.HasValue {
		steps = append(steps, "= "+value.Literal(result.Value))
	}
	if err != nil {
		steps = append(steps, "! "+err.Error())
	}
	return strings.ReplaceAll(strings.Join(steps, "; "), string(pending)+":", "")
}

// A tale is a program and its story, in which … stands for any text.
type tale struct{ source, story string }

func check(t *testing.T, setUp func(*fakeHost), tales []tale) {
	t.Helper()
	for _, tale := range tales {
		h := newHost()
		if setUp != nil {
			setUp(h)
		}
		if got := h.story(tale.source); !matches(got, tale.story) {
			t.Errorf("%s\n got %s\nwant %s", tale.source, got, tale.story)
		}
	}
}

func matches(text, pattern string) bool {
	parts := strings.Split(pattern, "…")
	rest, ok := strings.CutPrefix(text, parts[0])
	for i, part := range parts[1:] {
		if i == len(parts)-2 {
			return ok && strings.HasSuffix(rest, part)
		}
		var found bool
		_, rest, found = strings.Cut(rest, part)
		ok = ok && found
	}
	return ok && rest == ""
}
