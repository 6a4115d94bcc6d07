package engine

import (
	"context"
	"time"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/report"
	"mcpdelta/engine/resource"
)

// replayFor is how long the answer of a task that changed nothing is taken to be true.
const replayFor = 20 * time.Second

// Repeat says what a second request for a task gets, while nobody has collected its answer. With anew, that
// answer no longer stands, and the task is to be run again. Otherwise caveat, if set, takes its place.
func (e *Engine) Repeat(ctx context.Context, t *Task) (anew bool, caveat string) {
	if !t.ended() {
		return false, ""
	}
	if !t.work.Status().Wrote {
		return t.answer.Card == nil && time.Since(t.endedAt) > replayFor, ""
	}
	var undone []string
	applied := t.work.Applied()
	for _, id := range applied {
		if undo, _ := e.Journal.UndoneBy(id); undo != "" { // if the history can't be read, the objects still tell
			undone = append(undone, id)
		}
	}
	if len(undone) == len(applied) {
		return true, ""
	}
	var changed []resource.Ref
	if result := t.answer.Result; result != nil && result.Run != nil && result.Run.Stopped == nil {
		changed = apply.Changed(ctx, t.work.Taken(), result.Run.Records)
	}
	return false, report.For(t.work).Since(undone, changed)
}
