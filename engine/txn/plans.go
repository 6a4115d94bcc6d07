package txn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/value"
)

// planLife is how long a plan can be applied, and an approval given.
const planLife = time.Hour

// planFormat is the version of a saved plan.
const planFormat = 1

// A SavedPlan is a request kept for later. It may hold secrets, so it is a
// private file outside the history, removed when it is applied or has expired.
type SavedPlan struct {
	Format   int               `json:"format"`
	Digest   string            `json:"digest"`
	Services map[string]string `json:"services"`
	Intent   *plan.Intent      `json:"intent,omitempty"`
	UndoOf   string            `json:"undoOf,omitempty"`
	Rewind   *Rewind           `json:"rewind,omitempty"`
	Midway   bool              `json:"midway,omitempty"`

	App       string     `json:"app,omitempty"`
	Code      string     `json:"code,omitempty"`
	Args      value.Box  `json:"args"`
	Shortcut  string     `json:"shortcut,omitempty"`
	Untrusted []string   `json:"untrusted,omitempty"`
	Uses      []string   `json:"uses,omitempty"`
	Result    *value.Box `json:"result,omitempty"`

	Automation string `json:"automation,omitempty"`
	Beyond     string `json:"beyond,omitempty"` // how it exceeds that automation's grant
}

func (r *Runner) planPath(id string) string { return filepath.Join(r.Home, "plans", id+".json") }

func (t *Task) savePlan(req *Request, planned *plan.Plan) error {
	if req.Shown == planned.Digest() {
		return nil // it is there, and keeps its expiry
	}
	data, err := json.Marshal(SavedPlan{
		Format: planFormat, Digest: planned.Digest(), Services: t.Fingerprints(req.connectors()), Intent: req.Intent, UndoOf: req.UndoOf,
		App: t.App, Code: t.Code, Args: value.Box{V: t.Args}, Shortcut: t.Shortcut,
		Automation: t.Automation, Beyond: t.beyondGrant(planned), Rewind: req.Rewind,
		Untrusted: t.actor().Untrusted, Uses: t.Uses(), Result: req.Returned, Midway: req.Midway,
	})
	if err == nil {
		err = config.WriteFile(t.runner.planPath(req.ID), data)
	}
	if err != nil {
		return fmt.Errorf("the plan could not be saved: %w", err)
	}
	t.runner.dropExpiredPlans()
	return nil
}

// Origin returns the origin of a task that applies the plan for whoever asks now.
func (saved *SavedPlan) Origin(now Origin) Origin {
	now.App, now.Automation = cmp.Or(now.App, saved.App), saved.Automation
	now.Code, now.Args, now.Shortcut = saved.Code, saved.Args.V, saved.Shortcut
	return now
}

// Apply submits a saved plan under the task's id, if it would still send the calls that were shown.
func (t *Task) Apply(ctx context.Context, saved *SavedPlan) *Result {
	t.update(func() { t.untrusted, t.heldFor = saved.Untrusted, saved.Beyond })
	t.Count(func(stats *journal.Stats) { stats.ExchangeBytes = 0 })
	if err := t.SameServices(ctx, saved.Services); err != nil {
		return t.Failure(err)
	}
	return t.Submit(ctx, &Request{
		Intent: saved.Intent, UndoOf: saved.UndoOf, Rewind: saved.Rewind,
		Shown: saved.Digest, Returned: saved.Result, Midway: saved.Midway, alone: true,
	})
}

// HasPlan reports whether a plan with that id is saved, even if it has expired.
func (r *Runner) HasPlan(id string) bool {
	_, err := os.Stat(r.planPath(id))
	return err == nil
}

// dropPlan removes a saved plan. One that can't be removed still can't be applied twice, and expires.
func (r *Runner) dropPlan(id string) { _ = os.Remove(r.planPath(id)) }

// discard drops a saved plan, and takes down its card. A card that stays up only expires.
func (r *Runner) discard(id string) {
	r.dropPlan(id)
	_ = r.Approvals.Withdraw(id)
}

// Discard drops a plan that no task of this process is working on, and reports whether there was one.
func (r *Runner) Discard(id string) bool {
	_, err := r.LoadPlan(id)
	if err == nil {
		r.discard(id)
	}
	return err == nil
}

func (r *Runner) dropExpiredPlans() {
	dir := filepath.Dir(r.planPath(""))
	files, _ := os.ReadDir(dir) // the next plan tries again
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > planLife {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

// LoadPlan returns a saved plan. Its error says why there is none.
func (r *Runner) LoadPlan(id string) (*SavedPlan, error) {
	if !journal.IsID(id) {
		return nil, fmt.Errorf("%s is not a plan's id, which looks like d_a1b2c3", value.Literal(id))
	}
	info, err := os.Stat(r.planPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, r.whyNoPlan(id)
	}
	if err == nil && time.Since(info.ModTime()) > planLife {
		r.dropPlan(id)
		return nil, fmt.Errorf("the plan %s has expired, as plans do after an hour; plan it again", id)
	}
	data, err := os.ReadFile(r.planPath(id))
	if err != nil {
		return nil, err
	}
	var saved SavedPlan
	if err := json.Unmarshal(data, &saved); err != nil || saved.Format != planFormat {
		return nil, fmt.Errorf("the plan %s is damaged, or was made by another version of mcpdelta; plan it again", id)
	}
	return &saved, nil
}

func (r *Runner) whyNoPlan(id string) error {
	switch task, err := r.Journal.MaskedTask(id); {
	case err != nil:
		return fmt.Errorf("there is no plan %s: it is unknown, or has expired, as plans do after an hour; plan it again", id)
	case task.Type == journal.Apply && task.Status != journal.Failed:
		return fmt.Errorf("%s was already applied (%s); a plan is applied once", id, task.Summary)
	case task.Type == journal.Refuse:
		return fmt.Errorf("%s was refused (%s); plan it again", id, task.Summary)
	default:
		return fmt.Errorf("%s was already tried (%s); a plan is applied once, so plan it again", id, task.Summary)
	}
}
