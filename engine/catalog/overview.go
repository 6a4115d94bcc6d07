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
	liveRule = "A browser needs live: true. Each call then runs immediately, and stays made.\n"
	lookUp   = `Before using what is not declared, look it up: delta_read { refs: ["api:CONNECTOR.NAME"] }, ["api:CONNECTOR"] or { find: "words" }.` + "\n"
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
// most that many bytes. The rules and an index of the connectors open the first,
// within headRoom. As much of the typed API as fits runs on from there, a
// connector at a time. The same connectors give the same bytes, in whatever order they come.
func Overview(all []Named, headRoom int, rooms ...int) []string {
	if len(all) == 0 {
		return make([]string, len(rooms))
	}
	all = slices.SortedFunc(slices.Values(all), func(a, b Named) int { return cmp.Compare(a.Name, b.Name) })
	sections, whole := make([]section, len(all)), ""
	for i, n := range all {
		sections[i] = section{CodeName(n.Name), append(n.says(400), n.entries()...)}
		whole += defined{}.write(sections[i].entries...)
	}
	head := rules(all)
	headRoom = min(headRoom, rooms[0]) - len(head)
	if texts, left := flow(head+briefIndex(all, headRoom)+whole, rooms); left == 0 {
		return texts
	}
	head += index(all, headRoom-len(lookUp)) + lookUp
	total := -len(head)
	for _, room := range rooms {
		total += room
	}
	// The end of each room is lost, and what is left out is named: ask for less until all has a place.
	for budget := total; budget > 0; {
		texts, left := flow(head+abridge(sections, budget), rooms)
		if left == 0 {
			return texts
		}
		budget -= min(max(left, 50), 200)
	}
	texts, _ := flow(head, rooms)
	return texts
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
				end += strings.LastIndex(text[end:room], "; ") + 1
			}
		}
		texts, text = append(texts, text[:end]), text[end:]
	}
	return texts, len(text)
}

// A section is one connector's declarations.
type section struct {
	name    string
	entries []*entry
}

// abridge returns the declarations that fit in budget. Each connector's end with
// the names of those left out, if a share of the budget has room for some.
func abridge(sections []section, budget int) string {
	const namesShare, fewestBytes, mostBytes = 5, 100, 600
	shown := choose(sections, budget)
	var out strings.Builder
	for _, s := range sections {
		out.WriteString(defined{}.write(filter(s.entries, func(e *entry) bool { return shown[e] })...))
		if size := budget / namesShare / len(sections); size >= fewestBytes {
			out.WriteString(s.missing(shown, min(size, mostBytes)))
		}
	}
	return out.String()
}

// missing names the collections and tools that are not shown, or is "".
func (s section) missing(shown map[*entry]bool, size int) string {
	var names, parts []string
	covered := 0
	for _, e := range s.entries {
		switch {
		case shown[e], e.tier == instructionTier:
		case e.tier == coveredToolTier:
			covered++
		default:
			names = append(names, CodeName(e.name))
		}
	}
	if names != nil {
		parts = append(parts, someOf(names, size))
	}
	if covered > 0 {
		parts = append(parts, fmt.Sprintf("%d tool(s) that its collections cover", covered))
	}
	if parts == nil {
		return ""
	}
	return "// Not shown of " + s.name + ": " + strings.Join(parts, "; ") + "\n"
}

// choose returns the entries that fit. Within a tier the smaller connectors go
// first, so that as many as can be are whole.
func choose(sections []section, room int) map[*entry]bool {
	shown, given := map[*entry]bool{}, defined{}
	for t := range tiers {
		var groups [][]*entry
		for _, s := range sections {
			groups = append(groups, filter(s.entries, func(e *entry) bool { return e.tier == t }))
		}
		slices.SortStableFunc(groups, func(a, b []*entry) int { return sizeOf(a) - sizeOf(b) })
		for _, e := range slices.Concat(groups...) {
			if shown[e] = len(e.text) <= room && len(given.peek(e)) <= room; shown[e] {
				room -= len(given.write(e))
			}
		}
	}
	return shown
}

func sizeOf(entries []*entry) (size int) {
	for _, e := range entries {
		size += len(e.text)
	}
	return size
}

// index names each connector, with as many of its collections as the budget allows.
func index(all []Named, budget int) string {
	for _, most := range []int{12, 5, 2, 0} {
		lines := make([]string, len(all))
		for i, n := range all {
			lines[i] = n.indexLine(most)
		}
		if text := "Connectors:\n" + strings.Join(lines, "\n") + "\n"; len(text) <= budget {
			return text
		}
	}
	return briefIndex(all, budget)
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

func (n Named) indexLine(most int) string {
	collections := richestFirst(n.Catalog.Collections)
	var names []string
	for _, c := range collections[:min(most, len(collections))] {
		names = append(names, c.Name)
	}
	if names != nil && len(collections) > most {
		names = append(names, "…")
	}
	line := fmt.Sprintf("%s (%d tools)", CodeName(n.Name), len(n.Catalog.Tools))
	if names != nil {
		line += ": " + strings.Join(names, ", ")
	}
	return line
}
