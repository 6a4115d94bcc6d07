package e2e

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// app returns the script's conversation, which it starts if there is none.
func (s *script) app() *testkit.Session {
	if s.session == nil {
		s.serve(nil)
	}
	return s.session
}

func (s *script) serve(flags []string) {
	s.hangUp()
	s.home.Work, s.home.Env = s.MkAbs("."), nil
	for _, name := range s.envNames {
		s.home.Env = append(s.home.Env, name+"="+s.Getenv(name))
	}
	opts := &mcp.ClientOptions{}
	if s.reply != "" {
		opts.ElicitationHandler = s.elicit
	}
	s.session = s.home.Connect(testkit.NewClient(opts), nil, flags...)
}

func (s *script) hangUp() {
	if s.session != nil {
		_ = s.session.Close() // how serve ends has tests of its own
	}
}

func (s *script) callTool(neg bool, tool string, args []string) {
	var pairs []any
	if len(args) > 0 && !strings.Contains(args[0], "=") {
		pairs, args = []any{"code", s.ReadFile(args[0])}, args[1:]
	}
	answer, err := s.app().Try(s.t.Context(), tool, append(pairs, s.pairs(args)...)...)
	s.Check(err)
	s.print(answer.Text)
	s.noteID(answer.Text)
	s.expect(neg, answer.IsError)
}

func (s *script) setUser(args []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reply = args[0]
}

// elicit answers as the script's user. To accept is to tick every box of the form, and to decline is to leave them.
func (s *script) elicit(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.questions = append(s.questions, req.Params.Message)
	result := &mcp.ElicitResult{Action: "accept"}
	var form struct{ Properties *value.Object }
	schema, err := json.Marshal(req.Params.RequestedSchema)
	if err == nil {
		err = json.Unmarshal(schema, &form)
	}
	result.Content = map[string]any{}
	for _, name := range form.Properties.Keys() {
		if form.Properties.Obj(name).Str("type") == "boolean" {
			result.Content[name] = s.reply == "accept"
		}
	}
	return result, err
}

func (s *script) checkAsked(args []string) {
	s.mu.Lock()
	questions := s.questions
	s.questions = nil
	s.mu.Unlock()
	s.print(strings.Join(questions, "\n"))
	s.wantCount("the number of questions", len(questions), args[0])
}
