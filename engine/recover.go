package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/config"
	"mcpdelta/engine/journal"
)

const (
	// recoveryWindow is how long after a crash a task is put back without being
	// asked. Later, people may have come to rely on what it left.
	recoveryWindow = 15 * time.Minute
	// recoveryRetry is how long a process waits before it tries a failed recovery again.
	recoveryRetry = time.Minute
)

// errGivenUp ends a recovery whose calls keep failing, so that it does not come back for ever.
var errGivenUp = errors.New("putting it back failed again")

// A Recovery is what became of one task whose process died.
type Recovery struct {
	ID string `json:"id"`
	// Ended is false while the task is still half done.
	Ended bool   `json:"ended"`
	Text  string `json:"text"`
}

// Recover ends the tasks whose process died. Without force, it only reports
// those that would need a write more than 15 minutes after the crash.
func (e *Engine) Recover(ctx context.Context, force bool) ([]Recovery, error) {
	if err := e.pool.Refresh(); err != nil {
		return nil, err
	}
	if !e.enter() {
		return nil, errClosing
	}
	defer e.running.Done()
	orphans, err := e.journal.Orphans()
	var recoveries []Recovery
	for _, intent := range orphans {
		if force || e.dueForRecovery(intent) {
			recoveries = append(recoveries, e.recoverOne(ctx, intent, force))
		}
		intent.Release()
	}
	return recoveries, err
}

// recoverInterrupted is Recover before a task, which goes on whatever comes of it.
func (e *Engine) recoverInterrupted(ctx context.Context) []string {
	recoveries, _ := e.Recover(ctx, false) // a task that writes reports a history that can't be used
	texts := make([]string, len(recoveries))
	for i, recovery := range recoveries {
		texts[i] = recovery.Text
	}
	return texts
}

// dueForRecovery reports whether this process should look at an intent now. It
// leaves alone one on a connector that only another AI app sees.
func (e *Engine) dueForRecovery(intent *journal.Intent) bool {
	for name := range intent.Entry.Services {
		if _, err := e.pool.Get(name); err != nil {
			return false
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	last, tried := e.recoveries[intent.Entry.ID]
	if tried && (time.Since(last) < recoveryRetry || time.Since(intent.LastActive) > recoveryWindow) {
		return false
	}
	e.recoveries[intent.Entry.ID] = time.Now()
	return true
}

func (e *Engine) recoverOne(ctx context.Context, intent *journal.Intent, force bool) Recovery {
	id := intent.Entry.ID
	s := e.newSession(&Task{id: id}, Request{Person: force})
	s.secrets = intent.Secrets
	text, err := s.recover(context.WithValue(ctx, checking{}, true), intent, force)
	switch {
	case errors.Is(err, errGivenUp):
		text += fmt.Sprintf("\n! %s is recorded as it stands. Once the connector takes these calls: mcpdelta undo %s", id, id)
	case err != nil:
		text = joinLines(text, s.secrets.MaskText(fmt.Sprintf("! %s was interrupted and is still half done: %v. To put it back, the user runs: mcpdelta recover", id, err)))
	}
	if earlier := detailOf(intent.Entry).After; earlier != "" {
		text += "\n! Its program had already committed, and that stays applied: " + earlier + "."
	}
	e.leaveNotice(id, text)
	return Recovery{ID: id, Ended: err == nil, Text: text}
}

func (s *session) recover(ctx context.Context, intent *journal.Intent, force bool) (string, error) {
	entry := *intent.Entry
	entry.Time = time.Time{}
	if detailOf(&entry).Acts {
		return s.recoverActs(intent, &entry)
	}
	task, err := apply.ReadLog(intent.Records)
	switch {
	case err != nil:
		return "", err
	case !task.Started():
		entry.Type, entry.Status, entry.Objects = journal.Recover, journal.Failed, nil
		entry.Summary += " · interrupted before its first call"
		return "Recovered " + entry.ID + ": its process ended before its first call, so it changed nothing.", intent.Finish(&entry)
	case !task.Complete() && !force && time.Since(intent.LastActive) > recoveryWindow:
		return "", fmt.Errorf("its process ended on %s UTC, too long ago to put it back unasked", intent.LastActive.UTC().Format(time.DateTime))
	}
	names := slices.Sorted(maps.Keys(entry.Services))
	if err := s.sameServices(ctx, entry.Services); err != nil {
		return "", err
	}
	ctx, release, err := s.pool.Lock(ctx, names...)
	if err != nil {
		return "", err
	}
	defer release()
	out, err := task.Recover(ctx, s.sources, apply.Options{Log: intent.Log, Late: time.Since(intent.LastActive) > recoveryWindow})
	if err != nil {
		return "", err
	}
	text := s.writer().Recovered(entry.ID, out)
	describeOutcome(&entry, out, text)
	entry.Stats = s.stats
	if out.Stopped != nil {
		entry.Type = journal.Recover
		switch {
		case out.PutBack.AllMade():
			return text, intent.Finish(&entry)
		case !force || !task.Retried():
			return text, errors.New("a call to put it back failed") // an outage passes, so the task is kept
		}
		return text, cmp.Or(intent.Finish(&entry), errGivenUp)
	}
	return text, intent.Finish(&entry, &journal.Entry{Type: journal.Recover, ID: entry.ID, Summary: "all its calls were made; its record is finished", Connectors: names})
}

// leaveNotice keeps a recovery for the next answer to an AI, whichever process gives it.
func (e *Engine) leaveNotice(id, text string) {
	_ = config.WriteFile(filepath.Join(e.opts.Home, "notices", id), []byte(text)) // the journal has it too
}

// takeNotices returns the notices that no AI has been given yet.
func (e *Engine) takeNotices() []string {
	dir := filepath.Join(e.opts.Home, "notices")
	files, _ := os.ReadDir(dir) // there is usually none
	var texts []string
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if text, err := os.ReadFile(path); err == nil && journal.IsID(file.Name()) && os.Remove(path) == nil {
			texts = append(texts, string(text))
		}
	}
	return texts
}
