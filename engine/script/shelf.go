package script

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"mcpdelta/engine/automation"
	"mcpdelta/engine/catalog"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/program"
	"mcpdelta/engine/report"
	"mcpdelta/engine/services"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

// A Shelf holds the shortcuts as one conversation sees them.
type Shelf struct {
	Home         string
	Journal      *journal.Journal
	Services     *services.Registry
	Conversation *txn.Conversation
	Automations  *automation.Store
	Programs     *program.Runner

	open     sync.Once
	library  *shortcuts.Library
	declare  sync.Once
	declared []string
	surveys  sync.Map // of surveyed
}

// libraryOf returns the library of whoever started a task.
func (s *Shelf) libraryOf(origin txn.Origin) *shortcuts.Library {
	if origin.Person {
		return s.Shortcuts()
	}
	return s.conversation()
}

// Call returns origin with the program that runs a shortcut with no AI. It fails if the name or the arguments are wrong.
func (s *Shelf) Call(name string, args *value.Object, origin txn.Origin) (txn.Origin, error) {
	set, err := s.Shortcuts().Load()
	if err != nil {
		return origin, err
	}
	entry, err := set.Get(name)
	if err != nil {
		return origin, err
	}
	if _, err := checkInputs(entry, args.Copy(), ""); err != nil {
		return origin, err
	}
	origin.Code, origin.Args = "return await recipes."+name+"(args);", args.Copy()
	origin.Shortcut, origin.Live = name, origin.Live || entry.Live
	return origin, nil
}

// Shortcuts returns the shortcuts for one command or click of a person's. It
// takes every file as it is now.
func (s *Shelf) Shortcuts() *shortcuts.Library { return s.newLibrary("") }

// conversation returns the shortcuts for an AI, whose unlocked files stay as they were first read.
func (s *Shelf) conversation() *shortcuts.Library {
	s.open.Do(func() { s.library = s.newLibrary(s.Conversation.App) })
	return s.library
}

func (s *Shelf) newLibrary(app string) *shortcuts.Library {
	userHome, _ := os.UserHomeDir() // without one, sharing asks for a folder
	return &shortcuts.Library{
		Store: shortcutStore{s.Journal, app}, UserHome: userHome, Bin: filepath.Join(s.Home, "removed"),
		Dirs: s.Services.Pool.Folders, Secrets: s.shortcutSecrets, Compiles: s.compiles,
	}
}

// shortcutSecrets also holds the values that only the task that met them could
// tell were secret. The journal knows those once it has read the files.
func (s *Shelf) shortcutSecrets() *value.Secrets {
	// Whoever asks goes on to read the same history, and reports it if that fails.
	_ = s.Services.Pool.Refresh()
	_, _ = s.Journal.Files()
	secrets := s.Services.Secrets()
	_ = s.Journal.AddSecrets(secrets)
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
func (s *Shelf) DeclareRecipes(budget int) string {
	s.declare.Do(func() {
		if set, err := s.conversation().Load(); err == nil { // a task reports a history that can't be read
			s.declared = declarations(set)
		}
	})
	all := s.declared
	if len(all) == 0 {
		return ""
	}
	const manage = "// To schedule, rename, share or remove one: api:mcpdelta"
	size := len(strings.Join(all, "\n"))
	if size+1+len(manage) <= budget {
		return strings.Join(all, "\n") + "\n" + manage
	}
	for shown := len(all) - 1; shown >= 0; shown-- {
		size -= len(all[shown]) + 1
		rest := fmt.Sprintf(`// %d more recipe(s): delta_read { refs: ["recipes"] }`, len(all)-shown)
		if size+1+len(rest) <= budget {
			return report.Join(strings.Join(all[:shown], "\n"), rest)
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
func (s *Shelf) LookupRecipe(ref string) (string, error) {
	set, err := s.conversation().Load()
	if err != nil {
		return "", err
	}
	if name, one := strings.CutPrefix(ref, "recipe:"); one {
		entry, err := set.Get(strings.TrimSpace(name))
		if err != nil {
			return "", err
		}
		return declaration(entry) + "\n" + s.shortcutSecrets().MaskText(entry.Code), nil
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
