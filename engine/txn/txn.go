// Package txn is the one way to a write:
//
//	lock ─> prepare ─> gate ─> log ─> send ─> read back ─> record
//
// A program, a document, an undo and a live call each make a Request, and
// Task.Submit takes it all the way. Recovery picks the same log up after a crash.
// No lock is held while a program runs or a person decides.
//
// A Result holds no prose. The few words that are stored, for a person to approve
// or to read in the history, come from a Wording.
package txn

import (
	"context"
	"fmt"
	"sync"
	"time"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/services"
	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

// A Runner serves one home. It is safe for concurrent use, and many processes may share the home.
type Runner struct {
	Home      string
	Pool      *connector.Pool
	Services  *services.Registry
	Journal   *journal.Journal
	Approvals *gate.Store
	// Words returns the wording for a task as it stands.
	Words func(*Task) Wording
	// Now is the clock that a rewind's time is counted back from. Nil stands for time.Now.
	Now func() time.Time
	// Guard is called before a request that may write, and what it returns when that has ended. It may be nil.
	Guard func() (done func())

	recoveries sync.Map // of time.Time: when each interrupted task was last looked at
}

func (r *Runner) now() time.Time {
	if r.Now == nil {
		return time.Now()
	}
	return r.Now()
}

// A Wording gives the words that are stored with a task.
type Wording interface {
	// Card returns what a person is shown of a plan.
	Card(id string, p *plan.Plan) *gate.Card
	// Undoing adds to the card of an undo what it is of.
	Undoing(card *gate.Card, task *journal.Entry)
	// Why says what makes a call one to ask about, in words that follow "it".
	Why(p *plan.Plan, call *resource.Call) string
	// Stays says why an undo does not take a call back whole, or is empty.
	Stays(resource.Reversibility) string
	// Describe returns a result's line in the journal, its warnings, and the size of its answer.
	Describe(*Result) (summary string, warnings Warnings, size int)
}

// Warnings are the notes of an entry.
type Warnings struct {
	Lines []string
	// Restated is as in a gist.
	Restated []int
}

// An Origin says what a task is, and who asks for it.
type Origin struct {
	Code   string
	Args   any // a value
	DryRun bool
	Live   bool
	Keep   *shortcuts.Keep

	App    string // the AI app that asks; "" for the conversation's
	Person bool   // a person's own command or click, not an AI
	Yes    bool   // the person's --yes
	// Shortcut names the shortcut that Code runs for a person.
	Shortcut string
	// Automation names the one that this is a run of. Grant is what a person approved for its runs.
	Automation string
	Grant      *gate.Reach

	// Ask puts a card in front of a person, in a goroutine of its own, until ctx
	// ends. Their answer goes to the Approvals. It may be nil.
	Ask func(ctx context.Context, card *gate.Card)
	// Announce shows a rewind that leaves something, just before it is sent unasked. It may be nil.
	Announce func(card *gate.Card)
	// Patience is how long the task waits for that answer before it ends as
	// Waiting, with its plan kept. With none it waits until the card expires.
	Patience time.Duration
	// Progress is told of each write. It may be nil, and must not block.
	Progress func(done, total int, what string)
}

// A Policy says what becomes of the writes that were made before a failure.
type Policy int

const (
	// Rollback takes them back.
	Rollback Policy = iota
	// Keep leaves them, as live calls are. Such requests share an entry, until another kind comes between.
	Keep
)

// A Request is a change that a task wants: an intent, the undo of another task, or a rewind.
type Request struct {
	ID     string // "" for the task's own
	Intent *plan.Intent
	UndoOf string
	Rewind *Rewind
	Policy Policy

	// Problems are those that the task found itself. They stop it, together with the planner's.
	Problems []value.Problem
	// Shown is the digest of the calls that were shown for it, if it was planned before.
	Shown string
	// Returned is what the program returned, kept with a plan for whoever applies it.
	Returned *value.Box

	// Midway says that a program goes on after it.
	Midway bool

	alone bool // it is a saved plan, applied without its program
	undo  *undoing
}

// An Outcome says how a task ended.
type Outcome string

// The outcomes.
const (
	Done          Outcome = "done"            // it was applied, or had nothing to change
	Partial       Outcome = "partial"         // an undo put back what it could, which was not everything
	Planned       Outcome = "planned"         // a dry run
	Failed        Outcome = "failed"          // the program, a check or a call stopped it
	Refused       Outcome = "refused"         // a mode or a person refused it
	Waiting       Outcome = "waiting"         // nobody has answered its approval yet
	Running       Outcome = "running"         // it has not ended
	NothingToUndo Outcome = "nothing-to-undo" // also for a task that is already undone
)

// IsError reports whether a program, a check, a mode or a call stopped the task.
func (o Outcome) IsError() bool { return o == Failed || o == Refused || o == NothingToUndo }

// A Result is what came of a request.
type Result struct {
	ID      string
	Outcome Outcome
	// Err is what stopped it outside its writes.
	Err error
	// Refusal is why the gate refused it or, for a dry run, would.
	Refusal string
	// Earlier says that the task had changed something before this request.
	Earlier bool

	Plan *plan.Plan     // nil if it could not be planned
	Card *gate.Card     // for a plan that is shown, or waits
	Run  *apply.Outcome // nil if nothing was sent
	// Replaces names the saved plan that would no longer send the calls that were shown. Card is the new one.
	Replaces string
	// Elsewhere says that it was approved, and that another process has taken it up.
	Elsewhere bool
	// Cut says that its program had more to do after it, and was no longer running.
	Cut bool
	// Unfinished says that its rollback was held up, and is left to a recovery.
	Unfinished bool

	// Undoes is the task that it is the undo of, and UndoneBy the undo that came first.
	// For a rewind, Undoes is a stand-in: see rewind.go.
	Undoes   *journal.Entry
	UndoneBy string
	// Conflicts holds the objects that kept an undo from being made.
	Conflicts []apply.Conflict
	// Live is set for the record of a live program's calls.
	Live *LiveCalls
	// Recovered says that its process had died.
	Recovered bool
}

// LiveCalls are the calls of a live program that share one entry.
type LiveCalls struct {
	Calls []journal.Call
	apply.Done
}

// Confirmed reports whether a read showed every changed object as it was written.
func (r *Result) Confirmed() bool {
	if r.Live != nil {
		return r.Outcome == Done && len(r.Live.Records) > 0 && (&apply.Outcome{Records: r.Live.Records}).Confirmed()
	}
	return r.Run != nil && r.Run.Stopped == nil && len(r.Run.Records) > 0 && r.Run.Confirmed()
}

// ErrClosing is the cause that ends the tasks of a process that is stopping.
var ErrClosing = fmt.Errorf("mcpdelta is stopping: %w", context.Canceled)
