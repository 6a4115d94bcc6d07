package engine

import (
	"slices"
	"strings"

	"mcpdelta/engine/journal"
)

// Caveats returns what a task's entry warns of, such as a write that no read
// confirmed. It leaves out what nothing takes back, which the calls say themselves.
func Caveats(entry *journal.Entry) []string {
	return slices.DeleteFunc(slices.Clone(entry.Notes), func(note string) bool {
		return slices.ContainsFunc(entry.Calls, func(c journal.Call) bool { return c.Stays != "" && strings.HasSuffix(note, c.Stays) })
	})
}
