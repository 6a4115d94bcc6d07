package testkit

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/value"
)

// Dial starts any MCP server on stdio, and connects to it.
func Dial(t testing.TB, cmd *exec.Cmd) *Session {
	t.Helper()
	session, err := NewClient(nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	Must(t, err)
	t.Cleanup(func() { _ = session.Close() }) // a server may exit in its own way
	return &Session{ClientSession: session, Cmd: cmd, t: t}
}

// AsValue returns anything that encoding/json can write as a value.
func AsValue(t testing.TB, v any) any {
	t.Helper()
	data, err := json.Marshal(v)
	Must(t, err)
	return value.MustParse(string(data))
}
