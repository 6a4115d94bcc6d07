package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestConnectorIsARealServer(t *testing.T) {
	c := NewConnector(t, "tickets")
	client, err := NewClient(nil).Connect(t.Context(), &mcp.CommandTransport{Command: exec.Command(c.Command, c.Args...)}, nil)
	Must(t, err)
	s := &Session{ClientSession: client, t: t}
	s.OK("update_ticket", "id", "T-1", "status", "closed")
	Must(t, s.Close())
	c.WantWrites(`update_ticket { id: "T-1", status: "closed" }`)
	if status := c.Ticket("T-1").Str("status"); status != "closed" {
		t.Errorf("T-1 is %s", status)
	}
}

func TestNodePackages(t *testing.T) {
	for _, name := range []string{"mcp-server-memory", "mcp-server-filesystem", "mcp-server-everything", "playwright-mcp", "gitea-mcp", "tsc"} {
		NodeBin(t, name)
	}
}

func TestOnlyWhatIsLongUnusedIsPruned(t *testing.T) {
	parent := t.TempDir()
	ages := map[string]time.Duration{"recent": keptUnused / 2, "old": 2 * keptUnused}
	for name, age := range ages {
		Must(t, os.MkdirAll(filepath.Join(parent, name, "node_modules"), 0o700))
		Must(t, os.Chtimes(filepath.Join(parent, name), time.Time{}, time.Now().Add(-age)))
	}
	prune(parent)
	for name, age := range ages {
		if _, err := os.Stat(filepath.Join(parent, name)); (err == nil) != (age < keptUnused) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
