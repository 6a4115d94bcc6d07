package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

// A shelf holds the shortcuts as this process's conversation sees them.
type shelf struct {
	open     sync.Once
	library  *shortcuts.Library
	declare  sync.Once
	declared []string
}

// Shortcuts returns the shortcuts for one command or click of a person's. It
// takes every file as it is now.
func (e *Engine) Shortcuts() *shortcuts.Library { return e.newLibrary("") }

// conversation returns the shortcuts for an AI, whose unlocked files stay as they were first read.
func (e *Engine) conversation() *shortcuts.Library {
	e.shelf.open.Do(func() { e.shelf.library = e.newLibrary(e.opts.App) })
	return e.shelf.library
}

func (e *Engine) newLibrary(app string) *shortcuts.Library {
	userHome, _ := os.UserHomeDir() // without one, sharing asks for a folder
	return &shortcuts.Library{
		Store: shortcutStore{e.journal, app}, UserHome: userHome, Bin: filepath.Join(e.opts.Home, "removed"),
		Dirs: e.pool.Folders, Secrets: e.shortcutSecrets,
	}
}

// shortcutSecrets also holds the values that only the task that met them could
// tell were secret. The journal knows those once it has read the files.
func (e *Engine) shortcutSecrets() *value.Secrets {
	// Whoever asks goes on to read the same history, and reports it if that fails.
	_ = e.pool.Refresh()
	_, _ = e.journal.Files()
	secrets := e.newSecrets()
	_ = e.journal.AddSecrets(secrets)
	return secrets
}

// A shortcutStore keeps shortcuts on the history's main branch, each change as a keep entry.
type shortcutStore struct {
	*journal.Journal
	app string
}

func (s shortcutStore) Change(secrets *value.Secrets, change func(map[string][]byte) (string, error)) error {
	entry := &journal.Entry{Type: journal.Keep, App: s.app}
	return s.ChangeFiles(entry, secrets, func(files map[string][]byte) (err error) {
		entry.Summary, err = change(files)
		return err
	})
}

// RunShortcut starts a shortcut with no AI. It fails before any task starts if
// the name or the arguments are wrong.
func (e *Engine) RunShortcut(ctx context.Context, name string, args *value.Object, req Request) (*Task, error) {
	set, err := e.Shortcuts().Load()
	if err != nil {
		return nil, err
	}
	entry, err := set.Get(name)
	if err != nil {
		return nil, err
	}
	if _, err := checkInputs(entry, args.Copy(), ""); err != nil {
		return nil, err
	}
	req.Code, req.Args = "return await recipes."+name+"(args);", args.Copy()
	req.Shortcut, req.Live = name, req.Live || entry.Live
	return e.Run(ctx, req), nil
}

// recipes gives one task the shortcuts that it calls, in one version each.
type recipes struct {
	load sync.Once
	set  *shortcuts.Set
	err  error
}

// A recipe is a call of a shortcut, ready to run.
type recipe struct {
	Name, Source  string
	Args          any
	Trusted, Live bool
}

func (r *recipes) all(s *session) (*shortcuts.Set, error) {
	r.load.Do(func() { r.set, r.err = s.shortcuts().Load() })
	return r.set, r.err
}

// foresee takes note of the shortcuts that a program names, before it starts.
// So an untrusted one also makes the commits and live calls ahead of it ask.
func (h *host) foresee(ctx context.Context) error {
	if !strings.Contains(h.req.Code, "recipes") {
		return nil
	}
	set, err := h.recipes.all(h.session)
	if err != nil {
		return nil // the call itself reports it, if there is one
	}
	for _, entry := range set.Reached(h.req.Code) {
		h.meetRecipe(entry)
	}
	if h.req.Live && len(h.actor().Untrusted) > 0 {
		return h.approveLive(ctx, "")
	}
	return nil
}

// meetRecipe makes a shortcut part of what the task's approvals weigh and show.
func (s *session) meetRecipe(entry *shortcuts.Entry) {
	s.state.Lock()
	defer s.state.Unlock()
	if !entry.Trusted && !slices.Contains(s.untrusted, entry.Name) {
		s.untrusted = append(s.untrusted, entry.Name)
	}
	if shown := "\n\n// recipes." + entry.Name + "\n" + entry.Code; !slices.Contains(s.sourcesRun, shown) {
		s.sourcesRun = append(s.sourcesRun, shown)
	}
}

func (r *recipes) open(s *session, name string, args []any, pending value.Pending) (*recipe, error) {
	set, err := r.all(s)
	if err != nil {
		return nil, err
	}
	entry, err := set.Get(name)
	if err != nil {
		return nil, err
	}
	var given any = &value.Object{}
	if len(args) > 1 {
		given = args
	} else if len(args) == 1 {
		given = args[0]
	}
	s.meetRecipe(entry)
	checked, err := checkInputs(entry, given, pending)
	return &recipe{Name: name, Source: entry.Code, Args: checked, Trusted: entry.Trusted, Live: entry.Live}, err
}

// shortcuts returns the library of whoever started the task.
func (s *session) shortcuts() *shortcuts.Library {
	if s.req.Person {
		return s.Shortcuts()
	}
	return s.conversation()
}

func checkInputs(entry *shortcuts.Entry, args any, pending value.Pending) (any, error) {
	schema := catalog.NewSchema(entry.Schema)
	args = schema.Exact(args, func(string) bool { return false })
	faults := schema.Check(args, pending)
	if _, isObject := args.(*value.Object); !isObject {
		faults = []string{"give its inputs by name, in one object"}
	}
	if faults != nil {
		return nil, fmt.Errorf("recipes.%s: %s · it takes %s", entry.Name, strings.Join(faults, "; "), schema.Type())
	}
	return args, nil
}

// signature returns how a program calls a shortcut.
func signature(s *shortcuts.Shortcut) string {
	if s.Schema.Obj("properties").Len() == 0 {
		return "recipes." + s.Name + "()"
	}
	return "recipes." + s.Name + "(args: " + catalog.NewSchema(s.Schema).Type() + ")"
}

// declaration returns a shortcut's line in the API.
func declaration(entry *shortcuts.Entry) string {
	var remarks []string
	if entry.About != "" {
		remarks = append(remarks, entry.About)
	}
	if len(entry.Uses) > 0 {
		remarks = append(remarks, "("+shortcuts.CleanAbout(strings.Join(entry.Uses, ", "))+")")
	}
	if entry.Live {
		remarks = append(remarks, "[needs live: true]")
	}
	if !entry.Trusted {
		remarks = append(remarks, "[not trusted: its changes ask the user]")
	}
	if remarks == nil {
		return signature(entry.Shortcut)
	}
	return signature(entry.Shortcut) + " // " + strings.Join(remarks, " ")
}

// DeclareRecipes returns the shortcuts' lines of the API, in at most budget
// bytes. They stay the same for the whole conversation, so that an AI app's cache holds.
func (e *Engine) DeclareRecipes(budget int) string {
	e.shelf.declare.Do(func() {
		if set, err := e.conversation().Load(); err == nil { // a task reports a history that can't be read
			e.shelf.declared = declarations(set)
		}
	})
	all := e.shelf.declared
	if len(all) == 0 {
		return ""
	}
	const manage = "// To rename, share or remove one: api:mcpdelta"
	size := len(strings.Join(all, "\n"))
	if size+1+len(manage) <= budget {
		return strings.Join(all, "\n") + "\n" + manage
	}
	for shown := len(all) - 1; shown >= 0; shown-- {
		size -= len(all[shown]) + 1
		rest := fmt.Sprintf(`// %d more recipe(s): delta_read { refs: ["recipes"] }`, len(all)-shown)
		if size+1+len(rest) <= budget {
			return joinLines(strings.Join(all[:shown], "\n"), rest)
		}
	}
	return ""
}

// declarations puts the user's own first, so that a project's files cannot crowd them out.
func declarations(set *shortcuts.Set) []string {
	var trusted, others []string
	for _, entry := range set.Shortcuts {
		if entry.Trusted {
			trusted = append(trusted, declaration(entry))
		} else {
			others = append(others, declaration(entry))
		}
	}
	return append(trusted, others...)
}

// LookupRecipe answers the refs "recipes" and "recipe:NAME".
func (e *Engine) LookupRecipe(ref string) (string, error) {
	set, err := e.conversation().Load()
	if err != nil {
		return "", err
	}
	if name, one := strings.CutPrefix(ref, "recipe:"); one {
		entry, err := set.Get(strings.TrimSpace(name))
		if err != nil {
			return "", err
		}
		return declaration(entry) + "\n" + e.shortcutSecrets().MaskText(entry.Code), nil
	}
	text := strings.Join(declarations(set), "\n")
	if text == "" {
		text = "No recipes yet. To keep a program that works, add keep: { name, about } to its delta call."
	}
	for _, problem := range set.Problems {
		text += "\n! " + problem.Error()
	}
	return text, nil
}
