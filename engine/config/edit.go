package config

import (
	"bytes"

	"mcpdelta/engine/value"
)

// An Editor changes entries of config.json. All other text stays as it is:
// comments, order, indentation, line ends and encoding.
type Editor struct {
	file    *JSONC
	section string // the key that the connectors are under
}

// Edit runs change on the present config.json, and saves the result if change
// returns nil. Edits by all processes go one at a time, and a reader sees the
// file wholly before or wholly after. A file that cannot be parsed is left alone.
func Edit(home string, change func(*Editor) error) error {
	unlock, err := Lock(home, "config")
	if err != nil {
		return err
	}
	defer unlock()

	doc, encoding, err := readDocument(Path(home))
	if err != nil {
		return err
	}
	before := doc.Text()
	e := &Editor{file: doc.JSONC, section: doc.section()}
	was := e.Config()
	if err := change(e); err != nil {
		return err
	}
	if err := rememberDeclared(home, was, e.Config()); err != nil || bytes.Equal(doc.Text(), before) {
		return err
	}
	return WriteFile(doc.path, encoding.Encode(doc.Text()))
}

// Config returns the connectors as they stand, edits included.
func (e *Editor) Config() *Config { return document{e.file}.config() }

// Entry returns a connector's JSON as written, or nil.
func (e *Editor) Entry(name string) *value.Object {
	found, _ := value.At(e.file.Value(), e.section, name)
	entry, _ := found.(*value.Object)
	return entry
}

// Add appends a connector. It refuses a name that is taken, and an entry that could not be used.
func (e *Editor) Add(name string, entry *value.Object) error {
	if _, err := e.Config().Server(name); err == nil {
		return value.Problem{What: "there is already a connector « " + name + " »", Fix: "choose another name, or first run mcpdelta remove " + name}
	}
	if err := ParseServer(name, entry).Problem; err != nil {
		return err
	}
	return e.file.Add([]string{e.section, name}, entry)
}

// Remove takes a connector out. Comments around its entry stay.
func (e *Editor) Remove(name string) error {
	if _, err := e.Config().Server(name); err != nil {
		return err
	}
	return e.file.Remove([]string{e.section, name})
}

// Set gives one key of a connector a value, which is a JSON value or a
// []string. It replaces the key in any of its spellings, and nil removes it.
func (e *Editor) Set(name, key string, v any) error {
	s, err := e.Config().Server(name)
	if err != nil {
		return err
	}
	entry := e.Entry(name)
	if entry == nil {
		return s.Problem
	}
	v = value.Of(key, v).Get(key)
	placed := v == nil
	for _, written := range entry.Keys() {
		path := []string{e.section, name, written}
		switch {
		case value.Fold(written) != value.Fold(key):
		case placed:
			err = e.file.Remove(path)
		case !value.Equal(entry.Get(written), v):
			err = e.file.set(path, v)
		}
		if err != nil {
			return err
		}
		placed = placed || value.Fold(written) == value.Fold(key)
	}
	if placed {
		return nil
	}
	return e.file.Add([]string{e.section, name, key}, v)
}
