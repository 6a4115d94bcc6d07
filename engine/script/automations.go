package script

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdelta/engine/automation"
	"mcpdelta/engine/value"
)

// addAutomationTools lets a program propose and pause automations. To approve, resume or remove one is a person's.
func (s *Shelf) addAutomationTools(server ownServer) {
	server.annotations = &mcp.ToolAnnotations{DestructiveHint: new(false)} // so that a proposal is approved once, not twice
	text := value.Of("type", "string")
	proposal := value.Of("name", text, "shortcut", text, "inputs", value.Of("type", "object"), "every", text, "cron", text)
	server.add("propose_automation", `Proposes to run a shortcut on a schedule: every ("1h") or cron ("0 9 * * 1-5"). The user must approve it.`,
		proposal, []string{"name", "shortcut"}, s.propose)
	server.add("list_automations", "Gives { automations: { name, shortcut, approved, paused, nextRun, lastRun }[] }.", nil, nil, s.listAutomations)
	server.add("pause_automation", "Only the user can resume it.", value.Of("name", text), []string{"name"}, func(args *value.Object) (string, error) {
		return s.Automations.Pause(args.Str("name"))
	})
}

func (s *Shelf) propose(args *value.Object) (string, error) {
	a := automation.Automation{
		Name: args.Str("name"), Shortcut: args.Str("shortcut"), Inputs: args.Obj("inputs"), App: s.Conversation.App,
		Schedule: automation.Schedule{Every: args.Str("every"), Cron: args.Str("cron")},
	}
	if folders := s.Services.Pool.Folders(); len(folders) > 0 {
		a.Dir = folders[0]
	}
	return s.Automations.Propose(a)
}

func (s *Shelf) listAutomations(*value.Object) (string, error) {
	list, err := s.Automations.List()
	if err != nil {
		return "", err
	}
	data, err := json.Marshal(list)
	return string(data), err
}
