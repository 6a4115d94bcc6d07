package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcpdelta/engine/apply"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/objects"
	"mcpdelta/engine/report"
	"mcpdelta/engine/value"
)

// A session is what one task has read, learned and done so far.
type session struct {
	*Engine
	task    *Task
	req     Request
	secrets *value.Secrets
	live    liveRun
	// adHoc marks a program that is neither a shortcut nor a plan that was shown.
	// Running one is not a person's approval of whatever it goes on to change.
	adHoc bool

	state      sync.Mutex // guards what follows
	services   map[string]*service
	sources    apply.Sources
	stats      journal.Stats   // not yet in any entry
	numbers    map[string]bool // the integers above 2^53 that were read as numbers
	untrusted  []string        // the shortcuts that it ran and that nobody has trusted
	sourcesRun []string        // the code of the shortcuts that it called
	notes      []string
	recorded   bool // it has an entry of its own
}

func (e *Engine) newSession(task *Task, req Request) *session {
	return &session{Engine: e, task: task, req: req, services: map[string]*service{}, sources: apply.Sources{}, numbers: map[string]bool{}}
}

// run does a task's work, with what every task does before and after.
func (s *session) run(ctx context.Context, work func(context.Context, *session) *Answer) *Answer {
	if err := s.pool.Refresh(); err != nil {
		return s.failed(err).compose()
	}
	recovered := s.recoverInterrupted(ctx)
	s.secrets = s.newSecrets()
	s.secrets.CollectText(s.req.Code)
	s.learn(s.req.Args)
	s.stats.ExchangeBytes = len(s.req.Code) + len(value.Marshal(s.req.Args))

	answer := work(ctx, s)

	if !s.req.Person {
		recovered = s.takeNotices()
	}
	answer.Report = joinLines(answer.Report, s.warnings(), strings.Join(recovered, "\n"))
	answer.compose()
	s.recordReads(answer)
	for _, service := range s.services {
		service.memory.Save()
	}
	return answer
}

// failed answers an error that stopped the task outside its writes.
func (s *session) failed(err error) *Answer {
	cause := "✗ " + s.secrets.MaskText(err.Error())
	cancelled := errors.Is(err, context.Canceled)
	if cancelled {
		cause = "✗ Cancelled."
	}
	return &Answer{Outcome: Failed, Cancelled: cancelled, Report: cause + "\n" + report.Unchanged(s.changedAlready()) + "."}
}

// changedAlready reports whether an earlier commit or a live call has changed something.
func (s *session) changedAlready() bool {
	s.task.mu.Lock()
	defer s.task.mu.Unlock()
	return s.task.wrote
}

func (s *session) note(format string, args ...any) {
	s.state.Lock()
	defer s.state.Unlock()
	if note := "! " + fmt.Sprintf(format, args...); !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

func (s *session) warnings() string {
	s.state.Lock()
	defer s.state.Unlock()
	return s.secrets.MaskText(strings.Join(s.notes, "\n"))
}

func (s *session) writer() report.Writer {
	s.state.Lock()
	defer s.state.Unlock()
	return report.Writer{Catalogs: s.sources.Catalogs(), Secrets: s.secrets, Terminal: s.req.Person}
}

// source returns a connector for this task. The task keeps that one, whatever happens to the config.
func (s *session) source(ctx context.Context, name string) (*objects.Source, error) {
	s.state.Lock()
	source, service := s.sources[name], s.services[name]
	s.state.Unlock()
	if source != nil {
		return source, nil
	}
	if service == nil {
		var err error
		if service, err = s.serviceNamed(ctx, name); err != nil {
			return nil, err
		}
	}
	return s.adopt(service), nil
}

func (s *session) adopt(service *service) *objects.Source {
	name := service.conn.Name()
	s.state.Lock()
	defer s.state.Unlock()
	if s.sources[name] == nil {
		service.memory.Load()
		s.secrets.Mark(service.marked...)
		s.services[name] = service
		s.sources[name] = &objects.Source{
			Name: name, Catalog: service.catalog, Conn: meter{service.conn, s},
			Memory: service.memory, Parallel: max(1, service.conn.Settings().Parallel),
		}
	}
	return s.sources[name]
}

// sourcesNamed returns several connectors for this task.
func (s *session) sourcesNamed(ctx context.Context, names []string) (apply.Sources, error) {
	sources := apply.Sources{}
	for _, name := range names {
		source, err := s.source(ctx, name)
		if err != nil {
			return nil, err
		}
		sources[name] = source
	}
	return sources, nil
}

// conn returns the connector behind a source that the task has taken.
func (s *session) conn(name string) *connector.Conn {
	s.state.Lock()
	defer s.state.Unlock()
	return s.services[name].conn
}

// uses returns the names of the connectors that the task has used.
func (s *session) uses() []string {
	s.state.Lock()
	defer s.state.Unlock()
	return slices.Sorted(maps.Keys(s.sources))
}

// learn takes in the secrets and the large integers of a value that comes from outside the program.
func (s *session) learn(v any) {
	s.secrets.Collect(v)
	value.Walk(v, func(leaf any) {
		if n, ok := leaf.(value.Number); ok && n.Unsafe() {
			s.state.Lock()
			defer s.state.Unlock()
			s.numbers[string(n)] = true
		}
	})
}

func (s *session) wasNumber(digits string) bool {
	s.state.Lock()
	defer s.state.Unlock()
	return s.numbers[digits]
}

// takeStats returns the counts that no entry holds yet, for one that is about to be written.
func (s *session) takeStats() journal.Stats {
	s.state.Lock()
	stats := s.stats
	s.stats = journal.Stats{}
	s.state.Unlock()
	if s.req.Person {
		if stats.ExchangeBytes = 0; s.req.Shortcut == "" {
			stats.DirectBytes = 0
		}
		return stats
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stats.Add(s.toolBytes)
	s.toolBytes = journal.Stats{}
	return stats
}

func (s *session) count(change func(*journal.Stats)) {
	s.state.Lock()
	defer s.state.Unlock()
	change(&s.stats)
}

func (s *session) app() string {
	if s.req.Person {
		return s.req.App
	}
	return cmp.Or(s.req.App, s.opts.App)
}

// recordReads gives a task that has no entry of its own a read entry, written later.
func (s *session) recordReads(answer *Answer) {
	if s.recorded || s.req.Code == "" && s.stats.Calls == 0 {
		return
	}
	s.stats.ExchangeBytes += len(answer.Text)
	summary := fmt.Sprintf("reads of a program · %d reads", s.stats.Calls)
	if s.req.Code == "" {
		summary = fmt.Sprintf("%d reads", s.stats.Calls)
	}
	if answer.Outcome == Failed {
		summary += " · stopped on an error"
		s.stats.Errors = s.stats.Programs
	}
	entry := &journal.Entry{Type: journal.Read, Summary: summary, App: s.app(), Shortcut: s.req.Shortcut, Connectors: s.uses(), Stats: s.takeStats()}
	s.journal.AppendLater(entry, s.secrets)
}

// A meter is a connector as one task uses it: its calls are counted, and the secrets in its answers learned.
type meter struct {
	*connector.Conn
	session *session
}

// checking marks the context of reads that an AI would not have made: reading again, and reading back.
type checking struct{}

func (m meter) Read(ctx context.Context, tool string, args *value.Object) (*connector.Answer, error) {
	answer, err := m.Conn.Read(ctx, tool, args)
	m.saw(args, answer, ctx.Value(checking{}) == nil)
	return answer, err
}

func (m meter) Write(ctx context.Context, tool string, args *value.Object) (*connector.Answer, error) {
	answer, err := m.Conn.Write(ctx, tool, args)
	m.saw(args, answer, true)
	return answer, err
}

func (m meter) saw(args *value.Object, answer *connector.Answer, direct bool) {
	m.session.secrets.Collect(args)
	size := 0
	if answer != nil {
		m.session.learn(answer.Value)
		size = len(answer.Text)
	}
	m.session.count(func(stats *journal.Stats) {
		stats.Calls++
		if stats.AnswerBytes += size; direct {
			stats.DirectBytes += len(value.Marshal(args)) + size
		}
	})
}

func (m meter) Witness(ctx context.Context) (objects.Conn, func(), error) {
	conn, err := m.Conn.Witness(ctx)
	if err != nil {
		return nil, nil, err
	}
	return meter{conn, m.session}, conn.Close, nil
}
