package web

import (
	"fmt"
	"net/http"
	"slices"

	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

// A shortcut is one with nothing invisible in what a person reads before trusting it.
type shortcut struct {
	Name         string            `json:"name"`
	About        string            `json:"about"`
	Inputs       list[input]       `json:"inputs"`
	Uses         list[string]      `json:"uses"`
	Code         string            `json:"code"`
	Live         bool              `json:"live"`
	Origin       shortcuts.Origin  `json:"origin"`
	File         string            `json:"file"`
	Locked       bool              `json:"locked"`
	Trusted      bool              `json:"trusted"`
	Version      string            `json:"version"`
	SinceTrusted string            `json:"sinceTrusted"` // a diff
	Change       *shortcuts.Change `json:"change,omitempty"`
}

// An input is one control of the form that runs a shortcut.
type input struct {
	Name     string       `json:"name"`
	Type     string       `json:"type"`
	Options  list[string] `json:"options"` // all the values that it can take, if they are few
	Optional bool         `json:"optional"`
	Secret   bool         `json:"secret"`
	Example  string       `json:"example"`
}

func (s *site) shortcuts(*http.Request) (any, error) {
	set, err := s.engine.Shelf.Shortcuts().Load()
	if err != nil {
		return nil, err
	}
	var found struct {
		Shortcuts list[shortcut] `json:"shortcuts"`
		Problems  list[string]   `json:"problems"`
	}
	for _, e := range set.Shortcuts {
		found.Shortcuts = append(found.Shortcuts, shortcut{
			Name: e.Name, About: value.OneLine(e.About), Inputs: inputsOf(e.Shortcut), Uses: e.Uses, Code: value.Printable(e.Code), Live: e.Live,
			Origin: e.Origin, File: value.OneLine(e.File), Locked: e.Locked, Trusted: e.Trusted, Version: e.Version,
			SinceTrusted: e.SinceTrusted, Change: e.Change,
		})
	}
	for _, problem := range set.Problems {
		found.Problems = append(found.Problems, problem.Error())
	}
	return found, nil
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
			in.Example = value.Text(example)
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// runShortcut runs the version that the page showed, with inputs as key=value texts.
func (s *site) runShortcut(r *http.Request) (any, error) {
	body, err := decode[struct {
		Version string
		Pairs   []string
	}](r)
	if err != nil {
		return nil, err
	}
	set, err := s.engine.Shelf.Shortcuts().Load()
	if err != nil {
		return nil, err
	}
	entry, err := set.Get(r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	if entry.Version != body.Version {
		return nil, fmt.Errorf("%s has changed since it was shown; read it again, then run it", entry.Name)
	}
	args, err := entry.ReadArgs("", body.Pairs)
	if err != nil {
		return nil, err
	}
	task, err := s.engine.RunShortcut(s.life, entry.Name, args, click)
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
	case "rename":
		return library.Rename(name, body.To)
	case "remove":
		return library.Remove(name)
	default:
		return nil, fmt.Errorf("a shortcut has no action %q", verb)
	}
}
