package mcpserver

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/report"
	"mcpdelta/engine/value"
)

// A tool is one that the model sees.
type tool struct {
	name         string
	about        string
	params       []param
	readOnly     bool
	anyArguments bool // its connector checks them, in place of params
	run          func(*call) *mcp.CallToolResult
}

// A call is one use of a tool.
type call struct {
	server *server
	ctx    context.Context // ends if the app cancels the call
	req    *mcp.CallToolRequest
	args   *value.Object // checked against the tool's params
	began  time.Time
	note   string      // goes before the answer
	direct *directCall // nil unless it is a call of a direct tool
}

func (c *call) key() string { return c.req.Params.Name + value.Fingerprint(c.args) }

func (t tool) schema() *value.Object { return param{kind: "object", fields: t.params}.schema() }

func (t tool) definition(meta mcp.Meta) *mcp.Tool {
	schema := value.Marshal(t.schema())
	definition := &mcp.Tool{Name: t.name, Description: t.about, InputSchema: json.RawMessage(schema), Meta: meta}
	if t.readOnly {
		definition.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true}
	}
	return definition
}

func (t tool) arguments(raw json.RawMessage) (*value.Object, error) {
	switch {
	case !t.anyArguments:
		return readArguments(raw, t.params)
	case len(raw) == 0, string(raw) == "null":
		return &value.Object{}, nil
	}
	return value.ParseObject(raw)
}

func (s *server) handler(t tool) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		c := &call{server: s, ctx: ctx, req: req, began: time.Now()}
		s.awaitRoots(req.Session)
		if result := s.askForRoots(req); result != nil {
			return result, nil
		}
		if req.Params.RequestState != "" {
			return c.resume(), nil
		}
		var err error
		if c.args, err = t.arguments(req.Params.Arguments); err != nil {
			return c.refuse(err), nil
		}
		defer s.background(s.refresh) // the task has read config.json again
		return t.run(c), nil
	}
}

// answer words a task's answer for the app: within its limit, with the images.
func (c *call) answer(a *report.Answer) *mcp.CallToolResult {
	limit := c.server.app.answer
	if a.IsError() {
		limit = min(limit, errorBytes)
	}
	result := success(c.server.shelf.fit(limit, c.note+a.Output, a.Text[len(a.Output):]))
	result.IsError = a.IsError()
	for _, m := range a.Media {
		if content := contentOf(m); content != nil {
			result.Content = append(result.Content, content)
		}
	}
	return result
}

func contentOf(m connector.Media) mcp.Content {
	switch {
	case m.Data == nil:
		return nil // a link, which the text has
	case m.Type == "image", strings.HasPrefix(m.MIME, "image/"):
		return &mcp.ImageContent{MIMEType: m.MIME, Data: m.Data}
	case m.Type == "audio":
		return &mcp.AudioContent{MIMEType: m.MIME, Data: m.Data}
	}
	return &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: m.URI, MIMEType: m.MIME, Blob: m.Data}}
}

// text answers with text that no task gave, or with err.
func (c *call) text(text string, err error) *mcp.CallToolResult {
	if err != nil {
		return failure(c.server.shelf.fit(min(c.server.app.answer, errorBytes), err.Error()))
	}
	return success(c.server.shelf.fit(c.server.app.answer, text))
}

func success(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func failure(text string) *mcp.CallToolResult {
	result := success(text)
	result.IsError = true
	return result
}

// refuse answers a call whose arguments are wrong. err has a fault to a line.
func (c *call) refuse(err error) *mcp.CallToolResult {
	mark := "\n✗ " + c.req.Params.Name + ": "
	return failure("Nothing changed." + mark + strings.ReplaceAll(value.Clip(err.Error(), 2000), "\n", mark))
}

func (c *call) mistake(what, fix string) *mcp.CallToolResult {
	return c.refuse(value.Problem{What: what, Fix: fix})
}
