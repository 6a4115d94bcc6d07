package e2e

import (
	"context"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func toolsServed(t *testing.T, h *testkit.Home) string {
	t.Helper()
	list, err := h.Serve().ListTools(context.Background(), nil)
	testkit.Must(t, err)
	var names []string
	for _, tool := range list.Tools {
		if names = append(names, tool.Name); len(tool.Description) > 2048 {
			t.Errorf("some apps cut the description of %s, which has %d bytes", tool.Name, len(tool.Description))
		}
	}
	return strings.TrimSpace(strings.TrimPrefix(strings.Join(names, " "), "delta delta_read delta_apply"))
}

func TestCompileChoosesTheTools(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	tickets, lab := h.Tickets(), h.Demo("test-lab", "testlab", "--size", "20")
	for _, step := range []struct{ args, says, tools string }{
		{"tickets", "✓ ticket: passed, 3 sampled, 0 calls|For flat records (ticket), programs usually cost less|--enable", ""},
		{"tickets --enable --sample 2", "2 sampled|Served as documents: ticket.", "read find write undo op"},
		{"test-lab --enable", "✓ testcase: passed, 5 sampled|· execution: not passed|Served as documents: folder, testcase.",
			"tickets_read tickets_find tickets_write tickets_undo tickets_op test_lab_read test_lab_find test_lab_write test_lab_undo test_lab_op test_lab_run"},
		{"tickets --disable", "served through programs", "read find write undo op run"},
	} {
		testkit.Contains(t, h.OK(append([]string{"compile"}, strings.Fields(step.args)...)...), strings.Split(step.says, "|")...)
		if got := toolsServed(t, h); got != step.tools {
			t.Errorf("after compile %s, the tools are %q", step.args, got)
		}
	}
	tickets.WantWrites()
	lab.WantWrites()
}

func TestCompileUsesNoKindThatFails(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "tickets", []string{"--with", "comments"})
	d.Edit(func(state *value.Object) {
		testkit.TicketIn(state, "T-2").Set("comments", []any{value.Of("id", "C-7", "body", "a"), value.Of("id", "C-7", "body", "b")})
	})
	testkit.Contains(t, d.read("T-2"), `comment "b"`, "T-2 does not survive the text form")
	testkit.Contains(t, d.refused("write", "replace", []any{docRule("o", "0", "*")}), "T-2: it does not survive the text form", "the key of another")

	d.home.OK("compile", "tickets", "--disable")
	failed := d.home.Run("compile", "tickets", "--enable")
	testkit.Contains(t, failed.Stdout, "✗ ticket: failed, 1 of 3 sampled", "T-2:\n    line 4", "No kind passed")
	d.Edit(func(state *value.Object) { state.Set("tickets", []any{}) })
	empty := d.home.Run("compile", "tickets", "--enable")
	testkit.Contains(t, empty.Stdout, "ticket: not passed: no object to sample")
	if failed.Code != 1 || empty.Code != 1 || toolsServed(t, d.home) != "" {
		t.Errorf("exit codes %d and %d; tools: %s", failed.Code, empty.Code, toolsServed(t, d.home))
	}
}

func TestCompileFollowsACorrection(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "tickets", nil, "collections", value.MustParse(`[{"name":"bug","list":"list_tickets","get":"get_ticket","update":"update_ticket"}]`))
	d.OK("write", "docs", []string{strings.Replace(d.read("bug T-1"), "open", "closed", 1)})
	d.WantWrites(`update_ticket { id: "T-1", status: "closed" }`)
}

func TestCompileFindsScopesThatCanOnlyBeListed(t *testing.T) {
	t.Parallel()
	hidden := []string{"testlab_test_folder_get", "testlab_test_folder_create", "testlab_test_folder_update", "testlab_test_folder_delete"}
	d := openDesk(t, "testlab", nil, "disabledTools", hidden)
	d.wantText("Folder/DEMO-001", loginDocument)
	testkit.Contains(t, d.OK("find", "value", "Welcome Alice"), "Folder/DEMO-001")
}

func TestAKindsPluralNamesAllItsDocuments(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "tickets", nil)
	testkit.Contains(t, d.refused("write", "replace", []any{docRule("Login", "Sign-in", "tikets")}), "no such document")
	d.OK("write", "replace", []any{docRule("Login", "Sign-in", "tickets")})
	d.WantWrites(`update_ticket { id: "T-1", title: "Sign-in broken" }`)
}

func TestDocumentsOnGitea(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	forge := h.Gitea("gitea")
	h.Set("gitea", "mode", "auto")
	forge.REST("POST", "/labels", value.Of("name", "needs review", "color", "#ff0000"))
	for _, title := range []string{"Login: broken // again", "Slow export"} {
		forge.REST("POST", "/issues", value.Of("title", title, "body", "Two \"lines\"\nof text, é"))
	}
	forge.REST("POST", "/issues/1/comments", value.Of("body", "Seen on staging"))
	forge.REST("POST", "/issues/1/comments", value.Of("body", "Me too"))
	testkit.Contains(t, h.OK("compile", "gitea", "--enable"), "✓ issue: passed, 2 sampled")

	s := h.Serve()
	const ref = "issue " + testkit.GiteaOwner + "/" + testkit.GiteaRepo + "/1"
	want := ref + ": Login: broken // again\n  body=\"Two \\\"lines\\\"\\nof text, é\" state=open\ncomment \"Seen on staging\"\ncomment \"Me too\"\n"
	if got := s.OK("read", "refs", []string{ref}); got != want {
		t.Fatalf("got:\n%s", got)
	}
	answer := s.OK("write", "edits", []any{
		docEdit(ref, "state=open", `state=closed labels="needs review"`),
		docEdit(ref, "staging\"\ncomment \"Me too\"\n", "production\"\ncomment \"Me too\"\ncomment \"Fixed\"\n"),
	})
	wantEnd(t, answer, "1 issue(s) · 4 call(s) · read back: as written ✓")
	if got := forge.Issue(1); got != `closed "Login: broken // again" [needs review] ["Seen on production" "Me too" "Fixed"]` {
		t.Errorf("Gitea holds: %s", got)
	}
	testkit.Contains(t, s.OK("read", "refs", []string{ref}), "state=closed", `comment "Fixed"`)
	s.OK("undo", "id", testkit.TaskID(t, answer))
	if got := forge.Issue(1); got != `open "Login: broken // again" [] ["Seen on staging" "Me too" "Fixed"]` {
		t.Errorf("after the undo, Gitea holds: %s", got)
	}
}
