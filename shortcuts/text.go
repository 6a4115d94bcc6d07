package shortcuts

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"mcpdelta/engine/textdiff"
)

// String lists the shortcuts for people, then the files at fault.
func (s *Set) String() string {
	var out strings.Builder
	if len(s.Shortcuts) == 0 {
		out.WriteString("No shortcuts yet. Ask your AI to keep a task, or run: mcpdelta shortcut keep NAME TASK_ID\n")
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, e := range s.Shortcuts {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", e.usage(), e.State(), e.About) // a Builder never fails
	}
	_ = table.Flush()
	for _, problem := range s.Problems {
		fmt.Fprintf(&out, "! %v\n", problem)
	}
	return strings.TrimSuffix(visible(out.String()), "\n")
}

func (s *Shortcut) usage() string {
	return s.Name + "(" + strings.Join(s.Schema.Obj("properties").Keys(), ", ") + ")"
}

// State says in a few words where a shortcut comes from, and what it waits for.
func (e *Entry) State() string {
	words := []string{string(e.Origin)}
	switch {
	case e.Locked:
		words = append(words, "locked")
	case e.Origin == Shared:
		words = append(words, "unlocked")
	}
	if e.Change != nil {
		words = append(words, "a change is waiting")
	}
	switch {
	case !e.Trusted:
		words = append(words, "not trusted")
	case e.Origin == Project || e.Origin == Added:
		words = append(words, "trusted")
	}
	return strings.Join(words, ", ")
}

// Describe shows a person all that they decide on: the file's whole text, with
// nothing invisible in it, and what differs from the version that they know.
func (e *Entry) Describe() string {
	text := e.Name + " · " + e.State()
	if e.File != "" {
		text += " · " + e.File
	}
	text += "\n\n" + strings.TrimRight(e.text, "\n")
	if e.SinceTrusted != "" {
		text += "\n\nChanged since you trusted it:\n" + strings.TrimSuffix(e.SinceTrusted, "\n")
	}
	if e.Change != nil {
		text += fmt.Sprintf("\n\nWaiting in its file:\n%sAccept the change: mcpdelta shortcut accept %s\nKeep the locked version: mcpdelta shortcut reject %[2]s", e.Change.Diff, e.Name)
	}
	return visible(text)
}

func diff(fromName, toName, from, to string) string {
	return visible(textdiff.Unified(fromName, toName, from, to))
}
