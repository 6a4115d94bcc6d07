//go:build unix

package file

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/config"
	"mcpdelta/engine/family/familytest"
	"mcpdelta/engine/family/record"
	"mcpdelta/engine/machine"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

var fileTools = []string{
	"read_file(path)", "get_file_info(path)", "list_directory(path)", "write_file(path, content)", "append_file(path, content)",
	"edit_file(path, oldText, newText)", "create_directory(path)", "move_file(source, destination)", "rename_file(path, newName)",
	"copy_file(source, destination)", "delete_file(path)", "delete_directory(path)", "print_file(path)", "batch_file_operations(operations: object[])",
}

// A server serves a folder, as file servers do: it refuses what is outside, and overwrites where a move ends.
type server struct {
	dir, home string
	// shown is what it calls its folder, for one whose files are not where its paths say.
	shown string
	// links makes a move rewrite [[name]] in every file, as a server for notes does.
	links bool
	// extension is added to a source that is not there.
	extension string
	// completes adds it to any path that is not there, also for a read.
	completes bool
	settings  config.Server
	launch    *config.Launch
	tools     *catalog.Catalog
}

var seed = map[string]string{
	"a.txt": "one\r\ntwo", "b.txt": "three\n", "menu.txt": "caf\xe9\n", "logo.png": "\x89PNG\x00\xff\x01",
	"src/main.js": "oldName()\n", "src/lib/util.js": "export {}\n", "index.md": "see [[a.txt]]\n",
}

var fileCatalog *catalog.Catalog // the first server is made before any test runs beside another

func newServer(t testing.TB) *server {
	top := machine.RealPath(t.TempDir())
	if fileCatalog == nil {
		fileCatalog = testkit.Catalog(t, fileTools...)
	}
	s := &server{dir: filepath.Join(top, "served"), home: filepath.Join(top, "home"), tools: fileCatalog}
	s.shown, s.launch = s.dir, &config.Launch{Command: "server", Args: []string{s.dir}, Dir: top}
	for name, text := range seed {
		s.put(name, text)
	}
	testkit.Must(t, errors.Join(os.Chmod(s.at("src/main.js"), 0o751), os.Mkdir(s.home, 0o700)))
	return s
}

func (s *server) at(name string) string { return filepath.Join(s.dir, name) }

// path returns a name as the server's callers give it.
func (s *server) path(name string) string { return filepath.Join(s.shown, name) }

func (s *server) put(name, text string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.at(name)), 0o755), os.WriteFile(s.at(name), []byte(text), 0o644)); err != nil {
		panic(err)
	}
}

func (s *server) resolve(given string) (string, error) {
	if rest, ok := strings.CutPrefix(given, s.shown); ok {
		given = s.dir + rest
	}
	if s.completes && !exists(given) && exists(given+s.extension) {
		given += s.extension
	}
	if path := machine.Absolute(s.dir, given); machine.Within(machine.RealPath(path), s.dir) {
		return path, nil
	}
	return "", errors.New("access denied: outside the allowed folder")
}

func (s *server) call(tool string, args *value.Object) (any, error) {
	if tool == "batch_file_operations" {
		for _, one := range args.List("operations") {
			if _, err := s.call(value.AsObject(one).Str("operation")+"_file", value.AsObject(one)); err != nil {
				return nil, err
			}
		}
		return "done", nil
	}
	path, err := s.resolve(cmp.Or(args.Str("path"), args.Str("source")))
	if err != nil {
		return nil, err
	}
	to := filepath.Join(filepath.Dir(path), args.Str("newName"))
	if args.Has("destination") {
		if to, err = s.resolve(args.Str("destination")); err != nil {
			return nil, err
		}
	}
	var old []byte
	var readErr error
	if slices.Contains([]string{"read_file", "append_file", "edit_file", "copy_file"}, tool) {
		if old, readErr = os.ReadFile(path); readErr != nil {
			return nil, readErr
		}
	}
	switch tool {
	case "read_file":
		return strings.ToValidUTF8(string(old), "\uFFFD"), nil
	case "get_file_info", "print_file":
		_, err = os.Stat(path)
	case "list_directory":
		return s.list(path)
	case "write_file", "append_file":
		err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, append(old, args.Str("content")...), 0o644))
	case "edit_file":
		err = os.WriteFile(path, bytes.ReplaceAll(old, []byte(args.Str("oldText")), []byte(args.Str("newText"))), 0o644)
	case "create_directory":
		err = os.MkdirAll(path, 0o755)
	case "copy_file":
		err = os.WriteFile(to, old, 0o644)
	case "delete_file":
		err = os.Remove(path)
	case "delete_directory":
		err = os.RemoveAll(path)
	default:
		err = s.move(path, to)
	}
	return "done", err
}

func (s *server) list(path string) (any, error) {
	entries, err := os.ReadDir(path)
	var lines []string
	for _, entry := range entries {
		lines = append(lines, map[bool]string{true: "[DIR] ", false: "[FILE] "}[entry.IsDir()]+entry.Name())
	}
	return strings.Join(lines, "\n"), err
}

func (s *server) move(from, to string) error {
	if !exists(from) {
		from += s.extension
	}
	if err := os.Rename(from, to); err != nil || !s.links {
		return err
	}
	return filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		old, _ := os.ReadFile(path)
		if now := bytes.ReplaceAll(old, []byte("[["+filepath.Base(from)+"]]"), []byte("[["+filepath.Base(to)+"]]")); !bytes.Equal(old, now) {
			return os.WriteFile(path, now, 0o644)
		}
		return err
	})
}

// holds returns every name, mode and byte under the folder.
func (s *server) holds() string {
	var all strings.Builder
	_ = filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		info, _ := entry.Info()
		target, _ := os.Readlink(path)
		var data []byte
		if info.Mode().IsRegular() && info.Size() < 1<<20 {
			data, _ = os.ReadFile(path)
		} else if info.Mode().IsRegular() {
			data = fmt.Append(nil, info.Size(), " bytes")
		}
		fmt.Fprintf(&all, "%s %v %s%q\n", strings.TrimPrefix(path, s.dir), info.Mode(), target, data)
		return err
	})
	return all.String()
}

func (s *server) service() *familytest.Service {
	return &familytest.Service{
		Families: []resource.Family{record.Family{}, Family{}}, Call: s.call, Holds: s.holds,
		Binding: resource.Binding{Catalog: s.tools, Local: s.launch, Home: s.home, Settings: func() config.Server { return s.settings }},
	}
}

func (s *server) trial(t familytest.Failer, calls ...familytest.Call) *familytest.Trial {
	return familytest.NewTrial(t, s.service(), calls)
}

func (s *server) write(name, text string) familytest.Call {
	return familytest.Do("write_file", "path", s.path(name), "content", text)
}

func (s *server) edit(name, old, now string) familytest.Call {
	return familytest.Do("edit_file", "path", s.path(name), "oldText", old, "newText", now)
}

func (s *server) mv(from, to string) familytest.Call {
	return familytest.Do("move_file", "source", s.path(from), "destination", s.path(to))
}

func (s *server) on(tool, name string) familytest.Call {
	return familytest.Do(tool, "path", s.path(name))
}

// grow makes a file too large to copy, without filling the disk.
func (s *server) grow(t testing.TB, name string, size int64) {
	s.put(name, "large")
	testkit.Must(t, os.Truncate(s.at(name), size))
}
