package journal

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/value"
	"mcpdelta/gitstore"
)

// taskFile is in both of a task's trees, so that it is not in their diff.
const taskFile = "task.json"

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
		if s.Before != nil {
			before[t.Paths[i]] = w.AddBlob(value.Pretty(s.Before))
		}
		if s.After != nil {
			after[t.Paths[i]] = w.AddBlob(value.Pretty(s.After))
		}
		bare.Objects[i].Before, bare.Objects[i].After = nil, nil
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
	if json.Unmarshal(record, t) != nil || t.Entry == nil || len(t.Paths) != len(t.Objects) || len(commit.Parents) != 1 {
		return nil, fmt.Errorf("the task in commit %s is %w", changes, gitstore.ErrDamaged)
	}
	return t, nil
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
	before, err := readObjects(r, parent.Tree, t.Paths)
	if err != nil {
		return nil, err
	}
	after, err := readObjects(r, t.changes.Tree, t.Paths)
	if err != nil {
		return nil, err
	}
	for i := range t.Objects {
		t.Objects[i].Before, t.Objects[i].After = before[i], after[i]
	}
	return t.Entry, nil
}

// readObjects returns the object at each path, or nil where there is none.
func readObjects(r *gitstore.Reader, tree gitstore.Hash, paths []string) ([]*value.Object, error) {
	blobs, err := r.Files(tree)
	if err != nil {
		return nil, err
	}
	objects := make([]*value.Object, len(paths))
	for i, path := range paths {
		if blobs[path].IsZero() {
			continue
		}
		content, err := r.Blob(blobs[path])
		if err == nil {
			objects[i], err = value.ParseObject(content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return objects, nil
}
