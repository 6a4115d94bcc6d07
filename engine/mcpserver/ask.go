package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/connector"
	"mcpdelta/engine/gate"
	"mcpdelta/engine/value"
)

const (
	cardLines     = 40               // of a card in the app's dialog
	questionLimit = 10 * time.Minute // for a connector's question, which may hold its lock meanwhile
	rootsWait     = time.Second
)

func modern(session *mcp.ServerSession) bool {
	greeting := session.InitializeParams()
	return greeting != nil && greeting.ProtocolVersion >= connector.ModernVersion
}

// An asker puts a question to the app, and waits for the answer.
type asker func(context.Context, mcp.InputRequest) (mcp.InputResponse, error)

// askNow is the legacy era's asker: a request of its own.
func askNow(ctx context.Context, session *mcp.ServerSession, q mcp.InputRequest) (mcp.InputResponse, error) {
	switch q := q.(type) {
	case *mcp.ElicitParams:
		return session.Elicit(ctx, q)
	case *mcp.CreateMessageWithToolsParams:
		return session.CreateMessageWithTools(ctx, q)
	}
	return nil, errors.ErrUnsupported
}

// relay passes a connector's questions on. The app shows them as ours, so each
// names its connector, and none can pass for an approval.
func relay(ask asker) func(context.Context, string, string, *value.Object) (*value.Object, error) {
	return func(ctx context.Context, name, method string, params *value.Object) (*value.Object, error) {
		var q mcp.InputRequest
		var err error
		if params = params.Copy(); method == "elicitation/create" {
			params.Set("message", "The connector "+name+" asks: "+params.Str("message"))
			q, err = convert[mcp.ElicitParams](params)
		} else {
			q, err = convert[mcp.CreateMessageWithToolsParams](params)
		}
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, questionLimit)
		defer cancel()
		answer, err := ask(ctx, q)
		if err != nil {
			return nil, err
		}
		return convert[value.Object](answer)
	}
}

// approvalForm has a field because some apps accept an empty form without showing it.
func approvalForm(card *gate.Card) *value.Object {
	field := value.Of("type", "boolean", "title", "Make these changes", "description", card.WholePlan(), "default", false)
	return value.Of("type", "object", "properties", value.Of("approve", field), "required", []string{"approve"})
}

// personsAnswer reads what the app gave back, that long after it was asked. An
// app with nobody at it answers by itself, at once. Cancel is no choice either way.
func (s *server) personsAnswer(answer *mcp.ElicitResult, took time.Duration) (yes, given bool) {
	if answer.Action == "accept" {
		yes, given = answer.Content["approve"].(bool)
		return yes, given
	}
	return false, answer.Action == "decline" && took >= s.opts.waits.reading
}

// approve puts a card in front of the person: in the app if it can ask, else on
// the page. Only an answer that the app itself collected is ever recorded.
func (s *server) approve(ctx context.Context, e *errand, ask asker, card *gate.Card) {
	if s.app.can.Forms {
		asked := time.Now()
		response, err := ask(ctx, &mcp.ElicitParams{Message: card.Question(cardLines), RequestedSchema: approvalForm(card)})
		if answer, ok := response.(*mcp.ElicitResult); ok && err == nil {
			took := time.Since(asked)
			s.errands.with(func() { took = min(took, time.Since(e.put)) })
			if yes, given := s.personsAnswer(answer, took); given {
				_ = s.engine.Approvals.Answer(card.ID, card.Digest, yes) // an earlier answer, given elsewhere, stands
			} else {
				signal(e.unanswered)
			}
			return
		}
	}
	if ctx.Err() == nil && s.opts.Show != nil {
		if err := s.opts.Show(card); err != nil {
			_, _ = fmt.Fprintf(s.opts.Log, "mcpdelta: cannot show %s in a browser: %v → run mcpdelta approve\n", card.ID, err)
		}
	}
}

// fetchRoots asks a legacy app for its roots, at the start and when they change.
func (s *server) fetchRoots(session *mcp.ServerSession) {
	defer s.rootsKnown()
	s.rooting.Lock()
	defer s.rooting.Unlock()
	ctx, cancel := context.WithTimeout(s.ctx, time.Minute)
	defer cancel()
	if result, err := session.ListRoots(ctx, nil); err == nil {
		s.setRoots(result)
	}
}

func (s *server) setRoots(result *mcp.ListRootsResult) {
	var roots []connector.Root
	for _, root := range result.Roots {
		if root != nil {
			roots = append(roots, connector.Root{URI: root.URI, Name: root.Name})
		}
	}
	s.engine.Pool.SetRoots(roots)
}

// awaitRoots gives a legacy app a moment to name its roots, which decide what it sees.
func (s *server) awaitRoots(session *mcp.ServerSession) {
	if s.app.can.Roots && !modern(session) {
		select {
		case <-s.roots.Done():
		case <-time.After(rootsWait):
			s.rootsKnown()
		}
	}
}

const rootsState = "roots"

// askForRoots makes the first call of a modern app name its roots, the only way
// that it can. It returns nil once the call may go on.
func (s *server) askForRoots(req *mcp.CallToolRequest) *mcp.CallToolResult {
	if req.Params.RequestState == rootsState {
		if result, ok := req.Params.InputResponses[rootsState].(*mcp.ListRootsResult); ok {
			s.setRoots(result)
		}
		req.Params.RequestState = ""
		s.rootsKnown()
	}
	if !s.app.can.Roots || !modern(req.Session) || s.roots.Err() != nil {
		return nil
	}
	return &mcp.CallToolResult{Content: []mcp.Content{}, RequestState: rootsState, InputRequests: mcp.InputRequestMap{rootsState: &mcp.ListRootsParams{}}}
}
