package prose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file reads a line that holds several values: 2: Call Ann [priority: high, done: false].

// Checked is the name of the member that holds a row's tick box, as true or false.
const Checked = "checked"

var (
	// keyedRow matches a line that opens with a key that is no mere place in the list: #7, [7], 7:, T-7:, or a UUID.
	keyedRow = regexp.MustCompile(`^\s*(?:[-*•] +)?(?:(\[[ xX✓✔]\]|[✅☑✓✔⬜☐○⭕]\x{FE0F}?) *)?` +
		`(?:#(\d+)[:.]?|\[#?([\w.-]*\d[\w.-]*)\]:?|(\d+|[A-Za-z]+[-_]\d+|[0-9a-f]{8}-[0-9a-f-]{27}):) +(.+)$`)
	tickBox = regexp.MustCompile(`^(\[[ xX✓✔]\]|[✅☑✓✔⬜☐○⭕]\x{FE0F}?) *`)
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
	return append(row, tickOf(box))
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

// Mark is the name of the member that holds a row's word in brackets with no label: [todo], (high).
const Mark = "mark"

const rowKey = `[A-Za-z]+[-_]\d+|[0-9a-f]{8}-[0-9a-f-]{27}`

var (
	// keyFirst and keyLast match a row that gives its key with no label: "T-7 [todo] Design", "Design (high) [T-7]".
	keyFirst = regexp.MustCompile(`^(?:[-*•] +)?(` + rowKey + `) +(\[.*)$`)
	keyLast  = regexp.MustCompile(`^\s*(?:[-*•] +|\d+[.)] +)?(.+) \[(` + rowKey + `)\]\s*$`)
	markHead = regexp.MustCompile(`^\[([^\[\]]{1,24})\] *`)
	markTail = regexp.MustCompile(` +[(\[]([\pL_-]{1,24})[)\]]$`)
)

// markedRow returns the values of such a row, or nil.
func markedRow(line string) []entry {
	var key, rest string
	if found := keyFirst.FindStringSubmatch(line); found != nil {
		key, rest = found[1], found[2]
	} else if found := keyLast.FindStringSubmatch(line); found != nil {
		key, rest = found[2], found[1]
	} else {
		return nil
	}
	rest, others := withoutAsides(rest)
	if box := tickBox.FindStringSubmatch(rest); box != nil {
		rest, others = rest[len(box[0]):], append(others, tickOf(box[1]))
	}
	mark := ""
	if found := markHead.FindStringSubmatch(rest); found != nil {
		rest, mark = rest[len(found[0]):], found[1]
	} else if found := markTail.FindStringSubmatch(rest); found != nil {
		rest, mark = rest[:len(rest)-len(found[0])], found[1]
	}
	return slices.Concat([]entry{{"id", key}, {Heading, unquoted(rest)}}, others, []entry{{Mark, mark}})
}

func tickOf(box string) entry {
	return entry{Checked, strconv.FormatBool(!strings.ContainsAny(box, " ⬜☐○⭕"))}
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

var wholeKey = regexp.MustCompile(`^(?:` + rowKey + `)$`)

// IsKey reports whether a text has the form of a key, and not of a name.
func IsKey(text string) bool { return wholeKey.MatchString(text) }
