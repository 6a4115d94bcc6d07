package shortcuts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/machine"
	"mcpdelta/engine/value"
)

// Each verb here is one change to the Store, and returns what to tell the user.

// An edit is a verb's view of the Store, under its lock.
type edit struct {
	files   shelf
	set     *Set
	secrets *value.Secrets
	summary string // for the journal; "" when there is nothing to record
}

func (l *Library) edit(secrets *value.Secrets, do func(*edit) (string, error)) (message string, err error) {
	err = l.Store.Change(secrets, func(files map[string][]byte) (string, error) {
		ed := &edit{files: files, secrets: secrets}
		ed.set, _ = l.assemble(files)
		if message, err = do(ed); err == nil && ed.summary == "" {
			return "", errUnchanged
		}
		return ed.summary, err
	})
	if err != nil && !errors.Is(err, errUnchanged) {
		return "", err
	}
	return message, nil
}

// editOwn is edit for a shortcut that must be in the history, not a project's.
func (l *Library) editOwn(name string, do func(*edit, *Entry) (string, error)) (string, error) {
	return l.edit(l.Secrets(), func(ed *edit) (string, error) {
		entry, err := ed.set.Get(name)
		switch {
		case err != nil:
			return "", err
		case entry.Origin == Project:
			return "", fmt.Errorf("%s belongs to the project; change its file, %s, and commit that", name, entry.File)
		case entry.Locked && l.owner != nil:
			return "", fmt.Errorf("%s is locked, so only the user can do this, with `mcpdelta shortcut`", name)
		}
		return do(ed, entry)
	})
}

// Share writes a shortcut as NAME.js in dir, or in Documents/Delta if dir is "", and locks it.
func (l *Library) Share(name, dir string) (string, error) {
	return l.editOwn(name, func(ed *edit, entry *Entry) (string, error) {
		if err := refuseSecrets(entry, ed.secrets); err != nil {
			return "", err
		}
		if dir == "" && l.UserHome == "" {
			return "", errors.New("your home folder is not known; name a folder with --to")
		}
		path := l.SharePath(entry, dir)
		if entry.Change != nil && path == entry.File {
			return "", entry.waiting()
		}
		if err := writeFile(path, entry.text); err != nil {
			return "", err
		}
		message := fmt.Sprintf("Shared %s as %s, locked.", name, path)
		if entry.File == path && entry.Locked {
			return message, nil
		}
		if _, err := readText(entry.File); entry.File != path && err == nil {
			message += " Its earlier file stays, and is no longer followed: " + entry.File
		}
		entry.ties.File, entry.ties.Locked = path, true
		ed.files.put(entry.Shortcut, entry.ties)
		ed.summary = "shortcut " + name + " shared"
		return message, nil
	})
}

func (l *Library) shareFolder(entry *Entry, dir string) string {
	switch {
	case dir != "":
		return l.resolve(dir)
	case entry.Origin == Shared:
		return filepath.Dir(entry.File)
	}
	return l.DocumentsFolder()
}

// resolve also reads ~, which a shell leaves as it is in --to=~/x, in quotes and on Windows.
func (l *Library) resolve(dir string) string {
	if rest, ok := machine.CutHome(dir); ok && l.UserHome != "" {
		dir = l.UserHome + rest
	}
	return machine.RealPath(dir)
}

// Add makes a file from elsewhere callable. It is not trusted until Trust says so.
func (l *Library) Add(file string) (string, error) {
	path := filepath.Join(l.resolve(filepath.Dir(file)), filepath.Base(file))
	shortcut, fault := readFile(path)
	if fault != nil {
		return "", fault
	}
	name := shortcut.Name
	return l.edit(l.Secrets(), func(ed *edit) (string, error) {
		if holder := ed.set.find(name); holder != nil && holder.Origin != Project && holder.Version == shortcut.Version {
			return "You already have this version of " + name + ".", nil
		}
		if _, t, _ := ed.files.get(name); ed.files[ownPath(name)] != nil && (!t.Added || t.Locked) {
			return "", &FileError{File: path, Line: shortcut.nameLine, What: "you already have a shortcut named " + name,
				Fix: "change this line, or run `mcpdelta shortcut rename " + name + " NEW`"}
		}
		ed.files.put(shortcut, ties{File: path, Added: true})
		ed.summary = "shortcut " + name + " added"
		if ed.files.trusts(shortcut) {
			return "Added " + name + ". You already trust this version.", nil
		}
		return fmt.Sprintf("Added %s. Each change it makes will ask, until: mcpdelta shortcut trust %[1]s", name), nil
	})
}

// Trust trusts the version of a shortcut that the user was shown.
func (l *Library) Trust(name, version string) (string, error) {
	return l.edit(l.Secrets(), func(ed *edit) (string, error) {
		entry, err := ed.set.Get(name)
		switch {
		case err != nil:
			return "", err
		case entry.Version != version:
			return "", changedSinceShown(name)
		case entry.Trusted:
			return name + " is already trusted.", nil
		}
		ed.files.trust(entry.Shortcut)
		ed.summary = fmt.Sprintf("shortcut %s trusted at %.12s", name, version)
		return "Trusted this version of " + name + ". If its file changes, it asks again.", nil
	})
}

// Untrust withdraws the trust in every version of a shortcut from elsewhere.
func (l *Library) Untrust(name string) (string, error) {
	return l.edit(l.Secrets(), func(ed *edit) (string, error) {
		entry, err := ed.set.Get(name)
		switch {
		case err != nil:
			return "", err
		case !entry.FromElsewhere():
			return "", fmt.Errorf("%s is your own, so it needs no trust; to stop it from being called, remove it", name)
		case ed.files.lastTrusted(name) == "":
			return name + " is not trusted.", nil
		}
		ed.files.untrust(name)
		ed.summary = "shortcut " + name + " no longer trusted"
		return name + " is no longer trusted. Each change it makes will ask.", nil
	})
}

// Fault returns why a shortcut's program can't be run at all, or nil.
func (l *Library) Fault(entry *Entry) *FileError { return l.fault(entry.Shortcut, entry.File) }

func (l *Library) fault(s *Shortcut, file string) *FileError {
	if l.Compiles == nil {
		return nil
	}
	line, err := l.Compiles(s.Code)
	if err == nil {
		return nil
	}
	if line > 0 {
		line += strings.Count(s.text[:strings.LastIndex(s.text, s.Code)], "\n")
	}
	return &FileError{File: cmp.Or(file, s.Name), Line: line, What: err.Error()}
}

// Changed returns the version that waits in a locked shortcut's file, or why it can't be accepted.
func (l *Library) Changed(entry *Entry) (*Shortcut, *FileError) {
	next, fault := parseFile(entry.File, entry.Change.text)
	if fault != nil {
		return nil, fault
	}
	return next, cmp.Or(entry.sameName(next), l.fault(next, entry.File))
}

func changedSinceShown(name string) error {
	return fmt.Errorf("the file of %s changed after it was shown, so nothing was done; look at it again", name)
}

// Lock keeps the present version running, whatever happens to the file.
func (l *Library) Lock(name string) (string, error) {
	return l.setLock(name, true, "locked", "This version keeps running; a change to %s waits for you.")
}

// Unlock makes the file the shortcut.
func (l *Library) Unlock(name string) (string, error) {
	return l.setLock(name, false, "unlocked", "Changes to %s are taken when a conversation starts.")
}

func (l *Library) setLock(name string, locked bool, state, meaning string) (string, error) {
	return l.editOwn(name, func(ed *edit, entry *Entry) (string, error) {
		switch {
		case entry.File == "":
			return "", fmt.Errorf("%s has no file to lock or unlock; `mcpdelta shortcut share %[1]s` writes one", name)
		case entry.Locked == locked:
			return name + " is already " + state + ".", nil
		case entry.Change != nil:
			return "", entry.waiting()
		case locked && l.Fault(entry) != nil:
			return "", l.Fault(entry)
		}
		entry.ties.Locked = locked
		ed.files.put(entry.Shortcut, entry.ties)
		ed.summary = "shortcut " + name + " " + state
		return name + " is " + state + ". " + fmt.Sprintf(meaning, entry.File), nil
	})
}

func (e *Entry) waiting() error {
	return fmt.Errorf("a change to %s is waiting; first run `mcpdelta shortcut accept %s` or `mcpdelta shortcut reject %[2]s`", e.File, e.Name)
}

// Accept makes the change that waits the locked version. version is the
// change that the user was shown, or "" for any.
func (l *Library) Accept(name, version string) (string, error) {
	return l.decide(name, version, func(ed *edit, entry *Entry) (string, error) {
		next, fault := l.Changed(entry)
		if fault != nil {
			return "", fault
		}
		ed.files.put(next, entry.ties)
		if entry.Trusted && (entry.ties.Added || entry.ties.Foreign) {
			ed.files.trust(next)
		}
		ed.summary = "shortcut " + name + ": change accepted"
		return "Accepted. " + name + " is locked at this version.", nil
	})
}

// Reject writes the locked version back to the file. The history keeps what the file said.
func (l *Library) Reject(name, version string) (string, error) {
	var rejected *Entry
	message, err := l.decide(name, version, func(ed *edit, entry *Entry) (string, error) {
		rejected, ed.files[rejectedPath(name)] = entry, []byte(entry.Change.text)
		ed.summary = "shortcut " + name + ": change rejected"
		return fmt.Sprintf("Rejected. %s holds the locked version again; the history keeps the change as %s.", entry.File, rejectedPath(name)), nil
	})
	if err == nil {
		err = writeFile(rejected.File, rejected.text, rejected.Change.text)
	}
	if err != nil {
		return "", err
	}
	return message, nil
}

func (l *Library) decide(name, version string, do func(*edit, *Entry) (string, error)) (string, error) {
	return l.editOwn(name, func(ed *edit, entry *Entry) (string, error) {
		switch {
		case entry.Change == nil:
			return "", fmt.Errorf("no change to %s is waiting", name)
		case version != "" && version != entry.Change.Version:
			return "", changedSinceShown(name)
		}
		message, err := do(ed, entry)
		return entry.Change.Diff + message, err
	})
}

// Rename renames a shortcut, and the file of a shared one. An added one no
// longer follows its file, which is not the user's to change.
func (l *Library) Rename(name, to string) (string, error) {
	if !isName(to) {
		return "", fmt.Errorf("%q is not a name in code; try %s", to, makeName(to))
	}
	var oldFile string
	message, err := l.editOwn(name, func(ed *edit, entry *Entry) (string, error) {
		switch {
		case ed.set.has(to):
			return "", fmt.Errorf("there is already a shortcut named %s", to)
		case entry.Change != nil:
			return "", entry.waiting()
		}
		next, t := entry.renamed(to), entry.ties
		if entry.Origin == Shared {
			t.File = filepath.Join(filepath.Dir(entry.File), to+".js")
			if err := writeFile(t.File, next.text); err != nil {
				return "", err
			}
			if text, _ := readText(entry.File); text == entry.text {
				oldFile = entry.File
			}
		} else {
			t.File, t.Locked = "", false
		}
		ed.files.remove(name)
		ed.files.put(next, t)
		if entry.Trusted && (t.Added || t.Foreign) {
			ed.files.trust(next)
		}
		ed.summary = "shortcut " + name + " renamed to " + to
		return "Renamed " + name + " to " + to + "." + ed.set.callersOf(name), nil
	})
	if err == nil && oldFile != "" {
		if err := os.Remove(oldFile); err != nil {
			message += fmt.Sprintf("\nIts old file stays: %v.", err)
		}
	}
	return message, err
}

// renamed changes nothing in the file but the name.
func (s *Shortcut) renamed(to string) *Shortcut {
	lines := strings.Split(s.text, "\n")
	lines[s.nameLine-1] = "// Name: " + to
	next := *s
	next.Name, next.text = to, strings.Join(lines, "\n")
	next.Version = versionOf(next.text)
	return &next
}

// Remove takes a shortcut out of use. Its file stays, and so do its versions in the history.
func (l *Library) Remove(name string) (string, error) {
	message, err := l.editOwn(name, func(ed *edit, _ *Entry) (string, error) { return l.remove(ed, name) })
	if _, broken := errors.AsType[*FileError](err); !broken || l.owner != nil {
		return message, err
	}
	return l.edit(l.Secrets(), func(ed *edit) (string, error) {
		if ed.files[ownPath(name)] == nil {
			return "", err
		}
		return l.remove(ed, name)
	})
}

// RemoveWithFile is Remove for a shared shortcut, and deletes its file, if that holds what the history does.
func (l *Library) RemoveWithFile(name string) (string, error) {
	var removed *Entry
	_, err := l.editOwn(name, func(ed *edit, entry *Entry) (string, error) {
		if text, err := readText(entry.File); err != nil || text != entry.text {
			return "", fmt.Errorf("%s holds something other than this version of %s, so nothing was done", entry.File, name)
		}
		removed = entry
		return l.remove(ed, name)
	})
	if err != nil {
		return "", err
	}
	if err := os.Remove(removed.File); err != nil {
		return "", fmt.Errorf("%s is removed, but its file stays: %w", name, err)
	}
	return fmt.Sprintf("Removed %s, and deleted %s.", name, removed.File), nil
}

func (l *Library) remove(ed *edit, name string) (string, error) {
	if err := config.WriteFile(l.binned(name), ed.files[ownPath(name)]); err != nil {
		return "", err
	}
	message := "Removed " + name + ". To get it back: " + l.RestoreCommand(name)
	_, t, _ := ed.files.get(name) // a fault in its text does not keep it from being removed
	if _, err := readText(t.File); err == nil {
		message += "\nIts file stays: " + t.File
		if inProjectFolder(t.File) {
			message += "\nUntil you delete that, it is a shortcut of the project."
		}
	}
	ed.files.remove(name)
	ed.summary = "shortcut " + name + " removed"
	return message + ed.set.callersOf(name), nil
}

func (l *Library) binned(name string) string { return filepath.Join(l.Bin, name+".js") }

// RestoreCommand returns the command that brings back the last shortcut removed under that name.
func (l *Library) RestoreCommand(name string) string {
	path := l.binned(name)
	if strings.ContainsAny(path, ` '&();`) {
		path = `"` + path + `"`
	}
	return "mcpdelta shortcut add " + path
}
