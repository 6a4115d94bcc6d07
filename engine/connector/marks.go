package connector

import (
	"slices"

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
	mark(&m.Shown, meta.Obj("ui").Str("resourceUri")+meta.Str("ui/resourceUri") != "")
	mark(&m.AsTask, tool.Obj("execution").Str("taskSupport") == "required")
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
