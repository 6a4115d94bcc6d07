package demo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

// testlab is a test platform: folders hold test cases, which hold properties
// and steps, which hold actions, which hold controls. Its state is
//
//	{folders: [{test, …}], executions: [{executionId, …}],
//	 testcases: [{testFolderId, testcaseId, …, properties: […],
//	   steps: [{stepId, sort, …, actions: [{actionId, sort, …, controls: [{controlId, sort, …}]}]}]}]}
//
// with each list of lines in running order. Options.Size adds the folder Shop
// with that many test cases.
func testlab(opts Options) connector {
	var tools []tool
	for _, t := range []*tier{folderTier, testcaseTier, propertyTier, stepTier, actionTier, controlTier} {
		tools = append(tools, t.tools()...)
	}
	return connector{
		instructions: "TestLab stores and runs automated tests. A test case lives in a test folder and is a list of steps; " +
			"a step is a list of actions; an action is followed by its controls. Read a test case before you change it.",
		tools: append(tools, runTools()...),
		seed:  func() *value.Object { return seedTestlab(opts.Size) },
	}
}

// A tier is one kind of record of the test platform. All are read and changed alike.
type tier struct {
	noun, path string // action, testcase_step_action
	list       string // the list that holds such records, in the parent or the state
	parent     *tier
	keys       []labKey
	fields     []labField
	below      []string // the lists that a record holds
	about      string

	ordered bool // the server gives the key, appends, and orders by sort
	movable bool // it has a move tool
	patched bool // its update takes the fields under "updates"
}

// A labKey is a part of a record's address. Answers may name it otherwise than arguments do.
type labKey struct{ arg, stored, about string }

type labField struct {
	name, schema, about string
	initial             any // what a create stores when it is left out; nil if it is required
}

// lineage returns the tiers from the top one down to t.
func (t *tier) lineage() []*tier {
	if t == nil {
		return nil
	}
	return append(t.parent.lineage(), t)
}

// holder returns what holds the records that args address.
func (t *tier) holder(state, args *value.Object) (*value.Object, error) {
	if t.parent == nil {
		return state, nil
	}
	_, record, err := t.parent.find(state, args)
	return record, err
}

func (t *tier) find(state, args *value.Object) (holder, record *value.Object, err error) {
	if holder, err = t.holder(state, args); err != nil {
		return nil, nil, err
	}
	if found := t.matching(holder, t.keys, args); len(found) > 0 {
		return holder, found[0], nil
	}
	return holder, nil, fmt.Errorf("%s not found: %s", t.noun, t.address(args))
}

func (t *tier) matching(holder *value.Object, keys []labKey, args *value.Object) (found []*value.Object) {
	for _, item := range holder.List(t.list) {
		record := item.(*value.Object)
		if !slices.ContainsFunc(keys, func(k labKey) bool { return !value.Equal(record.Get(k.stored), args.Get(k.arg)) }) {
			found = append(found, record)
		}
	}
	return found
}

func (t *tier) address(args *value.Object) string {
	var parts []string
	for _, level := range t.lineage() {
		for _, k := range level.keys {
			parts = append(parts, k.arg+"="+value.Text(args.Get(k.arg)))
		}
	}
	return strings.Join(parts, " ")
}

// show returns a record as answers give it: after its parents' keys, without its lists.
func (t *tier) show(record, args *value.Object) *value.Object {
	shown := &value.Object{}
	for _, level := range t.parent.lineage() {
		for _, k := range level.keys {
			shown.Set(k.stored, args.Get(k.arg))
		}
	}
	for name, v := range record.All() {
		if !slices.Contains(t.below, name) {
			shown.Set(name, v)
		}
	}
	shown.Set("usrCreated", "mcp")
	shown.Set("dateCreated", Today+"T08:00:00Z")
	return shown
}

// showTree is show with the lines of each tier in below, one inside the other.
func (t *tier) showTree(record, args *value.Object, below ...*tier) *value.Object {
	shown := t.show(record, args)
	if len(below) == 0 {
		return shown
	}
	args = args.Copy()
	for _, k := range t.keys {
		args.Set(k.arg, record.Get(k.stored))
	}
	lines := []any{}
	for _, line := range record.List(below[0].list) {
		lines = append(lines, below[0].showTree(line.(*value.Object), args, below[1:]...))
	}
	shown.Set(below[0].list, lines)
	return shown
}

func (t *tier) runList(state, args *value.Object) (any, error) {
	holder, err := t.holder(state, args)
	if err != nil {
		return nil, err
	}
	if t == testcaseTier {
		if err := needFolder(state, args); err != nil {
			return nil, err
		}
	}
	shown := []any{}
	for _, record := range t.matching(holder, t.keys[:len(t.keys)-1], args) {
		shown = append(shown, t.show(record, args))
	}
	return value.Of("count", len(shown), t.list, shown), nil
}

func (t *tier) runGet(state, args *value.Object) (any, error) {
	_, record, err := t.find(state, args)
	if err != nil {
		return nil, err
	}
	if t == testcaseTier && args.Get("withSteps") == true {
		return t.showTree(record, args, stepTier, actionTier, controlTier), nil
	}
	return t.show(record, args), nil
}

func (t *tier) runCreate(state, args *value.Object) (any, error) {
	holder, err := t.holder(state, args)
	if err != nil {
		return nil, err
	}
	if !t.ordered && len(t.matching(holder, t.keys, args)) > 0 {
		return nil, fmt.Errorf("%s already exists: %s", t.noun, t.address(args))
	}
	if t == testcaseTier {
		err = needFolder(state, args)
	}
	if err = cmp.Or(err, checkUse(state, args)); err != nil {
		return nil, err
	}
	return value.Of("status", "created", t.noun, t.show(t.add(holder, args), args)), nil
}

// add appends a record made of args and the initial values.
func (t *tier) add(holder, args *value.Object) *value.Object {
	record, siblings := &value.Object{}, holder.List(t.list)
	for _, k := range t.keys {
		record.Set(k.stored, args.Get(k.arg))
	}
	if t.ordered {
		record.Set(t.keys[0].stored, value.Int(highest(siblings, t.keys[0].stored)+1))
		record.Set("sort", value.Int(highest(siblings, "sort")+sortGap))
	}
	for _, f := range t.fields {
		v, given := args.Lookup(f.name)
		if !given {
			v = value.Clone(f.initial)
		}
		record.Set(f.name, v)
	}
	for _, list := range t.below {
		record.Set(list, []any{})
	}
	holder.Set(t.list, append(siblings, record))
	return record
}

func (t *tier) runUpdate(state, args *value.Object) (any, error) {
	holder, record, err := t.find(state, args)
	patch := args
	if t.patched {
		patch = args.Obj("updates")
	}
	if err = cmp.Or(err, checkUse(state, patch)); err != nil {
		return nil, err
	}
	for _, f := range t.updatable() {
		if v, given := patch.Lookup(f.name); given {
			record.Set(f.name, v)
		}
	}
	if t.ordered {
		slices.SortStableFunc(holder.List(t.list), func(a, b any) int { return cmp.Compare(whole(a, "sort"), whole(b, "sort")) })
	}
	return value.Of("status", "updated", t.noun, t.show(record, args)), nil
}

func (t *tier) runDelete(state, args *value.Object) (any, error) {
	holder, record, err := t.find(state, args)
	if err != nil {
		return nil, err
	}
	if t == folderTier {
		inside := testcaseTier.matching(state, testcaseTier.keys[:1], value.Of("testFolder", args.Get("test")))
		if len(inside) > 0 {
			return nil, fmt.Errorf("the folder still holds %d test case(s): delete them first", len(inside))
		}
	}
	holder.Set(t.list, without(holder.List(t.list), record))
	return value.Of("status", "deleted"), nil
}

func (t *tier) runReorder(state, args *value.Object) (any, error) {
	holder, err := t.holder(state, args)
	if err != nil {
		return nil, err
	}
	key := t.keys[0]
	wanted, left, ordered := args.List(key.arg+"s"), holder.List(t.list), []any{}
	for _, id := range wanted {
		if i := slices.IndexFunc(left, func(line any) bool { return value.Equal(line.(*value.Object).Get(key.stored), id) }); i >= 0 {
			ordered, left = append(ordered, left[i]), without(left, left[i])
		}
	}
	if len(left) > 0 || len(ordered) != len(wanted) {
		return nil, fmt.Errorf("%ss must name each of the %d %s once", key.arg, len(holder.List(t.list)), t.list)
	}
	holder.Set(t.list, renumbered(ordered))
	return value.Of("status", "reordered", "order", wanted), nil
}

func (t *tier) runMove(state, args *value.Object) (any, error) {
	holder, record, err := t.find(state, args)
	if err != nil {
		return nil, err
	}
	others, position := without(holder.List(t.list), record), whole(args, "position")
	if position > len(others)+1 {
		return nil, fmt.Errorf("position %d is past the last of the %d %s", position, len(others)+1, t.list)
	}
	holder.Set(t.list, renumbered(slices.Insert(others, position-1, any(record))))
	return value.Of("status", "moved", t.noun, t.show(record, args)), nil
}

const sortGap = 10

func renumbered(lines []any) []any {
	for i, line := range lines {
		line.(*value.Object).Set("sort", value.Int((i+1)*sortGap))
	}
	return lines
}

func without(list []any, item any) []any {
	return slices.DeleteFunc(slices.Clone(list), func(other any) bool { return other == item })
}

func whole(record any, field string) int {
	n, _ := record.(*value.Object).Get(field).(value.Number)
	return int(n.Float())
}

func highest(records []any, field string) (most int) {
	for _, record := range records {
		most = max(most, whole(record, field))
	}
	return most
}

func needFolder(state, args *value.Object) error {
	_, _, err := folderTier.find(state, value.Of("test", args.Get("testFolder")))
	return err
}
