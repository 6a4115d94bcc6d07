package testkit

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

// The repository that a Forge starts with.
const (
	GiteaOwner = "acme"
	GiteaRepo  = "shop"
)

const giteaConfig = `RUN_MODE = prod
WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`

// A Forge is a real Gitea of one test's own, on loopback. Its methods use the
// REST API, so they show what Gitea holds whatever the MCP server has cached.
type Forge struct {
	URL, Token string

	t           testing.TB
	binary, dir string
}

// Gitea starts a Forge with the empty repository GiteaOwner/GiteaRepo, and adds
// the real npm gitea-mcp in front of it, under name. The test is a Heavy one.
func (h *Home) Gitea(name string) *Forge {
	t := h.t
	t.Helper()
	f := &Forge{t: t, binary: Gitea(t)}
	server := NodeBin(t, "gitea-mcp")
	f.install()
	f.run("migrate")
	f.run("admin", "user", "create", "--username", GiteaOwner, "--email", "owner@example.test", "--random-password", "--must-change-password=false")
	printed := strings.Fields(f.run("admin", "user", "generate-access-token", "--username", GiteaOwner, "--scopes", "all", "--raw"))
	f.Token = printed[len(printed)-1]
	f.serve()
	f.request(http.MethodPost, "/user/repos", value.Of("name", GiteaRepo))
	h.Set(name, "command", server, "env", value.Of("GITEA_HOST", f.URL, "GITEA_ACCESS_TOKEN", f.Token))
	return f
}

func (f *Forge) install() {
	// Not the test's own temporary folder, which no other user may enter.
	dir, err := os.MkdirTemp("", "mcpdelta-gitea-") //nolint:usetesting // see above
	Must(f.t, err)
	f.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := new(net.ListenConfig).Listen(f.t.Context(), "tcp", "127.0.0.1:0")
	Must(f.t, err)
	port := listener.Addr().(*net.TCPAddr).Port
	Must(f.t, listener.Close())
	f.dir, f.URL = dir, fmt.Sprintf("http://127.0.0.1:%d", port)
	config := filepath.Join(dir, "app.ini")
	Must(f.t, os.WriteFile(config, fmt.Appendf(nil, giteaConfig, filepath.ToSlash(dir), port), 0o600))
	Must(f.t, giveAway(dir, config))
}

func (f *Forge) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.t.Context(), f.binary, append([]string{"--config", filepath.Join(f.dir, "app.ini")}, args...)...)
	cmd.Dir = f.dir
	cmd.Env = append(os.Environ(), "HOME="+f.dir, "GITEA_WORK_DIR="+f.dir)
	unprivileged(cmd)
	return cmd
}

func (f *Forge) run(args ...string) string {
	f.t.Helper()
	out, err := f.command(args...).CombinedOutput()
	if err != nil {
		f.t.Fatalf("gitea %s: %v\n%s", args[0], err, out)
	}
	return string(out)
}

func (f *Forge) serve() {
	var log bytes.Buffer
	cmd := f.command("web")
	cmd.Stdout, cmd.Stderr = &log, &log
	Must(f.t, cmd.Start())
	f.t.Cleanup(func() {
		_ = cmd.Wait() // the end of the test's context has killed it
		if f.t.Failed() {
			f.t.Logf("gitea's log:\n%s", &log)
		}
	})
	Eventually(f.t, "Gitea to answer", func() bool {
		_, err := f.try(http.MethodGet, "/version", nil)
		return err == nil
	})
}

// Empty replaces the repository with a new one of the same name.
func (f *Forge) Empty() {
	f.t.Helper()
	f.REST(http.MethodDelete, "", nil)
	f.request(http.MethodPost, "/user/repos", value.Of("name", GiteaRepo))
}

// REST calls the API at a path under the repository, such as /issues/1, and
// returns the answer. body may be nil. The call must succeed.
func (f *Forge) REST(method, path string, body *value.Object) any {
	f.t.Helper()
	return f.request(method, "/repos/"+GiteaOwner+"/"+GiteaRepo+path, body)
}

func (f *Forge) request(method, path string, body *value.Object) any {
	f.t.Helper()
	answer, err := f.try(method, path, body)
	Must(f.t, err)
	return answer
}

func (f *Forge) try(method, path string, body *value.Object) (any, error) {
	req, err := http.NewRequestWithContext(f.t.Context(), method, f.URL+"/api/v1"+path, strings.NewReader(body.Copy().String()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "token "+f.Token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode == http.StatusNoContent {
		return value.Of(), err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, data)
	}
	return value.Parse(data)
}

// Issue returns an issue on one line, as in: open "Title" [bug] ["A comment"].
func (f *Forge) Issue(index int) string {
	f.t.Helper()
	path := fmt.Sprintf("/issues/%d", index)
	issue, _ := f.REST(http.MethodGet, path, nil).(*value.Object)
	comments, _ := f.REST(http.MethodGet, path+"/comments", nil).([]any)
	return fmt.Sprintf("%s %q %v %q", issue.Str("state"), issue.Str("title"), column(issue.List("labels"), "name"), column(comments, "body"))
}

func column(rows []any, name string) []string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		object, _ := row.(*value.Object)
		texts[i] = object.Str(name)
	}
	return texts
}
