package e2e

import (
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestARewindFollowsFilesThroughMoves(t *testing.T) {
	t.Parallel()
	start := map[string]string{"a/one.txt": "one", "a/two.txt": "two", "a/three.txt": "three"}
	f := newFolder(t, start)
	f.Set("fs", "mode", "auto")
	app := f.Serve()
	const write, move = `await fs.write_file({ path: args.a, content: args.b })`, `await fs.move_file({ source: args.a, destination: args.b })`
	task := func(code, a, b string) testkit.Answer {
		return app.Call("delta", "code", code, "args", value.Of("a", a, "b", b))
	}
	task(write, "a/one.txt", "edited before the move")
	task(move, "a", "b")
	task(move+`; await fs.write_file({ path: "b/gone.txt", content: "" })`, "b", "c") // it fails, and is put back
	task(write, "b/two.txt", "edited after it")
	task(move, "b/three.txt", "three.txt")
	task(write, "b/three.txt", "another file")
	end := map[string]string{"b/one.txt": "edited before the move", "b/two.txt": "edited after it", "b/three.txt": "another file", "three.txt": "three"}
	f.holds(end)

	answer := app.OK("delta_apply", "undoSince", "1h")
	testkit.Contains(t, answer, "Undo 5 task(s)", "read back ✓")
	f.holds(start)
	ids := testkit.TaskIDs(answer)
	app.OK("delta_apply", "undo", ids[len(ids)-1])
	f.holds(end)
}

func TestAnUndoOnEitherSideOfAMovedFolderNamesTheLaterTask(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	start := map[string]string{"a/one.txt": "one"}
	f := newFolder(t, start)
	app := f.Serve()
	task := func(code string) string { return testkit.TaskID(t, app.OK("delta", "code", code)) }
	edit := task(`await fs.write_file({ path: "a/one.txt", content: "two" })`)
	move := task(`await fs.move_file({ source: "a", destination: "b" })`)
	last := task(`await fs.write_file({ path: "b/one.txt", content: "three" })`)

	testkit.Contains(t, app.Call("delta_apply", "undo", edit).Text, "Undo the later task first ("+move+")")
	testkit.Contains(t, app.Call("delta_apply", "undo", move).Text, "Undo the later task first ("+last+")")
	f.holds(map[string]string{"b/one.txt": "three"})
	for _, id := range []string{last, move, edit} {
		app.OK("delta_apply", "undo", id)
	}
	f.holds(start)
}
