package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A clone is a repository with uncommitted work and a remote, behind a real git server: the connector git.
type clone struct {
	*testkit.Home
	t   *testing.T
	dir string
}

func newClone(t *testing.T) *clone {
	t.Helper()
	h := testkit.NewHome(t)
	c := &clone{h, t, filepath.Join(h.User, "clone")}
	h.GitServer("git", c.dir)
	testkit.Must(t, os.Mkdir(c.dir, 0o700))
	c.sh(`git init -q --bare ../origin; git init -q -b main; git remote add origin ../origin
		git config user.name A; git config user.email a@example.test
		echo a > a.txt; git add .; git commit -m one; git branch old; git tag -a v1 -m First; git commit --allow-empty -m two
		echo 'not committed' >> a.txt`)
	return c
}

func (c *clone) sh(script string) string {
	c.t.Helper()
	cmd := exec.Command(testkit.Program(c.t, "sh"), "-ec", script)
	cmd.Dir, cmd.Env = c.dir, c.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (c *clone) holds() string {
	return c.sh("git for-each-ref; git status --porcelain=2 --branch; cat *.txt")
}

func (c *clone) want(state string) {
	c.t.Helper()
	if got := c.holds(); got != state {
		c.t.Fatalf("the repository holds:\n%s\nwant:\n%s", got, state)
	}
}

func (c *clone) task(code string) []string {
	return []string{"run", "--yes", "--args", value.Of("path", c.dir).String(), "-e", "const { path } = args;\n" + code}
}

const tidyAndCommit = `await git.git_set_working_dir({ path });
await git.git_branch({ mode: "rename", branchName: "old", newBranchName: "kept" });
await git.git_tag({ mode: "delete", tagName: "v1" });
await git.git_tag({ path, mode: "create", tagName: "v2", message: "Second" });
await git.git_add({ paths: ["a.txt"] });
await git.git_commit({ message: "Three" });
`

func TestGitTaskIsUndoneAndPutBack(t *testing.T) {
	t.Parallel()
	c := newClone(t)
	before := c.holds()
	testkit.Contains(t, c.OK("inspect", "git"), "undone, where what it names can be read on this machine")

	id := testkit.TaskID(t, c.OK(c.task(tidyAndCommit)...))
	testkit.Contains(t, c.sh("git log -1 --format=%s; git branch; git tag"), "Three", "kept", "v2")
	c.OK("undo", id, "--yes", "--strict")
	c.want(before)

	if failed := c.Run(c.task(tidyAndCommit + `await git.git_branch({ mode: "delete", branchName: "none" })`)...); failed.Code != 1 {
		t.Errorf("the exit code is %d", failed.Code)
	}
	c.want(before)
}

func TestABranchIsDeletedInTheRepositoryThatListedIt(t *testing.T) {
	t.Parallel()
	c := newClone(t)
	c.sh("git clone -q . inner; git -C inner branch old")
	c.OK(c.task(`await git.git_set_working_dir({ path });
		await world.commit();
		for (const b of await git.branch.all({ path: path + "/inner" })) if (b.name === "old") await git.branch.delete(b)`)...)
	if got := c.sh("git branch --list old; echo -; git -C inner branch --list old"); got != "  old\n-\n" {
		t.Errorf("got %q", got)
	}
}

func TestGitPushStays(t *testing.T) {
	t.Parallel()
	c := newClone(t)
	said := c.OK(c.task(`await git.git_tag({ path, mode: "create", tagName: "v2" }); await git.git_push({ path, remote: "origin", branch: "main" })`)...)
	undone := c.Run("undo", testkit.TaskID(t, said), "--yes")
	testkit.Contains(t, undone.Stdout, "git_push")
	if got := c.sh("git tag; git -C ../origin log -1 --format=%s main"); got != "v1\ntwo\n" {
		t.Errorf("got %q", got)
	}
}

func TestGitCommitIsPutBackAfterACrash(t *testing.T) {
	t.Parallel()
	c := newClone(t)
	before := c.holds()
	c.sh(`mkdir -p .git/hooks; printf '#!/bin/sh\n: > .git/made; sleep 5\n' > .git/hooks/post-commit; chmod +x .git/hooks/post-commit`)
	cmd := c.Command(c.task(tidyAndCommit)...)
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() }) // it has usually ended
	testkit.Eventually(t, "the commit", func() bool {
		_, err := os.Stat(filepath.Join(c.dir, ".git", "made"))
		return err == nil
	})
	testkit.Must(t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	c.OK("recover")
	c.want(before)
}

// A file server and a git server work on the same files. Each file has one way back, whichever of them changed it.
func TestAFileChangedThroughTwoConnectorsIsOneObject(t *testing.T) {
	t.Parallel()
	c := newClone(t)
	c.Set("fs", "command", testkit.NodeBin(t, "mcp-server-filesystem"), "args", []string{c.dir})
	c.sh("mkdir kept; echo k > kept/k.txt; git add kept; git commit -am three; git branch -f old")
	before := c.holds()
	const (
		write  = `await fs.write_file({ path: path + "/a.txt", content: "new\n" });`
		stash  = `await git.git_stash({ path, mode: "push" });`
		branch = `await git.git_checkout({ path, target: "old" });` + write +
			`await git.git_add({ path, paths: ["."] }); await git.git_commit({ path, message: "New" }); await git.git_checkout({ path, target: "main" });`
		move = `await fs.move_file({ source: path + "/a.txt", destination: path + "/b.txt" });`
		fail = `await git.git_checkout({ path, target: "none" });`

		moveFolder = `await fs.move_file({ source: path + "/kept", destination: path + "/moved" });`
		clean      = `await git.git_clean({ path, force: true, directories: true });`
	)
	for _, code := range []string{branch, write + stash, branch + `await git.git_checkout({ path, target: "old" });` + move, move + stash, moveFolder + clean} {
		said := c.OK(c.task(code)...)
		testkit.Contains(t, said, "read back ✓")
		c.OK("undo", testkit.TaskID(t, said), "--yes", "--strict")
		c.want(before)

		testkit.Contains(t, c.Run(c.task(code+fail)...).Stderr, `target: "none"`, "✓ Put back")
		c.want(before)
	}

	first := testkit.TaskID(t, c.OK(c.task(write)...))
	c.OK(c.task(stash)...)
	c.OK("undo", "--since", first, "--yes", "--strict")
	c.want(before)
}

// A stash follows a rename, to a file that only the checkout before it had brought.
func TestAFileThatTheTaskChangedIsWatchedWhereGitMayReachIt(t *testing.T) {
	t.Parallel()
	c := newClone(t)
	c.sh(`mkdir old; echo one > old/k.txt; git add .; git commit -m three
		git checkout -b renamed; git mv old new; git commit -m four; git checkout main; echo two >> old/k.txt; git stash`)
	before := c.holds()
	said := c.OK(c.task(`await git.git_checkout({ path, target: "renamed" }); await git.git_stash({ path, mode: "pop" });`)...)
	testkit.Contains(t, said, "read back ✓")
	c.OK("undo", testkit.TaskID(t, said), "--yes", "--strict")
	c.want(before)
}
