// Package familytest is the one suite that every family passes. It runs a family's
// tasks through the real planner and runner, and judges by what the service holds.
package familytest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// A Service is a fresh instance of something that a family works on.
type Service struct {
	Families []resource.Family
	// Binding needs its Catalog, and whatever else the families ask for.
	Binding resource.Binding
	// Call makes a call. An error that is no *connector.ToolError is taken for a refusal.
	Call func(tool string, args *value.Object) (any, error)
	// Holds returns all that the service holds, in a form that an exact undo gives back.
	Holds func() string
	// Tasks holds tasks whose every call can be taken back exactly.
	Tasks map[string][]Call
	// Colleague edits something that the task of that name changes, and leaves Mark in what Holds returns.
	Colleague func(task string)
	// Blur makes it impossible to read whole something that the task of that name overwrites.
	// It reports false, or is nil, if there is no such thing.
	Blur func(task string) bool
}

// Mark is what a colleague's edit leaves.
const Mark = "a colleague's"

// A Call is a tool called as it is.
type Call struct {
	Tool string
	Args *value.Object
}

// Do returns a call with the arguments that value.Of makes of pairs.
func Do(tool string, pairs ...any) Call { return Call{tool, value.Of(pairs...)} }

// Run runs the suite. open is called for each case.
func Run(t *testing.T, open func(testing.TB) *Service) {
	cases := map[string]func(*testing.T, func() *Trial, string){
		"apply, undo and do again": applyAndUndo, "a failure at each call": failAtEachCall, "a crash at each step": crashAtEachStep,
		"a colleague's edit": colleaguesEdit, "a lossy read": lossyRead,
	}
	for _, task := range slices.Sorted(maps.Keys(open(t).Tasks)) {
		for name, check := range cases {
			t.Run(task+"/"+name, func(t *testing.T) {
				t.Parallel()
				check(t, func() *Trial {
					service := open(t)
					return NewTrial(t, service, service.Tasks[task])
				}, task)
			})
		}
	}
}

func applyAndUndo(t *testing.T, fresh func() *Trial, _ string) {
	trial := fresh()
	out := trial.ApplyAndUndo()
	if len(out.Records) == 0 {
		t.Error("the task changed nothing")
	}
}

func failAtEachCall(_ *testing.T, fresh func() *Trial, _ string) {
	for nth := range fresh().calls {
		fresh().FailAt(nth+1, false)
		fresh().FailAt(nth+1, true)
	}
}

// crashAtEachStep kills the process at each point of the task, and of the rollback after its last call.
func crashAtEachStep(_ *testing.T, fresh func() *Trial, _ string) {
	for _, failing := range []bool{false, true} {
		step := 1
		for fresh().CrashAt(step, failing) {
			step++
		}
	}
}

func colleaguesEdit(t *testing.T, fresh func() *Trial, task string) {
	trial := fresh()
	out := trial.Apply()
	trial.Colleague(task)
	edited := trial.Holds()
	if !strings.Contains(edited, Mark) {
		t.Fatalf("the colleague left no mark in %s", edited)
	}
	p := trial.PrepareUndo(out)
	if len(p.Problems) > 0 {
		trial.Want(edited, "after a refused undo")
		return
	}
	trial.Send(p)
	if got := trial.Holds(); !strings.Contains(got, Mark) {
		t.Errorf("the undo took the colleague's edit with it: %s", got)
	}
}

func lossyRead(t *testing.T, fresh func() *Trial, task string) {
	trial := fresh()
	if trial.Blur == nil || !trial.Blur(task) {
		return
	}
	before := trial.Holds()
	p, err := apply.Prepare(t.Context(), trial.sources, trial.Intent(), true)
	if err != nil || len(p.Problems) > 0 || slices.ContainsFunc(p.Calls, func(call *resource.Call) bool { return call.Undo.Loses() }) {
		return // it stops, or asks
	}
	trial.Send(trial.PrepareUndo(trial.Send(p)))
	trial.Want(before, "after a task that asked nothing was undone")
}
