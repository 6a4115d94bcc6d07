package mcpserver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

// rules are the first that a model reads, and every byte is paid for on every
// turn. The engine's overview goes on with those that depend on the connectors.
const rules = "Do a whole task as one JavaScript program (top-level await; no fetch or imports). Return a short result.\n"

var (
	codeParam  = param{name: "code", kind: "string"}
	argsParam  = param{name: "args", kind: "object"}
	nameParam  = param{name: "name", kind: "string"}
	aboutParam = param{name: "about", kind: "string"}
	textItem   = &param{kind: "string"}
)

// mainTools returns the three tools, in the order that the guide fills them.
func mainTools() []tool {
	return []tool{{
		name: "delta", about: rules, run: (*call).delta,
		params: []param{
			codeParam, argsParam,
			{name: "dryRun", kind: "boolean"},
			{name: "live", kind: "boolean", about: "Calls run immediately"},
			{name: "keep", kind: "object", about: "{name, about}: save as a recipe, if asked", told: true, fields: []param{nameParam, aboutParam}},
		},
	}, {
		name: "delta_read", readOnly: true, run: (*call).deltaRead,
		about:  "Plan code without changing anything. Or look up refs (api:CONNECTOR[.NAME], recipes, recipe:NAME, task id), or find words in the API.\n",
		params: []param{codeParam, argsParam, {name: "refs", kind: "array", items: textItem}, {name: "find", kind: "string"}},
	}, {
		name: "delta_apply", run: (*call).deltaApply,
		about: "Give a task id as delta (apply its plan, or wait for it), cancel or undo. " +
			"keep {name, about, params: {input: value used}, tasks?} saves the last tasks as a recipe.\n",
		params: []param{
			{name: "delta", kind: "string"}, {name: "cancel", kind: "string"}, {name: "undo", kind: "string"},
			{name: "undoSince", kind: "string", about: "Undo all from an id or 30m on"}, {name: "app", kind: "string"}, {name: "connector", kind: "string"},
			{name: "keep", kind: "object", told: true, fields: []param{
				nameParam, aboutParam, {name: "params", kind: "object"}, {name: "tasks", kind: "array", items: textItem},
			}},
		},
	}}
}

func (c *call) delta() *mcp.CallToolResult {
	if strings.TrimSpace(c.args.Str("code")) == "" {
		return c.mistake("missing code", "give the program as code")
	}
	return c.run(func(ctx context.Context, req txn.Origin) *engine.Task {
		req.Code, req.Args, req.Keep = c.args.Str("code"), c.args.Get("args"), c.keep()
		req.DryRun, req.Live = c.args.Get("dryRun") == true, c.args.Get("live") == true
		return c.server.engine.Run(ctx, req)
	})
}

// keep returns what the call asks to keep, or nil.
func (c *call) keep() *shortcuts.Keep {
	keep := c.args.Obj("keep")
	if keep.Str("name") == "" && keep.Str("about") == "" {
		return nil
	}
	return &shortcuts.Keep{Name: keep.Str("name"), About: keep.Str("about"), Params: keep.Obj("params"), Tasks: texts(keep.List("tasks"))}
}

// given returns those of names that the call gave a value.
func (c *call) given(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return value.Empty(c.args.Get(name)) })
}

func (c *call) deltaRead() *mcp.CallToolResult {
	given := c.given("code", "refs", "find")
	if len(given) == 0 {
		return c.mistake("nothing to read", `give code, refs such as ["api:CONNECTOR"], or find`)
	}
	if given[0] != "code" {
		return c.text(c.lookUp())
	}
	found := ""
	if len(given) > 1 {
		text, err := c.lookUp()
		if found = text; err != nil {
			found = err.Error()
		}
	}
	result := c.run(func(ctx context.Context, req txn.Origin) *engine.Task {
		req.Code, req.Args, req.DryRun = c.args.Str("code"), c.args.Get("args"), true
		return c.server.engine.Run(ctx, req)
	})
	if found == "" || len(result.Content) == 0 { // with no content, it is a question for the app
		return result
	}
	if answer, ok := result.Content[0].(*mcp.TextContent); ok {
		const least = 1000 // enough to say where the rest is
		answer.Text += "\n\n" + c.server.shelf.fit(max(c.server.app.answer-len(answer.Text), least), found)
	}
	return result
}

// lookUp answers refs and find. It is an error only if nothing was found.
func (c *call) lookUp() (string, error) {
	ctx, cancel := context.WithTimeoutCause(c.ctx, c.server.opts.waits.task, errors.New("its connector is still starting → try again"))
	defer cancel()
	var parts []string
	failed := 0
	add := func(text string, err error) {
		if err != nil {
			text, failed = "✗ "+err.Error(), failed+1
		}
		parts = append(parts, strings.TrimSuffix(text, "\n"))
	}
	for _, ref := range texts(c.args.List("refs")) {
		add(c.server.lookUp(ctx, strings.TrimSpace(ref)))
	}
	if words := c.args.Str("find"); words != "" {
		add(c.server.engine.API.Find(ctx, words))
	}
	if text := strings.Join(parts, "\n\n"); failed < len(parts) {
		return text, nil
	}
	return "", errors.New(strings.Join(parts, "\n"))
}

func (s *server) lookUp(ctx context.Context, ref string) (string, error) {
	switch {
	case strings.HasPrefix(ref, pagePrefix):
		return s.shelf.page(ref)
	case ref == "recipes", strings.HasPrefix(ref, "recipe:"):
		return s.engine.Shelf.LookupRecipe(ref)
	case ref == "api", strings.HasPrefix(ref, "api:"):
		text, err := s.engine.API.Lookup(ctx, "api:"+strings.TrimPrefix(ref[len("api"):], ":"))
		return s.guide.withoutRules(text), err
	case journal.IsID(ref):
		return s.engine.Describe(ref)
	}
	if text, err := s.engine.API.Lookup(ctx, "api:"+ref); err == nil && ref != "" {
		return text, nil
	}
	return "", value.Problem{
		What: "no ref « " + value.Clip(value.OneLine(ref), 100) + " »",
		Fix:  "refs are api:CONNECTOR, api:CONNECTOR.NAME, recipes, recipe:NAME or a task id; read objects with code",
	}
}

func (c *call) deltaApply() *mcp.CallToolResult {
	e := c.server.engine
	// { delta: ID, cancel: true } means { cancel: ID }, and so for undo.
	for _, name := range []string{"cancel", "undo"} {
		if id := c.args.Str("delta"); id != "" && (c.args.Get(name) == "true" || c.args.Get(name) == id) {
			c.args.Set(name, id)
			c.args.Delete("delta")
		} else if c.args.Get(name) == "false" {
			c.args.Delete(name)
		}
	}
	given, keep := c.given("delta", "cancel", "undo", "undoSince"), c.keep()
	switch {
	case len(given) == 0 && keep != nil:
		return c.text(e.Shelf.KeepTasks(*keep))
	case len(given) == 0:
		return c.mistake("nothing to do", "give a task id as delta, cancel or undo, or give keep a name")
	case len(given) > 1:
		return c.mistake(strings.Join(given, " and ")+" do not go together", "give one")
	case given[0] != "undoSince" && len(c.given("app", "connector")) > 0:
		return c.mistake("app and connector only narrow undoSince", "leave them out")
	case keep != nil && given[0] != "delta":
		return c.mistake(given[0]+" and keep do not go together", "give one")
	}
	id := strings.TrimSpace(c.args.Str(given[0]))
	switch given[0] {
	case "cancel":
		return c.cancel(id)
	case "undo":
		return c.run(func(ctx context.Context, req txn.Origin) *engine.Task { return e.Undo(ctx, id, req) })
	case "undoSince":
		rewind := txn.Rewind{Since: id, App: c.args.Str("app"), Connector: c.args.Str("connector")}
		return c.run(func(ctx context.Context, req txn.Origin) *engine.Task { return e.Rewind(ctx, rewind, req) })
	}
	if errand := c.errand(id); errand != nil {
		return c.await(errand, false)
	}
	return c.run(func(ctx context.Context, req txn.Origin) *engine.Task {
		req.Keep = keep
		return e.Apply(ctx, id, req)
	})
}

// cancel stops a task, and answers with what was put back.
func (c *call) cancel(id string) *mcp.CallToolResult {
	errand := c.errand(id)
	if errand == nil {
		return c.text(c.server.engine.Withdraw(id))
	}
	select {
	case <-errand.task.Done():
		c.note = "It had already ended, so nothing was cancelled.\n"
	default:
		errand.task.Cancel()
	}
	result := c.await(errand, false)
	if errand.task.Status().Cancelled {
		result.IsError = false // this call did what it was asked
	}
	return result
}
