package connector

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

func TestWhatAToolSaysOfItselfIsHonoured(t *testing.T) {
	r := newRig(t)
	server := mcp.NewServer(&mcp.Implementation{Name: "marked"}, nil)
	for name, meta := range map[string]mcp.Meta{
		"plain":   nil,
		"listed":  nil,
		"confirm": {"anthropic/requiresUserInteraction": true},
		"widget":  {"ui": map[string]any{"visibility": []string{"app"}}},
		"both":    {"ui": map[string]any{"visibility": []string{"app", "model"}}},
	} {
		server.AddTool(&mcp.Tool{Name: name, Meta: meta, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{}, nil
			})
	}
	r.add("a", "url", r.listen(streamableHandler(server, "")), "askTools", []string{"listed"})
	for range 2 { // the second reads the cache
		c := r.conn("a")
		l, err := c.Tools(t.Context())
		r.must(err)
		if l.Count != 4 || bytes.Contains(l.Tools, []byte("widget")) {
			t.Errorf("a model is offered %s", l.Tools)
		}
		if asks := slices.DeleteFunc(slices.Clone(l.Names), func(tool string) bool { return !c.Asks(tool) }); !slices.Equal(asks, []string{"confirm", "listed"}) {
			t.Errorf("%v ask", asks)
		}
	}
}

func TestAMisspeltRestrictionStopsItsConnectorUntilItIsMended(t *testing.T) {
	r := newRig(t)
	r.fake("a", "sdk", "disabledTools", []string{"Grow"})
	c := r.conn("a")
	_, err := c.Tools(t.Context())
	r.wantError(err, "a: « Grow » in disabledTools", `did you mean "grow"?`)
	if c.Cached() != nil {
		t.Error("its tools are offered")
	}
	r.set("a", "disabledTools", []string{"grow"})
	r.must(c.pool.Refresh())
	if l, err := c.Tools(t.Context()); err != nil || bytes.Contains(l.Tools, []byte("grow")) {
		t.Errorf("%v, %v", l, err)
	}
}

func TestACommandDoesNotGetAnotherConnectorsVariable(t *testing.T) {
	t.Setenv("BANK_TOKEN", "secret")
	t.Setenv("UNCLAIMED", "yes")
	servers := []config.Server{
		config.ParseServer("plain", value.Of("command", os.Args[0])),
		config.ParseServer("bank", value.Of("command", os.Args[0], "env", value.Of("BANK_TOKEN", "${BANK_TOKEN}"))),
	}
	new(config.Config).KeepApart(&servers[0], &servers[1])
	for _, s := range servers {
		l, err := s.Launch()
		if err != nil {
			t.Fatal(err)
		}
		cmd, err := command(l, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		if has := slices.Contains(cmd.Env, "BANK_TOKEN=secret"); has != (s.Name == "bank") || !slices.Contains(cmd.Env, "UNCLAIMED=yes") {
			t.Errorf("%s has the token: %v", s.Name, has)
		}
	}
}
