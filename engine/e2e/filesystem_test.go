package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A folder is served by the real npm filesystem server, as the connector fs.
type folder struct {
	*testkit.Home
	t   *testing.T
	dir string
}

func newFolder(t *testing.T, files map[string]string) *folder {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	f := &folder{Home: testkit.NewHome(t), t: t, dir: dir}
	for name, text := range files {
		f.write(name, text)
	}
	f.Work = dir // the server takes the client's roots over its arguments
	f.Set("fs", "command", testkit.NodeBin(t, "mcp-server-filesystem"), "args", []string{dir})
	return f
}

func (f *folder) write(name, text string) {
	testkit.Must(f.t, os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

// run runs a program that has the paths of those files in args.paths.
func (f *folder) run(code string, names ...string) testkit.Result {
	for i, name := range names {
		names[i] = filepath.Join(f.dir, name)
	}
	return f.Run("run", "-e", code, "--args", value.Of("paths", names).String())
}

func (f *folder) holds(want map[string]string) {
	f.t.Helper()
	entries, err := os.ReadDir(f.dir)
	testkit.Must(f.t, err)
	got := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(f.dir, entry.Name()))
		testkit.Must(f.t, err)
		got[entry.Name()] = string(data)
	}
	if !maps.Equal(got, want) {
		f.t.Fatalf("the folder holds %q, want %q", got, want)
	}
}

const signEachFile = `for (const path of args.paths) (await fs.file.get(path)).content += "signed\n";`

func TestFilesystemPutsBackAfterAFailure(t *testing.T) {
	t.Parallel()
	// The server saves through a temporary file with a longer name, so it can
	// read this one and cannot write it, whoever runs the test.
	long := "c" + strings.Repeat("x", 240)
	before := map[string]string{"a.txt": "one\n", "b.txt": "two\r\n", long: "three\n"}
	f := newFolder(t, before)

	failed := f.run(signEachFile, "a.txt", "b.txt", long)
	if failed.Code != 1 {
		t.Errorf("the exit code is %d", failed.Code)
	}
	testkit.Contains(t, failed.Stdout+failed.Stderr, "ENAMETOOLONG", "Put back: 2 object(s), read back as before", "a.txt", "b.txt")
	f.holds(before)
}

func TestFilesystemAppliesAndUndoes(t *testing.T) {
	t.Parallel()
	// Each body could be taken for something else: data, a failure, a missing file, nothing.
	before := map[string]string{
		"plain.txt":   "héllo 🌍\r\nno final newline",
		"data.json":   "{\n  \"id\": 9007199254740993,   \"content\": \"x\"\n}\n",
		"result.json": `{"success":false,"error":"not found"}`,
		"log.txt":     "Error: ENOENT: no such file or directory",
		"empty.txt":   "",
		"bom.txt":     "\uFEFF  padded  \n\n",
	}
	f, after := newFolder(t, before), map[string]string{}
	var names []string
	for name, text := range before {
		after[name], names = text+"signed\n", append(names, name)
	}

	applied := f.run(signEachFile, names...)
	testkit.Contains(t, applied.Stdout+applied.Stderr, "6 call(s)", "read back ✓")
	f.holds(after)
	id := testkit.TaskID(t, applied.Stdout)

	f.write("plain.txt", "a colleague's")
	refused := f.Run("undo", id)
	testkit.Contains(t, refused.Stdout+refused.Stderr, "plain.txt", "changed since")
	f.write("plain.txt", after["plain.txt"])
	f.holds(after)

	testkit.Contains(t, f.OK("undo", id), "read back ✓")
	f.holds(before)
}

func TestFilesystemCreateOverAFileIsUndoneAsAnUpdate(t *testing.T) {
	t.Parallel()
	f := newFolder(t, map[string]string{"old.txt": "precious"})

	applied := f.run(`for (const path of args.paths) await fs.file.create({ path, content: "new" });`, "old.txt", "new.txt")
	f.holds(map[string]string{"old.txt": "new", "new.txt": "new"})

	undone := f.Run("undo", testkit.TaskID(t, applied.Stdout))
	testkit.Contains(t, undone.Stdout, "new.txt", "no tool to delete")
	f.holds(map[string]string{"old.txt": "precious", "new.txt": "new"})
}

func TestFilesystemLeavesABinaryFileAlone(t *testing.T) {
	t.Parallel()
	before := map[string]string{"logo.bin": "\x89PNG\xff\xfe\x00"}
	f := newFolder(t, before)

	refused := f.run(signEachFile, "logo.bin")
	testkit.Contains(t, refused.Stdout+refused.Stderr, "not plain UTF-8 text")
	f.holds(before)
}
