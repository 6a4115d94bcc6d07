package bench

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// An office is six real servers, all connected at once, and the services behind them.
// Its methods go past the servers.
type office struct {
	tb      testing.TB
	home    *testkit.Home // as after mcpdelta add; it runs no task
	servers []server

	root, repo, graph, site string
	db                      *testkit.Database
	forge                   *testkit.Forge
	contacts                atomic.Pointer[testkit.ContactsSite]

	start state
}

func newOffice(tb testing.TB) *office {
	tb.Helper()
	home := testkit.NewHome(tb)
	// A short path, as a user's is: a test's own folder would cost tokens wherever it is named.
	root, err := os.MkdirTemp("", "acme") //nolint:usetesting // see above
	testkit.Must(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err = filepath.EvalSymlinks(root)
	testkit.Must(tb, err)
	o := &office{tb: tb, home: home, root: root, repo: filepath.Join(root, "app"), db: testkit.SQLite(tb)}

	home.Env = append(home.Env, "GIT_AUTHOR_DATE=2026-11-02T10:00:00Z", "GIT_COMMITTER_DATE=2026-11-02T10:00:00Z") // the same commits each time

	routes := http.NewServeMux()
	routes.HandleFunc("/catalogue", catalogue)
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { o.contacts.Load().ServeHTTP(w, r) })
	site := httptest.NewServer(routes)
	tb.Cleanup(site.Close)
	o.site = site.URL

	browser, flags := testkit.Playwright(tb)
	home.Set("files", "command", testkit.NodeBin(tb, "mcp-server-filesystem"), "args", []string{root})
	home.SQLServer("db", o.db)
	home.GitServer("git", root)
	o.graph = home.Memory("memory")
	o.forge = home.Gitea("gitea")
	home.Set("web", "command", browser, "args", append(flags, "--timeout-action", "60000")) // enough for a loaded machine
	for name, entry := range object(o.read(filepath.Join(home.Dir, "config.json"))).Obj("mcpServers").All() {
		o.servers = append(o.servers, serverOf(name, entry.(*value.Object)))
		home.Set(name, "mode", "auto")
	}
	o.reset()
	o.start = o.state()
	home.OK("api")
	return o
}

// spell puts the office's own places in a text.
func (o *office) spell(text string) string {
	return strings.NewReplacer("$ROOT", o.root, "$SITE", o.site).Replace(text)
}

// newHome returns a copy of the home, which has learned nothing from any task.
func (o *office) newHome(tb testing.TB) *testkit.Home {
	home := testkit.NewHome(tb)
	testkit.Must(tb, os.CopyFS(home.Dir, os.DirFS(o.home.Dir)))
	return home
}

func (o *office) read(path string) string {
	data, err := os.ReadFile(path)
	testkit.Must(o.tb, err)
	return string(data)
}

func (o *office) path(name string) string { return filepath.Join(o.root, name) }

func (o *office) write(name, text string) {
	testkit.Must(o.tb, os.MkdirAll(filepath.Dir(o.path(name)), 0o755))
	testkit.Must(o.tb, os.WriteFile(o.path(name), []byte(text), 0o644))
}

func (o *office) move(from, to string) {
	o.write(to, o.read(o.path(from)))
	testkit.Must(o.tb, os.Remove(o.path(from)))
}

// replace changes the files that match a pattern.
func (o *office) replace(pattern string, oldNew ...string) {
	for _, name := range o.glob(pattern) {
		o.write(name, strings.NewReplacer(oldNew...).Replace(o.read(o.path(name))))
	}
}

func (o *office) glob(pattern string) []string {
	names, err := fs.Glob(os.DirFS(o.root), pattern)
	testkit.Must(o.tb, err)
	return names
}

func (o *office) git(args ...string) string {
	return o.home.Git(append([]string{"-C", o.repo}, args...)...)
}

// remember changes each line of the memory server's file, and adds some. Each line ends with its line break.
func (o *office) remember(change func(line string) string, more ...string) {
	var graph strings.Builder
	for line := range strings.Lines(o.read(o.graph)) {
		graph.WriteString(change(line))
	}
	testkit.Must(o.tb, os.WriteFile(o.graph, []byte(graph.String()+strings.Join(more, "")), 0o600))
}

func (o *office) rest(method, path string, pairs ...any) any {
	return o.forge.REST(method, path, value.Of(pairs...))
}

func (o *office) onIssue(method string, number int, path string, pairs ...any) {
	o.rest(method, fmt.Sprintf("/issues/%d%s", number, path), pairs...)
}

func (o *office) newIssue(title, body, label string) int {
	number := integer(o.rest(http.MethodPost, "/issues", "title", title, "body", body).(*value.Object).Get("number"))
	if label != "" {
		o.onIssue(http.MethodPost, number, "/labels", "labels", []string{label})
	}
	return number
}

// reset puts back each service that does not hold what it did at the start.
func (o *office) reset() {
	now := state{}
	if o.start != nil {
		now = o.state()
	}
	changed := func(service string) bool { return o.start == nil || now[service] != o.start[service] }
	if changed("files") || changed("git") {
		o.fillFolder()
	}
	if changed("db") {
		o.db.Reset(shopSQL())
	}
	if changed("gitea") {
		o.fillForge()
	}
	testkit.Must(o.tb, os.WriteFile(o.graph, []byte(officeGraph()), 0o600))
	o.contacts.Store(&testkit.ContactsSite{})
}

// fillFolder leaves the repository on main, with one edit and one new file that are not committed.
func (o *office) fillFolder() {
	for _, name := range o.glob("*") {
		testkit.Must(o.tb, os.RemoveAll(o.path(name)))
	}
	for name, text := range officeFiles() {
		o.write(name, text)
	}
	o.write("app/README.md", "# Shop\n\nVersion 1.4.0\n")
	o.write("app/CHANGELOG.md", "# Changelog\n\n## 1.4.0\n\n- Faster search (#0)\n")
	o.git("init", "-q", "-b", "main")
	o.git("config", "user.name", "Ana")
	o.git("config", "user.email", "ana@acme.test")
	commit := func(part, subject string) {
		o.write("app/src/"+part+".js", "export const "+part+" = () => {};\n")
		o.git("add", ".")
		o.git("commit", "-q", "-m", subject, "--author", pick(people, len(part))+" <dev@acme.test>")
	}
	for _, part := range strings.Fields("cart search login invoice profile basket") {
		commit(part, "Add the "+part+" page")
		o.git("branch", "feature/"+part)
	}
	o.git("tag", "v1.4.0")
	for _, part := range []string{"wishlist", "coupons"} {
		o.git("checkout", "-q", "-b", "feature/"+part, "main")
		commit(part, "Start on "+part)
	}
	o.git("checkout", "-q", "main")
	commit("rounding", "Round totals to the cent")
	o.write("app/src/cart.js", "export const cart = () => [];\n")
	o.write("app/src/tax.js", "export const tax = 0.2;\n")
}

func (o *office) fillForge() {
	o.forge.Empty()
	for _, name := range forgeLabels {
		o.rest(http.MethodPost, "/labels", "name", name, "color", "#cccccc")
	}
	for _, i := range officeIssues() {
		if number := o.newIssue(i.title, i.body, i.label); i.closed {
			o.onIssue(http.MethodPatch, number, "", "state", "closed")
		}
	}
}

// A state is what each service holds, as lines, without clocks and the ids that a service draws.
type state map[string]string

func (o *office) state() state {
	return state{
		"files":  o.folderState(),
		"git":    o.git("for-each-ref", "--format=%(HEAD) %(refname) %(tree) %(subject) %(*tree)") + o.git("log", "--format=%s") + o.git("status", "--porcelain"),
		"db":     o.db.Dump(),
		"memory": o.graphState(),
		"gitea":  o.forgeState(),
		"web":    strings.Join(o.contacts.Load().Rows(), "\n"),
	}
}

func sortedLines(text string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(strings.TrimSpace(text), "\n")), "\n")
}

func (o *office) folderState() string {
	var lines []string
	testkit.Must(o.tb, fs.WalkDir(os.DirFS(o.root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir():
			lines = append(lines, name+"/")
		default:
			lines = append(lines, fmt.Sprintf("%s %q", name, o.read(o.path(name))))
		}
		return nil
	}))
	return strings.Join(lines, "\n")
}

// graphState takes an entity's observations as a set: the server has no tool that orders them.
func (o *office) graphState() string {
	var all []string
	for _, line := range lines(o.read(o.graph)) {
		item := object(line)
		for _, observation := range item.List("observations") {
			all = append(all, item.Str("name")+": "+value.Text(observation))
		}
		item.Delete("observations")
		all = append(all, item.String())
	}
	return sortedLines(strings.Join(all, "\n"))
}

func (o *office) forgeState() string {
	var lines []string
	for _, i := range items(o.rest(http.MethodGet, "/issues?state=all&limit=50")) {
		lines = append(lines, fmt.Sprintf("#%v %s %q %q %q %q %q", i.Get("number"), i.Str("state"), i.Str("title"), i.Str("body"),
			column(i.Get("labels"), "name"), column(i.Get("assignees"), "login"), i.Obj("milestone").Str("title")))
	}
	for _, c := range items(o.rest(http.MethodGet, "/issues/comments?limit=50")) {
		lines = append(lines, fmt.Sprintf("#%s comment %q", filepath.Base(c.Str("issue_url")), c.Str("body")))
	}
	for _, label := range items(o.rest(http.MethodGet, "/labels")) {
		lines = append(lines, "label "+label.Str("name")+" "+label.Str("color"))
	}
	for _, milestone := range items(o.rest(http.MethodGet, "/milestones?state=all")) {
		lines = append(lines, "milestone "+milestone.Str("title")+" "+milestone.Str("state"))
	}
	return sortedLines(strings.Join(lines, "\n"))
}

// stateAfter returns what the services hold after a change, and takes it back. A nil change is none.
func (o *office) stateAfter(change func(o *office)) state {
	if change == nil {
		return o.start
	}
	defer o.reset()
	change(o)
	after := o.state()
	if maps.Equal(after, o.start) {
		o.tb.Fatal("the task's end state is its first")
	}
	return after
}

// differ names the first line in which two states differ, or returns nil.
func differ(got, want state) error {
	for _, service := range slices.Sorted(maps.Keys(want)) {
		held, wanted := strings.Split(got[service]+"\n(no more)", "\n"), strings.Split(want[service]+"\n(no more)", "\n")
		for i := range min(len(held), len(wanted)) {
			if held[i] != wanted[i] {
				return fmt.Errorf("%s holds\n  %s\nwhere it should hold\n  %s", service, held[i], wanted[i])
			}
		}
	}
	return nil
}
