package observe

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/family/familytest"
	"mcpdelta/engine/family/record"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

var do = familytest.Do

// board plays a task tracker with no delete, in which most tools set more than they say.
func board(t testing.TB) *familytest.Service {
	task := func(id, status string, blocker any) *value.Object {
		return value.Of("id", id, "title", "Task "+id, "status", status, "blockers", blocker, "is_starred", value.Int(0), "handoff_notes", "none yet", "owner", "ana")
	}
	tasks := value.Of("1", task("1", "review", nil), "2", task("2", "blocked", "no access"))
	sets := map[string]func(args *value.Object) *value.Object{
		"update_task": func(args *value.Object) *value.Object {
			return value.Of("title", args.Get("title"), "status", args.Get("status"))
		},
		"set_blocker": func(args *value.Object) *value.Object {
			return value.Of("blockers", args.Get("reason"), "status", "blocked")
		},
		"set_handoff_notes":  func(args *value.Object) *value.Object { return value.Of("handoff_notes", args.Get("notes")) },
		"set_secret_note":    func(*value.Object) *value.Object { return nil },
		"resolve_blocker":    func(*value.Object) *value.Object { return value.Of("status", "doing") },
		"star_task":          func(*value.Object) *value.Object { return value.Of("is_starred", value.Int(1)) },
		"unstar_task":        func(*value.Object) *value.Object { return value.Of("is_starred", value.Int(0)) },
		"archive_task":       func(*value.Object) *value.Object { return value.Of("status", "archived") },
		"reopen_task":        func(*value.Object) *value.Object { return value.Of("status", "todo") },
		"mark_tasks_done":    func(*value.Object) *value.Object { return value.Of("status", "done") },
		"escalate_task":      func(*value.Object) *value.Object { return value.Of("status", "review", "owner", "boss") },
		"close_task_account": func(*value.Object) *value.Object { return nil },
		"finish_task":        func(*value.Object) *value.Object { return nil },
		"send_task":          func(*value.Object) *value.Object { return value.Of("status", "done") },
	}
	call := func(tool string, args *value.Object) (any, error) {
		if tool == "list_tasks" {
			var all []any
			for _, one := range tasks.All() {
				all = append(all, one)
			}
			return all, nil
		}
		if tool == "create_task" {
			args = value.Of("task_id", fmt.Sprint(tasks.Len()+1), "title", args.Get("title"))
			tasks.Set(args.Str("task_id"), task(args.Str("task_id"), "todo", nil))
			tool = "update_task"
		}
		var held *value.Object
		for _, id := range append(args.List("task_ids"), args.Get("task_id")) {
			if id == nil {
				continue
			}
			if held = tasks.Obj(value.Text(id)); held == nil {
				return nil, errors.New("task not found")
			}
			if tool == "resolve_blocker" {
				held.Set("blockers", nil)
			}
			if tool == "get_task" {
				break
			}
			for name, v := range sets[tool](args).All() {
				if v != nil {
					held.Set(name, v)
				}
			}
		}
		return held, nil
	}
	return &familytest.Service{
		Families: []resource.Family{record.Family{}, Family{}},
		Binding: resource.Binding{Catalog: testkit.Catalog(t, "list_tasks()", "get_task(task_id)", "create_task(title)",
			"update_task(task_id, title?, status?: todo|doing|review|blocked|done)", "set_blocker(task_id, reason)", "resolve_blocker(task_id)",
			"set_handoff_notes(task_id, notes)", "set_secret_note(task_id, text)", "star_task(task_id)", "unstar_task(task_id)", "archive_task(task_id)",
			"reopen_task(task_id)", "mark_tasks_done(task_ids: string[])", "escalate_task(task_id)", "finish_task(task_id)", "close_task_account(task_id)", "send_task(task_id)")},
		Call: call, Holds: tasks.String,
		Colleague: func(string) { tasks.Obj("1").Set("title", familytest.Mark) },
		Tasks: map[string][]familytest.Call{
			"a tool of its own":       {do("set_handoff_notes", "task_id", "1", "notes", "see Bo")},
			"star":                    {do("star_task", "task_id", "1")},
			"block":                   {do("set_blocker", "task_id", "1", "reason", "waiting")},
			"resolve":                 {do("resolve_blocker", "task_id", "2")},
			"archive":                 {do("archive_task", "task_id", "1")},
			"several, with no setter": {do("mark_tasks_done", "task_ids", []any{"1", "2"}), do("star_task", "task_id", "2")},
		},
	}
}

func TestSuite(t *testing.T) { familytest.Run(t, board) }

func TestACallIsGradedByWhatItIsSeenToDo(t *testing.T) {
	for tool, want := range map[string]struct {
		asks  bool
		after resource.Reason
		grade resource.Grade
	}{
		"escalate_task":      {true, resource.MayDoMore, resource.Partial},
		"close_task_account": {true, resource.Unexplained, resource.None},
		"finish_task":        {false, resource.NoChange, resource.None},
		"send_task":          {false, resource.Outward, resource.None},
		"set_secret_note":    {true, resource.Unseen, resource.None},
	} {
		args := value.Of("task_id", "2")
		if tool == "set_secret_note" {
			args.Set("text", "x")
		}
		trial := familytest.NewTrial(t, board(t), []familytest.Call{{Tool: tool, Args: args}})
		p := trial.Prepare()
		asks := p.Calls[0].Undo.Loses()
		if got := trial.Send(p).Sent[0].Undo; asks != want.asks || got.Reason != want.after || got.Grade != want.grade {
			t.Errorf("%s: asks %t, and is then graded %+v; want %+v", tool, asks, got, want)
		}
	}
}

func TestARollbackNamesWhatNoToolSetsBack(t *testing.T) {
	service := board(t)
	trial := familytest.NewTrial(t, service, []familytest.Call{do("escalate_task", "task_id", "2"), do("star_task", "task_id", "9")})
	out := trial.Send(trial.Prepare())
	if left := fmt.Sprint(out.Left); out.Stopped == nil || !strings.Contains(left, "owner") {
		t.Errorf("stopped by %v, and left %s", out.Stopped, left)
	}
	testkit.Contains(t, service.Holds(), `"title":"Task 2","status":"blocked"`, `"owner":"boss"`)
}

func TestAnArchiveTakesBackACreate(t *testing.T) {
	service := board(t)
	trial := familytest.NewTrial(t, service, []familytest.Call{do("create_task", "title", "New")})
	p := trial.PrepareUndo(trial.Apply())
	out := trial.Send(p)
	testkit.Contains(t, service.Holds(), `"title":"New","status":"archived"`)
	said := slices.ContainsFunc(p.Notices, func(n resource.Notice) bool { return n.Code == resource.Archived })
	if !said || !out.Confirmed() || out.Count(apply.Made) != 1 {
		t.Errorf("notices %v, confirmed %t", p.Notices, out.Confirmed())
	}
}
