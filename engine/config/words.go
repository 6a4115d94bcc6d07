package config

import "regexp"

var (
	quoted = regexp.MustCompile(`"([^"]*)"|\B'([^']*)'`) // an apostrophe within a word is none
	word   = regexp.MustCompile(`(?:` + quoted.String() + `|\S)+`)
)

// SplitWords splits a command line at the spaces that are not inside quotes, and drops the quotes.
func SplitWords(line string) (words []string) {
	for _, w := range word.FindAllString(line, -1) {
		words = append(words, quoted.ReplaceAllString(w, "$1$2"))
	}
	return words
}
