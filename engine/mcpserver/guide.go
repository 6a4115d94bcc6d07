package mcpserver

import (
	"context"
	"regexp"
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
	continued   = "API for delta, continued:\n"
)

// A guide is the text that the app was last given.
type guide struct {
	// Fixed for the conversation.
	instructions string
	recipes      string

	writing sync.Mutex // one refresh at a time
	version string

	mu    sync.Mutex
	tools []tool
}

func (g *guide) names() (names []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, t := range g.tools {
		names = append(names, t.name)
	}
	return names
}

// writeGuide returns the tools with the API in their descriptions, and what is
// left for instructions, given that much room.
func (s *server) writeGuide(ctx context.Context, instructionsRoom int) (tools []tool, instructions string) {
	tools = mainTools()
	extra := s.documentTools(ctx)
	total := upFront
	for _, t := range slices.Concat(tools, extra) {
		total -= len(t.about)
	}
	rooms := []int{s.app.description - len(rules)}
	for _, t := range tools[1:] {
		rooms = append(rooms, s.app.description-len(t.about)-len(continued))
	}
	rooms = append(rooms, max(instructionsRoom-len(continued), 0))
	budget := 0
	for _, room := range rooms {
		budget += room
	}
	budget = max(min(budget, total), smallestCap)

	texts := pack(rooms, s.engine.Overview(ctx, smallestCap-len(rules), budget-len(s.guide.recipes))+s.guide.recipes)
	tools[0].about += texts[0]
	for i, text := range texts[1:] {
		switch {
		case text == "":
		case i+1 < len(tools):
			tools[i+1].about += continued + text
		default:
			instructions = continued + text
		}
	}
	return append(tools, extra...), instructions
}

// toolLine matches the declaration of a tool.
var toolLine = regexp.MustCompile(`^[^\s(]+\(a?[?:)]`)

// pack shares declarations out among rooms, each whole and in the first that has
// space. Tools choose last, and one that fits nowhere is left to be looked up.
func pack(rooms []int, text string) []string {
	var units []string
	for line := range strings.Lines(text) {
		// A type goes with the collection that follows it.
		if n := len(units); n > 0 && strings.HasPrefix(units[n-1], "type ") && strings.Count(units[n-1], "\n") == 1 {
			units[n-1] += line
		} else {
			units = append(units, line)
		}
	}
	left, places := slices.Clone(rooms), make([]int, len(units))
	for _, tools := range []bool{false, true} {
		for i, unit := range units {
			if toolLine.MatchString(unit) != tools {
				continue
			}
			if places[i] = slices.IndexFunc(left, func(room int) bool { return len(unit) <= room }); places[i] >= 0 {
				left[places[i]] -= len(unit)
			}
		}
	}
	texts := make([]string, len(rooms))
	for i, place := range places {
		if place >= 0 {
			texts[place] += units[i]
		}
	}
	return texts
}

// refresh follows a change of the connectors or their tools. A shortcut that was
// kept, or a shape that was learned, is not one: the text of a conversation stays.
func (s *server) refresh() {
	g := &s.guide
	g.writing.Lock()
	defer g.writing.Unlock()
	version := s.engine.APIVersion()
	if s.listOffers(); version == g.version || s.ctx.Err() != nil {
		return
	}
	g.version = version
	s.background(func() { s.engine.Pool().Meet(s.ctx, s.opts.waits.start) })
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
	size := len(g.instructions)
	for _, old := range g.tools {
		if !slices.ContainsFunc(tools, func(t tool) bool { return t.name == old.name }) {
			s.mcp.RemoveTools(old.name)
		}
	}
	for _, t := range tools {
		if !slices.ContainsFunc(g.tools, func(old tool) bool { return old.name == t.name && old.about == t.about }) {
			s.mcp.AddTool(t.definition(s.app.meta), s.handler(t))
		}
		size += len(value.Marshal(value.Of("name", t.name, "description", t.about, "inputSchema", t.schema())))
	}
	g.tools = tools
	s.engine.ToolsListed(size)
}
