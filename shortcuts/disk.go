package shortcuts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpdelta/engine/config"
	"mcpdelta/engine/machine"
)

// projectFolder is where a project keeps its shortcuts.
var projectFolder = filepath.Join(".delta", "shortcuts")

// maxFile leaves room for the longest program in UTF-16, and its header.
const maxFile = 3 << 20

// projectFolders returns the shortcut folders from each of dirs upward, nearest
// first.
func projectFolders(dirs []string, userHome string) (folders []string) {
	for _, dir := range ProjectDirs(dirs, userHome) {
		folder := filepath.Join(dir, projectFolder)
		if info, err := os.Stat(folder); err == nil && info.IsDir() && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// ProjectDirs returns each of dirs and the folders above it. It stops short of the user's
// home folder and those above that, where a shortcut would reach every project.
func ProjectDirs(dirs []string, userHome string) (found []string) {
	var fence []fs.FileInfo
	for _, dir := range upward(userHome) {
		if info, err := os.Stat(dir); err == nil {
			fence = append(fence, info)
		}
	}
	for _, start := range dirs {
		for _, dir := range upward(start) {
			info, err := os.Stat(dir)
			if err == nil && slices.ContainsFunc(fence, func(f fs.FileInfo) bool { return os.SameFile(f, info) }) {
				break
			}
			found = append(found, dir)
		}
	}
	return found
}

// upward returns a folder and those above it, the root aside.
func upward(dir string) (dirs []string) {
	if dir == "" {
		return nil
	}
	for dir = machine.RealPath(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

func inProjectFolder(file string) bool {
	return strings.HasSuffix(filepath.Dir(file), string(filepath.Separator)+projectFolder)
}

// shortcutFiles lists a folder's .js files, by name. Dot-files are editors' and systems' own.
func shortcutFiles(folder string) (files []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && strings.EqualFold(filepath.Ext(name), ".js") {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files, err
}

var errGone = errors.New("there is no such file")

// readText returns a file's normalized text. It opens only a regular file,
// since a repository can hold a link to a pipe or a device.
func readText(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", errGone
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("this is not a regular file")
	case info.Size() > maxFile:
		return "", fmt.Errorf("the file is larger than %d MiB", maxFile>>20)
	}
	data, err := os.ReadFile(path)
	return normalize(data), err
}

// readFile reads and parses a file.
func readFile(path string) (*Shortcut, *FileError) {
	text, err := readText(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return parseFile(path, text)
}

func unreadable(path string, err error) *FileError {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err // without the path, which the message starts with
	}
	return &FileError{File: path, What: err.Error()}
}

// writeFile puts text in a file that is absent or holds one of the known texts,
// so that nothing is overwritten unseen.
func writeFile(path, text string, known ...string) error {
	if info, err := os.Lstat(path); err == nil {
		now, err := readText(path)
		if err == nil && now == text {
			return nil
		}
		if err != nil || !info.Mode().IsRegular() || !slices.Contains(known, now) {
			return fmt.Errorf("%s holds something else, and was left as it is; move it away first", path)
		}
	}
	return config.WriteFile(path, []byte(text))
}
