package connector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpdelta/engine/value"
)

// Abilities are the requests from a connector that the AI app can answer.
type Abilities struct {
	Roots    bool
	Forms    bool // elicitation by a form
	Links    bool // elicitation by a URL
	Sampling bool
	Pages    string // the settings, as JSON, with which it shows MCP Apps; "" if it does not
}

// PagesExtension names MCP Apps among a client's capabilities.
const PagesExtension = "io.modelcontextprotocol/ui"

func (a Abilities) capabilities() *value.Object {
	all, elicitation := &value.Object{}, &value.Object{}
	if a.Roots {
		all.Set("roots", value.Of("listChanged", true))
	}
	if a.Forms {
		elicitation.Set("form", &value.Object{})
	}
	if a.Links {
		elicitation.Set("url", &value.Object{})
	}
	if elicitation.Len() > 0 {
		all.Set("elicitation", elicitation)
	}
	if a.Sampling {
		all.Set("sampling", &value.Object{})
	}
	if settings, err := value.ParseObject([]byte(a.Pages)); err == nil {
		all.Set("extensions", value.Of(PagesExtension, settings))
	}
	return all
}

// maxRounds bounds how often a connector may answer a request with more questions.
const maxRounds = 20

// request makes a request, and follows it to its result.
func (s *session) request(ctx context.Context, method string, params *value.Object, headers map[string]string) reply {
	if method != "tools/call" {
		return s.converse(ctx, method, params, headers)
	}
	s.askForLogs(ctx)
	params = s.asTask(params)
	r := s.converse(ctx, method, params, headers)
	if task := handleIn(r.result, params); task != nil {
		r = s.awaitTask(ctx, task)
	}
	if heard := callerOf(ctx).Result; heard != nil && r.err == nil {
		heard(s.conn.name, params.Str("name"), r.result.Clone())
	}
	return r
}

// askForLogs gives a legacy connector the caller's level, if it has another. A modern one gets it with each call.
func (s *session) askForLogs(ctx context.Context) {
	level := callerOf(ctx).LogLevel
	if level == "" || s.modern() || !s.capabilities.Has("logging") {
		return
	}
	if s.logLevel.Swap(level) != level {
		s.timed(s.ctx, "logging/setLevel", value.Of("level", level), nil) // the call does not depend on it
	}
}

// converse is roundTrip, and also answers the questions of a modern connector.
// Such a connector has not finished the call, and asks for it again with the
// answers: that continues the call, and does not repeat it.
func (s *session) converse(ctx context.Context, method string, params *value.Object, headers map[string]string) reply {
	r := s.roundTrip(ctx, &message{method: method, params: params, headers: headers})
	for round := 0; r.err == nil && r.result.Str("resultType") == "input_required"; round++ {
		if round == maxRounds {
			return reply{err: fmt.Errorf("it asked %d rounds of questions without finishing", maxRounds)}
		}
		answers, err := s.answerAll(ctx, r.result.Obj("inputRequests"))
		if err != nil {
			return reply{err: err}
		}
		again := params.Copy()
		if answers.Len() > 0 {
			again.Set("inputResponses", answers)
		} else {
			pause(ctx, 250*time.Millisecond) // it is busy
		}
		if state, ok := r.result.Lookup("requestState"); ok {
			again.Set("requestState", state)
		}
		if r = s.roundTrip(ctx, &message{method: method, params: again, headers: headers}); errors.Is(r.err, errNotSent) {
			r.err = errors.New(r.err.Error()) // the first round did leave
		}
	}
	return r
}

func (s *session) answerAll(ctx context.Context, questions *value.Object) (*value.Object, error) {
	answers := &value.Object{}
	for key, item := range questions.All() {
		question, _ := item.(*value.Object)
		answer, err := s.answer(ctx, question.Str("method"), question.Obj("params"))
		if err != nil {
			return nil, fmt.Errorf("its question got no answer: %w", err)
		}
		answers.Set(key, answer)
	}
	return answers, nil
}

// fillDefaults gives the fields that an accepted form left out the values that it showed for them.
func fillDefaults(answer, form *value.Object) {
	if answer.Str("action") != "accept" {
		return
	}
	for name, field := range form.Obj("requestedSchema").Obj("properties").All() {
		if preset, has := value.At(field, "default"); has && !answer.Obj("content").Has(name) {
			answer.SetAt([]string{"content", name}, preset)
		}
	}
}

// respond answers a request that a legacy connector sent.
func (s *session) respond(m *value.Object, during *call) {
	asker := s.ctx
	if c := cmp.Or(during, s.latestCall()); c != nil && m.Str("method") != "roots/list" {
		asker = c.ctx
	}
	ctx, cancel := context.WithCancel(asker)
	defer cancel()
	key := value.Text(m.Get("id"))
	s.mu.Lock()
	s.questions[key] = cancel
	s.mu.Unlock()

	result, err := s.answer(ctx, m.Str("method"), m.Obj("params"))

	s.mu.Lock()
	delete(s.questions, key)
	s.mu.Unlock()
	body := value.Of("jsonrpc", "2.0", "id", m.Get("id"))
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		body.Set("error", value.Of("code", jsonrpc.CodeMethodNotFound, "message", err.Error()))
	case err != nil:
		body.Set("error", value.Of("code", jsonrpc.CodeInternalError, "message", err.Error()))
	default:
		body.Set("result", result)
	}
	s.post("", body)
}

// latestCall guesses which call a question belongs to, since stdio does not say.
func (s *session) latestCall() (latest *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		if callerOf(c.ctx).Ask != nil && (latest == nil || c.id > latest.id) {
			latest = c
		}
	}
	return latest
}

func (s *session) answer(ctx context.Context, method string, params *value.Object) (*value.Object, error) {
	ask := callerOf(ctx).Ask
	switch {
	case method == "ping":
		return &value.Object{}, nil
	case method == "roots/list" && s.abilities.Roots:
		s.gotRoots.Store(true)
		roots := []any{}
		for _, root := range s.conn.pool.Roots() {
			roots = append(roots, value.Of("uri", root.URI, "name", root.Name))
		}
		return value.Of("roots", roots), nil
	case ask != nil && (method == "elicitation/create" || method == "sampling/createMessage"):
		if t, ok := ctx.Value(timeoutKey{}).(*timeout); ok {
			defer t.hold()()
		}
		answer, err := ask(ctx, s.conn.name, method, params)
		fillDefaults(answer, params)
		return answer, err
	case method == "elicitation/create":
		return value.Of("action", "cancel"), nil // nobody is there to ask
	}
	return nil, fmt.Errorf("%s: %w", method, errors.ErrUnsupported)
}

// notified takes a notification. It runs on the reader, so it must not wait.
func (s *session) notified(method string, params *value.Object) {
	switch method {
	case "notifications/progress":
		if c := s.find(params.Get("progressToken"), nil); c != nil && callerOf(c.ctx).Progress != nil {
			done, _ := params.Get("progress").(value.Number)
			total, _ := params.Get("total").(value.Number)
			callerOf(c.ctx).Progress(s.conn.name, done.Float(), total.Float(), params.Str("message"))
		}
	case "notifications/message":
		if c := s.latestCall(); c != nil && callerOf(c.ctx).LogLevel != "" {
			callerOf(c.ctx).Log(s.conn.name, params.Str("level"), s.conn.mask(value.Text(params.Get("data"))))
		}
	case "notifications/cancelled":
		s.mu.Lock()
		defer s.mu.Unlock()
		if cancel := s.questions[value.Text(params.Get("requestId"))]; cancel != nil {
			cancel()
		}
	case "notifications/resources/updated":
		for _, sub := range s.conn.subscribed() {
			if sub.uri == params.Str("uri") {
				go sub.changed()
			}
		}
	case "notifications/tools/list_changed", "notifications/prompts/list_changed", "notifications/resources/list_changed":
		s.conn.listsChanged()
	}
}

// A timeout ends a call's context, but not while a person is being asked.
type timeout struct {
	mu    sync.Mutex
	limit time.Duration
	timer *time.Timer
	holds int
}

type timeoutKey struct{}

func withTimeout(ctx context.Context, limit time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	t := &timeout{limit: limit, timer: time.AfterFunc(limit, func() {
		cancel(marked{fmt.Errorf("no answer within %g s", limit.Seconds()), ErrTimeout})
	})}
	return context.WithValue(ctx, timeoutKey{}, t), func() {
		t.timer.Stop()
		cancel(nil)
	}
}

// hold stops the clock. The func it returns gives the call its full time again.
func (t *timeout) hold() func() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.holds++
	t.timer.Stop()
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.holds--; t.holds == 0 {
			t.timer.Reset(t.limit)
		}
	}
}

// pause waits, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// keepOpen runs a long-lived stream again each time it ends, more and more
// slowly, until it returns false.
func keepOpen(ctx context.Context, stream func() bool) {
	for wait := time.Second; stream() && pause(ctx, wait); {
		wait = min(2*wait, time.Minute)
	}
}
