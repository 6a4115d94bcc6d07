package bench

import (
	"slices"
	"strings"
)

// The files tasks_*_test.go fix the tasks and the baselines. They are not to be reshaped to reach a
// target: only the product, and its side in product_test.go, may change.
//
// Every side plays a model that makes no mistake, and knows only what it has been shown:
//
//   - It looks at a file's format, a database's schema or a page before it relies on one.
//   - It puts all the calls that need no other's answer in one turn, and uses a server's batches and filters.
//   - It checks nothing afterwards.
//   - The peer is spared two things: it guesses the format of every answer but the database's rightly,
//     and its search never misses a tool.

// A task is something that a user of the office asks for. $ROOT is the folder, and $SITE the web site.
type task struct {
	name, prompt string
	reply        string // the model's last words, the same on all sides
	oneStep      bool   // a question that one direct call answers

	tells []string        // what the answers must hold for the reply to be known
	done  func(o *office) // does the task past the servers, which gives its end state
	stays func(o *office) // does the part that the servers have no way to take back

	direct func(c *chat)
	words  string   // what a model searches an API for
	peer   []string // a program for each turn after the search
}

var tasks = slices.Concat(fileTasks, sqlTasks, gitTasks, memoryTasks, giteaTasks, webTasks, mixedTasks)

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

func holding(texts []string, part string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !strings.Contains(text, part) })
}
