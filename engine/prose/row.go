package prose

import (
	"regexp"
	"slices"
	"strings"
)

// This file reads a line that holds several values: 2: Call Ann [priority: high, done: false].

// Checked is the name of the member that holds a row's tick box, as true or false.
const Checked = "checked"

var (
	// keyedRow matches a line that opens with a key that is no mere place in the list: #7, [7], 7:, T-7:, or a UUID.
	keyedRow = regexp.MustCompile(`^\s*(?:[-*•] +)?(?:(\[[ xX✓✔]\]|[✅☑✓✔⬜☐○]\x{FE0F}?) *)?` +
		`(?:#(\d+)[:.]?|\[#?([\w.-]*\d[\w.-]*)\]:?|(\d+|[A-Za-z]+[-_]\d+|[0-9a-f]{8}-[0-9a-f-]{27}):) +(.+)$`)
	tickBox = regexp.MustCompile(`^(\[[ xX✓✔]\]|[✅☑✓✔⬜☐○]\x{FE0F}?) *`)
	// asides matches the brackets that end a line, if they open with a label.
	asides = regexp.MustCompile(` *(?:\((\pL[\pL_ ]{0,24}: [^()]*)\)|\[(\pL[\pL_ ]{0,24}: [^\[\]]*)\])\s*$`)
	pair   = regexp.MustCompile(`(?:^|[,;|] )(\pL[\pL_]*(?: \pL+)?): `)
)

// rowOf returns the values of a line that opens with a key, or nil.
func rowOf(line string) []entry {
	found := keyedRow.FindStringSubmatch(line)
	if found == nil {
		return nil
	}
	box, rest := found[1], found[5]
	if ticked := tickBox.FindStringSubmatch(rest); ticked != nil {
		box, rest = ticked[1], rest[len(ticked[0]):]
	}
	title, others := withoutAsides(rest)
	row := append([]entry{{"id", found[2] + found[3] + found[4]}, {Heading, unquoted(title)}}, others...)
	if box == "" {
		return row
	}
	if strings.ContainsAny(box, " ⬜☐○") {
		return append(row, entry{Checked, "false"})
	}
	return append(row, entry{Checked, "true"})
}

var listMark = regexp.MustCompile(`^\s*(?:[-*•]|\d+[.)]) +`)

// captionOf returns the values of an item such as "- Design (ID: 7, Position: 0)", or nil if its brackets hold no id and more.
func captionOf(line string) []entry {
	title, others := withoutAsides(line)
	if len(others) < 2 || !slices.ContainsFunc(others, func(e entry) bool { return e.name == "id" }) {
		return nil
	}
	return append([]entry{{Heading, unquoted(listMark.ReplaceAllString(title, ""))}}, others...)
}

// withoutAsides takes the labelled values in brackets off the end of a text.
func withoutAsides(text string) (rest string, entries []entry) {
	for found := asides.FindStringSubmatch(text); found != nil; found = asides.FindStringSubmatch(text) {
		text, entries = text[:len(text)-len(found[0])], append(pairsOf(found[1]+found[2]), entries...)
	}
	return text, entries
}

// pairsOf splits a text such as "priority: high, done: false".
func pairsOf(text string) (entries []entry) {
	labels := pair.FindAllStringSubmatchIndex(text, -1)
	for i, at := range labels {
		end := len(text)
		if i+1 < len(labels) {
			end = labels[i+1][0]
		}
		entries = append(entries, entry{nameOf(text[at[2]:at[3]]), unquoted(text[at[1]:end])})
	}
	return entries
}

// cellsOf returns the values of a line such as "ID: 7 | Level: 0", or nil if it has only one, or a part with no label.
func cellsOf(line string) (entries []entry) {
	cells := strings.Split(line, " | ")
	for _, cell := range cells {
		label := labelled.FindStringSubmatch(cell)
		if label == nil || len(cells) == 1 {
			return nil
		}
		entries = append(entries, entry{nameOf(label[1]), unquoted(label[2])})
	}
	return entries
}
