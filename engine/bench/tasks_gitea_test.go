package bench

import (
	"net/http"

	"mcpdelta/engine/value"
)

func inShop(tool string, pairs ...any) call {
	return use("gitea__"+tool, append([]any{"owner", "acme", "repo", "shop"}, pairs...)...)
}

func listIssues(c *chat, filter ...any) []*value.Object {
	return items(value.MustParse(c.one(inShop("issue__list", filter...))))
}

const staleComment = "Closed for lack of activity."

var crashes, staleIssues = []int{1, 6, 11, 16, 21}, []int{3, 8, 13, 18, 23}

func commentOnStale(o *office) {
	for _, number := range staleIssues {
		o.onIssue(http.MethodPost, number, "/comments", "body", staleComment)
	}
}

var giteaTasks = []task{{
	name: "an issue's state", oneStep: true,
	prompt: "Is issue 9 of acme/shop on Gitea still open?", reply: "No, it is closed.", tells: []string{"closed"},
	direct: func(c *chat) { c.turn(inShop("issue__get_by_index", "index", 9)) },
	words:  "gitea get issue",
	peer:   []string{`return peer.gitea_issue__get_by_index({ owner: "acme", repo: "shop", index: 9 }).state`},
}, {
	name:   "label 5 issues",
	prompt: `In acme/shop, add the label bug to every open issue with "crash" in its title.`, reply: "Done: 5 issues are labelled.",
	done: func(o *office) {
		for _, number := range crashes {
			o.onIssue(http.MethodPost, number, "/labels", "labels", []string{"bug"})
		}
	},
	direct: func(c *chat) {
		var calls []call
		for _, i := range listIssues(c, "keyword", "crash") {
			calls = append(calls, inShop("issue__add_labels", "index", i.Get("number"), "labels", []string{"bug"}))
		}
		c.turn(calls...)
	},
	words: "gitea list issues add labels",
	peer: []string{`const repo = { owner: "acme", repo: "shop" };
const found = peer.gitea_issue__list({ ...repo, keyword: "crash" }).filter(i => /crash/i.test(i.title));
for (const i of found) peer.gitea_issue__add_labels({ ...repo, index: i.number, labels: ["bug"] });
return found.length`},
}, {
	name:   "close 5 stale issues",
	prompt: `In acme/shop, close the open issues labelled stale, each with the comment "` + staleComment + `"`, reply: "Done: 5 issues are closed.",
	done: func(o *office) {
		commentOnStale(o)
		for _, number := range staleIssues {
			o.onIssue(http.MethodPatch, number, "", "state", "closed")
		}
	},
	stays: commentOnStale,
	direct: func(c *chat) {
		var calls []call
		for _, i := range listIssues(c, "labels", []string{"stale"}) {
			calls = append(calls, inShop("issue__comment_create", "index", i.Get("number"), "body", staleComment),
				inShop("issue__edit", "index", i.Get("number"), "state", "closed"))
		}
		c.turn(calls...)
	},
	words: "gitea list edit issue comment",
	peer: []string{`const repo = { owner: "acme", repo: "shop" };
const found = peer.gitea_issue__list({ ...repo, labels: ["stale"] });
for (const { number: index } of found) {
  peer.gitea_issue__comment_create({ ...repo, index, body: "` + staleComment + `" });
  peer.gitea_issue__edit({ ...repo, index, state: "closed" });
}
return found.length`},
}}
