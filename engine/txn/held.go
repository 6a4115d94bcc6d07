package txn

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"mcpdelta/gitstore/disk"
)

// A heldFile holds what was read past a connector for the calls of a run, such as the bytes
// of a file. If a call turns out not to change them, they must reach no log, so they are kept
// apart, in a private file that goes when the run ends.
type heldFile struct {
	path string
	file *os.File
}

func (r *Runner) heldFile(id string) *heldFile {
	return &heldFile{path: filepath.Join(r.Home, "held", id)}
}

// hold appends. If a crash tears that, the call had not been sent.
func (h *heldFile) hold(data []byte) error {
	if h.file == nil {
		if err := h.create(); err != nil {
			return err
		}
	}
	if _, err := h.file.Write(data); err != nil {
		return err
	}
	return h.file.Sync()
}

func (h *heldFile) create() (err error) {
	if err := disk.MakeDir(filepath.Dir(h.path)); err != nil {
		return err
	}
	if h.file, err = os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(h.path))
}

// read returns what a process that died had held, if anything.
func (h *heldFile) read() ([]byte, error) {
	data, err := os.ReadFile(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (h *heldFile) drop() {
	if h.file != nil {
		_ = h.file.Close() // what had to be durable was synced
		h.file = nil
	}
	_ = os.Remove(h.path) // there is mostly none
}
