package bench

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// Each function here sets up one kind of service for a trial, and checks what
// that service itself holds at the end.

type setup = func(t *testing.T, home *testkit.Home) (check func(answers string) error, here string)

func differ(got, want string) error {
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range max(len(gotLines), len(wantLines)) {
		if a, b := append(gotLines, "")[min(i, len(gotLines))], append(wantLines, "")[min(i, len(wantLines))]; a != b {
			return fmt.Errorf("the service holds\n  %s\nwhere it should hold\n  %s", a, b)
		}
	}
	return nil
}

// both sets up two services. Only the second may have a $HERE.
func both(first, second setup) setup {
	return func(t *testing.T, home *testkit.Home) (func(string) error, string) {
		one, _ := first(t, home)
		two, here := second(t, home)
		return func(answers string) error {
			if err := one(answers); err != nil {
				return err
			}
			return two(answers)
		}, here
	}
}

// asking adds to a setup that the answers must hold these words.
func asking(set setup, words ...string) setup {
	return both(func(*testing.T, *testkit.Home) (func(string) error, string) {
		return func(answers string) error {
			if i := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(answers, word) }); i >= 0 {
				return fmt.Errorf("no answer holds %q", words[i])
			}
			return nil
		}, ""
	}, set)
}

// plain spells the state of a built-in connector a record to a line, without
// the keys of lines, sort values, counters and empty fields.
func plain(v any) string {
	switch v := v.(type) {
	case []any:
		parts := make([]string, len(v))
		for i, item := range v {
			parts[i] = plain(item)
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *value.Object:
		var parts []string
		for _, name := range slices.Sorted(slices.Values(v.Keys())) {
			given := slices.Contains([]string{"sort", "stepId", "actionId", "controlId", "lastTicket", "lastComment"}, name) || name == "id" && v.Has("body")
			if !given && !value.Empty(v.Get(name)) {
				parts = append(parts, name+"="+plain(v.Get(name)))
			}
		}
		return "\n{" + strings.Join(parts, " ") + "}"
	}
	return value.Literal(v)
}

// demoState sets up a built-in connector, whose end state is its first one after
// change. change can use the connector's own tools on a copy, through do.
func demoState(kind string, flags []string, documents bool, change func(state *value.Object, do func(tool string, pairs ...any))) setup {
	return func(t *testing.T, home *testkit.Home) (func(string) error, string) {
		actual, model := home.Demo(kind, kind, flags...), testkit.NewConnector(t, kind, flags...)
		if home.Set(kind, "mode", "auto"); documents {
			home.OK("compile", kind, "--enable")
		}
		change(model.State(), func(tool string, pairs ...any) {
			_, err := model.Server.Call(t.Context(), tool, value.Of(pairs...))
			testkit.Must(t, err)
		})
		return func(string) error { return differ(plain(actual.State()), plain(model.State())) }, ""
	}
}

// eachTicket is demoState for 15 tickets, with a change for each.
func eachTicket(change func(ticket *value.Object, do func(tool string, pairs ...any))) setup {
	return demoState("tickets", []string{"--size", "15", "--page", "6", "--with", "comments"}, false, func(state *value.Object, do func(string, ...any)) {
		for _, ticket := range objects(state, "tickets") {
			change(ticket, do)
		}
	})
}

// graph sets up the memory server on graphBefore. It must end with these replacements made, in any order of its lines.
func graph(oldNew ...string) setup {
	return func(t *testing.T, home *testkit.Home) (func(string) error, string) {
		memory, file := memoryServer(t)
		home.Set("memory", "command", memory.command, "env", memory.env, "mode", "auto")
		sorted := func(text string) string {
			lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !strings.HasPrefix(line, `{"type":"`) })
			return strings.Join(slices.Sorted(slices.Values(lines)), "\n")
		}
		return func(string) error {
			data, _ := os.ReadFile(file)
			return differ(sorted(string(data)), sorted(strings.NewReplacer(oldNew...).Replace(graphBefore+"\nEND")))
		}, ""
	}
}

func entity(name, kind string, observations ...string) string {
	return value.Of("type", "entity", "name", name, "entityType", kind, "observations", append([]string{}, observations...)).String() + "\n"
}

func relation(from, kind, to string) string {
	return value.Of("type", "relation", "from", from, "to", to, "relationType", kind).String() + "\n"
}

// files sets up the filesystem server on a folder. after holds the files that change; "" removes one.
func files(before, after map[string]string) setup {
	return func(t *testing.T, home *testkit.Home) (func(string) error, string) {
		dir, want := t.TempDir(), map[string]string{}
		for name, text := range before {
			testkit.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
			want[name] = strings.TrimSpace(text)
		}
		for name, text := range after {
			if want[name] = text; text == "" {
				delete(want, name)
			}
		}
		home.Set("files", "command", testkit.NodeBin(t, "mcp-server-filesystem"), "args", []string{dir}, "mode", "auto")
		return func(string) error {
			got := map[string]string{}
			_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
				if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
					got[name] = strings.TrimSpace(string(data))
				}
				return nil
			})
			return differ(fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
		}, dir
	}
}

// issues sets up Gitea with the labels bug and triage, and four issues. want is each issue at the end.
func issues(want ...string) setup {
	return func(t *testing.T, home *testkit.Home) (func(string) error, string) {
		forge := home.Gitea("gitea")
		home.Set("gitea", "mode", "auto")
		bug := forge.REST(http.MethodPost, "/labels", value.Of("name", "bug", "color", "#ee0701")).(*value.Object).Get("id")
		forge.REST(http.MethodPost, "/labels", value.Of("name", "triage", "color", "#cccccc"))
		for i, title := range []string{"Crash on save", "Add dark mode", "Crash on export", "Old idea"} {
			forge.REST(http.MethodPost, "/issues", value.Of("title", title, "labels", [][]any{{bug}, {}}[i%2]))
		}
		forge.REST(http.MethodPatch, "/issues/4", value.Of("state", "closed"))
		return func(string) error {
			got := make([]string, len(want))
			for i := range want {
				got[i] = forge.Issue(i + 1)
			}
			return differ(strings.Join(got, "\n"), strings.Join(want, "\n"))
		}, ""
	}
}

// site sets up a browser, and a contacts site that must end with these rows.
func site(rows ...string) setup {
	return func(t *testing.T, home *testkit.Home) (func(string) error, string) {
		command, flags := testkit.Playwright(t)
		home.Set("web", "command", command, "args", flags, "mode", "auto")
		contacts := &testkit.ContactsSite{}
		web := httptest.NewServer(contacts)
		t.Cleanup(web.Close)
		return func(string) error { return differ(strings.Join(contacts.Rows(), "\n"), strings.Join(rows, "\n")) }, web.URL
	}
}
