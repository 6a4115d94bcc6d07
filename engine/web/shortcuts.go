package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

// A shortcut is one with nothing invisible in what a person reads before trusting it.
type shortcut struct {
	Name    string           `json:"name"`
	About   string           `json:"about"`
	Inputs  list[input]      `json:"inputs"`
	Code    string           `json:"code"`
	Live    bool             `json:"live"`
	Origin  shortcuts.Origin `json:"origin"`
	File    string           `json:"file"`
	Locked  bool             `json:"locked"`
	Version string           `json:"version"`
	// Uses holds the connectors that its program names. UsesAny says that it may work out the names of others.
	Uses    list[string] `json:"uses"`
	UsesAny bool         `json:"usesAny"`
	Fault   string       `json:"fault"` // why its program can't run

	Trusted       bool `json:"trusted"`
	FromElsewhere bool `json:"fromElsewhere"`
	// Heir is the project's file that would still be called by its name once it is removed.
	Heir string `json:"heir"`
	// Callers holds the other shortcuts that call it.
	Callers list[string] `json:"callers"`
	// Diff is the change that waits, or else what has changed since it was trusted.
	Diff   list[line] `json:"diff"`
	Change *change    `json:"change,omitempty"`
}

// A change waits in a locked shortcut's file.
type change struct {
	Version string `json:"version"`
	Fault   string `json:"fault"` // why it can't be accepted
}

// An input is one control of the form that runs a shortcut.
type input struct {
	Name     string       `json:"name"`
	Type     string       `json:"type"`    // as JSON Schema names it, or "" for several
	Options  list[string] `json:"options"` // all the values that it can take, if they are few
	Optional bool         `json:"optional"`
	Secret   bool         `json:"secret"`
	Example  string       `json:"example"`
}

// A shelf is the shortcuts, and the folders that they can be shared to.
type shelf struct {
	Shortcuts list[shortcut] `json:"shortcuts"`
	Problems  list[string]   `json:"problems"`
	Documents string         `json:"documents"`
	Project   string         `json:"project"`
}

func (s *site) shortcuts(*http.Request) (any, error) {
	library := s.engine.Shelf.Shortcuts()
	set, err := library.Load()
	if err != nil {
		return nil, err
	}
	_ = s.engine.Pool.Refresh() // Connectors reports a config that cannot be read
	found := shelf{Documents: library.DocumentsFolder(), Project: library.ProjectFolder()}
	callers := set.Callers()
	for _, e := range set.Shortcuts {
		view, reach := shortcutOf(library, e), s.engine.Shelf.Reach(set, e)
		view.Uses, view.UsesAny, view.Callers = reach.Names, reach.Computes, callers[e.Name]
		found.Shortcuts = append(found.Shortcuts, view)
	}
	for _, problem := range set.Problems {
		found.Problems = append(found.Problems, problem.Error())
	}
	return found, nil
}

func shortcutOf(library *shortcuts.Library, e *shortcuts.Entry) shortcut {
	view := shortcut{
		Name: e.Name, About: value.OneLine(e.About), Inputs: inputsOf(e.Shortcut), Code: value.Printable(e.Code), Live: e.Live,
		Origin: e.Origin, File: value.OneLine(e.File), Locked: e.Locked, Version: e.Version, Fault: faultText(library.Fault(e)),
		Trusted: e.Trusted, FromElsewhere: e.FromElsewhere(), Heir: value.OneLine(e.Heir), Diff: diff(textLines(e.Revision())),
	}
	if e.Change != nil {
		_, fault := library.Changed(e)
		view.Change = &change{e.Change.Version, faultText(fault)}
	}
	return view
}

func faultText(fault *shortcuts.FileError) string {
	if fault == nil {
		return ""
	}
	return fault.Error()
}

func inputsOf(s *shortcuts.Shortcut) []input {
	var inputs []input
	properties := s.Schema.Obj("properties")
	for _, name := range properties.Keys() {
		schema := properties.Obj(name)
		in := input{Name: name, Type: schema.Str("type"), Secret: value.SecretName(name), Optional: !slices.Contains(s.Schema.List("required"), any(name))}
		for _, constant := range schema.List("enum") {
			in.Options = append(in.Options, value.Text(constant))
		}
		if in.Type == "boolean" {
			in.Options = []string{"true", "false"}
		}
		if example, ok := s.Example.Lookup(name); ok {
			in.Example = exampleText(example)
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// exampleText spells a value as the form takes it.
func exampleText(example any) string {
	items, isList := example.([]any)
	if !isList {
		return value.Text(example)
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = value.Text(item)
	}
	return strings.Join(lines, "\n")
}

func (s *site) shortcut(name string) (*shortcuts.Entry, error) {
	set, err := s.engine.Shelf.Shortcuts().Load()
	if err != nil {
		return nil, err
	}
	return set.Get(name)
}

// sharePath answers the file that sharing to a folder would write.
func (s *site) sharePath(r *http.Request) (any, error) {
	entry, err := s.shortcut(r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	return s.engine.Shelf.Shortcuts().SharePath(entry, r.FormValue("to")), nil
}

// runShortcut runs the version that the page showed, on the texts of its form.
func (s *site) runShortcut(r *http.Request) (any, error) {
	body, err := decode[struct {
		Version string
		Inputs  map[string]string
	}](r)
	if err != nil {
		return nil, err
	}
	entry, err := s.shortcut(r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	if entry.Version != body.Version {
		return nil, fmt.Errorf("%s has changed since it was shown; read it again, then run it", entry.Name)
	}
	task, err := s.engine.RunShortcut(s.life, entry.Name, entry.ReadForm(body.Inputs), click)
	if err != nil {
		return nil, err
	}
	return s.jobOf(task), nil
}

// changeShortcut answers the library's message.
func (s *site) changeShortcut(r *http.Request) (any, error) {
	body, err := decode[struct{ Version, To string }](r)
	if err != nil {
		return nil, err
	}
	library, name := s.engine.Shelf.Shortcuts(), r.PathValue("name")
	switch verb := r.PathValue("verb"); verb {
	case "share":
		return library.Share(name, body.To)
	case "lock":
		return library.Lock(name)
	case "unlock":
		return library.Unlock(name)
	case "accept":
		return library.Accept(name, body.Version)
	case "reject":
		return library.Reject(name, body.Version)
	case "trust":
		return library.Trust(name, body.Version)
	case "untrust":
		return library.Untrust(name)
	case "delete":
		return library.RemoveWithFile(name)
	case "rename":
		return library.Rename(name, body.To)
	case "remove":
		return library.Remove(name)
	default:
		return nil, fmt.Errorf("a shortcut has no action %q", verb)
	}
}
