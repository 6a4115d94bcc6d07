package file

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/xattr"

	"mcpdelta/engine/machine"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file puts a path back as it was, without the connector.

// Plan implements resource.Type.
func (*disk) Plan(d *resource.Draft, t resource.Transition) {
	_, hasCopy := t.Want.Get(contentField).(string)
	needsCopy := t.Want.Str(typeField) == regular && t.Want.Str(digestField) != t.Current.Str(digestField)
	lacksCopy := needsCopy && !hasCopy && !d.Rehearsal
	if lacksCopy || t.Want.Str(typeField) == special {
		problem := value.Problem{Where: t.Where, What: "no copy of its content was kept"}
		d.Obstacles = append(d.Obstacles, resource.Obstacle{Problem: problem, Reason: resource.NoCopy, Lost: []string{problem.What}})
		return
	}
	call := &resource.Call{Tool: "restore", Args: t.ID, Local: true, Effects: []resource.Effect{{Kind: resource.Become, Value: value.Box{V: t.Want}}}}
	if t.Want == nil {
		call.Tool, call.Final = "remove", true
	}
	d.Steps = append(d.Steps, &resource.Step{Call: call, Where: t.Where})
}

// Perform implements resource.Performer.
func (d *disk) Perform(id, from, to *value.Object) error {
	path := pathOf(id)
	now, err := d.read(path)
	switch {
	case err != nil:
		return err
	case !plan.Differ(shape, now.Value, to):
		return nil
	case plan.Differ(shape, now.Value, from):
		return errors.New("it has changed since it was read")
	case len(now.Gaps) > 0:
		return fmt.Errorf("no copy of what is there now can be kept: %s", now.Gaps[0].Evidence)
	}
	was, wanted := now.Value.Str(typeField), to.Str(typeField)
	inOneRename := to != nil && was != folder && wanted != folder
	if now.Value != nil && was != wanted && !inOneRename {
		if err := remove(path, was); err != nil || to == nil {
			return err
		}
	}
	if parent := filepath.Dir(path); machine.RealPath(parent) != parent {
		return errors.New("a link now leads from its folder to another place")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	switch {
	case wanted == link:
		return replace(path, func(temporary string) error { return os.Symlink(to.Str(targetField), temporary) })
	case wanted == regular && now.Value.Str(digestField) != to.Str(digestField):
		return replace(path, func(temporary string) error { return write(temporary, path, to) })
	case wanted == folder && was != folder:
		if err := os.Mkdir(path, 0o700); err != nil {
			return err
		}
	}
	return os.Chmod(path, fileMode(to))
}

func remove(path, kind string) error {
	if entries, _ := os.ReadDir(path); kind == folder && len(entries) > 0 { // what can't be read, Remove reports
		return fmt.Errorf("the folder holds more than the task put there, so it is %w", resource.ErrLeft)
	}
	return os.Remove(path)
}

// replace has create make a file beside path, which then takes its place in one step.
func replace(path string, create func(temporary string) error) error {
	temporary := filepath.Join(filepath.Dir(path), ".mcpdelta-"+strings.ToLower(rand.Text()[:12]))
	err := create(temporary)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // it may not have been made
	}
	return err
}

// write makes a file that holds a state, and has the owner and the extended attributes of the one at like.
func write(path, like string, state *value.Object) error {
	data, err := contentOf(state)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	takeOwner(f, like)
	takeAttributes(f, like)
	return errors.Join(err, f.Chmod(fileMode(state)), f.Sync(), f.Close())
}

// takeAttributes gives f the extended attributes of the file at like, such as its tags and its access list.
func takeAttributes(f *os.File, like string) {
	names, _ := xattr.LList(like) // there may be no file, and not every disk has them
	for _, name := range names {
		if data, err := xattr.LGet(like, name); err == nil {
			_ = xattr.FSet(f, name, data) // some are the system's to set
		}
	}
}
