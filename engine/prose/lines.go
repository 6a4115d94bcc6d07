package prose

import (
	"regexp"
	"strings"
)

// This file reads lines such as "Status: open".

// Heading is the name of the member that holds a heading, or the first line of a list's item.
const Heading = "heading"

// Below is the name of the member that holds the lines under a row.
const Below = "below"

var indent = regexp.MustCompile(`(?m)^ {1,2}`)

// An entry is one name and its value.
type entry struct{ name, value string }

var (
	// labelled matches a label of up to four words, with any bullet, symbol or emphasis round it, then its value.
	labelled = regexp.MustCompile(`^\s*(?:\d+[.)] )?[^\pL\pN"'|<\[(]*(\pL[\pL\pN_/-]*(?: [\pL\pN_/()-]+){0,3})[*_]*:(?:\*\*[ \t]*|[*_]*(?:[ \t]+|$))(.*)$`)
	heading  = regexp.MustCompile(`^\s*(?:#{1,6} +(.+)|\d+[.)] +(.+)|[^\pL\pN*]*\*\*([^*]+)\*\*\s*)$`)
	ruled    = regexp.MustCompile(`^\s*[-=_─━*]{3,}\s*$`)
	// inlineID matches the id that a heading or a sentence gives in passing.
	inlineID = regexp.MustCompile("(?i)\\s*[(\\[]id:? *`?([\\w.:-]+)`?[)\\]]")
)

// entriesOf returns the labelled values of a text. Lines that have no label go on with the value above them.
func entriesOf(text string) (entries []entry) {
	var more []string // the lines since the last entry
	end := func() {
		last := len(entries) - 1
		if rest := strings.TrimRight(strings.Join(more, "\n"), " \t\n"); last >= 0 && strings.TrimSpace(rest) != "" {
			entries = withRest(entries, rest)
		}
		more = nil
	}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		found := inlineID.FindStringSubmatch(line)
		bare := inlineID.ReplaceAllString(line, "")
		label, title := labelled.FindStringSubmatch(bare), heading.FindStringSubmatch(bare)
		switch {
		case ruled.MatchString(line):
			continue
		case rowOf(line) != nil && !opensText(entries):
			end()
			entries = append(entries, rowOf(line)...)
			continue
		case markedRow(line) != nil:
			end()
			entries = append(entries, markedRow(line)...)
			continue
		case captionOf(line) != nil:
			end()
			entries = append(entries, captionOf(line)...)
			continue
		case cellsOf(bare) != nil:
			end()
			entries = append(entries, cellsOf(bare)...)
		case label != nil:
			end()
			entries = append(entries, entry{nameOf(label[1]), unquoted(label[2])})
		case title != nil && (found != nil || title[2] == "" || !opensText(entries)):
			end()
			if len(entries) == 1 && entries[0].name == Heading && found == nil {
				entries = nil // it was the answer's heading, and this is the object's
			}
			entries = append(entries, entry{Heading, unquoted(title[1] + title[2] + title[3])})
		case found != nil:
			end()
			entries = append(entries, entry{Heading, unquoted(strings.TrimLeft(bare, " \t-*•"))})
		default:
			more = append(more, line)
		}
		if found != nil {
			entries = append(entries, entry{"id", found[1]})
		}
	}
	end()
	return entries
}

// opensText reports whether the last entry is a label whose value is on the lines below it.
func opensText(entries []entry) bool { return len(entries) > 1 && entries[len(entries)-1].value == "" }

// withRest gives the last entry the lines that follow it. Under a short heading they are a section, which it names.
func withRest(entries []entry, rest string) []entry {
	last := &entries[len(entries)-1]
	switch isLabel := len(strings.Fields(last.value)) <= 2; {
	case last.name == Heading && isLabel && len(entries) > 1:
		*last = entry{nameOf(last.value), strings.TrimLeft(rest, "\n")}
	case last.name == Mark:
		entries = append(entries, entry{Below, strings.TrimSpace(indent.ReplaceAllString(rest, ""))})
	case last.name == Heading || last.name == "id":
		entries = append(entries, entry{"text", strings.TrimSpace(rest)})
	case last.value == "":
		last.value = strings.TrimLeft(rest, "\n")
	default:
		last.value += "\n" + rest
	}
	return entries
}
