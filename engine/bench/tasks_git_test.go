package bench

import "strings"

func inRepo(tool string, pairs ...any) call {
	return use("git__git_"+tool, append([]any{"path", "$ROOT/app"}, pairs...)...)
}

var gitTasks = []task{{
	name: "the last commit", oneStep: true,
	prompt: "Who made the last commit in $ROOT/app, and what was it?", reply: `Ivo: "Round totals to the cent".`, tells: []string{"Ivo", "Round totals"},
	direct: func(c *chat) { c.turn(inRepo("log", "maxCount", 1)) },
	words:  "git log commit history",
	peer:   []string{`return peer.git_git_log({ path: "$ROOT/app", maxCount: 1 })`},
}, {
	name:   "branch, commit, tag",
	prompt: `In $ROOT/app, put all my uncommitted work on a new branch fix/tax, in one commit "Add tax", and tag that tax-preview.`,
	reply:  "Done: fix/tax has the commit, tagged tax-preview.",
	done: func(o *office) {
		o.git("checkout", "-q", "-b", "fix/tax")
		o.git("add", ".")
		o.git("commit", "-m", "Add tax")
		o.git("tag", "tax-preview")
	},
	direct: func(c *chat) {
		c.turn(inRepo("checkout", "target", "fix/tax", "createBranch", true), inRepo("add", "all", true),
			inRepo("commit", "message", "Add tax"), inRepo("tag", "mode", "create", "tagName", "tax-preview"))
	},
	words: "git checkout add commit tag",
	peer: []string{`const path = "$ROOT/app";
peer.git_git_checkout({ path, target: "fix/tax", createBranch: true });
peer.git_git_add({ path, all: true });
peer.git_git_commit({ path, message: "Add tax" });
return peer.git_git_tag({ path, mode: "create", tagName: "tax-preview" })`},
}, {
	name:   "prune 6 branches",
	prompt: "In $ROOT/app, delete the local branches that are already merged into main.", reply: "Done: 6 branches are deleted, and 2 that are not merged remain.",
	done: func(o *office) {
		o.git(append([]string{"branch", "-d"}, holding(strings.Fields(o.git("branch", "--merged", "main")), "/")...)...)
	},
	direct: func(c *chat) {
		var deletes []call
		for _, name := range column(object(c.one(inRepo("branch", "merged", "main"))).Get("branches"), "name") {
			if name != "main" {
				deletes = append(deletes, inRepo("branch", "mode", "delete", "branchName", name))
			}
		}
		c.turn(deletes...)
	},
	words: "git branch list delete",
	peer: []string{`const path = "$ROOT/app";
const names = peer.git_git_branch({ path, merged: "main" }).branches.map(b => b.name).filter(n => n !== "main");
for (const branchName of names) peer.git_git_branch({ path, mode: "delete", branchName });
return names`},
}}
