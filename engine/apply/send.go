package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// denial matches a failure that a service usually gives in place of making a call.
var denial = regexp.MustCompile(`(?i)\balready\b|\bduplicate\b|\bconflict\b|\bforbidden\b|unauthori[sz]ed|(^|status:? |code:? |HTTP |error:? )40[139]\b`)

// send makes one call.
func (r *run) send(ctx context.Context, i int) error {
	args, err := r.arguments(ctx, r.Calls[i])
	if err != nil {
		r.answered(i, Sent{Error: err.Error()})
		return err
	}
	sent, err := r.write(ctx, i, args)
	if sent.State == Failed && (r.removedAnyway(ctx, i, &sent) || r.onlySoundedFailed(ctx, i, sent, err)) {
		sent.State, sent.Error, sent.Denied, err = Made, "", false, nil
		r.note(r.Calls[i].Tool + " answered with a failure, but a read shows that it worked")
	}
	sent.Args, sent.Failure = args, err
	r.answered(i, sent)
	_ = r.opts.log(logRecord{Call: i, Answer: &sent}, false) // without it, a recovery reads what happened
	return err
}

// write logs a call, and sends it.
func (r *run) write(ctx context.Context, i int, args *value.Object) (Sent, error) {
	call := r.Calls[i]
	// Putting back goes on without a log: a full disk must not leave a task half made.
	if err := r.opts.log(logRecord{Call: i}, true); err != nil && !r.puttingBack {
		err = fmt.Errorf("the history can't be written: %w", err)
		return Sent{Error: err.Error()}, err
	}
	source := r.sources[call.Connector]
	source.Memory.SetWritten()
	answer, err := source.Conn.Write(ctx, call.Tool, args)

	sent := Sent{State: Made, Args: args, Stays: call.Stays, Answer: answer}
	var refused *connector.ToolError
	if errors.As(err, &refused) {
		sent.Answer = cmp.Or(refused.Answer, &connector.Answer{Value: refused.Message}) // it may turn out to be made
	}
	switch {
	case err == nil && len(call.Effects) > 0 && r.shownIn(answer.Value, placedEffect{call.Effects[0], i}) == nil && objects.ItemFailures(answer.Value) != "":
		err = errors.New("it failed for some of its items: " + objects.ItemFailures(answer.Value))
		sent.State, sent.Error, sent.Value.V = Failed, err.Error(), answer.Value
	case err == nil:
		sent.Value.V = answer.Value
	case errors.Is(err, connector.ErrNotSent):
		sent.State, sent.Error = NotSent, err.Error()
	case refused != nil && refused.Hidden && r.showsItsWork(i, refused.Answer.Value):
		sent.Value.V, err = refused.Answer.Value, nil // the failure is the object's own data, as in a job that failed
	case refused != nil:
		sent.State, sent.Error = Failed, refused.Message
		sent.Denied = len(call.Effects) <= 1 && denial.MatchString(refused.Message)
	default:
		sent.State, sent.Error, sent.MayLand = Unknown, err.Error(), errors.Is(err, connector.ErrTimeout)
	}
	return sent, err
}

// showsItsWork reports whether an answer is the object that a call updates, as updated.
func (r *run) showsItsWork(i int, answer any) bool {
	effects := r.Calls[i].Effects
	if len(effects) != 1 || effects[0].Kind != plan.Set {
		return false
	}
	return plan.Resembles(r.collection(effects[0].Change), effects[0].Object(), r.shownIn(answer, placedEffect{effects[0], i}))
}

func (r *run) note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// onlySoundedFailed reports whether a call is shown to have worked, when nothing but the words of its answer spoke against that.
func (r *run) onlySoundedFailed(ctx context.Context, i int, sent Sent, err error) bool {
	refused, ok := errors.AsType[*connector.ToolError](err)
	effects := r.Calls[i].Effects
	if !ok || !refused.Hidden || value.Kind(refused.Answer.Value) != "string" || len(effects) != 1 || effects[0].Kind != plan.Set {
		return false
	}
	r.answered(i, sent)
	v := r.look(ctx, []int{effects[0].Change}, claimEchoed)[0]
	return v.err == nil && v.object != nil && len(v.all.Findings) == 0 && plan.Differ(v.c, v.accepted.Made, v.all.Made)
}

// removedAnyway reports whether a delete that answered with a failure is shown to
// have worked. Some servers trip over the empty answer to a delete; given several
// lines, such a server stops after the first. As long as a read shows progress,
// the lines that are still there are sent on their own, so none is sent twice in effect.
func (r *run) removedAnyway(ctx context.Context, i int, sent *Sent) bool {
	effects := slices.DeleteFunc(slices.Clone(r.Calls[i].Effects), func(e plan.Effect) bool { return e.Kind == plan.Touch })
	if len(effects) == 0 || effects[0].Kind != plan.Delete && effects[0].Kind != plan.Remove {
		return false
	}
	for {
		r.answered(i, *sent)
		left := r.stillThere(ctx, effects)
		if len(left) == 0 || len(left) == len(effects) || sent.State != Failed {
			return len(left) == 0
		}
		args, narrowed := narrow(sent.Args, linesOf(effects), linesOf(left))
		if !narrowed {
			return false
		}
		next, _ := r.write(ctx, i, args) // the next read tells what came of it
		if effects = left; next.State != NotSent {
			*sent = next
		}
	}
}

// stillThere returns the deletes and removals that a read does not show as made.
func (r *run) stillThere(ctx context.Context, effects []plan.Effect) []plan.Effect {
	var changes []int
	for _, e := range effects {
		changes = append(changes, e.Change)
	}
	slices.Sort(changes)
	views := map[int]*view{}
	for _, v := range r.look(ctx, slices.Compact(changes), claimAll) {
		views[v.change] = v
	}
	return slices.DeleteFunc(slices.Clone(effects), func(e plan.Effect) bool {
		v := views[e.Change]
		if v.err != nil || e.Kind == plan.Delete {
			return v.err == nil && v.object == nil
		}
		c, parent := plan.At(v.c, v.object, r.filledPath(e.Path))
		return parent != nil && !plan.Among(c.LinesIn(e.Field), parent.List(e.Field), r.fill(e.Value.V))
	})
}

func linesOf(effects []plan.Effect) []any {
	lines := make([]any, len(effects))
	for i, e := range effects {
		lines[i] = e.Value.V
	}
	return lines
}

// narrow returns args with the argument that lists all the lines listing only some.
func narrow(args *value.Object, all, some []any) (*value.Object, bool) {
	for name, v := range args.All() {
		if value.Equal(v, all) {
			args = args.Copy()
			args.Set(name, some)
			return args, true
		}
	}
	return nil, false
}
