package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"

	"mcpdelta/gitstore/disk"
)

// An Encoding is how a text file was saved.
type Encoding struct {
	bom   bool
	utf16 bool
	order unicode.Endianness
}

// DecodeText returns a file's text as UTF-8 with no byte-order mark. It knows
// UTF-8, and UTF-16 in either order with or without a mark. Line ends stay.
func DecodeText(data []byte) ([]byte, Encoding) {
	var e Encoding
	switch {
	case bytes.HasPrefix(data, []byte("\xEF\xBB\xBF")):
		return data[3:], Encoding{bom: true}
	case bytes.HasPrefix(data, []byte("\xFF\xFE")):
		e, data = Encoding{true, true, unicode.LittleEndian}, data[2:]
	case bytes.HasPrefix(data, []byte("\xFE\xFF")):
		e, data = Encoding{true, true, unicode.BigEndian}, data[2:]
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		e = Encoding{false, true, unicode.LittleEndian}
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		e = Encoding{false, true, unicode.BigEndian}
	default:
		return data, e
	}
	text, _ := unicode.UTF16(e.order, unicode.IgnoreBOM).NewDecoder().Bytes(data) // it replaces what it cannot read
	return text, e
}

// LineEnds turns any line end into \n.
var LineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Encode is the inverse of DecodeText.
func (e Encoding) Encode(text []byte) []byte {
	if e.bom {
		text = append([]byte("\uFEFF"), text...)
	}
	if e.utf16 {
		text, _ = unicode.UTF16(e.order, unicode.IgnoreBOM).NewEncoder().Bytes(text) // it replaces what it cannot write
	}
	return text
}

// WriteFile replaces a file atomically and durably, and leaves it readable by
// the user alone. It makes missing folders, and writes through a symbolic link.
func WriteFile(path string, data []byte) error { return WriteFileWith(path, data, nil) }

// WriteFileWith is WriteFile, and first hands the new file to prepare, unless
// that is nil, which may give it other permissions or another owner.
func WriteFileWith(path string, data []byte, prepare func(*os.File) error) error {
	path = RealPath(path)
	if err := replace(path, data, prepare); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	_ = disk.SyncDir(filepath.Dir(path)) // some network drives cannot; the file is in place all the same
	return nil
}

func replace(path string, data []byte, prepare func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".tmp-*")
	if err != nil {
		return err
	}
	if prepare != nil {
		if err := prepare(temp); err != nil {
			return errors.Join(err, temp.Close(), os.Remove(temp.Name()))
		}
	}
	return disk.Replace(path, temp, data)
}

// Lock waits until no other process or goroutine holds the home's lock of that name.
func Lock(home, name string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(home, "locks", name))
	if err = os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the %s: %w", name, err)
	}
	return func() { _ = lock.Close() }, nil
}

// RealPath follows symbolic links. A path that does not exist stays as it is.
func RealPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Within reports whether path is folder or lies inside it, past symbolic links.
func Within(folder, path string) bool {
	rel, err := filepath.Rel(RealPath(folder), RealPath(path))
	return err == nil && filepath.IsLocal(rel)
}

func expandTilde(path string) string {
	if path != "~" && !strings.HasPrefix(path, "~/") && !strings.HasPrefix(path, `~\`) {
		return path
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return filepath.Join(user, path[1:])
}
