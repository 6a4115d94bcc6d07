package bench

import (
	"regexp"
	"slices"
	"strings"
)

// This file keeps mcpdelta's side to what its model has been shown.

// seen returns all that the model has read.
func (c *chat) seen() string {
	return runOn.ReplaceAllString(strings.Join(slices.Concat(c.descriptions, []string{c.instructions}, c.answers), "\n"), "")
}

// runOn matches what stands inside a declaration that goes on in the next tool's description.
var runOn = regexp.MustCompile(`(?s) …\n.*?API for delta, part \d+:\n`)

// declaration returns the lines that declare CONNECTOR.MEMBER and the types that they name, or "".
func (c *chat) declaration(member string) string {
	seen := c.seen()
	text := strings.Join(regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(member)+`[:(].*`).FindAllString(seen, -1), "\n")
	for _, named := range regexp.MustCompile(`(?m)^type (\w+).*`).FindAllStringSubmatch(seen, -1) {
		if hasWords(text, named[1]) {
			text += "\n" + named[0]
		}
	}
	return text
}

func hasWords(text string, words ...string) bool {
	held := regexp.MustCompile(`\w+`).FindAllString(text, -1)
	return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(held, word) })
}

// know spends a turn on the declarations that the model lacks. A need is
// CONNECTOR.MEMBER, then the arguments and the fields that a program will use.
func (c *chat) know(needs ...string) {
	c.tb.Helper()
	lacks := func(need string) bool {
		words := strings.Fields(need)
		text := c.declaration(words[0])
		return text == "" || !hasWords(text, words[1:]...)
	}
	var refs []string
	var calls []call
	for _, need := range needs {
		ref := strings.Fields(need)[0]
		switch _, name, _ := strings.Cut(ref, "."); {
		case !lacks(need):
		case hasWords(c.seen(), name):
			refs = append(refs, "api:"+ref)
		default: // it cannot ask by a name that it has not seen
			calls = append(calls, use("delta_read", "find", strings.NewReplacer(".", " ", "_", " ").Replace(ref)))
		}
	}
	if refs != nil {
		calls = append(calls, use("delta_read", "refs", refs))
	}
	if calls != nil {
		c.turn(calls...)
	}
	if i := slices.IndexFunc(needs, lacks); i >= 0 {
		c.tb.Fatalf("the model cannot know %s", needs[i])
	}
}

var member = regexp.MustCompile(`await ((?:files|db|git|memory|gitea|web)\.\w+)`)

// program is a turn that sends one. It may use only what has been declared.
func (c *chat) program(code string) {
	c.tb.Helper()
	args := []any{"code", code}
	for _, used := range member.FindAllStringSubmatch(code, -1) {
		if c.declaration(used[1]) == "" {
			c.tb.Fatalf("the model cannot know %s", used[1])
		}
	}
	if strings.Contains(code, "await web.") {
		args = append(args, "live", true)
	}
	c.turn(use("delta", args...))
}
