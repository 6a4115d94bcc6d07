package engine

import (
	"fmt"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/connector"
	"mcpdelta/engine/journal"
)

// toolsChanged records that a connector's tools are no longer those last seen.
func (e *Engine) toolsChanged(conn *connector.Conn, before, after *connector.Listing) {
	old, now := toolNames(before), toolNames(after)
	added := slices.DeleteFunc(slices.Clone(now), func(name string) bool { return slices.Contains(old, name) })
	removed := slices.DeleteFunc(old, func(name string) bool { return slices.Contains(now, name) })
	entry := &journal.Entry{
		Type: journal.Update, Connectors: []string{conn.Name()},
		Summary: fmt.Sprintf("%s: its tools changed · %d added · %d removed", conn.Name(), len(added), len(removed)),
	}
	for _, name := range added {
		entry.Notes = append(entry.Notes, "added "+name)
	}
	for _, name := range removed {
		entry.Notes = append(entry.Notes, "removed "+name)
	}
	_ = e.Journal.Append(entry, nil) // the next task that writes reports a history that can't be written
}

func toolNames(listing *connector.Listing) []string {
	tools, _ := catalog.ParseTools(listing.Tools) // a list that can't be read is reported when it is used
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}
