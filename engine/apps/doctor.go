package apps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpdelta/engine/config"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

// A Checkup is what Doctor found.
type Checkup struct {
	Findings []Finding `json:"findings"`
}

// A Finding is the result of one check.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"` // home, config, history, automations, connector NAME or app NAME
	What    string `json:"what"`
	Fix     string `json:"fix,omitempty"`
}

// A Level says how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning" // things work, but perhaps not as meant
	Problem Level = "problem"
)

// problem words an error as a finding. fix stands in if the error gives none.
func problem(subject string, err error, fix string) Finding {
	what, own, found := strings.Cut(err.Error(), " → ")
	if found {
		fix = own
	}
	return Finding{Problem, subject, what, fix}
}

// Doctor checks the home, the history, each connector and each app. It starts
// the connectors, and repairs nothing.
func (m *Machine) Doctor(ctx context.Context) (*Checkup, error) {
	findings := slices.Concat(m.checkHome(), m.checkHistory(), m.checkAutomations())
	cfg, err := config.Load(m.Home)
	if err != nil {
		unchecked := Finding{Warning, "config", "the connectors and the apps cannot be checked without it", "run mcpdelta doctor again once it is corrected"}
		return &Checkup{append(findings, problem("config", err, "correct the file"), unchecked)}, nil
	}
	if len(cfg.Servers) == 0 {
		findings = append(findings, Finding{Warning, "config", "there is no connector yet", "mcpdelta switch, or mcpdelta add NAME -- COMMAND"})
	}
	results := make([][]Finding, len(cfg.Servers))
	var group errgroup.Group
	group.SetLimit(checksAtOnce)
	for i, c := range cfg.Servers {
		group.Go(func() error {
			results[i] = m.CheckConnector(ctx, c)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &Checkup{slices.Concat(findings, slices.Concat(results...), m.checkApps(ctx, cfg))}, nil
}

func (m *Machine) checkHome() []Finding {
	info, err := os.Stat(m.Home)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return []Finding{{OK, "home", m.short(m.Home) + " will be made when it is first needed", ""}}
	case err == nil && !info.IsDir():
		err = fmt.Errorf("%s is not a folder", m.Home)
	case err == nil:
		err = tryWriting(m.Home)
	}
	if err != nil {
		return []Finding{problem("home", err, "make it a folder that you can write to, or set "+homeVariable+" to one")}
	}
	switch mode := info.Mode().Perm(); {
	case m.OS == "windows": // it has access lists instead, which are not read here
		return []Finding{{OK, "home", m.short(m.Home) + " is writable", ""}}
	case mode&0o022 != 0:
		return []Finding{{Problem, "home", "other users can write to " + m.short(m.Home) + ", and so choose what mcpdelta runs", "chmod 700 " + m.Home}}
	case mode&0o055 != 0:
		return []Finding{{Warning, "home", "other users can look into " + m.short(m.Home) + ", which holds tokens and your history", "chmod 700 " + m.Home}}
	}
	return []Finding{{OK, "home", m.short(m.Home) + " is private and writable", ""}}
}

func tryWriting(dir string) error {
	f, err := os.CreateTemp(dir, ".doctor-*")
	if err != nil {
		return err
	}
	_, err = f.WriteString("\n")
	return errors.Join(err, f.Close(), os.Remove(f.Name()))
}

func (m *Machine) checkHistory() (findings []Finding) {
	const fix = "mcpdelta journal --verify lists the damage; restore the history from a backup, or move it aside to start a new one"
	history, err := journal.Open(m.Home)
	if err != nil {
		return []Finding{problem("history", err, fix)}
	}
	defer func() { _ = history.Close() }() // nothing was written
	if _, err := os.Stat(history.Dir()); errors.Is(err, fs.ErrNotExist) {
		return []Finding{{OK, "history", "empty so far", ""}}
	}
	if err := history.CheckWritable(); err != nil {
		findings = append(findings, problem("history", err, "free some space, or make "+history.Dir()+" writable"))
	}
	switch verdict, err := history.Verify(); {
	case err != nil:
		return []Finding{problem("history", err, fix)}
	case len(verdict.Faults) > 0:
		first := verdict.Faults[0]
		findings = append(findings, Finding{Problem, "history", fmt.Sprintf("%d fault(s), the first at entry %d: %s", len(verdict.Faults), first.Number, first.What), fix})
	default:
		findings = append(findings, Finding{OK, "history", fmt.Sprintf("intact, with %d journal line(s)", verdict.Entries), ""})
	}
	orphans, err := history.Orphans()
	for _, intent := range orphans {
		findings = append(findings, Finding{Problem, "history", "the task " + intent.Entry.ID + " was cut short, and may be half made", "mcpdelta recover"})
		intent.Release()
	}
	if err != nil {
		findings = append(findings, problem("history", err, "mcpdelta recover"))
	}
	return findings
}

// CheckConnector starts one connector, and returns what Doctor would find about it.
func (m *Machine) CheckConnector(ctx context.Context, c config.Server) (findings []Finding) {
	subject := "connector " + c.Name
	for _, viewer := range sortedKeys(c.Apps) {
		if near, ok := value.Nearest(viewer, Names()); ok && appOf(viewer) == nil && value.Fold(near) != value.Fold(viewer) {
			findings = append(findings, Finding{Warning, subject, "its apps name « " + viewer + " »", "did you mean " + near + "?"})
		}
	}
	if c.Ignored != nil && c.Problem == nil {
		findings = append(findings, Finding{Warning, subject, "mcpdelta makes no use of " + strings.Join(c.Ignored, ", "), "remove it from the entry, or correct its spelling"})
	}
	unset := slices.DeleteFunc(c.Variables(), func(name string) bool { return m.Getenv(name) != "" })
	_, unlaunchable := c.Launch(m.Dir)
	switch {
	case c.Problem != nil:
		return append(findings, problem(subject, c.Problem, "correct its entry in config.json"))
	case c.Disabled:
		return append(findings, Finding{OK, subject, "turned off, so not started", ""})
	case unlaunchable != nil && len(unset) > 0 && c.Apps != nil: // its apps may well have them
		return append(findings, Finding{Warning, subject, "not started, since this shell does not set " + strings.Join(unset, ", "), "set it, and run mcpdelta doctor again"})
	}
	listing, err := connector.Probe(ctx, m.Home, c)
	for _, viewer := range sortedKeys(c.Apps) {
		if forApp, _ := c.ForApp(viewer); err == nil {
			err = forApp.CheckTools(listing.Names)
		}
	}
	switch {
	case errors.Is(err, connector.ErrSignIn):
		return append(findings, Finding{Problem, subject, "it needs a sign-in", "mcpdelta login " + c.Name})
	case err != nil:
		return append(findings, problem(subject, errors.New(aboutIt(c.Name, err)), "correct its entry in config.json, or mcpdelta remove "+c.Name))
	}
	if strays := c.StrayTools(listing.Names); strays != nil {
		findings = append(findings, Finding{Warning, subject, "it has no tool " + strings.Join(strays, ", "), "correct the name in config.json, or take it out"})
	}
	return append(findings, Finding{OK, subject, fmt.Sprintf("answers with %d tool(s) · mode %s", listing.Count, c.Mode), ""})
}

// Problems counts the findings that must be fixed.
func (c *Checkup) Problems() int { return c.count(Problem) }

func (c *Checkup) count(level Level) int {
	return len(slices.DeleteFunc(slices.Clone(c.Findings), func(f Finding) bool { return f.Level != level }))
}

func (c *Checkup) String() string {
	var lines []string
	for _, f := range c.Findings {
		mark := map[Level]string{OK: "✓", Warning: "!", Problem: "✗"}[f.Level]
		line := value.Problem{Where: mark + " " + f.Subject, What: f.What, Fix: f.Fix}.Error()
		lines = append(lines, strings.ReplaceAll(line, "\n", "\n    "))
	}
	return fmt.Sprintf("%s\n%d problem(s), %d warning(s).", strings.Join(lines, "\n"), c.Problems(), c.count(Warning))
}
