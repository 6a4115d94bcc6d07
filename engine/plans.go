package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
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

// A savedPlan is a proposal kept for later. It may hold secrets, so it is a
// private file outside the history, removed when it is applied or has expired.
type savedPlan struct {
	Format   int               `json:"format"`
	Digest   string            `json:"digest"`
	Services map[string]string `json:"services"`
	Intent   *plan.Intent      `json:"intent,omitempty"`
	UndoOf   string            `json:"undoOf,omitempty"`

	App       string    `json:"app,omitempty"`
	Code      string    `json:"code,omitempty"`
	Args      value.Box `json:"args"`
	Shortcut  string    `json:"shortcut,omitempty"`
	Untrusted []string  `json:"untrusted,omitempty"`
	Uses      []string  `json:"uses,omitempty"`
	Result    *Returned `json:"result,omitempty"`
}

func (e *Engine) planPath(id string) string { return filepath.Join(e.opts.Home, "plans", id+".json") }

func (s *session) savePlan(p *proposal, planned *plan.Plan) error {
	if p.shown == planned.Digest() {
		return nil // it is there, and keeps its expiry
	}
	saved := savedPlan{
		Format: planFormat, Digest: planned.Digest(), Services: map[string]string{}, Intent: p.intent,
		App: s.app(), Code: s.req.Code, Args: value.Box{V: s.req.Args}, Shortcut: s.req.Shortcut,
		Untrusted: s.actor().Untrusted, Uses: s.uses(), Result: p.result,
	}
	if p.undo != nil {
		saved.UndoOf = p.undo.task.ID
	}
	for _, name := range p.connectors() {
		saved.Services[name] = s.conn(name).Service()
	}
	data, err := json.Marshal(saved)
	if err == nil {
		err = config.WriteFile(s.planPath(p.id), data)
	}
	if err != nil {
		return fmt.Errorf("the plan could not be saved: %w", err)
	}
	s.dropExpiredPlans()
	return nil
}

// dropPlan removes a saved plan. One that can't be removed still can't be applied twice, and expires.
func (e *Engine) dropPlan(id string) { _ = os.Remove(e.planPath(id)) }

// discard drops a saved plan, and takes down its card. A card that stays up only expires.
func (e *Engine) discard(id string) {
	e.dropPlan(id)
	_ = e.approvals.Withdraw(id)
}

// Discard drops a plan that no task of this process is working on, and reports whether there was one.
func (e *Engine) Discard(id string) bool {
	_, err := e.loadPlan(id)
	if err == nil {
		e.discard(id)
	}
	return err == nil
}

func (e *Engine) dropExpiredPlans() {
	dir := filepath.Dir(e.planPath(""))
	files, _ := os.ReadDir(dir) // the next plan tries again
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > planLife {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

// loadPlan returns a saved plan. Its error says why there is none.
func (e *Engine) loadPlan(id string) (*savedPlan, error) {
	if !journal.IsID(id) {
		return nil, fmt.Errorf("%s is not a plan's id, which looks like d_a1b2c3", value.Literal(id))
	}
	info, err := os.Stat(e.planPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, e.whyNoPlan(id)
	}
	if err == nil && time.Since(info.ModTime()) > planLife {
		e.dropPlan(id)
		return nil, fmt.Errorf("the plan %s has expired, as plans do after an hour; plan it again", id)
	}
	data, err := os.ReadFile(e.planPath(id))
	if err != nil {
		return nil, err
	}
	var saved savedPlan
	if err := json.Unmarshal(data, &saved); err != nil || saved.Format != planFormat {
		return nil, fmt.Errorf("the plan %s is damaged, or was made by another version of mcpdelta; plan it again", id)
	}
	return &saved, nil
}

func (e *Engine) whyNoPlan(id string) error {
	switch task, err := e.journal.MaskedTask(id); {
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

// Apply applies a saved plan, once, if it would still send the calls that were
// shown. If that task is running in this process, it returns that task.
func (e *Engine) Apply(ctx context.Context, id string, req Request) *Task {
	if task := e.Task(id); task != nil && !task.ended() {
		return task
	}
	saved, err := e.loadPlan(id)
	if err != nil {
		return e.start(ctx, "", req, func(_ context.Context, s *session) *Answer { return s.failed(err) })
	}
	req.Code, req.Args, req.Shortcut, req.DryRun = saved.Code, saved.Args.V, saved.Shortcut, false
	if req.App == "" {
		req.App = saved.App
	}
	return e.start(ctx, id, req, func(ctx context.Context, s *session) *Answer {
		s.untrusted, s.stats.ExchangeBytes = saved.Untrusted, 0
		p := &proposal{id: id, intent: saved.Intent, shown: saved.Digest, result: saved.Result}
		if err := s.sameServices(ctx, saved.Services); err != nil {
			return s.failed(err)
		}
		if saved.UndoOf != "" {
			return s.undo(ctx, saved.UndoOf, p)
		}
		v := s.submit(ctx, p)
		s.conclude(v, saved.Result, nil, saved.Uses)
		return v.Answer
	})
}

// sameServices fails if a connector no longer points at the service that it did.
func (s *session) sameServices(ctx context.Context, services map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(services)) {
		if _, err := s.source(ctx, name); err != nil {
			return err
		}
		if s.conn(name).Service() != services[name] {
			return fmt.Errorf("%s now points at another service than it did then: its command, address or settings have changed; put them back in config.json first", name)
		}
	}
	return nil
}
