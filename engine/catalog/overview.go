package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The rules say what declarations cannot. Each is given only where it applies.
const (
	objectRule = "Prefer collections: edit what .all() or .get(key or name) gives in place; no save call. .get() throws if none.\n"
	linesRule  = ".all() may lack lists marked /* add… */: .get() to read, push or splice them.\n"
	toolRule   = "Tools with a return type only read; other tools write.\n"
	changeRule = "Changes wait for the end or await world.commit(), then are checked, made all or nothing where reversible, and read back: " +
		"don't verify or dry-run unasked. Till then a write's result (r.id) is a placeholder, fine in writes, strings and the return.\n"
	liveRule    = "A browser needs live: true. Each call then runs immediately, and stays made.\n"
	outlineRule = `Plain types are left out below. Before using what is not shown, look it up: delta_read { refs: ["api:CONNECTOR.NAME"] } or { find: "words" }.` + "\n"
)

func rules(all []Named) (text string) {
	planned := filter(all, func(n Named) bool { return n.Helpers == "" })
	var collections []*Collection
	for _, n := range planned {
		collections = append(collections, n.Catalog.Collections...)
	}
	if collections != nil || slices.ContainsFunc(planned, func(n Named) bool { return n.tables() != nil }) {
		text += objectRule
	}
	if slices.ContainsFunc(collections, func(c *Collection) bool { return len(c.Lines) > 0 }) {
		text += linesRule
	}
	if text += toolRule; planned != nil {
		text += changeRule
	}
	if len(planned) < len(all) {
		text += liveRule
	}
	return text
}

// Overview returns what a model reads first, as one text for each room, of at
// most that many bytes. The rules and the connectors' names open the first, within
// headRoom. The typed API runs on from there if all of it fits, and else its outline.
// The same connectors give the same bytes, in whatever order they come.
func Overview(all []Named, headRoom int, rooms ...int) []string {
	if len(all) == 0 {
		return make([]string, len(rooms))
	}
	all = slices.SortedFunc(slices.Values(all), func(a, b Named) int { return cmp.Compare(a.Name, b.Name) })
	head, total := rules(all), 0
	headRoom = min(headRoom, rooms[0]) - len(head)
	for _, room := range rooms {
		total += room
	}
	if whole, fits := wholeAPI(all, total); fits {
		if texts, left := flow(head+briefIndex(all, headRoom)+whole, rooms); left == 0 {
			return texts
		}
	}
	head += briefIndex(all, headRoom-len(outlineRule)) + outlineRule
	lines := make([][]*line, len(all))
	for i, n := range all {
		lines[i] = n.lines()
	}
	// The end of each room is lost: ask for less until all has a place.
	for budget := min(total-len(head), outlineSize(all)); budget > 0; {
		texts, left := flow(head+outline(all, lines, budget), rooms)
		if left == 0 {
			return texts
		}
		budget -= min(max(left, 50), 200)
	}
	texts, _ := flow(head, rooms)
	return texts
}

// wholeAPI returns every declaration, unless they are longer than room.
func wholeAPI(all []Named, room int) (text string, fits bool) {
	for _, n := range all {
		if text += (defined{}).write(append(n.says(400), n.entries()...)...); len(text) > room {
			return "", false
		}
	}
	return text, true
}

// flow pours the lines of text into rooms, in order, and returns how many bytes
// are left over. Only a line that would leave much of a room empty is cut, between two members.
func flow(text string, rooms []int) (texts []string, left int) {
	const mostUnused = 500
	for _, room := range rooms {
		end := len(text)
		if end > room {
			end = strings.LastIndexByte(text[:max(room, 0)], '\n') + 1
			if room-end > mostUnused {
				end += strings.LastIndexAny(text[end:room], ";,") + 1
			}
		}
		texts, text = append(texts, text[:end]), text[end:]
	}
	return texts, len(text)
}

// index names each connector, with its richest collections.
func index(all []Named) string {
	text := "Connectors:\n"
	for _, n := range all {
		text += n.indexLine() + "\n"
	}
	return text
}

// briefIndex only names the connectors.
func briefIndex(all []Named, budget int) string {
	names := make([]string, len(all))
	for i, n := range all {
		names[i] = CodeName(n.Name)
	}
	text := "Connectors: " + strings.Join(names, ", ") + "\n"
	for shown := len(all) - 1; len(text) > budget && shown >= 0; shown-- {
		text = fmt.Sprintf("Connectors: %s (%d more in api:)\n", strings.Join(names[:shown], ", "), len(all)-shown)
	}
	return text
}

func (n Named) indexLine() string {
	const most = 12
	var names []string
	for _, c := range richestFirst(n.Catalog.Collections) {
		names = append(names, c.Name)
	}
	line := fmt.Sprintf("%s (%d tools)", CodeName(n.Name), len(n.Catalog.Tools))
	if names != nil {
		line += ": " + strings.Join(firstOf(names, most), ", ")
	}
	return line
}
