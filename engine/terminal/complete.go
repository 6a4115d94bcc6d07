package terminal

import (
	"embed"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"mcpdelta/engine"
)

//go:embed completion
var scripts embed.FS

// CompletionScript returns the script that teaches a shell to ask this binary for completions.
func CompletionScript(shell string) (string, error) {
	script, err := scripts.ReadFile("completion/mcpdelta." + shell)
	return string(script), err
}

// The scripts complete paths themselves when the only line is one of these.
var pathKinds = map[string]string{"file": ":file", "folder": ":folder"}

// Complete returns what may follow words on the command line and starts with
// prefix, one candidate a line, with its description after a tab.
//
// An argument or flag with the tag complete:"KIND" takes its candidates from
// suggest, or from the shell if KIND is file or folder.
func Complete(root *kong.Node, words []string, prefix string, e *engine.Engine) string {
	at := position{command: root}
	for _, word := range words {
		at.advance(word)
	}
	flag := ""
	if name, rest, ok := strings.Cut(prefix, "="); ok && !at.foreign && strings.HasPrefix(name, "--") { // other shells keep --flag=value whole
		at.advance(name)
		flag, prefix = name+"=", rest
	}
	var candidates []string
	switch slot := at.slot(); {
	case at.foreign:
		return pathKinds["file"]
	case at.flag == nil && strings.HasPrefix(prefix, "-"):
		candidates = flagsOf(at.command)
	case slot == nil:
		candidates = commandsOf(at.command)
	case pathKinds[slot.Tag.Get("complete")] != "":
		return pathKinds[slot.Tag.Get("complete")]
	case slot.Tag.Has("complete"):
		candidates = suggest(e, slot.Tag.Get("complete"))
	case slot.Enum != "":
		candidates = slot.EnumSlice()
	}
	var lines []string
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate, prefix) {
			lines = append(lines, flag+candidate)
		}
	}
	return strings.Join(lines, "\n")
}

// A position is how far a command line has got.
type position struct {
	command *kong.Node
	args    int        // arguments given to the command
	flag    *kong.Flag // the flag whose value comes next
	foreign bool       // past --, where another program's command line starts
}

func (p *position) advance(word string) {
	switch {
	case word == "=": // bash splits --flag=value into three words
	case p.flag != nil:
		p.flag = nil
	case word == "--":
		p.foreign = true
	case strings.HasPrefix(word, "-"):
		for _, flag := range slices.Concat(p.command.AllFlags(false)...) {
			if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
				p.flag = flag
			}
		}
	default:
		if i := slices.IndexFunc(p.command.Children, func(c *kong.Node) bool { return c.Name == word }); i >= 0 {
			p.command = p.command.Children[i]
		} else {
			p.args++
		}
	}
}

// slot returns the flag or argument that the next word fills, if there is one.
func (p *position) slot() *kong.Value {
	args := p.command.Positional
	switch {
	case p.flag != nil:
		return p.flag.Value
	case p.args < len(args):
		return args[p.args]
	case len(args) > 0 && args[len(args)-1].IsCumulative():
		return args[len(args)-1]
	}
	return nil
}

func flagsOf(command *kong.Node) []string {
	var out []string
	for _, flag := range slices.Concat(command.AllFlags(true)...) {
		out = append(out, "--"+flag.Name+"\t"+flag.Help)
	}
	return out
}

func commandsOf(command *kong.Node) []string {
	var out []string
	for _, child := range command.Children {
		if !child.Hidden {
			out = append(out, child.Name+"\t"+child.Help)
		}
	}
	return out
}
