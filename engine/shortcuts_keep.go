package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/program"
	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

// Keep asks for programs to be kept as a shortcut.
type Keep struct {
	Name, About string
	// Params holds each input, with the value that it had in the programs.
	Params *value.Object
	// Tasks names the tasks for KeepTasks to take, in place of this process's.
	Tasks []string
}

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
func (e *Engine) keepProgram(k *Keep, p worked, secrets *value.Secrets) string {
	args, isObject := p.Args.(*value.Object)
	if !isObject && p.Args != nil {
		return notKeptBecause + "its args must be an object that names each input."
	}
	draft := shortcuts.Draft{Code: program.Plain(p.Code), Args: args, Uses: p.Uses, Live: p.Live, Secrets: secrets}
	var steps []shortcuts.Step
	if k.Params.Len() > 0 {
		steps = []shortcuts.Step{{Task: "this task", Code: draft.Code, Args: args}}
	}
	text, err := e.keep(k, draft, steps)
	if err != nil {
		return notKeptBecause + secrets.MaskText(err.Error())
	}
	return text
}

// KeepTasks keeps as one shortcut the programs that changed something, and says which it took.
func (e *Engine) KeepTasks(k Keep) (string, error) {
	runs, leftOut, err := e.runsToKeep(k.Tasks)
	secrets := e.shortcutSecrets() // now that the tasks are read, with theirs
	var text string
	if err == nil {
		text, err = e.keepRuns(&k, runs, secrets)
	}
	if err != nil {
		return "", errors.New(notKeptBecause + secrets.MaskText(joinLines(err.Error(), leftOut)))
	}
	return joinLines(leftOut, text), nil
}

func (e *Engine) keepRuns(k *Keep, runs []programRun, secrets *value.Secrets) (string, error) {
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
			draft.Live = draft.Live || detailOf(entry).Live
			if entry.Status == journal.Failed {
				warnings += "\n! " + entry.ID + " failed after it had made something, and is in the recipe as it was."
			}
		}
		steps = append(steps, e.stepOf(run))
	}
	text, err := e.keep(k, draft, steps)
	return "Took " + strings.Join(ids, ", ") + "." + warnings + "\n" + text, err
}

// keep stores a draft, whose program is made of steps if there are any.
func (e *Engine) keep(k *Keep, draft shortcuts.Draft, steps []shortcuts.Step) (string, error) {
	if strings.TrimSpace(k.Name) == "" {
		return "", errors.New("keep has no name")
	}
	var notes []string
	if steps != nil {
		var globals []string
		for _, conn := range e.pool.All() {
			globals = append(globals, catalog.CodeName(conn.Name()))
		}
		composed, err := shortcuts.Compose(steps, k.Params, globals, draft.Secrets)
		if err != nil {
			return "", err
		}
		draft.Code, draft.Args, notes = composed.Code, composed.Args, composed.Notes
	}
	draft.Name, draft.About = k.Name, k.About
	kept, err := e.conversation().Keep(draft)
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
	return joinLines(draft.Secrets.MaskText(joinLines(notes...)), line), nil
}

// A programRun is the apply entries of one run of a program: its commits, its live calls and its end.
type programRun []*journal.Entry

// runsToKeep returns, oldest first, the runs behind those tasks, or behind this
// process's, whose changes stand. It says which others it left out.
func (e *Engine) runsToKeep(ids []string) (runs []programRun, leftOut string, err error) {
	named := len(ids) > 0
	if !named {
		ids = e.appliedTasks()
	}
	all, err := e.runsOf(ids)
	if err != nil {
		return nil, "", err
	}
	var reasons []string
	for _, run := range all {
		switch why, err := e.unfit(run); {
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

func (e *Engine) runsOf(ids []string) (runs []programRun, err error) {
	var entries []*journal.Entry
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		entry, err := e.journal.Task(id)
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
		id := cmp.Or(detailOf(entry).Run, entry.ID)
		if _, met := place[id]; !met {
			place[id], runs = len(runs), append(runs, nil)
		}
		runs[place[id]] = append(runs[place[id]], entry)
	}
	return runs, nil
}

// unfit says why a run has no place in a shortcut, or returns "".
func (e *Engine) unfit(run programRun) (string, error) {
	made := false
	for _, entry := range run {
		switch undo, err := e.journal.UndoneBy(entry.ID); {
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
			slices.ContainsFunc(entry.Calls, func(c journal.Call) bool { return c.Outcome == journal.CallMade && c.Stays != "" }))
	}
	if !made {
		return "it made nothing", nil
	}
	return "", nil
}

func (e *Engine) stepOf(run programRun) shortcuts.Step {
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
			step.Changed, step.Reshaped = append(step.Changed, named), step.Reshaped || object.After == nil || e.retitled(object)
		}
	}
	return step
}

// retitled reports whether an object may now be found by another name.
func (e *Engine) retitled(object journal.Snapshot) bool {
	for _, service := range e.knownServices() {
		if c := service.catalog.Collection(object.Collection); c != nil && service.conn.Name() == object.Connector {
			return !value.Equal(object.Before.Get(c.Title), object.After.Get(c.Title))
		}
	}
	return true
}
