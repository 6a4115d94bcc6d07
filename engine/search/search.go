// Package search finds what a person types in a text, as they would expect:
//
//   - Every word must occur, whatever its case and accents.
//   - Words in quotes must occur together, in that order.
//   - A number is a whole number, and never a piece of a date, an id or a longer one.
//   - A number after a word belongs to that word: it must be the next number on its line.
package search

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// A Text is one that is ready to be searched.
type Text string

// Prepare returns texts as they are searched: each of their lines once, folded, with single spaces.
func Prepare(texts ...string) Text {
	var out strings.Builder
	seen := map[string]bool{}
	for _, text := range texts {
		for line := range strings.Lines(text) {
			if !seen[line] {
				seen[line] = true
				out.WriteString(fold(line) + "\n")
			}
		}
	}
	return Text(out.String())
}

var apostrophes = strings.NewReplacer("’", "'", "‘", "'")

func fold(line string) string {
	if strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII }) {
		accents := runes.Remove(runes.Predicate(func(r rune) bool { return r >= '\u0300' && r <= '\u036f' }))
		line, _, _ = transform.String(transform.Chain(norm.NFKD, accents, norm.NFC, cases.Fold()), apostrophes.Replace(line)) // none of them fails
	}
	return strings.Join(strings.Fields(strings.ToLower(line)), " ")
}

// A Query is what must all be found. An empty one matches every text.
type Query []term

// A term is a word or a phrase, and the number that belongs to it, if any.
type term struct{ words, number string }

var typedTerm = regexp.MustCompile(`["“„«]([^"“”»]*)["“”»]?|[^\s"“”„«»]+`)

// Parse reads what was typed. A quote that is still open runs to the end.
func Parse(typed string) (q Query) {
	takesNumber := false
	for _, match := range typedTerm.FindAllStringSubmatch(typed, -1) {
		quoted := strings.ContainsAny(match[0], `"“„«`)
		words := fold(match[0])
		if quoted {
			words = fold(match[1])
		}
		switch {
		case words == "":
		case takesNumber && !quoted && isNumber(words):
			q[len(q)-1].number = words
		default:
			q = append(q, term{words: words})
		}
		takesNumber = !quoted && words != "" && !strings.ContainsFunc(words, unicode.IsDigit)
	}
	return q
}

// Without returns the part of the query that a text does not hold.
func (q Query) Without(text Text) Query {
	return slices.DeleteFunc(slices.Clone(q), func(t term) bool { return t.in(string(text)) })
}

func (t term) in(text string) bool {
	for from := 0; ; {
		at := strings.Index(text[from:], t.words)
		if at < 0 {
			return false
		}
		start := from + at
		end := start + len(t.words)
		if t.standsIn(text[:start], text[end:]) && (t.number == "" || nextNumber(text[end:]) == t.number) {
			return true
		}
		from = start + 1
	}
}

// standsIn reports whether the term's words, found between two texts, are not a piece of a longer number or key.
func (t term) standsIn(before, after string) bool {
	if isNumber(t.words) {
		return isWhole(before, after)
	}
	beginsTaskID := strings.HasPrefix(t.words, "d_")
	return beginsTaskID || !isDigit(t.words, len(t.words)-1) || !isDigit(after, 0)
}

// nextNumber returns the first whole number on the first line of text, or "".
func nextNumber(text string) string {
	for start := 0; start < len(text) && text[start] != '\n'; start++ {
		end := start
		for isDigit(text, end) {
			end++
		}
		if end > start && isWhole(text[:start], text[end:]) {
			return text[start:end]
		}
		start = max(start, end-1)
	}
	return ""
}

// joiners hold the pieces of a date, a time or a version together.
const joiners = "-:/."

// isWhole reports whether digits between two texts are a number of their own: 7 is not in 17, T-7, 2.7 or 2026-7-1.
func isWhole(before, after string) bool {
	last, size := utf8.DecodeLastRuneInString(before)
	earlier, _ := utf8.DecodeLastRuneInString(before[:len(before)-size])
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case inKey(last) || inKey(next):
		return false
	case last == '-' && inKey(earlier):
		return false
	case strings.ContainsRune(joiners, last) && unicode.IsDigit(earlier):
		return false
	}
	return !strings.ContainsRune(joiners, next) || !isDigit(after, 1)
}

func inKey(r rune) bool { return r == '_' || unicode.IsDigit(r) || r >= 'a' && r <= 'z' }

func isDigit(text string, at int) bool { return at < len(text) && text[at] >= '0' && text[at] <= '9' }

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }
