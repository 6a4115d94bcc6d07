package shortcuts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"mcpdelta/engine/value"
)

const (
	maxName  = 64 // bytes, which keeps NAME.js a valid file name everywhere
	maxAbout = 120
)

// reservedNames are those that JavaScript looks up on any object by itself.
var reservedNames = []string{"then", "toJSON", "toString", "valueOf", "constructor", "__proto__"}

// isName reports whether a program can call recipes.name.
func isName(name string) bool {
	callable := value.Identifier(name) && !slices.Contains(reservedNames, name)
	return callable && len(name) <= maxName && !strings.ContainsFunc(name, invisible)
}

// makeName turns any text into a name: "Not a name!" gives not_a_name.
func makeName(text string) string {
	text = strings.Map(func(r rune) rune {
		if accent := 0x300 <= r && r <= 0x36F; accent || invisible(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	words := strings.FieldsFunc(norm.NFC.String(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name := strings.Join(words, "_")
	if !isName(clip(name, maxName)) {
		name = "recipe_" + name
	}
	return strings.TrimRight(clip(name, maxName), "_")
}

// nextFree returns name, or else the first of name_2, name_3… that is not taken.
func nextFree(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		suffix := fmt.Sprintf("_%d", n)
		free = clip(name, maxName-len(suffix)) + suffix
	}
	return free
}

// clip cuts text to at most that many bytes, between two characters.
func clip(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

// invisible reports whether a reader cannot see r, though a model would read it.
func invisible(r rune) bool {
	shows := unicode.IsGraphic(r) || r == '\n' || r == '\t'
	return !shows || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// visible spells out invisible characters, so that a person who reviews a text
// sees all that it holds.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if invisible(r) {
			fmt.Fprintf(&out, `\u{%x}`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

var (
	markdownLink = regexp.MustCompile(`!?\[([^\]]*)\](?:\([^)]*\)|\[[^\]]*\])`)
	tag          = regexp.MustCompile(`<[^<>\s][^<>]*>`)
	link         = regexp.MustCompile(`(?i)\(?(?:[a-z][a-z0-9+.-]*://|\bwww\.|\b(?:mailto|data|javascript):\S|\b[a-z0-9.-]+\.[a-z]{2,}/)\S*`)
	markup       = regexp.MustCompile("[*`~<>\\[\\]{}|\\\\]|^[\\s#_-]+|\\b_+|_+\\b")
	sentenceEnd  = regexp.MustCompile(`[^\s.]{2}[.!?] \p{Lu}|[。！？]`)
)

// CleanAbout returns the first sentence of text, in 120 characters at most,
// without links, markup or invisible characters: another AI will read it.
func CleanAbout(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case invisible(r):
			return -1
		}
		return r
	}, clip(text, 4096))
	// Taking one thing out can bring another together, as in www*.x.test.
	for before := ""; text != before; {
		before = text
		text = markdownLink.ReplaceAllString(text, "$1")
		text = link.ReplaceAllString(tag.ReplaceAllString(text, ""), "")
		text = shorten(strings.Join(strings.Fields(markup.ReplaceAllString(text, "")), " "))
	}
	return text
}

func shorten(text string) string {
	if at := sentenceEnd.FindStringIndex(text); at != nil {
		end, _, _ := strings.Cut(text[at[0]:at[1]], " ")
		text = text[:at[0]] + end
	}
	runes := []rune(text)
	if len(runes) <= maxAbout {
		return text
	}
	text = string(runes[:maxAbout-1])
	if space := strings.LastIndexByte(text, ' '); space > len(text)/2 {
		text = text[:space]
	}
	return text + "…"
}
