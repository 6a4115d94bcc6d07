package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

var errCrashed = errors.New("its process ended half way")

// An Interrupted is a task whose process died, as its log tells it: the plan,
// then each attempt to put it back.
type Interrupted struct {
	rounds []*round
}

type round struct {
	plan *plan.Plan
	sent []Sent
}

// ReadLog reads the records that Run or Recover logged.
func ReadLog(records [][]byte) (*Interrupted, error) {
	task := &Interrupted{}
	for _, data := range records {
		var record logRecord
		if err := json.Unmarshal(data, &record); err != nil {
			return nil, fmt.Errorf("the task's log is damaged: %w", err)
		}
		if record.Plan != nil && record.Call == 0 {
			task.rounds = append(task.rounds, &round{record.Plan, make([]Sent, len(record.Plan.Calls))})
			continue
		}
		if len(task.rounds) == 0 || record.Call >= len(task.rounds[len(task.rounds)-1].sent) {
			return nil, errors.New("the task's log names a call that is not in its plan")
		}
		switch last := task.rounds[len(task.rounds)-1]; {
		case record.Plan != nil:
			last.plan = record.Plan // an object was read again
		case record.Answer != nil:
			last.sent[record.Call] = *record.Answer
		default:
			last.sent[record.Call] = Sent{State: Unknown, Error: "the process ended before its answer"}
		}
	}
	return task, nil
}

// Started reports whether any call may have been sent.
func (t *Interrupted) Started() bool {
	return len(t.rounds) > 0 && slices.ContainsFunc(t.rounds[0].sent, wasSent)
}

// Complete reports whether every call was made, so that only the record is missing.
func (t *Interrupted) Complete() bool {
	return len(t.rounds) == 1 && !slices.ContainsFunc(t.rounds[0].sent, func(s Sent) bool { return !wasMade(s) })
}

// Retried reports whether putting it back has been tried before.
func (t *Interrupted) Retried() bool { return len(t.rounds) > 1 }

// Recover ends a task that Started. If it is Complete, it is read back. If not,
// what a read shows of the calls that were sent is put back, apart from what
// someone has changed since. Recover logs like Run, so it can be interrupted too.
// It fails, having written nothing, if a connector cannot be read.
func (t *Interrupted) Recover(ctx context.Context, sources Sources, opts Options) (*Outcome, error) {
	ctx = context.WithoutCancel(ctx)
	runs := make([]*run, len(t.rounds))
	for i, round := range t.rounds {
		for _, change := range round.plan.Changes {
			if sources.Catalogs().Of(change.Ref) == nil {
				return nil, fmt.Errorf("%s no longer has the collection %s", change.Connector, change.Collection)
			}
		}
		runs[i] = round.resume(sources, opts)
	}
	reborn := map[string]*value.Object{}
	runs[0].revisited = map[string]bool{}
	for _, back := range runs[1:] {
		for _, v := range back.look(ctx, back.touched(), claimAll) {
			former := v.ref
			if was := back.Changes[v.change].Was; was != nil {
				if former.ID = was; v.object != nil {
					reborn[former.Key()] = v.ref.ID
				}
			}
			runs[0].revisited[former.Key()] = true
		}
	}
	for _, v := range runs[0].look(ctx, runs[0].touched(), claimEchoed) {
		if v.err != nil && !errors.Is(v.err, errNoReadTool) && !errors.Is(v.err, errKeyUnknown) {
			return nil, fmt.Errorf("%s could not be read: %w", v.ref, v.err)
		}
	}
	if t.Complete() {
		return runs[0].finish(ctx, claimEchoed), nil
	}
	return runs[0].putBack(ctx, errCrashed, reborn), nil
}

func (round *round) resume(sources Sources, opts Options) *run {
	r := newRun(sources, &Prepared{Plan: round.plan, shared: map[string]bool{}}, opts)
	for i, sent := range round.sent {
		sent.Args, sent.Stays, sent.MayLand = r.fillObject(r.Calls[i].Args), r.Calls[i].Stays, false
		r.answered(i, sent)
	}
	return r
}
