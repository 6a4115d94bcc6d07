package gitstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// A gitDir is the folder that holds HEAD, objects and refs.
type gitDir string

func (d gitDir) path(parts ...string) string {
	return filepath.Join(string(d), filepath.Join(parts...))
}

// stage writes data to a new temporary file, and syncs it. The file is outside
// objects/, where git's pruning would remove it.
func (d gitDir) stage(data []byte) (string, error) {
	f, err := os.CreateTemp(d.path(tempDir), "")
	if err != nil {
		return "", err
	}
	if _, err = f.Write(data); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		discard(f.Name())
		return "", err
	}
	return f.Name(), nil
}

// install replaces a file atomically. It is durable once its folder is synced.
func (d gitDir) install(name string, data []byte) error {
	temp, err := d.stage(data)
	if err != nil {
		return err
	}
	if err = rename(temp, d.path(name)); err != nil {
		discard(temp)
	}
	return err
}

// rename waits out a reader on Windows, where an open file cannot be replaced.
func rename(from, to string) error {
	err := os.Rename(from, to)
	for try := 0; err != nil && runtime.GOOS == "windows" && try < 200; try++ {
		time.Sleep(10 * time.Millisecond)
		err = os.Rename(from, to)
	}
	return err
}

// SyncDir makes the names in a folder durable, on systems that can.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	if err = f.Sync(); errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil
	}
	return errors.Join(err, f.Close())
}

// MakeDir makes a private folder and its parents, durably.
func MakeDir(dir string) error {
	parent := filepath.Dir(dir)
	if exists(dir) || parent == dir {
		return nil
	}
	if err := MakeDir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncDir(parent)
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
