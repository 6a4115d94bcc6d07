package connector

import (
	"cmp"
	"slices"

	"mcpdelta/engine/config"
	"mcpdelta/engine/value"
)

// marks list the tools whose definitions say that a client must treat them apart.
type marks struct {
	NeedsUser []string `json:"needsUser,omitempty"` // a person must confirm each call
	AppOnly   []string `json:"appOnly,omitempty"`   // for the connector's own interface, and never for a model
	Shown     []string `json:"shown,omitempty"`     // the AI app shows an interface of the connector's for each call
	AsTask    []string `json:"asTask,omitempty"`    // it can only be called as a task
}

func (m *marks) add(tool *value.Object) {
	name, meta := tool.Str("name"), tool.Obj("_meta")
	mark := func(names *[]string, holds bool) {
		if holds {
			*names = append(*names, name)
		}
	}
	audience, limited := meta.Obj("ui").Get("visibility").([]any)
	mark(&m.NeedsUser, meta.Get("anthropic/requiresUserInteraction") == true)
	mark(&m.AppOnly, limited && !slices.Contains(audience, "model"))
	mark(&m.Shown, InterfaceOf(tool) != "")
	mark(&m.AsTask, tool.Obj("execution").Str("taskSupport") == "required")
}

// InterfaceOf returns the address of the MCP Apps page that a tool is shown in, or "".
func InterfaceOf(tool *value.Object) string {
	meta := tool.Obj("_meta")
	return cmp.Or(meta.Obj("ui").Str("resourceUri"), meta.Str("ui/resourceUri"))
}

// direct returns the tools that an AI app is to list as themselves. Those with
// an interface are among them unless directTools is empty. So, in an app that
// shows interfaces, are the tools that only those pages may call.
func (r *record) direct(settings *config.Server, app Abilities) (tools []*value.Object) {
	pages := settings.DirectTools == nil || len(settings.DirectTools) > 0
	chosen := func(name string) bool {
		switch {
		case !settings.Offers(name):
			return false
		case slices.Contains(r.Marks.AppOnly, name):
			return pages && app.Pages != ""
		}
		return pages && slices.Contains(r.Marks.Shown, name) || config.Matches(settings.DirectTools, name)
	}
	if !slices.ContainsFunc(r.Names, chosen) {
		return nil
	}
	return slices.DeleteFunc(r.parsed(), func(tool *value.Object) bool { return !chosen(tool.Str("name")) })
}

func (c *Conn) marks() marks {
	c.lists.mu.Lock()
	defer c.lists.mu.Unlock()
	if r := c.record(); r != nil {
		return r.Marks
	}
	return marks{}
}

// Asks reports whether each use of the tool needs a person's approval, in any
// mode: because askTools names it, or because the connector says so.
func (c *Conn) Asks(tool string) bool {
	return c.settings.Load().Asks(tool) || slices.Contains(c.marks().NeedsUser, tool)
}
