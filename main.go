// Command mcpdelta sits between AI apps and their MCP servers. It turns one
// short program into checked, minimal, all-or-nothing calls that can be undone.
//
// This file is the whole command line. It parses, calls, prints, and turns the
// outcome into an exit code; the work is done under engine.
package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"mcpdelta/engine"
	"mcpdelta/engine/apps"
	"mcpdelta/engine/catalog"
	"mcpdelta/engine/config"
	"mcpdelta/engine/demo"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/program"
	"mcpdelta/engine/terminal"
)

// version is set by the release script.
var version string

type commands struct {
	Demo       demoCmd       `cmd:"" help:"See the main job done on a built-in connector."`
	Journal    journalCmd    `cmd:"" help:"List what was done, oldest first."`
	Show       showCmd       `cmd:"" help:"Show a task: its program, its calls and what it changed."`
	Gain       gainCmd       `cmd:"" help:"Add up what was done in place of your AI."`
	Switch     switchCmd     `cmd:"" help:"Move your AI apps' MCP servers behind mcpdelta, or back."`
	Doctor     doctorCmd     `cmd:"" help:"Check the home, the history, each connector and each app."`
	Inspect    inspectCmd    `cmd:"" help:"Show what is inferred from a connector's tools, and why."`
	Version    versionCmd    `cmd:"" help:"Print the version."`
	Completion completionCmd `cmd:"" help:"Print a completion script for a shell."`

	DemoServer demoServerCmd `cmd:"" hidden:"" help:"Serve a built-in connector on stdio."`
	Complete   completeCmd   `cmd:"" hidden:"" name:"__complete"`
}

func main() {
	program.RunIfChild()
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	ctx, stop := terminal.Interruptible()
	defer stop()
	s := &session{Terminal: terminal.New(os.Stdin, os.Stdout, os.Stderr), ctx: ctx}
	parser := kong.Must(&commands{}, kong.Name("mcpdelta"), kong.Help(terminal.Help),
		kong.Description("One short program in place of many tool calls: checked, minimal, all or nothing, undoable."))
	command, err := parser.Parse(aliases(args))
	if err == nil {
		err = command.Run(s)
	}
	return s.exitCode(errors.Join(err, s.Err()))
}

// aliases accepts the other ways in which people ask for help and the version.
func aliases(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:], "--help")
	case args[0] == "--version":
		return append([]string{"version"}, args[1:]...)
	}
	return args
}

// errShown is the failure of a command whose output already says what went wrong.
var errShown = errors.New("failed")

// exitCode reports err, and is the one place where outcomes become exit codes.
func (s *session) exitCode(err error) int {
	var usage *kong.ParseError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &usage):
		s.Error(terminal.Usage(usage))
		return 2
	case !errors.Is(err, errShown) && !errors.Is(err, context.Canceled):
		s.Error(err)
	}
	if s.ctx.Err() != nil {
		return 130
	}
	return 1
}

// A session is what every command works with.
type session struct {
	*terminal.Terminal
	ctx context.Context // ends at Ctrl-C
}

// output is the flag of every command that prints data.
type output struct {
	JSON bool `help:"Print JSON."`
}

func (s *session) machine() (*apps.Machine, error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	return apps.ThisMachine(home)
}

// failIf turns a result that has been printed into the command's outcome.
func failIf(failed bool, err error) error {
	if failed && err == nil {
		return errShown
	}
	return err
}

func (s *session) history() (*engine.History, error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	return engine.OpenHistory(home)
}

type demoCmd struct{}

func (*demoCmd) Run(s *session) error { return demo.Tour(s.ctx, s.Terminal) }

type journalCmd struct {
	N         int    `arg:"" optional:"" default:"20" help:"How many entries, counted from the newest."`
	Connector string `placeholder:"NAME" complete:"connector" help:"Only those of one connector."`
	Object    string `placeholder:"KEY" help:"Only those of one object: T-1, acme/app/7 or 'tickets.ticket T-1'."`
	Search    string `placeholder:"WORDS" help:"Only those that hold all these words."`
	Verify    bool   `help:"Check the whole history instead, and exit with 1 if it is damaged."`
	output
}

func (c *journalCmd) Validate() error {
	if c.N < 1 {
		return errors.New("the number of entries must be 1 or more")
	}
	return nil
}

func (c *journalCmd) Run(s *session) error {
	history, err := s.history()
	if err != nil {
		return err
	}
	if c.Verify {
		defer s.Start("verifying").Stop()
		verdict, err := history.Verify()
		if err != nil {
			return err
		}
		return failIf(!verdict.OK, s.Show(c.JSON, verdict, verdict.String()))
	}
	listing, err := history.Journal(journal.Query{Limit: c.N, Connector: c.Connector, Object: c.Object, Search: c.Search})
	if err == nil || listing != nil && len(listing.Entries) > 0 {
		err = errors.Join(s.Show(c.JSON, listing, listing.String()), err)
	}
	return err
}

type showCmd struct {
	ID string `arg:"" complete:"task" help:"The task's id, from the journal."`
	output
}

func (c *showCmd) Run(s *session) error {
	history, err := s.history()
	if err != nil {
		return err
	}
	task, err := history.Show(c.ID)
	if err != nil {
		return err
	}
	return s.Show(c.JSON, task, task.String())
}

type gainCmd struct {
	Days string `arg:"" optional:"" help:"A number of days (7 if none is given), or all."`
	output
}

func (c *gainCmd) Run(s *session) error {
	history, err := s.history()
	if err != nil {
		return err
	}
	gain, err := history.Gain(c.Days, apps.Title)
	if err != nil {
		return err
	}
	return s.Show(c.JSON, gain, gain.String())
}

type inspectCmd struct {
	Catalog string `placeholder:"FILE" complete:"file" help:"Read the tools from a saved tools/list answer."`
	output
}

func (c *inspectCmd) Run(s *session) error {
	text, err := s.ReadText(c.Catalog)
	if err != nil {
		return err
	}
	tools, err := catalog.ParseTools([]byte(text))
	if err != nil {
		return err
	}
	inferred, err := catalog.Infer(tools, catalog.Corrections{})
	if err != nil {
		return err
	}
	return s.Show(c.JSON, inferred.Report(), inferred.Inspect())
}

type switchCmd struct {
	Apps   []string `arg:"" optional:"" name:"app" complete:"app" help:"The apps to switch; all of them if none is named."`
	Back   bool     `help:"Put the servers back in the apps."`
	DryRun bool     `help:"Show what would change, and change nothing."`
	Yes    bool     `short:"y" help:"Do not ask."`
	Shared bool     `help:"Also change project files that git tracks."`
	output
}

func (c *switchCmd) Run(s *session) error {
	machine, err := s.machine()
	if err != nil {
		return err
	}
	progress := s.Start("checking servers")
	plan, err := machine.Switch(s.ctx, apps.Options{Apps: c.Apps, Back: c.Back, Shared: c.Shared, Progress: progress.Report})
	progress.Stop()
	if err != nil {
		return err
	}
	if c.DryRun || !plan.Changes() {
		return failIf(plan.Failed(), s.Show(c.JSON, plan, plan.String()))
	}
	if err := s.Propose(s.ctx, c.JSON, plan.String(), plan.Question(), c.Yes); err != nil {
		return err
	}
	if err = plan.Apply(); plan.Applied {
		err = errors.Join(err, s.Show(c.JSON, plan, "\n"+plan.Result()))
	}
	return failIf(plan.Failed(), err)
}

type doctorCmd struct{ output }

func (c *doctorCmd) Run(s *session) error {
	machine, err := s.machine()
	if err != nil {
		return err
	}
	defer s.Start("checking").Stop()
	checkup, err := machine.Doctor(s.ctx)
	if err != nil {
		return err
	}
	return failIf(checkup.Problems() > 0, s.Show(c.JSON, checkup, checkup.String()))
}

type versionCmd struct{ output }

func (c *versionCmd) Run(s *session) error {
	build := terminal.ThisBuild(version)
	return s.Show(c.JSON, build, build.String())
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish,powershell" help:"bash, zsh, fish or powershell."`
}

func (c *completionCmd) Run(s *session) error {
	script, err := terminal.CompletionScript(c.Shell)
	s.Print(script)
	return err
}

type demoServerCmd struct {
	Name  string   `arg:""`
	Flags []string `arg:"" optional:"" passthrough:""`
}

func (c *demoServerCmd) Run(s *session) error { return demo.Serve(s.ctx, c.Name, c.Flags) }

// completeCmd answers the completion scripts.
type completeCmd struct {
	Prefix string
	Words  []string `arg:"" optional:""`
}

func (c *completeCmd) Run(s *session, command *kong.Context) error {
	s.Print(strings.Join(terminal.Complete(command.Model.Node, c.Words, c.Prefix, func(string) []string { return nil }), "\n"))
	return nil
}
