package script

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
	"mcpdelta/shortcuts"
)

const ownConnector = "mcpdelta"

// Builtins returns the connectors that run in this process.
func (s *Shelf) Builtins() map[string]func() *mcp.Server {
	return map[string]func() *mcp.Server{ownConnector: s.ownServer}
}

// An ownServer is the connector through which a program manages shortcuts and automations.
type ownServer struct {
	*mcp.Server
	annotations *mcp.ToolAnnotations // of the tools that are added
}

func (s ownServer) add(name, description string, properties *value.Object, required []string, run func(*value.Object) (string, error)) {
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: value.Of("type", "object", "properties", properties.Copy(), "required", required)}
	tool.Annotations = s.annotations
	s.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		args, _ := value.ParseObject(req.Params.Arguments) // the engine has checked them
		text, err := run(args)
		if err != nil {
			text = err.Error()
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}, nil
	})
}

func (s *Shelf) ownServer() *mcp.Server {
	server := ownServer{Server: mcp.NewServer(&mcp.Implementation{Name: "mcpdelta", Version: "1"}, nil)}
	s.addShortcutTools(server)
	s.addAutomationTools(server)
	return server.Server
}

// addShortcutTools adds no tool that trusts, unlocks, accepts or names a file: those are a person's.
func (s *Shelf) addShortcutTools(server ownServer) {
	library := s.conversation().ForProgram()
	add := func(name, description string, params []string, run func(*shortcuts.Library, *value.Object) (string, error)) {
		properties := &value.Object{}
		for _, param := range params {
			properties.Set(param, value.Of("type", "string"))
		}
		server.add(name, description, properties, params, func(args *value.Object) (string, error) { return run(library, args) })
	}
	add("list_shortcuts", "Gives { shortcuts: { name, about, inputs, state }[] }.", nil, listShortcuts)
	add("rename_shortcut", "", []string{"name", "to"}, func(l *shortcuts.Library, args *value.Object) (string, error) {
		return l.Rename(args.Str("name"), args.Str("to"))
	})
	add("share_shortcut", "Writes it to Documents/Delta, locked.", []string{"name"}, func(l *shortcuts.Library, args *value.Object) (string, error) {
		return l.Share(args.Str("name"), "")
	})
	add("remove_shortcut", "", []string{"name"}, func(l *shortcuts.Library, args *value.Object) (string, error) {
		return l.Remove(args.Str("name"))
	})
}

func listShortcuts(l *shortcuts.Library, _ *value.Object) (string, error) {
	set, err := l.Load()
	if err != nil {
		return "", err
	}
	list := []any{}
	for _, entry := range set.Shortcuts {
		list = append(list, value.Of("name", entry.Name, "about", entry.About, "inputs", entry.Inputs, "state", entry.State()))
	}
	return value.Of("shortcuts", list).String(), nil
}

// Inverses names the commands that take back what a task did to shortcuts, or returns "".
func (s *Shelf) Inverses(task *journal.Entry) string {
	var commands []string
	for _, call := range slices.Backward(task.Calls) {
		switch name := call.Args.Str("name"); {
		case call.Connector != ownConnector || call.Outcome != journal.CallMade:
		case call.Tool == "rename_shortcut":
			commands = append(commands, "mcpdelta shortcut rename "+call.Args.Str("to")+" "+name)
		case call.Tool == "remove_shortcut":
			commands = append(commands, s.Shortcuts().RestoreCommand(name))
		}
	}
	if commands == nil {
		return ""
	}
	return "To put the shortcuts back, the user can run:\n  " + strings.Join(commands, "\n  ")
}
