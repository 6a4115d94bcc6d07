package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestTheManualsExamplesOfCommands(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	replayIn(t, h, "commands.md")
	tickets.WantWrites(closeCall)
}

func TestTheManualsExamplesOfApprovals(t *testing.T) {
	t.Parallel()
	b := newGateBench(t)
	b.Set("tickets", "mode", "ask")
	b.ai = b.Serve("--app", "cursor")
	_, answer := b.ask(closeCode)
	replayIn(t, b.Home, "approvals.md")
	testkit.Contains(t, answer().Text, "Applied")
	b.tickets.WantWrites(closeCall)
}

func TestTheManualsExamplesOfApps(t *testing.T) {
	t.Parallel()
	h, tickets := testkit.NewHome(t), testkit.NewConnector(t, "tickets")
	path := filepath.Join(h.User, ".cursor", "mcp.json")
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Must(t, os.WriteFile(path, value.Pretty(value.Of("mcpServers", value.Of(
		"tickets", value.Of("command", tickets.Command, "args", tickets.Args),
		"old-db", value.Of("command", "old-db", "disabled", true),
		"wiki", value.Of("command", "no-such-server-here"),
	))), 0o644))
	replayIn(t, h, "apps.md")

	// The entry for any other app sees the connector that was added, and not Cursor's own.
	_, rest, _ := strings.Cut(string(readBytes(t, testkit.Path("docs", "apps.md"))), "```json")
	entry, _, _ := strings.Cut(rest, "```")
	var args []string
	for _, arg := range value.MustParse(entry).(*value.Object).Obj("mcpServers").Obj("mcpdelta").List("args") {
		args = append(args, value.Text(arg))
	}
	testkit.Contains(t, testkit.Dial(t, h.Command(args...)).OK("delta_read", "code", `return [typeof tickets, (await notes.ticket.all()).length].join()`), "undefined,3")
}
