// Package prune is the prune command: it reads what a person wants forgotten,
// words what would go, and clears what the home holds of those tasks outside the
// history. The journal does the rest.
package prune

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcpdelta/engine/config"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

// Options pick the tasks to forget. With none set, a prune only compacts.
type Options struct {
	OlderThan string
	Connector string
	Tasks     []string
}

// Forgets reports whether the options pick tasks.
func (o Options) Forgets() bool { return o.OlderThan != "" || o.Connector != "" || len(o.Tasks) > 0 }

// selection also returns the options in words, for the prune's entry.
func (o Options) selection(now time.Time) (s journal.Selection, why string, err error) {
	var whys []string
	if o.OlderThan != "" {
		age, err := config.ParseSpan(o.OlderThan)
		if err != nil {
			return s, "", fmt.Errorf("--older-than: %w", err)
		}
		s.Before = now.Add(-age)
		whys = append(whys, "from before "+s.Before.UTC().Format(time.DateTime)+" UTC")
	}
	if o.Connector != "" {
		s.Connector = o.Connector
		whys = append(whys, "of the connector "+value.OneLine(s.Connector))
	}
	for _, id := range o.Tasks {
		if id = strings.TrimSpace(id); !journal.IsID(id) {
			return s, "", fmt.Errorf("--task %s is not a task's id, which looks like d_a1b2c3 → mcpdelta journal lists them", value.Literal(id))
		}
		s.IDs = append(s.IDs, id)
	}
	if len(s.IDs) > 0 {
		whys = append(whys, "named by id")
	}
	return s, strings.Join(whys, ", "), nil
}

// A Plan is what a prune would drop. It prints by String, and marshals to its --json form.
type Plan struct {
	*journal.Pruning
	home    string
	journal *journal.Journal
	why     string
}

// Make returns the plan for options that pick tasks. It changes nothing.
func Make(home string, j *journal.Journal, opts Options, now time.Time) (*Plan, error) {
	selection, why, err := opts.selection(now)
	if err != nil {
		return nil, err
	}
	pruning, err := j.PlanPrune(selection)
	if errors.Is(err, journal.ErrUnknown) {
		return nil, fmt.Errorf("%w → mcpdelta journal lists their ids", err)
	}
	return &Plan{pruning, home, j, why}, err
}

// linesShown is how many tasks of a list are printed at each of its ends.
const linesShown = 10

func (p *Plan) String() string {
	if len(p.Tasks) == 0 {
		return "Nothing to prune: no task " + p.why + " is left."
	}
	calls, objects := 0, 0
	for _, line := range p.Tasks {
		calls += line.Calls
		objects += line.Objects
	}
	text := fmt.Sprintf("%d task(s) %s:\n%s\n", len(p.Tasks), p.why, list(p.Tasks))
	text += fmt.Sprintf("Their programs, %d call(s), %d object snapshot(s) and the secrets that only they hold go for good.\n", calls, objects)
	text += "Their journal lines stay. They can no longer be undone."
	if len(p.Sharers) > 0 {
		text += fmt.Sprintf("\n! %d task(s) that stay hold one of the same objects or programs:\n%s", len(p.Sharers), list(p.Sharers))
	}
	return text
}

func list(lines []*journal.Line) string {
	var texts []string
	for i, line := range lines {
		switch {
		case i < linesShown || i >= len(lines)-linesShown:
			texts = append(texts, "  "+line.String())
		case i == linesShown:
			texts = append(texts, fmt.Sprintf("  … %d more, which --json lists", len(lines)-2*linesShown))
		}
	}
	return strings.Join(texts, "\n")
}

// A Result is what a prune did.
type Result struct {
	Tasks       []*journal.Line `json:"tasks"`
	Secrets     int             `json:"secrets"`
	BytesBefore int64           `json:"bytesBefore"`
	BytesAfter  int64           `json:"bytesAfter"`
}

func (r *Result) String() string {
	sizes := fmt.Sprintf("The history took %d KB, and now takes %d KB.", r.BytesBefore>>10, r.BytesAfter>>10)
	if len(r.Tasks) == 0 {
		return "✓ Compacted, and nothing is lost. " + sizes
	}
	return fmt.Sprintf("✓ Pruned %d task(s) and %d secret(s). %s\nA backup or a clone made before now still holds them.", len(r.Tasks), r.Secrets, sizes)
}

// Compact packs the history, and loses nothing.
func Compact(ctx context.Context, j *journal.Journal) (*Result, error) {
	result := &Result{Tasks: []*journal.Line{}, BytesBefore: j.Size()}
	err := j.Compact(ctx)
	result.BytesAfter = j.Size()
	return result, err
}

// Apply drops the plan's tasks.
func (p *Plan) Apply(ctx context.Context) (*Result, error) {
	if err := p.clearLeftovers(); err != nil {
		return nil, err
	}
	result := &Result{Tasks: p.Tasks, BytesBefore: p.journal.Size()}
	var err error
	result.Secrets, err = p.journal.Prune(ctx, p.Pruning, p.why)
	result.BytesAfter = p.journal.Size()
	return result, err
}
