package script

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/program"
	"mcpdelta/engine/report"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

const (
	notKeptBecause = "Not kept as a recipe: "
	notKept        = notKeptBecause + "it did not work."
	notKeptPlan    = notKeptBecause + "it has not been applied. Give keep again when you apply it."
)

// worked is a program that has just ended well.
type worked struct {
	Code string
	Args any
	Live bool
	Uses []string
}

// keepProgram keeps a task's own program, and returns the end of its answer.
func (s *Shelf) keepProgram(k *shortcuts.Keep, p worked, secrets *value.Secrets) string {
	args, isObject := p.Args.(*value.Object)
	if !isObject && p.Args != nil {
		return notKeptBecause + "its args must be an object that names each input."
	}
	draft := shortcuts.Draft{Code: program.Plain(p.Code), Args: args, Uses: p.Uses, Live: p.Live, Secrets: secrets}
	var steps []shortcuts.Step
	if k.Params.Len() > 0 {
		steps = []shortcuts.Step{{Task: "this task", Code: draft.Code, Args: args}}
	}
	text, err := s.keep(k, draft, steps)
	if err != nil {
		return notKeptBecause + secrets.MaskText(err.Error())
	}
	return text
}

// KeepTasks keeps as one shortcut the programs that changed something, and says which it took.
func (s *Shelf) KeepTasks(k shortcuts.Keep) (string, error) {
	runs, leftOut, err := s.runsToKeep(k.Tasks)
	secrets := s.shortcutSecrets() // now that the tasks are read, with theirs
	var text string
	if err == nil {
		text, err = s.keepRuns(&k, runs, secrets)
	}
	if err != nil {
		return "", errors.New(notKeptBecause + secrets.MaskText(report.Join(err.Error(), leftOut)))
	}
	return report.Join(leftOut, text), nil
}

func (s *Shelf) keepRuns(k *shortcuts.Keep, runs []programRun, secrets *value.Secrets) (string, error) {
	if len(runs) == 0 {
		return "", errors.New("no program changed anything that still stands → run the task with keep on that call, or name earlier tasks in tasks")
	}
	draft := shortcuts.Draft{Secrets: secrets}
	var steps []shortcuts.Step
	var ids []string
	warnings := ""
	for _, run := range runs {
		for _, entry := range run {
			ids, draft.Uses = append(ids, entry.ID), append(draft.Uses, entry.Connectors...)
			draft.Live = draft.Live || txn.DetailOf(entry).Live
			if entry.Status == journal.Failed {
				warnings += "\n! " + entry.ID + " failed after it had made something, and is in the recipe as it was."
			}
		}
		steps = append(steps, s.stepOf(run))
	}
	text, err := s.keep(k, draft, steps)
	return "Took " + strings.Join(ids, ", ") + "." + warnings + "\n" + text, err
}

// keep stores a draft, whose program is made of steps if there are any.
func (s *Shelf) keep(k *shortcuts.Keep, draft shortcuts.Draft, steps []shortcuts.Step) (string, error) {
	if strings.TrimSpace(k.Name) == "" {
		return "", errors.New("keep has no name")
	}
	var notes []string
	if steps != nil {
		var globals []string
		for _, conn := range s.Services.Pool.All() {
			globals = append(globals, catalog.CodeName(conn.Name()))
		}
		composed, err := shortcuts.Compose(steps, k.Params, globals, draft.Secrets)
		if err != nil {
			return "", err
		}
		draft.Code, draft.Args, notes = composed.Code, composed.Args, composed.Notes
	}
	draft.Name, draft.About = k.Name, k.About
	kept, err := s.conversation().Keep(draft)
	if err != nil {
		return "", err
	}
	line := "Kept as a recipe: " + signature(kept.Shortcut)
	switch {
	case kept.Renamed != "":
		line += ", under that name because " + kept.Renamed
	case kept.Replaced:
		line += ", which replaces the earlier one"
	}
	return report.Join(draft.Secrets.MaskText(report.Join(notes...)), line), nil
}

// A programRun is the apply entries of one run of a program: its commits, its live calls and its end.
type programRun []*journal.Entry

// runsToKeep returns, oldest first, the runs behind those tasks, or behind this
// process's, whose changes stand. It says which others it left out.
func (s *Shelf) runsToKeep(ids []string) (runs []programRun, leftOut string, err error) {
	named := len(ids) > 0
	if !named {
		ids = s.Conversation.Applied()
	}
	all, err := s.runsOf(ids)
	if err != nil {
		return nil, "", err
	}
	var reasons []string
	for _, run := range all {
		switch why, err := s.unfit(run); {
		case err != nil:
			return nil, "", err
		case why == "":
			runs = append(runs, run)
		case named:
			reasons = append(reasons, "Left out "+run[0].ID+": "+why+".")
		}
	}
	return runs, strings.Join(reasons, "\n"), nil
}

func (s *Shelf) runsOf(ids []string) (runs []programRun, err error) {
	var entries []*journal.Entry
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		entry, err := s.Journal.Task(id)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b *journal.Entry) int {
		return cmp.Or(a.Time.Compare(b.Time), slices.Index(ids, a.ID)-slices.Index(ids, b.ID))
	})
	place := map[string]int{}
	for _, entry := range entries {
		id := cmp.Or(txn.DetailOf(entry).Run, entry.ID)
		if _, met := place[id]; !met {
			place[id], runs = len(runs), append(runs, nil)
		}
		runs[place[id]] = append(runs[place[id]], entry)
	}
	return runs, nil
}

// unfit says why a run has no place in a shortcut, or returns "".
func (s *Shelf) unfit(run programRun) (string, error) {
	made := false
	for _, entry := range run {
		switch undo, err := s.Journal.UndoneBy(entry.ID); {
		case err != nil:
			return "", err
		case undo != "":
			return "it was undone", nil
		case entry.UndoOf != "" || entry.Program == "":
			return "it is not a program", nil
		case entry.Unrestored:
			return "a secret of it is no longer stored", nil
		}
		made = made || entry.Type == journal.Apply && (entry.Status != journal.Failed || len(entry.Objects) > 0 ||
			slices.ContainsFunc(entry.Calls, func(c journal.Call) bool { return c.Outcome == journal.CallMade && c.Undo.Stays() }))
	}
	if !made {
		return "it made nothing", nil
	}
	return "", nil
}

func (s *Shelf) stepOf(run programRun) shortcuts.Step {
	args, _ := run[0].Args.V.(*value.Object)
	step := shortcuts.Step{Task: run[0].ID, Code: program.Plain(run[0].Program), Args: args}
	for _, entry := range run {
		step.Reshaped = step.Reshaped || slices.ContainsFunc(entry.Calls, func(c journal.Call) bool { return c.AsIs })
		for _, object := range entry.Objects {
			named := shortcuts.Object{Collection: object.Collection, ID: object.ID}
			if object.Before == nil {
				step.Created = append(step.Created, named)
				continue
			}
			step.Changed, step.Reshaped = append(step.Changed, named), step.Reshaped || object.After == nil || s.retitled(object)
		}
	}
	return step
}

// retitled reports whether an object may now be found by another name.
func (s *Shelf) retitled(object journal.Snapshot) bool {
	for _, service := range s.Services.Known() {
		if c := service.Catalog.Collection(object.Collection); c != nil && service.Conn.Name() == object.Connector {
			return !value.Equal(object.Before.Get(c.Title), object.After.Get(c.Title))
		}
	}
	return true
}
