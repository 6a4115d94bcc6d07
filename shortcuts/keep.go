package shortcuts

import (
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/textdiff"
	"mcpdelta/engine/value"
)

// A Draft is a program that worked, and what to keep it as.
type Draft struct {
	Name, About string // as asked for
	Code        string
	Args        *value.Object // what it was given, which types its inputs
	Uses        []string
	Live        bool
	// Secrets is what its task knew to be secret.
	Secrets *value.Secrets
}

// Kept says what became of a Draft.
type Kept struct {
	*Shortcut
	Replaced bool
	// Renamed says why the name is not the one asked for, or is "".
	Renamed string
}

// Keep stores a draft as a private shortcut. A name in code replaces the
// shortcut that has it, where that loses nothing. Otherwise the draft gets the
// next free name.
func (l *Library) Keep(d Draft) (*Kept, error) {
	kept, wanted := &Kept{}, d.Name
	if !isName(wanted) {
		wanted, kept.Renamed = makeName(d.Name), fmt.Sprintf("%.80q is not a name in code", d.Name)
	}
	d.Secrets.Collect(d.Args.Copy())
	// This records what an unlocked file now says, before it may be overwritten.
	if _, err := l.Load(); err != nil {
		return nil, err
	}
	_, err := l.edit(d.Secrets, func(ed *edit) (_ string, err error) {
		if kept.Renamed == "" {
			kept.Renamed = ed.irreplaceable(wanted, d.Code, firstSecret(d.Code, d.Secrets) > 0)
		}
		name := wanted
		if kept.Renamed != "" {
			name = nextFree(wanted, ed.set.has)
		}
		if kept.Shortcut, err = d.shortcut(name); err != nil {
			return "", err
		}
		var t ties
		old := ed.set.find(name)
		kept.Replaced = old != nil
		if kept.Replaced && old.Origin == Shared {
			if err := writeFile(old.File, kept.text, old.text); err != nil {
				return "", err
			}
			t.File = old.File
			l.taken.Delete(t.File)
		}
		ed.files.put(kept.Shortcut, t)
		ed.summary = "shortcut " + name + " kept"
		return "", nil
	})
	return kept, err
}

// irreplaceable says why code cannot take a name, or returns "".
func (ed *edit) irreplaceable(name, code string, secret bool) string {
	s, old := ed.set, ed.set.find(name)
	switch {
	case !s.has(name):
		return ""
	case old == nil:
		return name + " is the name of a file that cannot be read"
	case old.Locked:
		return name + " is locked"
	case old.Origin == Project:
		return name + " is the project's"
	case slices.Contains(s.Reached(code), old):
		return "the program calls " + name + " itself"
	case old.Origin != Shared:
		return ""
	case secret:
		return name + " is shared, and the program holds a secret"
	}
	if text, err := readText(old.File); err == nil && (text != old.text || text != string(ed.files[ownPath(name)])) {
		return "the file of " + name + " has changed"
	}
	return ""
}

// shortcut returns the draft as its file reads, so that what is kept can always be read back.
func (d Draft) shortcut(name string) (*Shortcut, error) {
	draft := &Shortcut{Name: name, About: CleanAbout(d.Secrets.MaskText(d.About)), Inputs: "{}", Example: d.example(), Live: d.Live}
	if d.Args.Len() > 0 {
		draft.Inputs = typeOf(d.Args)
	}
	draft.Uses = slices.Compact(slices.Sorted(slices.Values(d.Uses)))
	draft.Code = trimCode(lineEnds.Replace(d.Code))
	s, fault := parseFile(name+".js", draft.render())
	if fault != nil {
		return nil, fault
	}
	return s, nil
}

// maxExample bounds a value in the example, which people read.
const maxExample = 400

// example returns the arguments, with each secret or long one left empty.
func (d Draft) example() *value.Object {
	example := &value.Object{}
	masked := d.Secrets.Mask(d.Args.Copy()).(*value.Object)
	for key, v := range d.Args.All() {
		if !value.Equal(v, masked.Get(key)) || len(value.Marshal(v)) > maxExample {
			v = map[string]any{"string": "", "array": []any{}, "object": &value.Object{}}[value.Kind(v)]
		}
		example.Set(key, v)
	}
	return example
}

// firstSecret returns the first line of text that holds a secret, or 0.
func firstSecret(text string, secrets *value.Secrets) int {
	masked := secrets.MaskText(text)
	if masked == text {
		return 0
	}
	same, _ := textdiff.CommonEnds([]byte(text), []byte(masked))
	return 1 + strings.Count(text[:same], "\n")
}

// refuseSecrets keeps a secret from reaching a file that is meant to be passed on.
func refuseSecrets(entry *Entry, secrets *value.Secrets) error {
	if line := firstSecret(entry.Code, secrets); line > 0 {
		return fmt.Errorf("%s was not shared: line %d of its program holds a secret value. Make it an input first, and keep it again", entry.Name, line)
	}
	if !value.Equal(secrets.Mask(entry.Example), entry.Example) {
		return fmt.Errorf("%s was not shared: its example holds a secret value. Keep it again, which leaves that empty", entry.Name)
	}
	return nil
}

// Keep asks for programs to be kept as a shortcut.
type Keep struct {
	Name, About string
	// Params holds each input, with the value that it had in the programs.
	Params *value.Object
	// Tasks names the tasks for KeepTasks to take, in place of this process's.
	Tasks []string
}
