package apps

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// repositoryOf returns the top of the git work tree that holds dir, and its git
// folder. Both are "" outside one.
func repositoryOf(dir string) (top, gitDir string) {
	for top = dir; ; top = filepath.Dir(top) {
		gitDir = filepath.Join(top, ".git")
		if _, err := os.Stat(gitDir); err == nil {
			break
		}
		if top == filepath.Dir(top) {
			return "", ""
		}
	}
	// In a linked work tree or a submodule, .git is a file that names the folder.
	if link, err := os.ReadFile(gitDir); err == nil {
		if gitDir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")); !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(top, gitDir)
		}
	}
	return top, gitDir
}

// tracked reports whether git tracks a file, or may. It reads the index itself:
// git need not be installed, and would run what the repository's config names.
func tracked(path string) bool {
	top, gitDir := repositoryOf(filepath.Dir(path))
	if top == "" {
		return false
	}
	f, err := os.Open(filepath.Join(gitDir, "index"))
	if errors.Is(err, fs.ErrNotExist) {
		_, err := os.Stat(filepath.Join(gitDir, "HEAD"))
		return err != nil // a new repository has a HEAD and no index
	}
	if err != nil {
		return true
	}
	defer func() { _ = f.Close() }()
	var files index.Index
	name, err := filepath.Rel(top, path)
	if err != nil || index.NewDecoder(f).Decode(&files) != nil {
		return true
	}
	return slices.ContainsFunc(files.Entries, func(e *index.Entry) bool {
		return strings.EqualFold(e.Name, filepath.ToSlash(name))
	})
}
