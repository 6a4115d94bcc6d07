package bench

import (
	"path"
	"strings"

	"mcpdelta/engine/value"
)

func readFile(name string) call { return use("files__read_text_file", "path", name) }

func editFile(name, old, now string) call {
	return use("files__edit_file", "path", name, "edits", []any{value.Of("oldText", old, "newText", now)})
}

// readAll spends two turns, and returns each file's text after its path and a colon.
func readAll(c *chat, folder string) []string {
	paths := lines(c.one(use("files__search_files", "path", folder, "pattern", "**/*.md")))
	return strings.Split(c.one(use("files__read_multiple_files", "paths", paths)), "\n---\n")
}

func errorLines(log string) string { return strings.Join(holding(lines(log), "ERROR"), "\n") + "\n" }

var fileTasks = []task{{
	name: "a setting", oneStep: true,
	prompt: "Which port does $ROOT/config/staging.json set?", reply: "Port 8082.", tells: []string{"8082"},
	direct: func(c *chat) { c.turn(readFile("$ROOT/config/staging.json")) },
	words:  "read text file",
	peer:   []string{`return peer.files_read_text_file({ path: "$ROOT/config/staging.json" })`},
}, {
	name:   "change a setting",
	prompt: "Double the size of the database pool in $ROOT/config/production.json.", reply: "Done: the pool is now 30, up from 15.",
	done: func(o *office) { o.replace("config/production.json", `"pool": 15`, `"pool": 30`) },
	direct: func(c *chat) {
		c.turn(readFile("$ROOT/config/production.json"))
		c.turn(editFile("$ROOT/config/production.json", `"pool": 15`, `"pool": 30`))
	},
	words: "read edit text file",
	peer: []string{
		`return peer.files_read_text_file({ path: "$ROOT/config/production.json" })`,
		`peer.files_edit_file({ path: "$ROOT/config/production.json", edits: [{ oldText: '"pool": 15', newText: '"pool": 30' }] })`,
	},
}, {
	name:   "search 16 notes",
	prompt: "Which of the Markdown notes in $ROOT/notes mention Helios?", reply: "Those of weeks 2, 7 and 12.", tells: []string{"week-02", "week-07", "week-12"},
	direct: func(c *chat) { readAll(c, "$ROOT/notes") },
	words:  "search files read text file",
	peer: []string{`return peer.files_search_files({ path: "$ROOT/notes", pattern: "**/*.md" }).split("\n")
  .filter(path => peer.files_read_text_file({ path }).includes("Helios"))`},
}, {
	name:   "extract from a log",
	prompt: "Copy the lines of $ROOT/logs/api.log that contain ERROR to errors.log beside it.", reply: "Done: errors.log has the 17 lines.",
	done: func(o *office) { o.write("logs/errors.log", errorLines(o.read(o.path("logs/api.log")))) },
	direct: func(c *chat) {
		log := c.one(readFile("$ROOT/logs/api.log"))
		c.turn(use("files__write_file", "path", "$ROOT/logs/errors.log", "content", errorLines(log)))
	},
	words: "read write text file",
	peer: []string{`const errors = peer.files_read_text_file({ path: "$ROOT/logs/api.log" }).split("\n").filter(l => l.includes("ERROR"));
peer.files_write_file({ path: "$ROOT/logs/errors.log", content: errors.join("\n") + "\n" });
return errors.length`},
}, {
	name:   "sort 15 files",
	prompt: "Sort the files in $ROOT/inbox into subfolders named after their extensions.", reply: "Done: 15 files are now in pdf, png and txt.",
	done: func(o *office) {
		for _, name := range o.glob("inbox/*") {
			o.move(name, path.Join("inbox", path.Ext(name)[1:], path.Base(name)))
		}
	},
	direct: func(c *chat) {
		var calls []call
		made := map[string]bool{}
		for _, line := range lines(c.one(use("files__list_directory", "path", "$ROOT/inbox"))) {
			name := strings.TrimPrefix(line, "[FILE] ")
			folder := "$ROOT/inbox/" + path.Ext(name)[1:]
			if !made[folder] {
				made[folder] = true
				calls = append(calls, use("files__create_directory", "path", folder))
			}
			calls = append(calls, use("files__move_file", "source", "$ROOT/inbox/"+name, "destination", folder+"/"+name))
		}
		c.turn(calls...)
	},
	words: "list create directory move file",
	peer: []string{`const names = peer.files_list_directory({ path: "$ROOT/inbox" }).split("\n").map(l => l.replace("[FILE] ", ""));
for (const name of names) {
  const folder = "$ROOT/inbox/" + name.split(".").pop();
  peer.files_create_directory({ path: folder });
  peer.files_move_file({ source: "$ROOT/inbox/" + name, destination: folder + "/" + name });
}
return names.length`},
}, {
	name:   "replace in 30 pages",
	prompt: "Our support address changed. In the Markdown pages under $ROOT/handbook, replace support@acme.test with help@acme.test.",
	reply:  "Done: 12 pages had the old address.",
	done:   func(o *office) { o.replace("handbook/*/*.md", "support@acme.test", "help@acme.test") },
	direct: func(c *chat) {
		var edits []call
		for _, page := range holding(readAll(c, "$ROOT/handbook"), "support@acme.test") {
			name, _, _ := strings.Cut(page, ":\n")
			edits = append(edits, editFile(name, "support@acme.test", "help@acme.test"))
		}
		c.turn(edits...)
	},
	words: "search files read write text file",
	peer: []string{`let n = 0;
for (const path of peer.files_search_files({ path: "$ROOT/handbook", pattern: "**/*.md" }).split("\n")) {
  const text = peer.files_read_text_file({ path });
  if (text.includes("support@acme.test")) { peer.files_write_file({ path, content: text.replaceAll("support@acme.test", "help@acme.test") }); n++; }
}
return n`},
}}
