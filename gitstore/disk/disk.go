// Package disk changes files so that a kill or a power cut leaves each one
// wholly as it was, or wholly as it became.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// Replace writes data to temp, a new file on the same disk, and renames it to
// path. That is durable once path's folder is synced. temp is closed in any
// case, and removed on failure.
func Replace(path string, temp *os.File, data []byte) error {
	_, err := temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // it does no harm if it stays
	}
	return err
}

// Rename is os.Rename, but waits out a reader on Windows.
func Rename(from, to string) error {
	return pastReaders(func() error { return os.Rename(from, to) })
}

// Remove is os.Remove, but waits out a reader on Windows.
func Remove(path string) error {
	return pastReaders(func() error { return os.Remove(path) })
}

// pastReaders tries again on Windows, where an open file cannot be replaced or removed.
func pastReaders(change func() error) error {
	err := change()
	if runtime.GOOS != "windows" {
		return err
	}
	for try := 0; err != nil && !errors.Is(err, fs.ErrNotExist) && try < 200; try++ {
		time.Sleep(10 * time.Millisecond)
		err = change()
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
	if _, err := os.Stat(dir); err == nil || parent == dir {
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
