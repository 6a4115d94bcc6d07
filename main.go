// Command mcpdelta sits between AI apps and their MCP servers. It turns one
// short program into checked, minimal, all-or-nothing calls that can be undone.
//
// This file is the whole command line. It parses, calls, prints, and turns the
// outcome into an exit code; the work is done under engine. A command's Run
// method names what it needs, and run provides it. Examples for --help are in
// engine/terminal/help.txt.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"mcpdelta/engine"
	"mcpdelta/engine/admin"
	"mcpdelta/engine/apps"
	"mcpdelta/engine/automation"
	"mcpdelta/engine/config"
	"mcpdelta/engine/demo"
	"mcpdelta/engine/docset"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/mcpserver"
	"mcpdelta/engine/program"
	"mcpdelta/engine/prune"
	"mcpdelta/engine/report"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/terminal"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/web"
	"mcpdelta/shortcuts"
)

// version is set by the release script.
var version string

type commands struct {
	Demo   demoCmd   `cmd:"" group:"Start:" help:"See the main job done on a built-in connector."`
	Switch switchCmd `cmd:"" group:"Start:" help:"Move your AI apps' MCP servers behind mcpdelta, or back."`
	Serve  serveCmd  `cmd:"" group:"Start:" help:"Be the MCP server for an AI app, on standard input and output."`
	Doctor doctorCmd `cmd:"" group:"Start:" help:"Check the home, the history, each connector and each app."`

	Run        runCmd        `cmd:"" group:"Tasks:" help:"Run a program on the connectors."`
	Apply      applyCmd      `cmd:"" group:"Tasks:" help:"Apply the plan of a dry run."`
	Approve    approveCmd    `cmd:"" group:"Tasks:" help:"List what waits for your approval, or answer it."`
	Undo       undoCmd       `cmd:"" group:"Tasks:" help:"Put back what a task changed."`
	Shortcut   shortcutCmd   `cmd:"" group:"Tasks:" help:"Keep, run and share programs that worked."`
	Automation automationCmd `cmd:"" group:"Tasks:" help:"Run shortcuts on a schedule, with no AI."`
	Recover    recoverCmd    `cmd:"" group:"Tasks:" help:"Put back the tasks that a crash left half made."`

	UI      uiCmd      `cmd:"" group:"History:" help:"Open the page of activity, approvals, connectors and shortcuts."`
	Journal journalCmd `cmd:"" group:"History:" help:"List what was done, oldest first."`
	Show    showCmd    `cmd:"" group:"History:" help:"Show a task: its program, its calls and what it changed."`
	Gain    gainCmd    `cmd:"" group:"History:" help:"Add up what was done in place of your AI."`
	Prune   pruneCmd   `cmd:"" group:"History:" help:"Compact the history, or forget tasks for good."`

	Connectors connectorsCmd `cmd:"" group:"Connectors:" help:"List the connectors."`
	Add        addCmd        `cmd:"" group:"Connectors:" help:"Add an MCP server as a connector."`
	Remove     removeCmd     `cmd:"" group:"Connectors:" help:"Remove a connector."`
	Login      loginCmd      `cmd:"" group:"Connectors:" help:"Sign in to a remote connector."`
	Mode       modeCmd       `cmd:"" group:"Connectors:" help:"Show or set which changes to a connector ask you first."`
	API        apiCmd        `cmd:"" group:"Connectors:" help:"Print the typed API that programs call."`
	Compile    compileCmd    `cmd:"" group:"Connectors:" help:"Check that objects survive the text form, and serve them as documents."`
	Rules      rulesCmd      `cmd:"" group:"Connectors:" help:"Show or trust a project's rules for undoing writes."`
	Inspect    inspectCmd    `cmd:"" group:"Connectors:" help:"Show what is inferred from a connector's tools, and why."`

	Version    versionCmd    `cmd:"" group:"Other:" help:"Print the version."`
	Completion completionCmd `cmd:"" group:"Other:" help:"Print a completion script for a shell."`

	DemoServer demoServerCmd `cmd:"" group:"Other:" hidden:"" help:"Serve a built-in connector on stdio."`
	Standby    standbyCmd    `cmd:"" hidden:""`
	Complete   completeCmd   `cmd:"" group:"Other:" hidden:"" name:"__complete"`
}

func main() {
	program.RunIfChild()
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	s := &session{Terminal: terminal.New(os.Stdin, os.Stdout, os.Stderr)}
	parser := kong.Must(&commands{}, kong.Name("mcpdelta"), kong.Help(terminal.Help), kong.Bind(s),
		kong.Description("One short program in place of many tool calls: checked, minimal, all or nothing, undoable."),
		kong.BindToProvider(func() (home, error) { dir, err := config.Home(); return home(dir), err }),
		kong.BindToProvider(func(h home) (*apps.Machine, error) { return apps.ThisMachine(string(h)) }),
		kong.BindToProvider(func(r *terminal.Runner) (*admin.History, error) {
			r.Recovered()
			return admin.OpenHistory(r.Engine.Home)
		}),
		kong.BindSingletonProvider(s.openEngine),
		kong.BindSingletonProvider(s.openPage),
		kong.BindToProvider(func(e *engine.Engine) *shortcuts.Library { return e.Shelf.Shortcuts() }),
		kong.BindToProvider(func(e *engine.Engine, page *web.Page) *terminal.Runner {
			return &terminal.Runner{Engine: e, Terminal: s.Terminal, Page: page.Show}
		}),
	)
	command, err := parser.Parse(aliases(args))
	if err == nil {
		err = command.Run()
	}
	code := s.exitCode(err)
	for _, opened := range slices.Backward(s.opened) {
		code = max(code, s.exitCode(opened.Close()))
	}
	return max(code, s.exitCode(s.Err()))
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

// exitCode reports err, and is the one place where outcomes become exit codes.
func (s *session) exitCode(err error) int {
	var usage *kong.ParseError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &usage):
		s.Error(terminal.Usage(usage))
		return 2
	case !errors.Is(err, terminal.ErrShown) && !errors.Is(err, context.Canceled):
		s.Error(err)
	}
	if s.ctx().Err() != nil {
		return 130
	}
	return 1
}

// need is a rule about a command's arguments.
func need(holds bool, otherwise string) error {
	if holds {
		return nil
	}
	return errors.New(otherwise)
}

// home is the product's folder.
type home string

// A session is what every command works with.
type session struct {
	*terminal.Terminal
	opened []io.Closer
}

// ctx ends at Ctrl-C. A command that never asks for it is simply ended.
func (*session) ctx() context.Context { return terminal.Interruptible() }

func (s *session) openEngine(h home) (*engine.Engine, error) {
	e, err := engine.Open(engine.Options{Home: string(h)})
	if err == nil {
		s.opened = append(s.opened, e)
	}
	return e, err
}

func (s *session) openPage(h home) *web.Page {
	page := web.New(engine.Options{Home: string(h)})
	s.opened = append(s.opened, page)
	return page
}

// show prints a call's result, as text or as JSON.
func (s *session) show(result fmt.Stringer, err error) error {
	if err != nil {
		return err
	}
	return s.Show(result, result.String())
}

// say prints a call's message.
func (s *session) say(message string, err error) error {
	s.Print(message)
	return err
}

// output is the flag of every command that prints data.
type output struct {
	JSON jsonFlag `help:"Print JSON."`
}

type jsonFlag bool

func (f jsonFlag) AfterApply(s *session) error {
	s.JSON = bool(f)
	return nil
}

type demoCmd struct{}

func (*demoCmd) Run(s *session) error { return demo.Tour(s.ctx(), s) }

type switchCmd struct {
	Apps   []string `arg:"" optional:"" name:"app" complete:"app" help:"The apps to switch; all of them if none is named."`
	Back   bool     `help:"Put the servers back in the apps."`
	Yes    bool     `short:"y" help:"Do not ask."`
	Shared bool     `help:"Also change project files that git tracks."`
	planning
	output
}

func (c *switchCmd) Run(s *session, machine *apps.Machine) error {
	return s.Switch(s.ctx(), machine, apps.Options{Apps: c.Apps, Back: c.Back, Shared: c.Shared, DryRun: c.DryRun}, c.Yes)
}

type serveCmd struct {
	App     string `placeholder:"NAME" complete:"app" help:"The AI app that runs it, which decides the connectors that it sees."`
	Profile string `placeholder:"NAME" help:"The app's profile or agent, where each has servers of its own."`
	Project string `placeholder:"DIR" complete:"folder" help:"The project that it works in, if not the working folder."`
}

func (c *serveCmd) Validate() error {
	return need(c.Profile == "" || c.App != "", "--profile goes with --app")
}

func (c *serveCmd) Run(s *session, h home, page *web.Page) error {
	if s.Typing() {
		s.Note("This waits for an AI app on standard input; mcpdelta switch sets one up. Ctrl-C stops it.")
	}
	return mcpserver.Serve(s.ctx(), mcpserver.Options{
		Home: string(h), App: apps.Viewer(c.App, c.Profile), Dir: c.Project,
		In: os.Stdin, Out: os.Stdout, Log: os.Stderr, Show: page.Show, Standby: true,
	})
}

// standbyCmd is started by serve, to put back its task if it is killed.
type standbyCmd struct{ Detach bool }

func (c *standbyCmd) Run() error { return mcpserver.Standby(c.Detach) }

type doctorCmd struct{ output }

func (*doctorCmd) Run(s *session, machine *apps.Machine, e *engine.Engine) error {
	defer s.Busy("checking")()
	machine.Automations = e.Automations.Runner
	checkup, err := machine.Doctor(s.ctx())
	return terminal.FailIf(err == nil && checkup.Problems() > 0, s.show(checkup, err))
}

// consent is the flag of every command that may need an approval.
type consent struct {
	Yes bool `short:"y" help:"Approve whatever would be asked. A readonly connector still refuses."`
}

// planning is the flag of every command that can stop at its plan.
type planning struct {
	DryRun bool `help:"Show the plan, and change nothing."`
}

type runCmd struct {
	File string  `arg:"" optional:"" complete:"file" help:"The program's file. Without one, it is read from standard input."`
	Code *string `short:"e" placeholder:"CODE" help:"The program itself."`
	Args string  `placeholder:"JSON" help:"What the program reads as args."`
	Live bool    `help:"Make each call at once, as a browser needs. Such calls cannot be put back."`
	planning
	consent
	output
}

func (c *runCmd) Validate() error {
	return need(c.File == "" || c.Code == nil, "give a file or -e, not both")
}

func (c *runCmd) Run(s *session, r *terminal.Runner) (err error) {
	req := txn.Origin{Live: c.Live, DryRun: c.DryRun, Yes: c.Yes}
	if req.Args, err = terminal.ParseArgs(c.Args); err != nil {
		return err
	}
	if req.Code, err = s.ReadProgram(c.File, c.Code); err != nil {
		return err
	}
	return r.Run(s.ctx(), req)
}

type applyCmd struct {
	ID string `arg:"" help:"The plan's id."`
	consent
	output
}

func (c *applyCmd) Run(s *session, r *terminal.Runner) error {
	return r.Apply(s.ctx(), c.ID, txn.Origin{Yes: c.Yes})
}

type approveCmd struct {
	ID  string `arg:"" optional:"" complete:"waiting" help:"What to answer. Without one, all that waits is listed."`
	Yes bool   `short:"y" xor:"answer" help:"Approve it."`
	No  bool   `xor:"answer" help:"Refuse it."`
	output
}

func (c *approveCmd) Validate() error {
	return need(c.ID != "" || !c.Yes && !c.No, "say which to answer; mcpdelta approve lists their ids")
}

func (c *approveCmd) Run(s *session, r *terminal.Runner) error {
	if c.ID == "" {
		return r.ListWaiting()
	}
	return r.Approve(s.ctx(), c.ID, c.Yes, c.No)
}

// A filter is a flag that narrows what a command takes back or forgets. It
// refuses an empty value, as from a script's unset variable, which would pass for no filter.
type filter string

func (f *filter) UnmarshalText(text []byte) error {
	*f = filter(bytes.TrimSpace(text))
	return need(*f != "", "it is empty")
}

type undoCmd struct {
	ID        string `arg:"" optional:"" complete:"task" help:"The task's id, from the journal."`
	Since     string `placeholder:"ID|TIME" complete:"task" help:"Take back that task and every later one, or all of the last 30m, 2h or 1d."`
	App       filter `placeholder:"NAME" complete:"app" help:"With --since: only that AI app's tasks."`
	Connector filter `placeholder:"NAME" complete:"connector" help:"With --since: only the tasks that changed something there."`
	Strict    bool   `help:"Exit with 1 unless everything was put back."`
	planning
	consent
	output
}

func (c *undoCmd) Validate() error {
	return cmp.Or(
		need((c.ID == "") != (c.Since == ""), "give a task's id, or --since"),
		need(c.Since != "" || c.App+c.Connector == "", "--app and --connector go with --since"),
	)
}

func (c *undoCmd) Run(s *session, r *terminal.Runner) error {
	origin := txn.Origin{DryRun: c.DryRun, Yes: c.Yes}
	if c.ID != "" {
		return r.Undo(s.ctx(), c.ID, origin, c.Strict)
	}
	rewind := txn.Rewind{Since: c.Since, App: string(c.App), Connector: string(c.Connector)}
	return r.Rewind(s.ctx(), rewind, origin, c.Strict)
}

type recoverCmd struct{ output }

func (*recoverCmd) Run(s *session, r *terminal.Runner) error { return r.Recover(s.ctx()) }

type shortcutCmd struct {
	List    shortcutListCmd   `cmd:"" default:"1" help:"List the shortcuts."`
	Show    shortcutShowCmd   `cmd:"" help:"Show a shortcut's text, and any change that waits."`
	Run     shortcutRunCmd    `cmd:"" help:"Run a shortcut, with no AI."`
	Keep    shortcutKeepCmd   `cmd:"" help:"Keep the programs of past tasks as a shortcut."`
	Share   shortcutShareCmd  `cmd:"" help:"Write a shortcut as a file, and lock it."`
	Add     shortcutAddCmd    `cmd:"" help:"Add a shortcut's file from elsewhere."`
	Trust   shortcutTrustCmd  `cmd:"" help:"Trust this version of a shortcut from elsewhere."`
	Untrust shortcutVerbCmd   `cmd:"" help:"Withdraw that trust, so that its changes ask again."`
	Lock    shortcutVerbCmd   `cmd:"" help:"Keep running this version, whatever happens to the file."`
	Unlock  shortcutVerbCmd   `cmd:"" help:"Let the shortcut follow its file."`
	Accept  shortcutVerbCmd   `cmd:"" help:"Take the change in a locked shortcut's file."`
	Reject  shortcutVerbCmd   `cmd:"" help:"Write the locked version back to the file."`
	Rename  shortcutRenameCmd `cmd:"" help:"Rename a shortcut."`
	Remove  shortcutVerbCmd   `cmd:"" help:"Remove a shortcut."`
}

// shortcutArg is the argument of every command about one shortcut.
type shortcutArg struct {
	Name string `arg:"" complete:"shortcut" help:"The shortcut's name."`
}

type shortcutListCmd struct{ output }

func (*shortcutListCmd) Run(s *session, library *shortcuts.Library) error {
	return s.show(library.Load())
}

type shortcutShowCmd struct {
	shortcutArg
	output
}

func (c *shortcutShowCmd) Run(r *terminal.Runner) error { return r.ShowShortcut(c.Name) }

type shortcutRunCmd struct {
	shortcutArg
	Inputs []string `arg:"" optional:"" sep:"none" name:"key=value" help:"Its inputs."`
	Args   string   `placeholder:"JSON" help:"Its inputs, as one object."`
	planning
	consent
	output
}

func (c *shortcutRunCmd) Run(s *session, r *terminal.Runner) error {
	return r.RunShortcut(s.ctx(), c.Name, c.Args, c.Inputs, txn.Origin{DryRun: c.DryRun, Yes: c.Yes})
}

type shortcutKeepCmd struct {
	Name  string   `arg:"" help:"The name to keep it under."`
	Tasks []string `arg:"" name:"id" complete:"task" help:"The tasks, from the journal."`
	About string   `placeholder:"TEXT" help:"What it does, in one sentence."`
	Param []string `placeholder:"KEY=VALUE" sep:"none" help:"Turn a value that the tasks used into an input. Repeat it for more."`
}

func (c *shortcutKeepCmd) Run(s *session, e *engine.Engine) error {
	params, err := shortcuts.ReadParams(c.Param)
	if err != nil {
		return err
	}
	return s.say(e.Shelf.KeepTasks(shortcuts.Keep{Name: c.Name, About: c.About, Params: params, Tasks: c.Tasks}))
}

type shortcutShareCmd struct {
	shortcutArg
	To string `placeholder:"DIR" complete:"folder" help:"The folder to write to, if not Documents/Delta."`
}

func (c *shortcutShareCmd) Run(s *session, library *shortcuts.Library) error {
	return s.say(library.Share(c.Name, c.To))
}

type shortcutAddCmd struct {
	File string `arg:"" complete:"file" help:"The shortcut's file."`
}

func (c *shortcutAddCmd) Run(s *session, library *shortcuts.Library) error {
	return s.say(library.Add(c.File))
}

type shortcutTrustCmd struct {
	shortcutArg
	Yes bool `short:"y" help:"Do not ask."`
}

func (c *shortcutTrustCmd) Run(s *session, r *terminal.Runner) error {
	return r.TrustShortcut(s.ctx(), c.Name, c.Yes)
}

type shortcutRenameCmd struct {
	shortcutArg
	To string `arg:"" name:"new-name" help:"Its new name."`
}

func (c *shortcutRenameCmd) Run(s *session, library *shortcuts.Library) error {
	return s.say(library.Rename(c.Name, c.To))
}

// shortcutVerbCmd is each command that takes only a shortcut's name.
type shortcutVerbCmd struct{ shortcutArg }

func (c *shortcutVerbCmd) Run(s *session, library *shortcuts.Library, command *kong.Context) error {
	return s.say(map[string]func(name string) (string, error){
		"lock": library.Lock, "unlock": library.Unlock, "remove": library.Remove, "untrust": library.Untrust,
		"accept": func(name string) (string, error) { return library.Accept(name, "") },
		"reject": func(name string) (string, error) { return library.Reject(name, "") },
	}[command.Selected().Name](c.Name))
}

type automationCmd struct {
	List    automationListCmd    `cmd:"" default:"1" help:"List the automations."`
	Add     automationAddCmd     `cmd:"" help:"Show a shortcut's dry run, and put it on a schedule."`
	Approve automationApproveCmd `cmd:"" help:"Approve one that an AI proposed, or that has outgrown its limits."`
	Show    automationShowCmd    `cmd:"" help:"Show what is approved for one, and its last run."`
	Run     automationRunCmd     `cmd:"" help:"Run one now, as its schedule would."`
	Pause   automationVerbCmd    `cmd:"" help:"Stop its runs."`
	Resume  automationVerbCmd    `cmd:"" help:"Let it run again."`
	Remove  automationVerbCmd    `cmd:"" help:"Remove an automation."`
	Tick    automationTickCmd    `cmd:"" help:"Run what is due, then exit."`
	Timer   automationTimerCmd   `cmd:"" help:"Have the system tick each minute, or no longer."`
}

// automationArg is the argument of every command about one automation.
type automationArg struct {
	Name string `arg:"" complete:"automation" help:"The automation's name."`
}

// approving is the flags of every command that approves an automation.
type approving struct {
	Max  *int     `placeholder:"N" help:"The most changes in a run, if not twice the dry run's and at least 10."`
	Tool []string `placeholder:"CONNECTOR.TOOL" sep:"none" help:"A tool that it may call besides the dry run's. Repeat it for more."`
	Yes  bool     `short:"y" help:"Do not ask."`
	output
}

func (c *approving) limits() automation.Limits { return automation.Limits{Max: c.Max, Tools: c.Tool} }

type automationListCmd struct{ output }

func (*automationListCmd) Run(s *session, e *engine.Engine) error {
	list, err := e.Automations.List()
	return errors.Join(s.show(list, nil), err)
}

type automationAddCmd struct {
	Name     string   `arg:"" help:"A name for it."`
	Inputs   []string `arg:"" optional:"" sep:"none" name:"key=value" help:"The shortcut's inputs."`
	Shortcut string   `required:"" placeholder:"NAME" complete:"shortcut" help:"The shortcut that it runs."`
	Every    string   `placeholder:"TIME" help:"How often: 15m, 1h, 1d."`
	Cron     string   `placeholder:"LINE" help:"When, as a cron line in local time."`
	Args     string   `placeholder:"JSON" help:"The inputs, as one object."`
	approving
}

func (c *automationAddCmd) Validate() error {
	return need((c.Every == "") != (c.Cron == ""), `give one of --every 1h and --cron "0 9 * * 1-5"`)
}

func (c *automationAddCmd) Run(s *session, r *terminal.Runner) error {
	a := automation.Automation{Name: c.Name, Shortcut: c.Shortcut, Schedule: automation.Schedule{Every: c.Every, Cron: c.Cron}}
	return r.AddAutomation(s.ctx(), a, c.Args, c.Inputs, c.limits(), c.Yes)
}

type automationApproveCmd struct {
	automationArg
	approving
}

func (c *automationApproveCmd) Run(s *session, r *terminal.Runner) error {
	return r.ApproveAutomation(s.ctx(), c.Name, c.limits(), c.Yes)
}

type automationShowCmd struct {
	automationArg
	output
}

func (c *automationShowCmd) Run(s *session, e *engine.Engine) error {
	return s.show(e.Automations.Get(c.Name))
}

type automationRunCmd struct {
	automationArg
	output
}

func (c *automationRunCmd) Run(s *session, r *terminal.Runner) error {
	return r.RunAutomation(s.ctx(), c.Name)
}

// automationVerbCmd is each command that takes only an automation's name.
type automationVerbCmd struct{ automationArg }

func (c *automationVerbCmd) Run(s *session, e *engine.Engine, command *kong.Context) error {
	return s.say(map[string]func(name string) (string, error){
		"pause": e.Automations.Pause, "resume": e.Automations.Resume, "remove": e.Automations.Remove,
	}[command.Selected().Name](c.Name))
}

type automationTickCmd struct {
	Home string `hidden:""` // for Task Scheduler, which sets no variable
	output
}

func (c *automationTickCmd) Run(s *session, h home) error {
	e, err := s.openEngine(cmp.Or(home(c.Home), h))
	if err != nil {
		return err
	}
	return s.Tick(s.ctx(), e.Automations)
}

type automationTimerCmd struct {
	State string `arg:"" enum:"on,off" help:"on or off."`
}

func (c *automationTimerCmd) Run(s *session, m *apps.Machine) error {
	if c.State == "on" {
		return s.say(m.Timer().On(s.ctx()))
	}
	return s.say(m.Timer().Off(s.ctx()))
}

type uiCmd struct {
	Port   uint16 `placeholder:"N" help:"The port on 127.0.0.1, if not any free one."`
	NoOpen bool   `help:"Print the address, and open no browser."`
}

func (c *uiCmd) Run(s *session, r *terminal.Runner, page *web.Page) error {
	ctx := s.ctx()
	address, err := page.Start(int(c.Port))
	if err != nil {
		return err
	}
	s.Print(address)
	s.Note("The address is secret: it can approve and undo. Ctrl-C stops the page.")
	r.Recovered()
	if !c.NoOpen && page.Open() != nil {
		s.Note("No browser opened: open the address yourself.")
	}
	defer r.Engine.Automations.Watch(ctx)()
	<-ctx.Done()
	return nil
}

type journalCmd struct {
	N         int    `arg:"" optional:"" default:"20" help:"How many entries, counted from the newest (20)."`
	Connector string `placeholder:"NAME" complete:"connector" help:"Only those of one connector."`
	Object    string `placeholder:"KEY" help:"Only those of one object: T-1, acme/app/7 or 'tickets.ticket T-1'."`
	Search    string `placeholder:"WORDS" help:"Only those that hold all these words."`
	Verify    bool   `help:"Check the whole history instead, and exit with 1 if it is damaged."`
	output
}

func (c *journalCmd) Validate() error {
	return need(c.N > 0, "the number of entries must be 1 or more")
}

func (c *journalCmd) Run(s *session, history *admin.History) error {
	defer s.Busy("reading the history")()
	if c.Verify {
		verdict, err := history.Verify()
		return terminal.FailIf(err == nil && !verdict.OK, s.show(verdict, err))
	}
	listing, err := history.Journal(journal.Query{Limit: c.N, Connector: c.Connector, Object: c.Object, Search: c.Search})
	if err == nil || listing != nil && len(listing.Entries) > 0 {
		err = errors.Join(s.show(listing, nil), err)
	}
	return err
}

// taskArg is the argument of every command about one task.
type taskArg struct {
	ID string `arg:"" complete:"task" help:"The task's id, from the journal."`
}

type showCmd struct {
	taskArg
	output
}

func (c *showCmd) Run(s *session, history *admin.History) error { return s.show(history.Show(c.ID)) }

type gainCmd struct {
	Days string `arg:"" optional:"" help:"A number of days (7), or all."`
	output
}

func (c *gainCmd) Run(s *session, history *admin.History) error {
	return s.show(history.Gain(c.Days, apps.Title))
}

type pruneCmd struct {
	OlderThan filter   `placeholder:"AGE" help:"Forget the tasks older than this: 12h, 90d, 52w."`
	Connector filter   `placeholder:"NAME" complete:"connector" help:"Forget the tasks that concern this connector."`
	Task      []string `placeholder:"ID" sep:"none" complete:"task" help:"Forget this task. Repeat it for more."`
	Yes       bool     `short:"y" help:"Do not ask."`
	planning
	output
}

func (c *pruneCmd) Run(s *session, r *terminal.Runner) error {
	return r.Prune(s.ctx(), prune.Options{OlderThan: string(c.OlderThan), Connector: string(c.Connector), Tasks: c.Task}, c.DryRun, c.Yes)
}

type connectorsCmd struct {
	Check bool `help:"Start each one, and see that it answers."`
	output
}

func (c *connectorsCmd) Run(s *session, h home) error {
	defer s.Busy("starting the connectors")()
	list, err := admin.ListConnectors(s.ctx(), string(h), c.Check)
	return terminal.FailIf(err == nil && list.Faulty(), s.show(list, err))
}

type addCmd struct {
	Name      string   `arg:"" help:"The connector's name in programs."`
	Command   []string `arg:"" optional:"" sep:"none" help:"The command that starts a local server, after --."`
	URL       string   `placeholder:"URL" help:"The address of a remote server."`
	Env       []string `placeholder:"NAME=VALUE" sep:"none" help:"A variable for the command. Repeat it for more."`
	Header    []string `placeholder:"'NAME: VALUE'" sep:"none" help:"A header for the address. Repeat it for more."`
	Transport string   `placeholder:"http|sse" help:"How the address is reached, if it must be said."`
	Mode      string   `placeholder:"MODE" complete:"mode" help:"readonly, ask, ask-final (the default) or auto."`
}

func (c *addCmd) Run(s *session, h home) error {
	defer s.Busy("starting " + c.Name)()
	return s.say(admin.AddConnector(s.ctx(), string(h), admin.NewConnector{
		Name: c.Name, Command: c.Command, Env: c.Env, URL: c.URL, Headers: c.Header, Transport: c.Transport, Mode: c.Mode,
	}, engine.Families))
}

// connectorArg is the argument of every command about one connector.
type connectorArg struct {
	Name string `arg:"" complete:"connector" help:"The connector's name."`
}

type removeCmd struct{ connectorArg }

func (c *removeCmd) Run(s *session, h home) error {
	return s.say(admin.RemoveConnector(string(h), c.Name))
}

type loginCmd struct{ connectorArg }

func (c *loginCmd) Run(s *session, h home) error {
	return s.say(admin.Login(s.ctx(), string(h), c.Name, func(address string) {
		s.Note("Sign in at " + address)
		_ = web.OpenBrowser(address) // the person has the address either way
	}))
}

type modeCmd struct {
	connectorArg
	Mode string `arg:"" optional:"" complete:"mode" help:"readonly, ask, ask-final or auto."`
	output
}

func (c *modeCmd) Run(s *session, h home) error {
	return s.show(admin.ConnectorMode(string(h), c.Name, c.Mode))
}

type apiCmd struct {
	Names []string `arg:"" optional:"" name:"connector" complete:"connector" help:"The connectors; all of them if none is named."`
	DTS   bool     `name:"dts" help:"Print it as a TypeScript declaration file."`
	output
}

func (c *apiCmd) Run(s *session, e *engine.Engine) error {
	defer s.Busy("reading the connectors' tools")()
	api, err := e.API.Whole(s.ctx(), c.DTS, c.Names...)
	if api == "" && err == nil {
		api = (&admin.Connectors{}).String()
	}
	return errors.Join(s.Show(map[string]string{"api": api}, api), err)
}

type rulesCmd struct {
	List  rulesListCmd  `cmd:"" default:"withargs" help:"Show the rules in .delta/rules.json."`
	Trust rulesTrustCmd `cmd:"" help:"Trust them as they are now."`
}

type rulesListCmd struct{ output }

func (*rulesListCmd) Run(r *terminal.Runner) error { return r.ShowRules() }

type rulesTrustCmd struct {
	Yes bool `short:"y" help:"Do not ask."`
}

func (c *rulesTrustCmd) Run(s *session, r *terminal.Runner) error {
	return r.TrustRules(s.ctx(), c.Yes)
}

type inspectCmd struct {
	Name    string `arg:"" optional:"" name:"connector" complete:"connector" help:"The connector's name."`
	Catalog string `placeholder:"FILE" complete:"file" help:"Read the tools from a saved tools/list answer instead."`
	output
}

func (c *inspectCmd) Validate() error {
	return need((c.Name == "") != (c.Catalog == ""), "give a connector's name, or --catalog FILE")
}

func (c *inspectCmd) Run(s *session, e *engine.Engine) error {
	defer s.Busy("reading the tools")()
	source, err := c.source(s, e)
	if err != nil {
		return err
	}
	return s.Show(source.Catalog.Report(), report.Inspect(source))
}

func (c *inspectCmd) source(s *session, e *engine.Engine) (*resource.Source, error) {
	if c.Name != "" {
		return e.Services.Lease().Source(s.ctx(), c.Name)
	}
	inferred, err := s.ReadCatalog(c.Catalog)
	if err != nil {
		return nil, err
	}
	return e.Services.Unconnected(inferred), nil
}

type compileCmd struct {
	connectorArg
	Enable  bool     `xor:"serve" help:"Serve the kinds that pass as documents."`
	Disable bool     `xor:"serve" help:"Go back to programs alone."`
	Sample  int      `placeholder:"N" default:"5" help:"How many objects of each kind to check (5)."`
	In      []string `placeholder:"REF" sep:"none" help:"A scope or an object to sample, where the connector cannot list them."`
	output
}

func (c *compileCmd) Run(s *session, e *engine.Engine) error {
	defer s.Busy("checking")()
	result, err := e.Compile(s.ctx(), c.Name, docset.CompileOptions{Sample: c.Sample, In: c.In, Enable: c.Enable, Disable: c.Disable})
	return terminal.FailIf(err == nil && result.Failed(), s.show(result, err))
}

type versionCmd struct{ output }

func (*versionCmd) Run(s *session) error { return s.show(terminal.ThisBuild(version), nil) }

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish,powershell" help:"bash, zsh, fish or powershell."`
}

func (c *completionCmd) Run(s *session) error { return s.say(terminal.CompletionScript(c.Shell)) }

type demoServerCmd struct {
	Name  string   `arg:""`
	Flags []string `arg:"" optional:"" passthrough:""`
}

func (c *demoServerCmd) Run(s *session) error { return demo.Serve(s.ctx(), c.Name, c.Flags) }

// completeCmd answers the completion scripts.
type completeCmd struct {
	Prefix string
	Words  []string `arg:"" optional:"" sep:"none"`
}

func (c *completeCmd) Run(s *session, e *engine.Engine, command *kong.Context) error {
	return s.say(terminal.Complete(command.Model.Node, c.Words, c.Prefix, e), nil)
}
