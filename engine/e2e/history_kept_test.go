package e2e

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// keptHome returns a home whose connector is named the same on every machine,
// as undo wants. The service's state is in the home's work folder.
func keptHome(t *testing.T) (*testkit.Home, demo.Folder) {
	t.Helper()
	h := testkit.NewHome(t)
	h.Env = append(h.Env, "PATH="+filepath.Dir(testkit.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	h.Set("tickets", "command", "mcpdelta", "args", []string{"demo-server", "tickets", "--with", "comments", "--dir", "service"}, "mode", "auto")
	return h, demo.Folder(filepath.Join(h.Work, "service"))
}

// TestKeptHistory opens a home that the first version wrote. Never write that
// file again: a new format gets a new one beside it.
func TestKeptHistory(t *testing.T) {
	t.Parallel()
	h, service := keptHome(t)
	archive, err := zip.OpenReader(testkit.Path("testdata", "history-1.zip"))
	testkit.Must(t, err)
	testkit.Must(t, errors.Join(os.CopyFS(h.User, archive), archive.Close()))

	testkit.Contains(t, h.OK("recover"), "Recovered")
	testkit.Contains(t, h.OK("journal", "--verify"), "intact")
	testkit.Contains(t, h.OK("gain", "all"), "Programs your AI ran through Delta MCP: 4 (0 stopped")
	testkit.Contains(t, h.OK("shortcut", "list"), "rotate")
	var listing struct{ Entries []journal.Line }
	testkit.Must(t, json.Unmarshal([]byte(h.OK("journal", "--json")), &listing))
	var types []string
	for i := range listing.Entries {
		entry := listing.Entries[len(listing.Entries)-1-i]
		if types = append(types, entry.Type); entry.Type == journal.Apply && entry.UndoOf == "" && !strings.Contains(h.OK("show", entry.ID), "Undone by") {
			h.OK("undo", "--strict", entry.ID)
		}
	}
	if got := strings.Join(types, " "); got != "recover refuse apply apply apply keep apply apply read" {
		t.Errorf("the entries, newest first: %s", got)
	}
	state, err := service.State()
	testkit.Must(t, err)
	const want = `[{"id":"T-1","title":"Login broken","status":"open","labels":[],"comments":[],"custom":{"password":"the-old-password","n":9007199254740993}},` +
		`{"id":"T-2","title":"Typo on the pricing page","status":"closed","labels":[],"comments":[]},` +
		`{"id":"T-5","title":"Export is slow","status":"closed","labels":["performance"],"comments":[{"id":"C-3","body":"Fixed in 2.2"}],"assignee":"ana"}]`
	if !value.Equal(state.Get("tickets"), value.MustParse(want)) {
		t.Errorf("undone to %s", value.Marshal(state.Get("tickets")))
	}
	h.History("fsck", "--strict")
}

// TestKeptHomeOfFormat1 opens a home that the last release of format 1 wrote.
func TestKeptHomeOfFormat1(t *testing.T) {
	t.Parallel()
	h, service := keptHome(t)
	archive, err := zip.OpenReader(testkit.Path("testdata", "home-format-1.zip"))
	testkit.Must(t, err)
	testkit.Must(t, errors.Join(os.CopyFS(h.User, archive), archive.Close()))
	field := func(id, name string) string {
		state, err := service.State()
		testkit.Must(t, err)
		return value.Literal(testkit.TicketIn(state, id).Get(name))
	}

	recovered := h.OK("recover")
	testkit.Contains(t, recovered, "Put back: 1 object(s)", "live program ended half way")
	live := regexp.MustCompile(`Undo the live calls: mcpdelta undo (\w+)`).FindStringSubmatch(recovered)
	h.OK("undo", live[1])

	plans, _ := filepath.Glob(filepath.Join(h.Dir, "plans", "*.json"))
	h.OK("apply", strings.TrimSuffix(filepath.Base(plans[0]), ".json"))
	rotation := testkit.TaskID(t, h.OK("journal", "--search", "args.password"))
	h.OK("undo", "--strict", rotation)
	got := strings.Join([]string{field("T-1", "title"), field("T-4", "labels"), field("T-2", "assignee"), field("T-1", "custom")}, " ")
	if want := `"Login broken" [] "planned" { password: "the-old-password", n: 9007199254740993 }`; got != want {
		t.Errorf("the service holds %s, want %s", got, want)
	}

	h.OK("shortcut", "run", "rotate", "password=a-third-password")
	testkit.Contains(t, field("T-1", "custom"), "a-third-password")
	testkit.Contains(t, h.OK("journal", "--verify"), "intact")
	h.History("fsck", "--strict")
}

// TestWriteKeptHistory makes such a home, in the file that MCPDELTA_TEST_KEEP names.
func TestWriteKeptHistory(t *testing.T) {
	path := os.Getenv("MCPDELTA_TEST_KEEP")
	if path == "" {
		t.Skip("set MCPDELTA_TEST_KEEP to the file to write")
	}
	h, service := keptHome(t)
	app := h.Serve("--app", "claude-code")
	app.OK("delta", "code", `return (await tickets.ticket.all()).length`)
	testkit.Must(t, service.Edit(func(state *value.Object) {
		testkit.TicketIn(state, "T-1").Set("custom", value.MustParse(`{"password":"the-old-password","n":9007199254740993}`))
	}))
	app.OK("delta", "code", `const t = await tickets.ticket.get("T-1"); t.status = "closed"; t.comments.push({ body: "Déjà vu" });
await tickets.ticket.create({ title: "A new one" })`)
	app.OK("delta", "code", `(await tickets.ticket.get("T-1")).custom.password = args.password`, "args", value.Of("password", "the-new-password"),
		"keep", value.Of("name", "rotate", "about", "Changes the password."))
	app.OK("delta", "code", `await tickets.ticket.delete("T-3")`)
	testkit.Must(t, app.Close())
	h.OK("undo", testkit.TaskID(t, h.OK("run", "-e", `(await tickets.ticket.get("T-2")).priority = 1`)))
	h.Run("run", "-e", `(await tickets.ticket.get("T-2")).titel = "A typo"`)

	h.OK("run", "--dry-run", "-e", `(await tickets.ticket.get("T-2")).assignee = "planned"`)

	// The next command would recover the first crash, so its log is set aside for the second.
	intents, aside := filepath.Join(h.Dir, "intents"), filepath.Join(t.TempDir(), "intents")
	crashAtWrite(t, h, service, 2, "--live", "-e", `for (const id of ["T-4", "T-2"]) await tickets.update_ticket({ id, labels: ["live"] })`)
	testkit.Must(t, errors.Join(os.Rename(intents, aside), os.Remove(filepath.Join(string(service), "stalled"))))
	crashAtWrite(t, h, service, 2, "-e", `for (const id of ["T-1", "T-2"]) (await tickets.ticket.get(id)).title = "Interrupted"`)
	testkit.Must(t, os.CopyFS(intents, os.DirFS(aside)))

	file, err := os.Create(path)
	testkit.Must(t, err)
	archive := zip.NewWriter(file)
	testkit.Must(t, fs.WalkDir(os.DirFS(h.User), ".", func(name string, entry fs.DirEntry, err error) error {
		kept := regexp.MustCompile(`^\.mcpdelta/(history|intents|plans|learned)`).MatchString(name) || name == "work/service/state.json"
		if err != nil || entry.IsDir() || !kept {
			return err
		}
		content, readErr := os.ReadFile(filepath.Join(h.User, name))
		w, err := archive.Create(name)
		if err == nil {
			_, err = w.Write(content)
		}
		return errors.Join(readErr, err)
	}))
	testkit.Must(t, errors.Join(archive.Close(), file.Close()))
}
