package apply

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// tables is a service on a small database. A new row gets the highest id plus one, a
// name is unique in its table, and deleting a project deletes its tasks.
type tables struct {
	*world
	rows map[string][]*value.Object
}

func newTables(t *testing.T, projects, tasks string) *tables {
	t.Helper()
	db := &tables{rows: map[string][]*value.Object{}}
	for table, rows := range map[string]string{"project": projects, "task": tasks} {
		for _, row := range value.MustParse(rows).([]any) {
			db.rows[table] = append(db.rows[table], row.(*value.Object))
		}
	}
	db.world = scripted(t, db.answer, "list_projects()", "get_project(id: number)", "create_project(name)", "update_project(id: number, name?)", "delete_project(id: number)",
		"list_tasks()", "get_task(id: number)", "create_task(name, project_id?: number)", "update_task(id: number, name?, project_id?: number)", "delete_task(id: number)")
	return db
}

func (db *tables) answer(tool string, args *value.Object) (any, error) {
	verb, table, _ := strings.Cut(strings.TrimSuffix(tool, "s"), "_")
	rows := db.rows[table]
	having := func(name string, v any) func(*value.Object) bool {
		return func(row *value.Object) bool { return value.Equal(row.Get(name), v) }
	}
	at := slices.IndexFunc(rows, having("id", args.Get("id")))
	switch {
	case verb == "list":
		list := []any{}
		for _, row := range rows {
			list = append(list, row)
		}
		return list, nil
	case args.Has("name") && slices.ContainsFunc(rows, having("name", args.Get("name"))):
		return nil, errors.New("that name is taken")
	case verb == "create":
		highest := 0
		for _, row := range rows {
			highest = max(highest, int(row.Get("id").(value.Number).Float()))
		}
		at, rows = len(rows), append(rows, value.Of("id", highest+1))
		db.rows[table] = rows
	case at < 0:
		return nil, errNotFound
	case verb == "delete":
		if db.rows[table] = slices.Delete(rows, at, at+1); table == "project" {
			db.rows["task"] = slices.DeleteFunc(db.rows["task"], having("project_id", args.Get("id")))
		}
		return "ok", nil
	}
	for name, v := range args.All() {
		rows[at].Set(name, v)
	}
	return rows[at], nil
}

func (db *tables) want(t *testing.T, table, rows string) {
	t.Helper()
	if got := fmt.Sprint(db.rows[table]); got != rows {
		t.Errorf("the %ss are %s, want %s, after\n%s", table, got, rows, strings.Join(db.writes, "\n"))
	}
}

func creating(collection string, pairs ...any) *plan.Edit {
	return &plan.Edit{Ref: resource.Ref{Connector: "c", Collection: collection}, Edited: value.Of(pairs...)}
}

func (db *tables) deleting(t *testing.T, table string, id int) *plan.Edit {
	t.Helper()
	return db.change(t, table, value.Of("id", id), nil)
}

func TestPuttingBackLeavesANewObjectThatSomeoneNowUses(t *testing.T) {
	db := newTables(t, `[]`, `[{"id":1,"name":"mine"},{"id":2,"name":"theirs"}]`)
	db.around = func(nth int, write func() error) error {
		if nth != 2 {
			return write()
		}
		db.rows["task"][1].Set("project_id", value.Int(1))
		return errRefused
	}
	out := db.apply(t, db.intent(creating("project", "name", "new"), db.deleting(t, "task", 1)))
	db.want(t, "task", `[{"id":1,"name":"mine"} {"id":2,"name":"theirs","project_id":1}]`)
	if !strings.Contains(fmt.Sprint(out.Left), "c.task 2 now refers to it") || len(out.Records) != 1 {
		t.Errorf("left: %v; records: %v", out.Left, out.Records)
	}
}

func TestUndoFollowsObjectsThatCameBackUnderEachOthersKeys(t *testing.T) {
	db := newTables(t, `[]`, `[{"id":1,"name":"a"},{"id":3,"name":"b"},{"id":4,"name":"c"}]`)
	first := db.apply(t, db.intent(db.change(t, "task", value.Of("id", 4), setting("name", "C"))))
	second := db.apply(t, db.intent(db.deleting(t, "task", 4), db.deleting(t, "task", 3)))
	back := db.undo(t, second)
	db.want(t, "task", `[{"id":1,"name":"a"} {"id":2,"name":"b"} {"id":3,"name":"C"}]`)
	slices.Reverse(back.Records)
	db.undo(t, first, Later{Records: second.Records}, Later{Records: back.Records})
	db.wantWrites(t, `update_task { id: 3, name: "c" }`)
}

func TestUndoLeavesALaterTasksObjectUnderAReusedKey(t *testing.T) {
	db := newTables(t, `[]`, `[]`)
	first := db.apply(t, db.intent(creating("task", "name", "x")))
	second := db.apply(t, db.intent(db.deleting(t, "task", 1)))
	third := db.apply(t, db.intent(creating("task", "name", "x")))
	p := must(PrepareUndo(t.Context(), db.sources, Done{Records: first.Records, Later: []Later{{Records: second.Records, Holds: true}, {Records: third.Records, Holds: true}}}, true))
	if len(p.Calls) > 0 || !strings.Contains(fmt.Sprint(p.Problems), "created another") {
		t.Errorf("calls: %d; problems: %v", len(p.Calls), p.Problems)
	}
}

func TestWhatTookAnObjectsNameGoesBeforeItComesBack(t *testing.T) {
	db := newTables(t, `[]`, `[{"id":1,"name":"a","project_id":7},{"id":2,"name":"b"}]`)
	in := db.intent()
	in.Steps = []plan.Step{
		{Direct: &plan.Direct{Connector: "c", Tool: "delete_task", Args: value.Of("id", 1), Slot: in.NewSlot()}},
		{Direct: &plan.Direct{Connector: "c", Tool: "create_task", Args: value.Of("name", "a"), Slot: in.NewSlot()}},
	}
	db.undo(t, db.apply(t, in))
	db.wantWrites(t, `delete_task { id: 3 }`, `create_task { name: "a", project_id: 7 }`)
}

func TestUndoDoesNotFollowTheFormerOwnerOfAReusedKey(t *testing.T) {
	db := newTables(t, `[]`, `[{"id":1,"name":"a"},{"id":2,"name":"b"},{"id":3,"name":"c"}]`)
	first := db.apply(t, db.intent(db.change(t, "task", value.Of("id", 1), setting("name", "A"))))
	second := db.apply(t, db.intent(db.deleting(t, "task", 3)))
	third := db.apply(t, db.intent(db.deleting(t, "task", 1)))
	aIsThree := db.undo(t, third)
	cIsFour := db.undo(t, second, Later{Records: third.Records}, Later{Records: aIsThree.Records})
	db.undo(t, first, Later{Records: second.Records}, Later{Records: third.Records}, Later{Records: aIsThree.Records}, Later{Records: cIsFour.Records})
	db.want(t, "task", `[{"id":2,"name":"b"} {"id":3,"name":"a"} {"id":4,"name":"c"}]`)
}

func TestAnObjectGetsItsNameBackAfterItsSuccessorIsGone(t *testing.T) {
	db := newTables(t, `[{"id":1,"name":"a"}]`, `[]`)
	db.undo(t, db.apply(t, db.intent(db.change(t, "project", value.Of("id", 1), setting("name", "old")), creating("project", "name", "a"))))
	db.wantWrites(t, `delete_project { id: 2 }`, `update_project { id: 1, name: "a" }`)
}

func TestAFieldIsPutBackWhenSettingItAgainFails(t *testing.T) {
	db := newTables(t, `[{"id":1,"name":"a"}]`, `[]`)
	db.mute, db.around = true, failing(2, false, errRefused)
	in := db.intent()
	for _, name := range []string{"b", "c"} {
		in.Steps = append(in.Steps, plan.Step{Direct: &plan.Direct{Connector: "c", Tool: "update_project", Args: value.Of("id", 1, "name", name), Slot: in.NewSlot()}})
	}
	db.apply(t, in)
	db.want(t, "project", `[{"id":1,"name":"a"}]`)
}

func TestWordsThatSoundLikeAFailureYieldToARead(t *testing.T) {
	for made, want := range map[bool]string{true: `[{"id":1,"name":"b"}]`, false: `[{"id":1,"name":"a"}]`} {
		db := newTables(t, `[{"id":1,"name":"a"}]`, `[]`)
		const said = "Could not notify the watchers"
		db.around = failing(1, made, &connector.ToolError{Message: said, Hidden: true, Answer: &connector.Answer{Value: said}})
		out := db.apply(t, db.intent(db.change(t, "project", value.Of("id", 1), setting("name", "b"))))
		if db.want(t, "project", want); (out.Stopped == nil) != made {
			t.Errorf("made: %t; stopped: %v", made, out.Stopped)
		}
	}
}

func TestRedoDoesNotTakeAnothersCopyForItsOwn(t *testing.T) {
	db := newTables(t, `[]`, `[{"id":1,"name":"old"}]`)
	first := db.apply(t, db.intent(db.deleting(t, "task", 1), creating("task", "name", "new")))
	second := db.apply(t, db.intent(db.deleting(t, "task", 2)))
	newIsOne := db.undo(t, second)
	oldIsTwo := db.undo(t, first, Later{Records: second.Records}, Later{Records: newIsOne.Records})
	newIsThree := db.undo(t, oldIsTwo)
	db.undo(t, newIsOne, Later{Records: oldIsTwo.Records}, Later{Records: newIsThree.Records})
	db.wantWrites(t, `delete_task { id: 3 }`)
}
