package realapps

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The names and shapes in this file are those that the suite's scenarios ask for.

var (
	picture = &mcp.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG")}
	page    = &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "test://page", MIMEType: "text/plain", Text: "A page."}}
)

func words(text ...any) mcp.Content { return &mcp.TextContent{Text: fmt.Sprint(text...)} }

var forms = map[string]string{
	"test_elicitation": `"username": {"type": "string"}, "email": {"type": "string"}`,
	"test_elicitation_sep1034_defaults": `"name": {"type": "string", "default": "John Doe"}, "age": {"type": "integer", "default": 30},
		"score": {"type": "number", "default": 95.5}, "verified": {"type": "boolean", "default": true},
		"status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"}`,
	"test_elicitation_sep1330_enums": `"untitledSingle": {"type": "string", "enum": ["option1", "option2"]},
		"titledSingle": {"type": "string", "oneOf": [{"const": "value1", "title": "One"}, {"const": "value2", "title": "Two"}]},
		"legacyEnum": {"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
		"untitledMulti": {"type": "array", "items": {"type": "string", "enum": ["option1", "option2"]}},
		"titledMulti": {"type": "array", "items": {"anyOf": [{"const": "value1", "title": "One"}, {"const": "value2", "title": "Two"}]}}`,
}

func newFixture() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "fixture"}, &mcp.ServerOptions{
		SupportedProtocolVersions: []string{"2025-11-25"},
		SubscribeHandler:          func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler:        func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
		CompletionHandler: func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{"paris"}}}, nil
		},
	})
	addTools(server)
	addPrompts(server)
	read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		content := &mcp.ResourceContents{URI: req.Params.URI, MIMEType: "text/plain", Text: "This is " + req.Params.URI}
		if strings.HasSuffix(content.URI, "binary") {
			content.MIMEType, content.Text, content.Blob = picture.MIMEType, "", picture.Data
		}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{content}}, nil
	}
	for _, name := range []string{"static-text", "static-binary", "watched-resource"} {
		server.AddResource(&mcp.Resource{URI: "test://" + name, Name: name, Description: name}, read)
	}
	server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "test://template/{id}/data", Name: "data"}, read)
	return server
}

func addTools(server *mcp.Server) {
	const schema = `{"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object", "additionalProperties": false,
		"$defs": {"address": {"type": "object"}},
		"properties": {"address": {"$ref": "#/$defs/address"}, "prompt": {"type": "string"}, "message": {"type": "string"}}}`
	add := func(name string, run func(context.Context, *mcp.CallToolRequest) ([]mcp.Content, error)) {
		server.AddTool(&mcp.Tool{Name: name, Description: name, InputSchema: json.RawMessage(schema)},
			func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				content, err := run(ctx, req)
				return &mcp.CallToolResult{Content: content, IsError: name == "test_error_handling"}, err
			})
	}
	for name, content := range map[string][]mcp.Content{
		"test_simple_text": {words("Text.")}, "test_error_handling": {words("It failed.")}, "json_schema_2020_12_tool": {words("Text.")},
		"test_image_content": {picture}, "test_audio_content": {&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("RIFF")}},
		"test_embedded_resource": {page}, "test_multiple_content_types": {words("Three kinds."), picture, page},
	} {
		add(name, func(context.Context, *mcp.CallToolRequest) ([]mcp.Content, error) { return content, nil })
	}
	for name, fields := range forms {
		add(name, func(ctx context.Context, req *mcp.CallToolRequest) ([]mcp.Content, error) {
			form := json.RawMessage(`{"type": "object", "properties": {` + fields + `}}`)
			answer, err := req.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Fill this in.", RequestedSchema: form})
			return []mcp.Content{words(answer)}, err
		})
	}
	add("test_sampling", func(ctx context.Context, req *mcp.CallToolRequest) ([]mcp.Content, error) {
		answer, err := req.Session.CreateMessage(ctx, &mcp.CreateMessageParams{MaxTokens: 9, Messages: []*mcp.SamplingMessage{{Role: "user", Content: words("Hi")}}})
		return []mcp.Content{words(answer)}, err
	})
	inSteps := func(name string, step func(context.Context, *mcp.CallToolRequest, float64) error) {
		add(name, func(ctx context.Context, req *mcp.CallToolRequest) ([]mcp.Content, error) {
			for _, done := range []float64{0, 50, 100} {
				if err := step(ctx, req, done); err != nil {
					return nil, err
				}
				time.Sleep(200 * time.Millisecond) // the bridge sends notices on a stream of their own
			}
			return []mcp.Content{words("Done.")}, nil
		})
	}
	inSteps("test_tool_with_progress", func(ctx context.Context, req *mcp.CallToolRequest, done float64) error {
		return req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: done, Total: 100})
	})
	inSteps("test_tool_with_logging", func(ctx context.Context, req *mcp.CallToolRequest, done float64) error {
		return req.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "info", Data: done}) //nolint:staticcheck // the scenario is about logging
	})
}

func addPrompts(server *mcp.Server) {
	for name, content := range map[string]mcp.Content{
		"test_simple_prompt": words("A prompt."), "test_prompt_with_arguments": words("With arguments:"),
		"test_prompt_with_embedded_resource": page, "test_prompt_with_image": picture,
	} {
		server.AddPrompt(&mcp.Prompt{Name: name, Description: name}, func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{
				{Role: "user", Content: content}, {Role: "user", Content: words(req.Params.Arguments)},
			}}, nil
		})
	}
}
