package apply

import (
	"cmp"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// This file makes one record of each object out of those of several tasks, for a
// rewind. The joined record leads from what the last task left to what undoing
// them one by one, newest first, would leave. So each object is written once.

// A joiner adds one task to the trails.
type joiner struct {
	task   string
	trails []*trail
	byKey  map[string]*trail // by the key that each object has now
	moves  []resource.Move   // of the tasks before
}

// joinTask carries the trails over a task that is taken back too, and starts one for each object that is new to them.
func joinTask(sources resource.Sources, trails []*trail, earlier []resource.Move, task Later) []*trail {
	j := &joiner{task.ID, trails, make(map[string]*trail, len(trails)), earlier}
	for _, t := range trails {
		if c := sources.Of(t.Ref); c != nil && !t.succeeded {
			j.byKey[t.Of(c, t.Made).Key()] = t
		}
	}
	along := takenAlong(trails, task)
	for _, step := range task.Records {
		j.traceBack(step)
	}
	var copies []Record
	for _, step := range slices.Concat(along, task.Records) {
		c := sources.Of(step.Ref)
		if t := j.byKey[step.Former().Key()]; step.Was != nil && step.Before == nil && t != nil && t.Made == nil {
			t.ID, t.Before = step.ID, plan.Rekey(c, t.Before, t.Before, step.After)
			t.reach(step, task.ID)
			copies = append(copies, step)
		} else if t := j.byKey[step.Key()]; t == nil || !t.join(c, step, task.ID) {
			j.trails = append(j.trails, &trail{Record: step, accepted: step.After, last: task.ID, lastFound: step.Before})
		}
	}
	for _, t := range j.trails {
		t.repoint(sources, copies)
	}
	return slices.DeleteFunc(j.trails, func(t *trail) bool { return t.Before == nil && t.Made == nil && !t.inDoubt() })
}

// join adds what a task did under the trail's key. It reports false if that was done to another object.
func (t *trail) join(c *catalog.Collection, step Record, task string) bool {
	if t.inDoubt() && !t.deleted && !plan.Differ(c, t.lastFound, step.Before) {
		step = t.passUnshown(c, step)
	}
	if t.deleted && step.Before != nil && plan.ChoosesKey(c, c.Key[0].Name) {
		t.deleted = false // it may have been moved back, which its state will tell
	}
	switch {
	case t.deleted:
		t.succeeded = true
		return false
	case t.Made == nil && step.Before == nil:
		t.Replaced = !c.Verbatim
	case t.Made == nil && !plan.ChoosesKey(c, c.Key[0].Name):
		return false // the service has given its key to another object
	case t.Made == nil:
		t.obstruct("someone else created it again", task)
	case step.Before == nil && t.Before != nil:
		t.obstruct("someone else deleted it", task)
	case step.Before != nil:
		t.bridge(c, step, task)
	}
	t.reach(step, task)
	return true
}

func (t *trail) inDoubt() bool { return t.Unconfirmed || t.Possible }

// passUnshown takes a write that the next task still did not see off the trail.
// If the service had accepted it, it goes on as a part of that task's.
func (t *trail) passUnshown(c *catalog.Collection, step Record) Record {
	if t.Unconfirmed && t.lastFound != nil && t.Made != nil && step.Made != nil {
		step.Made, step.Unconfirmed = plan.Merge(c, t.lastFound, t.Made, step.Made), true
	}
	t.Made, t.After, t.accepted = step.Before, step.Before, step.Before
	t.Unconfirmed, t.Possible = false, false
	return step
}

// obstacleTo is changedSince for a trail. A last write that is in doubt is judged
// by itself, or one that would have restored the object would hide all the others.
func (s *survey) obstacleTo(c *catalog.Collection, t *trail) string {
	if t.last == "" || !t.inDoubt() {
		return cmp.Or(t.obstacle, s.changedSince(c, &t.Record, t.accepted))
	}
	last := t.Record
	last.Before = t.lastFound
	obstacle := s.changedSince(c, &last, t.accepted)
	t.Made = last.Made
	return cmp.Or(t.obstacle, obstacle)
}

// bridge checks that a task found the object as the one before had left it, and allows for what that one did not do itself.
func (t *trail) bridge(c *catalog.Collection, step Record, task string) {
	found := step.Before
	shownSince := t.inDoubt() && !plan.Differ(c, t.Made, found)
	var others []string
	switch {
	case shownSince:
	case t.Before == nil && !t.Unconfirmed && plan.Differ(c, t.Made, t.After):
		others = plan.Differences(c, t.Made, t.After)
	case t.Before == nil && len(plan.Gained(c, t.accepted, found)) > 0:
		others = plan.Gained(c, t.accepted, found)
	case !plan.Differ(c, t.After, found):
	case plan.Differ(c, t.accepted, found):
		others = plan.Differences(c, t.After, found)
	default:
		t.Before, t.Made = plan.Rekey(c, t.Before, t.After, found), plan.Rekey(c, t.Made, t.After, found)
	}
	switch {
	case others != nil && c.Whole:
		t.obstruct("someone else changed it", task)
	case others != nil:
		t.obstruct("someone else changed it ("+strings.Join(others, ", ")+")", task)
	case t.Before != nil && !c.Whole && plan.Differ(c, t.Made, found):
		t.Before, t.Gaps = plan.Merge(c, t.Made, t.Before, found), slices.Concat(t.Gaps, step.Gaps)
	}
}

func (t *trail) obstruct(what, next string) {
	if t.obstacle == "" {
		t.obstacle = what + " between " + t.last + " and " + next
	}
}

// reach makes the trail end as a task left the object.
func (t *trail) reach(step Record, task string) {
	t.Made, t.After, t.accepted = step.Made, step.After, step.After
	t.last, t.lastFound = task, step.Before
	t.Unconfirmed, t.Possible = step.Unconfirmed, step.Possible
	t.Replaced = (t.Replaced || step.Replaced) && t.Before != nil && t.Made != nil
}

// shareBulk gives a state that was stored without its bulk, as that of a file that only moved is,
// the bulk of an equal state. A later task that changed or deleted the file has kept one.
func shareBulk(sources resource.Sources, trails []*trail, later []Later) {
	whole := map[string]*value.Object{}
	form := func(ref resource.Ref, state *value.Object) (name string, lacksBulk bool) {
		keeper, ok := sources.Type(ref).(resource.Keeper)
		if !ok || state == nil {
			return "", false
		}
		shape := sources.Type(ref).Shape()
		return ref.Collection + value.Fingerprint(keeper.Pack(state, false)), !state.Has(shape.Body)
	}
	for _, task := range later {
		for _, step := range task.Records {
			if name, lacksBulk := form(step.Ref, step.Before); task.Own && name != "" && !lacksBulk {
				whole[name] = step.Before
			}
		}
	}
	for _, t := range trails {
		if name, lacksBulk := form(t.Ref, t.Before); lacksBulk && whole[name] != nil {
			t.Before = whole[name]
		}
	}
}
