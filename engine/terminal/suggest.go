package terminal

import (
	"slices"

	"mcpdelta/engine"
	"mcpdelta/engine/apps"
	"mcpdelta/engine/config"
	"mcpdelta/engine/journal"
	"mcpdelta/engine/value"
)

// recentEntries is how far back in the journal task ids are offered from.
const recentEntries = 100

// suggest returns the names of one kind, each perhaps with a description after
// a tab. It starts no connector, and what it cannot read it leaves out.
func suggest(e *engine.Engine, kind string) (names []string) {
	switch kind {
	case "app":
		return apps.Names()
	case "mode":
		for _, mode := range config.Modes {
			names = append(names, string(mode))
		}
	case "connector":
		if cfg, err := config.Load(e.Home); err == nil {
			return cfg.Names()
		}
	case "shortcut":
		if set, err := e.Shelf.Shortcuts().Load(); err == nil {
			return set.Names()
		}
	case "automation":
		list, _ := e.Automations.List()
		for _, one := range list.Automations {
			names = append(names, one.Name)
		}
	case "task":
		page, _ := e.Journal.List(journal.Query{Limit: recentEntries})
		for _, line := range page.Lines {
			if line.Type == journal.Apply {
				names = append(names, line.ID+"\t"+value.OneLine(line.Summary))
			}
		}
	case "waiting":
		cards, _ := e.Approvals.Waiting()
		for _, card := range slices.Backward(cards) {
			names = append(names, card.ID+"\t"+value.OneLine(card.Summary))
		}
	}
	return names
}
