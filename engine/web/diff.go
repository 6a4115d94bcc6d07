package web

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpdelta/engine/textdiff"
	"mcpdelta/engine/value"
)

// This file turns two lists of lines into a diff in one column, with the changed words marked.

// A line is one line of a diff. One with no Sign stands for lines that are left out.
type line struct {
	Sign  string     `json:"sign"` // "-", "+" or " "
	Old   int        `json:"old,omitempty"`
	New   int        `json:"new,omitempty"`
	Spans list[span] `json:"spans"`
}

// A span is a part of a line or of a value.
type span struct {
	Text   string `json:"text"`
	Marked bool   `json:"marked,omitempty"` // the other side lacks it
	Aside  bool   `json:"aside,omitempty"`  // the page's words, not the value's
}

func aside(text string) list[span] { return list[span]{{Text: text, Aside: true}} }

func textOf(spans []span) string {
	var text strings.Builder
	for _, s := range spans {
		text.WriteString(s.Text)
	}
	return text.String()
}

// mostCompared bounds the pairs of lines in one diff whose words are compared.
const mostCompared = 1000

// diff returns the lines that differ, with a few round them.
func diff(before, after []string) (lines []line) {
	shown, budget := 0, mostCompared // shown counts lines of before
	leaveOut := func(upTo int) {
		if upTo > shown {
			lines = append(lines, line{Spans: aside(count(upTo-shown, "unchanged line"))})
		}
	}
	for _, hunk := range textdiff.Hunks(textdiff.Lines(before, after), textdiff.Context) {
		leaveOut(hunk.Before)
		numbered := number(hunk)
		markWords(numbered, &budget)
		lines = append(lines, numbered...)
		shown = hunk.Before + len(slices.DeleteFunc(hunk.Lines, func(text string) bool { return text[0] == '+' }))
	}
	leaveOut(len(before))
	return lines
}

func number(hunk textdiff.Hunk) []line {
	lines := make([]line, len(hunk.Lines))
	for i, text := range hunk.Lines {
		l := line{Sign: text[:1], Spans: list[span]{{Text: text[2:]}}}
		if l.Sign != "+" {
			hunk.Before++
			l.Old = hunk.Before
		}
		if l.Sign != "-" {
			hunk.After++
			l.New = hunk.After
		}
		lines[i] = l
	}
	return lines
}

// markWords compares each removed line with the added one in its place, where the two runs touch.
func markWords(lines []line, budget *int) {
	run := func(sign string) []line {
		end := 0
		for end < len(lines) && lines[end].Sign == sign {
			end++
		}
		taken := lines[:end]
		lines = lines[end:]
		return taken
	}
	for len(lines) > 0 {
		run(" ")
		removed, added := run("-"), run("+")
		for i := range min(len(removed), len(added), *budget) {
			removed[i].Spans, added[i].Spans = compareWords(textOf(removed[i].Spans), textOf(added[i].Spans))
			*budget--
		}
	}
}

var word = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}\p{Hangul}\pN\pM_]+|\s+|.`)

// compareWords returns two lines with the words marked that only one has. Lines with little in common have none marked.
func compareWords(before, after string) (was, is list[span]) {
	shared := 0
	for _, marked := range textdiff.Lines(word.FindAllString(before, -1), word.FindAllString(after, -1)) {
		sign, text := marked[0], marked[2:]
		if sign != '+' {
			was = append(was, span{Text: text, Marked: sign == '-'})
		}
		if sign != '-' {
			is = append(is, span{Text: text, Marked: sign == '+'})
		}
		if sign == ' ' {
			shared += len(text)
		}
	}
	if 3*shared < min(len(before), len(after)) || shared == 0 {
		return list[span]{{Text: before}}, list[span]{{Text: after}}
	}
	return joinSpans(was), joinSpans(is)
}

// joinSpans joins neighbours that are marked alike, and leaves out the middle of a long stretch that is not.
func joinSpans(words []span) (spans list[span]) {
	const kept = 120
	for len(words) > 0 {
		marked := words[0].Marked
		end := slices.IndexFunc(words, func(s span) bool { return s.Marked != marked })
		if end < 0 {
			end = len(words)
		}
		text := textOf(words[:end])
		words = words[end:]
		if marked || utf8.RuneCountInString(text) < 4*kept {
			spans = append(spans, span{Text: text, Marked: marked})
			continue
		}
		letters := []rune(text)
		gap := fmt.Sprintf(" ⋯ %s ⋯ ", count(len(letters)-2*kept, "unchanged character"))
		spans = append(spans, span{Text: string(letters[:kept])}, aside(gap)[0], span{Text: string(letters[len(letters)-kept:])})
	}
	return spans
}

// textLines splits two texts into printable lines. How a line ends is shown only where the texts do not agree on it.
func textLines(before, after string) (was, is []string) {
	both := before + after
	allCRLF := strings.Count(both, "\r\n") == strings.Count(both, "\n")
	oneUnended := before != "" && after != "" && strings.HasSuffix(before, "\n") != strings.HasSuffix(after, "\n")
	split := func(text string) []string {
		if !allCRLF {
			text = strings.ReplaceAll(text, "\r\n", "␍\n")
		}
		lines := textdiff.Split(value.Printable(text))
		if !oneUnended && !strings.HasSuffix(text, "\n") && text != "" {
			return lines[:len(lines)-1]
		}
		return lines
	}
	return split(before), split(after)
}
