package shortcuts

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/machine"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

type memoryStore struct {
	files     map[string][]byte
	summaries []string
}

func (m *memoryStore) Files() (map[string][]byte, error) { return maps.Clone(m.files), nil }

func (m *memoryStore) Change(_ *value.Secrets, change func(map[string][]byte) (string, error)) error {
	files := maps.Clone(m.files)
	summary, err := change(files)
	if err == nil {
		m.files, m.summaries = files, append(m.summaries, summary)
	}
	return err
}

// A user has a home folder with a project in it.
type user struct {
	*testing.T
	*Library
	store   *memoryStore
	project string
}

func newUser(t *testing.T) *user {
	u := &user{T: t, store: &memoryStore{files: map[string][]byte{}}}
	home := machine.RealPath(filepath.Join(t.TempDir(), "home"))
	u.project = filepath.Join(home, "project")
	testkit.Must(t, os.MkdirAll(u.project, 0o700))
	u.Library = &Library{UserHome: home}
	u.newConversation()
	return u
}

func (u *user) newConversation() {
	u.Library = &Library{Store: u.store, UserHome: u.UserHome, Bin: filepath.Join(u.UserHome, "removed"), Secrets: value.NewSecrets, Dirs: func() []string { return []string{u.project} }}
}

func (u *user) keep(name, code string) *Kept {
	u.Helper()
	kept, err := u.Keep(Draft{Name: name, Code: code, Secrets: value.NewSecrets()})
	testkit.Must(u, err)
	return kept
}

func (u *user) set() *Set {
	u.Helper()
	set, err := u.Load()
	testkit.Must(u, err)
	return set
}

// want checks the code that would run under a name, and its state.
func (u *user) want(name, code, state string) *Entry {
	u.Helper()
	entry, err := u.set().Get(name)
	testkit.Must(u, err)
	if entry.Code != code || entry.State() != state {
		u.Fatalf("%s is %q (%s), want %q (%s)", name, entry.Code, entry.State(), code, state)
	}
	return entry
}

func (u *user) ok(message string, err error) string {
	u.Helper()
	testkit.Must(u, err)
	return message
}

func (u *user) refused(want string) func(string, error) {
	return func(message string, err error) {
		u.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			u.Fatalf("got %q, %v; want the error %q", message, err, want)
		}
	}
}

func (u *user) write(path, name, code string) string {
	u.Helper()
	testkit.Must(u, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.Must(u, os.WriteFile(path, []byte("// Delta shortcut\n// Name: "+name+"\n\n"+code+"\n"), 0o600))
	return path
}

func (u *user) inProject(file string) string { return filepath.Join(u.project, projectFolder, file) }

func (u *user) shared(name string) string {
	u.Helper()
	u.keep(name, "v1")
	u.ok(u.Share(name, ""))
	return filepath.Join(u.UserHome, "Documents", "Delta", name+".js")
}

func (u *user) wantFile(path, code string) {
	u.Helper()
	if s, fault := readFile(path); fault != nil || s.Code != code {
		u.Fatalf("%s holds %+v (%v), want %q", path, s, fault, code)
	}
}

func TestWhichNameAKeptProgramGets(t *testing.T) {
	u := newUser(t)
	u.keep("not_a_name", "v1")
	u.shared("locked")
	u.write(u.inProject("theirs.js"), "theirs", "v1")
	u.write(u.inProject("broken.js"), "no name", "v1")
	for _, test := range []struct{ name, code, want string }{
		{"Not a name", "v2", "not_a_name_2"},
		{"not-a-name", "v3", "not_a_name_3"},
		{"not_a_name", "recipes.not_a_name()", "not_a_name_4"},
		{"not_a_name", "recipes.not_a_name_4()", "not_a_name_5"},
		{"locked", "v2", "locked_2"},
		{"theirs", "v2", "theirs_2"},
		{"broken", "v2", "broken_2"},
	} {
		if kept := u.keep(test.name, test.code); kept.Name != test.want || kept.Replaced || kept.Renamed == "" {
			t.Errorf("%s was kept as %s, replaced: %v", test.name, kept.Name, kept.Replaced)
		}
	}
	u.want("not_a_name", "v1", "private")
	u.want("locked", "v1", "shared, locked")
	if kept := u.keep("not_a_name", "recipes.not_a_name_2()"); !kept.Replaced {
		t.Errorf("a name in code did not replace: %s", kept.Renamed)
	}
}

func TestALockedFileWaits(t *testing.T) {
	u := newUser(t)
	path := u.write(u.shared("a"), "a", "v2")
	u.newConversation()
	shown := u.want("a", "v1", "shared, locked, a change is waiting")
	testkit.Contains(t, shown.Describe(), "\n-v1\n", "\n+v2\n")
	u.refused("is waiting")(u.Unlock("a"))
	u.refused("is waiting")(u.Share("a", ""))
	u.refused("is waiting")(u.Rename("a", "b"))

	u.write(path, "a", "v3")
	u.refused("changed after it was shown")(u.Accept("a", shown.Change.Version))
	u.ok(u.Reject("a", ""))
	u.wantFile(path, "v1")
	testkit.Contains(t, string(u.store.files["rejected/a.js"]), "v3")
	u.refused("no change")(u.Accept("a", ""))

	u.write(path, "a", "<<<<<<< HEAD")
	u.refused("a.js:4: a merge conflict")(u.Accept("a", ""))
	u.write(path, "b", "v4")
	u.refused("a.js:2: the name changed")(u.Accept("a", ""))
	u.write(path, "a", "v4")
	u.ok(u.Accept("a", u.set().find("a").Change.Version))
	u.want("a", "v4", "shared, locked")

	testkit.Must(t, os.Remove(path))
	u.want("a", "v4", "shared, locked")
	testkit.Contains(t, u.set().String(), "a.js: there is no such file")
	u.ok(u.Share("a", ""))
	u.wantFile(path, "v4")
}

func TestAnUnlockedFileIsTakenWhenAConversationStarts(t *testing.T) {
	u := newUser(t)
	path := u.shared("a")
	u.ok(u.Unlock("a"))
	u.want("a", "v1", "shared, unlocked")
	earlier := u.Library

	u.write(path, "a", "v2")
	u.want("a", "v1", "shared, unlocked")
	if kept := u.keep("a", "v9"); kept.Name != "a_2" {
		t.Errorf("an edit that was not yet taken was overwritten")
	}
	u.newConversation()
	u.want("a", "v2", "shared, unlocked")
	testkit.Contains(t, string(u.store.files["shortcuts/a.js"]), "v2")

	u.Library = earlier
	u.want("a", "v1", "shared, unlocked")
	testkit.Contains(t, string(u.store.files["shortcuts/a.js"]), "v2")

	u.newConversation()
	u.keep("a", "v3")
	u.wantFile(path, "v3")
	u.want("a", "v3", "shared, unlocked")

	u.write(path, "a", "<<<<<<< HEAD")
	u.newConversation()
	if _, err := u.set().Get("a"); !errors.As(err, new(*FileError)) {
		t.Errorf("a broken file gave %v", err)
	}
	testkit.Contains(t, u.ok(u.Remove("a")), "Its file stays")
}

func TestOwnShortcutChangedThroughAProjectAsks(t *testing.T) {
	u := newUser(t)
	u.keep("a", "v1")
	u.ok(u.Share("a", u.inProject("")))
	u.ok(u.Unlock("a"))
	if set := u.set(); len(set.Shortcuts) != 1 || len(set.Problems) != 0 {
		t.Fatalf("its own file clashes with it:\n%s", set)
	}
	u.write(u.inProject("a.js"), "a", "v2")
	u.newConversation()
	u.want("a", "v2", "shared, unlocked, not trusted")
	u.ok(u.Lock("a"))
	u.ok(u.Rename("a", "b"))
	u.ok(u.Trust("b", u.want("b", "v2", "shared, locked, not trusted").Version))
	u.want("b", "v2", "shared, locked")
}

func TestTrustIsForTheExactContent(t *testing.T) {
	for origin, file := range map[string]string{"project": filepath.Join("project", projectFolder, "a.js"), "added": "sent.js"} {
		u := newUser(t)
		path := u.write(filepath.Join(u.UserHome, file), "a", "v1")
		if origin == "added" {
			u.ok(u.Add(path))
		}
		first := u.want("a", "v1", origin+", not trusted")
		u.ok(u.Trust("a", first.Version))
		testkit.Must(t, os.WriteFile(path, []byte(strings.ReplaceAll(first.text, "\n", "\r\n")), 0o600))
		u.want("a", "v1", origin+", trusted")

		u.write(path, "a", "v1 \u202e")
		testkit.Contains(t, u.want("a", "v1 \u202e", origin+", not trusted").Describe(), "Changed since you trusted it", `+v1 \u{202e}`)
		u.refused("changed after it was shown")(u.Trust("a", first.Version))
	}
}

func TestAnAddedShortcutStaysFromElsewhere(t *testing.T) {
	u := newUser(t)
	path := u.write(filepath.Join(u.UserHome, "sent.js"), "a", "v1")
	u.ok(u.Add(path))
	u.ok(u.Rename("a", "b"))
	u.wantFile(path, "v1")
	u.ok(u.Share("b", ""))
	u.want("b", "v1", "added, locked, not trusted")

	u.ok(u.Add(path))
	testkit.Must(t, os.Remove(path))
	u.want("a", "v1", "added, not trusted")
	u.keep("mine", "v1")
	u.refused("sent.js:2: you already have a shortcut named mine")(u.Add(u.write(path, "mine", "v2")))
}

func TestWhereProjectsAreFound(t *testing.T) {
	u := newUser(t)
	root := u.project
	u.project = filepath.Join(root, "src", "deep")
	for name, dir := range map[string]string{"here": u.project, "up": root, "home": u.UserHome, "above": filepath.Dir(u.UserHome), "beside": filepath.Join(root, "other")} {
		u.write(filepath.Join(dir, projectFolder, name+".js"), name, "v1")
	}
	if names := u.set().Names(); !slices.Equal(names, []string{"here", "up"}) {
		t.Errorf("inside home, found %v", names)
	}
	u.project = filepath.Join(filepath.Dir(u.UserHome), "elsewhere")
	u.write(u.inProject("out.js"), "out", "v1")
	if names := u.set().Names(); !slices.Equal(names, []string{"out"}) {
		t.Errorf("beside home, found %v", names)
	}
}

func TestOneBadFileLeavesTheOthersWorking(t *testing.T) {
	u := newUser(t)
	u.keep("mine", "own")
	u.write(u.inProject("mine.js"), "mine", "theirs")
	u.write(u.inProject("b.js"), "b", "rightful")
	u.write(u.inProject("a copy.js"), "b", "copy")
	u.write(u.inProject("c.js"), "c", "<<<<<<< HEAD")
	u.write(u.inProject("README.md"), "", "")
	testkit.Must(t, os.Mkdir(u.inProject("folder.js"), 0o700))
	u.want("mine", "own", "private")
	u.want("b", "rightful", "project, not trusted")
	set := u.set()
	testkit.Contains(t, set.String(), "mine.js:2: not used: you have a shortcut of your own", "a copy.js:2: not used: the name b is also that of",
		"c.js:4: a merge conflict", "folder.js: this is not a regular file")
	if len(set.Problems) != 4 {
		t.Errorf("problems:\n%s", set)
	}
	u.refused("belongs to the project")(u.Remove("b"))
}

func TestNoFileIsOverwritten(t *testing.T) {
	u := newUser(t)
	path := u.shared("a")
	other := u.write(filepath.Join(filepath.Dir(path), "b.js"), "b", "someone's")
	u.keep("b", "v1")
	u.refused("holds something else")(u.Share("b", ""))
	u.ok(u.Remove("b"))
	u.refused("holds something else")(u.Rename("a", "b"))
	u.wantFile(other, "someone's")

	u.keep("caller", "await recipes.a()")
	testkit.Contains(t, u.ok(u.Rename("a", "c")), "recipes.a is still called by: caller")
	u.wantFile(u.want("c", "v1", "shared, locked").File, "v1")
	if _, err := os.Stat(path); err == nil {
		t.Errorf("the old file stays")
	}
}

func TestKeepRecordsAnEditedFileBeforeItOverwritesIt(t *testing.T) {
	u := newUser(t)
	path := u.shared("a")
	u.ok(u.Unlock("a"))
	u.write(path, "a", "edited by hand")
	u.newConversation()
	u.keep("a", "v2")
	u.wantFile(path, "v2")
	if last := u.store.summaries[len(u.store.summaries)-2:]; !slices.Equal(last, []string{"shortcut a changed in its file", "shortcut a kept"}) {
		t.Errorf("the history ends with %q", last)
	}
}

func TestARemovedShortcutCanBeAddedAgain(t *testing.T) {
	u := newUser(t)
	u.keep("a", "v1")
	path := filepath.Join(u.Bin, "a.js")
	testkit.Contains(t, u.ok(u.Remove("a")), "To get it back: mcpdelta shortcut add", path)
	u.ok(u.Add(path))
	u.want("a", "v1", "added, not trusted")
}

func TestSharingElsewhere(t *testing.T) {
	u := newUser(t)
	first := u.shared("a")
	recorded := len(u.store.summaries)
	if u.ok(u.Share("a", "")); len(u.store.summaries) != recorded {
		t.Errorf("sharing it again was recorded: %q", u.store.summaries)
	}
	testkit.Contains(t, u.ok(u.Share("a", filepath.Join("~", "team"))), "no longer followed: "+first)
	u.wantFile(filepath.Join(u.UserHome, "team", "a.js"), "v1")
}

func TestAProgramCannotFreeALockedName(t *testing.T) {
	u := newUser(t)
	u.shared("a")
	u.Library = u.ForProgram()
	u.refused("is locked")(u.Remove("a"))
	u.refused("is locked")(u.Rename("a", "b"))
}

func TestSecretsAreNotShared(t *testing.T) {
	u := newUser(t)
	secrets := value.NewSecrets()
	secrets.Add("k9-Zr4-a-known-value")
	u.Secrets = func() *value.Secrets { return secrets }
	for _, code := range []string{"f()\nlogin({ password: 'hunter2' })", "f()\nf('k9-Zr4-a-known-value')"} {
		_, err := u.Keep(Draft{Name: "a", Code: code, Secrets: secrets})
		testkit.Must(t, err)
		u.refused("line 2 of its program holds a secret value. Make it an input first")(u.Share("a", ""))
	}
	_, err := u.Keep(Draft{Name: "a", Code: "login({ password: args.password })", Secrets: secrets,
		Args: object(`{"user":"ana","password":"hunter2","p":"k9-Zr4-a-known-value","pin":1234}`)})
	testkit.Must(t, err)
	u.ok(u.Share("a", ""))
	text, err := readText(u.set().find("a").File)
	testkit.Must(t, err)
	testkit.Contains(t, text, `// Example: {"user":"ana","password":"","p":"","pin":null}`)
}

func TestANewerFormatIsRefused(t *testing.T) {
	u := newUser(t)
	u.keep("a", "v1")
	u.store.files[tiesPath("a")] = []byte(`{"format":2}`)
	_, err := u.set().Get("a")
	u.refused("from a newer mcpdelta")("", err)
}

func TestALongFileStillShowsItsChange(t *testing.T) {
	same := strings.Repeat("f();\n", 1000)
	got := diff("a", "b", same+"old\n"+same, same+"new\n"+same)
	if want := "--- a\n+++ b\n@@ -998,7 +998,7 @@\n f();\n f();\n f();\n-old\n+new\n f();\n f();\n f();\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
