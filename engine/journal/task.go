package journal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/value"
	"mcpdelta/gitstore"
)

// These files are in both of a task's trees, so that they are not in their diff.
const (
	taskFile = "task.json"
	// typesFile holds the entry's Types, which most tasks on a connector share.
	typesFile = "types.json"
)

// A task is an entry as its taskFile holds it: sealed, and with each object's
// Before and After left to the file at its path.
type task struct {
	*Entry
	Paths []string `json:"paths,omitempty"`

	changes *gitstore.Commit
}

// addTask adds a sealed entry's two commits, and returns the second.
func (w *writer) addTask(e *Entry, l *link) (gitstore.Hash, error) {
	bare := *e
	bare.Objects = slices.Clone(e.Objects)
	t := task{Entry: &bare, Paths: e.Paths()}
	before, after := map[string]gitstore.Hash{}, map[string]gitstore.Hash{}
	for i, s := range e.Objects {
		for path, content := range s.Files(t.Paths[i], s.Before) {
			before[path] = w.AddBlob(content)
		}
		for path, content := range s.Files(t.Paths[i], s.After) {
			after[path] = w.AddBlob(content)
		}
		bare.Objects[i].Before, bare.Objects[i].After = nil, nil
	}
	bare.Types = nil
	if e.Types != nil {
		types, err := marshal(e.Types)
		if err != nil {
			return gitstore.Hash{}, err
		}
		before[typesFile] = w.AddBlob(append(types, '\n'))
		after[typesFile] = before[typesFile]
	}
	if e.Gist != nil {
		brief, _ := marshal(e.Gist) // plain fields never fail
		before[gistFile] = w.AddBlob(append(brief, '\n'))
		after[gistFile] = before[gistFile]
	}
	record, err := marshal(t)
	before[taskFile] = w.AddBlob(append(record, '\n'))
	after[taskFile] = before[taskFile]

	commit := gitstore.Commit{Tree: w.AddTree(before), Message: "before  " + e.ID + "\n", Authored: e.Time, Committed: w.committed(e.Time)}
	commit.Parents = []gitstore.Hash{w.AddCommit(commit)}
	commit.Tree, commit.Message = w.AddTree(after), strings.TrimSpace(l.subject()+"\n\n"+e.Describe())+"\n"
	return w.AddCommit(commit), err
}

// callWidth bounds a call's line. Its arguments are whole in taskFile.
const callWidth = 600

// Describe returns an entry's program, calls and notes, safe for a terminal.
func (e *Entry) Describe() string {
	var out strings.Builder
	section := func(title string, lines ...string) {
		if len(lines) > 0 {
			out.WriteString("\n" + title + ":\n  " + strings.Join(lines, "\n  ") + "\n")
		}
	}
	if program := strings.Trim(value.Printable(e.Program), "\n"); program != "" {
		section("Program", strings.Split(program, "\n")...)
	}
	if !value.Empty(e.Args.V) {
		section("Arguments", value.OneLine(value.Clip(value.Literal(e.Args.V), callWidth)))
	}
	var calls, notes []string
	for _, c := range e.Calls {
		calls = append(calls, c.String())
	}
	for _, note := range e.Notes {
		notes = append(notes, value.OneLine(note))
	}
	section("Calls", calls...)
	section("Notes", notes...)
	return strings.TrimPrefix(out.String(), "\n")
}

// String returns the call on one line, safe for a terminal.
func (c Call) String() string {
	line := c.Connector + "." + c.Tool + " " + value.Clip(value.Literal(c.Args.Copy()), callWidth)
	if c.Local {
		line = "on disk: " + strings.TrimPrefix(line, c.Connector+".")
	}
	switch c.Outcome {
	case CallFailed:
		line += " · failed"
	case CallUnknown:
		line += " · may have been made"
	}
	if c.Error != "" {
		line += ": " + value.Clip(c.Error, callWidth)
	}
	if c.Stays != "" {
		line += " · stays: " + c.Stays
	}
	return value.OneLine(line)
}

// readTask reads a task without its objects' states.
func readTask(r *gitstore.Reader, changes gitstore.Hash) (*task, error) {
	commit, err := r.Commit(changes)
	if err != nil {
		return nil, err
	}
	record, err := r.File(commit.Tree, taskFile)
	if err != nil {
		return nil, err
	}
	t := &task{changes: commit}
	if json.Unmarshal(record, t) != nil || !t.isWhole() {
		return nil, fmt.Errorf("the task in commit %s is %w", changes, gitstore.ErrDamaged)
	}
	t.dropStaysFromNotes()
	return t, nil
}

func (t *task) isWhole() bool {
	return t.Entry != nil && len(t.Paths) == len(t.Objects) && len(t.changes.Parents) == 1
}

// readWhole reads a task with its objects' states.
func readWhole(r *gitstore.Reader, changes gitstore.Hash) (*Entry, error) {
	t, err := readTask(r, changes)
	if err != nil {
		return nil, err
	}
	parent, err := r.Commit(t.changes.Parents[0])
	if err != nil {
		return nil, err
	}
	before, err := t.readObjects(r, parent.Tree)
	if err != nil {
		return nil, err
	}
	after, err := t.readObjects(r, t.changes.Tree)
	if err != nil {
		return nil, err
	}
	for i := range t.Objects {
		t.Objects[i].Before, t.Objects[i].After = before[i], after[i]
	}
	return t.Entry, nil
}

// readObjects returns each of the task's objects as a tree holds it, or nil. It also reads the task's Types.
func (t *task) readObjects(r *gitstore.Reader, tree gitstore.Hash) ([]*value.Object, error) {
	blobs, err := r.Files(tree)
	if err != nil {
		return nil, err
	}
	if !blobs[typesFile].IsZero() && t.Types == nil {
		types, err := r.Blob(blobs[typesFile])
		if err != nil || json.Unmarshal(types, &t.Types) != nil {
			return nil, cmp.Or(err, fmt.Errorf("%s is %w", typesFile, gitstore.ErrDamaged))
		}
	}
	objects := make([]*value.Object, len(t.Paths))
	for i, path := range t.Paths {
		if blobs[path].IsZero() {
			continue
		}
		content, err := r.Blob(blobs[path])
		if err == nil {
			objects[i], err = value.ParseObject(content)
		}
		if body := blobs[bodyPath(path)]; err == nil && !body.IsZero() {
			content, err = r.Blob(body)
			objects[i].Set(t.Objects[i].Body, string(content))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return objects, nil
}
