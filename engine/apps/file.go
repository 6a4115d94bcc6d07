package apps

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// A document is a config file's text, edited in place. config.JSONC documents the methods.
type document interface {
	Text() []byte
	Value() any
	Source(path []string) string
	Add(path []string, v any) error
	Insert(path []string, source, before string) error
	Remove(path []string) error
}

// A file is one version of an app's file.
type file struct {
	document
	path     string
	encoding config.Encoding
}

// readFile returns a file, and its bytes as they are on disk.
func readFile(path string) (*file, []byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	f, err := parseFile(path, data)
	return f, data, err
}

// readOrStart is readFile for a file that may not exist, which is then empty and has nil bytes.
func readOrStart(path string) (*file, []byte, error) {
	f, data, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		f, err = parseFile(path, nil)
	}
	return f, data, err
}

// parseFile reads data in the format that path's extension names.
func parseFile(path string, data []byte) (*file, error) {
	text, encoding := config.DecodeText(data)
	if !bytes.Equal(encoding.Encode(text), data) {
		return nil, &config.Error{Path: path, Line: 1, What: "the text is damaged UTF-16", Fix: "save the file as UTF-8"}
	}
	f := &file{path: path, encoding: encoding}
	var err error
	if filepath.Ext(path) == ".toml" {
		f.document, err = parseTOML(path, text)
	} else {
		f.document, err = config.ParseJSONC(path, text)
	}
	if err != nil {
		return nil, err
	}
	if value.Kind(f.Value()) != "object" {
		return nil, &config.Error{Path: path, Line: 1, What: "the file is not a JSON object", Fix: "wrap it in { }"}
	}
	return f, nil
}

// parseJSON reads a JSON value of any kind, with comments.
func parseJSON(where string, text []byte) (any, error) {
	doc, err := config.ParseJSONC(where, text)
	if err != nil {
		return nil, err
	}
	return doc.Value(), nil
}

func (f *file) bytes() []byte { return f.encoding.Encode(f.Text()) }

// objectAt returns the object at a path of keys, or nil.
func objectAt(root any, path []string) *value.Object {
	v, _ := value.At(root, path...)
	object, _ := v.(*value.Object)
	return object
}

// stringsOf returns the strings of a list.
func stringsOf(v any) (texts []string) {
	list, _ := v.([]any)
	for _, item := range list {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

var errChanged = errors.New("it changed while it was being switched → quit the app, and run the command again")

// checkWritable refuses a file that its owner has made read-only, which a rename would replace all the same.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o200 == 0 {
		return value.Problem{Where: path, What: "the file is read-only", Fix: "make it writable, or change it where it is generated"}
	}
	return nil
}

// replaceFile atomically replaces the bytes old, which are nil if there is no
// file. It keeps the file's permissions and owner, and writes through a link.
func replaceFile(path string, old, data []byte) error {
	if bytes.Equal(old, data) {
		return nil
	}
	return config.WriteFileWith(path, data, func(temp *os.File) error {
		now, err := os.ReadFile(path)
		switch {
		case old == nil && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case !bytes.Equal(now, old):
			return errChanged
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if err := keepOwner(temp, info); err != nil {
			return fmt.Errorf("keeping its owner: %w", err)
		}
		return temp.Chmod(info.Mode().Perm())
	})
}
