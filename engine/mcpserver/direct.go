package mcpserver

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/report"
	"mcpdelta/engine/txn"
	"mcpdelta/engine/value"
)

// A direct tool is a connector's tool that is listed to the app as itself. A
// call of it is a task of that one call, so it passes the gate and is
// recorded like any other, and the app gets the connector's own result.
type direct struct {
	connector, own string
	definition     *mcp.Tool // as the app is shown it
	size           int       // of that, in bytes
}

// gatherDirects names each by its own name, or with its connector's in front if that is taken.
func (s *server) gatherDirects(taken []string) (directs []direct) {
	for _, c := range s.engine.Pool.All() {
		listing := c.Cached()
		if listing == nil {
			continue
		}
		for _, item := range listing.Direct {
			definition, err := convert[mcp.Tool](item)
			if err != nil {
				continue // the protocol does not allow it
			}
			d := direct{connector: c.Name(), own: definition.Name, definition: definition, size: len(item.String())}
			for slices.Contains(taken, definition.Name) {
				definition.Name = value.Fold(c.Name()) + "_" + definition.Name
			}
			schema := item.Obj("inputSchema").Copy()
			schema.Set("type", "object")
			definition.InputSchema = json.RawMessage(value.Marshal(schema))
			taken, directs = append(taken, definition.Name), append(directs, d)
		}
	}
	return directs
}

// listDirects brings the SDK's list in line, and it tells the app. The SDK gets
// only their names: it panics at a schema that it dislikes.
func (s *server) listDirects() {
	s.guide.mu.Lock()
	defer s.guide.mu.Unlock()
	var taken []string
	for _, t := range s.guide.tools {
		taken = append(taken, t.name)
	}
	directs := s.gatherDirects(taken)
	if slices.EqualFunc(directs, s.guide.directs, direct.same) {
		return
	}
	for _, d := range s.guide.directs {
		if !slices.Contains(taken, d.definition.Name) {
			s.mcp.RemoveTools(d.definition.Name)
		}
	}
	for _, d := range directs {
		s.mcp.AddTool(&mcp.Tool{Name: d.definition.Name, InputSchema: value.Of("type", "object")}, s.handler(tool{run: d.run, anyArguments: true}))
	}
	s.guide.directs = directs
	s.engine.ToolsListed(s.guide.size())
}

func (d direct) same(other direct) bool {
	return d.connector == other.connector && reflect.DeepEqual(d.definition, other.definition)
}

// arrange puts the tools of a list in the guide's order, with the direct ones after them and whole.
func (g *guide) arrange(list []*mcp.Tool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	rank := map[string]int{}
	for i, t := range g.tools {
		rank[t.name] = i - len(g.tools)
	}
	for i, listed := range list {
		if j := slices.IndexFunc(g.directs, func(d direct) bool { return d.definition.Name == listed.Name }); j >= 0 {
			list[i], rank[listed.Name] = g.directs[j].definition, j
		}
	}
	slices.SortStableFunc(list, func(a, b *mcp.Tool) int { return rank[a.Name] - rank[b.Name] })
}

func (d direct) run(c *call) *mcp.CallToolResult {
	c.direct = &directCall{direct: d}
	return c.run(func(ctx context.Context, req txn.Origin) *engine.Task {
		return c.server.engine.Call(ctx, d.connector, d.own, c.args, req)
	})
}

// A directCall waits for the connector's own result, among those of the reads that its task also makes.
type directCall struct {
	direct
	result atomic.Pointer[value.Object]
}

func (d *directCall) hear(connector, tool string, result *value.Object) {
	if connector == d.connector && tool == d.own {
		d.result.CompareAndSwap(nil, result)
	}
}

// finish returns the connector's result, followed by what mcpdelta has to say if the call was a change.
func (d *directCall) finish(a *report.Answer, ours *mcp.CallToolResult) *mcp.CallToolResult {
	raw := d.result.Load()
	theirs, err := convert[mcp.CallToolResult](raw)
	if raw == nil || err != nil || a.Outcome == txn.Running {
		// A client refuses a success that lacks the structured content which the tool promised.
		ours.IsError = ours.IsError || d.definition.OutputSchema != nil
		return ours
	}
	if structured, has := raw.Lookup("structuredContent"); has {
		theirs.StructuredContent = json.RawMessage(value.Marshal(structured))
	}
	if a.ID != "" {
		theirs.Content = append(theirs.Content, ours.Content[0])
		theirs.IsError = theirs.IsError || ours.IsError
	}
	return theirs
}

// interfaceOffers returns the pages that direct tools are shown in, which a connector need not list.
func interfaceOffers(l *connector.Listing) (pages []*value.Object) {
	for _, item := range l.Direct {
		uri := connector.InterfaceOf(item)
		has := func(resource *value.Object) bool { return resource.Str("uri") == uri }
		if uri != "" && !slices.ContainsFunc(l.Resources, has) && !slices.ContainsFunc(pages, has) {
			pages = append(pages, value.Of("uri", uri, "name", item.Str("name")))
		}
	}
	return pages
}
