package testkit

import (
	"os/exec"
	"testing"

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
