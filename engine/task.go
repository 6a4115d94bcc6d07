package engine

import (
	"context"
	"sync"
	"time"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/report"
	"mcpdelta/engine/txn"
)

// A Task is work that goes on in the background.
type Task struct {
	work    *txn.Task
	cancel  context.CancelCauseFunc
	done    chan struct{}
	answer  *report.Answer
	endedAt time.Time
}

// ID returns the task's id.
func (t *Task) ID() string { return t.work.ID }

// Done is closed when the task has ended.
func (t *Task) Done() <-chan struct{} { return t.done }

// Answer waits for the task to end.
func (t *Task) Answer() *report.Answer {
	<-t.done
	return t.answer
}

// Cancel stops the task, which then puts back what it made.
func (t *Task) Cancel() { t.cancel(context.Canceled) }

// Card returns the approval that the task is waiting for, or nil.
func (t *Task) Card() *gate.Card { return t.work.Status().Card }

// Progress returns how many of its calls the task has made.
func (t *Task) Progress() gate.Progress { return t.work.Status().Progress }

// Status returns the task's answer if it has ended, and else says where it stands and how to go on.
func (t *Task) Status() *report.Answer {
	if t.ended() {
		return t.answer
	}
	return report.Writer{Terminal: t.work.Person}.Status(t.ID(), t.work.Status()).Compose()
}

func (t *Task) ended() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// A process remembers the answers of its last keptTasks ended tasks, as long as
// they hold no more than keptObjects objects. The very last is always kept.
const (
	keptTasks   = 32
	keptObjects = 2000
)

// A taskTable holds the tasks of one process.
type taskTable struct {
	running sync.WaitGroup
	heap    roomyHeap

	mu       sync.Mutex
	closed   bool
	byID     map[string]*Task
	finished []string // the ids of those that have ended, oldest first
}

// find returns the task that has that id, or an approval with it, or nil.
func (all *taskTable) find(id string) *Task {
	all.mu.Lock()
	defer all.mu.Unlock()
	if task := all.byID[id]; task != nil {
		return task
	}
	for _, task := range all.byID {
		if card := task.Card(); card != nil && card.ID == id {
			return task
		}
	}
	return nil
}

// start runs work in the background. If a task with its id is still running, it returns that one instead.
func (all *taskTable) start(ctx context.Context, work *txn.Task, run func(context.Context) *report.Answer) *Task {
	all.mu.Lock()
	defer all.mu.Unlock()
	if task := all.byID[work.ID]; task != nil && !task.ended() {
		return task
	}
	ctx, cancel := context.WithCancelCause(ctx)
	task := &Task{work: work, cancel: cancel, done: make(chan struct{})}
	if all.byID == nil {
		all.byID = map[string]*Task{}
	}
	all.byID[work.ID] = task
	if all.closed {
		cancel(txn.ErrClosing)
	}
	all.running.Go(func() {
		defer cancel(nil)
		defer all.heap.use()()
		task.answer = run(ctx)
		task.endedAt = time.Now()
		close(task.done)
		all.forgetOld(work.ID)
	})
	return task
}

func (all *taskTable) forgetOld(ended string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.finished = append(all.finished, ended)
	for len(all.finished) > keptTasks || len(all.finished) > 1 && all.objectsHeld() > keptObjects {
		if old := all.byID[all.finished[0]]; old != nil && old.ended() {
			delete(all.byID, all.finished[0])
		}
		all.finished = all.finished[1:]
	}
}

// objectsHeld counts the objects in the answers of the ended tasks. The caller holds the lock.
func (all *taskTable) objectsHeld() (count int) {
	for _, task := range all.byID {
		if !task.ended() {
			continue
		}
		if result := task.answer.Result; result != nil && result.Run != nil {
			count += len(result.Run.Records)
		}
	}
	return count
}

// enter counts work that close must wait for, unless the table is closed.
func (all *taskTable) enter() bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if !all.closed {
		all.running.Add(1)
	}
	return !all.closed
}

// close cancels the tasks, and waits for them.
func (all *taskTable) close() {
	all.mu.Lock()
	all.closed = true
	for _, task := range all.byID {
		task.cancel(txn.ErrClosing)
	}
	all.mu.Unlock()
	all.running.Wait()
}
