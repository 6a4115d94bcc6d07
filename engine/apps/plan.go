package apps

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/journal"
)

// A Plan is what a switch, or a switch back, would do. After Apply it is what it did.
type Plan struct {
	Back     bool       `json:"back"`
	Applied  bool       `json:"applied"`
	Sections []*Section `json:"files"`
	Carried  []string   `json:"carried,omitempty"` // restrictions that apps have added since their servers moved
	Notes    []string   `json:"notes,omitempty"`

	machine       *Machine
	hasConnectors bool            // config.json has some already
	foreseen      map[string]bool // the problems that were known before Apply
	apply         func(*record) error
}

// A Section is what happens to one list of servers in an app's file.
type Section struct {
	App     string     `json:"app"`
	File    string     `json:"file"`
	Project string     `json:"project,omitempty"`
	Problem string     `json:"problem,omitempty"` // why the file is left alone
	Servers []*Outcome `json:"servers"`
	Entry   string     `json:"entry,omitempty"` // the name and command of the own entry, if it is written
	Exact   bool       `json:"exact,omitempty"` // going back: byte for byte
	Gone    bool       `json:"gone,omitempty"`  // going back: its folder is missing, so it is not written

	inProjectFile bool
}

// An Outcome is what happens to one server.
type Outcome struct {
	Name      string   `json:"name"`
	Action    Action   `json:"action"`
	Connector string   `json:"connector,omitempty"`
	Disabled  bool     `json:"disabled,omitempty"`
	Tools     *int     `json:"tools,omitempty"` // how many it listed, if it was started
	Reason    string   `json:"reason,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

// An Action is where a server goes.
type Action string

// The actions.
const (
	Moves   Action = "moves"   // from the app to config.json
	Returns Action = "returns" // from config.json to the app
	Stays   Action = "stays"   // nowhere: see the reason
)

// travelling returns the servers that change place.
func (s *Section) travelling() []*Outcome {
	if s.Problem != "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Servers), func(o *Outcome) bool { return o.Action == Stays })
}

func (s *Section) changes() bool { return s.Problem == "" && s.Entry != "" || len(s.travelling()) > 0 }

// changed returns the sections that the plan writes.
func (p *Plan) changed() []*Section {
	return slices.DeleteFunc(slices.Clone(p.Sections), func(s *Section) bool { return s.Problem != "" || !p.Back && !s.changes() })
}

// Changes reports whether there is anything to apply.
func (p *Plan) Changes() bool { return len(p.changed())+len(p.Carried) > 0 }

// Err names the files that had to be left alone, and is nil if there are none.
func (p *Plan) Err() error {
	var paths []string
	for _, s := range p.Sections {
		if s.Problem != "" {
			paths = union(paths, []string{p.machine.short(s.File)})
		}
	}
	if paths == nil {
		return nil
	}
	return fmt.Errorf("%d file(s) left alone: %s", len(paths), strings.Join(paths, ", "))
}

// Apply makes the changes and records them in the journal. A file that cannot
// be written gets a Problem, and does not stop the others.
func (p *Plan) Apply() error {
	p.foreseen = map[string]bool{}
	for _, s := range p.Sections {
		p.foreseen[s.Problem] = true
	}
	if err := withRecord(p.machine.Home, p.apply); err != nil {
		return err
	}
	p.Applied = true
	if !p.Changes() {
		return nil
	}
	history, err := journal.Open(p.machine.Home)
	if err == nil {
		err = errors.Join(history.Append(p.journalEntry(), nil), history.Close())
	}
	if err != nil {
		return fmt.Errorf("the switch was made, but the journal has no entry for it: %w", err)
	}
	return nil
}

func (p *Plan) journalEntry() *journal.Entry {
	e := &journal.Entry{Type: journal.Switch, Summary: p.summary(func(name string) string { return name }), Notes: slices.Clone(p.Carried)}
	for _, s := range p.changed() {
		for _, o := range s.travelling() {
			e.Notes = append(e.Notes, fmt.Sprintf("%s: %s %s", s.App, o.Name, o.Action))
			if o.Connector != "" {
				e.Connectors = union(e.Connectors, []string{o.Connector})
			}
		}
	}
	return e
}

// summary counts the servers that change place, and names their apps.
func (p *Plan) summary(spell func(app string) string) string {
	var apps []string
	count := 0
	for _, s := range p.changed() {
		if !s.Gone {
			apps = union(apps, []string{spell(s.App)})
			count += len(s.travelling())
		}
	}
	switch list := strings.Join(apps, ", "); {
	case apps == nil && p.Carried != nil:
		return fmt.Sprintf("%d restriction(s) carried over", len(p.Carried))
	case apps == nil:
		return "no file put back, as its folder is missing"
	case p.Back && count == 0:
		return "the mcpdelta entry taken back in " + list
	case p.Back:
		return fmt.Sprintf("%d server(s) put back in %s", count, list)
	case count == 0:
		return "the mcpdelta entry written in " + list
	default:
		return fmt.Sprintf("%d server(s) moved to mcpdelta from %s", count, list)
	}
}

// String shows the plan, file by file.
func (p *Plan) String() string {
	const noServer = "Nothing to switch: no MCP server was found in an AI app's files.\n"
	var paragraphs []string
	for _, s := range p.Sections {
		paragraphs = append(paragraphs, p.describe(s))
	}
	if p.Carried != nil {
		paragraphs = append(paragraphs, strings.Join(p.Carried, "\n"))
	}
	if p.Notes != nil {
		paragraphs = append(paragraphs, "! "+strings.Join(p.Notes, "\n! "))
	}
	switch {
	case p.Changes():
	case p.Back && len(p.Sections) == 0:
		paragraphs = append(paragraphs, "Nothing to put back: no such app is switched.")
	case p.Err() != nil:
	case len(p.Sections) > 0 || p.Notes != nil:
		paragraphs = append(paragraphs, "Nothing to switch.")
	case p.hasConnectors:
		paragraphs = append(paragraphs, noServer+"To give an app the connectors that you have, name it: mcpdelta switch APP")
	default:
		paragraphs = append(paragraphs, noServer+"Add one with mcpdelta add NAME -- COMMAND, then give it to an app with mcpdelta switch APP.")
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

func (p *Plan) describe(s *Section) string {
	lines := []string{Title(s.App) + " · " + p.machine.short(s.File)}
	if s.Project != "" && !s.inProjectFile {
		lines[0] += " · for " + p.machine.short(s.Project)
	}
	if s.Problem != "" {
		return lines[0] + "\n  ✗ left alone: " + s.Problem
	}
	for _, o := range s.Servers {
		lines = append(lines, "  "+o.String())
		for _, note := range o.Notes {
			lines = append(lines, "      "+note)
		}
	}
	switch {
	case s.Entry != "":
		lines = append(lines, "  + "+s.Entry)
	case s.Gone:
		lines = append(lines, "  Its folder is missing. If the folder returns, run this again to put the file back.")
	case p.Back && s.Exact:
		lines = append(lines, "  The file goes back byte for byte.")
	case p.Back:
		lines = append(lines, "  The file has changed since, so it goes back entry by entry.")
	case len(s.Servers) == 0:
		lines = append(lines, "  Already switched.")
	}
	return strings.Join(lines, "\n")
}

func (o *Outcome) String() string {
	switch o.Action {
	case Stays:
		return "! " + o.Name + " stays: " + strings.ReplaceAll(o.Reason, "\n", "\n      ")
	case Returns:
		return "← " + o.Name + " returns"
	}
	line := "→ " + o.Name + " moves"
	if o.Connector != o.Name {
		line += " as " + o.Connector
	}
	if o.Disabled {
		return line + " · still turned off"
	}
	return fmt.Sprintf("%s · answers with %d tool(s)", line, *o.Tools)
}

// Question returns what to ask before Apply.
func (p *Plan) Question() string {
	var paths []string
	for _, s := range p.changed() {
		if !s.Gone {
			paths = union(paths, []string{s.File})
		}
	}
	if paths == nil {
		return "Go on?"
	}
	return fmt.Sprintf("Change %d file(s)?", len(paths))
}

// Result says what Apply did, and what to do next.
func (p *Plan) Result() string {
	var lines []string
	for _, s := range p.Sections {
		if s.Problem != "" && !p.foreseen[s.Problem] {
			lines = union(lines, []string{"✗ left alone: " + s.Problem})
		}
	}
	if !p.Changes() {
		return strings.Join(lines, "\n")
	}
	lines = append(lines, "Done: "+p.summary(Title)+". Now restart the app(s).")
	if !p.Back {
		lines = append(lines,
			"A new connector asks you before it deletes, sends, pays or runs something. To change that: mcpdelta mode NAME MODE",
			"Backups are in "+p.machine.short(backupsIn(p.machine.Home))+". To put everything back: mcpdelta switch --back")
	}
	return strings.Join(lines, "\n")
}

// few joins the first of some files or keys, and counts the rest.
func few(names []string) string {
	const most = 3
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
