package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// The npm gitea-mcp serves reads from a cache that its own writes do not clear,
// so every claim here is checked against Gitea's REST API.
func TestGitea(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	forge := h.Gitea("gitea")
	h.Set("gitea", "mode", "auto")
	post := func(path string, pairs ...any) *value.Object {
		made, _ := forge.REST(http.MethodPost, path, value.Of(pairs...)).(*value.Object)
		return made
	}
	bug := post("/labels", "name", "bug", "color", "#ee0701").Get("id")
	post("/labels", "name", "fixed", "color", "#00aa00")
	const issues = 20
	for i := 1; i <= issues; i++ {
		post("/issues", "title", fmt.Sprint("Crash ", i), "labels", []any{bug})
	}
	post("/issues", "title", "Not a bug")

	s := h.Serve()
	run := func(code string) string {
		return s.OK("delta", "code", `const at = { owner: "acme", repo: "shop" };`+"\n"+code)
	}
	undo := func(answer string) string { return s.OK("delta_apply", "undo", testkit.TaskID(t, answer)) }
	holds := func(index int, want string) {
		t.Helper()
		if got := forge.Issue(index); got != want {
			t.Fatalf("issue %d is %s, want %s", index, got, want)
		}
	}
	labels := func(want string) {
		t.Helper()
		got := ""
		for _, label := range forge.REST(http.MethodGet, "/labels", nil).([]any) {
			got += label.(*value.Object).Str("name") + "=" + label.(*value.Object).Str("color") + " "
		}
		if got != want {
			t.Fatalf("the labels are %s, want %s", got, want)
		}
	}

	// Before anything has shown the cache, a new label is used at once.
	first := run(`await gitea.label.create({ ...at, name: "new", color: "0000ff" });
		(await gitea.issue.get({ ...at, index: 21 })).labels.push("new");`)
	holds(issues+1, `open "Not a bug" [new] []`)
	undo(first)
	labels("bug=ee0701 fixed=00aa00 ")

	// Close, relabel and comment, then undo. The connector cannot delete a comment, and says so.
	applied := run(`for (const { index } of await gitea.issue.all({ ...at, labels: ["bug"] })) {
		const issue = await gitea.issue.get({ ...at, index });
		issue.state = "closed";
		issue.labels = ["fixed"];
		issue.comments.push({ body: "Fixed in 2.3" });
	}`)
	testkit.Contains(t, applied, "80 call(s)", "read back ✓")
	for i := 1; i <= issues; i++ {
		holds(i, fmt.Sprintf(`closed "Crash %d" [fixed] ["Fixed in 2.3"]`, i))
	}
	undone := undo(applied)
	testkit.Contains(t, undone, "read back ✓", "no tool to remove")
	for i := 1; i <= issues; i++ {
		holds(i, fmt.Sprintf(`open "Crash %d" [bug] ["Fixed in 2.3"]`, i))
	}
	holds(issues+1, `open "Not a bug" [] []`)

	// A colleague's change, which the cache hides, is kept, and stops an undo that would overwrite it.
	applied = run(`(await gitea.issue.get({ ...at, index: 1 })).title = "Mine";`)
	forge.REST(http.MethodPatch, "/issues/1", value.Of("title", "Theirs"))
	refused := s.Call("delta_apply", "undo", testkit.TaskID(t, applied))
	testkit.Contains(t, refused.Text, "changed since")
	holds(1, `open "Theirs" [bug] ["Fixed in 2.3"]`)

	// A comment is edited by its own id, and put back.
	applied = run(`(await gitea.issue.get({ ...at, index: 2 })).comments[0].body = "Fixed in 2.4";`)
	holds(2, `open "Crash 2" [bug] ["Fixed in 2.4"]`)
	undo(applied)
	holds(2, `open "Crash 2" [bug] ["Fixed in 2.3"]`)

	// A new issue gets its lines under the number that Gitea gives it.
	applied = run(`await gitea.issue.create({ ...at, title: "New", labels: ["bug", "fixed"], comments: [{ body: "First" }], state: "closed" });`)
	testkit.Contains(t, applied, "read back ✓")
	holds(issues+2, `closed "New" [bug fixed] ["First"]`)

	// Given two labels, the server removes the first and fails.
	applied = run(fmt.Sprintf(`(await gitea.issue.get({ ...at, index: %d })).labels = [];`, issues+2))
	testkit.Contains(t, applied, "read back ✓")
	holds(issues+2, `closed "New" [] ["First"]`)

	// Labels have no get. Gitea drops the # of a colour, and the server reports a delete that worked as failed.
	applied = run(`await gitea.label.create({ ...at, name: "late", color: "#ff0000" });
		(await gitea.label.all(at)).find((label) => label.name === "fixed").name = "done";`)
	labels("bug=ee0701 done=00aa00 late=ff0000 ")
	undo(applied)
	labels("bug=ee0701 fixed=00aa00 ")

	// Deleting a label takes it off its issues. Undo makes it again, and puts it back on them.
	forge.REST(http.MethodPost, "/issues/3/labels", value.Of("labels", []string{"fixed"}))
	applied = run(`await gitea.label.delete(await gitea.label.get({ ...at, labelId: "fixed" }));`)
	labels("bug=ee0701 ")
	holds(3, `open "Crash 3" [bug] ["Fixed in 2.3"]`)
	undo(applied)
	labels("bug=ee0701 fixed=00aa00 ")
	holds(3, `open "Crash 3" [bug fixed] ["Fixed in 2.3"]`)
}
