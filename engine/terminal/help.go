package terminal

import (
	_ "embed" // for help.txt
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// helpText holds what --help says beyond the flags: a section for each
// command, under a line such as "== mcpdelta shortcut run".
//
//go:embed help.txt
var helpText string

// Help prints a command's usage and flags, then its notes and examples.
func Help(options kong.HelpOptions, ctx *kong.Context) error {
	options.Compact, options.NoExpandSubcommands, options.FlagsLast = true, true, true
	options.WrapUpperBound = 100
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	_, rest, found := strings.Cut(helpText, "== "+commandPath(ctx)+"\n")
	if !found {
		return nil
	}
	section, _, _ := strings.Cut(rest, "\n== ")
	_, err := fmt.Fprintf(ctx.Stdout, "\n%s\n", strings.TrimRight(section, "\n"))
	return err
}

// plainWords replaces the parser's jargon, and its guess that any unknown letter is -h.
var plainWords = strings.NewReplacer(
	"a valid 64 bit int", "a whole number", "a valid 16 bit uint", "a number up to 65535", `, did you mean "-h"?`, "",
)

// Usage words a mistake on the command line, with where to read more.
func Usage(err *kong.ParseError) error {
	what, command := plainWords.Replace(err.Error()), commandPath(err.Context)
	if command == "mcpdelta add" && strings.HasPrefix(what, "unknown flag") {
		what += " → a server's own command and flags go after --"
	}
	return fmt.Errorf("%s\nSee %s --help", what, command)
}

func commandPath(ctx *kong.Context) string {
	if command := ctx.Selected(); command != nil {
		return command.FullPath()
	}
	return ctx.Model.Name
}
