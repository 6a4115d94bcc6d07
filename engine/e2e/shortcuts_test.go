package e2e

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// `refuse` waits until a command in the background asks for approval, and says no.
func init() {
	scriptCommands["refuse"] = plain(0, func(s *script, _ []string) {
		store := gate.Open(s.home.Dir)
		var cards []*gate.Card
		testkit.Eventually(s.t, "a request for approval", func() bool {
			var err error
			cards, err = store.Waiting()
			return err == nil && len(cards) > 0
		})
		s.Check(store.Answer(cards[0].ID, cards[0].Digest, false))
	})
}

// A teammate has a home, a connector and a clone of the team's repository.
type teammate struct {
	*testkit.Home
	tickets *testkit.Connector
	app     *testkit.Session
	asked   atomic.Int32
}

func newTeammate(t *testing.T, origin string) *teammate {
	m := &teammate{Home: testkit.NewHome(t)}
	m.tickets = m.Tickets()
	m.Set("tickets", "mode", "auto")
	m.Git("clone", "--quiet", origin, ".")
	m.app = m.Connect(testkit.NewClient(&mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			m.asked.Add(1)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": false}}, nil
		},
	}), nil)
	return m
}

func (m *teammate) commitShortcut(name, code string) {
	m.app.OK("delta", "code", code, "args", value.Of("id", "T-1"), "keep", value.Of("name", name))
	m.OK("shortcut", "share", name, "--to", filepath.Join(".delta", "shortcuts"))
	m.Git("add", ".")
	m.Git("commit", "--quiet", "-m", "Add "+name)
}

func (m *teammate) sync() {
	m.Git("pull", "--quiet", "--no-rebase", "--no-edit")
	m.Git("push", "--quiet")
}

func TestShortcutsTravelThroughGit(t *testing.T) {
	t.Parallel()
	server := testkit.NewHome(t)
	server.Git("init", "--quiet")
	server.Git("commit", "--quiet", "--allow-empty", "-m", "Start")
	server.Git("clone", "--quiet", "--bare", ".", "origin.git")
	origin := filepath.Join(server.Work, "origin.git")
	a, b := newTeammate(t, origin), newTeammate(t, origin)

	a.commitShortcut("urgent", `(await tickets.ticket.get(args.id)).priority = 1;`)
	b.commitShortcut("assign", `(await tickets.ticket.get(args.id)).assignee = "bo";`)
	b.tickets.WantWrites(`update_ticket { id: "T-1", assignee: "bo" }`)
	a.sync()
	b.sync()
	a.sync()
	if files := a.Git("ls-files"); files != ".delta/shortcuts/assign.js\n.delta/shortcuts/urgent.js\n" {
		t.Fatalf("the repository holds:\n%s", files)
	}

	callUrgent := func(id string, wantAsked bool) {
		t.Helper()
		answer := b.app.Call("delta", "code", `await recipes.urgent({ id: "`+id+`" })`)
		if asked := b.asked.Swap(0) > 0; asked != wantAsked || answer.IsError != wantAsked {
			t.Fatalf("asked: %v, want %v; the answer:\n%s", asked, wantAsked, answer.Text)
		}
	}
	callUrgent("T-2", true)
	b.tickets.WantWrites()
	b.OK("shortcut", "trust", "urgent", "--yes")
	callUrgent("T-2", false)
	b.tickets.WantWrites(`update_ticket { id: "T-2", priority: 1 }`)

	// A checkout with Windows line ends keeps the trust, and the lock.
	b.Git("config", "core.autocrlf", "true")
	testkit.Must(t, os.RemoveAll(filepath.Join(b.Work, ".delta")))
	b.Git("checkout", "--quiet", ".")
	file := filepath.Join(".delta", "shortcuts", "urgent.js")
	text, err := os.ReadFile(filepath.Join(b.Work, file))
	testkit.Must(t, err)
	testkit.Contains(t, string(text), "\r\n")
	testkit.Contains(t, b.OK("shortcut", "list"), "project, trusted")
	if list := b.OK("shortcut", "list"); strings.Contains(list, "waiting") || strings.Contains(list, "!") {
		t.Errorf("after the checkout:\n%s", list)
	}

	changed := strings.NewReplacer("\r\n", "\n", "priority = 1", "priority = 2").Replace(string(text))
	testkit.Must(t, os.WriteFile(filepath.Join(a.Work, file), []byte(changed), 0o600))
	a.Git("commit", "--quiet", "-am", "Less urgent")
	a.sync()
	b.sync()
	callUrgent("T-3", true)
	b.tickets.WantWrites()
	testkit.Contains(t, b.OK("shortcut", "trust", "urgent", "--yes"), "Changed since you trusted it", "+(await tickets.ticket.get(args.id)).priority = 2;")
	callUrgent("T-3", false)
	b.tickets.WantWrites(`update_ticket { id: "T-3", priority: 2 }`)
}

// A desktop app starts the server outside the project, and names that in its roots.
func TestShortcutsAreFoundFromTheAppsRoots(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	project := filepath.Join(h.User, "my project")
	folder := filepath.Join(project, ".delta", "shortcuts")
	testkit.Must(t, os.MkdirAll(folder, 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(folder, "hello.js"), []byte("// Delta shortcut\n// Name: hello\n\nreturn 41 + 1;\n"), 0o600))
	for _, version := range []string{"2025-06-18", ""} {
		client := testkit.NewClient(nil)
		client.AddRoots(&mcp.Root{URI: (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(project, "src"))}).String()})
		app := h.Connect(client, &mcp.ClientSessionOptions{ProtocolVersion: version})
		testkit.Contains(t, app.OK("delta", "code", "return await recipes.hello()"), "42")
	}
}

func TestProgramsKeptTogetherAreUndoneTogether(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	tickets := h.Tickets()
	h.Set("tickets", "mode", "auto")
	app := h.Serve()
	app.OK("delta", "code", `await tickets.ticket.create({ title: "Slow: shop.test" })`)
	app.OK("delta", "code", `(await tickets.ticket.get("T-1")).labels.push("shop.test")`)
	app.OK("delta_apply", "keep", value.Of("name", "slow_page", "about", "Opens a ticket.", "params", value.Of("site", "shop.test")))

	before := tickets.State().Get("tickets")
	ran := h.OK("shortcut", "run", "slow_page", "site=blog.test")
	testkit.Contains(t, value.Literal(tickets.State()), `"Slow: blog.test"`, `["shop.test", "blog.test"]`)
	h.OK("undo", testkit.TaskID(t, ran))
	if after := tickets.State().Get("tickets"); !value.Equal(after, before) {
		t.Errorf("after one undo the connector holds %s", value.Literal(after))
	}
}
