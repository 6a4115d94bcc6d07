package engine

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/report"
)

// A Request says what a task is, and who asks for it.
type Request struct {
	Code   string
	Args   any // a value
	DryRun bool
	Live   bool
	Keep   *Keep

	App    string // the AI app that asks; "" for the engine's
	Person bool   // a person's own command or click, not an AI
	Yes    bool   // the person's --yes
	// Shortcut names the shortcut that Code runs for a person.
	Shortcut string

	// Ask puts a card in front of a person, in a goroutine of its own, until ctx
	// ends. Their answer goes to the engine's Approvals. It may be nil.
	Ask func(ctx context.Context, card *gate.Card)
	// Patience is how long the task waits for that answer before it ends as
	// Waiting, with its plan kept. With none it waits until the card expires.
	Patience time.Duration
	// Progress is told of each write. It may be nil, and must not block.
	Progress func(done, total int, what string)
}

// An Outcome says how a task ended.
type Outcome string

// The outcomes.
const (
	Done          Outcome = "done"            // it was applied, or had nothing to change
	Partial       Outcome = "partial"         // an undo put back what it could, which was not everything
	Planned       Outcome = "planned"         // a dry run
	Failed        Outcome = "failed"          // the program, a check or a call stopped it
	Refused       Outcome = "refused"         // a mode or a person refused it
	Waiting       Outcome = "waiting"         // nobody has answered its approval yet
	Running       Outcome = "running"         // it has not ended; see Task.Status
	NothingToUndo Outcome = "nothing-to-undo" // also for a task that is already undone
)

// An Answer is what a task tells whoever asked.
type Answer struct {
	ID      string  `json:"id,omitempty"` // what to apply, wait for or undo next, if anything
	Outcome Outcome `json:"outcome"`
	// Confirmed is true when a read showed every changed object as it was written.
	Confirmed bool `json:"confirmed,omitempty"`
	// Cancelled is true when it was cancelled, and all that can be put back is.
	Cancelled bool `json:"-"`
	// Text is Output, then Report. Only Output can be of any size.
	Text   string `json:"text"`
	Output string `json:"-"` // what the program logged and returned
	Report string `json:"-"`

	Returned *Returned         `json:"returned,omitempty"`
	Media    []connector.Media `json:"-"`
	Card     *gate.Card        `json:"plan,omitempty"` // for Planned and Waiting
}

// IsError reports whether the program, a check, a mode or a call stopped the task.
func (a *Answer) IsError() bool {
	return a.Outcome == Failed || a.Outcome == Refused || a.Outcome == NothingToUndo
}

func (a *Answer) compose() *Answer {
	a.Text = joinLines(a.Output, a.Report)
	return a
}

// joinLines joins the parts that are not empty.
func joinLines(parts ...string) string {
	var text strings.Builder
	for _, part := range parts {
		if part != "" && text.Len() > 0 {
			text.WriteByte('\n')
		}
		text.WriteString(part)
	}
	return text.String()
}

// A Task is a request being worked on in the background.
type Task struct {
	id     string
	cancel context.CancelCauseFunc
	done   chan struct{}
	answer *Answer
	writer report.Writer

	mu          sync.Mutex
	card        *gate.Card
	wrote       bool     // it has changed something, in an earlier commit or live
	applied     []string // the ids of those commits
	made, total int
}

// ID returns the task's id.
func (t *Task) ID() string { return t.id }

// Done is closed when the task has ended.
func (t *Task) Done() <-chan struct{} { return t.done }

// Answer waits for the task to end.
func (t *Task) Answer() *Answer {
	<-t.done
	return t.answer
}

// Cancel stops the task, which then puts back what it made.
func (t *Task) Cancel() { t.cancel(context.Canceled) }

// Card returns the approval that the task is waiting for, or nil.
func (t *Task) Card() *gate.Card {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.card
}

// Progress returns how many of its calls the task has made.
func (t *Task) Progress() (made, total int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.made, t.total
}

// Status returns the task's answer if it has ended, and else says where it stands and how to go on.
func (t *Task) Status() *Answer {
	if t.ended() {
		return t.answer
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.card != nil {
		return (&Answer{ID: t.card.ID, Outcome: Waiting, Card: t.card, Report: waitingText(t.writer, t.card, t.wrote)}).compose()
	}
	text := "Still running: " + t.id
	if t.total > 0 {
		text += fmt.Sprintf(" · %d of %d call(s) made", t.made, t.total)
	}
	text += "\nWait for it: " + t.writer.ApplyStep(t.id) + ` · Stop it and put it back: delta_apply { "cancel": "` + t.id + `" }`
	return (&Answer{ID: t.id, Outcome: Running, Report: text}).compose()
}

func (t *Task) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

// keptTasks is how many ended tasks a process remembers the answers of.
const keptTasks = 32

// Task returns the task of this process that has that id, or an approval with it, or nil.
func (e *Engine) Task(id string) *Task {
	e.mu.Lock()
	defer e.mu.Unlock()
	if task := e.tasks[id]; task != nil {
		return task
	}
	for _, task := range e.tasks {
		if card := task.Card(); card != nil && card.ID == id {
			return task
		}
	}
	return nil
}

// start runs work in the background, in a new session. id may be empty.
// If a task with that id is still running, it returns that one instead.
func (e *Engine) start(ctx context.Context, id string, req Request, work func(context.Context, *session) *Answer) *Task {
	if id == "" {
		id = journal.NewID()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if task := e.tasks[id]; task != nil && !task.ended() {
		return task
	}
	ctx, cancel := context.WithCancelCause(ctx)
	task := &Task{id: id, cancel: cancel, done: make(chan struct{}), writer: report.Writer{Terminal: req.Person}}
	if e.tasks[id] = task; e.closed {
		cancel(errClosing)
	}
	e.running.Go(func() {
		defer cancel(nil)
		task.answer = e.newSession(task, req).run(ctx, work)
		close(task.done)
		e.forgetOldTasks(id)
	})
	return task
}

func (t *Task) ended() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (e *Engine) forgetOldTasks(ended string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.finished = append(e.finished, ended); len(e.finished) > keptTasks {
		if old := e.tasks[e.finished[0]]; old != nil && old.ended() {
			delete(e.tasks, e.finished[0])
		}
		e.finished = e.finished[1:]
	}
}
