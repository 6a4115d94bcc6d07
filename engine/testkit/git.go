package testkit

import (
	"path/filepath"
	"sync"

	"mcpdelta/engine/value"
)

var installGit = sync.OnceValues(func() (string, error) { return install("git") })

// GitServer adds a real npm git server under name, which works in no folder but dir. The test is a Heavy one.
func (h *Home) GitServer(name, dir string) {
	h.t.Helper()
	Heavy(h.t)
	Program(h.t, "git")
	Program(h.t, "npm")
	node := Program(h.t, "node22", "node")
	packages, err := installGit()
	Must(h.t, err)
	script := filepath.Join(packages, "node_modules", "@cyanheads", "git-mcp-server", "dist", "index.js")
	// Its telemetry is off unless OTEL_ENABLED holds any text at all, "false" too.
	env := value.Of("MCP_TRANSPORT_TYPE", "stdio", "MCP_LOG_LEVEL", "error", "GIT_SIGN_COMMITS", "false", "GIT_BASE_DIR", dir)
	h.Set(name, "command", node, "args", []string{script}, "env", env)
}
