package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/demo"
	"mcpdelta/engine/learned"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

func tickets(opts demo.Options) *world { return newWorld("tickets", opts) }

func (w *world) colleague(id string, pairs ...any) {
	must(w.call("update_ticket", value.Of(append([]any{"id", id}, pairs...)...)))
}

func (w *world) wantField(t *testing.T, id, name string, want any) {
	t.Helper()
	if got := w.ticket(id).Get(name); !value.Equal(got, value.Of("", want).Get("")) {
		t.Fatalf("%s has %s = %s, want %v", id, name, value.Literal(got), want)
	}
}

func closing(w *world, count int) *plan.Intent {
	var edits []*plan.Edit
	for i := range count {
		edits = append(edits, w.edit(fmt.Sprint("T-", i+1), setting("title", "done")))
	}
	return w.intent(edits...)
}

func newTicket(title string, more ...any) *plan.Edit {
	return &plan.Edit{Ref: resource.Ref{Connector: "c", Collection: "ticket"}, Edited: value.Of(append([]any{"title", title}, more...)...)}
}

func TestAColleaguesChangeSurvivesTheTaskAndItsUndo(t *testing.T) {
	w := tickets(demo.Options{With: []string{"comments"}})
	in := w.intent(w.edit("T-1", setting("labels", []string{"late"}, "comments", []any{value.Of("body", "mine")})))
	w.colleague("T-1", "labels", []string{"vip"})
	w.around = func(nth int, write func() error) error {
		if nth == 2 {
			w.colleague("T-1", "title", "Renamed")
			must(w.call("add_comment", value.Of("ticket", "T-1", "body", "theirs")))
		}
		return write()
	}
	out := w.apply(t, in)
	w.wantField(t, "T-1", "labels", []string{"vip", "late"})

	w.around = nil
	w.undo(t, out)
	w.wantWrites(t, `update_ticket { id: "T-1", labels: ["vip"] }`, `delete_comment { ticket: "T-1", id: "C-3" }`)
	w.wantField(t, "T-1", "title", "Renamed")
}

func TestPuttingBackLeavesWhatSomeoneChangedMeanwhile(t *testing.T) {
	w := tickets(demo.Options{})
	w.around = func(nth int, write func() error) error {
		if nth == 3 {
			w.colleague("T-1", "title", "Theirs")
			return errRefused
		}
		return write()
	}
	out := w.apply(t, closing(w, 3))
	w.wantField(t, "T-1", "title", "Theirs")
	w.wantField(t, "T-2", "title", "Typo on the pricing page")
	if len(out.Left) != 1 || !strings.Contains(out.Left[0].Error(), "T-1: changed by someone else") {
		t.Errorf("left: %v", out.Left)
	}
}

func TestACallThatTimedOutIsNeitherRetriedNorTakenBack(t *testing.T) {
	w := tickets(demo.Options{})
	w.around = failing(2, true, connector.ErrTimeout)
	out := w.apply(t, closing(w, 3))
	w.wantWrites(t, `update_ticket { id: "T-1", title: "done" }`, `update_ticket { id: "T-2", title: "done" }`, `update_ticket { id: "T-1", title: "Login broken" }`)
	if !out.Sent[1].MayLand || len(out.Records) != 1 || out.Records[0].Name() != "T-2" {
		t.Fatalf("sent: %+v; records: %+v", out.Sent, out.Records)
	}
	w.around = nil
	w.undo(t, out)
	w.wantField(t, "T-2", "title", "Typo on the pricing page")
}

func TestCancellingPutsBack(t *testing.T) {
	w := tickets(demo.Options{})
	ctx, cancel := context.WithCancel(context.Background())
	w.around = func(_ int, write func() error) error {
		cancel()
		return write()
	}
	out := Run(ctx, w.sources, must(Prepare(ctx, w.sources, closing(w, 3), true)), w.options())
	w.wantWrites(t, `update_ticket { id: "T-1", title: "done" }`, `update_ticket { id: "T-1", title: "Login broken" }`)
	if out.Stopped == nil || len(out.Records) > 0 {
		t.Errorf("stopped: %v; records: %v", out.Stopped, out.Records)
	}
}

func TestALongTaskReadsAgain(t *testing.T) {
	for field, stops := range map[string]bool{"title": true, "assignee": false} {
		w := tickets(demo.Options{Size: 60})
		w.around = func(nth int, write func() error) error {
			if nth == 10 {
				w.colleague("T-55", field, "theirs")
			}
			return write()
		}
		out := w.apply(t, closing(w, 60))
		if (out.Stopped != nil) != stops || (w.ticket("T-1").Str("title") != "done") != stops {
			t.Errorf("%s: stopped: %v; T-1: %s", field, out.Stopped, w.ticket("T-1"))
		}
		w.wantField(t, "T-55", field, "theirs")
	}
}

func TestWritesRunTogetherOnlyAsFarAsAllowed(t *testing.T) {
	w := tickets(demo.Options{Size: 8})
	w.sources["c"].Parallel = 4
	var first sync.WaitGroup
	first.Add(4)
	slots := make(chan bool, 4)
	w.around = func(nth int, write func() error) error {
		select {
		case slots <- true:
			defer func() { <-slots }()
		default:
			t.Error("more than 4 writes at once")
		}
		if nth <= 4 {
			first.Done()
			first.Wait() // it never returns unless four are under way
		}
		return write()
	}
	if out := w.apply(t, closing(w, 8)); out.Stopped != nil || len(out.Records) != 8 {
		t.Errorf("stopped: %v; %d records", out.Stopped, len(out.Records))
	}
}

func TestKeysAreFoundWhenAnswersDoNotTellThem(t *testing.T) {
	w := tickets(demo.Options{With: []string{"comments"}})
	w.mute = true
	out := w.apply(t, w.intent(newTicket("Login broken", "comments", []any{value.Of("body", "hi")})))
	w.wantWrites(t, `create_ticket { title: "Login broken" }`, `add_comment { ticket: "T-4", body: "hi" }`)
	w.undo(t, out)
	w.wantWrites(t, `delete_ticket { id: "T-4" }`)
}

func TestAWriteThatWasIgnoredIsAFailure(t *testing.T) {
	w := tickets(demo.Options{})
	w.around = func(int, func() error) error { return nil }
	out := w.apply(t, closing(w, 1))
	if unshown, ok := errors.AsType[*UnshownError](out.Stopped); !ok || unshown.What != `title still reads "Login broken"` {
		t.Errorf("stopped: %v", out.Stopped)
	}
}

func TestACacheIsReadPast(t *testing.T) {
	w := tickets(demo.Options{})
	w.cache = map[string]*connector.Answer{}
	out := w.apply(t, closing(w, 1))
	if !out.Confirmed() || w.sources["c"].Memory.Freshness() != learned.Caches {
		t.Fatalf("records: %+v; freshness %q", out.Records, w.sources["c"].Memory.Freshness())
	}
	if undone := w.undo(t, out); !undone.Confirmed() {
		t.Errorf("records: %+v", undone.Records)
	}
	w.wantField(t, "T-1", "title", "Login broken")
}

func TestACacheDoesNotHideAColleaguesChange(t *testing.T) {
	w := tickets(demo.Options{})
	w.cache = map[string]*connector.Answer{}
	in := closing(w, 1)
	w.colleague("T-1", "title", "Theirs")
	if p := must(Prepare(context.Background(), w.sources, in, true)); len(p.Problems) != 1 {
		t.Errorf("problems: %v", p.Problems)
	}
}

func TestACacheThatCannotBeReadPastLosesNothing(t *testing.T) {
	w := tickets(demo.Options{})
	w.cache, w.alone = map[string]*connector.Answer{}, true
	first := w.apply(t, w.intent(w.edit("T-1", setting("status", "closed", "labels", []string{"a"}))))
	if first.Confirmed() {
		t.Fatal("a stale read confirmed the write")
	}
	reopen := w.edit("T-1", setting("labels", []string{"b"}))
	reopen.Assigned = []string{"status"}
	if second := w.apply(t, w.intent(reopen)); second.Confirmed() {
		t.Error("a stale read confirmed the second write")
	}
	w.wantWrites(t, `update_ticket { id: "T-1", status: "open", labels: ["a", "b"] }`)

	closed := w.apply(t, w.intent(w.edit("T-2", setting("status", "open"))))
	if undone := w.undo(t, closed); undone.Confirmed() {
		t.Error("a stale read confirmed the undo")
	}
	w.wantField(t, "T-2", "status", "closed")

	w.around = failing(2, false, errRefused)
	w.apply(t, w.intent(w.edit("T-3", setting("title", "x")), w.edit("T-2", setting("title", "y"))))
	w.wantField(t, "T-3", "title", "Export is slow")
}

func TestADeleteThatFailsButWorksCounts(t *testing.T) {
	w := tickets(demo.Options{})
	w.around = failing(1, true, errRefused)
	out := w.apply(t, w.intent(&plan.Edit{Ref: resource.Ref{Connector: "c", Collection: "ticket", ID: value.Of("id", "T-2")}}))
	if out.Stopped != nil || w.ticket("T-2") != nil || len(out.Notices) != 1 {
		t.Errorf("stopped: %v; notes: %v", out.Stopped, out.Notices)
	}
}

func TestUndoRefusesWholeWhenOneObjectChanged(t *testing.T) {
	w := tickets(demo.Options{With: []string{"clock"}})
	out := w.apply(t, closing(w, 2))
	w.colleague("T-1") // only its clock moves
	w.colleague("T-2", "assignee", "bo")
	p := must(PrepareUndo(context.Background(), w.sources, Done{Records: out.Records}, true))
	if len(p.Calls) > 0 || fmt.Sprint(p.Problems) != "[c.ticket T-2: it changed since (assignee)]" {
		t.Errorf("%d call(s); problems: %v", len(p.Calls), p.Problems)
	}
}

func TestUndoFollowsWhatLaterUndosLeft(t *testing.T) {
	w := tickets(demo.Options{})
	first := w.apply(t, w.intent(w.edit("T-3", setting("status", "open"))))
	var later []Later
	for _, edit := range []func() *plan.Edit{
		func() *plan.Edit {
			return w.edit("T-3", func(o *value.Object) {
				o.Set("comments", append(o.List("comments"), value.Of("body", "stays")))
				o.Set("title", "x")
			})
		},
		func() *plan.Edit { return &plan.Edit{Ref: first.Records[0].Ref} },
	} {
		task := w.apply(t, w.intent(edit()))
		later = append(later, Later{Records: task.Records}, Later{Records: w.undo(t, task).Records})
	}
	w.undo(t, first, later...)
	w.wantWrites(t, `update_ticket { id: "T-4", status: "closed" }`)
}

func TestRecoveryOnlyFinishesATaskThatMadeEveryCall(t *testing.T) {
	w := tickets(demo.Options{})
	w.apply(t, w.intent(newTicket("New"), w.edit("T-1", setting("status", "closed"))))
	w.writes = nil
	task := must(ReadLog(w.log, nil))
	out := must(task.Recover(context.Background(), w.sources, w.options()))
	if w.wantWrites(t); !task.Complete() || out.Stopped != nil || len(out.Records) != 2 {
		t.Errorf("stopped: %v; records: %+v", out.Stopped, out.Records)
	}
}

func TestRecoveryLeavesWhatIsNotItsOwn(t *testing.T) {
	w := tickets(demo.Options{})
	w.apply(t, w.intent(newTicket("Mine"), newTicket("Adopted"), w.edit("T-1", setting("status", "closed"))))
	// The log ends before the last call was sent; a colleague made that same change, and took on a new ticket.
	w.log, w.writes = w.log[:len(w.log)-2], nil
	w.colleague("T-5", "assignee", "bo")
	out := must(must(ReadLog(w.log, nil)).Recover(context.Background(), w.sources, w.options()))
	w.wantWrites(t, `delete_ticket { id: "T-4" }`)
	if len(out.Left) != 1 || !strings.Contains(out.Left[0].Error(), "T-5") {
		t.Errorf("left: %v", out.Left)
	}
}

func TestRecoveryDoesNotDeleteALookAlike(t *testing.T) {
	for name, c := range map[string]struct {
		theirs *value.Object
		late   bool
	}{
		"with more in it": {value.Of("title", "Same", "assignee", "bo"), false},
		"long after":      {value.Of("title", "Same"), true},
	} {
		w := tickets(demo.Options{})
		w.around = failing(1, false, connector.ErrTimeout)
		w.apply(t, w.intent(newTicket("Same")))
		must(w.call("create_ticket", c.theirs))
		w.log, w.writes = w.log[:2], nil
		opts := w.options()
		opts.Late = c.late
		out := must(must(ReadLog(w.log, nil)).Recover(context.Background(), w.sources, opts))
		if w.wantWrites(t); len(out.Left) != 1 || len(out.Records) > 0 || out.Sent[0].Checked {
			t.Errorf("%s: left %v; records %v", name, out.Left, out.Records)
		}
	}
}

func TestAnUpdateThatWipesWhatItIsNotGivenIsPutBack(t *testing.T) {
	w := tickets(demo.Options{})
	w.around = func(_ int, write func() error) error {
		w.colleague("T-3", "assignee", nil, "labels", []string{}) // as an update that replaces the object would
		return write()
	}
	task := func() *Outcome { return w.apply(t, w.intent(w.edit("T-3", setting("title", "x")))) }
	if out := task(); !strings.Contains(fmt.Sprint(out.Stopped), "emptied labels, assignee") {
		t.Errorf("stopped: %v", out.Stopped)
	}
	const rest = `status: "closed", labels: ["performance"], assignee: "ana" }`
	w.wantWrites(t, `update_ticket { id: "T-3", title: "x" }`, `update_ticket { id: "T-3", title: "Export is slow", `+rest)
	if out := task(); !out.Confirmed() {
		t.Errorf("the second time: %v", out.Stopped)
	}
	w.wantWrites(t, `update_ticket { id: "T-3", title: "x", `+rest)
}

func TestAChangeBeforeTheReadBackIsNotTheTasks(t *testing.T) {
	for id, edit := range map[string]func(*world) *plan.Edit{
		"T-1": func(w *world) *plan.Edit { return w.edit("T-1", setting("assignee", "mine")) },
		"T-4": func(*world) *plan.Edit { return newTicket("New") },
	} {
		w := tickets(demo.Options{})
		w.around = func(_ int, write func() error) error {
			defer w.colleague(id, "assignee", "theirs")
			return write()
		}
		out := w.apply(t, w.intent(edit(w)))
		if p := must(PrepareUndo(context.Background(), w.sources, Done{Records: out.Records}, true)); len(p.Calls) > 0 {
			t.Errorf("%s: the undo would call %s %s", id, p.Calls[0].Tool, p.Calls[0].Args)
		}
	}
}

func TestAnUndoFindsAWriteThatLandedLate(t *testing.T) {
	w := tickets(demo.Options{})
	w.around = failing(1, false, connector.ErrTimeout)
	out := w.apply(t, closing(w, 1))
	w.around = nil
	w.undo(t, out)
	w.wantWrites(t)
	w.colleague("T-1", "title", "done")
	w.undo(t, out)
	w.wantWrites(t, `update_ticket { id: "T-1", title: "Login broken" }`)
}

func TestAnObjectThatItsChangeHidesIsPutBack(t *testing.T) {
	w := tickets(demo.Options{})
	// A connector with no get, whose list shows open tickets only.
	hiding := *w.collection("ticket")
	hiding.Get, hiding.Lines, hiding.List = nil, nil, &catalog.Op{Tool: "list_tickets", Fixed: value.Of("status", "open")}
	tools := *w.sources["c"].Catalog
	tools.Collections = []*catalog.Collection{&hiding}
	w.use(&tools)

	out := w.apply(t, w.intent(w.edit("T-1", setting("status", "closed"))))
	if undone := w.undo(t, out); out.Confirmed() || !undone.Confirmed() {
		t.Errorf("the task: %+v; its undo: %+v", out.Records, undone.Records)
	}
	w.wantWrites(t, `update_ticket { id: "T-1", status: "open" }`)
}

func TestWhatARefusalBlamesOnSomeoneElseIsLeft(t *testing.T) {
	w := tickets(demo.Options{})
	w.around = func(int, func() error) error {
		w.colleague("T-1", "status", "closed")
		return &connector.ToolError{Message: "409 already closed by bo"}
	}
	w.apply(t, w.intent(w.edit("T-1", setting("status", "closed"))))
	w.wantField(t, "T-1", "status", "closed")
}
