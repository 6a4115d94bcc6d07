// Package prose reads objects out of an answer that was written for people: JSON with
// words round it, a Markdown or HTML table, or lines such as "Status: open".
//
// Only the first is exact. A table or a line may have cut, escaped or decorated a value,
// so the caller treats what it gives as unproven until a write reads back the same.
package prose

import (
	"encoding/json"
	"regexp"
	"strings"

	"mcpdelta/engine/value"
)

// JSON returns the longest JSON object or list that starts a line of the text, or follows a colon. It is nil if there is none.
func JSON(text string) (found any) {
	longest := 0
	for at := 0; at < len(text); {
		start := opening.FindStringSubmatchIndex(text[at:])
		if start == nil {
			break
		}
		at += start[2]
		var raw json.RawMessage
		if json.NewDecoder(strings.NewReader(text[at:])).Decode(&raw) != nil {
			at += max(1, strings.IndexByte(text[at:], '\n'))
			continue
		}
		if v, err := value.Parse(raw); err == nil && len(raw) > longest {
			found, longest = v, len(raw)
		}
		at += len(raw)
	}
	if longest*2 < len(text)-aside {
		return nil // it is one value among others, or an example
	}
	return found
}

// aside is how many bytes of words may stand beside any JSON.
const aside = 300

var opening = regexp.MustCompile(`(?m)(?:^|: )[ \t]*([{\[])`)

// Table returns the rows of the first table in the text, each by its columns' names. ok is false if there is none.
func Table(text string) (rows []*value.Object, ok bool) {
	cells := markdownCells(text)
	if cells == nil {
		cells = htmlCells(text)
	}
	if cells == nil {
		return nil, false
	}
	for _, line := range cells[1:] {
		if len(line) != len(cells[0]) {
			return nil, false // a value holds the separator
		}
		row := &value.Object{}
		for i, cell := range line {
			row.Set(nameOf(cells[0][i]), unquoted(cell))
		}
		rows = append(rows, row)
	}
	return rows, true
}

// One returns the object that the text describes, or nil.
func One(text string) *value.Object {
	o := &value.Object{}
	for _, e := range entriesOf(text) {
		name := e.name
		for o.Has(name) { // a later one belongs to something inside the object, or to a value
			name += "_"
		}
		o.Set(name, e.value)
	}
	rows, _ := Table(text)
	switch {
	case o.Len() > 1 || len(rows) == 0:
	case len(rows) == 1:
		return rows[0]
	case rows[0].Len() == 2: // a table of names and values
		columns := rows[0].Keys()
		for _, row := range rows {
			o.Set(nameOf(row.Str(columns[0])), row.Get(columns[1]))
		}
	}
	if o.Len() == 0 {
		return nil
	}
	return o
}

// Many returns the objects that the text lists. A new one starts where a name comes again.
func Many(text string) (all []*value.Object, ok bool) {
	if rows, ok := Table(text); ok {
		return rows, true
	}
	entries := entriesOf(text)
	counts := map[string]int{}
	for _, e := range entries {
		counts[e.name]++
	}
	repeats := len(counts) < len(entries)
	for _, e := range entries {
		switch last := len(all) - 1; {
		case last < 0 && repeats && counts[e.name] == 1: // it introduces the list
		case last < 0 || all[last].Has(e.name):
			all = append(all, value.Of(e.name, e.value))
		default:
			all[last].Set(e.name, e.value)
		}
	}
	return all, len(all) > 0
}

// Body splits a text at the first blank line after its labels, as a letter's head is split from its body.
func Body(text string) (head, body string, ok bool) {
	at, labels := 0, false
	for line := range strings.Lines(text) {
		if at += len(line); labels && strings.TrimSpace(line) == "" {
			return text[:at], text[at:], true
		}
		labels = labels || labelled.MatchString(strings.TrimRight(line, "\r\n"))
	}
	return text, "", false
}

var bullet = regexp.MustCompile(`(?m)^\s*(?:[-*•]|\d+[.)]) +(.*?)\r?$`)

// Items returns the items of a list that is given as bullets, by numbers, or on one line with commas.
func Items(text string) (items []string) {
	for _, found := range bullet.FindAllStringSubmatch(text, -1) {
		items = append(items, found[1])
	}
	if items != nil || strings.TrimSpace(text) == "" {
		return items
	}
	for item := range strings.SplitSeq(text, ",") {
		items = append(items, strings.TrimSpace(item))
	}
	return items
}

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

// nameOf turns a label into a member's name: due_date, for **Due date**.
func nameOf(label string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(label), "_"), "_")
}

// unquoted returns a value without the marks that only set it off.
func unquoted(text string) string {
	text = strings.TrimSpace(text)
	for _, mark := range []string{"**", "`"} {
		inner, opens := strings.CutPrefix(text, mark)
		inner, closes := strings.CutSuffix(inner, mark)
		if opens && closes && !strings.Contains(inner, mark) {
			text = inner
		}
	}
	return text
}
