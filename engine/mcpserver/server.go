// Package mcpserver is the face for AI apps: one MCP server on stdio, in front
// of all the connectors.
//
// The guide is what a model reads before its first call: the rules, an index of
// the connectors, and as much of their typed API as the app takes. A call is one
// use of a tool. It starts an errand, which is an engine task together with its
// questions for the person. An errand may outlive its call, since apps give up
// after a minute: the call then answers with the task's id, and a later call
// picks the errand up. A program is never run twice for that.
//
// No argument of any tool approves anything. Prompts, resources, roots, progress
// and a connector's own questions pass through, in both eras of the protocol.
package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// Options say what to serve, and where.
type Options struct {
	Home string
	App  string // the value of --app, or ""
	Dir  string // the working folder; "" for this process's
	In   io.Reader
	Out  io.Writer
	Log  io.Writer // for what the app should not be sent
	// Show puts a card in front of the person when the app cannot ask. It may be nil.
	Show func(*gate.Card) error
	// Standby says that this program runs Standby when it is given StandbyCommand.
	Standby bool

	waits waits // shortened by tests
}

// waits are counted from a request's arrival.
type waits struct {
	task     time.Duration // many apps give up after 60 s, some without saying so
	approval time.Duration
	retry    time.Duration // the same call after this is an app's second try, and not a parallel one
	start    time.Duration // for a connector that was never seen; apps allow a server 5 s
	reading  time.Duration // no person reads a question and declines it in less
}

var usualWaits = waits{task: 45 * time.Second, approval: 40 * time.Second, retry: 10 * time.Second, start: 4 * time.Second, reading: time.Second}

// settle is how long a start is given before work that it does not need.
const settle = 50 * time.Millisecond

type server struct {
	opts   Options
	ctx    context.Context // ends when the app goes, and cancels every task
	app    app
	engine *engine.Engine
	mcp    *mcp.Server

	working sync.Mutex // held to start background work, or to end it for good
	work    sync.WaitGroup

	guide   guide
	errands errands
	shelf   shelf
	standby standby

	logLevel atomic.Value // the string that a legacy app last set

	offering sync.Mutex
	offered  []*connector.Listing // what offers was gathered from
	offers   []offer

	rooting    sync.Mutex
	roots      context.Context // ends once the app's roots are known, or given up on
	rootsKnown func()
}

// Serve answers one AI app until its input ends or ctx does. It then stops the
// tasks in hand, puts back what they had changed, and stops the connectors. The
// caller must catch SIGPIPE, or an answer to an app that has gone ends the process first.
func Serve(ctx context.Context, opts Options) error {
	if connector.Nested(opts.Home) {
		return value.Problem{What: "mcpdelta is listed as one of its own connectors", Fix: "remove that entry from config.json"}
	}
	w := newWire(opts.In, opts.Out)
	defer func() { _ = w.Close() }()
	greeting, err := w.greeting(ctx)
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	opts.waits = cmp.Or(opts.waits, usualWaits)
	s := &server{opts: opts, app: appOf(opts.App, greeting), errands: errands{parked: map[string]parked{}}}
	if s.engine, err = engine.Open(engine.Options{Home: opts.Home, App: opts.App, Dir: opts.Dir, Guard: s.guard}); err != nil {
		return err
	}
	defer s.standby.dismiss()
	stopTicking := s.engine.Automations.Watch(ctx)
	err = s.serve(ctx, w)
	stopTicking()
	return errors.Join(err, s.engine.Close())
}

func (s *server) serve(ctx context.Context, w *wire) error {
	var end context.CancelCauseFunc
	s.ctx, end = context.WithCancelCause(context.WithoutCancel(ctx))
	stop := func() { end(txn.ErrClosing) } // with this cause, a task that waits for approval leaves its card up
	defer context.AfterFunc(ctx, stop)()
	defer func() {
		s.working.Lock()
		stop()
		s.working.Unlock()
		s.work.Wait()
	}()
	s.roots, s.rootsKnown = context.WithCancel(s.ctx)
	built := make(chan struct{})
	s.engine.Pool.Attach(s.app.can, func() {
		s.background(func() { <-built; s.refresh() })
	})
	s.build()
	close(built)
	// Once the app has had its answers, put back what a crash left half done.
	s.background(func() {
		select {
		case <-time.After(settle):
			_, _ = s.engine.Recover(s.ctx, false) // the next task's answer tells of it
		case <-s.ctx.Done():
		}
	})

	session, err := s.mcp.Connect(context.WithoutCancel(ctx), w, nil)
	if err != nil {
		return err
	}
	over := make(chan struct{})
	go func() {
		_ = session.Wait() // however it ended, the app has gone
		close(over)
	}()
	select {
	case <-ctx.Done():
	case <-over:
	case <-w.ended:
		stop()
		<-over
	}
	return nil
}

// background runs f, unless the server is stopping. The engine stays open until f returns.
func (s *server) background(f func()) {
	s.working.Lock()
	defer s.working.Unlock()
	if s.ctx.Err() == nil {
		s.work.Go(f)
	}
}

// build makes the SDK's server whole before it has a session, so that the app is
// not told of a change to what it has not read yet.
func (s *server) build() {
	ctx, cancel := context.WithTimeout(s.ctx, s.opts.waits.start)
	defer cancel()
	s.engine.Pool.Meet(s.ctx, s.opts.waits.start)
	capabilities := s.capabilities()
	s.guide.version, s.guide.recipes = s.engine.API.Version(), s.engine.Shelf.DeclareRecipes(recipeBytes)
	tools, instructions := s.writeGuide(ctx, s.app.instructions)
	s.guide.instructions = instructions
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "mcpdelta", Version: connector.Version()}, &mcp.ServerOptions{
		Instructions: s.guide.instructions,
		Capabilities: capabilities,
		InitializedHandler: func(_ context.Context, req *mcp.InitializedRequest) {
			if s.app.can.Roots {
				s.background(func() { s.fetchRoots(req.Session); s.refresh() })
			}
		},
		RootsListChangedHandler: func(_ context.Context, req *mcp.RootsListChangedRequest) {
			s.background(func() { s.fetchRoots(req.Session); s.refresh() })
		},
		SubscribeHandler: s.subscribe, UnsubscribeHandler: s.unsubscribe,
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	s.mcp.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler { return s.route(next, capabilities) })
	s.listTools(tools)
	s.listDirects()
	s.listOffers()
}

// capabilities claims prompts and resources only if a connector may have some,
// because some apps then show the model tools of their own for them.
func (s *server) capabilities() *mcp.ServerCapabilities {
	capabilities := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}}
	capabilities.Logging = &mcp.LoggingCapabilities{} //nolint:staticcheck // most apps and servers still use it
	for _, c := range s.engine.Pool.All() {
		if c.Builtin() {
			continue
		}
		l := c.Cached()
		if l == nil || len(l.Prompts) > 0 {
			capabilities.Prompts = &mcp.PromptCapabilities{ListChanged: true}
		}
		if l == nil || len(l.Resources)+len(l.Templates)+len(interfaceOffers(l)) > 0 {
			capabilities.Resources = cmp.Or(capabilities.Resources, &mcp.ResourceCapabilities{ListChanged: true})
			capabilities.Resources.Subscribe = capabilities.Resources.Subscribe || l == nil || l.Subscribable
		}
		if l == nil || len(l.Prompts)+len(l.Templates) > 0 {
			capabilities.Completions = &mcp.CompletionCapabilities{}
		}
	}
	return capabilities
}

func (s *server) route(next mcp.MethodHandler, capabilities *mcp.ServerCapabilities) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch method {
		case "server/discover":
			// The SDK would now refuse initialize, which an app sends if it gave up on this answer.
			return &mcp.DiscoverResult{
				SupportedVersions: mcp.SupportedProtocolVersions(), Capabilities: capabilities,
				Instructions: s.guide.instructions, Cacheable: mcp.Cacheable{CacheScope: "private"},
			}, nil
		case "logging/setLevel":
			if params, err := convert[value.Object](req.GetParams()); err == nil {
				s.logLevel.Store(params.Str("level"))
			}
		case "prompts/get", "resources/read", "completion/complete":
			return s.passOn(ctx, method, req)
		case "tools/list", "prompts/list", "resources/list", "resources/templates/list":
			s.awaitRoots(req.GetSession().(*mcp.ServerSession))
			s.refresh()
		}
		result, err := next(ctx, method, req)
		if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
			s.guide.arrange(list.Tools)
		}
		return result, err
	}
}
