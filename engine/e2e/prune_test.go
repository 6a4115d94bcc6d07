package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"mcpdelta/engine/testkit"
)

func init() {
	// [!] homeholds TEXT looks in every file of the home, and in every object of its history.
	scriptCommands["homeholds"] = func(s *script, neg bool, args []string) {
		objects, err := exec.Command(testkit.Program(s.t, "git"), "-C", s.Getenv("HISTORY"), "cat-file", "--batch-all-objects", "--batch").Output()
		s.Check(err)
		found := bytes.Contains(objects, []byte(args[0]))
		s.Check(filepath.WalkDir(s.home.Dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := os.ReadFile(path)
			if bytes.Contains(content, []byte(args[0])) {
				s.Logf("%s holds it", path)
				found = true
			}
			return err
		}))
		s.expect(neg, !found)
	}
}
