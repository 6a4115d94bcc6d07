package connector

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"

	"mcpdelta/engine/value"
)

// taskServer is a modern server whose tools answer with a handle. The tool's name is how its task ends.
func taskServer(calls *tally) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		m, _ := value.ParseObject(body)
		method, params := m.Str("method"), m.Obj("params")
		calls.add(method)
		result := `{}`
		switch id := params.Str("taskId"); {
		case method == "server/discover":
			result = `{"supportedVersions": ["` + ModernVersion + `"], "capabilities": {"tools": {}}}`
		case method == "tools/call":
			result = `{"resultType": "task", "taskId": "` + params.Str("name") + `", "status": "working", "pollIntervalMs": 1}`
		case method == "tasks/update":
			calls.add(params.Obj("inputResponses").String())
		case method != "tasks/get":
		case id == "lost":
			w.WriteHeader(http.StatusNotFound)
			return
		case id == "fails":
			result = `{"status": "failed", "error": {"code": -32602, "message": "invalid topic"}}`
		case calls.of(method) < 3:
			result = `{"status": "input_required", "pollIntervalMs": 1, "inputRequests": {"q": {"method": "elicitation/create",
				"params": {"requestedSchema": {"properties": {"depth": {"default": 2}}}}}}}`
		default:
			result = `{"status": "completed", "result": {"content": [{"type": "text", "text": "found"}]}}`
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %s, "result": %s}`, m.Get("id"), result)
	}
}

func TestACallThatIsAnsweredWithATask(t *testing.T) {
	r := newRig(t)
	var calls tally
	r.add("a", "url", r.listen(taskServer(&calls)))
	c := r.conn("a")
	ctx := WithCaller(t.Context(), Caller{Ask: func(context.Context, string, string, *value.Object) (*value.Object, error) {
		return value.Of("action", "accept"), nil
	}})
	a, err := c.Read(ctx, "asks", nil)
	r.must(err)
	if a.Text != "found" || calls.of(`{"q":{"action":"accept","content":{"depth":2}}}`) != 1 {
		t.Errorf("got %q after %v", a.Text, calls.counts)
	}
	for tool, want := range map[string]Class{"fails": Refused, "lost": Unknown} {
		if _, err := r.write(c, tool); err == nil || ClassOf(err) != want {
			t.Errorf("%s: %v is %v, want %v", tool, err, ClassOf(err), want)
		}
	}
	r.eventually("the lost task is cancelled", func() bool { return calls.of("tasks/cancel") == 1 })
	if calls.of("tools/call") != 3 {
		t.Errorf("a call was sent again: %v", calls.counts)
	}
}
