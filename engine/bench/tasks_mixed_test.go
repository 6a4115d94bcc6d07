package bench

import (
	"fmt"
	"slices"
	"strings"
)

func importSQL(csv string) string {
	var rows []string
	for _, line := range lines(csv)[1:] {
		rows = append(rows, "('"+strings.ReplaceAll(line, ",", "','")+"')")
	}
	return "INSERT INTO customers (name, email, city) VALUES " + strings.Join(rows, ",")
}

const soldOutSQL = "SELECT name FROM products WHERE stock = 0"

func fileRestocks(o *office) {
	for _, name := range lines(o.db.Run(soldOutSQL)) {
		o.newIssue("Restock "+name, "", "")
	}
}

var mixedTasks = []task{{
	name:   "import 25 rows",
	prompt: "Add the people in $ROOT/imports/customers.csv to the customers in the database.", reply: "Done: 25 customers are added.",
	done: func(o *office) { inDatabase(importSQL(o.read(o.path("imports/customers.csv"))))(o) },
	direct: func(c *chat) {
		csv := c.turn(readFile("$ROOT/imports/customers.csv"), runSQL(schemaSQL))[0]
		c.turn(runSQL(importSQL(csv)))
	},
	words: "read text file execute sql",
	peer: []string{`return [peer.files_read_text_file({ path: "$ROOT/imports/customers.csv", head: 3 }), ` + peerSQL(schemaSQL) + "]",
		`const rows = peer.files_read_text_file({ path: "$ROOT/imports/customers.csv" }).trim().split("\n").slice(1)
  .map(l => "(" + l.split(",").map(v => "'" + v.replaceAll("'", "''") + "'") + ")");
peer.db_execute_sql({ sql: "INSERT INTO customers (name, email, city) VALUES " + rows });
return rows.length`},
}, {
	name: "release notes",
	prompt: `Write $ROOT/app/NOTES.md with a line "- TITLE (#NUMBER)" for each closed issue of acme/shop, lowest number first. ` +
		`Commit only that file, as "Add release notes".`,
	reply: "Done: NOTES.md lists 5 issues, and is committed.",
	done: func(o *office) {
		notes := ""
		for n, i := range officeIssues() {
			if i.closed {
				notes += fmt.Sprintf("- %s (#%d)\n", i.title, n+1)
			}
		}
		o.write("app/NOTES.md", notes)
		o.git("add", "NOTES.md")
		o.git("commit", "-m", "Add release notes")
	},
	direct: func(c *chat) {
		notes := ""
		for _, i := range slices.Backward(listIssues(c, "state", "closed")) {
			notes += fmt.Sprintf("- %s (#%v)\n", i.Str("title"), i.Get("number"))
		}
		c.turn(use("files__write_file", "path", "$ROOT/app/NOTES.md", "content", notes),
			inRepo("commit", "message", "Add release notes", "filesToStage", []string{"NOTES.md"}))
	},
	words: "list issues write file git commit",
	peer: []string{`const closed = peer.gitea_issue__list({ owner: "acme", repo: "shop", state: "closed" }).sort((a, b) => a.number - b.number);
peer.files_write_file({ path: "$ROOT/app/NOTES.md", content: closed.map(i => "- " + i.title + " (#" + i.number + ")\n").join("") });
peer.git_git_commit({ path: "$ROOT/app", message: "Add release notes", filesToStage: ["NOTES.md"] });
return closed.length`},
}, {
	name:   "file 4 issues",
	prompt: `For each product that is out of stock in the database, open an issue "Restock NAME" in acme/shop.`, reply: "Done: 4 issues are opened.",
	done: fileRestocks, stays: fileRestocks,
	direct: func(c *chat) {
		c.turn(runSQL(schemaSQL))
		var calls []call
		for _, name := range column(items(object(c.one(runSQL(soldOutSQL))).Obj("data").Get("statements"))[0].Get("rows"), "name") {
			calls = append(calls, inShop("issue__create", "title", "Restock "+name))
		}
		c.turn(calls...)
	},
	words: "execute sql create issue",
	peer: []string{peerSchema, "return " + peerSQL(soldOutSQL) + `.data.statements[0].rows
  .map(p => peer.gitea_issue__create({ owner: "acme", repo: "shop", title: "Restock " + p.name }).number)`},
}}
