package e2e

import (
	"bufio"
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// onLoopback keeps a Node server off the network, and has it print its port.
const onLoopback = `const net = require("net"), listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port) {
  return listen.call(this, Number(port), "127.0.0.1", () => console.log("port", this.address().port));
};`

// startEverything runs the real everything server over HTTP. Port "0" takes a free one.
func startEverything(t *testing.T, transport, port string) (actual string, stop func()) {
	preload := filepath.Join(t.TempDir(), "loopback.cjs")
	testkit.Must(t, os.WriteFile(preload, []byte(onLoopback), 0o600))
	script := filepath.Join(testkit.NodeDir(t), "node_modules", "@modelcontextprotocol", "server-everything", "dist", "index.js")
	cmd := exec.Command(testkit.Program(t, "node"), "--require", preload, script, transport)
	cmd.Env = []string{"PORT=" + port, "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
	out, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(stop)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if actual, ok := strings.CutPrefix(lines.Text(), "port "); ok {
			return actual, stop
		}
	}
	t.Fatal("the everything server did not start")
	return "", nil
}

func TestNothingOfTheEverythingServerIsLost(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	for _, c := range []struct{ transport, path, appVersion string }{
		{"stdio", "", "2026-07-28"},
		{"streamableHttp", "/mcp", "2025-11-25"},
		{"sse", "/sse", "2025-06-18"},
	} {
		t.Run(c.transport, func(t *testing.T) {
			t.Parallel()
			h := testkit.NewHome(t)
			if c.transport == "stdio" {
				h.Set("all", "command", testkit.NodeBin(t, "mcp-server-everything"))
			} else {
				port, _ := startEverything(t, c.transport, "0")
				h.Set("all", "url", "http://127.0.0.1:"+port+c.path)
			}
			h.Set("all", "mode", "auto")
			testkit.Contains(t, h.OK("connectors", "--check"), "all")

			var steps, notices atomic.Int32
			client := testkit.NewClient(&mcp.ClientOptions{
				ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					testkit.Contains(t, req.Params.Message, "The connector all asks: ")
					return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ana"}}, nil
				},
				CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
					return &mcp.CreateMessageResult{Model: "m", Role: "assistant", Content: &mcp.TextContent{Text: "sampled words"}}, nil
				},
				ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { steps.Add(1) },
				ResourceUpdatedHandler:      func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { notices.Add(1) },
			})
			client.AddRoots(&mcp.Root{URI: "file:///work/shop", Name: "shop"})
			s := h.Connect(client, &mcp.ClientSessionOptions{ProtocolVersion: c.appVersion})
			everythingsTools(t, s)
			everythingsPromptsAndResources(t, s)

			params := &mcp.CallToolParams{Name: "delta", Arguments: value.Of("live", true, "code", `await all.trigger_long_running_operation({ duration: 0.2, steps: 4 })`)}
			params.SetProgressToken(7)
			_, err := s.CallTool(t.Context(), params)
			testkit.Must(t, err)
			testkit.Eventually(t, "its progress arrives", func() bool { return steps.Load() >= 3 })

			testkit.Must(t, s.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "demo://resource/dynamic/text/1"}))
			s.OK("delta", "code", `await all.toggle_subscriber_updates()`)
			testkit.Eventually(t, "a resource's change arrives", func() bool { return notices.Load() > 0 })
		})
	}
}

func everythingsTools(t *testing.T, s *testkit.Session) {
	testkit.Contains(t, s.OK("delta_read", "code", `return [await all["get-sum"]({ a: 2, b: 3 }), (await all.get_structured_content({ location: "Chicago" })).humidity > 0]`), "is 5", "true")
	testkit.Contains(t, s.OK("delta_read", "code", `return all.get_resource_links({ count: 1 })`), "demo://resource/dynamic/")
	image := s.Call("delta_read", "code", `return all.get_tiny_image()`)
	if !slices.ContainsFunc(image.Content, func(c mcp.Content) bool {
		picture, ok := c.(*mcp.ImageContent)
		return ok && picture.MIMEType == "image/png" && bytes.HasPrefix(picture.Data, []byte("\x89PNG"))
	}) || len(image.Text) > 500 {
		t.Errorf("no image in %s", image.Text)
	}
	// It offers these only to a client that can answer them.
	for code, want := range map[string]string{
		`return all.get_roots_list()`:                           "file:///work/shop",
		`return all.trigger_elicitation_request()`:              "Ana",
		`return all.trigger_sampling_request({ prompt: "Hi" })`: "sampled words",
		`return all.simulate_research_query({ topic: "owls" })`: "Research Report: owls", // it can only be called as a task
	} {
		testkit.Contains(t, s.OK("delta", "code", code), want)
	}
}

func everythingsPromptsAndResources(t *testing.T, s *testkit.Session) {
	ctx := t.Context()
	prompts, err := s.ListPrompts(ctx, nil)
	testkit.Must(t, err)
	prompt, err := s.GetPrompt(ctx, &mcp.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Lyon"}})
	testkit.Must(t, err)
	testkit.Contains(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, "Lyon")
	completed, err := s.Complete(ctx, &mcp.CompleteParams{
		Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "completable-prompt"}, Argument: mcp.CompleteParamsArgument{Name: "department", Value: "En"},
	})
	testkit.Must(t, err)
	resources, err := s.ListResources(ctx, nil)
	testkit.Must(t, err)
	templates, err := s.ListResourceTemplates(ctx, nil)
	testkit.Must(t, err)
	listed, err := s.ReadResource(ctx, &mcp.ReadResourceParams{URI: resources.Resources[0].URI})
	testkit.Must(t, err)
	blob, err := s.ReadResource(ctx, &mcp.ReadResourceParams{URI: "demo://resource/dynamic/blob/3"})
	testkit.Must(t, err)
	testkit.Contains(t, string(blob.Contents[0].Blob), "Resource 3")
	if len(prompts.Prompts) != 4 || len(templates.ResourceTemplates) != 2 || listed.Contents[0].Text == "" || !slices.Equal(completed.Completion.Values, []string{"Engineering"}) {
		t.Errorf("%d prompts, %d templates, %+v, %v", len(prompts.Prompts), len(templates.ResourceTemplates), listed.Contents[0], completed.Completion)
	}
}

func TestARemoteServerThatRestartsIsReachedAgain(t *testing.T) {
	t.Parallel()
	testkit.Heavy(t)
	for transport, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			h := testkit.NewHome(t)
			port, stop := startEverything(t, transport, "0")
			h.OK("add", "all", "--url", "http://127.0.0.1:"+port+path)
			s := h.Serve()
			const echo = `return all.echo({ message: "hi" })`
			s.OK("delta", "code", echo)
			stop()
			startEverything(t, transport, port)
			testkit.Contains(t, s.OK("delta", "code", echo), "Echo: hi")
		})
	}
}
