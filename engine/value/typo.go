package value

// Typo reports whether two names differ by no more than a slip of the hand:
// in case or punctuation, or by a letter or two. It is stricter than Nearest,
// which also pairs update_note with create_note.
func Typo(a, b string) bool {
	const short = 7 // in a name of no more letters, two changes make another word
	x, y := []rune(Fold(a)), []rune(Fold(b))
	if min(len(x), len(y)) <= short {
		return distance(x, y) <= 1
	}
	return distance(x, y) <= 2
}
