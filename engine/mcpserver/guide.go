package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcpdelta/engine/value"
)

const (
	// upFront bounds the guide's bytes, in an app that would take more. With the
	// schemas and JSON's escapes, all that the model reads stays under 12,000.
	upFront = 10000
	// smallestCap is what every app takes of a description. The rules and the index fit in it.
	smallestCap = 2048
	recipeBytes = 1500
	continued   = "API for delta, part %d:\n"
	cutShort    = " …\n" // ends a declaration that goes on in the next text
)

// A guide is the text that the app was last given.
type guide struct {
	// Fixed for the conversation.
	instructions string
	recipes      string

	writing sync.Mutex // one refresh at a time
	version string

	mu      sync.Mutex
	tools   []tool
	directs []direct
}

// writeGuide returns the tools with the API in their descriptions, and what is
// left for instructions, given that much room.
func (s *server) writeGuide(ctx context.Context, instructionsRoom int) (tools []tool, instructions string) {
	tools = mainTools()
	extra, note := s.documentTools(ctx)
	opening := s.opening()
	tools[0].about = opening + tools[0].about + note
	recipes, last := s.guide.recipes, len(tools)-1

	total := upFront - len(recipes)
	for _, t := range slices.Concat(tools, extra) {
		total -= len(t.about)
	}
	total = max(total, smallestCap)
	rooms := []int{s.app.description - len(tools[0].about)}
	for _, t := range tools[1:] {
		rooms = append(rooms, s.app.description-len(t.about)-len(continued))
	}
	rooms[last] -= len(recipes)
	rooms = append(rooms, instructionsRoom-len(opening)-len(continued))
	for i := range rooms {
		rooms[i] = max(min(rooms[i]-len(cutShort), total), 0)
		total -= rooms[i]
	}

	for i, text := range s.engine.API.Overview(ctx, smallestCap-len(tools[0].about), rooms) {
		if i > 0 && text != "" {
			text = fmt.Sprintf(continued, i+1) + text
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += cutShort
		}
		if i <= last {
			tools[i].about += text
		} else {
			instructions = text
		}
	}
	// The last tool kept room for the recipes, but an earlier one is likelier to be read.
	roomy := slices.IndexFunc(tools[:last], func(t tool) bool { return len(t.about)+len(recipes) <= s.app.description })
	if roomy < 0 {
		roomy = last
	}
	tools[roomy].about += recipes
	return append(tools, extra...), opening + instructions
}

// opening names the connectors, for an app that shows one line until the model asks for more.
func (s *server) opening() string {
	const most = 400
	var names []string
	for _, c := range s.engine.Pool.All() {
		if !c.Builtin() {
			names = append(names, value.OneLine(c.Name()))
		}
	}
	if !s.app.defers || names == nil {
		return ""
	}
	return "Read and change " + value.Clip(strings.Join(names, ", "), most) + ".\n"
}

// withoutRules drops from a look-up the rules that open it, as far as delta's description gives them.
func (g *guide) withoutRules(text string) string {
	g.mu.Lock()
	known := g.tools[0].about
	g.mu.Unlock()
	for line := range strings.Lines(text) {
		isRule := strings.HasSuffix(line, ".\n") && strings.Contains(known, "\n"+line)
		if !isRule {
			break
		}
		text = text[len(line):]
	}
	return text
}

// refresh follows a change of the connectors or their tools. A shortcut that was
// kept, or a shape that was learned, is not one: the text of a conversation stays.
func (s *server) refresh() {
	g := &s.guide
	g.writing.Lock()
	defer g.writing.Unlock()
	version := s.engine.API.Version()
	s.listOffers()
	s.listDirects()
	if version == g.version || s.ctx.Err() != nil {
		return
	}
	g.version = version
	s.background(func() { s.engine.Pool.Meet(s.ctx, s.opts.waits.start) })
	tools, instructions := s.writeGuide(s.ctx, s.app.instructions)
	if instructions != g.instructions {
		tools, _ = s.writeGuide(s.ctx, 0) // the app has read them, and will not again
	}
	s.listTools(tools)
}

// listTools gives the SDK the tools that changed, and it tells the app.
func (s *server) listTools(tools []tool) {
	g := &s.guide
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, old := range g.tools {
		if !slices.ContainsFunc(tools, func(t tool) bool { return t.name == old.name }) {
			s.mcp.RemoveTools(old.name)
		}
	}
	for _, t := range tools {
		if !slices.ContainsFunc(g.tools, func(old tool) bool { return old.name == t.name && old.about == t.about }) {
			s.mcp.AddTool(t.definition(s.app.meta), s.handler(t))
		}
	}
	g.tools = tools
	s.engine.ToolsListed(g.size())
}

// size returns the bytes that the app is given to read. The caller holds the lock.
func (g *guide) size() int {
	size := len(g.instructions)
	for _, t := range g.tools {
		size += len(value.Marshal(value.Of("name", t.name, "description", t.about, "inputSchema", t.schema())))
	}
	for _, d := range g.directs {
		size += d.size
	}
	return size
}
