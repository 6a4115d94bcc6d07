package connector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mcpdelta/engine/value"
)

// A connector may answer a call with a handle, which MCP calls a task, and give
// the result later. In the legacy era the client must ask for that, and does
// only for a tool that cannot be called otherwise. In the modern era the server decides.

const (
	tasksExtension = "io.modelcontextprotocol/tasks"
	usualPoll      = 500 * time.Millisecond
	leastPoll      = 20 * time.Millisecond
)

// asTask returns a call's parameters, with the request for a handle if its tool needs one.
func (s *session) asTask(params *value.Object) *value.Object {
	if s.modern() || !slices.Contains(s.conn.marks().AsTask, params.Str("name")) {
		return params
	}
	params = params.Copy()
	params.Set("task", &value.Object{})
	return params
}

// handleIn returns the handle that a call was answered with, or nil if that was its result.
func handleIn(result, params *value.Object) *value.Object {
	switch {
	case result.Str("resultType") == "task":
		return result
	case params.Has("task"):
		return result.Obj("task")
	}
	return nil
}

// awaitTask waits for the result behind a handle. The call has been accepted by
// now, so only the task's own failure can read as a refusal.
func (s *session) awaitTask(ctx context.Context, task *value.Object) reply {
	id := value.Of("taskId", task.Get("taskId"))
	r, err := s.pollTask(ctx, id, task)
	if err == nil {
		return r
	}
	s.conn.pool.background(func() { s.timed(s.conn.pool.ctx, "tasks/cancel", id, nil) })
	if ctx.Err() != nil {
		return reply{err: context.Cause(ctx)}
	}
	return reply{err: fmt.Errorf("it accepted the call, and its outcome is not known: %s", err.Error())}
}

func (s *session) pollTask(ctx context.Context, id, task *value.Object) (reply, error) {
	answered := map[string]bool{}
	for polls := 0; ; polls++ {
		switch status := task.Str("status"); {
		case status == "cancelled":
			return reply{}, errors.New("it cancelled its task: " + task.Str("statusMessage"))
		case status == "working":
			if progress := callerOf(ctx).Progress; progress != nil {
				progress(s.conn.name, float64(polls), 0, task.Str("statusMessage"))
			}
		case !s.modern():
			// It puts its questions meanwhile. An error may be about the handle as well as about the call.
			r := s.roundTrip(ctx, &message{method: "tasks/result", params: id})
			return r, r.err
		case task.Has("result"), task.Has("error"):
			return replyOf(task, len(task.String())), nil
		default:
			if err := s.updateTask(ctx, id, task.Obj("inputRequests"), answered); err != nil {
				return reply{}, err
			}
		}
		if !pause(ctx, pollInterval(task)) {
			return reply{}, context.Cause(ctx)
		}
		r := s.roundTrip(ctx, &message{method: "tasks/get", params: id})
		if r.err != nil {
			return reply{}, r.err
		}
		task = r.result
	}
}

func pollInterval(task *value.Object) time.Duration {
	ms, given := cmp.Or(task.Get("pollIntervalMs"), task.Get("pollInterval")).(value.Number)
	if !given {
		return usualPoll
	}
	return max(time.Duration(min(ms.Float(), 60_000)*float64(time.Millisecond)), leastPoll)
}

// updateTask answers those of a modern task's questions that are new.
func (s *session) updateTask(ctx context.Context, id, questions *value.Object, answered map[string]bool) error {
	open := &value.Object{}
	for key, question := range questions.All() {
		if !answered[key] {
			answered[key] = true
			open.Set(key, question)
		}
	}
	answers, err := s.answerAll(ctx, open)
	if err != nil || answers.Len() == 0 {
		return err
	}
	params := id.Copy()
	params.Set("inputResponses", answers)
	return s.roundTrip(ctx, &message{method: "tasks/update", params: params}).err
}
