package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/plan"
	"mcpdelta/engine/program"
)

// Run starts a program.
func (e *Engine) Run(ctx context.Context, req Request) *Task {
	return e.start(ctx, "", req, func(ctx context.Context, s *session) *Answer { return s.runProgram(ctx) })
}

func (s *session) runProgram(ctx context.Context) *Answer {
	s.count(func(stats *journal.Stats) {
		if !s.req.Person {
			stats.Programs = 1
		} else if s.req.Shortcut != "" && !s.req.DryRun {
			stats.Shortcuts = 1
		}
	})
	if s.req.Live && s.req.DryRun {
		return s.failed(errors.New("a live program can't be planned, as each of its calls is made at once; leave out live or the dry run"))
	}
	s.adHoc = s.req.Shortcut == ""
	h := newHost(s)
	s.runner.Warm() // it starts while the connectors do
	job := program.Job{Source: s.req.Code, Args: s.req.Args, Pending: h.intent.Pending, Connectors: s.outlines(ctx)}
	var result program.Result
	err := h.foresee(ctx)
	if err == nil {
		result, err = s.runner.Run(ctx, job, h)
	}
	for _, tool := range result.ChangedCopies {
		s.note("The answer of %s is a copy: changing it writes nothing. To change an object, get it from its collection.", tool)
	}

	v := verdict{Answer: &Answer{Outcome: Done}}
	var returned *Returned
	var halted *halt
	switch {
	case errors.As(err, &halted):
		v.Answer = halted.answer
	case err != nil:
		v.Answer = s.failed(err)
	default:
		if result.HasValue {
			returned = &Returned{V: result.Value}
		}
		h.takeEdits(result.Edits)
		if p := h.proposal(s.task.id); p != nil {
			p.result = returned
			v = s.submitChanges(ctx, p)
		}
	}
	if v.plan == nil {
		v.plan = &plan.Plan{Pending: h.intent.Pending}
	}
	live := s.endLive(!v.IsError())
	if v.ID == "" && live != "" {
		v.ID = s.task.id
	}
	if v.IsError() {
		v.Report = joinLines(v.Report, live, h.committedText(true))
	} else {
		v.Report = joinLines(h.committedText(false), live, v.Report)
	}
	s.conclude(v, returned, result.Logs, s.uses())
	if v.Output == "" && v.Report == "" {
		v.Report = "The program returned nothing, and changed nothing."
	}
	return v.Answer
}

// submitChanges submits a program's changes. A live program's go under its one
// approval, and under an id of their own if it has acted.
func (s *session) submitChanges(ctx context.Context, p *proposal) verdict {
	if !s.req.Live {
		return s.submit(ctx, p)
	}
	if err := s.countLive(p.intent.Changes()); err != nil {
		return verdict{Answer: s.failed(err)}
	}
	for _, name := range p.connectors() {
		var halted *halt
		if err := s.approveLive(ctx, name); errors.As(err, &halted) {
			return verdict{Answer: halted.answer}
		} else if err != nil {
			return verdict{Answer: s.failed(err)}
		}
	}
	if s.closeLive(true); s.live.closed != nil {
		p.id = journal.NewID()
	}
	return s.submit(ctx, p)
}

// conclude adds to an answer what the program logged and returned, and keeps the program if that was asked.
func (s *session) conclude(v verdict, returned *Returned, logs []string, uses []string) {
	if v.IsError() || v.Outcome == Waiting {
		returned = nil // it may tell of changes that were not made
	}
	v.Output, v.Returned, v.Media = output(v, returned, logs)
	switch {
	case s.req.Keep == nil:
	case v.Outcome == Done:
		v.Report = joinLines(v.Report, s.keepProgram(s.req.Keep, worked{Code: s.req.Code, Args: s.req.Args, Live: s.req.Live, Uses: uses}, s.secrets))
	case v.Outcome == Planned || v.Outcome == Waiting:
		v.Report = joinLines(v.Report, notKeptPlan)
	default:
		v.Report = joinLines(v.Report, notKept)
	}
}

// outlines returns the names that a program may use. A connector that the program
// cannot be using is neither started nor read, so one that is dead or slow affects no other.
func (s *session) outlines(ctx context.Context) []program.Outline {
	all := s.pool.All()
	anyOf := strings.Contains(s.req.Code, "recipes") || strings.Contains(s.req.Code, "world[") || strings.Contains(s.req.Code, "globalThis")
	wanted := slices.DeleteFunc(slices.Clone(all), func(conn *connector.Conn) bool {
		named := strings.Contains(s.req.Code, catalog.CodeName(conn.Name())) || strings.Contains(s.req.Code, conn.Name())
		return !named && !anyOf
	})
	services, errs := s.servicesOf(ctx, wanted)
	outlines := make([]program.Outline, len(all))
	for i, conn := range all {
		outlines[i] = program.Outline{Name: conn.Name(), Code: catalog.CodeName(conn.Name())}
		switch k := slices.Index(wanted, conn); {
		case k < 0:
			outlines[i].Unavailable = fmt.Sprintf("%s must be named in the program's text to be used", conn.Name())
		case errs[k] != nil:
			outlines[i].Unavailable = errs[k].Error()
		default:
			outlines[i], s.services[conn.Name()] = s.outline(services[k]), services[k]
		}
	}
	return outlines
}
