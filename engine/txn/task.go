package txn

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"mcpdelta/engine/gate"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/services"
	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

// A Conversation is one client of a home, and what its tasks share. It is safe for concurrent use.
type Conversation struct {
	App string // the name given to serve --app

	mu        sync.Mutex
	applied   []string      // oldest first
	toolBytes journal.Stats // for the next entry of an AI's
}

// Applied returns the ids of the tasks that it applied, oldest first.
func (c *Conversation) Applied() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.applied)
}

// ToolsListed notes, for gain, that an AI app loaded own bytes of tool definitions in place of theirs.
func (c *Conversation) ToolsListed(own, theirs int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.toolBytes = journal.Stats{ToolBytes: theirs, OwnToolBytes: own}
}

// A Task is one piece of work for an Origin, and what it has been allowed and has done so far. It is safe for concurrent use.
type Task struct {
	ID string
	Origin
	*services.Lease
	// AdHoc marks a program that is neither a shortcut nor a plan that was shown.
	// Running one is not a person's approval of whatever it goes on to change.
	AdHoc bool

	runner       *Runner
	conversation *Conversation
	live         liveRun
	reads        askedReads
	heldFor      string // why its saved plan, an automation's, was left for a person

	mu        sync.Mutex // guards what follows
	status    Status
	applied   []string   // the ids of its commits
	entries   []string   // and of all its entries with calls, also those that were put back
	untrusted []string   // the shortcuts that it ran and that nobody has trusted
	approved  string     // the card whose calls it is making, or ""
	recipes   []string   // the code of the shortcuts that it called
	reach     gate.Reach // of those shortcuts, and of an automation's commits
	notices   []resource.Notice
	recorded  bool // it has an entry of its own
}

// A Status is where a running task stands.
type Status struct {
	Card  *gate.Card // the approval that it is waiting for, or nil
	Wrote bool       // it has changed something, in an earlier commit or live
	gate.Progress
}

// NewTask returns a task that has done nothing yet. Open must be called before it does.
func (r *Runner) NewTask(id string, c *Conversation, origin Origin) *Task {
	if !origin.Person {
		origin.App = cmp.Or(origin.App, c.App)
	}
	return &Task{ID: id, Origin: origin, runner: r, conversation: c}
}

// Open gives the task its lease, on the config as it was last read.
func (t *Task) Open() {
	t.Lease = t.runner.Services.Lease()
	t.Permit = t.permitRead
	t.Secrets.CollectText(t.Code)
	t.Learn(t.Args)
	t.Count(func(stats *journal.Stats) { stats.ExchangeBytes = len(t.Code) + len(value.Marshal(t.Args)) })
}

// Close gives a task that has no entry of its own a read entry, written later. Its answer had size bytes.
func (t *Task) Close(outcome Outcome, size int) {
	defer t.Save()
	calls := 0
	t.Count(func(stats *journal.Stats) {
		calls = stats.Calls
		stats.ExchangeBytes += size
	})
	if t.recorded || t.Code == "" && calls == 0 {
		return
	}
	entry := &journal.Entry{Type: journal.Read, Summary: fmt.Sprintf("%d reads", calls), App: t.App, Shortcut: t.Shortcut, Automation: t.Automation, Connectors: t.Uses()}
	if t.Code != "" {
		entry.Summary = "reads of a program · " + entry.Summary
	}
	if outcome == Failed {
		entry.Summary += " · stopped on an error"
	}
	entry.Stats = t.takeStats(outcome == Failed)
	t.runner.Journal.AppendLater(entry, t.Secrets)
}

// Status returns where the task stands.
func (t *Task) Status() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.status
}

// Applied returns the ids of its entries that changed something.
func (t *Task) Applied() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.applied)
}

func (t *Task) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

// Notice adds to what the task's answer ends with.
func (t *Task) Notice(code resource.Code, subject, detail string) {
	t.update(func() { t.notices = append(t.notices, resource.Notice{Code: code, Subject: subject, Detail: detail}) })
}

// Notices returns those that were added, each once.
func (t *Task) Notices() []resource.Notice {
	t.mu.Lock()
	defer t.mu.Unlock()
	return plan.Distinct(slices.Clone(t.notices))
}

// Meet makes a shortcut part of what the task's approvals weigh and show.
func (t *Task) Meet(entry *shortcuts.Entry) {
	t.update(func() {
		t.reach = t.reach.With(codeOf(entry))
		if !entry.Trusted && !slices.Contains(t.untrusted, entry.Name) {
			t.untrusted = append(t.untrusted, entry.Name)
		}
		if shown := "\n\n// recipes." + entry.Name + "\n" + entry.Code; !slices.Contains(t.recipes, shown) {
			t.recipes = append(t.recipes, shown)
		}
	})
}

// Failure returns the result of a task that an error stopped outside its writes.
func (t *Task) Failure(err error) *Result {
	return &Result{Outcome: Failed, Err: err, Earlier: t.Status().Wrote}
}

func (t *Task) words() Wording { return t.runner.Words(t) }

func (t *Task) progress(made, total int) {
	t.setProgress(gate.Progress{Made: made, Total: total})
	if t.Progress != nil {
		t.Progress(made, total, "calls")
	}
}

func (t *Task) puttingBack(made, total int) {
	t.setProgress(gate.Progress{Made: made, Total: total, PuttingBack: true})
}

func (t *Task) setProgress(p gate.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.status.Progress = p
	if t.approved != "" {
		t.runner.Approvals.SetProgress(t.approved, p)
	}
}

// Recorded returns the ids of the entries that hold the task's calls, oldest first.
func (t *Task) Recorded() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.entries)
}

func (t *Task) noteApplied(id string) {
	t.update(func() { t.status.Wrote, t.applied = true, append(t.applied, id) })
	t.conversation.mu.Lock()
	defer t.conversation.mu.Unlock()
	t.conversation.applied = append(t.conversation.applied, id)
}

// takeStats returns the counts that no entry holds yet, for one that is about to be written.
func (t *Task) takeStats(failed bool) (stats journal.Stats) {
	t.Count(func(all *journal.Stats) { stats, *all = *all, journal.Stats{} })
	t.update(func() { t.recorded = true })
	if failed {
		stats.Errors = stats.Programs
	}
	if t.Person {
		stats.ExchangeBytes = 0
		if t.Shortcut == "" {
			stats.DirectBytes = 0
		}
		return stats
	}
	c := t.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	stats.Add(c.toolBytes)
	c.toolBytes = journal.Stats{}
	return stats
}
