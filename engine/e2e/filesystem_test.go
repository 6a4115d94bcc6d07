package e2e

import (
	"fmt"
	"io/fs"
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
	testkit.Must(f.t, os.MkdirAll(filepath.Dir(filepath.Join(f.dir, name)), 0o700))
	testkit.Must(f.t, os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

// run runs a program that has the paths of those files in args.paths.
func (f *folder) run(code string, names ...string) testkit.Result {
	for i, name := range names {
		names[i] = filepath.Join(f.dir, name)
	}
	return f.Run("run", "-e", code, "--args", value.Of("paths", names).String())
}

// holds fails unless those are all the files under the folder.
func (f *folder) holds(want map[string]string) {
	f.t.Helper()
	got := map[string]string{}
	testkit.Must(f.t, fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(f.dir, name))
		got[name] = string(data)
		return err
	}))
	if !maps.Equal(got, want) {
		f.t.Fatalf("the folder holds %+q, want %+q", got, want)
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

	testkit.Contains(t, f.OK("undo", "--yes", "--strict", testkit.TaskID(t, applied.Stdout)), "1 creation(s) deleted")
	f.holds(map[string]string{"old.txt": "precious"})
}

func TestFilesystemLeavesABinaryFileAlone(t *testing.T) {
	t.Parallel()
	before := map[string]string{"logo.bin": "\x89PNG\xff\xfe\x00", "menu.txt": "caf\xe9 noir\n"}
	f := newFolder(t, before)

	refused := f.run(signEachFile, "logo.bin")
	testkit.Contains(t, refused.Stdout+refused.Stderr, "not plain UTF-8 text")
	f.holds(before)

	copied := f.run(`const [path] = args.paths;
await fs.write_file({ path: path + ".copy", content: (await fs.read_text_file({ path })).content });`, "logo.bin")
	testkit.Contains(t, copied.Stderr, "« content » of the answer of read_text_file, which was read escaped or converted")
	f.holds(before)

	edited := f.run(`await fs.edit_file({ path: args.paths[0], edits: [{ oldText: "noir", newText: "au lait" }] })`, "menu.txt")
	testkit.Contains(t, edited.Stdout, "edit_file also replaced the characters of", "menu.txt that are not UTF-8")
	f.OK("undo", testkit.TaskID(t, edited.Stdout))
	f.holds(before)
}

var project = map[string]string{
	"src/a.js": "import { oldName } from './lib';\n// the same\noldName(1);\n", "src/lib.js": "export function oldName() {}\r\n",
	"menu.txt": "caf\xe9\n", "logo.png": "\x89PNG\x00\xff", ".env": "API_TOKEN=a-very-secret-value-1234\n", "diary.txt": "for nobody's eyes",
}

const reorganise = `const at = name => args.paths[0] + "/" + name;
for (const { path } of await fs.file.all({ path: at("src") })) await fs.edit_file({ path, edits: [{ oldText: "oldName", newText: "newName" }] });
await fs.move_file({ source: at("src"), destination: at("lib") });
await fs.create_directory({ path: at("art/2027") });
await fs.move_file({ source: at("logo.png"), destination: at("art/2027/logo.png") });
await fs.write_file({ path: at("menu.txt"), content: "tea" });
await fs.write_file({ path: at(".env"), content: "" });
await fs.write_file({ path: at("diary.txt"), content: "for nobody's " + "eyes".toUpperCase().toLowerCase() });`

func TestFilesystemUndoesEditsAndMovesByteForByte(t *testing.T) {
	t.Parallel()
	f := newFolder(t, project)
	after := map[string]string{
		"lib/a.js": "import { newName } from './lib';\n// the same\noldName(1);\n", "lib/lib.js": "export function newName() {}\n",
		"menu.txt": "tea", "art/2027/logo.png": project["logo.png"], ".env": "", "diary.txt": project["diary.txt"],
	}

	applied := f.run(reorganise, ".") // nobody is there to ask, so it asked nothing
	testkit.Contains(t, applied.Stdout+applied.Stderr, "read back ✓", "Undo: ")
	f.holds(after)
	id := testkit.TaskID(t, applied.Stdout)

	undo := testkit.TaskIDs(f.OK("undo", "--yes", "--strict", id))
	f.holds(project)
	if _, err := os.Stat(filepath.Join(f.dir, "art")); err == nil {
		t.Error("the folder that the task made is still there")
	}
	f.OK("undo", "--yes", "--strict", undo[len(undo)-1])
	f.holds(after)

	if all := f.History("cat-file", "--batch-all-objects", "--batch"); strings.Contains(all, "a-very-secret") {
		t.Error("a secret from a file is in git")
	}
	if held, _ := os.ReadDir(filepath.Join(f.Dir, "held")); len(held) > 0 {
		t.Errorf("copies are left: %v", held)
	}
}

func TestFilesystemHistoryShowsLines(t *testing.T) {
	t.Parallel()
	f := newFolder(t, project)
	id := testkit.TaskID(t, f.run(`await fs.edit_file({ path: args.paths[0], edits: [{ oldText: "(1)", newText: "(2)" }] })`, "src/a.js").Stdout)
	testkit.Contains(t, f.OK("show", id), "\n  // the same\n- oldName(1);\n+ oldName(2);")
	testkit.Contains(t, f.History("show", id), "\n // the same\n-oldName(1);\n+oldName(2);\n")
	testkit.Contains(t, f.OK("journal", "--object", "a.js"), id)
}

func TestFilesystemIsPutBackAfterAKill(t *testing.T) {
	t.Parallel()
	f := newFolder(t, project)
	tickets := f.Tickets()
	crashAtWrite(t, f.Home, tickets.Folder, 1, "--args", value.Of("paths", []string{f.dir}).String(), "-e", reorganise+`await tickets.update_ticket({ id: "T-1", title: "x" })`)
	testkit.Contains(t, f.OK("recover"), "Put back")
	f.holds(project)
}

func TestFilesystemStopsAnEditBuiltOnATextThatACallChanges(t *testing.T) {
	t.Parallel()
	f := newFolder(t, project)
	failed := f.run(`const [path] = args.paths, file = await fs.file.get(path);
await fs.edit_file({ path, edits: [{ oldText: "(1)", newText: "(2)" }] });
file.content += "// end\n";`, "src/a.js")
	testkit.Contains(t, failed.Stdout+failed.Stderr, "changed while the task was running", "Put back")
	f.holds(project)
}

func TestFilesystemStopsAReadOfAFileThatAWaitingWriteChanges(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	f := newFolder(t, project)
	const (
		edit     = `await fs.edit_file({ path, edits: [{ oldText: "(1)", newText: "(2)" }] });`
		addToEnd = `await fs.write_file({ path, content: (await fs.read_text_file({ path })).content + "// end\n" });`
	)
	for _, code := range []string{
		edit + addToEnd,
		edit + `(await fs.file.get(path)).content += "// end\n";`,
		`(await fs.file.get(path)).content += "// more\n";` + addToEnd,
		`await fs.move_file({ source: dir, destination: dir + "2" }); return await fs.read_multiple_files({ paths: [dir + "2/a.js"] });`,
	} {
		failed := f.run("const [path, dir] = args.paths;\n"+code, "src/a.js", "src")
		testkit.Contains(t, failed.Stderr, "a write that has not run yet changes", "world.commit()", "(line 2)", "Nothing changed")
		f.holds(project)
	}

	done := f.run(`const [path, dir] = args.paths;
await fs.create_directory({ path: dir });
await fs.list_directory({ path: dir });
await fs.edit_file({ path, dryRun: true, edits: [{ oldText: "(1)", newText: "(3)" }] });
await fs.read_text_file({ path });`+edit+"await world.commit();"+addToEnd, "src/a.js", "src")
	want := maps.Clone(project)
	want["src/a.js"] = strings.Replace(want["src/a.js"], "(1)", "(2)", 1) + "// end\n"
	testkit.Contains(t, done.Stdout, "read back ✓")
	f.holds(want)
}

func TestFilesystemCreatesAFileWhereItMovedOneAway(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	before := map[string]string{"log.txt": "old\n"}
	f := newFolder(t, before)
	for _, content := range []string{"new\n", "old\n"} {
		rotate := `const [path, kept] = args.paths;
await fs.move_file({ source: path, destination: kept });
await fs.file.create({ path, content: ` + value.Literal(content) + ` });`
		done := f.run(rotate, "log.txt", "log.1")
		f.holds(map[string]string{"log.txt": content, "log.1": "old\n"})
		f.OK("undo", testkit.TaskID(t, done.Stdout), "--yes", "--strict")
		f.holds(before)

		failed := f.run(rotate+`await fs.edit_file({ path, edits: [{ oldText: "none", newText: "" }] });`, "log.txt", "log.1")
		testkit.Contains(t, failed.Stderr, "at call 3 of 3", "✓ Put back")
		f.holds(before)
	}
}

func TestFilesystemListsPastAnEmptyFolder(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	f := newFolder(t, map[string]string{"top/z/a.txt": "a"})
	testkit.Must(t, os.Mkdir(filepath.Join(f.dir, "top", "empty"), 0o700))
	listed := f.run(`return (await fs.file.all({ path: args.paths[0] })).map((file) => file.path.slice(args.paths[0].length))`, "top")
	testkit.Contains(t, listed.Stdout+listed.Stderr, `["/z/a.txt"]`)
}

func TestChangingManyFilesReadsEachAtMostThreeTimes(t *testing.T) {
	t.Parallel()
	before, after := map[string]string{}, map[string]string{}
	for i := range 30 {
		name := fmt.Sprintf("%d.md", i)
		before[name], after[name] = name, name+"!"
	}
	f, heard := newFolder(t, before), filepath.Join(t.TempDir(), "heard")
	f.Set("fs", "command", testkit.Program(t, "sh"), "args", []string{"-c", `tee -a "$0" | "$1" "$2"`, heard, testkit.NodeBin(t, "mcp-server-filesystem"), f.dir})
	result := f.run(`for (const { path } of await fs.file.all({ path: args.paths[0] })) (await fs.file.get(path)).content += "!"`, ".")
	testkit.Contains(t, result.Stdout, "30 object(s) · read back ✓")
	f.holds(after)
	calls, err := os.ReadFile(heard)
	if reads := strings.Count(string(calls), `"read_text_file"`); err != nil || reads < 30 || reads > 3*30 {
		t.Errorf("%d reads: %v", reads, err)
	}
}

// This server moves what a link leads to, and leaves the link.
func TestFilesystemLosesNothingThroughALink(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	f := newFolder(t, map[string]string{"real.txt": "only copy", "other.txt": "other"})
	if os.Symlink("real.txt", filepath.Join(f.dir, "link.txt")) != nil {
		t.Skip("no links here")
	}
	before := map[string]string{"real.txt": "only copy", "link.txt": "only copy", "other.txt": "other"}
	const move = `await fs.move_file({ source: "link.txt", destination: "moved.txt" });`
	f.OK("undo", testkit.TaskID(t, f.OK("run", "-e", move)), "--yes", "--strict")
	f.holds(before)

	for code, said := range map[string]string{
		move + `await fs.edit_file({ path: "other.txt", edits: [{ oldText: "none", newText: "" }] });`:              "✓ Put back",
		`(await fs.file.get("link.txt")).content += "1"; (await fs.file.get(args.paths[0])).content += "2";`:        "under another name",
		`await fs.write_file({ path: "link.txt", content: "" }); await fs.read_text_file({ path: args.paths[0] });`: "a write that has not run yet",
	} {
		testkit.Contains(t, f.run(code, "real.txt").Stderr, said)
		f.holds(before)
	}
}

// A name made on macOS has its accents apart from their letters. This server finds it by either spelling.
func TestFilesystemUndoesAChangeToANameSpelledAnotherWay(t *testing.T) {
	testkit.Heavy(t)
	t.Parallel()
	before := map[string]string{"e\u0301te\u0301/cafe\u0301.txt": "only copy"}
	f := newFolder(t, before)
	for _, code := range []string{
		`await fs.move_file({ source: "été/café.txt", destination: "tea.txt" })`,
		`await fs.write_file({ path: "été/café.txt", content: "new" })`,
		`(await fs.file.get("été/café.txt")).content += "!"`,
		`await fs.file.create({ path: "été/thé.txt", content: "new" })`,
	} {
		f.OK("undo", testkit.TaskID(t, f.OK("run", "-e", code)), "--yes", "--strict")
		f.holds(before)
	}
}
