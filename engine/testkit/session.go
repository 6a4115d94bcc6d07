package testkit

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/value"
)

// A Session is an AI app's connection to one `mcpdelta serve`.
type Session struct {
	*mcp.ClientSession
	Cmd *exec.Cmd

	t testing.TB
}

// An Answer is a tool's result.
type Answer struct {
	Text    string
	IsError bool
	Content []mcp.Content
}

// NewClient returns an MCP client to give to Connect. opts may be nil.
func NewClient(opts *mcp.ClientOptions) *mcp.Client {
	return mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, opts)
}

// Serve starts `mcpdelta serve flags...` for a client that cannot be asked questions.
func (h *Home) Serve(flags ...string) *Session {
	h.t.Helper()
	return h.Connect(NewClient(nil), nil, flags...)
}

// Connect is Serve for a client of the caller's making. opts may be nil. If the
// test fails, it logs the server's standard error.
func (h *Home) Connect(client *mcp.Client, opts *mcp.ClientSessionOptions, flags ...string) *Session {
	h.t.Helper()
	stderr, err := os.Create(filepath.Join(h.t.TempDir(), "stderr"))
	Must(h.t, err)
	s := &Session{Cmd: h.Command(append([]string{"serve"}, flags...)...), t: h.t}
	s.Cmd.Stderr = stderr
	h.t.Cleanup(func() {
		if s.ClientSession != nil {
			_ = s.Close() // the test may have killed it
		}
		Must(h.t, stderr.Close())
		if text, _ := os.ReadFile(stderr.Name()); h.t.Failed() && len(text) > 0 {
			h.t.Logf("serve wrote:\n%s", text)
		}
	})
	s.ClientSession, err = client.Connect(context.Background(), &mcp.CommandTransport{Command: s.Cmd}, opts)
	Must(h.t, err)
	return s
}

// Try calls a tool, with arguments as value.Of takes them. It may be used from any goroutine.
// On a slow machine a task can outlast one answer, so Try waits for it as an AI would.
func (s *Session) Try(ctx context.Context, tool string, pairs ...any) (Answer, error) {
	for {
		answer, err := s.callOnce(ctx, tool, pairs)
		running := stillRunning.FindStringSubmatch(answer.Text)
		if running == nil {
			return answer, err
		}
		tool, pairs = "delta_apply", []any{"delta", running[1]}
	}
}

var stillRunning = regexp.MustCompile(`^Still running: (d_\w+)`)

func (s *Session) callOnce(ctx context.Context, tool string, pairs []any) (Answer, error) {
	result, err := s.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: value.Of(pairs...)})
	if err != nil {
		return Answer{}, err
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	return Answer{Text: strings.Join(texts, "\n"), IsError: result.IsError, Content: result.Content}, nil
}

// Call is Try for a call that must be answered, if only with isError.
func (s *Session) Call(tool string, pairs ...any) Answer {
	s.t.Helper()
	answer, err := s.Try(s.t.Context(), tool, pairs...)
	Must(s.t, err)
	return answer
}

// OK is Call for an answer that must not be an error. It returns the text.
func (s *Session) OK(tool string, pairs ...any) string {
	s.t.Helper()
	answer := s.Call(tool, pairs...)
	if answer.IsError {
		s.t.Fatalf("%s %s failed:\n%s", tool, value.Of(pairs...), answer.Text)
	}
	return answer.Text
}

// Upfront returns all that the AI reads before its first call: the
// instructions, and each tool's name and description.
func (s *Session) Upfront() string {
	s.t.Helper()
	text := s.InitializeResult().Instructions + "\n"
	for tool, err := range s.Tools(s.t.Context(), nil) {
		Must(s.t, err)
		text += "# " + tool.Name + "\n" + tool.Description + "\n"
	}
	return text
}
