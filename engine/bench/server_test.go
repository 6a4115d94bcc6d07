package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A server is the command of an MCP server.
type server struct {
	name    string
	command string
	args    []string
	env     *value.Object
}

// direct connects to the server itself.
func (s server) direct(tb testing.TB) *testkit.Session {
	tb.Helper()
	cmd := exec.Command(s.command, s.args...)
	cmd.Dir, cmd.Env = tb.TempDir(), os.Environ()
	for name, v := range s.env.All() {
		cmd.Env = append(cmd.Env, name+"="+value.Text(v))
	}
	return testkit.Dial(tb, cmd)
}

// quiet returns the server without the lines that it logs among its messages, which AI apps skip and the Go client does not.
func (s server) quiet() server {
	s.command, s.args = "sh", append([]string{"-c", `"$0" "$@" | grep --line-buffered '^{'`, s.command}, s.args...)
	return s
}

// home returns a home whose one connector is the server, with its tools known, as after mcpdelta add.
func (s server) home(tb testing.TB, settings ...any) *testkit.Home {
	tb.Helper()
	home := testkit.NewHome(tb)
	home.Set(s.name, append([]any{"command", s.command, "args", s.args, "env", s.env.Copy(), "mode", "auto"}, settings...)...)
	home.OK("api", s.name)
	return home
}

func serverOf(name string, entry *value.Object) server {
	s := server{name: name, command: entry.Str("command"), env: entry.Obj("env")}
	for _, arg := range entry.List("args") {
		s.args = append(s.args, value.Text(arg))
	}
	return s
}

func memoryServer(tb testing.TB) (server, string) {
	file := filepath.Join(tb.TempDir(), "memory.jsonl")
	testkit.Must(tb, os.WriteFile(file, []byte(entity("Ana", "person", "Backend engineer", "Lives in Lyon since 2019")), 0o600))
	return server{name: "memory", command: testkit.NodeBin(tb, "mcp-server-memory"), env: value.Of("MEMORY_FILE_PATH", file)}, file
}

// peer starts @utcp/code-mode in front of some servers, or returns nil if .ci/bench has not installed it.
func peer(tb testing.TB, servers ...server) *testkit.Session {
	dir := os.Getenv("MCPDELTA_PEER")
	if dir == "" {
		return nil
	}
	inner := value.Of()
	for _, s := range servers {
		inner.Set(s.name, value.Of("command", s.command, "args", append([]string{}, s.args...), "env", s.env.Copy()))
	}
	args := []string{"--no-node-snapshot", filepath.Join(dir, "server.mjs"), inner.String()}
	return server{command: filepath.Join(dir, "node", "bin", "node"), args: args}.direct(tb)
}
