package apply

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

var errCrashed = errors.New("its process ended half way")

// An Interrupted is a task whose process died, as its log tells it: the plan, then
// each attempt to put it back. For live calls, it is the plan of each.
type Interrupted struct {
	// Services holds what its runs logged as theirs.
	Services map[string]string

	rounds []*round
	types  []resource.Stored // see watch.Types
}

type round struct {
	plan    *plan.Plan
	sent    []Sent
	rereads []*reread
	watches map[int]*watch // of the calls that have no answer
	kept    *Kept
}

// ReadLog reads the records that Run or Recover logged, and all that Options.Hold was given.
func ReadLog(records [][]byte, private []byte) (*Interrupted, error) {
	task := &Interrupted{Services: map[string]string{}}
	for _, data := range records {
		var record logRecord
		if err := json.Unmarshal(data, &record); err != nil {
			return nil, fmt.Errorf("the task's log is damaged: %w", err)
		}
		if record.Watch != nil {
			task.types = append(task.types, record.Watch.Types...)
		}
		if record.Plan != nil {
			maps.Copy(task.Services, record.Services)
			task.rounds = append(task.rounds, &round{plan: record.Plan, sent: make([]Sent, len(record.Plan.Calls)), watches: map[int]*watch{}})
		} else if len(task.rounds) == 0 || !task.rounds[len(task.rounds)-1].take(record) {
			return nil, errors.New("the task's log names a call that is not in its plan")
		}
	}
	if len(task.rounds) > 0 {
		task.rounds[len(task.rounds)-1].takeHeld(private)
	}
	return task, nil
}

// takeHeld gives the calls that have no answer their private watches.
func (round *round) takeHeld(private []byte) {
	for line := range bytes.Lines(private) {
		var h held
		if json.Unmarshal(line, &h) != nil {
			continue // if it is not whole, its call was not sent
		}
		if _, unanswered := round.watches[h.Call]; unanswered && h.Plan == round.plan.Pending {
			round.watches[h.Call] = h.Watch
		}
	}
}

func (round *round) take(record logRecord) (fits bool) {
	switch {
	case record.Kept != nil:
		round.kept = record.Kept
	case record.Reread != nil:
		round.rereads = append(round.rereads, record.Reread)
	case record.Call < 0 || record.Call >= len(round.sent):
		return false
	case record.Answer != nil:
		round.sent[record.Call] = *record.Answer
		delete(round.watches, record.Call)
	default:
		round.sent[record.Call] = Sent{State: Unknown, Error: "the process ended before its answer"}
		round.watches[record.Call] = record.Watch
	}
	return true
}

// Started reports whether any call may have been sent.
func (t *Interrupted) Started() bool {
	return slices.ContainsFunc(t.rounds, func(round *round) bool { return slices.ContainsFunc(round.sent, wasSent) })
}

// Complete reports whether every call was made, so that only the record is missing.
func (t *Interrupted) Complete() bool {
	return len(t.rounds) == 1 && !slices.ContainsFunc(t.rounds[0].sent, func(s Sent) bool { return !wasMade(s) })
}

// AssumeComplete takes every call as made, for a task whose process said so and could not log it.
func (t *Interrupted) AssumeComplete() {
	if len(t.rounds) != 1 {
		return
	}
	for i := range t.rounds[0].sent {
		t.rounds[0].sent[i].State, t.rounds[0].sent[i].Error = Made, ""
	}
}

// Retried reports whether putting it back has been tried before.
func (t *Interrupted) Retried() bool { return len(t.rounds) > 1 }

// Recover ends a task that Started. If it is Complete, it is read back. If not,
// what a read shows of the calls that were sent is put back, apart from what
// someone has changed since. Recover logs like Run, so it can be interrupted too.
// It fails, having written nothing, if a connector cannot be read.
func (t *Interrupted) Recover(ctx context.Context, sources resource.Sources, opts Options) (*Outcome, error) {
	if err := t.revive(sources); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	runs := make([]*run, len(t.rounds))
	for i, round := range t.rounds {
		var err error
		if runs[i], err = round.resume(ctx, sources, opts); err != nil {
			return nil, err
		}
	}
	task, reborn := runs[0], map[string]*value.Object{}
	task.revisited = map[string]bool{}
	for _, back := range runs[1:] {
		for _, v := range back.look(ctx, back.touched(), claimAll) {
			former := v.ref
			if was := back.Changes[v.change].Was; was != nil && !v.c.Whole {
				former.ID = was
				if v.object != nil {
					reborn[former.Key()] = v.ref.ID
				}
			}
			task.revisited[former.Key()] = true
		}
		task.adopt(ctx, back)
	}
	views := task.look(ctx, task.touched(), claimEchoed)
	for _, v := range views {
		if v.err != nil && !errors.Is(v.err, resource.ErrNoReadTool) && !errors.Is(v.err, errKeyUnknown) {
			return nil, fmt.Errorf("%s could not be read: %w", v.ref, v.err)
		}
	}
	if t.Complete() {
		return task.finish(views), nil
	}
	out := task.rollBack(ctx, errCrashed, reborn)
	out.Plan, out.Sent = t.rounds[0].plan, out.Sent[:len(t.rounds[0].sent)] // without the calls that it adopted
	return out, nil
}

// Kept returns the outcome of each run of a task that is not to be put back. It reads those that had not been read back.
func (t *Interrupted) Kept(ctx context.Context, sources resource.Sources, opts Options) (outcomes []*Outcome, err error) {
	if err := t.revive(sources); err != nil {
		return nil, err
	}
	for _, round := range t.rounds {
		r, err := round.resume(ctx, sources, opts)
		if err != nil {
			return nil, err
		}
		out := r.outcome()
		if round.kept == nil {
			r.revisited = map[string]bool{}
			out = r.keep(ctx, errCrashed)
		} else {
			out.Records, out.Moves = round.kept.Records, round.kept.Moves
			for i := range min(len(out.Sent), len(round.kept.Undo)) {
				out.Sent[i].Undo = round.kept.Undo[i]
			}
		}
		outcomes = append(outcomes, out)
	}
	return outcomes, nil
}

// resume returns the run as far as it had got.
func (round *round) resume(ctx context.Context, sources resource.Sources, opts Options) (*run, error) {
	for _, change := range round.plan.Changes {
		if sources.Of(change.Ref) == nil {
			return nil, fmt.Errorf("%s no longer has the collection %s", change.Connector, change.Collection)
		}
	}
	r := newRun(sources, &Prepared{Plan: round.plan, shared: map[string]bool{}}, opts)
	for _, again := range round.rereads {
		if again.Change < len(r.Changes) {
			r.Changes[again.Change].Before, r.Changes[again.Change].Gaps = again.State.Value, again.State.Gaps
		}
	}
	for i, sent := range round.sent {
		sent.Args, sent.Undo, sent.MayLand = r.fillObject(r.Calls[i].Args), r.Calls[i].Undo, false
		if w := round.watches[i]; w != nil {
			if err := r.observeLate(ctx, i, w, &sent); err != nil {
				return nil, err
			}
		}
		if sent.Seen != nil {
			_ = r.absorb(i, sent.Seen) // the task has stopped already
			sent.Undo = *cmp.Or(sent.Seen.Undo, &sent.Undo)
		}
		r.answered(i, sent)
	}
	return r, nil
}

// observeLate reads what a watched call did whose process died. Others may have been at work since,
// so an object that is not as the call's arguments told is theirs.
func (r *run) observeLate(ctx context.Context, i int, w *watch, sent *Sent) error {
	objects, err := r.compare(ctx, r.sources[r.Calls[i].Connector], w)
	if err != nil {
		return fmt.Errorf("what %s changed could not be read: %w", r.Calls[i].Tool, err)
	}
	sent.Seen, _ = r.judgeWatch(w, objects)
	sent.Seen.Undo = r.regrade(i, w, sent.Seen)
	sent.Checked = w.seesAll() && (len(sent.Seen.Differences) > 0 || r.opts.Late)
	entangled := w.mayBeOthers(r.sources[r.Calls[i].Connector], sent.Seen)
	for _, d := range sent.Seen.Differences {
		if entangled || sent.Seen.Departures[d.Key()].Verdict == plan.Differs {
			sent.Seen.Contested = append(sent.Seen.Contested, d.Key())
		}
	}
	r.learn(sent.Seen)
	return r.opts.log(logRecord{Call: i, Answer: sent}, true)
}

func (t *Interrupted) revive(sources resource.Sources) error {
	for _, stored := range t.types {
		if err := sources[stored.Connector].Revive(stored); err != nil {
			return err
		}
	}
	return nil
}
