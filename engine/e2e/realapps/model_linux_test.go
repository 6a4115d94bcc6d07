package realapps

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"mcpdelta/engine/value"
)

// A model stands in for every maker's API. It makes the calls that a test has
// lined up, one to a turn, keeps what the app gave back, and then says "done".
type model struct {
	url string

	mu      sync.Mutex
	script  []toolCall
	pending string   // the id of the call whose result is due
	results []string // of the script's calls so far
	first   string   // the first request of the conversation that offered tools
	serial  int
}

// A toolCall names a tool as its server does.
type toolCall struct {
	server, tool string
	args         *value.Object
	id           string
}

func newModel(t *testing.T) *model {
	m := &model{}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) lineUp(calls []toolCall) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.pending, m.results, m.first = calls, "", nil, ""
}

func (m *model) heard() (results []string, first string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.results, m.first
}

// next returns the call to make, or nil. A request with no tools is the app's own, as for a title.
func (m *model) next(request *value.Object) *toolCall {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(request.List("tools")) == 0 {
		return nil
	}
	if m.first == "" {
		m.first = request.String()
	}
	if m.pending != "" {
		m.results = append(m.results, lastResult(request))
		m.pending = ""
	}
	if len(m.script) == 0 {
		return nil
	}
	call := m.script[0]
	m.serial++
	call.id = fmt.Sprint("call_", m.serial)
	m.script, m.pending = m.script[1:], call.id
	return &call
}

// lastResult returns the texts of the last tool result in a request, in any of the APIs' forms.
func lastResult(v any) (text string) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			text = cmp.Or(lastResult(item), text)
		}
	case *value.Object:
		if v.Has("tool_use_id") || v.Has("tool_call_id") || v.Has("functionResponse") || v.Str("type") == "function_call_output" {
			value.Walk(v, func(leaf any) { text += value.Text(leaf) + "\n" })
			return text
		}
		for _, item := range v.All() {
			text = cmp.Or(lastResult(item), text)
		}
	}
	return text
}

// An event is a server-sent event's data. Its name is its type, if it has one.
type event = *value.Object

func (m *model) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	request, _ := value.ParseObject(body)
	var events []event
	switch path := req.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		events = messagesAPI(m.next(request))
	case strings.HasSuffix(path, "/responses"):
		events = responsesAPI(m.next(request))
	case strings.HasSuffix(path, "/chat/completions"):
		events = chatAPI(m.next(request), request)
	case strings.HasSuffix(path, ":streamGenerateContent"):
		events = geminiAPI(m.next(request))
	default:
		http.NotFound(w, req)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range events {
		if e.Has("type") {
			_, _ = fmt.Fprintf(w, "event: %s\n", e.Str("type"))
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", e)
	}
}

func messagesAPI(call *toolCall) []event {
	block, delta, stop := value.Of("type", "text", "text", ""), value.Of("type", "text_delta", "text", "done"), "end_turn"
	if call != nil {
		block = value.Of("type", "tool_use", "id", call.id, "name", "mcp__"+call.server+"__"+call.tool, "input", value.Of())
		delta, stop = value.Of("type", "input_json_delta", "partial_json", call.args.String()), "tool_use"
	}
	usage := value.Of("input_tokens", 1, "output_tokens", 1)
	return []event{
		value.Of("type", "message_start", "message", value.Of(
			"id", "msg_"+rand.Text(), "type", "message", "role", "assistant", "model", "scripted", "content", []any{}, "usage", usage)),
		value.Of("type", "content_block_start", "index", 0, "content_block", block),
		value.Of("type", "content_block_delta", "index", 0, "delta", delta),
		value.Of("type", "content_block_stop", "index", 0),
		value.Of("type", "message_delta", "delta", value.Of("stop_reason", stop), "usage", usage),
		value.Of("type", "message_stop"),
	}
}

func responsesAPI(call *toolCall) []event {
	item := value.Of("type", "message", "role", "assistant", "content", []any{value.Of("type", "output_text", "text", "done")})
	if call != nil {
		item = value.Of("type", "function_call", "call_id", call.id, "namespace", "mcp__"+call.server, "name", call.tool, "arguments", call.args.String())
	}
	response := value.Of("id", "resp_"+rand.Text())
	return []event{
		value.Of("type", "response.created", "response", response),
		value.Of("type", "response.output_item.done", "item", item),
		value.Of("type", "response.completed", "response", response),
	}
}

// chatAPI serves opencode, and Qwen Code, which has a tool to call a deferred tool with.
func chatAPI(call *toolCall, request *value.Object) []event {
	delta, stop := value.Of("role", "assistant", "content", "done"), "stop"
	if call != nil {
		name, args := call.server+"_"+call.tool, call.args
		if strings.Contains(value.Text(request.Get("tools")), `"name":"tool_call"`) {
			name, args = "tool_call", value.Of("name", "mcp__"+call.server+"__"+call.tool, "arguments", call.args)
		}
		function := value.Of("name", name, "arguments", args.String())
		delta = value.Of("role", "assistant", "tool_calls", []any{value.Of("index", 0, "id", call.id, "type", "function", "function", function)})
		stop = "tool_calls"
	}
	chunk := func(pairs ...any) event {
		return value.Of("id", "chat", "object", "chat.completion.chunk", "choices", []any{value.Of(append(pairs, "index", 0)...)})
	}
	return []event{chunk("delta", delta), chunk("delta", value.Of(), "finish_reason", stop)}
}

func geminiAPI(call *toolCall) []event {
	part := value.Of("text", "done")
	if call != nil {
		part = value.Of("functionCall", value.Of("name", "mcp_"+call.server+"_"+call.tool, "args", call.args))
	}
	return []event{value.Of("candidates", []any{value.Of("content", value.Of("role", "model", "parts", []any{part}), "finishReason", "STOP")})}
}
