package gitstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mcpdelta/gitstore/disk"
)

// A gitDir is the folder that holds HEAD, objects and refs.
type gitDir string

func (d gitDir) path(parts ...string) string {
	return filepath.Join(string(d), filepath.Join(parts...))
}

// install replaces a file atomically. It is durable once its folder is synced.
// The temporary file is outside objects/, where git's pruning would remove it.
func (d gitDir) install(name string, data []byte) error {
	temp, err := os.CreateTemp(d.path(tempDir), "")
	if err != nil {
		return err
	}
	return disk.Replace(d.path(name), temp, data)
}

// list returns a folder's entries, sorted. A folder that is not there has none.
func list(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// age returns the time since a file was written, or 0 if it is not there.
func age(path string) time.Duration {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return time.Since(info.ModTime()).Abs()
}

// discard removes a file that does no harm if it stays.
func discard(path string) { _ = os.Remove(path) }
