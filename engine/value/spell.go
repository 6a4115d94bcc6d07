package value

import (
	"strings"
	"unicode"
)

// Fold spells a name without case or punctuation, so that stateId, state_id
// and State-ID compare equal.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Nearest returns the known name that name is most likely a misspelling of.
// It suggests nothing rather than something far off.
func Nearest(name string, known []string) (string, bool) {
	typed := []rune(Fold(name))
	best, least := "", 1+max(1, (len(typed)+1)/3)
	for _, candidate := range known {
		folded := []rune(Fold(candidate))
		if abs := max(len(folded)-len(typed), len(typed)-len(folded)); abs >= least {
			continue
		}
		if d := distance(typed, folded); d < least {
			best, least = candidate, d
		}
	}
	return best, best != ""
}

// distance counts the insertions, deletions, substitutions and swaps between a and b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			cost := 1
			if a[i-1] == b[j-1] {
				cost = 0
			}
			row[j] = min(previous[j]+1, row[j-1]+1, previous[j-1]+cost)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
