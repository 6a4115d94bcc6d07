package mcpserver

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/report"
	"mcpdelta/engine/txn"
)

// keptFor is how long a finished errand waits for a call to collect its answer.
const keptFor = 10 * time.Minute

// An errand is a task that a call started.
type errand struct {
	task       *engine.Task
	key        string        // the tool and arguments of that call
	direct     *directCall   // that call's
	began      time.Time     // when that call came
	asked      chan struct{} // a question is ready
	unanswered chan struct{} // the app has closed an approval's question, and no person answered it
	steps      chan step     // progress that no call has passed on yet

	// Under errands.mu.
	waiters   int         // calls that wait for it
	questions []*question // not answered yet; only in the modern era
	shownAs   string      // the id that a call last told the model to wait for
	put       time.Time   // when a question last went to a modern app, which may be long after it was ready
	ended     time.Time   // when it was first seen done
}

// A question is put to a modern app as the answer to a call. The app repeats
// the call with the person's answer and the state, which works once.
type question struct {
	request mcp.InputRequest
	answer  chan mcp.InputResponse
}

// A parked call is one that a modern app will repeat.
type parked struct {
	errand   *errand
	question *question
	starter  bool
}

// errands are those whose answer no call has collected yet.
type errands struct {
	mu     sync.Mutex
	open   []*errand
	parked map[string]parked // by state
}

// A starter starts a task. The request has the ways to reach the person filled in.
type starter func(ctx context.Context, req txn.Origin) *engine.Task

// run starts a task and waits for it. The repeat of a call that was answered
// before its task had ended, or that an app has given up on without saying so,
// picks that task up, and starts nothing.
func (c *call) run(start starter) *mcp.CallToolResult {
	s := c.server
	key := c.key()
	if e := s.errands.find(func(e *errand) bool {
		return e.key == key && (e.waiters == 0 || c.began.Sub(e.began) > s.opts.waits.retry)
	}); e != nil {
		if result := c.repeat(e); result != nil {
			return result
		}
	}
	e := &errand{key: key, direct: c.direct, began: c.began, asked: make(chan struct{}, 1), unanswered: make(chan struct{}, 1), steps: make(chan step, 64), waiters: 1}
	ask := s.asker(e, c.req.Session)
	caller := connector.Caller{Ask: relay(ask), LogLevel: c.logLevel()}
	caller.Log = func(name, level, message string) { e.step(step{source: name, level: level, message: message}) }
	if e.direct != nil {
		caller.Result = e.direct.hear
	}
	req := txn.Origin{App: s.app.name, Ask: func(ctx context.Context, card *gate.Card) { s.approve(ctx, e, ask, card) }}
	if c.req.Params.GetProgressToken() != nil {
		caller.Progress = func(name string, done, total float64, message string) {
			e.step(step{source: name, done: done, total: total, message: message})
		}
		req.Progress = func(done, total int, what string) { caller.Progress("", float64(done), float64(total), what) }
	}
	e.task = start(connector.WithCaller(s.ctx, caller), req)
	s.errands.with(func() { s.errands.open = append(s.errands.open, e) })
	defer s.errands.with(func() { e.waiters-- })
	return c.await(e, true)
}

// repeat picks up an errand for a call that repeats its own. It returns nil if that one's answer no longer stands.
func (c *call) repeat(e *errand) *mcp.CallToolResult {
	anew, caveat := c.server.engine.Repeat(c.ctx, e.task)
	if anew {
		c.server.errands.close(e)
		return nil
	}
	c.note = "This repeats the call that started " + e.task.ID() + ", so it was not run again.\n"
	if caveat == "" {
		return c.await(e, false)
	}
	c.server.errands.close(e)
	return c.answer((&report.Answer{ID: e.task.ID(), Outcome: txn.Failed, Report: caveat}).Compose())
}

// errand returns the errand whose task, or whose approval, has that id, or nil.
func (c *call) errand(id string) *errand {
	task := c.server.engine.Task(id)
	return c.server.errands.find(func(e *errand) bool { return e.task == task || e.task.ID() == id || e.shownAs == id })
}

// resume goes on with a parked call.
func (c *call) resume() *mcp.CallToolResult {
	all, state := &c.server.errands, c.req.Params.RequestState
	all.mu.Lock()
	p, ok := all.parked[state]
	delete(all.parked, state)
	answer := c.req.Params.InputResponses[questionKey]
	if ok && answer != nil && slices.Contains(p.errand.questions, p.question) {
		p.errand.drop(p.question)
		p.question.answer <- answer
	}
	all.mu.Unlock()
	if !ok {
		return failure("That question was already answered, or has expired, and this call ran nothing. If the task is still wanted, check what was done before sending it again.")
	}
	return c.await(p.errand, p.starter)
}

// await answers a call: when its task ends, has a question, or takes too long.
// Cancelling the call that started a task cancels the task; cancelling any
// other only ends that wait.
func (c *call) await(e *errand, starter bool) *mcp.CallToolResult {
	all, waits := &c.server.errands, c.server.opts.waits
	all.with(func() { e.waiters++ })
	defer all.with(func() { e.waiters-- })
	var progress meter
	late := time.NewTimer(time.Until(c.began.Add(waits.approval)))
	defer late.Stop()
	for {
		if result := all.park(e, starter); result != nil {
			return result
		}
		select {
		case <-e.task.Done():
			all.close(e)
			progress.drain(c, e.steps)
			return c.answerFor(e, e.task.Answer())
		case step := <-e.steps:
			progress.report(c, step)
		case <-c.ctx.Done():
			if starter {
				e.task.Cancel()
				all.close(e)
			}
			return failure("Cancelled.")
		case <-e.asked:
		case <-e.unanswered:
			if status := e.task.Status(); status.Outcome == txn.Waiting {
				c.note += "The app closed its question with no answer from the user.\n"
				all.with(func() { e.shownAs = status.ID })
				return c.answerFor(e, status)
			}
		case <-late.C:
			left := time.Until(c.began.Add(waits.task))
			if status := e.task.Status(); status.Outcome == txn.Waiting || (status.Outcome == txn.Running && left <= 0) {
				all.with(func() { e.shownAs = status.ID })
				return c.answerFor(e, status)
			}
			late.Reset(waits.approval / 100) // it may yet come to an approval
		}
	}
}

func (c *call) answerFor(e *errand, a *report.Answer) *mcp.CallToolResult {
	if e.direct == nil {
		return c.answer(a)
	}
	return e.direct.finish(a, c.answer(a))
}

// asker returns how an errand's questions reach the app.
func (s *server) asker(e *errand, session *mcp.ServerSession) asker {
	return func(ctx context.Context, request mcp.InputRequest) (mcp.InputResponse, error) {
		if !modern(session) {
			return askNow(ctx, session, request)
		}
		q := &question{request: request, answer: make(chan mcp.InputResponse, 1)}
		s.errands.with(func() { e.questions = append(e.questions, q) })
		defer s.errands.with(func() { e.drop(q) })
		signal(e.asked)
		select {
		case answer := <-q.answer:
			return answer, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// signal wakes whoever waits on a channel with room for one, now or later.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (e *errand) drop(q *question) {
	e.questions = slices.DeleteFunc(e.questions, func(other *question) bool { return other == q })
}

func (all *errands) with(f func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	f()
}

const questionKey = "question"

// park returns the errand's first open question as a call's answer, or nil.
func (all *errands) park(e *errand, starter bool) *mcp.CallToolResult {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(e.questions) == 0 {
		return nil
	}
	state, q := rand.Text(), e.questions[0]
	e.put = time.Now()
	all.parked[state] = parked{errand: e, question: q, starter: starter}
	return &mcp.CallToolResult{Content: []mcp.Content{}, RequestState: state, InputRequests: mcp.InputRequestMap{questionKey: q.request}}
}

// find returns the first errand that matches, and forgets those that ended long ago.
func (all *errands) find(matches func(*errand) bool) *errand {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open = slices.DeleteFunc(all.open, func(e *errand) bool {
		select {
		case <-e.task.Done():
			if e.ended.IsZero() {
				e.ended = time.Now()
			}
			return time.Since(e.ended) > keptFor
		default:
			return false
		}
	})
	maps.DeleteFunc(all.parked, func(_ string, p parked) bool { return !slices.Contains(all.open, p.errand) })
	if i := slices.IndexFunc(all.open, matches); i >= 0 {
		return all.open[i]
	}
	return nil
}

func (all *errands) close(e *errand) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open = slices.DeleteFunc(all.open, func(other *errand) bool { return other == e })
}
