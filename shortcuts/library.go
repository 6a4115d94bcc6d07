package shortcuts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpdelta/engine/value"
)

// A Library is the shortcuts as one conversation, or one command, sees them.
// It is safe for concurrent use.
type Library struct {
	Store    Store
	UserHome string
	// Bin is the folder that gets the file of each removed shortcut, so that it can be added again.
	Bin string
	// Dirs returns the folders from which projects are looked for.
	Dirs func() []string
	// Secrets returns what is known to be secret, with all that the Store was ever told is.
	Secrets func() *value.Secrets
	// Compiles returns why a program can't be run at all, and its line or 0. It may be nil.
	Compiles func(code string) (line int, err error)

	owner *Library // for a program's library, the conversation's
	taken sync.Map // by path: the *Shortcut that each unlocked shared file first held
}

// ForProgram returns the same shortcuts, for a program to manage. It cannot
// touch a locked one: to rename or remove it would free its name for another.
func (l *Library) ForProgram() *Library {
	return &Library{Store: l.Store, UserHome: l.UserHome, Bin: l.Bin, Dirs: l.Dirs, Secrets: l.Secrets, Compiles: l.Compiles, owner: l}
}

// An Origin says where a shortcut comes from.
type Origin string

// The origins.
const (
	Private Origin = "private"
	Shared  Origin = "shared"
	Added   Origin = "added"
	Project Origin = "project"
)

// An Entry is a shortcut that can be called, in the version that would run.
type Entry struct {
	*Shortcut
	Origin  Origin `json:"origin"`
	File    string `json:"file,omitempty"`
	Locked  bool   `json:"locked"`
	Trusted bool   `json:"trusted"`
	// Change is what waits in the file of a locked shortcut, or nil.
	Change *Change `json:"change,omitempty"`
	// SinceTrusted is the diff from the version last trusted under this name, if this one is not.
	SinceTrusted string `json:"sinceTrusted,omitempty"`
	// Heir is the file of a project that would answer to its name once it is removed, or "".
	Heir string `json:"-"`

	ties        ties
	lastTrusted string
}

// FromElsewhere reports whether this version runs unasked only if the user has trusted it.
func (e *Entry) FromElsewhere() bool { return e.Origin == Project || e.ties.Added || e.ties.Foreign }

// Revision returns the two texts that the user has to compare: the locked version and the
// change that waits, or else the version last trusted and this one. Both are "" if there are none.
func (e *Entry) Revision() (known, next string) {
	switch {
	case e.Change != nil:
		return visible(e.text), visible(e.Change.text)
	case e.SinceTrusted != "":
		return visible(e.lastTrusted), visible(e.text)
	}
	return "", ""
}

// A Change is a locked shortcut's file, when it no longer holds the locked version.
type Change struct {
	Version string `json:"version"`
	Diff    string `json:"diff"`

	text string
}

// A Set is the shortcuts at one moment.
type Set struct {
	Shortcuts []*Entry     `json:"shortcuts"` // by name
	Problems  []*FileError `json:"problems"`

	broken map[string]*FileError // by name: why it cannot be called
}

// ErrUnknown is returned for a name that no shortcut has.
var ErrUnknown = errors.New("unknown recipe")

// Get returns the shortcut of that name. For one whose file is at fault, the
// error is the *FileError.
func (s *Set) Get(name string) (*Entry, error) {
	if entry := s.find(name); entry != nil {
		return entry, nil
	}
	if fault := s.broken[name]; fault != nil {
		return nil, fmt.Errorf("recipe %s cannot be used: %w", name, fault)
	}
	names := s.Names()
	switch near, ok := value.Nearest(name, names); {
	case ok:
		return nil, fmt.Errorf("%w %q — did you mean %s?", ErrUnknown, name, near)
	case len(names) == 0:
		return nil, fmt.Errorf("%w %q — none is kept yet", ErrUnknown, name)
	case len(names) > 20:
		names = append(names[:20], "…")
	}
	return nil, fmt.Errorf("%w %q — there are: %s", ErrUnknown, name, strings.Join(names, ", "))
}

// Names returns the names that can be called.
func (s *Set) Names() (names []string) {
	for _, entry := range s.Shortcuts {
		names = append(names, entry.Name)
	}
	return names
}

func (s *Set) find(name string) *Entry {
	if i := slices.IndexFunc(s.Shortcuts, func(e *Entry) bool { return e.Name == name }); i >= 0 {
		return s.Shortcuts[i]
	}
	return nil
}

func (s *Set) has(name string) bool { return s.find(name) != nil || s.broken[name] != nil }

func (s *Set) breaks(name string, fault *FileError) {
	s.Problems = append(s.Problems, fault)
	if s.broken[name] == nil {
		s.broken[name] = fault
	}
}

// Load returns the shortcuts as they are now, but for an unlocked shared one,
// which stays as this Library first saw it. A new version that it takes from
// a file is recorded in the Store.
func (l *Library) Load() (*Set, error) {
	files, err := l.Store.Files()
	if err != nil {
		return nil, err
	}
	set, news := l.assemble(files)
	for _, entry := range news {
		if err := l.record(entry); err != nil {
			set.Problems = append(set.Problems, &FileError{File: entry.File, What: "its new version is in use, but not in the history: " + err.Error()})
		}
	}
	return set, nil
}

var errUnchanged = errors.New("nothing to record")

// record stores a version that was taken from a file, unless another process was quicker.
func (l *Library) record(entry *Entry) error {
	err := l.Store.Change(l.Secrets(), func(files map[string][]byte) (string, error) {
		stored, t, fault := shelf(files).get(entry.Name)
		followsFile := fault == nil && !t.Locked && t.File == entry.File
		if !followsFile || stored.Version == entry.Version {
			return "", errUnchanged
		}
		shelf(files).put(entry.Shortcut, entry.ties)
		return "shortcut " + entry.Name + " changed in its file", nil
	})
	if errors.Is(err, errUnchanged) {
		return nil
	}
	return err
}

// assemble also returns the entries whose version has just been taken from a file.
func (l *Library) assemble(files shelf) (set *Set, news []*Entry) {
	set = &Set{Shortcuts: []*Entry{}, Problems: []*FileError{}, broken: map[string]*FileError{}}
	tied := map[string]bool{}
	for _, name := range files.names() {
		stored, t, fault := files.get(name)
		tied[t.File] = true
		if fault != nil {
			set.breaks(name, fault)
			continue
		}
		entry := &Entry{Shortcut: stored, ties: t}
		if t.File != "" && l.follow(entry, set) {
			news = append(news, entry)
		}
		if set.broken[name] == nil {
			set.add(entry, files)
		}
	}
	for _, folder := range projectFolders(l.Dirs(), l.UserHome) {
		paths, err := shortcutFiles(folder)
		if err != nil {
			set.Problems = append(set.Problems, unreadable(folder, err))
		}
		set.addProject(slices.DeleteFunc(paths, func(path string) bool { return tied[path] }), files)
	}
	slices.SortFunc(set.Shortcuts, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
	return set, news
}

func (s *Set) add(entry *Entry, files shelf) {
	t := entry.ties
	switch {
	case entry.Origin == Project:
	case t.Added:
		entry.Origin = Added
	case t.File != "":
		entry.Origin = Shared
	default:
		entry.Origin = Private
	}
	entry.File, entry.Locked = t.File, t.Locked
	entry.Trusted = !entry.FromElsewhere() || files.trusts(entry.Shortcut)
	if last := files.lastTrusted(entry.Name); !entry.Trusted && last != "" {
		entry.SinceTrusted, entry.lastTrusted = diff("trusted", "now", last, entry.text), last
	}
	if entry.Origin != Project && inProjectFolder(t.File) {
		if _, err := readText(t.File); err == nil {
			entry.Heir = t.File
		}
	}
	s.Shortcuts = append(s.Shortcuts, entry)
}

// follow compares an entry with its file, and reports whether it took a new version from it.
func (l *Library) follow(entry *Entry, set *Set) bool {
	t, taken := entry.ties, &cmp.Or(l.owner, l).taken
	if first, ok := taken.Load(t.File); ok && !t.Locked {
		entry.become(first.(*Shortcut), set)
		return false
	}
	text, err := readText(t.File)
	switch {
	case errors.Is(err, errGone) && t.Added: // people delete a file that they were sent
	case err != nil:
		fault := unreadable(t.File, err)
		fault.Fix = "the history's version of " + entry.Name + " runs; `mcpdelta shortcut share " + entry.Name + "` writes it again"
		set.Problems = append(set.Problems, fault)
	case t.Locked:
		taken.Delete(t.File)
		if text != entry.text {
			entry.Change = &Change{Version: versionOf(text), Diff: diff("locked", t.File, entry.text, text), text: text}
		}
	default:
		next, fault := parseFile(t.File, text)
		if fault != nil {
			set.breaks(entry.Name, fault)
			return false
		}
		changed := entry.become(next, set)
		if !t.Added && next.Name == entry.Name { // an added file is read each time, so that a change asks at once
			taken.Store(t.File, next)
		}
		return changed
	}
	return false
}

// become makes next the entry's version, and reports whether that changed it.
func (e *Entry) become(next *Shortcut, set *Set) bool {
	if fault := e.sameName(next); fault != nil {
		set.breaks(e.Name, fault)
		return false
	}
	if next.Version == e.Version {
		return false
	}
	// Anyone who can push to a project can change its files, the user's own among them.
	e.Shortcut, e.ties.Foreign = next, e.ties.Foreign || inProjectFolder(e.ties.File)
	return true
}

func (e *Entry) sameName(next *Shortcut) *FileError {
	if next.Name == e.Name {
		return nil
	}
	return &FileError{File: e.ties.File, Line: next.nameLine, What: fmt.Sprintf("the name changed from %s to %s", e.Name, next.Name),
		Fix: fmt.Sprintf("put it back, then run `mcpdelta shortcut rename %s %s`", e.Name, next.Name)}
}

// addProject adds the files of one folder. Of two with one name, NAME.js has it.
func (s *Set) addProject(paths []string, files shelf) {
	rightful, others := map[string]*Shortcut{}, map[string]*Shortcut{}
	for _, path := range paths {
		stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		switch shortcut, fault := readFile(path); {
		case fault != nil:
			s.breaks(stem, fault)
		case shortcut.Name == stem:
			rightful[path] = shortcut
		default:
			others[path] = shortcut
		}
	}
	for _, group := range []map[string]*Shortcut{rightful, others} {
		for _, path := range slices.Sorted(maps.Keys(group)) {
			s.offer(path, group[path], files)
		}
	}
}

// offer adds a project's shortcut, unless its name is taken.
func (s *Set) offer(path string, shortcut *Shortcut, files shelf) {
	name, holder := shortcut.Name, s.find(shortcut.Name)
	clash := &FileError{File: path, Line: shortcut.nameLine}
	if holder != nil && holder.Origin != Project {
		holder.Heir = path
	}
	switch {
	case !s.has(name):
		s.add(&Entry{Shortcut: shortcut, Origin: Project, ties: ties{File: path}}, files)
		return
	case holder != nil && holder.Version == shortcut.Version && filepath.Dir(holder.File) != filepath.Dir(path):
		return // the same shortcut, in another checkout
	case files[ownPath(name)] != nil:
		clash.What = "not used: you have a shortcut of your own named " + name
		clash.Fix = "`mcpdelta shortcut rename " + name + " NEW` frees the name"
	case holder == nil:
		clash.What, clash.Fix = "not used: the name "+name+" is also that of "+s.broken[name].File, "rename one of the two"
	default:
		clash.What, clash.Fix = "not used: the name "+name+" is also that of "+holder.File, "rename one of the two"
	}
	s.Problems = append(s.Problems, clash)
}
